"""Known answers for 04_purity. The first wrong one of each repair is the broken function itself."""

import copy
import functools
import logging
import random
import time

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong

# Causes that several answers share.
DECAY_TOP_LEVEL_ONLY = (
    "A list or dict inside the tree was multiplied as if it were an array. A tree may nest to "
    "any depth, and `jax.tree.map` reaches every leaf."
)
RECORD_LATEST = (
    "A higher loss has replaced the lowest one. Keep the smaller of the new loss and the old "
    "lowest."
)
RECORD_HIGHEST = "The old lowest stays, though the new loss is lower. Keep the smaller of the two."
REPORT_FIRST_AXIS = (
    "The mean runs along one axis only. It must cover every entry, and give a scalar."
)
WARMUP_WITHOUT_END = "The rate keeps rising past `peak`. After `duration` it must stay there."
WARMUP_BY_MAXIMUM = (
    "The rate is `peak` already during the warm-up. Check that the share is `elapsed / "
    "duration`, and that it is kept below 1, not above."
)
ROWS_BY_A_TRACED_RANGE = (
    "A range cannot start at a tracer, and `int()` cannot read one. Make the indices from the "
    "static `count`, and then add `position` to them."
)
ROWS_FROM_TWO_COPIES = (
    "The rows wrap once, and no more. `count` may be many times `n`, so wrap every index with `%`."
)
ENTRY_BY_DIFFERENCE = (
    "The entry was NaN, and still is. Arithmetic cannot remove a NaN: replace the entry, rather "
    "than compute with it."
)
ENTRY_IN_FLOATS = "An array of integers has become floats. The result keeps the dtype of `x`."
HUBER_CONSTANT_HALF = (
    "The line is `delta * |e| - delta / 2`, which is right only when `delta` is 1. Both terms "
    "are multiplied by `delta`, so the second is `delta² / 2`."
)
HUBER_MEAN = (
    "The losses are reduced to one number. Give one loss for each entry, with no sum or mean."
)
FILTER_ALL_TRACED = (
    "`width` is traced here, but it decides a shape, so it must be static. It is at position 1, "
    "counting from 0."
)
AVERAGE_SWAPPED = (
    "Each item gets the weight `decay`, and the old average gets `1 - decay`. Either the step "
    "takes its parameters in the wrong order (`scan` passes the carry first, and then the "
    "item), or the two weights are swapped."
)
AVERAGE_NOT_CARRIED = (
    "Every step begins from `start`. Return the updated average as the carry, and use that "
    "carry in the next step."
)


@wrong("decay_weights", says="Pitfall 1")
def decay_copied(params):
    return jax.tree.map(lambda leaf: leaf * (1 - decay_rate), params)


@wrong("decay_weights", says="Pitfall 1")
@jax.jit
def decay_ignores_its_argument(params, rate):
    return jax.tree.map(lambda leaf: leaf * (1 - decay_rate), params)


@wrong("decay_weights", says="Pitfall 1")
def decay_sets_the_global(params, rate):
    global decay_rate
    decay_rate = rate
    return broken_decay(params)


@wrong(
    "decay_weights",
    cause="This is the part to take away, `rate` times each leaf. Keep the share `1 - rate` of it.",
)
def decay_by_rate(params, rate):
    return jax.tree.map(lambda leaf: leaf * rate, params)


@wrong("decay_weights", cause=DECAY_TOP_LEVEL_ONLY)
def decay_top_level_only(params, rate):
    for k in params:
        params[k] = params[k] * (1 - rate)
    return params


@wrong("decay_weights", cause=DECAY_TOP_LEVEL_ONLY)
def decay_by_comprehension(params, rate):
    return {name: leaf * (1 - rate) for name, leaf in params.items()}


@wrong(
    "decay_weights",
    cause="`rate` itself is subtracted from each entry. Multiply by `(1 - rate)`, with the "
    "brackets.",
)
def decay_without_brackets(params, rate):
    return jax.tree.map(lambda leaf: leaf * 1 - rate, params)


@wrong(
    "decay_weights",
    cause="The leaves are multiplied by `1 + rate`, so they grow. Decay takes a share away.",
)
def decay_grows(params, rate):
    return jax.tree.map(lambda leaf: leaf * (1 + rate), params)


@wrong("decay_weights", cause="The leaves are divided by `1 - rate`, so they grow. Multiply by it.")
def decay_divides(params, rate):
    return jax.tree.map(lambda leaf: leaf / (1 - rate), params)


@wrong(
    "decay_weights",
    cause="The leaves are divided by `1 + rate`, which only comes close to multiplying by `1 - "
    "rate`.",
)
def decay_divides_by_the_sum(params, rate):
    return jax.tree.map(lambda leaf: leaf / (1 + rate), params)


@wrong(
    "decay_weights",
    cause="Every sign is flipped: the factor is `rate - 1`, and should be `1 - rate`.",
)
def decay_flips_the_sign(params, rate):
    return jax.tree.map(lambda leaf: leaf * (rate - 1), params)


@wrong("decay_weights", cause="The leaves shrink by a fixed 0.1. Use the `rate` that is passed in.")
def decay_by_a_constant(params, rate):
    return jax.tree.map(lambda leaf: leaf * 0.9, params)


@wrong(
    "decay_weights",
    cause="A leaf comes back unchanged. Every leaf must shrink, and arrays never change in place: "
    "return a new tree with the products in it.",
)
def decay_drops_its_result(params, rate):
    jax.tree.map(lambda leaf: leaf * (1 - rate), params)
    return params


@wrong(
    "decay_weights",
    cause="This is a flat list of leaves. The result must have the structure of `params`.",
)
def decay_returns_the_leaves(params, rate):
    return [leaf * (1 - rate) for leaf in jax.tree.leaves(params)]


@wrong(
    "decay_weights",
    cause="Leaves with the name of a bias are left as they were. The statement makes no exception "
    "for them.",
)
def decay_spares_biases(params, rate):
    def decay(path, leaf):
        return leaf if "'b" in jax.tree_util.keystr(path) else leaf * (1 - rate)

    return jax.tree.map_with_path(decay, params)


@wrong("decay_weights", says="a rate of exactly 0 or 1")
def decay_with_a_capped_rate(params, rate):
    return jax.tree.map(lambda leaf: leaf * (1 - jnp.minimum(rate, 0.99)), params)


@wrong("decay_weights", says="came back as a plain tuple")
def decay_by_recursion(params, rate):
    def decay(part):
        if isinstance(part, dict):
            return {name: decay(item) for name, item in part.items()}
        if isinstance(part, list | tuple):
            return (list if isinstance(part, list) else tuple)(map(decay, part))
        return None if part is None else part * (1 - rate)

    return decay(params)


@wrong("decay_weights", says="a leaf of zeros gives NaN")
def decay_of_the_length(params, rate):
    return jax.tree.map(lambda leaf: leaf / abs(leaf) * (abs(leaf) * (1 - rate)), params)


@right("decay_weights")
@jax.jit
def decay_shadows_the_global(params, decay_rate):
    return jax.tree.map(lambda leaf: leaf - decay_rate * leaf, params)


@right("decay_weights")
def decay_by_flattening(params, rate):
    leaves, structure = jax.tree.flatten(params)
    print("decaying", len(leaves), "leaves")
    return jax.tree.unflatten(structure, [(1 - rate) * leaf for leaf in leaves])


@wrong("record_loss", says="Pitfall 2")
def record_copied(stats, loss):
    stats["steps"] += 1
    stats["loss"]["total"] += loss
    stats["loss"]["lowest"] = jnp.minimum(stats["loss"]["lowest"], loss)
    return stats


@wrong("record_loss", says="the inner ones too")
def record_shallow_copy(stats, loss):
    return broken_record(stats.copy(), loss)


@wrong("record_loss", says="plain True or False")
def record_with_min(stats, loss):
    total, lowest = stats["loss"]["total"] + loss, min(stats["loss"]["lowest"], loss)
    return {"steps": stats["steps"] + 1, "loss": {"total": total, "lowest": lowest}}


@wrong("record_loss", cause=RECORD_LATEST)
def record_latest(stats, loss):
    total = stats["loss"]["total"] + loss
    return {"steps": stats["steps"] + 1, "loss": {"total": total, "lowest": loss}}


@wrong(
    "record_loss",
    cause="One number was taken for an axis. `jnp.min` looks within one array; the lower of two "
    "values is `jnp.minimum`.",
)
def record_by_jnp_min(stats, loss):
    return {
        "steps": stats["steps"] + 1,
        "loss": {
            "total": stats["loss"]["total"] + loss,
            "lowest": jnp.min(stats["loss"]["lowest"], loss),
        },
    }


