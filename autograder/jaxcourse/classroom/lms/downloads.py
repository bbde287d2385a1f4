"""List the files of an LMS's download before any is unpacked."""

import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jaxcourse.errors import CourseError
from jaxcourse.limits import MB

MOST_MB, MOST_FILES = 1024, 20_000
_UTF8_FLAG = 0x800


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    read: Callable[[], bytes]
    is_link: bool = False


@contextmanager
def entries(path: Path) -> Iterator[list[Entry]]:
    """The files of a zip or a folder, or one notebook."""
    if not path.exists():
        raise CourseError(f"{path} does not exist.")
    if path.is_dir() or path.suffix.lower() == ".ipynb":
        root, files = (path, sorted(path.rglob("*"))) if path.is_dir() else (path.parent, [path])
        found = [_on_disk(file, root) for file in files if file.is_file() or file.is_symlink()]
        yield _within_limits(path, found)
        return
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, UnicodeError, NotImplementedError):
        raise CourseError(f"{path.name} is not a zip file, or it is cut short.") from None
    with archive:
        files_in_zip = (i for i in archive.infolist() if not i.filename.endswith(("/", "\\")))
        found = [_in_zip(archive, info) for info in files_in_zip]
        yield _within_limits(path, found)


def _within_limits(path: Path, found: list[Entry]) -> list[Entry]:
    if not found:
        raise CourseError(f"{path} holds no files.")
    if len(found) > MOST_FILES or sum(entry.size for entry in found) > MOST_MB * MB:
        raise CourseError(
            f"{path.name} holds more than {MOST_MB} MB or {MOST_FILES} files. None was collected."
        )
    return found


def _on_disk(file: Path, root: Path) -> Entry:
    name = _nfc(file.relative_to(root).as_posix())
    return Entry(name, file.lstat().st_size, file.read_bytes, file.is_symlink())


def _in_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Entry:
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        # Many programs write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    is_link = stat.S_ISLNK(info.external_attr >> 16)
    return Entry(
        _nfc(name.replace("\\", "/")), info.file_size, partial(archive.read, info), is_link
    )


def _nfc(name: str) -> str:
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
