"""Known right and wrong answers to the exercises of 11_debugging.

A helper holds a mended program, and each of its keywords lets one mistake change one part of it.
"""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong


def _centred(pixels):
    return pixels - pixels.mean(axis=1, keepdims=True)


def _smoothed(is_label):
    return 0.9 * is_label + 0.1 / is_label.shape[-1]


def _squared_weights(params):
    return (params["w1"] ** 2).sum() + (params["w2"] ** 2).sum()


def _digits(
    params,
    images,
    labels,
    centre=_centred,
    squash=jax.nn.relu,
    log=jax.nn.log_softmax,
    smooth=_smoothed,
    score=lambda targets, log_p: -(targets * log_p).sum(axis=-1),
    reduce=jnp.mean,
    penalty=_squared_weights,
    decay=0.001,
):
    pixels = centre(images.reshape(len(images), -1) / 16)
    logits = squash(pixels @ params["w1"] + params["b1"]) @ params["w2"] + params["b2"]
    targets = smooth(jax.nn.one_hot(labels[:, 0], len(params["b2"])))
    return reduce(score(targets, log(logits))) + decay * penalty(params)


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
    return _digits(params, images, labels, smooth=lambda is_label: is_label)


@wrong("digit_loss", cause="The penalty on the weights is gone. That was not the bug, so keep it.")
def no_penalty(params, images, labels):
    return _digits(params, images, labels, decay=0)


@wrong("digit_loss", cause="This is the plain cross-entropy. Keep the smoothing and the penalty.")
def plain_cross_entropy(params, images, labels):
    return _digits(params, images, labels, smooth=lambda is_label: is_label, decay=0)


@wrong(
    "digit_loss",
    cause="The mean of each picture is no longer subtracted. That was not the bug, so keep it.",
)
def no_centring(params, images, labels):
    return _digits(params, images, labels, centre=lambda pixels: pixels)


@wrong("digit_loss", cause="The losses are added up. Take their mean.")
def sums_the_losses(params, images, labels):
    return _digits(params, images, labels, reduce=jnp.sum)


@wrong(
    "digit_loss", cause="The targets add up to 0.9. The other 0.1 is shared among all the classes."
)
def shares_nothing(params, images, labels):
    return _digits(params, images, labels, smooth=lambda is_label: 0.9 * is_label)


@wrong(
    "digit_loss", cause="The pixels are no longer divided by 16. That was not the bug, so keep it."
)
def unscaled_pixels(params, images, labels):
    return _digits(params, 16 * images, labels)


@right("digit_loss")
def by_the_diagonal(params, images, labels):
    return _digits(params, images, labels, score=lambda t, log_p: -jnp.diag(t @ log_p.T))


@right("digit_loss")
def by_subtracting_logsumexp(params, images, labels):
    return _digits(
        params, images, labels, log=lambda z: z - jax.nn.logsumexp(z, axis=1, keepdims=True)
    )


@wrong("digit_loss", says="when the pictures swap their labels")
def unchanged_and_unsmoothed(params, images, labels):
    return _digits(params, images, labels, smooth=lambda is_label: is_label[:, None])


@wrong("digit_loss", says="when the pictures swap their labels")
def unchanged_and_summed(params, images, labels):
    return _digits(
        params, images, labels, smooth=lambda is_label: _smoothed(is_label)[:, None], reduce=jnp.sum
    )


@wrong(
    "digit_loss",
    cause="The targets still have an extra axis, and the sum now runs over the pictures. Remove "
    "that axis, and sum over the classes.",
)
def sums_over_the_pictures(params, images, labels):
    return _digits(params, images, labels, score=lambda t, log_p: -(t[:, None] * log_p).sum(axis=1))


@wrong(
    "digit_loss",
    cause="Only the first picture is scored, against every label. Each picture needs its own "
    "label.",
)
def first_picture_for_all(params, images, labels):
    return _digits(params, images[:1], labels)


@wrong(
    "digit_loss",
    cause="A flat vector of labels is compared with the vector of classes. The comparison needs "
    "the labels as a column, to give one row for each picture.",
)
def flat_labels_against_classes(params, images, labels):
    return _digits(
        params,
        images,
        labels,
        smooth=lambda _: _smoothed(labels.ravel() == jnp.arange(len(params["b2"]))),
    )


@wrong(
    "digit_loss",
    cause="A row of labels is compared with the vector of classes. The comparison needs the "
    "labels as a column, to give one row for each picture.",
)
def row_of_labels(params, images, labels):
    return _digits(
        params,
        images,
        labels,
        smooth=lambda _: _smoothed(jnp.arange(len(params["b2"])) == labels.T),
    )


@wrong(
    "digit_loss",
    cause="The 0.1 is shared among the other classes only. The label gets its share too.",
)
def shares_among_the_others(params, images, labels):
    return _digits(
        params, images, labels, smooth=lambda hot: jnp.where(hot, 0.9, 0.1 / (hot.shape[-1] - 1))
    )


@wrong(
    "digit_loss",
    cause="The label gets exactly 0.9, so the targets add up to less than 1. It gets its share of "
    "the 0.1 too.",
)
def label_gets_no_share(params, images, labels):
    return _digits(
        params, images, labels, smooth=lambda hot: jnp.where(hot, 0.9, 0.1 / hot.shape[-1])
    )


SHARES_AMONG_ONE_FEWER = (
    "The 0.1 is divided by the wrong number. It is shared among all the classes, the label too."
)


@wrong("digit_loss", cause=SHARES_AMONG_ONE_FEWER)
def shares_among_one_fewer(params, images, labels):
    return _digits(params, images, labels, smooth=lambda hot: 0.9 * hot + 0.1 / (hot.shape[-1] - 1))


@wrong("digit_loss", cause=SHARES_AMONG_ONE_FEWER)
def shares_among_the_pictures(params, images, labels):
    return _digits(params, images, labels, smooth=lambda hot: 0.9 * hot + 0.1 / len(hot))


@wrong("digit_loss", cause="Every class gets the whole 0.1. Divide it by the number of classes.")
def whole_share_for_each(params, images, labels):
    return _digits(params, images, labels, smooth=lambda hot: 0.9 * hot + 0.1)


@wrong("digit_loss", cause="The label keeps 1 before the 0.1 is shared out. It keeps 0.9.")
def label_keeps_one(params, images, labels):
    return _digits(params, images, labels, smooth=lambda hot: hot + 0.1 / hot.shape[-1])


@wrong("digit_loss", cause="The 0.1 is divided by 10. Take the number of classes from `params`.")
def shares_among_ten(params, images, labels):
    return _digits(params, images, labels, smooth=lambda hot: 0.9 * hot + 0.01)


@wrong(
    "digit_loss",
    cause="The targets have 10 classes, whatever the network has. Take that number from `params`.",
)
def ten_classes(params, images, labels):
    return _digits(params, images, labels, smooth=lambda _: _smoothed(labels == jnp.arange(10)))


@wrong("digit_loss", cause="Each label points at the class before its own. Classes count from 0.")
def labels_from_one(params, images, labels):
    return _digits(params, images, labels - 1)


@wrong(
    "digit_loss",
    cause="The cross-entropy is averaged over the classes. Sum over the classes, and average over "
    "the pictures.",
)
def averages_the_classes(params, images, labels):
    return _digits(params, images, labels, score=lambda t, log_p: -(t * log_p).mean(axis=-1))


@wrong("digit_loss", cause="The cross-entropy has lost its minus sign.")
def loses_the_sign(params, images, labels):
    return _digits(params, images, labels, reduce=lambda losses: -losses.mean())


@wrong("digit_loss", cause="There is a loss for each picture. Return their mean, as a scalar.")
def one_loss_for_each(params, images, labels):
    return _digits(params, images, labels, reduce=lambda losses: losses)


@wrong("digit_loss", cause="The loss has shape `(1,)`. It must be a scalar.")
def keeps_an_axis(params, images, labels):
    return _digits(params, images, labels, reduce=lambda losses: losses.mean(keepdims=True))


@wrong(
    "digit_loss", cause="The softmax runs over the pictures. It belongs on the axis of the classes."
)
def softmax_over_pictures(params, images, labels):
    return _digits(params, images, labels, log=lambda z: jax.nn.log_softmax(z, axis=0))


@wrong("digit_loss", cause="A softmax is applied twice. `log_softmax` takes the logits themselves.")
def softmax_twice(params, images, labels):
    return _digits(params, images, labels, log=lambda z: jax.nn.log_softmax(jax.nn.softmax(z)))


@wrong(
    "digit_loss",
    cause="The targets are multiplied by probabilities. The cross-entropy needs their logarithms.",
)
def no_logarithm(params, images, labels):
    return _digits(params, images, labels, log=jax.nn.softmax)


@wrong(
    "digit_loss",
    cause="With large logits a probability rounds to 0, and its logarithm is infinite. Keep "
    "`log_softmax`, which never forms it.",
)
def log_of_softmax(params, images, labels):
    return _digits(params, images, labels, log=lambda z: jnp.log(jax.nn.softmax(z)))


@wrong("digit_loss", says="where a probability is tiny")
def log_of_a_little_more(params, images, labels):
    return _digits(params, images, labels, log=lambda z: jnp.log(jax.nn.softmax(z) + 1e-8))


@wrong(
    "digit_loss",
    cause="Each pixel's mean over the batch is subtracted. Subtract each picture's own mean.",
)
def centres_each_pixel(params, images, labels):
    return _digits(params, images, labels, centre=lambda pixels: pixels - pixels.mean(axis=0))


@wrong(
    "digit_loss",
    cause="One mean of the whole batch is subtracted. Subtract each picture's own mean.",
)
def centres_the_batch(params, images, labels):
    return _digits(params, images, labels, centre=lambda pixels: pixels - pixels.mean())


@wrong("digit_loss", cause="The pixels are divided by 255. These run up to 16.")
def divides_by_255(params, images, labels):
    return _digits(params, images * 16 / 255, labels)


ANOTHER_ACTIVATION = "The hidden layer no longer uses `relu`. That was not the bug, so keep it."


