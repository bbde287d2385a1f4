"""Known wrong and right answers for 01_arrays."""

import collections
import functools
import itertools
import re
import time

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong

COUNT_REPLACED = (
    "When a primitive comes up again, its earlier count is lost. Add to the count so far, for "
    "every equation."
)
NO_ROW_AXIS = (
    "One number for each row has shape `(rows,)`, and broadcasting lines that up with the "
    "columns. It needs shape `(rows, 1)`: pass `keepdims=True` to both the mean and the "
    "deviation."
)
ONE_DEVIATION = (
    "The rows are centred, but all are divided by one deviation. Pass `axis` to the deviation too."
)
BY_ARITHMETIC = (
    "A NaN or an infinity spreads to entries where it does not belong, since 0 times either is "
    "NaN. Choose with `jnp.where`, rather than multiplying by a mask."
)
COLUMN_OF_TARGETS = (
    "With the targets as a column, the two were broadcast to a matrix, so every prediction met "
    "every target. Flatten the targets as well as the predictions."
)
NO_SECOND_AXIS = (
    "This needs an axis of length 1, which a vector of shape `(n,)` does not have. `.ravel()` "
    "takes a vector and a column alike."
)
NOT_THE_SQUARE = (
    "The last term does not hold the square of `x - a`. Put the subtraction in brackets, and "
    "square all of it."
)
LAST_LOSS_ONLY = (
    "Only the last loss is kept. Make one list before the loop, append to it in each turn, and "
    "turn it into an array at the end."
)
STAYS_PUT = (
    "Every step starts from the first point again. Assign the new point to the variable that the "
    "next turn reads."
)
NOT_LOSSES = (
    "The second result holds a whole array for each step. Record the value of `f`, not the point "
    "or the gradient."
)
SHARED_WEIGHTS = (
    "`vmap` walks along `w`, which all examples share. Give `None` for it in `in_axes`, and 0 for "
    "`xs` and `ys`."
)
BATCH_GRADIENT = (
    "This is one gradient for the whole batch. Keep the examples apart: take no sum or mean over "
    "them, and put `vmap` outside `grad`."
)
NOT_CALLED = "This is the function that `vmap` made. Call it on the arrays."
REPEATED_GRADIENT = (
    "Every row holds the gradient of the whole batch. Each row must come from its own example "
    "alone."
)
ONE_VMAP = (
    "`f` gets a whole set as one of its arguments. It must get one row of `xs` and one row of "
    "`ys`. That takes two `vmap`s, one along each set."
)
ONE_SET = "One set is compared with itself. Pair the rows of `xs` with those of `ys`."
CHANGE_ALONE = (
    "This is the change alone. Return the point after the step: `x` minus `lr` times the gradient."
)
OTHER_INPUT = (
    "`f` was traced on another input than `x`. The equations can depend on the shape and dtype, "
    "so trace it on `x` as it is."
)
COLD = (
    "The time includes compilation. Call `f(x)` once, and wait for it, before you first read the "
    "clock."
)
ONE_CALL_DIVIDED = (
    "The time of a single call was divided by `repeats`. Time all `repeats` calls: is the start "
    "read again inside the loop, or `f(x)` outside it?"
)
ONE_CALL_SHORT = (
    "One call too few is timed. The call that compiles is an extra one, so `repeats` timed calls "
    "follow it."
)
ONE_CALL = "This is the time of a single call. Time `repeats` calls, and return their mean."


@functools.partial(jax.jit, static_argnums=0)
def step_of(f, x, lr):
    return x - lr * jax.grad(f)(x)


def centred(x):
    return x - x.mean(axis=1, keepdims=True)


def in_range(table, indices):
    return (indices >= 0) & (indices < len(table))


def gaps(predictions, targets):
    return predictions.ravel() - targets.ravel()


def derivatives(f, a):
    return f(a), jax.grad(f)(a), jax.grad(jax.grad(f))(a)


def path_of(f, x, lr, steps, move=lambda x, gradient, lr: x - lr * gradient):
    points = [x]
    for _ in range(steps):
        points.append(move(points[-1], jax.grad(f)(points[-1]), lr))
    return points


def outcome(f, points):
    return points[-1], jnp.array([f(point) for point in points[:-1]])


def each_gradient(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), (None, 0, 0))(w, xs, ys)


def pair_table(f, xs, ys):
    return jax.vmap(jax.vmap(f, (None, 0)), (0, None))(xs, ys)


def names_in(f, x):
    return [eqn.primitive.name for eqn in jax.make_jaxpr(f)(x).eqns]


def times_of(f, x, calls, clock):
    times = []
    for _ in range(calls):
        start = clock()
        f(x).block_until_ready()
        times.append(clock() - start)
    return times


def warm_times(f, x, calls, clock):
    return times_of(f, x, calls + 1, clock)[1:]


@wrong(
    "standardize_rows",
    cause="This standardizes each column. For one mean in each row, reduce over axis 1.",
)
def by_columns(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


@wrong("standardize_rows", cause=NO_ROW_AXIS)
def without_keepdims(x):
    return (x - x.mean(axis=1)) / x.std(axis=1)


@wrong("standardize_rows", cause=NO_ROW_AXIS)
def deviation_without_keepdims(x):
    return centred(x) / x.std(axis=1)


@wrong("standardize_rows", cause=NO_ROW_AXIS)
def axis_added_in_front(x):
    return (x - x.mean(axis=1)[None]) / x.std(axis=1)[None]


@wrong(
    "standardize_rows",
    cause="This divides by the variance. The standard deviation is its square root.",
)
def by_variance(x):
    return (x - x.mean(axis=1, keepdims=True)) / x.var(axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="This uses one mean and one deviation for the whole array. Each row needs its own mean "
    "and deviation: pass `axis` to both.",
)
def as_a_whole(x):
    return (x - x.mean()) / x.std()


@wrong(
    "standardize_rows",
    cause="The deviation is that of each row, but the mean is that of the whole array. Pass "
    "`axis` to the mean too.",
)
def one_mean(x):
    return (x - x.mean()) / x.std(axis=1, keepdims=True)


@wrong("standardize_rows", cause=ONE_DEVIATION)
def one_deviation(x):
    return centred(x) / x.std()


@wrong("standardize_rows", cause=ONE_DEVIATION)
def one_deviation_after_centring(x):
    return centred(x) / centred(x).std()


@wrong(
    "standardize_rows",
    cause="The mean is that of each row, but the deviation is that of each column. Reduce over "
    "axis 1 in both.",
)
def deviation_of_columns(x):
    return centred(x) / x.std(axis=0)


@wrong(
    "standardize_rows",
    cause="The deviation is that of each row, but the mean is that of each column. Reduce over "
    "axis 1 in both.",
)
def mean_of_columns(x):
    return (x - x.mean(axis=0)) / x.std(axis=1, keepdims=True)


@wrong("standardize_rows", cause="Only the mean is divided. Put the subtraction in brackets.")
def divides_the_mean(x):
    return x - x.mean(axis=1, keepdims=True) / x.std(axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="This deviation divides the sum of squares by `columns - 1`, as `ddof=1` and PyTorch's "
    "`std` do. Keep the default of `jnp.std`, which divides by `columns`.",
)
def sample_deviation(x):
    return centred(x) / x.std(axis=1, keepdims=True, ddof=1)


@wrong(
    "standardize_rows",
    cause="The rows are centred, but not scaled. Divide each by its standard deviation.",
)
def centres_only(x):
    return centred(x)


@wrong(
    "standardize_rows",
    cause="The rows are scaled, but not centred. Subtract each row's mean first.",
)
def scales_only(x):
    return x / x.std(axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="This divides by the root of the sum of the squares. The standard deviation takes their "
    "mean.",
)
def by_length(x):
    return centred(x) / jnp.linalg.norm(centred(x), axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="This divides by the mean absolute distance from the mean. The standard deviation is "
    "the root of the mean squared distance.",
)
def by_absolute_distance(x):
    return centred(x) / jnp.abs(centred(x)).mean(axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="The squares in the deviation are those of `x` itself. Subtract the row's mean before "
    "you square.",
)
def by_root_mean_square(x):
    return centred(x) / jnp.sqrt((x**2).mean(axis=1, keepdims=True))


@wrong(
    "standardize_rows",
    cause="The variance is divided by the number of rows. Each row has `x.shape[1]` entries.",
)
def counts_rows(x):
    return centred(x) / jnp.sqrt((centred(x) ** 2).sum(axis=1, keepdims=True) / len(x))


@wrong("standardize_rows", cause="This subtracts each row's median. Subtract its mean.")
def by_median(x):
    return (x - jnp.median(x, axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="An axis of length 1 is lost, as by `squeeze`. The result has the shape of `x`, even "
    "for a single row.",
)
def squeezes_rows(x):
    return (centred(x) / x.std(axis=1, keepdims=True)).squeeze()


@wrong("standardize_rows", says="Is a small constant added")
def adds_a_constant(x):
    return centred(x) / (x.std(axis=1, keepdims=True) + 1e-5)


@wrong("standardize_rows", says="`dim`")
def with_torch_keywords(x):
    return (x - x.mean(dim=1, keepdim=True)) / x.std(dim=1, keepdim=True)


@wrong("standardize_rows", says="handed to NumPy")
def root_in_numpy(x):
    return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True))


@wrong("standardize_rows", says="Those two large numbers cancel")
def by_moments(x):
    mean = x.mean(-1)[:, None]
    return (x - mean) * jax.lax.rsqrt((x * x).mean(-1)[:, None] - mean**2)


@wrong("standardize_rows", says="divided by another number")
def by_range(x):
    return centred(x) / jnp.ptp(x, axis=1, keepdims=True)


