"""What the automatic marks were worked out from, and so when they are out of date.

The deadline is not here: late penalties need no run, and are worked out whenever they are read.
"""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from nbgrader import utils
from nbgrader.api import Assignment
from nbgrader.converters import Autograde

from jaxcourse.grading.intake.ordinary import RUN_SETTINGS
from jaxcourse.grading.intake.submission import BOOKKEEPING, files_in
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.sources import Cells
from jaxcourse.layout import RECORD_NAME
from jaxcourse.notebooks.files import read_files
from jaxcourse.notebooks.master import grade_id


@dataclass
class Stamp:
    """All the inputs but the submitted files.

    `generated` is for an ordinary assignment, whose tests are the gradebook's copies.
    """

    assignment: str
    limits: dict[str, float]
    grader: str
    generated: str | None = None

    @classmethod
    def of(cls, folder: ClassFolder, known: Assignment, sources: dict[str, Cells]) -> "Stamp":
        module = known.name
        files = _side_files(folder, module)
        # It changes what a failure is told, and no mark.
        files.pop(RECORD_NAME, None)
        facts = (
            {name: _facts(cells) for name, cells in sources.items()},
            sorted(files.items()),
            sorted(Autograde(config=folder.config).exclude_overwriting.get(module, [])),
        )
        saved = (cell for notebook in known.notebooks for cell in notebook.source_cells)
        generated = (
            sorted((c.notebook.name, c.name, c.source) for c in saved if c.cell_type == "code"),
            [sorted(_plain(folder.config[name])) for name in RUN_SETTINGS],
        )
        limits = folder.limits.as_dict()
        return cls(digest(facts), limits, version("jaxcourse"), digest(generated))

    def change_since(self, earlier: "Stamp") -> str | None:
        """What has changed, in words. A limit that only one of the two knows is no change."""
        if self.assignment != earlier.assignment or earlier.generated not in (None, self.generated):
            return "the assignment"
        changed = (n for n, value in self.limits.items() if earlier.limits.get(n, value) != value)
        return next((f"Limits.{name}" for name in changed), None)


def digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def work_in(submitted: Path) -> str:
    """A digest of the files that a student handed in, whenever they did."""
    return digest([pair for pair in _file_digests(submitted) if pair[0] not in BOOKKEEPING])


def first_stamp(folder: ClassFolder, module: str, cells: Cells, submitted: Path) -> str:
    """What release 0.1 would write into the graded notebook, given the files as they are now."""
    files = sorted(_side_files(folder, module).items())
    whole = hashlib.sha256(digest((_facts(cells), files)).encode())
    for pair in _file_digests(submitted):
        whole.update(ascii(pair).encode())
    return whole.hexdigest()


def _facts(cells: Cells) -> list[tuple[str | None, str, float | None]]:
    """Without prose, so that mending a sentence regrades nobody."""
    return [
        (grade_id(cell), cell.source, cell.metadata.get("nbgrader", {}).get("points"))
        for cell in cells
        if cell.cell_type == "code" or utils.is_solution(cell)
    ]


def _plain(settings: dict[str, object]) -> list[tuple[str, object]]:
    """Those that read the same in every process."""
    return [(k, v) for k, v in settings.items() if isinstance(v, str | int | float | list)]


def _side_files(folder: ClassFolder, module: str) -> dict[str, bytes]:
    files = read_files(folder.source(module))
    return {name: data for name, data in files.items() if not name.endswith(".ipynb")}


def _file_digests(folder: Path) -> list[tuple[str, str]]:
    pairs = []
    for path in files_in(folder):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        pairs.append((path.relative_to(folder).as_posix(), content))
    return pairs
