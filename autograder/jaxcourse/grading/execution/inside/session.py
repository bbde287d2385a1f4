"""Runs one notebook's cells, one request at a time."""

import signal
import sys
import traceback
from typing import Any

from jaxcourse.grading.execution.inside.guard import Guard
from jaxcourse.grading.execution.inside.shell import GradingShell
from jaxcourse.libraries import is_library

Request = dict[str, Any]
Reply = dict[str, Any]


class Session:
    """Runs every cell alike and in one namespace, as a kernel does."""

    def __init__(self, shell: GradingShell, guard: Guard) -> None:
        self.shell, self.guard, self.transcript = shell, guard, shell.transcript

    def handle(self, request: Request) -> Reply:
        sys.stdout, sys.stderr = self.transcript.stdout, self.transcript.stderr
        self.shell.skipped_a_command = False
        recursion_limit = sys.getrecursionlimit()
        action = getattr(self, f"_{request['action']}")
        reply: Reply = action(request)
        sys.setrecursionlimit(max(recursion_limit, sys.getrecursionlimit()))
        extras = {"flags": sorted(self.guard.flags), "skipped": self.shell.skipped_a_command}
        return reply | self.transcript.take() | extras

    def _cell(self, request: Request) -> Reply:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        error = self._run_cell(request["source"])
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if error is None:
            return {}
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not is_library(frame.filename)]
        own_words = getattr(error, "_render_traceback_", None)
        text = "\n".join(own_words()) if own_words else "".join(report.format(chain=False))
        return {"error": text[-self.transcript.characters :], "ename": type(error).__name__}

    def _run_cell(self, source: str) -> BaseException | None:
        result = self.shell.run_cell(source, store_history=True)
        return result.error_before_exec or result.error_in_exec
