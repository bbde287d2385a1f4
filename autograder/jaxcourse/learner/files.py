"""Comparing and writing a learner's files, and the small records kept about them."""

import hashlib
import json
import secrets
from pathlib import Path
from typing import Any

RECORD_FORMAT = 1


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_digest(content: bytes) -> str:
    """The same for two notebooks with the same text, however they were run or saved."""
    try:
        cells = json.loads(content)["cells"]
        texts = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
        lines = [(kind, text.strip().splitlines()) for kind, text in texts if text.strip()]
    except (ValueError, KeyError, TypeError, RecursionError):
        return digest(content)
    return digest(json.dumps(lines).encode())


def without_outputs(content: bytes) -> bytes:
    """A notebook less all that running it brings back. Anything else is returned as it is."""
    try:
        notebook = json.loads(content)
        notebook["metadata"].pop("widgets", None)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return content
    return json.dumps(notebook, indent=1).encode()


def write_whole(path: Path, content: bytes) -> None:
    """Leave either the old file or the new one, whenever the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_record(path: Path) -> dict[str, Any]:
    """Empty if the record is missing, damaged or in another format: each can be made again."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) and record.get("format") == RECORD_FORMAT else {}


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps({**record, "format": RECORD_FORMAT}, indent=1).encode())
