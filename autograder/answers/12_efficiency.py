"""Known right and wrong answers to the exercises of 12_efficiency.

A helper holds a sound answer, and each of its keywords lets one mistake change one part of it.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import stop_gradient

from jaxcourse.authoring.marks import right, wrong


def _norm(tree):
    return jnp.linalg.norm(jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(tree)]))


def _reported(loss_fn, params, batch, rate, norm=_norm):
    (loss, extras), grads = jax.value_and_grad(loss_fn, has_aux=True)(params, batch)
    new = jax.tree.map(lambda p, g: p - rate * g, params, grads)
    return new, extras | {"loss": loss, "grad_norm": norm(grads)}


@right("step_with_metrics")
def by_one_vector(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate)


@right("step_with_metrics")
def by_vjp(loss_fn, params, batch, rate):
    loss, pull_back, extras = jax.vjp(lambda p: loss_fn(p, batch), params, has_aux=True)
    (grads,) = pull_back(jnp.ones_like(loss))
    new = jax.tree.map(lambda p, g: p - rate * g, params, grads)
    return new, dict(extras, loss=loss, grad_norm=_norm(grads))


@wrong(
    "step_with_metrics",
    cause="`loss_fn` returns a tuple, and `grad` wants a scalar. `has_aux=True` says that "
    "only the first entry is the loss.",
)
def no_has_aux(loss_fn, params, batch, rate):
    return jax.value_and_grad(loss_fn)(params, batch)


@wrong(
    "step_with_metrics",
    cause="The result has two entries, the first of which is a pair: `(loss, extras), grads`.",
)
def unpacks_three(loss_fn, params, batch, rate):
    loss, extras, grads = jax.value_and_grad(loss_fn, has_aux=True)(params, batch)
    return grads, extras | {"loss": loss}


@wrong("step_with_metrics", cause='`"grad_norm"` is the sum of the squares. Take its root.')
def squared_norm(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(g) ** 2)


@wrong(
    "step_with_metrics",
    cause='`"grad_norm"` adds up the norms of the leaves. Add up their squares, and take one root.',
)
def sum_of_norms(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: sum(map(_norm, jax.tree.leaves(g))))


@wrong(
    "step_with_metrics",
    cause='`"grad_norm"` includes the rate. It is the norm of the gradient itself.',
)
def norm_of_the_update(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: rate * _norm(g))


@wrong(
    "step_with_metrics", cause='`"grad_norm"` is the norm of the parameters, not of the gradient.'
)
def norm_of_the_params(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(params))


@wrong("step_with_metrics", cause="The step goes uphill. Subtract the gradient.")
def climbs(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, -rate)


@wrong("step_with_metrics", cause="The whole gradient is subtracted. Multiply it by `rate`.")
def ignores_the_rate(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, 1.0)


@wrong("step_with_metrics", cause="The parameters come back unchanged. Return the updated tree.")
def returns_old_params(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, 0.0)


@wrong("step_with_metrics", cause="The entries of `extras` are missing from the metrics.")
def drops_the_extras(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, {name: metrics[name] for name in ("loss", "grad_norm")}


@wrong(
    "step_with_metrics",
    cause='`extras` is nested inside the metrics. Its entries belong beside `"loss"`.',
)
def nests_the_extras(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, {name: metrics.pop(name) for name in ("loss", "grad_norm")} | {"extras": metrics}


@wrong(
    "step_with_metrics",
    cause="The metrics describe the parameters after the step. Use those from the pass that "
    "gave the gradient.",
)
def reports_afterwards(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    loss, extras = loss_fn(new, batch)
    return new, metrics | extras | {"loss": loss}


@wrong("step_with_metrics", says="can give the loss, the extras and the gradient")
def second_pass(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, metrics | {"loss": loss_fn(params, batch)[0]}


ROOT_PLUS_A_LITTLE = (
    "The norm of a tiny gradient is too large, as it is when a small number is added or "
    "sets a floor. Nothing is divided here, so none is needed."
)


@wrong("step_with_metrics", cause=ROOT_PLUS_A_LITTLE)
def root_plus_1e_6(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: jnp.sqrt(_norm(g) ** 2 + 1e-6))


@wrong("step_with_metrics", cause=ROOT_PLUS_A_LITTLE)
def root_plus_1e_8(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: jnp.sqrt(_norm(g) ** 2 + 1e-8))


@wrong("step_with_metrics", cause=ROOT_PLUS_A_LITTLE)
def root_plus_1e_12(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: jnp.sqrt(_norm(g) ** 2 + 1e-12))


@wrong("step_with_metrics", cause=ROOT_PLUS_A_LITTLE)
def norm_plus_1e_6(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(g) + 1e-6)


@wrong("step_with_metrics", cause=ROOT_PLUS_A_LITTLE)
def norm_plus_1e_8(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(g) + 1e-8)


@wrong(
    "step_with_metrics",
    cause="For a matrix, `ord=2` is the largest singular value. Add up the squares of all its "
    "entries.",
)
def spectral_norms(loss_fn, params, batch, rate):
    return _reported(
        loss_fn,
        params,
        batch,
        rate,
        lambda g: _norm([jnp.linalg.norm(jnp.atleast_1d(leaf), 2) for leaf in jax.tree.leaves(g)]),
    )


@wrong("step_with_metrics", cause="The squares are averaged for the norm. Add them up.")
def mean_of_squares(loss_fn, params, batch, rate):
    return _reported(
        loss_fn,
        params,
        batch,
        rate,
        lambda g: jnp.sqrt(sum((leaf**2).mean() for leaf in jax.tree.leaves(g))),
    )


@wrong(
    "step_with_metrics",
    cause="The entries of a leaf are added up before they are squared. Square them first.",
)
def squares_the_sums(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(jax.tree.map(jnp.sum, g)))


FIRST_LEAF_ONLY = "The norm covers one leaf only. It covers the whole gradient."


@wrong("step_with_metrics", cause=FIRST_LEAF_ONLY)
def first_leaf_only(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(jax.tree.leaves(g)[0]))


@wrong("step_with_metrics", cause=FIRST_LEAF_ONLY)
def last_leaf_only(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _norm(jax.tree.leaves(g)[-1]))


@wrong("step_with_metrics", cause="The entries of `extras` are averaged. Pass them on as they are.")
def averages_the_extras(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, jax.tree.map(jnp.mean, metrics)


@wrong(
    "step_with_metrics",
    cause="An integer in `extras` has become a float. Pass the entries on as they are.",
)
def casts_the_extras(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, jax.tree.map(jnp.float32, metrics)


FIXED_RATE = "The step has a fixed size. Use the argument `rate`."


@wrong("step_with_metrics", cause=FIXED_RATE)
def fixed_rate(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, 0.1)


@wrong("step_with_metrics", cause=FIXED_RATE)
def another_fixed_rate(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, 0.01)


def _entries(tree):
    return jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(tree)])


def _leaf_norms(tree):
    return jnp.stack([_norm(leaf) for leaf in jax.tree.leaves(tree)])


@wrong("step_with_metrics", cause='`"grad_norm"` adds up the absolute entries. Add up squares.')
def sum_of_absolute_entries(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: abs(_entries(g)).sum())


@wrong("step_with_metrics", cause='`"grad_norm"` is the largest entry. All the squares count.')
def largest_slope(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: abs(_entries(g)).max())


@wrong(
    "step_with_metrics",
    cause='`"grad_norm"` averages the leaves\' norms. Add up their squares, and take one root.',
)
def mean_of_norms(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: _leaf_norms(g).mean())


@wrong(
    "step_with_metrics",
    cause="The norms of the leaves are added up under the root. Add up their squares.",
)
def root_of_the_norms(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: jnp.sqrt(_leaf_norms(g).sum()))


@wrong("step_with_metrics", cause="The squares are averaged for the norm. Add them up.")
def mean_of_all_squares(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, lambda g: jnp.sqrt((_entries(g) ** 2).mean()))


@wrong(
    "step_with_metrics",
    cause='`"grad_norm"` holds a norm for each leaf. It is one number for the whole gradient.',
)
def norm_for_each_leaf(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate, partial(jax.tree.map, _norm))


@wrong(
    "step_with_metrics",
    cause='`"grad_norm"` is the norm of the new parameters, not of the gradient.',
)
def norm_of_the_new_params(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, metrics | {"grad_norm": _norm(new)}


@wrong(
    "step_with_metrics",
    cause='`"loss"` is that of the new parameters. Use the one that came with the gradient.',
)
def loss_after_the_step(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, metrics | {"loss": loss_fn(new, batch)[0]}


@wrong("step_with_metrics", cause='The metrics lack the entry `"loss"`.')
def drops_the_loss(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, {name: value for name, value in metrics.items() if name != "loss"}


@wrong(
    "step_with_metrics",
    cause="The metrics are None. `dict.update` changes its dict, and returns nothing.",
)
def result_of_update(loss_fn, params, batch, rate):
    new, metrics = _reported(loss_fn, params, batch, rate)
    return new, {}.update(metrics)


@wrong("step_with_metrics", cause="The two results are swapped. Return the parameters first.")
def metrics_first(loss_fn, params, batch, rate):
    return _reported(loss_fn, params, batch, rate)[::-1]


@wrong(
    "step_with_metrics",
    cause="The parameters and the gradient have changed places in the update. `jax.tree.map` "
    "passes the leaves in the order of its trees.",
)
def swaps_the_trees(loss_fn, params, batch, rate):
    (loss, extras), grads = jax.value_and_grad(loss_fn, has_aux=True)(params, batch)
    new = jax.tree.map(lambda p, g: p - rate * g, grads, params)
    return new, extras | {"loss": loss, "grad_norm": _norm(grads)}


def _td(
    params,
    value_fn,
    states,
    rewards,
    next_states,
    gamma,
    now=lambda v: v,
    later=stop_gradient,
    reduce=lambda e: (e**2).mean(),
):
    return reduce(
        now(value_fn(params, states)) - rewards - gamma * later(value_fn(params, next_states))
    )


@right("td_loss")
def by_stopping_the_next_values(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma)


@right("td_loss")
def by_frozen_params(params, value_fn, states, rewards, next_states, gamma):
    errors = (
        rewards + gamma * value_fn(stop_gradient(params), next_states) - value_fn(params, states)
    )
    return errors @ errors / len(errors)


@wrong(
    "td_loss",
    cause="The loss is right, but the gradient flows through the targets too. Use the result "
    "of `stop_gradient` on them; stopping `next_states` alone leaves the path from "
    "`params` open.",
)
def moves_the_targets(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma, later=lambda v: v)


@wrong(
    "td_loss",
    cause="The gradient flows through the targets, and not through the prediction. It is the "
    "other way round.",
)
def stops_the_prediction(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma, stop_gradient, lambda v: v)


@wrong(
    "td_loss",
    cause="The gradient is 0: the path through the prediction is cut too. Stop the targets only.",
)
def stops_everything(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma, stop_gradient)


@wrong("td_loss", cause="This is the sum of the squared differences. Take their mean.")
def sums_the_errors(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma, reduce=lambda e: (e**2).sum())


@wrong(
    "td_loss",
    cause="This is half the mean squared difference. There is no factor of one half here.",
)
def halves_the_loss(params, value_fn, states, rewards, next_states, gamma):
    return _td(
        params, value_fn, states, rewards, next_states, gamma, reduce=lambda e: (e**2).mean() / 2
    )


@wrong("td_loss", cause="This is the mean absolute difference. Square the differences.")
def absolute_errors(params, value_fn, states, rewards, next_states, gamma):
    return _td(
        params, value_fn, states, rewards, next_states, gamma, reduce=lambda e: abs(e).mean()
    )


@wrong("td_loss", cause="The differences are averaged before they are squared. Square them first.")
def squares_the_mean(params, value_fn, states, rewards, next_states, gamma):
    return _td(
        params, value_fn, states, rewards, next_states, gamma, reduce=lambda e: e.mean() ** 2
    )


@wrong("td_loss", cause="The next values are not multiplied by `gamma`.")
def no_gamma(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, 1.0)


@wrong("td_loss", cause="The rewards are multiplied by `gamma` too. Only the next values are.")
def discounts_the_rewards(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, gamma * rewards, next_states, gamma)


@wrong(
    "td_loss", cause="`states` and `next_states` are swapped. The targets come from `next_states`."
)
def swaps_the_states(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, next_states, rewards, states, gamma)


FIXED_GAMMA = "The discount is a fixed number. Use the argument `gamma`."


@wrong("td_loss", cause=FIXED_GAMMA)
def fixed_gamma(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, 0.99)


@wrong("td_loss", cause=FIXED_GAMMA)
def another_fixed_gamma(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, 0.9)


@wrong(
    "td_loss",
    cause="Large differences count less than their squares, as in a Huber loss. Square them all.",
)
def huber_loss(params, value_fn, states, rewards, next_states, gamma):
    return _td(
        params,
        value_fn,
        states,
        rewards,
        next_states,
        gamma,
        reduce=lambda e: jnp.where(abs(e) < 1, e**2 / 2, abs(e) - 0.5).mean(),
    )


@wrong("td_loss", cause="This is the root of the mean squared difference. Take no root.")
def root_of_the_mean(params, value_fn, states, rewards, next_states, gamma):
    return _td(
        params,
        value_fn,
        states,
        rewards,
        next_states,
        gamma,
        reduce=lambda e: jnp.sqrt((e**2).mean()),
    )


@wrong(
    "td_loss",
    cause="The discounted next value is subtracted from the reward. The target is their sum, so "
    "mind the brackets.",
)
def subtracts_the_next_value(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, -gamma)


@wrong("td_loss", cause="The rewards are missing from the targets.")
def no_rewards(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, 0.0, next_states, gamma)


@wrong("td_loss", cause="The targets come from the values of `states`. Use `next_states`.")
def same_states_twice(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, states, gamma)


@wrong(
    "td_loss",
    cause="Every value is compared with every target: a column is broadcast against a row. Keep "
    "all shapes `(n,)`.",
)
def all_pairs(params, value_fn, states, rewards, next_states, gamma):
    targets = stop_gradient(rewards + gamma * value_fn(params, next_states))
    return ((value_fn(params, states)[:, None] - targets) ** 2).mean()


@wrong(
    "td_loss", cause="The targets use the largest next value of the batch. Each state has its own."
)
def largest_next_value(params, value_fn, states, rewards, next_states, gamma):
    return _td(
        params,
        value_fn,
        states,
        rewards,
        next_states,
        gamma,
        later=lambda v: stop_gradient(v.max()),
    )


@wrong("td_loss", cause="There is a squared difference for each state. Return their mean.")
def no_mean(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma, reduce=jnp.square)


@wrong("td_loss", cause="This is the norm of the differences. Take the mean of their squares.")
def norm_of_the_errors(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, gamma, reduce=_norm)


@wrong(
    "td_loss",
    cause="Every value is compared with every reward: a column is broadcast against a row. Keep "
    "all shapes `(n,)`.",
)
def rewards_as_a_column(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards[:, None], next_states, gamma)


@wrong("td_loss", cause="`gamma` multiplies the rewards. It belongs to the next values.")
def discounts_the_wrong_term(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, gamma * rewards, next_states, 1.0)


@wrong("td_loss", cause="The next values are multiplied by `1 - gamma`. Multiply by `gamma`.")
def one_minus_gamma(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, rewards, next_states, 1 - gamma)


@wrong("td_loss", cause="The rewards are subtracted in the targets. Add them.")
def subtracts_the_rewards(params, value_fn, states, rewards, next_states, gamma):
    return _td(params, value_fn, states, -rewards, next_states, gamma)


@wrong(
    "td_loss",
    cause="The loss is right, and its gradient is half of what it should be. Is one factor of "
    "the square stopped? Stop only the targets.",
)
def stops_one_factor(params, value_fn, states, rewards, next_states, gamma):
    targets = jax.lax.stop_gradient(rewards + gamma * value_fn(params, next_states))
    error = value_fn(params, states) - targets
    return (error * jax.lax.stop_gradient(error)).mean()


@wrong(
    "td_loss",
    cause="The targets use `next_states` themselves. Put them through `value_fn` first.",
)
def next_states_as_values(params, value_fn, states, rewards, next_states, gamma):
    return ((value_fn(params, states) - rewards - gamma * next_states) ** 2).mean()


def _through(smooth, exact):
    return smooth + stop_gradient(exact - smooth)


def _grid(x, step, limit, snap=jnp.round):
    return step * snap(jnp.clip(x, -limit, limit) / step)


@right("quantize")
def by_a_zero_with_a_slope(x, step, limit):
    return stop_gradient(_grid(x, step, limit)) + (abs(x) < limit) * (x - stop_gradient(x))


@right("quantize")
def by_a_custom_rule(x, step, limit):
    snap = jax.custom_vjp(lambda x: jnp.round(x))
    snap.defvjp(lambda x: (jnp.round(x), None), lambda _, g: (g,))
    return _grid(x, step, limit, snap)


@wrong(
    "quantize",
    cause="The slope is 0 everywhere, as that of rounding is. The gradient needs a path that "
    "goes round the rounding.",
)
def plain_rounding(x, step, limit):
    return _grid(x, step, limit)


@wrong(
    "quantize",
    cause="The slope is 1 outside the limits too. Let the gradient see the clipping, and hide "
    "only the rounding.",
)
def straight_everywhere(x, step, limit):
    return stop_gradient(_grid(x, step, limit)) + (x - stop_gradient(x))


@wrong(
    "quantize",
    cause="A huge entry comes out wrong: `x + (result - x)` loses the result's digits when "
    "`x` is huge, and its slope is 1 there too. Add the correction to the clipped "
    "value.",
)
def corrects_x_itself(x, step, limit):
    return _through(x, _grid(x, step, limit))


@wrong(
    "quantize",
    cause="Entries that round to the limit get half the slope, which is what `clip` gives "
    "exactly at its bound. Clip before you round.",
)
def clips_after_rounding(x, step, limit):
    return jnp.clip(_through(x, step * jnp.round(x / step)), -limit, limit)


@wrong(
    "quantize",
    cause="An entry inside the limits that rounds to the limit gets no slope. The slope "
    "depends on `x`, not on the result.",
)
def masks_by_the_result(x, step, limit):
    exact = stop_gradient(_grid(x, step, limit))
    return exact + (abs(exact) < limit) * (x - stop_gradient(x))


@wrong("quantize", cause="Entries below `-limit` still have the slope 1. Both sides are clipped.")
def masks_one_side(x, step, limit):
    return stop_gradient(_grid(x, step, limit)) + (x < limit) * (x - stop_gradient(x))


@wrong(
    "quantize",
    cause="The slope inside the limits is `step`, not 1. The gradient must see the division "
    "by `step` as well as the multiplication, or neither.",
)
def slope_is_the_step(x, step, limit):
    clipped = jnp.clip(x, -limit, limit)
    return step * _through(clipped, jnp.round(clipped / step))


@wrong("quantize", cause="The entries are rounded down. Round to the nearest multiple.")
def rounds_down(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, step, limit, jnp.floor))


@wrong("quantize", cause="The entries are cut towards 0. Round to the nearest multiple.")
def rounds_towards_zero(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, step, limit, jnp.trunc))


@wrong("quantize", cause="The entries are rounded to whole numbers. Round to multiples of `step`.")
def whole_numbers(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, 1.0, limit))


@wrong("quantize", cause="This is the number of steps. Multiply by `step` again after rounding.")
def counts_the_steps(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, step, limit) / step)


@wrong("quantize", cause="Entries beyond the limits are not clipped.")
def never_limits(x, step, limit):
    return _through(x, _grid(x, step, jnp.inf))


@wrong(
    "quantize",
    cause="The result is clipped, but not rounded. The rounded value belongs inside "
    "`stop_gradient`, with a plus sign.",
)
def roles_swapped(x, step, limit):
    return _through(_grid(x, step, limit), jnp.clip(x, -limit, limit))


@wrong(
    "quantize",
    cause="Negative entries are rounded the wrong way: a cast to an integer cuts towards 0, so "
    "adding 0.5 works only above 0. Use `jnp.round`.",
)
def adds_a_half(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, step, limit, lambda v: jnp.trunc(v + 0.5)))


@wrong("quantize", cause="The entries are rounded up. Round to the nearest multiple.")
def rounds_up(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, step, limit, jnp.ceil))


INT8_STEPS = (
    "The number of steps is held in an integer type, and does not fit in it. Keep it a float."
)


@wrong("quantize", cause=INT8_STEPS)
def int8_steps(x, step, limit):
    return _through(
        jnp.clip(x, -limit, limit), _grid(x, step, limit, lambda v: jnp.int8(v.round()))
    )


@wrong("quantize", cause=INT8_STEPS)
def int16_steps(x, step, limit):
    return _through(
        jnp.clip(x, -limit, limit), _grid(x, step, limit, lambda v: jnp.int16(v.round()))
    )


STEP_PLUS_A_LITTLE = (
    "With a tiny `step` the result is off, as it is when a small number is added to "
    "`step` or sets a floor for it. Divide by `step` itself."
)


@wrong("quantize", cause=STEP_PLUS_A_LITTLE)
def step_plus_1e_8(x, step, limit):
    return _through(
        jnp.clip(x, -limit, limit),
        _grid(x, step, limit, lambda v: jnp.round(v * step / (step + 1e-8))),
    )


@wrong("quantize", cause=STEP_PLUS_A_LITTLE)
def step_plus_1e_12(x, step, limit):
    return _through(
        jnp.clip(x, -limit, limit),
        _grid(x, step, limit, lambda v: jnp.round(v * step / (step + 1e-12))),
    )


@wrong("quantize", cause=STEP_PLUS_A_LITTLE)
def floors_the_step(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, jnp.maximum(step, 1e-8), limit))


@wrong("quantize", cause="Entries below `-limit` are not clipped. Both sides are.")
def clips_the_top_only(x, step, limit):
    return _through(jnp.minimum(x, limit), _grid(jnp.minimum(x, limit), step, jnp.inf))


@wrong("quantize", cause="The slope is cut off at 1, and not at `limit`.")
def slope_up_to_one(x, step, limit):
    return stop_gradient(_grid(x, step, limit)) + (abs(x) < 1) * (x - stop_gradient(x))


def _with_slope(x, value, slope):
    return stop_gradient(value) + stop_gradient(slope) * (x - stop_gradient(x))


@right("quantize")
def by_rounding_first(x, step, limit):
    return _with_slope(x, jnp.clip(step * jnp.floor(x / step + 0.5), -limit, limit), abs(x) < limit)


@wrong("quantize", cause=INT8_STEPS)
def int32_steps(x, step, limit):
    return _through(
        jnp.clip(x, -limit, limit), _grid(x, step, limit, lambda v: jnp.int32(v.round()))
    )


@wrong(
    "quantize",
    cause="The slope inside the limits is `1 / step`, not 1. The gradient must see the "
    "multiplication by `step` as well as the division, or neither.",
)
def slope_is_one_over_step(x, step, limit):
    return _through(jnp.clip(x, -limit, limit) / step, _grid(x, step, limit))


@wrong(
    "quantize",
    cause="The slope at exactly 0 is 0, as that of `sign(x) * abs(x)` is. It must be 1 there too.",
)
def by_sign_and_size(x, step, limit):
    return _through(jnp.sign(x) * jnp.minimum(abs(x), limit), _grid(x, step, limit))


@wrong(
    "quantize",
    cause="An entry just outside the limits still has a slope, since it rounds to the limit. The "
    "slope depends on `x`, not on the rounded value.",
)
def masks_by_the_rounded_value(x, step, limit):
    return _with_slope(x, _grid(x, step, limit), abs(_grid(x, step, jnp.inf)) <= limit)


@wrong("quantize", cause="The slopes are the wrong way round: 1 inside the limits, and 0 outside.")
def slope_outside_only(x, step, limit):
    return _with_slope(x, _grid(x, step, limit), abs(x) > limit)


@wrong("quantize", cause="The slope inside the limits is -1. Check the signs of the correction.")
def negative_slope(x, step, limit):
    return _with_slope(x, _grid(x, step, limit), -1.0 * (abs(x) < limit))


@wrong(
    "quantize",
    cause="The arriving gradient is itself clipped to the limits. Pass it on unchanged where `x` "
    "is inside them, and drop it elsewhere.",
)
def clips_the_gradient(x, step, limit):
    f = jax.custom_vjp(lambda x, step, limit: _grid(x, step, limit))
    f.defvjp(lambda *args: (_grid(*args), args[2]), lambda m, g: (jnp.clip(g, -m, m), None, None))
    return f(x, step, limit)


@wrong(
    "quantize",
    cause="The correction has the wrong sign, so entries move away from the nearest multiple. It "
    "is the rounded value minus the unrounded one.",
)
def reverses_the_correction(x, step, limit):
    clipped = jnp.clip(x, -limit, limit)
    return clipped + stop_gradient(clipped - _grid(x, step, limit))


@wrong(
    "quantize",
    cause="The rounded value is added to the unrounded one. Add only the difference between them.",
)
def adds_both_values(x, step, limit):
    return jnp.clip(x, -limit, limit) + stop_gradient(_grid(x, step, limit))


@wrong("quantize", cause="Entries beyond the limits become 0. They become the nearer limit.")
def masks_the_value(x, step, limit):
    return _through(x, _grid(x, step, jnp.inf)) * (abs(x) < limit)


@wrong("quantize", cause="Negative entries become 0. The range starts at `-limit`.")
def clips_at_zero(x, step, limit):
    return _through(jnp.clip(x, 0, limit), _grid(jnp.maximum(x, 0), step, limit))


@wrong(
    "quantize",
    cause="The range is too narrow or too wide by the factor `step`. `limit` bounds the value "
    "itself, not the number of steps.",
)
def limits_the_steps(x, step, limit):
    return _through(jnp.clip(x, -limit * step, limit * step), _grid(x, step, limit * step))


@wrong("quantize", cause="The top of the range is one step short. It is `limit` itself.")
def one_step_short(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), jnp.minimum(_grid(x, step, limit), limit - step))


@wrong(
    "quantize",
    cause="The entries are rounded to multiples of `1 / step`. Divide by `step` before rounding, "
    "and multiply after.",
)
def inverts_the_step(x, step, limit):
    return _through(jnp.clip(x, -limit, limit), _grid(x, 1 / step, limit))


def _with_rule(x, max_norm, rule, forward=lambda x, limit: x, pack=lambda g: (g, None)):
    f = jax.custom_vjp(forward)
    f.defvjp(lambda x, limit: (forward(x, limit), (x, limit)), lambda kept, g: pack(rule(g, *kept)))
    return f(x, max_norm)


def _shrunk(g, x, limit, norm=jnp.linalg.norm):
    return jnp.where(norm(g) > limit, g * limit / norm(g), g)


@right("clip_cotangent")
def by_where(x, max_norm):
    return _with_rule(x, max_norm, _shrunk)


@right("clip_cotangent")
def by_a_small_number(x, max_norm):
    def rule(g, x, limit):
        return g * jnp.minimum(1, limit / (jnp.sqrt((g**2).sum()) + 1e-30))

    return _with_rule(x, max_norm, rule, pack=lambda g: (g, jnp.zeros(())))


@wrong(
    "clip_cotangent",
    cause="Each entry is clipped by itself, which turns the cotangent. Scale all of it by one "
    "factor, from its norm.",
)
def clips_each_entry(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: jnp.clip(g, -limit, limit))


ALWAYS_RESCALES = (
    "A small cotangent is scaled up to `max_norm`. Leave it alone unless its norm is above that."
)


@wrong("clip_cotangent", cause=ALWAYS_RESCALES)
def always_rescales(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g * limit / jnp.linalg.norm(g))


@wrong("clip_cotangent", cause=ALWAYS_RESCALES)
def always_rescales_safely(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g * limit / (jnp.linalg.norm(g) + 1e-8))


@wrong(
    "clip_cotangent",
    cause="A cotangent of zeros becomes NaN, from 0 / 0. Do not divide by a norm of 0.",
)
def nan_at_zero(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g / _norm(g) * jnp.minimum(_norm(g), limit))


@wrong("clip_cotangent", cause="A large cotangent is scaled to the norm 1. Scale it to `max_norm`.")
def scales_to_one(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: jnp.where(_norm(g) > limit, g / _norm(g), g))


@wrong(
    "clip_cotangent", cause="The factor comes from the sum of the squares. The norm is its root."
)
def no_root(x, max_norm):
    return _with_rule(x, max_norm, partial(_shrunk, norm=lambda g: (g**2).sum()))


@wrong(
    "clip_cotangent", cause="The factor comes from the norm of `x`. Use the norm of the cotangent."
)
def norm_of_x(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / _norm(x)))


@wrong(
    "clip_cotangent",
    cause="Each row of a matrix is clipped by itself. Take one norm over all the entries.",
)
def norm_of_each_row(x, max_norm):
    return _with_rule(
        x, max_norm, partial(_shrunk, norm=partial(jnp.linalg.norm, axis=-1, keepdims=True))
    )


@wrong(
    "clip_cotangent", cause="For a matrix, `ord=2` is the largest singular value. Leave `ord` out."
)
def spectral_norm(x, max_norm):
    return _with_rule(x, max_norm, partial(_shrunk, norm=partial(jnp.linalg.norm, ord=2)))


@wrong(
    "clip_cotangent",
    cause="The cotangent passes through unclipped. The clipping belongs in the backward rule "
    "of a `custom_vjp`.",
)
def no_rule(x, max_norm):
    return x


CLIPS_THE_VALUE = "`x` itself is clipped. The value stays as it is, and only the cotangent changes."


@wrong("clip_cotangent", cause=CLIPS_THE_VALUE)
def clips_the_value(x, max_norm):
    return _shrunk(x, x, max_norm)


@wrong("clip_cotangent", cause=CLIPS_THE_VALUE)
def clips_both(x, max_norm):
    return _with_rule(x, max_norm, _shrunk, forward=lambda x, limit: _shrunk(x, x, limit))


ONE_COTANGENT = (
    "The backward rule must return a tuple with one entry for each argument. Give `None` for "
    "`max_norm`."
)


@wrong("clip_cotangent", cause=ONE_COTANGENT)
def one_cotangent(x, max_norm):
    return _with_rule(x, max_norm, _shrunk, pack=lambda g: (g,))


@wrong("clip_cotangent", cause=ONE_COTANGENT)
def bare_cotangent(x, max_norm):
    return _with_rule(x, max_norm, _shrunk, pack=lambda g: g)


@wrong(
    "clip_cotangent",
    cause="`max_norm` is a tracer, and `nondiff_argnums` takes static values only. Keep it an "
    "ordinary argument, and pass it on as a residual.",
)
def static_limit(x, max_norm):
    f = jax.custom_vjp(lambda x, limit: x, nondiff_argnums=(1,))
    f.defvjp(lambda x, limit: (x, None), lambda limit, _, g: (_shrunk(g, None, limit),))
    return f(x, max_norm)


DIVISOR_PLUS_A_LITTLE = (
    "A tiny cotangent comes out too small, as it does when a small number is added to the "
    "norm or sets a floor for it. The larger of the norm and `max_norm` is never 0, so "
    "you can divide by that."
)


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_6(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / (_norm(g) + 1e-6))
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_7(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / (_norm(g) + 1e-7))
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_8(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / (_norm(g) + 1e-8))
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_9(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / (_norm(g) + 1e-9))
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def floor_of_1e_8(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / jnp.maximum(_norm(g), 1e-8))
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def squares_plus_1e_8(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.minimum(1, limit / jnp.sqrt((g**2).sum() + 1e-8))
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def clipped_plus_1e_6(x, max_norm):
    return _with_rule(
        x,
        max_norm,
        lambda g, x, limit: jnp.where(_norm(g) > limit, g * limit / (_norm(g) + 1e-6), g),
    )


@wrong("clip_cotangent", cause=DIVISOR_PLUS_A_LITTLE)
def clipped_plus_1e_8(x, max_norm):
    return _with_rule(
        x,
        max_norm,
        lambda g, x, limit: jnp.where(_norm(g) > limit, g * limit / (_norm(g) + 1e-8), g),
    )


@wrong(
    "clip_cotangent",
    cause="The factor comes from the largest entry. Use the root of the sum of the squares.",
)
def largest_entry(x, max_norm):
    return _with_rule(x, max_norm, partial(_shrunk, norm=lambda g: abs(g).max()))


@wrong(
    "clip_cotangent",
    cause="The factor comes from the sum of the absolute entries. Use the root of the sum of "
    "the squares.",
)
def sum_of_entries(x, max_norm):
    return _with_rule(x, max_norm, partial(_shrunk, norm=lambda g: abs(g).sum()))


@wrong("clip_cotangent", cause="The squares are averaged for the norm. Add them up.")
def root_mean_square(x, max_norm):
    return _with_rule(x, max_norm, partial(_shrunk, norm=lambda g: jnp.sqrt((g**2).mean())))


@wrong(
    "clip_cotangent",
    cause="Each column of a matrix is clipped by itself. Take one norm over all the entries.",
)
def norm_of_each_column(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: _shrunk(g, x, limit, lambda g: jnp.linalg.norm(g, axis=0))
    )


@wrong(
    "clip_cotangent",
    cause="A small cotangent is scaled up, and a large one is left alone. It is the other way "
    "round.",
)
def scales_the_small_ones(x, max_norm):
    return _with_rule(
        x, max_norm, lambda g, x, limit: g * jnp.maximum(1, limit / jnp.maximum(_norm(g), 1e-30))
    )


@wrong(
    "clip_cotangent", cause="A cotangent above the limit is dropped. Scale it down to `max_norm`."
)
def drops_large_ones(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g * (_norm(g) <= limit))


@wrong("clip_cotangent", says="A tiny cotangent comes out too small")
def divisor_plus_1e_12(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, m: g * jnp.minimum(1, m / (_norm(g) + 1e-12)))


@wrong("clip_cotangent", says="not scaled down to a tiny `max_norm`")
def leaves_tiny_norms_alone(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, m: jnp.where(_norm(g) < 1e-8, g, _shrunk(g, x, m)))


@wrong("clip_cotangent", says="reads a traced value from outside itself")
def closes_over_the_limit(x, max_norm):
    f = jax.custom_vjp(lambda x: x)
    f.defvjp(lambda x: (x, None), lambda _, g: (_shrunk(g, None, max_norm),))
    return f(x)


@wrong(
    "clip_cotangent",
    cause="The cotangent is divided by `max_norm` or its norm, and never multiplied by `max_norm`. "
    "A small one must come through unchanged.",
)
def divides_only(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g / jnp.maximum(_norm(g), limit))


@wrong(
    "clip_cotangent",
    cause="The factor is upside down, so a large cotangent grows. Multiply by `max_norm`, and "
    "divide by the norm.",
)
def inverts_the_factor(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g * jnp.maximum(1, _norm(g) / limit))


@wrong(
    "clip_cotangent",
    cause="The factor is upside down, so a small cotangent shrinks and a large one does not. "
    "Multiply by `max_norm`, and divide by the norm.",
)
def inverts_the_capped_factor(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: g * jnp.minimum(1, _norm(g) / limit))


@wrong(
    "clip_cotangent",
    cause="The factor is the square of the right one. Take the root of the ratio of the squares.",
)
def squares_the_factor(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, m: g * jnp.minimum(1, m**2 / (g**2).sum()))


@wrong("clip_cotangent", says="before its root is taken")
def compares_the_squared_norm(x, max_norm):
    @jax.custom_vjp
    def identity(x, limit):
        return x

    def forward(x, limit):
        return x, limit

    def backward(limit, g):
        norm = jnp.sqrt(jnp.sum(g**2))
        return jnp.where(jnp.sum(g**2) > limit, g * limit / norm, g), None

    identity.defvjp(forward, backward)
    return identity(x, max_norm)


@wrong("clip_cotangent", says="ratio of their squares")
def divides_the_squares(x, max_norm):
    @jax.custom_vjp
    def identity(x, limit):
        return x

    def backward(limit, g):
        squared = (g**2).sum()
        return g * jnp.sqrt(limit**2 / jnp.maximum(squared, limit**2)), None

    identity.defvjp(lambda x, limit: (x, limit), backward)
    return identity(x, max_norm)


@wrong(
    "clip_cotangent",
    cause="The backward rule returns `x`, clipped. It gets the residuals first and the cotangent "
    "second, and must pass on the cotangent.",
)
def passes_on_x(x, max_norm):
    return _with_rule(x, max_norm, lambda g, x, limit: _shrunk(x, x, limit))


def _masked_total(losses, mask):
    return (losses * mask).sum()


def _piece_mean(losses, mask):
    return (losses * mask).sum() / mask.sum()


def _accumulated(losses_fn, params, batches, masks, divisor, reduce=_masked_total, add=jnp.add):
    def step(totals, piece):
        new = jax.value_and_grad(lambda p: reduce(losses_fn(p, piece[0]), piece[1]))(params)
        return jax.tree.map(add, totals, new), None

    totals, _ = jax.lax.scan(step, (0.0, jax.tree.map(jnp.zeros_like, params)), (batches, masks))
    return jax.tree.map(lambda total: total / divisor, totals)


def _gradient_of_a_loop(losses_fn, params, batches, masks, wrap):
    def loss(params):
        piece = wrap(lambda piece: _masked_total(losses_fn(params, piece[0]), piece[1]))
        return jax.lax.map(piece, (batches, masks)).sum() / masks.sum()

    return jax.value_and_grad(loss)(params)


@right("accumulate_gradients")
def by_dividing_first(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks / masks.sum(), 1)


@right("accumulate_gradients")
def by_a_checkpoint(losses_fn, params, batches, masks):
    return _gradient_of_a_loop(losses_fn, params, batches, masks, jax.checkpoint)


@wrong(
    "accumulate_gradients",
    cause="This is the mean of the pieces' means, so an example in a small piece counts for "
    "more. Add up sums, and divide once by the number of real examples.",
)
def mean_of_means(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, len(masks), _piece_mean)


@wrong(
    "accumulate_gradients",
    cause="This is the sum of the pieces' means. Add up sums, and divide once by the number "
    "of real examples.",
)
def sum_of_means(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, 1, _piece_mean)


@wrong(
    "accumulate_gradients",
    cause="The losses are divided twice: in each piece, and again at the end. Add up plain sums.",
)
def divides_twice(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks.sum(), _piece_mean)


@wrong(
    "accumulate_gradients",
    cause="A piece with no real example gives NaN, as its own mean is 0 / 0. Add up sums, and "
    "divide only at the end.",
)
def empty_piece_is_nan(losses_fn, params, batches, masks):
    return _accumulated(
        losses_fn, params, batches, masks, masks.sum(), lambda v, m: _piece_mean(v, m) * m.sum()
    )


@wrong(
    "accumulate_gradients",
    cause="The total is divided by the number of all examples. Count only the real ones.",
)
def counts_the_padding(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks.size)


@wrong(
    "accumulate_gradients",
    cause="The total is divided by the number of pieces. Divide by the number of real examples.",
)
def divides_by_the_pieces(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, len(masks))


@wrong(
    "accumulate_gradients",
    cause="These are the totals. Divide both by the number of real examples.",
)
def never_divides(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, 1)


@wrong(
    "accumulate_gradients",
    cause="The loss is a mean, but the gradient is still a sum. Divide it too.",
)
def summed_gradient_only(losses_fn, params, batches, masks):
    loss, grads = _accumulated(losses_fn, params, batches, masks, 1)
    return loss / masks.sum(), grads


IGNORES_THE_MASKS = "The losses of the padding are added in. Mask them out."


@wrong("accumulate_gradients", cause=IGNORES_THE_MASKS)
def ignores_the_masks(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, jnp.ones_like(masks), masks.size)


@wrong("accumulate_gradients", cause=IGNORES_THE_MASKS)
def masks_only_the_count(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, jnp.ones_like(masks), masks.sum())


@wrong(
    "accumulate_gradients",
    cause="Only the last piece counts. Add each piece to the carry, rather than replace it.",
)
def last_piece_only(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks.sum(), add=lambda old, new: new)


@wrong("accumulate_gradients", cause="The two results are swapped. Return the loss first.")
def gradient_first(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks.sum())[::-1]


@wrong("accumulate_gradients", says="Something is kept for every piece")
def grad_outside(losses_fn, params, batches, masks):
    return _gradient_of_a_loop(losses_fn, params, batches, masks, lambda f: f)


@wrong("accumulate_gradients", says="Something is kept for every piece")
def stacks_the_gradients(losses_fn, params, batches, masks):
    one = jax.value_and_grad(lambda p, batch, mask: _masked_total(losses_fn(p, batch), mask))
    each = jax.lax.map(lambda piece: one(params, *piece), (batches, masks))
    return jax.tree.map(lambda stack: stack.sum(axis=0) / masks.sum(), each)


@wrong("accumulate_gradients", says="no scan over the items")
def all_at_once(losses_fn, params, batches, masks):
    def loss(params):
        return _piece_mean(jax.vmap(losses_fn, (None, 0))(params, batches), masks)

    return jax.value_and_grad(loss)(params)


@wrong(
    "accumulate_gradients",
    cause="A piece with no real example is counted as if it had one. Divide by the number of "
    "real examples in all.",
)
def empty_piece_counts_one(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, jnp.maximum(masks.sum(axis=1), 1).sum())


@wrong(
    "accumulate_gradients",
    cause="A real example with a loss of 0 is not counted. Count the masks, not the losses.",
)
def counts_nonzero_losses(losses_fn, params, batches, masks):
    losses = jax.lax.map(partial(losses_fn, params), batches)
    return _accumulated(losses_fn, params, batches, masks, jnp.count_nonzero(losses * masks))


@wrong(
    "accumulate_gradients",
    cause="The real examples are taken to stand at the front of each piece. They may be "
    "anywhere, so use the mask itself.",
)
def assumes_a_prefix(losses_fn, params, batches, masks):
    front = jnp.arange(masks.shape[1]) < masks.sum(axis=1, keepdims=True)
    return _accumulated(losses_fn, params, batches, front, masks.sum())


@wrong(
    "accumulate_gradients",
    cause="The gradient is that of the mean, but the loss is still a sum. Divide it too.",
)
def summed_loss_only(losses_fn, params, batches, masks):
    loss, grads = _accumulated(losses_fn, params, batches, masks, masks.sum())
    return loss * masks.sum(), grads


@wrong(
    "accumulate_gradients", cause="The sum of the gradients starts from `params`. Start from zeros."
)
def starts_from_the_params(losses_fn, params, batches, masks):
    loss, grads = _accumulated(losses_fn, params, batches, masks, masks.sum())
    return loss, jax.tree.map(lambda g, p: g + p / masks.sum(), grads, params)


@wrong(
    "accumulate_gradients",
    cause="The count is one too high. There is always a real example, so it needs no guard.",
)
def count_plus_one(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks.sum() + 1)


@wrong(
    "accumulate_gradients",
    cause="This is the mean over the padding. The masks are true at the real examples.",
)
def inverts_the_masks(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, ~masks, (~masks).sum())


@right("accumulate_gradients")
def by_a_running_mean(losses_fn, params, batches, masks):
    def step(carry, piece):
        means, seen = carry
        count = piece[1].sum()
        sums = jax.value_and_grad(lambda p: _masked_total(losses_fn(p, piece[0]), piece[1]))(params)
        total = jnp.maximum(seen + count, 1)
        return (jax.tree.map(lambda m, s: (seen * m + s) / total, means, sums), seen + count), None

    start = (0.0, jax.tree.map(jnp.zeros_like, params)), 0
    return jax.lax.scan(step, start, (batches, masks))[0][0]


def _apart(arguments, loss=None, gradient=None):
    """The right answer, but with other arguments of `_accumulated` for one of its results."""
    sound = (arguments[3], arguments[3].sum())
    return (
        _accumulated(*arguments[:3], *(loss or sound))[0],
        _accumulated(*arguments[:3], *(gradient or sound))[1],
    )


GRADIENT_OF_MEANS = (
    "The loss is right, but the gradient comes from each piece's mean. Differentiate each piece's "
    "sum, and divide once by the number of real examples."
)


@wrong("accumulate_gradients", cause=GRADIENT_OF_MEANS)
def averages_the_gradients(losses_fn, params, batches, masks):
    return _apart((losses_fn, params, batches, masks), gradient=(masks, len(masks), _piece_mean))


@wrong("accumulate_gradients", cause=GRADIENT_OF_MEANS)
def unweighted_gradients(losses_fn, params, batches, masks):
    return _apart((losses_fn, params, batches, masks), gradient=(masks, masks.sum(), _piece_mean))


@wrong(
    "accumulate_gradients",
    cause="The loss leaves out the padding, but the gradient does not. Mask the losses inside the "
    "function that you differentiate.",
)
def padding_in_the_gradient(losses_fn, params, batches, masks):
    return _apart((losses_fn, params, batches, masks), gradient=(masks | True, masks.sum()))


@wrong(
    "accumulate_gradients",
    cause="The loss is right, but the gradient is divided by the number of pieces. Divide it by "
    "the number of real examples too.",
)
def gradient_over_the_pieces(losses_fn, params, batches, masks):
    return _apart((losses_fn, params, batches, masks), gradient=(masks, len(masks)))


@wrong(
    "accumulate_gradients",
    cause="The gradient is right, but the loss is the mean of the pieces' means. Add up its sums "
    "too, and divide once.",
)
def loss_as_a_mean_of_means(losses_fn, params, batches, masks):
    return _apart((losses_fn, params, batches, masks), loss=(masks, len(masks), _piece_mean))


@wrong(
    "accumulate_gradients",
    cause="Only the last piece's gradient counts. Add each gradient to the carry, as you do the "
    "loss.",
)
def last_gradient_only(losses_fn, params, batches, masks):
    return _apart(
        (losses_fn, params, batches, masks), gradient=(masks.at[:-1].set(False), masks.sum())
    )


@wrong(
    "accumulate_gradients",
    cause="The total is divided by the count of the last piece alone. Add up the counts of all.",
)
def last_count_only(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks[-1].sum())


@wrong(
    "accumulate_gradients",
    cause="Each piece's masked losses are averaged over its whole size, and then divided again. "
    "Add up plain sums.",
)
def averages_over_the_size(losses_fn, params, batches, masks):
    return _accumulated(losses_fn, params, batches, masks, masks.sum() * masks.shape[1])


@wrong(
    "accumulate_gradients",
    cause="The padding is set to zeros, but an example of zeros has a loss too. Mask the losses, "
    "not the inputs.",
)
def masks_the_inputs(losses_fn, params, batches, masks):
    zeroed = jax.tree.map(lambda x: (x.T * masks.T).T, batches)
    return _accumulated(losses_fn, params, zeroed, masks | True, masks.sum())


@wrong(
    "accumulate_gradients",
    cause="A piece that begins with padding is left out, though it has real examples. They may "
    "stand anywhere in a piece.",
)
def skips_a_piece_by_its_first_entry(losses_fn, params, batches, masks):
    def piece_loss(params, batch, mask):
        return jnp.where(mask, losses_fn(params, batch), 0.0).sum()

    def step(total, item):
        def add():
            return jax.tree.map(jnp.add, total, jax.value_and_grad(piece_loss)(params, *item))

        return jax.lax.cond(item[1][0], add, lambda: total), None

    first = jnp.float32(0), jax.tree.map(jnp.zeros_like, params)
    total, _ = jax.lax.scan(step, first, (batches, masks))
    count = masks.sum()
    return jax.tree.map(lambda t: t / count, total)


@wrong(
    "accumulate_gradients",
    cause="An empty first piece gives NaN, since a running mean divides 0 by 0 there. Add up "
    "sums, and divide once at the end.",
)
def running_mean_from_nothing(losses_fn, params, batches, masks):
    def step(carry, item):
        means, seen = carry
        batch, mask = item
        sums = jax.value_and_grad(lambda p: (losses_fn(p, batch) * mask).sum())(params)
        count = seen + mask.sum()
        return (jax.tree.map(lambda m, s: (m * seen + s) / count, means, sums), count), None

    first = (jnp.zeros(()), jax.tree.map(jnp.zeros_like, params))
    return jax.lax.scan(step, (first, 0), (batches, masks))[0][0]


@wrong("accumulate_gradients", says="The carry of the scan changes its form")
def starts_from_scalars(losses_fn, params, batches, masks):
    def step(totals, piece):
        new = jax.value_and_grad(lambda p: _masked_total(losses_fn(p, piece[0]), piece[1]))(params)
        return jax.tree.map(lambda total, part: total + part / masks.sum(), totals, new), None

    return jax.lax.scan(step, (0.0, jax.tree.map(lambda p: 0.0, params)), (batches, masks))[0]


def _half(tree):
    return jax.tree.map(lambda x: x.astype(jnp.bfloat16), tree)


def _mixed(
    params,
    x,
    y,
    product=lambda h, w: _half(h) @ _half(w),
    between=jax.nn.relu,
    last=jnp.float32,
    reduce=jnp.mean,
):
    for layer in params[:-1]:
        x = between(product(x, layer["w"]) + layer["b"])
    return reduce((last(product(x, params[-1]["w"]) + params[-1]["b"]) - y) ** 2)


@right("mixed_loss")
def by_casting_the_tree(params, x, y):
    return _mixed(_half(params), _half(x), y, jnp.matmul)


@right("mixed_loss")
def by_wide_results(params, x, y):
    def product(h, w):
        return jnp.einsum("ni,io->no", _half(h), _half(w), preferred_element_type=jnp.float32)

    return _mixed(params, x, y, product)


@wrong("mixed_loss", says="never cast")
def all_in_float32(params, x, y):
    return _mixed(params, x, y, jnp.matmul)


@wrong("mixed_loss", says="never cast")
def casts_the_result(params, x, y):
    return _mixed(params, x, y, lambda h, w: _half(h @ w))


@wrong("mixed_loss", says="never cast")
def casts_x_only(params, x, y):
    return _mixed(params, _half(x), y, jnp.matmul)


@wrong("mixed_loss", says="was widened on its way")
def bias_promotes(params, x, y):
    return _mixed(params, _half(x), y, lambda h, w: h @ _half(w))


@wrong("mixed_loss", says="different formats")
def uses_float16(params, x, y):
    return _mixed(params, x, y, lambda h, w: jnp.float16(h) @ jnp.float16(w))


@wrong(
    "mixed_loss",
    cause="`y` is rounded to bfloat16, so small differences are lost. Cast the prediction up, "
    "not the target down.",
)
def rounds_y(params, x, y):
    return _mixed(params, x, _half(y))


LOSS_IN_BFLOAT16 = (
    "The loss is a bfloat16. Cast the prediction to float32 before you subtract `y`, and stay "
    "there."
)


@wrong("mixed_loss", cause=LOSS_IN_BFLOAT16)
def loss_in_bfloat16(params, x, y):
    return _mixed(_half(params), x, _half(y), last=_half)


@wrong("mixed_loss", cause=LOSS_IN_BFLOAT16)
def casts_the_loss_down(params, x, y):
    return _half(_mixed(params, x, y))


@wrong(
    "mixed_loss",
    cause="The loss is computed in bfloat16, and cast up when its digits are already lost. "
    "Subtract `y` in float32.",
)
def casts_up_too_late(params, x, y):
    return jnp.float32(_mixed(_half(params), x, _half(y), last=_half))


@wrong(
    "mixed_loss",
    cause="The last layer is followed by a ReLU too, so no prediction can be negative.",
)
def relu_at_the_end(params, x, y):
    return _mixed(params, x, y, last=jax.nn.relu)


@wrong("mixed_loss", cause="There is no ReLU between the layers.")
def no_relu(params, x, y):
    return _mixed(params, x, y, between=lambda h: h)


@wrong("mixed_loss", cause="The biases are missing.")
def no_biases(params, x, y):
    return _mixed([layer | {"b": 0.0} for layer in params], x, y)


@wrong("mixed_loss", cause="This is the sum of the squared differences. Take their mean.")
def sums_the_squares(params, x, y):
    return _mixed(params, x, y, reduce=jnp.sum)


@wrong(
    "mixed_loss",
    cause="The squared differences are summed along each row. Take the mean over all entries.",
)
def sums_each_row(params, x, y):
    return _mixed(params, x, y, reduce=lambda squares: squares.sum(axis=1).mean())


@wrong("mixed_loss", cause="`w` has the shape `(inputs, outputs)` here, so it needs no transpose.")
def weights_as_out_in(params, x, y):
    return _mixed(params, x, y, lambda h, w: _half(h) @ _half(w).T)


ROUNDS_THE_DIFFERENCES = (
    "The loss is slightly off: the differences or their squares are rounded to bfloat16. "
    "From the subtraction on, stay in float32."
)


@wrong("mixed_loss", cause=ROUNDS_THE_DIFFERENCES)
def rounds_the_differences(params, x, y):
    return _mixed(
        params, x, y, reduce=lambda s: jnp.mean(_half(jnp.sqrt(s)) ** 2, dtype=jnp.float32)
    )


@wrong("mixed_loss", cause=ROUNDS_THE_DIFFERENCES)
def rounds_and_widens(params, x, y):
    return _mixed(params, x, y, reduce=lambda s: jnp.mean(jnp.float32(_half(jnp.sqrt(s))) ** 2))


@wrong("mixed_loss", cause=ROUNDS_THE_DIFFERENCES)
def rounds_the_squares(params, x, y):
    return _mixed(params, x, y, reduce=lambda s: jnp.float32(_half(s)).mean())


@wrong("mixed_loss", cause=ROUNDS_THE_DIFFERENCES)
def rounds_the_mean(params, x, y):
    return jnp.float32(_half(_mixed(params, x, y)))


@wrong(
    "mixed_loss",
    cause="The loss is right, but no gradient reaches the earlier layers. A cast passes the "
    "gradient on, so do not stop it.",
)
def stops_between_layers(params, x, y):
    return _mixed(params, x, y, between=lambda h: stop_gradient(jax.nn.relu(h)))


@wrong(
    "mixed_loss",
    cause="The loss is right, but the weights get no gradient. A cast passes the gradient on, "
    "so do not stop it.",
)
def stops_the_weights(params, x, y):
    return _mixed(params, x, y, lambda h, w: _half(h) @ stop_gradient(_half(w)))


@wrong(
    "mixed_loss",
    cause="This is half the mean squared difference. There is no factor of one half here.",
)
def halves_the_mean(params, x, y):
    return _mixed(params, x, y) / 2


@wrong("mixed_loss", cause="The last layer's bias is missing.")
def no_last_bias(params, x, y):
    return _mixed([*params[:-1], params[-1] | {"b": 0.0}], x, y)


@wrong("mixed_loss", cause="The ReLU comes before the bias. It applies to `h @ w + b`.")
def relu_before_the_bias(params, x, y):
    for layer in params[:-1]:
        x = jax.nn.relu(_half(x) @ _half(layer["w"])) + layer["b"]
    return _mixed(params[-1:], x, y)


@wrong("mixed_loss", cause="`x` itself goes through a ReLU. Only a hidden layer's result does.")
def relu_on_the_input(params, x, y):
    return _mixed(params, jax.nn.relu(x), y)


@wrong("mixed_loss", cause="With three layers, a hidden one has no ReLU. All but the last do.")
def first_relu_only(params, x, y):
    for number, layer in enumerate(params[:-1]):
        x = _half(x) @ _half(layer["w"]) + layer["b"]
        x = x if number else jax.nn.relu(x)
    return _mixed(params[-1:], x, y)


@wrong("mixed_loss", cause="This is the mean absolute difference. Square the differences.")
def absolute_differences(params, x, y):
    return _mixed(params, x, y, reduce=lambda squares: jnp.sqrt(squares).mean())


@wrong("mixed_loss", cause="This is the root of the mean squared difference. Take no root.")
def takes_a_root(params, x, y):
    return jnp.sqrt(_mixed(params, x, y))


@wrong("mixed_loss", cause="There is a loss for each row. Take the mean over all entries.")
def loss_for_each_row(params, x, y):
    return _mixed(params, x, y, reduce=partial(jnp.mean, axis=-1))


@wrong("mixed_loss", says="was widened on its way")
def widens_before_the_product(params, x, y):
    return _mixed(params, x, y, lambda h, w: jnp.float32(_half(h)) @ jnp.float32(_half(w)))


def _plain_stack(layer, weights, x, **options):
    return jax.lax.scan(lambda h, w: (layer(w, h), None), x, weights, **options)[0]


def _grouped(
    layer,
    weights,
    x,
    group,
    wrap=jax.checkpoint,
    split=lambda w, n: w.reshape(-1, n, *w.shape[1:]),
    **options,
):
    groups = jax.tree.map(lambda w: split(w, group), weights)
    return _plain_stack(wrap(partial(_plain_stack, layer, **options)), groups, x)


@right("grouped_stack")
def by_two_checkpoints(layer, weights, x, group):
    return _grouped(jax.checkpoint(layer), weights, x, group)


@right("grouped_stack")
def by_an_unrolled_group(layer, weights, x, group):
    @jax.checkpoint
    def run_group(number, h):
        for member in range(group):
            h = layer(jax.tree.map(lambda w, i=number * group + member: w[i], weights), h)
        return h

    return _plain_stack(run_group, jnp.arange(len(jax.tree.leaves(weights)[0]) // group), x)


@wrong("grouped_stack", says="must run one whole group")
def no_checkpoint(layer, weights, x, group):
    return _grouped(layer, weights, x, group, lambda f: f)


@wrong("grouped_stack", says="must run one whole group")
def checkpoints_each_layer(layer, weights, x, group):
    return _plain_stack(jax.checkpoint(layer), weights, x)


@wrong("grouped_stack", says="must run one whole group")
def group_as_a_count(layer, weights, x, group):
    return _grouped(layer, weights, x, len(jax.tree.leaves(weights)[0]) // group)


@wrong("grouped_stack", says="recomputes many groups at once")
def checkpoints_everything(layer, weights, x, group):
    return jax.checkpoint(partial(_plain_stack, layer))(weights, x)


@wrong("grouped_stack", says="recomputes many groups at once")
def checkpoints_everything_and_layers(layer, weights, x, group):
    return jax.checkpoint(partial(_plain_stack, jax.checkpoint(layer)))(weights, x)


@wrong("grouped_stack", says="Python loop is unrolled")
def unrolled_groups(layer, weights, x, group):
    for first in range(0, len(jax.tree.leaves(weights)[0]), group):
        members = jax.tree.map(lambda w, first=first: w[first : first + group], weights)
        x = jax.checkpoint(partial(_plain_stack, layer))(members, x)
    return x


@wrong(
    "grouped_stack",
    cause="The layers run out of order: a group takes every few layers. A group is a run of "
    "neighbours, so the groups are the first axis of the reshape.",
)
def interleaves_the_layers(layer, weights, x, group):
    return _grouped(
        layer, weights, x, group, split=lambda w, n: w.reshape(n, -1, *w.shape[1:]).swapaxes(0, 1)
    )


@wrong("grouped_stack", cause="The layers of each group run from last to first.")
def reverses_each_group(layer, weights, x, group):
    return _grouped(layer, weights, x, group, reverse=True)


@wrong(
    "grouped_stack",
    cause="The value is right, but no gradient reaches the earlier groups. `stop_gradient` "
    "cuts the path, where `jax.checkpoint` only recomputes it.",
)
def stops_between_groups(layer, weights, x, group):
    return _grouped(layer, weights, x, group, lambda f: lambda w, h: f(w, stop_gradient(h)))


@wrong(
    "grouped_stack",
    cause="Each group starts from `x` again. It must start from the result of the group before.",
)
def restarts_each_group(layer, weights, x, group):
    return _grouped(layer, weights, x, group, lambda f: lambda w, h: f(w, x))


@wrong(
    "grouped_stack",
    cause="`layer` gets its arguments the wrong way round. It takes the weights first, though "
    "the step of a scan takes the carry first.",
)
def swaps_the_arguments(layer, weights, x, group):
    return _grouped(lambda w, h: layer(h, w), weights, x, group)


@wrong("grouped_stack", says="A container was used as if it were an array")
def one_array_only(layer, weights, x, group):
    return _plain_stack(
        jax.checkpoint(partial(_plain_stack, layer)),
        weights.reshape(-1, group, *weights.shape[1:]),
        x,
    )


@wrong("grouped_stack", says="must run one whole group")
def no_checkpoint_for_one(layer, weights, x, group):
    return _grouped(layer, weights, x, group, jax.checkpoint if group > 1 else lambda f: f)


@wrong(
    "grouped_stack",
    cause="No gradient reaches `x`. The gradients are those of the plain loop, so stop none.",
)
def stops_at_the_input(layer, weights, x, group):
    return _grouped(layer, weights, stop_gradient(x), group)


@wrong("grouped_stack", cause="The layers run from last to first.")
def reverses_the_layers(layer, weights, x, group):
    return _grouped(layer, jax.tree.map(lambda w: w[::-1], weights), x, group)


@wrong("grouped_stack", cause="Only the first layer of each group runs.")
def first_of_each_group(layer, weights, x, group):
    return _plain_stack(jax.checkpoint(layer), jax.tree.map(lambda w: w[::group], weights), x)


@wrong("grouped_stack", says="With a `policy`, it keeps more")
def saves_the_products(layer, weights, x, group):
    policy = jax.checkpoint_policies.dots_saveable
    return _grouped(layer, weights, x, group, partial(jax.checkpoint, policy=policy))


@wrong("grouped_stack", cause="The groups run from last to first.")
def reverses_the_groups(layer, weights, x, group):
    return _grouped(
        layer, weights, x, group, split=lambda w, n: w.reshape(-1, n, *w.shape[1:])[::-1]
    )


@wrong("grouped_stack", cause="The last group never runs.")
def drops_the_last_group(layer, weights, x, group):
    return _grouped(layer, jax.tree.map(lambda w: w[:-group], weights), x, group)


@wrong(
    "grouped_stack",
    cause="Only the last layer of each group counts. Each layer must get the result of the layer "
    "before it.",
)
def last_of_each_group(layer, weights, x, group):
    last = jax.tree.map(lambda w: w[group - 1 :: group], weights)
    return _plain_stack(jax.checkpoint(layer), last, x)


@wrong(
    "grouped_stack",
    cause="The groups overlap: group number `i` starts at layer `i`. It starts at `i * group`.",
)
def overlapping_groups(layer, weights, x, group):
    def split(w, n):
        return w[jnp.arange(len(w) // n)[:, None] + jnp.arange(n)]

    return _grouped(layer, weights, x, group, split=split)


@wrong(
    "grouped_stack",
    cause="This is the pair that `scan` returns. Return only its first entry, the last carry.",
)
def returns_the_pair(layer, weights, x, group):
    return _grouped(layer, weights, x, group), None


@wrong(
    "grouped_stack",
    cause="The value is right, but the weights get no gradient. The gradients are those of the "
    "plain loop, so stop none.",
)
def stops_at_the_weights(layer, weights, x, group):
    return _grouped(layer, stop_gradient(weights), x, group)


@wrong(
    "grouped_stack",
    cause="The activation is added to each layer's result. `layer` gives the next activation "
    "itself.",
)
def adds_a_residual(layer, weights, x, group):
    return _grouped(lambda w, h: h + layer(w, h), weights, x, group)


@wrong(
    "grouped_stack",
    cause="The layers were miscounted: `len` of a dict counts its keys. Take the length of one of "
    "`jax.tree.leaves(weights)`.",
)
def counts_the_keys(layer, weights, x, group):
    def split(w, n):
        return w.reshape(len(weights) // n, n, *w.shape[1:])

    return _grouped(layer, weights, x, group, split=split)


def _updater(loss_fn, rate, decay=0.9, share=1.0, old=False, late=False):
    def update(state, data, rows):
        loss, grads = jax.value_and_grad(loss_fn)(state["params"], data[rows])
        velocity = jax.tree.map(lambda v, g: decay * v + share * g, state["velocity"], grads)
        used = state["velocity"] if old else velocity
        params = jax.tree.map(lambda p, v: p - rate * v, state["params"], used)
        return {"params": params, "velocity": velocity}, loss_fn(
            params, data[rows]
        ) if late else loss

    return update


def _lean(update, data, donated=0):
    compiled = jax.jit(update, donate_argnums=donated)
    return lambda state, rows: compiled(state, data, rows)


@right("make_lean_step")
def by_argument_names(loss_fn, data, rate):
    compiled = jax.jit(_updater(loss_fn, rate), donate_argnames="state")
    return lambda state, rows: compiled(state, rows=rows, data=data)


@right("make_lean_step")
def by_gathering_outside(loss_fn, data, rate):
    compiled = jax.jit(
        lambda state, batch: _updater(loss_fn, rate)(state, batch, ...), donate_argnums=0
    )
    return lambda state, rows: compiled(state, data[rows])


@wrong("make_lean_step", says="was not donated")
def keeps_the_state(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate), data, ())


@wrong("make_lean_step", says="['velocity'], was not donated")
def donates_params_only(loss_fn, data, rate):
    def update(params, velocity, data, rows):
        return _updater(loss_fn, rate)({"params": params, "velocity": velocity}, data, rows)

    compiled = jax.jit(update, donate_argnums=0)
    return lambda state, rows: compiled(state["params"], state["velocity"], data, rows)


@wrong("make_lean_step", says="Pass it in as an argument")
def closes_over_the_data(loss_fn, data, rate):
    return jax.jit(lambda state, rows: _updater(loss_fn, rate)(state, data, rows), donate_argnums=0)


@wrong("make_lean_step", says="Pass it in as an argument")
def jits_the_wrapper_too(loss_fn, data, rate):
    return jax.jit(_lean(_updater(loss_fn, rate), data), donate_argnums=0)


@wrong("make_lean_step", says="never traced")
def never_compiled(loss_fn, data, rate):
    return lambda state, rows: _updater(loss_fn, rate)(state, data, rows)


@wrong("make_lean_step", says="a new object each time")
def compiles_each_step(loss_fn, data, rate):
    return lambda state, rows: _lean(_updater(loss_fn, rate), data)(state, rows)


@wrong(
    "make_lean_step", cause="The parameters move by the old velocity. Update the velocity first."
)
def uses_the_old_velocity(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, old=True), data)


@wrong("make_lean_step", cause="The old velocity is dropped. Keep 0.9 of it.")
def forgets_the_velocity(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, decay=0.0), data)


@wrong("make_lean_step", cause="Only 0.1 of the gradient enters the velocity. Here all of it does.")
def averages_the_gradient(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, share=0.1), data)


@wrong("make_lean_step", cause="The parameters move along the velocity. Subtract it.")
def steps_uphill(loss_fn, data, rate):
    return _lean(_updater(loss_fn, -rate), data)


@wrong(
    "make_lean_step",
    cause="The loss is that of the new parameters. Return the one that came with the gradient.",
)
def loss_afterwards(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, late=True), data)


@wrong("make_lean_step", cause="The loss is taken on all of the data. Use only `data[rows]`.")
def uses_all_rows(loss_fn, data, rate):
    step = _lean(_updater(loss_fn, rate), data)
    return lambda state, rows: step(state, jnp.arange(len(data)))


@wrong("make_lean_step", cause="The old velocity is kept in full. Multiply it by 0.9.")
def no_decay(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, decay=1.0), data)


RATE_IN_THE_VELOCITY = (
    "`rate` is inside the velocity. Here the velocity adds up plain gradients, and `rate` "
    "scales the move."
)


@wrong("make_lean_step", cause=RATE_IN_THE_VELOCITY)
def rate_in_the_velocity(loss_fn, data, rate):
    return _lean(_updater(loss_fn, 1.0, share=rate), data)


@wrong("make_lean_step", cause=RATE_IN_THE_VELOCITY)
def negative_rate_in_the_velocity(loss_fn, data, rate):
    return _lean(_updater(loss_fn, -1.0, share=-rate), data)


@wrong("make_lean_step", cause="The parameters move by the whole velocity. Multiply it by `rate`.")
def no_rate(loss_fn, data, rate):
    return _lean(_updater(loss_fn, 1.0), data)


@right("make_lean_step")
def by_data_on_the_host(loss_fn, data, rate):
    compiled = jax.jit(
        lambda state, batch: _updater(loss_fn, rate)(state, batch, ...), donate_argnums=0
    )
    on_host = np.asarray(data)
    return lambda state, rows: compiled(state, on_host[np.asarray(rows)])


@wrong("make_lean_step", says="was donated, but is still needed")
def donates_the_rows(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate), data, (0, 2))


@wrong("make_lean_step", says="Donate only the state")
def donates_the_data(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate), data, (0, 1))


def _by_rule(loss_fn, data, rule):
    """`rule` takes a leaf's parameter, velocity and gradient, and gives the first two anew."""

    def update(state, data, rows):
        loss, grads = jax.value_and_grad(loss_fn)(state["params"], data[rows])
        trees = state["params"], state["velocity"], grads
        params = jax.tree.map(lambda *leaves: rule(*leaves)[0], *trees)
        velocity = jax.tree.map(lambda *leaves: rule(*leaves)[1], *trees)
        return {"params": params, "velocity": velocity}, loss

    return _lean(update, data)


