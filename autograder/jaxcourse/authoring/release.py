"""Generate `release/` with nbgrader, in a scratch folder, so that a failure destroys nothing."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbgrader.converters import BaseConverter, GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells
from traitlets.config import Config

from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.settings import load_config
from jaxcourse.layout import Course
from jaxcourse.notebooks.files import read_files
from jaxcourse.notebooks.kinds import own_master


class _Errors(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage().strip())


def convert(converter: type[BaseConverter], config: Config, purpose: str) -> None:
    """Run one of nbgrader's converters quietly. It logs the cause of a failure; this raises it."""
    log, errors = logging.Logger(purpose), _Errors()
    log.addHandler(errors)
    try:
        converter(CourseDirectory(config=config), config=config, log=log).start()
    except NbGraderException as error:
        tracebacks = [text for text in errors.messages if text.startswith("Traceback")]
        cause = tracebacks[0].rpartition("\n")[2] if tracebacks else error
        raise CourseError(f"nbgrader cannot {purpose}: {cause}") from None


@contextmanager
def generated(course: Course, module: str, db_url: str | None = None) -> Iterator[Path]:
    """A scratch folder with the module's release. With `db_url`, that gradebook is seeded too."""
    own_master(course, module)
    with tempfile.TemporaryDirectory() as scratch:
        config = (
            load_config(course.root) if (course.root / "nbgrader_config.py").exists() else Config()
        )
        config.CourseDirectory.update(
            root=str(course.root),
            assignment_id=module,
            release_directory=scratch,
            db_url=db_url or f"sqlite:///{scratch}/gradebook.db",
        )
        config.GenerateAssignment.update(force=True, no_database=db_url is None)
        if db_url is None:
            # SaveCells opens a gradebook even when told that there is none.
            usual = GenerateAssignment(config=config).preprocessors
            config.GenerateAssignment.preprocessors = [p for p in usual if p is not SaveCells]
        convert(GenerateAssignment, config, f"generate {module}")
        yield Path(scratch, module)


def is_current(course: Course, module: str) -> bool:
    with generated(course, module) as fresh:
        return _contents(fresh) == _contents(course.root / "release" / module)


def write_release(course: Course, module: str, db_url: str | None = None) -> bool:
    """Regenerate the module's release. True if that changed it."""
    target = course.root / "release" / module
    with generated(course, module, db_url) as fresh:
        if _contents(fresh) == _contents(target):
            return False
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(fresh, target)
    return True


def _contents(folder: Path) -> dict[str, bytes]:
    return {name: data.replace(b"\r\n", b"\n") for name, data in read_files(folder).items()}
