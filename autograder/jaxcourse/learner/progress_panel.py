"""The table of progress on the index."""

from IPython.display import HTML, display

from jaxcourse.drawing.style import RED, Panel
from jaxcourse.errors import CourseError
from jaxcourse.learner.kernel import this_notebook_folder
from jaxcourse.learner.markup import link, note
from jaxcourse.learner.progress import VISIBLE_ONLY, ModuleProgress, summary, survey, up_next
from jaxcourse.learner.workspace import Workspace


def show() -> None:
    handle = display(HTML(note("Reading your notebooks…")), display_id=True)

    def announce(module: str) -> None:
        handle.update(HTML(note(f"Grading the saved answers of {module}…")))

    try:
        workspace = Workspace.around(this_notebook_folder()) or Workspace.current()
        handle.update(table(workspace, survey(workspace, announce)))
    except CourseError as error:
        handle.update(Panel(note(str(error), RED), str(error)))


def table(workspace: Workspace, standings: list[ModuleProgress]) -> Panel:
    headline = "That is the whole course. Well done!"
    if upcoming := up_next(standings):
        standing, step = upcoming
        exercise = link(step.name, workspace.root / standing.notebook, step.cell)
        lesson = link(standing.module, workspace.root / "course" / f"{standing.module}.ipynb")
        headline = f"Next: {exercise}, which follows the lesson {lesson}."
    rows = [_row("th", ["Assignment", "Exercises", "Solved", "Points", "Next"])]
    for standing in standings:
        path, step_ahead = workspace.root / standing.notebook, standing.next_step
        ahead = link(step_ahead.name, path, step_ahead.cell) if step_ahead else "finished"
        signs, *figures = standing.cells
        spaced = f'<span style="font-family: monospace; letter-spacing: 3px">{signs}</span>'
        rows.append(_row("td", [link(standing.module, path), spaced, *figures, ahead]))
    notes = [note(f"{each.module}: {each.problem}", RED) for each in standings if each.problem]
    if not workspace.course.has_solutions:
        notes.append(note(VISIBLE_ONLY))
    return Panel(
        f"<p><b>{summary(standings)}</b> {headline}</p>"
        f'<table style="font-size: 1em">{"".join(rows)}</table>{"".join(notes)}',
        summary(standings),
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{c}</{tag}>' for c in cells) + "</tr>"
