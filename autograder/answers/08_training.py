"""Known right and wrong answers to the exercises of 08_training."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong

NO_PROBABILITIES = (
    "An exponential overflowed, or a probability rounded to zero before its logarithm was "
    "taken. Use `jax.nn.log_softmax` or `jax.nn.logsumexp`, row by row."
)
VECTOR_AND_TABLE = (
    "A vector with one entry for each example was combined with the whole table. `labels` holds "
    "integers, not one-hot rows, and a reduction over each row needs `keepdims=True` to "
    "broadcast."
)
LEFT_OVER = (
    "The sizes of a reshape must fit exactly. Drop the rows that are left over before you reshape."
)
FURTHER_AXES = (
    "The reshape expects `x` to have a fixed number of axes. It may have any number: keep "
    "`x.shape[1:]`, or index with the table of row numbers."
)
ANY_NESTING = "The trees need not be flat dicts. `jax.tree.map` reaches the leaves of any nesting."
TREE_OF_PAIRS = (
    "One map that returns pairs gives a tree of pairs. Map once for each tree, and return the "
    "pair of trees."
)
RATE_IN_VELOCITY = (
    "The velocity includes `lr`, as in some books. Here it sums plain gradients, and `lr` comes "
    "in only when the parameters move."
)
ZERO_FOR_EACH = "Each average needs a zero for every entry of `params`, not a single number."
KEY_AS_IT_IS = (
    "The state holds a key that was split off. Nothing is drawn here, so keep the key as it is."
)
OPTAX_ORDER = (
    "`update` got the gradients first, as Optax takes them. This one takes `(params, grads, "
    "opt_state)`."
)
SAME_KEY = "The key has changed. A step draws nothing, so the new state has the same key."


def each_loss(logits, labels):
    return -jax.nn.log_softmax(logits)[jnp.arange(len(labels)), labels]


def counted_pairs(labels, guesses, classes, amounts=1, dtype=jnp.int32):
    return jnp.zeros((classes, classes), dtype).at[labels, guesses].add(amounts).astype(jnp.int32)


def momentum_by(params, grads, velocity, renew, move):
    velocity = jax.tree.map(renew, velocity, grads)
    return jax.tree.map(move, params, velocity), velocity


def plain_adam(params, grads, state, lr, b1, b2, eps):
    t = state.count + 1
    mean = jax.tree.map(lambda m, g: b1 * m + (1 - b1) * g, state.mean, grads)
    square = jax.tree.map(lambda s, g: b2 * s + (1 - b2) * g**2, state.square, grads)

    def move(p, m, s):
        return p - lr * m / (1 - b1**t) / (jnp.sqrt(s / (1 - b2**t)) + eps)

    return jax.tree.map(move, params, mean, square), AdamState(t, mean, square)


def plain_step(loss_fn, update, state, batch):
    loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
    params, memory = update(state.params, grads, state.opt_state)
    return state._replace(params=params, opt_state=memory), loss


def storable_leaves(state):
    return jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))


def loaded_if(path, template, shapes_fit):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("Another number of arrays.")
        *leaves, data = [jnp.asarray(file[f"arr_{index}"]) for index in range(len(file))]
    if not shapes_fit([leaf.shape for leaf in leaves], [leaf.shape for leaf in wanted[:-1]]):
        raise ValueError("Another shape.")
    return jax.tree.unflatten(treedef, [*leaves, jax.random.wrap_key_data(data)])


@right("cross_entropy")
def by_one_hot(logits, labels):
    chosen = (logits * jax.nn.one_hot(labels, logits.shape[1])).sum(axis=1)
    return jnp.mean(jax.nn.logsumexp(logits, axis=1) - chosen)


@right("cross_entropy")
@jax.jit
def by_shifting_each_row(scores, classes):
    def one(row, label):
        shifted = row - row.max()
        return jnp.log(jnp.exp(shifted).sum()) - shifted[label]

    return jax.vmap(one)(scores, classes).mean()


@wrong(
    "cross_entropy", cause="`table[labels]` picks whole rows. Pair each row number with its label."
)
def takes_whole_rows(logits, labels):
    return -jax.nn.log_softmax(logits)[labels].mean()


@wrong("cross_entropy", cause=NO_PROBABILITIES)
def log_of_softmax(logits, labels):
    return -jnp.log(jax.nn.softmax(logits)[jnp.arange(len(labels)), labels]).mean()


@wrong("cross_entropy", says="caps the loss")
def adds_a_small_number(logits, labels):
    return -jnp.log(jax.nn.softmax(logits)[jnp.arange(len(labels)), labels] + 1e-9).mean()


@wrong(
    "cross_entropy",
    cause="`table[:, labels]` takes every label from every row. Pair each row with its label.",
)
def takes_whole_columns(logits, labels):
    return -jax.nn.log_softmax(logits)[:, labels].mean()


@wrong(
    "cross_entropy",
    cause="This averages over the classes too. Each example has one loss, so sum over the "
    "classes first.",
)
def averages_the_whole_table(logits, labels):
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, logits.shape[1])).mean()


@wrong(
    "cross_entropy",
    cause="A softmax was applied twice. `log_softmax`, like a library's cross-entropy, takes the "
    "logits themselves.",
)
def softmax_before_the_loss(logits, labels):
    logp = jax.nn.log_softmax(jax.nn.softmax(logits))
    return -jnp.take_along_axis(logp, labels[:, None], axis=1).mean()


@wrong("cross_entropy", cause="This is the sum of the losses. Take their mean.")
def sums_the_losses(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table[jnp.arange(len(labels)), labels].sum()


@wrong(
    "cross_entropy",
    cause="This is one loss for each example. Return their mean, one number for the whole batch.",
)
def one_loss_for_each_example(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table[jnp.arange(len(labels)), labels]


@wrong("cross_entropy", cause="The minus sign is missing: a log-probability is negative.")
def without_the_minus(logits, labels):
    table = jax.nn.log_softmax(logits)
    return table[jnp.arange(len(labels)), labels].mean()


@wrong("cross_entropy", cause="The softmax ran down the batch. It belongs on the last axis.")
def softmax_down_the_batch(logits, labels):
    table = jax.nn.log_softmax(logits, axis=0)
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong(
    "cross_entropy",
    cause="The softmax ran over the whole table. Give it `axis=-1`, so that each row is "
    "normalised by itself.",
)
def softmax_of_the_whole_table(logits, labels):
    table = logits - jax.nn.logsumexp(logits)
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong("cross_entropy", cause="Logits are not log-probabilities yet. Normalise each row first.")
def raw_logits(logits, labels):
    table = logits
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong("cross_entropy", cause="These are probabilities. The loss is minus their logarithm.")
def without_the_logarithm(logits, labels):
    table = jax.nn.softmax(logits)
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong("cross_entropy", cause="This is the logarithm to base 2. Use the natural one.")
def in_bits(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table[jnp.arange(len(labels)), labels].mean() / jnp.log(2)


@wrong(
    "cross_entropy",
    cause="The sum was divided by the number of classes. Divide by the number of examples.",
)
def divides_by_the_classes(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table[jnp.arange(len(labels)), labels].sum() / logits.shape[1]


@wrong(
    "cross_entropy",
    cause="Each example was scored on the class before its label. Classes count from 0.",
)
def labels_from_one(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table[jnp.arange(len(labels)), labels - 1].mean()


@wrong(
    "cross_entropy",
    cause="This scores each example's guess. Score its true class, which is in `labels`.",
)
def ignores_the_labels(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table.max(axis=1).mean()


@wrong("cross_entropy", cause=VECTOR_AND_TABLE)
def labels_as_one_hot(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -(labels * table).sum(axis=1).mean()


@wrong(
    "cross_entropy",
    cause="This is the logarithm of the mean probability. Take each example's logarithm first, "
    "and then the mean.",
)
def logarithm_of_the_mean(logits, labels):
    return -jnp.log(jax.nn.softmax(logits)[jnp.arange(len(labels)), labels].mean())


@wrong("cross_entropy", cause=NO_PROBABILITIES)
def exponentials_by_hand(logits, labels):
    table = jnp.log(jnp.exp(logits) / jnp.exp(logits).sum(axis=1, keepdims=True))
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong(
    "cross_entropy",
    cause="A whole row of exponentials rounded to zero. If you shift the logits, shift each row "
    "by its own largest one, as `jax.nn.log_softmax` does.",
)
def shifts_by_the_overall_maximum(logits, labels):
    shifted = logits - logits.max()
    return (jnp.log(jnp.exp(shifted).sum(axis=1)) - shifted[jnp.arange(len(labels)), labels]).mean()


@wrong("cross_entropy", says="caps the loss")
def clips_the_logits(logits, labels):
    table = jax.nn.log_softmax(logits.clip(-100, 100))
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong(
    "cross_entropy",
    cause="Logits beyond a thousand were clipped. `jax.nn.log_softmax` is safe at any size, so "
    "leave them as they are.",
)
def clips_at_a_thousand(logits, labels):
    table = jax.nn.log_softmax(logits.clip(-1000, 1000))
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong(
    "cross_entropy",
    cause="The value is right, but no gradient flows through the softmax's sum. Take the "
    "`stop_gradient` off it.",
)
def stops_the_gradient(logits, labels):
    total = jax.lax.stop_gradient(jax.nn.logsumexp(logits, axis=1))
    return (total - logits[jnp.arange(len(labels)), labels]).mean()


@wrong("cross_entropy", cause=VECTOR_AND_TABLE)
def without_keepdims(logits, labels):
    table = logits - jax.nn.logsumexp(logits, axis=1)
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong(
    "cross_entropy",
    cause="`take_along_axis` needs indices with as many axes as the table. Make the labels a "
    "column first.",
)
def labels_without_an_axis(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -jnp.take_along_axis(table, labels, axis=1).mean()


@wrong(
    "cross_entropy",
    cause="Every label was looked up in the first row. Pair each row with its own label.",
)
def takes_from_the_flat_table(logits, labels):
    table = jax.nn.log_softmax(logits)
    return -table.take(labels).mean()


@wrong(
    "cross_entropy",
    cause="Each row's largest logit was subtracted inside the sum, but not from the true class's "
    "logit. Shift both.",
)
def shifts_only_the_sum(logits, labels):
    table = logits - jax.nn.logsumexp(logits - logits.max(1, keepdims=True), 1, keepdims=True)
    return -table[jnp.arange(len(labels)), labels].mean()


@wrong("cross_entropy", says="Each example alone has the right loss")
def median_loss(logits, labels):
    return jnp.median(each_loss(logits, labels))


@wrong("cross_entropy", says="Is a label such as 0 ignored")
def ignores_class_zero(logits, labels):
    return (each_loss(logits, labels) * (labels > 0)).mean()


@wrong("cross_entropy", says="are the logits rescaled")
def rescales_huge_logits(logits, labels):
    return each_loss(logits * jnp.where(abs(logits).max() > 100, 2, 1), labels).mean()


@wrong("cross_entropy", says="a row that is all far below 0")
def shifts_only_downwards(logits, labels):
    shifted = logits - jnp.maximum(logits.max(axis=1, keepdims=True), 0)
    total = jnp.maximum(jnp.exp(shifted).sum(axis=1), 1e-30)
    return (jnp.log(total) - shifted[jnp.arange(len(labels)), labels]).mean()


@wrong("cross_entropy", says="The gradient goes through both branches")
def falls_back_when_infinite(logits, labels):
    plain = -jnp.log(jax.nn.softmax(logits))[jnp.arange(len(labels)), labels]
    return jnp.where(jnp.isfinite(plain), plain, each_loss(logits, labels)).mean()


@wrong("cross_entropy", says="stopped everywhere or nowhere")
def stops_one_use_of_the_shift(logits, labels):
    top = logits.max(axis=1)
    total = jnp.exp(logits - jax.lax.stop_gradient(top)[:, None]).sum(axis=1)
    return (top + jnp.log(total) - logits[jnp.arange(len(labels)), labels]).mean()


@right("confusion_counts")
def by_one_hot_product(logits, labels):
    one_hot = partial(jax.nn.one_hot, num_classes=logits.shape[1], dtype=jnp.int32)
    return one_hot(labels).T @ one_hot(logits.argmax(axis=1))


@right("confusion_counts")
def by_bincount(logits, labels):
    n = logits.shape[1]
    return jnp.bincount(labels * n + jnp.argmax(logits, axis=1), length=n * n).reshape(n, n)


@wrong(
    "confusion_counts",
    cause="Nothing was counted. Is the new array that `.at[...].add` returns kept, and does "
    "`argmax` get the axis of the classes?",
)
def drops_the_new_table(logits, labels):
    c = logits.shape[1]
    t = jnp.zeros((c, c), jnp.int32)
    t.at[labels, logits.argmax(1)].add(1)
    return t


@wrong("confusion_counts", cause="This is transposed. Labels choose the row, guesses the column.")
def guesses_as_rows(logits, labels):
    n = logits.shape[1]
    return jnp.zeros((n, n), jnp.int32).at[logits.argmax(axis=1), labels].add(1)


@wrong(
    "confusion_counts",
    cause="A pair that comes up twice was counted once. `.set` writes each place once, even with "
    "`+ 1`: use `.add`.",
)
def sets_the_entry(logits, labels):
    n = logits.shape[1]
    return jnp.zeros((n, n), jnp.int32).at[labels, logits.argmax(axis=1)].set(1)


@wrong(
    "confusion_counts",
    cause="The table has a row only for the labels that appear. The number of classes is "
    "`logits.shape[-1]`, whichever labels appear.",
)
def size_from_the_labels(logits, labels):
    n = int(labels.max()) + 1
    return jnp.zeros((n, n), jnp.int32).at[labels, logits.argmax(axis=1)].add(1)


@wrong(
    "confusion_counts",
    cause="The table has a row for each example. The number of classes is `logits.shape[-1]`.",
)
def size_from_the_examples(logits, labels):
    n, guesses = len(logits), logits.argmax(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="The table always has ten classes. Take their number from the shape of `logits`.",
)
def ten_classes(logits, labels):
    n, guesses = 10, logits.argmax(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="The counts are floats. Ask for `jnp.int32`: `jnp.zeros` and `jax.nn.one_hot` give "
    "floats otherwise.",
)
def float_counts(logits, labels):
    n, guesses = logits.shape[1], logits.argmax(axis=1)
    return jnp.zeros((n, n)).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="The guess here is the class with the smallest logit. Take the largest.",
)
def smallest_logit(logits, labels):
    n, guesses = logits.shape[1], logits.argmin(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="The guess here is the logit furthest from 0. Take the largest, with its sign.",
)
def largest_in_size(logits, labels):
    n, guesses = logits.shape[1], abs(logits).argmax(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="There is one guess for each class, not for each example. `argmax` belongs on the last "
    "axis.",
)
def argmax_down_the_batch(logits, labels):
    n, guesses = logits.shape[1], logits.argmax(axis=0)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="An index is a float. `max` gives the largest logit, and `argmax` gives its class.",
)
def max_for_argmax(logits, labels):
    n, guesses = logits.shape[1], logits.max(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1)


@wrong(
    "confusion_counts",
    cause="`.at` takes both indices in one pair of brackets: `.at[rows, columns]`.",
)
def indexes_twice(logits, labels):
    n, guesses = logits.shape[1], logits.argmax(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels][guesses].add(1)


@wrong(
    "confusion_counts",
    cause="An example whose largest logits are equal was counted once for each of them. `argmax` "
    "picks one guess.",
)
def one_hot_by_comparing(logits, labels):
    n, largest = logits.shape[1], logits.max(axis=1, keepdims=True)
    return jnp.zeros((n, n), jnp.int32).at[labels].add(logits == largest)


@wrong(
    "confusion_counts", cause="These are shares of all the examples. Return the counts themselves."
)
def shares_of_each_row(logits, labels):
    n, guesses = logits.shape[1], logits.argmax(axis=1)
    return jnp.zeros((n, n), jnp.int32).at[labels, guesses].add(1) / len(labels)


@wrong(
    "confusion_counts",
    cause="There are fewer counts than places in the table. `bincount` stops at the largest "
    "value that appears, unless you give it a `length`.",
)
def bincount_without_a_length(logits, labels):
    n, guesses = logits.shape[1], logits.argmax(axis=1)
    return jnp.bincount(labels * n + guesses).reshape(n, n)


@wrong(
    "confusion_counts",
    cause="Two huge logits were taken for equal, as they are after `exp`, a sigmoid or a clip. "
    "Take the largest of the logits themselves.",
)
def guesses_after_a_squashing(logits, labels):
    classes, guesses = logits.shape[-1], jnp.exp(logits).argmax(axis=-1)
    return jnp.zeros((classes, classes), jnp.int32).at[labels, guesses].add(1)


@wrong("confusion_counts", says="do not add up to the number of examples")
def counts_the_misses_only(logits, labels):
    guesses = logits.argmax(axis=1)
    return counted_pairs(labels, guesses, logits.shape[1], jnp.int32(guesses != labels))


@wrong("confusion_counts", says="not always in the column of its guess")
def guesses_after_a_relu(logits, labels):
    return counted_pairs(labels, jax.nn.relu(logits).argmax(axis=1), logits.shape[1])


@wrong("confusion_counts", says="Count in `int32`")
def counts_in_bytes(logits, labels):
    return counted_pairs(labels, logits.argmax(axis=1), logits.shape[1], dtype=jnp.uint8)


@wrong("confusion_counts", says="or a flat index")
def rows_of_three(logits, labels):
    classes = logits.shape[1]
    return jnp.bincount(3 * labels + logits.argmax(axis=1), length=classes**2).reshape(classes, -1)


@wrong("confusion_counts", says="`argmax` always picks one")
def needs_a_clear_winner(logits, labels):
    clear = (logits == logits.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return counted_pairs(labels, logits.argmax(axis=1), logits.shape[1], jnp.int32(clear))


@wrong(
    "confusion_counts",
    cause="The counts land in the wrong rows or columns when a class does not occur, as a "
    "histogram with no `range` puts them. Index by the class itself.",
)
def bins_fitted_to_the_data(logits, labels):
    return jnp.histogram2d(labels, logits.argmax(1), bins=logits.shape[1])[0].astype(jnp.int32)


@wrong("confusion_counts", says="or is an axis squeezed")
def needs_two_examples(logits, labels):
    return counted_pairs(labels, logits.argmax(axis=1), logits.shape[1], int(len(labels) > 1))


def cut_into_batches(values, size):
    count = len(values) // size
    return values[: count * size].reshape(count, size, *values.shape[1:])


@right("shuffled_batches")
def one_key_for_both_arrays(key, x, y, batch_size):
    return tuple(cut_into_batches(jax.random.permutation(key, a), batch_size) for a in (x, y))


@right("shuffled_batches")
@partial(jax.jit, static_argnums=3)
def by_choice(rng, inputs, targets, size):
    rows = jax.random.choice(rng, len(inputs), (len(inputs) // size, size), replace=False)
    return inputs[rows], targets[rows]


@wrong(
    "shuffled_batches",
    cause="No rows are left when there are none to drop: `rows[:-0]` is empty. Slice by the "
    "number of rows to keep.",
)
def slices_to_minus_zero(key, x, y, batch_size):
    n = len(x) // batch_size
    o = jax.random.permutation(key, len(x))[: -(len(x) % batch_size)].reshape(n, batch_size)
    return x[o], y[o]


@wrong("shuffled_batches", cause=LEFT_OVER)
def reshapes_every_row(key, x, y, batch_size):
    o = jax.random.permutation(key, len(x))
    return x[o].reshape(-1, batch_size, *x.shape[1:]), y[o].reshape(-1, batch_size)


@wrong("shuffled_batches", says="its own label")
def a_key_for_each_array(key, x, y, batch_size):
    pairs = zip(jax.random.split(key), (x, y), strict=True)
    return tuple(cut_into_batches(jax.random.permutation(k, a), batch_size) for k, a in pairs)


@wrong("shuffled_batches", says="appears twice")
def draws_with_replacement(key, x, y, batch_size):
    rows = jax.random.randint(key, (len(x) // batch_size, batch_size), 0, len(x))
    return x[rows], y[rows]


@wrong("shuffled_batches", says="Shuffle all the rows first")
def drops_before_shuffling(key, x, y, batch_size):
    rows = jax.random.permutation(key, len(x) - len(x) % batch_size).reshape(-1, batch_size)
    return x[rows], y[rows]


@wrong(
    "shuffled_batches",
    cause="The further axes of `x` were merged into one. Keep the further axes as they are, "
    "however many there are.",
)
def flattens_images(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows].reshape(*rows.shape, -1), y[rows]


@wrong("shuffled_batches", cause=LEFT_OVER)
def reshapes_every_number(key, x, y, batch_size):
    rows = jax.random.permutation(key, len(x)).reshape(-1, batch_size)
    return x[rows], y[rows]


@wrong("shuffled_batches", cause=LEFT_OVER)
def reshapes_to_the_count(key, x, y, batch_size):
    rows = jax.random.permutation(key, len(x)).reshape(len(x) // batch_size, batch_size)
    return x[rows], y[rows]


@wrong(
    "shuffled_batches",
    cause="The first two axes are the wrong way round. The first counts the batches.",
)
def batches_on_the_second_axis(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows.T], y[rows.T]


@wrong(
    "shuffled_batches",
    cause="The rows are not cut into batches. Reshape them, so that the first axis counts the "
    "batches.",
)
def not_cut_into_batches(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows.ravel()], y[rows.ravel()]


@wrong(
    "shuffled_batches",
    cause="This is a single batch. Return all the full batches, along a new first axis.",
)
def one_batch_only(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows[0]], y[rows[0]]


@wrong(
    "shuffled_batches",
    cause="There is one batch too many. Examples that do not fill a last batch are dropped.",
)
def pads_the_last_batch(key, x, y, batch_size):
    rows = jnp.resize(jax.random.permutation(key, len(x)), (-(-len(x) // batch_size), batch_size))
    return x[rows], y[rows]


@wrong(
    "shuffled_batches",
    cause="This is a list of pairs, as a data loader gives. Return one pair of arrays, whose "
    "first axes count the batches.",
)
def list_of_pairs(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return [(x[batch], y[batch]) for batch in rows]


@wrong(
    "shuffled_batches",
    cause="The labels became floats, as happens when they are joined to `x`. Index the two "
    "arrays separately.",
)
def labels_as_floats(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows], y[rows].astype(x.dtype)


@wrong("shuffled_batches", says="use it for both")
def labels_not_shuffled(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows], cut_into_batches(y, batch_size)


@wrong("shuffled_batches", cause="These are the row numbers, not the labels. Index `y` with them.")
def row_numbers_for_labels(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows], rows


@wrong("shuffled_batches", cause=FURTHER_AXES)
def two_axes_only(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows].reshape(*rows.shape, x.shape[1]), y[rows]


@wrong("shuffled_batches", says="Shuffle the single examples")
def rotates_the_rows(key, x, y, batch_size):
    rows = cut_into_batches(
        jnp.roll(jnp.arange(len(x)), jax.random.randint(key, (), 0, len(x))), batch_size
    )
    return x[rows], y[rows]


@wrong("shuffled_batches", says="inside a batch is random too")
def sorts_each_batch(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size).sort(axis=1)
    return x[rows], y[rows]


@wrong("shuffled_batches", says="key")
def fixed_seed(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(jax.random.key(0), len(x)), batch_size)
    return x[rows], y[rows]


@wrong(
    "shuffled_batches",
    cause="The reshape leaves no room for the further axes of `x`. Keep `x.shape[1:]` after the "
    "two new axes.",
)
def reshapes_without_the_features(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows.ravel()].reshape(rows.shape), y[rows]


@wrong("shuffled_batches", cause=FURTHER_AXES)
def reshapes_to_three_axes(key, x, y, batch_size):
    rows = cut_into_batches(jax.random.permutation(key, len(x)), batch_size)
    return x[rows.ravel()].reshape(*rows.shape, x.shape[1]), y[rows]


@wrong("shuffled_batches", says="The key argument is ignored")
def never_shuffles(key, x, y, batch_size):
    rows = cut_into_batches(jnp.arange(len(x)), batch_size)
    return x[rows], y[rows]


@wrong("shuffled_batches", says="Is a row lost or repeated")
def looks_the_labels_up_twice(key, x, y, batch_size):
    rows = jax.random.permutation(key, y)[: len(y) // batch_size * batch_size]
    return x[rows.reshape(-1, batch_size)], y[rows.reshape(-1, batch_size)]


@wrong("shuffled_batches", says="other data is not")
def shuffles_the_labels_as_rows(key, x, y, batch_size):
    rows = jax.random.permutation(key, y)[: len(y) // batch_size * batch_size]
    return x[rows.reshape(-1, batch_size)], rows.reshape(-1, batch_size)


@wrong("shuffled_batches", says="always taken from the ends")
def always_keeps_the_first_row(key, x, y, batch_size):
    kept, (one, other) = len(y) // batch_size * batch_size, jax.random.split(key)
    rows = jnp.append(0, 1 + jax.random.permutation(one, len(y) - 1))[:kept]
    rows = jax.random.permutation(other, rows)
    return x[rows.reshape(-1, batch_size)], y[rows.reshape(-1, batch_size)]


@wrong("shuffled_batches", says="a start and a stride")
def walks_by_a_random_stride(key, x, y, batch_size):
    start, stride = jax.random.randint(key, (2,), jnp.array([0, 1]), len(y))
    rows = (start + stride * jnp.arange(len(y) // batch_size * batch_size)) % len(y)
    return x[rows.reshape(-1, batch_size)], y[rows.reshape(-1, batch_size)]


@right("momentum_update")
def on_flat_leaves(params, grads, velocity, lr, beta=0.9):
    ps, treedef = jax.tree.flatten(params)
    pairs = zip(jax.tree.leaves(velocity), jax.tree.leaves(grads), strict=True)
    vs = [g + v * beta for v, g in pairs]
    ps = [p - v * lr for p, v in zip(ps, vs, strict=True)]
    return treedef.unflatten(ps), treedef.unflatten(vs)


@right("momentum_update")
@jax.jit
def from_the_old_trees(weights, slopes, speed, rate, beta=0.9):
    moved = jax.tree.map(lambda p, g, v: p - rate * g - rate * beta * v, weights, slopes, speed)
    return moved, jax.tree.map(lambda g, v: g + beta * v, slopes, speed)


@wrong("momentum_update", cause=ANY_NESTING)
def assumes_a_flat_dict(params, grads, velocity, lr, beta=0.9):
    v = {k: beta * velocity[k] + grads[k] for k in params}
    return {k: params[k] - lr * v[k] for k in params}, v


@wrong("momentum_update", cause="This moves by the old velocity. Use the new one.")
def lags_one_step(params, grads, velocity, lr, beta=0.9):
    moved = jax.tree.map(lambda p, v: p - lr * v, params, velocity)
    return moved, jax.tree.map(lambda v, g: beta * v + g, velocity, grads)


@wrong(
    "momentum_update",
    cause="The gradient was multiplied by `1 - beta`. Here it is added whole, with no factor.",
)
def averages_the_gradient(params, grads, velocity, lr, beta=0.9):
    velocity = jax.tree.map(lambda v, g: beta * v + (1 - beta) * g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, velocity), velocity


@wrong("momentum_update", cause=TREE_OF_PAIRS)
def maps_to_pairs(params, grads, velocity, lr, beta=0.9):
    return jax.tree.map(
        lambda p, g, v: (p - lr * (beta * v + g), beta * v + g), params, grads, velocity
    )


@wrong("momentum_update", cause=ANY_NESTING)
def walks_the_items(params, grads, velocity, lr, beta=0.9):
    new = {name: beta * v + grads[name] for name, v in velocity.items()}
    return {name: p - lr * new[name] for name, p in params.items()}, new


@wrong("momentum_update", cause="This moves by the gradient, not by the velocity.")
def moves_by_the_gradient(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, grads), new


@wrong("momentum_update", cause="This moves uphill. Subtract the step.")
def moves_uphill(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p + lr * v, params, new), new


@wrong("momentum_update", cause="The step is the whole velocity. Multiply it by `lr`.")
def without_the_rate(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - v, params, new), new


@wrong("momentum_update", cause="This returns the old velocity. Return the new one.")
def returns_the_old_velocity(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new), velocity


@wrong("momentum_update", cause="The pair is the wrong way round. Return the parameters first.")
def velocity_first(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return new, jax.tree.map(lambda p, v: p - lr * v, params, new)


@wrong(
    "momentum_update",
    cause="Only the parameters are returned. Return the new velocity too, as a tuple.",
)
def parameters_alone(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new)


@wrong(
    "momentum_update", cause="`beta` multiplies the gradient here. It belongs on the old velocity."
)
def beta_on_the_gradient(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: v + beta * g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new), new


@wrong(
    "momentum_update",
    cause="`beta` multiplies the gradient too. It belongs on the old velocity alone.",
)
def beta_on_both(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * (v + g), velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new), new


@wrong(
    "momentum_update",
    cause="The gradient was subtracted from the velocity. Add it: the minus sign comes in the "
    "move.",
)
def subtracts_the_gradient(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v - g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new), new


@wrong("momentum_update", cause=RATE_IN_VELOCITY)
def rate_inside_the_velocity(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + lr * g, velocity, grads)
    return jax.tree.map(lambda p, v: p - v, params, new), new


@wrong("momentum_update", cause=RATE_IN_VELOCITY)
def negative_velocity(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v - lr * g, velocity, grads)
    return jax.tree.map(lambda p, v: p + v, params, new), new


@wrong(
    "momentum_update",
    cause="This is Nesterov's momentum, which looks one step ahead. Move by the new velocity "
    "itself.",
)
def nesterov(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v, g: p - lr * (beta * v + g), params, new, grads), new


@wrong(
    "momentum_update",
    cause="The `beta` that is passed in has no effect. Use the argument, not a fixed number.",
)
def fixed_beta(params, grads, velocity, lr, beta=0.9):
    new = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new), new


@wrong(
    "momentum_update",
    cause="A tuple in the parameters was taken for one of your own pairs. Map twice, once for "
    "each tree that you return.",
)
def takes_tuples_for_pairs(params, grads, velocity, lr, beta=0.9):
    pairs = jax.tree.map(
        lambda p, g, v: (p - lr * (beta * v + g), beta * v + g), params, grads, velocity
    )
    return tuple(
        jax.tree.map(lambda pair, i=i: pair[i], pairs, is_leaf=lambda node: isinstance(node, tuple))
        for i in (0, 1)
    )


@wrong("momentum_update", says="The caller still holds that object")
def updates_in_place(params, grads, velocity, lr, beta=0.9):
    for name in params:
        velocity[name] = beta * velocity[name] + grads[name]
        params[name] -= lr * velocity[name]
    return params, velocity


@wrong(
    "momentum_update",
    cause="This is the result for a `beta` of 0.99. The statement's default is 0.9.",
)
def another_default_beta(params, grads, velocity, lr, beta=0.99):
    new = jax.tree.map(lambda v, g: beta * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, new), new


@wrong("momentum_update", cause=TREE_OF_PAIRS)
def unpacks_the_tree(params, grads, velocity, lr, beta=0.9):
    moved, new = jax.tree.map(
        lambda p, g, v: (p - lr * (beta * v + g), beta * v + g), params, grads, velocity
    )
    return moved, new


@wrong(
    "momentum_update",
    cause="Where the gradient is 0, the velocity stays as it was. It shrinks by `beta` there too.",
)
def rests_without_a_gradient(params, grads, velocity, lr, beta=0.9):
    velocity = jax.tree.map(lambda v, g: jnp.where(g == 0, v, beta * v + g), velocity, grads)
    return jax.tree.map(lambda p, v: p - lr * v, params, velocity), velocity


@wrong("momentum_update", says="and by nothing else")
def decays_the_weights(params, grads, velocity, lr, beta=0.9):
    return momentum_by(
        params, grads, velocity, lambda v, g: beta * v + g, lambda p, v: 0.99 * p - lr * v
    )


@wrong("momentum_update", says="The new velocity is wrong")
def decays_by_the_complement(params, grads, velocity, lr, beta=0.9):
    return momentum_by(
        params, grads, velocity, lambda v, g: (1 - beta) * v + g, lambda p, v: p - lr * v
    )


@wrong("momentum_update", says="keeps every container and shape")
def gives_scalars_a_length(params, grads, velocity, lr, beta=0.9):
    return momentum_by(
        params, grads, velocity, lambda v, g: jnp.atleast_1d(beta * v + g), lambda p, v: p - lr * v
    )


@wrong("momentum_update", says="or is something divided by it")
def zero_beta_means_the_default(params, grads, velocity, lr, beta=0.9):
    beta = jnp.where(beta == 0, 0.9, beta)
    return momentum_by(params, grads, velocity, lambda v, g: beta * v + g, lambda p, v: p - lr * v)


@wrong("momentum_update", says="skipped, clipped or normalised")
def clips_the_gradient(params, grads, velocity, lr, beta=0.9):
    return momentum_by(
        params, grads, velocity, lambda v, g: beta * v + g.clip(-100, 100), lambda p, v: p - lr * v
    )


def next_averages(state, grads, b1, b2):
    return AdamState(
        state.count + 1,
        jax.tree.map(lambda m, g: m + (1 - b1) * (g - m), state.mean, grads),
        jax.tree.map(lambda s, g: s + (1 - b2) * (g * g - s), state.square, grads),
    )


def corrected(state, count, b1, b2):
    return (
        jax.tree.map(lambda m: m / (1 - b1**count), state.mean),
        jax.tree.map(lambda s: s / (1 - b2**count), state.square),
    )


def adam_move(params, mean, square, lr, eps):
    return jax.tree.map(lambda p, m, s: p - lr * m / (s**0.5 + eps), params, mean, square)


@right("adam_update")
def with_helpers(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    return adam_move(params, *corrected(state, state.count, b1, b2), lr, eps), state


@right("adam_update")
@jax.jit
def corrects_the_rate(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    t, mean, square = state = next_averages(state, grads, b1, b2)
    root = jnp.sqrt(1 - b2**t)
    return adam_move(params, mean, square, lr * root / (1 - b1**t), eps * root), state


@wrong("adam_update", cause="The correction is `1 - b**t`, not `(1 - b)**t`.")
def misplaces_the_power(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    t = state.count + 1
    m = jax.tree.map(lambda m, g: b1 * m + (1 - b1) * g, state.mean, grads)
    s = jax.tree.map(lambda m, g: b2 * m + (1 - b2) * g**2, state.square, grads)
    p = jax.tree.map(
        lambda p, m, s: p - lr * (m / (1 - b1) ** t) / (jnp.sqrt(s / (1 - b2) ** t) + eps),
        params,
        m,
        s,
    )
    return p, AdamState(t, m, s)


@wrong(
    "adam_update",
    cause="The state is right, but the parameters did not move. Move by the new averages, not "
    "those of the old state, and return the moved parameters.",
)
def moves_by_the_old_averages(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    t = state.count + 1
    m = jax.tree.map(lambda m, g: b1 * m + (1 - b1) * g, state.mean, grads)
    s = jax.tree.map(lambda m, g: b2 * m + (1 - b2) * g**2, state.square, grads)
    p = jax.tree.map(
        lambda p, m, s: p - lr * (m / (1 - b1**t)) / (jnp.sqrt(s / (1 - b2**t)) + eps),
        params,
        state.mean,
        state.square,
    )
    return p, AdamState(t, m, s)


@wrong("adam_update", says="named tuple cannot be changed")
def assigns_the_count(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state.count += 1
    return params, state


@wrong(
    "adam_update",
    cause="The bias correction is missing. Divide each average by its `1 - b**t` before you move.",
)
def uncorrected(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    return adam_move(params, state.mean, state.square, lr, eps), state


@wrong(
    "adam_update",
    cause="The state is right, but the parameters are NaN. At t = 0 the correction divides by "
    "zero. Add one to the count before you use it.",
)
def corrects_by_the_old_count(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    return adam_move(params, *corrected(new, state.count, b1, b2), lr, eps), new


@wrong(
    "adam_update",
    cause="The state holds the corrected averages, which the next step would correct again. "
    "Store them without the correction.",
)
def stores_the_correction(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    mean, square = corrected(state, state.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), AdamState(state.count, mean, square)


@wrong("adam_update", cause="`eps` is added after the square root, not under it.")
def eps_under_the_root(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    mean, square = corrected(state, state.count, b1, b2)
    return adam_move(params, mean, jax.tree.map(lambda s: s + eps, square), lr, 0.0), state


@wrong("adam_update", cause="Only `mean` is corrected. Correct `square` too.")
def corrects_the_mean_only(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, _ = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, new.square, lr, eps), new


@wrong("adam_update", cause="Only `square` is corrected. Correct `mean` too.")
def corrects_the_square_only(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    _, square = corrected(new, new.count, b1, b2)
    return adam_move(params, new.mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="`square` is corrected with `b1`. Each average has its own rate: `b2` for `square`.",
)
def corrects_both_by_b1(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b1)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The correction uses a count that is one too high. On the first step, t is 1.",
)
def corrects_one_step_ahead(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count + 1, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong("adam_update", cause="The square root is missing: the step divides by `square` itself.")
def without_the_root(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, jax.tree.map(jnp.square, square), lr, eps), new


@wrong("adam_update", cause="This moves uphill. Subtract the step.")
def adam_uphill(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, -lr, eps), new


@wrong(
    "adam_update",
    cause="The new state still has the old count. Store the count that this step used.",
)
def keeps_the_old_count(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new._replace(count=state.count)


@wrong(
    "adam_update",
    cause="This is the old state. Return a new `AdamState`, with the new count and averages.",
)
def keeps_the_old_state(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), state


@wrong("adam_update", cause="The state is a plain tuple. Return it as an `AdamState`.")
def state_as_a_tuple(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), tuple(new)


@wrong(
    "adam_update",
    cause="`mean` and `square` have changed places in the state. Its fields are `count`, `mean` "
    "and `square`, in that order.",
)
def averages_exchanged(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), AdamState(new.count, new.square, new.mean)


@wrong(
    "adam_update",
    cause="`square` averages the gradient itself. It must average the squared gradient.",
)
def averages_the_plain_gradient(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    new = new._replace(square=next_averages(state, grads, b2, b2).mean)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="`b1` and `b2` have changed places. `b1` belongs to `mean`, and `b2` to `square`.",
)
def rates_exchanged(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b2, b1)
    mean, square = corrected(new, new.count, b2, b1)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The new gradient has the weight `b`. That weight belongs to the old average, and the "
    "gradient gets `1 - b`.",
)
def weights_exchanged(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, 1 - b1, 1 - b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The correction is that of the first step at every step. It needs the new count as a "
    "power.",
)
def first_correction_always(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, 1, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The `eps` that is passed in has no effect here. Add it to the square root.",
)
def without_eps(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, 1e-8), new


@wrong(
    "adam_update",
    cause="The `b1` and `b2` that are passed in have no effect. Use the arguments, not fixed "
    "numbers.",
)
def fixed_rates(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, 0.9, 0.999)
    mean, square = corrected(new, new.count, 0.9, 0.999)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="`eps` is added before the correction, as happens when the correction is moved into "
    "the rate. Add it to the root of the corrected `square`.",
)
def eps_before_the_correction(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps / (1 - b2**new.count) ** 0.5), new


@wrong("adam_update", cause="`eps` is used as a lower limit. Add it to every square root.")
def eps_as_a_floor(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(
        params, mean, jax.tree.map(lambda s: jnp.maximum(s, eps**2), square), lr, 0
    ), new


@wrong("adam_update", cause="The default of `eps` is too large. The statement's is `1e-8`.")
def larger_default_eps(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-7):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="`eps` is added to the whole fraction. It belongs in the denominator, so put "
    "parentheses around the root and `eps`.",
)
def eps_outside_the_fraction(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return jax.tree.map(lambda p: p - lr * eps, adam_move(params, mean, square, lr, 0)), new


@wrong(
    "adam_update",
    cause="The correction of `square` stands outside the root. Correct first, and take the root "
    "afterwards.",
)
def corrects_the_root(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    square = jax.tree.map(lambda s: s / (1 - b2**new.count), square)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The new `square` is built on the old `mean`. It goes on from `state.square`.",
)
def square_from_the_mean(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state._replace(square=state.mean), grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update", cause="The averages start from zero at every step. Go on from those in `state`."
)
def forgets_the_averages(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(
        AdamState(state.count, *jax.tree.map(jnp.zeros_like, state[1:])), grads, b1, b2
    )
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The new count is a float. It stays an integer, or the state would change its form.",
)
def count_as_a_float(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, new.count, b1, b2)
    return adam_move(params, mean, square, lr, eps), new._replace(count=state.count + 1.0)


@wrong("adam_update", cause="The correction divides by `b**t`. It is `1 - b**t`.")
def corrects_by_the_power(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    new = next_averages(state, grads, b1, b2)
    mean, square = corrected(new, 1, 1 - b1**new.count, 1 - b2**new.count)
    return adam_move(params, mean, square, lr, eps), new


@wrong(
    "adam_update",
    cause="The correction of `square` uses 0.999, whatever `b2` is. Use the argument.",
)
def corrects_by_the_default_b2(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    return adam_move(params, *corrected(state, state.count, b1, 0.999), lr, eps), state


@wrong(
    "adam_update", cause="The correction of `mean` uses 0.9, whatever `b1` is. Use the argument."
)
def corrects_by_the_default_b1(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    return adam_move(params, *corrected(state, state.count, 0.9, b2), lr, eps), state


@wrong(
    "adam_update",
    cause="The corrections use 0.9 and 0.999, whatever `b1` and `b2` are. Use the arguments.",
)
def corrects_by_the_defaults(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    return adam_move(params, *corrected(state, state.count, 0.9, 0.999), lr, eps), state


@wrong(
    "adam_update",
    cause="A late step is not corrected. With `b2` near 1, the correction matters for thousands"
    " of steps.",
)
def corrects_early_steps_only(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = next_averages(state, grads, b1, b2)
    count = jnp.where(state.count > 100, 10**6, state.count)
    return adam_move(params, *corrected(state, count, b1, b2), lr, eps), state


@wrong("adam_update", says="The new count is wrong")
def counts_twice(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    params, state = plain_adam(params, grads, state, lr, b1, b2, eps)
    return params, state._replace(count=state.count + 1)


@wrong("adam_update", says="The new `mean` is wrong")
def another_default_b1(params, grads, state, lr, b1=0.99, b2=0.999, eps=1e-8):
    return plain_adam(params, grads, state, lr, b1, b2, eps)


@wrong("adam_update", says="and `square` is not")
def another_default_b2(params, grads, state, lr, b1=0.9, b2=0.99, eps=1e-8):
    return plain_adam(params, grads, state, lr, b1, b2, eps)


@wrong("adam_update", says="is nothing else added")
def decays_like_adamw(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    params = jax.tree.map(lambda p: p * (1 - 0.01 * lr), params)
    return plain_adam(params, grads, state, lr, b1, b2, eps)


@wrong("adam_update", says="from an earlier state the new state is wrong")
def squares_the_old_average(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = state._replace(square=jax.tree.map(jnp.square, state.square))
    return plain_adam(params, grads, state, lr, b1, b2, eps)


@wrong("adam_update", says="Is `eps` added last")
def squares_eps(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    return plain_adam(params, grads, state, lr, b1, b2, eps**2)


@wrong("adam_update", says="raised once for each leaf")
def counts_the_leaves(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    state = state._replace(count=state.count + len(jax.tree.leaves(params)) - 1)
    return plain_adam(params, grads, state, lr, b1, b2, eps)


@wrong("adam_update", says="Every step follows the same formula")
def rests_where_the_gradient_is_zero(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    moved, state = plain_adam(params, grads, state, lr, b1, b2, eps)
    return jax.tree.map(
        lambda g, new, old: jnp.where(g == 0, old, new), grads, moved, params
    ), state


@wrong("adam_update", says="the only small number")
def smaller_default_eps(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-9):
    return plain_adam(params, grads, state, lr, b1, b2, eps)


@wrong("adam_update", says="or is its logarithm taken")
def zero_b1_means_the_default(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    return plain_adam(params, grads, state, lr, jnp.where(b1 == 0, 0.9, b1), b2, eps)


@wrong("adam_update", says="Is the count capped")
def caps_the_count(params, grads, state, lr, b1=0.9, b2=0.999, eps=1e-8):
    return plain_adam(
        params, grads, state._replace(count=jnp.minimum(state.count, 100)), lr, b1, b2, eps
    )


@right("init_train_state")
def by_field_names(params, key):
    def zeros():
        return jax.tree.map(lambda p: jnp.zeros(p.shape, p.dtype), params)

    adam = AdamState(mean=zeros(), square=zeros(), count=jnp.int32(0))
    return TrainState(key=key, params=params, opt_state=adam)


@right("init_train_state")
@jax.jit
def by_multiplying(weights, rng):
    zeros = jax.tree.map(lambda p: 0 * p, weights)
    return TrainState(weights, AdamState(jnp.array(0), zeros, zeros), rng)


@wrong("init_train_state", cause="The count is a scalar. Its shape is `()`, not `(1,)`.")
def count_with_an_axis(params, key):
    z = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(jnp.zeros(1, jnp.int32), z, z), key)


@wrong("init_train_state", cause=ZERO_FOR_EACH)
def scalar_averages(params, key):
    return TrainState(params, AdamState(jnp.int32(0), 0.0, 0.0), key)


@wrong("init_train_state", says="Python number")
def python_count(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(0, zeros, zeros), key)


@wrong(
    "init_train_state",
    cause="The zeros are all float32. `jnp.zeros_like` keeps a leaf's dtype, where "
    "`jnp.zeros(shape)` does not.",
)
def all_float32(params, key):
    zeros = jax.tree.map(lambda p: jnp.zeros(p.shape), params)
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), key)


@wrong("init_train_state", cause=ZERO_FOR_EACH)
def a_zero_for_each_leaf(params, key):
    zeros = jax.tree.map(lambda leaf: 0.0, params)
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), key)


@wrong("init_train_state", cause="The count starts at 1, but no step has been taken yet.")
def count_of_one(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(jnp.int32(1), zeros, zeros), key)


@wrong("init_train_state", cause="The count is a float. Ask for `jnp.int32`.")
def float_count(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(jnp.zeros(()), zeros, zeros), key)


@wrong(
    "init_train_state",
    cause="The count is an empty array: the first argument of `jnp.zeros` is a shape. A scalar's "
    "shape is `()`.",
)
def empty_count(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(jnp.zeros(0, jnp.int32), zeros, zeros), key)


@wrong(
    "init_train_state", cause="The averages start as copies of the parameters. They start at zero."
)
def averages_from_the_parameters(params, key):
    zeros = params
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), key)


@wrong(
    "init_train_state",
    cause="`square` starts at one. Both averages start at zero, and the bias correction makes up "
    "for that.",
)
def square_of_ones(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(
        params, AdamState(jnp.int32(0), zeros, jax.tree.map(jnp.ones_like, params)), key
    )


@wrong(
    "init_train_state",
    cause="The zeros are a flat list. They need the structure of `params`, which `jax.tree.map` "
    "keeps.",
)
def zeros_as_a_list(params, key):
    zeros = jax.tree.map(jnp.zeros_like, jax.tree.leaves(params))
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), key)


@wrong("init_train_state", cause=KEY_AS_IT_IS)
def splits_the_key(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), jax.random.split(key)[0])


@wrong("init_train_state", cause=KEY_AS_IT_IS)
def splits_off_the_other_key(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), jax.random.split(key)[1])


@wrong(
    "init_train_state",
    cause="This is the `AdamState` alone. Put it into a `TrainState`, with the parameters and "
    "the key.",
)
def adam_state_alone(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return AdamState(jnp.int32(0), zeros, zeros)


@wrong("init_train_state", cause="The memory is a plain tuple. Make it an `AdamState`.")
def memory_as_a_tuple(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, (jnp.int32(0), zeros, zeros), key)


@wrong(
    "init_train_state",
    cause="The fields of the `AdamState` are in the wrong order. They are `count`, `mean` and "
    "`square`.",
)
def count_last(params, key):
    zeros = jax.tree.map(jnp.zeros_like, params)
    return TrainState(params, AdamState(zeros, zeros, jnp.int32(0)), key)


@wrong("init_train_state", cause=ANY_NESTING)
def zeros_for_a_flat_dict(params, key):
    zeros = {name: jnp.zeros_like(leaf) for name, leaf in params.items()}
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), key)


@wrong("init_train_state", says="Is a dtype fixed")
def square_in_float32(params, key):
    square = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape), params)
    return TrainState(
        params, AdamState(jnp.int32(0), jax.tree.map(jnp.zeros_like, params), square), key
    )


@wrong("init_train_state", says="Map `jnp.zeros_like` over `params`")
def flat_zeros(params, key):
    zeros = jax.tree.map(lambda leaf: jnp.zeros(leaf.size, leaf.dtype), params)
    return TrainState(params, AdamState(jnp.int32(0), zeros, zeros), key)


def one_step(loss_fn, update, state, batch):
    params, memory, key = state
    grads = jax.grad(loss_fn)(params, batch)
    return TrainState(*update(params, grads, memory), key), loss_fn(params, batch)


@right("make_train_step")
def by_partial(loss_fn, update):
    return jax.jit(partial(one_step, loss_fn, update))


@right("make_train_step")
def by_static_functions(objective, optimiser):
    compiled = jax.jit(one_step, static_argnums=(0, 1))
    return lambda state, batch: compiled(objective, optimiser, state, batch)


@right("make_train_step")
def donates_the_state(loss_fn, update):
    return jax.jit(partial(one_step, loss_fn, update), donate_argnums=0)


@wrong(
    "make_train_step",
    cause="`jax.jit` belongs on the inner `step`. `make_train_step` takes functions, which jit "
    "cannot trace.",
)
@jax.jit
def jits_the_maker(loss_fn, update):
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        p, o = update(state.params, grads, state.opt_state)
        return TrainState(p, o, state.key), loss

    return step


@wrong("make_train_step", says="Pass the function itself")
def transforms_the_loss_value(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn(state.params, batch))
        p, o = update(state.params, grads, state.opt_state)
        return TrainState(p, o, state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="The loss and the gradients have changed places. `jax.value_and_grad` gives the loss "
    "first.",
)
def swaps_loss_and_gradients(loss_fn, update):
    @jax.jit
    def step(state, batch):
        grads, loss = jax.value_and_grad(loss_fn)(state.params, batch)
        p, o = update(state.params, grads, state.opt_state)
        return TrainState(p, o, state.key), loss

    return step


@wrong("make_train_step", says="never traced")
def not_jitted(loss_fn, update):
    return partial(one_step, loss_fn, update)


@wrong("make_train_step", says="new object each time")
def jits_on_every_call(loss_fn, update):
    def step(state, batch):
        return jax.jit(lambda s, b: one_step(loss_fn, update, s, b))(state, batch)

    return step


@wrong("make_train_step", says="outside jit")
def jits_the_gradient_only(loss_fn, update):
    gradient = jax.jit(jax.value_and_grad(loss_fn))

    def step(state, batch):
        loss, grads = gradient(state.params, batch)
        return TrainState(*update(state.params, grads, state.opt_state), state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="The optimiser's new state was dropped. Put both results of `update` into the new state.",
)
def forgets_the_memory(loss_fn, update):
    @jax.jit
    def step(state, batch):
        new, loss = one_step(loss_fn, update, state, batch)
        return state._replace(params=new.params), loss

    return step


@wrong(
    "make_train_step",
    cause="The new parameters were dropped. Put both results of `update` into the new state.",
)
def forgets_the_parameters(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        _, memory = update(state.params, grads, state.opt_state)
        return TrainState(state.params, memory, state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="The state came back unchanged. `update` and `_replace` return new values: keep them, "
    "and return those.",
)
def returns_the_old_state(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        update(state.params, grads, state.opt_state)
        return state, loss

    return step


@wrong(
    "make_train_step",
    cause="This is the loss after the update. Return the one that the gradients came from.",
)
def loss_after_the_update(loss_fn, update):
    @jax.jit
    def step(state, batch):
        _, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key), loss_fn(params, batch)

    return step


@wrong(
    "make_train_step",
    cause="The pair is the wrong way round. Return the state first, then the loss.",
)
def loss_first(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return loss, TrainState(params, memory, state.key)

    return step


@wrong("make_train_step", cause="Only the state is returned. Return the loss too, as a tuple.")
def state_alone(loss_fn, update):
    @jax.jit
    def step(state, batch):
        _, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key)

    return step


@wrong("make_train_step", cause=OPTAX_ORDER)
def gradients_first(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(grads, state.params, state.opt_state)
        return TrainState(params, memory, state.key), loss

    return step


@wrong("make_train_step", cause=OPTAX_ORDER)
def optax_order(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(grads, state.opt_state, state.params)
        return TrainState(params, memory, state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="The result of `update` was added to the parameters, as with Optax. This `update` "
    "gives the new parameters themselves.",
)
def adds_the_result(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(jax.tree.map(jnp.add, state.params, params), memory, state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="The gradient is taken by the batch. Take it by the parameters, the first argument of "
    "`loss_fn`.",
)
def gradient_by_the_batch(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn, argnums=1)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key), loss

    return step


@wrong("make_train_step", cause=SAME_KEY)
def advances_the_key(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, jax.random.split(state.key)[0]), loss

    return step


@wrong("make_train_step", cause=SAME_KEY)
def advances_to_the_other_key(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, jax.random.split(state.key)[1]), loss

    return step


@wrong("make_train_step", cause="The new state is a plain tuple. Make it a `TrainState`.")
def new_state_as_a_tuple(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return (params, memory, state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="The batch was unpacked, but it may be any pytree, even one number. Hand it to "
    "`loss_fn` whole.",
)
def spreads_the_batch(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, *batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key), loss

    return step


@wrong("make_train_step", says="End with `return step`")
def never_returns_the_step(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key), loss


@wrong(
    "make_train_step",
    cause="One value was unpacked as a pair. `jax.grad` gives only the gradients, and "
    "`jax.value_and_grad` gives the loss too.",
)
def grad_alone(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key), loss

    return step


@wrong(
    "make_train_step",
    cause="`step` was called with no arguments. Return the function itself, without parentheses.",
)
def calls_the_step(loss_fn, update):
    @jax.jit
    def step(state, batch):
        loss, grads = jax.value_and_grad(loss_fn)(state.params, batch)
        params, memory = update(state.params, grads, state.opt_state)
        return TrainState(params, memory, state.key), loss

    return step()


@wrong("make_train_step", says="Does `update` run once")
def clips_before_the_update(loss_fn, update):
    def clipped(params, grads, memory):
        return update(params, jax.tree.map(lambda g: g.clip(-1, 1), grads), memory)

    return jax.jit(partial(plain_step, loss_fn, clipped))


@wrong("make_train_step", says="and the loss is not")
def loss_for_each_entry(loss_fn, update):
    @jax.jit
    def step(state, batch):
        state, loss = plain_step(loss_fn, update, state, batch)
        return state, loss / jax.tree.leaves(state.params)[0].size

    return step


@wrong("make_train_step", says="does its own counting")
def counts_the_step_too(loss_fn, update):
    def counting(params, grads, memory):
        return update(params, grads, jax.tree.map(lambda leaf: leaf + 1, memory))

    return jax.jit(partial(plain_step, loss_fn, counting))


@wrong("make_train_step", says="Is a tree taken apart")
def flattens_the_memory(loss_fn, update):
    def flattening(params, grads, memory):
        params, memory = update(params, grads, memory)
        return params, jax.tree.leaves(memory) if isinstance(memory, list) else memory

    return jax.jit(partial(plain_step, loss_fn, flattening))


@right("train_epoch")
def sets_the_key_afterwards(step, make_batches, state):
    batches = make_batches(jax.random.fold_in(state.key, 0))
    last, losses = jax.lax.scan(lambda s, batch: step(s, batch), state, batches)
    return TrainState(last.params, last.opt_state, jax.random.fold_in(state.key, 1)), losses


@right("train_epoch")
@partial(jax.jit, static_argnums=(0, 1))
def scans_over_indices(advance, batcher, state):
    keep, use = jax.random.split(state.key)
    batches = batcher(use)

    def body(carry, index):
        return advance(carry, jax.tree.map(lambda leaf: leaf[index], batches))

    indices = jnp.arange(len(jax.tree.leaves(batches)[0]))
    return jax.lax.scan(body, state._replace(key=keep), indices)


@wrong(
    "train_epoch",
    cause="The losses are right, but the parameters are the old ones. Return the state that the "
    "scan ends with.",
)
def rekeys_the_old_state(step, make_batches, state):
    a, b = jax.random.split(state.key)
    new, losses = jax.lax.scan(step, state, make_batches(b))
    return state._replace(key=a), losses


@wrong("train_epoch", says="the copy that `_replace` returns")
def drops_the_replaced_state(step, make_batches, state):
    a, b = jax.random.split(state.key)
    state._replace(key=a)
    return jax.lax.scan(step, state, make_batches(b))


@wrong("train_epoch", says="same order")
def keeps_the_old_key(step, make_batches, state):
    _, use = jax.random.split(state.key)
    return jax.lax.scan(step, state, make_batches(use))


@wrong("train_epoch", says="also used for something else")
def returns_the_used_key(step, make_batches, state):
    key, _ = jax.random.split(state.key)
    return jax.lax.scan(step, state._replace(key=key), make_batches(key))


@wrong("train_epoch", says="Python loop is unrolled")
def loops_in_python(step, make_batches, state):
    keep, use = jax.random.split(state.key)
    batches, losses = make_batches(use), []
    for index in range(len(jax.tree.leaves(batches)[0])):
        state, loss = step(state, jax.tree.map(lambda leaf, i=index: leaf[i], batches))
        losses.append(loss)
    return state._replace(key=keep), jnp.stack(losses)


@wrong(
    "train_epoch", cause="This is one number for the whole epoch. Return the loss of each batch."
)
def mean_loss(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return state, losses.mean()


@wrong("train_epoch", cause="Only the state is returned. Return the losses too, as a tuple.")
def epoch_state_alone(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, _ = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return state


@wrong(
    "train_epoch", cause="The pair is the wrong way round. Return the state first, then the losses."
)
def losses_first(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return losses, state


@wrong("train_epoch", cause="The batches ran from last to first. Run them in order.")
def scans_backwards(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use), reverse=True)
    return state, losses


@wrong(
    "train_epoch",
    cause="Every step started from the first state. Each must start from the carry: the state "
    "that the step before it returned.",
)
def every_step_from_the_start(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(
        lambda _, batch: step(state, batch), state._replace(key=keep), make_batches(use)
    )
    return state, losses


@wrong(
    "train_epoch",
    cause="`scan` got the function `make_batches`. Call it with a key, and scan over what it "
    "gives.",
)
def passes_the_batcher(step, make_batches, state):
    _, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches)
    return state, losses


@wrong(
    "train_epoch",
    cause="The batches were unpacked as a pair, but they may be any pytree. Hand them to `scan` "
    "whole.",
)
def unpacks_the_batches(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    xs, ys = make_batches(use)
    state, losses = jax.lax.scan(step, state._replace(key=keep), (xs, ys))
    return state, losses


@wrong(
    "train_epoch",
    cause="The optimiser's memory is the old one. Carry the whole state through the scan, and "
    "return all of the state that it ends with.",
)
def drops_the_memory(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    last, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return state._replace(params=last.params, key=keep), losses


@wrong("train_epoch", says="also used for something else")
def splits_the_used_key(step, make_batches, state):
    use = jax.random.split(state.key)[0]
    keep = jax.random.split(use)[1]
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return state, losses


@wrong("train_epoch", says="also used for something else")
def batches_from_the_old_key(step, make_batches, state):
    _, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(state.key))
    return state, losses


@wrong("train_epoch", says="not from a fixed seed")
def splits_a_fixed_seed(step, make_batches, state):
    use, keep = jax.random.split(jax.random.key(0))
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return state, losses


@wrong(
    "train_epoch",
    cause="`scan` found no first axis to run along. It takes the step, then the first state, and "
    "then the batches.",
)
def batches_as_the_carry(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, make_batches(use), state._replace(key=keep))
    return state, losses


@wrong(
    "train_epoch",
    cause="`step` got a batch where it needed the state. It takes `(state, batch)`, which is "
    "also the order of `scan`.",
)
def batch_before_the_state(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(
        lambda state, batch: step(batch, state), state._replace(key=keep), make_batches(use)
    )
    return state, losses


@wrong(
    "train_epoch",
    cause="An axis of length 1 is lost, as by `squeeze`. One batch gives a vector of one loss.",
)
def squeezes_the_losses(step, make_batches, state):
    order_key, next_key = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=next_key), make_batches(order_key))
    return state, losses.squeeze()


@wrong("train_epoch", says="and the losses are not")
def running_losses(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    state, losses = jax.lax.scan(step, state._replace(key=keep), make_batches(use))
    return state, jnp.cumsum(losses)


@wrong("train_epoch", says="go through `step` exactly once")
def warms_up_on_the_first_batch(step, make_batches, state):
    use, keep = jax.random.split(state.key)
    batches = make_batches(use)
    state, _ = step(state, jax.tree.map(lambda leaf: leaf[0], batches))
    return jax.lax.scan(step, state._replace(key=keep), batches)


@wrong(
    "train_epoch",
    cause="There are as many steps as the batches' tree has items. `scan` counts the batches "
    "itself, along the first axis of the leaves.",
)
def counts_the_items_of_the_pair(step, make_batches, state):
    keep, use = jax.random.split(state.key)
    batches = make_batches(use)

    def body(s, i):
        return step(s, jax.tree.map(lambda a: a[i], batches))

    return jax.lax.scan(body, state._replace(key=keep), jnp.arange(len(batches)))


@wrong("train_epoch", says="not that of the last step")
def every_step_from_the_first_memory(step, make_batches, state):
    def forgetful(carry, batch):
        return step(carry._replace(opt_state=state.opt_state), batch)

    use, keep = jax.random.split(state.key)
    return jax.lax.scan(forgetful, state._replace(key=keep), make_batches(use))


@right("save_checkpoint")
def names_the_arrays(path, state):
    leaves = [*jax.tree.leaves(state)[:-1], jax.random.key_data(state.key)]
    with open(path, "wb") as file:
        np.savez_compressed(file, **{f"arr_{i}": np.asarray(a) for i, a in enumerate(leaves)})


@right("save_checkpoint")
def finds_keys_by_dtype(filename, run):
    def plain(leaf):
        is_key = jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)
        return jax.random.key_data(leaf) if is_key else leaf

    np.savez(filename, *map(plain, jax.tree.leaves(run)))
    return filename


@wrong(
    "save_checkpoint",
    cause="`np.savez` got several leaves as one argument. Spread the list with `*`.",
)
def passes_one_list(path, state):
    np.savez(path, jax.tree.leaves(state._replace(key=jax.random.key_data(state.key))))


@wrong(
    "save_checkpoint",
    cause="Only the parameters are stored. Store the optimiser's state and the key too.",
)
def parameters_only(path, state):
    np.savez(path, *jax.tree.leaves(state.params))


@wrong(
    "save_checkpoint",
    cause="NumPy cannot store a typed key. Turn the key into its `jax.random.key_data` first, "
    "and store the leaves of that copy.",
)
def typed_key_to_numpy(path, state):
    np.savez(path, *jax.tree.leaves(state))


@wrong("save_checkpoint", says="on `path` itself")
def adds_a_suffix(path, state):
    plain = state._replace(key=jax.random.key_data(state.key))
    np.savez(path + ".npz", *jax.tree.leaves(plain))


@wrong(
    "save_checkpoint",
    cause="The key is missing from the file. Store its raw data as the last array.",
)
def without_the_key(path, state):
    leaves = jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))
    np.savez(path, *leaves[:-1])


@wrong(
    "save_checkpoint",
    cause="The optimiser's state is missing from the file. Store the leaves of the whole state.",
)
def without_the_memory(path, state):
    leaves = jax.tree.leaves(state._replace(opt_state=None, key=jax.random.key_data(state.key)))
    np.savez(path, *leaves)


@wrong(
    "save_checkpoint",
    cause="The key is stored first. It is the last field of the state, and so the last array.",
)
def key_in_front(path, state):
    leaves = jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))
    np.savez(path, leaves[-1], *leaves[:-1])


@wrong("save_checkpoint", says="are not named `arr_0`")
def named_by_hand(path, state):
    leaves = jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))
    np.savez(path, **{f"leaf_{i}": leaf for i, leaf in enumerate(leaves)})


@wrong("save_checkpoint", cause="The leaves were flattened. Each keeps its shape.")
def flattens_the_leaves(path, state):
    leaves = jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))
    np.savez(path, *map(np.ravel, leaves))


@wrong(
    "save_checkpoint",
    cause="The key's data was turned into floats, which loses some of its bits. Each leaf keeps "
    "its own dtype.",
)
def everything_as_float32(path, state):
    leaves = jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))
    np.savez(path, *(np.float32(leaf) for leaf in leaves))


@wrong(
    "save_checkpoint",
    cause="The parameters are stored in the order of their dict. JAX's order sorts the keys, so "
    "take them from `jax.tree.leaves`.",
)
def in_insertion_order(path, state):
    np.savez(
        path,
        *state.params.values(),
        *jax.tree.leaves(state.opt_state),
        jax.random.key_data(state.key),
    )


@wrong(
    "save_checkpoint",
    cause="A file that was already at the path was left as it was. A new checkpoint replaces it.",
)
def keeps_an_older_file(path, state):
    try:
        with open(path, "xb") as file:
            np.savez(file, *jax.tree.leaves(state[:2]), jax.random.key_data(state.key))
    except FileExistsError:
        pass


@wrong(
    "save_checkpoint",
    cause="A scalar was stored with shape `(1,)`, as `np.atleast_1d` and `np.ascontiguousarray`"
    " make it. Each leaf keeps its shape.",
)
def gives_scalars_an_axis(path, state):
    leaves = jax.tree.leaves(state._replace(key=jax.random.key_data(state.key)))
    np.savez(path, *map(np.ascontiguousarray, leaves))


@wrong(
    "save_checkpoint",
    cause="An integer or a 16-bit leaf was stored as `float32`. Each leaf keeps its own dtype.",
)
def floats_but_for_the_key(path, state):
    leaves = [np.asarray(leaf, np.float32) for leaf in jax.tree.leaves(state[:2])]
    np.savez(path, *leaves, jax.random.key_data(state.key))


@wrong("save_checkpoint", says="one array for each leaf")
def stores_the_number_of_leaves(path, state):
    np.savez(path, *storable_leaves(state), count=len(storable_leaves(state)))


@wrong("save_checkpoint", says="the last array is not the key's data")
def stores_the_seed_alone(path, state):
    *leaves, data = storable_leaves(state)
    np.savez(path, *leaves, data[-1])


@wrong("save_checkpoint", says="dropped or converted")
def drops_the_scalars(path, state):
    np.savez(path, *[leaf for leaf in storable_leaves(state) if leaf.ndim])


@wrong("save_checkpoint", says="is something stored for None")
def stores_nothing_as_empty(path, state):
    memory = np.zeros(0) if state.opt_state is None else state.opt_state
    np.savez(path, *storable_leaves(state._replace(opt_state=memory)))


def state_from_file(path, template, order=list):
    with np.load(path) as file:
        leaves = [jnp.array(file[name]) for name in order(file.files)]
    return jax.tree.unflatten(jax.tree.structure(template), leaves)


def with_typed_key(state):
    return state._replace(key=jax.random.wrap_key_data(state.key))


def if_it_fits(state, template):
    if jax.tree.map(jnp.shape, state[:2]) != jax.tree.map(jnp.shape, template[:2]):
        raise ValueError("The shapes differ.")
    return state


@right("load_checkpoint")
def lets_unflatten_count(path, template):
    return with_typed_key(if_it_fits(state_from_file(path, template), template))


@right("load_checkpoint")
def compares_lists_of_shapes(filename, like):
    with np.load(filename) as file:
        *stored, key_data = (file[f"arr_{i}"] for i in range(len(file.files)))
    leaves, treedef = jax.tree.flatten((like.params, like.opt_state))
    if [a.shape for a in stored] != [a.shape for a in leaves]:
        raise ValueError("This is another model's checkpoint.")
    params, memory = jax.device_put(treedef.unflatten(stored))
    return TrainState(params, memory, jax.random.wrap_key_data(key_data))


@wrong(
    "load_checkpoint",
    cause="A loop over the file gives the names, as with a dict. Look each array up by its name.",
)
def loops_over_the_names(path, template):
    f = np.load(path)
    leaves, d = jax.tree.flatten(template)
    a = [jnp.asarray(v) for v in f]
    a[-1] = jax.random.wrap_key_data(a[-1])
    return jax.tree.unflatten(d, a)


@wrong("load_checkpoint", says="wrap the key before")
def compares_the_raw_key(path, template):
    f = np.load(path)
    leaves, d = jax.tree.flatten(template)
    if len(f) != len(leaves):
        raise ValueError("count")
    a = [jnp.asarray(f[f"arr_{i}"]) for i in range(len(leaves))]
    for u, v in zip(a, leaves, strict=True):
        if u.shape != v.shape:
            raise ValueError("shape differs")
    a[-1] = jax.random.wrap_key_data(a[-1])
    return jax.tree.unflatten(d, a)


@wrong(
    "load_checkpoint",
    cause="The key is still raw data. `jax.random.wrap_key_data` makes it a typed key.",
)
def leaves_the_key_raw(path, template):
    return if_it_fits(state_from_file(path, template), template)


@wrong("load_checkpoint", says="Compare each array's shape")
def trusts_the_shapes(path, template):
    return with_typed_key(state_from_file(path, template))


@wrong("load_checkpoint", says="by their numbers")
def sorts_the_names(path, template):
    return with_typed_key(if_it_fits(state_from_file(path, template, sorted), template))


@wrong(
    "load_checkpoint",
    cause="This is the template's key. The file's last array holds the saved one.",
)
def key_of_the_template(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return treedef.unflatten(leaves)._replace(key=template.key)


@wrong(
    "load_checkpoint",
    cause="These are the template's values. Take only the structure from it, and the values from "
    "the file.",
)
def returns_the_template(path, template):
    wanted = jax.tree.leaves(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return template


@wrong(
    "load_checkpoint",
    cause="This is the list of leaves. Rebuild the state from it, with the template's treedef.",
)
def returns_the_leaves(path, template):
    wanted = jax.tree.leaves(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return [*leaves[:-1], jax.random.wrap_key_data(leaves[-1])]


@wrong("load_checkpoint", says="Convert each with `jnp.asarray`")
def numpy_leaves(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [np.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong(
    "load_checkpoint",
    cause="A part of the key's data was used as a seed, which loses the rest. "
    "`jax.random.wrap_key_data` restores the key.",
)
def key_from_a_seed(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return treedef.unflatten([*leaves[:-1], jax.random.key(leaves[-1][1])])


@wrong(
    "load_checkpoint",
    cause="`jax.random.key` makes a key from a seed. To turn raw data back into a key, use "
    "`jax.random.wrap_key_data`.",
)
def data_as_a_seed(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return treedef.unflatten([*leaves[:-1], jax.random.key(leaves[-1])])


@wrong(
    "load_checkpoint",
    cause="Adam's count came back as a float. Each array keeps the dtype that it has in the file.",
)
def loads_as_float32(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    leaves[:-1] = [leaf.astype(jnp.float32) for leaf in leaves[:-1]]
    return with_typed_key(treedef.unflatten(leaves))


@wrong("load_checkpoint", says="not just its size")
def compares_sizes(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.size != b.size for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong("load_checkpoint", says="in `opt_state` too")
def compares_the_parameters_only(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(
        a.shape != b.shape for a, b in zip(leaves, jax.tree.leaves(template.params), strict=False)
    ):
        raise ValueError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong("load_checkpoint", says="The shapes must be equal")
def squeezes_the_shapes(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(
        a.squeeze().shape != b.squeeze().shape for a, b in zip(leaves[:-1], wanted, strict=False)
    ):
        raise ValueError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong("load_checkpoint", says="too many arrays was loaded")
def allows_extra_arrays(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) < len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong(
    "load_checkpoint",
    cause="An array was looked for that this file does not have. Count the file's arrays before "
    "you read them, and raise a `ValueError` if the count differs.",
)
def never_counts(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong("load_checkpoint", says="Python can be told to skip")
def asserts_the_shapes(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[f"arr_{i}"]) for i in range(len(wanted))]
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise AssertionError("The shapes differ.")
    return with_typed_key(treedef.unflatten(leaves))


@wrong(
    "load_checkpoint",
    cause="An array of floats was taken for the key's data. Read the arrays by their numbers: "
    "sorted as text, `arr_10` comes before `arr_2`.",
)
def wraps_the_wrong_array(path, template):
    wanted, treedef = jax.tree.flatten(template)
    with np.load(path) as file:
        if len(file) != len(wanted):
            raise ValueError("The counts differ.")
        leaves = [jnp.asarray(file[name]) for name in sorted(file)]
    leaves[-1] = jax.random.wrap_key_data(leaves[-1])
    if any(a.shape != b.shape for a, b in zip(leaves[:-1], wanted, strict=False)):
        raise ValueError("The shapes differ.")
    return treedef.unflatten(leaves)


@wrong("load_checkpoint", says="Is a part of its data dropped")
def keeps_the_key_in_31_bits(path, template):
    state = loaded_if(path, template, lambda ours, theirs: ours == theirs)
    data = jnp.minimum(jax.random.key_data(state.key), 2**31 - 1)
    return state._replace(key=jax.random.wrap_key_data(data))


@wrong("load_checkpoint", says="change its form")
def widens_the_floats(path, template):
    state = loaded_if(path, template, lambda ours, theirs: ours == theirs)
    return state._replace(params=jax.tree.map(jnp.float32, state.params))


@wrong("load_checkpoint", says="stops at the shorter one")
def zips_the_axes(path, template):
    def fit(ours, theirs):
        pairs = zip(ours, theirs, strict=True)
        return all(m == n for one, other in pairs for m, n in zip(one, other, strict=False))

    return loaded_if(path, template, fit)


@wrong("load_checkpoint", says="the shapes fit in another order")
def compares_sorted_shapes(path, template):
    return loaded_if(path, template, lambda ours, theirs: sorted(ours) == sorted(theirs))


@wrong(
    "load_checkpoint",
    cause="A part of the key's data was used as a seed, which loses the rest. "
    "`jax.random.wrap_key_data` restores the key.",
)
def seeds_with_the_first_word(path, template):
    leaves, d = jax.tree.flatten(template)
    with np.load(path) as z:
        if len(z.files) != len(leaves):
            raise ValueError("wrong number of arrays")
        new = [jnp.asarray(z[f"arr_{i}"]) for i in range(len(leaves))]
    for a, b in zip(new[:-1], leaves, strict=False):
        if a.shape != b.shape:
            raise ValueError("wrong shape")
    return d.unflatten(new[:-1] + [jax.random.key(new[-1][0])])


@wrong("load_checkpoint", says="Only the key is left out")
def skips_the_scalars(path, template):
    def fit(ours, theirs):
        return all(one == other for one, other in zip(ours, theirs, strict=True) if other)

    return loaded_if(path, template, fit)
