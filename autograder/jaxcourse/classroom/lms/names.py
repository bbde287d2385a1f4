"""Whether the name on a file is that of a person. A name that says nothing contradicts nothing."""

import re
import unicodedata

from jaxcourse.classroom.lms.tables import key

# What Moodle puts in place of a name when marking is anonymous.
_HIDDEN = re.compile(r"participant\d*")


def is_telling(name: str) -> bool:
    letters = key(name)
    return not (_HIDDEN.fullmatch(letters) or (letters.isascii() and len(letters) < 2))


def name_key(name: str) -> tuple[str, ...]:
    """The same for `Ruiz, Ana` and `ana ruiz`, with or without accents."""
    return tuple(sorted(_words(name)))


def differ_in_moodle(one: str, other: str) -> bool:
    """Moodle writes the same full name on folders and in worksheets."""
    is_same = name_key(one) == name_key(other) or _words(one, "") == _words(other, "")
    return is_telling(one) and is_telling(other) and not is_same


def differ_in_canvas(on_file: str, person: str) -> bool:
    """Canvas runs a name's parts together. Its ids last, so one part in common is enough."""
    joined, parts = "".join(_words(on_file)), tuple(_words(person))
    fits = joined.startswith(parts) or joined.endswith(parts) or "".join(parts).startswith(joined)
    return is_telling(on_file) and is_telling(person) and not fits


def _words(name: str, between: str = " ") -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return between.join(map(key, re.split(r"[\s_,]+", plain))).split()
