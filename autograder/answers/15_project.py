"""Known answers to the milestones of 15_project."""

import os
import pickle
from functools import partial
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import orbax.checkpoint as ocp
from flax import nnx
from jax.sharding import PartitionSpec as P

from jaxcourse.authoring.marks import right, wrong

NO_SCALE = "The attention scores are not divided by the root of a head's width."
WRONG_SCALE = "The scores are divided by the root of the whole width `D`. Use a head's width `d`."
TOO_EVEN = (
    "The draws are much too even. `categorical` must get the logits divided by the "
    "temperature: not multiplied by it, and not turned into probabilities."
)
WRONG_NOISE = (
    "The likeliest token is drawn too often, as it is when normal or uniform noise is added before "
    "`argmax`, or when the logits are scaled once too often. Give `jax.random.categorical` the "
    "model's logits, divided by the temperature once."
)
NO_POSITIONS = 'The rows of "positions" are not added.'
OVERFLOW = (
    "A probability rounded to zero, or an exponential overflowed. Go from logits straight "
    "to log-probabilities, with `log_softmax`."
)
NOT_NEGATED = "The sign is wrong. The cross-entropy is minus the log-probability of the target."
OVER_THE_ALPHABET = (
    "The loss is also averaged over the alphabet. With one-hot targets, sum over that axis, and "
    "average over the predictions."
)
NOT_NORMALISED = "The logits are taken for log-probabilities. Apply `log_softmax` to them first."
SOFTMAX_TWICE = "The softmax is applied twice. The cross-entropy takes logits, not probabilities."
WRONG_SOFTMAX_AXIS = (
    "The softmax runs over the positions. It belongs on the last axis, the alphabet."
)
SKIPS_TARGET_ZERO = (
    "The target 0 is left out as if it were padding. It is a character like any other."
)
OWN_TOKEN = (
    "Each position is scored on the token that it has just read. Its target is the next one."
)


# make_data


def _indexed(train, starts, length):
    return train[starts[:, None] + jnp.arange(length)]


def _sliced(train, starts, length):
    return jax.vmap(lambda start: jax.lax.dynamic_slice(train, (start,), (length,)))(starts)


def _data(text, context, alphabet=None, cut=None, spare=0, take=_indexed, starts=None, leak=False):
    alphabet = alphabet or "".join(sorted(set(text)))
    tokens = jnp.array([alphabet.index(character) for character in text])
    cut = cut or len(text) * 9 // 10
    train = tokens if leak else tokens[:cut]

    def draw(key, count):
        bound = len(train) - context + spare
        chosen = starts(key, count, bound) if starts else jax.random.choice(key, bound, (count,))
        return take(train, chosen, context + 1)

    return alphabet, draw, tokens[cut:]


@right("make_data")
def by_slices(text, context):
    return _data(text, context, take=_sliced)


