"""Names that a student's kernel had from cells which the grader does not run."""

import ast

from jaxcourse.grading.intake.recognise import Piece
from jaxcourse.grading.intake.remarks import Remarks
from jaxcourse.notebooks.code import (
    checked_exercise,
    globals_read,
    names_bound,
    names_defined,
    statements,
    without,
)
from jaxcourse.notebooks.master import SKIP_TAG, Master


def keep_used_leftovers(master: Master, pieces: list[Piece], remarks: Remarks) -> list[Piece]:
    """Of each piece with `spare` names, keep just the definitions that the student's code needs."""
    own = [piece.source for piece in pieces if piece.is_code and piece.spare is None]
    wanted = set().union(*map(globals_read, own)).difference(*map(names_defined, own))
    _note_skipped_variables(master, wanted, remarks)
    kept = []
    for piece in reversed(pieces):
        if piece.spare is not None:
            unused = []
            for statement in reversed(statements(piece.source)):
                is_needed = names_bound(statement) & piece.spare & wanted
                if is_needed and not checked_exercise(statement):
                    wanted |= globals_read(ast.unparse(statement))
                else:
                    unused.append(statement)
            if len(unused) == len(statements(piece.source)):
                continue
            piece = Piece(None, without(piece.source, unused))
        kept.append(piece)
    return kept[::-1]


def _note_skipped_variables(master: Master, wanted: set[str], remarks: Remarks) -> None:
    skipped: set[str] = set()
    for cell in (cell for cell in master.starter.cells if cell.cell_type == "code"):
        if SKIP_TAG in cell.metadata.get("tags", []):
            skipped |= names_defined(cell.source, imports=False)
        else:
            wanted = wanted - names_defined(cell.source)
    if names := ", ".join(f"`{name}`" for name in sorted(wanted & skipped)):
        remarks.note(f"The code uses {names}, from a cell that is not run during grading.")
