"""What is solved in each module, and what comes next. The saved notebooks decide."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from jaxcourse.errors import CourseError
from jaxcourse.layout import Course
from jaxcourse.learner.outline import outline
from jaxcourse.learner.records import RememberedMarks, grade, last_marks, outcomes, remembered
from jaxcourse.learner.workspace import Workspace, explaining_file_errors
from jaxcourse.notebooks.kinds import own_master
from jaxcourse.notebooks.master import Master

VISIBLE_ONLY = "This edition of the course has no hidden tests, so only the visible tests count."


@dataclass(frozen=True)
class Step:
    """An exercise, and the id of the cell where it begins."""

    name: str
    cell: str
    solved: bool


@dataclass(frozen=True)
class ModuleProgress:
    """One module. With a `problem`, its marks are unknown rather than zero.

    If it is `outdated`, they are those of the last grading, and the notebook has changed since.
    """

    module: str
    notebook: str
    steps: list[Step]
    score: float
    max_score: float
    begun: bool
    problem: str | None
    outdated: bool = False

    @property
    def solved(self) -> int:
        return sum(step.solved for step in self.steps)

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.steps if not step.solved), None)

    @property
    def cells(self) -> tuple[str, str, str]:
        """The module's line in a table: a sign for each exercise, the count, and the points."""
        if self.problem:
            return "", "not graded", ""
        signs = "".join("✓" if step.solved else "·" for step in self.steps)
        return signs, f"{self.solved} of {len(self.steps)}", f"{self.score:g} of {self.max_score:g}"


def survey(
    workspace: Workspace,
    on_grading: Callable[[str], object] = lambda module: None,
    grading: bool = True,
) -> list[ModuleProgress]:
    """Grades each assignment that has changed since it was graded, or whose record is damaged."""
    course = workspace.course
    masters = (
        _master(course, m, course.master(m).stat().st_mtime_ns) for m in workspace.assignments()
    )
    return [_standing(workspace, master, on_grading, grading) for master in masters if master]


def up_next(standings: list[ModuleProgress]) -> tuple[ModuleProgress, Step] | None:
    """The first unsolved exercise in a module that is begun, or else in any module."""
    for standing in sorted(standings, key=lambda each: not each.begun):
        if step := standing.next_step:
            return standing, step
    return None


def summary(standings: list[ModuleProgress]) -> str:
    solved = sum(standing.solved for standing in standings)
    total = sum(len(standing.steps) for standing in standings)
    return f"{solved} of {total} exercises solved."


def _standing(
    workspace: Workspace, master: Master, on_grading: Callable[[str], object], grading: bool
) -> ModuleProgress:
    module = master.module
    notebook = workspace.name_of(workspace.assignment(module))
    names = {exercise.name for exercise in master.exercises}
    found: dict[str, RememberedMarks] = {}
    begun, problem, outdated = True, None, False
    try:
        with explaining_file_errors():
            if not workspace.assignment(module).is_file():
                raise CourseError(f'{notebook} is missing. "Start over" brings a blank one.')
            if begun := workspace.holds_work(notebook):
                found = remembered(workspace, module) or {}
            if begun and set(found) != names and not grading:
                found, outdated = last_marks(workspace, module) or {}, True
            elif begun and set(found) != names:
                found = {}
                on_grading(module)
                marks = grade(workspace, module)
                if marks.assignment != module:
                    raise CourseError(f"{notebook} holds the assignment {marks.assignment}.")
                found = outcomes(marks)
    except CourseError as error:
        problem = str(error)

    places = outline(master)
    steps = [
        Step(
            exercise.name,
            places[exercise.name].cell,
            exercise.name in found and found[exercise.name].solved,
        )
        for exercise in master.exercises
    ]
    score = sum(outcome.score for outcome in found.values())
    max_score = sum(exercise.points for exercise in master.exercises)
    return ModuleProgress(module, notebook, steps, score, max_score, begun, problem, outdated)


@functools.lru_cache(maxsize=64)
def _master(course: Course, module: str, modified: int) -> Master | None:
    """An ordinary nbgrader assignment has no exercises to count."""
    return own_master(course, module)
