"""Marks as a plain CSV file."""

from collections.abc import Iterable
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from jaxcourse.classroom.lms.tables import as_cell, write_table
from jaxcourse.classroom.standing import standings, tally
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder, require_in_step
from jaxcourse.notebooks.master import Master

# nbgrader's own columns, and three more.
COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email raw_score "
    "late_submission_penalty score max_score status late note"
)


def plain_rows(
    folder: ClassFolder, gradebook: Gradebook, modules: Iterable[str]
) -> list[list[str]]:
    rows = [COLUMNS.split()]
    for module in modules:
        master = Master.load(folder.course, module)
        require_in_step(gradebook, master)
        assignment = gradebook.find_assignment(module)
        for s in standings(folder, gradebook, master):
            who = [s.student, s.last_name, s.first_name, s.email]
            points = map(as_cell, (s.raw_score, s.penalty, s.score, assignment.max_score))
            dates = [str(date or "") for date in (assignment.duedate, s.timestamp)]
            rows.append([module, *dates, *who, *points, s.status, "late" * s.late, s.reason])
    return rows


def write_plain(folder: ClassFolder, module: str | None, target: Path) -> list[str]:
    """Returns what to tell the instructor."""
    with folder.gradebook() as gradebook:
        rows = plain_rows(folder, gradebook, [module] if module else folder.course.modules())
    write_table(target, rows)
    return [tally(row[rows[0].index("status")] for row in rows[1:])]


class CsvExport(ExportPlugin):
    """Gives `nbgrader export` the same file. Its own writes 0 where there is no mark."""

    def export(self, gradebook: Gradebook) -> None:
        folder = ClassFolder(Path(self.parent.coursedir.root), self.config)
        try:
            header, *rows = plain_rows(
                folder, gradebook, self.assignment or folder.course.modules()
            )
        except CourseError as error:
            raise SystemExit(str(error)) from None
        chosen, column = set(map(str, self.student)), header.index("student_id")
        rows = [row for row in rows if not chosen or row[column] in chosen]
        write_table(Path(self.to or "grades.csv"), [header, *rows])
