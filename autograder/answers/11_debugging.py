"""Known right and wrong answers to the exercises of 11_debugging.

A helper holds a mended program, and each of its keywords lets one mistake change one part of it.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong


def _digits(
    params, images, labels, smoothing=0.1, decay=0.001, centre=1, reduce=jnp.mean, shared=None
):
    classes = len(params["b2"])
    pixels = images.reshape(len(images), -1) / 16
    pixels = pixels - centre * pixels.mean(axis=1, keepdims=True)
    logits = jax.nn.relu(pixels @ params["w1"] + params["b1"]) @ params["w2"] + params["b2"]
    targets = (1 - smoothing) * jax.nn.one_hot(labels[:, 0], classes)
    targets += smoothing / classes if shared is None else shared
    losses = -(targets * jax.nn.log_softmax(logits)).sum(axis=-1)
    return reduce(losses) + decay * ((params["w1"] ** 2).sum() + (params["w2"] ** 2).sum())


@right("digit_loss")
def by_one_hot(params, images, labels):
    return _digits(params, images, labels)


@right("digit_loss")
def by_flat_labels(params, images, labels):
    return faulty_digit_loss(params, images, labels.ravel())


@wrong(
    "digit_loss",
    cause="Every picture is still scored against every label of the batch. Follow the shapes "
    "from `labels` to `losses`.",
)
def unchanged_digits(params, images, labels):
    return faulty_digit_loss(params, images, labels)


@wrong("digit_loss", cause="Every picture is scored against the first label. Each needs its own.")
def first_label_for_all(params, images, labels):
    return _digits(params, images, labels[:1])


@wrong(
    "digit_loss",
    cause="With a single picture, `squeeze()` removes the batch axis too. Name the axis that "
    "should go.",
)
def squeezes_the_batch(params, images, labels):
    return faulty_digit_loss(params, images, labels.squeeze())


@wrong("digit_loss", cause="The targets are no longer smoothed. That was not the bug, so keep it.")
def no_smoothing(params, images, labels):
    return _digits(params, images, labels, smoothing=0)


@wrong("digit_loss", cause="The penalty on the weights is gone. That was not the bug, so keep it.")
def no_penalty(params, images, labels):
    return _digits(params, images, labels, decay=0)


@wrong("digit_loss", cause="This is the plain cross-entropy. Keep the smoothing and the penalty.")
def plain_cross_entropy(params, images, labels):
    return _digits(params, images, labels, smoothing=0, decay=0)


@wrong(
    "digit_loss",
    cause="The mean of each picture is no longer subtracted. That was not the bug, so keep it.",
)
def no_centring(params, images, labels):
    return _digits(params, images, labels, centre=0)


@wrong("digit_loss", cause="The losses are added up. Take their mean.")
def sums_the_losses(params, images, labels):
    return _digits(params, images, labels, reduce=jnp.sum)


@wrong(
    "digit_loss", cause="The targets add up to 0.9. The other 0.1 is shared among all the classes."
)
def shares_nothing(params, images, labels):
    return _digits(params, images, labels, shared=0)


@wrong(
    "digit_loss", cause="The pixels are no longer divided by 16. That was not the bug, so keep it."
)
def unscaled_pixels(params, images, labels):
    return _digits(params, 16 * images, labels)


def _scheduled(
    loss_fn,
    peak_rate,
    max_norm,
    wrap=jax.jit,
    schedule=lambda t: min(t, t**-0.5),
    decay=0.1,
    is_off=lambda limit: limit == 0,
):
    def update(params, batch, rate):
        grads, factor = jax.grad(loss_fn)(params, batch), 1
        if not is_off(max_norm):
            norm = jnp.sqrt(sum((g**2).sum() for g in jax.tree.leaves(grads)))
            factor = jnp.minimum(1, max_norm / norm)
        return jax.tree.map(lambda p, g: p - rate * (factor * g + decay * p), params, grads)

    compiled = wrap(update)
    return lambda params, batch, number: compiled(
        params, batch, peak_rate * schedule((number + 1) / 4)
    )


@right("make_scheduled_step")
def by_a_traced_rate(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm)


@right("make_scheduled_step")
def by_a_traced_number(loss_fn, peak_rate, max_norm):
    return jax.jit(
        _scheduled(loss_fn, peak_rate, max_norm, lambda f: f, lambda t: jnp.minimum(t, t**-0.5))
    )


@wrong("make_scheduled_step", says="once for each value of a static argument")
def unchanged_step(loss_fn, peak_rate, max_norm):
    return faulty_make_scheduled_step(loss_fn, peak_rate, max_norm)


@wrong("make_scheduled_step", says="once for each value of a static argument")
def static_rate(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, functools.partial(jax.jit, static_argnums=2))


@wrong("make_scheduled_step", says="never traced")
def no_jit(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, lambda f: f)


@wrong("make_scheduled_step", says="a new object each time")
def jits_in_each_step(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        lambda f: lambda p, b, rate: jax.jit(lambda p, b: f(p, b, rate))(p, b),
    )


@wrong("make_scheduled_step", says="Python needed a plain True or False")
def traces_the_limit(loss_fn, peak_rate, max_norm):
    return lambda p, b, n: jax.jit(lambda limit: _scheduled(loss_fn, peak_rate, limit)(p, b, n))(
        max_norm
    )


@wrong(
    "make_scheduled_step",
    cause="The rate stays at `peak_rate`. The schedule must stay, with the rate as a traced "
    "argument.",
)
def constant_rate(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: 1)


@wrong(
    "make_scheduled_step",
    cause="The rate of step 0 is used in every step: it was read once, while tracing. Pass it "
    "in as an argument.",
)
def first_rate_for_ever(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: 0.25)


@wrong(
    "make_scheduled_step",
    cause="The rate no longer falls after the warm-up. Keep the whole schedule.",
)
def never_falls(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, 1.0))


@wrong("make_scheduled_step", cause="The gradient is no longer clipped. Keep that feature.")
def never_clips(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, 0)


@wrong(
    "make_scheduled_step",
    cause="A `max_norm` of 0 now clips the gradient to nothing. It should turn clipping off.",
)
def always_clips(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, is_off=lambda limit: False)


@wrong("make_scheduled_step", cause="The weight decay is gone. Keep that feature.")
def no_weight_decay(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, decay=0)


def _guarded_once(z):
    return jnp.where(z > 20, z, jnp.log1p(jnp.exp(z)))


def _demand(
    x, y, steps, positive=jax.nn.softplus, clean=lambda g: g, rate=0.05, momentum=0.9, width=5.0
):
    def loss_fn(params):
        size = jnp.abs(positive(x @ params["w"] + params["b"]) - y)
        return jnp.where(size < width, size**2 / 2, width * (size - width / 2)).mean()

    def step(carry, _):
        loss, grads = jax.value_and_grad(loss_fn)(carry[0])
        velocity = jax.tree.map(lambda v, g: momentum * v + clean(g), carry[1], grads)
        return (jax.tree.map(lambda p, v: p - rate * v, carry[0], velocity), velocity), loss

    params = {"w": jnp.zeros(x.shape[1]), "b": jnp.ones(())}
    carry, losses = jax.lax.scan(step, (params, jax.tree.map(jnp.zeros_like, params)), length=steps)
    return carry[0], losses


@right("fit_demand")
def by_a_safe_input(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 20, z, jnp.log(1 + jnp.exp(jnp.minimum(z, 20))))
    )


@right("fit_demand")
def by_the_absolute_value(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.maximum(z, 0) + jnp.log1p(jnp.exp(-jnp.abs(z))))


UNCHANGED_FIT = (
    "The run still turns to NaN once `z` passes 88, where `exp` overflows. Hiding that value "
    "with `where` is not enough: the gradient goes through both sides."
)


@wrong("fit_demand", cause=UNCHANGED_FIT)
def unchanged_fit(x, y, steps):
    return faulty_fit_demand(x, y, steps)


@wrong("fit_demand", cause=UNCHANGED_FIT)
def another_threshold(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.where(z > 10, z, jnp.log1p(jnp.exp(z))))


@wrong(
    "fit_demand",
    cause="The NaN gradients are replaced by zeros, so the model stops learning there. Keep "
    "the NaN from being made.",
)
def cleans_the_gradient(x, y, steps):
    return _demand(x, y, steps, _guarded_once, clean=jnp.nan_to_num)


CAPS_Z = (
    "The predictions cannot grow past a limit now, so the loss stops falling. Limit only what "
    "goes into `exp`, and keep `z` itself for large values."
)


@wrong("fit_demand", cause=CAPS_Z)
def caps_z(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.minimum(z, 20)))


@wrong("fit_demand", cause=CAPS_Z)
def caps_z_at_30(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.minimum(z, 30)))


@wrong("fit_demand", cause=CAPS_Z)
def caps_z_at_50(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.minimum(z, 50)))


@wrong("fit_demand", cause=CAPS_Z)
def caps_z_at_80(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.minimum(z, 80)))


@wrong(
    "fit_demand",
    cause="The prediction is now `z` or `max(z, 0)`, which is another model. Keep log(1 + exp(z)).",
)
def uses_relu(x, y, steps):
    return _demand(x, y, steps, jax.nn.relu)


LOWER_RATE = (
    "The steps are smaller than before, which only puts the NaN off. Keep the optimiser as it was."
)


@wrong("fit_demand", cause=LOWER_RATE)
def lower_rate(x, y, steps):
    return _demand(x, y, steps, _guarded_once, rate=0.01)


@wrong("fit_demand", cause=LOWER_RATE)
def much_lower_rate(x, y, steps):
    return _demand(x, y, steps, _guarded_once, rate=0.005)


@wrong("fit_demand", cause=LOWER_RATE)
def no_momentum(x, y, steps):
    return _demand(x, y, steps, _guarded_once, momentum=0)


@wrong("fit_demand", cause=LOWER_RATE)
def clips_the_gradient(x, y, steps):
    return _demand(x, y, steps, _guarded_once, clean=lambda g: jnp.clip(g, -1, 1))


@wrong(
    "fit_demand",
    cause="Large `z` is safe now, but a very negative `z` overflows instead. No `exp` may get "
    "a large positive number.",
)
def overflows_below(x, y, steps):
    return _demand(x, y, steps, lambda z: z + jnp.log1p(jnp.exp(-z)))


def _deep(
    params,
    x,
    order=lambda names: sorted(names, key=lambda name: int(name[5:])),
    power=0.5,
    last=True,
):
    def normalise(h):
        return h / jnp.sqrt((h**2).mean(axis=-1, keepdims=True) + 1e-6)

    h = x @ params["embed"]
    for depth, name in enumerate(order([n for n in params if n.startswith("block")]), start=1):
        h = h + jnp.tanh(normalise(h) @ params[name]["w"] + params[name]["b"]) / depth**power
    return (normalise(h) if last else h) @ params["head"]


@right("deep_forward")
def by_the_number(params, x):
    return _deep(params, x)


@right("deep_forward")
def by_length_and_text(params, x):
    return _deep(params, x, lambda names: sorted(names, key=lambda name: (len(name), name)))


@wrong(
    "deep_forward",
    cause="The blocks still run in the order of the dict, and jit rebuilds a dict with its "
    "keys sorted as text. Order them by their numbers.",
)
def unchanged_forward(params, x):
    return faulty_deep_forward(params, x)


@wrong(
    "deep_forward",
    cause='The blocks run in the order of their names as text, where "block10" comes before '
    '"block2". Order them by their numbers.',
)
def sorts_as_text(params, x):
    return _deep(params, x, sorted)


@wrong(
    "deep_forward",
    cause="The blocks are ordered by one digit of their number. Use the whole number.",
)
def sorts_by_last_digit(params, x):
    return _deep(params, x, lambda names: sorted(names, key=lambda name: name[-1]))


@wrong(
    "deep_forward",
    cause="Names of equal length keep the order of the dict, which can be any order. Order "
    "the blocks by their numbers.",
)
def sorts_by_length(params, x):
    return _deep(params, x, lambda names: sorted(names, key=len))


@wrong(
    "deep_forward",
    cause="The order is right up to 100 blocks, and wrong after that. Compare the numbers as "
    "integers.",
)
def two_digits_only(params, x):
    return _deep(params, x, lambda names: sorted(names, key=lambda name: name[5:].zfill(2)))


@wrong("deep_forward", cause="The last block is left out. Count the blocks again.")
def drops_the_last_block(params, x):
    return _deep(params, x, lambda names: [f"block{n}" for n in range(len(names) - 1)])


@wrong("deep_forward", cause="The first block is left out. The numbers start at 0.")
def drops_the_first_block(params, x):
    return _deep(params, x, lambda names: [f"block{n}" for n in range(1, len(names))])


@wrong(
    "deep_forward",
    cause="It asks for a block after the last one. Two entries of `params` are not blocks.",
)
def counts_embed_and_head(params, x):
    return _deep(params, x, lambda names: [f"block{n}" for n in range(len(params))])


@wrong(
    "deep_forward",
    cause="The blocks are no longer divided by the root of their depth. That was not the bug, "
    "so keep it.",
)
def no_depth_factor(params, x):
    return _deep(params, x, power=0)


@wrong("deep_forward", cause="The last `normalise` is gone. That was not the bug, so keep it.")
def no_last_norm(params, x):
    return _deep(params, x, last=False)


def _waves(length, width, xp=jnp):
    angles = xp.arange(length)[:, None] * 100.0 ** (-xp.arange(0, width, 2) / width)
    return xp.concatenate([xp.sin(angles), xp.cos(angles)], axis=-1)


def _embedder(width, codes, power=0.5, padding=0):
    def embed(table, tokens):
        vectors = table[tokens] * width**power + codes(*tokens.shape)
        return jnp.where(tokens[..., None] == padding, 0.0, vectors)

    return embed


@right("make_embedder")
def by_a_numpy_cache(width):
    return _embedder(width, functools.cache(lambda _, length: _waves(length, width, np)))


@right("make_embedder")
def by_evaluating_early(width):
    embed = faulty_make_embedder(width)

    def early(table, tokens):
        with jax.ensure_compile_time_eval():
            return embed(table, tokens)

    return early


@wrong("make_embedder", says="A tracer was stored outside the function")
def unchanged_embedder(width):
    return faulty_make_embedder(width)


@wrong("make_embedder", says="A tracer was stored outside the function")
def jits_the_embedder(width):
    return jax.jit(faulty_make_embedder(width))


@wrong("make_embedder", says="A tracer was stored outside the function")
def caches_by_shape(width):
    return _embedder(width, functools.cache(lambda _, length: _waves(length, width)))


@wrong("make_embedder", says="A tracer was handed to NumPy")
def converts_to_numpy(width):
    return _embedder(width, functools.cache(lambda _, length: np.asarray(_waves(length, width))))


@wrong(
    "make_embedder",
    cause="The position codes are gone. Keep them, but do not store them between calls.",
)
def no_position_codes(width):
    return _embedder(width, lambda _, length: 0)


LONGEST_IS_512 = (
    "The codes are made beforehand up to a fixed length, and a longer text does not fit. There "
    "is no limit on the length."
)


@wrong("make_embedder", cause=LONGEST_IS_512)
def longest_is_512(width):
    codes = _waves(512, width)
    return _embedder(width, lambda _, length: codes[:length])


@wrong("make_embedder", cause=LONGEST_IS_512)
def longest_is_1024(width):
    codes = _waves(1024, width)
    return _embedder(width, lambda _, length: codes[:length])


@wrong("make_embedder", cause="The token 0 no longer gives zeros. Keep that feature.")
def embeds_the_padding(width):
    return _embedder(width, lambda _, length: _waves(length, width), padding=-1)


@wrong(
    "make_embedder",
    cause="The rows of the table are no longer multiplied by the root of `width`. Keep that "
    "feature.",
)
def unscaled_rows(width):
    return _embedder(width, lambda _, length: _waves(length, width), power=0)


def _report(
    logits, labels, bins, place=lambda c, bins: jnp.clip(c * bins, 0, bins - 1), lowest=0, least=1
):
    confidence, counted = jax.nn.softmax(logits).max(axis=-1), labels >= lowest
    members = jax.nn.one_hot(place(confidence, bins).astype(int), bins) * counted[:, None]
    counts, right_ones = members.sum(axis=0), (logits.argmax(axis=-1) == labels) @ members
    error = jnp.abs(right_ones - confidence @ members).sum() / counts.sum()
    accuracy = right_ones / jnp.maximum(counts, least)
    return {"counts": counts.astype(int), "accuracy": accuracy, "error": error}


@right("calibration_report")
def by_clipping(logits, labels, bins):
    return _report(logits, labels, bins)


@right("calibration_report")
def by_inner_borders(logits, labels, bins):
    return _report(
        logits, labels, bins, lambda c, bins: jnp.digitize(c, jnp.arange(1, bins) / bins)
    )


@wrong(
    "calibration_report",
    cause="An example with a confidence of exactly 1 is still lost. Its index is out of "
    "range, and such an update is dropped silently.",
)
def unchanged_report(logits, labels, bins):
    return faulty_calibration_report(logits, labels, bins)


ONE_BIN_FEWER = (
    "The borders between the bins have moved. Only a confidence of exactly 1 needs another place."
)


@wrong("calibration_report", cause=ONE_BIN_FEWER)
def one_bin_fewer(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: c * (bins - 1))


@wrong("calibration_report", cause=ONE_BIN_FEWER)
def rounds_the_place(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.round(c * (bins - 1)))


BORDER_GOES_DOWN = (
    "A confidence on a border now falls into the lower bin. Only a confidence of exactly 1 "
    "needs another place."
)


@wrong("calibration_report", cause=BORDER_GOES_DOWN)
def border_goes_down(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.ceil(c * bins) - 1)


@wrong("calibration_report", cause=BORDER_GOES_DOWN)
def shrinks_the_confidence(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: c * bins * 0.9999)


@wrong(
    "calibration_report", cause="A confidence of 1 lands in the first bin. It belongs in the last."
)
def wraps_to_the_first(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: c * bins % bins)


@wrong(
    "calibration_report",
    cause="Every example has moved down by one bin. Only a confidence of exactly 1 needs "
    "another place.",
)
def all_one_lower(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.floor(c * bins) - 1)


@wrong(
    "calibration_report",
    cause="There is one bin too many. A confidence of 1 belongs in the last of the `bins` bins.",
)
def an_extra_bin(logits, labels, bins):
    return _report(logits, labels, bins + 1, lambda c, _: c * bins)


@wrong(
    "calibration_report",
    cause="Examples with the label -1 are counted now. Leaving them out was not the bug.",
)
def counts_the_unlabelled(logits, labels, bins):
    return _report(logits, labels, bins, lowest=-1)


@wrong("calibration_report", cause="An empty bin has the accuracy NaN. It should be 0.")
def empty_bins_are_nan(logits, labels, bins):
    return _report(logits, labels, bins, least=0)


def _fresh_keys(key, time):
    return jax.random.split(jax.random.fold_in(key, time))


def _drift(key, start, air, steps, keys=_fresh_keys, floor=0.0, shape=None, resting=0.0):
    def step(height, time):
        gust_key, rest_key = keys(key, time)
        gust = air["gusts"] * jax.random.normal(gust_key, start.shape if shape is None else shape)
        rests = jax.random.uniform(rest_key, start.shape) < air["rest"]
        height = jnp.maximum(height + jnp.where(rests, resting, air["lift"] + gust), floor)
        return height, height

    return jax.lax.scan(step, start, jnp.arange(steps))[1]


@right("drift_particles")
def by_scanning_the_time(key, start, air, steps):
    return _drift(key, start, air, steps)


@right("drift_particles")
def by_one_wide_split(key, start, air, steps):
    return _drift(key, start, air, steps, lambda key, time: jax.random.split(key, (steps, 2))[time])


@wrong("drift_particles", says="Different steps draw from the same key")
def unchanged_drift(key, start, air, steps):
    return faulty_drift_particles(key, start, air, steps)


@wrong("drift_particles", says="Different steps draw from the same key")
def scales_the_noise(key, start, air, steps):
    return faulty_drift_particles(key, start, air | {"gusts": air["gusts"] / steps**0.5}, steps)


@wrong("drift_particles", says="Different steps draw from the same key")
def same_rests(key, start, air, steps):
    return _drift(key, start, air, steps, lambda key, time: (_fresh_keys(key, time)[0], key))


@wrong("drift_particles", says="Different steps draw from the same key")
def overlapping_keys(key, start, air, steps):
    return _drift(
        key, start, air, steps, lambda key, t: [jax.random.fold_in(key, t + n) for n in (0, 1)]
    )


@wrong("drift_particles", says="one key decides both")
def one_key_for_both(key, start, air, steps):
    return _drift(key, start, air, steps, lambda key, time: [jax.random.fold_in(key, time)] * 2)


@wrong("drift_particles", says="One draw is shared by all particles")
def one_gust_for_all(key, start, air, steps):
    return _drift(key, start, air, steps, shape=())


@wrong("drift_particles", says="do not come from `key`")
def ignores_the_key(key, start, air, steps):
    return _drift(jax.random.key(0), start, air, steps)


@wrong("drift_particles", says="not even by the lift")
def lifts_the_resting(key, start, air, steps):
    return _drift(key, start, air, steps, resting=air["lift"])


@wrong("drift_particles", says="the rests")
def never_rests(key, start, air, steps):
    return _drift(key, start, air | {"rest": 0.0}, steps)


@wrong("drift_particles", cause="Particles fall below 0. The ground was not the bug, so keep it.")
def no_ground(key, start, air, steps):
    return _drift(key, start, air, steps, floor=-jnp.inf)


@wrong("drift_particles", cause="The lift is gone. That was not the bug, so keep it.")
def no_lift(key, start, air, steps):
    return _drift(key, start, air | {"lift": 0.0}, steps)


def _summary(readings, add=lambda x: x.sum(axis=0, dtype=jnp.float32), lowest=-jnp.inf, least=1):
    there = ~jnp.isnan(readings)
    time = jnp.arange(len(readings))[:, None]
    return {
        "mean": add(jnp.where(there, readings, 0)) / jnp.maximum(there.sum(axis=0), least),
        "peak": jnp.max(readings, axis=0, where=there, initial=lowest).astype(jnp.float32),
        "longest_gap": (time - jax.lax.cummax(jnp.where(there, time, -1))).max(axis=0),
    }


@right("sensor_summary")
def by_casting_first(readings):
    return faulty_sensor_summary(readings.astype(jnp.float32))


@right("sensor_summary")
def by_whole_arrays(readings):
    return _summary(readings)


@wrong(
    "sensor_summary",
    cause="The total is still added up in the dtype of the readings, where it stops growing. "
    "A Python 0.0 has a weak type, and does not make it a float32.",
)
def unchanged_summary(readings):
    return faulty_sensor_summary(readings)


@wrong(
    "sensor_summary",
    cause="The total is rounded to the dtype of the readings before it is divided. Keep it in "
    "float32 throughout.",
)
def narrow_sum(readings):
    return _summary(readings, lambda x: x.sum(axis=0).astype(jnp.float32))


@wrong(
    "sensor_summary",
    cause="The total is added up in float16, which is too coarse as well. Use float32.",
)
def total_in_float16(readings):
    return faulty_sensor_summary(readings.astype(jnp.float16))


@wrong(
    "sensor_summary",
    cause="bfloat16 readings are summed well now, but float16 readings are not. Use float32 "
    "for every dtype.",
)
def mends_bfloat16_only(readings):
    return faulty_sensor_summary(
        readings.astype(jnp.float32) if readings.dtype == jnp.bfloat16 else readings
    )


@wrong(
    "sensor_summary",
    cause="The total is divided by the length of the recording. Count only the readings that "
    "are there.",
)
def counts_the_missing(readings):
    return _summary(readings, least=len(readings))


@wrong("sensor_summary", cause="The peak is never below 0. It must start at `-inf`.")
def peak_starts_at_zero(readings):
    return _summary(readings, lowest=0)


@wrong("sensor_summary", cause="A sensor with no reading has the mean NaN. It should be 0.")
def silent_is_nan(readings):
    return _summary(readings, least=0)


@wrong(
    "sensor_summary",
    cause='`"longest_gap"` counts all the missing readings. It is the longest run of them.',
)
def counts_every_gap(readings):
    return _summary(readings) | {"longest_gap": jnp.isnan(readings).sum(axis=0)}


@wrong(
    "sensor_summary", cause='`"longest_gap"` is a float now. Only the total needed another dtype.'
)
def float_gaps(readings):
    return jax.tree.map(jnp.float32, _summary(readings))
