"""Folders as dicts from a relative name to the file's bytes."""

import secrets
from pathlib import Path

CLUTTER = ("__pycache__", "__macosx", "desktop.ini", "thumbs.db")


def is_clutter(path: Path, folder: Path) -> bool:
    """Whether `path` is something that editors and archivers leave behind."""
    parts = path.relative_to(folder).parts
    return any(part.startswith(".") or part.lower() in CLUTTER for part in parts)


def read_files(folder: Path) -> dict[str, bytes]:
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not is_clutter(path, folder)
    }


def write_whole(path: Path, content: bytes) -> None:
    """Leave either the old file or the new one, whenever the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
