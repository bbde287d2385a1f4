"""Run by test_eight_devices.py, or by hand with JAX_NUM_CPU_DEVICES=8."""

import pytest

from jaxcourse.checks import sample
from jaxcourse.checks.devices import cpu_mesh
from jaxcourse.checks.sharding import place
from jaxcourse.visuals.sharding import SPECS, product_explorer, product_report, show_blocks

WHOLE, ROWS = (None, None), ("data", None)


def test_each_block_lists_the_devices_that_hold_it():
    panel = show_blocks(x=place(cpu_mesh(data=4, model=2), sample(8, 4), None, "model"))
    assert panel.text.splitlines() == [
        "x: float32[8,4@model]",
        "  [0:8, 0:2] on devices 0, 2, 4, 6",
        "  [0:8, 2:4] on devices 1, 3, 5, 7",
    ]
    assert "repeat(2,1fr)" in panel.html and ">1 3 5 7<" in panel.html


@pytest.mark.parametrize(
    ("specs", "sent"),
    [
        ((ROWS, WHOLE, ROWS), "nothing"),
        ((ROWS, (None, "model"), ("data", "model")), "nothing"),
        ((("data", "model"), ("model", None), ROWS), "all-reduce of 256 numbers"),
    ],
)
def test_the_lessons_three_products_send_what_it_says(specs, sent):
    assert product_report((4, 2), *specs).text.endswith(f"exchange: {sent}.")


def test_every_pair_of_specs_can_be_chosen():
    _, x, w, _, view = product_explorer().children
    seen = set()
    for x.value in SPECS:
        for w.value in SPECS:
            seen.add(view.value)
    assert len(seen) == len(SPECS) ** 2