def statistics(steps, total, lowest):
    return {"steps": steps, "loss": {"total": total, "lowest": lowest}}


def next_values(stats, loss):
    old = stats["loss"]
    return stats["steps"] + 1, old["total"] + loss, jnp.minimum(old["lowest"], loss)


@wrong("record_loss", cause=RECORD_LATEST)
def record_compares_with_the_total(stats, loss):
    steps, total, _ = next_values(stats, loss)
    return statistics(steps, total, jnp.minimum(stats["loss"]["total"], loss))


@wrong("record_loss", cause=RECORD_HIGHEST)
def record_highest(stats, loss):
    steps, total, _ = next_values(stats, loss)
    return statistics(steps, total, jnp.maximum(stats["loss"]["lowest"], loss))


@wrong("record_loss", cause=RECORD_HIGHEST)
def record_keeps_the_lowest(stats, loss):
    steps, total, _ = next_values(stats, loss)
    return statistics(steps, total, stats["loss"]["lowest"])


@wrong("record_loss", cause='The step is not counted. `"steps"` must be one more than it was.')
def record_counts_nothing(stats, loss):
    return statistics(stats["steps"], *next_values(stats, loss)[1:])


@wrong(
    "record_loss",
    cause='`"steps"` has become a float. Add the integer 1, so that the count keeps its dtype.',
)
def record_counts_in_floats(stats, loss):
    return statistics(stats["steps"] + 1.0, *next_values(stats, loss)[1:])


@wrong("record_loss", cause="The total holds only the new loss. Add the loss to the old total.")
def record_replaces_the_total(stats, loss):
    steps, _, lowest = next_values(stats, loss)
    return statistics(steps, loss, lowest)


@wrong("record_loss", cause="The total has not changed. Add the new loss to it.")
def record_keeps_the_total(stats, loss):
    steps, _, lowest = next_values(stats, loss)
    return statistics(steps, stats["loss"]["total"], lowest)


@wrong("record_loss", cause='`"total"` is divided by the number of steps. It is a sum, not a mean.')
def record_averages(stats, loss):
    steps, total, lowest = next_values(stats, loss)
    return statistics(steps, total / steps, lowest)


@wrong(
    "record_loss",
    cause='The dict is flat. `"total"` and `"lowest"` belong in an inner dict, under `"loss"`.',
)
def record_flat(stats, loss):
    return dict(zip(("steps", "total", "lowest"), next_values(stats, loss), strict=True))


@wrong("record_loss", cause="These are the old statistics. Return the new dict that you build.")
def record_returns_the_old(stats, loss):
    broken_record(copy.deepcopy(stats), loss)
    return stats


@wrong("record_loss", says="the inner ones too")
def record_unpacks_one_level(stats, loss):
    return broken_record({**stats}, loss)


def with_lowest(choose, stats, loss):
    return statistics(*next_values(stats, loss)[:2], choose(stats["loss"]["lowest"], loss))


@wrong("record_loss", says="equal to the lowest is not")
def record_misses_a_tie(stats, loss):
    return with_lowest(lambda a, b: jnp.select([a < b, b < a], [a, b]), stats, loss)


@wrong("record_loss", says="no value yet")
def record_zero_means_empty(stats, loss):
    return with_lowest(lambda a, b: jnp.where(a == 0, b, jnp.minimum(a, b)), stats, loss)


@wrong("record_loss", says="negative ones are not")
def record_compares_sizes(stats, loss):
    return with_lowest(lambda a, b: jnp.where(abs(a) < abs(b), a, b), stats, loss)


@wrong("record_loss", says="picked by arithmetic")
def record_by_arithmetic(stats, loss):
    return with_lowest(lambda a, b: (a + b - abs(a - b)) / 2, stats, loss)


@right("record_loss")
def record_deep_copy(stats, loss):
    return broken_record(copy.deepcopy(stats), loss)


@right("record_loss")
def record_copies_both_levels(stats, loss):
    new = {"steps": stats["steps"] + 1, "loss": dict(stats["loss"])}
    new["loss"]["total"] += loss
    new["loss"]["lowest"] = jnp.where(loss < new["loss"]["lowest"], loss, new["loss"]["lowest"])
    return new


@wrong("reported_loss", says="Pitfall 3")
def report_copied(predictions, targets):
    loss = jnp.mean((predictions - targets) ** 2)
    print(f"loss = {loss}")
    return loss


@wrong("reported_loss", says="Pitfall 3")
def report_by_logging(predictions, targets):
    loss = jnp.mean((predictions - targets) ** 2)
    logging.getLogger("training").info("loss = %s", loss)
    return loss


@wrong("reported_loss", says="f-string is filled in while tracing")
def report_f_string(predictions, targets):
    loss = jnp.mean((predictions - targets) ** 2)
    jax.debug.print(f"loss = {loss}")
    return loss


@wrong("reported_loss", says="The report must stay")
def report_nothing(predictions, targets):
    return jnp.mean((predictions - targets) ** 2)


@wrong(
    "reported_loss",
    cause="A format such as `:.2f` was applied while tracing, when there is no number to round. "
    "Pass a plain string with `{:.2f}` in it, and the value as a further argument.",
)
def report_rounds_in_an_f_string(predictions, targets):
    loss = jnp.mean((predictions - targets) ** 2)
    jax.debug.print(f"loss = {loss:.2f}")
    return loss


@wrong(
    "reported_loss",
    cause="Unlike `print`, `jax.debug.print` needs a `{}` in its string for each value.",
)
def report_without_braces(predictions, targets):
    loss = jnp.mean((predictions - targets) ** 2)
    jax.debug.print("loss = ", loss)
    return loss


def printed(loss, form="loss = {}"):
    jax.debug.print(form, loss)
    return loss


@wrong("reported_loss", cause="This is the sum of the squared errors. Take their mean.")
def report_sum(predictions, targets):
    return printed(jnp.sum((predictions - targets) ** 2))


@wrong("reported_loss", cause="This is the root of the mean squared error. Take no root.")
def report_root(predictions, targets):
    return printed(jnp.sqrt(jnp.mean((predictions - targets) ** 2)))


@wrong("reported_loss", cause="This is the mean of the absolute errors. Square them.")
def report_absolute(predictions, targets):
    return printed(jnp.mean(jnp.abs(predictions - targets)))


@wrong(
    "reported_loss",
    cause="This is the square of the mean error, in which errors cancel. Square first, and then "
    "take the mean.",
)
def report_squares_last(predictions, targets):
    return printed(jnp.mean(predictions - targets) ** 2)


@wrong(
    "reported_loss",
    cause="This is the mean of the errors, in which they cancel. Square each one first.",
)
def report_never_squares(predictions, targets):
    return printed(jnp.mean(predictions - targets))


@wrong(
    "reported_loss",
    cause="This is half of the mean squared error. The statement has no factor of one half.",
)
def report_half(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2) / 2)


@wrong(
    "reported_loss",
    cause="There is one squared error for each entry. Take their mean, which is a scalar.",
)
def report_every_error(predictions, targets):
    return printed((predictions - targets) ** 2)


@wrong(
    "reported_loss",
    cause="The sum is divided by the number of rows. The mean covers every entry, whatever the "
    "shape.",
)
def report_by_rows(predictions, targets):
    return printed(jnp.sum((predictions - targets) ** 2) / len(targets))


@wrong("reported_loss", cause=REPORT_FIRST_AXIS)
def report_first_axis(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2, axis=0))


@wrong("reported_loss", cause=REPORT_FIRST_AXIS)
def report_last_axis(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2, axis=-1))


@wrong(
    "reported_loss",
    cause="The string names a field, as in `{loss}`, but no argument has that name. Write `{}`, "
    "or pass `loss=loss`.",
)
def report_unnamed_value(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2), "loss = {loss}")


@wrong("reported_loss", says="just one line")
def report_other_words(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2), "Loss: {}")


@wrong("reported_loss", says="under two decimals")
def report_one_decimal(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2), "loss = {:.1f}")


@wrong("reported_loss", says="under two decimals")
def report_three_digits(predictions, targets):
    return printed(jnp.mean((predictions - targets) ** 2), "loss = {:.3g}")


@wrong("reported_loss", says="arrays with more axes are not")
def report_by_the_last_length(predictions, targets):
    return printed(jnp.sum((predictions - targets) ** 2) / targets.shape[-1])


@wrong("reported_loss", says="multiplied out")
def report_multiplied_out(predictions, targets):
    return printed(jnp.mean(predictions**2 - 2 * predictions * targets + targets**2))


