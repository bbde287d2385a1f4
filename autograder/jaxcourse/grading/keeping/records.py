"""Read what the gradebook holds on one assignment, and tell whether it is still true."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import Gradebook, MissingEntry, SubmittedAssignment

from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.ledger import Entry, read_entry
from jaxcourse.grading.keeping.sources import (
    answers_behind,
    is_marked,
    require_in_step,
    source_cells,
)
from jaxcourse.grading.keeping.stamps import Stamp, digest, first_stamp, work_in
from jaxcourse.grading.scoring.gradebook import Executed, by_key
from jaxcourse.grading.scoring.manual_marks import Marking
from jaxcourse.notebooks.master import grade_id, role_of

SUMMARY_ID = "grader-summary"


def submission_of(gradebook: Gradebook, module: str, student: str) -> SubmittedAssignment | None:
    with suppress(MissingEntry):
        return gradebook.find_submission(module, student)
    return None


class Records:
    """Raises CourseError if the assignment cannot be read, or the gradebook does not know it."""

    def __init__(self, folder: ClassFolder, gradebook: Gradebook, module: str) -> None:
        self.folder, self.gradebook, self.module = folder, gradebook, module
        self.sources = source_cells(folder, module)
        require_in_step(gradebook, module, self.sources)
        self.stamp = Stamp.of(folder, gradebook.find_assignment(module), self.sources)
        self.behind = {
            f"{notebook}/{cell}": [f"{notebook}/{answer}" for answer in answers]
            for notebook, cells in self.sources.items()
            for cell, answers in answers_behind(cells).items()
        }

    @cached_property
    def exercises(self) -> dict[str, list[str]]:
        """The cells that carry each exercise's points. An exercise is called after its answer."""
        exercises: dict[str, list[str]] = {}
        for notebook, cells in self.sources.items():
            for key in (f"{notebook}/{grade_id(cell)}" for cell in cells if is_marked(cell)):
                name = [key, *self.behind[key]][-1]
                short = name.partition("/")[2] if len(self.sources) == 1 else name
                exercises.setdefault(short, []).append(key)
        return exercises

    @cached_property
    def not_generated(self) -> str:
        """For an ordinary assignment: a remark if a test was edited since the last Generate."""
        for notebook in self.gradebook.find_assignment(self.module).notebooks:
            saved = {cell.name: cell.source for cell in notebook.source_cells}
            for test in (cell for cell in self.sources[notebook.name] if role_of(cell) == "test"):
                if test.source != saved.get(grade_id(test)) and "AUTOTEST" not in test.source:
                    return (
                        f"Out of date: the test {grade_id(test)} ran as it was last generated, not "
                        f"as it is in source/. Run `jaxcourse build {self.module}`, then grade."
                    )
        return ""

    def submission(self, student: str) -> SubmittedAssignment | None:
        return submission_of(self.gradebook, self.module, student)

    def entry(self, student: str) -> Entry:
        entry = read_entry(self.gradebook, self.module, student) or Entry()
        if entry.work is None and (executed := self.folder.executed(self.module, student)):
            self._adopt(student, entry, executed)
        return entry

    def change(self, student: str, entry: Entry, work: str | None) -> str | None:
        """What has changed since `entry` was graded. `work` is None if the files are gone."""
        assert entry.stamp
        if work not in (None, entry.work):
            return "the submission"
        if not self.folder.autograded(self.module, student).is_dir():
            return "autograded/"
        return self.stamp.change_since(entry.stamp)

    def texts(self, executed: Executed) -> dict[str, str]:
        """For each cell that takes a mark or a comment, a digest of the work that it judges."""
        found, texts = by_key(executed), {}
        for key, answers in self.behind.items():
            notebook = executed.get(key.partition("/")[0])
            judged = [found[answer] for answer in answers if answer in found]
            if notebook and not answers:
                judged = list(filter(_is_students, notebook.cells))
            texts[key] = digest(list(map(_text, judged)))
        return texts

    def _adopt(self, student: str, entry: Entry, executed: Executed) -> None:
        """Marks from before there was a ledger: release 0.1's, or nbgrader's own."""
        entry.work, entry.marking = "", Marking(self.texts(executed))
        name, notebook = next(iter(executed.items()))
        written = notebook.metadata.get("jaxcourse", {}).get("stamp")
        if not written or name not in self.sources:
            return
        submitted = self.folder.submitted(self.module, student)
        entry.stamp = replace(self.stamp, limits={}, grader="", generated=None)
        if written == first_stamp(self.folder, self.module, self.sources[name], submitted):
            entry.work = work_in(submitted)
        elif submitted.is_dir():
            entry.stamp = None


def _is_students(cell: NotebookNode) -> bool:
    is_given = utils.is_locked(cell) or cell.get("id") == SUMMARY_ID
    return bool(utils.is_solution(cell)) or not is_given


def _text(cell: NotebookNode) -> tuple[list[str], str]:
    """Without what a marker cannot see: empty lines, spaces that end a line, invisible joiners."""
    lines = (line.rstrip() for line in cell.source.replace("\u2060", "").splitlines())
    pictures = sorted(str(picture) for picture in cell.get("attachments", {}).values())
    return list(filter(None, lines)), "".join(pictures)
