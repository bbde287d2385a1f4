"""Put the grading path inside `nbgrader autograde` and Formgrader's button."""

import os
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import Autograde, NbGraderException

from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder, require_in_step
from jaxcourse.grading.execution.runner import sandbox_warning, shared_runner
from jaxcourse.grading.lookahead import Lookahead
from jaxcourse.grading.scoring.gradebook import save_marks, withdraw_marks
from jaxcourse.grading.scoring.marks import Marks
from jaxcourse.grading.settings import load_config
from jaxcourse.layout import Course
from jaxcourse.notebooks.master import Master


def name_the_notebook(assignment: str, student: str, notebooks: list[str]) -> None:
    """nbgrader drops files whose names it does not know. Intake picks the real file later."""
    folder, course = Path(notebooks[0]).parent, Course(Path.cwd())
    module = next((part for part in reversed(folder.parts) if part in course.modules()), assignment)
    notebooks[:] = [str(folder / course.master(module).name)]


class GradingExporter(NotebookExporter):
    """`Autograde` exports a submission twice. The first time, this takes it down the whole path.

    Reading is the exporter's job, so no preprocessor could deal with a damaged or renamed file.
    """

    def __init__(self, parent: Autograde, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        root = Path(parent.coursedir.root)
        try:
            # nbgrader only logs a configuration that fails to load. Stop before a mark is touched.
            load_config(root)
            self.folder = ClassFolder(root, self.config)
        except CourseError as error:
            self.log.error("%s Nothing was graded.", error)
            raise NbGraderException(str(error)) from None
        self.autograde = parent
        self.runs: dict[str, Lookahead] = {}
        self.warned = False

    def from_filename(
        self, filename: str, resources: dict[str, Any] | None = None, **options: Any
    ) -> tuple[Any, dict[str, Any]]:
        assert resources is not None
        module, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        if os.path.samefile(Path(filename).parent, self.folder.submitted(module, student)):
            return self.from_notebook_node(self._grade(module, student), resources, **options)
        return super().from_filename(filename, resources, **options)

    def _grade(self, module: str, student: str) -> NotebookNode:
        folder = self.folder
        if module not in self.runs:
            runner = shared_runner(folder.limits, folder.private_folders())
            master = Master.load(folder.course, module)
            self.runs[module] = Lookahead(master, runner, self._to_be_graded(module))
        master, submitted = self.runs[module].master, folder.submitted(module, student)
        with folder.gradebook() as gradebook:
            try:
                require_in_step(gradebook, master)
                executed = self.runs[module].run(submitted)
            except CourseError as error:
                withdraw_marks(gradebook, master, student)
                self.log.error("%s was not graded: %s", student, error)
                raise
            save_marks(gradebook, master, student, executed)
        # nbgrader has copied what links point to, and would hand that back with the feedback.
        for link in filter(Path.is_symlink, submitted.rglob("*")):
            copy = folder.autograded(module, student) / link.relative_to(submitted)
            if copy.is_file():
                copy.unlink()
        for note in Marks.of(executed).notes:
            self.log.warning("%s: %s", student, note)
        if not self.warned and (warning := sandbox_warning(executed)):
            self.warned = True
            self.log.warning("%s", warning)
        return executed

    def _to_be_graded(self, module: str) -> list[Path]:
        """The folders that this run of nbgrader is sure not to skip."""
        folder, asked = self.folder, set(map(Path, self.autograde.assignments))
        return [
            folder.submitted(module, student)
            for student in folder.students(module)
            if folder.submitted(module, student) in asked
            and (self.autograde.force or not folder.autograded(module, student).exists())
        ]
