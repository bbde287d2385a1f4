"""nbgrader's feedback pages, in a zip that the LMS files under the right students."""

import copy
import zipfile
from pathlib import Path

from nbgrader.converters import GenerateFeedback

from jaxcourse.authoring.release import convert
from jaxcourse.classroom.standing import standings
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.notebooks.master import Master


def write_feedback(folder: ClassFolder, module: str, target: Path) -> list[str]:
    """Returns what to tell the instructor."""
    master = Master.load(folder.course, module)
    with folder.gradebook() as gradebook:
        handed_in = [s for s in standings(folder, gradebook, module) if s.status != "not submitted"]
    ready = [standing for standing in handed_in if standing.status == "graded" and standing.marks]
    if not ready:
        raise CourseError(f"No submission of {module} is fully marked yet.")
    config = copy.deepcopy(folder.config)
    config.CourseDirectory.assignment_id = module
    config.GenerateFeedback.force = True
    convert(GenerateFeedback, config, f"make the feedback for {module}")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        # The members of a group share one name in the LMS, and so one page.
        named = {s.origin.prefix if s.origin else f"{s.student}_": s for s in reversed(ready)}
        for prefix, standing in sorted(named.items()):
            page = folder.feedback(module, standing.student) / f"{master.path.stem}.html"
            archive.write(page, f"{prefix}feedback.html")
    left_out = [f"Left out: {s.student} is {s.status}." for s in handed_in if s.score is None]
    return [f"Feedback for {len(ready)} students.", *left_out]
