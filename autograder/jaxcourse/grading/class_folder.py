"""A class folder as its nbgrader configuration describes it."""

import json
import warnings
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode, from_dict
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import SAWarning, SQLAlchemyError
from traitlets.config import Config

from jaxcourse.errors import CourseError
from jaxcourse.grading.settings import limits_from, load_config
from jaxcourse.layout import Course
from jaxcourse.notebooks.master import Master, grade_id, role_of

# nbgrader's own way of adding a submission sets these off, and they ask nothing of the user.
warnings.filterwarnings("ignore", category=SAWarning, module="nbgrader")


class ClassFolder:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root, self.course = root, Course(root)
        self.config = config or load_config(root)
        self.coursedir = CourseDirectory(config=self.config, root=str(root))
        self.limits = limits_from(self.config)

    @classmethod
    def around(cls, folder: Path) -> "ClassFolder":
        course = Course.around(folder)
        if course is None:
            raise CourseError(f"{folder} is not in a class folder. `jaxcourse init DIR` makes one.")
        return cls(course.root)

    def submitted(self, module: str, student: str) -> Path:
        return self._path(self.coursedir.submitted_directory, student, module)

    def autograded(self, module: str, student: str) -> Path:
        return self._path(self.coursedir.autograded_directory, student, module)

    def feedback(self, module: str, student: str) -> Path:
        return self._path(self.coursedir.feedback_directory, student, module)

    def students(self, module: str) -> list[str]:
        """Those who have a folder for `module` in `submitted/`."""
        parts = self.submitted(module, "<student>").parts
        place = parts.index("<student>")
        parent, excluded = Path(*parts[:place]), self.coursedir.student_id_exclude.split(",")
        names = sorted(path.name for path in parent.glob("[!.]*") if path.name not in excluded)
        return [name for name in names if self.submitted(module, name).is_dir()]

    def executed(self, master: Master, student: str) -> NotebookNode | None:
        """The student's notebook in `autograded/`, if it was this grader that made it."""
        path = self.autograded(master.module, student) / master.path.name
        with suppress(OSError, ValueError, KeyError, TypeError):
            document = json.loads(path.read_bytes())
            return from_dict(document) if document["metadata"]["jaxcourse"]["stamp"] else None
        return None

    def private_folders(self) -> list[Path]:
        """What students' code must not read, also if it lies among Python's own folders."""
        names = ("source", "submitted", "autograded", "feedback")
        folders = [self.root / getattr(self.coursedir, f"{name}_directory") for name in names]
        exchange = self.config.Exchange.get("root")
        return [self.root, *folders, *([Path(exchange)] if isinstance(exchange, str) else [])]

    def gradebook(self) -> Gradebook:
        try:
            return Gradebook(self.coursedir.db_url, self.coursedir.course_id)
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", error)
            raise CourseError(f"The gradebook cannot be opened: {cause}.") from None

    def _path(self, step: str, student: str, module: str) -> Path:
        return Path(self.coursedir.format_path(step, student, module))


def require_in_step(gradebook: Gradebook, master: Master) -> None:
    """Marks are filed by cell, so the gradebook must know the cells and points of the master."""
    cells = [cell for cell in master.notebook.cells if grade_id(cell)]
    points = {grade_id(c): c.metadata.nbgrader.points for c in cells if c.metadata.nbgrader.grade}
    answers = {grade_id(cell) for cell in cells if role_of(cell) in ("answer", "written")}
    with suppress(MissingEntry):
        known = gradebook.find_notebook(master.path.stem, master.module)
        if points == {cell.name: cell.max_score for cell in known.grade_cells} and answers == {
            cell.name for cell in known.solution_cells
        }:
            return
    raise CourseError(
        f"The gradebook's cells or points for {master.module} are not those in source/. "
        f"Run `jaxcourse build {master.module}` first."
    )
