"""The marks of each assignment, remembered for as long as its text stays the same."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jaxcourse.grading.one_notebook import check_notebook
from jaxcourse.grading.scoring.marks import Marks
from jaxcourse.learner.files import content_digest, digest, read_record, write_record
from jaxcourse.learner.workspace import Workspace
from jaxcourse.notebooks.master import grade_id
from jaxcourse.notebooks.reading import read_notebook


@dataclass(frozen=True)
class RememberedMarks:
    """`answer` is the text of the answer's cell. Records of the first release lack the last two."""

    solved: bool
    score: float
    attempted: bool = True
    answer: str | None = None


def grade(
    workspace: Workspace, module: str, progress: Callable[[int, int], None] | None = None
) -> Marks:
    """Grade the saved assignment, and remember the marks."""
    graded = _state(workspace, module)
    path = workspace.assignment(module)
    answers = {grade_id(cell): cell.source.strip() for cell in read_notebook(path).cells}
    marks = check_notebook(path, workspace.course, progress, reveal=True)
    exercises = {
        name: asdict(outcome) | {"answer": answers.get(name)}
        for name, outcome in outcomes(marks).items()
    }
    # Without a record the notebook is only graded again, so a full disk need not hide the marks.
    with suppress(OSError):
        if marks.assignment == module and graded == _state(workspace, module):
            write_record(_path(workspace, module), {"graded": graded, "exercises": exercises})
    return marks


def outcomes(marks: Marks) -> dict[str, RememberedMarks]:
    return {
        each.name: RememberedMarks(
            each.status == "passed", each.score, each.status != "unattempted"
        )
        for each in marks.exercises
    }


def remembered(workspace: Workspace, module: str) -> dict[str, RememberedMarks] | None:
    """None unless there is a sound record of the notebook as it is now."""
    return _outcomes_in(read_record(_path(workspace, module)), _state(workspace, module))


def last_marks(workspace: Workspace, module: str) -> dict[str, RememberedMarks] | None:
    """The marks of the latest grading, whatever has changed since."""
    record = read_record(_path(workspace, module))
    return _outcomes_in(record, record.get("graded", ""))


def graded_files(notebook: Path) -> list[Path]:
    return [path for path in (notebook, *sorted(notebook.parent.glob("*.py"))) if path.is_file()]


def text_digest(notebook: Path) -> str:
    """Changes with the notebook's text and the code beside it, but not with its outputs."""
    return "".join(content_digest(path.read_bytes()) for path in graded_files(notebook))


def export_marks(workspace: Workspace) -> dict[str, Any]:
    records = {name: read_record(_path(workspace, name)) for name in workspace.course.modules()}
    return {module: record for module, record in records.items() if record}


def adopt_marks(workspace: Workspace, records: Any) -> None:
    """Take over those exported records that describe the notebooks now here."""
    for module in workspace.assignments():
        record = records.get(module) if isinstance(records, dict) else None
        if isinstance(record, dict) and _outcomes_in(record, _state(workspace, module)):
            write_record(_path(workspace, module), record)


def _outcomes_in(record: dict[str, Any], state: str) -> dict[str, RememberedMarks] | None:
    try:
        found = {name: RememberedMarks(**fields) for name, fields in record["exercises"].items()}
    except (KeyError, TypeError, AttributeError):
        return None
    sound = all(
        isinstance(each.solved, bool) and isinstance(each.score, int | float)
        for each in found.values()
    )
    return found if sound and record.get("graded") == state else None


def _state(workspace: Workspace, module: str) -> str:
    """Changes with whatever decides the marks: the answers, code beside them, and the tests."""
    notebook = workspace.assignment(module)
    parts = [text_digest(notebook)]
    master = workspace.course.master(module)
    if master != notebook:
        parts.append(digest(master.read_bytes()))
    return digest("".join(parts).encode())


def _path(workspace: Workspace, module: str) -> Path:
    return workspace.records / "marks" / f"{module}.json"
