"""Where each student stands in an assignment. Only finished marking has a score."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from nbgrader.api import Gradebook, MissingEntry, Student

from jaxcourse.classroom.lms.origin import Origin, origin_of
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.grading.intake.submission import job_for_folder, stamp
from jaxcourse.grading.scoring.marks import Marks
from jaxcourse.notebooks.master import Master

Status = Literal["graded", "awaiting a manual mark", "not graded", "not submitted"]


@dataclass
class Standing:
    """`raw_score` counts manual marks, and is None unless the status is "graded"."""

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
    raw_score: float | None = None
    penalty: float | None = None

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else max(0, self.raw_score - (self.penalty or 0))

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def standings(folder: ClassFolder, gradebook: Gradebook, master: Master) -> list[Standing]:
    """For everyone who is in the gradebook or has handed something in."""
    people = {student: Student(id=student) for student in folder.students(master.module)}
    people |= {student.id: student for student in gradebook.students}
    return [_standing(folder, gradebook, master, people[student]) for student in sorted(people)]


def tally(statuses: Iterable[str]) -> str:
    counts = Counter(statuses).most_common()
    return (", ".join(f"{count} {status}" for status, count in counts) or "No students") + "."


def _standing(folder: ClassFolder, gradebook: Gradebook, master: Master, who: Student) -> Standing:
    details = (who.first_name or "", who.last_name or "", who.email or "")
    standing = Standing(who.id, *details, who.lms_user_id)
    submitted, executed = folder.submitted(master.module, who.id), folder.executed(master, who.id)
    if not submitted.is_dir() and executed is None:
        return standing
    standing.origin = origin_of(folder, master.module, who.id)
    standing.late = bool(standing.origin and standing.origin.late)
    try:
        submission = gradebook.find_submission(master.module, who.id)
    except MissingEntry:
        executed = None
    if executed is None or (
        submitted.is_dir() and executed.metadata.jaxcourse.stamp != stamp(master, submitted)
    ):
        standing.status = "not graded"
        try:
            job_for_folder(master, submitted, folder.limits)
            standing.reason = f"Run `jaxcourse grade {master.module}`: it has no current marks."
        except CourseError as error:
            standing.reason = str(error)
        return standing
    standing.marks, standing.timestamp = Marks.of(executed), submission.timestamp
    standing.late |= submission.total_seconds_late > 0
    grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
    if any(grade.auto_score is None and grade.manual_score is None for grade in grades):
        standing.status = "awaiting a manual mark"
    else:
        standing.status = "graded"
        standing.raw_score, standing.penalty = submission.score, submission.late_submission_penalty
    return standing
