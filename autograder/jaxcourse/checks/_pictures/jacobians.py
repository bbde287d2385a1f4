"""A student's Jacobian beside the expected one, as heat maps."""

from typing import Any

import numpy as np

from jaxcourse.checks._core.compare import Tolerance
from jaxcourse.checks._core.describe import is_array, is_key


def jacobian_difference(got: Any, expected: np.ndarray, tolerance: Tolerance) -> Any:
    """Both on one colour scale, or None where `got` is nothing that a heat map can show."""
    if not is_array(got) or is_key(got) or got.dtype.kind not in "biuf" or got.size == 0:
        return None
    yours = np.asarray(got, float)
    wrong = None
    if yours.shape == expected.shape:
        wrong = ~np.isclose(yours, expected, tolerance.rtol, tolerance.atol, equal_nan=True)
    titles = [f"Expected, shape {expected.shape}", f"Yours, shape {yours.shape}"]
    if expected.ndim == yours.ndim == 3:
        example = 0 if wrong is None else int(wrong.any(axis=(1, 2)).argmax())
        expected, yours = expected[example], yours[example]
        wrong = None if wrong is None else wrong[example]
        titles = [f"{title}: item {example}" for title in titles]
    if max(expected.ndim, yours.ndim) > 2:
        return None

    # Imported late: drawing needs matplotlib, which a passing check should not wait for.
    from jaxcourse.drawing.matrices import colour_limit, draw_matrix, outline
    from jaxcourse.drawing.style import Picture, new_figure

    figure, (left, right) = new_figure(7.2, 3.0, ncols=2)
    limit = colour_limit(expected)
    draw_matrix(left, expected, titles[0], limit)
    draw_matrix(right, np.atleast_2d(yours), titles[1], limit)
    left.set(xlabel="input", ylabel="output")
    description = f"Two heat maps. {titles[0]}. {titles[1]}."
    if wrong is not None:
        for row, column in np.argwhere(wrong)[:200]:
            outline(right, row, column)
        right.set_xlabel("boxed entries differ")
        description += f" {wrong.sum()} of {wrong.size} entries differ."
    return Picture(figure, description)
