"""Known right and wrong answers to the exercises of 09_transformer."""

import math
from functools import partial

import jax
import jax.numpy as jnp

from jaxcourse.authoring.marks import right, wrong

ONE_POSITION = "Every token got the same position. Slice off one row for each token."
LOST_AXIS = (
    "The mean or the variance has lost its last axis, so it does not broadcast against `x`. "
    "Keep that axis with `keepdims=True`."
)
DEFAULT_EPS = "The default of `eps` is too small. The statement's is `1e-5`."
FUTURE_SETS_THE_SHIFT = (
    "A whole row of exponentials rounded to zero, because the future's scores set the shift. "
    "Mask the scores first, then use `jax.nn.softmax`."
)
EXP_OUT_OF_RANGE = (
    "An exponential overflowed, or a whole row of them rounded to zero. Mask the scores first, "
    "then use `jax.nn.softmax`, which shifts each row by its own largest score."
)
HIDES_THE_PAST = (
    "The mask hides the past and shows the future. Keep the lower triangle, with the diagonal."
)
HIDES_ITSELF = (
    "The diagonal is masked too, so the first row has nothing to look at. Let each position see "
    "itself."
)
FINITE_MASK = (
    "With huge scores, the future gets weight: the number that masks it is not low enough. Use "
    "`-inf`, which no real score can fall below."
)
OWN_SOFTMAX = (
    "`weigh` already gives the weights. Use them as they are, with no softmax of your own."
)
OUT_BY_IN = (
    "A matrix was transposed, as PyTorch's `nn.Linear` keeps them. Here matrices are `(in, "
    "out)`, and multiply from the right as they are: `x @ w`."
)
FROM_THE_LEFT = (
    "A matrix stands on the wrong side of a product. `x` has a row for each token, so matrices "
    "multiply from the right: `x @ w`."
)
OWN_SCALE = (
    "The scores were scaled here. `weigh` does all the scaling, so hand it the queries and keys "
    "as they are."
)
NORM_ON_THE_PATH = (
    "A sum uses the normalised `x`. The norm goes only into a layer: keep the old `x` for the sum."
)
GELU_MISPLACED = (
    "The GELU is in the wrong place. It stands between `up` and `down`, and nowhere else."
)
STACK_ARGUMENTS = (
    "`jnp.stack` takes one sequence of arrays. Map over all the blocks with a function that "
    "gathers its leaves into one, and stacks that."
)
NEW_AXIS = (
    "The leaves were joined along an axis that is already there. The blocks need a new first "
    "axis, which `jnp.stack` makes."
)
BACKWARDS = "The blocks ran from last to first."
ONLY_WHETHER = "This says whether, not how much. Sum the absolute values."
CANCELLED = (
    "Derivatives of opposite sign cancelled. Take the absolute values of the whole Jacobian "
    "before any sum."
)
FEATURE_AXES = (
    "The wrong axes are left. The Jacobian has shape `(T, E, T, D)`: sum over its two feature axes."
)
MEAN_FOR_SUM = "This takes a mean over features. Take the sum, over both feature axes."
ROWS_AND_TARGETS = (
    "The rows and the targets differ in number. The rows that are scored run from `start - 1` "
    "to the last but one."
)
UNSHIFTED = "Row i was scored against token i. It predicts token i + 1."
DIVISOR = (
    "The sum is right, but it is divided by too much. Divide by the number of tokens that are "
    "scored."
)
NO_PROBABILITIES = (
    "With huge logits, an exponential overflowed or a probability rounded to zero. Go straight "
    "to log-probabilities, with `jax.nn.log_softmax`."
)
PADDING_ROW = "This reads a row of the padding. A token comes from row `position - 1`."
STALE_LOGITS = (
    "The model never sees the new tokens. Run it again after each one, on the buffer that the "
    "loop carries."
)
ALL_THE_TOKENS = "The model sees only the latest tokens. Give it the whole sequence from its start."
OVERWRITES = "The prompt was overwritten. The first new token goes to `len(prompt)`."


@right("embed_tokens")
def by_one_hot(params, tokens):
    rows = jax.nn.one_hot(tokens, len(params["embedding"])) @ params["embedding"]
    return rows + params["positions"][jnp.arange(tokens.size)]


@right("embed_tokens")
@jax.jit
def token_by_token(tree, ids):
    return jax.vmap(lambda t, i: tree["embedding"][t] + tree["positions"][i])(
        ids, jnp.arange(len(ids))
    )


def continued_by(key, model, prompt, count, choose):
    def write(position, written):
        token = choose(jax.random.fold_in(key, position), model(written)[position - 1])
        return written.at[position].set(token)

    return jax.lax.fori_loop(len(prompt), len(prompt) + count, write, jnp.pad(prompt, (0, count)))


def softmax_of_the_past(scores):
    return jax.nn.softmax(jnp.where(jnp.tri(len(scores), dtype=bool), scores, -jnp.inf))


def cut_into_heads(params, x, heads):
    names = ("query", "key", "value")
    return [(x @ params[name]).reshape(len(x), heads, -1).swapaxes(0, 1) for name in names]


def loss_of_rows(logits, targets):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), targets[:, None], axis=1).mean()


@wrong("embed_tokens", cause="These are the last positions. Take the first.")
def last_positions(params, tokens):
    return params["embedding"][tokens] + params["positions"][-len(tokens) :]


@wrong("embed_tokens", cause=ONE_POSITION)
def one_position_for_all(params, tokens):
    return params["embedding"][tokens] + params["positions"][len(tokens)]


@wrong("embed_tokens", cause="The positions are missing. Add them to the tokens' vectors.")
def tokens_only(params, tokens):
    return params["embedding"][tokens]


@wrong(
    "embed_tokens",
    cause="The positions were looked up by token. Row `i` gets position `i`, whichever token "
    "stands there.",
)
def positions_by_token(params, tokens):
    return params["embedding"][tokens] + params["positions"][tokens]


@wrong(
    "embed_tokens",
    cause="The table has more positions than there are tokens. Take only the first `len(tokens)` "
    "rows of it.",
)
def all_positions(params, tokens):
    return params["embedding"][tokens] + params["positions"]


@wrong("embed_tokens", cause=ONE_POSITION)
def first_position_for_all(params, tokens):
    return params["embedding"][tokens] + params["positions"][0]


@wrong("embed_tokens", cause="Each token got the position after its own. Positions count from 0.")
def positions_from_one(params, tokens):
    return params["embedding"][tokens] + params["positions"][1 : len(tokens) + 1]


@wrong("embed_tokens", cause="There is one position too few. A slice already leaves out its end.")
def one_position_short(params, tokens):
    return params["embedding"][tokens] + params["positions"][: len(tokens) - 1]


@wrong(
    "embed_tokens",
    cause="There is one position more than there are tokens. Take exactly `len(tokens)` rows.",
)
def one_position_more(params, tokens):
    return params["embedding"][tokens] + params["positions"][: len(tokens) + 1]


@wrong(
    "embed_tokens",
    cause="These are the first rows of the embedding, whatever the tokens are. Look its rows up "
    "by token.",
)
def embedding_by_place(params, tokens):
    return params["embedding"][: len(tokens)] + params["positions"][: len(tokens)]


@wrong(
    "embed_tokens",
    cause="Each token got the embedding of the token before it. Tokens count from 0.",
)
def tokens_from_one(params, tokens):
    return params["embedding"][tokens - 1] + params["positions"][: len(tokens)]


@wrong("embed_tokens", cause="The two vectors were multiplied. Add them.")
def multiplies_the_two(params, tokens):
    return params["embedding"][tokens] * params["positions"][: len(tokens)]


@wrong(
    "embed_tokens",
    cause="The embedding was multiplied by √D. Some Transformers do that, but this one adds it "
    "as it is.",
)
def scales_the_embedding(params, tokens):
    return (
        params["embedding"][tokens] * params["embedding"].shape[1] ** 0.5
        + params["positions"][: len(tokens)]
    )


@wrong(
    "embed_tokens", cause='The number `i` itself was added. Add row `i` of `params["positions"]`.'
)
def adds_the_index(params, tokens):
    return params["embedding"][tokens] + jnp.arange(len(tokens))[:, None]


@wrong(
    "embed_tokens",
    cause="A shape was asked for an axis that it lacks. `tokens` is one sequence of shape "
    "`(T,)`, with no batch axis.",
)
def expects_a_batch(params, tokens):
    return params["embedding"][tokens] + params["positions"][: tokens.shape[1]]


@wrong(
    "embed_tokens",
    cause="An array was called like a PyTorch layer. The tables are plain arrays: index them "
    "with square brackets.",
)
def calls_the_table(params, tokens):
    return params["embedding"](tokens) + params["positions"][: len(tokens)]


@wrong(
    "embed_tokens",
    cause="With a single token, an axis is lost. The shape is `(T, D)` also when `T` is 1, so do "
    "not squeeze.",
)
def squeezes_the_rows(params, tokens):
    return (params["embedding"][tokens] + params["positions"][: len(tokens)]).squeeze()


@wrong(
    "embed_tokens",
    cause="The two vectors stand side by side. Join them by adding, which keeps the width `D`.",
)
def joins_side_by_side(params, tokens):
    return jnp.hstack([params["embedding"][tokens], params["positions"][: len(tokens)]])


