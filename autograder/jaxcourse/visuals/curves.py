"""The loss plot and the timing chart that several lessons use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from jaxcourse.drawing.style import BLUE, GREEN, ORANGE, PURPLE, RED, Picture, new_figure

LINE_STYLES = [(BLUE, "-"), (RED, "--"), (GREEN, "-."), (PURPLE, ":")]


def loss_curves(losses: Mapping[str, Sequence[float]], unit: str = "step") -> Picture:
    """Each named list of losses as a line, on a logarithmic axis."""
    figure, axes = new_figure()
    curves = {name: np.asarray(curve, float) for name, curve in losses.items()}
    for index, (name, curve) in enumerate(curves.items()):
        colour, dashes = LINE_STYLES[index % len(LINE_STYLES)]
        axes.plot(range(1, len(curve) + 1), curve, dashes, color=colour, label=name, linewidth=2)
    if any(((curve > 0) & np.isfinite(curve)).any() for curve in curves.values()):
        axes.set_yscale("log")
    axes.set(xlabel=unit, ylabel="loss")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper right", ncols=len(curves), frameon=False)
    ends = (f"{name} ends at {curve[-1]:.3g}" for name, curve in curves.items() if len(curve))
    return Picture(figure, f"Loss by {unit}: {'; '.join(ends)}.")


def timing_bars(seconds: Mapping[str, Any]) -> Picture:
    """A labelled bar for each time. Given titled groups of times, it draws a panel for each."""
    grouped = all(isinstance(times, Mapping) for times in seconds.values())
    groups = seconds if grouped else {"": seconds}
    height = 1 + 0.45 * max(map(len, groups.values()))
    figure, axes = new_figure(7.2, height, ncols=len(groups), squeeze=False)
    lines = []
    for panel, (title, times) in zip(axes[0], groups.items(), strict=True):
        milliseconds = [1000 * time for time in times.values()]
        labels = [f"{time:.0f} ms" if time >= 100 else f"{time:.3g} ms" for time in milliseconds]
        bars = panel.barh(list(times), milliseconds, color=[BLUE, ORANGE] if grouped else BLUE)
        panel.bar_label(bars, labels, padding=3)
        panel.set(xlim=(0, 1.35 * max(milliseconds)), xticks=[])
        panel.set_title(title, fontsize=10)
        panel.spines["bottom"].set_visible(False)
        panel.invert_yaxis()
        listed = ", ".join(map(" ".join, zip(times, labels, strict=True)))
        lines.append(f"{title}: {listed}" if title else listed)
    return Picture(figure, "\n".join(lines))
