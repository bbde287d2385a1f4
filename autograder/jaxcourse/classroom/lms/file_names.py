"""Tell from the names in a download whose each file is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from jaxcourse.classroom.lms.origin import MOODLE_PREFIX, Origin
from jaxcourse.classroom.lms.roster import Index
from jaxcourse.errors import CourseError

_NAME = r"(?:[^/]*/)*?(?P<name>[^/]*?)"
# Name, perhaps LATE, user id, attachment id, the student's own file name. No id starts with 0,
# which tells `name_1234_02_pytrees.ipynb` apart.
_CANVAS = re.compile(
    _NAME + r"_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)_(?P<file>[1-9]\d*)_(?P<own>[^/]+)"
)
# `ana_2026_12_25.ipynb` has the form of Canvas's names too.
_PART = r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = re.compile(rf"_(?:20\d\d_(?:0?[1-9]|1[0-2])_{_PART}|{_PART}_{_PART}_20\d\d)(?!\d)")
_ANONYMOUS = re.compile(r"(.*/)?(LATE_)?anon_[A-Za-z0-9]+_(LATE_)?[1-9]\d*_[^/]+")
# Name, participant number and plug-in, as a folder or as the start of a file's name. The first
# such part counts: what follows it is the student's to choose.
_MOODLE = re.compile(_NAME + r"_(?P<id>\d+)_assignsubmission_[a-z]+(_?/|_)(?P<own>.+)")
# What Canvas and browsers add to the name of a file that they have seen before.
_AGAIN = re.compile(r"(-\d+| ?\(\d+\))+(?=\.(py|ipynb)$)")


@dataclass(frozen=True)
class Claim:
    """Of two files with one `own_name`, that with the higher `version` is the newer."""

    origin: Origin
    own_name: str
    version: int = 0


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def claims(names: list[str], titles: list[str], known: Index) -> list[Claim | None]:
    """All files are read by one rule, since a student made from a stray's name would be wrong.

    `titles` are the assignment's own names, which say nothing about whose a file is.
    """
    telling = [name for name in names if is_notebook(name)] or names
    if all(_ANONYMOUS.fullmatch(name) for name in telling):
        raise CourseError("This download is anonymous, so its files name no student.")
    rules: list[Callable[[str], Claim | None]] = [partial(_by_canvas, titles=titles), _by_moodle]
    counts = {rule: sum(map(bool, map(rule, telling))) for rule in rules}
    rule = max(counts, key=counts.__getitem__)
    if 2 * counts[rule] >= len(telling):
        return list(map(rule, names))
    # A folder that holds all the notebooks is a student's, or was zipped with the class in it.
    outer = telling[0].partition("/")[0] + "/"
    if all(name.startswith(outer) for name in telling) and not known.find(outer[:-1]):
        inner = {n: _by_name(n.removeprefix(outer), titles) for n in names if n.startswith(outer)}
        if any(inner[name] for name in telling):
            return list(map(inner.get, names))
    return [_by_name(name, titles) for name in names]


def _by_canvas(name: str, titles: list[str]) -> Claim | None:
    if not (parts := _CANVAS.fullmatch(name)):
        return None
    if _DATE.match(name, parts.start("id") - 1) and not parts["own"].startswith(tuple(titles)):
        return None
    prefix = name[parts.start("name") : parts.start("own")]
    origin = Origin(parts["id"], prefix, True, bool(parts["late"]))
    return Claim(origin, _AGAIN.sub("", parts["own"]), int(parts["file"]))


def _by_moodle(name: str) -> Claim | None:
    if not (parts := _MOODLE.fullmatch(name)):
        return None
    prefix = f"{parts['name']}_{parts['id']}_assignsubmission_file_/"
    return Claim(Origin(MOODLE_PREFIX + parts["id"], prefix, True), parts["own"])


def _by_name(name: str, titles: list[str]) -> Claim | None:
    """For `STUDENT/FILE`, `STUDENT.ipynb`, and either with the assignment's name beside it."""
    first, _, rest = name.partition("/")
    if not rest and not is_notebook(first):
        return None
    stem = first if rest else re.sub(r" ?\(\d+\)$", "", first[: -len(".ipynb")])
    ours = "|".join(map(re.escape, titles))
    student = _DATE.sub("", re.sub(rf"(?i)({ours})(-\d+)?|^untitled\d*$", "", stem)).strip(" _-.")
    return Claim(Origin(student, f"{student}_"), rest or first) if student else None
