"""Score: put executed notebooks' marks on a submission's rows. The caller commits."""

from collections import defaultdict

from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import SubmittedAssignment

from jaxcourse.grading.scoring.manual_marks import Cell, Marking
from jaxcourse.grading.scoring.marks import Marks, points_earned
from jaxcourse.notebooks.master import grade_id, role_of

Executed = dict[str, NotebookNode]


def cells_of(submission: SubmittedAssignment) -> dict[str, Cell]:
    """By `notebook/cell`."""
    cells: dict[str, Cell] = defaultdict(Cell)
    for submitted in submission.notebooks:
        notebook = submitted.notebook
        known = (*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells)
        keys = {cell.id: f"{notebook.name}/{cell.name}" for cell in known}
        for grade in submitted.grades:
            cells[keys[grade.cell_id]].grade = grade
        for comment in submitted.comments:
            cells[keys[comment.cell_id]].comment = comment
    return dict(cells)


def by_key(executed: Executed) -> dict[str, NotebookNode]:
    return {
        f"{name}/{grade_id(cell)}": cell
        for name, notebook in executed.items()
        for cell in notebook.cells
        if grade_id(cell)
    }


def save_marks(
    cells: dict[str, Cell], executed: Executed, marking: Marking, behind: dict[str, list[str]]
) -> None:
    """`behind` has the answers that each cell judges."""
    found = by_key(executed)
    for key, cell in cells.items():
        if grade := cell.grade:
            # As in nbgrader, a missing notebook earns 0, and a missing cell goes to the marker.
            missing = None if key.partition("/")[0] in executed else 0
            grade.auto_score = _auto_score(found[key]) if key in found else missing
            is_open = grade.auto_score is None or key in marking.returned
            grade.needs_manual_grade = is_open and grade.manual_score is None
        if comment := cell.comment:
            # A test has no comment box, so its answer's speaks for it.
            tests = [other for other in cells if other != key and behind[other][-1:] == [key]]
            remarks = [
                "No response." if key in found and _is_blank(found[key]) else "",
                marking.reminder(key, "this answer"),
                *(marking.reminder(test, f"the test {test.partition('/')[2]}") for test in tests),
            ]
            comment.auto_comment = " ".join(filter(None, remarks)) or None


def withdraw_marks(cells: dict[str, Cell]) -> None:
    """Work that cannot be graded has no automatic marks: neither zeros nor an earlier file's."""
    for cell in cells.values():
        if grade := cell.grade:
            grade.auto_score, grade.needs_manual_grade = None, grade.manual_score is None


def automatic_marks(module: str, executed: Executed) -> Marks:
    """Of all the notebooks together."""
    parts = [Marks.of(nb) for nb in executed.values() if "jaxcourse" in nb.metadata]
    return Marks(
        module,
        sum(part.score for part in parts),
        sum(part.max_score for part in parts),
        [note for part in parts for note in part.notes],
        [flag for part in parts for flag in part.flags],
        [exercise for part in parts for exercise in part.exercises],
    )


def _auto_score(cell: NotebookNode) -> float | None:
    if utils.is_task(cell):
        return None
    if role_of(cell) == "test" and "status" in cell.metadata.get("jaxcourse", {}):
        return points_earned(cell)
    return utils.determine_grade(cell)[0]


def _is_blank(cell: NotebookNode) -> bool:
    unchanged = cell.metadata.nbgrader.get("checksum") == utils.compute_checksum(cell)
    return unchanged and not utils.is_task(cell)
