import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.random import fold_in, split

from jaxcourse.checks import Failure, Mistake, keys
from jaxcourse.checks.keys import Draws, make_key, over_keys

SHAPE = (3, 5)


def normal(key):
    return jax.random.normal(key, SHAPE)


def layers(up_key, down_key):
    return {"up": normal(up_key), "down": normal(down_key), "bias": np.zeros(5)}


def chained(key):
    key, first = split(key)
    key, second = split(key)
    return layers(first, second)


def failure_of(function, *mistakes, **options):
    with pytest.raises(Failure) as caught:
        over_keys(function, **options).independent(*mistakes)
    return caught.value


@pytest.fixture(autouse=True, params=["in a notebook", "in the grader"])
def place(request, monkeypatch):
    """The grader has a compilation cache, and there `over_keys` tries `vmap` first."""
    monkeypatch.setattr(keys, "_has_compilation_cache", lambda: request.param == "in the grader")
    return request.param


SOUND = {
    "split": lambda key: layers(*split(key)),
    "fold_in": lambda key: layers(fold_in(key, 0), fold_in(key, 1)),
    "chain": chained,
    "jitted": jax.jit(chained),
    "one draw, cut in two": lambda key: list(np.split(np.asarray(normal(key)), [1])),
    "a rare flag": lambda key: np.asarray(normal(key)) > 1.5,
    "a common flag": lambda key: np.asarray(normal(key)) < 1.5,
    "heavy tails": lambda key: 1 / np.asarray(normal(key)),
    "a key in the result": lambda key: (split(key)[0], normal(split(key)[1])),
}
REUSING = {
    "one key": lambda key: layers(key, key),
    "split and not used": lambda key: layers(split(key)[1], split(key)[1]),
    "split beside fold_in": lambda key: layers(split(key)[1], fold_in(key, 1)),
    "another shape": lambda key: {"up": normal(key), "down": jax.random.normal(key, (20, 9)).T},
    "another distribution": lambda key: {"up": normal(key), "down": jax.random.uniform(key, SHAPE)},
    "another sign and scale": lambda key: {"up": normal(key), "down": -9 * normal(key)},
    "two masks": lambda key: dict.fromkeys(["up", "down"], np.asarray(normal(key)) < 0.7),
}


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("scheme", SOUND)
def test_sound_schemes_pass(scheme, legacy):
    draws = over_keys(SOUND[scheme], legacy=legacy).independent()
    assert {len(leaf) for leaf in jax.tree.leaves(draws.value)} == {keys.KEY_COUNT}


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("scheme", REUSING)
def test_reuse_names_both_leaves(scheme, legacy):
    failure = failure_of(REUSING[scheme], legacy=legacy)
    assert failure.problem == "['down'] and ['up'] hold the same random numbers."
    assert failure.cause == keys.REUSED_KEY


@pytest.mark.parametrize("shape", [(4, 3, 5), (90, 3, 5), (2, 1, 1, 3, 5)])
def test_a_broadcast_draw_is_found_inside_one_leaf(shape):
    failure = failure_of(lambda key: np.broadcast_to(normal(key), shape))
    assert failure.cause == keys.SHARED_DRAW


def test_an_ignored_key_is_found_in_the_whole_and_in_one_leaf():
    assert failure_of(lambda key: chained(make_key(7))).cause == keys.IGNORED_KEY
    failure = failure_of(lambda key: layers(key, make_key(7)))
    assert failure.problem == "Different keys all gave the same ['down']."


def test_hidden_state_is_found_and_jit_does_not_hide_it():
    counter = itertools.count()

    def impure(key):
        return jnp.asarray(np.random.default_rng(next(counter)).normal(size=SHAPE))

    assert failure_of(impure).cause == keys.HIDDEN_STATE
    assert failure_of(jax.jit(impure)).cause == keys.IGNORED_KEY


def differs_when_traced(key):
    try:
        np.asarray(jax.random.key_data(key))
    except TypeError:
        return jnp.zeros(SHAPE)
    return normal(key)


@pytest.mark.parametrize("function", [normal, differs_when_traced])
def test_the_draws_are_those_of_plain_calls(function):
    plain = [normal(make_key(seed)) for seed in range(keys.KEY_COUNT)]
    np.testing.assert_allclose(over_keys(function).value, plain, rtol=1e-6)


def test_only_the_grader_draws_for_all_keys_at_once(place):
    calls = []
    over_keys(lambda key: calls.append(1) or normal(key))
    assert len(calls) == (4 if place == "in the grader" else keys.KEY_COUNT + 3)


def test_an_answer_that_compiles_in_every_call_is_not_called_for_every_key():
    calls = []

    def fresh_jit(key):
        calls.append(key)
        return jax.jit(lambda words: words + 1)(key)

    over_keys(fresh_jit, legacy=True).independent()
    assert len(calls) == 3


@pytest.mark.parametrize(
    ("function", "says"),
    [
        (lambda key: None, "got None"),
        (lambda key: {"w": "weights"}, "got a string"),
        (lambda key: np.zeros(1 + int(normal(key)[0, 0] > 0)), "changes with the key"),
        (lambda key: np.full(3, np.nan), "the same result"),
    ],
)
def test_malformed_results_get_a_plain_message(function, says):
    assert says in failure_of(function).problem


def test_the_answers_own_error_passes_through():
    with pytest.raises(ZeroDivisionError):
        over_keys(lambda key: 1 / 0)


def test_a_test_may_give_its_own_cause_and_the_picture_draws():
    failure = failure_of(REUSING["one key"], Mistake("Mine.", when=lambda got: "up" in got))
    assert failure.cause == "Mine."
    picture = failure.picture()
    assert picture._repr_png_()[0].startswith(b"\x89PNG")
    assert [text.get_text() for text in picture.figure.axes[0].texts][1:3] == ["1.0", "1.0"]


def test_false_alarms_stay_under_the_bound(monkeypatch):
    """The real bound is too small to observe, so the same formula is tried at one in five."""
    monkeypatch.setattr(keys, "FALSE_ALARM", 0.2)
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(200):
        try:
            Draws([rng.normal(size=(128, 9)), rng.random((128, 9)) < 0.2]).independent()
        except Failure:
            alarms += 1
    assert alarms < 0.2 * 200


def test_keys_are_made_without_compiling():
    with keys._compilations() as compiled:
        typed, legacy = make_key(3), make_key(3, legacy=True)
    assert not compiled
    assert np.array_equal(jax.random.key_data(typed), legacy)
