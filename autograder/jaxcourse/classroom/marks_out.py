"""Marks as a plain CSV file, with a row for each student and assignment."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, MissingEntry
from nbgrader.plugins import ExportPlugin

from jaxcourse.classroom.lms.tables import as_cell, write_table
from jaxcourse.classroom.standing import standings, tally
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.records import Records
from jaxcourse.grading.keeping.settings import load_config

# nbgrader's own columns, and three more.
COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email raw_score "
    "late_submission_penalty score max_score status late note"
)


def all_assignments(folder: ClassFolder, gradebook: Gradebook) -> list[str]:
    """With those that have marks, and have gone from `source/`."""
    marked = (assignment.name for assignment in gradebook.assignments if assignment.submissions)
    return sorted({*folder.course.modules(), *marked})


def known_assignment(gradebook: Gradebook, module: str) -> Assignment | None:
    with suppress(MissingEntry):
        return gradebook.find_assignment(module)
    return None


def plain_rows(
    folder: ClassFolder, gradebook: Gradebook, modules: Iterable[str]
) -> list[list[str]]:
    """One assignment that was asked for must be usable. Among several, its rows say why not."""
    modules, rows = list(modules), [COLUMNS.split()]
    for module in modules:
        folder.require(module)
    if len(modules) == 1:
        Records(folder, gradebook, modules[0])
    for module in modules or all_assignments(folder, gradebook):
        known = known_assignment(gradebook, module)
        due, most = (known.duedate, known.max_score) if known else (None, None)
        for s in standings(folder, gradebook, module):
            who = [s.student, s.last_name, s.first_name, s.email]
            points = map(as_cell, (s.raw_score, s.penalty, s.score, most))
            dates = [str(date or "") for date in (due, s.timestamp)]
            rows.append([module, *dates, *who, *points, s.status, "late" * s.late, s.reason])
    return rows


def write_plain(folder: ClassFolder, modules: list[str], target: Path) -> list[str]:
    """Without `modules`, all of them. Returns what to tell the instructor."""
    with folder.gradebook() as gradebook:
        header, *rows = plain_rows(folder, gradebook, modules)
    write_table(target, [header, *rows])
    return [tally(row[header.index("status")] for row in rows), *notes((r[-1], r[3]) for r in rows)]


def notes(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each reason, with the students that it is about."""
    students: dict[str, dict[str, None]] = {}
    for reason, student in reasons:
        if reason:
            students.setdefault(reason, {})[student] = None
    return [
        f"{', '.join(who) if len(who) <= 5 else f'{len(who)} students'}: {reason}"
        for reason, who in students.items()
    ]


class CsvExport(ExportPlugin):
    """Gives `nbgrader export` the same file. Its own writes 0 where there is no mark."""

    def export(self, gradebook: Gradebook) -> None:
        root = Path(self.parent.coursedir.root)
        try:
            # nbgrader only logs a configuration that fails to load, and the late policy is in it.
            load_config(root)
            header, *rows = plain_rows(ClassFolder(root, self.config), gradebook, self.assignment)
        except CourseError as error:
            raise SystemExit(str(error)) from None
        chosen, column = set(map(str, self.student)), header.index("student_id")
        rows = [row for row in rows if not chosen or row[column] in chosen]
        write_table(Path(self.to or "grades.csv"), [header, *rows])
