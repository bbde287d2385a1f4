"""Tell which of a student's cells are which of the master's."""

from dataclasses import dataclass

from nbformat import NotebookNode

from jaxcourse.grading.intake.remarks import Remarks
from jaxcourse.notebooks.code import (
    checked_exercise,
    fingerprint,
    meaning,
    names_defined,
    parse,
    statements,
    without,
)
from jaxcourse.notebooks.master import SKIP_TAG, Master, grade_id, role_of


@dataclass(eq=False)
class Piece:
    """A cell of the student's notebook. `index` is its place in the master, if it has one."""

    index: int | None
    source: str = ""
    is_code: bool = True


def likeness(master: Master, notebook: NotebookNode) -> int:
    """How many of the master's answer and test cells are in `notebook`. 0 if it is not this one."""
    exercises = {exercise.name for exercise in master.exercises}
    cells = [cell for e in master.exercises for cell in (e.answer, *e.tests)]
    ids = {label for cell in cells for label in (grade_id(cell), cell.get("id")) if label}
    by_id = {label for cell in notebook.cells for label in (grade_id(cell), cell.id)} & ids
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    tested = {checked_exercise(s) for source in code for s in statements(source)} & exercises
    defined = set().union(*map(names_defined, code)) & exercises
    title = fingerprint(master.starter.cells[0].source, "markdown")
    titled = any(fingerprint(cell.source, "markdown") == title for cell in notebook.cells)
    # Any JAX notebook may define a `linear` or an `mlp`, so a few names alone prove nothing.
    certain = titled or len(by_id) > 1 or len(tested) > 1 or 2 * len(defined) >= len(exercises)
    return len(by_id | tested | defined) + titled if certain else 0


def recognise(master: Master, notebook: NotebookNode, remarks: Remarks) -> list[Piece]:
    """The student's cells in their order. Of the master's own cells only the place is kept."""
    starter = master.starter.cells
    by_grade_id = {grade_id(cell): i for i, cell in enumerate(starter) if grade_id(cell)}
    by_id = {cell.id: i for i, cell in enumerate(starter) if "id" in cell}
    by_text = {fingerprint(c.source, c.cell_type): i for i, c in enumerate(starter)}
    exercises = {exercise.name for exercise in master.exercises}
    pieces = []
    for cell in notebook.cells:
        index = by_grade_id.get(grade_id(cell), by_id.get(cell.id))
        if grade_id(cell) and grade_id(cell) not in by_grade_id:
            remarks.note(f"A cell has the unknown id `{str(grade_id(cell))[:60]}`; it was ignored.")
        if index is None and cell.source.strip():
            index = by_text.get(fingerprint(cell.source, cell.cell_type))
        if index is None and cell.cell_type == "code":
            index = _edited_given_cell(starter, cell.source)
        role = None if index is None else role_of(starter[index])
        if index is not None and role in ("given", "test", "text"):
            pieces.append(Piece(index))
            added = _added_to(starter[index], cell, remarks)
            pieces += [Piece(None, added, cell.cell_type == "code")] if added else []
        elif cell.cell_type == "code" and role != "written":
            own, tested = _split_off_checks(cell.source, exercises)
            pieces += [Piece(index, own)] if own.strip() or index is not None else []
            pieces += [Piece(by_grade_id[name]) for name in _first_tests(master, tested)]
        else:
            pieces.append(Piece(index, cell.source, cell.cell_type == "code"))
    return pieces


def _edited_given_cell(starter: list[NotebookNode], source: str) -> int | None:
    """The read-only cell whose every statement is in `source`, for cells that lost their ids."""
    present = set(map(meaning, statements(source)))
    for index, cell in enumerate(starter):
        wanted = statements(cell.source) if role_of(cell) == "given" else []
        if len(wanted) > 1 and len(wanted) <= len(present) and present >= set(map(meaning, wanted)):
            return index
    return None


def _added_to(original: NotebookNode, cell: NotebookNode, remarks: Remarks) -> str:
    """What the student typed into a cell that is not theirs."""
    name = grade_id(original) or original.get("id")
    if role_of(original) == "test" and SKIP_TAG in cell.metadata.get("tags", []):
        remarks.flag(f"The test cell `{name}` was tagged `{SKIP_TAG}`. It was run all the same.")
    kind = original.cell_type
    if cell.metadata.get("as_released"):
        return ""
    if fingerprint(cell.source, kind) == fingerprint(original.source, kind):
        return ""
    if role_of(original) == "test" and "BEGIN HIDDEN TESTS" in cell.source:
        # An author is checking the master itself.
        return ""
    if kind != "code":
        if cell.cell_type == "code":
            return cell.source
        ours = {line.strip() for line in original.source.split("\n")}
        return "\n".join(line for line in cell.source.split("\n") if line.strip() not in ours)
    added = ""
    if cell.cell_type == "code" and parse(cell.source):
        known = set(map(meaning, statements(original.source)))
        theirs = statements(cell.source)
        ours_too = [s for s in theirs if meaning(s) in known or checked_exercise(s)]
        added = without(cell.source, ours_too) if len(ours_too) < len(theirs) else ""
    kept = " What was added to it was run as a cell of its own." if added else ""
    remarks.flag(f"The read-only cell `{name}` was changed, and the original was used.{kept}")
    return added


def _split_off_checks(source: str, exercises: set[str]) -> tuple[str, list[str]]:
    """A cell's code without copies of our tests, and the exercises that those tested."""
    checks = [s for s in statements(source) if checked_exercise(s) in exercises]
    tested = [str(checked_exercise(statement)) for statement in checks]
    return (without(source, checks) if checks else source), tested


def _first_tests(master: Master, names: list[str]) -> list[str | None]:
    return [grade_id(e.tests[0]) for e in master.exercises if e.name in names and e.tests]
