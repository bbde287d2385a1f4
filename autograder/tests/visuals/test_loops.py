import jax

from jaxcourse.visuals.loops import LoopCost, loop_cost, loop_explorer


def step(level, flow):
    return level * flow, None


def with_for(step, flows):
    level = flows[0]
    for flow in flows:
        level, _ = step(level, flow)
    return level


def with_scan(step, flows):
    return jax.lax.scan(step, flows.sum(), flows)[0]


def test_only_the_python_loop_grows():
    short, long = (loop_cost(with_for, step, steps) for steps in (4, 8))
    assert (short.traces, long.traces) == (4, 8)
    assert long.operations >= short.operations + 4
    assert loop_cost(with_scan, step, 4) == loop_cost(with_scan, step, 8) == LoopCost(3, 1)


def test_the_slider_redraws_the_picture_and_its_caption():
    slider, image, caption = loop_explorer(step, {"<for>": with_for, "scan": with_scan}).children
    before = image.value
    slider.value = 2
    assert image.value != before
    assert "&lt;for&gt;" in caption.value and "traced 2 times" in caption.value
    assert "scan: 3 operations, step traced once" in caption.value
