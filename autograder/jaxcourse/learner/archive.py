"""All of a learner's work as one zip file, and back again."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jaxcourse.errors import CourseError
from jaxcourse.learner.files import content_digest, without_outputs, write_whole
from jaxcourse.learner.records import adopt_marks, export_marks
from jaxcourse.learner.workspace import (
    COURSE_FOLDERS,
    INDEX,
    KEPT,
    Workspace,
    explaining_file_errors,
    files_under,
)

FORMAT = 1
MANIFEST = "jaxcourse-work.json"
WORK_FOLDERS = (*COURSE_FOLDERS, KEPT)
# In base64, the largest file still fits the 10 MiB that a Jupyter server takes in one message.
MAX_BYTES = 5_000_000
MAX_UNPACKED_BYTES = 50_000_000
MAX_FILES = 1000
MANIFEST_ROOM = 500_000


@dataclass
class Packed:
    content: bytes
    names: list[str]
    left_out: list[str]


@dataclass
class Restored:
    """`kept` says, for each restored file that replaced other work, where that work is now."""

    written: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)


def pack(workspace: Workspace) -> Packed:
    """Every file that holds work, without outputs. What `restore` would refuse is left out."""
    files: dict[str, bytes] = {}
    left_out = []
    packed_size = unpacked_size = MANIFEST_ROOM
    with explaining_file_errors():
        for name in _work(workspace):
            path = workspace.root / name
            if path.stat().st_size > MAX_UNPACKED_BYTES or not _is_work_name(name):
                left_out.append(name)
                continue
            content = path.read_bytes()
            content = without_outputs(content) if path.suffix == ".ipynb" else content
            cost = len(zlib.compress(content)) + 2 * len(name.encode()) + 100
            if (
                packed_size + cost > MAX_BYTES
                or unpacked_size + len(content) > MAX_UNPACKED_BYTES
                or len(files) == MAX_FILES
            ):
                left_out.append(name)
                continue
            files[name] = content
            packed_size += cost
            unpacked_size += len(content)

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "marks": export_marks(workspace)}))
        for name, content in files.items():
            archive.writestr(name, content)
    return Packed(buffer.getvalue(), list(files), left_out)


def restore(workspace: Workspace, content: bytes) -> Restored:
    """Write nothing unless the whole file is sound, and keep a copy of any work replaced."""
    require_size(len(content))
    manifest, files = _unpack(content)
    restored = Restored()
    with explaining_file_errors():
        for name in files:
            _require_room(workspace, name, files)
        for name, text in files.items():
            path = workspace.root / name
            if path.exists() and content_digest(path.read_bytes()) == content_digest(text):
                restored.unchanged.append(name)
                continue
            if workspace.holds_work(name):
                restored.kept[name] = workspace.name_of(workspace.keep_copy(path))
            write_whole(path, text)
            restored.written.append(name)
        adopt_marks(workspace, manifest.get("marks"))
    return restored


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise _refusal(f"has {size:,} bytes, and a download of your work has at most {MAX_BYTES:,}")


def _work(workspace: Workspace) -> list[str]:
    """Most valuable first: assignments, then other notebooks, then the rest from small to large."""
    assignments = {workspace.assignment(module) for module in workspace.course.modules()}
    loose = (path for path in workspace.root.glob("[!.]*.ipynb") if path.is_file())
    paths = sorted(
        [*files_under(workspace.root, WORK_FOLDERS), *loose],
        key=lambda path: (path not in assignments, path.suffix != ".ipynb", path.stat().st_size),
    )
    # The index is open while work is restored, and JupyterLab would save over it.
    return [
        name
        for path in paths
        if (name := workspace.name_of(path)) != INDEX
        and (path.stat().st_size > MAX_UNPACKED_BYTES or workspace.holds_work(name))
    ]


def _is_work_name(name: str) -> bool:
    parts = name.split("/")
    if re.search(r"[\\:\x00-\x1f]", name) or any(not p or p.startswith(".") for p in parts):
        return False
    return parts[0] in WORK_FOLDERS if len(parts) > 1 else name.endswith(".ipynb")


def _unpack(content: bytes) -> tuple[dict[str, Any], dict[str, bytes]]:
    if not content.startswith(b"PK"):
        raise _refusal('is not a zip file. Choose the one that "Download my work" gave you')
    with _explaining_damage(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        # Some browsers unzip a download. Zipped again, it has a folder on top, and system files.
        named = ((entry.filename.replace("\\", "/"), entry) for entry in archive.infolist())
        entries = {name: entry for name, entry in named if not _is_clutter(name)}
        manifests = [name for name in entries if name.rpartition("/")[2] == MANIFEST]
        if not manifests:
            raise _refusal(f'did not come from "Download my work": it holds no {MANIFEST}')
        if len(entries) > MAX_FILES + 1:
            raise _refusal(f"holds more than {MAX_FILES:,} files")
        if sum(entry.file_size for entry in entries.values()) > MAX_UNPACKED_BYTES:
            raise _refusal(f"would unpack to more than {MAX_UNPACKED_BYTES:,} bytes")

        def read(entry: zipfile.ZipInfo) -> bytes:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _refusal("was zipped again with an unusual kind of compression")
            with archive.open(entry) as member:
                return member.read(entry.file_size)

        manifest_name = min(manifests, key=len)
        manifest = json.loads(read(entries.pop(manifest_name)))
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise _refusal("is in a format that this version of the course cannot read")
        top = manifest_name.removesuffix(MANIFEST)
        for name in entries:
            if not name.startswith(top) or not _is_work_name(name.removeprefix(top)):
                raise _refusal(f"holds {name!r}, which has no place in the course's folders")
        return manifest, {name.removeprefix(top): read(entry) for name, entry in entries.items()}


def _is_clutter(name: str) -> bool:
    parts = name.split("/")
    litter = parts[-1] in ("", ".DS_Store", "Thumbs.db") or parts[-1].startswith("._")
    return litter or "__MACOSX" in parts or ".ipynb_checkpoints" in parts


def _require_room(workspace: Workspace, name: str, files: dict[str, bytes]) -> None:
    path = workspace.root / name
    if not path.resolve().is_relative_to(workspace.root):
        raise _refusal(f"holds {name!r}, and a link here would lead that outside your folder")
    folders = Path(name).parents
    if path.is_dir() or any(
        folder.as_posix() in files or (workspace.root / folder).is_file() for folder in folders
    ):
        raise _refusal(f"holds {name!r}, where a file and a folder would have one name")


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise _refusal("is damaged, cut short or locked with a password") from error


def _refusal(reason: str) -> CourseError:
    return CourseError(f"Nothing was restored. This file {reason}.")