@wrong("embed_tokens", cause="Token 0 got no embedding. It is a token like any other, not padding.")
def treats_zero_as_padding(params, tokens):
    rows = params["embedding"][tokens] * (tokens != 0)[:, None]
    return rows + params["positions"][: len(tokens)]


@wrong("embed_tokens", says="not every row has its own position")
def positions_skip_zeros(params, tokens):
    return params["embedding"][tokens] + params["positions"][jnp.cumsum(tokens != 0) - 1]


@wrong("embed_tokens", says="not every token has its own embedding")
def clips_to_the_positions(params, tokens):
    tokens = jnp.minimum(tokens, len(params["positions"]) - 1)
    return params["embedding"][tokens] + params["positions"][: len(tokens)]


@right("layer_norm")
def by_standardize(x, eps=1e-5):
    return jax.nn.standardize(x, epsilon=eps)


@right("layer_norm")
@jax.jit
def by_rsqrt(rows, epsilon=1e-5):
    centred = rows - jnp.mean(rows, -1)[..., None]
    return centred * jax.lax.rsqrt(jnp.mean(centred**2, -1)[..., None] + epsilon)


@wrong("layer_norm", cause="The root was taken twice: `std` is already a root. Use `var`.")
def root_of_std(x, eps=1e-5):
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.std(-1, keepdims=True) + eps)


@wrong("layer_norm", cause=LOST_AXIS)
def without_keepdims(x, eps=1e-5):
    return (x - x.mean(-1)) / jnp.sqrt(x.var(-1) + eps)


@wrong(
    "layer_norm",
    cause="This normalises the columns, which mixes positions. Work along the last axis.",
)
def along_positions(x, eps=1e-5):
    return (x - x.mean(axis=0)) / jnp.sqrt(x.var(axis=0) + eps)


@wrong("layer_norm", cause="This normalises the whole array. Give `axis=-1`.")
def without_an_axis(x, eps=1e-5):
    return (x - x.mean()) / jnp.sqrt(x.var() + eps)


@wrong("layer_norm", cause="`eps` was added to the root. It belongs under the square root.")
def eps_on_the_deviation(x, eps=1e-5):
    return (x - x.mean(-1, keepdims=True)) / (x.std(-1, keepdims=True) + eps)


@wrong(
    "layer_norm",
    cause="This works along axis 1. The last axis is `axis=-1`, however many axes there are.",
)
def along_axis_one(x, eps=1e-5):
    return jax.nn.standardize(x, axis=1, epsilon=eps)


@wrong(
    "layer_norm",
    cause="The variance is that of the whole array. Each row has its own, along `axis=-1`.",
)
def variance_of_everything(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var()
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong(
    "layer_norm",
    cause="The mean is that of the whole array. Each row has its own, along `axis=-1`.",
)
def mean_of_everything(x, eps=1e-5):
    mean, variance = x.mean(), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong("layer_norm", cause="This divides by the variance. Divide by its square root.")
def divides_by_the_variance(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / (variance + eps)


@wrong(
    "layer_norm",
    cause="The variance was divided by D - 1, as PyTorch's `var` does. Here it is a plain mean, "
    "which divides by D.",
)
def sample_variance(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, ddof=1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong("layer_norm", cause="The squared distances were summed. The variance is their mean.")
def sums_the_squares(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.shape[-1] * x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong("layer_norm", cause="The rows are scaled but not centred. Subtract the mean of each row.")
def not_centred(x, eps=1e-5):
    variance = x.var(-1, keepdims=True)
    return x / jnp.sqrt(variance + eps)


@wrong(
    "layer_norm",
    cause="This divides by the root of the mean of `x**2`. The variance squares the distances "
    "from the mean.",
)
def mean_square_for_variance(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), (x**2).mean(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong(
    "layer_norm",
    cause="This is RMSNorm, which never subtracts the mean. Centre each row, and take the "
    "variance around its mean.",
)
def rms_norm(x, eps=1e-5):
    return x / jnp.sqrt((x**2).mean(-1, keepdims=True) + eps)


@wrong("layer_norm", cause="Only the mean was divided. Put parentheses around the subtraction.")
def divides_only_the_mean(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return x - mean / jnp.sqrt(variance + eps)


@wrong(
    "layer_norm",
    cause="`eps` is never added, so a constant row gives 0 / 0. Add it to the variance.",
)
def without_eps(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance)


@wrong(
    "layer_norm",
    cause="The `eps` that is passed in has no effect. Use the argument, not a fixed number.",
)
def fixed_eps(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + 1e-5)


@wrong("layer_norm", cause="`eps` is used as a lower limit. Add it to every variance.")
def eps_as_a_floor(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(jnp.maximum(variance, eps))


@wrong("layer_norm", cause="`eps` was squared. Add it to the variance as it is.")
def eps_squared(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps**2)


@wrong("layer_norm", cause=DEFAULT_EPS)
def another_default_eps(x, eps=1e-6):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong("layer_norm", cause=DEFAULT_EPS)
def tiny_default_eps(x, eps=1e-8):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong(
    "layer_norm",
    cause="With three axes, the shapes no longer broadcast. `[:, None]` suits two axes only, and "
    "`keepdims=True` suits any number.",
)
def new_axis_in_second_place(x, eps=1e-5):
    mean, variance = x.mean(-1)[:, None], x.var(-1)[:, None]
    return (x - mean) / jnp.sqrt(variance + eps)


@wrong(
    "layer_norm",
    cause="`eps` was added to the result, after the division. It belongs under the square root.",
)
def eps_after_the_division(x, eps=1e-5):
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    return (x - mean) / jnp.sqrt(variance) + eps


@wrong("layer_norm", says="even when it is 0")
def zero_means_the_default(x, eps=1e-5):
    return jax.nn.standardize(x, epsilon=eps or 1e-5)


@wrong(
    "layer_norm",
    cause="An axis of length 1 is lost, as by `squeeze`. The result has the shape of `x`.",
)
def squeezes_the_result(x, eps=1e-5):
    return jax.nn.standardize(x, epsilon=eps).squeeze()


@wrong("layer_norm", says="divided by the wrong number")
def mean_absolute_distance(x, eps=1e-5):
    centred = x - x.mean(-1, keepdims=True)
    return centred / jnp.sqrt(abs(centred).mean(-1, keepdims=True) ** 2 + eps)


@wrong("layer_norm", says="do not have mean 0")
def centres_on_the_median(x, eps=1e-5):
    return (x - jnp.median(x, -1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + eps)


@wrong("layer_norm", says="count on two axes")
def counts_by_the_second_axis(x, eps=1e-5):
    centred = x - x.mean(-1, keepdims=True)
    return centred / jnp.sqrt((centred**2).sum(-1, keepdims=True) / x.shape[1] + eps)


@wrong("layer_norm", says="a constant row is not")
def keeps_a_constant_row(x, eps=1e-5):
    variance = x.var(-1, keepdims=True)
    return jnp.where(variance > 0, (x - x.mean(-1, keepdims=True)) / jnp.sqrt(variance + eps), x)


@wrong("layer_norm", says="wrong when it is large")
def eps_inside_the_sum(x, eps=1e-5):
    centred = x - x.mean(-1, keepdims=True)
    return centred / jnp.sqrt(((centred**2).sum(-1, keepdims=True) + eps) / x.shape[-1])


@wrong("layer_norm", says="Give it that default")
def larger_default(x, eps=1e-4):
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + eps)


@wrong("layer_norm", says="a very small spread")
def zeroes_a_small_spread(x, eps=1e-5):
    variance = x.var(-1, keepdims=True)
    return (variance > 1e-4) * (x - x.mean(-1, keepdims=True)) / jnp.sqrt(variance + eps)


def scaled_scores(queries, keys):
    return jnp.einsum("id,jd->ij", queries, keys) / math.sqrt(keys.shape[1])


@right("causal_weights")
def adds_a_huge_penalty(queries, keys):
    scores = scaled_scores(queries, keys)
    return jax.nn.softmax(scores - 1e9 * jnp.triu(jnp.ones_like(scores), 1))


@right("causal_weights")
@jax.jit
def softmax_with_where(q, k):
    index = jnp.arange(len(q))
    return jax.nn.softmax(scaled_scores(q, k), where=index[:, None] >= index)


@wrong(
    "causal_weights",
    cause="The weights were divided by √d, so the rows do not sum to 1. Divide the scores, "
    "before the softmax.",
)
def scales_the_weights(queries, keys):
    s = queries @ keys.T
    return jax.nn.softmax(jnp.where(jnp.tri(len(s)), s, -1e9)) / jnp.sqrt(queries.shape[1])


@wrong("causal_weights", cause=FUTURE_SETS_THE_SHIFT)
def shifts_before_masking(queries, keys):
    s = queries @ keys.T / jnp.sqrt(queries.shape[1])
    e = jnp.exp(s - s.max(-1, keepdims=True)) * jnp.tri(len(s))
    return e / e.sum(-1, keepdims=True)


@wrong(
    "causal_weights",
    cause="Scores of 0 were taken for the future. A real score may be 0, so choose the masked "
    "entries by position.",
)
def masks_by_value(queries, keys):
    s = queries @ keys.T / jnp.sqrt(queries.shape[1])
    s = jnp.tril(s)
    return jax.nn.softmax(jnp.where(s == 0, -jnp.inf, s))


@wrong(
    "causal_weights",
    cause="The future's scores were set to 0, and a score of 0 still counts in a softmax. Set "
    "them to `-inf`.",
)
def zeroes_the_scores(queries, keys):
    return jax.nn.softmax(jnp.tril(scaled_scores(queries, keys)))


@wrong(
    "causal_weights",
    cause="The future was removed from the weights, so the rows do not sum to 1. Mask before the "
    "softmax, not after it.",
)
def zeroes_the_weights(queries, keys):
    return jnp.tril(jax.nn.softmax(scaled_scores(queries, keys)))


@wrong("causal_weights", cause="The scores are not scaled. Divide them by √d.")
def unscaled(queries, keys):
    return jax.nn.softmax(queries @ keys.T, where=jnp.tri(len(keys), dtype=bool))


@wrong("causal_weights", cause=EXP_OUT_OF_RANGE)
def softmax_by_hand(queries, keys):
    raised = jnp.tril(jnp.exp(scaled_scores(queries, keys)))
    return raised / raised.sum(axis=1, keepdims=True)


@wrong(
    "causal_weights",
    cause="Every position sees the future too. Mask the scores above the diagonal before the "
    "softmax.",
)
def no_mask(queries, keys):
    return jax.nn.softmax(scaled_scores(queries, keys))


@wrong("causal_weights", cause=HIDES_THE_PAST)
def keeps_the_upper_triangle(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past.T, scores, -jnp.inf))


@wrong("causal_weights", cause=HIDES_THE_PAST)
def masks_where_true(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, -jnp.inf, scores))


@wrong("causal_weights", cause=HIDES_THE_PAST)
def masks_where_true_finitely(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, -1e9, scores))


@wrong("causal_weights", cause=HIDES_ITSELF)
def hides_the_diagonal(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), k=-1, dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong("causal_weights", cause=HIDES_ITSELF)
def hides_the_diagonal_finitely(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), k=-1, dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -1e9))


@wrong(
    "causal_weights", cause="Each position also sees the next one. The mask ends at the diagonal."
)
def sees_one_ahead(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), k=1, dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong(
    "causal_weights",
    cause="Every weight is NaN. Is a mask multiplied by infinity? 0 times infinity is NaN, so "
    "choose with `jnp.where`.",
)
def multiplies_by_infinity(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(scores + ~past * 1.0 * -jnp.inf)


@wrong(
    "causal_weights",
    cause="A mask of ones and zeros was added to the scores, which leaves the future some "
    "weight. Its scores must become `-inf`.",
)
def adds_the_mask(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(scores + past)


@wrong(
    "causal_weights",
    cause="The columns sum to 1, not the rows. The softmax belongs on the last axis.",
)
def softmax_down_the_columns(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf), axis=0)


@wrong(
    "causal_weights",
    cause="These are the masked scores. A softmax turns each row of them into weights.",
)
def returns_the_scores(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jnp.where(past, scores, -jnp.inf)


@wrong(
    "causal_weights",
    cause="The scores have shape `(d, d)`, or the mask has. Give one row and one column to each "
    "position.",
)
def feature_by_feature(queries, keys):
    scores, past = queries.T @ keys, jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong("causal_weights", cause="The scores are divided by d. Divide them by √d, once.")
def divides_by_d(queries, keys):
    scores, past = queries @ keys.T / keys.shape[1], jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong("causal_weights", cause="This divides by √T. d is the length of the last axis.")
def divides_by_root_t(queries, keys):
    scores, past = queries @ keys.T / len(keys) ** 0.5, jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong("causal_weights", cause="The scores are multiplied by √d. Divide them.")
def multiplies_by_root_d(queries, keys):
    scores, past = queries @ keys.T * keys.shape[1] ** 0.5, jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong(
    "causal_weights",
    cause="The scores are transposed. Rows belong to queries, and columns to keys.",
)
def keys_as_rows(queries, keys):
    scores, past = scaled_scores(keys, queries), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong("causal_weights", cause=FINITE_MASK)
def subtracts_ten_thousand(queries, keys):
    scores = scaled_scores(queries, keys)
    return jax.nn.softmax(scores - 1e4 * (1 - jnp.tri(len(keys))))


@wrong("causal_weights", cause=FINITE_MASK)
def masks_with_a_thousand(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -1e3))


@wrong(
    "causal_weights",
    cause="Huge scores that differ got equal weights. Do not clip them: `jax.nn.softmax` is safe "
    "at any size.",
)
def clips_the_scores(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores.clip(-50, 50), -jnp.inf))


@wrong("causal_weights", cause=EXP_OUT_OF_RANGE)
def shifts_by_the_overall_maximum(queries, keys):
    scores = jnp.where(jnp.tri(len(keys)), scaled_scores(queries, keys), -jnp.inf)
    raised = jnp.exp(scores - scores.max())
    return raised / raised.sum(axis=1, keepdims=True)


@wrong("causal_weights", cause=FUTURE_SETS_THE_SHIFT)
def renormalises_afterwards(queries, keys):
    weights = jnp.tril(jax.nn.softmax(scaled_scores(queries, keys)))
    return weights / weights.sum(axis=1, keepdims=True)


@right("causal_weights")
def by_log_sum_exp(queries, keys):
    scores = jnp.where(jnp.tri(len(keys)), scaled_scores(queries, keys), jnp.finfo(keys.dtype).min)
    return jnp.exp(scores - jax.nn.logsumexp(scores, axis=1, keepdims=True))


@wrong(
    "causal_weights",
    cause="The product's shapes do not meet. Both arrays are `(T, d)`, so the keys need a "
    "transpose.",
)
def keys_not_transposed(queries, keys):
    scores, past = queries @ keys, jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, -jnp.inf))


