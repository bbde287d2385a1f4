"""What the LMS said of a submission, kept beside it for the way back."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass

from jaxcourse.grading.keeping.class_folder import ClassFolder

ORIGIN_FILE = ".origin.json"
MOODLE_PREFIX = "moodle-"
_AFTER_NAME = re.compile(r"_(\d+_assignsubmission_file_/|((LATE|late)_)?\d+_\d+_)$")


@dataclass(frozen=True)
class Origin:
    """A file called `prefix + "feedback.html"` goes back to the student called `alias`.

    The members of a `group` share one prefix.
    """

    alias: str
    prefix: str
    from_lms: bool = False
    late: bool = False
    group: str = ""

    @property
    def from_moodle(self) -> bool:
        return self.from_lms and self.alias.startswith(MOODLE_PREFIX)

    @property
    def name(self) -> str:
        """Of the student or the group, as the LMS wrote it on the file."""
        return _AFTER_NAME.sub("", self.prefix) if self.from_lms else self.alias

    def as_bytes(self) -> bytes:
        facts = {name: value for name, value in asdict(self).items() if name != "group" or value}
        return json.dumps(facts).encode()


def origin_of(folder: ClassFolder, module: str, student: str) -> Origin | None:
    with suppress(OSError, ValueError, TypeError):
        return Origin(**json.loads((folder.submitted(module, student) / ORIGIN_FILE).read_bytes()))
    return None
