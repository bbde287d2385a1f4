"""Slips that leave the same trace in any exercise. Each text states the trace, and asks the rest.

The texts hold no number from the test, so a hidden test may show them.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.checks._core.compare import Tolerance, differences, is_numeric, narrowed
from jaxcourse.checks._core.describe import is_array, is_key
from jaxcourse.checks._core.observations import leaf_pairs

LOST_AXIS = (
    "An axis of length 1 is missing. Does `squeeze`, an index of 0 or a special case for a single "
    "item drop it? An axis stays, whatever its length."
)
EXTRA_AXIS = (
    "There is an extra axis of length 1. Is it left from `keepdims=True`, from `[None]`, from a "
    "slice in place of an index, or from a function such as `atleast_1d` that adds one?"
)
EMPTY_AXIS = (
    "An axis is empty, and the others have the right length. Does a slice end at `-n` where `n` is "
    "0? `x[:-0]` is empty, so count from the front."
)
MERGED_AXES = (
    "The values are right, but axes have been merged. Is the shape not restored after `ravel` or "
    "`reshape`, or does `concatenate` stand where `stack` would make a new axis?"
)
RESHAPED = (
    "The values are right, in the order that they would have with the axes arranged otherwise. "
    "Does `reshape` stand where axes must change places? Only `transpose` or `swapaxes` does that."
)
WHOLE_NUMBERS = (
    "The values have been cut to whole numbers. Are they stored in an integer array, such as one "
    "made from `0` in place of `0.0`, or divided with `//`?"
)
BECAME_FLOATS = (
    "The values are right, but they have become floats. `jnp.zeros` makes floats unless it is "
    "given a dtype, and so does `/` or arithmetic with a float."
)
BECAME_NUMBERS = (
    "The values are right, but they are numbers where True and False are expected. Arithmetic on "
    "booleans gives numbers: combine them with `&` and `|`, `jnp.all` or `jnp.any`."
)
WIDENED = (
    "The values are right, but narrow floats have become float32. A new array is float32 unless it "
    "is given a dtype, as `zeros_like` gives it, and arithmetic with a float32 array widens too."
)
LARGEST_FLOAT = (
    "An infinity has become the largest float. Does it pass through `nan_to_num` or a clip? Those "
    "also change values that are meant to stay."
)
SPREADS = (
    "The input holds an infinity or a NaN, and a NaN appears where it does not belong. Is a value "
    "chosen or removed by arithmetic? `0 * inf` and `inf - inf` are NaN, and so is all arithmetic "
    "with a NaN. `jnp.where` chooses without arithmetic."
)
OUT_OF_RANGE = (
    "Ordinary numbers are right, and large ones give NaN or an infinity. Does a step leave the "
    "range of float32, as `exp` does for an argument above 88 or below -104?"
)
ALL_THE_LAST = (
    "Every item along one axis is the last one. Does a function made in a loop read the loop's "
    "variable only after the loop has ended, or does each turn overwrite the same object?"
)
ALL_THE_FIRST = (
    "Every item along one axis is the first one. Does each turn use its own index or item, and "
    "pass on the value that it has updated?"
)
PILED_UP = (
    "Each item along one axis is the sum of the expected ones so far. Does a turn start from what "
    "the turn before has left, where it should start afresh?"
)
SKIPS_SCALARS = (
    "The leaves that are scalars come back unchanged, and the others are right. Does a condition "
    "on `ndim` or `size` leave them out?"
)
SKIPS_LEAVES = (
    "Some leaves come back unchanged, and the others are right. Does a condition on the name, the "
    "rank or the dtype leave them out, or does the code not reach every container?"
)

LARGE = 1000
MOST_AXES_TO_PERMUTE = 4


def slip(
    got: Any, expected: Any, tolerance: Tolerance, arguments: Sequence[Any], passed_before: bool
) -> str | None:
    """The one slip that explains every wrong leaf, if there is one."""
    try:
        with np.errstate(all="ignore"):
            wrong = _wrong_leaves(got, expected, tolerance)
            found = [
                [*_in_leaf(*pair, tolerance), *_from_input(*pair, arguments, passed_before)]
                for pair in wrong.values()
            ]
            shared = (text for text in found[0] if all(text in texts for texts in found))
            return next(shared, None) or _skipped(got, expected, [*wrong], arguments)
    except Exception:
        # The answer may have returned anything.
        return None


def slip_of_form(got: Any, template: Any) -> str | None:
    """The same, where a test knows the shapes and not the values."""
    try:
        if _differs_in_structure(got, template):
            return None
        shapes = [(np.shape(a), np.shape(b)) for _, a, b in leaf_pairs(got, template, "")]
        (text,) = {_odd_axes(ours, theirs) for ours, theirs in shapes if ours != theirs}
        return text
    except Exception:
        return None


def _differs_in_structure(tree: Any, other: Any) -> bool:
    return any(found.kind in ("type", "structure") for found in differences(tree, other))


def _wrong_leaves(
    got: Any, expected: Any, tolerance: Tolerance
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Empty unless numbers are all that is wrong."""
    wrong = {
        path: (np.asarray(ours), np.asarray(theirs))
        for path, ours, theirs in leaf_pairs(got, expected, "")
        if any(differences(ours, theirs, tolerance))
    }
    return wrong if len(wrong) == len([*differences(got, expected, tolerance)]) else {}


