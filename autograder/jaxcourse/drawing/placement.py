"""Which devices hold which block of an array."""

from collections.abc import Mapping
from html import escape
from typing import Any

from jax.sharding import Sharding

from jaxcourse.drawing.style import (
    BLUE,
    BORDER,
    CODE_FONT,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    TEXT,
    YELLOW,
    Panel,
)

Span = tuple[int, int]
# One for each of eight blocks: two blocks of one colour would look like copies.
TINTS = (BLUE, ORANGE, GREEN, PURPLE, YELLOW, SKY, RED, GREY)
HEIGHT = 168
# Three fit in a narrow notebook, and their grids stay level when only one title needs two lines.
FIGURE = "flex:1 1 180px;max-width:280px;display:grid;grid-template-rows:1fr auto"


def holders(sharding: Sharding, shape: tuple[int, ...]) -> dict[tuple[Span, ...], list[int]]:
    """For each block, given by its start and stop along every axis, the devices that hold it."""
    found: dict[tuple[Span, ...], list[int]] = {}
    indices: Mapping[Any, Any] = sharding.devices_indices_map(shape)
    for device, index in indices.items():
        parts = zip(index, shape, strict=True)
        block = tuple(part.indices(size)[:2] for part, size in parts)
        found.setdefault(block, []).append(device.id)
    return {block: sorted(found[block]) for block in sorted(found)}


def placement_panel(arrays: Mapping[str, tuple[Sharding, tuple[int, ...]]]) -> Panel:
    """Arrays side by side, each cut into blocks that show the numbers of their devices."""
    figures, lines = [], []
    for title, (sharding, shape) in arrays.items():
        blocks = holders(sharding, shape)
        figures.append(
            f'<div style="{FIGURE}"><div style="padding-bottom:4px">{escape(title)}</div>'
            f"{_grid(blocks)}</div>"
        )
        lines += [title, *(f"  {_index(b)} on {_devices(ids)}" for b, ids in blocks.items())]
    style = f"display:flex;flex-wrap:wrap;gap:20px;font:12px/1.4 {CODE_FONT};color:{TEXT}"
    return Panel(f'<div style="{style}">{"".join(figures)}</div>', "\n".join(lines))


def _grid(blocks: dict[tuple[Span, ...], list[int]]) -> str:
    """Axis 0 runs down, and all later axes across."""
    columns = len({block[1:] for block in blocks})
    cells = "".join(
        f'<div title="{_index(block)}" style="display:grid;place-items:center;text-align:center;'
        f'border:1px solid {BORDER};background:{TINTS[number % len(TINTS)]}44">'
        f"{' '.join(map(str, ids))}</div>"
        for number, (block, ids) in enumerate(blocks.items())
    )
    layout = f"display:grid;grid-template-columns:repeat({columns},1fr);min-height:{HEIGHT}px"
    return f'<div style="{layout}">{cells}</div>'


def _index(block: tuple[Span, ...]) -> str:
    return f"[{', '.join(f'{start}:{stop}' for start, stop in block)}]"


def _devices(ids: list[int]) -> str:
    return f"device{'s' * (len(ids) != 1)} {', '.join(map(str, ids))}"