@right("make_data")
def all_windows_first(text, context):
    alphabet, tokens = np.unique(list(text), return_inverse=True)
    train, held = np.split(tokens.astype("int32"), [len(text) * 9 // 10])
    windows = jnp.asarray(np.lib.stride_tricks.sliding_window_view(train, context + 1))
    return "".join(alphabet), lambda key, count: jax.random.choice(key, windows, (count,)), held


@wrong(
    "make_data", cause="The alphabet is in the order in which the characters first appear. Sort it."
)
def order_of_appearance(text, context):
    return _data(text, context, "".join(dict.fromkeys(text)))


@wrong("make_data", cause='The alphabet is a list. Make it one string, with `"".join`.')
def list_alphabet(text, context):
    return _data(text, context, sorted(set(text)))


@wrong(
    "make_data",
    cause="The cut is one token late. The training part has `len(text) * 9 // 10` tokens.",
)
def tenth_rounded_down(text, context):
    return _data(text, context, cut=len(text) - len(text) // 10)


@wrong(
    "make_data",
    cause="Some windows hold held-out text, so the held-out loss would flatter the model. Draw "
    "from the training part only.",
)
def draws_from_everything(text, context):
    return _data(text, context, leak=True)


@wrong(
    "make_data",
    cause="The last window is never drawn. The upper bound of `randint` is not included.",
)
def misses_the_last_window(text, context):
    return _data(text, context, spare=-1)


@wrong(
    "make_data",
    cause="One window runs past the end, where JAX silently repeats the last token. The largest "
    "start is one too large.",
)
def runs_past_the_end(text, context):
    return _data(text, context, spare=1)


@wrong("make_data", says="moves one that is too large back")
def slices_past_the_end(text, context):
    return _data(text, context, spare=1, take=_sliced)


@wrong(
    "make_data",
    cause="A window has `context` tokens. It needs one more, as the last position's target.",
)
def short_windows(text, context):
    return _data(text, context - 1)


@wrong(
    "make_data",
    cause="Windows start only at multiples of their length. Any start must be possible.",
)
def windows_on_a_grid(text, context):
    return _data(
        text,
        context,
        starts=lambda key, count, bound: jax.random.choice(
            key, jnp.arange(0, bound, context + 1), (count,)
        ),
    )


@wrong("make_data", says="The key does not decide")
def numpy_starts(text, context):
    return _data(
        text, context, starts=lambda key, count, bound: np.random.randint(bound, size=count)
    )


@wrong(
    "make_data",
    cause="The text is read as bytes, so a character outside ASCII becomes several tokens. Work "
    "on its characters.",
)
def reads_bytes(text, context):
    return _data(text.encode().decode("latin-1"), context)


def _starting(text, context, starts, take=_indexed):
    return _data(text, context, starts=starts, take=take)


@right("make_data")
def by_flooring(text, context):
    return _starting(
        text, context, lambda k, n, bound: (jax.random.uniform(k, (n,)) * bound).astype(int)
    )


@right("make_data")
def a_key_for_each_row(text, context):
    def starts(key, count, bound):
        return jax.vmap(lambda own: jax.random.randint(own, (), 0, bound))(
            jax.random.split(key, count)
        )

    return _starting(text, context, starts)


FROM_TRAINING_ONLY = (
    "A character of the held-out text is not in the alphabet. Make the alphabet from the whole "
    "`text`."
)
ONE_HELD_TOKEN = (
    "A window ends on a held-out token. The cut is rounded up, or the largest start is one too "
    "large. The training part has `len(text) * 9 // 10` tokens."
)
PAST_THE_END = (
    "Some windows run past the end of the training part. A start must leave room for all "
    "`context + 1` tokens."
)


@wrong("make_data", cause=FROM_TRAINING_ONLY)
def alphabet_of_training(text, context):
    return _data(text, context, "".join(sorted(set(text[: len(text) * 9 // 10]))))


@wrong("make_data", cause=FROM_TRAINING_ONLY)
def table_of_training(text, context):
    table = {character: n for n, character in enumerate(sorted(set(text[: len(text) * 9 // 10])))}
    return "".join(table), _data(text, context)[1], np.int32([table[c] for c in text])


@wrong("make_data", cause="The text is put in lower case. Keep every character as it is.")
def lower_case(text, context):
    return _data(text.lower(), context)


@wrong(
    "make_data",
    cause="White space at the ends of the text is dropped. It counts like any other character.",
)
def strips_the_text(text, context):
    return _data(text.strip(), context)


@wrong(
    "make_data",
    cause="The alphabet is sorted without regard to case. Use plain `sorted`, which puts "
    "capitals first.",
)
def sorts_without_case(text, context):
    return _data(text, context, "".join(sorted(set(text), key=lambda c: (c.lower(), c))))


@wrong(
    "make_data",
    cause="The alphabet holds a character as often as the text does. Take each once, with `set`.",
)
def keeps_repeats(text, context):
    return _data(text, context, "".join(sorted(text)))


@wrong(
    "make_data", cause="The cut is too early, as it is with `len(text) // 10 * 9`. Multiply first."
)
def divides_first(text, context):
    return _data(text, context, cut=len(text) // 10 * 9)


@wrong("make_data", cause=ONE_HELD_TOKEN)
def rounds_the_cut(text, context):
    return _data(text, context, cut=round(len(text) * 0.9))


@wrong("make_data", cause="`held` has one token too many. It starts at `len(text) * 9 // 10`.")
def cuts_before_the_last(text, context):
    return _data(text, context, cut=len(text) - len(text) // 10 - 1)


@wrong(
    "make_data",
    cause="The tokens are Unicode numbers. A token is the character's place in the alphabet.",
)
def code_points(text, context):
    alphabet, draw, held = _data(text, context)
    return alphabet, draw, np.int32([ord(alphabet[token]) for token in held])


@wrong(
    "make_data",
    cause="The tokens are one too large. The alphabet's first character has the token 0.",
)
def counts_from_one(text, context):
    alphabet, draw, held = _data(text, context)
    return alphabet, draw, held + 1


@wrong("make_data", cause="`held` is a Python list. Make it an `int32` array.")
def held_as_a_list(text, context):
    alphabet, draw, held = _data(text, context)
    return alphabet, draw, held.tolist()


@wrong(
    "make_data",
    cause="Tokens above 255 wrap round, as they do in 8 bits. Keep them in `int32` throughout.",
)
def one_byte_tokens(text, context):
    alphabet, draw, held = _data(text, context)
    return alphabet, draw, np.asarray(held).astype("uint8").astype("int32")


@wrong("make_data", says="in this order")
def held_in_the_middle(text, context):
    alphabet, draw, held = _data(text, context)
    return alphabet, held, draw


@wrong("make_data", cause=PAST_THE_END)
def two_past_the_end(text, context):
    return _data(text, context, spare=2)


@wrong("make_data", cause=PAST_THE_END)
def starts_anywhere(text, context):
    return _data(text, context, spare=context)


@wrong("make_data", cause=PAST_THE_END)
def wraps_round(text, context):
    def take(train, starts, length):
        return train[(starts[:, None] + jnp.arange(length)) % len(train)]

    return _data(text, context, spare=context, take=take)


@wrong("make_data", cause=PAST_THE_END)
def takes_past_the_end(text, context):
    def take(train, starts, length):
        return jnp.take(train, starts[:, None] + jnp.arange(length))

    return _data(text, context, spare=1, take=take)


@wrong("make_data", cause=ONE_HELD_TOKEN)
def one_held_token(text, context):
    return _data(text, context, leak=True, spare=len(text) * 9 // 10 - len(text) + 1)


@wrong(
    "make_data",
    cause="The last two windows are never drawn. The upper bound of the starts is 2 too small.",
)
def misses_two_windows(text, context):
    return _data(text, context, spare=-2)


@wrong("make_data", cause="The first window is never drawn. The smallest start is 0.")
def misses_the_first_window(text, context):
    return _starting(text, context, lambda k, n, bound: jax.random.randint(k, (n,), 1, bound))


@wrong("make_data", cause="The windows are the columns of the result. Each is a row.")
def windows_in_columns(text, context):
    return _data(text, context, take=lambda *arguments: _indexed(*arguments).T)


@wrong(
    "make_data",
    cause="The starts are drawn without replacement, so there are too few for many rows. Each "
    "row is independent, and windows may repeat.",
)
def without_replacement(text, context):
    return _starting(
        text, context, lambda k, n, bound: jax.random.choice(k, bound, (n,), replace=False)
    )


@wrong(
    "make_data",
    cause="Each window comes just once, whatever `count` is. Each row is independent, and "
    "windows may repeat.",
)
def permutes_the_starts(text, context):
    return _starting(text, context, lambda k, n, bound: jax.random.permutation(k, bound)[:n])


@wrong("make_data", says="All rows hold the same window")
def one_start(text, context):
    return _starting(text, context, lambda k, n, bound: jnp.full(n, jax.random.choice(k, bound)))


@wrong("make_data", says="are not neighbours")
def loose_tokens(text, context):
    alphabet, _, held = _data(text, context)
    train = jnp.array([alphabet.index(c) for c in text[: -len(held)]])
    return alphabet, lambda key, count: jax.random.choice(key, train, (count, context + 1)), held


@wrong("make_data", says="drawn too seldom")
def rounds_the_starts(text, context):
    return _starting(
        text,
        context,
        lambda k, n, bound: jnp.rint(jax.random.uniform(k, (n,)) * (bound - 1)).astype(int),
    )


@wrong("make_data", says="The first window is drawn too often")
def wraps_the_starts(text, context):
    return _starting(
        text, context, lambda k, n, bound: jax.random.choice(k, bound + context, (n,)) % bound
    )


@wrong("make_data", says="depends on the row before it")
def consecutive_starts(text, context):
    return _starting(
        text, context, lambda k, n, bound: (jax.random.choice(k, bound) + jnp.arange(n)) % bound
    )


@wrong("make_data", says="wrong shape")
def squeezes_one_row(text, context):
    return _data(text, context, take=lambda *arguments: _indexed(*arguments).squeeze())


_LATEST = {}


@wrong("make_data", says="more than 256 characters")
def keeps_bytes(text, context):
    alphabet = "".join(sorted(set(text)))
    tokens = np.array([alphabet.index(c) for c in text], np.int32)
    cut = len(text) * 9 // 10
    train = jnp.asarray(tokens[:cut].astype(np.uint8))

    def draw(key, count):
        starts = jax.random.randint(key, (count,), 0, cut - context)
        return train[starts[:, None] + jnp.arange(context + 1)].astype(jnp.int32)

    return alphabet, draw, tokens[cut:]


@wrong("make_data", says="while there are enough")
def avoids_repeats_while_it_can(text, context):
    alphabet = "".join(sorted(set(text)))
    place = {c: i for i, c in enumerate(alphabet)}
    tokens = jnp.array([place[c] for c in text], jnp.int32)
    cut = len(text) * 9 // 10

    def draw(key, count):
        starts = jax.random.choice(key, cut - context, (count,), replace=count > cut - context)
        return tokens[starts[:, None] + jnp.arange(context + 1)]

    return alphabet, draw, tokens[cut:]


@wrong("make_data", says="something that all calls share")
def shares_the_tokens(text, context):
    alphabet, _LATEST["draw"], held = _data(text, context)
    return alphabet, lambda key, count: _LATEST["draw"](key, count), held


# language_model


def _rms(x, gain, epsilon=1e-6, axis=-1):
    return gain * x * jax.lax.rsqrt(jnp.mean(x * x, axis, keepdims=True) + epsilon)


def _attend(
    block,
    h,
    heads,
    divisor=None,
    mask=None,
    interleaved=False,
    out=True,
    softmax=jax.nn.softmax,
    split=None,
    join=None,
):
    length, width = h.shape
    columns = (
        np.arange(width).reshape(-1, heads).T
        if interleaved
        else np.arange(width).reshape(heads, -1)
    )
    split = split or (lambda product: product[:, columns].swapaxes(0, 1))
    q, k, v = (split(h @ block[name]) for name in ("query", "key", "value"))
    scores = q @ k.mT / (divisor or (width / heads) ** 0.5)
    shares = softmax(mask(scores) if mask else scores - 1e9 * (1 - np.tri(length)))
    mixed = join(shares @ v) if join else jnp.concatenate(shares @ v, axis=-1)
    return mixed @ block["out"] if out else mixed


def _model(
    weights,
    tokens,
    heads,
    norm=_rms,
    last=None,
    act=jax.nn.relu,
    carry=False,
    wiring=None,
    **options,
):
    x = weights["embedding"][tokens] + weights["positions"][jnp.arange(len(tokens))]
    for block in weights["blocks"]:
        if wiring:
            x = wiring(x, *_parts(block, heads))
            continue
        h = norm(x, block["attention_gain"])
        x = (h if carry else x) + _attend(block, h, heads, **options)
        h = norm(x, block["mlp_gain"])
        x = (h if carry else x) + act(h @ block["up"]) @ block["down"]
    return (last or norm)(x, weights["final_gain"]) @ weights["embedding"].T


def _parts(block, heads):
    """A block's first norm, attention, second norm and MLP."""
    return (
        partial(_rms, gain=block["attention_gain"]),
        partial(_attend, block, heads=heads),
        partial(_rms, gain=block["mlp_gain"]),
        lambda h: jax.nn.relu(h @ block["up"]) @ block["down"],
    )


def _each_block(weights, change):
    return weights | {"blocks": [block | change(block) for block in weights["blocks"]]}


@right("language_model")
def with_nnx_layers(weights, tokens, heads):
    def norm(x, gain):
        return nnx.RMSNorm(len(gain), scale_init=lambda *_: gain, rngs=nnx.Rngs(0))(x)

    def linear(x, w):
        return nnx.Linear(*w.shape, use_bias=False, kernel_init=lambda *_: w, rngs=nnx.Rngs(0))(x)

    x = jnp.take(weights["embedding"], tokens, axis=0) + weights["positions"][: len(tokens)]
    for block in weights["blocks"]:
        h = norm(x, block["attention_gain"])
        parts = [linear(h, block[n]).reshape(len(x), heads, -1) for n in ("query", "key", "value")]
        x += linear(
            jax.nn.dot_product_attention(*parts, is_causal=True).reshape(x.shape), block["out"]
        )
        x += linear(nnx.relu(linear(norm(x, block["mlp_gain"]), block["up"])), block["down"])
    return norm(x, weights["final_gain"]) @ weights["embedding"].T


@right("language_model")
def with_equinox_norms(weights, tokens, heads):
    def norm(x, gain):
        layer = eqx.nn.RMSNorm(len(gain), eps=1e-6, use_bias=False)
        return jax.vmap(eqx.tree_at(lambda layer: layer.weight, layer, gain))(x)

    return _model(weights, tokens, heads, norm)


@wrong("language_model", cause=NO_POSITIONS)
def no_positions(weights, tokens, heads):
    return _model(weights | {"positions": 0 * weights["positions"]}, tokens, heads)


@wrong(
    "language_model",
    cause="The norm subtracts the mean, as a layer norm does. This one subtracts nothing.",
)
def centres(weights, tokens, heads):
    return _model(weights, tokens, heads, lambda x, g: _rms(x - x.mean(-1, keepdims=True), g))


@wrong(
    "language_model",
    cause="The norm averages over all positions, which lets the future in. Use the last axis only.",
)
def norm_of_everything(weights, tokens, heads):
    return _model(weights, tokens, heads, partial(_rms, axis=None))


@wrong("language_model", cause="The last norm is not multiplied by its gain.")
def no_gains(weights, tokens, heads):
    return _model(weights, tokens, heads, lambda x, gain: _rms(x, 1))


@wrong("language_model", cause="The last norm, before the logits, is missing.")
def no_last_norm(weights, tokens, heads):
    return _model(weights, tokens, heads, last=lambda x, gain: x)


@wrong("language_model", cause="The norm adds 1e-5 under the root. This model uses 1e-6.")
def usual_epsilon(weights, tokens, heads):
    return _model(weights, tokens, heads, partial(_rms, epsilon=1e-5))


@wrong("language_model", cause="The norm's 1e-6 is missing, or stands outside the root.")
def no_epsilon(weights, tokens, heads):
    return _model(weights, tokens, heads, partial(_rms, epsilon=0))


@wrong("language_model", cause=NO_SCALE)
def unscaled(weights, tokens, heads):
    return _model(weights, tokens, heads, divisor=1)


@wrong("language_model", cause=WRONG_SCALE)
def scaled_by_the_width(weights, tokens, heads):
    return _model(weights, tokens, heads, divisor=len(weights["final_gain"]) ** 0.5)


@wrong(
    "language_model",
    cause="Every position sees the whole sequence, its own target too. Mask the future before the "
    "softmax.",
)
def no_mask(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda scores: scores)


@wrong(
    "language_model",
    cause="The future's scores are set to 0, which still earns a share in the softmax. Set them "
    "to minus infinity.",
)
def masks_with_zero(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=jnp.tril)


@wrong(
    "language_model",
    cause="The mask is the wrong way round: it hides the past and shows the future.",
)
def masks_the_past(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: s - 1e9 * np.tri(len(tokens), k=-1))


@wrong(
    "language_model",
    cause="The attention has a single head. Split the columns into `heads` groups.",
)
def one_head(weights, tokens, heads):
    return _model(weights, tokens, 1)


@wrong(
    "language_model",
    cause="Queries and keys have changed places. A row of scores belongs to one query.",
)
def keys_ask(weights, tokens, heads):
    return _model(
        _each_block(weights, lambda b: {"query": b["key"], "key": b["query"]}), tokens, heads
    )


@wrong("language_model", cause='The heads\' results are not multiplied by "out".')
def no_out(weights, tokens, heads):
    return _model(weights, tokens, heads, out=False)


@wrong("language_model", cause="The MLP uses GELU. This model has ReLU.")
def with_gelu(weights, tokens, heads):
    return _model(weights, tokens, heads, act=jax.nn.gelu)


CARRIES_THE_NORM = (
    "The norms change the `x` that is carried on. A branch reads a normalised copy, and is added "
    "to `x` as it was before the norm."
)


@wrong("language_model", cause=CARRIES_THE_NORM)
def carries_the_norm(weights, tokens, heads):
    return _model(weights, tokens, heads, carry=True)


@wrong("language_model", cause='The MLP\'s norm uses "attention_gain". It has a gain of its own.')
def one_gain(weights, tokens, heads):
    return _model(_each_block(weights, lambda b: {"mlp_gain": b["attention_gain"]}), tokens, heads)


HIDES_ZERO_SCORES = (
    "A score of exactly 0 is hidden as if it were in the future. Make the mask from the "
    "positions, not from the scores."
)


@wrong("language_model", cause=HIDES_ZERO_SCORES)
def hides_zero_scores(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: jnp.where(jnp.tril(s) == 0, -jnp.inf, s))


@wrong("language_model", cause=HIDES_ZERO_SCORES)
def gives_zero_scores_no_share(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: jnp.where(jnp.tril(s) == 0, -1e9, s))


@wrong(
    "language_model",
    cause="The logits are right, but no gradient flows through the root in the norm. Do not "
    "stop it.",
)
def constant_root(weights, tokens, heads):
    return _model(
        weights,
        tokens,
        heads,
        lambda x, g: (
            g * x * jax.lax.stop_gradient(jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6))
        ),
    )


@wrong("language_model", cause="The norm's 1e-6 is a floor for the mean square. Add it.")
def floors_the_mean_square(weights, tokens, heads):
    return _model(
        weights,
        tokens,
        heads,
        lambda x, g: g * x / jnp.sqrt(jnp.maximum(jnp.mean(x * x, -1, keepdims=True), 1e-6)),
    )


@wrong("language_model", cause="The scores are divided by a head's width. Divide by its root.")
def scaled_without_the_root(weights, tokens, heads):
    return _model(weights, tokens, heads, divisor=len(weights["final_gain"]) / heads)


@wrong("language_model", cause="A head takes every few columns. It takes a run of neighbours.")
def interleaves_the_heads(weights, tokens, heads):
    return _model(weights, tokens, heads, interleaved=True)


@wrong("language_model", cause="The blocks run from last to first.")
def reverses_the_blocks(weights, tokens, heads):
    return _model(weights | {"blocks": weights["blocks"][::-1]}, tokens, heads)


@wrong("language_model", says="Not every block runs")
def first_block_only(weights, tokens, heads):
    return _model(weights | {"blocks": weights["blocks"][:1]}, tokens, heads)


@right("language_model")
def scans_the_blocks(weights, tokens, heads):
    def layer(x, block):
        first, attention, second, mlp = _parts(block, heads)
        x += attention(first(x))
        return x + mlp(second(x)), None

    table = weights["embedding"]
    x = jax.nn.one_hot(tokens, len(table)) @ table + weights["positions"][: len(tokens)]
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *weights["blocks"])
    return _rms(jax.lax.scan(layer, x, stacked)[0], weights["final_gain"]) @ table.T


@wrong(
    "language_model",
    cause="The norm divides by the root of the sum of the squares. Take their mean.",
)
def norm_of_the_sum(weights, tokens, heads):
    return _model(weights, tokens, heads, lambda x, g: _rms(x, g) / len(g) ** 0.5)


@wrong("language_model", cause="The norm averages over the positions. Use the last axis.")
def norm_down_the_columns(weights, tokens, heads):
    return _model(weights, tokens, heads, partial(_rms, axis=0))


@wrong("language_model", cause="The norm divides by the mean square. Divide by its root.")
def norm_without_the_root(weights, tokens, heads):
    return _model(
        weights, tokens, heads, lambda x, g: g * x / (jnp.mean(x * x, -1, keepdims=True) + 1e-6)
    )


@wrong(
    "language_model",
    cause="The norm divides by the standard deviation, which subtracts the mean. Use `mean(x ** "
    "2)`.",
)
def norm_by_the_variance(weights, tokens, heads):
    return _model(
        weights, tokens, heads, lambda x, g: g * x / jnp.sqrt(x.var(-1, keepdims=True) + 1e-6)
    )


@wrong(
    "language_model",
    cause="The gain is applied before the mean square is taken. It multiplies the normalised `x`.",
)
def gain_first(weights, tokens, heads):
    return _model(weights, tokens, heads, lambda x, g: _rms(g * x, 1))


@wrong("language_model", cause="The norms inside a block are not multiplied by their gains.")
def no_block_gains(weights, tokens, heads):
    return _model(weights, tokens, heads, lambda x, g: _rms(x, 1), _rms)


@wrong("language_model", cause="A block's branches read `x` without a norm.")
def no_block_norms(weights, tokens, heads):
    return _model(weights, tokens, heads, lambda x, g: x, _rms)


@wrong("language_model", cause='"attention_gain" and "mlp_gain" have changed places.')
def swaps_the_gains(weights, tokens, heads):
    return _model(
        _each_block(
            weights, lambda b: {"mlp_gain": b["attention_gain"], "attention_gain": b["mlp_gain"]}
        ),
        tokens,
        heads,
    )


@wrong(
    "language_model",
    cause="The embedding's rows are multiplied by `sqrt(D)`. This model does not scale them.",
)
def scales_the_embedding(weights, tokens, heads):
    root = len(weights["final_gain"]) ** 0.5
    scaled = {"embedding": root * weights["embedding"], "final_gain": weights["final_gain"] / root}
    return _model(weights | scaled, tokens, heads)


@wrong(
    "language_model",
    cause='The rows of "positions" are picked by the tokens. Take the first `T` rows.',
)
def positions_by_token(weights, tokens, heads):
    return _model(weights | {"positions": weights["positions"][tokens]}, tokens, heads)


@wrong("language_model", cause='The last `T` rows of "positions" are added. Take the first `T`.')
def last_positions(weights, tokens, heads):
    return _model(weights | {"positions": weights["positions"][-len(tokens) :]}, tokens, heads)


@wrong("language_model", cause="These are probabilities. Return the logits, with no softmax.")
def probabilities(weights, tokens, heads):
    return jax.nn.softmax(_model(weights, tokens, heads))


@wrong(
    "language_model", cause="These are log-probabilities. Return the logits, with no `log_softmax`."
)
def log_probabilities(weights, tokens, heads):
    return jax.nn.log_softmax(_model(weights, tokens, heads))


@wrong(
    "language_model",
    cause="The softmax runs over the queries. Each query's shares of the keys must sum to 1.",
)
def softmax_over_queries(weights, tokens, heads):
    return _model(weights, tokens, heads, softmax=partial(jax.nn.softmax, axis=1))


@wrong(
    "language_model",
    cause="The softmax runs over the heads. Each query's shares of the keys must sum to 1.",
)
def softmax_over_heads(weights, tokens, heads):
    return _model(weights, tokens, heads, softmax=partial(jax.nn.softmax, axis=0))


@wrong(
    "language_model",
    cause="A product is reshaped straight to `(heads, T, d)`, which mixes the positions. "
    "Reshape to `(T, heads, d)`, and then move the axes.",
)
def reshapes_into_heads(weights, tokens, heads):
    return _model(weights, tokens, heads, split=lambda x: x.reshape(heads, len(tokens), -1))


@wrong(
    "language_model",
    cause="The heads' results are reshaped from `(heads, T, d)`, which mixes the positions. "
    "Bring the positions to the first axis before you reshape.",
)
def reshapes_out_of_heads(weights, tokens, heads):
    return _model(weights, tokens, heads, join=lambda x: x.reshape(len(tokens), -1))


@wrong(
    "language_model",
    cause="The heads are split and joined by `reshape` alone, which mixes the positions. "
    "Reshape to `(T, heads, d)`, and move axes with a transpose or `einsum`.",
)
def reshapes_both_ways(weights, tokens, heads):
    return _model(
        weights,
        tokens,
        heads,
        split=lambda x: x.reshape(heads, len(tokens), -1),
        join=lambda x: x.reshape(len(tokens), -1),
    )


@wrong(
    "language_model",
    cause="The heads' results are interleaved column by column. Put them side by side, from "
    "`(T, heads, d)`.",
)
def interleaves_the_results(weights, tokens, heads):
    return _model(
        weights, tokens, heads, join=lambda x: x.transpose(1, 2, 0).reshape(len(tokens), -1)
    )


@wrong(
    "language_model",
    cause="The future is hidden after the softmax, so a row's shares do not sum to 1. Mask the "
    "scores before it.",
)
def masks_afterwards(weights, tokens, heads):
    return _model(
        weights, tokens, heads, mask=lambda s: s, softmax=lambda s: jnp.tril(jax.nn.softmax(s))
    )


@wrong(
    "language_model",
    cause="The mask's ones and zeros are added to the scores, which hides nothing. Set the "
    "future's scores to minus infinity.",
)
def adds_the_mask(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: s + np.tri(len(tokens)))


@wrong(
    "language_model",
    cause="A position does not attend to itself. The mask must let the diagonal through.",
)
def hides_itself(weights, tokens, heads):
    return _model(
        weights, tokens, heads, mask=lambda s: jnp.where(np.tri(len(tokens), k=-1), s, -1e9)
    )


@wrong(
    "language_model",
    cause="Each position also sees the next one. The mask must end at the diagonal.",
)
def sees_one_ahead(weights, tokens, heads):
    return _model(
        weights, tokens, heads, mask=lambda s: jnp.where(np.tri(len(tokens), k=1), s, -1e9)
    )


@wrong(
    "language_model",
    cause="The mask is the wrong way round: it hides the past and shows the future.",
)
def inverts_the_mask(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: jnp.where(np.tri(len(tokens)), -1e9, s))


@wrong(
    "language_model",
    cause="The logits are NaN. In a masked softmax, that comes from a row with every score "
    "hidden, or from 0 times infinity. Use `jnp.where`, and let the diagonal through.",
)
def zero_times_infinity(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: s + (1 - jnp.tri(len(tokens))) * -jnp.inf)


WEAK_MASK = (
    "With large scores the future shows through, because the number that hides it is not low "
    "enough. Use minus infinity."
)


@wrong("language_model", cause=WEAK_MASK)
def hides_with_a_thousand(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: jnp.where(np.tri(len(tokens)), s, -1e3))


@wrong("language_model", cause=WEAK_MASK)
def subtracts_ten_thousand(weights, tokens, heads):
    return _model(weights, tokens, heads, mask=lambda s: s - 1e4 * (1 - np.tri(len(tokens))))


@wrong("language_model", says="Large scores give NaN")
def plain_exponentials(weights, tokens, heads):
    return _model(
        weights, tokens, heads, softmax=lambda s: jnp.exp(s) / jnp.exp(s).sum(-1, keepdims=True)
    )


@wrong("language_model", cause="The scores are multiplied by `sqrt(d)`. Divide by it.")
def times_the_root(weights, tokens, heads):
    return _model(weights, tokens, heads, divisor=(heads / len(weights["final_gain"])) ** 0.5)


@wrong(
    "language_model",
    cause="The scores are divided by the root of the number of heads. Use a head's width `d`.",
)
def scaled_by_the_heads(weights, tokens, heads):
    return _model(weights, tokens, heads, divisor=heads**0.5)


@wrong(
    "language_model",
    cause="The attention's matrices are transposed, as PyTorch stores them. Here it is `h @ "
    "matrix`.",
)
def transposes_the_matrices(weights, tokens, heads):
    return _model(
        _each_block(
            weights, lambda b: {name: b[name].T for name in ("query", "key", "value", "out")}
        ),
        tokens,
        heads,
    )


@wrong(
    "language_model", cause='The heads mix the keys. They mix the values, which come from "value".'
)
def keys_as_values(weights, tokens, heads):
    return _model(_each_block(weights, lambda b: {"value": b["key"]}), tokens, heads)


@wrong("language_model", cause="The MLP has no ReLU between its two products.")
def no_activation(weights, tokens, heads):
    return _model(weights, tokens, heads, act=lambda x: x)


@wrong(
    "language_model",
    cause="The MLP reads `x` from before the attention was added. It reads the new `x`.",
)
def side_by_side(weights, tokens, heads):
    def wiring(x, first, attention, second, mlp):
        return x + attention(first(x)) + mlp(second(x))

    return _model(weights, tokens, heads, wiring=wiring)


@wrong("language_model", cause=CARRIES_THE_NORM)
def norms_afterwards(weights, tokens, heads):
    def wiring(x, first, attention, second, mlp):
        x = first(x + attention(x))
        return second(x + mlp(x))

    return _model(weights, tokens, heads, wiring=wiring)


@wrong("language_model", cause="The MLP reads `x` without its norm.")
def mlp_without_norm(weights, tokens, heads):
    def wiring(x, first, attention, second, mlp):
        x += attention(first(x))
        return x + mlp(x)

    return _model(weights, tokens, heads, wiring=wiring)


@wrong("language_model", says="their gradient is not")
def stops_the_gradient_of_the_output_matrix(weights, tokens, heads):
    def norm(x, gain):
        return gain * x / jnp.sqrt(jnp.mean(x**2, axis=-1, keepdims=True) + 1e-6)

    T = len(tokens)
    x = weights["embedding"][tokens] + weights["positions"][:T]
    for b in weights["blocks"]:
        h = norm(x, b["attention_gain"])
        q, k, v = ((h @ b[name]).reshape(T, heads, -1) for name in ("query", "key", "value"))
        scores = jnp.einsum("thd,shd->hts", q, k) / q.shape[-1] ** 0.5
        p = jax.nn.softmax(jnp.where(jnp.tril(jnp.ones((T, T), bool)), scores, -jnp.inf), axis=-1)
        x = x + jnp.einsum("hts,shd->thd", p, v).reshape(T, -1) @ b["out"]
        x = x + jax.nn.relu(norm(x, b["mlp_gain"]) @ b["up"]) @ b["down"]
    return norm(x, weights["final_gain"]) @ jax.lax.stop_gradient(weights["embedding"]).T


@wrong("language_model", says="huge ones are not")
def clips_the_scores(weights, tokens, heads):
    def norm(x, gain):
        return gain * x / jnp.sqrt(jnp.mean(x**2, -1, keepdims=True) + 1e-6)

    T = len(tokens)
    x = weights["embedding"][tokens] + weights["positions"][:T]
    for b in weights["blocks"]:
        h = norm(x, b["attention_gain"])
        q, k, v = ((h @ b[n]).reshape(T, heads, -1) for n in ("query", "key", "value"))
        s = jnp.einsum("thd,shd->hts", q, k) / q.shape[-1] ** 0.5
        allowed = jnp.tril(jnp.ones((T, T), bool))
        p = jax.nn.softmax(jnp.where(allowed, jnp.clip(s, -80, 80), -jnp.inf), -1)
        x = x + jnp.einsum("hts,shd->thd", p, v).reshape(T, -1) @ b["out"]
        x = x + jax.nn.relu(norm(x, b["mlp_gain"]) @ b["up"]) @ b["down"]
    return norm(x, weights["final_gain"]) @ weights["embedding"].T


@wrong("language_model", cause="A branch's result replaces `x`. Add it to `x`.")
def replaces_x(weights, tokens, heads):
    def wiring(x, first, attention, second, mlp):
        return mlp(second(x + attention(first(x))))

    return _model(weights, tokens, heads, wiring=wiring)


# make_sharded_step

ENTROPY = optax.softmax_cross_entropy_with_integer_labels


def _losses(model, weights, windows, entropy=ENTROPY, shift=1):
    logits = jax.vmap(partial(model, weights))(windows[:, :-1])
    return entropy(logits, windows[:, 1:] if shift else windows[:, :-1])


def _updated(optimiser, state, grads):
    updates, memory = optimiser.update(grads, state[1], state[0])
    return optax.apply_updates(state[0], updates), memory


def _step(
    mesh, model, optimiser, reduce=jnp.mean, across=jax.lax.pmean, update=_updated, **options
):
    def on_device(state, windows):
        loss, grads = jax.value_and_grad(
            lambda w: across(reduce(_losses(model, w, windows, **options)), "data")
        )(state[0])
        return update(optimiser, state, grads), loss

    return jax.shard_map(on_device, mesh=mesh, in_specs=(P(), P("data")), out_specs=P())


@right("make_sharded_step")
def all_inside(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser), donate_argnums=0)


@right("make_sharded_step")
def left_to_the_compiler(mesh, model, optimiser):
    @jax.sharding.auto_axes(out_sharding=P())
    def loss_and_grads(weights, windows):
        return jax.value_and_grad(lambda w: _losses(model, w, windows).mean())(weights)

    @jax.jit
    def step(state, windows):
        loss, grads = loss_and_grads(state[0], windows)
        return _updated(optimiser, state, grads), loss

    return step


@wrong("make_sharded_step", says="4 times too large")
def averages_summed_gradients(mesh, model, optimiser):
    def on_device(state, windows):
        both = jax.value_and_grad(lambda w: _losses(model, w, windows).mean())(state[0])
        loss, grads = jax.lax.pmean(both, "data")
        return _updated(optimiser, state, grads), loss

    return jax.jit(jax.shard_map(on_device, mesh=mesh, in_specs=(P(), P("data")), out_specs=P()))


A_SUM_FOR_A_MEAN = (
    "The loss is 4 times too large: a sum stands where a mean should, over the 4 devices or over "
    "the 4 predictions that each holds."
)


@wrong("make_sharded_step", cause=A_SUM_FOR_A_MEAN)
def sums_over_devices(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, across=jax.lax.psum))


@wrong(
    "make_sharded_step",
    cause="The losses are summed along one axis of the block, and averaged along the other. "
    "Average over all the predictions.",
)
def sums_over_positions(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, lambda losses: losses.sum(1).mean()))


@wrong(
    "make_sharded_step",
    cause="Only the last position of each window is scored. Every position predicts its next "
    "token.",
)
def last_position_only(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, lambda losses: losses[:, -1].mean()))


@wrong("make_sharded_step", cause=OWN_TOKEN)
def learns_to_copy(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, shift=0))


@wrong("make_sharded_step", cause=SOFTMAX_TWICE)
def softmax_first(mesh, model, optimiser):
    return jax.jit(
        _step(mesh, model, optimiser, entropy=lambda x, y: ENTROPY(jax.nn.softmax(x), y))
    )


def _log_of_softmax(logits, labels):
    return -jnp.log(jnp.take_along_axis(jax.nn.softmax(logits), labels[..., None], -1))[..., 0]


def _capped(floor):
    return lambda logits, labels: jnp.minimum(ENTROPY(logits, labels), -np.log(floor))


@wrong("make_sharded_step", cause=OVERFLOW)
def step_overflows(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_log_of_softmax))


@wrong(
    "make_sharded_step",
    cause="The optimiser starts afresh at every step. Give `update` the `opt_state` that came "
    "in, and return the one that it gives.",
)
def forgets_the_memory(mesh, model, optimiser):
    return jax.jit(
        _step(mesh, model, optimiser, update=lambda o, s, g: (_updated(o, s, g)[0], s[1]))
    )


@wrong(
    "make_sharded_step",
    cause="Weight decay needs the weights. Pass them to `optimiser.update`, as its third argument.",
)
def hides_the_weights(mesh, model, optimiser):
    def update(optimiser, state, grads):
        updates, memory = optimiser.update(grads, state[1])
        return optax.apply_updates(state[0], updates), memory

    return jax.jit(_step(mesh, model, optimiser, update=update))


@wrong("make_sharded_step", says="is not jitted")
def not_jitted(mesh, model, optimiser):
    return _step(mesh, model, optimiser)


def _whole_batch(model, optimiser, state, windows):
    loss, grads = jax.value_and_grad(lambda w: _losses(model, w, windows).mean())(state[0])
    return _updated(optimiser, state, grads), loss


@wrong("make_sharded_step", says="gathers what it should keep apart")
def gathers_the_windows(mesh, model, optimiser):
    return jax.jit(lambda state, x: _whole_batch(model, optimiser, state, jax.reshard(x, P())))


@wrong("make_sharded_step", says="Inside `jax.shard_map` a block is an ordinary array")
def as_on_one_device(mesh, model, optimiser):
    return jax.jit(partial(_whole_batch, model, optimiser))


@wrong("make_sharded_step", says="costs too little")
def step_with_a_floor(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_capped(1e-9)))


@wrong("make_sharded_step", cause=SKIPS_TARGET_ZERO)
def skips_target_zero(mesh, model, optimiser):
    def entropy(logits, labels):
        return ENTROPY(logits, labels).mean(where=labels > 0)

    return jax.jit(_step(mesh, model, optimiser, entropy=entropy))


@wrong("make_sharded_step", cause=SKIPS_TARGET_ZERO)
def zeroes_target_zero(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=lambda x, y: ENTROPY(x, y) * (y > 0)))


def _unchecked(mesh, model, optimiser, finish):
    """Each device gets its own loss and gradient, and `finish` makes the result from them."""

    def on_device(state, windows):
        loss, grads = jax.value_and_grad(lambda w: _losses(model, w, windows).mean())(state[0])
        return finish(partial(_updated, optimiser, state), loss, grads)

    specs = {"in_specs": (P(), P("data")), "out_specs": P()}
    return jax.jit(jax.shard_map(on_device, mesh=mesh, check_vma=False, **specs))


def _averaged(tree):
    return jax.lax.pmean(tree, "data")


def _picked(values, labels):
    return jnp.take_along_axis(values, labels[..., None], -1)[..., 0]


def _reading(mesh, optimiser, losses):
    """A step whose `losses(weights, windows)` calls the model in a way of its own."""
    loss_of = jax.shard_map(
        lambda *block: _averaged(losses(*block).mean()),
        mesh=mesh,
        in_specs=(P(), P("data")),
        out_specs=P(),
    )

    def step(state, windows):
        loss, grads = jax.value_and_grad(loss_of)(state[0], windows)
        return _updated(optimiser, state, grads), loss

    return jax.jit(step)


@right("make_sharded_step")
def averages_by_hand(mesh, model, optimiser):
    return _unchecked(
        mesh, model, optimiser, lambda update, loss, g: (update(_averaged(g)), _averaged(loss))
    )


@right("make_sharded_step")
def behind_a_wrapper(mesh, model, optimiser):
    jitted = jax.jit(_step(mesh, model, optimiser))
    return lambda state, windows: jitted(tuple(state), windows)


@wrong(
    "make_sharded_step",
    cause="Each device updates with the gradient of its own rows, so the copies drift apart. "
    "Average over the devices.",
)
def keeps_its_own_gradient(mesh, model, optimiser):
    return _unchecked(mesh, model, optimiser, lambda update, loss, g: (update(g), _averaged(loss)))


@wrong(
    "make_sharded_step", cause="The loss is that of one device's rows. Average it over the devices."
)
def reports_its_own_loss(mesh, model, optimiser):
    return _unchecked(mesh, model, optimiser, lambda update, loss, g: (update(_averaged(g)), loss))


@wrong(
    "make_sharded_step",
    cause="Each device updates by itself, and the results are averaged. That differs for any "
    "optimiser that is not linear. Average before the update.",
)
def averages_the_updates(mesh, model, optimiser):
    def finish(update, loss, grads):
        return jax.tree.map(lambda leaf: _averaged(leaf).astype(leaf.dtype), (update(grads), loss))

    return _unchecked(mesh, model, optimiser, finish)


@wrong(
    "make_sharded_step",
    cause="The step is right on four devices, but not on two. Use `pmean`, or take the number "
    "from the mesh.",
)
def assumes_four_devices(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, across=lambda x, axis: jax.lax.psum(x, axis) / 4))


@wrong(
    "make_sharded_step",
    cause="The loss is divided by the number of all devices. The mesh may have fewer: use `pmean`.",
)
def counts_all_devices(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, across=lambda x, axis: jax.lax.psum(x, axis) / 8))


@wrong("make_sharded_step", cause=A_SUM_FOR_A_MEAN)
def sums_the_block(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, jnp.sum))


@wrong("make_sharded_step", cause="This is the sum of all the losses. Take their mean.")
def sums_everything(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, jnp.sum, jax.lax.psum))


@wrong(
    "make_sharded_step",
    cause="The sum is divided by the number of tokens. A window has one prediction fewer.",
)
def divides_by_the_window(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, lambda x: x.sum() / (x.size + len(x))))


@wrong("make_sharded_step", cause=NOT_NEGATED)
def step_not_negated(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, lambda losses: -losses.mean()))