@wrong("standardize_rows", says="another number than its mean")
def from_the_lowest(x):
    return (x - x.min(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)


@wrong(
    "standardize_rows",
    cause="Every sign is turned round. Subtract the mean from `x`, not `x` from the mean.",
)
def mean_minus_x(x):
    return -centred(x) / x.std(axis=1, keepdims=True)


@wrong("standardize_rows", says="Rows of positive whole numbers")
def floors_the_mean(x):
    return (x - x.sum(axis=1, keepdims=True) // x.shape[1]) / x.std(axis=1, keepdims=True)


@right("standardize_rows")
def row_by_row(x):
    return jax.vmap(lambda row: (row - row.mean()) / row.std())(x)


@right("standardize_rows")
@jax.jit
def transposed_twice(data):
    return ((data.T - jnp.mean(data, 1)) / jnp.std(data, 1)).T


@wrong(
    "add_to_column",
    cause="Nothing changed. `.at[...].add(...)` leaves `scores` as it is and returns a new array: "
    "return that one.",
)
def drops_the_copy(scores, column, amount):
    scores.at[:, column].add(amount)
    return scores


@wrong("add_to_column", cause="This changes a row. A column is `[:, column]`.")
def adds_to_row(scores, column, amount):
    return scores.at[column].add(amount)


@wrong(
    "add_to_column",
    cause="`.at[...]` only picks the entries. Call a method on it, such as `.add(amount)`.",
)
def adds_to_at(scores, column, amount):
    return scores.at[:, column] + amount


@wrong("add_to_column", cause="This replaces the entries with `amount`. Use `.add`, not `.set`.")
def sets_the_column(scores, column, amount):
    return scores.at[:, column].set(amount)


@wrong("add_to_column", cause="This multiplies the column by `amount`. Add it instead.")
def multiplies_the_column(scores, column, amount):
    return scores.at[:, column].multiply(amount)


@wrong(
    "add_to_column",
    cause="The old entries are counted twice. `.add` already adds to them, so give it `amount` "
    "alone.",
)
def adds_the_column_again(scores, column, amount):
    return scores.at[:, column].add(scores[:, column] + amount)


@wrong(
    "add_to_column",
    cause="This is the column alone. Return the whole array, with that column changed.",
)
def column_alone(scores, column, amount):
    return scores[:, column] + amount


@wrong("add_to_column", cause="Every entry was raised. Pick the one column with `.at[...]` first.")
def raises_everything(scores, column, amount):
    return scores + amount


@wrong(
    "add_to_column",
    cause="Every column from `column` on was raised. `column:` is a slice; one column has no "
    "colon after it.",
)
def from_the_column_on(scores, column, amount):
    return scores.at[:, column:].add(amount)


@wrong(
    "add_to_column",
    cause="The columns before `column` were raised, as by the slice `:column`. The index needs a "
    "comma: all rows, then one column.",
)
def up_to_the_column(scores, column, amount):
    return scores.at[:, :column].add(amount)


@wrong(
    "add_to_column",
    cause="The first rows were raised, as by `[:column]`. The index needs a comma: all rows, then "
    "one column.",
)
def without_the_comma(scores, column, amount):
    return scores.at[:column].add(amount)


@wrong(
    "add_to_column", cause="Only the first row was changed. `:` as the first index picks every row."
)
def first_row_only(scores, column, amount):
    return scores.at[0, column].add(amount)


@wrong(
    "add_to_column",
    cause="The column before the given one was raised. `column` already counts from 0.",
)
def counts_from_one(scores, column, amount):
    return scores.at[:, column - 1].add(amount)


@wrong("add_to_column", cause="The same column is raised each time. Use the argument `column`.")
def fixed_column(scores, column, amount):
    return scores.at[:, 1].add(amount)


@wrong(
    "add_to_column",
    cause="The result holds `amount` in that column and zeros elsewhere. Start from `scores`.",
)
def starts_from_zeros(scores, column, amount):
    return jnp.zeros_like(scores).at[:, column].add(amount)


@wrong(
    "add_to_column",
    cause="Entries of other columns are raised when they have the same value. Pick the column by "
    "its position.",
)
def picks_by_value(scores, column, amount):
    return jnp.where(scores == scores[:, column, None], scores + amount, scores)


@wrong(
    "add_to_column",
    cause="An array has no method `add`. It belongs to `scores.at[...]`, so the index goes after "
    "`.at`.",
)
def without_at(scores, column, amount):
    return scores[:, column].add(amount)


@wrong(
    "add_to_column",
    cause="The mask has one entry for each row. It needs one for each column: `scores.shape[1]` "
    "of them.",
)
def mask_of_rows(scores, column, amount):
    return scores + amount * (jnp.arange(len(scores)) == column)


@wrong("add_to_column", says="slice bounds must be known")
def slices_one_column(scores, column, amount):
    return scores.at[:, column : column + 1].add(amount)


@wrong("add_to_column", says="cannot be changed in place")
def assigns(scores, column, amount):
    scores[:, column] += amount
    return scores


@wrong("add_to_column", says="handed to NumPy")
def through_numpy(scores, column, amount):
    copy = np.array(scores)
    copy[:, column] += amount
    return jnp.asarray(copy)


@wrong("add_to_column", says="but not by `amount`")
def shares_the_amount(scores, column, amount):
    return scores.at[:, column].add(amount / len(scores))


@wrong("add_to_column", says="not exactly those of the given column")
def on_the_diagonal(scores, column, amount):
    return scores.at[column, column].add(amount)


@wrong("add_to_column", says="Inner columns are right")
def wraps_too_early(scores, column, amount):
    return scores.at[:, column % (scores.shape[1] - 1)].add(amount)


@wrong("add_to_column", says="more rows than columns")
def counts_rows_by_columns(scores, column, amount):
    rows = jnp.arange(len(scores[0]))
    return scores.at[rows, column].add(amount)


@wrong("add_to_column", says="Positive whole amounts")
def whole_amounts(scores, column, amount):
    return scores.at[:, column].add(jnp.asarray(amount).astype(int))


@right("add_to_column")
def reads_then_sets(scores, column, amount):
    return scores.at[:, column].set(scores[:, column] + amount)


@right("add_to_column")
def by_one_hot(scores, column, amount):
    return scores + amount * jax.nn.one_hot(column, scores.shape[1])


@wrong(
    "lookup_or",
    cause="Every index counted as valid, so JAX read a real entry for each. Test both bounds, "
    "require both with `&`, and choose with `jnp.where`.",
)
def trusts_indexing(table, indices, default):
    return table[indices]


@wrong(
    "lookup_or",
    cause="Every index counted as valid, so JAX read a real entry for each. Test both bounds, "
    "require both with `&`, and choose with `jnp.where`.",
)
def either_bound(table, indices, default):
    return jnp.where((indices >= 0) | (indices < len(table)), table[indices], default)


@wrong(
    "lookup_or",
    cause="A negative index counted from the end, as it does in plain indexing and with "
    '`mode="fill"`. Here it means a missing item: test the lower bound too.',
)
def fills(table, indices, default):
    return table.at[indices].get(mode="fill", fill_value=default)


@wrong(
    "lookup_or",
    cause="An index equal to `len(table)` counted as valid. The last valid index is `len(table) - "
    "1`.",
)
def one_too_far(table, indices, default):
    return jnp.where((indices >= 0) & (indices <= len(table)), table[indices], default)


@wrong(
    "lookup_or",
    cause="Python needed one True or False, and got a whole array. Join two conditions as `(a) & "
    "(b)`, each in its own brackets, and choose with `jnp.where`. `and`, `if` and a chain "
    "such as `0 <= a < n` do not work on arrays.",
)
def without_brackets(table, indices, default):
    return jnp.where(indices >= 0 & indices < len(table), table[indices], default)


@wrong(
    "lookup_or",
    cause="An index that is too large was clamped to the last entry. Compare it with `len(table)`.",
)
def lower_bound_only(table, indices, default):
    return jnp.where(indices >= 0, table[indices], default)


@wrong("lookup_or", cause="Index 0 got the default, but it is valid. The lower bound is `>= 0`.")
def refuses_zero(table, indices, default):
    return jnp.where((indices > 0) & (indices < len(table)), table[indices], default)


@wrong(
    "lookup_or",
    cause="The last entry of the table got the default, but `len(table) - 1` is a valid index.",
)
def refuses_the_last(table, indices, default):
    return jnp.where(in_range(table[:-1], indices), table[indices], default)


@wrong(
    "lookup_or",
    cause="Of the negative indices, only -1 got the default. Every negative index counts as "
    "missing.",
)
def minus_one_only(table, indices, default):
    return jnp.where((indices != -1) & (indices < len(table)), table[indices], default)


@wrong(
    "lookup_or",
    cause="The index -1 counted as valid, and read the last entry. The lowest valid index is 0.",
)
def allows_minus_one(table, indices, default):
    return jnp.where((indices >= -1) & (indices < len(table)), table[indices], default)


@wrong(
    "lookup_or",
    cause="The valid indices got the default, and the others an entry. `jnp.where` takes the "
    "condition, then the value for true, then the value for false.",
)
def swaps_the_choices(table, indices, default):
    return jnp.where(in_range(table, indices), default, table[indices])


@wrong(
    "lookup_or", cause="The upper bound is the number of indices. It must be the length of `table`."
)
def bound_from_indices(table, indices, default):
    return jnp.where(in_range(indices, indices), table[indices], default)


@wrong(
    "lookup_or",
    cause="Bad indices were clipped into range, so they read real entries. Test the indices as "
    "they were given, before any clipping.",
)
def clips_the_indices(table, indices, default):
    return table[jnp.clip(indices, 0, len(table) - 1)]


@wrong(
    "lookup_or",
    cause="Bad indices give 0, not `default`. Is `default` left out, or turned into an integer, "
    "as by `jnp.full_like(indices, default)`?",
)
def gives_zero(table, indices, default):
    return jnp.where(in_range(table, indices), table[indices], 0.0)


@wrong(
    "lookup_or",
    cause="The bad indices were dropped. Keep one entry for each index, and put `default` there "
    "with `jnp.where`.",
)
def drops_bad_indices(table, indices, default):
    return table[indices[in_range(table, indices)]]


@wrong(
    "lookup_or",
    cause="Every entry is the default, so the condition holds for no index or is one verdict for "
    "all. Test each index by itself: it is bad if it is too low *or* too high.",
)
def judges_all_at_once(table, indices, default):
    return jnp.where(in_range(table, indices).all(), table[indices], default)


@wrong("lookup_or", cause="These are the indices themselves. Read the entries of `table` at them.")
def gives_the_indices(table, indices, default):
    return jnp.where(in_range(table, indices), indices, default)


@wrong("lookup_or", cause=BY_ARITHMETIC)
def multiplies_by_a_mask(table, indices, default):
    ok = (indices >= 0) & (indices < len(table))
    return ok * table[indices] + (1 - ok) * default


@wrong("lookup_or", cause=BY_ARITHMETIC)
def multiplies_by_floats(table, indices, default):
    ok = in_range(table, indices).astype(float)
    return ok * table[indices] + (1 - ok) * default


@wrong(
    "lookup_or",
    cause="A NaN that really is in the table was replaced by the default. Decide from the index, "
    "not from the value that was read.",
)
def marks_with_nan(table, indices, default):
    found = jnp.where(in_range(table, indices), table[indices], jnp.nan)
    return jnp.where(jnp.isnan(found), default, found)


@wrong(
    "lookup_or",
    cause="A 0 that really is in the table was replaced by the default. Decide from the index, "
    "not from the value that was read.",
)
def marks_with_zero(table, indices, default):
    found = jnp.where(in_range(table, indices), table[indices], 0.0)
    return jnp.where(found == 0, default, found)


@wrong("lookup_or", says="plain True or False")
def tests_each_index(table, indices, default):
    return jnp.array([table[i] if 0 <= i < len(table) else default for i in indices])


@wrong("lookup_or", says="A plain Python number was needed")
def fills_with_a_tracer(table, indices, default):
    too_far = jnp.where(indices < 0, len(table), indices)
    return table.at[too_far].get(mode="fill", fill_value=default)


@wrong(
    "lookup_or",
    cause="An axis of length 1 is lost, as by `squeeze`. One index gives a vector of one entry.",
)
def squeezes_the_entries(table, indices, default):
    return jnp.where((indices >= 0) & (indices < len(table)), table[indices], default).squeeze()


@wrong("lookup_or", says="Only negative indices are wrong")
def default_at_the_end(table, indices, default):
    return jnp.append(table, default)[jnp.minimum(indices, len(table))]


@wrong("lookup_or", says="Only indices past the end")
def wraps_large_indices(table, indices, default):
    return jnp.where(indices >= 0, table[indices % len(table)], default)


@wrong("lookup_or", says="on both sides")
def wraps_every_index(table, indices, default):
    return table[indices % len(table)]


@wrong("lookup_or", says="does not give its own entry")
def reads_one_early(table, indices, default):
    return jnp.where(in_range(table, indices), table[indices - 1], default)


@wrong("lookup_or", says="one far outside it")
def pads_with_defaults(table, indices, default):
    return jnp.concatenate([table, jnp.full_like(table, default)])[indices]


@wrong("lookup_or", says="recognised by its value")
def marks_with_minus_one(table, indices, default):
    found = jnp.where(in_range(table, indices), table[indices], -1.0)
    return jnp.where(found == -1, default, found)


@right("lookup_or")
def appends_the_default(table, indices, default):
    return jnp.append(table, default)[jnp.where(indices < 0, table.size, indices)]


@right("lookup_or")
def compares_with_clipped(table, indices, default):
    clipped = jnp.clip(indices, 0, table.size - 1)
    return jnp.where(clipped == indices, table[clipped], default)


@wrong(
    "mean_squared_error",
    cause="A column and a vector were broadcast to a matrix, so every prediction met every "
    "target. Give both arguments the same shape first, and keep the results: `ravel` and "
    "`reshape` return new arrays.",
)
def broadcasts(predictions, targets):
    return jnp.mean((predictions - targets) ** 2)


@wrong("mean_squared_error", cause=COLUMN_OF_TARGETS)
def flattens_one_side(predictions, targets):
    return jnp.mean((predictions.ravel() - targets) ** 2)


@wrong("mean_squared_error", cause=COLUMN_OF_TARGETS)
def transposes_predictions(predictions, targets):
    return jnp.mean((predictions.T - targets) ** 2)


@wrong(
    "mean_squared_error",
    cause="With the predictions as a column, the two were broadcast to a matrix, so every "
    "prediction met every target. Flatten the predictions as well as the targets.",
)
def flattens_the_targets(predictions, targets):
    return jnp.mean((predictions - targets.ravel()) ** 2)


@wrong(
    "mean_squared_error",
    cause="One of two vectors was made a column, so they were broadcast to a matrix and every "
    "prediction met every target. Give both arguments the same shape.",
)
def makes_one_column(predictions, targets):
    return jnp.mean((predictions.reshape(-1, 1) - targets) ** 2)


@wrong("mean_squared_error", cause="This is the sum of the squared differences. Take their mean.")
def sums_the_errors(predictions, targets):
    return jnp.sum((predictions.ravel() - targets.ravel()) ** 2)


@wrong("mean_squared_error", says="is not a power")
def squares_with_caret(predictions, targets):
    return jnp.mean((predictions.ravel() - targets.ravel()) ^ 2)


@wrong(
    "mean_squared_error",
    cause="This squares the mean difference. Square each difference first, and then take the mean.",
)
def squares_the_mean(predictions, targets):
    return gaps(predictions, targets).mean() ** 2


@wrong(
    "mean_squared_error",
    cause="The differences are not squared, so errors of opposite sign cancel.",
)
def never_squares(predictions, targets):
    return gaps(predictions, targets).mean()


@wrong(
    "mean_squared_error", cause="This is the mean of the absolute differences. Square them instead."
)
def absolute_errors(predictions, targets):
    return jnp.abs(gaps(predictions, targets)).mean()


@wrong(
    "mean_squared_error",
    cause="This is the square root of the mean squared error. Leave the root out.",
)
def takes_the_root(predictions, targets):
    return jnp.sqrt(jnp.mean(gaps(predictions, targets) ** 2))


@wrong(
    "mean_squared_error",
    cause="This is the norm of the differences, divided by `n`. A norm is the root of the sum of "
    "squares, so it still has to be squared.",
)
def norm_not_squared(predictions, targets):
    d = predictions.ravel() - targets.ravel()
    return jnp.linalg.norm(d) / d.size


@wrong(
    "mean_squared_error",
    cause="This is half the mean squared error. Some books and `optax.l2_loss` have that factor, "
    "but the statement has none.",
)
def halves_the_error(predictions, targets):
    return 0.5 * jnp.mean(gaps(predictions, targets) ** 2)


@wrong("mean_squared_error", cause="This divides the sum by `n - 1`. A mean divides by `n`.")
def one_example_fewer(predictions, targets):
    return jnp.sum(gaps(predictions, targets) ** 2) / (len(targets) - 1)


@wrong(
    "mean_squared_error",
    cause="This is the variance of the differences, which subtracts their mean first. Square the "
    "differences as they are.",
)
def variance_of_errors(predictions, targets):
    return gaps(predictions, targets).var()


@wrong(
    "mean_squared_error",
    cause="These are the squared differences one by one. Take their mean, to get one scalar.",
)
def never_averages(predictions, targets):
    return gaps(predictions, targets) ** 2


@wrong("mean_squared_error", cause="Only the targets are squared. Put the subtraction in brackets.")
def squares_the_targets(predictions, targets):
    return jnp.mean(predictions.ravel() - targets.ravel() ** 2)


@wrong(
    "mean_squared_error",
    cause="This is the difference of the squares. Subtract first, and then square.",
)
def squares_each_side(predictions, targets):
    return jnp.mean(predictions.ravel() ** 2 - targets.ravel() ** 2)


@wrong("mean_squared_error", cause=NO_SECOND_AXIS)
def indexes_the_column(predictions, targets):
    return jnp.mean((predictions[:, 0] - targets.ravel()) ** 2)


@wrong("mean_squared_error", cause=NO_SECOND_AXIS)
def squeezes_the_last_axis(predictions, targets):
    return jnp.mean((predictions.squeeze(-1) - targets.ravel()) ** 2)


@wrong(
    "mean_squared_error",
    cause="The value is right, but it has shape `(1,)`. Take the mean with no `axis` and no "
    "`keepdims`, to get a scalar.",
)
def keeps_an_axis(predictions, targets):
    return jnp.mean(gaps(predictions, targets) ** 2, keepdims=True)


@wrong(
    "mean_squared_error",
    cause="With a column, the value is right but it has shape `(1,)`. Take the mean with no "
    "`axis`, to get a scalar.",
)
def mean_along_the_column(predictions, targets):
    return jnp.mean((predictions.reshape(targets.shape) - targets) ** 2, axis=0)


@wrong(
    "mean_squared_error",
    cause="With a single example, `squeeze` leaves a scalar, which has no length. `.ravel()` "
    "always leaves a vector.",
)
def length_after_squeeze(predictions, targets):
    return jnp.sum(gaps(predictions, targets) ** 2) / len(targets.squeeze())


@wrong("mean_squared_error", says="multiplied out")
def multiplies_out_the_square(predictions, targets):
    p, t = predictions.ravel(), targets.ravel()
    return jnp.mean(p**2 - 2 * p * t + t**2)


@wrong("mean_squared_error", cause=COLUMN_OF_TARGETS)
def flattens_predictions_if_unlike(predictions, targets):
    if predictions.shape != targets.shape:
        predictions = predictions.ravel()
    return jnp.mean((predictions - targets) ** 2)


@wrong("mean_squared_error", says="a column raises an error")
def dot_of_columns(predictions, targets):
    errors = predictions.reshape(targets.shape) - targets
    return jnp.dot(errors, errors) / len(errors)


@wrong("mean_squared_error", says="and a column is not")
def sums_the_matrix(predictions, targets):
    return jnp.sum((predictions - targets) ** 2) / len(targets)


@wrong("mean_squared_error", says="a single one raises an error")
def product_after_squeeze(predictions, targets):
    errors = predictions.squeeze() - targets.squeeze()
    return errors @ errors / errors.size


@wrong("mean_squared_error", says="a very large one is not")
def clips_the_errors(predictions, targets):
    return jnp.mean(jnp.clip(gaps(predictions, targets), -100, 100) ** 2)


@right("mean_squared_error")
def matches_shapes(predictions, targets):
    return jnp.square(predictions.reshape(targets.shape) - targets).mean()


@right("mean_squared_error")
def squeezes(guess, truth):
    return jnp.sum((guess.squeeze() - truth.squeeze()) ** 2) / len(guess)


@wrong("local_parabola", cause="The factor of one half is missing from the last term.")
def without_the_half(f, a, x):
    return f(a) + jax.grad(f)(a) * (x - a) + jax.grad(jax.grad(f))(a) * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="`grad` was given the number `f(a)`. `grad` takes a function, and returns one that you "
    "call: `jax.grad(f)(a)`.",
)
def differentiates_a_number(f, a, x):
    slope = jax.grad(f(a))
    return f(a) + slope * (x - a) + 0.5 * jax.grad(slope) * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="The last term holds the square of the first derivative. The second derivative is the "
    "derivative of the derivative: apply `jax.grad` twice.",
)
def squares_the_slope(f, a, x):
    slope = jax.grad(f)(a)
    return f(a) + slope * (x - a) + 0.5 * slope**2 * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="`grad` was given the slope at `a`, which is a number. For the second derivative, pass "
    "`grad` the function `jax.grad(f)`, before you call it.",
)
def differentiates_the_slope_value(f, a, x):
    slope = jax.grad(f)(a)
    curvature = jax.grad(slope)(a)
    return f(a) + slope * (x - a) + 0.5 * curvature * (x - a) ** 2


