"""A student's random numbers beside what they should look like. Imported only to draw."""

import numpy as np

from jaxcourse.drawing.style import BLUE, ORANGE, Picture, new_figure

MOST_LEAVES = 6


def correlation_picture(columns: np.ndarray, owners: np.ndarray, pair: tuple[int, int]) -> Picture:
    """`columns` has a row for each key and a column for each entry, whose leaf `owners` names."""
    figure, (grid, yours, expected) = new_figure(9, 3, ncols=3, width_ratios=[1.3, 1, 1])
    first, second = pair
    names = sorted(list(dict.fromkeys([*owners[list(pair)], *owners]))[:MOST_LEAVES])
    with np.errstate(all="ignore"):
        strength = np.abs(np.nan_to_num(np.corrcoef(columns.T)))
    np.fill_diagonal(strength, 0)
    table = np.array(
        [[strength[np.ix_(owners == a, owners == b)].max() for b in names] for a in names]
    )
    grid.imshow(table, vmin=0, vmax=1, cmap="Oranges")
    for (row, column), value in np.ndenumerate(table):
        colour = "white" if value > 0.6 else "black"
        grid.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour)
    labels = [name.replace("$", r"\$") for name in names]
    grid.set_xticks(range(len(names)), labels, rotation=30, ha="right", fontsize=8)
    grid.set_yticks(range(len(names)), labels, fontsize=8)
    grid.set_title("Strongest correlation of two\nentries (chance gives up to 0.4)", fontsize=10)

    x, y = columns[:, first], columns[:, second]
    panels = [
        (yours, y, ORANGE, "Yours: one dot for each key"),
        (expected, np.random.default_rng(0).permutation(y), BLUE, "Expected: no pattern"),
    ]
    for panel, heights, colour, title in panels:
        panel.scatter(x, heights, s=14, color=colour, alpha=0.6)
        panel.set_title(title, fontsize=10)
        panel.set_xlabel(f"an entry of {owners[first]}", parse_math=False)
        panel.set_ylabel(f"another, of {owners[second]}", parse_math=False)
    return Picture(
        figure, f"A plot: an entry of {owners[first]} predicts an entry of {owners[second]}."
    )


def histogram_picture(values: np.ndarray, mean: float, std: float, name: str) -> Picture:
    """Two panels with their own scales, since a wrong spread may be a thousand times off."""
    figure, (yours, expected) = new_figure(7.5, 2.4, ncols=2)
    yours.hist(values, bins=50, color=ORANGE)
    summary = f"mean {values.mean():.2g}, deviation {values.std():.3g}"
    yours.set_title(f"Yours: {summary}", fontsize=10)
    steps = np.linspace(-4, 4, 200)
    expected.fill_between(mean + std * steps, np.exp(-(steps**2) / 2), color=BLUE)
    expected.set_title(f"Expected: mean {mean:.2g}, deviation {std:.3g}", fontsize=10)
    if 0.1 < values.std() / std < 10:
        reach = max(4 * std, np.abs(values - mean).max())
        for panel in (yours, expected):
            panel.set_xlim(mean - reach, mean + reach)
    for panel in (yours, expected):
        panel.set(yticks=[], ylim=(0, None))
        panel.locator_params(axis="x", nbins=5)
    return Picture(figure, f"A histogram of {name}, with {summary}, beside the expected bell.")
