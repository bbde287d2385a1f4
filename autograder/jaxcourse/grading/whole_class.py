"""Grade all of a class's submissions side by side."""

import os
import shutil
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc, rmtree

from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder, require_in_step
from jaxcourse.grading.execution.cluster import Cluster
from jaxcourse.grading.execution.runner import Runner, sandbox_warning, solution_job
from jaxcourse.grading.intake.submission import BOOKKEEPING, Job, job_for_folder, stamp
from jaxcourse.grading.scoring.gradebook import save_marks, withdraw_marks
from jaxcourse.grading.scoring.marks import Marks
from jaxcourse.notebooks.files import write_files
from jaxcourse.notebooks.master import Master


@dataclass
class Outcome:
    """Either `marks`, or the `problem` that kept the submission from being graded."""

    student: str
    marks: Marks | None = None
    problem: str | None = None
    unchanged: bool = False
    warning: str | None = None


class Cores:
    """The run step on this machine. Each thread only waits for a process."""

    def __init__(self, folder: ClassFolder, solution: Job, jobs: int | None) -> None:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        self.width = jobs or len(usable) or os.cpu_count() or 1
        self.runner, self.solution = Runner(folder.limits, folder.private_folders()), solution
        self.pool = ThreadPoolExecutor(self.width)

    def submit(self, job: Job) -> Future[NotebookNode]:
        return self.pool.submit(self._run, job)

    def _run(self, job: Job) -> NotebookNode:
        self.runner.warm_up(self.solution)
        return self.runner.run(job)

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        self.runner.close()


def grade_class(
    folder: ClassFolder,
    module: str,
    jobs: int | None = None,
    force: bool = False,
    scheduler: str | None = None,
) -> Generator[Outcome, None, None]:
    """One outcome for each submission, as it is ready. Unchanged work is not run again."""
    master = Master.load(folder.course, module)
    solution = solution_job(master)
    workers = (
        Cluster(scheduler, folder.limits, solution) if scheduler else Cores(folder, solution, jobs)
    )
    with closing(workers), folder.gradebook() as gradebook:
        require_in_step(gradebook, master)
        filing = _Filing(folder, master, gradebook)
        running: dict[Future[NotebookNode], tuple[str, Job]] = {}

        def finish_some() -> Iterator[Outcome]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                student, job = running.pop(future)
                try:
                    executed = future.result()
                except Exception as error:
                    yield filing.not_graded(student, error)
                else:
                    yield filing.graded(student, job, executed)

        for student in folder.students(module):
            if not force and (earlier := filing.unchanged(student)):
                yield earlier
                continue
            try:
                filing.enrol(student)
                job = job_for_folder(master, folder.submitted(module, student), folder.limits)
            except (CourseError, OSError) as error:
                yield filing.not_graded(student, error)
                continue
            running[workers.submit(job)] = student, job
            # A short queue keeps every core busy, and memory flat however large the class.
            if len(running) > 2 * workers.width:
                yield from finish_some()
        while running:
            yield from finish_some()


class _Filing:
    """Writes the gradebook and `autograded/`.

    A student's folder in `autograded/` is removed before their marks change, and appears whole
    afterwards. So wherever a run is killed, the next one sees what is left to do.
    """

    def __init__(self, folder: ClassFolder, master: Master, gradebook: Gradebook) -> None:
        self.folder, self.master, self.gradebook = folder, master, gradebook
        self.module = master.module

    def unchanged(self, student: str) -> Outcome | None:
        executed = self.folder.executed(self.master, student)
        current = executed and stamp(self.master, self.folder.submitted(self.module, student))
        if executed is None or executed.metadata.jaxcourse.stamp != current:
            return None
        try:
            self.gradebook.find_submission(self.module, student)
        except MissingEntry:
            return None
        return Outcome(student, Marks.of(executed), unchanged=True)

    def enrol(self, student: str) -> None:
        self._timestamp(student)
        try:
            self.gradebook.find_student(student)
        except MissingEntry:
            if self.folder.config.Autograde.get("create_student") is False:
                raise CourseError("This student is not in the gradebook.") from None
            self.gradebook.add_student(student)

    def graded(self, student: str, job: Job, executed: NotebookNode) -> Outcome:
        target = self._remove_autograded(student)
        timestamp = self._timestamp(student)
        submission = self.gradebook.update_or_create_submission(
            self.module, student, timestamp=timestamp
        )
        save_marks(self.gradebook, self.master, student, executed)
        if timestamp and (submission.total_seconds_late or submission.late_submission_penalty):
            names = {
                "assignment": self.module,
                "notebook": self.master.path.stem,
                "student": student,
            }
            resources = {"nbgrader": names | {"db_url": self.folder.coursedir.db_url}}
            AssignLatePenalties(config=self.folder.config).preprocess(executed, resources)

        files = job.files | {self.master.path.name: nbformat.v4.writes(executed).encode()}
        records = (self.folder.submitted(self.module, student) / name for name in BOOKKEEPING)
        files |= {path.name: path.read_bytes() for path in records if path.is_file()}
        write_files(_beside(target), files)
        _beside(target).rename(target)
        return Outcome(student, Marks.of(executed), warning=sandbox_warning(executed))

    def not_graded(self, student: str, error: Exception) -> Outcome:
        self._remove_autograded(student)
        withdraw_marks(self.gradebook, self.master, student)
        is_plain = isinstance(error, CourseError)
        return Outcome(
            student, problem=str(error) if is_plain else f"{type(error).__name__}: {error}"
        )

    def _remove_autograded(self, student: str) -> Path:
        target = self.folder.autograded(self.module, student)
        shutil.rmtree(_beside(target), ignore_errors=True)
        if target.exists():
            rmtree(str(target.rename(_beside(target))))
        return target

    def _timestamp(self, student: str) -> datetime | None:
        path = self.folder.submitted(self.module, student) / "timestamp.txt"
        try:
            text = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
            return parse_utc(text) if text else None
        except (ValueError, OverflowError):
            raise CourseError("timestamp.txt does not hold a date and time.") from None


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial")