@wrong("make_sharded_step", cause=OVER_THE_ALPHABET)
def step_over_the_alphabet(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=lambda x, y: ENTROPY(x, y) / x.shape[-1]))


@wrong("make_sharded_step", cause=NOT_NORMALISED)
def step_on_raw_logits(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=lambda x, y: -_picked(x, y)))


@wrong("make_sharded_step", cause=WRONG_SOFTMAX_AXIS)
def step_softmax_over_positions(mesh, model, optimiser):
    return jax.jit(
        _step(mesh, model, optimiser, entropy=lambda x, y: -_picked(jax.nn.log_softmax(x, 1), y))
    )


@wrong(
    "make_sharded_step",
    cause="The weights move uphill. Optax's updates already have their minus sign: add them, "
    "with `apply_updates`.",
)
def climbs(mesh, model, optimiser):
    return jax.jit(
        _step(
            mesh,
            model,
            optimiser,
            update=lambda o, s, g: _updated(o, s, jax.tree.map(jnp.negative, g)),
        )
    )


@wrong(
    "make_sharded_step",
    cause="The weights did not change. Return what `apply_updates` gives, and let the gradient "
    "reach them.",
)
def keeps_the_old_weights(mesh, model, optimiser):
    return jax.jit(
        _step(mesh, model, optimiser, update=lambda o, s, g: (s[0], _updated(o, s, g)[1]))
    )


