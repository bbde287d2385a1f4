"""Notice each time that jit traces code outside libraries."""

import functools
import inspect
import itertools
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

import jax
import numpy as np

from jaxcourse.checks._probes.signatures import Signature
from jaxcourse.libraries import is_library

_TRACE_EVENT = "/jax/core/compile/jaxpr_trace_duration"
# Part of jit's cache key. A new value hides earlier traces without throwing any away.
_cache_epoch = jax.make_user_context(0)
_epochs = itertools.count(1)


@dataclass(frozen=True)
class Trace:
    code: CodeType
    arguments: dict[str, Signature]


class _Watcher:
    """JAX announces when it may trace. A profiler then sees whether the student's code ran."""

    def __init__(self, seen: list[Trace]) -> None:
        self.seen = seen
        self.depth = 0
        self.name = ""
        self.found: Trace | None = None
        self.earlier_profiler = sys.getprofile()

    def begin(self, event: str, value: float, **details: str | int) -> None:
        if event != _TRACE_EVENT:
            return
        self.depth += 1
        if self.depth == 1:
            self.name, self.found = str(details.get("fun_name")), None
            sys.setprofile(self.look)

    def end(self, event: str, duration_secs: float, **details: str | int) -> None:
        if event != _TRACE_EVENT:
            return
        self.depth -= 1
        if self.depth == 0:
            self.stop_looking()
            self.seen += filter(None, [self.found])

    def look(self, frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if event != "call" or is_library(code.co_filename):
            return
        # A decorator or a pytree's own methods may run before the function that JAX named.
        if code.co_name == self.name:
            self.found = _trace_of(frame)
            self.stop_looking()
        elif self.found is None and not code.co_name.startswith("__"):
            trace = _trace_of(frame)
            if any(argument.is_traced for argument in trace.arguments.values()):
                self.found = trace

    def stop_looking(self) -> None:
        sys.setprofile(self.earlier_profiler)


def _trace_of(frame: FrameType) -> Trace:
    named, starred, keywords, values = inspect.getargvalues(frame)
    names = [name for name in (*named, starred, keywords) if name and name in values]
    return Trace(frame.f_code, {name: Signature.of(values[name]) for name in names})


@contextmanager
def recording() -> Iterator[list[Trace]]:
    """A list of the traces made in the block, as if none came before."""
    watcher = _Watcher([])
    with ExitStack() as stack:
        stack.enter_context(_cache_epoch(next(_epochs)))
        stack.callback(watcher.stop_looking)
        jax.monitoring.register_scalar_listener(watcher.begin)
        stack.callback(jax.monitoring.unregister_scalar_listener, watcher.begin)
        jax.monitoring.register_event_duration_secs_listener(watcher.end)
        stack.callback(jax.monitoring.unregister_event_duration_listener, watcher.end)
        yield watcher.seen


@functools.cache
def can_record() -> bool:
    """Whether a known case is counted rightly. JAX may rename or drop the events that we hear."""

    def known(x: Any) -> Any:
        return x

    # A library's own traces are not counted, so this one must seem to come from a notebook.
    known.__code__ = known.__code__.replace(co_filename="<a known case>")
    try:
        with recording() as seen:
            jitted = jax.jit(known)
            for length in (1, 2, 1):
                jitted.trace(np.zeros(length, np.float32))
    except Exception:
        return False
    return len(seen) == 2