@wrong("digit_loss", cause=ANOTHER_ACTIVATION)
def another_activation(params, images, labels):
    return _digits(params, images, labels, squash=jnp.tanh)


@wrong("digit_loss", cause=ANOTHER_ACTIVATION)
def no_activation(params, images, labels):
    return _digits(params, images, labels, squash=lambda h: h)


@wrong(
    "digit_loss", cause="The penalty takes in the biases. It covers the two weight matrices only."
)
def penalises_the_biases(params, images, labels):
    return _digits(
        params, images, labels, penalty=lambda p: sum((leaf**2).sum() for leaf in p.values())
    )


PENALISES_W1_ONLY = "The penalty covers one weight matrix. It covers both."


@wrong("digit_loss", cause=PENALISES_W1_ONLY)
def penalises_w1_only(params, images, labels):
    return _digits(params, images, labels, penalty=lambda p: (p["w1"] ** 2).sum())


@wrong("digit_loss", cause=PENALISES_W1_ONLY)
def penalises_w2_only(params, images, labels):
    return _digits(params, images, labels, penalty=lambda p: (p["w2"] ** 2).sum())


HALF_THE_PENALTY = (
    "The penalty is too small. It is 0.001 times the sum of the squares, with no mean and "
    "no other factor."
)


@wrong("digit_loss", cause=HALF_THE_PENALTY)
def half_the_penalty(params, images, labels):
    return _digits(params, images, labels, decay=0.0005)


@wrong("digit_loss", cause=HALF_THE_PENALTY)
def penalty_per_picture(params, images, labels):
    return _digits(params, images, labels, decay=0.001 / len(labels))


@wrong("digit_loss", cause=HALF_THE_PENALTY)
def smaller_decay(params, images, labels):
    return _digits(params, images, labels, decay=0.0001)


@wrong("digit_loss", cause=HALF_THE_PENALTY)
def mean_penalty(params, images, labels):
    return _digits(
        params, images, labels, penalty=lambda p: (p["w1"] ** 2).mean() + (p["w2"] ** 2).mean()
    )


@wrong(
    "digit_loss", cause="The targets have a column for each example. They need one for each class."
)
def one_class_for_each_example(params, images, labels):
    smoothing, decay = 0.1, 0.001
    classes = len(params["b2"])

    def prepare(images):
        pixels = images.reshape(len(images), -1) / 16
        return pixels - pixels.mean(axis=1, keepdims=True)

    def network(pixels):
        features = jax.nn.relu(pixels @ params["w1"] + params["b1"])
        return features @ params["w2"] + params["b2"]

    def soft_targets(labels):
        is_label = jax.nn.one_hot(labels[:, 0], len(labels))
        return (1 - smoothing) * is_label + smoothing / classes

    log_probabilities = jax.nn.log_softmax(network(prepare(images)), axis=-1)
    losses = -(soft_targets(labels) * log_probabilities).sum(axis=-1)
    penalty = (params["w1"] ** 2).sum() + (params["w2"] ** 2).sum()
    return losses.mean() + decay * penalty


@wrong(
    "digit_loss",
    cause="The value is right, but no gradient comes from the penalty. Do not stop it.",
)
def detaches_the_penalty(params, images, labels):
    return _digits(
        params, images, labels, penalty=lambda p: jax.lax.stop_gradient(_squared_weights(p))
    )


def _norm(tree):
    return jnp.sqrt(sum((leaf**2).sum() for leaf in jax.tree.leaves(tree)))


def _scheduled(
    loss_fn,
    peak_rate,
    max_norm,
    wrap=jax.jit,
    schedule=lambda t: min(t, t**-0.5),
    decay=0.1,
    is_off=lambda limit: limit == 0,
    clip=lambda g, norm, limit: g * jnp.minimum(1, limit / norm),
    move=lambda p, g, rate, decay: p - rate * (g + decay * p),
):
    def update(params, batch, rate):
        grads = jax.grad(loss_fn)(params, batch)
        if not is_off(max_norm):
            norm = _norm(grads)
            grads = jax.tree.map(lambda g: clip(g, norm, max_norm), grads)
        return jax.tree.map(lambda p, g: move(p, g, rate, decay), params, grads)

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


@right("make_scheduled_step")
def by_a_rate_from_jnp(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, schedule=lambda t: jnp.minimum(t, jax.lax.rsqrt(t))
    )


@right("make_scheduled_step")
def by_tracing_every_setting(loss_fn, peak_rate, max_norm):
    @jax.jit
    def update(params, batch, rate, limit):
        def plain(limit):
            step = _scheduled(loss_fn, rate, limit, lambda f: f, is_off=lambda _: False)
            return step(params, batch, 3)

        return jax.lax.cond(limit == 0, lambda: plain(jnp.inf), lambda: plain(limit))

    def step(params, batch, number):
        progress = (number + 1) / 4
        return update(params, batch, peak_rate * min(progress, progress**-0.5), max_norm)

    return step


@right("make_scheduled_step")
def by_waiting_for_the_result(loss_fn, peak_rate, max_norm):
    step = _scheduled(loss_fn, peak_rate, max_norm)
    return lambda *args: jax.tree.map(lambda leaf: leaf.block_until_ready(), step(*args))


@wrong("make_scheduled_step", says="which jit cannot hash")
def static_array(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        functools.partial(jax.jit, static_argnums=2),
        lambda t: jnp.minimum(t, t**-0.5),
    )


@wrong("make_scheduled_step", says="names an argument that the function does not have")
def stale_static_name(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, functools.partial(jax.jit, static_argnames="settings")
    )


@wrong("make_scheduled_step", says="The gradient is not a part of the program")
def jits_the_move_only(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        lambda f: f,
        move=jax.jit(lambda p, g, rate, decay: p - rate * (g + decay * p)),
    )


@wrong("make_scheduled_step", says="Only a part of the update is compiled")
def jits_the_gradient_only(loss_fn, peak_rate, max_norm):
    gradient = jax.jit(jax.grad(loss_fn))

    def step(params, batch, number):
        grads, progress = gradient(params, batch), (number + 1) / 4
        rate = peak_rate * min(progress, progress**-0.5)
        factor = jnp.minimum(1, max_norm / _norm(grads)) if max_norm else 1
        return jax.tree.map(lambda p, g: p - rate * (factor * g + 0.1 * p), params, grads)

    return step


@wrong("make_scheduled_step", says="once for each value of a static argument")
def static_without_clipping(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        jax.jit if max_norm else functools.partial(jax.jit, static_argnums=2),
    )


@wrong(
    "make_scheduled_step",
    cause="The schedule is one step late: step 0 has a rate of 0. It works with `number + 1`.",
)
def schedule_one_late(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, schedule=lambda t: min(t - 0.25, max(t - 0.25, 1) ** -0.5)
    )


@wrong(
    "make_scheduled_step", cause="The schedule is one step ahead. 1 is added to `number` only once."
)
def schedule_one_early(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, schedule=lambda t: min(t + 0.25, (t + 0.25) ** -0.5)
    )


NO_WARM_UP = "The rate no longer rises over the first four steps. Keep the whole schedule."


@wrong("make_scheduled_step", cause=NO_WARM_UP)
def no_warm_up(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: t**-0.5)


@wrong("make_scheduled_step", cause=NO_WARM_UP)
def flat_start(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: min(1.0, t**-0.5))


@wrong(
    "make_scheduled_step",
    cause="The rate goes on rising after the warm-up. Keep the whole schedule.",
)
def only_rises(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: t)


@wrong(
    "make_scheduled_step",
    cause="The rate is the larger of the rising and the falling curve. It is the smaller.",
)
def larger_of_the_two(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: max(t, t**-0.5))


FALLS_TOO_FAST = (
    "After the warm-up the rate falls too fast. It falls with the square root of the progress."
)


@wrong("make_scheduled_step", cause=FALLS_TOO_FAST)
def falls_too_fast(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, 1 / t))


@wrong("make_scheduled_step", cause=FALLS_TOO_FAST)
def root_of_the_number(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, (4 * t) ** -0.5))


@wrong("make_scheduled_step", cause="The schedule is no longer multiplied by `peak_rate`.")
def no_peak_rate(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, 1.0, max_norm)


SHORT_TABLE_OF_RATES = (
    "The rate stops falling in a long run, as it does at the end of a table of rates. Work "
    "it out from `number`, which has no limit."
)


@wrong("make_scheduled_step", cause=SHORT_TABLE_OF_RATES)
def short_table_of_rates(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, min(t, 25.0) ** -0.5))


@wrong("make_scheduled_step", cause=SHORT_TABLE_OF_RATES)
def table_of_1000_rates(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, min(t, 250.0) ** -0.5)
    )


@wrong("make_scheduled_step", cause=SHORT_TABLE_OF_RATES)
def table_of_10000_rates(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, min(t, 2500.0) ** -0.5)
    )


@wrong("make_scheduled_step", cause=SHORT_TABLE_OF_RATES)
def table_of_100000_rates(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, schedule=lambda t: min(t, min(t, 25000.0) ** -0.5)
    )


@wrong(
    "make_scheduled_step",
    cause="The rate follows the number of calls so far. It must follow the argument `number`.",
)
def counts_its_own_calls(loss_fn, peak_rate, max_norm):
    step, calls = _scheduled(loss_fn, peak_rate, max_norm), itertools.count()
    return lambda params, batch, number: step(params, batch, next(calls))


@wrong(
    "make_scheduled_step",
    cause="Every step uses the first batch: it was read once, while tracing. Pass it in as an "
    "argument.",
)
def keeps_the_first_batch(loss_fn, peak_rate, max_norm):
    step, batches = _scheduled(loss_fn, peak_rate, max_norm), {}
    return lambda params, batch, number: step(params, batches.setdefault(0, batch), number)


@wrong(
    "make_scheduled_step",
    cause="Each entry of the gradient is clipped by itself. Scale the whole gradient by its "
    "global norm.",
)
def clips_each_entry(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, clip=lambda g, norm, limit: jnp.clip(g, -limit, limit)
    )


