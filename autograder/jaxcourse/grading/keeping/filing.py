"""Write one assignment's results into the gradebook and `autograded/`.

A student's folder in `autograded/` is removed before their marks change, and appears whole
afterwards. So wherever a run is killed, the next one sees what is left to do.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from nbgrader.api import MissingEntry

from jaxcourse.errors import CourseError
from jaxcourse.grading.intake.submission import BOOKKEEPING
from jaxcourse.grading.keeping.deadlines import Deadlines
from jaxcourse.grading.keeping.ledger import Entry, write_entry
from jaxcourse.grading.keeping.outcome import Outcome
from jaxcourse.grading.keeping.records import Records
from jaxcourse.grading.keeping.stamps import work_in
from jaxcourse.grading.scoring.gradebook import (
    Executed,
    automatic_marks,
    cells_of,
    save_marks,
    withdraw_marks,
)
from jaxcourse.notebooks.files import write_files


class Filing:
    def __init__(self, records: Records) -> None:
        self.records, self.deadlines = (
            records,
            Deadlines(records.folder, records.gradebook, records.module),
        )
        self.folder, self.gradebook, self.module = records.folder, records.gradebook, records.module
        self.source_files = ""

    def require_same_assignment(self) -> None:
        """Another person may have edited it since this run began, and filed newer marks."""
        # Reading the notebooks is slow beside a digest of their files.
        files = work_in(self.folder.source(self.module))
        if files != self.source_files:
            now = Records(self.folder, self.gradebook, self.module)
            if now.stamp.assignment != self.records.stamp.assignment:
                raise CourseError("The assignment changed during this run. Grade again.")
            self.source_files = files

    def require_same_inputs(self, student: str, work: str) -> None:
        self.require_same_assignment()
        if work_in(self.folder.submitted(self.module, student)) != work:
            raise CourseError("The submission changed during this run. Grade again.")

    def unchanged(self, student: str, work: str) -> Outcome | None:
        """If no run is needed, bring the late penalty up to date."""
        entry = self.records.entry(student)
        if not entry.stamp or entry.stamp.grader != self.records.stamp.grader:
            return None
        if self.records.change(student, entry, work) or not self.records.submission(student):
            return None
        if not (executed := self.folder.executed(self.module, student)):
            return None
        marks = automatic_marks(self.module, executed)
        outcome = Outcome(student, marks, unchanged=True, before=self._total(student))
        self._copy_bookkeeping(student, self.folder.autograded(self.module, student))
        return self._settled(outcome)

    def enrol(self, student: str, may_add: bool) -> None:
        try:
            self.gradebook.find_student(student)
        except MissingEntry:
            if not may_add:
                raise CourseError(f"{student} is not in the gradebook.") from None
            self.gradebook.add_student(student)

    def graded(
        self, student: str, work: str, executed: Executed, files: dict[str, bytes]
    ) -> Outcome:
        marks = automatic_marks(self.module, executed)
        outcome = Outcome(student, marks, before=self._total(student))
        target = self.folder.autograded(self.module, student)
        ready = _beside(target, "partial")
        # nbformat's writer would first make a slow, deep copy.
        written = {f"{n}.ipynb": json.dumps(nb).encode() for n, nb in executed.items()}
        write_files(ready, files | written)
        self._copy_bookkeeping(student, ready)

        entry = self._clear(student)
        cells = cells_of(self.gradebook.update_or_create_submission(self.module, student))
        entry.marking.follow(cells, self.records.texts(executed), entry.work != work)
        save_marks(cells, executed, entry.marking, self.records.behind)
        stamp = self.records.stamp
        if any("exercises" in notebook.metadata.jaxcourse for notebook in executed.values()):
            stamp = replace(stamp, generated=None)
        entry.work, entry.stamp, entry.problem = work, stamp, ""
        entry.marking.entered = None
        self._commit(student, entry)
        ready.rename(target)
        outcome.returned = [key.partition("/")[2] for key in entry.marking.returned]
        return self._settled(outcome)

    def cannot_be_graded(self, student: str, work: str, problem: str) -> Outcome:
        """The marks of earlier files go. A mark that was entered for these files stays."""
        outcome = Outcome(student, problem=problem, before=self._total(student))
        entry, submission = self._clear(student), self.records.submission(student)
        cells = cells_of(submission) if submission else {}
        resubmitted = entry.work != work
        kept = {} if resubmitted else entry.marking.texts
        entry.marking.follow(cells, dict.fromkeys(self.records.behind, work) | kept, resubmitted)
        withdraw_marks(cells)
        entry.work, entry.stamp, entry.problem = work, None, problem
        self._commit(student, entry)
        outcome = self._settled(outcome)
        outcome.by_hand = outcome.after is not None
        return outcome

    def enter(self, student: str, points: float) -> Outcome:
        """One mark for the whole work. The gradebook has marks by cell only, so it is spread."""
        most = self.gradebook.find_assignment(self.module).max_score
        if not 0 <= points <= most or not most:
            raise CourseError(f"A mark for {self.module} lies between 0 and {most:g}.")
        submitted = self.folder.submitted(self.module, student)
        work, entry = work_in(submitted), self.records.entry(student)
        if entry.stamp and (work == entry.work or not submitted.is_dir()):
            raise CourseError(f"{student}'s work was graded. Change its marks in Formgrader.")
        self.deadlines.timing(student)
        self.enrol(student, may_add=submitted.is_dir())
        problem = (entry.work == work and entry.problem) or "It was not graded automatically."
        outcome = self.cannot_be_graded(student, work, problem)
        submission = self.gradebook.update_or_create_submission(self.module, student)
        for cell in cells_of(submission).values():
            if grade := cell.grade:
                grade.manual_score, grade.extra_credit = points * grade.max_score / most, None
                grade.needs_manual_grade = False
        entry = self.records.entry(student)
        entry.marking.entered = points
        self._commit(student, entry)
        return self._settled(outcome)

    def _clear(self, student: str) -> Entry:
        """Remove the graded notebooks, once the ledger knows which texts they held."""
        entry, target = self.records.entry(student), self.folder.autograded(self.module, student)
        if target.exists():
            self._commit(student, entry)
            shutil.rmtree(target.rename(_beside(target, "old")), ignore_errors=True)
        return entry

    def _commit(self, student: str, entry: Entry) -> None:
        write_entry(self.gradebook, self.module, student, entry)
        self.gradebook.db.commit()

    def _settled(self, outcome: Outcome) -> Outcome:
        self.deadlines.settle(outcome.student)
        outcome.after = self._total(outcome.student)
        stamp = self.records.entry(outcome.student).stamp
        outcome.warning = self.records.not_generated if stamp and stamp.generated else None
        return outcome

    def _total(self, student: str) -> float | None:
        submission = self.records.submission(student)
        grades = [g for nb in submission.notebooks for g in nb.grades] if submission else []
        is_graded = any(grade.auto_score is not None for grade in grades)
        is_marked = grades and all(grade.manual_score is not None for grade in grades)
        if not submission or not (is_graded or is_marked):
            return None
        return round(max(0, submission.score - submission.late_submission_penalty), 6)

    def _copy_bookkeeping(self, student: str, target: Path) -> None:
        """Formgrader and the exchange know a graded submission by these."""
        for name in BOOKKEEPING:
            original = self.folder.submitted(self.module, student) / name
            (target / name).unlink(missing_ok=True)
            if original.is_file() and not original.is_symlink():
                shutil.copyfile(original, target / name)
        self.folder.share(target)


def _beside(target: Path, purpose: str) -> Path:
    """A free place next to `target`, which no listing shows."""
    path = target.with_name(f".{target.name}.{purpose}")
    shutil.rmtree(path, ignore_errors=True)
    return path