@wrong(
    "causal_weights",
    cause="The rows that have a future are NaN. Is it masked with plus infinity? It needs minus "
    "infinity.",
)
def masks_with_plus_infinity(queries, keys):
    scores, past = scaled_scores(queries, keys), jnp.tri(len(keys), dtype=bool)
    return jax.nn.softmax(jnp.where(past, scores, jnp.inf))


@wrong(
    "causal_weights",
    cause="Each column was divided by the sum of a row. Keep the summed axis with "
    "`keepdims=True`, or use `jax.nn.softmax`.",
)
def sums_without_keepdims(queries, keys):
    scores = jnp.where(jnp.tri(len(keys)), scaled_scores(queries, keys), -jnp.inf)
    raised = jnp.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1)


@wrong("causal_weights", says="A later position gets weight")
def subtracts_five(queries, keys):
    return jax.nn.softmax(queries @ keys.T / keys.shape[1] ** 0.5 - 5 * (1 - jnp.tri(len(keys))))


@wrong("causal_weights", says="the rows do not sum to 1")
def one_sum_for_all(queries, keys):
    return softmax_of_the_past(queries @ keys.T / keys.shape[1] ** 0.5) / len(keys)


@wrong("causal_weights", says="right unless they are 0")
def masks_zero_scores_finitely(queries, keys):
    scores = queries @ keys.T / keys.shape[1] ** 0.5
    return jax.nn.softmax(jnp.where(jnp.tril(scores) == 0, -1e30, scores))


@wrong("causal_weights", says="the plain dot product")
def squashes_the_scores(queries, keys):
    return softmax_of_the_past(jnp.tanh(queries @ keys.T / keys.shape[1] ** 0.5))


@wrong("causal_weights", says="Is √d rounded")
def whole_root(queries, keys):
    return softmax_of_the_past(queries @ keys.T / math.isqrt(keys.shape[1]))


@wrong("causal_weights", says="depend on a score's sign")
def drops_negative_scores(queries, keys):
    return softmax_of_the_past(jax.nn.relu(queries @ keys.T / keys.shape[1] ** 0.5))


@wrong("causal_weights", says="not by a masked 0")
def shifts_by_a_masked_zero(queries, keys):
    scores = jnp.tril(queries @ keys.T / keys.shape[1] ** 0.5)
    weights = jnp.tril(jnp.exp(scores - scores.max(-1, keepdims=True)))
    return weights / weights.sum(-1, keepdims=True)


@wrong("causal_weights", says="clipped, squashed or rounded")
def floor_under_the_scores(queries, keys):
    return softmax_of_the_past(jnp.maximum(queries @ keys.T / keys.shape[1] ** 0.5, -5000))


def projections(params, x):
    return [x @ params[name] for name in ("query", "key", "value")]


@right("self_attention")
def head_by_head(weigh, params, x, heads):
    q, k, v = (jnp.split(part, heads, axis=1) for part in projections(params, x))
    weights = [weigh(q[head], k[head]) for head in range(heads)]
    results = [weights[head] @ v[head] for head in range(heads)]
    return jnp.concatenate(results, axis=1) @ params["out"], jnp.stack(weights)


@right("self_attention")
@partial(jax.jit, static_argnums=(0, 3))
def by_einsum(score, matrices, rows, n):
    q, k, v = (part.reshape(len(rows), n, -1) for part in projections(matrices, rows))
    weights = jax.vmap(score, in_axes=1)(q, k)
    return jnp.einsum("hij,jhd->ihd", weights, v).reshape(rows.shape) @ matrices["out"], weights


