"""Start the processes that run students' code, talk to them, and hold them to their limits."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import psutil

from jaxcourse.errors import CourseError
from jaxcourse.layout import PACKAGE
from jaxcourse.libraries import library_folders
from jaxcourse.limits import MB, Limits
from jaxcourse.notebooks.files import write_files

CAN_FORK = sys.platform == "linux"
POLL_SECONDS = 0.2
START_SECONDS = 300
# The clock on the wall may run this much longer than a cell's own time, on a busy machine.
WALL_CLOCK_FACTOR = 10
MOST_SCRATCH_FILES = 10_000
INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CONDA_PREFIX")


def _quick_compiler_flags() -> str:
    """Tests run each program on tiny arrays, so optimising costs more than it saves.

    XLA aborts on a flag that it does not know, so each goes only to versions known to have it.
    """
    release = tuple(int(part) for part in version("jaxlib").split(".")[:2])
    known_until = {
        "--xla_backend_optimization_level=0": (0, 12),
        "--xla_llvm_disable_expensive_passes=true": (0, 12),
        "--xla_cpu_parallel_codegen_split_count=1": (0, 12),
        "--xla_cpu_multi_thread_eigen=false": (0, 12),
        "--xla_cpu_use_fusion_emitters=false": (0, 10),
    }
    return " ".join(flag for flag, last in known_until.items() if release <= last)


ENVIRONMENT = {
    "NBGRADER_EXECUTION": "autograde",
    "JAX_PLATFORMS": "cpu",
    # Handing a tiny operation to another thread takes longer than doing it.
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "false",
    # Feedback shows the student's own line and no traceback of JAX's.
    "JAX_TRACEBACK_FILTERING": "off",
    "JAX_TRACEBACK_IN_LOCATIONS_LIMIT": "0",
    "JAX_INCLUDE_FULL_TRACEBACKS_IN_LOCATIONS": "0",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    # Few threads: notebooks run side by side, and each thread's stack counts as memory.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PJRT_NPROC": "1",
    "MALLOC_ARENA_MAX": "2",
    # The compiler frees and takes back the same memory many times over.
    "MALLOC_TRIM_THRESHOLD_": str(256 * MB),
    "MALLOC_MMAP_THRESHOLD_": str(32 * MB),
    "XLA_FLAGS": _quick_compiler_flags(),
}


class Stopped(Exception):
    """The process passed a limit or died. The message completes "The code ..."."""


class Launcher:
    """Hands out fresh processes. They start with none of the grader's environment variables."""

    def __init__(self, limits: Limits, cache: Path, private: Iterable[Path]) -> None:
        self.limits = limits
        self.folder = Path(tempfile.mkdtemp(prefix="jaxcourse-")).resolve()
        settings = {
            "folder": str(self.folder),
            "cache": str(cache),
            "secrets": [str(path.resolve()) for path in private],
            "sandbox": limits.sandbox,
            "memory_bytes": limits.memory_mb * MB,
            "file_bytes": limits.disk_mb * MB,
            "output_characters": limits.output_characters,
        }
        self.environment = ENVIRONMENT | {
            **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE", "IPYTHONDIR"), str(self.folder)),
            "PATH": os.pathsep.join([os.defpath, "/sbin", "/usr/sbin"]),
            "PYTHONPATH": os.pathsep.join(map(str, [PACKAGE.parent, *library_folders()])),
            "JAXCOURSE_SETTINGS": json.dumps(settings),
        }
        self.lock = threading.Lock()
        self.started: list[subprocess.Popen[bytes]] = []
        if CAN_FORK:
            self.control, theirs = socket.socketpair()
            with theirs:
                self._start(
                    str(theirs.fileno()), pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL
                )

    def _start(self, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            options = {"stdout": log, "stderr": log} | options
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "jaxcourse.grading.execution.inside", *arguments],
                env=self.environment,
                cwd=self.folder,
                start_new_session=True,
                **options,
            )
        self.started = [*(other for other in self.started if other.poll() is None), process]
        return process

    def pipes_to_new_process(self) -> tuple[IO[bytes], IO[bytes]]:
        with self.lock:
            if not self.folder.exists():
                raise CourseError("Grading was interrupted.")
            if not CAN_FORK:
                process = self._start(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                assert process.stdin and process.stdout
                return process.stdin, process.stdout
            (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
            # If the template has died, the first exchange fails and shows its log.
            with suppress(OSError):
                socket.send_fds(self.control, [b"."], [their_input, their_output])
            os.close(their_input)
            os.close(their_output)
            return open(requests, "wb"), open(replies, "rb")

    def log(self) -> str:
        with suppress(OSError):
            return (self.folder / "log").read_text(errors="replace")[-1000:]
        return ""

    def close(self) -> None:
        with self.lock:
            for process in self.started:
                process.kill()
                process.wait()
            if CAN_FORK:
                self.control.close()
            shutil.rmtree(self.folder, ignore_errors=True)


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
        """Send one request and wait for its reply. Raises Stopped."""
        token = secrets.token_hex(8)
        received: list[Any] = []

        def exchange() -> None:
            with suppress(OSError, ValueError, RecursionError):
                self.requests.write(json.dumps(request | {"id": token}).encode() + b"\n")
                self.requests.flush()
                longest = MB + 24 * self.limits.output_characters
                received.append(json.loads(self.replies.readline(longest)))

        thread = threading.Thread(target=exchange, daemon=True)
        thread.start()
        with suppress(psutil.Error):
            self._wait_for(thread)
        if not (received and isinstance(received[0], dict) and received[0].get("id") == token):
            raise Stopped("crashed or ended the Python process")
        return received[0]

    def _wait_for(self, thread: threading.Thread) -> None:
        if self.process is None:
            thread.join(START_SECONDS)
            return
        # A cell is charged for computing and for sleeping, not for waiting its turn at a core.
        charged, started = 0.0, time.monotonic()
        computed = sum(self.process.cpu_times()[:2])
        while True:
            thread.join(POLL_SECONDS)
            if not thread.is_alive():
                return
            before, computed = computed, sum(self.process.cpu_times()[:2])
            charged += min(computed - before, POLL_SECONDS) or POLL_SECONDS
            waited = (time.monotonic() - started) / WALL_CLOCK_FACTOR
            if max(charged, waited) > self.limits.cell_seconds:
                raise Stopped(f"ran for more than {self.limits.cell_seconds:g} seconds")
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

    def close(self) -> None:
        if self.process is not None:
            with suppress(psutil.Error):
                # In the sandbox it can have no children.
                family = self.process.children(recursive=True) if self.no_sandbox else []
                for member in [self.process, *family]:
                    member.kill()
        threading.Thread(target=self._close_pipes, daemon=True).start()
        with suppress(RecursionError):
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _close_pipes(self) -> None:
        """This waits for an unfinished exchange, so it has a thread of its own."""
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()
