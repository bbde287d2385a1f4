"""Put the files of an LMS's download into `submitted/`.

nbgrader's `zip_collect` does not serve here: it needs each notebook under its exact name, and
unpacks an archive before anything can look at its size or its paths.
"""

import itertools
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

from jaxcourse.classroom.lms.downloads import Entry, entries
from jaxcourse.classroom.lms.file_names import Claim, claims, is_notebook
from jaxcourse.classroom.lms.hand_in_times import Times, times_in, times_in_worksheet
from jaxcourse.classroom.lms.origin import ORIGIN_FILE
from jaxcourse.classroom.lms.owners import Owners
from jaxcourse.classroom.lms.storing import shelve, store
from jaxcourse.classroom.lms.tables import read_table
from jaxcourse.errors import CourseError
from jaxcourse.grading.intake.submission import BOOKKEEPING
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.deadlines import TIMESTAMP
from jaxcourse.grading.keeping.handover import hand_over
from jaxcourse.grading.keeping.records import Records
from jaxcourse.grading.keeping.times import class_zone, zone_called
from jaxcourse.notebooks.files import is_clutter

LONGEST_NAME = 200


@dataclass
class Collection:
    """Students by what became of their folder, and files that are not graded, with the reason."""

    new: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    set_aside: list[tuple[str, str]] = field(default_factory=list)
    unmatched: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


Files = list[tuple[Claim, Entry]]


def collect(
    folder: ClassFolder,
    module: str,
    path: Path,
    roster: Path | None = None,
    times: Path | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
) -> Collection:
    """Each file of the download ends up in a student's folder, or in a list of the result."""
    folder.require(module)
    zone = zone_called(timezone) if timezone else class_zone(folder.config)
    table = read_table(roster, encoding) if roster else None
    timed = (
        times_in(read_table(times, encoding), zone) if times else times_in_worksheet(table, zone)
    )
    result = Collection(remarks=[*(table.remarks if table else []), *timed.remarks])
    titles = [*(notebook.stem for notebook in folder.source(module).glob("*.ipynb")), module]
    with entries(path) as listed, folder.gradebook() as gradebook:
        owners = Owners(folder, module, gradebook, table)
        by_student = _sort_out(listed, titles, owners, result)
        time_of = _by_student(timed, owners, result)
        if moves := _misfiled(owners, by_student):
            hand_over(Records(folder, gradebook, module), moves)
        for holder, rightful in moves.items():
            shelve(folder, module, holder)
            result.remarks.append(f"The work filed under {holder} is {', '.join(rightful)}'s now.")
        for student, own in sorted(by_student.items()):
            own.sort(key=lambda pair: (not is_notebook(pair[0].own_name), -pair[0].version))
            origin = own[0][0].origin
            if files := _files(own, result):
                if student not in owners.names:
                    gradebook.add_student(student, last_name=origin.name)
                files[ORIGIN_FILE] = origin.as_bytes()
                became = store(folder, module, student, files, time_of.get(student))
                getattr(result, became).append(student)
                result.late += [student] * origin.late
    result.remarks += _untimed(folder, module, result, time_of)
    return result


def _sort_out(
    listed: list[Entry], titles: list[str], owners: Owners, result: Collection
) -> dict[str, Files]:
    usable = [entry for entry in listed if _is_usable(entry, result)]
    found = claims([e.name for e in usable], titles, owners.known.by_alias) if usable else []
    owners.expect([claim.origin for claim in found if claim])
    by_student: dict[str, Files] = defaultdict(list)
    for entry, claim in zip(usable, found, strict=True):
        try:
            if claim is None:
                raise CourseError("its name does not say whose it is")
            rightful = owners.of(claim.origin)
        except CourseError as error:
            result.unmatched.append((entry.name, str(error)))
            continue
        for student, origin in rightful.items():
            by_student[student].append((replace(claim, origin=origin), entry))
        line = f"The work of the group {origin.group} goes to {', '.join(rightful)}."
        result.remarks += [line] * bool(origin.group and line not in result.remarks)
    return by_student


def _misfiled(owners: Owners, by_student: dict[str, Files]) -> dict[str, list[str]]:
    """Those who hold work that has now been found to be others', with those others."""
    rightful: dict[str, list[str]] = defaultdict(list)
    for student, own in by_student.items():
        rightful[own[0][0].origin.prefix].append(student)
    return {
        holder: found
        for holder, origin in owners.earlier.items()
        if origin.from_lms and (found := rightful.get(origin.prefix)) and holder not in found
    }


def _by_student(timed: Times, owners: Owners, result: Collection) -> dict[str, datetime]:
    times = {}
    for person, time in timed.rows:
        if student := owners.of_row(person):
            times[student] = time
        else:
            result.remarks.append(f"The time of {person.id} matches no student.")
    return times


def _untimed(
    folder: ClassFolder, module: str, result: Collection, times: dict[str, datetime]
) -> list[str]:
    everyone = sorted([*result.new, *result.replaced, *result.unchanged])
    has_time = {s for s in everyone if (folder.submitted(module, s) / TIMESTAMP).exists()}
    lists = {
        "No time of handing in, so no late penalty (pass --times)": [
            student for student in (everyone if times else result.late) if student not in has_time
        ],
        "New files, but the earlier time of handing in was kept": [
            student for student in result.replaced if student in has_time and student not in times
        ],
    }
    return [f"{heading}: {', '.join(who)}" for heading, who in lists.items() if who]


def _is_usable(entry: Entry, result: Collection) -> bool:
    path = PurePosixPath(entry.name)
    leads_out = path.is_absolute() or ".." in path.parts or PureWindowsPath(entry.name).drive
    if leads_out or entry.is_link:
        result.unmatched.append((entry.name, "it is a link, or its path leads out of the download"))
    elif is_clutter(Path(entry.name), Path()):
        result.set_aside.append((entry.name, "a hidden file of an editor or an archiver"))
    else:
        return True
    return False


def _files(own: Files, result: Collection) -> dict[str, bytes]:
    """Of files with one name, the first keeps it. None is dropped."""
    files: dict[str, bytes] = {}
    for claim, entry in own:
        path = PurePosixPath(claim.own_name)
        name = path.as_posix()
        clash = any(other.startswith(f"{name}/") or name.startswith(f"{other}/") for other in files)
        is_plain = path.parts and not path.is_absolute() and ".." not in path.parts
        if clash or not is_plain or len(name.encode()) > LONGEST_NAME:
            result.unmatched.append((entry.name, "its name cannot be used for a file"))
            continue
        if name in files and is_notebook(name):
            # The newer one may be blank. The grader chooses, and flags two that hold work.
            others = (f"{path.with_suffix('')} (earlier {n}).ipynb" for n in itertools.count(1))
            name = next(other for other in others if other not in files)
        elif name in files or path.parts[0] in (*BOOKKEEPING, ORIGIN_FILE):
            why = "there is a newer file of that name" if name in files else "its name is reserved"
            name = f".set-aside/{len(files)}-{path.name}"
            result.set_aside.append((entry.name, f"{why}; kept as {name}"))
        try:
            files[name] = entry.read()
        except (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            result.unmatched.append((entry.name, f"it cannot be read: {error}"))
    return files
