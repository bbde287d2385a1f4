import subprocess
import sys

import numpy as np
import pytest

from jaxcourse.checks import Failure, array, sample
from jaxcourse.checks.keys import make_key
from jaxcourse.checks.state import state_of


def model(mean=0.0, var=1.0, first=2.0, tenth=3.0):
    layers = {"1": {"w": array([first])}, "10": {"w": array([tenth])}}
    norm = {"mean": array([mean]), "var": array([var])}
    return {"norm": norm, "layers": layers, "key": make_key(), "activation": abs}


def test_sound_training_and_evaluation_pass():
    before = state_of(model())
    before.statistics_updated(model(mean=0.1, var=0.9)).statistics_kept(model(first=5.0))
    before.stays_frozen(model(tenth=4.0), ["layers.1", "key"])


def test_a_statistic_that_did_not_update_is_named():
    with pytest.raises(Failure, match="did not update: `norm.var`"):
        state_of(model()).statistics_updated(model(mean=0.1))


def test_a_statistic_that_moved_in_evaluation_is_named():
    with pytest.raises(Failure, match="changed in evaluation: `norm.mean`"):
        state_of(model()).statistics_kept(model(mean=1e-9))


@pytest.mark.parametrize("moved", [2.000001, np.nan])
def test_a_frozen_parameter_that_moved_is_named(moved):
    with pytest.raises(Failure, match="`layers.1.w` moved"):
        state_of(model()).stays_frozen(model(first=moved), ["layers"])


def test_a_lost_array_fails_the_answer_and_a_misspelt_part_the_test():
    with pytest.raises(Failure, match="lost its array `norm.mean`"):
        state_of(model()).statistics_kept(None)
    with pytest.raises(LookupError, match="No array is called 'layer'"):
        state_of(model()).stays_frozen(model(), ["layer"])


@pytest.mark.slow
def test_it_sees_an_nnx_module_change_in_place_but_not_under_plain_jit():
    import jax
    from flax import nnx

    norm, x = nnx.BatchNorm(2, rngs=nnx.Rngs(0)), array(sample(3, 2))
    before = state_of(norm)
    assert set(before.arrays) == {"bias", "mean", "scale", "var"}
    jax.jit(lambda norm: norm(x))(norm)
    with pytest.raises(Failure, match="did not update"):
        before.statistics_updated(norm)
    nnx.jit(lambda norm: norm(x))(norm)
    before.statistics_updated(norm).stays_frozen(norm, ["scale"])


@pytest.mark.slow
def test_the_instruments_load_no_model_library():
    code = (
        "import sys, jaxcourse.checks.state, jaxcourse.checks.sharding\n"
        "sys.exit(bool({'flax', 'equinox', 'orbax', 'matplotlib'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
