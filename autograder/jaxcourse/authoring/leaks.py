"""Look for solutions and hidden tests in text that students get."""

import json
import re
from collections.abc import Iterator

from jaxcourse.notebooks.master import Master, grade_id, hidden_part

_SOLUTION = re.compile(r"BEGIN SOLUTION.*?\n(.*?)\n[^\n]*END SOLUTION", re.DOTALL)
# A hint may quote a line or two, and a short one can be anybody's.
SHORTEST_SECRET = 24


def secrets(master: Master) -> Iterator[tuple[str, str]]:
    """Each solution, its comments, each hidden test and each model answer, with a description."""
    for exercise in master.exercises:
        for region in _SOLUTION.findall(exercise.answer.source):
            lines = region.split("\n")
            comments = [line for line in lines if line.lstrip().startswith("#")]
            code = [line for line in lines if line not in comments]
            yield f"the solution of {exercise.name}", "\n".join(code)
            yield f"the notes on {exercise.name}", "\n".join(comments)
        for test in exercise.tests:
            yield f"the hidden test in {grade_id(test)}", hidden_part(test)
    for cell in master.written:
        yield f"the model answer to {grade_id(cell)}", cell.source


def leaks(master: Master, text: str) -> list[str]:
    """Which of the master's secrets stand in `text`, however they are laid out there."""
    squeezed = _squeeze(text)
    return [
        description
        for description, secret in secrets(master)
        if len(_squeeze(secret)) >= SHORTEST_SECRET and _squeeze(secret) in squeezed
    ]


def text_of(name: str, content: bytes) -> str:
    """A file's text. Of a notebook, every string in it, outputs and metadata too."""
    text = content.decode(errors="replace")
    if name.endswith(".ipynb"):
        return "".join(json.loads(string) for string in re.findall(r'"(?:[^"\\]|\\.)*"', text))
    return text


def _squeeze(text: str) -> str:
    return "".join(text.split())
