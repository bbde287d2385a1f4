import numpy as np

from jaxcourse.visuals.libraries import leaves_side_by_side, model_explorer


def test_each_leaf_is_listed_by_its_path():
    tree = {"w": np.zeros((2, 3), "float32"), "<f>": abs, "p": 0.25, "gone": None}
    panel = leaves_side_by_side({"model": tree, "empty": {}})
    assert panel.text.splitlines() == [
        "model: 3 leaves",
        "  ['<f>'] a function",
        "  ['p'] 0.25",
        "  ['w'] float32[2, 3]",
        "empty: 0 leaves",
    ]
    assert "<f>" not in panel.html


def test_the_buttons_choose_the_view():
    choice, shown = model_explorer({"all": {"dict": [1, 2]}, "some": {"dict": [1]}}).children
    assert "dict: 2 leaves" in shown.value
    choice.value = "some"
    assert "dict: 1 leaf<" in shown.value
