"""The files that record how an assignment's known mistakes behave."""

import json
from pathlib import Path
from typing import Any

from jaxcourse.errors import CourseError

Entry = dict[str, Any]


def read_record(path: Path) -> list[Entry]:
    """One entry for each mistake. An assignment need not have a record."""
    try:
        return [dict(entry, exercise=entry["exercise"]) for entry in json.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise CourseError(
            f"{path} cannot be read ({error}). Delete it, and run `jaxcourse build`."
        ) from None


def record_text(entries: list[Entry]) -> str:
    """A line for each mistake, so that a change to one shows as one line."""
    lines = (json.dumps(entry, separators=(",", ":")) for entry in entries)
    return "[\n" + ",\n".join(lines) + "\n]\n"
