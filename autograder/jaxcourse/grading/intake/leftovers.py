"""Names that a student's kernel had from cells which the grader does not run."""

from jaxcourse.grading.intake.recognise import Piece
from jaxcourse.notebooks.code import (
    checked_exercise,
    names_bound,
    names_used,
    parse,
    statements,
    without,
)


def keep_used_leftovers(pieces: list[Piece]) -> list[Piece]:
    """Of each piece with `spare` names, keep just the definitions that later code needs."""
    wanted: set[str] = set()
    kept = []
    own_code = (piece.source for piece in pieces if piece.is_code and piece.spare is None)
    if any(piece.spare for piece in pieces):
        wanted = wanted.union(*(names_used(parse(source)) for source in own_code))
    for piece in reversed(pieces):
        if piece.spare is not None:
            unused = []
            for statement in reversed(statements(piece.source)):
                if names_bound(statement) & piece.spare & wanted and not checked_exercise(
                    statement
                ):
                    wanted |= names_used(statement)
                else:
                    unused.append(statement)
            if len(unused) == len(statements(piece.source)):
                continue
            piece = Piece(None, without(piece.source, unused))
        kept.append(piece)
    return kept[::-1]
