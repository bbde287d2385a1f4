"""The usual ways to get a Jacobian wrong, each known by how it relates to the right one."""

from collections.abc import Iterator

import numpy as np

from jaxcourse.checks._core.compare import Tolerance, first_difference
from jaxcourse.checks._core.failures import Mistake


def usual_mistakes(jacobian: np.ndarray, tolerance: Tolerance) -> Iterator[Mistake]:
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
        "Every entry is zero. Is the result of an `.at[...].set(...)` dropped? Does the output "
        "depend on the value that you differentiate by? Is a step lost to rounding?",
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
    yield any_of(
        "The numbers are right, but they are joined into one vector. `jnp.stack` keeps the pieces "
        "apart, where `jnp.concatenate` joins them end to end.",
        jacobian.ravel(),
        jacobian.swapaxes(-1, -2).ravel(),
    )
    yield Mistake(
        "The numbers are right, but there is an extra axis of length 1. Are tuples stacked, such "
        "as a pullback returns? Take item 0 of each first.",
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
        when=lambda got: not np.isfinite(got).all(),
    )
