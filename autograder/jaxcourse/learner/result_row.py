"""One exercise's line in the grade panel, and the drawers that open under it."""

import html
from collections.abc import Callable
from typing import Any

import ipywidgets

from jaxcourse.checks._core.verdicts import MARKS
from jaxcourse.drawing.style import BORDER, CODE_FONT, GREEN, GREY, PANEL, RED
from jaxcourse.learner.markup import button, fill, note

SIGNS = MARKS | {"written": "✎"}
COLOURS = {"passed": GREEN, "failed": RED}
CODE = f"font: var(--jp-code-font-size, 13px)/1.4 {CODE_FONT}; white-space: pre-wrap"
COPY = """
    getSelection().selectAllChildren(this.nextSibling);
    navigator.clipboard.writeText(this.nextSibling.textContent)
        .then(() => this.textContent = 'Copied');
""".strip()
PASTE_THE_CASE = "The case that failed. To try it, paste it into a new cell below your answer."
PASTE_THE_TEST = "The whole hidden test. Paste it below this exercise's tests, once they have run."


class Row(ipywidgets.VBox):
    """What a drawer holds reaches the browser only when it is opened."""

    def __init__(self, link: str) -> None:
        self.link = link
        self.title = ipywidgets.Output(layout={"flex": "1"})
        self.heading = ipywidgets.HBox([self.title], layout={"align_items": "center"})
        super().__init__([self.heading], layout={"border_top": f"1px solid {BORDER}"})
        self.add_class("jaxcourse-result")

    def tell(self, status: str, state: str, reasons: str = "") -> None:
        """Replace all that the row says and offers."""
        sign = f'<b style="color: {COLOURS.get(status, GREY)}">{SIGNS[status]}</b>'
        fill(self.title, f"<div>{sign}&ensp;{self.link}&ensp;{html.escape(state)}</div>")
        text = f'<div style="{CODE}; margin: 0 0 6px 1.6em">{html.escape(reasons)}</div>'
        self.heading.children = [self.title]
        self.children = [self.heading, *([ipywidgets.HTML(text)] if reasons else [])]

    def offer(self, label: str, markdown: str, warning: str | None) -> None:
        """With a `warning`, showing the answer takes a second, different button."""
        insist, answer = button("Show me anyway", "warning"), ipywidgets.Output()

        def opened(_: Any = None) -> ipywidgets.Widget:
            fill(answer, markdown, "text/markdown")
            drawer.children = [answer]
            return answer

        def content() -> ipywidgets.Widget:
            if warning and not answer.outputs:
                return ipywidgets.HBox([ipywidgets.HTML(note(warning)), insist])
            return opened()

        drawer = self._drawer(label, content)
        insist.on_click(opened)

    def offer_hidden_case(self, case: str, whole_test: str) -> None:
        blocks = _to_copy(PASTE_THE_CASE, case) + _to_copy(PASTE_THE_TEST, whole_test)
        self._drawer("Show the hidden case", lambda: ipywidgets.HTML(blocks))

    def _drawer(self, label: str, content: Callable[[], ipywidgets.Widget]) -> ipywidgets.Box:
        ask, drawer = button(label), ipywidgets.VBox()

        def toggle(_: Any) -> None:
            drawer.children = [] if drawer.children else [content()]

        ask.on_click(toggle)
        self.heading.children += (ask,)
        self.children += (drawer,)
        return drawer


def _to_copy(advice: str, code: str) -> str:
    return (
        note(advice)
        + '<button class="jupyter-button widget-button" style="width: auto" '
        + f'onclick="{html.escape(COPY)}">Copy</button>'
        + f'<pre style="{CODE}; background: {PANEL}; padding: 8px; max-height: 20em; '
        + f'overflow: auto">{html.escape(code)}</pre>'
    )
