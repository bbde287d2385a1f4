"""True things to say of how a wrong result relates to the expected one, when no cause is known."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxcourse.checks._core.compare import Tolerance, children, first_difference, is_numeric
from jaxcourse.checks._core.describe import is_array, is_key

LARGEST_PLAIN_FACTOR = 4


@dataclass(frozen=True)
class Observation:
    """`vague` stands in for `exact` where that holds a number from the test."""

    exact: str
    vague: str = ""


def observe(
    got: Any, expected: Any, tolerance: Tolerance, arguments: Mapping[str, Any]
) -> Observation | None:
    """The first relation that holds. `arguments` are the answer's, by name."""
    try:
        with np.errstate(all="ignore"):
            return next(_observations(got, expected, tolerance, arguments), None)
    except Exception:
        # The answer may have returned anything.
        return None


def _observations(
    got: Any, expected: Any, tolerance: Tolerance, arguments: Mapping[str, Any]
) -> Iterator[Observation]:
    for name, argument in arguments.items():
        if not first_difference(got, argument, tolerance):
            yield Observation(f"The result equals `{name}`, unchanged.")
    if isinstance(expected, tuple | list) and isinstance(got, tuple | list):
        if type(got) is not type(expected) and not first_difference([*got], [*expected], tolerance):
            kinds = f"{type(got).__name__}, where a {type(expected).__name__}"
            yield Observation(f"The items are right, but they are in a {kinds} is expected.")
        if not first_difference([*got][::-1], [*expected], tolerance):
            yield Observation("The items are right, but in reverse order.")
    if isinstance(got, tuple | list) and any(not first_difference(x, expected) for x in got):
        yield Observation(f"One item of this {type(got).__name__} is the whole expected result.")
    if isinstance(expected, tuple) and any(not first_difference(got, x) for x in expected):
        yield Observation(f"This is only one of the {len(expected)} results that are expected.")

    pairs = list(leaf_pairs(got, expected, ""))
    wrong = [pair for pair in pairs if first_difference(pair[1], pair[2], tolerance)]
    path, ours, theirs = wrong[0]
    a, b = np.asarray(ours, np.float64), np.asarray(theirs, np.float64)
    rest = "Everything else is right. " if len(wrong) == 1 and len(pairs) > 1 else ""
    for found in _relations(a, b, tolerance, dict(_known_numbers(arguments))):
        exact = f"The result at {path} {found.exact}" if path else f"The result {found.exact}"
        subject = "A part of the result" if path else "The result"
        yield Observation(f"{exact} {rest}".strip(), f"{subject} {found.vague or found.exact}")


def leaf_pairs(got: Any, expected: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if is_numeric(expected) and is_numeric(got) and not is_key(got) and not is_key(expected):
        yield path, got, expected
    elif not is_numeric(expected):
        found = children(got) or {}
        for step, child in (children(expected) or {}).items():
            yield from leaf_pairs(found[step], child, path + step)


def _known_numbers(arguments: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for name, value in arguments.items():
        if is_array(value) and value.ndim and not is_key(value):
            yield from ((f"`{name}.shape[{axis}]`", n) for axis, n in enumerate(value.shape))
            if value.ndim > 1:
                yield f"`{name}.size`", value.size
        elif isinstance(value, list):
            yield f"`len({name})`", len(value)
        elif is_numeric(value) and not is_key(value):
            yield f"`{name}`", float(value)


def _relations(
    got: np.ndarray, expected: np.ndarray, tolerance: Tolerance, numbers: dict[str, float]
) -> Iterator[Observation]:
    def close(a: Any, b: Any) -> Any:
        return np.isclose(a, b, tolerance.rtol, tolerance.atol, equal_nan=True)

    def equals(candidate: Any) -> bool:
        return np.shape(candidate) == got.shape and bool(close(got, candidate).all())

    if got.shape != expected.shape:
        if equals(expected.T):
            yield Observation("is the transpose of the expected one.")
        yield from (Observation(text) for text, other in _reshaped(got, expected) if equals(other))
        return
    if equals(expected):
        return
    if not np.isfinite(got[np.isfinite(expected)]).all():
        what = "NaN" if np.isnan(got[np.isfinite(expected)]).any() else "an infinity"
        yield Observation(f"holds {what} where a finite number is expected.")
    if not got.any():
        yield Observation("is all zeros." if got.ndim else "is zero.")
    yield from (Observation(text) for text, other in _rearranged(expected) if equals(other))

    largest = np.unravel_index(np.argmax(np.abs(expected)), expected.shape)
    ratio, offset = got[largest] / expected[largest], got[largest] - expected[largest]
    # One number is always some multiple of another, which says something only if it is a plain one.
    telling = len(np.unique(expected[expected != 0])) > 1
    if ratio > 0 and abs(ratio - 1) > 0.01 and equals(ratio * expected):
        yield from _multiple(ratio, numbers, telling)
    if equals(expected + offset) and (telling or abs(offset) == 1):
        side = "large" if offset > 0 else "small"
        yield Observation(
            f"is too {side} by {abs(offset):.4g}{' in every entry' * bool(got.ndim)}.",
            f"is too {side} by a constant.",
        )
    if telling and equals(expected.ravel()[np.argsort(expected, None)][_ranks(got)]):
        yield Observation("has the right numbers, in the wrong places.")
    right = close(got, expected)
    for axis, unit in enumerate(["entry"] if got.ndim == 1 else ["row", "column"][: got.ndim]):
        fine: Any = np.moveaxis(right, axis, 0).reshape(got.shape[axis], -1).all(axis=1)
        if len(fine) > 2 and got.ndim <= 2 and (fine[1:].all() or fine[:-1].all()):
            yield Observation(f"is right but for its {'last' if fine[0] else 'first'} {unit}.")
    if np.allclose(got, expected, rtol=0.01, atol=0):
        yield Observation("is within 1% of the expected one. Is a step only approximate?")


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values, None)).reshape(values.shape)


