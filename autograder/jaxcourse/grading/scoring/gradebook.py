"""Score: write an executed notebook's marks into nbgrader's gradebook."""

from contextlib import suppress

from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import Comment, Grade, Gradebook, MissingEntry, SubmittedNotebook

from jaxcourse.grading.scoring.marks import points_earned
from jaxcourse.notebooks.master import Master, grade_id, role_of


def save_marks(gradebook: Gradebook, master: Master, student: str, executed: NotebookNode) -> None:
    """In one transaction. Manual marks and comments stay as they are."""
    submission = gradebook.find_submission_notebook(master.path.stem, master.module, student)
    cells = {grade_id(cell): cell for cell in executed.cells}
    names = {
        cell.id: cell.name
        for kind in ("grade_cells", "solution_cells", "task_cells")
        for cell in getattr(submission.notebook, kind)
    }
    for grade in _rows(gradebook, Grade, submission):
        cell = cells[names[grade.cell_id]]
        if role_of(cell) == "test":
            grade.auto_score = points_earned(cell)
        else:
            grade.auto_score = 0 if _is_blank(cell) else None
        # This is nbgrader's own rule.
        grade.needs_manual_grade = grade.manual_score is not None or grade.auto_score is None
    for comment in _rows(gradebook, Comment, submission):
        comment.auto_comment = "No response." if _is_blank(cells[names[comment.cell_id]]) else None
    gradebook.db.commit()


def withdraw_marks(gradebook: Gradebook, master: Master, student: str) -> None:
    """Work that cannot be graded has no automatic marks: neither zeros nor an earlier file's."""
    with suppress(MissingEntry):
        submission = gradebook.find_submission_notebook(master.path.stem, master.module, student)
        for grade in _rows(gradebook, Grade, submission):
            grade.auto_score, grade.needs_manual_grade = None, True
        gradebook.db.commit()


def _rows(gradebook: Gradebook, table: type, submission: SubmittedNotebook) -> list:
    return gradebook.db.query(table).filter_by(notebook_id=submission.id).all()


def _is_blank(cell: NotebookNode) -> bool:
    unchanged = cell.metadata.nbgrader.get("checksum") == utils.compute_checksum(cell)
    return unchanged and not utils.is_task(cell)
