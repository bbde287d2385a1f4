"""Talk to a process that runs a student's code, and hold it to its limits."""

import json
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.launcher import Launcher
from jaxcourse.limits import MB
from jaxcourse.notebooks.files import read_files, write_files

POLL_SECONDS = 0.2
START_SECONDS = 300
# The clock on the wall may run this much longer than a cell's own time, on a busy machine.
WALL_CLOCK_FACTOR = 10
MOST_SCRATCH_FILES = 10_000
SECONDS_TO_HEED_AN_INTERRUPT = 3


class Stopped(Exception):
    """The process passed a limit or died. The message completes "The code ..."."""


class Process:
    """One contained process, with a scratch folder that holds the submission's side files."""

    def __init__(self, launcher: Launcher, files: dict[str, bytes], **opening: Any) -> None:
        self.limits = launcher.limits
        self.scratch = Path(tempfile.mkdtemp(dir=launcher.folder))
        self.disk_bytes = self.limits.disk_mb * MB + sum(map(len, files.values()))
        write_files(self.scratch, files)
        self.requests, self.replies = launcher.pipes_to_new_process()
        self.process: psutil.Process | None = None
        try:
            reply = self.ask(opening | {"scratch": str(self.scratch)})
        except Stopped:
            reply = {"error": launcher.log()}
        if "error" in reply:
            self.close()
            last_line = reply["error"].strip().rpartition("\n")[2]
            raise CourseError(f"The process for the student's code did not start: {last_line}")
        self.process = psutil.Process(reply["pid"])
        self.no_sandbox: str | None = reply["no_sandbox"]

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Send one request and wait for its reply. Raises Stopped.

        With `interrupt_after`, a slow cell is first interrupted, as nbgrader does to a kernel.
        """
        token = secrets.token_hex(8)
        received: list[Any] = []

        def exchange() -> None:
            with suppress(OSError, ValueError, RecursionError):
                self.requests.write(json.dumps(request | {"id": token}).encode() + b"\n")
                self.requests.flush()
                longest = (
                    1 + 2 * self.limits.pictures_mb
                ) * MB + 99 * self.limits.output_characters
                received.append(json.loads(self.replies.readline(longest)))

        thread = threading.Thread(target=exchange, daemon=True)
        thread.start()
        interrupted = False
        with suppress(psutil.Error):
            seconds = request.get("interrupt_after", self.limits.cell_seconds)
            in_time = self._wait_for(thread, seconds)
            if not in_time and "interrupt_after" in request and sys.platform != "win32":
                assert self.process is not None
                self.process.send_signal(signal.SIGINT)
                interrupted = in_time = self._wait_for(thread, SECONDS_TO_HEED_AN_INTERRUPT)
            if not in_time:
                raise Stopped(f"ran for more than {seconds:g} seconds")
        if not (received and isinstance(received[0], dict) and received[0].get("id") == token):
            raise Stopped("crashed or ended the Python process")
        return received[0] | {"interrupted": interrupted}

    def _wait_for(self, thread: threading.Thread, seconds: float) -> bool:
        """False if the time ran out."""
        if self.process is None:
            thread.join(START_SECONDS)
            return True
        # A cell is charged for computing and for sleeping, not for waiting its turn at a core.
        charged, started = 0.0, time.monotonic()
        computed = sum(self.process.cpu_times()[:2])
        while True:
            thread.join(POLL_SECONDS)
            if not thread.is_alive():
                return True
            before, computed = computed, sum(self.process.cpu_times()[:2])
            charged += min(computed - before, POLL_SECONDS) or POLL_SECONDS
            waited = (time.monotonic() - started) / WALL_CLOCK_FACTOR
            if max(charged, waited) > seconds:
                return False
            if self.process.memory_info().rss > self.limits.memory_mb * MB:
                raise Stopped(f"used more than {self.limits.memory_mb} MB of memory")
            if self._scratch_is_full():
                raise Stopped(f"wrote more than {self.limits.disk_mb} MB of files")

    def is_exhausted(self) -> bool:
        """Whether so little memory or disk is left that later cells would suffer for it."""
        with suppress(psutil.Error):
            memory = self.process and self.process.memory_info()
            used = getattr(memory, "data", 0) or getattr(memory, "rss", 0)
            return used > 0.85 * self.limits.memory_mb * MB or self._scratch_is_full()
        return False

    def _scratch_is_full(self) -> bool:
        size = 0
        with suppress(OSError, RecursionError):
            for count, path in enumerate(self.scratch.rglob("*")):
                size += path.lstat().st_size
                if size >= self.disk_bytes or count > MOST_SCRATCH_FILES:
                    return True
        return False

    def stop_and_read_files(self) -> dict[str, bytes]:
        self._kill()
        with suppress(OSError, RecursionError):
            return read_files(self.scratch)
        return {}

    def close(self) -> None:
        self._kill()
        threading.Thread(target=self._close_pipes, daemon=True).start()
        with suppress(RecursionError):
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _kill(self) -> None:
        if self.process is not None:
            with suppress(psutil.Error):
                # In the sandbox it can have no children.
                family = self.process.children(recursive=True) if self.no_sandbox else []
                for member in [self.process, *family]:
                    member.kill()

    def _close_pipes(self) -> None:
        """This waits for an unfinished exchange, so it has a thread of its own."""
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()