@wrong(
    "make_sharded_step",
    cause="The updates came back in place of the weights. Add them to the weights, with "
    "`apply_updates`.",
)
def returns_the_updates(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, update=lambda o, s, g: o.update(g, s[1], s[0])))


@wrong(
    "make_sharded_step", cause="This is the loss after the update. Return the one from before it."
)
def loss_afterwards(mesh, model, optimiser):
    step = _step(mesh, model, optimiser)

    def twice(state, windows):
        state, _ = step(state, windows)
        return state, step(state, windows)[1]

    return jax.jit(twice)


@wrong("make_sharded_step", cause="The step returns `(loss, state)`. The state comes first.")
def loss_first(mesh, model, optimiser):
    return jax.jit(lambda *both: _step(mesh, model, optimiser)(*both)[::-1])


@wrong(
    "make_sharded_step",
    cause="The step returns three things. Return `((weights, opt_state), loss)`.",
)
def three_results(mesh, model, optimiser):
    def step(state, windows):
        state, loss = _step(mesh, model, optimiser)(state, windows)
        return *state, loss

    return jax.jit(step)


@wrong(
    "make_sharded_step",
    cause="Inputs and targets have changed places, so each position predicts the token before it.",
)
def predicts_backwards(mesh, model, optimiser):
    def losses(weights, x):
        read = partial(model, weights)
        return ENTROPY(jax.vmap(read)(x[:, 1:]), x[:, :-1])

    return _reading(mesh, optimiser, losses)


@wrong("make_sharded_step", says="reads a whole window")
def reads_the_whole_window(mesh, model, optimiser):
    def losses(weights, x):
        read = partial(model, weights)
        return ENTROPY(jax.vmap(read)(x)[:, :-1], x[:, 1:])

    return _reading(mesh, optimiser, losses)


@wrong("make_sharded_step", says="several windows as one sequence")
def joins_the_windows(mesh, model, optimiser):
    def losses(weights, x):
        read = partial(model, weights)
        return ENTROPY(read(x[:, :-1].ravel()), x[:, 1:].ravel())

    return _reading(mesh, optimiser, losses)


@wrong("make_sharded_step", says="several windows as one sequence")
def maps_over_columns(mesh, model, optimiser):
    def losses(weights, x):
        read = partial(model, weights)
        return ENTROPY(jax.vmap(read, 1, 1)(x[:, :-1]), x[:, 1:])

    return _reading(mesh, optimiser, losses)


@wrong("make_sharded_step", says="takes one sequence")
def forgets_vmap(mesh, model, optimiser):
    def losses(weights, x):
        read = partial(model, weights)
        return ENTROPY(read(x[:, :-1]), x[:, 1:])

    return _reading(mesh, optimiser, losses)