@right("reported_loss")
def report_by_callback(predictions, targets):
    loss = jnp.square(predictions - targets).sum() / targets.size
    jax.debug.callback(lambda value: print(f"loss = {value:.2f}"), loss)
    return loss


@right("reported_loss")
@jax.jit
def report_by_name(guess, truth):
    error = ((guess - truth) ** 2).mean()
    jax.debug.print("loss = {error:.4f}", error=error, ordered=True)
    return error


@wrong("add_noise", says="Pitfall 4")
def noise_copied(x, std):
    return x + std * np.random.normal(size=x.shape)


@wrong("add_noise", says="Pitfall 4")
def noise_from_a_random_seed(key, x, std):
    return x + std * jax.random.normal(jax.random.key(random.randrange(1000)), x.shape)


@wrong("add_noise", says="key argument is ignored")
def noise_from_a_fixed_seed(key, x, std):
    return x + std * jax.random.normal(jax.random.key(0), x.shape)


@wrong("add_noise", says="One random number serves several entries")
def noise_without_shape(key, x, std):
    return x + std * jax.random.normal(key)


@wrong("add_noise", says="uniform")
def noise_uniform(key, x, std):
    return x + jax.random.uniform(key, x.shape, minval=-std, maxval=std)


@wrong("add_noise", says="the noise alone")
def noise_alone(key, x, std):
    return std * jax.random.normal(key, x.shape)


@wrong("add_noise", says="multiplied by `std`")
def noise_scales_everything(key, x, std):
    return (x + jax.random.normal(key, x.shape)) * std


@wrong("add_noise", says="The noise grows with `x`")
def noise_multiplies(key, x, std):
    return x * (1 + std * jax.random.normal(key, x.shape))


@wrong("add_noise", says="square root of the right spread")
def noise_takes_a_root(key, x, std):
    return x + jnp.sqrt(std) * jax.random.normal(key, x.shape)


@wrong("add_noise", says="multiplied by the variance")
def noise_by_the_variance(key, x, std):
    return x + std**2 * jax.random.normal(key, x.shape)


@wrong("add_noise", says="has a standard deviation of 1")
def noise_unscaled(key, x, std):
    return x + jax.random.normal(key, x.shape)


@wrong("add_noise", says="One random number serves several entries")
def noise_of_two_axes(key, x, std):
    return x + std * jax.random.normal(key, x.shape[-2:])


@wrong(
    "add_noise",
    cause="The noise has one number for each row, and does not fit a matrix. Draw it with the "
    "whole of `x.shape`.",
)
def noise_by_length(key, x, std):
    return x + std * jax.random.normal(key, (len(x),))


@wrong(
    "add_noise",
    cause="Unlike NumPy's, `jax.random.normal` takes only a key and a shape. Multiply its result "
    "by `std`.",
)
def noise_with_a_size(key, x, std):
    return x + std * jax.random.normal(key, size=x.shape)


@wrong("add_noise", says="`loc` and `scale` are NumPy's")
def noise_with_a_scale(key, x, std):
    return x + jax.random.normal(key, x.shape, scale=std)


@wrong(
    "add_noise",
    cause="`key` is a key already, and was used as a seed. Pass it straight to "
    "`jax.random.normal`.",
)
def noise_seeds_with_the_key(key, x, std):
    return x + std * jax.random.normal(jax.random.PRNGKey(key), x.shape)


@wrong("add_noise", cause="The result is a tuple with a key in it. Return the noisy array alone.")
def noise_returns_a_key(key, x, std):
    key, subkey = jax.random.split(key)
    return x + std * jax.random.normal(subkey, x.shape), key


@wrong("add_noise", says="Is the noise clipped")
def noise_clipped(key, x, std):
    return x + std * jnp.clip(jax.random.normal(key, x.shape), -3, 3)


@wrong("add_noise", says="Is the draw centred")
def noise_centred(key, x, std):
    draws = jax.random.normal(key, x.shape)
    return x + std * (draws - draws.mean())


@wrong("add_noise", says="still changes `x`")
def noise_with_a_floor(key, x, std):
    return x + jnp.maximum(std, 1e-3) * jax.random.normal(key, x.shape)


@wrong(
    "add_noise",
    cause="The result is clipped, so large entries lose their noise. Return `x` plus the noise "
    "as it is.",
)
def clips_the_noisy_input(key, x, std):
    return jnp.clip(x + std * jax.random.normal(key, x.shape), 0.0, 1.0)


@wrong("add_noise", says="one with fewer raises an error")
def noise_by_rows(key, x, std):
    return x + std * jax.random.normal(key, (len(x), *x.shape[1:]))


@right("add_noise")
def noise_after_a_split(key, x, std):
    _, subkey = jax.random.split(key)
    return x - jax.random.normal(subkey, (x.size,)).reshape(x.shape) * std


@right("add_noise")
@jax.jit
def noise_key_by_entry(key, x, std):
    draws = jax.vmap(jax.random.normal)(jax.random.split(key, x.size))
    return x + std * draws.reshape(x.shape)


@wrong("safe_log", says="Pitfall 5")
def log_copied(x):
    try:
        if jnp.any(x <= 0):
            raise ValueError("the logarithm needs positive numbers")
        return jnp.log(x)
    except Exception:
        return jnp.zeros_like(x)


@wrong(
    "safe_log",
    cause="The logarithm of the bad entries is still in the result. `jnp.log` never raises: it "
    "gives NaN or -inf, which no `try` can catch (pitfall 5) and no product with 0 can "
    "remove. Choose with `jnp.where`.",
)
def log_waits_for_an_error(x):
    try:
        return jnp.log(x)
    except ValueError:
        return 0.0


@wrong("safe_log", says="second `jnp.where`")
def log_one_where(x):
    return jnp.where(x > 0, jnp.log(x), 0.0)


@wrong("safe_log", says="epsilon")
def log_with_epsilon(x):
    return jnp.where(x > 0, jnp.log(jnp.maximum(x, 1e-12)), 0.0)


@wrong("safe_log", says="epsilon")
def log_above_a_threshold(x):
    return jnp.log(jnp.where(x > 1e-8, x, 1.0))


@wrong("safe_log", says="logarithm of a tiny number")
def log_clipped(x):
    return jnp.log(jnp.maximum(x, 1e-8))


@wrong(
    "safe_log",
    cause="The bad entries give NaN. A product with 0 cannot remove NaN or -inf, so choose with "
    "`jnp.where`, before the logarithm.",
)
def log_times_a_mask(x):
    return jnp.log(x) * (x > 0).astype(x.dtype)


@wrong(
    "safe_log",
    cause="An entry of 0 gives -inf. 0 is not positive, so treat it like the negative entries: "
    "test with `> 0`.",
)
def log_allows_zero(x):
    return jnp.log(jnp.where(x >= 0, x, 1.0))


@wrong(
    "safe_log",
    cause="The bad entries give -inf, the logarithm of 0. Replace them with a number whose "
    "logarithm is 0.",
)
def log_of_relu(x):
    return jnp.log(jnp.where(x > 0, x, 0.0))


@wrong("safe_log", cause="A negative entry gives NaN. It must give 0, as an entry of 0 does.")
def log_guards_zero_only(x):
    return jnp.log(jnp.where(x == 0, 1.0, x))


@wrong(
    "safe_log", cause="A negative entry gives the logarithm of its absolute value. It must give 0."
)
def log_of_the_size(x):
    return jnp.log(jnp.where(x != 0, jnp.abs(x), 1.0))


@wrong(
    "safe_log",
    cause="An entry of 0 gives a huge negative number, which is what `nan_to_num` makes of -inf. "
    "Keep the bad entries away from the logarithm instead.",
)
def log_cleans_up_afterwards(x):
    return jnp.nan_to_num(jnp.log(x))


@wrong("safe_log", cause="One bad entry has spoiled the rest. Choose entry by entry.")
def log_all_or_nothing(x):
    return jnp.where(jnp.all(x > 0), jnp.log(jnp.where(x > 0, x, 1.0)), 0.0)


@wrong(
    "safe_log",
    cause="Entries between 0 and 1 give 0. They are positive, so they keep their logarithm, which "
    "is negative.",
)
def log_at_least_one(x):
    return jnp.log(jnp.maximum(x, 1.0))


@wrong("safe_log", cause="The bad entries come back as they were. They must give 0.")
def log_keeps_bad_entries(x):
    return jnp.where(x > 0, jnp.log(jnp.where(x > 0, x, 1.0)), x)


