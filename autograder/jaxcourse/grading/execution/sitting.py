"""One notebook's stay in the sandbox, which outlasts a hang or a crash."""

import time
from typing import Any

from nbformat import NotebookNode

from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.launcher import Launcher
from jaxcourse.grading.execution.processes import Process, Stopped
from jaxcourse.grading.execution.replies import Reply, list_in, outputs_in
from jaxcourse.grading.intake.remarks import Remarks
from jaxcourse.limits import MB
from jaxcourse.notebooks.pictures import PictureAllowance

Request = dict[str, Any]


class Sitting:
    """When a process is stopped, a new one runs the requests in `replay` and takes over."""

    def __init__(
        self, launcher: Launcher, files: dict[str, bytes], remarks: Remarks, **opening: Any
    ) -> None:
        self.launcher, self.files, self.remarks, self.opening = launcher, files, remarks, opening
        self.limits = launcher.limits
        self.pictures = PictureAllowance(self.limits.pictures_mb * MB)
        self.process: Process | None = None
        self.replay: list[Request] = []
        self.no_sandbox: str | None = None
        self.deadline = time.monotonic() + self.limits.notebook_seconds

    def ask(self, request: Request) -> Reply:
        """The reply. It has the key `stopped` if a limit or a crash ended the process."""
        process = self._ready_process()
        try:
            reply = process.ask(request)
            reply.pop("stopped", None)
            if process.is_exhausted():
                raise Stopped("used up the memory or the disk space that it may have")
        except Stopped as stop:
            self.close()
            reply = {"stopped": str(stop), "error": f"The code {stop}."}
        for flag in list_in(reply, "flags")[:20]:
            self.remarks.flag(str(flag)[:200])
        return reply

    def outputs(self, reply: Reply, count: int) -> list[NotebookNode]:
        """What cell `count` showed. Where a kernel would have shown more, there is a note."""
        outputs = outputs_in(reply, self.pictures, count)
        if reply.get("trimmed"):
            self.remarks.note(f"The output of cell [{count}] was trimmed.")
        if reply.get("skipped"):
            self.remarks.note(f"A shell command in cell [{count}] was not run.")
        if self.pictures.exceeded:
            most = self.limits.pictures_mb
            self.remarks.note(f"Some plots were left out: a notebook's may hold {most} MB.")
        return outputs

    def close(self) -> None:
        if self.process is not None:
            self.process.close()
            self.process = None

    def _ready_process(self) -> Process:
        while True:
            if time.monotonic() > self.deadline:
                seconds = self.limits.notebook_seconds
                raise CourseError(f"The notebook ran for more than {seconds:g} seconds in all.")
            if self.process is not None:
                return self.process
            self.process = Process(self.launcher, self.files, **self.opening)
            self.no_sandbox = self.process.no_sandbox
            for request in self.replay:
                try:
                    self.process.ask(request)
                except Stopped as stop:
                    if request["action"] in ("given", "visible"):
                        raise CourseError(
                            f"The student's code {stop}, and again on a restart."
                        ) from None
                    self.replay.remove(request)
                    self.close()
                    break
