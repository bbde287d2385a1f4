"""Where each student stands in an assignment. Only finished, current marking has a score."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from nbgrader.api import Grade, Gradebook, Student, SubmittedAssignment

from jaxcourse.classroom.lms.origin import Origin, origin_of
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.deadlines import Deadlines
from jaxcourse.grading.keeping.ledger import Entry
from jaxcourse.grading.keeping.records import Records
from jaxcourse.grading.keeping.stamps import work_in
from jaxcourse.grading.scoring.gradebook import automatic_marks, cells_of
from jaxcourse.grading.scoring.marks import Marks

Status = Literal["graded", "awaiting a manual mark", "not graded", "not submitted"]


@dataclass
class Standing:
    """`raw_score` counts manual marks, and is None unless the status is "graded".

    `marks` has the automatic marks, with their reasons. `points` has the gradebook's, by
    exercise: None where one waits for a marker. Both are empty unless they are current.
    `reason` says why there is no score, or what to know about the one there is.
    """

    student: str
    first_name: str
    last_name: str
    email: str
    lms_id: str | None
    origin: Origin | None = None
    status: Status = "not submitted"
    reason: str = ""
    late: bool = False
    timestamp: datetime | None = None
    marks: Marks | None = None
    points: dict[str, float | None] = field(default_factory=dict)
    raw_score: float | None = None
    penalty: float | None = None

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else max(0, self.raw_score - (self.penalty or 0))

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def standings(folder: ClassFolder, gradebook: Gradebook, module: str) -> list[Standing]:
    """For everyone who is in the gradebook or has handed something in. It writes nothing.

    If the assignment cannot be used, all its submissions are "not graded", with that reason.
    """
    people = {student: Student(id=student) for student in folder.students(module)}
    people |= {student.id: student for student in gradebook.students}
    everyone = [
        Standing(
            who.id, who.first_name or "", who.last_name or "", who.email or "", who.lms_user_id
        )
        for _, who in sorted(people.items())
    ]
    steps = (folder.submitted, folder.autograded)
    for standing in everyone:
        if any(step(module, standing.student).is_dir() for step in steps):
            standing.status = "not graded"
            standing.origin = origin_of(folder, module, standing.student)
    try:
        records, deadlines = (
            Records(folder, gradebook, module),
            Deadlines(folder, gradebook, module),
        )
    except CourseError as error:
        for standing in everyone:
            standing.reason = str(error) if standing.status == "not graded" else ""
        return everyone
    for standing in everyone:
        try:
            _assess(standing, records, deadlines)
        except (CourseError, OSError) as error:
            standing.status, standing.reason = "not graded", str(error)
    return everyone


def tally(statuses: Iterable[str]) -> str:
    counts = Counter(statuses).most_common()
    return (", ".join(f"{count} {status}" for status, count in counts) or "No students") + "."


def _assess(standing: Standing, records: Records, deadlines: Deadlines) -> None:
    student, module = standing.student, records.module
    entry, submission = records.entry(student), records.submission(student)
    if standing.status == "not submitted" and entry.marking.entered is None:
        return
    timing = deadlines.timing(student)
    said_late = bool(standing.origin and standing.origin.late)
    standing.timestamp = timing.handed_in
    standing.late = said_late if timing.missing else timing.seconds_late > 0
    remarks = [_require_current(records, student, entry, submission)]
    assert submission
    grades = {key: cell.grade for key, cell in cells_of(submission).items() if cell.grade}
    if entry.stamp:
        standing.marks = automatic_marks(module, records.folder.executed(module, student))
    if entry.marking.entered is None:
        standing.points = _by_exercise(records, grades)
    if waiting := [key for key, grade in grades.items() if _waits(grade)]:
        standing.status = "awaiting a manual mark"
        if again := [key.partition("/")[2] for key in waiting if key in entry.marking.returned]:
            remarks.append(f"The work changed after it was marked: {', '.join(again)}.")
    else:
        standing.status, standing.raw_score = "graded", submission.score
        standing.penalty = sum(filter(None, deadlines.penalties(submission, timing)))
    if said_late and timing.missing:
        remarks.append(f"The LMS says late. No penalty was applied: there is no {timing.missing}.")
    standing.reason = " ".join(filter(None, remarks))


def _require_current(
    records: Records, student: str, entry: Entry, submission: SubmittedAssignment | None
) -> str:
    """Raises CourseError unless the marks are true of the work. Returns a remark on them."""
    submitted = records.folder.submitted(records.module, student)
    work = work_in(submitted) if submitted.is_dir() else None
    regrade = f"Run `jaxcourse grade {records.module}`"
    if entry.problem and work in (None, entry.work):
        grades = (
            [g for notebook in submission.notebooks for g in notebook.grades] if submission else []
        )
        if grades and all(grade.manual_score is not None for grade in grades):
            return f"Marked by hand. {entry.problem}"
        raise CourseError(entry.problem)
    if not entry.stamp or not submission:
        raise CourseError(f"{regrade}: it has no current marks.")
    if change := records.change(student, entry, work):
        raise CourseError(f"Out of date: {change} has changed. {regrade}.")
    if entry.stamp.grader != records.stamp.grader:
        return f"Graded by another version of jaxcourse, so it may be out of date. {regrade}."
    return records.not_generated if entry.stamp.generated else ""


def _by_exercise(records: Records, grades: dict[str, Grade]) -> dict[str, float | None]:
    points: dict[str, float | None] = {}
    for name, keys in records.exercises.items():
        own = [grades[key] for key in keys]
        points[name] = None if any(map(_waits, own)) else sum(grade.score for grade in own)
    return points


def _waits(grade: Grade) -> bool:
    return grade.manual_score is None and (grade.auto_score is None or grade.needs_manual_grade)
