"""Runs many notebooks from one warm template process and one compilation cache."""

import atexit
import functools
import hashlib
import os
import platform
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Self

import platformdirs
from nbformat import NotebookNode

from jaxcourse.grading.execution.cell_by_cell import Progress, Run
from jaxcourse.grading.execution.launcher import ENVIRONMENT, Launcher
from jaxcourse.grading.execution.ordinary import run_ordinary
from jaxcourse.grading.intake.assemble import intake
from jaxcourse.grading.intake.remarks import Remarks
from jaxcourse.grading.intake.submission import Job
from jaxcourse.limits import Limits
from jaxcourse.notebooks.master import Master
from jaxcourse.notebooks.reading import read_notebook

_sharing = threading.Lock()


class Runner:
    """Safe to share between threads. Students' code cannot read the folders in `private`."""

    def __init__(self, limits: Limits | None = None, private: Iterable[Path] = ()) -> None:
        self.cache = _cache_folder()
        self.launcher = Launcher(limits or Limits(), self.cache, private)
        self.warmed: set[Path] = set()

    def run(
        self, job: Job, progress: Progress | None = None, trusted: bool = False
    ) -> NotebookNode:
        """Only a `trusted` job may add to the cache, which holds machine code."""
        if job.nbgrader_settings is not None:
            return run_ordinary(self.launcher, job, dict(job.files))
        return Run(self.launcher, job, trusted).execute(progress)

    def run_all(self, jobs: dict[str, Job]) -> dict[str, NotebookNode]:
        """One submission's notebooks, in order. Each finds the files that earlier ones wrote."""
        files = {name: data for job in jobs.values() for name, data in job.files.items()}
        return {
            name: self.run(job)
            if job.nbgrader_settings is None
            else run_ordinary(self.launcher, job, files)
            for name, job in jobs.items()
        }

    def warm_up(self, solution: Job | None) -> None:
        """Compile what the tests and the solution need, unless the cache has it already.

        Whoever comes while another thread is at it goes ahead, rather than leave a core idle.
        """
        if solution is None or not os.access(self.cache, os.W_OK):
            return
        code = repr([(cell.source, cell.metadata) for cell in solution.notebook.cells])
        marker = self.cache / f"warm-{hashlib.sha256(code.encode()).hexdigest()[:24]}"
        if marker not in self.warmed and not marker.exists():
            self.warmed.add(marker)
            self.run(solution, trusted=True)
            with suppress(OSError):
                marker.touch()

    def close(self) -> None:
        self.launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def shared_runner(limits: Limits, private: Iterable[Path] = ()) -> Runner:
    """One runner for all that a long-lived process grades: Formgrader's server, a Dask worker."""
    with _sharing:
        return _runner_for(tuple(limits.as_dict().items()), tuple(private))


@functools.cache
def _runner_for(limits: tuple[tuple[str, float], ...], private: tuple[Path, ...]) -> Runner:
    runner = Runner(Limits(**dict(limits)), private)
    atexit.register(runner.close)
    return runner


def solution_job(master: Master) -> Job:
    solution = read_notebook(master.path)
    for cell, released in zip(solution.cells, master.starter.cells, strict=True):
        if not released.metadata.get("nbgrader", {}).get("solution"):
            cell.source = released.source
    return Job(intake(master, solution, Remarks()), master.side_files)


def sandbox_warning(executed: NotebookNode) -> str | None:
    """What to tell the user, once, if this notebook ran without the sandbox."""
    if reason := executed.metadata.jaxcourse.get("no_sandbox"):
        return f"Students' code runs without a sandbox, with your access to files: {reason}."
    return None


def _cache_folder() -> Path:
    # Compiled code suits one processor only, and a home folder may be shared by many.
    facts = (platform.node(), platform.machine(), sys.version, ENVIRONMENT["XLA_FLAGS"])
    name = f"{version('jaxlib')}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:12]}"
    folder = platformdirs.user_cache_path("jaxcourse") / name
    # Without a cache, grading is only slower.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder
