"""An IPython shell for the student's cells, with no front end and no history file."""

import builtins
import io
import traceback
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

SKIPPED_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib", "debug", "pdb")


class Transcript(io.TextIOBase):
    """Keeps the start of what a cell prints."""

    encoding = "utf-8"

    def __init__(self, limit: int) -> None:
        self.room, self.dropped = limit, 0
        self.parts: list[str] = []

    def write(self, text: str) -> int:
        if self.room > 0:
            self.parts.append(text[: self.room])
        self.dropped += max(0, len(text) - max(0, self.room))
        self.room -= len(text)
        return len(text)

    def take(self, limit: int) -> tuple[str, bool]:
        """The text so far and whether it was trimmed. Then it starts afresh."""
        text, trimmed = "".join(self.parts), self.dropped > 0
        if trimmed:
            text += f"\n[{self.dropped:,} more characters were left out]\n"
        self.room, self.dropped, self.parts = limit, 0, []
        return text, trimmed


class GradingShell(InteractiveShell):
    def system(self, cmd: str) -> None:
        print("[Shell commands are not run during grading]")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        self.system(cmd)
        return [] if split else ""

    def enable_gui(self, gui: Any = None) -> None:
        """There is no window."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Errors are reported by `describe_error`, which shows no library's code."""

    showsyntaxerror = showindentationerror = showtraceback


def new_shell() -> InteractiveShell:
    config = Config(
        HistoryManager={"enabled": False}, DisplayFormatter={"active_types": ["text/plain"]}
    )
    shell = GradingShell.instance(config=config, colors="nocolor", cache_size=0)
    for name in SKIPPED_MAGICS:
        notice = f"[%{name} is not run during grading]"
        shell.register_magic_function(lambda _, text=notice: print(text), "line", name)
    builtins.input = _no_input
    return shell


def describe_error(error: BaseException) -> str:
    from jaxcourse.checks._core.crashes import explain_crash

    if isinstance(error, SyntaxError):
        return "".join(traceback.format_exception_only(error)[1:]).rstrip() or str(error)
    failure = explain_crash(error, test_file="")
    return "\n".join(filter(None, [failure.detail, failure.cause]))


def _no_input(prompt: object = "") -> str:
    raise EOFError("input() was called")