@wrong(
    "make_lean_step",
    cause="The new state holds the old velocity. Return the one that moved the parameters.",
)
def returns_the_old_velocity(loss_fn, data, rate):
    return _by_rule(loss_fn, data, lambda p, v, g: (p - rate * (0.9 * v + g), v))


@wrong("make_lean_step", cause="The new state holds the old parameters. Return the updated ones.")
def returns_the_old_params(loss_fn, data, rate):
    return _lean(_updater(loss_fn, 0.0), data)


@wrong("make_lean_step", cause="The parameters move by the gradient. Use the new velocity.")
def moves_by_the_gradient(loss_fn, data, rate):
    return _by_rule(loss_fn, data, lambda p, v, g: (p - rate * g, 0.9 * v + g))


@wrong(
    "make_lean_step",
    cause="This is Nesterov's momentum, which looks ahead. Move by the new velocity alone.",
)
def looks_ahead(loss_fn, data, rate):
    return _by_rule(
        loss_fn, data, lambda p, v, g: (p - rate * (g + 0.9 * (0.9 * v + g)), 0.9 * v + g)
    )


@wrong("make_lean_step", cause="The gradient is multiplied by 0.9 too. Only the old velocity is.")
def decays_the_gradient(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, share=0.9), data)


@wrong("make_lean_step", cause="0.9 multiplies the gradient. It belongs to the old velocity.")
def decays_the_wrong_term(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, decay=1.0, share=0.9), data)