@wrong("local_parabola", says="is not a power")
def caret_for_power(f, a, x):
    slope = jax.grad(f)
    return f(a) + slope(a) * (x - a) + 0.5 * jax.grad(slope)(a) * (x - a) ^ 2


@wrong(
    "local_parabola",
    cause="An array was called like a function. A product needs its `*`, also before a bracket.",
)
def product_as_on_paper(f, a, x):
    slope = jax.grad(f)
    return f(a) + slope(a)(x - a) + 0.5 * jax.grad(slope)(a)(x - a) ** 2


@wrong(
    "local_parabola",
    cause="This is only the tangent: the last term is missing, or is 0. Note that `1 // 2` is 0.",
)
def tangent_only(f, a, x):
    return f(a) + jax.grad(f)(a) * (x - a)


@wrong(
    "local_parabola",
    cause="The term with the first derivative has the wrong sign. It is multiplied by `x - a`, "
    "not `a - x`.",
)
def turns_the_distance(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (a - x) + 0.5 * bend * (a - x) ** 2


@wrong(
    "local_parabola",
    cause="The derivatives are multiplied by powers of `x`. They need powers of `x - a`, the "
    "distance from the point.",
)
def measures_from_zero(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * x + 0.5 * bend * x**2


@wrong("local_parabola", cause=NOT_THE_SQUARE)
def squares_x_alone(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * bend * x**2


@wrong("local_parabola", cause=NOT_THE_SQUARE)
def forgets_to_square(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * bend * (x - a)


@wrong("local_parabola", cause=NOT_THE_SQUARE)
def subtracts_squares(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * bend * (x**2 - a**2)


@wrong("local_parabola", cause=NOT_THE_SQUARE)
def last_term_without_brackets(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * bend * x - a**2


@wrong("local_parabola", cause=NOT_THE_SQUARE)
def squares_a_alone(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * bend * (x - a**2)


@wrong(
    "local_parabola",
    cause="The last term is half of what it should be. Is the one half squared too, or applied "
    "twice?",
)
def squares_the_half(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + bend * ((x - a) / 2) ** 2


@wrong(
    "local_parabola",
    cause="The last term holds the first derivative again. For the second derivative, apply "
    "`jax.grad` twice.",
)
def slope_twice(f, a, x):
    value, slope, _ = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * slope * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="The first term is `f(x)`. It must be `f(a)`: the array `x` never goes into `f`.",
)
def starts_from_f_of_x(f, a, x):
    _, slope, bend = derivatives(f, a)
    return f(x) + slope * (x - a) + 0.5 * bend * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="The first derivative is multiplied by `x`. It needs `x - a`, in brackets.",
)
def slope_times_x(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * x + 0.5 * bend * (x - a) ** 2


@wrong("local_parabola", cause="The last term has the wrong sign. All three terms are added.")
def subtracts_the_bend(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) - 0.5 * bend * (x - a) ** 2


@wrong("local_parabola", cause="The first term, `f(a)`, is missing.")
def without_the_value(f, a, x):
    _, slope, bend = derivatives(f, a)
    return slope * (x - a) + 0.5 * bend * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="The derivatives are taken at each entry of `x`. Take both derivatives at `a`.",
)
def derivatives_at_each_entry(f, a, x):
    _, slope, bend = jax.vmap(lambda t: derivatives(f, t))(x)
    return f(a) + slope * (x - a) + 0.5 * bend * (x - a) ** 2


@wrong("local_parabola", says="A derivative is taken at an array")
def derivatives_at_the_array(f, a, x):
    _, slope, bend = derivatives(f, x)
    return f(a) + slope * (x - a) + 0.5 * bend * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="The second argument of `jax.grad` says by which argument to differentiate, not how "
    "often. For the second derivative, apply `jax.grad` twice.",
)
def asks_for_order_two(f, a, x):
    return f(a) + jax.grad(f)(a) * (x - a) + 0.5 * jax.grad(f, 2)(a) * (x - a) ** 2


@wrong(
    "local_parabola",
    cause="A function was multiplied by an array. `jax.grad(f)` is a function: call it on `a` to "
    "get a number.",
)
def multiplies_the_function(f, a, x):
    return f(a) + jax.grad(f) * (x - a)


@wrong(
    "local_parabola",
    cause="The result is flattened. It must have the shape of `x`, which broadcasting gives by "
    "itself.",
)
def flattens_the_points(f, a, x):
    value, slope, bend = derivatives(f, a)
    return (value + slope * (x - a) + 0.5 * bend * (x - a) ** 2).ravel()


@wrong("local_parabola", says="would only approximate")
def by_differences(f, a, x):
    up, down = f(a + 0.01), f(a - 0.01)
    return f(a) + (up - down) / 0.02 * (x - a) + (up - 2 * f(a) + down) / 2e-4 * (x - a) ** 2


@wrong("local_parabola", says="Only the constant term")
def starts_from_a(f, a, x):
    _, slope, bend = derivatives(f, a)
    return a + slope * (x - a) + 0.5 * bend * (x - a) ** 2


@wrong("local_parabola", says="Only the term in `x - a`")
def halves_both_terms(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + (x - a) * (slope + bend * (x - a)) / 2


@wrong("local_parabola", says="Only the term in the square")
def bends_upwards(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value + slope * (x - a) + 0.5 * abs(bend) * (x - a) ** 2


@wrong("local_parabola", says="another function or point is not")
def rounds_the_point(f, a, x):
    value, slope, bend = derivatives(f, float(int(a)))
    return value + slope * (x - a) + 0.5 * bend * (x - a) ** 2


@wrong("local_parabola", says="Does the code divide by one of them")
def from_the_vertex(f, a, x):
    value, slope, bend = derivatives(f, a)
    return value - slope**2 / (2 * bend) + bend / 2 * (x - a + slope / bend) ** 2


@right("local_parabola")
def powers_of_x(f, a, x):
    value, slope, bend = derivatives(f, a)
    return bend / 2 * x**2 + (slope - bend * a) * x + (value - slope * a + bend / 2 * a**2)


@wrong("local_parabola", says="one with more axes raises")
def by_vandermonde(f, a, x):
    value, slope, bend = derivatives(f, a)
    return jnp.vander(x - a, 3) @ jnp.array([bend / 2, slope, value])


@right("local_parabola")
def by_hessian(f, a, x):
    value, slope = jax.value_and_grad(f)(a)
    return value + (x - a) * (slope + (x - a) * jax.hessian(f)(a) / 2)


@right("local_parabola")
def term_by_term(f, a, x):
    total = 0.0
    for power, factorial in enumerate([1, 1, 2]):
        total += f(a) * (x - a) ** power / factorial
        f = jax.grad(f)
    return total


@wrong("descend", cause="Every step used the first gradient. Take a new one at each new point.")
def keeps_one_gradient(f, x, lr, steps):
    gradient, losses = jax.grad(f)(x), []
    for _ in range(steps):
        losses.append(f(x))
        x = x - lr * gradient
    return x, jnp.array(losses)


@wrong("descend", cause="These are the losses after each step. Record each one before `x` moves.")
def records_late(f, x, lr, steps):
    losses = []
    for _ in range(steps):
        x = x - lr * jax.grad(f)(x)
        losses.append(f(x))
    return x, jnp.array(losses)


@wrong(
    "descend",
    cause="The losses were never stored. `.at[i].set(value)` returns a new array: keep that one.",
)
def drops_the_losses(f, x, lr, steps):
    losses = jnp.zeros(steps)
    for i in range(steps):
        loss, gradient = jax.value_and_grad(f)(x)
        x -= lr * gradient
        losses.at[i].set(loss)
    return x, losses


@wrong(
    "descend",
    cause="This steps by the loss, and records the gradient. `value_and_grad` returns the value "
    "first, then the gradient.",
)
def swaps_value_and_gradient(f, x, lr, steps):
    losses = []
    for _ in range(steps):
        gradient, loss = jax.value_and_grad(f)(x)
        x -= lr * gradient
        losses.append(loss)
    return x, jnp.array(losses)


@wrong("descend", cause="This climbs. Subtract the gradient.")
def ascends(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps, lambda x, g, lr: x + lr * g))


@wrong("descend", cause="The gradient is not multiplied by `lr`.")
def ignores_the_rate(f, x, lr, steps):
    return outcome(f, path_of(f, x, 1.0, steps))


@wrong("descend", cause="`x` is replaced by the step itself. Subtract the step from `x`.")
def keeps_the_step_alone(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps, lambda x, g, lr: -lr * g))


@wrong("descend", cause="Return the point first, then the losses.")
def losses_first(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps))[::-1]


@wrong("descend", cause="The pair is a list. Return a tuple: `return x, losses`.")
def pair_as_a_list(f, x, lr, steps):
    return list(outcome(f, path_of(f, x, lr, steps)))


@wrong("descend", cause="This takes one step too few. `range(steps)` has exactly `steps` turns.")
def one_step_short(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps - 1))


@wrong("descend", cause="This takes one step too many. `range(steps)` has exactly `steps` turns.")
def one_step_more(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps + 1))


@wrong(
    "descend", cause="Only one step was taken. Is `return` indented so that it is inside the loop?"
)
def returns_in_the_loop(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, 1))


@wrong(
    "descend",
    cause="There is one loss too many: that after the last step. Record only the loss before each "
    "step.",
)
def records_the_end_too(f, x, lr, steps):
    points = path_of(f, x, lr, steps)
    return points[-1], jnp.array([f(point) for point in points])


@wrong("descend", cause=LAST_LOSS_ONLY)
def last_loss_alone(f, x, lr, steps):
    end, losses = outcome(f, path_of(f, x, lr, steps))
    return end, losses[-1]


@wrong("descend", cause=LAST_LOSS_ONLY)
def new_list_each_turn(f, x, lr, steps):
    end, losses = outcome(f, path_of(f, x, lr, steps))
    return end, losses[-1:]


@wrong(
    "descend",
    cause="The losses are right, but the point is the one before the last step. Return it after "
    "that step.",
)
def point_before_the_end(f, x, lr, steps):
    points = path_of(f, x, lr, steps)
    return points[-2], outcome(f, points)[1]


@wrong(
    "descend",
    cause="The losses are right, but the point is the one that you started from. Return the "
    "variable that the loop updates.",
)
def returns_the_start(f, x, lr, steps):
    return x, outcome(f, path_of(f, x, lr, steps))[1]


@wrong("descend", cause=STAYS_PUT)
def never_moves(f, x, lr, steps):
    return x, jnp.full(steps, f(x))


@wrong("descend", cause=STAYS_PUT)
def restarts_each_turn(f, x, lr, steps):
    return x - lr * jax.grad(f)(x), jnp.full(steps, f(x))


@wrong("descend", cause=NOT_LOSSES)
def records_the_points(f, x, lr, steps):
    points = path_of(f, x, lr, steps)
    return points[-1], jnp.stack(points[:-1])


@wrong("descend", cause=NOT_LOSSES)
def records_the_gradients(f, x, lr, steps):
    points = path_of(f, x, lr, steps)
    return points[-1], jnp.stack([jax.grad(f)(point) for point in points[:-1]])


@wrong("descend", cause="Only the losses are returned. Return the tuple `(x, losses)`.")
def losses_alone(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps))[1]


