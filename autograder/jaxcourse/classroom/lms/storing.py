"""Write a student's folder in `submitted/`, and keep whatever it replaces."""

import itertools
import shutil
from datetime import datetime
from typing import Literal

from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.deadlines import TIMESTAMP
from jaxcourse.notebooks.files import write_files


def store(
    folder: ClassFolder, module: str, student: str, files: dict[str, bytes], time: datetime | None
) -> Literal["new", "replaced", "unchanged"]:
    """Without a `time`, an earlier one stays: later files cannot have come before it."""
    target = folder.submitted(module, student)
    old = {
        p.relative_to(target).as_posix(): p.read_bytes() for p in target.rglob("*") if p.is_file()
    }
    earlier = old.pop(TIMESTAMP, None)
    timestamp = f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode() if time else earlier
    if old != files:
        if old:
            shelve(folder, module, student)
        write_files(target, files)
    if timestamp:
        (target / TIMESTAMP).unlink(missing_ok=True)
        (target / TIMESTAMP).write_bytes(timestamp)
    folder.share(target)
    return "unchanged" if old == files else "replaced" if old else "new"


def shelve(folder: ClassFolder, module: str, student: str) -> None:
    shelf = folder.root / "replaced" / student
    shelf.mkdir(parents=True, exist_ok=True)
    places = (shelf / f"{module}-{number}" for number in itertools.count(1))
    shutil.move(folder.submitted(module, student), next(p for p in places if not p.exists()))
    folder.share(shelf)
