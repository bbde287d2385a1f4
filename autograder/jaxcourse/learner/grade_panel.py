"""The "Grade my work" button, with each exercise's marks, reasons and solution."""

import html
import time
from pathlib import Path
from typing import Any

import ipywidgets
from IPython.display import display

from jaxcourse.checks._core.verdicts import MARKS
from jaxcourse.drawing.style import BORDER, GREEN, GREY, ORANGE, RED
from jaxcourse.errors import CourseError
from jaxcourse.grading.one_notebook import check_notebook
from jaxcourse.grading.scoring.marks import Marks
from jaxcourse.layout import Course
from jaxcourse.learner import records
from jaxcourse.learner.kernel import last_run, this_notebook
from jaxcourse.learner.markup import button, count, fill, note, prose
from jaxcourse.learner.solutions import explain
from jaxcourse.learner.workspace import Workspace, explaining_file_errors
from jaxcourse.notebooks.master import Master, grade_id
from jaxcourse.notebooks.reading import read_notebook

COLOURS = {"passed": GREEN, "failed": RED, "unattempted": GREY}
BLANK_WRITTEN_ANSWERS = ("", "YOUR ANSWER HERE")


def show(module: str) -> None:
    display(GradePanel(module))


class GradePanel(ipywidgets.VBox):
    def __init__(self, module: str, notebook: Path | None = None) -> None:
        self.module, self.notebook, self.folder = module, notebook, Path.cwd()
        self.button = button("Grade my work", "primary")
        self.bar = ipywidgets.IntProgress(layout={"display": "none"})
        self.status = ipywidgets.HTML(note("This grades the saved file, so save first."))
        self.rows = ipywidgets.VBox()
        self.button.on_click(lambda _: self.grade())
        super().__init__([ipywidgets.HBox([self.button, self.bar]), self.status, self.rows])

    def grade(self) -> None:
        self.button.disabled, self.rows.children = True, ()
        self.bar.value, self.bar.layout.display = 0, None
        try:
            with explaining_file_errors():
                self._grade()
        except CourseError as error:
            self.status.value = note(f"Not graded. {error}", RED)
        except KeyboardInterrupt:
            self.status.value = note("Not graded: you stopped it.")
        except Exception as error:
            # JupyterLab would hide an error in a button's handler in its log.
            self.status.value = note(f"Not graded. The grader itself failed: {error!r}", RED)
            raise
        finally:
            self.button.disabled, self.bar.layout.display = False, "none"

    def _grade(self) -> None:
        path = self.notebook or this_notebook()
        workspace = Workspace.around(path.parent if path else self.folder)
        course = workspace.course if workspace else Course.around(self.folder) or Course.installed()
        path = path or self.folder / course.master(self.module).name
        cells = read_notebook(path).cells
        saved = f"{path.name}, last saved {ago(time.time() - path.stat().st_mtime)}"
        self.status.value = note(f"Grading {saved}…")

        remarks = []
        if workspace and path == workspace.assignment(self.module).resolve():
            marks = records.grade(workspace, self.module, self._advance)
        else:
            marks = check_notebook(path, course, self._advance)
            if workspace:
                counted = workspace.name_of(workspace.assignment(self.module))
                remarks.append(f"This file is a copy. Your progress counts only {counted}.")

        solved = sum(exercise.status == "passed" for exercise in marks.exercises)
        self.status.value = (
            f'<div style="font-size: 1.25em; font-weight: bold">{marks.score:g} of '
            f"{marks.max_score:g} points, {solved} of {len(marks.exercises)} exercises solved</div>"
            + note(f"Graded {saved}.")
            + _unsaved_warning(marks, cells)
            + "".join(note(remark) for remark in [*remarks, *marks.notes])
        )
        master = Master.load(course, marks.assignment) if course.has_solutions else None
        self.rows.children = [*_exercise_rows(marks, master), *_written_rows(master, cells)]

    def _advance(self, done: int, total: int) -> None:
        self.bar.max, self.bar.value = max(total, 1), done


class Row(ipywidgets.VBox):
    """A result, and our answer on request. That answer reaches the browser only when shown."""

    def __init__(self, heading: str, reasons: list[str]) -> None:
        self.heading = ipywidgets.HBox([ipywidgets.HTML(heading, layout={"flex": "1"})])
        text = prose("\n\n".join(reasons))
        style = "white-space: pre-wrap; line-height: 1.45; margin: 0 0 6px 1.6em"
        body = [ipywidgets.HTML(f'<div style="{style}">{text}</div>')] if reasons else []
        super().__init__([self.heading, *body], layout={"border_top": f"1px solid {BORDER}"})
        self.add_class("jaxcourse-result")

    def offer(self, label: str, markdown: str, warning: str | None) -> None:
        """With a `warning`, showing the answer takes a second, different button."""
        ask, insist = button(label), button("Show me anyway", "warning")
        answer, drawer = ipywidgets.Output(), ipywidgets.VBox()

        def reveal(_: Any) -> None:
            fill(answer, markdown, "text/markdown")
            drawer.children = [answer]

        def toggle(_: Any) -> None:
            if drawer.children:
                drawer.children = []
            elif warning and not answer.outputs:
                drawer.children = [ipywidgets.HBox([ipywidgets.HTML(note(warning)), insist])]
            else:
                reveal(None)

        ask.on_click(toggle)
        insist.on_click(reveal)
        self.heading.children += (ask,)
        self.children += (drawer,)


def ago(seconds: float) -> str:
    """Not a time of day, since a server's time zone is seldom the learner's."""
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return f"{count(max(int(seconds), 0), 'second')} ago"


def _exercise_rows(marks: Marks, master: Master | None) -> list[Row]:
    solutions = {each.name: each.answer.source for each in master.exercises} if master else {}
    rows = []
    for exercise in marks.exercises:
        status = exercise.status
        points = f"{exercise.score:g} of {exercise.max_score:g}"
        row = Row(
            f'<b style="color: {COLOURS[status]}">{MARKS[status]}</b>&ensp;'
            f"<b>{html.escape(exercise.name)}</b>&ensp;"
            f"{'not attempted' if status == 'unattempted' else points}",
            list(exercise.messages) if status == "failed" else [],
        )
        if exercise.name in solutions:
            warning = "You have not solved this one yet. Have you opened all of its hints?"
            solution = explain(solutions[exercise.name])
            row.offer("Solution", solution, None if status == "passed" else warning)
        rows.append(row)
    return rows


def _written_rows(master: Master | None, cells: list[Any]) -> list[Row]:
    texts = {grade_id(cell) or cell.id: cell.source.strip() for cell in cells}
    rows = []
    for question in master.written if master else []:
        name = str(grade_id(question))
        answered = texts.get(name, "") not in BLANK_WRITTEN_ANSWERS
        advice = "compare your answer with ours" if answered else "not attempted"
        row = Row(f"✎&ensp;<b>{html.escape(name)}</b>&ensp;written question: {advice}", [])
        warning = None if answered else "You will learn more if you write your own answer first."
        row.offer("Model answer", question.source, warning)
        rows.append(row)
    return rows


def _unsaved_warning(marks: Marks, cells: list[Any]) -> str:
    saved = {cell.source.strip() for cell in cells}
    runs = {exercise.name: last_run(exercise.name) for exercise in marks.exercises}
    names = [f"`{name}`" for name, text in runs.items() if text and text.strip() not in saved]
    if not names:
        return ""
    return note(
        f"The saved file differs from what you last ran for {', '.join(names)}. "
        "If you have not saved your latest answers, save and grade again.",
        ORANGE,
    )