@wrong(
    "descend",
    cause="The losses are empty. `jnp.append` returns a new array, and changes nothing: keep its "
    "result, or append to a Python list.",
)
def drops_the_appended(f, x, lr, steps):
    return path_of(f, x, lr, steps)[-1], jnp.array([])


@wrong(
    "descend",
    cause="An axis of length 1 is lost, as by `squeeze`. The losses have shape `(steps,)`, even "
    "for one step.",
)
def squeezes_the_losses(f, x, lr, steps):
    end, losses = outcome(f, path_of(f, x, lr, steps))
    return end, losses.squeeze()


@wrong(
    "descend",
    cause="The loop stops once nothing changes any more. Take all `steps` steps, whatever the "
    "loss does.",
)
def stops_at_the_bottom(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps if jax.grad(f)(x).any() else 1))


@wrong("descend", says="Pass the function itself")
def descends_a_number(f, x, lr, steps):
    return x - lr * jax.grad(f(x)), jnp.zeros(steps)


@wrong("descend", says="A Python list is not an array")
def returns_a_list(f, x, lr, steps):
    losses = []
    for _ in range(steps):
        losses.append(f(x))
        x = x - lr * jax.grad(f)(x)
    return x, losses


@wrong("descend", says="The point is right, and the losses")
def latest_loss_first(f, x, lr, steps):
    end, losses = outcome(f, path_of(f, x, lr, steps))
    return end, losses[::-1]