@wrong(
    "make_sharded_step",
    cause="Targets of 0 are left out of the mean, as if they were padding. 0 is a token like "
    "any other.",
)
def takes_token_zero_for_padding(mesh, model, optimiser):
    def block_loss(weights, windows):
        logits = jax.vmap(model, in_axes=(None, 0))(weights, windows[:, :-1])
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, windows[:, 1:])
        real = windows[:, 1:] != 0
        return jax.lax.psum((losses * real).sum(), "data") / jax.lax.psum(real.sum(), "data")

    whole_loss = jax.shard_map(block_loss, mesh=mesh, in_specs=(P(), P("data")), out_specs=P())

    @jax.jit
    def step(state, windows):
        weights, opt_state = state
        loss, grads = jax.value_and_grad(whole_loss)(weights, windows)
        updates, opt_state = optimiser.update(grads, opt_state, weights)
        return (optax.apply_updates(weights, updates), opt_state), loss

    return step


@wrong(
    "make_sharded_step",
    cause="The update is too small by the number of devices. The gradient of the averaged loss "
    "is an average already, so do not divide it again.",
)
def divides_the_mean_gradient_again(mesh, model, optimiser):
    def local(weights, w):
        logits = jax.vmap(model, (None, 0))(weights, w[:, :-1])
        return jax.lax.pmean(
            optax.softmax_cross_entropy_with_integer_labels(logits, w[:, 1:]).mean(), "data"
        )

    whole = jax.shard_map(local, mesh=mesh, in_specs=(P(), P("data")), out_specs=P())

    @jax.jit
    def step(state, windows):
        weights, opt_state = state
        loss, grads = jax.value_and_grad(whole)(weights, windows)
        updates, new_opt = optimiser.update(
            jax.tree.map(lambda g: g / mesh.size, grads), opt_state, weights
        )
        return (optax.apply_updates(weights, updates), new_opt), loss

    return step


@wrong("make_sharded_step", says="differs from the old one")
def changes_the_counter(mesh, model, optimiser):
    def update(optimiser, state, grads):
        weights, memory = _updated(optimiser, state, grads)
        return weights, jax.tree.map(lambda leaf: leaf.astype("float32"), memory)

    return jax.jit(_step(mesh, model, optimiser, update=update))


# held_out_loss


def _pieces(model, weights, tokens, context, stride=None, shift=1, entropy=ENTROPY):
    inputs, targets = tokens[:-1], tokens[1:] if shift else tokens[:-1]
    cuts = [slice(n, n + context) for n in range(0, len(inputs), stride or context)]
    return [np.asarray(entropy(model(weights, inputs[cut]), targets[cut])) for cut in cuts]


@right("held_out_loss")
def piece_by_piece(model, weights, tokens, context):
    return float(np.concatenate(_pieces(jax.jit(model), weights, tokens, context)).mean())


@right("held_out_loss")
def weighted_means(model, weights, tokens, context):
    pieces = _pieces(model, weights, tokens, context)
    return sum(piece.mean() * len(piece) for piece in pieces) / (len(tokens) - 1)


@wrong(
    "held_out_loss",
    cause="This is the mean of the pieces' means, so a short piece counts as much as a full one. "
    "Average over the predictions.",
)
def mean_of_pieces(model, weights, tokens, context):
    return np.mean([piece.mean() for piece in _pieces(model, weights, tokens, context)])


@wrong("held_out_loss", cause="The short last piece is left out. Its predictions count too.")
def drops_the_rest(model, weights, tokens, context):
    return np.mean([p for p in _pieces(model, weights, tokens, context) if len(p) == context])


@wrong("held_out_loss", cause="Predictions of the padding count in the mean. Leave them out.")
def scores_the_padding(model, weights, tokens, context):
    padded = jnp.pad(tokens, (0, -(len(tokens) - 1) % context))
    return np.mean(_pieces(model, weights, padded, context))


@wrong(
    "held_out_loss",
    cause="One token between each two pieces is never predicted. A piece's last target is the "
    "next piece's first input.",
)
def skips_the_borders(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, context + 1)).mean()


@wrong(
    "held_out_loss",
    cause="The sum is divided by the number of tokens. There is one prediction fewer.",
)
def divides_by_the_tokens(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context)).sum() / len(tokens)


@wrong("held_out_loss", cause="This is the sum of the losses. Take their mean.")
def total_loss(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context)).sum()


@wrong("held_out_loss", cause="This is in bits. Use the natural logarithm.")
def in_bits(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context)).mean() / np.log(2)


@wrong("held_out_loss", cause=OWN_TOKEN)
def scores_the_inputs(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, shift=0)).mean()


@wrong("held_out_loss", cause=OVERFLOW)
def loss_overflows(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_log_of_softmax)).mean()


@wrong("held_out_loss", says="into rows of `context` tokens")
def all_at_once(model, weights, tokens, context):
    return ENTROPY(model(weights, tokens[:-1]), tokens[1:]).mean()


@wrong("held_out_loss", says="costs too little")
def loss_with_a_floor(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_capped(1e-9))).mean()


@wrong(
    "held_out_loss",
    cause="The short last piece is read together with earlier tokens. The model reads each "
    "piece by itself.",
)
def fills_up_the_last_piece(model, weights, tokens, context):
    *pieces, last = _pieces(model, weights, tokens, context)
    (longer,) = _pieces(model, weights, tokens[-context - 1 :], context)
    return np.concatenate([*pieces, longer[-len(last) :]]).mean()


@wrong("held_out_loss", cause="This is the perplexity, `exp` of the loss. Return the loss itself.")
def perplexity(model, weights, tokens, context):
    return np.exp(np.concatenate(_pieces(model, weights, tokens, context)).mean())


@wrong("held_out_loss", cause=OVERFLOW)
def one_maximum_for_all(model, weights, tokens, context):
    def entropy(logits, labels):
        logits = logits - logits.max()
        return jnp.log(jnp.exp(logits).sum(-1)) - logits[jnp.arange(len(labels)), labels]

    return np.concatenate(_pieces(model, weights, tokens, context, entropy=entropy)).mean()


def _padded(model, weights, tokens, context, left=False, fill=0):
    """The losses of all pieces, padding included, and their targets."""
    spare = -(len(tokens) - 1) % context
    inputs, targets = (
        np.pad(part, (spare, 0) if left else (0, spare), constant_values=fill).reshape(-1, context)
        for part in (tokens[:-1], tokens[1:])
    )
    logits = jax.jit(jax.vmap(partial(model, weights)))(inputs)
    return np.ravel(jax.jit(ENTROPY)(logits, targets)), targets.ravel()


@right("held_out_loss")
def pads_with_minus_one(model, weights, tokens, context):
    losses, targets = _padded(model, weights, tokens, context, fill=-1)
    return jnp.mean(losses, where=targets >= 0)


@right("held_out_loss")
def whole_pieces_then_the_rest(model, weights, tokens, context):
    whole = (len(tokens) - 1) // context * context
    rows = jnp.reshape(tokens[:whole], (-1, context))
    logits = [*jax.lax.map(partial(model, weights), rows)]
    if whole < len(tokens) - 1:
        logits.append(model(weights, tokens[whole:-1]))
    return ENTROPY(jnp.concatenate(logits), tokens[1:]).mean()


@wrong("held_out_loss", cause=SKIPS_TARGET_ZERO)
def masks_target_zero(model, weights, tokens, context):
    losses, targets = _padded(model, weights, tokens, context)
    return losses[targets > 0].mean()


@wrong(
    "held_out_loss",
    cause="The padding's losses are left out of the sum, but counted in what it is divided by. "
    "Divide by `len(tokens) - 1`.",
)
def divides_by_the_padding(model, weights, tokens, context):
    losses, _ = _padded(model, weights, tokens, context)
    return losses[: len(tokens) - 1].sum() / len(losses)


@wrong("held_out_loss", cause="The padding's losses are part of the sum. Leave them out.")
def sums_the_padding(model, weights, tokens, context):
    return _padded(model, weights, tokens, context)[0].sum() / (len(tokens) - 1)


@wrong(
    "held_out_loss",
    cause="One prediction of the padding counts in the mean. There are only `len(tokens) - 1` "
    "real ones.",
)
def keeps_one_pad(model, weights, tokens, context):
    return _padded(model, weights, tokens, context)[0][: len(tokens)].mean()


@wrong(
    "held_out_loss",
    cause="The padding stands before the text, where the model reads it, and it moves the cuts. "
    "Pad at the end.",
)
def pads_on_the_left(model, weights, tokens, context):
    return _padded(model, weights, tokens, context, left=True)[0][1 - len(tokens) :].mean()


@wrong(
    "held_out_loss",
    cause="When the pieces come out even, a whole piece of padding is added and scored. Leave "
    "the padding out of the mean.",
)
def pads_a_whole_piece(model, weights, tokens, context):
    padded = np.pad(tokens, (0, context - (len(tokens) - 1) % context))
    return _padded(model, weights, padded, context)[0].mean()


@wrong("held_out_loss", cause="The last token is never predicted. The targets run to the very end.")
def misses_the_last_token(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context))[:-1].mean()


@wrong(
    "held_out_loss",
    cause="The first token of each piece is never predicted. Make the inputs and the targets "
    "before you cut.",
)
def shifts_inside_pieces(model, weights, tokens, context):
    return np.concatenate(
        [piece[: context - 1] for piece in _pieces(model, weights, tokens, context)]
    ).mean()


@wrong(
    "held_out_loss",
    cause="The pieces hold `context - 1` tokens. The model reads `context` at a time.",
)
def short_pieces(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, max(context - 1, 1))).mean()


@wrong(
    "held_out_loss",
    cause="The pieces overlap, so tokens are predicted more than once. Each piece starts "
    "`context` after the one before.",
)
def overlapping_pieces(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, 1)).mean()


@wrong(
    "held_out_loss",
    cause="Each token is predicted from the `context` tokens before it. Cut the text into "
    "pieces that do not overlap, and read each by itself.",
)
def sliding_window(model, weights, tokens, context):
    rows = [model(weights, tokens[max(0, n - context) : n])[-1] for n in range(1, len(tokens))]
    return ENTROPY(jnp.stack(rows), tokens[1:]).mean()


@wrong(
    "held_out_loss",
    cause="The sum is divided by the number of pieces. Divide by the number of predictions.",
)
def divides_by_the_pieces(model, weights, tokens, context):
    return np.mean([piece.sum() for piece in _pieces(model, weights, tokens, context)])


@wrong(
    "held_out_loss",
    cause="The pieces' means are summed, and divided by the number of predictions. Sum the "
    "losses themselves.",
)
def means_over_predictions(model, weights, tokens, context):
    return sum(p.mean() for p in _pieces(model, weights, tokens, context)) / (len(tokens) - 1)


@wrong("held_out_loss", cause="Only the last piece counts. Add up the losses of all pieces.")
def last_piece_only(model, weights, tokens, context):
    return _pieces(model, weights, tokens, context)[-1].mean()


@wrong(
    "held_out_loss",
    cause="Only the last position of each piece is scored. Every position predicts its next token.",
)
def last_positions_only(model, weights, tokens, context):
    return np.mean([piece[-1] for piece in _pieces(model, weights, tokens, context)])


@wrong("held_out_loss", cause=NOT_NEGATED)
def loss_not_negated(model, weights, tokens, context):
    return np.concatenate(
        _pieces(model, weights, tokens, context, entropy=lambda x, y: -ENTROPY(x, y))
    ).mean()


@wrong("held_out_loss", cause=OVER_THE_ALPHABET)
def loss_over_the_alphabet(model, weights, tokens, context):
    return np.concatenate(
        _pieces(model, weights, tokens, context, entropy=lambda x, y: ENTROPY(x, y) / x.shape[-1])
    ).mean()


@wrong("held_out_loss", cause=NOT_NORMALISED)
def loss_on_raw_logits(model, weights, tokens, context):
    return np.concatenate(
        _pieces(model, weights, tokens, context, entropy=lambda x, y: -_picked(x, y))
    ).mean()


@wrong("held_out_loss", cause=SOFTMAX_TWICE)
def loss_softmax_first(model, weights, tokens, context):
    return np.concatenate(
        _pieces(model, weights, tokens, context, entropy=lambda x, y: ENTROPY(jax.nn.softmax(x), y))
    ).mean()


