"""Decide whose a file is. Where two pieces of evidence disagree, it is nobody's."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from nbgrader.api import Gradebook

from jaxcourse.classroom.lms.enrolment import enrol, free_id, full_name
from jaxcourse.classroom.lms.names import differ_in_canvas, differ_in_moodle, is_telling, name_key
from jaxcourse.classroom.lms.origin import MOODLE_PREFIX, Origin, origin_of
from jaxcourse.classroom.lms.roster import Directory, Person, folder_name
from jaxcourse.classroom.lms.tables import Table, key
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.class_folder import ClassFolder

_IF_GROUP = "If it is a group's work, pass a --roster with a Group column"


class Owners:
    """`listed` has the roster's people by student id, and `earlier` what was collected before."""

    def __init__(
        self, folder: ClassFolder, module: str, gradebook: Gradebook, roster: Table | None
    ) -> None:
        self.roster = roster.path.name if roster else None
        self.listed = enrol(gradebook, roster) if roster else {}
        self.known = Directory.of(gradebook)
        for student, person in self.listed.items():
            lasting = student if person.id.startswith(MOODLE_PREFIX) else person.id
            self.known.add(student, lasting, person.aliases)
        self.names = {student.id: full_name(student) for student in gradebook.students}
        origins = {s: origin_of(folder, module, s) for s in folder.students(module)}
        self.earlier = {student: origin for student, origin in origins.items() if origin}
        self._participants: dict[str, str] = {}
        self._numbers: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)

    def expect(self, origins: list[Origin]) -> None:
        """The other files of a download are evidence too."""
        for origin in origins:
            if origin.from_lms and is_telling(origin.name):
                self._numbers[key(origin.name)].add(origin.alias)
                self._names[origin.alias].add(key(origin.name))

    def of(self, origin: Origin) -> dict[str, Origin]:
        """One student, or a group's members. Raises CourseError with the reason for neither."""
        if not origin.from_lms:
            return {self._by_id(origin): origin}
        if members := self._members(origin):
            return members
        if len(names := self._names[origin.alias]) > 1:
            raise CourseError(f"{' and '.join(sorted(names))} have the same number, {origin.alias}")
        if not origin.from_moodle:
            return {self._in_canvas(origin): origin}
        student = self._in_moodle(origin)
        self._participants[origin.alias] = student
        return {student: origin}

    def of_row(self, person: Person) -> str | None:
        """The student that a row of the roster, or of another table, is about."""
        if listed := [student for student, other in self.listed.items() if other == person]:
            return listed[0]
        with suppress(CourseError):
            if person.id.startswith(MOODLE_PREFIX):
                return self._participants.get(person.id)
            return self.known.by_lms_id.find(person.id) or self.known.by_alias.find(
                person.id, *person.aliases
            )
        return None

    def _members(self, origin: Origin) -> dict[str, Origin]:
        members = {
            student: replace(origin, alias=person.id, group=person.group)
            for student, person in self.listed.items()
            if person.group and key(person.group) == key(origin.name)
        }
        # Moodle's number is the group's own. Canvas's is a member's.
        if members and not origin.from_moodle and (who := self._by_id(origin)) not in members:
            raise CourseError(f"{who} is not in the group {origin.name} in {self.roster}")
        return members

    def _by_id(self, origin: Origin) -> str:
        alias, as_id = origin.alias, folder_name(origin.alias)
        earlier = Directory()
        for student, before in self.earlier.items():
            earlier.index_for(before).add(student, before.alias)
        for directory in (earlier, self.known):
            if found := directory.index_for(origin).find(alias, as_id):
                return found
        if self.roster:
            raise CourseError(f"{alias} is not in {self.roster}")
        if not as_id:
            raise CourseError("its name does not say whose it is")
        self.known.add(as_id, alias, [])
        return as_id

    def _in_canvas(self, origin: Origin) -> str:
        student = self._by_id(origin)
        # Canvas puts a group's name on its files. No two groups have one name.
        is_unique = len(self._numbers[key(origin.name)]) == 1
        if is_unique and differ_in_canvas(origin.name, name := self.names.get(student, "")):
            raise CourseError(
                f"its name is {origin.name}, but {origin.alias} is {name}. {_IF_GROUP}"
            )
        return student

    def _in_moodle(self, origin: Origin) -> str:
        """A participant's number holds for one assignment, so it never counts against the name."""
        number = origin.alias.removeprefix(MOODLE_PREFIX)
        numbered = {p.id: s for s, p in self.listed.items() if p.id.startswith(MOODLE_PREFIX)}
        if numbered:
            if (student := numbered.get(origin.alias)) is None:
                raise CourseError(
                    f"participant {number} is not in {self.roster}. Pass this assignment's own "
                    f"worksheet. {_IF_GROUP}"
                )
            if differ_in_moodle(origin.name, name := self.listed[student].name):
                raise CourseError(
                    f"its name is {origin.name}, but in {self.roster} participant {number} is "
                    f"{name}. Pass this assignment's own worksheet. {_IF_GROUP}"
                )
            return student
        for student, before in self.earlier.items():
            if before.alias == origin.alias and not before.group:
                if differ_in_moodle(origin.name, before.name):
                    raise CourseError(
                        f"its name is {origin.name}, but participant {number} was {before.name} "
                        "in this assignment's earlier download"
                    )
                return student
        return self._by_name(origin)

    def _by_name(self, origin: Origin) -> str:
        wanted = name_key(origin.name) if is_telling(origin.name) else None
        found = [student for student, name in self.names.items() if name_key(name) == wanted]
        has_other_work = any(s in self.earlier and self.earlier[s].from_moodle for s in found)
        if found and (len(found) > 1 or has_other_work or len(self._numbers[key(origin.name)]) > 1):
            raise CourseError(
                f"more than one student is called {origin.name}. Pass the assignment's grading "
                "worksheet as --roster"
            )
        if not found and self.roster:
            raise CourseError(f"{origin.name} is not in {self.roster}. {_IF_GROUP}")
        return found[0] if found else free_id(origin.alias, origin.name, self.names)
