"""Add a roster's people to the gradebook, each under the id that they have there already."""

from collections import Counter

from nbgrader.api import Gradebook, Student

from jaxcourse.classroom.lms.names import differ_in_moodle, is_telling, name_key
from jaxcourse.classroom.lms.origin import MOODLE_PREFIX
from jaxcourse.classroom.lms.roster import Directory, Person, folder_name, loosely, people_in
from jaxcourse.classroom.lms.tables import Table
from jaxcourse.errors import CourseError


def full_name(student: Student) -> str:
    return f"{student.first_name or ''} {student.last_name or ''}".strip()


def enrol(gradebook: Gradebook, table: Table) -> dict[str, Person]:
    """The people of a roster or an LMS's gradebook, by their ids in ours."""
    directory, people, known = Directory.of(gradebook), people_in(table), gradebook.students
    first_ids = {loosely(person.id) for person in people}
    namesakes = Counter(name_key(person.name) for person in people)
    students: dict[str, Person] = {}
    for person in people:
        own = [other for other in person.other_ids if loosely(other) not in first_ids]
        if person.id.startswith(MOODLE_PREFIX):
            # Moodle numbers participants anew for each assignment, so a number finds nobody.
            student = (
                directory.by_alias.find(*own)
                or (_met_before(person, known) if namesakes[name_key(person.name)] == 1 else None)
                or folder_name(person.email)
                or free_id(person.id, person.name, {s.id: full_name(s) for s in known})
            )
        else:
            student = directory.by_alias.find(person.id, *own) or folder_name(person.id)
        if not student:
            raise CourseError(f"{table.path.name}: the id {person.id!r} has no letter or digit.")
        if (rival := students.setdefault(student, person)) is not person:
            raise CourseError(
                f"{table.path.name}: {rival.id!r} and {person.id!r} would both be the student "
                f"{student}."
            )
    for student, person in students.items():
        details = {name: getattr(person, name) or None for name in ("first_name", "last_name")}
        details = (details if person.name else {}) | (
            {"email": person.email} if person.email else {}
        )
        if table.columns("id") and student != person.id:
            details["lms_user_id"] = person.id
        gradebook.update_or_create_student(student, **details)
    return students


def free_id(participant: str, name: str, names: dict[str, str]) -> str:
    """`moodle-7`, unless that is someone else's id since an earlier assignment."""
    is_taken = differ_in_moodle(name, names.get(participant, ""))
    return folder_name(f"{participant}-{name}") if is_taken else participant


def _met_before(person: Person, known: list[Student]) -> str | None:
    """One whose work was collected without a worksheet is known by name alone."""
    found = [
        student.id
        for student in known
        if name_key(full_name(student)) == name_key(person.name)
        and not (person.email and student.email)
    ]
    return found[0] if len(found) == 1 and is_telling(person.name) else None
