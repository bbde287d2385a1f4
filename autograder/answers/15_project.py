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
NO_POSITIONS = 'The rows of "positions" are not added.'
OVERFLOW = (
    "A probability rounded to zero, or an exponential overflowed. Go from logits straight "
    "to log-probabilities, with `log_softmax`."
)
CAPPED = (
    "A very wrong prediction costs too little, as it does when a small number is added to the "
    "probability or sets a floor for it. Use `log_softmax`."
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


# language_model


def _rms(x, gain, epsilon=1e-6, axis=-1):
    return gain * x * jax.lax.rsqrt(jnp.mean(x * x, axis, keepdims=True) + epsilon)


def _attend(block, h, heads, divisor=None, mask=None, interleaved=False, out=True):
    length, width = h.shape
    columns = (
        np.arange(width).reshape(-1, heads).T
        if interleaved
        else np.arange(width).reshape(heads, -1)
    )
    q, k, v = ((h @ block[name])[:, columns].swapaxes(0, 1) for name in ("query", "key", "value"))
    scores = q @ k.mT / (divisor or (width / heads) ** 0.5)
    shares = jax.nn.softmax(mask(scores) if mask else scores - 1e9 * (1 - np.tri(length)))
    mixed = jnp.concatenate(shares @ v, axis=-1)
    return mixed @ block["out"] if out else mixed


def _model(weights, tokens, heads, norm=_rms, last=None, act=jax.nn.relu, carry=False, **options):
    x = weights["embedding"][tokens] + weights["positions"][jnp.arange(len(tokens))]
    for block in weights["blocks"]:
        h = norm(x, block["attention_gain"])
        x = (h if carry else x) + _attend(block, h, heads, **options)
        h = norm(x, block["mlp_gain"])
        x = (h if carry else x) + act(h @ block["up"]) @ block["down"]
    return (last or norm)(x, weights["final_gain"]) @ weights["embedding"].T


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


@wrong(
    "language_model",
    cause="Each branch is added to the normalised `x`. Add it to `x` as it was before the norm.",
)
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


@wrong("language_model", cause="Only the first block runs.")
def first_block_only(weights, tokens, heads):
    return _model(weights | {"blocks": weights["blocks"][:1]}, tokens, heads)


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


@wrong("make_sharded_step", cause="The loss is the sum of the devices' means. Average them.")
def sums_over_devices(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, across=jax.lax.psum))


@wrong(
    "make_sharded_step",
    cause="The losses are summed along each window. Average over all the predictions.",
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


@wrong(
    "make_sharded_step",
    cause="The softmax is applied twice. The cross-entropy takes logits, not probabilities.",
)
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
    cause="The optimiser starts afresh at every step. Return the state that `update` gives.",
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


@wrong("make_sharded_step", cause=CAPPED)
def step_floor_of_1e_7(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_capped(1e-7)))


@wrong("make_sharded_step", cause=CAPPED)
def step_floor_of_1e_8(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_capped(1e-8)))


@wrong("make_sharded_step", cause=CAPPED)
def step_floor_of_1e_9(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_capped(1e-9)))


@wrong("make_sharded_step", cause=CAPPED)
def step_floor_of_1e_10(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_capped(1e-10)))


@wrong("make_sharded_step", cause=CAPPED)
def step_floor_of_1e_12(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=_capped(1e-12)))


SKIPS_TARGET_ZERO = (
    "The target 0 is left out as if it were padding. It is a character like any other."
)


@wrong("make_sharded_step", cause=SKIPS_TARGET_ZERO)
def skips_target_zero(mesh, model, optimiser):
    def entropy(logits, labels):
        return ENTROPY(logits, labels).mean(where=labels > 0)

    return jax.jit(_step(mesh, model, optimiser, entropy=entropy))


@wrong("make_sharded_step", cause=SKIPS_TARGET_ZERO)
def zeroes_target_zero(mesh, model, optimiser):
    return jax.jit(_step(mesh, model, optimiser, entropy=lambda x, y: ENTROPY(x, y) * (y > 0)))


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


