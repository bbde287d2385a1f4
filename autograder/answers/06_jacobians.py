"""Known wrong and right answers to the assignment on Jacobians."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import jacrev as rows_of
from jax.flatten_util import ravel_pytree

from jaxcourse.authoring.marks import right, wrong

# Causes that several answers share.
JVP_WITH_ONES = "This adds over the inputs, as a JVP with ones does. Add over the outputs."
ASSUMES_A_SQUARE = (
    "The shapes fit only when index is as long as x. There are `len(index)` rows and `len(x)` "
    "columns, and the two may differ."
)
DOES_NOT_REPEAT_THE_FACTORS = (
    "A gradient has an entry for each entry of x, even when they are all equal. Repeat the "
    "value n times."
)
HAS_NO_MASK = (
    "Every row is the gradient of the summed output, so no mask is at work. From copy i, keep "
    "output i only."
)
ONE_COPY_FOR_EACH_INPUT = (
    "The mask does not fit the outputs of the copies. Make one copy for each output: the copies "
    "are then `(m, n)`, and their outputs and the mask are `(m, m)`."
)
MASKED_MEAN = (
    "Every entry is too small by the same factor. Sum the masked outputs, and do not average them."
)
RAVELS_AFTERWARDS = (
    "The tree of Jacobians was flattened leaf by leaf, which mixes up the rows. Flatten the "
    "parameters first, and differentiate by the flat vector."
)
STACKS_WITHOUT_RESHAPING = (
    "The blocks of the leaves are joined as they are, though they have different ranks. A leaf "
    "may have any number of axes: give each block the shape `(m, leaf.size)` first."
)
ONE_SIDED = "This is a one-sided difference. Move the input both ways."
JVP_OF_THE_FUNCTION = (
    "This is the gradient times v, a first derivative. Take the JVP of the gradient."
)
SCALES_BY_ROW_SUMS = (
    "Each entry of v is scaled alone. When inputs interact, the Hessian has entries off its "
    "diagonal, which mix the entries of v."
)
RETURNS_THE_PAIR = (
    "The result is inside a tuple. `jax.jvp` and a pullback both return tuples: take out the "
    "item that you need."
)
HALF_A_STEP = (
    "This takes only a share of the step. Newton's method has no learning rate: subtract all of it."
)
NORM_OF_EACH_ROW = (
    "A matrix gives one norm for each row or column. The norm covers all entries, and is a scalar."
)
RATE_HALVED = (
    "The gradient is off by a factor of 2. The 2 from the squares and the 1/2 from the root cancel."
)


@wrong("summed_gradient", cause="This is the gradient of the mean. Use the sum.")
def mean_for_sum(f, x):
    return jax.grad(lambda x: f(x).mean())(x)


@wrong("summed_gradient", cause=JVP_WITH_ONES)
def jvp_with_ones(f, x):
    return jax.jvp(f, (x,), (jnp.ones_like(x),))[1]


@wrong(
    "summed_gradient",
    cause="Only one axis of the output is summed. The output may have any number of axes, and the "
    "sum covers all of them.",
)
def sums_the_first_axis(f, x):
    return jax.jacobian(f)(x).sum(axis=0)


@wrong("summed_gradient", says="returns one scalar")
def plain_grad(f, x):
    return jax.grad(f)(x)


@wrong(
    "summed_gradient",
    cause="`jax.grad` takes a function, and `f(x).sum()` is already a number. Put it inside a "
    "function of x.",
)
def differentiates_a_number(f, x):
    return jax.grad(f(x).sum())(x)


@wrong(
    "summed_gradient", cause="This is a function, as `jax.grad` returns. Call that function on x."
)
def never_calls_the_gradient(f, x):
    return jax.grad(lambda x: sum(f(x)))


@wrong("summed_gradient", cause=JVP_WITH_ONES)
def sums_the_columns(f, x):
    return jax.jacobian(f)(x).sum(axis=-1)


@wrong("summed_gradient", says="covers only the first axis")
def pythons_sum(f, x):
    return jax.grad(lambda x: sum(f(x)))(x)


@wrong("summed_gradient", says="covers only the first axis")
def sums_the_last_axis(f, x):
    return jax.grad(lambda x: f(x).sum(axis=-1))(x)


@wrong("summed_gradient", cause="This is the whole Jacobian. Add up its rows.")
def whole_jacobian(f, x):
    return jax.jacobian(f)(x)


@wrong(
    "summed_gradient",
    cause="The gradient is inside a tuple, as a pullback returns it. Take item 0.",
)
def leaves_the_tuple(f, x):
    output, pullback = jax.vjp(f, x)
    return pullback(jnp.ones_like(output))


@wrong(
    "summed_gradient",
    cause="This is the value together with the gradient. Return the gradient alone.",
)
def with_the_value(f, x):
    return jax.value_and_grad(lambda x: f(x).sum())(x)


@wrong(
    "summed_gradient",
    cause="The gradient is added up to one number. Sum the outputs of `f`, and keep one slope for "
    "each entry of x.",
)
def sums_the_gradient_too(f, x):
    return jax.jacobian(f)(x).sum()


@wrong(
    "summed_gradient",
    cause="This is the gradient of the first output alone. Sum all of the outputs.",
)
def first_output_only(f, x):
    return jax.grad(lambda x: f(x).ravel()[0])(x)


@wrong(
    "summed_gradient",
    cause="Every entry is zero. The function that you differentiate must call `f` on its own "
    "argument, and not use a value computed before.",
)
def ignores_its_argument(f, x):
    return jax.grad(lambda point: f(x).sum())(x)


@wrong(
    "summed_gradient",
    cause="This is the gradient of the sum of the squared outputs. Sum the outputs as they are.",
)
def sum_of_squares(f, x):
    return jax.grad(lambda x: (f(x) ** 2).sum())(x)


@wrong(
    "summed_gradient",
    cause="The cotangent has the shape of x. It must have the shape of the output.",
)
def ones_like_the_input(f, x):
    return jax.vjp(f, x)[1](jnp.ones_like(x))[0]


@wrong("summed_gradient", says="a scalar or one with three axes")
def ones_for_each_row(f, x):
    return jax.grad(lambda x: jnp.sum(jnp.ones(len(f(x))) @ f(x)))(x)


@wrong(
    "summed_gradient",
    cause="This is the gradient of the sum of the absolute outputs. Sum them with their signs.",
)
def sum_of_sizes(f, x):
    return jax.grad(lambda x: jnp.linalg.norm(f(x).ravel(), 1))(x)


@wrong("summed_gradient", says="Are these finite differences")
def summed_differences(f, x):
    return jnp.stack([(f(x + h) - f(x - h)).sum() for h in jnp.eye(len(x)) / 2])


@right("summed_gradient")
def vjp_with_ones(f, x):
    output, pullback = jax.vjp(f, x)
    return pullback(jnp.ones_like(output))[0]


@right("summed_gradient")
def sums_the_jacobian(fun, point):
    return jax.jacfwd(fun)(point).reshape(-1, point.size).sum(axis=0)


@wrong(
    "gather_gradients",
    cause="Item 0 is the sum of y. Each entry of y counts as often as index picks it.",
)
def sums_all_of_y(x, y, index):
    rows = jnp.outer(y[index], jnp.ones_like(x))
    return jnp.full(len(x), y.sum()), rows, jnp.eye(len(x))[index] * rows


@wrong(
    "gather_gradients", cause="Item 2 is transposed. Row i has its one entry in column `index[i]`."
)
def picks_columns(x, y, index):
    rows = jnp.outer(y[index], jnp.ones_like(x))
    return rows.sum(0), rows, jnp.diag(y)[:, index]


@wrong(
    "gather_gradients",
    cause="In item 1, the factors run along each row. Row i holds `y[index[i]]` in every column.",
)
def tiles_the_factors(x, y, index):
    rows = jnp.tile(y[index], (len(x), 1))
    return rows.sum(1), rows, jnp.diag(y)[index]


@wrong("gather_gradients", cause=ASSUMES_A_SQUARE)
def assumes_a_square(x, y, index):
    rows = y[index][:, None] * jnp.ones((len(x), len(x)))
    return rows.sum(0), rows, jnp.diag(y)[index]


@wrong("gather_gradients", says="by hand")
def lets_jax_do_it(x, y, index):
    rows = jax.grad(lambda c: (y[index][:, None] * c).sum())(jnp.tile(x, (len(index), 1)))
    return rows.sum(0), rows, jnp.diag(y)[index]


@wrong("gather_gradients", cause=DOES_NOT_REPEAT_THE_FACTORS)
def does_not_repeat_the_factors(x, y, index):
    factors = y[index][:, None]
    return factors.sum(), factors, factors * jax.nn.one_hot(index, len(x))


@wrong(
    "gather_gradients",
    cause="Item 0 adds along each row of item 1. Add the rows to each other, with `axis=0`.",
)
def sums_along_the_rows(x, y, index):
    factors = y[index][:, None] * jnp.ones(len(x))
    return factors.sum(1), factors, factors * jax.nn.one_hot(index, len(x))


@wrong("gather_gradients", cause=ASSUMES_A_SQUARE)
def one_hot_of_the_index_length(x, y, index):
    rows = factor_rows(x, y, index)
    return rows.sum(0), rows, rows * jax.nn.one_hot(index, len(index))


@wrong("gather_gradients", cause=DOES_NOT_REPEAT_THE_FACTORS)
def first_item_is_a_number(x, y, index):
    return from_rows(factor_rows(x, y, index), index, y[index].sum())


def factor_rows(x, y, index):
    return jnp.outer(y[index], jnp.ones_like(x))


def from_rows(rows, index, first=None):
    masked = rows * jax.nn.one_hot(index, rows.shape[1])
    return rows.sum(0) if first is None else first, rows, masked


@wrong("gather_gradients", cause="The factor of row i is `y[index[i]]`, not `y[i]`.")
def ignores_the_index(x, y, index):
    return from_rows(jnp.outer(y, jnp.ones_like(x)), index)


@wrong(
    "gather_gradients",
    cause="The values of x are still in the result. The slope of `c * x` by x is just `c`.",
)
def keeps_x(x, y, index):
    return from_rows(jnp.outer(y[index], x), index)


@wrong(
    "gather_gradients",
    cause="The factors are taken from x. They are the entries of y that index picks.",
)
def factors_from_x(x, y, index):
    return from_rows(factor_rows(y, x, index), index)


@wrong(
    "gather_gradients",
    cause="Item 0 is the mean of the rows of item 1. Sharing one x adds them up.",
)
def averages_the_rows(x, y, index):
    return from_rows(factor_rows(x, y, index), index, factor_rows(x, y, index).mean(0))


@wrong(
    "gather_gradients",
    cause="Item 0 gives each entry of x only its own factors. Every entry of x appears in every "
    "row of z, so each gets the sum of all factors.",
)
def scatters_the_factors(x, y, index):
    return from_rows(factor_rows(x, y, index), index, jnp.zeros_like(x).at[index].add(y[index]))


@wrong(
    "gather_gradients",
    cause="Item 0 is `y[index]` itself. Every entry of x appears in every row of z, so each gets "
    "the sum of all factors.",
)
def first_item_is_the_factors(x, y, index):
    return from_rows(factor_rows(x, y, index), index, y[index])


@wrong(
    "gather_gradients",
    cause="Item 0 has one entry for each row. It is a gradient by x, so it has the length of x.",
)
def first_item_by_rows(x, y, index):
    return from_rows(factor_rows(x, y, index), index, jnp.full(len(index), y[index].sum()))


@wrong("gather_gradients", cause="Item 2 keeps the diagonal. Row i keeps column `index[i]`.")
def masks_with_the_identity(x, y, index):
    rows = factor_rows(x, y, index)
    return rows.sum(0), rows, rows * jnp.eye(*rows.shape)


@wrong(
    "gather_gradients",
    cause="Item 2 is the mask alone. Its ones must be multiplied by the factor of their row.",
)
def mask_without_factors(x, y, index):
    return *from_rows(factor_rows(x, y, index), index)[:2], jax.nn.one_hot(index, len(x))


@wrong(
    "gather_gradients",
    cause="In item 2, the factors are applied to the columns of the mask. Each belongs to a row, "
    "so make them a column first.",
)
def factors_along_the_mask(x, y, index):
    return *from_rows(factor_rows(x, y, index), index)[:2], jax.nn.one_hot(index, len(x)) * y[index]


@wrong(
    "gather_gradients",
    cause="Item 2 still holds the values of x. The slope of `c * x` by x is just `c`.",
)
def masks_z_itself(x, y, index):
    first, rows, masked = from_rows(factor_rows(x, y, index), index)
    return first, rows, masked * x


@wrong("gather_gradients", cause="The three gradients are in a list. Return a tuple.")
def gradients_in_a_list(x, y, index):
    return list(from_rows(factor_rows(x, y, index), index))


@wrong(
    "gather_gradients",
    cause="An entry of x that is 0 gives NaN. The slopes do not depend on x, so do not divide by "
    "it.",
)
def divides_z_by_x(x, y, index):
    return from_rows(jnp.outer(y[index], x) / x, index)


@wrong(
    "gather_gradients",
    cause="In item 0, an index that repeats is counted once. Every row of `z` adds its factor, "
    "so sum over all of `y[index]`.",
)
def counts_a_repeat_once(x, y, index):
    rows = jnp.tile(y[index][:, None], (1, len(x)))
    total = jnp.zeros_like(y).at[index].set(y[index]).sum()
    return jnp.full(len(x), total), rows, rows * jax.nn.one_hot(index, len(x))


@wrong(
    "gather_gradients",
    cause="Item 0 is the mean factor times `n`, but `z` has `m` rows. Add up the factors of all"
    " rows.",
)
def mean_times_the_length(x, y, index):
    rows = y[index][:, None] * jnp.ones_like(x)
    return rows.mean(0) * len(x), rows, rows * jax.nn.one_hot(index, len(x))


@wrong("gather_gradients", says="Only item 0 is wrong")
def first_item_by_the_largest(x, y, index):
    return from_rows(factor_rows(x, y, index), index, factor_rows(x, y, index).max(0))


@wrong("gather_gradients", says="Only item 2 is wrong")
def mask_of_the_others(x, y, index):
    first, rows, masked = from_rows(factor_rows(x, y, index), index)
    return first, rows, rows - masked


@wrong("gather_gradients", says="Item 1 is wrong")
def factors_in_reverse(x, y, index):
    return from_rows(factor_rows(x, y, index[::-1]), index)


@wrong("gather_gradients", says="With repeats, item 0 is wrong")
def counts_a_repeat_twice_over(x, y, index):
    counts = jnp.bincount(index, length=len(x))
    return from_rows(factor_rows(x, y, index), index, jnp.full(len(x), counts[index] @ y[index]))


@wrong("gather_gradients", says="a longer one with repeats")
def scatters_by_column(x, y, index):
    first, rows, _ = from_rows(factor_rows(x, y, index), index)
    owners = jax.nn.one_hot(index, len(x)).argmax(0)
    return first, rows, jnp.zeros_like(rows).at[owners, jnp.arange(len(x))].set(y)


@wrong("gather_gradients", says="picked by its size")
def factors_by_a_maximum(x, y, index):
    return from_rows(jnp.outer(jnp.diag(y)[index].max(1), jnp.ones_like(x)), index)


@wrong(
    "gather_gradients",
    cause="The one-hot rows end at the largest index. They need an entry for each entry of `x`.",
)
def one_hot_up_to_the_largest_index(x, y, index):
    rows = y[index][:, None] * jnp.ones_like(x)
    return rows.sum(0), rows, rows * jax.nn.one_hot(index, int(index.max()) + 1)


@wrong("gather_gradients", says="from its largest entry")
def width_from_the_index(x, y, index):
    first, rows, masked = from_rows(factor_rows(x, y, index), index)
    return first, rows, masked[:, : max(3, int(index.max()) + 1)]


@right("gather_gradients")
def rows_of_a_diagonal(x, y, index):
    # No grad and no jacfwd here.
    grad = jnp.full(x.shape, y[index].sum())
    return grad, jnp.outer(y[index], jnp.ones_like(x)), jnp.diag(y)[index]


@right("gather_gradients")
def loops_in_numpy(x, y, index):
    rows, masked = np.zeros((2, len(index), len(x)))
    for i, picked in enumerate(np.asarray(index)):
        rows[i] = masked[i, picked] = np.asarray(y)[picked]
    return rows.sum(0), rows, masked


def ready_made(f):
    return rows_of(f)


@wrong("jacobian_by_jvp", says="This is the transpose")
def columns_as_rows(f, x):
    return jax.vmap(lambda v: jax.jvp(f, (x,), (v,))[1])(jnp.eye(len(x)))


@wrong("jacobian_by_jvp", says="columns have been added up")
def one_tangent_of_ones(f, x):
    return jax.jvp(f, (x,), (jnp.ones_like(x),))[1]


@wrong(
    "jacobian_by_jvp",
    cause="These are values of f. `jax.jvp` returns (output, tangent): take the second.",
)
def takes_the_output(f, x):
    return jnp.stack([jax.jvp(f, (x,), (v,))[0] for v in jnp.eye(len(x))], axis=1)


@wrong(
    "jacobian_by_jvp",
    cause="`jax.jvp` was given bare arrays. It takes two tuples, as in `jax.jvp(f, (x,), (v,))`, "
    "and `(x)` without the comma is no tuple.",
)
def forgets_the_tuples(f, x):
    return jax.vmap(lambda v: jax.jvp(f, x, v)[1], out_axes=1)(jnp.eye(len(x)))


@wrong("jacobian_by_jvp", says="This uses reverse mode")
def pulls_back(f, x):
    output, pullback = jax.vjp(f, x)
    return jax.vmap(pullback)(jnp.eye(len(output)))[0]


@wrong("jacobian_by_jvp", says="This runs `jacfwd`")
def calls_jacfwd(f, x):
    return jax.jacfwd(f)(x)


@wrong(
    "jacobian_by_jvp",
    cause="Every entry is zero. `.at[...].set(...)` returns a new array: do you keep its result, "
    "both for a tangent and for the Jacobian?",
)
def drops_the_update(f, x):
    jacobian = jnp.zeros((len(f(x)), len(x)))
    for j in range(len(x)):
        jacobian.at[:, j].set(jax.jvp(f, (x,), (jnp.eye(len(x))[j],))[1])
    return jacobian


def columns_along(tangents, f, x):
    return jnp.stack([jax.jvp(f, (x,), (v,))[1] for v in tangents], axis=1)


@wrong(
    "jacobian_by_jvp",
    cause="The tangents have the length of the output. A tangent has the shape of x, and there is "
    "one for each input.",
)
def identity_of_the_output(f, x):
    return columns_along(jnp.eye(len(f(x))), f, x)


@wrong("jacobian_by_jvp", cause="The tangents hold integers. A tangent is a float array, like x.")
def integer_tangents(f, x):
    return columns_along(jnp.eye(len(x), dtype=int), f, x)


@wrong(
    "jacobian_by_jvp",
    cause="The whole identity matrix is passed as one tangent. Pass one row at a time, with "
    "`jax.vmap` or a loop.",
)
def one_matrix_as_tangent(f, x):
    return jax.jvp(f, (x,), (jnp.eye(len(x)),))[1]


@wrong(
    "jacobian_by_jvp",
    cause="The number of columns is that of the outputs. There is one JVP, and so one column, for "
    "each input.",
)
def one_column_for_each_output(f, x):
    return columns_along(jnp.eye(len(f(x)), len(x)), f, x)


@wrong(
    "jacobian_by_jvp",
    cause="Each column is scaled by its entry of x. A tangent holds a single 1, and no value of x.",
)
def tangents_scaled_by_x(f, x):
    return columns_along(jnp.diag(x), f, x)


@wrong(
    "jacobian_by_jvp",
    cause="Each column is the sum of all columns so far. Start every tangent from zeros, so that "
    "it holds a single 1.",
)
def tangent_never_cleared(f, x):
    return columns_along(jnp.tri(len(x)), f, x)


@wrong(
    "jacobian_by_jvp",
    cause="The point and the tangent have changed places. `jax.jvp` takes `(x,)` first, and then "
    "`(v,)`.",
)
def point_and_tangent_swapped(f, x):
    return jnp.stack([jax.jvp(f, (v,), (x,))[1] for v in jnp.eye(len(x))], axis=1)


@wrong("jacobian_by_jvp", says="joined into one vector")
def concatenates_the_columns(f, x):
    return jnp.concatenate([jax.jvp(f, (x,), (v,))[1] for v in jnp.eye(len(x))])


@wrong("jacobian_by_jvp", says="poured into the right shape")
def reshapes_for_a_transpose(f, x):
    return columns_along(jnp.eye(len(x)), f, x).T.reshape(-1, len(x))


@wrong("jacobian_by_jvp", says="axis of length 1 is missing")
def squeezes_the_columns(f, x):
    return columns_along(jnp.eye(len(x)), f, x).squeeze()


@wrong("jacobian_by_jvp", says="Are these finite differences")
def differences_for_jvps(f, x):
    return jnp.stack([(f(x + v) - f(x - v)) / 2 for v in jnp.eye(len(x))], axis=1)


@wrong("jacobian_by_jvp", says="other numbers of the same sizes")
def jvp_rounded(f, x):
    return columns_along(jnp.eye(len(x)), f, x).round(2)


@wrong("jacobian_by_jvp", says="guessed from the shape")
def jvp_at_most_n_rows(f, x):
    return columns_along(jnp.eye(len(x)), f, x)[: len(x)]


@wrong("jacobian_by_jvp", says="from their sizes alone")
def jvp_skips_zeros(f, x):
    return columns_along(jnp.eye(len(x)), f, x) * (x != 0)


@right("jacobian_by_jvp")
def loops_over_columns(f, x):
    # The same as jax.jacfwd(f)(x).
    jacobian = [jax.jvp(f, [x], [jnp.zeros_like(x).at[j].set(1)])[1] for j in range(len(x))]
    return jnp.array(jacobian).T


@right("jacobian_by_jvp")
@partial(jax.jit, static_argnums=0)
def linearizes(f, x):
    return jax.lax.map(jax.linearize(f, x)[1], jnp.eye(x.size)).T


@wrong(
    "jacobian_by_vjp",
    cause="The cotangents have the length of x. A cotangent has the shape of the output, and "
    "there is one for each output.",
)
def identity_of_the_input(f, x):
    return jax.vmap(jax.vjp(f, x)[1])(jnp.eye(len(x)))[0]


@wrong("jacobian_by_vjp", says="This is a tuple")
def keeps_the_tuple(f, x):
    output, pullback = jax.vjp(f, x)
    return jax.vmap(pullback)(jnp.eye(len(output)))


@wrong("jacobian_by_vjp", says="rows have been added up")
def one_cotangent_of_ones(f, x):
    output, pullback = jax.vjp(f, x)
    return pullback(jnp.ones_like(output))[0]


@wrong("jacobian_by_vjp", says="axis of length 1 is missing")
def squeezes(f, x):
    output, pullback = jax.vjp(f, x)
    return jnp.array([pullback(u) for u in jnp.eye(len(output))]).squeeze()


@wrong("jacobian_by_vjp", says="This uses forward mode")
def pushes_forward(f, x):
    return jax.vmap(lambda v: jax.jvp(f, (x,), (v,))[1])(jnp.eye(len(x))).T


@wrong("jacobian_by_vjp", says="This runs `jacrev`")
def hides_jacrev_in_a_helper(f, x):
    return ready_made(f)(x)


@wrong("jacobian_by_vjp", says="take the array itself")
def wraps_x_in_a_tuple(f, x):
    y, pullback = jax.vjp(f, (x,))
    return jax.vmap(pullback)(jnp.eye(len(y)))[0]


def rows_along(cotangents, f, x):
    return jax.vmap(jax.vjp(f, x)[1])(cotangents)[0]


@wrong(
    "jacobian_by_vjp",
    cause="The whole identity matrix is passed as one cotangent. Pass one row at a time, with "
    "`jax.vmap` or a loop.",
)
def one_matrix_as_cotangent(f, x):
    output, pullback = jax.vjp(f, x)
    return pullback(jnp.eye(len(output)))[0]


@wrong(
    "jacobian_by_vjp",
    cause="The cotangents hold integers. A cotangent is a float array, like the output.",
)
def integer_cotangents(f, x):
    return rows_along(jnp.eye(len(f(x)), dtype=int), f, x)


@wrong(
    "jacobian_by_vjp",
    cause="The number of rows is that of the inputs. There is one VJP, and so one row, for each "
    "output.",
)
def one_row_for_each_input(f, x):
    return rows_along(jnp.eye(len(x), len(f(x))), f, x)


@wrong(
    "jacobian_by_vjp",
    cause="Each row is scaled by its output. A cotangent holds a single 1, and no value of f.",
)
def cotangents_scaled_by_the_output(f, x):
    return rows_along(jnp.diag(f(x)), f, x)


@wrong(
    "jacobian_by_vjp",
    cause="Each row is the sum of all rows so far. Start every cotangent from zeros, so that it "
    "holds a single 1.",
)
def cotangent_never_cleared(f, x):
    return rows_along(jnp.tri(len(f(x))), f, x)


@wrong(
    "jacobian_by_vjp",
    cause="Every row is the gradient of the summed output. Each cotangent holds a single 1, and "
    "zeros elsewhere.",
)
def cotangents_of_ones(f, x):
    return rows_along(jnp.ones((len(f(x)),) * 2), f, x)


@wrong(
    "jacobian_by_vjp",
    cause="This is only the first row. Take item 0 of the pullback's tuple once, and keep all the "
    "rows.",
)
def first_row_only(f, x):
    return rows_along(jnp.eye(len(f(x))), f, x)[0]


@wrong(
    "jacobian_by_vjp",
    cause="The cotangent is inside a tuple. Unlike `jax.jvp`, a pullback takes the array itself.",
)
def cotangent_in_a_tuple(f, x):
    output, pullback = jax.vjp(f, x)
    return jnp.stack([pullback((u,))[0] for u in jnp.eye(len(output))])


@wrong("jacobian_by_vjp", says="This is the transpose")
def transposes_the_rows(f, x):
    return rows_along(jnp.eye(len(f(x))), f, x).T


@wrong("jacobian_by_vjp", says="extra axis of length 1")
def stacks_the_tuples(f, x):
    output, pullback = jax.vjp(f, x)
    return jnp.array([pullback(u) for u in jnp.eye(len(output))])


@wrong("jacobian_by_vjp", says="other numbers of the same sizes")
def vjp_rounded(f, x):
    return rows_along(jnp.eye(len(f(x))), f, x).round(2)


@wrong("jacobian_by_vjp", says="guessed from the shape")
def vjp_at_most_n_rows(f, x):
    return rows_along(jnp.eye(len(f(x))), f, x)[: len(x)]


@wrong("jacobian_by_vjp", says="from their sizes alone")
def vjp_skips_zeros(f, x):
    return rows_along(jnp.eye(len(f(x))), f, x) * (x != 0)


@right("jacobian_by_vjp")
def one_grad_for_each_row(f, x):
    return jnp.stack([jax.grad(lambda x, i=i: f(x)[i])(x) for i in range(len(f(x)))])


@right("jacobian_by_vjp")
@partial(jax.jit, static_argnums=0)
def transposes_the_jvp(f, x):
    pullback = jax.linear_transpose(lambda v: jax.jvp(f, (x,), (v,))[1], x)
    return jax.vmap(pullback)(jnp.eye(f(x).size))[0]


@wrong("jacobian_by_mask", cause=HAS_NO_MASK)
def has_no_mask(f, x):
    return jax.grad(lambda copies: jax.vmap(f)(copies).sum())(jnp.tile(x, (len(f(x)), 1)))


@wrong("jacobian_by_mask", cause=ONE_COPY_FOR_EACH_INPUT)
def one_copy_for_each_input(f, x):
    copies = jnp.tile(x, (len(x), 1))
    return jax.grad(lambda copies: (jnp.eye(len(x)) * jax.vmap(f)(copies)).sum())(copies)


@wrong("jacobian_by_mask", says="`f` handles one vector")
def passes_the_stack(f, x):
    m = len(f(x))
    return jax.grad(lambda copies: (jnp.eye(m) * f(copies)).sum())(jnp.tile(x, (m, 1)))


@wrong(
    "jacobian_by_mask",
    cause="The mask multiplies the copies, which moves the point at which you differentiate. Let "
    "the mask multiply the outputs.",
)
def masks_the_input(f, x):
    m = len(f(x))
    mask = jnp.eye(m, len(x))
    return jax.grad(lambda copies: jax.vmap(f)(mask * copies).sum())(jnp.tile(x, (m, 1)))


@wrong("jacobian_by_mask", says="more than one gradient")
def many_gradients(f, x):
    return jnp.stack([jax.grad(lambda x, u=u: u @ f(x))(x) for u in jnp.eye(len(f(x)))])


@wrong("jacobian_by_mask", says="not at copies of it")
def has_no_copies(f, x):
    output, pullback = jax.vjp(f, x)
    return jax.vmap(pullback)(jnp.eye(len(output)))[0]


@wrong(
    "jacobian_by_mask",
    cause="This is the gradient by x, which all copies share, so the rows are added up. Make the "
    "copies first, and differentiate by them.",
)
def copies_inside_the_gradient(f, x):
    m = len(f(x))
    return jax.grad(lambda point: (jnp.eye(m) * jax.vmap(f)(jnp.tile(point, (m, 1)))).sum())(x)


@wrong("jacobian_by_mask", cause=ONE_COPY_FOR_EACH_INPUT)
def mask_shaped_like_the_copies(f, x):
    return by_copies(lambda outputs: (jnp.eye(len(outputs), len(x)) * outputs).sum(), f, x)


@wrong("jacobian_by_mask", cause=ONE_COPY_FOR_EACH_INPUT)
def copies_by_inputs_mask_by_outputs(f, x):
    mask = jnp.eye(len(f(x)))
    return jax.grad(lambda copies: (mask * jax.vmap(f)(copies)).sum())(jnp.tile(x, (len(x), 1)))


def by_copies(total, f, x):
    return jax.grad(lambda copies: total(jax.vmap(f)(copies)))(jnp.tile(x, (len(f(x)), 1)))


@wrong("jacobian_by_mask", cause=MASKED_MEAN)
def masked_mean(f, x):
    return by_copies(lambda outputs: (jnp.eye(len(outputs)) * outputs).mean(), f, x)


@wrong("jacobian_by_mask", cause=MASKED_MEAN)
def mean_of_the_diagonal(f, x):
    return by_copies(lambda outputs: jnp.diag(outputs).mean(), f, x)


@wrong("jacobian_by_mask", cause=HAS_NO_MASK)
def mask_by_matrix_product(f, x):
    return by_copies(lambda outputs: (jnp.eye(len(outputs)) @ outputs).sum(), f, x)


@wrong(
    "jacobian_by_mask",
    cause="The rows are those of the other outputs. The mask must keep output i of copy i, and "
    "nothing else.",
)
def mask_inverted(f, x):
    return by_copies(lambda outputs: ((1 - jnp.eye(len(outputs))) * outputs).sum(), f, x)


@wrong("jacobian_by_mask", says="returns one scalar")
def never_sums(f, x):
    return by_copies(lambda outputs: jnp.eye(len(outputs)) * outputs, f, x)


@wrong(
    "jacobian_by_mask",
    cause="There is one row for each input. Make one copy, and so one row, for each output.",
)
def a_copy_for_each_input_by_trace(f, x):
    return jax.grad(lambda copies: jnp.trace(jax.vmap(f)(copies)))(jnp.tile(x, (len(x), 1)))


@wrong(
    "jacobian_by_mask",
    cause="The copies are scrambled: `jnp.repeat` repeats each entry in turn. Each row must be "
    "the whole of x, as `jnp.tile` makes it.",
)
def repeats_each_entry(f, x):
    copies = jnp.repeat(x, len(f(x))).reshape(-1, len(x))
    return jax.grad(lambda copies: jnp.trace(jax.vmap(f)(copies)))(copies)


@wrong(
    "jacobian_by_mask",
    cause="`f` was given one number at a time. The copies must be the rows of a matrix of shape "
    "`(m, n)`, and not one long vector.",
)
def copies_end_to_end(f, x):
    return jax.grad(lambda copies: jnp.trace(jax.vmap(f)(copies)))(jnp.tile(x, len(f(x))))


@wrong("jacobian_by_mask", says="This is the transpose")
def transposes_the_gradient(f, x):
    return by_copies(jnp.trace, f, x).T


@wrong("jacobian_by_mask", says="other numbers of the same sizes")
def mask_rounded(f, x):
    return by_copies(jnp.trace, f, x).round(2)


@wrong("jacobian_by_mask", says="guessed from the shape")
def mask_at_most_n_rows(f, x):
    return by_copies(jnp.trace, f, x)[: len(x)]


@wrong("jacobian_by_mask", says="from their sizes alone")
def mask_skips_zeros(f, x):
    return by_copies(jnp.trace, f, x) * (x != 0)


@right("jacobian_by_mask")
@partial(jax.jit, static_argnums=0)
def by_the_trace(f, x):
    copies = jnp.broadcast_to(x, (jax.eval_shape(f, x).size, x.size))
    return jax.grad(lambda copies: jnp.trace(jax.lax.map(f, copies)))(copies)


@right("jacobian_by_mask")
def loops_inside_one_gradient(f, x):
    mask = jnp.eye(len(f(x)))

    def total(copies):
        return sum(row @ f(copy) for row, copy in zip(mask, copies, strict=True))

    return jax.value_and_grad(total)(jnp.stack([x] * len(mask)))[1]


@wrong("cheaper_jacobian", says="reverse mode is cheaper")
def chooses_the_dearer(f, x):
    return (jax.jacfwd if x.size > f(x).size else jax.jacrev)(f)(x)


@wrong("cheaper_jacobian", says="forward mode is cheaper")
def always_reverse(f, x):
    return jax.jacobian(f)(x)


@wrong("cheaper_jacobian", says="reverse mode is cheaper")
def computes_both(f, x):
    forward, reverse = jax.jacfwd(f)(x), jax.jacrev(f)(x)
    return forward if forward.shape[0] > forward.shape[1] else reverse


@wrong(
    "cheaper_jacobian",
    cause="When there are as many inputs as outputs, nothing is returned. Either mode will do "
    "there, so end with `else`.",
)
def forgets_the_tie(f, x):
    if x.size < f(x).size:
        return jax.jacfwd(f)(x)
    if x.size > f(x).size:
        return jax.jacrev(f)(x)


@wrong(
    "cheaper_jacobian",
    cause="`jax.eval_shape` returns a description of the output, which is no number. Take its "
    "`.size`.",
)
def compares_with_a_description(f, x):
    m = jax.eval_shape(f, x)
    return jax.jacfwd(f)(x) if len(x) < m else jax.jacrev(f)(x)


@wrong(
    "cheaper_jacobian", cause="This is a function, as `jacfwd` and `jacrev` return. Call it on x."
)
def returns_the_function(f, x):
    return (jax.jacfwd if x.size <= f(x).size else jax.jacrev)(f)


@wrong("cheaper_jacobian", says="This is the transpose")
def transposes_one_mode(f, x):
    return jax.jacfwd(f)(x).T if x.size <= f(x).size else jax.jacrev(f)(x)


@wrong("cheaper_jacobian", says="reverse mode is cheaper")
def compares_the_ranks(f, x):
    return (jax.jacfwd if x.ndim <= f(x).ndim else jax.jacrev)(f)(x)


@wrong("cheaper_jacobian", says="right for the examples only")
def compares_with_three(f, x):
    return (jax.jacfwd if x.size < 3 else jax.jacrev)(f)(x)


@right("cheaper_jacobian")
def reverse_on_a_tie(f, x):
    return jax.jacfwd(f)(x) if len(f(x)) > len(x) else jax.jacrev(f)(x)


@right("cheaper_jacobian")
def uses_the_earlier_answers(f, x):
    return jacobian_by_vjp(f, x) if f(x).size < x.size else jacobian_by_jvp(f, x)


@wrong("per_example_jacobians", says="Jacobian of the whole batch")
def maps_first(f, xs):
    return jax.jacrev(jax.vmap(f))(xs)


@wrong("per_example_jacobians", says="every pair of examples")
def cuts_out_the_blocks(f, xs):
    return jax.jacrev(jax.vmap(f))(xs).sum(axis=2)


@wrong("per_example_jacobians", says="Python loop")
def loops_over_examples(f, xs):
    return jnp.stack([jax.jacrev(f)(x) for x in xs])


@wrong("per_example_jacobians", says="`f` handles one vector")
def does_not_map(f, xs):
    return jax.jacrev(f)(xs)


@wrong(
    "per_example_jacobians",
    cause="Each example gives the gradient of its summed output, so the rows are added up. Take "
    "its whole Jacobian, with `jacrev` or `jacfwd`.",
)
def maps_a_gradient(f, xs):
    return jax.vmap(jax.grad(lambda x: f(x).sum()))(xs)


@wrong("per_example_jacobians", says="returns one scalar")
def maps_grad(f, xs):
    return jax.vmap(jax.grad(f))(xs)


@wrong(
    "per_example_jacobians",
    cause="Every item is the Jacobian at the first example. Each example has its own.",
)
def repeats_the_first(f, xs):
    return jax.vmap(lambda _: jax.jacrev(f)(xs[0]))(xs)


@wrong(
    "per_example_jacobians",
    cause="`f` was given a column of `xs`. The examples are its rows, along axis 0.",
)
def maps_the_columns(f, xs):
    return jax.vmap(jax.jacrev(f), in_axes=1)(xs)


@wrong("per_example_jacobians", cause="This is a function, as `jax.vmap` returns. Call it on `xs`.")
def never_calls_the_map(f, xs):
    return jax.vmap(jax.jacrev(f))


@wrong(
    "per_example_jacobians",
    cause="Each Jacobian is divided by the number of examples. Take no mean over the batch.",
)
def through_a_batch_mean(f, xs):
    return jax.jacrev(lambda xs: jax.vmap(f)(xs).mean(axis=0))(xs).swapaxes(0, 1)


@wrong("per_example_jacobians", says="the batch axis is not the first")
def batch_in_the_middle(f, xs):
    return jax.jacrev(lambda xs: jax.vmap(f)(xs).sum(axis=0))(xs)


@wrong("per_example_jacobians", says="This is the transpose")
def transposes_each(f, xs):
    return jax.vmap(jax.jacrev(f))(xs).swapaxes(1, 2)


@wrong("per_example_jacobians", says="axis of length 1 is missing")
def squeezes_the_batch(f, xs):
    return jax.vmap(jax.jacrev(f))(xs).squeeze()


@wrong(
    "per_example_jacobians",
    cause="The numbers are those of shape `(m, b, n)`, poured into `(b, m, n)`. `reshape` does not "
    "swap axes; `swapaxes` does.",
)
def reshapes_the_batch_to_the_front(f, xs):
    return jax.jacrev(lambda xs: jax.vmap(f)(xs).sum(axis=0))(xs).reshape(len(xs), -1, xs.shape[1])


@wrong(
    "per_example_jacobians",
    cause="Every item is the Jacobian at the mean of the examples. Each example has its own.",
)
def at_the_mean_example(f, xs):
    return jax.vmap(lambda _: jax.jacrev(f)(xs.mean(axis=0)))(xs)


@wrong("per_example_jacobians", says="is the result rounded")
def rounds_each(f, xs):
    return jax.vmap(jax.jacrev(f))(xs).round(2)


@wrong("per_example_jacobians", says="the batch axis is not the first")
def guesses_the_batch_axis(f, xs):
    jacobians = jax.vmap(jax.jacrev(f))(xs)
    return jacobians.swapaxes(0, 1) if jacobians.shape[1] == len(xs) else jacobians


@right("per_example_jacobians")
def maps_one_at_a_time(f, xs):
    return jax.lax.map(jax.jacfwd(f), xs)


@right("per_example_jacobians")
def sums_over_the_batch_first(f, xs):
    return jax.jacrev(lambda xs: jax.vmap(f)(xs).sum(axis=0))(xs).swapaxes(0, 1)


@wrong(
    "parameter_jacobian",
    cause="This is a tree of Jacobians, one for each leaf. The statement asks for one matrix.",
)
def returns_the_tree(f, params):
    return jax.jacrev(f)(params)


@wrong("parameter_jacobian", cause=RAVELS_AFTERWARDS)
def ravels_afterwards(f, params):
    return ravel_pytree(jax.jacrev(f)(params))[0].reshape(len(f(params)), -1)


@wrong(
    "parameter_jacobian",
    cause="The columns follow the order in which the keys were written. JAX sorts dict keys.",
)
def keeps_the_written_order(f, params):
    blocks = jax.jacrev(f)(params)
    return jnp.column_stack([blocks[name] for name in params])


@wrong("parameter_jacobian", cause=STACKS_WITHOUT_RESHAPING)
def stacks_without_reshaping(f, params):
    return jnp.column_stack(jax.tree.leaves(jax.jacrev(f)(params)))


@wrong(
    "parameter_jacobian",
    cause="`f` takes the tree, but was given the flat vector. Differentiate a function that "
    "rebuilds the tree and then calls `f`.",
)
def never_unravels(f, params):
    flat, _ = ravel_pytree(params)
    return jax.jacrev(f)(flat)


@wrong("parameter_jacobian", cause=RAVELS_AFTERWARDS)
def ravels_to_one_vector(f, params):
    return ravel_pytree(jax.jacrev(f)(params))[0]


@wrong("parameter_jacobian", cause=STACKS_WITHOUT_RESHAPING)
def concatenates_as_they_are(f, params):
    return jnp.concatenate(jax.tree.leaves(jax.jacrev(f)(params)), axis=1)


def joined(blocks, order="C"):
    return jnp.hstack([block.reshape(len(block), -1, order=order) for block in blocks])


@wrong(
    "parameter_jacobian",
    cause="The entries of a matrix are taken column by column. `ravel_pytree` takes them row by "
    "row.",
)
def column_major(f, params):
    return joined(jax.tree.leaves(jax.jacrev(f)(params)), "F")


@wrong(
    "parameter_jacobian",
    cause="The tree is treated as a flat dict. It may nest lists, tuples and dicts, and "
    "`jax.tree.leaves` reaches every leaf.",
)
def flat_dicts_only(f, params):
    return joined(jax.jacrev(f)(params).values())


@wrong(
    "parameter_jacobian",
    cause="The columns of each leaf are added up into one. Every entry of a leaf has a column of "
    "its own.",
)
def one_column_for_each_leaf(f, params):
    blocks = jax.tree.leaves(jax.jacrev(f)(params))
    return jnp.stack([joined([block]).sum(axis=1) for block in blocks], axis=1)


@wrong(
    "parameter_jacobian",
    cause="Every entry is zero. The function that you differentiate must rebuild the tree from "
    "its own argument.",
)
def rebuilds_the_old_vector(f, params):
    flat, unravel = ravel_pytree(params)
    return jax.jacrev(lambda point: f(unravel(flat)))(flat)


@wrong("parameter_jacobian", says="This is the transpose")
def parameters_as_rows(f, params):
    return joined(jax.tree.leaves(jax.jacrev(f)(params))).T


@wrong("parameter_jacobian", says="rows have been added up")
def gradient_of_the_sum(f, params):
    return ravel_pytree(jax.grad(lambda p: f(p).sum())(params))[0]


@wrong("parameter_jacobian", says="axis of length 1 is missing")
def squeezes_one_output(f, params):
    return joined(jax.tree.leaves(jax.jacrev(f)(params))).squeeze()


@wrong("parameter_jacobian", says="in another order")
def sorts_the_paths(f, params):
    blocks = jax.tree.leaves_with_path(jax.jacrev(f)(params))
    return joined(block for _, block in sorted(blocks, key=lambda p: jax.tree_util.keystr(p[0])))


@wrong("parameter_jacobian", says="where all the earlier ones end")
def offset_is_the_last_size(f, params):
    blocks = jax.tree.leaves(jax.jacrev(f)(params))
    jacobian, start = jnp.zeros_like(joined(blocks)), 0
    for block in blocks:
        jacobian = jax.lax.dynamic_update_slice(jacobian, joined([block]), (0, start))
        start = block[0].size
    return jacobian


@wrong("parameter_jacobian", says="Columns are missing")
def drops_unused_leaves(f, params):
    return joined(block for block in jax.tree.leaves(jax.jacrev(f)(params)) if block.any())


@right("parameter_jacobian")
def joins_the_blocks(f, params):
    blocks = jax.tree.leaves(jax.jacfwd(f)(params))
    return jnp.concatenate([block.reshape(len(block), -1) for block in blocks], axis=1)


@right("parameter_jacobian")
def ravels_each_row(f, params):
    return jax.vmap(lambda row: ravel_pytree(row)[0])(jax.jacrev(f)(params))


@wrong(
    "jacobian_by_differences", cause="Every entry is doubled. The two points are `2 * step` apart."
)
def divides_by_one_step(f, x, step):
    return jnp.stack([(f(x + h) - f(x - h)) / step for h in step * jnp.eye(len(x))], axis=1)


@wrong("jacobian_by_differences", cause=ONE_SIDED)
def one_sided(f, x, step):
    return jnp.stack([(f(x + h) - f(x)) / step for h in step * jnp.eye(len(x))], axis=1)


@wrong(
    "jacobian_by_differences",
    cause="This comes from a shorter step. Move the input by the whole of `step`, each way.",
)
def half_a_step_each_way(f, x, step):
    return jnp.stack([(f(x + h) - f(x - h)) / step for h in step / 2 * jnp.eye(len(x))], axis=1)


@wrong("jacobian_by_differences", says="columns have been added up")
def moves_all_inputs(f, x, step):
    return (f(x + step) - f(x - step)) / (2 * step)


@wrong(
    "jacobian_by_differences",
    cause="The difference is multiplied by `2 * step`. Divide the difference by it.",
)
def multiplies_by_the_step(f, x, step):
    return jnp.stack([(f(x + h) - f(x - h)) * 2 * step for h in step * jnp.eye(len(x))], axis=1)


@wrong("jacobian_by_differences", says="Use only values of `f`")
def differentiates(f, x, step):
    return jax.jacfwd(f)(x)


@wrong(
    "jacobian_by_differences",
    cause="`/ 2 * step` divides by 2 and then multiplies by step. Write `/ (2 * step)`.",
)
def forgets_the_brackets(f, x, step):
    return jnp.stack([(f(x + step * v) - f(x - step * v)) / 2 * step for v in jnp.eye(len(x))], 1)


@wrong("jacobian_by_differences", cause=ONE_SIDED)
def backwards(f, x, step):
    return by_columns(lambda h: (f(x) - f(x - h)) / step, x, step)


@wrong("jacobian_by_differences", cause=ONE_SIDED)
def one_sided_halved(f, x, step):
    return by_columns(lambda h: (f(x + h) - f(x)) / (2 * step), x, step)


def by_columns(column, x, step):
    return jnp.stack([column(h) for h in step * jnp.eye(len(x))], axis=1)


def central(f, x, step):
    return by_columns(lambda h: (f(x + h) - f(x - h)) / (2 * step), x, step)


@wrong(
    "jacobian_by_differences",
    cause="The difference is never divided. Divide it by the distance between the two points.",
)
def never_divides(f, x, step):
    return by_columns(lambda h: f(x + h) - f(x - h), x, step)


@wrong(
    "jacobian_by_differences",
    cause="The difference is divided by 2 alone. The two points are `2 * step` apart.",
)
def divides_by_two(f, x, step):
    return by_columns(lambda h: (f(x + h) - f(x - h)) / 2, x, step)


@wrong(
    "jacobian_by_differences",
    cause="Only the second value of f is divided. Put the whole difference in brackets.",
)
def divides_one_term(f, x, step):
    return by_columns(lambda h: f(x + h) - f(x - h) / (2 * step), x, step)


@wrong(
    "jacobian_by_differences",
    cause="The two values of f are added. Subtract the second from the first.",
)
def adds_the_values(f, x, step):
    return by_columns(lambda h: (f(x + h) + f(x - h)) / (2 * step), x, step)


@wrong(
    "jacobian_by_differences",
    cause="The input moves by 1, whatever the step. Multiply the direction by `step`.",
)
def moves_by_one(f, x, step):
    return by_columns(lambda h: (f(x + h) - f(x - h)) / (2 * step), x, 1.0)


@wrong(
    "jacobian_by_differences",
    cause="The input is set to `step`, and not moved by it. Add to the entry.",
)
def sets_the_entry(f, x, step):
    columns = [f(x.at[j].set(step)) - f(x.at[j].set(-step)) for j in range(len(x))]
    return jnp.stack(columns, axis=1) / (2 * step)


@wrong(
    "jacobian_by_differences",
    cause="The step is scaled by the size of the input. Move every input by `step` itself.",
)
def relative_step(f, x, step):
    steps = step * jnp.maximum(jnp.abs(x), 1.0)
    return jnp.stack([(f(x + h) - f(x - h)) / (2 * h.sum()) for h in jnp.diag(steps)], axis=1)


@wrong(
    "jacobian_by_differences",
    cause="This is the slope for a very short step. Use the `step` that is passed in.",
)
def fixed_step(f, x, step):
    return central(f, x, 1e-2)


@wrong(
    "jacobian_by_differences",
    cause="An input that was moved is not put back, so later columns are taken at another point. "
    "Start from x for each column.",
)
def never_moves_back(f, x, step):
    columns = []
    for j in range(len(x)):
        above = f(x.at[j].add(step))
        x = x.at[j].add(-step)
        columns.append((above - f(x)) / (2 * step))
    return jnp.stack(columns, axis=1)


@wrong("jacobian_by_differences", says="This is the transpose")
def differences_as_rows(f, x, step):
    return central(f, x, step).T


@wrong("jacobian_by_differences", says="wrong sign")
def subtracts_backwards(f, x, step):
    return -central(f, x, step)


@wrong("jacobian_by_differences", says="used as its floor")
def floor_under_the_step(f, x, step):
    step = max(step, 1e-3)
    return jnp.stack(
        [(f(x + move) - f(x - move)) / (2 * step) for move in step * jnp.eye(x.size)], 1
    )


@wrong("jacobian_by_differences", says="does the move depend on x")
def moves_by_the_sign(f, x, step):
    return by_columns(
        lambda h: (f(x + h * jnp.sign(x)) - f(x - h * jnp.sign(x))) / (2 * step), x, step
    )


@wrong("jacobian_by_differences", says="guessed from the shape")
def differences_at_most_n_rows(f, x, step):
    return central(f, x, step)[: len(x)]


@wrong("jacobian_by_differences", says="still moved from an earlier column")
def leaves_the_others_moved(f, x, step):
    return by_columns(lambda h: (f(x + step) - f(x + step - 2 * h)) / (2 * step), x, step)


@wrong(
    "jacobian_by_differences",
    cause="Inputs that act alone are right, and inputs that interact give slopes of 0. While one "
    "input moves, the others must stay at x, and not become 0.",
)
def zeroes_the_other_inputs(f, x, step):
    return by_columns(lambda h: (f(x * (h > 0) + h) - f(x * (h > 0) - h)) / (2 * step), x, step)


@right("jacobian_by_differences")
def nudges_each_entry(f, x, h):
    columns = [f(x.at[j].add(h)) - f(x.at[j].add(-h)) for j in range(x.size)]
    return np.column_stack(columns) / (2 * h)


@right("jacobian_by_differences")
@partial(jax.jit, static_argnums=0)
def all_points_at_once(f, x, step):
    moves = step * jnp.eye(x.size)
    return (jax.vmap(f)(x + moves) - jax.vmap(f)(x - moves)).T / (2 * step)


@wrong("hessian_vector_product", says="as large as the Hessian")
def builds_the_hessian(f, x, v):
    return jax.hessian(f)(x) @ v


@wrong("hessian_vector_product", cause=JVP_OF_THE_FUNCTION)
def jvp_of_the_function(f, x, v):
    return jax.jvp(f, (x,), (v,))[1]


@wrong(
    "hessian_vector_product",
    cause="This is the gradient. `jax.jvp` returns (output, tangent): take the second.",
)
def takes_the_gradient(f, x, v):
    return jax.jvp(jax.grad(f), (x,), (v,))[0]


@wrong("hessian_vector_product", says="Is it a finite difference?")
def differences_of_gradients(f, x, v):
    return (jax.grad(f)(x + 0.1 * v) - jax.grad(f)(x - 0.1 * v)) / 0.2


@wrong("hessian_vector_product", cause=SCALES_BY_ROW_SUMS)
def scales_by_row_sums(f, x, v):
    return jax.grad(lambda x: jax.grad(f)(x).sum())(x) * v


@wrong(
    "hessian_vector_product",
    cause="This is a matrix. `*` multiplies entry by entry, where `H @ v` gives a vector.",
)
def multiplies_entry_by_entry(f, x, v):
    return jax.hessian(f)(x) * v


@wrong("hessian_vector_product", cause=JVP_OF_THE_FUNCTION)
def gradient_times_v(f, x, v):
    return jax.grad(f)(x) * v


@wrong("hessian_vector_product", says="Is it a finite difference?")
def one_sided_difference(f, x, v):
    return (jax.grad(f)(x + 0.01 * v) - jax.grad(f)(x)) / 0.01


@wrong("hessian_vector_product", cause=SCALES_BY_ROW_SUMS)
def diagonal_only(f, x, v):
    return jnp.stack([along(f, x, e) @ e for e in jnp.eye(len(x))]) * v


def along(f, x, v):
    return jax.jvp(jax.grad(f), (x,), (v,))[1]


@wrong("hessian_vector_product", cause=RETURNS_THE_PAIR)
def returns_the_pair(f, x, v):
    return jax.jvp(jax.grad(f), (x,), (v,))


@wrong("hessian_vector_product", cause=RETURNS_THE_PAIR)
def returns_the_pullbacks_tuple(f, x, v):
    return jax.vjp(jax.grad(f), x)[1](v)


@wrong(
    "hessian_vector_product",
    cause="This is the Hessian at v, times x. The two have changed places.",
)
def point_and_direction_swapped(f, x, v):
    return along(f, v, x)


@wrong(
    "hessian_vector_product",
    cause="This is the single number `v @ H @ v`. The statement asks for the vector `H @ v`.",
)
def curvature_along_v(f, x, v):
    return v @ along(f, x, v)


@wrong(
    "hessian_vector_product",
    cause="This is the Hessian times a vector of ones. Use v as the direction.",
)
def ignores_v(f, x, v):
    return jax.grad(lambda x: jax.grad(f)(x).sum())(x)


@wrong("hessian_vector_product", cause="v is scaled to length 1. The product uses v as it is.")
def normalises_v(f, x, v):
    return along(f, x, v / jnp.linalg.norm(v))


@wrong(
    "hessian_vector_product",
    cause="A v of zeros gives NaN. `H @ v` is zero there, so do not divide by the length of v.",
)
def normalises_and_scales_back(f, x, v):
    return jnp.linalg.norm(v) * along(f, x, v / jnp.linalg.norm(v))


@wrong(
    "hessian_vector_product",
    cause="This is `g * (g @ v)` for the gradient g, which has no second derivative in it. "
    "Differentiate the gradient.",
)
def outer_product_of_gradients(f, x, v):
    return jax.grad(f)(x) * (jax.grad(f)(x) @ v)


@wrong(
    "hessian_vector_product",
    cause="`jax.jvp` was given bare arrays. It takes two tuples: `(x,)` and `(v,)`.",
)
def bare_arrays(f, x, v):
    return jax.jvp(jax.grad(f), x, v)[1]


@wrong("hessian_vector_product", says="returns one scalar")
def never_sums_the_product(f, x, v):
    return jax.grad(lambda x: jax.grad(f)(x) * v)(x)


@wrong(
    "hessian_vector_product",
    cause="An axis of length 1 is lost, as by `squeeze`. The result has the shape of `x`.",
)
def squeezes_the_product(f, x, v):
    return jax.jvp(jax.grad(f), (x,), (v,))[1].squeeze()


@wrong("hessian_vector_product", says="a very short one is not")
def normalises_with_a_constant(f, x, v):
    return jnp.linalg.norm(v) * along(f, x, v / (jnp.linalg.norm(v) + 1e-8))


@wrong("hessian_vector_product", says="with an entry of 0 are not")
def by_relative_changes(f, x, v):
    return jax.jvp(lambda t: jax.grad(f)(t * x), (jnp.ones_like(x),), (v / x,))[1]


@right("hessian_vector_product")
def reverse_over_reverse(f, x, v):
    return jax.grad(lambda x: jnp.vdot(jax.grad(f)(x), v))(x)


@right("hessian_vector_product")
def along_a_line(f, x, v):
    return jax.jacfwd(lambda t: jax.jacrev(f)(x + t * v))(0.0)


def flat_derivatives(loss, params):
    flat, unravel = ravel_pytree(params)
    slope = jax.grad(lambda flat: loss(unravel(flat)))
    return flat, unravel, slope(flat), jax.jacfwd(slope)(flat)


@wrong("newton_step", cause="This goes uphill. Subtract the step.")
def adds_the_step(loss, params):
    flat, unravel, gradient, hessian = flat_derivatives(loss, params)
    return unravel(flat + jnp.linalg.solve(hessian, gradient))


@wrong("newton_step", cause="This divides by the Hessian's diagonal. Solve with the whole matrix.")
def divides_by_the_diagonal(loss, params):
    flat, unravel, gradient, hessian = flat_derivatives(loss, params)
    return unravel(flat - gradient / jnp.diag(hessian))


@wrong(
    "newton_step",
    cause="This multiplies by the Hessian. The step solves `H d = g`: use `jnp.linalg.solve`.",
)
def multiplies(loss, params):
    flat, unravel, gradient, hessian = flat_derivatives(loss, params)
    return unravel(flat - hessian @ gradient)


@wrong("newton_step", cause="This is still flat. Turn it back into a tree.")
def stays_flat(loss, params):
    flat, _, gradient, hessian = flat_derivatives(loss, params)
    return flat - jnp.linalg.solve(hessian, gradient)


@wrong(
    "newton_step",
    cause="This treats each leaf alone, and misses the second derivatives that join two leaves. "
    "Take one Hessian, by the flat vector.",
)
def leaf_by_leaf(loss, params):
    gradient, hessian = jax.grad(loss)(params), jax.hessian(loss)(params)

    def step(name):
        block = jnp.atleast_2d(hessian[name][name])
        return jnp.linalg.solve(block, gradient[name].ravel()).reshape(params[name].shape)

    return {name: params[name] - step(name) for name in params}


@wrong(
    "newton_step",
    cause="The gradient and the Hessian of `loss` are trees. Flatten the parameters with "
    "`ravel_pytree` first, and differentiate by the flat vector.",
)
def solves_with_trees(loss, params):
    return params - jnp.linalg.solve(jax.hessian(loss)(params), jax.grad(loss)(params))


def stepping(step, loss, params):
    flat, unravel, gradient, hessian = flat_derivatives(loss, params)
    return unravel(flat - step(hessian, gradient))


@wrong("newton_step", cause="This is the step itself. Subtract it from the parameters.")
def returns_the_step(loss, params):
    _, unravel, gradient, hessian = flat_derivatives(loss, params)
    return unravel(jnp.linalg.solve(hessian, gradient))


@wrong(
    "newton_step", cause="This subtracts the gradient itself. Newton's step solves `H d = g` first."
)
def gradient_descent(loss, params):
    return stepping(lambda h, g: g, loss, params)


@wrong("newton_step", cause=HALF_A_STEP)
def half_a_step(loss, params):
    return stepping(lambda h, g: jnp.linalg.solve(h, g) / 2, loss, params)


@wrong("newton_step", cause=HALF_A_STEP)
def a_tenth_of_a_step(loss, params):
    return stepping(lambda h, g: jnp.linalg.solve(h, g) / 10, loss, params)


@wrong(
    "newton_step",
    cause="`1 / H` inverts each entry alone, and divides by the zeros. Solve with the whole "
    "matrix.",
)
def inverts_each_entry(loss, params):
    return stepping(lambda h, g: (1 / h) @ g, loss, params)


@wrong(
    "newton_step",
    cause="The result is NaN. Cholesky's method needs a positive definite matrix, and this "
    "Hessian is only invertible: use `jnp.linalg.solve`.",
)
def by_cholesky(loss, params):
    return stepping(lambda h, g: jax.scipy.linalg.solve(h, g, assume_a="pos"), loss, params)


@wrong(
    "newton_step",
    cause="The Hessian's negative eigenvalues are made positive. The statement solves with the "
    "Hessian as it is.",
)
def saddle_free(loss, params):
    def step(hessian, gradient):
        values, vectors = jnp.linalg.eigh(hessian)
        return vectors @ (gradient @ vectors / jnp.abs(values))

    return stepping(step, loss, params)


@wrong(
    "newton_step",
    cause="The tree of second derivatives is flattened leaf by leaf, which scrambles the matrix. "
    "Differentiate by the flat vector.",
)
def ravels_the_hessian(loss, params):
    flat, unravel = ravel_pytree(params)
    hessian = ravel_pytree(jax.hessian(loss)(params))[0].reshape(len(flat), -1)
    return unravel(flat - jnp.linalg.solve(hessian, ravel_pytree(jax.grad(loss)(params))[0]))


@wrong(
    "newton_step",
    cause="`loss` takes the tree, but was given the flat vector. Differentiate a function that "
    "rebuilds the tree and then calls `loss`.",
)
def passes_the_flat_vector(loss, params):
    flat, unravel = ravel_pytree(params)
    return unravel(flat - jnp.linalg.solve(jax.hessian(loss)(flat), jax.grad(loss)(flat)))


@wrong("newton_step", says="Is a small constant added")
def damped(loss, params):
    return stepping(lambda h, g: jnp.linalg.solve(h + 1e-3 * jnp.eye(len(g)), g), loss, params)


@wrong("newton_step", says="Is a small constant added")
def barely_damped(loss, params):
    return stepping(lambda h, g: jnp.linalg.solve(h + 1e-6 * jnp.eye(len(g)), g), loss, params)


@wrong("newton_step", says="further than one step")
def two_steps(loss, params):
    return stepping(jnp.linalg.solve, loss, stepping(jnp.linalg.solve, loss, params))


@wrong("newton_step", says="list the entries in one order")
def matrix_step_transposed(loss, params):
    _, unravel, gradient, hessian = flat_derivatives(loss, params)
    return jax.tree.map(lambda p, d: p - d.T, params, unravel(jnp.linalg.solve(hessian, gradient)))


@wrong("newton_step", says="with negative eigenvalues is not")
def clips_the_eigenvalues(loss, params):
    def step(hessian, gradient):
        values, vectors = jnp.linalg.eigh(hessian)
        return vectors @ (gradient @ vectors / jnp.maximum(values, 1e-9))

    return stepping(step, loss, params)


@right("newton_step")
def inverts(loss, params):
    flat, unravel, gradient, hessian = flat_derivatives(loss, params)
    return unravel(flat - jnp.linalg.inv(hessian) @ gradient)


@right("newton_step")
@partial(jax.jit, static_argnums=0)
def by_conjugate_gradients(loss, params):
    gradient, times_hessian = jax.linearize(jax.grad(loss), params)
    # Plain `cg` is only for a positive definite Hessian, which the statement does not promise.
    step, _ = jax.scipy.sparse.linalg.bicgstab(times_hessian, gradient, tol=1e-7)
    return jax.tree.map(jnp.subtract, params, step)


@right("newton_step")
def by_least_squares(loss, params):
    return stepping(lambda h, g: jnp.linalg.lstsq(h, g)[0], loss, params)


def with_rate(rate):
    """Give a norm the rule whose tangent is `rate(x, x_dot, norm)`."""

    def attach(norm):
        ruled = jax.custom_jvp(norm)
        ruled.defjvp(lambda xs, dots: (norm(*xs), rate(*xs, *dots, norm(*xs))))
        return ruled

    return attach


@wrong("safe_norm", says="no finite slope")
def has_no_rule(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", says="second `jnp.where`")
@with_rate(lambda x, x_dot, norm: jnp.where(norm > 0, jnp.sum(x * x_dot) / norm, 0.0))
def guards_too_late(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", says="A small constant")
@with_rate(lambda x, x_dot, norm: jnp.sum(x * x_dot) / (norm + 1e-8))
def adds_a_constant(x):
    return jnp.linalg.norm(x)


@wrong(
    "safe_norm",
    cause="The rule returns one rate for each entry. It must return a pair of scalars: sum the "
    "rate over all entries.",
)
@with_rate(lambda x, x_dot, norm: x * x_dot / jnp.where(norm > 0, norm, 1.0))
def forgets_the_sum(x):
    return jnp.linalg.norm(x)


@wrong(
    "safe_norm",
    cause="JAX cannot run this rule backwards. The rate must be linear in `x_dot`: a sum of its "
    "entries, each times a factor that depends only on x.",
)
@with_rate(lambda x, x_dot, norm: jnp.linalg.norm(x_dot))
def norm_of_the_tangent(x):
    return jnp.linalg.norm(x)


@wrong(
    "safe_norm",
    cause="A matrix product in the rule fits only vectors. Multiply entry by entry, and let the "
    "sum cover all axes.",
)
@with_rate(lambda x, x_dot, norm: x @ x_dot / jnp.where(norm > 0, norm, 1.0))
def vectors_only(x):
    return jnp.linalg.norm(x)


@wrong(
    "safe_norm",
    cause="`primals` and `tangents` are tuples of one item. Take x and x_dot out of them.",
)
@with_rate(lambda x, x_dot, norm: jnp.sum((x,) / norm * (x_dot,)))
def leaves_the_tuples_packed(x):
    return jnp.linalg.norm(x)


def guarded(norm):
    return jnp.where(norm > 0, norm, 1.0)


def sound_rate(x, x_dot, norm):
    return jnp.sum(x * x_dot) / guarded(norm)


def zero_if(is_zero, x):
    return jnp.where(is_zero, 0.0, jnp.linalg.norm(jnp.where(is_zero, 1.0, x).ravel()))


def with_bare_pullback(norm):
    ruled = jax.custom_vjp(norm)
    ruled.defvjp(lambda x: (norm(x), x), lambda x, _: (x / guarded(norm(x)),))
    return ruled


@wrong(
    "safe_norm",
    cause="Entries that add up to 0 are taken for all zeros. Test the norm, or the sum of the "
    "squares, and not the sum.",
)
def zero_by_the_sum(x):
    return zero_if(jnp.sum(x) == 0, x)


@wrong(
    "safe_norm",
    cause="An x with no positive entry is taken for all zeros. Test the norm, which counts "
    "negative entries too.",
)
def zero_by_the_largest(x):
    return zero_if(jnp.max(x) <= 0, x)


@wrong(
    "safe_norm",
    cause="The norm is 0 for an x that is not all zeros. Does the test for zero look at a single "
    "entry, or at the signs? Test the norm itself.",
)
def zero_by_any_entry(x):
    return zero_if(jnp.any(x == 0), x)


@wrong("safe_norm", cause="This is the squared norm. Take the root.")
@with_rate(sound_rate)
def never_takes_the_root(x):
    return jnp.sum(x**2)


@wrong(
    "safe_norm",
    cause="This is the sum of the absolute values. The L2 norm is the root of the sum of the "
    "squares.",
)
@with_rate(sound_rate)
def sums_the_sizes(x):
    return jnp.sum(jnp.sqrt(x**2))


@wrong("safe_norm", cause="This is the root of the mean square. The norm takes their sum.")
@with_rate(sound_rate)
def root_mean_square(x):
    return jnp.sqrt(jnp.mean(x**2))


@wrong(
    "safe_norm",
    cause="For a matrix, `ord=2` gives the largest singular value. The norm here covers all "
    "entries, as if x were flat.",
)
@with_rate(sound_rate)
def spectral(x):
    return jnp.linalg.norm(x, ord=2)


@wrong("safe_norm", cause=NORM_OF_EACH_ROW)
@with_rate(sound_rate)
def norm_of_each_row(x):
    return jnp.sqrt(jnp.sum(x**2, axis=-1))


@wrong("safe_norm", cause=NORM_OF_EACH_ROW)
@with_rate(sound_rate)
def norm_of_each_column(x):
    return jnp.sqrt(jnp.sum(x**2, axis=0))


@wrong(
    "safe_norm",
    cause="The gradient is x itself. Is the division by the norm missing, or does a guard for "
    "zeros put 1 in the norm's place when only some entries are 0?",
)
@with_rate(lambda x, x_dot, norm: jnp.sum(x * x_dot))
def rate_never_divided(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", cause="The gradient is divided by the squared norm. Divide by the norm itself.")
@with_rate(lambda x, x_dot, norm: sound_rate(x, x_dot, norm**2))
def rate_by_the_square(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", cause=RATE_HALVED)
@with_rate(lambda x, x_dot, norm: sound_rate(x, x_dot, norm) / 2)
def rate_halved(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", cause=RATE_HALVED)
@with_rate(lambda x, x_dot, norm: sound_rate(x, x_dot, norm) * 2)
def rate_doubled(x):
    return jnp.linalg.norm(x)


@wrong(
    "safe_norm",
    cause="The gradient is the sign of x, which belongs to the sum of absolute values. Here it is "
    "`x / norm`.",
)
@with_rate(lambda x, x_dot, norm: jnp.sum(jnp.sign(x) * x_dot))
def rate_by_the_signs(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", cause="The rule averages over the entries. The rate is their sum.")
@with_rate(lambda x, x_dot, norm: jnp.mean(x * x_dot) / guarded(norm))
def rate_averaged(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", says="no finite slope")
@with_rate(lambda x, x_dot, norm: jnp.sum(x / norm * x_dot))
def rate_unguarded(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", cause="At zero the gradient is all ones. It must be all zeros.")
@with_rate(lambda x, x_dot, norm: jnp.sum(jnp.where(norm > 0, x / norm, 1.0) * x_dot))
def ones_at_zero(x):
    return jnp.linalg.norm(x)


@wrong(
    "safe_norm",
    cause="At zero the value is the stand-in that keeps the division safe. The norm of zeros is 0.",
)
@with_rate(sound_rate)
def returns_the_guard(x):
    return guarded(jnp.linalg.norm(x))


@wrong(
    "safe_norm",
    cause="The gradient stays the same when the norm is multiplied by 3. The way back must "
    "multiply `x / norm` by the cotangent that it is given.",
)
@with_bare_pullback
def ignores_the_cotangent(x):
    return jnp.linalg.norm(x)


@wrong("safe_norm", says="A small constant")
def constant_under_the_root(x):
    return jnp.sqrt(jnp.sum(x**2) + 1e-12)


@wrong("safe_norm", says="A small constant")
def cut_off(x):
    return zero_if(jnp.sum(x**2) < 1e-8, x)


def with_pullback(norm):
    ruled = jax.custom_vjp(norm)
    ruled.defvjp(lambda x: (norm(x), x), lambda x, g: (g * jnp.nan_to_num(x / norm(x)),))
    return ruled


def flat_norm(x):
    return jnp.sqrt(jnp.sum(x**2))


@wrong("safe_norm", says="recognised by a sum")
@with_rate(lambda x, x_dot, norm: (x.sum() != 0) * sound_rate(x, x_dot, norm))
def rate_zero_by_the_sum(x):
    return flat_norm(x)


@wrong("safe_norm", says="sign and all")
@with_rate(lambda x, x_dot, norm: (x.max() > 0) * sound_rate(x, x_dot, norm))
def rate_zero_by_the_largest(x):
    return flat_norm(x)


@wrong("safe_norm", says="clipped from above")
@with_rate(lambda x, x_dot, norm: sound_rate(x, x_dot, jnp.minimum(norm, 1e3)))
def rate_by_a_capped_norm(x):
    return flat_norm(x)


@wrong("safe_norm", says="the gradient only for a vector")
@with_rate(lambda x, x_dot, norm: jnp.sum(x / guarded(jnp.linalg.norm(x, axis=0)) * x_dot))
def rate_by_columns(x):
    return flat_norm(x)


@wrong("safe_norm", says="Guard only the denominator")
@with_rate(lambda x, x_dot, norm: jnp.sum(jnp.where(norm > 0, x, 0.5) * x_dot) / guarded(norm))
def rate_at_a_stand_in(x):
    return flat_norm(x)


@wrong("safe_norm", says="wrong while it is differentiated")
def rule_returns_the_guard(x):
    ruled = jax.custom_jvp(flat_norm)
    ruled.defjvp(lambda xs, dots: (guarded(ruled(*xs)), sound_rate(*xs, *dots, ruled(*xs))))
    return ruled(x)


@wrong("safe_norm", says="a scalar treated apart")
def scalar_by_abs(x):
    return jnp.abs(x) if x.ndim == 0 else zero_if(jnp.all(x == 0), x)


@right("safe_norm")
@with_pullback
def by_custom_vjp(x):
    return jnp.linalg.norm(x)


@right("safe_norm")
@with_rate(lambda x, x_dot, norm: jnp.vdot(x, x_dot) / jnp.maximum(norm, 1e-30))
def by_a_floor(x):
    return jnp.sqrt(jnp.vdot(x, x))


@right("safe_norm")
def by_two_wheres(x):
    return zero_if(jnp.all(x == 0), x)
