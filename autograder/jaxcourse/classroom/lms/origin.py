"""What the LMS said of a submission, kept beside it for the way back."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

from jaxcourse.grading.class_folder import ClassFolder

ORIGIN_FILE = ".origin.json"


@dataclass(frozen=True)
class Origin:
    """A file called `prefix + "feedback.html"` goes back to the student called `alias`."""

    alias: str
    prefix: str
    from_lms: bool = False
    late: bool = False

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()


def origin_of(folder: ClassFolder, module: str, student: str) -> Origin | None:
    with suppress(OSError, ValueError, TypeError):
        return Origin(**json.loads((folder.submitted(module, student) / ORIGIN_FILE).read_bytes()))
    return None
