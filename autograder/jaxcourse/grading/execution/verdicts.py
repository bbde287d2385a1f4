"""Turn the reply to a test into the facts that its cell carries."""

from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.utils import get_partial_grade

from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.replies import Reply, error_output, list_in, text_in
from jaxcourse.grading.intake.remarks import Remarks

FAILURE_FACTS = ("criterion", "cause", "message", "failed_part", "withheld", "for_authors")
FORGED = "A test that must fail was passed, so the notebook's code has disabled the tests."


@dataclass
class Verdicts:
    """`broken_answers` holds the error of each answer's cell, or "" if it ran."""

    remarks: Remarks
    for_authors: bool
    reveal: bool
    broken_answers: dict[str, str] = field(default_factory=dict)

    def judge(self, cell: NotebookNode, reply: Reply, part: str, checks: int) -> None:
        """`part` is "visible" or "hidden". It passes only with a pass for each of its `checks`."""
        plan = cell.metadata.jaxcourse
        if reply.get("finished") is True and len(list_in(reply, "passed")) >= checks:
            plan.status = "passed"
            if value := text_in(reply, "value"):
                self._give_partial_credit(cell, value)
            return
        message = text_in(reply, "error") or f"✗ {plan.exercise}: the test did not run to its end."
        plan.status = "unattempted" if reply.get("unattempted") else "failed"
        plan.criterion, plan.cause = text_in(reply, "criterion"), text_in(reply, "cause")
        if "stopped" in reply:
            self.remarks.flag(f"In a test of `{plan.exercise}`, the code {reply['stopped']}.")
            message, plan.cause = f"✗ {plan.exercise} was stopped\n  {message}", message
        elif plan.status == "unattempted" and (why := self.broken_answers.get(plan.exercise)):
            plan.status, plan.cause = "failed", "The answer's cell does not run."
            message = f"✗ {plan.exercise}: its cell does not run\n  {why}"
        if self.for_authors or self.reveal:
            plan.withheld = text_in(reply, "withheld")
        if self.for_authors:
            plan.for_authors = reply.get("for_authors", {})
        plan.message, plan.failed_part = message, part
        cell.outputs.append(error_output(message))

    def forget_failure(self, cell: NotebookNode) -> None:
        for fact in FAILURE_FACTS:
            cell.metadata.jaxcourse.pop(fact, None)
        cell.metadata.jaxcourse.status = "passed"

    def distrust(self, cells: list[NotebookNode]) -> None:
        """Take back every pass."""
        self.remarks.flag(f"{FORGED} None of its passes counts.")
        for cell in cells:
            plan = cell.metadata.jaxcourse
            if plan.get("status") == "passed" or plan.pop("partial_credit", None):
                cell.outputs = []
                reply = {"error": f"✗ {plan.exercise} could not be tested\n  {FORGED}"}
                self.judge(cell, reply | {"cause": FORGED}, "visible", 0)

    def _give_partial_credit(self, cell: NotebookNode, value: str) -> None:
        plan, most = cell.metadata.jaxcourse, cell.metadata.nbgrader.points
        try:
            points = get_partial_grade({"data": {"text/plain": value}}, most)
        except ValueError as error:
            raise CourseError(f"Test {cell.metadata.nbgrader.grade_id}: {error}.") from None
        if points < most:
            reply = {"error": f"✗ {plan.exercise} earns {points:g} of this test's {most:g} points"}
            self.judge(cell, reply, "visible", 0)
            plan.partial_credit = points
