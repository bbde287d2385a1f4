"""What the driver needs of an assignment: the jobs for a submission, and one to warm the cache."""

from dataclasses import dataclass
from pathlib import Path

from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.grading.execution.runner import solution_job
from jaxcourse.grading.intake.submission import Job, job_for_folder
from jaxcourse.limits import Limits
from jaxcourse.notebooks.master import Master


@dataclass
class Assignment:
    master: Master
    limits: Limits
    solution: Job

    def jobs(self, submitted: Path) -> dict[str, Job]:
        """By the notebook's name. Raises CourseError if the submission cannot be graded."""
        return {self.master.path.stem: job_for_folder(self.master, submitted, self.limits)}


def load_assignment(folder: ClassFolder, module: str) -> Assignment:
    master = Master.load(folder.course, module)
    return Assignment(master, folder.limits, solution_job(master))
