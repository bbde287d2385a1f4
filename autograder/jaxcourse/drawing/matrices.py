"""A matrix as a heat map, with its numbers written in where they fit."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from jaxcourse.drawing.style import GREY, ORANGE, SKY

SIGNED = LinearSegmentedColormap.from_list("signed", [SKY, "white", ORANGE]).with_extremes(bad=GREY)
MOST_NUMBERED = 8


def colour_limit(*matrices: np.ndarray) -> float:
    """The largest finite magnitude, or 1 if that is zero."""
    return max(float(np.abs(m[np.isfinite(m)]).max(initial=0)) for m in matrices) or 1.0


def draw_matrix(axes: Axes, matrix: np.ndarray, title: str, limit: float) -> None:
    """Negative entries are blue and positive ones orange, fully so at `limit`."""
    rows, columns = matrix.shape
    small = max(rows, columns) <= MOST_NUMBERED
    axes.imshow(matrix, cmap=SIGNED, vmin=-limit, vmax=limit, aspect="equal" if small else "auto")
    axes.set_title(title, fontsize=10)
    axes.spines[:].set(visible=True, color=GREY)
    axes.tick_params(length=0, labelsize=8)
    if small:
        axes.set(xticks=range(columns), yticks=range(rows))
        for (row, column), entry in np.ndenumerate(matrix):
            axes.text(column, row, _label(entry), ha="center", va="center", fontsize=9)


def outline(axes: Axes, row: int, column: int, rows: int = 1, columns: int = 1) -> None:
    """Box a block of entries, given its first row and column."""
    corner = (column - 0.5, row - 0.5)
    axes.add_patch(Rectangle(corner, columns, rows, fill=False, linewidth=2, clip_on=False))


def _label(entry: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"{round(float(entry), 2) + 0.0:.3g}"
