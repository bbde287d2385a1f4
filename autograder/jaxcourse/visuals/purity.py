"""A timeline of traced and cached calls, and a picture of noise that jit has frozen."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle
from typing import Any

import ipywidgets as widgets
import jax
import numpy as np

from jaxcourse.drawing.style import (
    BLUE,
    BORDER,
    CODE_FONT,
    FAINT_TEXT,
    GREEN,
    ORANGE,
    RED,
    TEXT,
    Picture,
    new_figure,
)

MOST_ROWS = 10
MOST_MARKS = 40


@dataclass(frozen=True)
class Event:
    """One call of the jitted function, beside a call of the plain one."""

    number: int
    signature: dict[str, Any]
    inputs: str
    traced: bool
    reason: str
    milliseconds: float
    jitted: float
    plain: float

    @property
    def stale(self) -> bool:
        return not np.isclose(self.jitted, self.plain)


class CallLog:
    """Calls `function(x, power)`, which gives a scalar, under jit with `power` static.

    `outer` names a global that the function reads. It is changed only during a call.
    """

    def __init__(self, function: Callable[..., Any], outer: str) -> None:
        if outer not in function.__globals__:
            raise ValueError(f"`{outer}` is not a global variable. Run the cell that defines it.")
        self.function, self.outer = function, outer
        self.forget()

    def forget(self) -> None:
        """Start again with an empty cache, which a new function object has."""

        def counted(x: Any, power: int) -> Any:
            self._traced = True
            return self.function(x, power)

        self._jitted = jax.jit(counted, static_argnums=1)
        self.events: list[Event] = []

    def call(self, value: int, length: int, dtype: str, power: int, outer: float) -> Event:
        x = np.full(length, value, dtype)
        namespace = self.function.__globals__
        original, namespace[self.outer] = namespace[self.outer], outer
        try:
            self._traced, start = False, time.perf_counter()
            jitted = float(self._jitted(x, power))
            milliseconds = 1000 * (time.perf_counter() - start)
            plain = float(self.function(x, power))
        finally:
            namespace[self.outer] = original
        signature = {"shape": length, "dtype": dtype, "static value": power}
        inputs = f"{dtype}[{length}] of {value}, power={power}, {self.outer}={outer:g}"
        number, reason = len(self.events) + 1, self._reason(signature)
        event = Event(number, signature, inputs, self._traced, reason, milliseconds, jitted, plain)
        self.events.append(event)
        return event

    def _reason(self, signature: dict[str, Any]) -> str:
        def news(event: Event) -> list[str]:
            return [name for name, value in signature.items() if event.signature[name] != value]

        if not self.events:
            return "first call"
        nearest = min(self.events, key=lambda event: len(news(event)))
        if not news(nearest):
            return f"program of call {nearest.number}"
        return "new " + " and ".join(news(nearest))


def call_timeline(function: Callable[..., Any], outer: str) -> widgets.Widget:
    """Choose inputs for `function(x, power)`, call it under jit, and see whether it was traced."""
    log = CallLog(function, outer)
    look = {"style": {"description_width": "110px"}, "layout": {"width": "330px"}}
    controls = {
        "value": widgets.IntSlider(2, min=1, max=9, description="entries of x", **look),
        "length": widgets.IntSlider(3, min=1, max=6, description="length of x", **look),
        "dtype": widgets.Dropdown(options=["float32", "int32"], description="dtype of x", **look),
        "power": widgets.IntSlider(2, min=1, max=4, description="power (static)", **look),
        "outer": widgets.IntSlider(1, min=1, max=9, description=f"{outer} (global)", **look),
    }
    call = widgets.Button(description="Call", button_style="primary")
    forget = widgets.Button(description="Empty the cache")
    view = widgets.HTML()

    def on_call(_: Any) -> None:
        log.call(**{name: control.value for name, control in controls.items()})
        view.value = timeline_html(log.events)

    def on_forget(_: Any) -> None:
        log.forget()
        view.value = timeline_html(log.events)

    call.on_click(on_call)
    forget.on_click(on_forget)
    on_call(None)
    wrapped = widgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
    return widgets.VBox([wrapped, widgets.HBox([call, forget]), view])


def timeline_html(events: Sequence[Event]) -> str:
    if not events:
        return f'<p style="color:{TEXT}">The cache is empty. Press <b>Call</b>.</p>'
    marks = "".join(_mark(event) for event in events[-MOST_MARKS:])
    traces = sum(event.traced for event in events)
    titles = ["Call", "Inputs", "What jit did", "Time", "With jit", "Without"]
    rows = [[f"<i>{title}</i>" for title in titles], *map(_row, events[-MOST_ROWS:])]
    cell = f'<td style="padding:2px 14px 2px 0;border-bottom:1px solid {BORDER}">'
    body = "".join("<tr>" + "".join(f"{cell}{text}</td>" for text in row) + "</tr>" for row in rows)
    return (
        f'<div style="color:{TEXT};line-height:1.6"><div style="margin:8px 0">{marks} '
        f"traced: {traces}, ran from the cache: {len(events) - traces}</div>"
        f'<table style="border-collapse:collapse">{body}</table></div>'
    )


def _mark(event: Event) -> str:
    """A tall bar for a trace and a low one for a cached call."""
    height, colour = (28, ORANGE) if event.traced else (8, GREEN)
    return (
        f'<span style="display:inline-block;width:14px;height:{height}px;margin-right:3px;'
        f'background:{colour}"></span>'
    )


def _row(event: Event) -> list[str]:
    action = "<b>traced</b>" if event.traced else "ran from the cache"
    warning = f' <b style="color:{RED}">✗ stale</b>' if event.stale else ""
    return [
        str(event.number),
        f'<span style="font-family:{CODE_FONT}">{escape(event.inputs)}</span>',
        f'{action} <span style="color:{FAINT_TEXT}">({event.reason})</span>',
        f"{event.milliseconds:.1f} ms",
        f"{event.jitted:g}{warning}",
        f"{event.plain:g}",
    ]


def plot_walks(steps: Mapping[str, Callable[[Any], Any]], count: int = 200) -> Picture:
    """Apply each `step` `count` times from 0, and draw the paths side by side."""
    figure, axes = new_figure(7.0, 2.6, ncols=len(steps), squeeze=False)
    endings = []
    for panel, (title, step), colour in zip(axes[0], steps.items(), cycle([BLUE, RED])):
        path = [0.0]
        for _ in range(count):
            path.append(float(step(path[-1])))
        panel.plot(path, color=colour)
        panel.set(title=title, xlabel="call", ylabel="position")
        moves = np.diff(path)
        straight = np.allclose(moves, moves[0], atol=1e-3)
        endings.append(f"{title}: {'a straight line' if straight else 'a wandering path'}")
    return Picture(figure, f"Positions over {count} calls. {'. '.join(endings)}.")