@wrong(
    "make_scheduled_step",
    cause="Each leaf is clipped by its own norm. Use one norm for the whole tree.",
)
def clips_each_leaf(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        clip=lambda g, norm, limit: g * jnp.minimum(1, limit / _norm(g)),
    )


ALWAYS_RESCALES = (
    "A gradient that is shorter than `max_norm` is stretched to it. Only a longer one is scaled."
)


@wrong("make_scheduled_step", cause=ALWAYS_RESCALES)
def always_rescales(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, clip=lambda g, norm, limit: g * limit / norm)


@wrong("make_scheduled_step", cause=ALWAYS_RESCALES)
def rescales_with_a_guard(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, clip=lambda g, norm, limit: g * limit / (norm + 1e-6)
    )


@wrong(
    "make_scheduled_step",
    cause="The gradient is clipped by the sum of its squares. The norm is the root of that.",
)
def squared_norm(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        clip=lambda g, norm, limit: g * jnp.minimum(1, limit / norm**2),
    )


@wrong(
    "make_scheduled_step",
    cause="A gradient of zeros is divided by its norm, which gives NaN. Divide by the larger of "
    "the norm and the limit.",
)
def divides_by_a_zero_norm(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        clip=lambda g, norm, limit: g / norm * jnp.minimum(norm, limit),
    )


@wrong("make_scheduled_step", cause="The gradient is clipped to the norm 1. Use `max_norm`.")
def fixed_limit(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, 1.0)


ZERO_LIMIT_IS_ONE = "A `max_norm` of 0 is replaced by another limit. It should turn clipping off."


@wrong("make_scheduled_step", cause=ZERO_LIMIT_IS_ONE)
def zero_limit_is_one(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm or 1.0)


@wrong("make_scheduled_step", cause=ZERO_LIMIT_IS_ONE)
def zero_limit_is_large(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm or 1000.0)


@wrong("make_scheduled_step", cause="The weight decay and `max_norm` have changed places.")
def swaps_decay_and_limit(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, 0.1, decay=max_norm)


@wrong(
    "make_scheduled_step",
    cause="The weight decay is clipped along with the gradient. Add it after the clipping.",
)
def decays_before_clipping(loss_fn, peak_rate, max_norm):
    def with_decay(params, batch):
        return loss_fn(params, batch) + 0.05 * _norm(params) ** 2

    return _scheduled(with_decay, peak_rate, max_norm, decay=0)


@wrong("make_scheduled_step", cause="The weight decay is no longer multiplied by the rate.")
def decay_without_rate(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn, peak_rate, max_norm, move=lambda p, g, rate, decay: p - rate * g - decay * p
    )


@wrong(
    "make_scheduled_step",
    cause="The weight decay is multiplied by `peak_rate`. It follows the schedule too.",
)
def decay_at_the_peak_rate(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        move=lambda p, g, rate, decay: p - rate * g - peak_rate * decay * p,
    )


@wrong(
    "make_scheduled_step",
    cause="The decay is applied to the parameters after the gradient step. Both use the old "
    "parameters.",
)
def decays_the_new_parameters(loss_fn, peak_rate, max_norm):
    return _scheduled(
        loss_fn,
        peak_rate,
        max_norm,
        move=lambda p, g, rate, decay: (p - rate * g) * (1 - rate * decay),
    )


@wrong(
    "make_scheduled_step",
    cause="The weight decay has the wrong sign, and makes the parameters grow.",
)
def decay_grows(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, decay=-0.1)


@wrong("make_scheduled_step", cause="The step is added to the parameters. Subtract it.")
def goes_uphill(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, -peak_rate, max_norm)


@wrong("make_scheduled_step", says="clipped to nothing")
def clips_to_zero_when_off(loss_fn, peak_rate, max_norm):
    warmup, weight_decay = 4, 0.1

    def settings_for(number):
        progress = (number + 1) / warmup
        return peak_rate * min(progress, progress**-0.5), weight_decay, max_norm

    def clipped(grads, limit):
        norm = jnp.sqrt(sum((g**2).sum() for g in jax.tree.leaves(grads)))
        return jax.tree.map(lambda g: g * jnp.minimum(1.0, limit / (norm + 1e-12)), grads)

    def update(params, batch, settings):
        rate, decay, limit = settings
        grads = clipped(jax.grad(loss_fn)(params, batch), limit)
        return jax.tree.map(lambda p, g: p - rate * (g + decay * p), params, grads)

    compiled = jax.jit(update)

    def step(params, batch, number):
        return compiled(params, batch, settings_for(number))

    return step


@wrong("make_scheduled_step", says="inf / inf")
def clips_to_infinity_when_off(loss_fn, peak_rate, max_norm):
    warmup, weight_decay = 4, 0.1

    def settings_for(number):
        progress = (number + 1) / warmup
        return peak_rate * min(progress, progress**-0.5), weight_decay, max_norm

    def clipped(grads, limit):
        limit = jnp.where(limit == 0, jnp.inf, limit)
        norm = jnp.sqrt(sum((g**2).sum() for g in jax.tree.leaves(grads)))
        return jax.tree.map(lambda g: g * limit / jnp.maximum(norm, limit), grads)

    def update(params, batch, settings):
        rate, decay, limit = settings
        grads = clipped(jax.grad(loss_fn)(params, batch), limit)
        return jax.tree.map(lambda p, g: p - rate * (g + decay * p), params, grads)

    compiled = jax.jit(update)

    def step(params, batch, number):
        return compiled(params, batch, settings_for(number))

    return step


@wrong(
    "make_scheduled_step",
    cause="After the warm-up the rate goes on growing, with the root of the progress. It must "
    "fall, as 1 over that root.",
)
def rate_grows_after_the_warmup(loss_fn, peak_rate, max_norm):
    warmup, weight_decay = 4, 0.1

    def settings_for(number):
        progress = (number + 1) / warmup
        return peak_rate * jnp.minimum(progress, jnp.sqrt(progress)), weight_decay, max_norm

    def clipped(grads, limit):
        if limit == 0:
            return grads
        norm = jnp.sqrt(sum((g**2).sum() for g in jax.tree.leaves(grads)))
        return jax.tree.map(lambda g: g * limit / jnp.maximum(norm, limit), grads)

    def update(params, batch, settings):
        rate, decay, _ = settings_for(settings)
        grads = clipped(jax.grad(loss_fn)(params, batch), max_norm)
        return jax.tree.map(lambda p, g: p - rate * (g + decay * p), params, grads)

    compiled = jax.jit(update)

    def step(params, batch, number):
        return compiled(params, batch, number)

    return step


@wrong(
    "make_scheduled_step",
    cause="A `max_norm` of 0 turns off the weight decay as well. It turns off the clipping only.",
)
def no_decay_without_clipping(loss_fn, peak_rate, max_norm):
    return _scheduled(loss_fn, peak_rate, max_norm, decay=0.1 if max_norm else 0)


def _guarded_once(z):
    return jnp.where(z > 20, z, jnp.log1p(jnp.exp(z)))


def _huber(size, width=5.0):
    return jnp.where(size < width, size**2 / 2, width * (size - width / 2))


def _demand(
    x,
    y,
    steps,
    positive=jax.nn.softplus,
    clean=lambda g: g,
    rate=0.05,
    momentum=0.9,
    robust=_huber,
    keep=lambda new, old: new,
    bias=1.0,
):
    def loss_fn(params):
        return robust(jnp.abs(positive(x @ params["w"] + params["b"]) - y)).mean()

    def step(carry, _):
        loss, grads = jax.value_and_grad(loss_fn)(carry[0])
        velocity = jax.tree.map(lambda v, g: momentum * v + clean(g), carry[1], grads)
        params = jax.tree.map(lambda p, v: keep(p - rate * v, p), carry[0], velocity)
        return (params, velocity), loss

    params = {"w": jnp.zeros(x.shape[1]), "b": jnp.float32(bias)}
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


@wrong("fit_demand", says="the prediction is too small")
def caps_z(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.minimum(z, 20)))


@wrong("fit_demand", says="the prediction is too small")
def caps_z_at_80(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.minimum(z, 80)))


@wrong(
    "fit_demand",
    cause="The prediction is now `z` or `max(z, 0)`, which is another model. Keep log(1 + exp(z)).",
)
def uses_relu(x, y, steps):
    return _demand(x, y, steps, jax.nn.relu)


@wrong("fit_demand", says="move more slowly than before")
def lower_rate(x, y, steps):
    return _demand(x, y, steps, _guarded_once, rate=0.01)


@wrong("fit_demand", says="move more slowly than before")
def no_momentum(x, y, steps):
    return _demand(x, y, steps, _guarded_once, momentum=0)


@right("fit_demand")
def by_logaddexp(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.logaddexp(z, 0.0))


@right("fit_demand")
def by_two_wheres(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 20, z, jnp.log1p(jnp.exp(jnp.where(z > 20, 0.0, z))))
    )


@right("fit_demand")
def by_clipping_inside(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 20, z, jnp.log1p(jnp.exp(jnp.clip(z, -50, 20))))
    )


@right("fit_demand")
def by_log_sigmoid(x, y, steps):
    return _demand(x, y, steps, lambda z: -jax.nn.log_sigmoid(-z))


@wrong("fit_demand", says="the prediction is too small")
def caps_z_at_88(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.clip(z, -88, 88)))


@wrong("fit_demand", says="the prediction is too small")
def caps_z_at_100(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.minimum(z, 100)))


@wrong("fit_demand", says="as it does when `z` has a limit")
def caps_z_at_500(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.minimum(z, 500)))


@wrong("fit_demand", says="as it does when `z` has a limit")
def caps_z_at_1000(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.clip(z, -1000, 1000)))


@wrong("fit_demand", says="move more slowly than before")
def clips_the_gradient(x, y, steps):
    return _demand(x, y, steps, _guarded_once, clean=lambda g: jnp.clip(g, -1, 1))


@wrong("fit_demand", says="stops learning once `z` is large")
def skips_bad_steps(x, y, steps):
    return _demand(
        x, y, steps, _guarded_once, keep=lambda new, old: jnp.where(jnp.isnan(new), old, new)
    )