@wrong("held_out_loss", says="more than `context` tokens")
def all_at_once(model, weights, tokens, context):
    return ENTROPY(model(weights, tokens[:-1]), tokens[1:]).mean()


@wrong("held_out_loss", cause=CAPPED)
def loss_floor_of_1e_7(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_capped(1e-7))).mean()


@wrong("held_out_loss", cause=CAPPED)
def loss_floor_of_1e_8(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_capped(1e-8))).mean()


@wrong("held_out_loss", cause=CAPPED)
def loss_floor_of_1e_9(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_capped(1e-9))).mean()


@wrong("held_out_loss", cause=CAPPED)
def loss_floor_of_1e_10(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_capped(1e-10))).mean()


@wrong("held_out_loss", cause=CAPPED)
def loss_floor_of_1e_12(model, weights, tokens, context):
    return np.concatenate(_pieces(model, weights, tokens, context, entropy=_capped(1e-12))).mean()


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
):
    Path(folder).mkdir(parents=True, exist_ok=True)
    start, losses = 0, []
    if names := os.listdir(folder):
        latest = max(names, key=order)
        state = restore(pickle.loads(Path(folder, latest).read_bytes()), state)
        start = resume(int(latest))
    for i in range(start, steps):
        own = key_of(i, start) if key_of else jax.random.fold_in(key, i)
        state, loss = step(state, next_batch(own))
        losses.append(loss.item())
        if due(i + 1) if due else (i + 1) % every == 0 or i + 1 == steps:
            Path(folder, str(i + 1)).write_bytes(
                pickle.dumps(jax.device_get(jax.tree.leaves(state)))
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


@wrong(
    "run_training",
    cause="There was a checkpoint after 7 steps, where `every` is 3. Test the number of steps "
    "done, which is `i + 1`.",
)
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


# write_tokens


def _categorical(key, i, logits, temperature):
    return jax.random.categorical(jax.random.fold_in(key, i), logits / temperature)


def _one_token(
    weights, heads, caches, token, i, sees=jnp.less_equal, divisor=None, place=None, keeps=True
):
    x, new = (
        weights["embedding"][token] + weights["positions"][i if place is None else place(i)],
        [],
    )
    for block, (keys, values) in zip(weights["blocks"], caches, strict=True):
        h = _rms(x, block["attention_gain"])
        keys, values = keys.at[i].set(h @ block["key"]), values.at[i].set(h @ block["value"])
        new.append((keys, values))
        q, k, v = (a.reshape(len(a), heads, -1) for a in ((h @ block["query"])[None], keys, values))
        visible = sees(jnp.arange(len(keys)), i)[None, None, None]
        mixed = jax.nn.dot_product_attention(q, k, v, mask=visible, scale=divisor and 1 / divisor)
        x = x + mixed.ravel() @ block["out"]
        x = x + jax.nn.relu(_rms(x, block["mlp_gain"]) @ block["up"]) @ block["down"]
    return new if keeps else caches, weights["embedding"] @ _rms(x, weights["final_gain"])


def _written(
    key, weights, heads, prompt, count, temperature, draw=_categorical, fills=True, **options
):
    feed = partial(_one_token, weights, heads, **options)
    caches = [(jnp.zeros_like(weights["positions"]),) * 2 for _ in weights["blocks"]]
    for i in range(len(prompt) - 1 if fills else 0):
        caches, _ = feed(caches, prompt[i], i)

    def turn(carry, i):
        caches, logits = feed(*carry, i)
        token = draw(key, i, logits, temperature)
        return (caches, token), token

    _, new = jax.lax.scan(turn, (caches, prompt[-1]), len(prompt) - 1 + jnp.arange(count))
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


@wrong(
    "write_tokens",
    cause="The new keys and values are lost after each turn. Carry the changed cache on.",
)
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
    cause="The draws follow the logits at temperature 1. Divide them by `temperature`.",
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


@wrong(
    "write_tokens",
    cause="The likeliest token is drawn too often, as it is when normal noise is added before "
    "`argmax`. Use `jax.random.categorical`.",
)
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