def _reshaped(got: np.ndarray, expected: np.ndarray) -> Iterator[tuple[str, Any]]:
    if got.size == expected.size:
        yield "has the right numbers, in another shape.", expected.reshape(got.shape)
    for first, second in itertools.combinations(range(expected.ndim), 2):
        swapped = expected.swapaxes(first, second)
        yield f"is the expected one with axes {first} and {second} swapped.", swapped
    for axis in (None, *range(expected.ndim)) if expected.size > 1 else ():
        over = "" if axis is None else f" over axis {axis}"
        yield f"is the sum of the expected one{over}.", expected.sum(axis)
        yield f"is the mean of the expected one{over}.", expected.mean(axis)
    if expected.ndim:
        unit = "entry" if expected.ndim == 1 else "row"
        yield f"lacks the last {unit} of the expected one.", expected[:-1]
        yield f"lacks the first {unit} of the expected one.", expected[1:]
    if got.size > expected.size and not expected.ndim:
        for name, reduced in (("sum", got.sum()), ("mean", got.mean())):
            if np.isclose(reduced, expected, rtol=1e-4):
                yield f"has not been reduced to one number. Its {name} is the expected one.", got


def _rearranged(expected: np.ndarray) -> Iterator[tuple[str, Any]]:
    yield "is the expected one with the opposite sign.", -expected
    if expected.ndim > 1:
        yield "is the transpose of the expected one.", expected.swapaxes(-1, -2)
    for axis in range(expected.ndim):
        along = f" along axis {axis}" if expected.ndim > 1 else ""
        yield f"is the expected one reversed{along}.", np.flip(expected, axis)
        for shift in (1, -1):
            yield (
                f"is the expected one shifted by one place{along}.",
                np.roll(expected, shift, axis),
            )
    yield "is the square of the expected one.", expected**2
    yield "is the square root of the expected one.", np.sqrt(expected)
    yield "is 1 divided by the expected one.", 1 / expected
    yield "is the expected one without its signs.", np.abs(expected)
    if expected.size > 1:
        yield "is 1 minus the expected one.", 1 - expected


def _multiple(ratio: float, numbers: dict[str, float], telling: bool) -> Iterator[Observation]:
    factor = max(ratio, 1 / ratio)
    size = f"{factor:.4g} times" if ratio > 1 else f"1/{factor:.4g} of"
    candidates = numbers | {f"the root of {name}": abs(n) ** 0.5 for name, n in numbers.items()}
    guesses = [
        f"{verb} by {name}"
        for name, number in candidates.items()
        for verb, wanted in (("multiplied", ratio), ("divided", 1 / ratio))
        if np.isclose(number, wanted, rtol=1e-3)
    ]
    if guesses:
        same = f"equals the expected one {' or '.join(guesses[:2])}."
        yield Observation(f"is {size} the expected one. So it {same}", same)
    if telling or np.isclose(factor, range(2, LARGEST_PLAIN_FACTOR + 1), rtol=1e-4).any():
        yield Observation(f"is {size} the expected one.", "is a multiple of the expected one.")
