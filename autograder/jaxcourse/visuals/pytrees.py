"""Pytrees as foldable outlines, and one number for each leaf as a chart.

The lesson uses treescope to look at values. It has no totals for each branch, and its scripts do
not run inside an HTML widget, so outlines are drawn here.
"""

import math
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import ipywidgets as widgets
import jax

from jaxcourse.drawing import style

VOCABULARIES = [100, 1_000, 10_000, 32_000, 50_257, 128_000]
WIDTHS = [16, 64, 256, 768, 1_600, 4_096, 12_288]
DEEPEST = 96
# Of a longer list, only the first item starts unfolded.
SHORT_LIST = 3

CSS = f"""<style>
.jaxcourse-tree {{font: 13px/1.7 {style.CODE_FONT}; color: {style.TEXT}; flex: 1 1 18em;
  max-width: 46em; max-height: 34em; overflow: auto}}
.jaxcourse-tree .row {{display: flex; gap: .8em; align-items: center; white-space: nowrap}}
.jaxcourse-tree .row:hover {{background: {style.PANEL}}}
.jaxcourse-tree summary {{cursor: pointer}}
.jaxcourse-tree .row::before {{content: "●"; width: .6em; color: {style.GREEN}}}
.jaxcourse-tree .empty::before {{content: "○"; color: {style.FAINT_TEXT}}}
.jaxcourse-tree summary.row::before {{content: "▸"; color: {style.TEXT}}}
.jaxcourse-tree details[open] > summary.row::before {{content: "▾"}}
.jaxcourse-tree .below {{margin-left: .3em; padding-left: 1em;
  border-left: 1px solid {style.BORDER}}}
.jaxcourse-tree .what {{flex: 1; color: {style.FAINT_TEXT}}}
.jaxcourse-tree .share {{flex: none; width: 6em; height: .7em; background: {style.PANEL}}}
.jaxcourse-tree .share span {{display: block; height: 100%; background: {style.SKY}}}
</style>"""


@dataclass(frozen=True)
class Branch:
    """A part of a tree, with the entries and bytes of all arrays in it. A leaf has no `below`."""

    label: str
    what: str
    entries: int
    nbytes: int
    below: list["Branch"] | None = None


def outline(tree: Any, label: str) -> Branch:
    """`tree` as JAX sees it. Leaves need only a shape and a dtype to be counted."""
    if jax.tree_util.all_leaves([tree]):
        if not (hasattr(tree, "shape") and hasattr(tree, "dtype")):
            return Branch(label, reprlib.repr(tree), 0, 0)
        entries = math.prod(tree.shape)
        return Branch(label, f"{tree.dtype} {tree.shape}", entries, entries * tree.dtype.itemsize)
    children, _ = jax.tree.flatten_with_path(tree, is_leaf=lambda node: node is not tree)
    below = [outline(child, jax.tree_util.keystr(step, simple=True)) for step, child in children]
    what = "None" if tree is None else type(tree).__name__
    return Branch(label, what, sum(b.entries for b in below), sum(b.nbytes for b in below), below)


def show_trees(**trees: Any) -> style.Panel:
    """Foldable outlines side by side, each under the name of its argument."""
    roots = [outline(tree, name) for name, tree in trees.items()]
    columns = "".join(_column(root, total=0) for root in roots)
    return style.Panel(
        f'{CSS}<div style="display:flex;flex-wrap:wrap;gap:2em">{columns}</div>',
        "\n".join(line for root in roots for line in _lines(root)),
    )


def explore_transformer(init: Callable[[int, int, int], Any]) -> widgets.VBox:
    """Sliders for `init(vocab, width, depth)` over the tree that it would build, with counts."""
    vocab = widgets.SelectionSlider(options=VOCABULARIES, value=10_000, description="vocab")
    width = widgets.SelectionSlider(options=WIDTHS, value=64, description="width")
    depth = widgets.IntSlider(4, min=1, max=DEEPEST, description="depth")
    view = widgets.HTML()

    def redraw(_change: Any = None) -> None:
        shapes = jax.eval_shape(lambda: init(vocab.value, width.value, depth.value))
        root = outline(shapes, "params")
        view.value = f"{CSS}<p>{_totals(root)}</p>{_column(root, root.entries)}"

    for slider in (vocab, width, depth):
        slider.continuous_update = False
        slider.layout.width = "28em"
        slider.observe(redraw, "value")
    redraw()
    return widgets.VBox([vocab, width, depth, view])


def plot_leaves(numbers: Any, quantity: str) -> style.Picture:
    """A tree of one positive number for each leaf, on a logarithmic axis."""
    values = {
        jax.tree_util.keystr(path, simple=True, separator="."): float(number)
        for path, number in jax.tree.leaves_with_path(numbers)
    }
    figure, axes = style.new_figure(height=0.9 + 0.22 * len(values))
    axes.set_xscale("log")
    for row, value in enumerate(values.values()):
        if 0 < value < math.inf:
            axes.plot(value, row, "o", color=style.BLUE)
        else:
            # A logarithmic axis has no place for these, and they are the ones to notice.
            place = axes.get_yaxis_transform()
            axes.text(
                0.01, row, value, transform=place, va="center", color=style.RED, weight="bold"
            )
    axes.set_yticks(range(len(values)), list(values), fontsize=9, family="monospace")
    axes.set(xlabel=quantity, ylim=(len(values) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.3)
    listed = ", ".join(f"{path} {value:.2g}" for path, value in values.items())
    return style.Picture(figure, f"The {quantity} of each leaf: {listed}")


def _totals(root: Branch) -> str:
    size, unit = root.nbytes / 1e3, "kB"
    for larger in ("MB", "GB", "TB"):
        if size >= 1e3:
            size, unit = size / 1e3, larger
    shares = ", ".join(
        f"{escape(part.label)} {part.entries / max(root.entries, 1):.0%}"
        for part in root.below or []
    )
    return f"<b>{root.entries:,} parameters</b> in {size:.1f} {unit}: {shares}"


def _column(root: Branch, total: int) -> str:
    return f'<div class="jaxcourse-tree">{_html(root, total, unfolded=True)}</div>'


def _html(branch: Branch, total: int, unfolded: bool) -> str:
    """With a `total`, each row also shows its count and its share."""
    row = f'<b>{escape(branch.label)}</b><span class="what">{escape(branch.what)}</span>'
    if total:
        bar = f'<span style="width:{branch.entries / total:.1%}"></span>'
        row += f'<span>{branch.entries:,}</span><span class="share">{bar}</span>'
    if not branch.below:
        return f'<div class="row{"" if branch.below is None else " empty"}">{row}</div>'
    long_list = branch.what == "list" and len(branch.below) > SHORT_LIST
    below = "".join(
        _html(child, total, unfolded=place == 0 or not long_list)
        for place, child in enumerate(branch.below)
    )
    return (
        f'<details{" open" * unfolded}><summary class="row">{row}</summary>'
        f'<div class="below">{below}</div></details>'
    )


def _lines(branch: Branch, indent: str = "") -> Iterator[str]:
    yield f"{indent}{branch.label}: {branch.what}"
    for child in branch.below or []:
        yield from _lines(child, indent + "  ")
