import jax.numpy as jnp
import numpy as np

from jaxcourse.visuals.debugging import first_nan, nan_stepper, operations_of


def ratio(x):
    odds = jnp.exp(x)
    return 2 * (odds / odds)


def test_each_operation_has_its_text_and_value():
    operations = operations_of(ratio, np.float32([0, 100]))
    assert [op.text for op in operations] == ["v1 = exp(x)", "v2 = div(v1, v1)", "v3 = mul(2, v2)"]
    np.testing.assert_array_equal(operations[0].value, [1, np.inf])
    assert first_nan(operations) == 1


def test_the_button_runs_to_the_first_nan_or_to_the_end():
    controls, view = nan_stepper(ratio, [[0.0, 100.0], [0.0, 1.0]]).children
    choice, done, jump = controls.children
    assert "infinite" in view.value and "first NaN" not in view.value
    jump.click()
    assert done.value == 2 and "first NaN" in view.value and "NaN again" not in view.value
    choice.index = 1
    assert done.value == 1 and "[1, 2.72]" in view.value
    jump.click()
    assert done.value == 3 and "No operation gave a NaN" in view.value
