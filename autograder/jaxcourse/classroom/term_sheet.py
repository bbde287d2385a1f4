"""Marks with one row for each student: a column an assignment, or a column an exercise."""

from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook

from jaxcourse.classroom.lms.tables import as_cell, write_table
from jaxcourse.classroom.marks_out import all_assignments, known_assignment, notes
from jaxcourse.classroom.standing import Standing, standings, tally
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.class_folder import ClassFolder
from jaxcourse.grading.keeping.records import Records


@dataclass
class _Week:
    module: str
    most: float
    everyone: dict[str, Standing]
    exercises: list[str] = field(default_factory=list)

    def header(self, prefix: str) -> list[str]:
        parts = [*self.exercises, "late_submission_penalty"] if self.exercises else []
        return [*(prefix + part for part in parts), self.module]

    def cells(self, standing: Standing) -> list[str]:
        parts = [*map(standing.points.get, self.exercises), standing.penalty]
        return [*map(as_cell, parts if self.exercises else []), as_cell(standing.score)]


def assignments_set(folder: ClassFolder, gradebook: Gradebook) -> list[str]:
    """Those that someone has handed in, or has a mark for."""
    marked = {assignment.name for assignment in gradebook.assignments if assignment.submissions}
    return [m for m in all_assignments(folder, gradebook) if m in marked or folder.students(m)]


def write_term(
    folder: ClassFolder, modules: list[str], target: Path, by_exercise: bool = False
) -> list[str]:
    """Without `modules`, all that have been set. Returns what to tell the instructor."""
    with folder.gradebook() as gradebook:
        for module in modules:
            Records(folder, gradebook, module)
        chosen = modules or assignments_set(folder, gradebook)
        weeks = [_week(folder, gradebook, module, by_exercise) for module in chosen]
        unset = sorted(set(folder.course.modules()) - set(chosen)) if not modules else []
    if not weeks:
        raise CourseError("Nothing has been handed in yet.")
    people = {student: s for week in weeks for student, s in week.everyone.items()}
    titles = [t for week in weeks for t in week.header(f"{week.module}/" * (len(weeks) > 1))]
    identity = ["student_id", "last_name", "first_name", "email"]
    rows = [[*identity, *titles, "total", "max_score", "missing", "note"]]
    rows += [_row(people[student], weeks) for student in sorted(people)]
    write_table(target, rows)
    remarks = []
    for week in weeks:
        remarks.append(f"{week.module}: {tally(s.status for s in week.everyone.values())}")
        remarks += [f"  {line}" for line in notes((s.reason, k) for k, s in week.everyone.items())]
    return remarks + [f"Left out, as nobody has handed them in: {', '.join(unset)}."] * bool(unset)


def _week(folder: ClassFolder, gradebook: Gradebook, module: str, by_exercise: bool) -> _Week:
    known = known_assignment(gradebook, module)
    everyone = {standing.student: standing for standing in standings(folder, gradebook, module)}
    names = {name: None for s in everyone.values() for name in s.points} if by_exercise else {}
    return _Week(module, known.max_score if known else 0, everyone, list(names))


def _row(who: Standing, weeks: list[_Week]) -> list[str]:
    """A total leaves out what was not submitted, and waits for whatever was."""
    nothing = Standing(who.student, "", "", "", None)
    own = {week.module: week.everyone.get(who.student, nothing) for week in weeks}
    scores = [s.score for s in own.values() if s.status != "not submitted"]
    is_final = scores and None not in scores
    return [
        *(who.student, who.last_name, who.first_name, who.email),
        *(cell for week in weeks for cell in week.cells(own[week.module])),
        as_cell(sum(filter(None, scores)) if is_final else None),
        as_cell(sum(week.most for week in weeks)),
        "; ".join(f"{module}: {s.status}" for module, s in own.items() if s.score is None),
        " ".join(f"{module}: {s.reason}" for module, s in own.items() if s.reason),
    ]