@wrong(
    "safe_log",
    cause="The bad entries give 1. That is a good input for the logarithm, but the result there "
    "must be 0.",
)
def log_fills_in_ones(x):
    return jnp.where(x > 0, jnp.log(jnp.where(x > 0, x, 1.0)), 1.0)


@wrong("safe_log", cause="This is the logarithm of `1 + x`. Take that of `x` itself.")
def log_of_one_more(x):
    return jnp.log1p(jnp.maximum(x, 0.0))


@wrong("safe_log", cause="This is `x * log(x)`. `safe_log` gives the logarithm alone.")
def log_times_x(x):
    return x * jnp.log(jnp.where(x > 0, x, 1.0))


@wrong(
    "safe_log",
    cause="The values are right, but the bad entries have a slope of 1. Replace them with a "
    "constant, which has none.",
)
def log_shifts_bad_entries(x):
    return jnp.log(x + jax.lax.stop_gradient(jnp.where(x > 0, 0.0, 1 - x)))


@wrong("safe_log", says="second `jnp.where`")
def log_of_abs_in_one_where(x):
    return jnp.where(x > 0, jnp.log(jnp.abs(x)), 0.0)


@wrong(
    "safe_log",
    cause="The gradient at exactly 0 is 0.5, as `jnp.maximum` and `jnp.clip` give at a tie. "
    "Choose with `jnp.where`, so that `x` is not used there.",
)
def log_by_maximum(x):
    return jnp.log(jnp.maximum(x, 0) + (x <= 0))


@wrong("safe_log", says="lost on the way")
def log_by_log1p(x):
    return jnp.log1p(jnp.where(x > 0, x - 1, 0.0))


@wrong("safe_log", says="huge ones are not")
def log_clipped_from_above(x):
    return jnp.log(jnp.where(x > 0, jnp.minimum(x, 1e12), 1.0))


@wrong("safe_log", says="not positive has a slope")
def log_adds_the_mask(x):
    return jnp.log(jnp.where(x >= 0, x, 0.0) + (x <= 0))


@wrong("safe_log", says="Is the gradient stopped")
def log_without_a_slope(x):
    return jnp.log(jax.lax.stop_gradient(jnp.where(x > 0, x, 1.0)))


@wrong("safe_log", says="however small `x` is")
def log_with_a_guarded_rule(x):
    log = jax.custom_jvp(lambda x: jnp.where(x > 0, jnp.log(x), 0.0))
    log.defjvps(lambda dot, _, x: dot * jnp.where(x > 0, 1 / (x + 1e-12), 0.0))
    return log(x)


@right("safe_log")
def log_two_wheres(x):
    positive = x > 0
    return jnp.where(positive, jnp.log(jnp.where(positive, x, 7.0)), 0.0)


@right("safe_log")
@jax.jit
def log_by_masks(x):
    return jnp.log(x * (x > 0) + (x <= 0))


@wrong("warmup_rate", says="Pitfall 6")
def warmup_copied(peak, duration):
    progress = (time.time() - started) / duration
    return peak * jnp.minimum(progress, 1.0)


@wrong("warmup_rate", says="Pitfall 6")
def warmup_with_another_clock(elapsed, peak, duration):
    return peak * jnp.minimum((time.perf_counter() - elapsed) / duration, 1.0)


@wrong("warmup_rate", says="plain True or False")
def warmup_with_min(elapsed, peak, duration):
    return peak * min(elapsed / duration, 1.0)


@wrong("warmup_rate", cause=WARMUP_WITHOUT_END)
def warmup_without_end(elapsed, peak, duration):
    return peak * elapsed / duration


@wrong(
    "warmup_rate",
    cause="The share `elapsed / duration` is limited to `peak`, and never scaled. Limit it to 1, "
    "and then multiply by `peak`.",
)
def warmup_limits_the_share_to_the_peak(elapsed, peak, duration):
    return jnp.minimum(elapsed / duration, peak)


@wrong("warmup_rate", cause=WARMUP_WITHOUT_END)
def warmup_limits_the_rate_to_one(elapsed, peak, duration):
    return jnp.minimum(peak * elapsed / duration, 1.0)


@wrong("warmup_rate", cause="This is the share of the warm-up that has passed. Scale it by `peak`.")
def warmup_share_alone(elapsed, peak, duration):
    return jnp.minimum(elapsed / duration, 1.0)


@wrong("warmup_rate", cause=WARMUP_BY_MAXIMUM)
def warmup_by_maximum(elapsed, peak, duration):
    return peak * jnp.maximum(elapsed / duration, 1.0)


@wrong("warmup_rate", cause=WARMUP_BY_MAXIMUM)
def warmup_upside_down(elapsed, peak, duration):
    return peak * jnp.minimum(duration / elapsed, 1.0)


@wrong("warmup_rate", cause="The rate falls from `peak` towards 0. A warm-up rises.")
def warmup_falls(elapsed, peak, duration):
    return peak * jnp.maximum(1 - elapsed / duration, 0.0)