@wrong("self_attention", cause=OWN_SOFTMAX)
def adds_a_softmax(weigh, params, x, heads):
    T, D = x.shape
    q, k, v = (
        (x @ params[n]).reshape(T, heads, -1).swapaxes(0, 1) for n in ("query", "key", "value")
    )
    w = jax.nn.softmax(jax.vmap(weigh)(q, k))
    return (w @ v).swapaxes(0, 1).reshape(T, D) @ params["out"], w


@wrong(
    "self_attention",
    cause="`weigh` ran once for each position. Bring the heads to the first axis before you map "
    "over it.",
)
def maps_over_positions(weigh, params, x, heads):
    T, D = x.shape
    q, k, v = ((x @ params[n]).reshape(T, heads, -1) for n in ("query", "key", "value"))
    w = jax.vmap(weigh)(q, k)
    return (w @ v).reshape(T, D) @ params["out"], w


@wrong(
    "self_attention",
    cause="The reshape mixed the tokens. Go to `(T, heads, d)` first, then swap two axes.",
)
def splits_by_reshape(weigh, params, x, heads):
    q, k, v = (part.reshape(heads, len(x), -1) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return (weights @ v).reshape(x.shape) @ params["out"], weights


@wrong(
    "self_attention",
    cause="The heads were joined by a bare reshape. Swap the axes back to `(T, heads, d)` first.",
)
def joins_by_reshape(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return (weights @ v).reshape(x.shape) @ params["out"], weights


@wrong("self_attention", cause="The `out` matrix is missing. It multiplies the joined heads.")
def skips_the_last_matrix(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)), weights


@wrong("self_attention", says="takes one head")
def weighs_all_heads_at_once(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = weigh(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong("self_attention", cause=OUT_BY_IN)
def weights_as_out_by_in(weigh, params, x, heads):
    T, D = x.shape
    q, k, v = (
        (x @ params[n].T).reshape(T, heads, -1).swapaxes(0, 1) for n in ("query", "key", "value")
    )
    w = jax.vmap(weigh)(q, k)
    return (w @ v).swapaxes(0, 1).reshape(T, D) @ params["out"].T, w


@wrong("self_attention", cause=OUT_BY_IN)
def transposes_out(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"].T, weights


@wrong("self_attention", cause=FROM_THE_LEFT)
def matrices_from_the_left(weigh, params, x, heads):
    q, k, v = (
        jnp.stack(jnp.split(part, heads, axis=1))
        for part in [params[n] @ x for n in ("query", "key", "value")]
    )
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong(
    "self_attention",
    cause="The columns were dealt to the heads in turn. A head takes neighbouring columns, so "
    "the shape to go through is `(T, heads, d)`.",
)
def interleaves_the_columns(weigh, params, x, heads):
    q, k, v = (
        part.reshape(len(x), -1, heads).transpose(2, 0, 1) for part in projections(params, x)
    )
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong(
    "self_attention", cause="Each head's weights are transposed. `weigh` takes the queries first."
)
def keys_first(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(k, q)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong("self_attention", cause=OWN_SCALE)
def scales_again(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q / q.shape[-1] ** 0.5, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong("self_attention", cause=OWN_SCALE)
def scales_by_the_width(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q / x.shape[-1] ** 0.5, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong(
    "self_attention",
    cause="The weights were masked here. `weigh` does all the masking, so use what it gives as "
    "it is.",
)
def masks_again(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jnp.tril(jax.vmap(weigh)(q, k))
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong(
    "self_attention",
    cause="These are causal softmax weights, which this `weigh` does not give. Call the `weigh` "
    "that is passed in, not `causal_weights` or a softmax of your own.",
)
def ignores_weigh(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.nn.softmax(q @ k.mT / q.shape[-1] ** 0.5, where=jnp.tri(len(x), dtype=bool))
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong(
    "self_attention",
    cause='The queries were compared with themselves. The keys come from the matrix `"key"`.',
)
def queries_for_keys(weigh, params, x, heads):
    q, _, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, q)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong(
    "self_attention",
    cause="The weights multiply the keys. A head's result is its weights times its values.",
)
def keys_for_values(weigh, params, x, heads):
    q, k, _ = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ k)) @ params["out"], weights


@wrong(
    "self_attention",
    cause="The weights were transposed before they met the values. Row `i` of the weights mixes "
    "the values for position `i`.",
)
def transposes_the_weights(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights.mT @ v)) @ params["out"], weights


@wrong(
    "self_attention",
    cause="The heads' columns were interleaved on the way back. Each head's columns stay "
    "together, so go through `(T, heads, d)`.",
)
def interleaves_the_results(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return (weights @ v).transpose(1, 2, 0).reshape(x.shape) @ params["out"], weights


@wrong(
    "self_attention",
    cause="`x` was added to the output. That sum belongs to the block, not to the attention.",
)
def adds_the_input(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return x + jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong("self_attention", cause="Only the output is returned. Return the weights too, as a tuple.")
def output_alone(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"]


@wrong(
    "self_attention",
    cause="The pair is the wrong way round. The output comes first, then the weights.",
)
def weights_first(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return weights, jnp.hstack(list(weights @ v)) @ params["out"]


@wrong(
    "self_attention",
    cause="The weights have no axis for the heads. Return those of every head, stacked along the "
    "first axis.",
)
def averages_the_heads(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights.mean(axis=0)


@wrong(
    "self_attention",
    cause="With one head, the weights lose their first axis. Their shape is always `(heads, T, "
    "T)`.",
)
def squeezes_one_head(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights.squeeze()


@wrong(
    "self_attention",
    cause="The heads' results stand one below another, or are not joined at all. Put them side "
    "by side, in shape `(T, D)`, before `out`.",
)
def heads_one_below_another(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.vmap(weigh)(q, k)
    return jnp.concatenate(weights @ v) @ params["out"], weights


@wrong("self_attention", cause=OWN_SOFTMAX)
def scales_and_softmaxes(weigh, params, x, heads):
    q, k, v = (jnp.stack(jnp.split(part, heads, axis=1)) for part in projections(params, x))
    weights = jax.nn.softmax(jax.vmap(weigh)(q, k) / q.shape[-1] ** 0.5)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong("self_attention", says="right numbers in the wrong places")
def weights_last_head_first(weigh, params, x, heads):
    q, k, v = cut_into_heads(params, x, heads)
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)) @ params["out"], weights[::-1]


@wrong("self_attention", says="before any value is used")
def keys_of_the_first_head(weigh, params, x, heads):
    q, k, v = cut_into_heads(params, x, heads)
    weights = jax.vmap(weigh, (0, None))(q, k[0])
    return jnp.hstack(list(weights @ v)) @ params["out"], weights


@wrong("self_attention", says="the fault is in weights times values")
def values_by_the_query_index(weigh, params, x, heads):
    q, k, v = cut_into_heads(params, x, heads)
    weights = jax.vmap(weigh)(q, k)
    return jnp.einsum("hqk,hqd->qhd", weights, v).reshape(x.shape) @ params["out"], weights


@wrong("self_attention", says="wrong even if each position looks only at itself")
def joins_last_head_first(weigh, params, x, heads):
    q, k, v = cut_into_heads(params, x, heads)
    weights = jax.vmap(weigh)(q, k)
    return jnp.hstack(list(weights @ v)[::-1]) @ params["out"], weights


@wrong(
    "self_attention",
    cause="There are as many heads as a head has columns. `jnp.split` takes the number of "
    "pieces, where PyTorch's takes their size.",
)
def splits_by_the_width(weigh, params, x, heads):
    d = x.shape[1] // heads
    q, k, v = [jnp.stack(jnp.split(x @ params[n], d, axis=1)) for n in ("query", "key", "value")]
    w = jax.vmap(weigh)(q, k)
    return jnp.concatenate(list(w @ v), axis=1) @ params["out"], w


@wrong("self_attention", says="a single head take a way of its own")
def one_head_skips_out(weigh, params, x, heads):
    q, k, v = cut_into_heads(params, x, heads)
    weights = jax.vmap(weigh)(q, k)
    joined = jnp.hstack(list(weights @ v))
    return joined if heads == 1 else joined @ params["out"], weights


def feed_forward(params, x, approximate=True):
    return jax.nn.gelu(x @ params["mlp"]["up"], approximate) @ params["mlp"]["down"]


@right("transformer_block")
def with_the_exact_gelu(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    return x + output + feed_forward(params, norm(x + output), approximate=False), weights


@right("transformer_block")
@partial(jax.jit, static_argnums=(0, 1))
def mlp_row_by_row(normalise, attention, block, rows):
    output, maps = attention(block["attention"], normalise(rows))
    rows += output
    rows += jax.vmap(partial(feed_forward, block))(normalise(rows))
    return rows, maps


@wrong("transformer_block", cause="The GELU between `up` and `down` is missing.")
def without_gelu(norm, attend, params, x):
    a, w = attend(params["attention"], norm(x))
    x = x + a
    return x + norm(x) @ params["mlp"]["up"] @ params["mlp"]["down"], w


@wrong(
    "transformer_block",
    cause="`attend` got a whole dict where it needed its own parameters. Give it only the "
    "attention's part of `params`.",
)
def hands_on_all_params(norm, attend, params, x):
    a, w = attend(params, norm(x))
    x = x + a
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], w


@wrong(
    "transformer_block", cause="`attend` gives a pair. Unpack it, and add only the output to `x`."
)
def adds_the_pair(norm, attend, params, x):
    x = x + attend(params["attention"], norm(x))
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"]


@wrong("transformer_block", cause=NORM_ON_THE_PATH)
def overwrites_x(norm, attend, params, x):
    x = norm(x)
    output, weights = attend(params["attention"], x)
    x = norm(x + output)
    return x + feed_forward(params, x), weights


@wrong(
    "transformer_block",
    cause="The MLP reads the block's input. It must see the attention's result, so take the norm "
    "again after the first sum.",
)
def side_by_side(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    return x + output + feed_forward(params, norm(x)), weights


@wrong("transformer_block", cause="The MLP's output replaces `x`. Add it to `x`.")
def second_sum_missing(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    return feed_forward(params, norm(x + output)), weights


@wrong("transformer_block", cause=NORM_ON_THE_PATH)
def second_sum_normalised(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return norm(x) + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause=NORM_ON_THE_PATH)
def first_sum_normalised(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = norm(x) + output
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause="The attention's output replaces `x`. Add it to `x`.")
def first_sum_missing(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = output
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong(
    "transformer_block",
    cause="The MLP's output is added to the block's input, so the attention's is lost. The "
    "second sum starts from the result of the first.",
)
def second_sum_from_the_input(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    middle = x + output
    return x + jax.nn.gelu(norm(middle) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong(
    "transformer_block",
    cause="The MLP reads the attention's output alone. It takes the norm of the sum.",
)
def mlp_reads_the_attention(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(norm(output) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause="The norm before the MLP is missing.")
def no_norm_for_the_mlp(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(x @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause="The norm before the attention is missing.")
def no_norm_for_attention(norm, attend, params, x):
    output, weights = attend(params["attention"], x)
    x = x + output
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong(
    "transformer_block",
    cause="The norm is applied after each sum. Here it comes before each layer, and the sums "
    "stay as they are.",
)
def norm_after_each_sum(norm, attend, params, x):
    output, weights = attend(params["attention"], x)
    x = norm(x + output)
    return norm(x + feed_forward(params, x)), weights


@wrong("transformer_block", cause="This is ReLU. Use `jax.nn.gelu`.")
def with_relu(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.relu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause="This is SiLU, `x * sigmoid(x)`. Use `jax.nn.gelu`.")
def with_silu(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.silu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause=GELU_MISPLACED)
def gelu_last(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"] @ params["mlp"]["down"]), weights


@wrong("transformer_block", cause=GELU_MISPLACED)
def gelu_first(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(norm(x)) @ params["mlp"]["up"] @ params["mlp"]["down"], weights


@wrong(
    "transformer_block",
    cause="The MLP's shapes do not meet. `up` comes first, and it is `(in, out)`, so it "
    "multiplies from the right with no transpose, unlike in PyTorch's `nn.Linear`.",
)
def mlp_as_out_by_in(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"].T) @ params["mlp"]["down"].T, weights


@wrong("transformer_block", cause=FROM_THE_LEFT)
def mlp_from_the_left(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(params["mlp"]["up"] @ norm(x)) @ params["mlp"]["down"], weights


@wrong("transformer_block", cause="Only `x` is returned. Return the weights too, as a tuple.")
def x_alone(norm, attend, params, x):
    output, _ = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"]


@wrong(
    "transformer_block",
    cause="`x` came back unchanged. Are the sums kept, and do they use the `norm` that is passed "
    "in, not `layer_norm`?",
)
def own_norm(norm, attend, params, x):
    output, weights = attend(params["attention"], jax.nn.standardize(x))
    x = x + output
    return x + jax.nn.gelu(jax.nn.standardize(x) @ params["mlp"]["up"]) @ params["mlp"][
        "down"
    ], weights


@wrong(
    "transformer_block",
    cause="The result went through one more norm. The norm comes only before each layer.",
)
def norm_at_the_end(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return norm(x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"]), weights


@wrong(
    "transformer_block",
    cause="The norm is applied after `up` or to a layer's output. It belongs on each layer's "
    "input.",
)
def norm_after_each_layer(norm, attend, params, x):
    output, weights = attend(params["attention"], x)
    x = x + norm(output)
    return x + norm(jax.nn.gelu(x @ params["mlp"]["up"]) @ params["mlp"]["down"]), weights


@wrong("transformer_block", cause=GELU_MISPLACED)
def gelu_twice(norm, attend, params, x):
    output, weights = attend(params["attention"], norm(x))
    x = x + output
    return x + jax.nn.gelu(
        jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"]
    ), weights


@wrong("transformer_block", says="is not GELU")
def erf_without_the_root(norm, attend, params, x):
    attended, weights = attend(params["attention"], norm(x))
    x = x + attended
    wide = norm(x) @ params["mlp"]["up"]
    return x + wide / 2 * (1 + jax.lax.erf(wide)) @ params["mlp"]["down"], weights


@wrong("transformer_block", says="from that same call")
def weights_from_a_second_call(norm, attend, params, x):
    x = x + attend(params["attention"], norm(x))[0]
    x = x + jax.nn.gelu(norm(x) @ params["mlp"]["up"]) @ params["mlp"]["down"]
    return x, attend(params["attention"], norm(x))[1]


@wrong("transformer_block", says="The first sum is right")
def sum_of_the_norms(norm, attend, params, x):
    attended, weights = attend(params["attention"], norm(x))
    wide = (norm(x) + norm(attended)) @ params["mlp"]["up"]
    return x + attended + jax.nn.gelu(wide) @ params["mlp"]["down"], weights


@wrong("transformer_block", says="the `norm` that is passed in")
def brings_its_own_second_norm(norm, attend, params, x):
    a, w = attend(params["attention"], norm(x))
    h = x + a
    return h + jax.nn.gelu(jax.nn.standardize(h) @ params["mlp"]["up"]) @ params["mlp"]["down"], w


@wrong("transformer_block", says="even when the MLP gives zeros")
def adds_the_input_again(norm, attend, params, x):
    attended, weights = attend(params["attention"], norm(x))
    middle = x + attended
    wide = norm(middle) @ params["mlp"]["up"]
    return x + middle + jax.nn.gelu(wide) @ params["mlp"]["down"], weights


def stack_trees(trees):
    columns = zip(*map(jax.tree.leaves, trees), strict=True)
    return jax.tree.structure(trees[0]).unflatten([jnp.array(column) for column in columns])


@right("scan_blocks")
def stacks_flat_leaves(block, blocks, x):
    def body(carry, params):
        carry, weights = block(params, carry)
        return carry, weights

    return jax.lax.scan(body, x, stack_trees(blocks))


@right("scan_blocks")
@partial(jax.jit, static_argnums=0)
def scans_over_indices(layer, layers, rows):
    stacked = stack_trees(layers)

    def body(carry, index):
        return layer(jax.tree.map(lambda leaf: leaf[index], stacked), carry)

    return jax.lax.scan(body, rows, jnp.arange(len(layers)))


@wrong("scan_blocks", cause=STACK_ARGUMENTS)
def maps_stack_itself(block, blocks, x):
    return jax.lax.scan(lambda x, p: block(p, x), x, jax.tree.map(jnp.stack, *blocks))


@wrong("scan_blocks", says="Python loop is unrolled")
def loops_in_python(block, blocks, x):
    maps = []
    for params in blocks:
        x, weights = block(params, x)
        maps.append(weights)
    return x, jnp.stack(maps)


@wrong("scan_blocks", says="`block` takes `(params, x)`")
def swaps_carry_and_item(block, blocks, x):
    return jax.lax.scan(block, x, stack_trees(blocks))


@wrong(
    "scan_blocks",
    cause="`scan` found no first axis to run along: it does not walk through a list. Stack the "
    "list into one tree first.",
)
def scans_the_list(block, blocks, x):
    return jax.lax.scan(lambda x, params: block(params, x), x, blocks)


@wrong(
    "scan_blocks",
    cause="Every block got the first `x`. Each must take the `x` of the one before, which is the "
    "carry.",
)
def ignores_the_carry(block, blocks, x):
    return jax.lax.scan(lambda carry, params: block(params, x), x, stack_trees(blocks))


@wrong("scan_blocks", says="Stack the list into one tree")
def stacks_without_a_star(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="`jnp.stack` takes arrays, and the blocks are trees. Stack them leaf by leaf, with "
    "`jax.tree.map` over all the blocks.",
)
def stacks_the_dicts(block, blocks, x):
    stacked = jnp.stack(blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong("scan_blocks", cause=NEW_AXIS)
def concatenates_the_leaves(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong("scan_blocks", cause=BACKWARDS)
def reversed_list(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks[::-1])
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong("scan_blocks", cause=BACKWARDS)
def reversed_scan(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked, reverse=True)
    return x, weights


@wrong(
    "scan_blocks",
    cause="These are the weights of the last block alone. Return those of all the blocks, as "
    "`scan` stacks them.",
)
def last_weights_only(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights[-1]


@wrong("scan_blocks", cause="Only `x` is returned. Return the stacked weights too, as a tuple.")
def without_the_weights(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, _ = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x


@wrong("scan_blocks", cause="The pair is the wrong way round. `x` comes first, then the weights.")
def weights_before_x(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return weights, x


@wrong(
    "scan_blocks",
    cause="The `x` that is returned is the one that came in. Return the carry that the scan ends "
    "with.",
)
def returns_the_first_x(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    _, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="The step hands on the weights as its carry. It returns the new `x` first, and then "
    "the weights.",
)
def carries_the_weights(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x)[::-1], x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="Each block's `x` was collected. The step's second result is the weights that `block` "
    "gave.",
)
def collects_x(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: (block(params, x)[0],) * 2, x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="The first block ran every time. Use the parameters that `scan` hands to the step.",
)
def first_block_each_time(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(blocks[0], x), x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="Every block ran on the first `x`, side by side, as under `vmap`. A `scan` feeds each "
    "block the result of the one before.",
)
def blocks_side_by_side(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.vmap(lambda params: block(params, x))(stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="The leaves were not stacked along their first axis, which is the one that `scan` runs "
    "along.",
)
def stacks_on_the_last_axis(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves, axis=-1), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="`jnp.stack` takes arrays, and a block can hold further dicts. `jax.tree.map` reaches "
    "the leaves at any depth.",
)
def stacks_one_level(block, blocks, x):
    stacked = {name: jnp.stack([one[name] for one in blocks]) for name in blocks[0]}
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong("scan_blocks", cause=NEW_AXIS)
def joins_horizontally(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.hstack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights


@wrong(
    "scan_blocks",
    cause="With a single block, the weights lack their first axis. It is always there, even "
    "with length 1.",
)
def shortcut_for_one_block(block, blocks, x):
    if len(blocks) == 1:
        return block(blocks[0], x)
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    return jax.lax.scan(lambda x, params: block(params, x), x, stacked)


@wrong("scan_blocks", says="The last `x` is right")
def weights_last_block_first(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, weights[::-1]


@wrong("scan_blocks", says="run exactly once")
def first_block_twice(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    return jax.lax.scan(lambda x, params: block(params, x), block(blocks[0], x)[0], stacked)


@wrong("scan_blocks", says="as `scan` stacks them")
def block_axis_last(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    x, weights = jax.lax.scan(lambda x, params: block(params, x), x, stacked)
    return x, jnp.moveaxis(weights, 0, -1)


@wrong("scan_blocks", says="Does the stacking transpose")
def stacks_last_and_transposes(block, blocks, x):
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves, axis=-1).T, *blocks)
    return jax.lax.scan(lambda x, params: block(params, x), x, stacked)


@wrong(
    "scan_blocks",
    cause="A single block gets no block axis, so `scan` runs over the rows of its weights. "
    "`jnp.stack` adds that axis for any number of blocks.",
)
def stacks_pair_by_pair(block, blocks, x):
    stacked = blocks[0]
    for b in blocks[1:]:
        stacked = jax.tree.map(
            lambda s, a: jnp.concatenate([s.reshape(-1, *a.shape), a[None]]), stacked, b
        )
    return jax.lax.scan(lambda x, p: block(p, x), x, stacked)


@wrong("scan_blocks", says="needs no special case")
def one_block_keeps_x(block, blocks, x):
    if len(blocks) == 1:
        return x, block(blocks[0], x)[1][None]
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *blocks)
    return jax.lax.scan(lambda x, params: block(params, x), x, stacked)


@right("token_influence")
def in_forward_mode(f, x):
    return jnp.einsum("iejd->ij", abs(jax.jacfwd(f)(x)))


@right("token_influence")
def row_by_row(function, rows):
    def of_row(index):
        return abs(jax.jacrev(lambda x: function(x)[index])(rows)).sum(axis=(0, 2))

    return jax.vmap(of_row)(jnp.arange(len(rows)))


@wrong("token_influence", cause=ONLY_WHETHER)
def only_whether(f, x):
    return jax.jacfwd(f)(x).any((1, 3))


@wrong("token_influence", says="needs a function that returns one scalar")
def uses_grad(f, x):
    return jnp.abs(jax.grad(f)(x)).sum((1, 3))


@wrong("token_influence", says="Pass the function itself")
def transforms_the_value(f, x):
    return jnp.abs(jax.jacobian(f(x))).sum((1, 3))


@wrong("token_influence", cause=CANCELLED)
def sums_first(f, x):
    return abs(jax.jacobian(f)(x).sum(axis=(1, 3)))


@wrong("token_influence", cause=FEATURE_AXES)
def sums_the_last_two_axes(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=(2, 3))


@wrong("token_influence", cause=CANCELLED)
def sums_the_output_features(f, x):
    return abs(jax.jacobian(lambda x: f(x).sum(axis=1))(x)).sum(axis=2)


@wrong("token_influence", cause=CANCELLED)
def signed_sum(f, x):
    return jax.jacobian(f)(x).sum(axis=(1, 3))


@wrong(
    "token_influence",
    cause="This is transposed. Rows belong to the output, and columns to the input.",
)
def inputs_as_rows(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=(1, 3)).T


@wrong("token_influence", cause=MEAN_FOR_SUM)
def averages_the_derivatives(f, x):
    return abs(jax.jacobian(f)(x)).mean(axis=(1, 3))


@wrong(
    "token_influence",
    cause="Only the largest absolute value counts here, or the largest of their sums along one "
    "axis, as in a matrix norm. Take the sum of them all.",
)
def largest_derivative(f, x):
    return abs(jax.jacobian(f)(x)).max(axis=(1, 3))


@wrong("token_influence", cause="The derivatives were squared. Sum their absolute values.")
def squares_the_derivatives(f, x):
    return jnp.square(jax.jacobian(f)(x)).sum(axis=(1, 3))


@wrong("token_influence", cause="This is the root of the sum of squares. Sum the absolute values.")
def euclidean_norm(f, x):
    return jnp.linalg.norm(jax.jacobian(f)(x), axis=(1, 3))


@wrong("token_influence", cause=FEATURE_AXES)
def sums_the_positions(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=(0, 2))


@wrong("token_influence", cause=FEATURE_AXES)
def sums_one_axis(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=-1)


@wrong("token_influence", cause=FEATURE_AXES)
def sums_nothing(f, x):
    return abs(jax.jacobian(f)(x))


@wrong(
    "token_influence",
    cause="A reshape mixed features with positions. The Jacobian has shape `(T, E, T, D)`, so "
    "its position axes are not neighbours.",
)
def reshapes_the_jacobian(f, x):
    return abs(jax.jacobian(f)(x)).reshape(len(x), len(x), -1).sum(-1)


@wrong(
    "token_influence",
    cause="The entries above the diagonal were set to 0. They are the leaks that this function "
    "is meant to find.",
)
def hides_the_leaks(f, x):
    return jnp.tril(abs(jax.jacobian(f)(x)).sum(axis=(1, 3)))


@wrong("token_influence", cause="The Jacobian was taken at an array of ones. Take it at `x`.")
def at_another_point(f, x):
    return abs(jax.jacobian(f)(jnp.ones_like(x))).sum(axis=(1, 3))


@wrong(
    "token_influence", cause="Only the first output feature counts here. Sum over all `E` of them."
)
def first_output_feature(f, x):
    return abs(jax.jacobian(f)(x))[:, 0].sum(axis=-1)


@wrong("token_influence", cause=FEATURE_AXES)
def sums_the_output_axes(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=(0, 1))


@wrong("token_influence", cause=FEATURE_AXES)
def sums_the_middle_axes(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=(1, 2))


@wrong("token_influence", cause=MEAN_FOR_SUM)
def averages_the_output_features(f, x):
    return abs(jax.jacobian(f)(x)).mean(axis=1).sum(axis=-1)


@wrong(
    "token_influence",
    cause="After one sum, only three axes are left, and their numbers have moved. Sum over both "
    "feature axes at once.",
)
def sums_in_two_steps(f, x):
    return abs(jax.jacobian(f)(x)).sum(axis=1).sum(axis=3)


@wrong("token_influence", cause=ONLY_WHETHER)
def counts_the_derivatives(f, x):
    return (1.0 * (jax.jacobian(f)(x) != 0)).sum(axis=(1, 3))


@wrong(
    "token_influence",
    cause="An axis of length 1 is lost, as by `squeeze`. One token gives shape `(1, 1)`.",
)
def squeezes_the_table(f, x):
    return jnp.abs(jax.jacobian(f)(x)).sum(axis=(1, 3)).squeeze()


@wrong("token_influence", says="by the wrong amounts")
def shares_of_each_row(f, x):
    table = jnp.abs(jax.jacobian(f)(x)).sum(axis=(1, 3))
    return table / table.sum(axis=1, keepdims=True)


@wrong("token_influence", says="One output feature is right")
def largest_output_feature(f, x):
    return jnp.abs(jax.jacobian(f)(x)).sum(axis=3).max(axis=1)


@wrong("token_influence", says="A tiny leak is a leak too")
def rounds_the_table(f, x):
    return jnp.abs(jax.jacobian(f)(x)).sum(axis=(1, 3)).round(5)


def losses_of(logits, targets):
    return jax.nn.logsumexp(logits, axis=1) - logits[jnp.arange(len(targets)), targets]


@right("next_token_loss")
def leaves_out_the_last_token(model, tokens, start):
    return losses_of(model(tokens[:-1]), tokens[1:])[start - 1 :].mean()


@right("next_token_loss")
@partial(jax.jit, static_argnums=(0, 2))
def by_mask(network, ids, first):
    return losses_of(network(ids)[:-1], ids[1:]).mean(where=jnp.arange(1, len(ids)) >= first)


@wrong("next_token_loss", cause=ROWS_AND_TARGETS)
def starts_a_row_late(model, tokens, start):
    lp = jax.nn.log_softmax(model(tokens))[start:]
    return -lp[jnp.arange(len(lp)), tokens[start + 1 :]].mean()


@wrong(
    "next_token_loss",
    cause="`table[:, targets]` takes every target from every row. Pair each row with its target.",
)
def takes_whole_columns(model, tokens, start):
    lp = jax.nn.log_softmax(model(tokens))[start - 1 : -1]
    return -lp[:, tokens[start:]].mean()


@wrong(
    "next_token_loss",
    cause="The model must read the question too. Run it from the first token, and slice its "
    "logits afterwards.",
)
def hides_the_question(model, tokens, start):
    lp = jax.nn.log_softmax(model(tokens[start - 1 : -1]))
    return -lp[jnp.arange(len(lp)), tokens[start:]].mean()


@wrong("next_token_loss", cause=UNSHIFTED)
def unshifted(model, tokens, start):
    return losses_of(model(tokens), tokens)[start:].mean()


@wrong(
    "next_token_loss",
    cause="The first token of the answer is left out. `tokens[start]` is scored too, by row "
    "`start - 1`.",
)
def starts_one_late(model, tokens, start):
    return losses_of(model(tokens)[:-1], tokens[1:])[start:].mean()


@wrong("next_token_loss", cause=DIVISOR)
def averages_the_masked_zeros(model, tokens, start):
    scored = jnp.arange(1, len(tokens)) >= start
    return (losses_of(model(tokens)[:-1], tokens[1:]) * scored).mean()


@wrong("next_token_loss", cause=DIVISOR)
def divides_by_the_length(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].sum() / len(tokens)


@wrong(
    "next_token_loss",
    cause="The mean runs over the vocabulary too. Each scored token has one loss, so sum over "
    "the vocabulary first.",
)
def averages_over_the_vocabulary(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean() / table.shape[1]


@wrong("next_token_loss", cause="This is the sum of the losses. Take their mean.")
def sums_the_losses(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].sum()


@wrong("next_token_loss", cause="This is one loss for each token. Return their mean.")
def one_loss_for_each_token(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :]


@wrong(
    "next_token_loss",
    cause="This scores every prediction. Leave out those of the tokens before `start`.",
)
def scores_everything(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses.mean()


@wrong(
    "next_token_loss",
    cause="This scores the last `start` tokens. `start` is the position at which the answer "
    "begins.",
)
def scores_the_last_tokens(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[-start:].mean()


@wrong("next_token_loss", cause="This scores the question. The answer is `tokens[start:]`.")
def scores_the_question(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[: start - 1].mean()


@wrong("next_token_loss", cause="The minus sign is missing: a log-probability is negative.")
def without_the_minus(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong(
    "next_token_loss",
    cause="A softmax was applied twice. `log_softmax`, like a library's cross-entropy, takes the "
    "logits themselves.",
)
def softmax_before_the_loss(model, tokens, start):
    table = jax.nn.log_softmax(jax.nn.softmax(model(tokens)))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong(
    "next_token_loss",
    cause="The softmax ran over the positions. It belongs on the last axis, the vocabulary.",
)
def softmax_over_positions(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens), axis=0)
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong("next_token_loss", cause="Logits are not log-probabilities yet. Normalise each row first.")
def raw_logits(model, tokens, start):
    table = model(tokens)
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong(
    "next_token_loss", cause="These are probabilities. The cross-entropy is minus their logarithm."
)
def without_the_logarithm(model, tokens, start):
    table = jax.nn.softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong(
    "next_token_loss",
    cause="The last row was scored against the first token. It has nothing to predict, so leave "
    "it out.",
)
def wraps_around(model, tokens, start):
    return losses_of(model(tokens), jnp.roll(tokens, -1))[start - 1 :].mean()


@wrong(
    "next_token_loss",
    cause="Each row was scored against the token before it. Row i predicts token i + 1.",
)
def shifts_the_wrong_way(model, tokens, start):
    return losses_of(model(tokens)[1:], tokens[:-1])[start - 1 :].mean()


@wrong("next_token_loss", cause=NO_PROBABILITIES)
def log_of_softmax(model, tokens, start):
    table = jnp.log(jax.nn.softmax(model(tokens)))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong("next_token_loss", cause=NO_PROBABILITIES)
def exponentials_by_hand(model, tokens, start):
    raised = jnp.exp(model(tokens)[start - 1 : -1])
    chances = raised / raised.sum(axis=1, keepdims=True)
    return -jnp.log(chances[jnp.arange(len(chances)), tokens[start:]]).mean()


@wrong("next_token_loss", says="far too low for huge ones")
def adds_a_small_number(model, tokens, start):
    table = jnp.log(jax.nn.softmax(model(tokens)) + 1e-9)
    losses = -table[jnp.arange(len(tokens) - 1), tokens[1:]]
    return losses[start - 1 :].mean()


@wrong("next_token_loss", cause=ROWS_AND_TARGETS)
def keeps_the_last_row(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))[start - 1 :]
    return -jnp.take_along_axis(table, tokens[start:, None], axis=1).mean()


@wrong("next_token_loss", cause=ROWS_AND_TARGETS)
def drops_two_rows(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))[start:-1]
    return -jnp.take_along_axis(table, tokens[start:, None], axis=1).mean()


@wrong("next_token_loss", cause=UNSHIFTED)
def targets_not_shifted(model, tokens, start):
    table = jax.nn.log_softmax(model(tokens))
    losses = -table[jnp.arange(len(tokens) - 1), tokens[:-1]]
    return losses[start - 1 :].mean()


@wrong(
    "next_token_loss",
    cause="The answer's tokens were scored by the first rows. `tokens[start]` is predicted by "
    "row `start - 1`.",
)
def rows_from_the_first(model, tokens, start):
    return losses_of(model(tokens)[:-start], tokens[start:]).mean()


@wrong("next_token_loss", says="Choose by position alone")
def ignores_targets_of_zero(model, tokens, start):
    targets = tokens.at[:start].set(0)[1:]
    picked = jax.nn.log_softmax(model(tokens[:-1]))[jnp.arange(len(targets)), targets]
    return -(picked * (targets != 0)).sum() / jnp.maximum((targets != 0).sum(), 1)


@wrong("next_token_loss", says="The wrong rows of the logits")
def never_scores_the_last_token(model, tokens, start):
    return loss_of_rows(model(tokens)[start - 1 : -2], tokens[start:-1])


@wrong("next_token_loss", says="Check the targets and the sign")
def targets_in_reverse(model, tokens, start):
    return loss_of_rows(model(tokens)[start - 1 : -1], tokens[start:][::-1])


@wrong("next_token_loss", says="with the wrong weight")
def smooths_the_targets(model, tokens, start):
    logits = model(tokens)[start - 1 : -1]
    return 0.9 * loss_of_rows(logits, tokens[start:]) - 0.1 * jax.nn.log_softmax(logits).mean()


@wrong("next_token_loss", says="wrong for one that remembers")
def overwrites_the_first_token(model, tokens, start):
    return loss_of_rows(model(tokens.at[0].set(2))[start - 1 : -1], tokens[start:])


@wrong("next_token_loss", says="only some values of `start`")
def never_scores_the_first_row(model, tokens, start):
    start = max(start, 2)
    return loss_of_rows(model(tokens)[start - 1 : -1], tokens[start:])


@wrong("next_token_loss", says="Small logits are right, and huge ones are not")
def shifts_by_the_smallest_logit(model, tokens, start):
    logits = model(tokens)[start - 1 : -1]
    logits = logits - logits.min(axis=1, keepdims=True)
    picked = logits[jnp.arange(len(logits)), tokens[start:]]
    return jnp.nan_to_num(jnp.log(jnp.exp(logits).sum(axis=1)) - picked, posinf=1e9).mean()


def fill(prompt, count, choose):
    tokens = jnp.concatenate([prompt, jnp.zeros(count, jnp.int32)])
    return jax.lax.scan(
        lambda tokens, i: (tokens.at[i].set(choose(tokens, i)), None),
        tokens,
        len(prompt) + jnp.arange(count),
    )[0]


@right("sample_tokens")
def by_inverting_the_distribution(key, model, prompt, count, temperature):
    uniforms = jax.random.uniform(key, (len(prompt) + count,))

    def choose(tokens, i):
        chances = jax.nn.softmax(model(tokens)[i - 1] / temperature)
        return (jnp.cumsum(chances)[:-1] <= uniforms[i]).sum()

    return fill(prompt, count, choose)


@right("sample_tokens")
@partial(jax.jit, static_argnums=(1, 3))
def threads_the_key(rng, network, start, n, heat):
    def body(carry, i):
        rng, tokens = carry
        rng, use = jax.random.split(rng)
        token = jax.random.categorical(use, network(tokens)[i] / heat)
        return (rng, tokens.at[i + 1].set(token)), token

    padded = jnp.pad(start, (0, n), mode="edge")
    return jnp.append(start, jax.lax.scan(body, (rng, padded), len(start) - 1 + jnp.arange(n))[1])


@wrong("sample_tokens", cause="The loop stops early. It ends at `len(prompt) + count`.")
def stops_at_count(key, model, prompt, count, temperature):
    buf = jnp.concatenate([prompt, jnp.zeros(count, jnp.int32)])

    def body(i, buf):
        return buf.at[i].set(
            jax.random.categorical(jax.random.fold_in(key, i), model(buf)[i - 1] / temperature)
        )

    return jax.lax.fori_loop(len(prompt), count, body, buf)


@wrong("sample_tokens", says="slice bounds must be known while tracing")
def slices_by_the_position(key, model, prompt, count, temperature):
    buf = jnp.concatenate([prompt, jnp.zeros(count, jnp.int32)])

    def body(i, buf):
        return buf.at[i].set(
            jax.random.categorical(jax.random.fold_in(key, i), model(buf[:i])[-1] / temperature)
        )

    return jax.lax.fori_loop(len(prompt), len(buf), body, buf)


@wrong("sample_tokens", says="Two positions used one key")
def one_key(key, model, prompt, count, temperature):
    def choose(tokens, i):
        return jax.random.categorical(key, model(tokens)[i - 1] / temperature)

    return fill(prompt, count, choose)


@wrong("sample_tokens", cause=PADDING_ROW)
def reads_the_last_row(key, model, prompt, count, temperature):
    def choose(tokens, i):
        return jax.random.categorical(jax.random.fold_in(key, i), model(tokens)[-1] / temperature)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="takes logits, not probabilities")
def passes_probabilities(key, model, prompt, count, temperature):
    def choose(tokens, i):
        chances = jax.nn.softmax(model(tokens)[i - 1] / temperature)
        return jax.random.categorical(jax.random.fold_in(key, i), chances)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="`argmax` is not random")
def greedy(key, model, prompt, count, temperature):
    return fill(prompt, count, lambda tokens, i: model(tokens)[i - 1].argmax())


@wrong("sample_tokens", cause=PADDING_ROW)
def reads_its_own_row(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong(
    "sample_tokens", cause="This reads one row too early. A token comes from row `position - 1`."
)
def reads_two_rows_back(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 2] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong(
    "sample_tokens",
    cause="These are the new tokens alone. Return the prompt too, in front of them.",
)
def new_tokens_alone(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)[len(prompt) :]


@wrong("sample_tokens", cause=STALE_LOGITS)
def predicts_once(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(prompt)[-1] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", cause=STALE_LOGITS)
def reads_the_first_buffer(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(jnp.pad(prompt, (0, count)))[i - 1] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", cause="The tokens are floats. Make the buffer with dtype `int32`.")
def float_tokens(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose).astype(float)


@wrong("sample_tokens", cause=ALL_THE_TOKENS)
def latest_token_only(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens[i - 1][None])[0] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", cause=OVERWRITES)
def overwrites_the_prompt(key, model, prompt, count, temperature):
    def write(i, tokens):
        logits = model(tokens)[i - 1] / temperature
        return tokens.at[i].set(jax.random.categorical(jax.random.fold_in(key, i), logits))

    return jax.lax.fori_loop(1, len(prompt) + count, write, jnp.pad(prompt, (0, count)))


@wrong("sample_tokens", cause="The last token is never written. The loop runs `count` times.")
def one_token_short(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return jnp.pad(fill(prompt, count - 1, choose), (0, 1))


@wrong("sample_tokens", says="Python loop")
def grows_in_python(key, model, prompt, count, temperature):
    for use in jax.random.split(key, count):
        prompt = jnp.append(prompt, jax.random.categorical(use, model(prompt)[-1] / temperature))
    return prompt


@wrong("sample_tokens", says="it has no effect")
def ignores_the_temperature(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1]
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="Do not multiply")
def multiplies_by_the_temperature(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] * temperature
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="temperature twice")
def divides_twice(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / temperature**2
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="nor is a fixed seed")
def fixed_seed(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / temperature
        return jax.random.categorical(jax.random.fold_in(jax.random.key(0), i), logits)

    return fill(prompt, count, choose)


@wrong(
    "sample_tokens",
    cause="The carry of a JAX loop must keep its shape and dtype, so it cannot grow. Fill in a "
    "buffer of the full length.",
)
def grows_the_carry(key, model, prompt, count, temperature):
    def write(tokens, use):
        token = jax.random.categorical(use, model(tokens)[-1] / temperature)
        return jnp.append(tokens, token), None

    return jax.lax.scan(write, prompt, jax.random.split(key, count))[0]


@wrong("sample_tokens", cause=ALL_THE_TOKENS)
def slides_a_window(key, model, prompt, count, temperature):
    def write(window, use):
        token = jax.random.categorical(use, model(window)[-1] / temperature)
        return jnp.append(window[1:], token), token

    return jnp.append(prompt, jax.lax.scan(write, prompt, jax.random.split(key, count))[1])


@wrong("sample_tokens", cause=OVERWRITES)
def writes_from_position_zero(key, model, prompt, count, temperature):
    def write(i, tokens):
        logits = model(tokens)[i - 1] / temperature
        return tokens.at[i].set(jax.random.categorical(jax.random.fold_in(key, i), logits))

    return jax.lax.fori_loop(0, count, write, jnp.pad(prompt, (0, count)))


@wrong("sample_tokens", says="Is it clipped")
def floor_under_the_temperature(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / jnp.maximum(temperature, 0.1)
        return jax.random.categorical(jax.random.fold_in(key, i), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="Does a key depend on a token")
def key_from_the_last_token(key, model, prompt, count, temperature):
    def choose(tokens, i):
        logits = model(tokens)[i - 1] / temperature
        return jax.random.categorical(jax.random.fold_in(key, tokens[i - 1]), logits)

    return fill(prompt, count, choose)


@wrong("sample_tokens", says="Does it get every token so far")
def blanks_all_but_three_tokens(key, model, prompt, count, temperature):
    def write(position, written):
        recent = jnp.where(jnp.arange(len(written)) < position - 3, 0, written)
        logits = model(recent)[position - 1] / temperature
        token = jax.random.categorical(jax.random.fold_in(key, position), logits)
        return written.at[position].set(token)

    return jax.lax.fori_loop(len(prompt), len(prompt) + count, write, jnp.pad(prompt, (0, count)))


@wrong("sample_tokens", says="Keep track of the position")
def counts_the_tokens_that_are_not_zero(key, model, prompt, count, temperature):
    def write(step, written):
        position = jnp.count_nonzero(prompt) + step
        logits = model(written)[position - 1] / temperature
        token = jax.random.categorical(jax.random.fold_in(key, step), logits)
        return written.at[position].set(token)

    return jax.lax.fori_loop(0, count, write, jnp.pad(prompt, (0, count)))


@wrong("sample_tokens", says="ruled out as padding")
def never_draws_zero(key, model, prompt, count, temperature):
    def choose(key, logits):
        return jax.random.categorical(key, logits.at[0].set(-jnp.inf) / temperature)

    return continued_by(key, model, prompt, count, choose)


@wrong("sample_tokens", says="before any softmax or noise")
def divides_by_the_root(key, model, prompt, count, temperature):
    def choose(key, logits):
        return jax.random.categorical(key, logits / jnp.sqrt(temperature))

    return continued_by(key, model, prompt, count, choose)


@wrong("sample_tokens", says="even at temperature 1")
def subtracts_the_noise(key, model, prompt, count, temperature):
    def choose(key, logits):
        return jnp.argmax(logits / temperature - jax.random.gumbel(key, logits.shape))

    return continued_by(key, model, prompt, count, choose)


@wrong("sample_tokens", says="agree too often or too seldom")
def shifts_one_random_number(key, model, prompt, count, temperature):
    def write(position, written):
        bounds = jnp.cumsum(jax.nn.softmax(model(written)[position - 1] / temperature))
        number = (jax.random.uniform(key) + position / count) % 1
        return written.at[position].set((bounds[:-1] <= number).sum())

    return jax.lax.fori_loop(len(prompt), len(prompt) + count, write, jnp.pad(prompt, (0, count)))


@wrong("sample_tokens", says="as by top-p")
def cuts_off_rare_tokens(key, model, prompt, count, temperature):
    def choose(key, logits):
        logits = jax.nn.log_softmax(logits / temperature)
        return jax.random.categorical(key, jnp.where(logits > -3.5, logits, -jnp.inf))

    return continued_by(key, model, prompt, count, choose)


@wrong("sample_tokens", says="`logits / temperature` overflow")
def races_unshifted_exponentials(key, model, prompt, count, temperature):
    def choose(key, logits):
        return jnp.argmax(jnp.exp(logits / temperature) / jax.random.exponential(key, logits.shape))

    return continued_by(key, model, prompt, count, choose)
