"""How much memory self-study takes, and how long "Grade my work" takes to answer.

    .venv/bin/python autograder/benchmarks/self_study.py [MODULE]

Real JupyterLab, in Chromium, holds the index, the lesson and the solved assignment, each run to its
end, while the button is pressed. Memory covers the server and all of its descendants; the browser
is on the learner's own computer. The caches start empty. Needs Linux.
"""

import os
import platform
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from journey import grade
from lab import Lab, Server, chromium

from jaxcourse.learner.workspace import INDEX, Workspace
from jaxcourse.notebooks.master import Master

PRESSES = 3


class MemoryWatch(threading.Thread):
    """PSS counts a shared page once, as a container's limit does. RSS counts it in each process."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.root = psutil.Process(pid)
        self.peak_pss = self.peak_rss = 0
        self.done = threading.Event()

    def run(self) -> None:
        while not self.done.wait(0.25):
            usage = []
            for process in (self.root, *self.root.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    usage.append(memory_of(process))
            self.peak_pss = max(self.peak_pss, sum(pss for pss, _ in usage))
            self.peak_rss = max(self.peak_rss, sum(rss for _, rss in usage))


def memory_of(process: psutil.Process) -> tuple[int, int]:
    try:
        info = process.memory_full_info()
        return info.pss, info.rss
    except psutil.AccessDenied:  # a sandboxed process may show only its RSS, which is no smaller
        return (process.memory_info().rss,) * 2


def seconds_to_grade(lab: Lab, points: float) -> float:
    lab.run("grade_my_work")
    panel = lab.output("grade_my_work")
    expect(panel).to_contain_text("not attempted")
    start = time.perf_counter()
    told = grade(lab)
    seconds = time.perf_counter() - start
    assert f"{points:g} of {points:g} points" in told, told
    return seconds


def main(module: str = "02_pytrees") -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        workspace = Workspace.at(Path(folder, "work"))
        workspace.update()
        exercises = Master.load(workspace.course, module).exercises
        env = {**os.environ, "XDG_CACHE_HOME": str(Path(folder, "cache"))}
        server = Server(Path(folder, "jupyter"))
        with server.running(cwd=workspace.root, env=env), Lab(browser, server) as lab:
            watch = MemoryWatch(server.process.pid)
            watch.start()
            for notebook in (INDEX, f"course/{module}.ipynb"):
                lab.open(notebook)
                lab.run_all()
            lab.open(workspace.name_of(workspace.assignment(module)))
            for exercise in exercises:
                lab.set_text(exercise.name, exercise.answer.source)
            lab.run_all()
            lab.save()
            points = sum(exercise.points for exercise in exercises)
            times = [seconds_to_grade(lab, points) for _ in range(PRESSES)]
            watch.done.set()
            watch.join()

    print(f"{module}: {os.cpu_count()} cores, {platform.machine()}, {platform.python_version()}")
    print(f"Peak memory: {watch.peak_pss / 1e6:.0f} MB PSS, {watch.peak_rss / 1e6:.0f} MB RSS")
    print("Grade my work, each press in turn:", ", ".join(f"{each:.1f} s" for each in times))


if __name__ == "__main__":
    main(*sys.argv[1:])
