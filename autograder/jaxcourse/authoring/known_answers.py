"""Read a file of `answers/`, and turn each answer into the cell that a student would write."""

import ast
import copy
import re
from dataclasses import dataclass

from nbformat import NotebookNode

from jaxcourse.errors import CourseError
from jaxcourse.notebooks.code import line_range, names_bound, text_constants, text_of_node
from jaxcourse.notebooks.master import Master, grade_id
from jaxcourse.notebooks.reading import read_notebook


@dataclass(frozen=True)
class KnownAnswer:
    """A wrong answer has its own `cause`, or `says` a part of one that the tests give."""

    exercise: str
    label: str
    source: str
    says: str | None = None
    cause: str | None = None

    @property
    def is_right(self) -> bool:
        return self.says is None and self.cause is None


def known_answers(master: Master) -> list[KnownAnswer]:
    path = master.course.answers(master.module)
    if not path.is_file():
        return []
    text = path.read_text(encoding="utf-8")
    try:
        body = ast.parse(text).body
        constants = text_constants(body)
        marks = {statement: _mark(statement, constants) for statement in body}
    except (SyntaxError, ValueError, IndexError) as error:
        raise CourseError(f"{path} cannot be read: {error}") from None
    lines = text.split("\n")
    helpers = [statement for statement in body if marks[statement] is None]
    exercises = {exercise.name for exercise in master.exercises}
    answers = []
    for statement, mark in marks.items():
        if mark is None:
            continue
        decorator, exercise, told = mark
        (label,) = names_bound(statement)
        if exercise not in exercises:
            raise CourseError(f"{path}: {label} answers {exercise}, which is not an exercise.")
        marker_lines = range(decorator.lineno - 1, decorator.end_lineno or decorator.lineno)
        own = "\n".join(lines[n] for n in line_range(statement) if n not in marker_lines)
        own = re.sub(rf"(?<![\w.'\"]){label}(?=\s*[(:,)]|$)", exercise, own, flags=re.MULTILINE)
        used = _helpers_used(statement, helpers, decorator)
        parts = ["\n".join(lines[n] for n in line_range(helper)) for helper in used]
        answers.append(KnownAnswer(exercise, label, "\n".join([*parts, own]), **told))
    return answers


def notebook_with(master: Master, answers: dict[str, str]) -> NotebookNode:
    """The released notebook as a student hands it in, with these sources in its answer cells."""
    notebook = read_notebook(master.path)
    for cell, released in zip(notebook.cells, master.starter.cells, strict=True):
        cell.metadata = copy.deepcopy(released.metadata)
        cell.source = answers.get(grade_id(cell) or "", released.source)
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    notebook.metadata = copy.deepcopy(master.starter.metadata)
    return notebook


def solutions(master: Master) -> dict[str, str]:
    """The master's own answers, without nbgrader's markers and the comments for learners."""
    return {
        exercise.name: re.sub(r"^\s*#.*\n?", "", exercise.answer.source, flags=re.MULTILINE)
        for exercise in master.exercises
    }


def _mark(
    statement: ast.stmt, constants: dict[str, str]
) -> tuple[ast.expr, str, dict[str, str]] | None:
    """The decorator that labels an answer, its exercise, and its `cause` or `says`."""
    for decorator in getattr(statement, "decorator_list", []):
        match decorator:
            case ast.Call(func=ast.Name(id="right"), args=[exercise]):
                return decorator, ast.literal_eval(exercise), {}
            case ast.Call(
                func=ast.Name(id="wrong"),
                args=[exercise],
                keywords=[ast.keyword(arg="cause" | "says" as kind, value=text)],
            ) if words := text_of_node(text, constants):
                return decorator, ast.literal_eval(exercise), {kind: words}
            case ast.Call(func=ast.Name(id="wrong" | "right")):
                raise ValueError(
                    f'on line {decorator.lineno}, write @right("NAME") or '
                    '@wrong("NAME", cause="..."), with plain text or the name of a constant.'
                )
    return None


def _helpers_used(answer: ast.stmt, helpers: list[ast.stmt], marker: ast.expr) -> list[ast.stmt]:
    def names(node: ast.AST) -> set[str]:
        return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}

    wanted = set().union(
        *(names(part) for part in ast.iter_child_nodes(answer) if part is not marker)
    )
    while True:
        used = [helper for helper in helpers if names_bound(helper) & wanted]
        more = wanted.union(*map(names, used))
        if more == wanted:
            return used
        wanted = more
