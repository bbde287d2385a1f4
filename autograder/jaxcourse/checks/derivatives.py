"""Instruments for derivatives: wrong Jacobians, NaN gradients, modes and ruled-out functions."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.checks._core.calls import Result, call
from jaxcourse.checks._core.causes import NO_RETURN
from jaxcourse.checks._core.compare import USUAL, Tolerance, first_difference
from jaxcourse.checks._core.describe import show
from jaxcourse.checks._core.failures import NOTHING, Failure, Mistake
from jaxcourse.checks._pictures.jacobians import jacobian_difference
from jaxcourse.checks._probes.modes import reverse_passes, uses_mode, uses_no_autodiff
from jaxcourse.checks.ruled_out import without_calling
from jaxcourse.checks.tracing import equations_in, jaxpr_of

__all__ = [
    "finite_gradient",
    "gives_jacobian",
    "no_array_reaches",
    "reverse_passes",
    "uses_mode",
    "uses_no_autodiff",
    "without_calling",
]


def gives_jacobian(
    result: Result,
    expected: Any,
    *mistakes: Mistake,
    rtol: float = USUAL.rtol,
    atol: float = USUAL.atol,
) -> Result:
    """Like `result.gives`, for a Jacobian of shape (m, n) or a batch of them, (b, m, n).

    After `mistakes`, it tries the usual ways to get a Jacobian wrong. A mistake with no condition
    comes last. A failure comes with heat maps of both.
    """
    jacobian = np.asarray(expected, np.float32)
    if jacobian.ndim not in (2, 3):
        raise ValueError(f"Expected a Jacobian of rank 2 or 3, got shape {jacobian.shape}.")
    tolerance = Tolerance(rtol, atol)
    specific = [m for m in mistakes if m.when is not None or m.gives is not NOTHING]
    known = [*specific, *_usual_mistakes(jacobian, tolerance), *mistakes]
    try:
        return result.gives(jacobian, *known, rtol=rtol, atol=atol)
    except Failure as failure:
        failure.picture = lambda: jacobian_difference(result.value, jacobian, tolerance)
        raise


def _usual_mistakes(jacobian: np.ndarray, tolerance: Tolerance) -> Iterator[Mistake]:
    def any_of(cause: str, *candidates: np.ndarray) -> Mistake:
        return Mistake(
            cause,
            when=lambda got: any(not first_difference(got, c, tolerance) for c in candidates),
        )

    def summed(axis: int) -> tuple[np.ndarray, ...]:
        total = jacobian.sum(axis, keepdims=True)
        return total.squeeze(axis), total, np.broadcast_to(total, jacobian.shape)

    yield Mistake(
        "This is a tuple. `jax.jvp` returns (output, tangent), and a pullback returns a tuple "
        "with one item for each argument. Take out the item that you need.",
        when=lambda got: isinstance(got, tuple),
    )
    yield Mistake(
        "Every entry is zero. The output does not depend on the value that you differentiate "
        "by, or a step was lost to rounding.",
        when=lambda got: np.shape(got) == jacobian.shape and not np.any(got),
    )
    yield any_of(
        "The numbers are right, but an axis of length 1 is missing. A Jacobian keeps its axes for "
        "outputs and for inputs, even when there is only one of them.",
        jacobian.squeeze(),
    )
    yield any_of(
        "This is the transpose. A Jacobian has one row for each output and one column for each "
        "input: a JVP gives a column, and a VJP gives a row.",
        jacobian.swapaxes(-1, -2),
    )
    yield any_of(
        "The rows have been added up, which gives the gradient of the summed output. Each row "
        "needs a cotangent of its own, with a single 1 in it.",
        *summed(-2),
    )
    yield any_of(
        "The columns have been added up, as if all inputs moved at once. Each column needs a "
        "direction of its own, with a single 1 in it.",
        *summed(-1),
        summed(-1)[-1].swapaxes(-1, -2),
    )
    yield any_of("Every entry has the wrong sign.", -jacobian)
    yield Mistake(
        "The numbers are right, but there is an extra axis of length 1. A pullback returns a "
        "tuple, and stacking tuples adds an axis: take item 0 of each first.",
        when=lambda got: (
            got.ndim == jacobian.ndim + 1
            and not first_difference(np.squeeze(got), jacobian.squeeze(), tolerance)
        ),
    )
    yield any_of(
        "The numbers are those of the transpose, poured into the right shape. `reshape` does "
        "not swap axes; `.T` does.",
        jacobian.swapaxes(-1, -2).reshape(jacobian.shape),
    )
    if jacobian.ndim == 3:
        batch, outputs, inputs = jacobian.shape
        yield Mistake(
            "This is the Jacobian of the whole batch, with a block for every pair of examples. "
            "Differentiate the function of one example, and map that over the batch.",
            when=lambda got: got.shape == (batch, outputs, batch, inputs),
        )
        yield any_of(
            "The numbers are right, but the batch axis is not the first.",
            np.moveaxis(jacobian, 0, 1),
            np.moveaxis(jacobian, 0, 2),
        )
        yield any_of(
            "The examples have been added up or averaged. Each keeps a Jacobian of its own.",
            jacobian.sum(0),
            jacobian.mean(0),
        )
    yield Mistake(
        "Some entries are NaN or infinite. Look for a division by zero, or for a root or a "
        "logarithm at zero, even in a branch that `jnp.where` does not choose.",
        when=lambda got: not _finite(got),
    )


def finite_gradient(answer: Callable[..., Any], /, *args: Any, argnum: int = 0) -> Result:
    """Require a finite reverse-mode gradient of the summed output, and return that gradient."""

    def total(x: Any, *given: Any) -> Any:
        output = answer(*given[:argnum], x, *given[argnum + 1 :])
        return sum(jnp.sum(leaf) for leaf in jax.tree.leaves(output))

    def gradient(*given: Any) -> Any:
        return jax.grad(total)(given[argnum], *given)

    output = call(answer, *args).value
    if output is None:
        raise Failure(
            "There is no result to differentiate.",
            cause=NO_RETURN,
        )
    gradient.__name__ = f"jax.grad({getattr(answer, '__name__', 'your function')})"
    result = call(gradient, *args)
    if _finite(result.value):
        return result

    cause = (
        "The value is finite, but a step on the way has no finite slope there: a root, a norm "
        "or a logarithm at zero, or an `exp` that overflows. The chain rule passes that on."
    )
    if not _finite(output):
        cause = "The value itself is NaN or infinite there. Mend that first."
    else:
        # A custom_vjp has no forward mode, and keeps the general cause.
        with suppress(Exception):
            ones = jax.tree.map(jnp.ones_like, args[argnum])
            if _finite(jax.jvp(lambda x: total(x, *args), (args[argnum],), (ones,))):
                cause = (
                    "`jnp.where` hides a bad value, but not its slope: reverse mode multiplies "
                    "the unused branch's slope by 0, and 0 times infinity or NaN is NaN. Make "
                    "the input of that branch safe too, with a second `jnp.where`."
                )
    problem = "The gradient holds a NaN or an infinity"
    raise Failure(
        f"{problem}.", detail=f"{problem}: {show(result.value)}.", cause=cause, got=result.value
    )


def no_array_reaches(
    entries: int, answer: Callable[..., Any], /, *args: Any, static: Sequence[int] = (), cause: str
) -> None:
    """Require that every array in the traced program is smaller than `entries`.

    This tells a product with a Jacobian or a Hessian from building the matrix. Nothing is run.
    """
    program = equations_in(jaxpr_of(answer, args, static))
    values = (value for equation in program for value in (*equation.invars, *equation.outvars))
    largest = max((getattr(v.aval, "shape", ()) for v in values), key=math.prod, default=())
    if math.prod(largest) >= entries:
        raise Failure(
            "On the way, this builds an array that is larger than the statement allows.",
            detail=f"On the way, this builds an array of shape {largest}.",
            cause=cause,
        )


def _finite(tree: Any) -> bool:
    return all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree))
