"""Fill marks into the gradebook that an LMS exported, so that it can be imported again."""

import math
from pathlib import Path

from nbgrader.api import Gradebook

from jaxcourse.classroom.exports.gradebook_places import marks_column, match_rows
from jaxcourse.classroom.lms.roster import NAME_HEADERS, is_points_row, people_in
from jaxcourse.classroom.lms.tables import (
    ID_HEADERS,
    Table,
    as_cell,
    as_text,
    key,
    read_table,
    write_cells,
)
from jaxcourse.classroom.marks_out import notes
from jaxcourse.classroom.standing import standings, tally
from jaxcourse.classroom.term_sheet import assignments_set
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.records import Records

# Canvas's importer expects these first, in the order of its own export.
CANVAS_IDENTITY = (
    "student lastname firstname id sisuserid sisloginid integrationid rootaccount section"
)


def fill_in(
    folder: ClassFolder,
    columns: dict[str, str | None],
    source: Path,
    target: Path,
    encoding: str | None = None,
    whole_term: bool = False,
) -> list[str]:
    """`columns` has the assignments, with any title given.

    With `whole_term`, all others that have been set are filled in too, if they have a column.
    A cell without a mark keeps what it had. Returns what to tell the instructor.
    """
    if target.exists() and source.exists() and target.samefile(source):
        raise CourseError(f"{target} is the LMS's own file. Name another with --output.")
    table = read_table(source, encoding)
    filled: dict[int, str] = {}
    remarks, left_out = [], []
    with folder.gradebook() as gradebook:
        asked = dict.fromkeys(assignments_set(folder, gradebook) if whole_term else []) | columns
        if len(asked) != 1 and table.columns("identifier") and table.columns("grade"):
            raise CourseError(f"{source.name} is Moodle's worksheet for one assignment. Name it.")
        for module, title in asked.items():
            try:
                Records(folder, gradebook, module)
                place = marks_column(table, module, title)
            except CourseError as error:
                if module in columns:
                    raise
                left_out.append(f"Left out {module}: {error}")
                continue
            if (other := filled.setdefault(place, module)) != module:
                raise CourseError(
                    f"{other} and {module} would share the column {table.header[place]!r}. "
                    "Name theirs with --column MODULE=TITLE."
                )
            remarks += _fill_column(folder, gradebook, module, table, place)
    if not filled:
        raise CourseError(" ".join(left_out) or "Nothing has been handed in yet.")
    _write(table, list(filled), target)
    return [*table.remarks, *remarks, *left_out]


def _fill_column(
    folder: ClassFolder, gradebook: Gradebook, module: str, table: Table, place: int
) -> list[str]:
    ours, people, source = gradebook.find_assignment(module).max_score, people_in(table), table.path
    handed_in = [s for s in standings(folder, gradebook, module) if s.status != "not submitted"]
    matched, remarks = match_rows(handed_in, people, source)
    possible = next((row[place] for row in table.rows if is_points_row(row)), "")
    for person in people:
        if (standing := matched.get(person.id)) is None:
            continue
        if standing.score is None:
            remarks.append(f"{standing.student} is {standing.status}; the cell was left as it was.")
            continue
        for row in person.rows:
            if key(row[place]) in ("ex", "excused"):
                remarks.append(f"{standing.student} is excused; the cell keeps its {row[place]}.")
                continue
            stated = table.value(row, "maximumgrade") or possible
            theirs = _maximum(stated, source) or ours
            row[place] = as_cell(standing.score * theirs / ours if ours else standing.score)
            if theirs != ours:
                remarks.append(f"Marks were scaled from {ours:g} to the LMS's {theirs:g}.")
            elif not stated:
                remarks.append(f"{source.name} states no maximum. Marks are out of {ours:g}.")
            if standing.penalty:
                remarks.append(
                    "Late penalties are in these marks. Keep the LMS's own late policy off, or it "
                    "takes points off again."
                )
    counts = tally(matched[p.id].status if p.id in matched else "not submitted" for p in people)
    reasons = notes((standing.reason, standing.student) for standing in matched.values())
    title = table.header[place]
    return [f"Filled in the column {title!r}. {counts}", *dict.fromkeys(remarks), *reasons]


def _write(table: Table, ours: list[int], target: Path) -> None:
    """An importer takes any changed cell for an edit, so other text goes back as it came."""
    kept = list(range(len(table.header)))
    if table.columns("id") and (table.columns("section") or any(map(is_points_row, table.rows))):
        # Canvas would offer to overwrite every mark that was entered since its export.
        kept = sorted({*table.columns(*CANVAS_IDENTITY.split(), *ID_HEADERS, "email"), *ours})
    tidied = {*ours, *table.columns(*ID_HEADERS, "maximumgrade")}
    # No importer takes names in, and students choose their own.
    names = set(table.columns(*NAME_HEADERS))
    rows = [
        [as_text(row[n]) if n in names else row[n] if n in tidied else verbatim[n] for n in kept]
        for row, verbatim in zip(table.rows, table.verbatim, strict=True)
    ]
    header = [table.header[n] for n in kept]
    # With split names, Canvas compares the first cell exactly, byte-order mark and all.
    write_cells(target, [header, *rows], "utf-8" if header[0] == "LastName" else "utf-8-sig")


def _maximum(stated: str, source: Path) -> float:
    try:
        maximum = float(stated or 0)
    except ValueError:
        maximum = math.nan
    if not 0 <= maximum < math.inf:
        raise CourseError(f"{source.name}: cannot read the column's maximum points, {stated!r}.")
    return maximum