@wrong("make_lean_step", cause="The old velocity is multiplied by 0.99. The factor is 0.9.")
def another_decay(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, decay=0.99), data)


GRADIENT_SUBTRACTED = (
    "The gradient is subtracted from the velocity. Add it there, and subtract the velocity from "
    "the parameters."
)


@wrong("make_lean_step", cause=GRADIENT_SUBTRACTED)
def velocity_points_downhill(loss_fn, data, rate):
    return _lean(_updater(loss_fn, -rate, share=-1.0), data)


@wrong("make_lean_step", cause=GRADIENT_SUBTRACTED)
def subtracts_twice(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, share=-1.0), data)


@wrong("make_lean_step", cause=RATE_IN_THE_VELOCITY)
def rate_twice(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate, share=rate), data)


@wrong("make_lean_step", cause=FIXED_RATE)
def fixed_step_size(loss_fn, data, rate):
    return _lean(_updater(loss_fn, 0.1), data)


@wrong(
    "make_lean_step",
    cause="The loss is taken on the first rows of the data. Use those that `rows` names.",
)
def uses_the_first_rows(loss_fn, data, rate):
    step = _lean(_updater(loss_fn, rate), data)
    return lambda state, rows: step(state, np.arange(len(rows)))


@wrong(
    "make_lean_step",
    cause="The batch is a run of neighbouring rows, from the first row number on. Pick the rows"
    " that `rows` lists.",
)
def slices_from_the_first_row(loss_fn, data, rate):
    def update(state, data, rows):
        loss, grads = jax.value_and_grad(loss_fn)(
            state["params"], jax.lax.dynamic_slice_in_dim(data, rows[0], len(rows))
        )
        velocity = jax.tree.map(lambda v, g: 0.9 * v + g, state["velocity"], grads)
        params = jax.tree.map(lambda p, v: p - rate * v, state["params"], velocity)
        return {"params": params, "velocity": velocity}, loss

    compiled = jax.jit(update, donate_argnums=0)

    def step(state, rows):
        return compiled(state, data, rows)

    return step


