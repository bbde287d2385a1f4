"""Who is who: the gradebook's students, and the names that an LMS has for them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from nbgrader.api import Gradebook

from jaxcourse.classroom.lms.origin import MOODLE_PREFIX, Origin
from jaxcourse.classroom.lms.tables import EMAIL_HEADERS, ID_HEADERS, Table, key
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.class_folder import ClassFolder

FULL_NAMES = ("student", "fullname", "name")
FIRST_NAMES = ("firstname", "givenname")
LAST_NAMES = ("lastname", "surname", "familyname")
NAME_HEADERS = (*FULL_NAMES, *FIRST_NAMES, *LAST_NAMES)


class Index:
    """Looks names up, whatever their case or leading zeros."""

    def __init__(self) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, set[str]] = defaultdict(set)

    def add(self, student: str, *aliases: str | None) -> None:
        for alias in filter(None, aliases):
            self._exact[alias].add(student)
            self._loose[loosely(alias)].add(student)

    def find(self, *aliases: str | None) -> str | None:
        """The student of the first alias that is known. It never guesses between two."""
        for alias in filter(None, aliases):
            found = self._exact.get(alias) or self._loose.get(loosely(alias), set())
            if len(found) > 1:
                raise CourseError(f"{alias!r} could be any of: {', '.join(sorted(found))}")
            if found:
                return next(iter(found))
        return None


@dataclass
class Directory:
    """An LMS's own number has an index to itself, since it may be another's student number."""

    by_lms_id: Index = field(default_factory=Index)
    by_alias: Index = field(default_factory=Index)

    @classmethod
    def of(cls, gradebook: Gradebook) -> "Directory":
        directory = cls()
        for student in gradebook.students:
            directory.add(student.id, student.lms_user_id or student.id, [student.email])
        return directory

    def add(self, student: str, lms_id: str, aliases: Iterable[str | None]) -> None:
        self.by_lms_id.add(student, lms_id)
        self.by_alias.add(student, student, lms_id, *aliases)

    def index_for(self, origin: Origin) -> Index:
        return self.by_lms_id if origin.from_lms else self.by_alias


@dataclass
class Person:
    """A student in a table. `id` is the most telling of their ids."""

    id: str
    other_ids: list[str]
    first_name: str
    last_name: str
    email: str
    group: str
    rows: list[list[str]] = field(compare=False)

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def aliases(self) -> list[str]:
        return [*self.other_ids, self.name]


def loosely(alias: str) -> str:
    return alias.lstrip("0") if alias.isdigit() else alias.casefold()


def folder_name(text: str) -> str:
    """A student id that is safe as a folder's name and in nbgrader's patterns, in any script."""
    kept = (
        letter if unicodedata.category(letter)[0] in "LMN" or letter in ".@-" else "_"
        for letter in unicodedata.normalize("NFC", text)
    )
    return "".join(kept).strip("._-").encode()[:120].decode(errors="ignore")


def is_points_row(row: list[str]) -> bool:
    return "pointspossible" in map(key, row)


def people_in(table: Table) -> list[Person]:
    """Without rows that have no id, such as Canvas's rows of settings."""
    people: dict[str, Person] = {}
    columns = table.columns(*ID_HEADERS, *EMAIL_HEADERS)
    for row in table.rows:
        ids = [re.sub(r"(?i)^participant\s*(?=\d+$)", MOODLE_PREFIX, row[n]) for n in columns]
        if not any(ids) or is_points_row(row):
            continue
        first_id, *other_ids = filter(None, ids)
        last, _, first = table.value(row, *FULL_NAMES).partition(",")
        first = table.value(row, *FIRST_NAMES) or first.strip()
        last = table.value(row, *LAST_NAMES) or last
        email, group = table.value(row, *EMAIL_HEADERS), table.value(row, "group", "groupname")
        person = Person(first_id, other_ids, first, last, email, group, [])
        if people.setdefault(first_id, person) != person:
            raise CourseError(f"{table.path.name}: two different rows have the id {first_id!r}.")
        people[first_id].rows.append(row)
    if not people:
        raise CourseError(f"{table.path.name} lists no students.")
    return list(people.values())


def student_called(folder: ClassFolder, name: str, others: Iterable[str] = ()) -> str:
    """The id of one who may be named by their email or their LMS's id. An unknown name stays."""
    if name in others:
        return name
    with folder.gradebook() as gradebook:
        if any(student.id == name for student in gradebook.students):
            return name
        return Directory.of(gradebook).by_alias.find(name) or name
