"""What each student's marks stand on, in one more table of nbgrader's gradebook.

It is written in the same transaction as the marks, so the two cannot drift apart.
"""

from dataclasses import asdict, dataclass, field, fields

from nbgrader.api import Gradebook
from sqlalchemy import JSON, Column, MetaData, String, Table, inspect

from jaxcourse.grading.keeping.stamps import Stamp
from jaxcourse.grading.scoring.manual_marks import Marking

TABLE = Table(
    "jaxcourse_ledger",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("entry", JSON, nullable=False),
)


@dataclass
class Entry:
    """`work` is the digest of the files last looked at. They have a `stamp` or a `problem`.

    `extension_seconds` waits here until the gradebook has a submission to put it on.
    """

    work: str | None = None
    stamp: Stamp | None = None
    problem: str = ""
    marking: Marking = field(default_factory=Marking)
    extension_seconds: float | None = None


def read_entry(gradebook: Gradebook, module: str, student: str) -> Entry | None:
    connection = gradebook.db.connection()
    if not inspect(connection).has_table(TABLE.name):
        return None
    row = connection.execute(TABLE.select().filter_by(assignment=module, student=student)).first()
    if row is None:
        return None
    entry = Entry(**{known.name: row.entry[known.name] for known in fields(Entry)})
    entry.stamp = row.entry["stamp"] and Stamp(**row.entry["stamp"])
    entry.marking = Marking(**row.entry["marking"])
    return entry


def write_entry(gradebook: Gradebook, module: str, student: str, entry: Entry) -> None:
    """The caller commits."""
    connection, key = gradebook.db.connection(), {"assignment": module, "student": student}
    TABLE.create(connection, checkfirst=True)
    connection.execute(TABLE.delete().filter_by(**key))
    connection.execute(TABLE.insert().values(**key, entry=asdict(entry)))
