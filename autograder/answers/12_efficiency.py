"""Known right and wrong answers to the exercises of 12_efficiency.

A helper holds a sound answer, and each of its keywords lets one mistake change one part of it.
"""

from functools import partial

import jax
import jax.numpy as jnp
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
    "The number of steps is held in a small integer type, and does not fit. Keep it a float."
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


@wrong("largest_batch", cause="When no size fits, return `None`.")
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