@wrong(
    "make_lean_step",
    cause="The batch has lost its columns. With no `axis`, `jnp.take` picks single entries: use "
    "`data[rows]`.",
)
def takes_entries(loss_fn, data, rate):
    return _lean(_updater(loss_fn, rate), data.ravel())


def _needs(step, params, example, sizes, parts=("argument", "output", "temp"), dtype=None):
    def need(size):
        batch = jax.tree.map(lambda x: jnp.zeros((size, *x.shape), dtype or x.dtype), example)
        analysis = jax.jit(step).lower(params, batch).compile().memory_analysis()
        return sum(getattr(analysis, f"{part}_size_in_bytes") for part in parts)

    return {size: need(size) for size in sizes}


def _within(needs, budget):
    return [size for size, need in needs.items() if need <= budget]


@right("largest_batch")
def by_real_arrays(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), budget), default=None)


@right("largest_batch")
def by_stopping_early(step, params, example, sizes, budget):
    best = None
    for size in sorted(sizes):
        if _needs(step, params, example, [size])[size] > budget:
            break
        best = size
    return best


@wrong(
    "largest_batch",
    cause="A size that is over the budget is let through, by about the bytes of the "
    "arguments. Count them too.",
)
def no_arguments(step, params, example, sizes, budget):
    return max(
        _within(_needs(step, params, example, sizes, ("output", "temp")), budget), default=None
    )


