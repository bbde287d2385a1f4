"""What the driver needs of an assignment: the jobs for a submission, and one to warm the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from jaxcourse.grading.execution.runner import solution_job
from jaxcourse.grading.intake.ordinary import OrdinaryAssignment
from jaxcourse.grading.intake.submission import Job, job_for_folder
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.notebooks.kinds import own_master


@dataclass
class Assignment:
    """`jobs` takes a submission's folder, and raises CourseError if that cannot be graded."""

    jobs: Callable[[Path], dict[str, Job]]
    solution: Job | None = None


def load_assignment(folder: ClassFolder, module: str) -> Assignment:
    master = own_master(folder.course, module)
    if master is None:
        return Assignment(OrdinaryAssignment(folder.coursedir, module, folder.limits).jobs)
    return Assignment(
        lambda submitted: {master.path.stem: job_for_folder(master, submitted, folder.limits)},
        solution_job(master),
    )