@wrong("descend", says="The losses are right, and the point is not")
def steps_after_the_loop(f, x, lr, steps):
    end, losses = outcome(f, path_of(f, x, lr, steps))
    return end - lr * jax.grad(f)(end), losses


@wrong("descend", says="The first step is right")
def piles_up_gradients(f, x, lr, steps):
    points, total = [x], 0.0
    for _ in range(steps):
        total += jax.grad(f)(points[-1])
        points.append(points[-1] - lr * total)
    return outcome(f, points)


@wrong("descend", says="the first step is not")
def averages_the_gradient(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr / x.size, steps))


@wrong("descend", says="another function is not")
def gradient_by_hand(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps, lambda x, g, lr: x - lr * 2 * x))


@wrong("descend", says="a matrix raises an error")
def transposes_the_gradient(f, x, lr, steps):
    return outcome(f, path_of(f, x, lr, steps, lambda x, g, lr: x - lr * g.T))


@wrong("descend", says="keep the best point")
def keeps_the_best_point(f, x, lr, steps):
    points = path_of(f, x, lr, steps)
    return min(points, key=f), outcome(f, points)[1]


@right("descend")
def fills_an_array(f, x, lr, steps):
    losses = jnp.zeros(steps)
    for step in range(steps):
        losses = losses.at[step].set(f(x))
        x -= lr * jax.grad(f)(x)
    return x, losses


@right("descend")
def scans(f, x, lr, steps):
    return jax.lax.scan(lambda x, _: (x - lr * jax.grad(f)(x), f(x)), x, length=steps)


@wrong("example_gradients", cause=SHARED_WEIGHTS)
def maps_the_weights(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss))(w, xs, ys)


@wrong("example_gradients", cause=SHARED_WEIGHTS)
def maps_the_weights_alone(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), (0, None, None))(w, xs, ys)


@wrong("example_gradients", says="Apply `grad` to `loss` first")
def grad_outside(loss, w, xs, ys):
    return jax.grad(jax.vmap(loss, in_axes=(None, 0, 0)))(w, xs, ys)


@wrong("example_gradients", cause=BATCH_GRADIENT)
def batch_gradient(loss, w, xs, ys):
    return jax.grad(lambda w: jax.vmap(loss, in_axes=(None, 0, 0))(w, xs, ys).mean())(w)


@wrong("example_gradients", cause=BATCH_GRADIENT)
def sums_the_gradients(loss, w, xs, ys):
    return each_gradient(loss, w, xs, ys).sum(axis=0)


@wrong("example_gradients", cause=NOT_CALLED)
def returns_the_function(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), in_axes=(None, 0, 0))


@wrong(
    "example_gradients",
    cause="`in_axes` needs one entry for each of the three arguments of `loss`.",
)
def two_axes(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), in_axes=(None, 0))(w, xs, ys)


@wrong(
    "example_gradients",
    cause="Each gradient is divided by the number of examples, as when the mean loss is "
    "differentiated. Entry `i` is the gradient of example `i`'s own loss.",
)
def shares_of_the_mean(loss, w, xs, ys):
    ws = jnp.broadcast_to(w, (len(xs), *w.shape))
    return jax.grad(lambda ws: jax.vmap(loss)(ws, xs, ys).mean())(ws)


@wrong("example_gradients", cause=REPEATED_GRADIENT)
def repeats_the_mean(loss, w, xs, ys):
    return jnp.stack([each_gradient(loss, w, xs, ys).mean(axis=0)] * len(xs))


@wrong("example_gradients", cause=REPEATED_GRADIENT)
def repeats_the_sum(loss, w, xs, ys):
    return jnp.stack([each_gradient(loss, w, xs, ys).sum(axis=0)] * len(xs))


@wrong(
    "example_gradients",
    cause="This is the gradient by `x`. Differentiate by `w`, the first argument.",
)
def by_the_input(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss, 1), (None, 0, 0))(w, xs, ys)


@wrong(
    "example_gradients",
    cause="This is the gradient by `y`. Differentiate by `w`, the first argument.",
)
def by_the_target(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss, 2), (None, 0, 0))(w, xs, ys)


