"""Find an assignment's column and each student's row in an LMS's gradebook, or say why not."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from jaxcourse.classroom.lms.names import differ_in_canvas, differ_in_moodle
from jaxcourse.classroom.lms.origin import MOODLE_PREFIX
from jaxcourse.classroom.lms.roster import Directory, Person
from jaxcourse.classroom.lms.tables import EMAIL_HEADERS, ID_HEADERS, Table, key
from jaxcourse.classroom.standing import Standing
from jaxcourse.errors import CourseError

# Canvas computes these for each group of assignments.
_TOTALS = re.compile(r"(current|final)(score|points|grade)$")


def marks_column(table: Table, module: str, wanted: str | None) -> int:
    ids = table.columns(*ID_HEADERS, *EMAIL_HEADERS)
    # Canvas adds an assignment's id to its title.
    titles = {
        n: key(re.sub(r"\(\d+\)$", "", t)) for n, t in enumerate(table.header) if n not in ids
    }
    if wanted:
        found = [n for n, title in titles.items() if key(wanted) in (title, key(table.header[n]))]
    elif table.columns("identifier") and table.columns("grade"):
        found = table.columns("grade")
    else:
        topic = key(re.sub(r"^\d+_", "", module))
        # ps1 is not ps10.
        pattern = re.compile(re.escape(topic) + r"(?!\d)" * topic[-1:].isdigit())
        found = [n for n, t in titles.items() if pattern.search(t) and not _TOTALS.search(t)]
    if len(found) != 1:
        choices = ", ".join(table.header[n] for n in found or titles)
        raise CourseError(
            f"{table.path.name} has {len(found) or 'no'} columns for {wanted or module}. "
            f"Name one with --column: {choices}."
        )
    return found[0]


def match_rows(
    handed_in: list[Standing], people: list[Person], source: Path
) -> tuple[dict[str, Standing], list[str]]:
    """The submission of each person, where that is beyond doubt, and remarks on the others."""
    directory, by_id = Directory(), {person.id: person for person in people}
    for person in people:
        directory.add(person.id, person.id, person.aliases)
    on_files = Counter(standing.origin.name for standing in handed_in if standing.origin)
    claimed: dict[str, list[Standing]] = defaultdict(list)
    remarks = []
    for standing in handed_in:
        try:
            person = by_id[_person_of(standing, directory)]
            if person.id.startswith(MOODLE_PREFIX):
                _require_same(standing, person)
        except CourseError as error:
            remarks.append(f"{standing.student} handed in, but in {source.name}, {error}.")
            continue
        claimed[person.id].append(standing)
        origin = standing.origin
        is_canvas = origin and origin.from_lms and not origin.from_moodle and not origin.group
        if origin and is_canvas and on_files[origin.name] == 1:
            remarks += _if_group(origin.name, person)
    for person_id, rivals in claimed.items():
        if len(rivals) > 1:
            names = " and ".join(rival.student for rival in rivals)
            remarks.append(f"{names} share the row of {person_id}; the cell was left as it was.")
    return {who: found[0] for who, found in claimed.items() if len(found) == 1}, remarks


def _person_of(standing: Standing, directory: Directory) -> str:
    origin = standing.origin
    lms_id = origin.alias if origin and origin.from_lms else standing.lms_id
    # An id such as moodle-7 may come from another assignment, where 7 meant someone else.
    is_numbered = standing.student.startswith(MOODLE_PREFIX)
    names = [
        standing.email,
        origin.alias if origin else None,
        standing.name if is_numbered else standing.student,
    ]
    person = directory.by_lms_id.find(lms_id) or directory.by_alias.find(
        *(name for name in names if name != lms_id)
    )
    if person is None:
        raise CourseError("there is no such row")
    return person


def _require_same(standing: Standing, person: Person) -> None:
    origin = standing.origin
    name = origin.name if origin and origin.from_moodle and not origin.group else ""
    emails = {email.casefold() for email in (standing.email, person.email) if email}
    if len(emails) > 1 or differ_in_moodle(name, person.name):
        raise CourseError(
            f"participant {person.id.removeprefix(MOODLE_PREFIX)} is {person.name or person.email}"
            ". Pass this assignment's own worksheet, here and to `collect --roster`"
        )


def _if_group(name: str, person: Person) -> list[str]:
    if not differ_in_canvas(name, person.name):
        return []
    return [
        f"The file of {person.name} is called {name}. If that is a group, its other members "
        "have no mark: collect again with a --roster that has a Group column."
    ]