@wrong("fit_demand", says="stops learning once `z` is large")
def stops_the_large_side(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 50, jax.lax.stop_gradient(z), jax.nn.softplus(z))
    )


@wrong("fit_demand", says="a very negative `z` gives NaN")
def overflows_below(x, y, steps):
    return _demand(x, y, steps, lambda z: z + jnp.log1p(jnp.exp(-z)))


@wrong("fit_demand", says="a very negative `z` gives NaN")
def underflows_below(x, y, steps):
    return _demand(x, y, steps, lambda z: z - jnp.log(jax.nn.sigmoid(z)))


@wrong("fit_demand", says="a very negative `z` gives NaN")
def guards_one_side_of_two(x, y, steps):
    return _demand(
        x,
        y,
        steps,
        lambda z: jnp.where(
            z > 0, z + jnp.log1p(jnp.exp(-z)), jnp.log1p(jnp.exp(jnp.minimum(z, 0)))
        ),
    )


STAND_IN_ON_BOTH_SIDES = (
    "A large `z` is replaced by the stand-in on both sides of the `where`, so its "
    "prediction is lost. Only `exp` gets the stand-in."
)


@wrong("fit_demand", cause=STAND_IN_ON_BOTH_SIDES)
def stand_in_on_both_sides(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.where(z > 20, 0.0, z)))


@wrong("fit_demand", cause=STAND_IN_ON_BOTH_SIDES)
def stand_in_of_one(x, y, steps):
    return _demand(x, y, steps, lambda z: _guarded_once(jnp.where(z > 20, 1.0, z)))


GUARDS_THE_WRONG_SIDE = (
    "The stand-in replaces the small values of `z`, and the large ones still reach `exp`. "
    "It is the other way round."
)


@wrong("fit_demand", cause=GUARDS_THE_WRONG_SIDE)
def guards_the_wrong_side(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 20, z, jnp.log1p(jnp.exp(jnp.where(z > 20, z, 0.0))))
    )


@wrong("fit_demand", cause=GUARDS_THE_WRONG_SIDE)
def at_least_twenty(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 20, z, jnp.log1p(jnp.exp(jnp.maximum(z, 20))))
    )


@wrong(
    "fit_demand",
    cause="The parameters never move: no gradient reaches them while `z` is small. Keep the "
    "gradient, and make what goes into `exp` safe.",
)
def stops_the_small_side(x, y, steps):
    return _demand(
        x, y, steps, lambda z: jnp.where(z > 20, z, jnp.log1p(jnp.exp(jax.lax.stop_gradient(z))))
    )


@wrong(
    "fit_demand",
    cause="Parameters that turn to NaN are set to 0, which throws away what was learned. Keep the "
    "NaN from being made.",
)
def cleans_the_parameters(x, y, steps):
    return _demand(x, y, steps, _guarded_once, keep=lambda new, old: jnp.nan_to_num(new))


@wrong(
    "fit_demand",
    cause="The NaN losses are replaced by zeros, but the run still breaks down. Keep the NaN from "
    "being made.",
)
def cleans_the_losses(x, y, steps):
    return jax.tree.map(jnp.nan_to_num, faulty_fit_demand(x, y, steps))


@wrong(
    "fit_demand",
    cause="The prediction is log(e + exp(z)). `logaddexp` takes two exponents, and 1 is exp(0).",
)
def logaddexp_of_one(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.logaddexp(1.0, z))


@wrong(
    "fit_demand",
    cause="The prediction is log(1 + exp(-z)) for a positive `z`. It must grow with `z`: in the "
    "form with `-abs(z)`, add `max(z, 0)`.",
)
def forgets_the_maximum(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.log1p(jnp.exp(-jnp.abs(z))))


@wrong(
    "fit_demand",
    cause="The prediction is negative for a negative `z`. In the form with `-abs(z)`, add `max(z, "
    "0)` and not `z`.",
)
def adds_z_itself(x, y, steps):
    return _demand(x, y, steps, lambda z: z + jnp.log1p(jnp.exp(-jnp.abs(z))))


@wrong("fit_demand", cause="A negative `z` gives the prediction of `-z`. It should give almost 0.")
def adds_the_size(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.abs(z)))


ZERO_BELOW_ZERO = (
    "A negative `z` is raised to a limit, so its prediction does not fall towards 0. Limit "
    "what goes into `exp` from above only."
)


@wrong("fit_demand", cause=ZERO_BELOW_ZERO)
def zero_below_zero(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.maximum(z, 0)))


@wrong("fit_demand", cause=ZERO_BELOW_ZERO)
def minus_five_at_least(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.softplus(jnp.maximum(z, -5)))


@wrong(
    "fit_demand",
    cause="The prediction becomes `z` itself too early, where log(1 + exp(z)) is still clearly "
    "larger. Keep the border at 20.",
)
def low_border(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.where(z > 5, z, jax.nn.softplus(z)))


@wrong(
    "fit_demand",
    cause="The prediction is 0 for every negative `z`. It is log(1 + exp(z)) there too.",
)
def zero_for_negative_z(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.where(z < 0, 0, jax.nn.softplus(z)))


@wrong(
    "fit_demand",
    cause="The 1 in log(1 + exp(z)) is missing from the form with `-abs(z)`, so the prediction is "
    "never above 0. Use `log1p`.",
)
def log_without_the_one(x, y, steps):
    return _demand(x, y, steps, lambda z: jnp.maximum(z, 0) + jnp.log(jnp.exp(-jnp.abs(z))))


@wrong(
    "fit_demand",
    cause="The prediction is `log_sigmoid(z)`, which is negative. log(1 + exp(z)) is "
    "`-log_sigmoid(-z)`.",
)
def log_sigmoid_itself(x, y, steps):
    return _demand(x, y, steps, jax.nn.log_sigmoid)


OTHER_SMOOTH_RAMP = (
    "The prediction is another function of `z`, and so another model. Keep log(1 + exp(z))."
)


@wrong("fit_demand", cause=OTHER_SMOOTH_RAMP)
def other_smooth_ramp(x, y, steps):
    return _demand(x, y, steps, lambda z: jax.nn.elu(z) + 1)


@wrong("fit_demand", cause=OTHER_SMOOTH_RAMP)
def uses_sigmoid(x, y, steps):
    return _demand(x, y, steps, jax.nn.sigmoid)


@wrong("fit_demand", cause=OTHER_SMOOTH_RAMP)
def uses_gelu(x, y, steps):
    return _demand(x, y, steps, jax.nn.gelu)


SQUARED_ERROR = "The loss is no longer the robust one. That was not the bug, so keep it."


@wrong("fit_demand", cause=SQUARED_ERROR)
def squared_error(x, y, steps):
    return _demand(x, y, steps, robust=lambda size: size**2)


@wrong("fit_demand", cause=SQUARED_ERROR)
def half_squared_error(x, y, steps):
    return _demand(x, y, steps, robust=lambda size: size**2 / 2)


@wrong("fit_demand", cause=SQUARED_ERROR)
def absolute_error(x, y, steps):
    return _demand(x, y, steps, robust=lambda size: size)


@wrong("fit_demand", cause=SQUARED_ERROR)
def narrow_huber(x, y, steps):
    return _demand(x, y, steps, robust=lambda size: _huber(size, 1.0))


@wrong("fit_demand", cause="The losses of the rows are added up. Take their mean.")
def sums_the_errors(x, y, steps):
    return _demand(x, y, steps, robust=lambda size: len(y) * _huber(size))


@wrong("fit_demand", cause="`b` starts at 0. Keep the first parameters as they were.")
def bias_starts_at_zero(x, y, steps):
    return _demand(x, y, steps, bias=0.0)


@wrong("fit_demand", cause="Each loss is taken after its step. Record the loss before it.")
def losses_after_the_step(x, y, steps):
    return _demand(x, y, steps)[0], _demand(x, y, steps + 1)[1][1:]


@wrong(
    "fit_demand",
    cause="The first result is the whole carry, with the velocity. Return the parameters alone.",
)
def returns_the_velocity_too(x, y, steps):
    params, losses = _demand(x, y, steps)
    return (params, params), losses


@wrong("fit_demand", says="wrong once some `z` is negative")
def stable_form_without_abs(x, y, steps):
    rate, momentum, width = 0.05, 0.9, 5.0

    def positive(z):
        return jnp.maximum(z, 0) + jnp.log1p(jnp.exp(-z))

    def robust(error):
        size = jnp.abs(error)
        return jnp.where(size < width, size**2 / 2, width * (size - width / 2))

    def loss_fn(params):
        return robust(positive(x @ params["w"] + params["b"]) - y).mean()

    def step(carry, _):
        params, velocity = carry
        loss, grads = jax.value_and_grad(loss_fn)(params)
        velocity = jax.tree.map(lambda v, g: momentum * v + g, velocity, grads)
        params = jax.tree.map(lambda p, v: p - rate * v, params, velocity)
        return (params, velocity), loss

    params = {"w": jnp.zeros(x.shape[1]), "b": jnp.ones(())}
    carry = params, jax.tree.map(jnp.zeros_like, params)
    (params, _), losses = jax.lax.scan(step, carry, length=steps)
    return params, losses


@wrong(
    "fit_demand",
    cause="The losses are right, but the parameters are those from before the last step. Return "
    "the last ones.",
)
def one_step_short(x, y, steps):
    return _demand(x, y, steps - 1)[0], _demand(x, y, steps)[1]


def _by_number(names):
    return sorted(names, key=lambda name: int(name[5:]))


def _unit(h, axis=-1, least=1e-6):
    return h / jnp.sqrt((h**2).mean(axis=axis, keepdims=True) + least)


def _deep(
    params,
    x,
    order=_by_number,
    divisor=lambda depth, name: depth**0.5,
    normalise=_unit,
    inner=True,
    last=True,
    kept=1,
):
    h = x @ params["embed"]
    for depth, name in enumerate(order([n for n in params if n.startswith("block")]), start=1):
        branch = jnp.tanh((normalise(h) if inner else h) @ params[name]["w"] + params[name]["b"])
        h = kept * h + branch / divisor(depth, name)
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
    cause="It asks for a block after the last one. The numbers start at 0, and two entries of "
    "`params` are not blocks.",
)
def counts_embed_and_head(params, x):
    return _deep(params, x, lambda names: [f"block{n}" for n in range(len(params))])