@wrong("example_gradients", cause="These are the losses. Apply `jax.grad` too.")
def losses_only(loss, w, xs, ys):
    return jax.vmap(loss, (None, 0, 0))(w, xs, ys)


@wrong(
    "example_gradients",
    cause="`value_and_grad` returns the losses too. Return the gradients alone.",
)
def losses_as_well(loss, w, xs, ys):
    return jax.vmap(jax.value_and_grad(loss), (None, 0, 0))(w, xs, ys)


@wrong(
    "example_gradients",
    cause="The gradients are inside a tuple, as when `argnums` is a tuple. Return the array "
    "itself.",
)
def argnums_as_a_tuple(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss, (0,)), (None, 0, 0))(w, xs, ys)


@wrong(
    "example_gradients",
    cause="The examples lie along the last axis. They belong on the first, where `vmap` puts them "
    "by default.",
)
def examples_last(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), (None, 0, 0), out_axes=-1)(w, xs, ys)


@wrong(
    "example_gradients",
    cause="`loss` gets all of `xs` at once, and it takes one example. Put `vmap` around `grad`, "
    "with 0 in `in_axes` for both `xs` and `ys`.",
)
def shares_the_inputs(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), (None, None, 0))(w, xs, ys)


@wrong(
    "example_gradients",
    cause="Every example was given the first target. Walk along `ys` together with `xs`.",
)
def first_target_for_all(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss), (None, 0, None))(w, xs, ys[0])


@wrong("example_gradients", says="Keep the order")
def targets_before_inputs(loss, w, xs, ys):
    return each_gradient(loss, w, ys, xs)


@wrong("example_gradients", cause="Each gradient is flattened. It must keep the shape of `w`.")
def flattens_each_gradient(loss, w, xs, ys):
    return each_gradient(loss, w, xs, ys).reshape(len(xs), -1)


@wrong(
    "example_gradients",
    cause="An axis of length 1 is lost, as by `squeeze`. The first axis stays, even for a single "
    "example.",
)
def squeezes_the_gradients(loss, w, xs, ys):
    return each_gradient(loss, w, xs, ys).squeeze()


@wrong(
    "example_gradients",
    cause="The labels were turned into floats, and this loss uses them as indices. Pass `xs` and "
    "`ys` as they are: only `w` must be a float.",
)
def labels_as_floats(loss, w, xs, ys):
    return each_gradient(loss, w, xs, ys.astype(float))


@wrong("example_gradients", says="are still loops")
def maps_in_turn(loss, w, xs, ys):
    return jax.lax.map(lambda pair: jax.grad(loss)(w, *pair), (xs, ys))


@wrong("example_gradients", says="Python loop is unrolled")
def loops_over_examples(loss, w, xs, ys):
    return jnp.stack([jax.grad(loss)(w, x, y) for x, y in zip(xs, ys, strict=True)])


@wrong("example_gradients", says="a multiple of the right gradient")
def gradients_of_length_one(loss, w, xs, ys):
    gradients = each_gradient(loss, w, xs, ys)
    return gradients / jnp.linalg.norm(gradients, axis=1, keepdims=True)


@wrong("example_gradients", says="other ranks do not")
def tiles_the_weights(loss, w, xs, ys):
    return jax.vmap(jax.grad(loss))(jnp.tile(w, (len(xs), 1)), xs, ys)


@wrong(
    "example_gradients",
    cause="`loss` gets each example as a batch of one. It takes a single example, which is what"
    " `vmap` hands it.",
)
def adds_a_batch_axis(loss, w, xs, ys):
    def one(w, x, y):
        return loss(w, x[None], y[None]).sum()

    return jax.vmap(jax.grad(one), in_axes=(None, 0, 0))(w, xs, ys)


@wrong("example_gradients", says="other ranks do not")
def flattens_each_example(loss, w, xs, ys):
    return each_gradient(loss, w, xs.reshape(len(xs), -1), ys)


@right("example_gradients")
def maps_over_positions(loss, w, xs, ys):
    return jax.jit(jax.vmap(lambda i: jax.grad(loss)(w, xs[i], ys[i])))(jnp.arange(len(xs)))


@right("example_gradients")
def closes_over_weights(loss, w, xs, ys):
    return jax.vmap(lambda x, y: jax.grad(loss)(w, x, y))(xs, ys)


@right("example_gradients")
@functools.partial(jax.jit, static_argnums=0)
def jacobian_of_losses(loss, w, xs, ys):
    return jax.jacrev(jax.vmap(loss, in_axes=(None, 0, 0)))(w, xs, ys)


@wrong(
    "all_pairs",
    cause="This is the transpose. The outer `vmap` makes the first axis, so it walks along `xs`.",
)
def nested_backwards(f, xs, ys):
    return jax.vmap(jax.vmap(f, in_axes=(0, None)), in_axes=(None, 0))(xs, ys)


@wrong(
    "all_pairs",
    cause="A `vmap` walks along both arguments at once, which pairs row i with row i. Use two, "
    "one inside the other: each walks along one argument, with `None` in `in_axes` for the "
    "other.",
)
def zips(f, xs, ys):
    return jax.vmap(f)(xs, ys)


@wrong(
    "all_pairs",
    cause="`vmap` takes a function. Pass the inner `vmap` to the outer one without calling it.",
)
def calls_the_inner_vmap(f, xs, ys):
    return jax.vmap(jax.vmap(f, (None, 0))(xs, ys), (0, None))


@wrong("all_pairs", cause=NOT_CALLED)
def returns_the_vmap(f, xs, ys):
    return jax.vmap(jax.vmap(f, (None, 0)), (0, None))


@wrong("all_pairs", cause="The arguments of `f` are swapped: the row of `xs` comes first.")
def swaps_the_pair(f, xs, ys):
    return pair_table(lambda x, y: f(y, x), xs, ys)


@wrong(
    "all_pairs",
    cause="`xs` and `ys` have changed places, both in the calls of `f` and in the axes of the "
    "result.",
)
def swaps_the_sets(f, xs, ys):
    return pair_table(f, ys, xs)


@wrong("all_pairs", cause=ONE_VMAP)
def walks_along_xs(f, xs, ys):
    return jax.vmap(f, (0, None))(xs, ys)


@wrong("all_pairs", cause=ONE_VMAP)
def walks_along_ys(f, xs, ys):
    return jax.vmap(f, (None, 0))(xs, ys)


@wrong(
    "all_pairs",
    cause="Both `vmap`s walk along the same set, so `f` gets single numbers from it. One walks "
    "along `xs`, and the other along `ys`.",
)
def walks_twice_along_xs(f, xs, ys):
    return jax.vmap(jax.vmap(f, (0, None)), (0, None))(xs, ys)


@wrong(
    "all_pairs",
    cause="`f` was called once, on all pairs, and it works on one pair only. Broadcasting cannot "
    "keep the pairs apart inside `f`; two `vmap`s do.",
)
def broadcasts_the_sets(f, xs, ys):
    return f(xs[:, None], ys[None])


@wrong(
    "all_pairs", cause="These are the dot products of the rows. Call the given `f` on each pair."
)
def always_dot_products(f, xs, ys):
    return xs @ ys.T


@wrong("all_pairs", cause=ONE_SET)
def xs_with_xs(f, xs, ys):
    return pair_table(f, xs, xs)


@wrong("all_pairs", cause=ONE_SET)
def ys_with_ys(f, xs, ys):
    return pair_table(f, ys, ys)


@wrong(
    "all_pairs",
    cause="The values are right, but in the wrong places: a table of shape `(m, n)` was reshaped "
    "to `(n, m)`. `reshape` does not transpose. Let `xs` make the first axis.",
)
def reshapes_the_transpose(f, xs, ys):
    return pair_table(f, xs, ys).T.reshape(len(xs), len(ys))


@wrong("all_pairs", cause="The pairs are in one flat vector. The result needs shape `(n, m)`.")
def flat_pairs(f, xs, ys):
    return pair_table(f, xs, ys).ravel()


@wrong(
    "all_pairs",
    cause="An axis of length 1 is lost, as by `squeeze`. The result has shape `(n, m)`, even if a "
    "set has one row.",
)
def squeezes_the_table(f, xs, ys):
    return pair_table(f, xs, ys).squeeze()


@wrong("all_pairs", says="are still loops")
def maps_rows_in_turn(f, xs, ys):
    return jax.lax.map(lambda x: jax.vmap(f, (None, 0))(x, ys), xs)


@wrong("all_pairs", says="Python loop is unrolled")
def loops_over_columns(f, xs, ys):
    return jnp.stack([jax.vmap(f, in_axes=(0, None))(xs, y) for y in ys], axis=1)


@wrong("all_pairs", says="belongs to some pair")
def repeats_both_sets(f, xs, ys):
    n, m = len(xs), len(ys)
    return jax.vmap(f)(jnp.repeat(xs, m, axis=0), jnp.repeat(ys, n, axis=0)).reshape(n, m)


@wrong("all_pairs", says="rows of different lengths raise")
def broadcasts_to_one_shape(f, xs, ys):
    return jax.vmap(jax.vmap(f))(*jnp.broadcast_arrays(xs[:, None], ys[None]))


@wrong("all_pairs", says="sets of equal size treated apart")
def transposes_if_unlike(f, xs, ys):
    table = pair_table(f, xs, ys).T
    return table if table.shape == (len(xs), len(ys)) else table.T


@right("all_pairs")
def by_closures(f, xs, ys):
    return jax.vmap(lambda x: jax.vmap(lambda y: f(x, y))(ys))(xs)


@right("all_pairs")
def by_repeating(f, xs, ys):
    n, m = len(xs), len(ys)
    return jax.vmap(f)(jnp.repeat(xs, m, axis=0), jnp.tile(ys, (n, 1))).reshape(n, m)