@wrong(
    "largest_batch",
    cause="A size that is over the budget is let through, by about the bytes of the outputs. "
    "Count them too.",
)
def no_outputs(step, params, example, sizes, budget):
    return max(
        _within(_needs(step, params, example, sizes, ("argument", "temp")), budget), default=None
    )


NO_TEMPORARIES = (
    "A size that is far over the budget is let through. Add up all three: arguments, outputs "
    "and temporaries."
)


@wrong("largest_batch", cause=NO_TEMPORARIES)
def no_temporaries(step, params, example, sizes, budget):
    return max(
        _within(_needs(step, params, example, sizes, ("argument", "output")), budget), default=None
    )


@wrong("largest_batch", cause=NO_TEMPORARIES)
def temporaries_only(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes, ("temp",)), budget), default=None)


@wrong("largest_batch", cause="A size that needs exactly the budget is refused. It fits.")
def strict_budget(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), budget - 1), default=None)


@wrong(
    "largest_batch", cause="This is the smallest size that fits, or the first. Return the largest."
)
def first_fitting(step, params, example, sizes, budget):
    return min(_within(_needs(step, params, example, sizes), budget), default=None)


@wrong(
    "largest_batch",
    cause="This is the last size in the list that fits. The sizes come in any order.",
)
def last_fitting(step, params, example, sizes, budget):
    return [None, *_within(_needs(step, params, example, sizes), budget)][-1]


