"""The leaves of one model, as several libraries hold them."""

from collections.abc import Mapping
from html import escape
from typing import Any

import ipywidgets as widgets
import jax

from jaxcourse.drawing.style import BORDER, CODE_FONT, FAINT_TEXT, TEXT, Panel


def leaves_side_by_side(trees: Mapping[str, Any]) -> Panel:
    """A column for each tree, with the path of every leaf and what it holds."""
    columns, lines = [], []
    for title, tree in trees.items():
        leaves = [
            (jax.tree_util.keystr(path), _described(leaf))
            for path, leaf in jax.tree.leaves_with_path(tree)
        ]
        heading = f"{title}: {len(leaves)} {'leaf' if len(leaves) == 1 else 'leaves'}"
        rows = "".join(
            f'<div>{escape(path)} <span style="color:{FAINT_TEXT}">{escape(what)}</span></div>'
            for path, what in leaves
        )
        columns.append(
            f'<div style="border:1px solid {BORDER};padding:8px;flex:1;white-space:nowrap">'
            f"<b>{escape(heading)}</b>{rows}</div>"
        )
        lines += [heading, *(f"  {path} {what}" for path, what in leaves)]
    style = f"display:flex;flex-wrap:wrap;gap:8px;font:12px/1.7 {CODE_FONT};color:{TEXT}"
    return Panel(f'<div style="{style}">{"".join(columns)}</div>', "\n".join(lines))


def model_explorer(views: Mapping[str, Mapping[str, Any]]) -> widgets.VBox:
    """`leaves_side_by_side` for each view, with a button to choose it."""
    choice, shown = widgets.ToggleButtons(options=list(views)), widgets.HTML()

    def redraw(_: object = None) -> None:
        shown.value = leaves_side_by_side(views[choice.value]).html

    choice.observe(redraw, "value")
    redraw()
    return widgets.VBox([choice, shown])


def _described(leaf: Any) -> str:
    if hasattr(leaf, "dtype"):
        return f"{leaf.dtype}{list(leaf.shape)}"
    return "a function" if callable(leaf) else repr(leaf)