def _odd_axes(got: tuple[int, ...], expected: tuple[int, ...]) -> str | None:
    for text, shorter, longer in ((LOST_AXIS, got, expected), (EXTRA_AXIS, expected, got)):
        same_others = [n for n in shorter if n != 1] == [n for n in longer if n != 1]
        if same_others and len(shorter) < len(longer):
            return text
    if len(got) == len(expected) and {a for a, b in zip(got, expected, strict=True) if a != b} == {
        0
    }:
        return EMPTY_AXIS
    return None


def _in_leaf(got: np.ndarray, expected: np.ndarray, tolerance: Tolerance) -> Iterator[str]:
    a, b = got.astype(np.float64), expected.astype(np.float64)

    def equals(candidate: np.ndarray) -> bool:
        return np.allclose(a, candidate, tolerance.rtol, tolerance.atol, equal_nan=True)

    if a.shape != b.shape:
        if a.size == b.size and equals(b.reshape(a.shape)):
            if text := _odd_axes(a.shape, b.shape):
                yield text
            elif a.ndim < b.ndim:
                yield MERGED_AXES
        elif _odd_axes(a.shape, b.shape) == EMPTY_AXIS:
            yield EMPTY_AXIS
    elif narrowed(got.dtype) != narrowed(expected.dtype):
        yield from _in_dtype(got, expected)
    else:
        if np.isinf(b).any() and equals(np.nan_to_num(expected.astype(np.float32))):
            yield LARGEST_FLOAT
        # With few distinct values, another order may fit by chance.
        if len(np.unique(b)) > 3 and any(map(equals, _misread_orders(b))):
            yield RESHAPED
        for axis in range(b.ndim):
            if b.shape[axis] > 2 or b.shape[axis] == 2 < b.size:
                for text, index in ((ALL_THE_LAST, -1), (ALL_THE_FIRST, 0)):
                    item = b.take([index], axis)
                    if len(np.unique(item[item != 0])) > 1 and equals(item):
                        yield text
                if len(np.unique(b)) > 2 and equals(b.cumsum(axis)):
                    yield PILED_UP


def _in_dtype(got: np.ndarray, expected: np.ndarray) -> Iterator[str]:
    a, b = got.astype(np.float64), expected.astype(np.float64)
    is_float, wants_float = (jnp.issubdtype(x.dtype, jnp.floating) for x in (got, expected))
    if expected.dtype == bool and np.array_equal(a, b):
        yield BECAME_NUMBERS
    elif is_float and not wants_float and np.array_equal(a, b):
        yield BECAME_FLOATS
    elif wants_float and jnp.issubdtype(got.dtype, jnp.integer) and np.all(np.abs(a - b) < 1):
        yield WHOLE_NUMBERS
    elif is_float and wants_float and expected.itemsize < 4 <= got.itemsize:
        rounding = 4 * float(jnp.finfo(expected.dtype).eps)
        if np.allclose(a, b, rtol=rounding, equal_nan=True):
            yield WIDENED


def _misread_orders(expected: np.ndarray) -> Iterator[np.ndarray]:
    """What a reshape makes of it, in place of a transposition before or after the work."""
    if expected.ndim <= MOST_AXES_TO_PERMUTE:
        for order in itertools.permutations(range(expected.ndim)):
            moved = expected.transpose(order)
            if moved.shape != expected.shape:
                yield moved.reshape(expected.shape)
                yield expected.reshape(moved.shape).transpose(np.argsort(order))


def _from_input(
    got: np.ndarray, expected: np.ndarray, arguments: Sequence[Any], passed_before: bool
) -> Iterator[str]:
    if got.shape != expected.shape or not passed_before:
        return
    a, b = got.astype(np.float64), expected.astype(np.float64)
    spoilt = ~np.isfinite(a) & np.isfinite(b) | np.isnan(a) & ~np.isnan(b)
    leaves = [np.asarray(x) for x in jax.tree.leaves(arguments) if is_numeric(x) and not is_key(x)]
    inputs = [x.astype(np.float64) for x in leaves if jnp.issubdtype(x.dtype, jnp.floating)]
    if not all(np.isfinite(x).all() for x in inputs):
        if np.isnan(a[spoilt]).any():
            yield SPREADS
    elif spoilt.any() and any((np.abs(x) >= LARGE).any() for x in inputs):
        yield OUT_OF_RANGE


def _skipped(got: Any, expected: Any, wrong: list[str], arguments: Sequence[Any]) -> str | None:
    results = {path: ours for path, ours, _ in leaf_pairs(got, expected, "")}
    for argument in arguments:
        if is_array(argument) or _differs_in_structure(argument, got):
            continue
        before = {path: leaf for path, leaf, _ in leaf_pairs(argument, expected, "")}
        same = {path for path in results if not any(differences(results[path], before[path]))}
        worked_on = results.keys() - same
        if same.issuperset(wrong) and worked_on:
            ranks = [{np.ndim(before[path]) for path in paths} for paths in (wrong, worked_on)]
            return SKIPS_SCALARS if ranks[0] == {0} and 0 not in ranks[1] else SKIPS_LEAVES
    return None