@wrong(
    "deep_forward",
    cause="The blocks are no longer divided by the root of their depth. That was not the bug, "
    "so keep it.",
)
def no_depth_factor(params, x):
    return _deep(params, x, divisor=lambda depth, name: 1)


@wrong("deep_forward", cause="The last `normalise` is gone. That was not the bug, so keep it.")
def no_last_norm(params, x):
    return _deep(params, x, last=False)


@right("deep_forward")
def by_counting_up(params, x):
    names = itertools.takewhile(params.__contains__, map("block{}".format, itertools.count()))
    return _deep(params, x, lambda _: names)


@right("deep_forward")
def by_popping_from_a_copy(params, x):
    blocks = dict(params)
    del blocks["embed"], blocks["head"]
    return _deep(params, x, lambda _: _by_number(blocks))


@wrong("deep_forward", says="is given a text that is not a number")
def number_of_every_name(params, x):
    return _deep(params, x, lambda _: _by_number(params))


@wrong("deep_forward", says="dicts have no order")
def sorts_the_blocks(params, x):
    return _deep(params, x, lambda names: sorted(params[name] for name in names))


@wrong("deep_forward", says="is used as if it were the block")
def names_for_blocks(params, x):
    return _deep(params | {name: name for name in params if name.startswith("block")}, x)


@wrong("deep_forward", says="changed its argument")
def pops_from_the_dict(params, x):
    result = _deep(params, x)
    del params["embed"], params["head"]
    return result


@wrong("deep_forward", cause="The blocks run from the last to the first. Start with block 0.")
def last_block_first(params, x):
    return _deep(params, x, lambda names: _by_number(names)[::-1])


@wrong(
    "deep_forward",
    cause="The blocks run in the reverse order of their names as text. Order them by their "
    "numbers, from 0 up.",
)
def text_order_reversed(params, x):
    return _deep(params, x, lambda names: sorted(names, reverse=True))


ONE_DIGIT_NAMES_ONLY = (
    "The last blocks are left out. Every block must run, also one whose number has two digits."
)


@wrong("deep_forward", cause=ONE_DIGIT_NAMES_ONLY)
def one_digit_names_only(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:10])


@wrong("deep_forward", cause=ONE_DIGIT_NAMES_ONLY)
def drops_two_blocks(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:-2])


@wrong("deep_forward", cause="Only the first four blocks run. Count the blocks in `params`.")
def four_blocks(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:4])


AT_MOST_100_BLOCKS = (
    "The blocks after a fixed number are left out. There may be any number of them."
)


@wrong("deep_forward", cause=AT_MOST_100_BLOCKS)
def at_most_100_blocks(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:100])


@wrong("deep_forward", cause=AT_MOST_100_BLOCKS)
def at_most_64_blocks(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:64])


@wrong("deep_forward", cause=AT_MOST_100_BLOCKS)
def at_most_32_blocks(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:32])


@wrong("deep_forward", cause=AT_MOST_100_BLOCKS)
def at_most_16_blocks(params, x):
    return _deep(params, x, lambda names: _by_number(names)[:16])


LAST_TWO_DIGITS = (
    "The blocks are ordered by two digits of their number, which fails from block 100 on. "
    "Use the whole number."
)


@wrong("deep_forward", cause=LAST_TWO_DIGITS)
def last_two_digits(params, x):
    return _deep(params, x, lambda names: sorted(names, key=lambda name: int(name[5:][-2:])))


@wrong("deep_forward", cause=LAST_TWO_DIGITS)
def first_two_digits(params, x):
    return _deep(params, x, lambda names: sorted(names, key=lambda name: int(name[5:7])))


NEEDS_A_LARGEST_NUMBER = (
    'A model with no blocks fails. It goes straight from `"embed"` to `"head"`.'
)


@wrong("deep_forward", cause=NEEDS_A_LARGEST_NUMBER)
def needs_a_largest_number(params, x):
    return _deep(
        params,
        x,
        lambda names: [f"block{n}" for n in range(max(int(name[5:]) for name in names) + 1)],
    )


@wrong("deep_forward", cause=NEEDS_A_LARGEST_NUMBER)
def stacks_no_blocks(params, x):
    jax.tree.map(lambda *leaves: len(leaves), *[params[n] for n in params if n.startswith("block")])
    return _deep(params, x)


@wrong(
    "deep_forward",
    cause="The first block is divided by 0, which gives NaN. The depth counts from 1, and the "
    "names from 0.",
)
def depth_from_zero(params, x):
    return _deep(params, x, divisor=lambda depth, name: (depth - 1) ** 0.5)


@wrong(
    "deep_forward",
    cause="The later blocks are divided by the root of their number. The depth is that number "
    "plus 1.",
)
def depth_at_least_one(params, x):
    return _deep(params, x, divisor=lambda depth, name: max(depth - 1, 1) ** 0.5)


@wrong("deep_forward", cause="Every depth is one too high. The first block has the depth 1.")
def depth_from_two(params, x):
    return _deep(params, x, divisor=lambda depth, name: (depth + 1) ** 0.5)


@wrong("deep_forward", cause="The blocks are divided by their depth. Divide by its square root.")
def divides_by_the_depth(params, x):
    return _deep(params, x, divisor=lambda depth, name: depth)


@wrong(
    "deep_forward",
    cause="Every block is divided by the root of the number of blocks. Each has its own depth.",
)
def divides_by_the_count(params, x):
    return _deep(params, x, divisor=lambda depth, name: (len(params) - 2) ** 0.5)


TEXT_ORDER_WITH_TRUE_DEPTHS = (
    "Each block has its right depth, but they still run in the order of the dict or of "
    "their names as text. Order them by their numbers."
)


@wrong("deep_forward", cause=TEXT_ORDER_WITH_TRUE_DEPTHS)
def text_order_with_true_depths(params, x):
    return _deep(params, x, list, lambda depth, name: (int(name[5:]) + 1) ** 0.5)


@wrong("deep_forward", cause=TEXT_ORDER_WITH_TRUE_DEPTHS)
def sorted_with_true_depths(params, x):
    return _deep(params, x, sorted, lambda depth, name: (int(name[5:]) + 1) ** 0.5)


@wrong("deep_forward", cause="Each block replaces `h`. Its branch is added to `h`.")
def no_residual(params, x):
    return _deep(params, x, kept=0)


@wrong(
    "deep_forward",
    cause="The blocks no longer normalise their input. That was not the bug, so keep it.",
)
def no_inner_norm(params, x):
    return _deep(params, x, inner=False)


NORMALISES_THE_BATCH = (
    "`normalise` takes its mean over the rows too. Each row is normalised by itself."
)


@wrong("deep_forward", cause=NORMALISES_THE_BATCH)
def normalises_the_batch(params, x):
    return _deep(params, x, normalise=lambda h: _unit(h, axis=None))


@wrong("deep_forward", cause=NORMALISES_THE_BATCH)
def normalises_the_columns(params, x):
    return _deep(params, x, normalise=lambda h: _unit(h, axis=0))


NO_SMALL_NUMBER = (
    "Tiny rows come out wrong: `normalise` no longer adds 1e-6 under the root. Keep the "
    "arithmetic as it was."
)


@wrong("deep_forward", cause=NO_SMALL_NUMBER)
def no_small_number(params, x):
    return _deep(params, x, normalise=lambda h: _unit(h, least=0))


@wrong("deep_forward", cause=NO_SMALL_NUMBER)
def larger_small_number(params, x):
    return _deep(params, x, normalise=lambda h: _unit(h, least=1e-5))


@wrong("deep_forward", cause=NO_SMALL_NUMBER)
def smaller_small_number(params, x):
    return _deep(params, x, normalise=lambda h: _unit(h, least=1e-8))


def _waves(length, width, xp=jnp, base=100.0, first=0):
    angles = (first + xp.arange(length)[:, None]) * base ** (-xp.arange(0, width, 2) / width)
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


@wrong("make_embedder", says="made beforehand for another length")
def longest_is_512(width):
    codes = _waves(512, width)
    return _embedder(width, lambda _, length: codes[:length])


@wrong("make_embedder", says="made beforehand for another length")
def longest_is_65536(width):
    codes = _waves(65536, width)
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


@right("make_embedder")
def by_a_new_cache_for_each_call(width):
    return lambda table, tokens: faulty_make_embedder(width)(table, tokens)


@right("make_embedder")
def by_jitted_waves(width):
    waves = jax.jit(_waves, static_argnums=(0, 1))
    return _embedder(width, lambda _, length: waves(length, width))


@right("make_embedder")
def by_a_growing_table(width):
    known = [_waves(1, width, np)]

    def codes(_, length):
        if length > len(known[0]):
            known[0] = _waves(length, width, np)
        return known[0][:length]

    return _embedder(width, codes)


@wrong("make_embedder", says="A tracer was stored outside the function")
def jits_a_cache_by_shape(width):
    return jax.jit(_embedder(width, functools.cache(lambda _, length: _waves(length, width))))


@wrong("make_embedder", says="made beforehand for another length")
def keeps_the_first_codes(width):
    known = {}
    return _embedder(
        width, lambda _, length: known.setdefault(0, _waves(length, width, np))[:length]
    )


@wrong("make_embedder", says="later ones are not")
def clamps_the_positions(width):
    codes = _waves(2048, width)
    return _embedder(width, lambda _, length: codes[jnp.arange(length)])


@wrong("make_embedder", says="later ones are not")
def wraps_the_positions(width):
    codes = _waves(512, width, np)
    return _embedder(width, lambda _, length: codes[np.arange(length) % 512])


_ALL_CODES = {}


@wrong(
    "make_embedder",
    cause="The codes of one embedder are handed to another with a different `width`. Do not share "
    "a cache between them.",
)
def one_cache_for_all_widths(width):
    return _embedder(
        width, lambda _, length: _ALL_CODES.setdefault(length, _waves(length, width, np))
    )


