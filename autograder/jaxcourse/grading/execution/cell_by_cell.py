"""Run: a notebook and its side files in, an executed notebook out. It touches no gradebook."""

import copy
import json
import time
from collections.abc import Callable
from typing import Any

from nbformat import NotebookNode, from_dict

from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.processes import Launcher, Process, Stopped
from jaxcourse.grading.intake.remarks import Remarks
from jaxcourse.grading.intake.submission import Job
from jaxcourse.grading.scoring.marks import Marks

Progress = Callable[[int, int], None]


class Run:
    """Feeds the cells to a process. After a hang or a crash it goes on in a new one.

    Hidden tests run after all other cells. From then on nothing that the student's code prints
    is kept, so it cannot carry a hidden input into the feedback.
    """

    def __init__(self, launcher: Launcher, job: Job, trusted: bool) -> None:
        self.launcher, self.files, self.trusted = launcher, job.files, trusted
        self.recording, self.reveal = job.recording, job.reveal
        self.notebook = copy.deepcopy(job.notebook)
        facts = self.notebook.metadata.jaxcourse
        self.remarks = Remarks(facts.notes, facts.flags)
        self.mistakes = json.loads(facts.pop("mistakes"))
        self.process: Process | None = None
        self.replay: list[dict[str, Any]] = []
        self.broken_answers: dict[str, str] = {}
        self.student_code_ran = False
        self.deadline = time.monotonic() + launcher.limits.notebook_seconds

    def execute(self, progress: Progress | None = None) -> NotebookNode:
        cells = [cell for cell in self.notebook.cells if "jaxcourse" in cell.metadata]
        hidden = {n: cell.metadata.jaxcourse.pop("hidden", "") for n, cell in enumerate(cells)}
        steps = [(n, "") for n in hidden] + [(n, source) for n, source in hidden.items() if source]
        try:
            for done, (number, hidden_source) in enumerate(steps, 1):
                cell = cells[number]
                cell.execution_count = number + 1
                if cell.metadata.jaxcourse.role != "test":
                    self._run_code(number, cell)
                elif not hidden_source:
                    self._run_test(number, cell, "visible", cell.source)
                elif cell.metadata.jaxcourse.status == "passed":
                    self._run_test(number, cell, "hidden", hidden_source)
                if progress:
                    progress(done, len(steps))
        finally:
            self._end_process()
        summary = {"cell_type": "markdown", "id": "grader-summary", "metadata": {}}
        text = f"{Marks.of(self.notebook).as_markdown()}\n\n{self.remarks.as_markdown()}"
        self.notebook.cells.insert(0, from_dict(summary | {"source": text.strip()}))
        return self.notebook

    def _run_code(self, number: int, cell: NotebookNode) -> None:
        plan = cell.metadata.jaxcourse
        self.student_code_ran |= plan.role == "student"
        request = {"action": plan.role, "cell": number, "source": cell.source}
        reply = self._ask(request, replay=request)
        error = _text(reply, "error")
        if error and not self.student_code_ran:
            raise CourseError(f"The assignment's own setup failed on this machine: {error}")
        _show(cell, _text(reply, "printed"), error)
        answers = [
            n for n in plan.get("defines", []) if n in self.notebook.metadata.jaxcourse.exercises
        ]
        if "nbgrader" in cell.metadata and plan.role == "student":
            answers.append(cell.metadata.nbgrader.grade_id)
        for name in answers:
            self.broken_answers[name] = error
        if error and plan.role == "student":
            where = f"The cell of `{answers[0]}`" if answers else f"Cell [{number + 1}]"
            what = (
                f"{reply['stopped']}, and was left out" if "stopped" in reply else "raised an error"
            )
            (self.remarks.flag if "stopped" in reply else self.remarks.note)(f"{where} {what}.")

    def _run_test(self, number: int, cell: NotebookNode, action: str, source: str) -> None:
        plan = cell.metadata.jaxcourse
        request = {"action": action, "cell": number, "source": source, "exercise": plan.exercise}
        mistakes = [m for m in self.mistakes[action] if m["exercise"] == plan.exercise]
        request |= {"mistakes": mistakes, "recording": self.recording, "reveal": self.reveal}
        # A new process needs this cell's names and definitions, but not its checks.
        replay = request | {"source": plan.pop("definitions")} if action == "visible" else None
        reply = self._ask(request, replay)
        passed = reply.get("passed")
        passed = list(map(str, passed)) if isinstance(passed, list) else []
        wanted = plan.pop("checks" if action == "visible" else "hidden_checks")
        printed = (
            _text(reply, "printed") if action == "visible" else "".join(f"{p}\n" for p in passed)
        )
        if reply.get("finished") is True and len(passed) >= wanted:
            plan.status = "passed"
            _show(cell, printed, "")
            return
        message = _text(reply, "error") or f"✗ {plan.exercise}: the test did not run to its end."
        plan.status = "unattempted" if reply.get("unattempted") else "failed"
        plan.criterion, plan.cause = _text(reply, "criterion"), _text(reply, "cause")
        if "stopped" in reply:
            self.remarks.flag(f"In a test of `{plan.exercise}`, the code {reply['stopped']}.")
            message, plan.cause = f"✗ {plan.exercise} was stopped\n  {message}", message
        elif plan.status == "unattempted" and (why := self.broken_answers.get(plan.exercise)):
            plan.status, plan.cause = "failed", "The answer's cell does not run."
            message = f"✗ {plan.exercise}: its cell does not run\n  {why}"
        if self.trusted or self.reveal:
            plan.withheld = _text(reply, "withheld")
        if self.trusted:
            plan.for_authors = reply.get("for_authors", {})
        plan.message, plan.failed_part = message, action
        _show(cell, printed, message)

    def _ask(self, request: dict[str, Any], replay: dict[str, Any] | None) -> dict[str, Any]:
        process = self._ready_process()
        is_test = request["action"] in ("visible", "hidden")
        try:
            reply = process.ask(request)
            if process.is_exhausted():
                raise Stopped("used up the memory or the disk space that it may have")
        except Stopped as stop:
            self._end_process()
            reply = {"stopped": str(stop), "error": f"The code {stop}."}
        if replay and (is_test or "stopped" not in reply):
            self.replay.append(replay)
        flags = reply.get("flags")
        for flag in flags[:20] if isinstance(flags, list) else []:
            self.remarks.flag(str(flag)[:200])
        if reply.get("trimmed") and request["action"] != "hidden":
            self.remarks.note(f"The output of cell [{request['cell'] + 1}] was trimmed.")
        return reply

    def _ready_process(self) -> Process:
        """A process that has run every earlier cell but those that were stopped."""
        facts = self.notebook.metadata.jaxcourse
        while True:
            if time.monotonic() > self.deadline:
                seconds = self.launcher.limits.notebook_seconds
                raise CourseError(f"The notebook ran for more than {seconds:g} seconds in all.")
            if self.process is not None:
                return self.process
            self.process = Process(
                self.launcher, self.files, exercises=facts.exercises, fills_cache=self.trusted
            )
            facts.no_sandbox = self.process.no_sandbox
            for request in self.replay:
                try:
                    self.process.ask(request)
                except Stopped as stop:
                    if request["action"] != "student":
                        raise CourseError(
                            f"The student's code {stop}, and again on a restart."
                        ) from None
                    self.replay.remove(request)
                    self._end_process()
                    break

    def _end_process(self) -> None:
        if self.process is not None:
            self.process.close()
            self.process = None


def _text(reply: dict[str, Any], key: str) -> str:
    """Replies come from the student's process, so nothing about them is taken for granted."""
    return str(reply.get(key) or "").encode(errors="replace").decode()


def _show(cell: NotebookNode, printed: str, error: str) -> None:
    """All outputs are plain text, so that a page made from them runs nothing."""
    if printed:
        cell.outputs.append(from_dict({"output_type": "stream", "name": "stdout", "text": printed}))
    if error:
        output = {"ename": "NotPassed", "evalue": error, "traceback": error.split("\n")}
        cell.outputs.append(from_dict({"output_type": "error"} | output))
