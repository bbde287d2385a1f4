"""Pieces that the learner's panels share."""

import html
import os
import re
from pathlib import Path
from urllib.parse import quote

import ipywidgets

from jaxcourse.drawing.style import CODE_FONT, GREY
from jaxcourse.learner.kernel import this_notebook_folder

MOST_LISTED = 30


def prose(text: str) -> str:
    """HTML for any text, with what stands in backticks set as code."""
    code = rf'<code style="font-family: {CODE_FONT}; color: inherit">\1</code>'
    return re.sub(r"`([^`\n]+)`", code, html.escape(text))


def note(text: str, colour: str = GREY) -> str:
    return (
        f'<div style="border-left: 4px solid {colour}; padding: 2px 10px; margin: 4px 0; '
        f'line-height: 1.5">{prose(text)}</div>'
    )


def link(text: str, target: Path, cell: str | None = None) -> str:
    """A link from the running notebook. It works in an output, though not in an HTML widget."""
    address = quote(Path(os.path.relpath(target, this_notebook_folder())).as_posix())
    fragment = f"#cell-id={quote(cell)}" if cell else ""
    return f'<a href="{address}{fragment}">{prose(text)}</a>'


def button(label: str, style: str = "") -> ipywidgets.Button:
    layout = ipywidgets.Layout(width="auto", flex="none")
    return ipywidgets.Button(description=label, button_style=style, layout=layout)


def wake_button(label: str) -> str:
    """HTML that needs no kernel: a press selects the cell that shows it, and runs that."""
    return (
        '<button class="jupyter-button mod-primary" data-commandlinker-command='
        f'"notebook:run-cell">{html.escape(label)}</button>'
    )


def fill(output: ipywidgets.Output, content: str, kind: str = "text/html") -> None:
    """Replace what an output shows. JupyterLab renders it as it does a cell's output."""
    output.outputs = ({"output_type": "display_data", "data": {kind: content}, "metadata": {}},)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def ago(seconds: float) -> str:
    """Not a time of day, since a server's time zone is seldom the learner's."""
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return f"{count(max(int(seconds), 0), 'second')} ago"
