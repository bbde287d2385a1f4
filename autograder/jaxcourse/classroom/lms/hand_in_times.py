"""When each student handed in, by Moodle's worksheet or a CSV file."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from jaxcourse.classroom.lms.roster import Person, people_in
from jaxcourse.classroom.lms.tables import Table
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.times import read_time, show_time

MOODLE_HEADER = "lastmodifiedsubmission"
TIME_HEADERS = (MOODLE_HEADER, "submittedat", "submitted", "submissiontime", "timestamp", "time")


@dataclass
class Times:
    """In UTC."""

    rows: list[tuple[Person, datetime]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def times_in(table: Table, zone: tzinfo) -> Times:
    """Of several rows for one student, the latest counts."""
    if not (columns := table.columns(*TIME_HEADERS)):
        raise CourseError(
            f"{table.path.name} has no column of times: Submitted at, Submitted, Timestamp or Time."
        )
    times = Times()
    for person in people_in(table):
        texts = [row[columns[0]] for row in person.rows if row[columns[0]] not in ("", "-")]
        try:
            read = {read_time(text, zone): text for text in texts}
        except CourseError as error:
            raise CourseError(f"{table.path.name}, the row of {person.id}: {error}.") from None
        if read:
            times.rows.append((person, time := max(read)))
            times.remarks = times.remarks or [
                f"Times in {table.path.name} that name no zone were read in {zone}: "
                f"{read[time]!r} is {show_time(time)}. If that is wrong, pass --timezone."
            ]
    return times


def times_in_worksheet(roster: Table | None, zone: tzinfo) -> Times:
    """A roster is there for its names, so times that cannot be read do not stop the collection."""
    if roster is None or not roster.columns(MOODLE_HEADER):
        return Times()
    try:
        return times_in(roster, zone)
    except CourseError as error:
        return Times([], [f"{error} No time was taken from this file, so no penalty follows."])
