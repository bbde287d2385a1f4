"""A student's tree beside the expected one, leaf by leaf."""

from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import Any

from jaxcourse.checks._core.compare import Tolerance, children, first_difference
from jaxcourse.checks._core.describe import shorten, show

MOST_ROWS = 16
# A tree that contains itself has no last leaf.
LONGEST_PATH = 120


def tree_difference(got: Any, expected: Any, tolerance: Tolerance) -> Any:
    """A table of both trees, or None where the message alone says it all."""
    # Imported late: drawing needs matplotlib, which a passing check should not wait for.
    from jaxcourse.drawing.style import CODE_FONT, Panel

    ours, theirs = (dict(islice(_leaves(tree, ""), 200)) for tree in (expected, got))
    if len(ours) < 2 or ours.keys().isdisjoint(theirs):
        return None
    rows = []
    for path in ours | theirs:
        both = path in ours and path in theirs
        same = both and first_difference(theirs[path], ours[path], tolerance) is None
        sides = [shorten(show(t[path]), 60) if path in t else "(absent)" for t in (ours, theirs)]
        rows.append(["✓" if same else "✗", path, *sides])
    if len(rows) > MOST_ROWS:
        rows = sorted(rows, key=lambda row: row[0] == "✓")[:MOST_ROWS]
    table = [["", "Leaf", "Expected", "Yours"], *rows]
    weights = {"✓": "opacity:.7", "✗": "font-weight:bold", "": "font-style:italic"}
    body = "".join(
        f'<tr style="{weights[row[0]]}">'
        + "".join(f'<td style="text-align:left">{escape(cell)}</td>' for cell in row)
        + "</tr>"
        for row in table
    )
    return Panel(
        f'<table style="font-family:{CODE_FONT};margin-left:0">{body}</table>',
        "\n".join(" | ".join(row) for row in table),
    )


def _leaves(tree: Any, path: str) -> Iterator[tuple[str, Any]]:
    if len(path) < LONGEST_PATH and (below := children(tree)):
        for step, child in below.items():
            yield from _leaves(child, path + step)
    else:
        yield path, tree
