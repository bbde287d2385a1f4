"""Fill marks into the gradebook that an LMS exported, so that it can be imported again."""

import math
import re
from collections import defaultdict
from pathlib import Path

from jaxcourse.classroom.lms.roster import Directory, Person, is_points_row, people_in
from jaxcourse.classroom.lms.tables import (
    EMAIL_HEADERS,
    ID_HEADERS,
    Table,
    as_cell,
    key,
    read_table,
    write_table,
)
from jaxcourse.classroom.standing import Standing, standings, tally
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.grading.records import Records

# Canvas computes these for each group of assignments.
_TOTALS = re.compile(r"(current|final)(score|points|grade)$")


def fill_in(
    folder: ClassFolder, module: str, source: Path, target: Path, column: str | None = None
) -> list[str]:
    """A cell without a mark keeps what it had. Returns what to tell the instructor."""
    if target.exists() and source.exists() and target.samefile(source):
        raise CourseError(f"{target} is the LMS's own file. Name another with --output.")
    table = read_table(source)
    place, people = _marks_column(table, module, column), people_in(table)
    with folder.gradebook() as gradebook:
        Records(folder, gradebook, module)
        ours = gradebook.find_assignment(module).max_score
        handed_in = [s for s in standings(folder, gradebook, module) if s.status != "not submitted"]
    matched, remarks = _match(handed_in, people, source)
    possible = next((row[place] for row in table.rows if is_points_row(row)), "")
    for person in people:
        standing = matched.get(person.id)
        if standing and standing.score is None:
            remarks.append(f"{standing.student} is {standing.status}; the cell was left as it was.")
        elif standing and standing.score is not None:
            for row in person.rows:
                stated = table.value(row, "maximumgrade") or possible
                theirs = _maximum(stated, source) or ours
                row[place] = as_cell(standing.score * theirs / ours if ours else standing.score)
                if theirs != ours:
                    remarks.append(f"Marks were scaled from {ours:g} to the LMS's {theirs:g}.")
                elif not stated:
                    remarks.append(f"{source.name} states no maximum. Marks are out of {ours:g}.")
    write_table(target, [table.header, *table.rows])
    counts = tally(matched[p.id].status if p.id in matched else "not submitted" for p in people)
    return [f"Filled in the column {table.header[place]!r}. {counts}", *dict.fromkeys(remarks)]


def _match(
    handed_in: list[Standing], people: list[Person], source: Path
) -> tuple[dict[str, Standing], list[str]]:
    """The submission of each person, where that is beyond doubt, and remarks on the others."""
    directory = Directory()
    for person in people:
        directory.add(person.id, person.id, person.aliases)
    claimed: dict[str, list[Standing]] = defaultdict(list)
    remarks = []
    for standing in handed_in:
        try:
            claimed[_person_of(standing, directory)].append(standing)
        except CourseError as error:
            remarks.append(f"{standing.student} handed in, but in {source.name}, {error}.")
    for person_id, rivals in claimed.items():
        if len(rivals) > 1:
            names = " and ".join(rival.student for rival in rivals)
            remarks.append(f"{names} share the row of {person_id}; the cell was left as it was.")
    return {who: found[0] for who, found in claimed.items() if len(found) == 1}, remarks


def _person_of(standing: Standing, directory: Directory) -> str:
    origin = standing.origin
    lms_id = origin.alias if origin and origin.from_lms else standing.lms_id
    names = [standing.email, origin.alias if origin else None, standing.student]
    person = directory.by_lms_id.find(lms_id) or directory.by_alias.find(
        *(name for name in names if name != lms_id)
    )
    if person is None:
        raise CourseError("there is no such row")
    return person


def _marks_column(table: Table, module: str, wanted: str | None) -> int:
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
        topic = key(module.partition("_")[2] or module)
        found = [n for n, title in titles.items() if topic in title and not _TOTALS.search(title)]
    if len(found) != 1:
        choices = ", ".join(table.header[n] for n in found or titles)
        raise CourseError(
            f"{table.path.name} has {len(found) or 'no'} columns for {wanted or module}. "
            f"Name one with --column: {choices}."
        )
    return found[0]


def _maximum(stated: str, source: Path) -> float:
    try:
        maximum = float(stated or 0)
    except ValueError:
        maximum = math.nan
    if not 0 <= maximum < math.inf:
        raise CourseError(f"{source.name}: cannot read the column's maximum points, {stated!r}.")
    return maximum