@wrong(
    "make_embedder",
    cause="The sines and cosines alternate. All the sines come first, as in the code.",
)
def interleaves_the_waves(width):
    return _embedder(
        width,
        lambda batch, length: (
            _waves(length, width).reshape(length, 2, -1).mT.reshape(length, width)
        ),
    )


@wrong("make_embedder", cause="The cosines stand before the sines. The sines come first.")
def cosines_first(width):
    return _embedder(
        width, lambda batch, length: jnp.roll(_waves(length, width), width // 2, axis=1)
    )


BASE_OF_10000 = (
    "The speeds of the waves have changed. They are `100 ** (-i / width)` for the even `i`, "
    "as in the code."
)


@wrong("make_embedder", cause=BASE_OF_10000)
def base_of_10000(width):
    return _embedder(width, lambda batch, length: _waves(length, width, base=10000.0))


@wrong("make_embedder", cause=BASE_OF_10000)
def rising_speeds(width):
    return _embedder(width, lambda batch, length: _waves(length, width, base=0.01))


@wrong("make_embedder", cause=BASE_OF_10000)
def speeds_for_every_i(width):
    return _embedder(width, lambda batch, length: _waves(length, width, base=10.0))


@wrong("make_embedder", cause=BASE_OF_10000)
def floored_exponents(width):
    return _embedder(width, lambda batch, length: _waves(length, width, base=1.0))


@wrong("make_embedder", cause="The positions count from 1. They count from 0.")
def positions_from_one(width):
    return _embedder(width, lambda batch, length: _waves(length, width, first=1))


@wrong(
    "make_embedder",
    cause="The codes follow the rows of the batch. They follow the positions, along axis 1.",
)
def codes_by_row(width):
    return _embedder(width, lambda batch, length: _waves(batch, width)[:, None])


@wrong(
    "make_embedder",
    cause="The codes are made for the size of the batch. The length is `tokens.shape[1]`.",
)
def codes_for_the_batch_size(width):
    return _embedder(width, lambda batch, length: _waves(batch, width))


@wrong(
    "make_embedder",
    cause="The position codes are multiplied by the root of `width` too. Only the rows of the "
    "table are.",
)
def scales_the_codes_too(width):
    return _embedder(width, lambda batch, length: _waves(length, width) * width**0.5)


@wrong(
    "make_embedder",
    cause="The rows of the table are multiplied by `width`. Multiply by its square root.",
)
def scales_by_the_width(width):
    return _embedder(width, lambda batch, length: _waves(length, width), power=1)


@wrong(
    "make_embedder",
    cause="The rows of the table are divided by the root of `width`. Multiply them.",
)
def divides_the_rows(width):
    return _embedder(width, lambda batch, length: _waves(length, width), power=-0.5)


@wrong(
    "make_embedder",
    cause="The padding still gets the code of its position. Set it to zeros after the codes are "
    "added.",
)
def padding_keeps_its_code(width):
    def embed(table, tokens):
        rows = jnp.where(tokens[..., None] == 0, 0.0, table[tokens])
        return rows * width**0.5 + _waves(tokens.shape[1], width)

    return embed


@wrong(
    "make_embedder",
    cause="The positions count the real tokens only. Padding takes up a position too.",
)
def positions_skip_the_padding(width):
    def embed(table, tokens):
        codes = _waves(tokens.shape[1], width)[(tokens != 0).cumsum(axis=1) - 1]
        return _embedder(width, lambda *_: codes)(table, tokens)

    return embed


def _report(
    logits,
    labels,
    bins,
    place=lambda c, bins: jnp.clip(c * bins, 0, bins - 1),
    lowest=0,
    least=1,
    sure=lambda logits: jax.nn.softmax(logits).max(axis=-1),
    error=lambda gaps, counts: jnp.abs(gaps) @ counts / counts.sum(),
):
    confidence, counted = sure(logits), labels >= lowest
    members = jax.nn.one_hot(place(confidence, bins).astype(int), bins) * counted[:, None]
    counts, right_ones = members.sum(axis=0), (logits.argmax(axis=-1) == labels) @ members
    gaps = (right_ones - confidence @ members) / jnp.maximum(counts, 1)
    accuracy = right_ones / jnp.maximum(counts, least)
    return {"counts": counts.astype(int), "accuracy": accuracy, "error": error(gaps, counts)}


def _capped(limit):
    return lambda logits: jnp.minimum(jax.nn.softmax(logits).max(axis=-1), limit)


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


@right("calibration_report")
def by_linspace(logits, labels, bins):
    return _report(
        logits,
        labels,
        bins,
        lambda c, bins: jnp.searchsorted(jnp.linspace(0, 1, bins + 1)[1:-1], c, side="right"),
    )


@right("calibration_report")
def by_the_float_below_one(logits, labels, bins):
    return _report(logits, labels, bins, sure=_capped(1 - 1e-7))


@right("calibration_report")
def by_a_case_for_one(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.where(c == 1, bins - 1, c * bins))


CAPS_THE_CONFIDENCE = (
    'The bins are right, but `"error"` is a little off, as it is when confidences are '
    "lowered to keep them below 1. Change only the index of the bin."
)


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def caps_the_confidence(logits, labels, bins):
    return _report(logits, labels, bins, sure=_capped(0.99))


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def scales_the_confidence(logits, labels, bins):
    return _report(logits, labels, bins, sure=lambda z: 0.999 * jax.nn.softmax(z).max(axis=-1))


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def scales_it_more(logits, labels, bins):
    return _report(logits, labels, bins, sure=lambda z: 0.99 * jax.nn.softmax(z).max(axis=-1))


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def lowers_the_confidence(logits, labels, bins):
    return _report(logits, labels, bins, sure=lambda z: jax.nn.softmax(z).max(axis=-1) - 1e-3)


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def caps_at_three_nines(logits, labels, bins):
    return _report(logits, labels, bins, sure=_capped(0.999))


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def caps_at_four_nines(logits, labels, bins):
    return _report(logits, labels, bins, sure=_capped(0.9999))


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def clips_the_logits(logits, labels, bins):
    return _report(
        logits, labels, bins, sure=lambda z: jax.nn.softmax(jnp.clip(z, -10, 10)).max(axis=-1)
    )


@wrong("calibration_report", cause=CAPS_THE_CONFIDENCE)
def clips_the_logits_more(logits, labels, bins):
    return _report(
        logits, labels, bins, sure=lambda z: jax.nn.softmax(jnp.clip(z, -5, 5)).max(axis=-1)
    )


@wrong(
    "calibration_report",
    cause="Two large logits count as equally likely, as they do when the logits are clipped. "
    "Leave them as they are, and change only the index of the bin.",
)
def clips_the_logits_widely(logits, labels, bins):
    return _report(
        logits, labels, bins, sure=lambda z: jax.nn.softmax(jnp.clip(z, -15, 15)).max(axis=-1)
    )


CAPS_FOR_THE_PLACE = (
    "With many bins, a confidence of 1 lands below the last one, as it does when it is "
    "lowered to 0.99 or 0.999. Limit the index to `bins - 1` instead."
)


@wrong("calibration_report", cause=CAPS_FOR_THE_PLACE)
def caps_for_the_place(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(c, 0.99) * bins)


@wrong("calibration_report", cause=CAPS_FOR_THE_PLACE)
def caps_for_the_place_higher(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(c, 0.999) * bins)


SOFTENS_THE_LOGITS = (
    "The logits are scaled down, which changes every confidence. Leave them as they are, "
    "and change only the index of the bin."
)


@wrong("calibration_report", cause=SOFTENS_THE_LOGITS)
def softens_the_logits(logits, labels, bins):
    return faulty_calibration_report(logits / 10, labels, bins)


@wrong("calibration_report", cause=SOFTENS_THE_LOGITS)
def halves_the_logits(logits, labels, bins):
    return faulty_calibration_report(logits / 2, labels, bins)


@wrong(
    "calibration_report",
    cause="The last bin stays empty, and its examples land in the one before. The last index is "
    "`bins - 1`.",
)
def never_the_last_bin(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(c * bins, bins - 2))


@wrong(
    "calibration_report",
    cause="The first bin stays empty, and its examples land in the second. The first index is 0.",
)
def never_the_first_bin(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.clip(c * bins, 1, bins - 1))


@wrong(
    "calibration_report",
    cause="The index is limited by a fixed number, or by the number of classes. The limit is "
    "`bins - 1`.",
)
def fixed_last_index(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(c * bins, 3))


@wrong(
    "calibration_report",
    cause="The index is rounded to the nearest integer, which moves every border by half a bin. "
    "Round it down.",
)
def rounds_and_clips(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(jnp.round(c * bins), bins - 1))


ALL_ONE_HIGHER = (
    "The examples have moved up by one bin. The bins count from 0, so round down, or "
    "subtract 1 from what `digitize` gives."
)


@wrong("calibration_report", cause=ALL_ONE_HIGHER)
def all_one_higher(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(c * bins + 1, bins - 1))


@wrong("calibration_report", cause=ALL_ONE_HIGHER)
def one_higher_and_lost(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: c * bins + 1)


@wrong("calibration_report", cause=BORDER_GOES_DOWN)
def divides_by_the_width(logits, labels, bins):
    return _report(logits, labels, bins, lambda c, bins: jnp.minimum(c // (1 / bins), bins - 1))


MENDS_THE_COUNTS_ONLY = (
    'A confidence of 1 reaches `"counts"` now, but is still missing from the other sums. '
    "Mend the index that they all use."
)


@wrong("calibration_report", cause=MENDS_THE_COUNTS_ONLY)
def mends_the_counts_only(logits, labels, bins):
    lost = faulty_calibration_report(logits, labels, bins)
    return lost | {"counts": _report(logits, labels, bins)["counts"]}


@wrong("calibration_report", cause=MENDS_THE_COUNTS_ONLY)
def divides_by_the_mended_counts(logits, labels, bins):
    counts = _report(logits, labels, bins)["counts"]
    lost = faulty_calibration_report(logits, labels, bins)
    share = lost["counts"] / jnp.maximum(counts, 1)
    error = lost["error"] * lost["counts"].sum() / counts.sum()
    return {"counts": counts, "accuracy": lost["accuracy"] * share, "error": error}


@wrong(
    "calibration_report",
    cause="An example with the label -1 is counted when its confidence is 1. It is left out like "
    "the others.",
)
def counts_the_sure_unlabelled(logits, labels, bins):
    is_sure = jax.nn.softmax(logits).max(axis=-1) == 1
    return _report(logits, labels, bins, lowest=jnp.where(is_sure, -1, 0))


@wrong(
    "calibration_report",
    cause="Examples with the label -1 land in the last bin. An index of -1 or a clipped one is "
    "not dropped, so keep the mask.",
)
def unlabelled_in_the_last_bin(logits, labels, bins):
    return _report(
        logits,
        labels,
        bins,
        lambda c, bins: jnp.where(labels < 0, bins - 1, jnp.minimum(c * bins, bins - 1)),
        lowest=-1,
    )


@wrong("calibration_report", cause="Examples with the label 0 are left out. Only the label -1 is.")
def drops_label_zero(logits, labels, bins):
    return _report(logits, labels, bins, lowest=1)


PLAIN_MEAN_OF_THE_GAPS = (
    '`"error"` gives every bin the same weight. Weigh each gap by the count of its bin.'
)


@wrong("calibration_report", cause=PLAIN_MEAN_OF_THE_GAPS)
def plain_mean_of_the_gaps(logits, labels, bins):
    return _report(logits, labels, bins, error=lambda gaps, counts: jnp.abs(gaps).mean())


@wrong("calibration_report", cause=PLAIN_MEAN_OF_THE_GAPS)
def mean_of_the_filled_bins(logits, labels, bins):
    return _report(
        logits, labels, bins, error=lambda gaps, counts: jnp.abs(gaps).sum() / (counts > 0).sum()
    )


@wrong(
    "calibration_report",
    cause='`"error"` is divided by the number of all examples. Those with the label -1 do not '
    "count.",
)
def averages_over_all_examples(logits, labels, bins):
    return _report(
        logits, labels, bins, error=lambda gaps, counts: jnp.abs(gaps) @ counts / len(labels)
    )


SIGNED_GAPS = 'Gaps of opposite signs cancel in `"error"`. Take the absolute value of each.'


@wrong("calibration_report", cause=SIGNED_GAPS)
def signed_gaps(logits, labels, bins):
    return _report(logits, labels, bins, error=lambda gaps, counts: gaps @ counts / counts.sum())


@wrong("calibration_report", cause=SIGNED_GAPS)
def signed_gaps_reversed(logits, labels, bins):
    return _report(logits, labels, bins, error=lambda gaps, counts: -gaps @ counts / counts.sum())


@wrong("calibration_report", cause="The gaps are squared. Take their absolute values.")
def squared_gaps(logits, labels, bins):
    return _report(logits, labels, bins, error=lambda gaps, counts: gaps**2 @ counts / counts.sum())


@wrong(
    "calibration_report",
    cause="Large logits overflow in `exp`, and give NaN. Keep `jax.nn.softmax`.",
)
def softmax_by_exp(logits, labels, bins):
    return _report(
        logits, labels, bins, sure=lambda z: jnp.exp(z).max(axis=-1) / jnp.exp(z).sum(axis=-1)
    )


@wrong(
    "calibration_report",
    cause="An example with a confidence of exactly 1 is missing from the counts and the "
    "accuracy, though it enters the error. It belongs to the last bin.",
)
def cuts_off_an_extra_bin(logits, labels, bins):
    probabilities = jax.nn.softmax(logits, axis=-1)
    confidence = probabilities.max(axis=-1)
    is_right = probabilities.argmax(axis=-1) == labels
    is_counted = labels >= 0
    places = jnp.floor(confidence * bins).astype(jnp.int32)

    def total_by_bin(values):
        return jnp.zeros(bins + 1).at[places].add(jnp.where(is_counted, values, 0.0))

    counts = total_by_bin(1.0)

    def mean_by_bin(values):
        return total_by_bin(values) / jnp.maximum(counts, 1)

    accuracy = mean_by_bin(is_right)
    gaps = jnp.abs(accuracy - mean_by_bin(confidence))
    error = (gaps * counts).sum() / jnp.maximum(counts.sum(), 1)
    return {"counts": counts[:bins].astype(jnp.int32), "accuracy": accuracy[:bins], "error": error}


@wrong("calibration_report", cause='`"counts"` holds floats. It must hold integers.')
def float_counts(logits, labels, bins):
    return jax.tree.map(jnp.float32, _report(logits, labels, bins))


def _fresh_keys(key, time):
    return jax.random.split(jax.random.fold_in(key, time))


def _drift(
    key,
    start,
    air,
    steps,
    keys=_fresh_keys,
    ground=lambda new, old, rests: jnp.maximum(new, 0),
    shape=None,
    resting=0.0,
    noise=jax.random.normal,
):
    def step(height, time):
        gust_key, rest_key = keys(key, time)
        gust = air["gusts"] * noise(gust_key, start.shape if shape is None else shape)
        rests = jax.random.uniform(rest_key, start.shape) < air["rest"]
        height = ground(height + jnp.where(rests, resting, air["lift"] + gust), height, rests)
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


@wrong("drift_particles", says="No particle ever rests")
def never_rests(key, start, air, steps):
    return _drift(key, start, air | {"rest": 0.0}, steps)


@wrong("drift_particles", cause="Particles fall below 0. The ground was not the bug, so keep it.")
def no_ground(key, start, air, steps):
    return _drift(key, start, air, steps, ground=lambda new, old, rests: new)


@wrong("drift_particles", says="With no gusts, nothing moves")
def no_lift(key, start, air, steps):
    return _drift(key, start, air | {"lift": 0.0}, steps)


@right("drift_particles")
def by_a_carried_key(key, start, air, steps):
    def step(carry, _):
        key, sub = jax.random.split(carry[0])
        height = faulty_drift_particles(sub, carry[1], air, 1)[0]
        return (key, height), height

    return jax.lax.scan(step, (key, start), length=steps)[1]


@right("drift_particles")
def by_drawing_all_at_once(key, start, air, steps):
    gust_key, rest_key = jax.random.split(key)
    gusts = air["lift"] + air["gusts"] * jax.random.normal(gust_key, (steps, len(start)))
    moves = gusts * jax.random.bernoulli(rest_key, 1 - air["rest"], gusts.shape)
    return jax.lax.scan(lambda height, move: (jax.nn.relu(height + move),) * 2, start, moves)[1]


@wrong("drift_particles", says="Different steps draw from the same key")
def time_sticks_at_one(key, start, air, steps):
    return _drift(key, start, air, steps, lambda key, time: _fresh_keys(key, jnp.minimum(time, 1)))


@wrong("drift_particles", says="Different steps draw from the same key")
def first_key_twice(key, start, air, steps):
    return _drift(key, start, air, steps, lambda key, time: _fresh_keys(key, jnp.maximum(time, 1)))


@wrong("drift_particles", says="Different steps draw from the same key")
def keys_come_round_again(key, start, air, steps):
    return _drift(key, start, air, steps, lambda key, time: _fresh_keys(key, time % 32))


@wrong("drift_particles", says="One of the two draws")
def fixed_key_for_the_rests(key, start, air, steps):
    return _drift(
        key,
        start,
        air,
        steps,
        lambda key, time: (_fresh_keys(key, time)[0], _fresh_keys(jax.random.key(0), time)[1]),
    )


@wrong("drift_particles", says="One of the two draws")
def fixed_key_for_the_noise(key, start, air, steps):
    return _drift(
        key,
        start,
        air,
        steps,
        lambda key, time: (_fresh_keys(jax.random.key(0), time)[0], _fresh_keys(key, time)[1]),
    )


@wrong("drift_particles", says="Something besides `key`")
def salts_the_key(key, start, air, steps):
    return _drift(jax.random.fold_in(key, np.random.randint(2**31)), start, air, steps)


@wrong("drift_particles", says="a carry with other entries")
def drops_the_height(key, start, air, steps):
    first = {"time": 0, "height": start}
    return jax.lax.scan(lambda state, _: ({"time": state["time"] + 1}, start), first, length=steps)[
        1
    ]


@wrong("drift_particles", says="the probability to move")
def inverts_the_rests(key, start, air, steps):
    return _drift(key, start, air | {"rest": 1 - air["rest"]}, steps)


@wrong("drift_particles", says="gets the height 0")
def rests_on_the_ground(key, start, air, steps):
    return _drift(
        key,
        start,
        air,
        steps,
        ground=lambda new, old, rests: jnp.where(rests, 0, jnp.maximum(new, 0)),
    )


@wrong("drift_particles", says="much too weak")
def mends_and_scales_the_noise(key, start, air, steps):
    return _drift(key, start, air | {"gusts": air["gusts"] / steps**0.5}, steps)


@wrong("drift_particles", says="multiplied by the variance")
def squares_the_gusts(key, start, air, steps):
    return _drift(key, start, air | {"gusts": air["gusts"] ** 2}, steps)


@wrong("drift_particles", says="The noise is lopsided")
def uniform_noise(key, start, air, steps):
    return _drift(key, start, air, steps, noise=jax.random.uniform)


@wrong("drift_particles", says="sticks there")
def sticks_to_the_ground(key, start, air, steps):
    return _drift(
        key,
        start,
        air,
        steps,
        ground=lambda new, old, rests: jnp.where(old == 0, 0, jnp.maximum(new, 0)),
    )


@wrong("drift_particles", says="the next step starts from below 0")
def ground_after_the_scan(key, start, air, steps):
    return jnp.maximum(_drift(key, start, air, steps, ground=lambda new, old, rests: new), 0)


@wrong("drift_particles", cause="A particle that would end below 0 bounces back up. It ends at 0.")
def bounces(key, start, air, steps):
    return _drift(key, start, air, steps, ground=lambda new, old, rests: jnp.abs(new))


@wrong(
    "drift_particles", cause="A particle that would end below 0 stays where it was. It ends at 0."
)
def refuses_the_move(key, start, air, steps):
    return _drift(
        key, start, air, steps, ground=lambda new, old, rests: jnp.where(new < 0, old, new)
    )


@wrong("drift_particles", cause="These are the heights before each step. Output the new ones.")
def heights_before_the_step(key, start, air, steps):
    return jnp.vstack([start, _drift(key, start, air, steps)[:-1]])


@wrong(
    "drift_particles", cause="`start` stands in front of the results. Return one row for each step."
)
def includes_the_start(key, start, air, steps):
    return jnp.vstack([start, _drift(key, start, air, steps)])


@wrong("drift_particles", cause="There is one row too few. Take `steps` steps.")
def one_step_too_few(key, start, air, steps):
    return _drift(key, start, air, steps - 1)


@wrong(
    "drift_particles", cause="These are the last heights alone. Return the heights after each step."
)
def last_heights_only(key, start, air, steps):
    return _drift(key, start, air, steps)[-1]


@wrong(
    "drift_particles", cause="The result has a row for each particle. It has a row for each step."
)
def particles_first(key, start, air, steps):
    return _drift(key, start, air, steps).T


@wrong(
    "drift_particles",
    cause="The heights never change after the first step: the carry keeps the old height. In a "
    "dict display, the later entry wins.",
)
def never_keeps_the_move(key, start, air, steps):
    return jnp.repeat(_drift(key, start, air, 1), steps, axis=0)


@wrong("drift_particles", cause="The lift is subtracted. Add it.")
def lift_goes_down(key, start, air, steps):
    return _drift(key, start, air | {"lift": -air["lift"]}, steps)


@wrong("drift_particles", cause="A particle moves twice as far as it should in each step.")
def moves_twice(key, start, air, steps):
    return _drift(key, start, air, 2 * steps)[1::2]


def _gaps(there):
    time = jnp.arange(len(there))[:, None]
    return time - jax.lax.cummax(jnp.where(there, time, -1))


def _summary(
    readings,
    add=lambda x: x.sum(axis=0, dtype=jnp.float32),
    lowest=-jnp.inf,
    least=1,
    count=lambda there: there.sum(axis=0),
    longest=lambda gaps: gaps.max(axis=0),
):
    there = ~jnp.isnan(readings)
    return {
        "mean": add(jnp.where(there, readings, 0)) / jnp.maximum(count(there), least),
        "peak": jnp.max(readings, axis=0, where=there, initial=lowest).astype(jnp.float32),
        "longest_gap": longest(_gaps(there)),
    }


def _with(readings, **entries):
    return _summary(readings) | entries


def _running_mean(readings, dtype):
    def take_in(state, reading):
        count = state[0] + ~jnp.isnan(reading)
        change = jnp.where(jnp.isnan(reading), 0, reading - state[1]) / jnp.maximum(count, 1)
        return (count, state[1] + change), None

    first = jnp.zeros(readings.shape[1], int), jnp.zeros(readings.shape[1], dtype)
    return jax.lax.scan(take_in, first, readings)[0][1].astype(jnp.float32)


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


@right("sensor_summary")
def by_a_running_mean(readings):
    return _with(readings, mean=_running_mean(readings, jnp.float32))


@right("sensor_summary")
def by_nanmean(readings):
    return _with(readings, mean=jnp.nan_to_num(jnp.nanmean(jnp.float32(readings), axis=0)))


@wrong("sensor_summary", says="still worked out in the dtype of the readings")
def narrow_running_mean(readings):
    return _with(readings, mean=_running_mean(readings, readings.dtype))


@wrong("sensor_summary", says="still worked out in the dtype of the readings")
def narrow_count(readings):
    return _summary(
        readings,
        count=lambda there: jax.lax.scan(
            lambda n, new: (n + new, None), jnp.zeros(there.shape[1], readings.dtype), there
        )[0],
    )


@wrong("sensor_summary", says="starts with one dtype")
def float16_carry(readings):
    return _summary(
        readings,
        lambda x: jax.lax.scan(
            lambda total, new: (total + new, None), jnp.zeros(x.shape[1], jnp.float16), x
        )[0],
    )


@wrong("sensor_summary", says="has a finite peak")
def peak_starts_very_low(readings):
    return _summary(jnp.float32(readings), lowest=-1e30)


@wrong("sensor_summary", says="has a finite peak")
def silent_peak_is_zero(readings):
    return _with(readings, peak=jnp.nan_to_num(jnp.nanmax(jnp.float32(readings), axis=0)))


@wrong(
    "sensor_summary",
    cause="The mean is rounded to the dtype of the readings, as `mean` and `nanmean` round their "
    "results. Cast the readings to float32 first.",
)
def rounds_the_mean(readings):
    return _with(readings, mean=jnp.float32(_summary(readings)["mean"].astype(readings.dtype)))


NARROW_MEAN = '`"mean"` or `"peak"` has the dtype of the readings. Both are float32.'


@wrong("sensor_summary", cause=NARROW_MEAN)
def narrow_mean(readings):
    return _with(readings, mean=_summary(readings)["mean"].astype(readings.dtype))


@wrong("sensor_summary", cause=NARROW_MEAN)
def narrow_peak(readings):
    return _with(readings, peak=_summary(readings)["peak"].astype(readings.dtype))


@wrong("sensor_summary", cause=NARROW_MEAN)
def narrow_results(readings):
    return _summary(readings) | {
        n: _summary(readings)[n].astype(readings.dtype) for n in ("mean", "peak")
    }


@wrong(
    "sensor_summary",
    cause="The readings are rounded to bfloat16 on their way. Cast them to float32 only.",
)
def through_bfloat16(readings):
    return _summary(readings.astype(jnp.bfloat16))


@wrong(
    "sensor_summary",
    cause="The readings lose their fractions before they are added up. The total is a float32.",
)
def integer_total(readings):
    return _summary(readings, lambda x: x.astype(int).sum(axis=0))


@wrong(
    "sensor_summary",
    cause="The total is divided by one more than the count. Change only a count of 0.",
)
def count_starts_at_one(readings):
    return _summary(readings, count=lambda there: there.sum(axis=0) + 1)


@wrong(
    "sensor_summary",
    cause="The mean of a long float16 recording is too large, as it is when the count is a "
    "float16 and stops at 2048. Keep the count an integer.",
)
def count_in_float16(readings):
    return _summary(readings, count=lambda there: jnp.minimum(there.sum(axis=0), 2048))


@wrong(
    "sensor_summary",
    cause="A missing reading makes the mean NaN. Keep it out of the total with `jnp.where`: 0 "
    "times NaN is NaN.",
)
def sums_the_missing(readings):
    return _summary(readings, lambda _: jnp.float32(readings).sum(axis=0))


@wrong(
    "sensor_summary",
    cause="The missing readings are turned into zeros before they are looked for, so they count "
    "as readings.",
)
def fills_the_gaps_first(readings):
    return _summary(jnp.nan_to_num(readings))


ZERO_IS_MISSING = "A reading of 0 is treated as missing. Only NaN marks a missing one."


@wrong("sensor_summary", cause=ZERO_IS_MISSING)
def zero_is_missing(readings):
    return _summary(jnp.where(readings == 0, jnp.nan, readings))


@wrong("sensor_summary", cause=ZERO_IS_MISSING)
def counts_the_nonzero(readings):
    return _summary(readings, count=lambda there: (there & (readings != 0)).sum(axis=0))


@wrong(
    "sensor_summary",
    cause="A missing reading makes the peak NaN. `jnp.fmax` skips NaN, and `jnp.maximum` does not.",
)
def peak_sees_nan(readings):
    return _with(readings, peak=jnp.float32(readings).max(axis=0))


@wrong("sensor_summary", cause="A missing reading counts as 0 for the peak. It must be left out.")
def peak_sees_zeros(readings):
    return _with(readings, peak=jnp.nan_to_num(jnp.float32(readings)).max(axis=0))


@wrong(
    "sensor_summary",
    cause="A sensor with no reading has the peak NaN, as `nanmax` gives. It should be `-inf`.",
)
def silent_peak_is_nan(readings):
    return _with(readings, peak=jnp.nanmax(jnp.float32(readings), axis=0))


@wrong(
    "sensor_summary",
    cause="A sensor with no reading has NaN as its mean and its peak, as `nanmean` and `nanmax` "
    "give. They should be 0 and `-inf`.",
)
def silent_all_nan(readings):
    wide = jnp.float32(readings)
    return _with(readings, mean=jnp.nanmean(wide, axis=0), peak=jnp.nanmax(wide, axis=0))


@wrong(
    "sensor_summary",
    cause='`"longest_gap"` is 0 although readings are missing, as it is when only the gap at the '
    "end is kept. Keep the longest so far.",
)
def last_gap_only(readings):
    return _summary(readings, longest=lambda gaps: gaps[-1])


@wrong(
    "sensor_summary",
    cause="A gap that lasts to the end of the recording is counted one too short. Compare with "
    "the new gap, not the old one.",
)
def gap_one_step_behind(readings):
    return _summary(readings, longest=lambda gaps: gaps[:-1].max(axis=0))


@wrong(
    "sensor_summary",
    cause="A gap that lasts to the end of the recording is not counted. It counts like any other.",
)
def open_gap_is_lost(readings):
    return _summary(
        readings, longest=lambda gaps: jnp.where(gaps[1:] == 0, gaps[:-1], 0).max(axis=0)
    )


@wrong(
    "sensor_summary",
    cause="A long gap stops growing at 2048, as a float16 does. Keep the gap an integer.",
)
def gap_in_float16(readings):
    return _summary(readings, longest=lambda gaps: jnp.minimum(gaps.max(axis=0), 2048))


FIRST_HOUR_ONLY = (
    "Only a part of the recording is summed up. That hides the symptom: use all of it, with "
    "a float32 total."
)


@wrong("sensor_summary", cause=FIRST_HOUR_ONLY)
def first_hour_only(readings):
    return faulty_sensor_summary(readings[:60])


@wrong("sensor_summary", cause=FIRST_HOUR_ONLY)
def last_hour_only(readings):
    return faulty_sensor_summary(readings[-60:])
