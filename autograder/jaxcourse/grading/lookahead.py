"""nbgrader asks for one submission at a time. This lets the next one run on a second core."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.runner import Runner, solution_job
from jaxcourse.grading.intake.submission import job_for_folder, stamp
from jaxcourse.notebooks.master import Master


class Lookahead:
    """`expected` holds the folders that will be asked for. Others are run when they come."""

    def __init__(self, master: Master, runner: Runner, expected: list[Path]) -> None:
        self.master, self.runner, self.solution = master, runner, solution_job(master)
        # nbgrader's own order.
        self.expected = sorted(map(str, expected))
        self.ahead: dict[tuple[Path, str], Future[NotebookNode]] = {}

    def run(self, submitted: Path) -> NotebookNode:
        # The stamp keeps an early result from standing for files that have changed since.
        early = self.ahead.get((submitted, stamp(self.master, submitted)))
        self.ahead = {}
        if following := next((Path(p) for p in self.expected if p > str(submitted)), None):
            # A submission that cannot be read is reported in its own turn.
            with suppress(CourseError, OSError):
                before_reading = stamp(self.master, following)
                self.ahead[following, before_reading] = self._start(following)
        return (early or self._start(submitted)).result()

    def _start(self, submitted: Path) -> Future[NotebookNode]:
        job = job_for_folder(self.master, submitted, self.runner.launcher.limits)
        future: Future[NotebookNode] = Future()

        def work() -> None:
            try:
                self.runner.warm_up(self.solution)
                future.set_result(self.runner.run(job))
            except Exception as error:
                future.set_exception(error)

        # Not a pool's thread, which would hold up the exit after Ctrl-C.
        threading.Thread(target=work, daemon=True).start()
        return future