@wrong("held_out_loss", cause=WRONG_SOFTMAX_AXIS)
def loss_softmax_over_positions(model, weights, tokens, context):
    return np.concatenate(
        _pieces(
            model,
            weights,
            tokens,
            context,
            entropy=lambda x, y: -_picked(jax.nn.log_softmax(x, 0), y),
        )
    ).mean()


@wrong(
    "held_out_loss",
    cause="Every position is scored on all of its piece's targets, as with `[:, targets]`. Pick "
    "one entry from each row.",
)
def every_row_with_every_target(model, weights, tokens, context):
    return np.concatenate(
        _pieces(
            model,
            weights,
            tokens,
            context,
            entropy=lambda x, y: -jax.nn.log_softmax(x)[:, y].mean(1),
        )
    ).mean()


@wrong("held_out_loss", cause=OVERFLOW)
def loss_is_nan(model, weights, tokens, context):
    return np.concatenate(
        _pieces(
            model,
            weights,
            tokens,
            context,
            entropy=lambda x, y: (
                -(jax.nn.one_hot(y, x.shape[-1]) * jnp.log(jax.nn.softmax(x))).sum(-1)
            ),
        )
    ).mean()


BATCH_MEANS = (
    "This is a mean of the batches' means, so a small last batch counts as much as a full one. "
    "Average over the predictions."
)


@wrong("held_out_loss", cause=BATCH_MEANS)
def batches_of_32(model, weights, tokens, context):
    losses = _padded(model, weights, tokens, context)[0][: len(tokens) - 1]
    return np.mean(
        [losses[n : n + 32 * context].mean() for n in range(0, len(losses), 32 * context)]
    )


@wrong("held_out_loss", cause=BATCH_MEANS)
def batches_of_64(model, weights, tokens, context):
    losses = _padded(model, weights, tokens, context)[0][: len(tokens) - 1]
    return np.mean(
        [losses[n : n + 64 * context].mean() for n in range(0, len(losses), 64 * context)]
    )


@wrong("held_out_loss", says="takes one piece")
def all_pieces_at_once(model, weights, tokens, context):
    return ENTROPY(
        model(weights, tokens[:-1].reshape(-1, context)), tokens[1:].reshape(-1, context)
    ).mean()


@wrong(
    "held_out_loss",
    cause="With no padding the mean is NaN: nothing is left to average. `losses[:-0]` is empty,"
    " so count from the front.",
)
def cuts_off_no_padding(model, weights, tokens, context):
    tokens = jnp.asarray(tokens)
    n = len(tokens) - 1
    extra = -n % context
    inputs = jnp.pad(tokens[:-1], (0, extra)).reshape(-1, context)
    targets = jnp.pad(tokens[1:], (0, extra)).reshape(-1, context)
    logits = jax.vmap(model, in_axes=(None, 0))(weights, inputs)
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, targets).reshape(-1)
    return losses[:-extra].mean()


@wrong(
    "held_out_loss",
    cause="The pieces are made nearly equal in length, as by `array_split`. Each has `context` "
    "predictions, and only the last may be shorter.",
)
def cuts_equal_pieces(model, weights, tokens, context):
    tokens = np.asarray(tokens)
    pieces = -(-(len(tokens) - 1) // context)
    run = jax.jit(model)
    logits = jnp.concatenate(
        [run(weights, jnp.asarray(p)) for p in np.array_split(tokens[:-1], pieces)]
    )
    return optax.softmax_cross_entropy_with_integer_labels(logits, jnp.asarray(tokens[1:])).mean()


@wrong(
    "held_out_loss",
    cause="The padding of the last piece stands before its tokens, where the model reads it. "
    "Pad at the end.",
)
def pads_the_last_piece_in_front(model, weights, tokens, context):
    tokens = jnp.asarray(tokens)
    n = len(tokens) - 1
    extra = -n % context
    x = jnp.insert(tokens[:-1], n - n % context, jnp.zeros(extra, jnp.int32)).reshape(-1, context)
    y = jnp.insert(tokens[1:], n - n % context, jnp.zeros(extra, jnp.int32)).reshape(-1, context)
    logits = jax.vmap(model, (None, 0))(weights, x)
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, y).ravel()
    return np.delete(np.asarray(losses), np.arange(extra) + n - n % context).mean()


@wrong("held_out_loss", says="no short last piece to read")
def reads_an_empty_piece(model, weights, tokens, context):
    rows = [model(weights, tokens[:-1][n : n + context]) for n in range(0, len(tokens), context)]
    return ENTROPY(jnp.concatenate(rows), tokens[1:]).mean()


# run_training


def _put_back(leaves, state):
    placed = [
        jax.device_put(x, like.sharding)
        for x, like in zip(leaves, jax.tree.leaves(state), strict=True)
    ]
    return jax.tree.unflatten(jax.tree.structure(state), placed)


def _loop(
    step,
    next_batch,
    state,
    key,
    steps,
    folder,
    every,
    restore=_put_back,
    order=int,
    resume=lambda done: done,
    due=None,
    key_of=None,
    saved=lambda before, after: after,
):
    Path(folder).mkdir(parents=True, exist_ok=True)
    start, losses = 0, []
    if names := os.listdir(folder):
        latest = max(names, key=order)
        state = restore(pickle.loads(Path(folder, latest).read_bytes()), state)
        start = resume(int(latest))
    for i in range(start, steps):
        own = key_of(i, start) if key_of else jax.random.fold_in(key, i)
        before = state
        state, loss = step(state, next_batch(own))
        losses.append(loss.item())
        if due(i + 1) if due else (i + 1) % every == 0 or i + 1 == steps:
            Path(folder, str(i + 1)).write_bytes(
                pickle.dumps(jax.device_get(jax.tree.leaves(saved(before, state))))
            )
    return state, losses


@right("run_training")
def with_pickle(*arguments):
    return _loop(*arguments)


@right("run_training")
def waits_only_at_the_end(step, next_batch, state, key, steps, folder, every):
    manager, losses = ocp.CheckpointManager(folder), []
    last = manager.latest_step()
    if last is not None:
        state = manager.restore(last, args=ocp.args.StandardRestore(state))
    for i in range(0 if last is None else last + 1, steps):
        state, loss = step(state, next_batch(jax.random.fold_in(key, i)))
        losses.append(float(loss))
        if i % every == every - 1 or i == steps - 1:
            manager.save(i, args=ocp.args.StandardSave(state))
    manager.close()
    return state, losses


@wrong(
    "run_training",
    cause="The last saved step is taken a second time after the restart. Go on with the step "
    "after it.",
)
def repeats_a_step(*arguments):
    return _loop(*arguments, resume=lambda done: done - 1)


@wrong(
    "run_training",
    cause="One step is left out after the restart. With `n` steps done, the next one has the "
    "number `n`.",
)
def skips_a_step(*arguments):
    return _loop(*arguments, resume=lambda done: done + 1)


@wrong(
    "run_training",
    cause="The state is restored, but all the steps are then taken again. Go on from the number "
    "of steps done.",
)
def counts_from_zero(*arguments):
    return _loop(*arguments, resume=lambda done: 0)


@wrong(
    "run_training",
    cause="The count goes on from the checkpoint, but the state starts afresh. Keep what the "
    "restore returns.",
)
def drops_what_it_loads(*arguments):
    return _loop(*arguments, restore=lambda leaves, state: state)


@wrong(
    "run_training",
    cause="The run started again from the beginning. No checkpoint was saved before the break, or "
    "none is looked for.",
)
def saves_only_at_the_end(step, next_batch, state, key, steps, folder, every):
    return _loop(step, next_batch, state, key, steps, folder, steps)


@wrong(
    "run_training",
    cause="The end of the run is not saved, unless it falls on a multiple of `every`.",
)
def no_last_save(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step, next_batch, state, key, steps, folder, every, due=lambda done: done % every == 0
    )


SAVES_AFTER_SEVEN = (
    "There was a checkpoint after 7 steps, where `every` is 3. Save when the number of steps "
    "done, `i + 1`, is a multiple of `every`: not at other steps, and not after an error."
)


@wrong("run_training", cause=SAVES_AFTER_SEVEN)
def saves_one_late(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step,
        next_batch,
        state,
        key,
        steps,
        folder,
        every,
        due=lambda done: done % every == 1 or done == steps,
    )


@wrong(
    "run_training",
    cause="After the restart, the batches begin again from the first. A step's key comes from its "
    "number in the whole run.",
)
def batches_start_again(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step,
        next_batch,
        state,
        key,
        steps,
        folder,
        every,
        key_of=lambda i, start: jax.random.fold_in(key, i - start),
    )


@wrong(
    "run_training", cause="The steps' keys are numbered from 1. The first step has the number 0."
)
def numbers_from_one(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step,
        next_batch,
        state,
        key,
        steps,
        folder,
        every,
        key_of=lambda i, start: jax.random.fold_in(key, i + 1),
    )


@wrong("run_training", says="leave that one as it is")
def one_key_for_all(step, next_batch, state, key, steps, folder, every):
    return _loop(step, next_batch, state, key, steps, folder, every, key_of=lambda i, start: key)


@wrong(
    "run_training",
    cause='An older checkpoint was taken for the latest. As text, "5" sorts after "10": compare '
    "the numbers.",
)
def sorts_as_text(*arguments):
    return _loop(*arguments, order=str)


@wrong("run_training", says="lies on one device")
def restores_to_one_device(*arguments):
    return _loop(
        *arguments,
        restore=lambda leaves, state: jax.tree.unflatten(
            jax.tree.structure(state), jax.device_put(leaves)
        ),
    )


@wrong(
    "run_training",
    cause="The steps between checkpoints are counted from where this call began. Test the "
    "number of steps done in the whole run.",
)
def counts_within_the_call(step, next_batch, state, key, steps, folder, every):
    taken = []

    def due(done):
        taken.append(done)
        return len(taken) % every == 0 or done == steps

    return _loop(step, next_batch, state, key, steps, folder, every, due=due)


def _with_orbax(
    step,
    next_batch,
    state,
    key,
    steps,
    folder,
    every,
    offset=0,
    target=True,
    waits=True,
    due=None,
    found=lambda number: number is not None,
    **options,
):
    """A checkpoint's number is the steps done, plus `offset`."""
    manager = ocp.CheckpointManager(folder, options=ocp.CheckpointManagerOptions(**options))
    start, losses = 0, []
    if found(latest := manager.latest_step()):
        state = manager.restore(latest, args=ocp.args.StandardRestore(state if target else None))
        start = latest - offset
    for i in range(start, steps):
        state, loss = step(state, next_batch(jax.random.fold_in(key, i)))
        losses.append(float(loss))
        if due(i) if due else (i + 1) % every == 0 or i + 1 == steps:
            manager.save(i + 1 + offset, args=ocp.args.StandardSave(state))
    if waits:
        manager.close()
    return state, losses


@right("run_training")
def a_folder_for_each_checkpoint(step, next_batch, state, key, steps, folder, every):
    start, losses = max((int(path.name) for path in Path(folder).glob("*")), default=0), []
    with ocp.StandardCheckpointer() as checkpointer:
        if start:
            state = checkpointer.restore(Path(folder, str(start)), state)
        for done in range(start + 1, steps + 1):
            state, loss = step(state, next_batch(jax.random.fold_in(key, done - 1)))
            losses.append(float(loss))
            if done % every == 0 or done == steps:
                checkpointer.save(Path(folder, str(done)), state)
    return state, losses


@wrong("run_training", says="Orbax saves in the background")
def does_not_wait(*arguments):
    return _with_orbax(*arguments, waits=False)


@wrong(
    "run_training",
    cause="The restored state has lists and dicts in place of its own containers. Give the "
    "restore the `state` that was passed in, as its target.",
)
def restores_without_a_target(*arguments):
    return _with_orbax(*arguments, target=False)


@wrong(
    "run_training",
    cause="A checkpoint with the number 0 is taken for no checkpoint. Test it with `is not None`.",
)
def takes_zero_for_none(*arguments):
    return _with_orbax(*arguments, offset=-1, found=bool)


@wrong("run_training", cause=SAVES_AFTER_SEVEN)
def saves_at_every_step(step, next_batch, state, key, steps, folder, every):
    return _loop(step, next_batch, state, key, steps, folder, 1)