@wrong(
    "largest_batch",
    cause="The search stops at the first size that does not fit, but a later one may be "
    "smaller. The sizes come in any order.",
)
def stops_at_the_first_misfit(step, params, example, sizes, budget):
    best = None
    for size, need in _needs(step, params, example, sizes).items():
        if need > budget:
            break
        best = max(best or 0, size)
    return best


NONE_FITS = "When no size fits, return `None`."


@wrong("largest_batch", cause=NONE_FITS)
def zero_for_none(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), budget), default=0)


@wrong("largest_batch", says="nothing to choose from")
def fails_for_none(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), budget))


@wrong(
    "largest_batch",
    cause="The need is overestimated for an example that is not float32. Keep each leaf's own "
    "dtype.",
)
def float_batches(step, params, example, sizes, budget):
    return max(
        _within(_needs(step, params, example, sizes, dtype=jnp.float32), budget), default=None
    )


@wrong("largest_batch", says="do not call it")
def runs_the_step(step, params, example, sizes, budget):
    step(params, jax.tree.map(lambda x: jnp.zeros((min(sizes), *x.shape), x.dtype), example))
    return max(_within(_needs(step, params, example, sizes), budget), default=None)


@wrong(
    "largest_batch",
    cause="The need of a large batch is overestimated. Is the need of one example multiplied up? "
    "The parameters count only once, so compile the step for each size.",
)
def scales_the_need_of_one(step, params, example, sizes, budget):
    batch = jax.tree.map(lambda x: jax.ShapeDtypeStruct((1, *x.shape), x.dtype), example)
    used = jax.jit(step).lower(params, batch).compile().memory_analysis()
    each = used.argument_size_in_bytes + used.output_size_in_bytes + used.temp_size_in_bytes
    return max((size for size in sizes if size * each <= budget), default=None)