@wrong(
    "warmup_rate",
    cause="The rate stays at 0 during the warm-up, and must rise in a straight line. Is the share "
    "rounded down, as `//` does?",
)
def warmup_rounds_down(elapsed, peak, duration):
    return peak * jnp.minimum(elapsed // duration, 1.0)


@wrong("warmup_rate", cause="The rate is one second ahead. At an elapsed time of 0 it must be 0.")
def warmup_one_ahead(elapsed, peak, duration):
    return peak * jnp.minimum((elapsed + 1) / duration, 1.0)


@wrong("warmup_rate", cause="After the warm-up the rate is 1. It must stay at `peak`.")
def warmup_ends_at_one(elapsed, peak, duration):
    return jnp.where(elapsed < duration, peak * elapsed / duration, 1.0)


@wrong("warmup_rate", cause="After the warm-up the rate is 0. It must stay at `peak`.")
def warmup_ends_at_zero(elapsed, peak, duration):
    return jnp.where(elapsed <= duration, peak * elapsed / duration, 0.0)


@wrong(
    "warmup_rate", cause="The warm-up starts again after `duration`. The rate must stay at `peak`."
)
def warmup_repeats(elapsed, peak, duration):
    return peak * (elapsed % duration) / duration


@wrong(
    "warmup_rate",
    cause="A duration below 1 is treated as 1. It is always positive, so it needs no guard.",
)
def warmup_guards_the_duration(elapsed, peak, duration):
    return peak * jnp.minimum(elapsed / jnp.maximum(duration, 1.0), 1.0)


@wrong("warmup_rate", says="`started` is subtracted")
def warmup_subtracts_the_start(elapsed, peak, duration):
    return peak * jnp.minimum((elapsed - started) / duration, 1.0)


@wrong("warmup_rate", says="add no constant")
def warmup_adds_to_the_duration(elapsed, peak, duration):
    return peak * jnp.minimum(elapsed / (duration + 1e-6), 1.0)


@wrong("warmup_rate", says="fractions of a second are not")
def warmup_in_whole_seconds(elapsed, peak, duration):
    return peak * jnp.minimum(jnp.floor(elapsed) / duration, 1.0)


@wrong("warmup_rate", says="at the very start is not 0")
def warmup_with_a_floor(elapsed, peak, duration):
    return peak * jnp.clip(elapsed / duration, 1e-3, 1.0)


@wrong("warmup_rate", says="on neither side")
def warmup_misses_the_end(elapsed, peak, duration):
    return peak * ((elapsed < duration) * elapsed / duration + (elapsed > duration))


@wrong("warmup_rate", says="not long after it")
def warmup_by_two_ramps(elapsed, peak, duration):
    slope = jnp.asarray(peak / duration)
    return slope * elapsed - slope * jax.nn.relu(elapsed - duration)


@wrong("warmup_rate", says="very high or very low")
def warmup_at_most_one(elapsed, peak, duration):
    return jnp.clip(peak * jnp.minimum(elapsed / duration, 1.0), 0.0, 1.0)


@right("warmup_rate")
def warmup_by_where(seconds, top, length):
    return jnp.where(seconds < length, top * seconds / length, top)


@right("warmup_rate")
def warmup_by_interpolation(elapsed, peak, duration):
    return jnp.interp(elapsed, jnp.array([0.0, duration]), jnp.array([0.0, peak]))


@wrong("next_rows", says="Pitfall 7")
def rows_copied(count):
    return jnp.stack([next(row_stream) for _ in range(count)])


@wrong("next_rows", says="Pitfall 7")
def rows_still_from_the_stream(data, position, count):
    return broken_rows(count), (position + count) % len(data)


@wrong("next_rows", says="bound of a slice")
def rows_by_slice(data, position, count):
    return data[position : position + count], (position + count) % len(data)


@wrong(
    "next_rows",
    cause="Near the end, the rows start too early: `dynamic_slice` clamps an index so that the "
    "slice fits. Use an array of indices, and wrap it.",
)
def rows_by_dynamic_slice(data, position, count):
    return jax.lax.dynamic_slice_in_dim(data, position, count), (position + count) % len(data)


@wrong(
    "next_rows",
    cause="The rows wrap around, and the new position must too. It runs from 0 to `n - 1`.",
)
def rows_position_runs_on(data, position, count):
    return data[(position + jnp.arange(count)) % len(data)], position + count


@wrong("next_rows", cause=ROWS_BY_A_TRACED_RANGE)
def rows_by_a_traced_range(data, position, count):
    indices = jnp.arange(position, position + count) % len(data)
    return data[indices], (position + count) % len(data)


@wrong(
    "next_rows",
    cause="When the rows end exactly at the last one, the new position is `n`. It must go back to "
    "0.",
)
def rows_position_past_the_end(data, position, count):
    indices = (position + jnp.arange(count)) % len(data)
    return data[indices], indices[-1] + 1


@wrong("next_rows", cause=ROWS_BY_A_TRACED_RANGE)
def rows_by_a_python_range(data, position, count):
    rows = [data[i % len(data)] for i in range(position, position + count)]
    return jnp.stack(rows), (position + count) % len(data)


def wrapped_rows(data, first, count):
    return data[(first + jnp.arange(count)) % len(data)]


@wrong(
    "next_rows",
    cause="The entries have moved by `position` places, not by whole rows. Without `axis=0`, "
    "`jnp.roll` treats the array as flat.",
)
def rows_rolled_flat(data, position, count):
    return jnp.roll(data, -position)[jnp.arange(count) % len(data)], (position + count) % len(data)


@wrong(
    "next_rows",
    cause="The rows start `position` places before row 0, not after it. Check the sign of the "
    "shift.",
)
def rows_rolled_forwards(data, position, count):
    return jnp.roll(data, position, axis=0)[jnp.arange(count) % len(data)], (
        position + count
    ) % len(data)


@wrong(
    "next_rows",
    cause="There are only `n` rows when `count` is larger. The rows go round as often as needed, "
    "which one slice cannot do.",
)
def rows_rolled_once(data, position, count):
    return jnp.roll(data, -position, axis=0)[:count], (position + count) % len(data)


@wrong("next_rows", cause=ROWS_FROM_TWO_COPIES)
def rows_from_two_copies(data, position, count):
    doubled = jnp.concatenate([data, data])
    return jax.lax.dynamic_slice_in_dim(doubled, position, count), (position + count) % len(data)


@wrong("next_rows", cause=ROWS_FROM_TWO_COPIES)
def rows_subtract_once(data, position, count):
    indices = position + jnp.arange(count)
    indices = jnp.where(indices >= len(data), indices - len(data), indices)
    return data[indices], (position + count) % len(data)


@wrong(
    "next_rows",
    cause="Past the end, the last row repeats: JAX clamps an index without an error. Wrap the "
    "indices with `%` and the number of rows.",
)
def rows_clamped(data, position, count):
    return data[position + jnp.arange(count)], (position + count) % len(data)


@wrong(
    "next_rows",
    cause="Past the end, the rows are NaN, which is what `take` fills in. Wrap the indices with "
    "`%` and the number of rows.",
)
def rows_filled(data, position, count):
    return jnp.take(data, position + jnp.arange(count), axis=0), (position + count) % len(data)


@wrong(
    "next_rows",
    cause="Neither the rows nor the position go back to 0. Wrap both with `%` and the number of "
    "rows, `len(data)`.",
)
def rows_never_wrap(data, position, count):
    return data[position + jnp.arange(count)], position + count


@wrong("next_rows", cause="The position moves on by one row. It must move on by `count` rows.")
def rows_advance_by_one(data, position, count):
    return wrapped_rows(data, position, count), (position + 1) % len(data)


@wrong(
    "next_rows",
    cause="The new position equals the old one. It must move on by `count` rows, and wrap at the "
    "number of rows.",
)
def rows_never_advance(data, position, count):
    return wrapped_rows(data, position, count), position


@wrong(
    "next_rows",
    cause="The new position is one too small: it is the last row that was read, and should be the "
    "next.",
)
def rows_stop_at_the_last(data, position, count):
    return wrapped_rows(data, position, count), (position + count - 1) % len(data)


@wrong("next_rows", cause="The rows start one after `position`. The row at `position` comes first.")
def rows_skip_one(data, position, count):
    return wrapped_rows(data, position + 1, count), (position + count) % len(data)


@wrong(
    "next_rows",
    cause="The rows start at row 0, whatever the position. Add `position` to the indices.",
)
def rows_from_the_top(data, position, count):
    return wrapped_rows(data, 0, count), (position + count) % len(data)


@wrong("next_rows", cause="Return the new position too: it is the state that the caller keeps.")
def rows_alone(data, position, count):
    return wrapped_rows(data, position, count)


@wrong(
    "next_rows",
    cause="The two results are swapped. The rows come first, and then the new position.",
)
def rows_second(data, position, count):
    return (position + count) % len(data), wrapped_rows(data, position, count)


@wrong(
    "next_rows",
    cause="The indices wrap at the number of features. Wrap them at the number of rows.",
)
def rows_wrap_at_the_width(data, position, count):
    return data[(position + jnp.arange(count)) % data.shape[1]], (position + count) % data.shape[1]


@wrong(
    "next_rows",
    cause="These are single entries, not rows. Without `axis=0`, `jnp.take` treats the array as "
    "flat.",
)
def rows_taken_flat(data, position, count):
    return jnp.take(data, (position + jnp.arange(count)) % len(data)), (position + count) % len(
        data
    )


@wrong(
    "next_rows",
    cause="The new position goes back by `n` only once, so after many rows it lies past the "
    "end. Wrap it with `%`.",
)
def rows_position_wraps_once(data, position, count):
    n, end = len(data), position + count
    return data[(position + jnp.arange(count)) % n], jnp.where(end >= n, end - n, end)


@wrong("next_rows", says="too few copies")
def rows_from_too_few_copies(data, position, count):
    copies = jnp.tile(data, (max(2, count // len(data) + 1), 1))
    return jax.lax.dynamic_slice_in_dim(copies, position, count), (position + count) % len(data)


@wrong("next_rows", says="wrong beyond it")
def rows_reflected(data, position, count):
    padded = jnp.pad(data, ((0, count), (0, 0)), mode="reflect")
    return jax.lax.dynamic_slice_in_dim(padded, position, count), (position + count) % len(data)


@wrong("next_rows", says="wrong once they have wrapped")
def rows_restart_at_zero(data, position, count):
    end = position + count
    return wrapped_rows(data, position, count), jnp.where(end < len(data), end, 0)


@right("next_rows")
@functools.partial(jax.jit, static_argnames="count")
def rows_by_take(data, position, count):
    rows = jnp.take(data, position + jnp.arange(count), axis=0, mode="wrap")
    return rows, jnp.mod(position + count, data.shape[0])


@right("next_rows")
def rows_by_scan(data, position, count):
    def step(index, _):
        return (index + 1) % len(data), data[index]

    position, rows = jax.lax.scan(step, position, length=count)
    return rows, position


@right("next_rows")
def rows_by_roll(data, position, count):
    return jnp.roll(data, -position, axis=0)[np.arange(count) % len(data)], (
        position + count
    ) % len(data)


@wrong("set_entry", says="cannot be changed in place")
def entry_assigned(x, i, value):
    x = x.copy()
    x[i] = value
    return x


@wrong(
    "set_entry",
    cause="This is the old array. `.at[i].set` returns a new one, so return its result.",
)
def entry_discarded(x, i, value):
    x.at[i].set(value)
    return x


@wrong("set_entry", says="handed to NumPy")
def entry_through_numpy(x, i, value):
    changed = np.array(x)
    changed[i] = value
    return jnp.asarray(changed)


@wrong("set_entry", cause=ENTRY_BY_DIFFERENCE)
def entry_by_difference(x, i, value):
    return x.at[i].add(value - x[i])


@wrong("set_entry", cause=ENTRY_BY_DIFFERENCE)
def entry_by_a_mask(x, i, value):
    mask = (jnp.arange(len(x)) == i).astype(x.dtype)
    return x * (1 - mask) + mask * value


@wrong("set_entry", cause="This adds `value` to the entry. Replace it.")
def entry_added(x, i, value):
    return x.at[i].add(value)


@wrong("set_entry", cause="The entry before `i` was set. Indices count from 0.")
def entry_one_early(x, i, value):
    return x.at[i - 1].set(value)


@wrong("set_entry", cause="Every entry from `i` on was set. Change only entry `i`.")
def entry_and_the_rest(x, i, value):
    return jnp.where(jnp.arange(len(x)) >= i, value, x)


@wrong("set_entry", cause="Every entry but `i` was set. The two sides of the choice are swapped.")
def entry_spared(x, i, value):
    return jnp.where(jnp.arange(len(x)) == i, x, value)


@wrong("set_entry", cause="The array has grown by one entry. Replace entry `i`, and do not insert.")
def entry_inserted(x, i, value):
    return jnp.insert(x, i, value)


@wrong(
    "set_entry",
    cause="The other entries have become 0. Start from `x`, so that they keep their values.",
)
def entry_among_zeros(x, i, value):
    return jnp.zeros_like(x).at[i].set(value)


@wrong("set_entry", cause=ENTRY_IN_FLOATS)
def entry_in_floats(x, i, value):
    return x.astype(float).at[i].set(value)


@wrong("set_entry", cause=ENTRY_IN_FLOATS)
def entry_by_one_hot(x, i, value):
    mask = jax.nn.one_hot(i, len(x))
    return x * (1 - mask) + mask * value


@wrong("set_entry", cause="Another NaN has become 0. Every entry but `i` stays as it is.")
def entry_clears_the_nans(x, i, value):
    return jnp.nan_to_num(x).at[i].set(value)


@wrong("set_entry", says="bound of a slice")
def entry_by_slices(x, i, value):
    return jnp.concatenate([x[:i], jnp.array([value]), x[i + 1 :]])


@wrong("set_entry", says="pass through floats")
def entry_in_floats_and_back(x, i, value):
    return x.astype(float).at[i].set(value).astype(x.dtype)


@wrong("set_entry", says="found by its value")
def entry_by_its_value(x, i, value):
    return jnp.where(x == x[i], value, x)


@wrong("set_entry", says="nothing to set")
def entry_from_a_patch(x, i, value):
    patch = jnp.zeros_like(x).at[i].set(value)
    return jnp.where(patch != 0, patch, x)


@wrong("set_entry", says="used as a marker")
def entry_only_if_a_number(x, i, value):
    return x.at[i].set(jnp.where(jnp.isnan(value), x[i], value))


@right("set_entry")
def entry_by_where(x, i, value):
    return jnp.where(jnp.arange(len(x)) == i, value, x)


@right("set_entry")
def entry_by_update_slice(x, i, value):
    return jax.lax.dynamic_update_slice(x, jnp.full(1, value, x.dtype), (i,))


@wrong("huber", says="choose entry by entry")
def huber_by_if(errors, delta):
    if jnp.abs(errors) <= delta:
        return errors**2 / 2
    return delta * (jnp.abs(errors) - delta / 2)


@wrong(
    "huber",
    cause="Negative errors beyond `delta` get the square. Compare the absolute value with "
    "`delta`, and use it in the line too.",
)
def huber_without_abs(errors, delta):
    return jnp.where(errors <= delta, errors**2 / 2, delta * (errors - delta / 2))


@wrong(
    "huber",
    cause="The two sides are swapped. Small errors get the square, and large ones the line.",
)
def huber_swapped(errors, delta):
    size = jnp.abs(errors)
    return jnp.where(size > delta, errors**2 / 2, delta * (size - delta / 2))


@wrong(
    "huber",
    cause="`jax.lax.cond` makes one choice for the whole array. `jnp.where` makes one for each "
    "entry.",
)
def huber_by_one_cond(errors, delta):
    return jax.lax.cond(
        jnp.abs(errors) <= delta,
        lambda e: e**2 / 2,
        lambda e: delta * (jnp.abs(e) - delta / 2),
        errors,
    )


def by_size(errors, delta, near, far):
    return jnp.where(jnp.abs(errors) <= delta, near, far)


@wrong(
    "huber",
    cause="This is PyTorch's smooth L1 loss, which is the Huber loss divided by `delta`. Leave "
    "that division out.",
)
def huber_smooth_l1(errors, delta):
    a = jnp.abs(errors)
    return jnp.where(a <= delta, 0.5 * a**2 / delta, a - 0.5 * delta)


@wrong(
    "huber",
    cause="Large negative errors give a negative loss. The line needs the absolute value too.",
)
def huber_signed_line(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * (errors - delta / 2))


@wrong("huber", cause="Small errors give `e²`. Halve it.")
def huber_whole_square(errors, delta):
    return by_size(errors, delta, errors**2, delta * (jnp.abs(errors) - delta / 2))


@wrong("huber", cause=HUBER_CONSTANT_HALF)
def huber_constant_half(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * (jnp.abs(errors) - 0.5))


@wrong("huber", cause=HUBER_CONSTANT_HALF)
def huber_without_brackets(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * jnp.abs(errors) - delta / 2)


@wrong(
    "huber",
    cause="The line subtracts the whole of `delta`, so the two pieces do not meet. Subtract half "
    "of it.",
)
def huber_whole_delta(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * (jnp.abs(errors) - delta))


@wrong("huber", cause="The line adds half of `delta`. Subtract it, so that the two pieces meet.")
def huber_adds_half(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * (jnp.abs(errors) + delta / 2))


@wrong("huber", cause="The line has a slope of 1. Multiply it by `delta`.")
def huber_unit_slope(errors, delta):
    return by_size(errors, delta, errors**2 / 2, jnp.abs(errors) - delta / 2)


@wrong(
    "huber",
    cause="The line is `delta * |e|` alone, so the two pieces do not meet. Check its second term.",
)
def huber_without_offset(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * jnp.abs(errors))


@wrong("huber", cause="The formula changes at an error of 1. It must change at `delta`.")
def huber_changes_at_one(errors, delta):
    return by_size(errors, 1.0, errors**2 / 2, delta * (jnp.abs(errors) - delta / 2))


@wrong("huber", cause="The choice compares `e²` with `delta`. Compare `|e|` with it.")
def huber_compares_the_square(errors, delta):
    return jnp.where(errors**2 <= delta, errors**2 / 2, delta * (jnp.abs(errors) - delta / 2))


@wrong(
    "huber",
    cause="The loss stops growing at `delta`. Beyond it, the loss is a line with slope `delta`.",
)
def huber_clipped(errors, delta):
    return jnp.clip(errors, -delta, delta) ** 2 / 2


@wrong(
    "huber",
    cause="Small errors get the line too. The line is never above the square, so the smaller of "
    "the two is no way to choose.",
)
def huber_by_minimum(errors, delta):
    return jnp.minimum(errors**2 / 2, delta * (jnp.abs(errors) - delta / 2))


@wrong("huber", cause=HUBER_MEAN)
def huber_mean(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * (jnp.abs(errors) - delta / 2)).mean()


@wrong("huber", cause=HUBER_MEAN)
def huber_sum(errors, delta):
    return by_size(errors, delta, errors**2 / 2, delta * (jnp.abs(errors) - delta / 2)).sum()


@wrong(
    "huber",
    cause="An error of exactly `delta` gives 0: it belongs to neither side. Use `<=` for one of "
    "them.",
)
def huber_misses_the_boundary(errors, delta):
    size = jnp.abs(errors)
    return (size < delta) * size**2 / 2 + (size > delta) * delta * (size - delta / 2)


@wrong(
    "huber", cause="An error of exactly `delta` gets both formulas. It belongs to one side only."
)
def huber_doubles_the_boundary(errors, delta):
    size = jnp.abs(errors)
    return (size <= delta) * size**2 / 2 + (size >= delta) * delta * (size - delta / 2)


@wrong("huber", says="no finite slope")
def huber_by_a_root(errors, delta):
    size = jnp.sqrt(errors**2)
    return jnp.where(size <= delta, size**2 / 2, delta * (size - delta / 2))


@wrong("huber", says="as a root or a logarithm has none at 0")
def huber_size_by_a_root(errors, delta):
    size = jnp.sqrt(errors**2)
    return jnp.where(size <= delta, errors**2 / 2, delta * (size - delta / 2))


@wrong("huber", says="divided by the error")
def huber_by_a_weight(errors, delta):
    inner = jnp.minimum(abs(errors), delta) / abs(errors)
    return errors**2 * inner * (1 - inner / 2)


@wrong("huber", says="difference of two squares")
def huber_by_two_squares(errors, delta):
    return (errors**2 - jax.nn.relu(abs(errors) - delta) ** 2) / 2


@wrong("huber", says="Is it stopped")
def huber_with_a_fixed_size(errors, delta):
    size = jax.lax.stop_gradient(abs(errors))
    return by_size(errors, delta, errors**2 / 2, delta * (size - delta / 2))


# Its slope is halved at exactly `delta`, of which the statement says nothing.
@right("huber")
def huber_by_minimum_and_relu(errors, delta):
    return jnp.minimum(abs(errors), delta) ** 2 / 2 + delta * jax.nn.relu(abs(errors) - delta)


@right("huber")
def huber_by_clipping(errors, delta):
    slope = jnp.clip(errors, -delta, delta)
    return slope * (errors - slope / 2)


@right("huber")
def huber_by_two_tests(errors, delta):
    near = (-delta <= errors) & (errors <= delta)
    return jnp.select([near], [0.5 * errors * errors], delta * abs(errors) - 0.5 * delta**2)


@wrong(
    "apply_every",
    cause="`step` and `period` are tracers under jit, so Python's `if`, `and` and `not` cannot "
    "test them. Use `jax.lax.cond`, with one comparison as its flag.",
)
def every_by_if(f, state, step, period):
    return f(state) if step % period == 0 else state


@wrong("apply_every", says="before the choice")
def every_by_where(f, state, step, period):
    return jax.tree.map(lambda new, old: jnp.where(step % period == 0, new, old), f(state), state)


@wrong(
    "apply_every",
    cause="`f` is applied on every step but the multiples. The flag is reversed, or the two sides "
    "swapped: a remainder of 0 counts as False.",
)
def every_by_remainder(f, state, step, period):
    return jax.lax.cond(step % period, f, lambda same: same, state)


@wrong("apply_every", cause="`f` is not applied at step 0. 0 is a multiple of every period.")
def every_but_the_first(f, state, step, period):
    return jax.lax.cond((step % period == 0) & (step > 0), f, lambda same: same, state)


@wrong(
    "apply_every",
    cause="`jax.lax.cond` takes two functions, not their results. It calls the chosen one itself.",
)
def every_passes_results(f, state, step, period):
    return jax.lax.cond(step % period == 0, f(state), state)


@wrong(
    "apply_every",
    cause="`jax.lax.cond` hands the same operands to both functions, so both must take them, even "
    "the one that changes nothing.",
)
def every_branch_takes_no_operand(f, state, step, period):
    return jax.lax.cond(step % period == 0, f, lambda: state, state)


@wrong(
    "apply_every",
    cause="`f` was called with no argument. Give `jax.lax.cond` the state as its operand, after "
    "the two functions.",
)
def every_without_operand(f, state, step, period):
    return jax.lax.cond(step % period == 0, f, lambda same: same)


def apply_if(flag, f, state):
    return jax.lax.cond(flag, f, lambda same: same, state)


@wrong(
    "apply_every",
    cause="`f` is applied one step before each multiple. Test `step` itself, with nothing added.",
)
def every_one_early(f, state, step, period):
    return apply_if((step + 1) % period == 0, f, state)


@wrong("apply_every", cause="`f` is applied one step after each multiple. The remainder must be 0.")
def every_one_late(f, state, step, period):
    return apply_if(step % period == 1, f, state)


@wrong(
    "apply_every",
    cause="`f` is applied only when `step` equals `period`. Every multiple counts: test the "
    "remainder.",
)
def every_first_multiple(f, state, step, period):
    return apply_if(step == period, f, state)


@wrong(
    "apply_every",
    cause="This tests whether `period` is a multiple of `step`. Swap the two sides of `%`.",
)
def every_divisor(f, state, step, period):
    return apply_if(period % step == 0, f, state)


@wrong(
    "apply_every",
    cause="`f` is applied on the steps below `period`. `//` gives the quotient, and the remainder "
    "is `%`.",
)
def every_quotient(f, state, step, period):
    return apply_if(step // period == 0, f, state)


@wrong(
    "apply_every",
    cause="`f` is applied at every step from `period` on. Only the multiples count: test the "
    "remainder.",
)
def every_from_then_on(f, state, step, period):
    return apply_if(step >= period, f, state)


@wrong(
    "apply_every", cause="On the other steps the state becomes zeros. It must come back as it is."
)
def every_zeros_otherwise(f, state, step, period):
    return jax.lax.cond(
        step % period == 0, f, lambda tree: jax.tree.map(jnp.zeros_like, tree), state
    )


@wrong(
    "apply_every",
    cause="`f` is applied twice at a multiple. `jax.lax.cond` calls it, so pass the state as it "
    "is.",
)
def every_twice(f, state, step, period):
    return jax.lax.cond(step % period == 0, lambda: f(f(state)), lambda: state)


@wrong("apply_every", says="before the choice")
def every_computes_first(f, state, step, period):
    new = f(state)
    return jax.lax.cond(step % period == 0, lambda: new, lambda: state)


@wrong(
    "apply_every",
    cause="A very large step is taken for a multiple, as happens when it is rounded to a float."
    " Keep to integers, with `%`.",
)
def every_by_division(f, state, step, period):
    return jax.lax.cond(step / period == step // period, f, lambda same: same, state)


@wrong("apply_every", says="takes the whole tree")
def every_leaf_alone(f, state, step, period):
    return jax.tree.map(lambda leaf: apply_if(step % period == 0, f, leaf), state)


@wrong("apply_every", says="a period of 1 is not")
def every_second_at_most(f, state, step, period):
    return apply_if(step % jnp.maximum(period, 2) == 0, f, state)


@wrong("apply_every", says="a narrower dtype")
def every_in_short_integers(f, state, step, period):
    return apply_if(jnp.asarray(step).astype(jnp.int16) % period == 0, f, state)


@wrong(
    "apply_every",
    cause="`f` is applied at every step. Is the condition always true? `~` flips the bits of an"
    " integer, so write `step % period == 0`.",
)
def inverts_the_remainder(f, state, step, period):
    return jax.lax.cond(~(step % period), f, lambda s: s, state)


@wrong(
    "apply_every",
    cause="`f` is applied where `step & (period - 1)` is 0. That is the remainder only for a power "
    "of two: use `%`.",
)
def every_by_bits(f, state, step, period):
    return apply_if(step & (period - 1) == 0, f, state)


@right("apply_every")
def every_by_closures(f, state, step, period):
    return jax.lax.cond(step % period != 0, lambda: state, lambda: f(state))


@right("apply_every")
def every_by_switch(f, state, step, period):
    return jax.lax.switch(jnp.minimum(step % period, 1), [f, lambda same: same], state)


@wrong("compile_filter", cause=FILTER_ALL_TRACED)
def filter_all_traced(f):
    return jax.jit(f)


@wrong("compile_filter", says="Make static only")
def filter_gain_static(f):
    return jax.jit(f, static_argnums=(1, 2))


@wrong("compile_filter", says="new object each time")
def filter_jitted_in_each_call(f):
    return lambda x, width, gain: jax.jit(lambda x, gain: f(x, width, gain))(x, gain)


@wrong("compile_filter", says="Wrap it in `jax.jit`")
def filter_not_jitted(f):
    return f


@wrong("compile_filter", cause="This always runs `mean_filter`. Compile the given `f`.")
def filter_ignores_f(f):
    return jax.jit(mean_filter, static_argnums=1)


@wrong("compile_filter", cause=FILTER_ALL_TRACED)
def filter_counts_from_one(f):
    return jax.jit(f, static_argnums=2)


@wrong(
    "compile_filter",
    cause="The array `x` was made static, and an array cannot be. Only `width` must be: it is at "
    "position 1, counting from 0.",
)
def filter_array_static(f):
    return jax.jit(f, static_argnums=(0, 1))


@wrong(
    "compile_filter",
    cause="A width that comes back keeps the gain of its first call. Pass `gain` as a traced "
    "argument at every call.",
)
def filter_remembers_the_gain(f):
    compiled = {}

    def fast(x, width, gain):
        if width not in compiled:
            compiled[width] = jax.jit(lambda x: f(x, width, gain))
        return compiled[width](x)

    return fast


@wrong(
    "compile_filter",
    cause="The gain is applied outside `f`, which fits only some filters. Pass it on to `f`.",
)
def filter_scales_afterwards(f):
    return jax.jit(lambda x, width, gain: gain * f(x, width, 1.0), static_argnums=1)


@wrong("compile_filter", says="must return the jitted function")
def filter_returns_nothing(f):
    jax.jit(f, static_argnums=1)


@wrong("compile_filter", says="new object each time")
def filter_remembers_one_width(f):
    @functools.lru_cache(maxsize=1)
    def for_width(width):
        return jax.jit(lambda x, gain: f(x, width, gain))

    return lambda x, width, gain: for_width(width)(x, gain)


@wrong("compile_filter", says="kept from an earlier call")
def filter_remembers_the_entries(f):
    compiled = {}

    def fast(x, width, gain):
        return compiled.setdefault((x.shape, width), jax.jit(lambda gain: f(x, width, gain)))(gain)

    return fast


@wrong("compile_filter", says="a gain of 0 or less")
def filter_with_a_default_gain(f):
    fast = jax.jit(f, static_argnums=1)
    return lambda x, width, gain=None: fast(x, width, gain or 1.0)


@wrong(
    "compile_filter",
    cause="A new width gives the result of the first one. Each width needs a program of its own, "
    "which `static_argnums` gives it.",
)
def filter_remembers_the_width(f):
    compiled = {}

    def fast(x, width, gain):
        return compiled.setdefault(x.shape, jax.jit(lambda x, gain: f(x, width, gain)))(x, gain)

    return fast


@right("compile_filter")
def filter_by_name(f):
    return jax.jit(f, static_argnames=["width"])


@right("compile_filter")
def filter_for_each_width(f):
    @functools.cache
    def for_width(width):
        return jax.jit(lambda x, gain: f(x, width, gain))

    return lambda x, width, gain: for_width(width)(x, gain)


@wrong("running_average", says="Python loop is unrolled")
def average_by_for(values, start, decay):
    averages = [start]
    for value in values:
        averages.append(decay * averages[-1] + (1 - decay) * value)
    return averages[-1], jnp.stack(averages[1:])


@wrong(
    "running_average",
    cause="These are the averages before each item. Give the updated one as the step's output.",
)
def average_one_behind(values, start, decay):
    return jax.lax.scan(lambda old, value: (decay * old + (1 - decay) * value, old), start, values)


@wrong("running_average", cause=AVERAGE_SWAPPED)
def average_swapped(values, start, decay):
    def step(average, value):
        updated = (1 - decay) * average + decay * value
        return updated, updated

    return jax.lax.scan(step, start, values)


@wrong("running_average", cause=AVERAGE_NOT_CARRIED)
def average_not_carried(values, start, decay):
    return jax.lax.scan(lambda old, value: (old, decay * old + (1 - decay) * value), start, values)


@wrong(
    "running_average",
    cause="The step must return a pair: the carry for the next turn, and the output for this one.",
)
def average_step_returns_one_value(values, start, decay):
    def step(average, value):
        return decay * average + (1 - decay) * value

    return jax.lax.scan(step, start, values)


@wrong(
    "running_average",
    cause="`scan` was asked to run along a scalar. It takes the step, then the first carry, then "
    "the array: are the last two swapped?",
)
def average_swaps_start_and_values(values, start, decay):
    def step(average, value):
        new = decay * average + (1 - decay) * value
        return new, new

    return jax.lax.scan(step, values, start)


@wrong("running_average", cause=AVERAGE_SWAPPED)
def average_takes_the_item_first(values, start, decay):
    def step(v, average):
        new = decay * average + (1 - decay) * v
        return new, new

    return jax.lax.scan(step, start, values)


@wrong("running_average", cause=AVERAGE_NOT_CARRIED)
def average_reads_the_start(values, start, decay):
    return scanned(lambda _, value: decay * start + (1 - decay) * value, start, values)


def scanned(update, start, values, reverse=False):
    return jax.lax.scan(lambda *both: (update(*both),) * 2, start, values, reverse=reverse)


def blend(decay):
    return lambda average, value: decay * average + (1 - decay) * value


@wrong(
    "running_average", cause="Each item is added in full, as in momentum. Weigh it by `1 - decay`."
)
def average_like_momentum(values, start, decay):
    return scanned(lambda average, value: decay * average + value, start, values)


@wrong("running_average", cause="The average begins at 0. It must begin as `start`.")
def average_from_zero(values, start, decay):
    return scanned(blend(decay), jnp.zeros_like(start), values)


@wrong("running_average", cause="The average begins as the first item. It must begin as `start`.")
def average_from_the_first_item(values, start, decay):
    return scanned(blend(decay), values[0], values)


@wrong("running_average", cause="The items are taken from the last to the first. Run forwards.")
def average_backwards(values, start, decay):
    return scanned(blend(decay), start, values, reverse=True)


@wrong("running_average", cause="Return the last average too, as `(last, averages)`.")
def average_curve_alone(values, start, decay):
    return scanned(blend(decay), start, values)[1]


@wrong("running_average", cause="This is the last average alone. Return `(last, averages)`.")
def average_last_alone(values, start, decay):
    return scanned(blend(decay), start, values)[0]


@wrong("running_average", cause="The two results are swapped. The last average comes first.")
def average_curve_first(values, start, decay):
    return scanned(blend(decay), start, values)[::-1]


@wrong(
    "running_average",
    cause="`averages` begins with `start`. It holds only the average after each item.",
)
def average_includes_the_start(values, start, decay):
    last, averages = scanned(blend(decay), start, values)
    return last, jnp.concatenate([start[None], averages])


@wrong(
    "running_average",
    cause="The step carries the item, so each average mixes just two items. Carry the updated "
    "average.",
)
def average_carries_the_item(values, start, decay):
    return jax.lax.scan(lambda old, value: (value, blend(decay)(old, value)), start, values)


@wrong(
    "running_average",
    cause="The step's output is the item itself. Give the updated average as the output too.",
)
def average_outputs_the_item(values, start, decay):
    return jax.lax.scan(lambda old, value: (blend(decay)(old, value), value), start, values)


@wrong(
    "running_average",
    cause="The step's output is None, so nothing is stacked. Give the updated average as the "
    "output too.",
)
def average_outputs_nothing(values, start, decay):
    return jax.lax.scan(lambda old, value: (blend(decay)(old, value), None), start, values)


@wrong(
    "running_average",
    cause="With a single item, `averages` loses its first axis. It has the shape of `values`.",
)
def average_squeezed(values, start, decay):
    last, averages = scanned(blend(decay), start, values)
    return last, averages.squeeze()


@wrong(
    "running_average",
    cause="The final average is a single entry, though the items are arrays. It has the shape "
    "of one item, as the last carry of `scan` has.",
)
def average_last_entry(values, start, decay):
    _, averages = jax.lax.scan(lambda a, v: (decay * a + (1 - decay) * v,) * 2, start, values)
    return averages.ravel()[-1], averages


@wrong("running_average", says="and `last` is not")
def average_before_the_last(values, start, decay):
    _, averages = scanned(blend(decay), start, values)
    return averages[-2], averages


@wrong("running_average", cause="`last` is the mean of all the averages. It is the final one.")
def average_of_the_averages(values, start, decay):
    _, averages = scanned(blend(decay), start, values)
    return averages.mean(axis=0), averages


@wrong("running_average", says="with no correction")
def average_corrected_as_in_adam(values, start, decay):
    last, averages = scanned(blend(decay), start, values)
    return last, (averages.T / (1 - decay ** jnp.arange(1, len(values) + 1))).T


@wrong("running_average", says="exactly 0 or 1 is not")
def average_with_a_capped_decay(values, start, decay):
    return scanned(blend(jnp.minimum(decay, 0.999)), start, values)


@wrong(
    "running_average",
    cause="The last average is picked along the last axis. The steps lie along the first: take "
    "`averages[-1]`, or the carry.",
)
def last_along_the_last_axis(values, start, decay):
    def step(a, v):
        a = decay * a + (1 - decay) * v
        return a, a

    averages = jax.lax.scan(step, start, values)[1]
    return averages[..., -1], averages


@wrong("running_average", says="a start or an item of 0")
def average_zero_means_empty(values, start, decay):
    return scanned(lambda a, v: jnp.where(a == 0, v, blend(decay)(a, v)), start, values)


@right("running_average")
@jax.jit
def average_by_correction(values, start, decay):
    def step(average, value):
        average += (1 - decay) * (value - average)
        return average, average

    _, averages = jax.lax.scan(step, start, values)
    return averages[-1], averages


@right("running_average")
def average_with_decay_in_the_carry(values, start, decay):
    def step(carry, index):
        average, keep = carry
        average = keep * average + (1 - keep) * values[index]
        return (average, keep), average

    (last, _), averages = jax.lax.scan(step, (start, decay), jnp.arange(len(values)))
    return last, averages