@wrong(
    "run_training",
    cause="The checkpoints come one step before the multiples of `every`. After step `i`, the "
    "number of steps done is `i + 1`.",
)
def saves_one_early(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step,
        next_batch,
        state,
        key,
        steps,
        folder,
        every,
        due=lambda done: (done + 1) % every == 0 or done == steps,
    )


@wrong(
    "run_training",
    cause="An older checkpoint was taken for the latest. Go on from the one with the most steps "
    "done.",
)
def takes_the_oldest(*arguments):
    return _loop(*arguments, order=lambda name: -int(name))


@wrong(
    "run_training",
    cause="The run takes one step too many. The last one has the number `steps - 1`.",
)
def one_step_too_many(step, next_batch, state, key, steps, folder, every):
    return _loop(step, next_batch, state, key, steps + 1, folder, every)


@wrong("run_training", cause="The run ends one step early. It takes the steps 0 to `steps - 1`.")
def one_step_too_few(step, next_batch, state, key, steps, folder, every):
    return _loop(step, next_batch, state, key, steps - 1, folder, every)


@wrong(
    "run_training",
    cause="After a restart, `steps` more steps are taken. `steps` counts the whole run.",
)
def steps_on_top(step, next_batch, state, key, steps, folder, every):
    done = max((int(path.name) for path in Path(folder).glob("*")), default=0)
    return _loop(step, next_batch, state, key, done + steps, folder, every)


@wrong(
    "run_training",
    cause="The state that `step` returns is not kept. Hand it to the next step, and return the "
    "last one.",
)
def keeps_the_first_state(step, next_batch, state, key, steps, folder, every):
    return _loop(
        lambda state, batch: (state, step(state, batch)[1]),
        next_batch,
        state,
        key,
        steps,
        folder,
        every,
    )


@wrong("run_training", says="Start each call with an empty list")
def returns_earlier_losses(step, next_batch, state, key, steps, folder, every):
    earlier = Path(folder, "losses")
    losses = pickle.loads(earlier.read_bytes()) if earlier.exists() else []

    def noting(state, batch):
        state, loss = step(state, batch)
        losses.append(float(loss))
        if len(losses) % every == 0:
            earlier.write_bytes(pickle.dumps(losses))
        return state, loss

    return _loop(noting, next_batch, state, key, steps, f"{folder}/states", every)[0], losses


@wrong("run_training", cause="`losses` is an array. Return a list of Python floats.")
def losses_as_an_array(*arguments):
    state, losses = _loop(*arguments)
    return state, np.float32(losses)


@wrong("run_training", says="Append `float(loss)`")
def losses_stay_arrays(*arguments):
    state, losses = _loop(*arguments)
    return state, [jnp.float32(loss) for loss in losses]


@wrong("run_training", says="must pass through")
def swallows_the_error(step, next_batch, state, key, steps, folder, every):
    try:
        return _loop(step, next_batch, state, key, steps, folder, every)
    except Exception:
        return state, []


@wrong("run_training", says="with no `jit`")
def jits_the_step(step, next_batch, state, key, steps, folder, every):
    return _loop(jax.jit(step), next_batch, state, key, steps, folder, every)


@wrong(
    "run_training",
    cause="`folder` may not exist yet. Make it first, with `os.makedirs(folder, exist_ok=True)`.",
)
def no_folder(step, next_batch, state, key, steps, folder, every):
    os.listdir(folder)
    return _loop(step, next_batch, state, key, steps, folder, every)


@wrong("run_training", cause="`folder` may exist already. Make it with `exist_ok=True`.")
def makes_the_folder_again(step, next_batch, state, key, steps, folder, every):
    os.makedirs(folder)
    return _loop(step, next_batch, state, key, steps, folder, every)


@wrong(
    "run_training",
    cause="The checkpoint holds the state from before the last step that it counts. Save the "
    "state that `step` returned.",
)
def saves_the_state_before(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step, next_batch, state, key, steps, folder, every, saved=lambda before, after: before
    )


@wrong(
    "run_training",
    cause="Checkpoints are saved when `i` is a multiple of `every`, and that step is taken "
    "again after the restart. Count the steps done, `i + 1`.",
)
def numbers_by_i(step, next_batch, state, key, steps, folder, every):
    return _loop(
        step,
        next_batch,
        state,
        key,
        steps,
        folder,
        every,
        due=lambda done: done % every == 1 or done == steps,
        resume=lambda done: done - 1,
    )


@wrong("run_training", says="only if nothing was saved before")
def leaves_the_last_save_to_orbax(step, next_batch, state, key, steps, folder, every):
    import orbax.checkpoint as ocp

    options = ocp.CheckpointManagerOptions(save_interval_steps=every)
    with ocp.CheckpointManager(folder, options=options) as manager:
        start = manager.latest_step() or 0
        if start:
            state = manager.restore(start, args=ocp.args.StandardRestore(state))
        losses = []
        for i in range(start, steps):
            state, loss = step(state, next_batch(jax.random.fold_in(key, i)))
            losses.append(float(loss))
            if (i + 1) % every == 0 or i + 1 == steps:
                manager.save(i + 1, args=ocp.args.StandardSave(state))
    return state, losses


@wrong(
    "run_training",
    cause="A finished run takes its last step again, from the state after it. Number each "
    "checkpoint by the steps that are done, the last one too.",
)
def numbers_the_last_save_by_its_index(step, next_batch, state, key, steps, folder, every):
    import os
    import pickle

    os.makedirs(folder, exist_ok=True)
    found = [int(name[:-4]) for name in os.listdir(folder) if name.endswith(".pkl")]
    start = max(found, default=0)
    if found:
        with open(f"{folder}/{start}.pkl", "rb") as file:
            saved = pickle.load(file)
        state = jax.tree.map(lambda old, new: jax.device_put(new, old.sharding), state, saved)
    losses = []
    for i in range(start, steps):
        state, loss = step(state, next_batch(jax.random.fold_in(key, i)))
        losses.append(float(loss))
        if (i + 1) % every == 0:
            with open(f"{folder}/{i + 1}.pkl", "wb") as file:
                pickle.dump(jax.device_get(state), file)
    if losses and steps % every:
        with open(f"{folder}/{i}.pkl", "wb") as file:
            pickle.dump(jax.device_get(state), file)
    return state, losses


@wrong(
    "run_training",
    cause="A run that is already over returns the state that was passed in. Restore the "
    "checkpoint first, even if no step is left.",
)
def returns_the_given_state_when_done(step, next_batch, state, key, steps, folder, every):
    import os
    import pickle

    os.makedirs(folder, exist_ok=True)
    found = [n for n in os.listdir(folder) if n.isdigit()]
    done = 0
    if found:
        done = max(map(int, found))
        if done == steps:
            return state, []
        with open(f"{folder}/{done}", "rb") as file:
            saved = pickle.load(file)
        leaves, shape = jax.tree.flatten(state)
        state = shape.unflatten(
            [jax.device_put(s, a.sharding) for s, a in zip(saved, leaves, strict=True)]
        )
    losses = []
    for i in range(done, steps):
        state, loss = step(state, next_batch(jax.random.fold_in(key, i)))
        losses.append(float(loss))
        if (i + 1) % every == 0 or i + 1 == steps:
            with open(f"{folder}/partial", "wb") as file:
                pickle.dump(jax.device_get(jax.tree.leaves(state)), file)
            os.replace(f"{folder}/partial", f"{folder}/{i + 1}")
    return state, losses


@wrong("run_training", says="is not a JAX array")
def restores_to_numpy(*arguments):
    return _loop(
        *arguments, restore=lambda leaves, state: jax.tree.structure(state).unflatten(leaves)
    )


# write_tokens


def _categorical(key, i, logits, temperature):
    return jax.random.categorical(jax.random.fold_in(key, i), logits / temperature)


def _one_token(
    weights,
    heads,
    caches,
    token,
    i,
    sees=jnp.less_equal,
    divisor=None,
    place=None,
    keeps=True,
    row=None,
    stale=False,
    shared=False,
    norm=_rms,
    last=_rms,
    act=jax.nn.relu,
):
    x = weights["embedding"][token] + weights["positions"][i if place is None else place(i)]
    new, at = [], i if row is None else row(i)
    for block, old in zip(weights["blocks"], caches, strict=True):
        old = (new or caches)[-1] if shared else old
        h = norm(x, block["attention_gain"])
        new.append((old[0].at[at].set(h @ block["key"]), old[1].at[at].set(h @ block["value"])))
        keys, values = old if stale else new[-1]
        q, k, v = (a.reshape(len(a), heads, -1) for a in ((h @ block["query"])[None], keys, values))
        visible = sees(jnp.arange(len(keys)), i)[None, None, None]
        mixed = jax.nn.dot_product_attention(q, k, v, mask=visible, scale=divisor and 1 / divisor)
        x = x + mixed.ravel() @ block["out"]
        x = x + act(norm(x, block["mlp_gain"]) @ block["up"]) @ block["down"]
    return new if keeps else caches, weights["embedding"] @ last(x, weights["final_gain"])


def _written(
    key,
    weights,
    heads,
    prompt,
    count,
    temperature,
    draw=_categorical,
    fills=True,
    twice=False,
    feeds_back=True,
    late=False,
    **options,
):
    feed = partial(_one_token, weights, heads, **options)
    caches = [(jnp.zeros_like(weights["positions"]),) * 2 for _ in weights["blocks"]]
    start = len(prompt) - 1 + twice
    for i in range(start if fills else 0):
        caches, _ = feed(caches, prompt[i], i)

    def turn(carry, i):
        caches, logits = feed(*carry, i)
        token = draw(key, i, logits, temperature)
        return (caches, token if feeds_back else carry[1]), carry[1] if late else token

    _, new = jax.lax.scan(turn, (caches, prompt[-1]), start + jnp.arange(count))
    return jnp.concatenate([prompt, new])


@right("write_tokens")
def prompt_first(*arguments):
    return _written(*arguments)


@right("write_tokens")
def by_fori_loop(key, weights, heads, prompt, count, temperature):
    def turn(i, carry):
        key, caches, tokens = carry
        key, own = jax.random.split(key)
        caches, logits = _one_token(weights, heads, caches, tokens[i], i)
        drawn = jnp.argmax(logits / temperature + jax.random.gumbel(own, logits.shape))
        return key, caches, tokens.at[i + 1].add(drawn * (i + 1 >= len(prompt)))

    caches = [(jnp.zeros_like(weights["positions"]),) * 2 for _ in weights["blocks"]]
    return jax.lax.fori_loop(
        0, len(prompt) + count - 1, turn, (key, caches, jnp.pad(prompt, (0, count)))
    )[2]


@wrong(
    "write_tokens",
    cause="The empty rows of the cache take part in the attention. Mask the positions after the "
    "current one.",
)
def sees_empty_rows(*arguments):
    return _written(*arguments, sees=lambda rows, i: rows >= 0)


@wrong(
    "write_tokens",
    cause="A token does not attend to itself. The mask must let the current position through.",
)
def blind_to_itself(*arguments):
    return _written(*arguments, sees=jnp.less)


ONLY_ITS_OWN_ROW = (
    "A token finds only its own key and value in the cache. Write them to the row of the current "
    "position, and carry the changed cache on."
)


@wrong("write_tokens", cause=ONLY_ITS_OWN_ROW)
def loses_the_cache(*arguments):
    return _written(*arguments, keeps=False)


@wrong(
    "write_tokens",
    cause="Only the prompt's last token reaches the cache. All of the prompt must go through the "
    "model.",
)
def skips_the_prompt(*arguments):
    return _written(*arguments, fills=False)


@wrong(
    "write_tokens",
    cause='Every token gets row 0 of "positions". A single token still needs the row of its place '
    "in the text.",
)
def always_position_zero(*arguments):
    return _written(*arguments, place=lambda i: 0)


@wrong("write_tokens", cause='Each token gets the next position\'s row of "positions".')
def position_ahead(*arguments):
    return _written(*arguments, place=lambda i: i + 1)


@wrong("write_tokens", cause=NO_SCALE)
def writes_unscaled(*arguments):
    return _written(*arguments, divisor=1)


@wrong("write_tokens", cause="Only the new tokens came back. Put the prompt before them.")
def without_the_prompt(key, weights, heads, prompt, count, temperature):
    return _written(key, weights, heads, prompt, count, temperature)[len(prompt) :]


@wrong(
    "write_tokens",
    cause="The draws follow the logits at temperature 1. Divide the logits by `temperature`, "
    "before any softmax or noise.",
)
def ignores_the_temperature(*arguments):
    return _written(*arguments, draw=lambda key, i, logits, t: _categorical(key, i, logits, 1))


