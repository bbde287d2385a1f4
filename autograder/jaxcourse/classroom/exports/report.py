"""The class report: one HTML file that needs nothing else."""

import os
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import jinja2
from markdown_it import MarkdownIt

from jaxcourse.classroom.demo import DEMO_PREFIX
from jaxcourse.classroom.standing import Standing, standings
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.notebooks.master import Exercise, Master
from jaxcourse.notebooks.reading import read_notebook

BANDS, MOST_MISTAKES = 10, 12


@dataclass(frozen=True)
class Section:
    """A part of a lesson. Its text stands in the report, since a browser cannot show a notebook."""

    title: str
    address: str
    html: str


@dataclass
class CommonMistake:
    exercise: str
    criterion: str
    cause: str
    students: set[str]
    section: Section | None


def write_report(folder: ClassFolder, module: str, target: Path) -> None:
    master = Master.load(folder.course, module)
    with folder.gradebook() as gradebook:
        everyone = standings(folder, gradebook, module)
    graded = {standing.student: standing.marks for standing in everyone if standing.marks}
    if not graded:
        raise CourseError(f"Nothing is graded yet. Run `jaxcourse grade {module}` first.")
    scores = [marks.score for marks in graded.values()]
    maximum = sum(exercise.points for exercise in master.exercises)
    bands = Counter(min(int(BANDS * score / (maximum or 1)), BANDS - 1) for score in scores)
    outcomes = {exercise.name: Counter[str]() for exercise in master.exercises}
    for result in (result for marks in graded.values() for result in marks.exercises):
        outcomes.setdefault(result.name, Counter())[result.status] += 1
    diagnosed = _common_mistakes(folder, master, graded, target)
    mistakes = diagnosed[:MOST_MISTAKES]

    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    pages.filters["number"] = lambda value: f"{value:g}"
    page = pages.get_template("report.html").render(
        title=master.title,
        is_demo=any(student.startswith(DEMO_PREFIX) for student in graded),
        everyone=everyone,
        statuses=Counter(standing.status for standing in everyone),
        total=len(graded),
        maximum=maximum,
        median=statistics.median(scores),
        scores=scores,
        bands=[bands[band] for band in range(BANDS)],
        outcomes=outcomes,
        mistakes=mistakes,
        rarer=len(diagnosed) - len(mistakes),
        sections=list(dict.fromkeys(mistake.section for mistake in mistakes if mistake.section)),
        attention=[standing for standing in everyone if _needs_attention(standing)],
    )
    target.write_text(page, encoding="utf-8")


def _needs_attention(standing: Standing) -> bool:
    return standing.status == "not graded" or bool(standing.marks and standing.marks.flags)


def _common_mistakes(
    folder: ClassFolder, master: Master, students: Iterable[str], target: Path
) -> list[CommonMistake]:
    sections = {e.name: _section(master.course.root, e, target) for e in master.exercises}
    mistakes: dict[tuple[str, str], CommonMistake] = {}
    for student in students:
        executed = folder.executed(master.module, student).get(master.path.stem)
        for cell in executed.cells if executed else []:
            test = cell.metadata.get("jaxcourse", {})
            if test.get("status") == "failed" and test.get("cause"):
                name, criterion = test.exercise, test.get("criterion") or ""
                new = CommonMistake(name, criterion, test.cause, set(), sections.get(name))
                mistakes.setdefault((name, test.cause), new).students.add(student)
    return sorted(mistakes.values(), key=lambda mistake: -len(mistake.students))


def _section(root: Path, exercise: Exercise, target: Path) -> Section | None:
    if exercise.lesson_link is None:
        return None
    title, address = exercise.lesson_link
    path, _, anchor = address.partition("#")
    lines, inside = [], False
    for cell in read_notebook(root / path).cells if (root / path).is_file() else []:
        if cell.cell_type == "code":
            lines += ["```python", cell.source, "```"] if inside else []
            continue
        for line in [*cell.source.split("\n"), ""]:
            if line.startswith("## "):
                inside = line[3:].strip().replace(" ", "-") == unquote(anchor)
            elif inside:
                lines.append(line)
    html = MarkdownIt("js-default").disable(["image", "link"]).render("\n".join(lines))
    relative = Path(os.path.relpath(root / path, target.resolve().parent)).as_posix()
    return Section(title, f"{quote(relative)}#{anchor}", html)
