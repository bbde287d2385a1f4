"""Signs that work holds a part of the master, which is public. They change no mark."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions

from jaxcourse.notebooks.code import checked_exercise, meaning, statements
from jaxcourse.notebooks.master import Master, grade_id, hidden_part

# So many words in a row are the same in two texts only if one has them from the other.
PHRASE_WORDS, MOST_NAMED = 10, 3
Phrase = tuple[str, ...]


def signs_of_copying(master: Master, submitted: NotebookNode) -> Iterator[str]:
    """It reads the notebook as it was handed in, before its test cells are restored."""
    given = tuple(cell.source for cell in master.starter.cells)
    texts = [cell.source for cell in submitted.cells if cell.source not in given]
    theirs = frozenset().union(*map(_phrases, texts))

    def holds(secret: str) -> bool:
        shared = theirs & _phrases(secret)
        return bool(shared) and bool(shared - _public(given, _lesson(master)))

    if names := [e.name for e in master.exercises if holds(_comments(e.answer.source))]:
        yield f"The work holds the comments of the course's own solution, for {_listed(names)}."
    elif _has_marker(texts, ClearSolutions(config=master.config).begin_solution_delimeter):
        yield "The work holds the markers that surround the course's own solutions."
    if names := [str(grade_id(cell)) for cell in master.written if holds(cell.source)]:
        yield f"The work holds words of the model answer to {_listed(names)}."
    checks = frozenset().union(*(_checks(text) for text in texts if "hidden" in text))
    if names := [
        exercise.name
        for exercise in (master.exercises if checks else [])
        if any(checks & _checks(hidden_part(test, master.config)) for test in exercise.tests)
    ]:
        yield f"The work holds hidden tests, of {_listed(names)}."
    elif _has_marker(texts, ClearHiddenTests(config=master.config).begin_test_delimeter):
        yield "The work holds the markers that surround hidden tests."


@lru_cache(maxsize=256)
def _phrases(text: str) -> frozenset[Phrase]:
    """Without numbers and signs, which honest answers share, and whatever the layout."""
    words = re.findall(r"[^\W\d]{2,}", text.lower())
    return frozenset(zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False))


@lru_cache(maxsize=4)
def _public(given: tuple[str, ...], lesson: str) -> frozenset[Phrase]:
    """Anyone may quote the statement, a hint or the lesson."""
    return frozenset().union(*map(_phrases, (*given, lesson)))


def _lesson(master: Master) -> str:
    path = master.course.lesson(master.module)
    return path.read_text("utf-8", "replace").replace("\\n", " ") if path.is_file() else ""


def _comments(code: str) -> str:
    return " ".join(re.findall(r"(?:^|\s)# (.*)", code))


def _has_marker(texts: list[str], marker: str) -> bool:
    line = re.compile(rf"^\s*#+ *{re.escape(marker.lstrip('# '))}\s*$", re.MULTILINE)
    return any(line.search(text) for text in texts)


@lru_cache(maxsize=256)
def _checks(code: str) -> frozenset[str]:
    return frozenset(meaning(each) for each in statements(code) if checked_exercise(each))


def _listed(names: list[str]) -> str:
    named, more = ", ".join(f"`{name}`" for name in names[:MOST_NAMED]), len(names) - MOST_NAMED
    return f"{named} and {more} more" if more > 0 else named
