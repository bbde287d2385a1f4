"""Put known answers through an assignment's tests, many to a notebook."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from nbformat import NotebookNode

from jaxcourse.authoring.known_answers import KnownAnswer, notebook_with, solutions
from jaxcourse.grading.execution.runner import Runner
from jaxcourse.grading.intake.assemble import intake
from jaxcourse.grading.intake.remarks import Remarks
from jaxcourse.grading.intake.submission import Job
from jaxcourse.grading.scoring.marks import ExerciseMarks, Marks
from jaxcourse.notebooks.code import names_defined
from jaxcourse.notebooks.master import Master


@dataclass
class Trial:
    """How one answer fared. `failures` has the grader's facts on each test cell that it failed."""

    answer: KnownAnswer
    marks: ExerciseMarks
    failures: list[NotebookNode]
    flags: list[str]

    def __str__(self) -> str:
        withheld = [failure.withheld for failure in self.failures if failure.withheld]
        score = f"It gets {self.marks.score:g} of {self.marks.max_score:g}."
        return "\n".join([score, *self.marks.messages, *withheld])


def needs(source: str, ours: dict[str, str]) -> set[str]:
    """The exercises that `source` mentions, and those that their solutions do."""
    found = set(re.findall(r"\w+", source)) & ours.keys()
    while more := {w for n in found for w in re.findall(r"\w+", ours[n])} & ours.keys() - found:
        found |= more
    return found


def rounds(master: Master, answers: Iterable[KnownAnswer]) -> list[list[KnownAnswer]]:
    """Share notebooks between answers that do not depend on each other's exercises."""
    ours = solutions(master)
    found: list[list[KnownAnswer]] = []
    needed = {answer: needs(answer.source, ours) | {answer.exercise} for answer in answers}

    def clash(a: KnownAnswer, b: KnownAnswer) -> bool:
        shared_helpers = names_defined(a.source) & names_defined(b.source) & ours.keys()
        return bool(shared_helpers) or a.exercise in needed[b] or b.exercise in needed[a]

    for answer in needed:
        free = next((r for r in found if not any(clash(answer, other) for other in r)), None)
        if free is None:
            found.append(free := [])
        free.append(answer)
    return found


def try_round(
    master: Master, runner: Runner, answers: list[KnownAnswer], recording: bool = False
) -> list[Trial]:
    """Grade one notebook that has these answers, and the solutions that they build on."""
    ours = solutions(master)
    sources = {name: ours[name] for answer in answers for name in needs(answer.source, ours)}
    notebook = notebook_with(master, sources | {a.exercise: a.source for a in answers})
    job = Job(intake(master, notebook, Remarks()), master.side_files, recording)
    executed = runner.run(job, trusted=True)
    marks = Marks.of(executed)
    by_name = {exercise.name: exercise for exercise in marks.exercises}
    facts = [cell.metadata.get("jaxcourse", {}) for cell in executed.cells]
    failed = [fact for fact in facts if fact.get("status") == "failed"]
    return [
        Trial(a, by_name[a.exercise], [f for f in failed if f.exercise == a.exercise], marks.flags)
        for a in answers
    ]