@wrong("largest_batch", cause=NONE_FITS)
def smallest_for_none(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), budget), default=min(sizes))


@wrong("largest_batch", cause=NONE_FITS)
def minus_one_for_none(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), budget), default=-1)


@wrong("largest_batch", cause="This is the number of bytes needed. Return the batch size.")
def returns_the_need(step, params, example, sizes, budget):
    needs = _needs(step, params, example, sizes).values()
    return max((need for need in needs if need <= budget), default=None)


@wrong(
    "largest_batch",
    cause="A size that is a little over the budget is let through. Count every byte: `params` "
    "is an argument of the step too, and nothing is rounded or taken off.",
)
def closes_over_the_params(step, params, example, sizes, budget):
    needs = _needs(lambda _, batch: step(params, batch), None, example, sizes)
    return max(_within(needs, budget), default=None)


@wrong(
    "largest_batch",
    cause="Every size is taken to fit, or nearly every one. Compile the step with a batch of each "
    "size, and compare its need with `budget`.",
)
def measures_one_example(step, params, example, sizes, budget):
    return max(sizes) if _within(_needs(step, params, example, [1]), budget) else None


@wrong(
    "largest_batch",
    cause="A size that needs exactly the budget is refused, and so is one that needs a little "
    "less. Add up the three numbers and no more, and use the whole budget.",
)
def keeps_a_margin(step, params, example, sizes, budget):
    return max(_within(_needs(step, params, example, sizes), 0.9 * budget), default=None)


@wrong(
    "largest_batch",
    cause="Only a compiled program knows its memory. Call `.compile()` on what `lower` returns.",
)
def never_compiles(step, params, example, sizes, budget):
    batch = jax.tree.map(lambda x: jax.ShapeDtypeStruct((max(sizes), *x.shape), x.dtype), example)
    return jax.jit(step).lower(params, batch).memory_analysis()


@wrong(
    "largest_batch",
    cause="When no size fits, the largest is returned, as an index of -1 gives it. Return None.",
)
def wraps_to_the_largest(step, params, example, sizes, budget):
    def need(size):
        batch = jax.tree.map(lambda a: jax.ShapeDtypeStruct((size, *a.shape), a.dtype), example)
        m = jax.jit(step).lower(params, batch).compile().memory_analysis()
        return m.argument_size_in_bytes + m.output_size_in_bytes + m.temp_size_in_bytes

    import bisect

    ordered = sorted(sizes)
    return ordered[bisect.bisect_right(ordered, budget, key=need) - 1]


@wrong("largest_batch", cause="`step` is a plain function. `jax.jit(step)` has the method `lower`.")
def never_jits(step, params, example, sizes, budget):
    return step.lower(params, example).compile().memory_analysis()