@wrong("compile_step", cause="This climbs. Subtract the gradient.")
def climbs(f):
    return jax.jit(lambda x, lr: x + lr * jax.grad(f)(x))


@wrong(
    "compile_step",
    cause="`grad` was given the value `f(x)`. It takes a function and returns one. The gradient "
    "at `x` is `jax.grad(f)(x)`.",
)
def grad_of_a_value(f):
    def step(x, lr):
        return x - lr * jax.grad(f(x))

    return jax.jit(step)


@wrong(
    "compile_step",
    cause="`jax.grad(f)` is a function, and it was never called. The gradient at `x` is "
    "`jax.grad(f)(x)`.",
)
def never_calls_grad(f):
    def step(x, lr):
        return x - lr * jax.grad(f)

    return jax.jit(step)


@wrong("compile_step", cause="The gradient is not multiplied by `lr`.")
def step_without_rate(f):
    return jax.jit(lambda x, lr: x - jax.grad(f)(x))


@wrong("compile_step", cause=CHANGE_ALONE)
def change_downhill(f):
    return jax.jit(lambda x, lr: -lr * jax.grad(f)(x))


@wrong("compile_step", cause=CHANGE_ALONE)
def change_uphill(f):
    return jax.jit(lambda x, lr: lr * jax.grad(f)(x))


@wrong("compile_step", cause="`lr` multiplies `x` too. Only the gradient is multiplied by it.")
def scales_the_point(f):
    return jax.jit(lambda x, lr: lr * (x - jax.grad(f)(x)))


@wrong(
    "compile_step",
    cause="This steps by the value of `f`. Step by its gradient. If you use `value_and_grad`, the "
    "gradient comes second.",
)
def steps_by_the_value(f):
    return jax.jit(lambda x, lr: x - lr * f(x))


@wrong(
    "compile_step",
    cause="`value_and_grad` gives a pair, the value and the gradient. Unpack it, or use "
    "`jax.grad`.",
)
def steps_by_the_pair(f):
    return jax.jit(lambda x, lr: x - lr * jax.value_and_grad(f)(x))


@wrong(
    "compile_step",
    cause="The function that you return takes `x` alone. It must be `step(x, lr)`, which takes "
    "the rate too and gives the new point.",
)
def returns_the_gradient_function(f):
    return jax.jit(jax.grad(f))


@wrong("compile_step", cause="`step` returns the loss too. Return the new point alone.")
def step_with_loss(f):
    return jax.jit(lambda x, lr: (x - lr * jax.grad(f)(x), f(x)))


@wrong(
    "compile_step",
    cause="`step` takes its arguments in the wrong order. `x` comes first, then `lr`.",
)
def rate_first(f):
    return jax.jit(lambda lr, x: x - lr * jax.grad(f)(x))


@wrong(
    "compile_step",
    cause="The gradient is always that of the sum of squares. Differentiate the given `f`.",
)
def fixed_gradient(f):
    return jax.jit(lambda x, lr: x - lr * 2 * x)


@wrong(
    "compile_step",
    cause="Later calls still use the first call's rate. jit keeps an outer value as it was while "
    "tracing, so pass `lr` to the jitted function as an argument.",
)
def keeps_the_first_rate(f):
    rates = []
    compiled = jax.jit(lambda x: x - rates[-1] * jax.grad(f)(x))

    def step(x, lr):
        rates.append(lr)
        return compiled(x)

    return step


@wrong("compile_step", says="End `compile_step` with `return`")
def returns_no_step(f):
    jax.jit(lambda x, lr: x - lr * jax.grad(f)(x))


@wrong("compile_step", says="never traced")
def stays_eager(f):
    return lambda x, lr: x - lr * jax.grad(f)(x)


@wrong("compile_step", says="a new object each time")
def jits_on_each_call(f):
    return lambda x, lr: x - lr * jax.jit(jax.grad(f))(x)


@wrong("compile_step", says="each value of a static argument")
def static_rate(f):
    return jax.jit(lambda x, lr: x - lr * jax.grad(f)(x), static_argnums=1)


@wrong("compile_step", says="Jit the whole step")
def jits_the_gradient_only(f):
    gradient = jax.jit(jax.grad(f))
    return lambda x, lr: x - lr * gradient(x)


@wrong("compile_step", says="with a matrix raises an error")
def transposed_step(f):
    return jax.jit(lambda x, lr: x - lr * jax.grad(f)(x).T)


@wrong("compile_step", says="one for another `f` is not")
def one_function_for_all(f):
    global latest
    latest = f
    return jax.jit(lambda x, lr: x - lr * jax.grad(latest)(x))


@wrong("compile_step", says="a rate of 0 replaced")
def replaces_a_rate_of_zero(f):
    return jax.jit(lambda x, lr: x - jnp.where(lr > 0, lr, 0.01) * jax.grad(f)(x))


@right("compile_step")
def jits_a_lambda(f):
    gradient = jax.jit(jax.grad(f))
    return jax.jit(lambda point, rate: point - rate * gradient(point))


@right("compile_step")
def shares_a_jitted_helper(f):
    return functools.partial(step_of, f)


@wrong(
    "count_primitives",
    cause="The keys are not strings: a primitive only prints like its name. Use "
    "`equation.primitive.name`.",
)
def keyed_by_primitive(f, x):
    return collections.Counter(eqn.primitive for eqn in jax.make_jaxpr(f)(x).eqns)


@wrong("count_primitives", cause=COUNT_REPLACED)
def never_adds(f, x):
    return {eqn.primitive.name: 1 for eqn in jax.make_jaxpr(f)(x).eqns}


@wrong(
    "count_primitives",
    cause="`jax.make_jaxpr(f)` is a function. Call it on `x`, and read `.eqns` of the result.",
)
def never_traces(f, x):
    return collections.Counter(eqn.primitive.name for eqn in jax.make_jaxpr(f).eqns)


@wrong(
    "count_primitives",
    cause="The equations inside an inner jaxpr were counted too, as they are when the printed "
    "text is searched. Count each equation in `.eqns` once, and look no deeper.",
)
def searches_the_text(f, x):
    return collections.Counter(re.findall(r" = (\w+)", str(jax.make_jaxpr(f)(x))))


@wrong(
    "count_primitives",
    cause="A name has no count until you first meet it. Start from `counts.get(name, 0)`.",
)
def adds_to_nothing(f, x):
    counts = {}
    for eqn in jax.make_jaxpr(f)(x).eqns:
        counts[eqn.primitive.name] += 1
    return counts


@wrong("count_primitives", says="read `.eqns`")
def loops_over_the_jaxpr(f, x):
    counts = {}
    for eqn in jax.make_jaxpr(f)(x):
        counts[eqn.primitive.name] = 1
    return counts


@wrong(
    "count_primitives",
    cause="Every count is one too low. The first equation with a name counts as 1, not 0.",
)
def first_counts_nothing(f, x):
    return {name: names_in(f, x).count(name) - 1 for name in names_in(f, x)}


@wrong(
    "count_primitives",
    cause="Every count is one too high. Before the first equation with a name, its count is 0.",
)
def starts_at_one(f, x):
    return {name: names_in(f, x).count(name) + 1 for name in names_in(f, x)}


@wrong(
    "count_primitives",
    cause="This is the list of names. Count them, in a dict from each name to its count.",
)
def lists_the_names(f, x):
    return names_in(f, x)


@wrong(
    "count_primitives",
    cause="The keys are whole equations, as text. Use the name of each one's primitive: "
    "`equation.primitive.name`.",
)
def keyed_by_equation(f, x):
    return collections.Counter(str(eqn) for eqn in jax.make_jaxpr(f)(x).eqns)


@wrong(
    "count_primitives",
    cause="This is the number of all equations. Return a dict with one count for each primitive.",
)
def counts_all_together(f, x):
    return len(names_in(f, x))


@wrong(
    "count_primitives",
    cause="Only one equation was counted. Is `return` inside the loop, or is the dict made anew "
    "in each turn?",
)
def first_equation_only(f, x):
    return {names_in(f, x)[0]: 1}


@wrong(
    "count_primitives",
    cause="An equation has no name of its own. Its primitive has: `equation.primitive.name`.",
)
def name_of_the_equation(f, x):
    return collections.Counter(eqn.name for eqn in jax.make_jaxpr(f)(x).eqns)


@wrong(
    "count_primitives",
    cause="`f` was jitted first, so the jaxpr has a single equation that holds all the others. "
    "Trace `f` itself.",
)
def traces_the_jitted(f, x):
    return collections.Counter(names_in(jax.jit(f), x))


@wrong("count_primitives", cause=OTHER_INPUT)
def traces_on_ones(f, x):
    return collections.Counter(names_in(f, jnp.ones(3)))


@wrong("count_primitives", cause=OTHER_INPUT)
def traces_on_floats(f, x):
    return collections.Counter(names_in(f, jnp.zeros(x.shape)))


@wrong("count_primitives", cause=OTHER_INPUT)
def traces_on_a_vector(f, x):
    return collections.Counter(names_in(f, x.ravel()))


@wrong(
    "count_primitives",
    cause="An equation with two results was counted twice. Count equations, not their outputs.",
)
def counts_outputs(f, x):
    eqns = jax.make_jaxpr(f)(x).eqns
    return collections.Counter(eqn.primitive.name for eqn in eqns for _ in eqn.outvars)


@wrong(
    "count_primitives",
    cause="An equation that holds a jaxpr was left out. It counts once, under its own name; only "
    "its inside does not.",
)
def skips_holders(f, x):
    eqns = jax.make_jaxpr(f)(x).eqns
    return collections.Counter(eqn.primitive.name for eqn in eqns if "jaxpr" not in eqn.params)


