"""Run by test_eight_devices.py, or by hand with JAX_NUM_CPU_DEVICES=8."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P

from jaxcourse.checks import Failure, sample
from jaxcourse.checks.devices import cpu_mesh
from jaxcourse.checks.keys import make_key
from jaxcourse.checks.sharding import (
    is_placed,
    not_scaled_by_devices,
    place,
    run_on,
    shards_differ,
)
from jaxcourse.checks.sharding_errors import sharding_errors

MESH = cpu_mesh(data=4, model=2)
TABLE = sample(8, 6)
ROWS = place(MESH, TABLE, "data")


def mapped(function, in_specs=P("data"), out_specs=P()):  # noqa: B008
    return jax.shard_map(function, mesh=MESH, in_specs=in_specs, out_specs=out_specs)


def test_equal_placements_pass_however_they_are_spelled():
    tree = {"a": [ROWS, place(MESH, TABLE, ("data",), None)], "b": place(MESH, TABLE, None, None)}
    is_placed(tree, MESH, {"a": P("data"), "b": P()})


@pytest.mark.parametrize(
    ("leaf", "spec", "words"),
    [
        (TABLE, P("data"), "is on no device"),
        (jnp.asarray(TABLE), P(), "on device 0 alone"),
        (place(MESH, TABLE), P("data"), "Every device holds a whole copy"),
        (ROWS, P(), "should hold a whole copy"),
        (place(MESH, TABLE, "model"), P("data"), "along other axes"),
    ],
)
def test_a_misplaced_array_is_named(leaf, spec, words):
    with pytest.raises(Failure, match=words) as caught:
        is_placed({"fine": ROWS, "w": leaf}, MESH, {"fine": P("data"), "w": spec})
    assert "['w']" in str(caught.value)


def test_the_picture_shows_both_placements():
    with pytest.raises(Failure) as caught:
        is_placed(ROWS, MESH, P(None, "model"))
    expected, yours = caught.value.picture().text.split("Yours")
    assert "[0:8, 3:6] on devices 1, 3, 5, 7" in expected
    assert "[2:4, 0:6] on devices 2, 3" in yours


def test_a_sum_sends_one_all_reduce():
    run = run_on(MESH, lambda x, axis: x.sum(axis), ROWS, 0).gives(TABLE.sum(0))
    run.sends_only("all-reduce", numbers=6)
    with pytest.raises(Failure, match="more numbers than they need.*all-reduce of 6 numbers"):
        run.sends_only("all-reduce", numbers=5)
    with pytest.raises(Failure, match="need to exchange nothing"):
        run.sends_only(None)
    with pytest.raises(Failure, match="does not use"):
        run.uses_shard_map()


def test_collectives_that_the_compiler_joins_are_all_counted():
    both = mapped(lambda x: jax.lax.psum((x.sum(0), x.max()), "data"))
    run = run_on(MESH, both, ROWS).uses_shard_map()
    assert sum(found.numbers for found in run.collectives) == 7


def test_gathering_first_gives_the_right_value_and_fails():
    run = run_on(MESH, lambda x: jax.reshard(x, P()).sum(0), ROWS).gives(TABLE.sum(0))
    with pytest.raises(Failure, match="all-gather of 48 numbers.*should keep apart"):
        run.sends_only("all-reduce")


def test_only_a_factor_that_is_a_number_of_devices_is_blamed_on_them():
    def loss(w, x):
        return jnp.mean(x @ w)

    recipe = mapped(lambda w, x: jax.lax.pmean(jax.grad(loss)(w, x), "data"), (P(), P("data")))
    gradient = run_on(MESH, recipe, place(MESH, sample(6)), ROWS).value
    with pytest.raises(Failure, match="4 times too large"):
        not_scaled_by_devices(gradient, TABLE.mean(0), MESH)
    for other in (TABLE, 3 * TABLE, TABLE.T, None):
        not_scaled_by_devices(other, TABLE, MESH)
    not_scaled_by_devices(0 * TABLE, 0 * TABLE, MESH)


def test_blocks_that_share_a_key_are_found_and_copies_are_not():
    def noise(own):
        draw = mapped(lambda key: jax.random.normal(own(key), (3,)), P(), P("data"))
        return run_on(MESH, draw, place(MESH, make_key())).value

    shards_differ(noise(lambda key: jax.random.fold_in(key, jax.lax.axis_index("data"))))
    with pytest.raises(Failure, match="Devices 0 and 2 drew the same"):
        shards_differ(noise(lambda key: key))


@pytest.mark.parametrize(
    ("faulty", "words"),
    [
        (lambda x: x.T @ x, "give `out_sharding`"),
        (lambda x: x @ x.T, "only once"),
        (lambda x: x[1:], "picks entries"),
        (lambda x: jax.reshard(x, P(None, "data")), "divides its length"),
        (mapped(lambda x: x, P()), "It moves nothing"),
        (mapped(jnp.sum), "promises"),
        (mapped(jnp.sum, out_specs=P("data")), "more entries"),
        (lambda x: jax.lax.psum(x, "data"), "only inside"),
        (mapped(lambda x: jax.lax.psum(x, ("data", "model"))), "not split"),
    ],
)
def test_each_of_jaxs_errors_has_one_cause(faulty, words):
    with pytest.raises(Exception) as caught:  # noqa: B017
        run_on(MESH, faulty, ROWS)
    failure = Failure("", error=caught.value)
    (cause,) = [mistake.cause for mistake in sharding_errors() if mistake.explains(failure)]
    assert words in cause


def test_another_error_has_none():
    with pytest.raises(TypeError) as caught:
        run_on(MESH, lambda x: x @ np.ones(5), ROWS)
    assert Failure("", error=caught.value).diagnose(sharding_errors()).cause is None
