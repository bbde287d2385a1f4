"""Read a download of a learner's work, also after it was unpacked and zipped again."""

import io
import json
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxcourse.errors import CourseError
from jaxcourse.learner.work_files import has_a_place, is_too_long
from jaxcourse.notebooks.files import is_clutter

FORMAT = 1
MANIFEST = "jaxcourse-work.json"
MAX_UNPACKED_BYTES = 50_000_000
MAX_FILES = 1000


def unpack(content: bytes) -> tuple[dict[str, Any], dict[str, bytes]]:
    if not content.startswith(b"PK"):
        raise refusal('is not a zip file. Choose the one that "Download my work" gave you')
    # macOS writes names in UTF-8 without saying so, and with each Hangul syllable taken apart.
    with (
        _explaining_damage(),
        zipfile.ZipFile(io.BytesIO(content), metadata_encoding="utf-8") as archive,
    ):
        # Some browsers unzip a download. Zipped again, it has a folder on top, and system files.
        named = ((_plain(entry.filename), entry) for entry in archive.infolist())
        entries = {name: entry for name, entry in named if not _is_litter(name)}
        manifests = [name for name in entries if name.rpartition("/")[2] == MANIFEST]
        if not manifests:
            raise refusal(f'did not come from "Download my work": it holds no {MANIFEST}')
        if len(entries) > MAX_FILES + 1:
            raise refusal(f"holds more than {MAX_FILES:,} files")
        if sum(entry.file_size for entry in entries.values()) > MAX_UNPACKED_BYTES:
            raise refusal(f"would unpack to more than {MAX_UNPACKED_BYTES:,} bytes")

        def read(entry: zipfile.ZipInfo) -> bytes:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise refusal("was zipped again with an unusual kind of compression")
            with archive.open(entry) as member:
                return member.read(entry.file_size)

        manifest_name = min(manifests, key=len)
        manifest = json.loads(read(entries.pop(manifest_name)))
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise refusal("is in a format that this version of the course cannot read")
        top = manifest_name.removesuffix(MANIFEST)
        for name in entries:
            if not name.startswith(top) or not has_a_place(name.removeprefix(top)):
                raise refusal(f"holds {name!r}, which has no place in the course's folders")
            if is_too_long(name):
                raise refusal(f"holds a name that is too long for a file: {name[:80]!r}…")
        return manifest, {name.removeprefix(top): read(entry) for name, entry in entries.items()}


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace("\\", "/")).removeprefix("./")


def _is_litter(name: str) -> bool:
    """A name that leads upwards or starts at the root is no litter, but a reason to refuse."""
    leads_out = name.startswith("/") or ".." in name.split("/")
    return name.endswith("/") or (not leads_out and is_clutter(Path(name), Path()))


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise refusal(
            "is damaged, or was zipped again by a program that does not write names in UTF-8. "
            "Choose the download itself, or give its files names in plain English letters"
        ) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise refusal("is damaged, cut short or locked with a password") from error


def refusal(reason: str) -> CourseError:
    return CourseError(f"Nothing was restored. This file {reason}.")
