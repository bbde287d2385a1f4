"""How an answer differentiates the function that it is given: which mode, and how many passes."""

from collections.abc import Callable
from typing import Any, Literal

import jax

from jaxcourse.checks._core.calls import Result, call
from jaxcourse.checks._core.failures import Failure, require

Mode = Literal["forward", "reverse"]
Function = Callable[..., Any]

_ADVICE = {
    "forward": "`vjp`, `grad` and `jacrev` are reverse mode. Forward mode pushes a tangent "
    "through the function, with `jax.jvp`.",
    "reverse": "`jvp` and `jacfwd` are forward mode. Reverse mode pulls a cotangent back "
    "through the function, with `jax.vjp` or `jax.grad`.",
}


def uses_mode(
    mode: Mode, answer: Function, f: Function, /, *args: Any, cause: str | None = None
) -> Result:
    """Require that `answer(f, *args)` takes first derivatives of `f` in that mode alone."""
    result, differentiated = _with_any_mode_watched(answer, f, args)
    require(
        differentiated,
        "The function that was passed in is never differentiated by JAX.",
        cause=f"The statement asks for {mode} mode. Are these finite differences, which only "
        "come close to it?",
    )
    events, finished = _with_reverse_mode_only(answer, f, args)
    went_back = "back" in events
    if went_back if mode == "forward" else not (went_back and finished):
        other = "reverse" if mode == "forward" else "forward"
        raise Failure(
            f"This uses {other} mode where the statement asks for {mode} mode.",
            cause=cause or _ADVICE[mode],
        )
    return result


def uses_no_autodiff(answer: Function, f: Function, /, *args: Any) -> Result:
    """Require that `answer(f, *args)` only evaluates `f`."""
    result, differentiated = _with_any_mode_watched(answer, f, args)
    require(
        not differentiated,
        "This has JAX differentiate the function, which the statement rules out.",
        cause="A check on automatic differentiation cannot rely on it. Use only values of `f`.",
    )
    return result


def reverse_passes(answer: Function, f: Function, /, *args: Any) -> list[int]:
    """For each reverse-mode sweep of `answer(f, *args)`, how many inputs went into `f`.

    One `grad` over four copies gives [4], four calls of `grad` give [1, 1, 1, 1], and one `vjp`
    gives [1] however often its pullback is used. Call `uses_mode` first: this hides errors.
    """
    events, _ = _with_reverse_mode_only(answer, f, args)
    sweeps, waiting = [], 0
    for event in events:
        if event == "in":
            waiting += 1
        elif waiting:
            sweeps.append(waiting)
            waiting = 0
    return sweeps


def _with_any_mode_watched(answer: Function, f: Function, args: tuple) -> tuple[Result, bool]:
    seen = []

    @jax.custom_jvp
    def tap(x: Any) -> Any:
        return x

    @tap.defjvp
    def _(primals: tuple, tangents: tuple) -> tuple[Any, Any]:
        seen.append(True)
        return primals[0], tangents[0]

    return call(answer, _behind(tap, f), *args), bool(seen)


def _with_reverse_mode_only(answer: Function, f: Function, args: tuple) -> tuple[list[str], bool]:
    """What went in and what came back, in order, and whether the answer ran to its end."""
    events: list[str] = []

    @jax.custom_vjp
    def tap(x: Any) -> Any:
        return x

    def going_in(x: Any) -> tuple[Any, None]:
        # Under vmap, a callback runs once for each row.
        jax.debug.callback(lambda _: events.append("in"), x)
        return x, None

    def coming_back(_: None, cotangent: Any) -> tuple[Any]:
        jax.effects_barrier()
        events.append("back")
        return (cotangent,)

    tap.defvjp(going_in, coming_back)
    try:
        # Without jit, the events come in the order in which the answer causes them.
        with jax.disable_jit():
            call(answer, _behind(tap, f), *args)
    except Exception:
        # Forward mode cannot pass a custom_vjp. The class of the error is not part of JAX's API.
        return events, False
    return events, True


def _behind(tap: Function, f: Function) -> Function:
    """`f` with `tap` on its first argument: a new function, so that no cache knows it."""

    def tapped(x: Any, *rest: Any) -> Any:
        return f(tap(x), *rest)

    tapped.__name__ = getattr(f, "__name__", "f")
    return tapped
