"""Colours and figures that read well in JupyterLab's light and dark themes."""

import base64
import html
import io
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from jaxcourse.drawing.page import FIGURE_STYLE, in_jupyterlab

# From Okabe and Ito's palette, which stays distinct for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
GREY = "#767676"

# For HTML, which can follow the theme.
TEXT = "var(--jp-content-font-color1, #222)"
FAINT_TEXT = "var(--jp-content-font-color2, #666)"
PANEL = "var(--jp-layout-color2, #eee)"
BORDER = "var(--jp-border-color1, #bbb)"
CODE_FONT = "var(--jp-code-font-family, monospace)"


def new_figure(width: float = 6.4, height: float = 3.2, **grid: Any) -> tuple[Figure, Any]:
    """A figure and its axes, unknown to pyplot. Draw for a white ground: the page darkens it."""
    figure = Figure(figsize=(width, height), dpi=100, layout="constrained", facecolor="white")
    axes = figure.subplots(**grid)
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def to_png(figure: Figure) -> bytes:
    """For the `value` of an `ipywidgets.Image`, which redraws without flicker."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


@dataclass(frozen=True, repr=False)
class Picture:
    """A figure in a notebook, and its description in a terminal or a screen reader."""

    figure: Figure
    description: str

    def _repr_png_(self) -> tuple[bytes, dict[str, str]] | None:
        return None if in_jupyterlab() else (to_png(self.figure), {"alt": self.description})

    def _repr_html_(self) -> str | None:
        """Only HTML can follow JupyterLab's theme."""
        if not in_jupyterlab():
            return None
        data = base64.b64encode(to_png(self.figure)).decode()
        return (
            f'{FIGURE_STYLE}<img class="jaxcourse-figure" alt="{html.escape(self.description)}" '
            f'src="data:image/png;base64,{data}">'
        )

    def __repr__(self) -> str:
        return self.description


@dataclass(frozen=True, repr=False)
class Panel:
    """HTML in a notebook, and plain text elsewhere. The maker escapes what goes into `html`."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text
