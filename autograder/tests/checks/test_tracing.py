import dataclasses
import functools
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxcourse.checks import Failure, array, check, sample
from jaxcourse.checks._probes import traces as trace_probe
from jaxcourse.checks.tracing import CAUSES, no_python_loop, quickly, watch_traces

X = array([1.0, 2.0, 3.0])


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class State:
    value: jax.Array
    name: str = dataclasses.field(metadata={"static": True})

    def __post_init__(self):
        pass


def identity(x, option=None):
    return x


def failure_of(run, limit=1):
    with watch_traces() as traces:
        run()
    with pytest.raises(Failure) as caught:
        traces.at_most(limit)
    return caught.value


def test_new_values_and_eager_operations_are_not_traces():
    with watch_traces() as traces:
        for value in (X, X + 1, np.ones(3, np.float32)):
            jax.jit(identity)(jnp.sin(value))
    assert traces.at_most(1).at_least_once().count == 1


@pytest.mark.parametrize(
    ("first", "second", "aspect", "words"),
    [
        ({"w": X}, {"w": X[:2]}, "shape", "`x['w']` changed from (3,) to (2,)"),
        (X, array([1, 2, 3]), "dtype", "from float32 to int32"),
        (0.0, array(1.0), "weak type", "from weak to not weak"),
        ([X], (X,), "structure", "structure of `x`"),
        ({"a": X}, {"b": X}, "structure", "structure of `x`"),
        ([None], [X], "structure", "structure of `x`"),
        ([State(X, "a")], [State(X, "b")], "static value", "from ('a',) to ('b',)"),
    ],
)
def test_names_what_changed(first, second, aspect, words):
    failure = failure_of(lambda: [jax.jit(identity)(value) for value in (first, second, first)])
    assert "`identity` was traced 2 times" in failure.problem
    assert failure.cause == CAUSES[aspect]
    assert words in failure.detail


def test_a_static_value_stays_out_of_the_hidden_message():
    jitted = jax.jit(identity, static_argnames="option")
    failure = failure_of(lambda: [jitted(X, option=rate) for rate in (0.25, 0.5, 0.75)])
    assert "`option` changed from 0.25 to 0.5" in failure.detail
    assert "0.25" not in failure.problem


@pytest.mark.parametrize(
    "answer",
    [
        lambda x: jax.jit(lambda y: y)(x),
        lambda x: jax.jit(functools.partial(identity, option=2))(x),
        lambda x: jax.jit(jax.vmap(identity))(x),
        lambda x: jax.jit(identity, static_argnums=1)(x, lambda: 0),
    ],
)
def test_a_new_function_outranks_a_shape_that_the_test_changed(answer):
    failure = failure_of(lambda: [answer(x) for x in (X, X[:2], X, X[:2])], limit=2)
    assert "traced 4 times" in failure.problem
    assert failure.cause == CAUSES["function"]


def test_sees_a_jitted_helper_and_gives_one_verdict_every_time():
    @jax.jit
    def step(total, x):
        return total + x.sum()

    def answer():
        return step(step(step(0.0, X), X), X)

    answer()
    first, second = failure_of(answer), failure_of(answer)
    assert str(first) == str(second)
    assert "weak type of `total`" in first.problem


def test_jit_of_a_jitted_function_is_one_trace():
    jitted = jax.jit(identity)
    jitted(X)
    with watch_traces() as traces:
        jax.jit(jitted)(X)
    assert traces.count == 1


def test_grad_and_vmap_alone_compile_nothing():
    with watch_traces() as traces:
        jax.vmap(jax.grad(identity))(X)
    with pytest.raises(Failure, match="never traced"):
        traces.at_least_once()


def test_an_error_passes_through_and_leaves_no_profiler():
    with pytest.raises(jax.errors.TracerBoolConversionError), watch_traces() as traces:
        jax.jit(lambda x: 1 if x else 0)(1.0)
    count = traces.count
    jax.jit(lambda x: x)(X)
    assert sys.getprofile() is None
    assert traces.count == count


def rows(n):
    return (sample(n, 3),)


def looped(xs):
    return jnp.stack([jnp.sin(x) for x in xs])


def scanned(xs):
    return jax.lax.scan(lambda total, x: (total + x, total), jnp.zeros(3), xs)[1]


def while_looped(xs):
    return jax.lax.while_loop(lambda i: i < len(xs), lambda i: i + 1, 0)


@pytest.mark.parametrize("answer", [looped, jax.jit(looped), lambda xs: jnp.stack(list(xs))])
def test_finds_an_unrolled_loop(answer):
    with pytest.raises(Failure, match="Python loop is unrolled"):
        no_python_loop(answer, rows)


@pytest.mark.parametrize(
    ("answer", "wrong_for"),
    [
        (jax.vmap(jnp.sin), "scan"),
        (lambda xs: sum(xs[:, column] for column in range(3)), "scan"),
        (lambda xs: jax.lax.associative_scan(jnp.add, xs), "scan"),
        (scanned, "vmap"),
        (jax.jit(scanned), "vmap"),
        (lambda xs: jax.lax.map(jnp.sin, xs), "vmap"),
    ],
)
def test_requires_or_rules_out_a_scan(answer, wrong_for):
    for use in {"vmap", "scan", "either"} - {wrong_for}:
        no_python_loop(answer, rows, use=use)
    with pytest.raises(Failure, match="no scan" if wrong_for == "scan" else "one after another"):
        no_python_loop(answer, rows, use=wrong_for)


def test_a_while_loop_is_no_vmap():
    with pytest.raises(Failure, match="one after another"):
        no_python_loop(while_looped, rows, use="vmap")


def test_the_length_may_be_a_static_argument():
    def power(x, n):
        return functools.reduce(jnp.multiply, [x] * n)

    with pytest.raises(Failure, match="unrolled"):
        no_python_loop(power, lambda n: (X, n), static=[1])


@pytest.mark.parametrize("change", ["renames the event", "drops the listeners"])
def test_an_answer_is_not_blamed_when_jax_hides_its_traces(change, monkeypatch, request, capsys):
    if change == "renames the event":
        monkeypatch.setattr(trace_probe, "_TRACE_EVENT", "/jax/an/older/name")
    else:
        monkeypatch.delattr(jax.monitoring, "register_scalar_listener")
    trace_probe.can_record.cache_clear()
    request.addfinalizer(trace_probe.can_record.cache_clear)

    @check("identity", "is compiled once")
    def _():
        with watch_traces() as traces:
            jax.jit(identity)(X)
        traces.at_least_once().at_most(1)

    assert "no fault of your code" in " ".join(capsys.readouterr().out.split())


def test_the_installed_jax_shows_its_traces():
    assert trace_probe.can_record()


def test_quickly_traces_what_it_can_and_runs_the_rest_plainly():
    assert quickly(lambda x: isinstance(x, jax.core.Tracer), X)
    assert quickly(lambda x: float(x[1]), X) == 2.0
    with pytest.raises(ZeroDivisionError):
        quickly(lambda x: 1 / 0, X)