@wrong("write_tokens", cause=TOO_EVEN)
def times_the_temperature(*arguments):
    return _written(*arguments, draw=lambda key, i, logits, t: _categorical(key, i, logits, 1 / t))


@wrong("write_tokens", cause=TOO_EVEN)
def draws_from_probabilities(*arguments):
    return _written(
        *arguments, draw=lambda key, i, x, t: _categorical(key, i, jax.nn.softmax(x / t), 1)
    )


@wrong("write_tokens", says="it is the `argmax`")
def always_the_likeliest(*arguments):
    return _written(*arguments, draw=lambda key, i, logits, temperature: logits.argmax())


@wrong("write_tokens", says="share a key")
def one_key_throughout(*arguments):
    return _written(*arguments, draw=lambda key, i, logits, t: _categorical(key, 0, logits, t))


@wrong("write_tokens", says="go through the layers again")
def no_cache(key, weights, heads, prompt, count, temperature):
    def turn(i, tokens):
        return tokens.at[i].set(
            _categorical(key, i, _model(weights, tokens, heads)[i - 1], temperature)
        )

    return jax.lax.fori_loop(len(prompt), len(prompt) + count, turn, jnp.pad(prompt, (0, count)))


@wrong("write_tokens", says="raised by a floor")
def floors_the_temperature(*arguments):
    return _written(
        *arguments, draw=lambda key, i, x, t: _categorical(key, i, x, jnp.maximum(t, 1e-6))
    )


@wrong("write_tokens", cause=WRONG_NOISE)
def normal_noise(*arguments):
    def draw(key, i, logits, t):
        return jnp.argmax(logits / t + jax.random.normal(jax.random.fold_in(key, i), logits.shape))

    return _written(*arguments, draw=draw)


@wrong(
    "write_tokens",
    cause="A 0 in the prompt is taken for a free place, and overwritten. Go by the prompt's "
    "length.",
)
def overwrites_zeros(key, weights, heads, prompt, count, temperature):
    def turn(i, carry):
        caches, tokens = carry
        caches, logits = _one_token(weights, heads, caches, tokens[i], i)
        drawn = _categorical(key, i, logits, temperature)
        return caches, tokens.at[i + 1].add(drawn * (tokens[i + 1] == 0))

    caches = [(jnp.zeros_like(weights["positions"]),) * 2 for _ in weights["blocks"]]
    first = caches, jnp.pad(prompt, (0, count))
    return jax.lax.fori_loop(0, len(prompt) + count - 1, turn, first)[1]


@right("write_tokens")
def by_choice(*arguments):
    def draw(key, i, logits, t):
        return jax.random.choice(
            jax.random.fold_in(key, i), len(logits), p=jax.nn.softmax(logits / t)
        )

    return _written(*arguments, draw=draw)


@wrong("write_tokens", cause='Each token gets the row of "positions" before its own.')
def position_behind(*arguments):
    return _written(*arguments, place=lambda i: i - 1)


@wrong(
    "write_tokens",
    cause='The new tokens get the next position\'s row of "positions". The first new token '
    "stands at `len(prompt)`.",
)
def new_positions_ahead(key, weights, heads, prompt, count, temperature):
    return _written(
        key, weights, heads, prompt, count, temperature, place=lambda i: i + (i >= len(prompt))
    )


@wrong(
    "write_tokens",
    cause='The rows of "positions" start again from 0 after the prompt. Count from the start of '
    "the whole text.",
)
def positions_start_again(key, weights, heads, prompt, count, temperature):
    return _written(
        key,
        weights,
        heads,
        prompt,
        count,
        temperature,
        place=lambda i: jnp.where(i < len(prompt), i, i - len(prompt)),
    )


@wrong("write_tokens", cause=NO_POSITIONS)
def writes_without_positions(key, weights, *rest):
    return _written(key, weights | {"positions": 0 * weights["positions"]}, *rest)


@wrong(
    "write_tokens",
    cause="The mask lets one empty row of the cache through. It must end at the current position.",
)
def sees_one_empty_row(*arguments):
    return _written(*arguments, sees=lambda rows, i: rows <= i + 1)


@wrong(
    "write_tokens",
    cause="The attention reads the cache from before this token's key and value were written. "
    "Write them first.",
)
def reads_before_writing(*arguments):
    return _written(*arguments, stale=True)


@wrong(
    "write_tokens",
    cause="The blocks share one cache, and overwrite each other's keys and values. Each needs "
    "its own.",
)
def one_cache_for_all_blocks(*arguments):
    return _written(*arguments, shared=True)


@wrong("write_tokens", cause=ONLY_ITS_OWN_ROW)
def always_row_zero(*arguments):
    return _written(*arguments, row=lambda i: 0)


@wrong(
    "write_tokens",
    cause="The prompt's last token goes through the model twice. Its logits from the first time "
    "give the first new token.",
)
def feeds_the_last_twice(*arguments):
    return _written(*arguments, twice=True)


@wrong(
    "write_tokens",
    cause="The model reads the prompt's last token at every turn. Carry the token just drawn "
    "into the next turn.",
)
def never_feeds_back(*arguments):
    return _written(*arguments, feeds_back=False)


@wrong("write_tokens", says="not the one that it reads")
def collects_the_inputs(*arguments):
    return _written(*arguments, late=True)


@wrong(
    "write_tokens",
    cause="Drawn tokens replace the prompt's own. Keep the prompt's token for as long as there "
    "is one.",
)
def overwrites_the_prompt(key, weights, heads, prompt, count, temperature):
    return _written(key, weights, heads, prompt[:1], count + len(prompt) - 1, temperature)


@wrong(
    "write_tokens",
    cause="The result is one token short. It holds the prompt and `count` new tokens.",
)
def one_token_short(*arguments):
    return _written(*arguments)[:-1]


@wrong(
    "write_tokens",
    cause="The result is one token too long. It holds the prompt and `count` new tokens.",
)
def one_token_over(key, weights, heads, prompt, count, temperature):
    return _written(key, weights, heads, prompt, count + 1, temperature)


@wrong(
    "write_tokens",
    cause="The tokens are floats. An array from `jnp.zeros` needs the dtype `int32`.",
)
def float_tokens(*arguments):
    return _written(*arguments).astype("float32")


@wrong("write_tokens", cause=WRONG_SCALE)
def writes_scaled_by_the_width(*arguments):
    return _written(*arguments, divisor=len(arguments[1]["final_gain"]) ** 0.5)


@wrong(
    "write_tokens", cause="The attention has a single head. Split the columns into `heads` groups."
)
def writes_with_one_head(key, weights, heads, *rest):
    return _written(key, weights, 1, *rest)


@wrong("write_tokens", cause="The MLP uses GELU. This model has ReLU.")
def writes_with_gelu(*arguments):
    return _written(*arguments, act=jax.nn.gelu)


@wrong("write_tokens", cause='The MLP\'s norm uses "attention_gain". It has a gain of its own.')
def writes_with_one_gain(key, weights, *rest):
    return _written(key, _each_block(weights, lambda b: {"mlp_gain": b["attention_gain"]}), *rest)


@wrong("write_tokens", cause="The last norm, before the logits, is missing.")
def writes_without_the_last_norm(*arguments):
    return _written(*arguments, last=lambda x, gain: x)


@wrong("write_tokens", cause=WRONG_NOISE)
def divides_twice(*arguments):
    return _written(*arguments, draw=lambda key, i, x, t: _categorical(key, i, x / t, t))


@wrong("write_tokens", cause=TOO_EVEN)
def softmax_then_temperature(*arguments):
    return _written(
        *arguments, draw=lambda key, i, x, t: _categorical(key, i, jax.nn.softmax(x), t)
    )


@wrong(
    "write_tokens",
    cause="With a tiny temperature, `exp` overflows or a probability rounds to zero. Give "
    "`categorical` the scaled logits themselves.",
)
def exponentiates(*arguments):
    def draw(key, i, logits, t):
        shares = jnp.exp(logits / t)
        return jax.random.choice(jax.random.fold_in(key, i), len(logits), p=shares / shares.sum())

    return _written(*arguments, draw=draw)


@wrong("write_tokens", says="keeps its 0")
def stops_one_early(key, weights, heads, prompt, count, temperature):
    return jnp.pad(_written(key, weights, heads, prompt, count - 1, temperature), (0, 1))


@wrong("write_tokens", says="it is the `argmax`")
def first_from_the_argmax(key, weights, heads, prompt, count, temperature):
    def draw(key, i, logits, t):
        return jnp.where(i < len(prompt), logits.argmax(), _categorical(key, i, logits, t))

    return _written(key, weights, heads, prompt, count, temperature, draw=draw)


@wrong("write_tokens", says="share a key")
def first_two_share_a_key(key, weights, heads, prompt, count, temperature):
    return _written(
        key,
        weights,
        heads,
        prompt,
        count,
        temperature,
        draw=lambda key, i, x, t: _categorical(key, jnp.maximum(i, len(prompt)), x, t),
    )


@wrong("write_tokens", says="share a key")
def key_from_the_token(key, weights, heads, prompt, count, temperature):
    def turn(i, carry):
        caches, tokens = carry
        caches, logits = _one_token(weights, heads, caches, tokens[i], i)
        drawn = _categorical(key, tokens[i], logits, temperature)
        return caches, tokens.at[i + 1].add(drawn * (i + 1 >= len(prompt)))

    caches = [(jnp.zeros_like(weights["positions"]),) * 2 for _ in weights["blocks"]]
    first = caches, jnp.pad(prompt, (0, count))
    return jax.lax.fori_loop(0, len(prompt) + count - 1, turn, first)[1]


@wrong("write_tokens", says="Only the likeliest tokens can be drawn")
def likeliest_ten(*arguments):
    def draw(key, i, logits, t):
        best, tokens = jax.lax.top_k(logits, 10)
        return tokens[_categorical(key, i, best, t)]

    return _written(*arguments, draw=draw)


@wrong(
    "write_tokens",
    cause="At a tiny temperature the chances are lost, as when probabilities are raised to `1 /"
    " temperature` and all round to 0. Divide the logits, and use "
    "`jax.random.categorical`.",
)
def raises_probabilities(key, weights, heads, prompt, count, temperature):
    def norm(x, gain):
        return gain * x / jnp.sqrt((x**2).mean(-1, keepdims=True) + 1e-6)

    n, total = len(prompt), len(prompt) + count
    d = weights["embedding"].shape[1] // heads

    def step(carry, t):
        tokens, cache = carry
        x = weights["embedding"][tokens[t]] + weights["positions"][t]
        new_cache = []
        for b, (keys, values) in zip(weights["blocks"], cache, strict=False):
            h = norm(x, b["attention_gain"])
            q, k, v = ((h @ b[name]).reshape(heads, d) for name in ("query", "key", "value"))
            keys, values = keys.at[t].set(k), values.at[t].set(v)
            new_cache.append((keys, values))
            scores = jnp.einsum("hd,shd->hs", q, keys) / d**0.5
            p = jax.nn.softmax(jnp.where(jnp.arange(total) <= t, scores, -jnp.inf))
            x = x + jnp.einsum("hs,shd->hd", p, values).reshape(-1) @ b["out"]
            x = x + jax.nn.relu(norm(x, b["mlp_gain"]) @ b["up"]) @ b["down"]
        logits = norm(x, weights["final_gain"]) @ weights["embedding"].T
        drawn = jax.random.choice(
            jax.random.fold_in(key, t),
            len(logits),
            p=(w := jax.nn.softmax(logits) ** (1 / temperature)) / w.sum(),
        )
        tokens = tokens.at[t + 1].set(jnp.where(t + 1 < n, tokens[t + 1], drawn))
        return (tokens, new_cache), None

    cache = [(jnp.zeros((total, heads, d)),) * 2 for _ in weights["blocks"]]
    first = jnp.concatenate([prompt, jnp.zeros(count, jnp.int32)]), cache
    return jax.lax.scan(step, first, jnp.arange(total - 1))[0][0]


@wrong("write_tokens", says="Python needed a plain True or False")
def branches_on_the_temperature(*arguments):
    def draw(key, i, logits, t):
        return logits.argmax() if t < 1e-4 else _categorical(key, i, logits, t)

    return _written(*arguments, draw=draw)
