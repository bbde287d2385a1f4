"""How often a function was traced and why, and whether a Python loop was unrolled."""

import inspect
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, Literal

import jax
from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params

from jaxcourse.checks._core.calls import Call, latest_call, with_static
from jaxcourse.checks._core.failures import Failure, require
from jaxcourse.checks._probes.signatures import Aspect, Change, Signature, changes
from jaxcourse.libraries import is_library

# The likeliest to be a mistake comes first: a test may change a shape on purpose.
CAUSES: dict[Aspect, str] = {
    "function": "jit remembers its work for each function object, and a `lambda`, `partial` or "
    "inner `def` is a new object each time its line runs. Make the function and jit it once, "
    "outside the code that repeats, and pass what varies as an argument.",
    "weak type": "A Python number has a weak type and an array with a dtype does not, so jit "
    "tells them apart. Start from an array with a dtype, such as `jnp.zeros((), jnp.float32)`.",
    "dtype": "jit traces once for each dtype. Start a value with the dtype that it will have "
    "later, and keep it.",
    "structure": "jit traces once for each tree structure. Keep the same containers, keys and "
    "`None`s from call to call.",
    "static value": "jit traces once for each value of a static argument or field. Make static "
    "only what decides a shape or a Python branch, and leave the other numbers traced.",
    "shape": "jit traces once for each shape. Keep shapes fixed from call to call.",
}

_TRACE_EVENT = "/jax/core/compile/jaxpr_trace_duration"
# Part of jit's cache key. A new value hides earlier traces without throwing any away.
_cache_epoch = jax.make_user_context(0)
_epochs = itertools.count(1)


@dataclass(frozen=True)
class Trace:
    code: CodeType
    arguments: dict[str, Signature]


@dataclass
class Traces:
    """The traces of code outside libraries. One made inside another is a part of that one."""

    seen: list[Trace] = field(default_factory=list)

    @property
    def count(self) -> int:
        """How often the most traced function was traced."""
        return len(self._most_traced())

    @property
    def changes(self) -> list[Change]:
        """What set each trace of that function apart from the most similar one before it."""
        traces = self._most_traced()
        found: list[Change] = []
        for position, trace in enumerate(traces[1:], 1):
            candidates = (changes(old.arguments, trace.arguments) for old in traces[:position])
            found += min(candidates, key=lambda some: (len(some), some != [Change("function")]))
        return sorted(found, key=lambda change: list(CAUSES).index(change.aspect))

    def at_most(self, limit: int) -> "Traces":
        """Require that no function was traced more than `limit` times, which is at least 1."""
        if self.count <= limit:
            return self
        name = self._most_traced()[0].code.co_name
        enough = "once is" if limit == 1 else f"{limit} times are"
        opening = f"`{name}` was traced {self.count} times, where {enough} enough. Between calls, "
        first_of_each = {str(change): change for change in reversed(self.changes)}
        reasons = [first_of_each[text] for text in dict.fromkeys(map(str, self.changes))][:3]
        raise Failure(
            opening + "; ".join(map(str, reasons)) + ".",
            detail=opening + "; ".join(map(_with_values, reasons)) + ".",
            cause=CAUSES[reasons[0].aspect],
        )

    def at_least_once(self) -> "Traces":
        """Require that the answer compiled something of its own."""
        require(
            self.seen,
            "The function was never traced, so it ran one operation at a time.",
            cause="Wrap it in `jax.jit`, and call what `jax.jit` returns.",
        )
        return self

    def _most_traced(self) -> list[Trace]:
        by_code: dict[int, list[Trace]] = {}
        for trace in self.seen:
            by_code.setdefault(id(trace.code), []).append(trace)
        return max(by_code.values(), key=len, default=[])


def _with_values(change: Change) -> str:
    if change.aspect == "function":
        return str(change)
    return f"{change} from {change.before} to {change.after}"


class _Watcher:
    """JAX announces when it may trace. A profiler then sees whether the student's code ran."""

    def __init__(self, traces: Traces) -> None:
        self.traces = traces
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
            self.traces.seen += filter(None, [self.found])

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
def watch_traces() -> Iterator[Traces]:
    """Record the traces made in the block, whoever called `jax.jit`, as if none came before."""
    watcher = _Watcher(Traces())
    with ExitStack() as stack:
        stack.enter_context(_cache_epoch(next(_epochs)))
        stack.callback(watcher.stop_looking)
        jax.monitoring.register_scalar_listener(watcher.begin)
        stack.callback(jax.monitoring.unregister_scalar_listener, watcher.begin)
        jax.monitoring.register_event_duration_secs_listener(watcher.end)
        stack.callback(jax.monitoring.unregister_event_duration_listener, watcher.end)
        yield watcher.traces


def no_python_loop(
    answer: Callable[..., Any],
    arguments: Callable[[int], Sequence[Any]],
    *,
    use: Literal["vmap", "scan", "either"] = "either",
    static: Sequence[int] = (),
    lengths: tuple[int, int] = (16, 24),
) -> None:
    """Require that the traced program does not grow with `n` in `answer(*arguments(n))`.

    "scan" also requires a JAX loop over the `n` items, and "vmap" rules one out. Nothing is
    compiled. The default lengths lie within one power of two, so that a sound algorithm of
    logarithmic depth is not taken for a loop.
    """
    short, long = (list(equations_in(jaxpr_of(answer, arguments(n), static))) for n in lengths)
    sizes = [sum(len(equation.outvars) for equation in program) for program in (short, long)]
    remedy = {
        "vmap": "Write the function for one item, and let `jax.vmap` apply it to all at once.",
        "scan": "Write one step as a function, and let `jax.lax.scan` repeat it.",
        "either": "Use operations on whole arrays, `jax.vmap` or `jax.lax.scan`.",
    }[use]
    require(
        sizes[1] - sizes[0] < lengths[1] - lengths[0],
        "The traced program grows with the number of items.",
        detail=f"The traced program computes {sizes[0]} values for {lengths[0]} items, and "
        f"{sizes[1]} for {lengths[1]}.",
        cause=f"A Python loop is unrolled: tracing copies its body once for each turn. {remedy}",
    )
    scans = _scan_steps(long) > _scan_steps(short)
    if use == "scan":
        require(scans, "The traced program has no scan over the items.", cause=remedy)
    elif use == "vmap":
        require(
            not scans and all(equation.primitive.name != "while" for equation in long),
            "The traced program handles the items one after another.",
            cause=f"`scan`, `lax.map`, `fori_loop` and `while_loop` are still loops. {remedy}",
        )


def jaxpr_of(answer: Callable[..., Any], args: Sequence[Any], static: Sequence[int]) -> Jaxpr:
    latest_call.set(Call(getattr(answer, "__name__", "your function"), tuple(args), {}))
    traced, dynamic = with_static(answer, args, static)
    return jax.make_jaxpr(traced)(dynamic).jaxpr


def equations_in(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations_in(inner)


def _scan_steps(program: list[JaxprEqn]) -> int:
    return sum(eqn.params["length"] for eqn in program if eqn.primitive.name == "scan")
