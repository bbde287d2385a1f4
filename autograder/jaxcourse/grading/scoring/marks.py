"""The marks that an executed notebook has earned."""

from dataclasses import asdict, dataclass, field
from typing import Any

from nbformat import NotebookNode


@dataclass
class ExerciseMarks:
    """`status` is "passed", "failed" or "unattempted". `withheld` has hidden cases, as code."""

    name: str
    status: str
    score: float
    max_score: float
    messages: list[str]
    withheld: list[str] = field(default_factory=list)


@dataclass
class Marks:
    """Autograded marks only. `notes` includes the `flags`."""

    assignment: str
    score: float
    max_score: float
    notes: list[str]
    flags: list[str]
    exercises: list[ExerciseMarks]

    @classmethod
    def of(cls, executed: NotebookNode) -> "Marks":
        facts = executed.metadata.jaxcourse
        exercises = [_exercise_marks(name, executed) for name in facts.exercises]
        return cls(
            facts.assignment,
            sum(exercise.score for exercise in exercises),
            sum(exercise.max_score for exercise in exercises),
            [*facts.flags, *facts.notes],
            list(facts.flags),
            exercises,
        )

    def as_markdown(self) -> str:
        """For the top of the feedback, and of Formgrader's marking page."""
        lines = [f"**Autograded: {self.score:g} of {self.max_score:g} points**", ""]
        for exercise in self.exercises:
            if exercise.status != "passed":
                why = "not attempted" if exercise.status == "unattempted" else "see its tests below"
                points = f"{exercise.score:g} of {exercise.max_score:g}"
                lines.append(f"- `{exercise.name}`: {points}, {why}")
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        """What `jaxcourse check --json` prints."""
        document = asdict(self)
        del document["flags"]
        for exercise in document["exercises"]:
            del exercise["withheld"]
        return document


def points_earned(test: NotebookNode) -> float:
    return test.metadata.nbgrader.points if test.metadata.jaxcourse.status == "passed" else 0


def _exercise_marks(name: str, executed: NotebookNode) -> ExerciseMarks:
    tests = [c for c in executed.cells if c.metadata.get("jaxcourse", {}).get("exercise") == name]
    results = [test.metadata.jaxcourse for test in tests]
    statuses = {result.status for result in results} or {"passed"}
    failed = [result for result in results if result.status == "failed"]
    return ExerciseMarks(
        name,
        statuses.pop() if len(statuses) == 1 else "failed",
        sum(map(points_earned, tests)),
        sum(test.metadata.nbgrader.points for test in tests),
        list(dict.fromkeys(result.message for result in failed)),
        list(dict.fromkeys(result.withheld for result in failed if result.get("withheld"))),
    )