@wrong("count_primitives", cause=COUNT_REPLACED)
def counts_the_last_run(f, x):
    names = [equation.primitive.name for equation in jax.make_jaxpr(f)(x).eqns]
    return {name: len(list(run)) for name, run in itertools.groupby(names)}


@wrong("count_primitives", says="names from an earlier call")
def keeps_its_counts(f, x):
    counts = globals().setdefault("totals", collections.Counter())
    counts.update(names_in(f, x))
    return dict(counts)


@wrong("count_primitives", says="a name is changed")
def cuts_the_names(f, x):
    return collections.Counter(re.match(r"\w+", name)[0] for name in names_in(f, x))


@wrong("count_primitives", says="Is it opened")
def opens_a_lone_jit(f, x):
    eqns = jax.make_jaxpr(f)(x).eqns
    if len(eqns) == 1 and "jaxpr" in eqns[0].params:
        eqns = eqns[0].params["jaxpr"].eqns
    return collections.Counter(eqn.primitive.name for eqn in eqns)


@right("count_primitives")
def groups_sorted_names(f, x):
    return {name: len(list(run)) for name, run in itertools.groupby(sorted(names_in(f, x)))}


@right("count_primitives")
def by_counter(f, x):
    return collections.Counter(str(eqn.primitive) for eqn in jax.make_jaxpr(f)(x).jaxpr.eqns)


@right("count_primitives")
def by_list(f, x):
    names = [eqn.primitive.name for eqn in jax.make_jaxpr(f)(x).eqns]
    return {name: names.count(name) for name in set(names)}


@wrong("seconds_per_call", cause=COLD)
def starts_cold(f, x, repeats, clock=time.perf_counter):
    start = clock()
    for _ in range(repeats):
        f(x).block_until_ready()
    return (clock() - start) / repeats


@wrong("seconds_per_call", cause=COLD)
def times_the_warm_up(f, x, repeats, clock=time.perf_counter):
    return sum(times_of(f, x, repeats + 1, clock)) / repeats


@wrong("seconds_per_call", cause=COLD)
def averages_the_warm_up_in(f, x, repeats, clock=time.perf_counter):
    return sum(times_of(f, x, repeats + 1, clock)) / (repeats + 1)


@wrong(
    "seconds_per_call",
    cause="The time is compilation alone. Call `f(x)` once before you start the clock, and wait "
    "for every result with `.block_until_ready()`.",
)
def cold_and_never_waits(f, x, repeats, clock=time.perf_counter):
    start = clock()
    for _ in range(repeats):
        f(x)
    return (clock() - start) / repeats


@wrong(
    "seconds_per_call",
    cause="No time passed between the readings: the clock stopped before the work was done. Call "
    "`f(x)` between them, and wait for it with `.block_until_ready()`, brackets included.",
)
def never_waits(f, x, repeats, clock=time.perf_counter):
    f(x)
    start = clock()
    for _ in range(repeats):
        f(x)
    return (clock() - start) / repeats


@wrong(
    "seconds_per_call",
    cause="The first call was still running when the clock started. Wait for its result too.",
)
def warms_up_without_waiting(f, x, repeats, clock=time.perf_counter):
    f(x)
    start = clock()
    for _ in range(repeats):
        f(x).block_until_ready()
    return (clock() - start) / repeats


@wrong("seconds_per_call", cause="`clock` is a function. Read the time with `clock()`.")
def never_calls_clock(f, x, repeats, clock=time.perf_counter):
    f(x).block_until_ready()
    start = clock
    for _ in range(repeats):
        f(x).block_until_ready()
    return (clock() - start) / repeats


@wrong("seconds_per_call", cause="The time is negative. Subtract the start from the end.")
def start_minus_end(f, x, repeats, clock=time.perf_counter):
    f(x).block_until_ready()
    start = clock()
    for _ in range(repeats):
        f(x).block_until_ready()
    return (start - clock()) / repeats


@wrong(
    "seconds_per_call",
    cause="`f` is already jitted, and the tests' pretend `f` cannot be jitted again. Call it as "
    "it is, as `f(x)`.",
)
def jits_again(f, x, repeats, clock=time.perf_counter):
    fast = jax.jit(f)
    fast(x).block_until_ready()
    start = clock()
    for _ in range(repeats):
        fast(x).block_until_ready()
    return (clock() - start) / repeats


@wrong("seconds_per_call", cause="This is the total time. Divide by `repeats`.")
def total_time(f, x, repeats, clock=time.perf_counter):
    return sum(warm_times(f, x, repeats, clock))


@wrong("seconds_per_call", cause=ONE_CALL_DIVIDED)
def last_call_divided(f, x, repeats, clock=time.perf_counter):
    return warm_times(f, x, repeats, clock)[-1] / repeats


@wrong("seconds_per_call", cause=ONE_CALL_DIVIDED)
def one_call_divided(f, x, repeats, clock=time.perf_counter):
    return warm_times(f, x, 1, clock)[0] / repeats


@wrong(
    "seconds_per_call",
    cause="The total is divided by one call too many. The call that compiles is not timed, so "
    "divide by `repeats`.",
)
def divides_by_all_calls(f, x, repeats, clock=time.perf_counter):
    return sum(warm_times(f, x, repeats, clock)) / (repeats + 1)


@wrong("seconds_per_call", cause="The total is divided by one call too few. Divide by `repeats`.")
def divides_by_one_fewer(f, x, repeats, clock=time.perf_counter):
    return sum(warm_times(f, x, repeats, clock)) / (repeats - 1)


@wrong("seconds_per_call", cause=ONE_CALL_SHORT)
def times_one_fewer(f, x, repeats, clock=time.perf_counter):
    return sum(warm_times(f, x, repeats - 1, clock)) / repeats


@wrong("seconds_per_call", cause=ONE_CALL_SHORT)
def drops_one_of_the_repeats(f, x, repeats, clock=time.perf_counter):
    return np.mean(times_of(f, x, repeats, clock)[1:])


@wrong("seconds_per_call", cause="One call too many is timed. Time exactly `repeats` calls.")
def times_one_more(f, x, repeats, clock=time.perf_counter):
    return sum(warm_times(f, x, repeats + 1, clock)) / repeats


@wrong("seconds_per_call", cause="This is the shortest of the times. Return their mean.")
def best_time(f, x, repeats, clock=time.perf_counter):
    return min(warm_times(f, x, repeats, clock))


@wrong("seconds_per_call", cause="This is the median of the times. Return their mean.")
def median_time(f, x, repeats, clock=time.perf_counter):
    return float(np.median(warm_times(f, x, repeats, clock)))


@wrong("seconds_per_call", cause=ONE_CALL)
def times_one_call(f, x, repeats, clock=time.perf_counter):
    return warm_times(f, x, 1, clock)[0]


@wrong("seconds_per_call", cause=ONE_CALL)
def keeps_the_last_time(f, x, repeats, clock=time.perf_counter):
    return warm_times(f, x, repeats, clock)[-1]


@wrong(
    "seconds_per_call", cause="This is in milliseconds. Return seconds, as the clock gives them."
)
def in_milliseconds(f, x, repeats, clock=time.perf_counter):
    return 1000 * np.mean(warm_times(f, x, repeats, clock))


@wrong("seconds_per_call", says="Make `repeats` timed calls")
def always_twenty_calls(f, x, repeats, clock=time.perf_counter):
    return np.mean(warm_times(f, x, 20, clock))


@wrong("seconds_per_call", says="never on an earlier result")
def feeds_the_result_back(f, x, repeats, clock=time.perf_counter):
    x = f(x).block_until_ready()
    start = clock()
    for _ in range(repeats):
        x = f(x).block_until_ready()
    return (clock() - start) / repeats


@wrong("seconds_per_call", says="Call `clock()`")
def own_clock(f, x, repeats, clock=time.perf_counter):
    f(x).block_until_ready()
    start = time.time()
    for _ in range(repeats):
        f(x).block_until_ready()
    return (time.time() - start) / repeats


@wrong("seconds_per_call", says="calls of different lengths are not")
def drops_the_slowest(f, x, repeats, clock=time.perf_counter):
    return np.mean(sorted(warm_times(f, x, repeats, clock))[:-1])


@wrong("seconds_per_call", says="a very short one is not")
def rounds_the_time(f, x, repeats, clock=time.perf_counter):
    return round(np.mean(warm_times(f, x, repeats, clock)), 3)


@wrong(
    "seconds_per_call",
    cause="Each lap is measured from the very first start, so it includes the laps before it. "
    "Read the clock afresh for each lap, or time all the calls at once.",
)
def laps_from_one_start(f, x, repeats, clock=time.perf_counter):
    f(x).block_until_ready()
    start, laps = clock(), []
    for _ in range(repeats):
        f(x).block_until_ready()
        laps.append(clock() - start)
    return sum(laps) / repeats


@wrong("seconds_per_call", says="Do the readings pass")
def readings_in_float32(f, x, repeats, clock=time.perf_counter):
    f(x).block_until_ready()
    readings = [clock()]
    for _ in range(repeats):
        f(x).block_until_ready()
        readings.append(clock())
    return float(jnp.diff(jnp.array(readings)).mean())


@right("seconds_per_call")
def drops_the_first_time(f, x, repeats, clock=time.perf_counter):
    times = []
    for _ in range(repeats + 1):
        start = clock()
        jax.block_until_ready(f(x))
        times.append(clock() - start)
    return np.mean(times[1:])


@right("seconds_per_call")
def waits_for_all(f, x, repeats, clock=time.perf_counter):
    jax.block_until_ready([f(x), f(x)])
    start = clock()
    jax.block_until_ready([f(x) for _ in range(repeats)])
    return (clock() - start) / repeats
