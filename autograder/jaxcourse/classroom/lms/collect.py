"""Put the files of an LMS's download into `submitted/`.

nbgrader's `zip_collect` does not serve here: it needs each notebook under its exact name, and
unpacks an archive before anything can look at its size or its paths.
"""

import itertools
import shutil
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath

from jaxcourse.classroom.lms.downloads import Entry, entries
from jaxcourse.classroom.lms.file_names import Claim, claims, is_notebook
from jaxcourse.classroom.lms.origin import ORIGIN_FILE, origin_of
from jaxcourse.classroom.lms.roster import Directory, enrol, folder_name
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.grading.intake.submission import BOOKKEEPING
from jaxcourse.notebooks.files import is_clutter, write_files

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


def collect(folder: ClassFolder, module: str, path: Path, roster: Path | None = None) -> Collection:
    """Each file of the download ends up in a student's folder, or in a list of the result."""
    titles, result = [folder.course.master(module).stem, module], Collection()
    earlier = Directory()
    for student in folder.students(module):
        if origin := origin_of(folder, module, student):
            earlier.index_for(origin).add(student, origin.alias)
    with entries(path) as listed, folder.gradebook() as gradebook:
        usable = [entry for entry in listed if _is_usable(entry, result)]
        known = enrol(gradebook, roster) if roster else Directory.of(gradebook)
        found = claims([entry.name for entry in usable], titles, known.by_alias) if usable else []
        by_student: dict[str, list[tuple[Claim, Entry]]] = defaultdict(list)
        for entry, claim in zip(usable, found, strict=True):
            try:
                if claim is None:
                    raise CourseError("its name does not say whose it is")
                by_student[_owner(claim, earlier, known, roster)].append((claim, entry))
            except CourseError as error:
                result.unmatched.append((entry.name, str(error)))
        enrolled = {student.id for student in gradebook.students}
        for student, own in sorted(by_student.items()):
            own.sort(key=lambda pair: (not is_notebook(pair[0].own_name), -pair[0].version))
            newest = own[0][0]
            if files := _files(own, result):
                if student not in enrolled:
                    gradebook.add_student(student, last_name=newest.student_name)
                files[ORIGIN_FILE] = newest.origin.as_bytes()
                _store(folder, module, student, files, result)
                if newest.origin.late:
                    result.late.append(student)
    return result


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


def _owner(claim: Claim, earlier: Directory, known: Directory, roster: Path | None) -> str:
    alias, as_id = claim.origin.alias, folder_name(claim.origin.alias)
    for directory in (earlier, known):
        if student := directory.index_for(claim.origin).find(alias, as_id):
            return student
    if roster:
        raise CourseError(f"{alias} is not in {roster.name}")
    if not as_id:
        raise CourseError("its name does not say whose it is")
    known.add(as_id, alias, [])
    return as_id


def _files(own: list[tuple[Claim, Entry]], result: Collection) -> dict[str, bytes]:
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


def _store(
    folder: ClassFolder, module: str, student: str, files: dict[str, bytes], result: Collection
) -> None:
    target = folder.submitted(module, student)
    old = {
        p.relative_to(target).as_posix(): p.read_bytes() for p in target.rglob("*") if p.is_file()
    }
    if old == files:
        result.unchanged.append(student)
        return
    if target.exists():
        shelf = folder.root / "replaced" / student
        shelf.mkdir(parents=True, exist_ok=True)
        places = (shelf / f"{module}-{number}" for number in itertools.count(1))
        shutil.move(target, next(place for place in places if not place.exists()))
    (result.replaced if old else result.new).append(student)
    write_files(target, files)
