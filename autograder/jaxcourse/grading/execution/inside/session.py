"""Runs one notebook's cells, one request at a time."""

import linecache
import sys
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from jaxcourse.checks._core.conditions import standard_conditions
from jaxcourse.checks._core.criteria import announced
from jaxcourse.checks._core.record import supply
from jaxcourse.checks._core.verdicts import NotPassed, Verdict
from jaxcourse.grading.execution.inside.guard import Guard
from jaxcourse.grading.execution.inside.shell import Transcript, describe_error

Reply = dict[str, Any]


class Session:
    """The master's cells run in a namespace of their own, which sees only the student's answers."""

    def __init__(
        self, shell: InteractiveShell, guard: Guard, exercises: list[str], output_limit: int
    ) -> None:
        self.shell, self.guard, self.exercises = shell, guard, exercises
        self.output_limit = output_limit
        self.transcript = Transcript(output_limit)
        self.tests: dict[str, Any] = {"__name__": "__main__"}
        self.saved: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}

    def handle(self, request: dict[str, Any]) -> Reply:
        sys.stdout = sys.stderr = self.transcript
        recursion_limit = sys.getrecursionlimit()
        action = getattr(self, f"_{request['action']}")
        reply: Reply = action(request)
        sys.setrecursionlimit(max(recursion_limit, sys.getrecursionlimit()))
        reply["printed"], reply["trimmed"] = self.transcript.take(self.output_limit)
        reply["flags"] = sorted(self.guard.flags)
        return reply

    def _student(self, request: dict[str, Any]) -> Reply:
        result = self.shell.run_cell(request["source"], store_history=False)
        self.guard.restore()
        self.guard.inspect_shell()
        error = result.error_before_exec or result.error_in_exec
        if error is None or type(error) is NotImplementedError:
            return {}
        return {"error": describe_error(error)[: self.output_limit]}

    def _given(self, request: dict[str, Any]) -> Reply:
        self._share_answers()
        before = dict(self.tests)
        error = self._execute(request["source"], f"<given {request['cell']}>", readable=True)
        new = {k: v for k, v in self.tests.items() if k not in before or before[k] is not v}
        new.pop("__builtins__", None)
        self.shell.user_ns.update(new)
        return {"error": describe_error(error)} if error else {}

    def _visible(self, request: dict[str, Any]) -> Reply:
        self._share_answers()
        reply = self._test(request)
        self.saved[request["cell"]] = dict(self.shell.user_ns), dict(self.tests)
        return reply

    def _hidden(self, request: dict[str, Any]) -> Reply:
        """Hidden tests run last, each with the names as they were at its place in the notebook."""
        spaces = (self.shell.user_ns, self.tests)
        for namespace, saved in zip(spaces, self.saved[request["cell"]], strict=True):
            namespace.clear()
            namespace.update(saved)
        return self._test(request)

    def _test(self, request: dict[str, Any]) -> Reply:
        self.guard.restore()
        announced.clear()
        supply.entries, supply.recording = request["mistakes"], request["recording"]
        filename = f"<{request['action']} {request['cell']}>"
        error = self._execute(request["source"], filename, readable=request["reveal"])
        if self.guard.restore():
            return {"error": "The answer replaced a function that the tests use."}
        passed = [str(verdict) for verdict in announced if verdict.status == "passed"]
        if error is None:
            return {"finished": True, "passed": passed}
        if isinstance(error, NotPassed):
            return {"passed": passed} | _report(error.verdict)
        # A test written with plain `assert`.
        if type(error) is NotImplementedError:
            return {"unattempted": True, "error": f"○ {request['exercise']} is not attempted yet"}
        if request["action"] == "hidden":
            return {"error": f"✗ {request['exercise']} fails a hidden test"}
        return {"error": f"✗ {request['exercise']} fails a test\n  {describe_error(error)}"}

    def _share_answers(self) -> None:
        for name in self.exercises:
            if name in self.shell.user_ns:
                self.tests[name] = self.shell.user_ns[name]
            else:
                self.tests.pop(name, None)

    def _execute(self, source: str, filename: str, readable: bool) -> BaseException | None:
        if readable:
            linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        try:
            with standard_conditions():
                exec(compile(source, filename, "exec"), self.tests)
        except BaseException as error:
            return error
        return None


def _report(verdict: Verdict) -> Reply:
    return {
        "error": str(verdict),
        "unattempted": verdict.status == "unattempted",
        "criterion": verdict.criterion,
        "cause": verdict.cause,
        "withheld": "\n".join(verdict.withheld),
        "for_authors": {
            "behaviour": verdict.behaviour if supply.recording else [],
            "recorded": verdict.recorded,
            "unsaid": verdict.unsaid,
        },
    }
