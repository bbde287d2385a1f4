"""Known right and wrong answers to the exercises of 10_loops.

A helper holds a sound answer, and each of its keywords lets one mistake change one part of it.
"""

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong


def _returns(
    rewards,
    dones,
    gamma,
    rule=lambda r, d, g, later: r + g * later * ~d,
    reverse=True,
    first=0.0,
    old=False,
):
    def step(later, inputs):
        now = rule(*inputs, gamma, later)
        return now, later if old else now

    return jax.lax.scan(step, first, (rewards, dones), reverse=reverse)[1]


@right("discounted_returns")
def by_flipping(rewards, dones, gamma):
    return _returns(rewards[::-1], dones[::-1], gamma, reverse=False)[::-1]


@right("discounted_returns")
def by_index(rewards, dones, gamma):
    def step(table, t):
        return table.at[t].set(rewards[t] + gamma * (1 - dones[t]) * table[t + 1]), None

    n = len(rewards)
    return jax.lax.scan(step, jnp.zeros(n + 1), jnp.arange(n)[::-1])[0][:n]


@wrong(
    "discounted_returns",
    cause="Each return adds up the earlier rewards, not the later ones. The scan must start "
    "at the end.",
)
def scans_forwards(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, reverse=False)


@wrong(
    "discounted_returns",
    cause="The returns are right, but in reverse order. `reverse=True` already stores each "
    "output at its own position; arrays that you flip yourself must be flipped back.",
)
def flips_the_result(rewards, dones, gamma):
    return _returns(rewards, dones, gamma)[::-1]


@wrong(
    "discounted_returns",
    cause="Rewards of the next game flow into this one. Where `dones[t]` is true, nothing "
    "later counts.",
)
def ignores_dones(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, lambda r, d, g, later: r + g * later)


@wrong(
    "discounted_returns",
    cause="The later return is kept where the game is done, and dropped elsewhere. It is the "
    "other way round.",
)
def inverts_dones(rewards, dones, gamma):
    return _returns(rewards, ~dones, gamma)


@wrong(
    "discounted_returns",
    cause="The last step of a game lost its own reward. `dones` cuts off only what comes later.",
)
def drops_the_last_reward(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, lambda r, d, g, later: (r + g * later) * ~d)


@wrong(
    "discounted_returns",
    cause="The game is cut one step too early. `dones[t]` separates step `t` from step `t + "
    "1`, not from step `t - 1`.",
)
def cuts_one_step_late(rewards, dones, gamma):
    return _returns(rewards, jnp.roll(dones, -1), gamma)


@wrong(
    "discounted_returns",
    cause="A step's own reward is discounted too. `gamma` multiplies only the later return.",
)
def discounts_the_reward(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, lambda r, d, g, later: g * (r + later * ~d))


@wrong("discounted_returns", cause="The later return is added in full. Multiply it by `gamma`.")
def no_discount(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, lambda r, d, g, later: r + 1.0 * later * ~d)


@wrong(
    "discounted_returns",
    cause="Each position holds the return of the next step. Output the new carry, not the one "
    "that came in.",
)
def outputs_the_old_carry(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, old=True)


@wrong(
    "discounted_returns",
    cause="The last reward is counted twice. Nothing follows the last step, so the first "
    "carry is 0.",
)
def starts_from_the_last(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, first=1.0 * rewards[-1])


@wrong(
    "discounted_returns", cause="Only the next reward is added. Carry the next step's whole return."
)
def looks_one_step_ahead(rewards, dones, gamma):
    return rewards + gamma * ~dones * jnp.append(rewards[1:], 0)


@wrong(
    "discounted_returns",
    cause="`scan` returns the last carry and the outputs. Return the outputs alone.",
)
def returns_the_pair(rewards, dones, gamma):
    values = _returns(rewards, dones, gamma)
    return values[0], values


@wrong(
    "discounted_returns",
    cause="This is one number, the last carry. Return the outputs that `scan` stacks.",
)
def returns_the_carry(rewards, dones, gamma):
    return _returns(rewards, dones, gamma)[0]


@wrong(
    "discounted_returns",
    cause="With integer rewards the carry starts as an integer, and becomes a float. Start it "
    "as a float32, whatever the rewards are.",
)
def integer_carry(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, first=jnp.zeros((), rewards.dtype))


@wrong(
    "discounted_returns",
    cause="With integer rewards the returns are cut to integers. They are float32, whatever "
    "the rewards are.",
)
def integer_results(rewards, dones, gamma):
    return _returns(rewards, dones, gamma).astype(rewards.dtype)


@wrong("discounted_returns", says="Python loop is unrolled")
def unrolled_returns(rewards, dones, gamma):
    later, found = 0.0, []
    for t in reversed(range(len(rewards))):
        later = rewards[t] + gamma * later * ~dones[t]
        found.append(later)
    return jnp.stack(found[::-1])


def _branches():
    return [jnp.add, jnp.multiply, jnp.divide, lambda v, _: jnp.sqrt(v), lambda v, _: v]


def _switch(opcode, value, operand, branches=None):
    return jax.lax.switch(jnp.where(opcode < 0, 4, opcode), branches or _branches(), value, operand)


def _calculate(start, opcodes, operands, apply=_switch, old=False):
    def step(value, instruction):
        new = apply(instruction[0], value, instruction[1])
        return new, value if old else new

    return jax.lax.scan(step, start, (opcodes, operands))[1]


def _with_branch(number, branch):
    branches = _branches()
    branches[number] = branch
    return lambda *args: _switch(*args, branches)


@right("run_program")
def by_a_branch_at_each_end(start, opcodes, operands):
    branches = [lambda v, _: v, *_branches()]
    return _calculate(
        start, opcodes, operands, lambda op, v, a: jax.lax.switch(op + 1, branches, v, a)
    )


@right("run_program")
def by_guarded_select(start, opcodes, operands):
    def apply(op, v, a):
        results = [v + a, v * a, v / jnp.where(op == 2, a, 1), jnp.sqrt(jnp.where(op == 3, v, 1))]
        return jnp.select([op == n for n in range(4)], results, v)

    return _calculate(start, opcodes, operands, apply)


@wrong(
    "run_program",
    cause="An unknown opcode runs the nearest known one, since `switch` clamps its index. "
    "Send it to a branch that does nothing.",
)
def clamps_both_ends(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, lambda op, v, a: jax.lax.switch(op, _branches()[:4], v, a)
    )


@wrong(
    "run_program",
    cause="A negative opcode is carried out as an addition: its index is clamped to 0. Send "
    "it to the branch that does nothing.",
)
def clamps_negatives(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, lambda op, v, a: jax.lax.switch(op, _branches(), v, a)
    )


@wrong(
    "run_program",
    cause="The opcode -1 is skipped, but other negative ones are carried out. Test for the "
    "whole range from 0 to 3.",
)
def only_minus_one(start, opcodes, operands):
    return _calculate(start, jnp.where(opcodes < -1, 0, opcodes), operands)


@wrong(
    "run_program",
    cause="Unknown opcodes wrap round to known ones. Every opcode outside 0 to 3 does nothing.",
)
def wraps_opcodes(start, opcodes, operands):
    return _calculate(start, opcodes % 5, operands)


@wrong(
    "run_program",
    cause="A negative opcode is carried out as its absolute value. It should do nothing.",
)
def takes_the_absolute_opcode(start, opcodes, operands):
    return _calculate(start, jnp.abs(opcodes), operands)


@wrong(
    "run_program",
    cause="Opcode 3 is skipped as if it were unknown. The known ones are 0 to 3, with both ends.",
)
def skips_the_root(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(3, lambda v, a: v))


@wrong("run_program", cause="Opcode 2 divides the operand by the value. It is the other way round.")
def divides_the_operand(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: a / v))


@wrong(
    "run_program", cause="Opcode 3 takes the root of the operand. It takes the root of the value."
)
def root_of_the_operand(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(a)))


@wrong("run_program", cause="An unknown opcode sets the value to 0. It should pass the value on.")
def unknown_gives_zero(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(4, lambda v, a: 0 * v))


@wrong("run_program", cause="These are the values before each instruction. Output the new value.")
def values_before(start, opcodes, operands):
    return _calculate(start, opcodes, operands, old=True)


@wrong(
    "run_program", cause="This is the last value alone. Return the value after each instruction."
)
def last_value_only(start, opcodes, operands):
    return _calculate(start, opcodes, operands)[-1]


@wrong(
    "run_program",
    cause="Every instruction is applied to `start`. Hand the new value on as the carry.",
)
def always_from_start(start, opcodes, operands):
    return jax.lax.map(lambda pair: _switch(pair[0], start, pair[1]), (opcodes, operands))


@wrong(
    "run_program",
    cause="The gradient is NaN, as it is when every branch is computed and one result is "
    "picked: an unused root or division still has its slope multiplied by 0. "
    "`jax.lax.switch` runs one branch only.",
)
def selects_among_all(start, opcodes, operands):
    def apply(op, v, a):
        return jnp.select([op == n for n in range(4)], [v + a, v * a, v / a, jnp.sqrt(v)], v)

    return _calculate(start, opcodes, operands, apply)


@wrong("run_program", says="Python loop is unrolled")
def unrolled_program(start, opcodes, operands):
    values = [start]
    for opcode, operand in zip(opcodes, operands, strict=True):
        values.append(_switch(opcode, values[-1], operand))
    return jnp.stack(values[1:])


def _solve(
    f,
    x0,
    tolerance,
    max_steps,
    size=lambda d: jnp.abs(d).max(),
    above=jnp.greater,
    join=jnp.logical_and,
    first=jnp.inf,
    old=False,
):
    def step(carry):
        _, x, _, steps = carry
        new = f(x)
        return x, new, size(new - x), steps + 1

    def goes_on(carry):
        return join(above(carry[2], tolerance), carry[3] < max_steps)

    before, x, _, steps = jax.lax.while_loop(goes_on, step, (x0, x0, first, 0))
    return before if old else x, steps


@right("solve_fixed_point")
def by_a_flag(f, x0, tolerance, max_steps):
    def step(c):
        return f(c[0]), c[1] + 1, jnp.all(jnp.abs(f(c[0]) - c[0]) <= tolerance)

    return jax.lax.while_loop(lambda c: ~c[2] & (c[1] < max_steps), step, (x0, 0, False))[:2]


@right("solve_fixed_point")
def by_the_previous_x(f, x0, tolerance, max_steps):
    def goes_on(c):
        return ((c[2] == 0) | (jnp.abs(c[1] - c[0]).max() > tolerance)) & (c[2] < max_steps)

    return jax.lax.while_loop(goes_on, lambda c: (c[1], f(c[1]), c[2] + 1), (x0, x0, 0))[1:]


@wrong(
    "solve_fixed_point",
    cause="It stops one step early: the step whose change is small enough is measured, but "
    "not taken. Take it and count it.",
)
def looks_ahead(f, x0, tolerance, max_steps):
    def goes_on(c):
        return (jnp.abs(f(c[0]) - c[0]).max() > tolerance) & (c[1] < max_steps)

    return jax.lax.while_loop(goes_on, lambda c: (f(c[0]), c[1] + 1), (x0, 0))


@wrong(
    "solve_fixed_point",
    cause="The change is measured as the Euclidean length of the difference. Use its largest "
    "absolute entry.",
)
def euclidean_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=jnp.linalg.norm)


@wrong("solve_fixed_point", cause="The changes of all entries are added up. Use the largest one.")
def summed_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: jnp.abs(d).sum())


@wrong("solve_fixed_point", cause="The changes of the entries are averaged. Use the largest one.")
def mean_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: jnp.abs(d).mean())


@wrong(
    "solve_fixed_point",
    cause="It stops as soon as one entry has settled. Every entry must be within the tolerance.",
)
def smallest_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: jnp.abs(d).min())


SIGNED_CHANGE = (
    "Changes in one direction are overlooked. Take absolute values first, and then the largest."
)


@wrong("solve_fixed_point", cause=SIGNED_CHANGE)
def signed_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=jnp.max)


@wrong("solve_fixed_point", cause=SIGNED_CHANGE)
def signed_change_reversed(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: (-d).max())


@wrong("solve_fixed_point", cause=SIGNED_CHANGE)
def absolute_of_the_largest(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: jnp.abs(d.max()))


@wrong(
    "solve_fixed_point",
    cause='It goes on when the change equals the tolerance. "At most" includes that case.',
)
def strict_tolerance(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, above=jnp.greater_equal)


@wrong(
    "solve_fixed_point",
    cause="No step is taken: the condition is false at the start. It says when to go on, and "
    "the first change must be above every tolerance.",
)
def never_starts(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, first=0.0)


@wrong(
    "solve_fixed_point",
    cause="With a large tolerance no step is taken, since the made-up first change is already "
    "below it. Start from `jnp.inf`.",
)
def finite_first_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, first=1e9)


@wrong(
    "solve_fixed_point",
    cause="The loop goes on until both limits are reached. It must stop at whichever comes first.",
)
def either_condition(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, join=jnp.logical_or)


@wrong("solve_fixed_point", cause="`max_steps` is ignored. Put it into the condition.")
def no_limit(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, 1000)


@wrong(
    "solve_fixed_point",
    cause="At the limit it takes one step too many. Go on only while fewer than `max_steps` "
    "have been taken.",
)
def one_step_over(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps + 1)


@wrong(
    "solve_fixed_point",
    cause="At the limit it takes one step too few. `max_steps` steps are allowed.",
)
def one_step_under(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps - 1)


@wrong(
    "solve_fixed_point",
    cause="One step is taken even when `max_steps` is 0. Leave the first step to the loop too.",
)
def always_one_step(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, jnp.maximum(max_steps, 1))


@wrong(
    "solve_fixed_point",
    cause="The count is right, but this is the `x` from before the last step. Return the newest.",
)
def returns_the_older(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, old=True)


@wrong(
    "solve_fixed_point",
    cause="`x` is right, but the count is one too low. Every application of `f` to `x` is a "
    "step, the first and last too.",
)
def counts_one_less(f, x0, tolerance, max_steps):
    x, steps = _solve(f, x0, tolerance, max_steps)
    return x, steps - 1


@wrong("solve_fixed_point", cause="The count is a float. Start it as an integer.")
def float_count(f, x0, tolerance, max_steps):
    x, steps = _solve(f, x0, tolerance, max_steps)
    return x, 1.0 * steps


@wrong("solve_fixed_point", says="Python needed a plain True or False")
def python_and(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, join=lambda a, b: a and b)


@wrong("solve_fixed_point", says="does not end at the tolerance")
def freezes_until_the_limit(f, x0, tolerance, max_steps):
    def step(_, c):
        x, steps, done = c
        new = f(x)
        return jnp.where(done, x, new), steps + ~done, done | (jnp.abs(new - x).max() <= tolerance)

    return jax.lax.fori_loop(0, max_steps, step, (x0, 0, False))[:2]


def _masked_rows(x, start, size, exists):
    rows = start + jnp.arange(size)
    return jnp.where(exists(rows)[:, None], x[rows], 0)


def _slice_of_padded(x, start, size, before, after):
    return jax.lax.dynamic_slice_in_dim(jnp.pad(x, ((before, after), (0, 0))), start + before, size)


@right("window_at")
def by_padding(x, start, size):
    return _slice_of_padded(x, jnp.clip(start, -size, len(x)), size, size, size)


@right("window_at")
def by_one_hot(x, start, size):
    return jax.nn.one_hot(start + jnp.arange(size), len(x)) @ x


BARE_SLICE = (
    "A window that does not fit was moved until it did, which is what `dynamic_slice` does. The "
    "rows outside must be zeros."
)


@wrong("window_at", cause=BARE_SLICE)
def bare_slice(x, start, size):
    return jax.lax.dynamic_slice_in_dim(x, start, size)


@wrong("window_at", cause=BARE_SLICE)
def clipped_slice(x, start, size):
    return jax.lax.dynamic_slice_in_dim(x, jnp.maximum(start, 0), size)


@wrong(
    "window_at",
    cause="The zeros are in the right rows, but the others come from a window that "
    "`dynamic_slice` moved. Fetch row `start + i` itself.",
)
def masks_a_moved_slice(x, start, size):
    rows = start + jnp.arange(size)
    return jax.lax.dynamic_slice_in_dim(x, start, size) * ((rows >= 0) & (rows < len(x)))[:, None]


BARE_INDEX = (
    "Rows outside are filled with rows of `x`: an index out of range is clamped, with no error. "
    "Replace them by zeros."
)


@wrong("window_at", cause=BARE_INDEX)
def bare_index(x, start, size):
    return x[start + jnp.arange(size)]


@wrong("window_at", cause=BARE_INDEX)
def clipped_index(x, start, size):
    return x[jnp.clip(start + jnp.arange(size), 0, len(x) - 1)]


WRAPS_NEGATIVES = (
    "A negative position counts from the end here, as it does in indexing and with "
    '`mode="fill"`. Those rows must be zeros.'
)


@wrong("window_at", cause=WRAPS_NEGATIVES)
def wraps_negatives(x, start, size):
    return x.at[start + jnp.arange(size)].get(mode="fill", fill_value=0)


@wrong("window_at", cause=WRAPS_NEGATIVES)
def no_lower_bound(x, start, size):
    return _masked_rows(x, start, size, lambda rows: rows < len(x))


@wrong(
    "window_at",
    cause="Rows past the end repeat the last row. Position `n` and all later ones must be zeros.",
)
def no_upper_bound(x, start, size):
    return _masked_rows(x, start, size, lambda rows: rows >= 0)


@wrong("window_at", cause="Row 0 is treated as outside. It exists.")
def drops_row_zero(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows > 0) & (rows < len(x)))


@wrong("window_at", cause="The last row is treated as outside. It exists.")
def drops_the_last_row(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows >= 0) & (rows < len(x) - 1))


PADS_THE_END_ONLY = (
    "Windows past the end are right, but a negative start is not: it counts from the end, or is "
    "moved to 0. The rows before row 0 must be zeros."
)


@wrong("window_at", cause=PADS_THE_END_ONLY)
def pads_the_end_only(x, start, size):
    return _slice_of_padded(x, start, size, 0, size)


@wrong("window_at", cause=PADS_THE_END_ONLY)
def pads_the_end_and_clips(x, start, size):
    return _slice_of_padded(x, jnp.maximum(start, 0), size, 0, size)


@wrong(
    "window_at",
    cause="A start far below 0 is still negative after the padding is added, and then counts "
    "from the end. Clip it first.",
)
def pads_without_clipping(x, start, size):
    return _slice_of_padded(x, start, size, size, size)


@wrong(
    "window_at",
    cause="The window is too early by its own size. Padding in front moves every row, so the "
    "start must move too.",
)
def pads_without_shifting(x, start, size):
    return _slice_of_padded(x, start - size, size, size, size)


@wrong(
    "window_at",
    cause="The mask has one entry for each row, but is broadcast along the features. Give it "
    "the shape `(size, 1)`.",
)
def mask_along_features(x, start, size):
    rows = start + jnp.arange(size)
    return jnp.where((rows >= 0) & (rows < len(x)), x[rows], 0)


@wrong("window_at", says="slice bounds must be known while tracing")
def python_slice(x, start, size):
    return jnp.pad(x, ((size, size), (0, 0)))[start + size : start + 2 * size]


def _real_sum(x, mask):
    return jnp.where(mask, x, 0).sum(axis=1)


def _safe_count(mask):
    return jnp.maximum(mask.sum(axis=1), 1)


@right("masked_mean")
def by_mean_where(x, mask):
    return jnp.where(mask.any(axis=1), jnp.mean(x, axis=1, where=mask), 0)


@right("masked_mean")
def by_a_tiny_number(x, mask):
    return _real_sum(x, mask) / (mask.sum(axis=1) + 1e-9)


MULTIPLIES_BY_THE_MASK = (
    "NaN or infinity in the padding reaches the result, since 0 times either is NaN. Replace "
    "the padding with `jnp.where`."
)


@wrong("masked_mean", cause=MULTIPLIES_BY_THE_MASK)
def multiplies_by_the_mask(x, mask):
    return (x * mask.astype(x.dtype)).sum(axis=1) / _safe_count(mask)


@wrong("masked_mean", cause=MULTIPLIES_BY_THE_MASK)
def multiplies_and_divides_by_zero(x, mask):
    return (x * mask.astype(x.dtype)).sum(axis=1) / mask.sum(axis=1)


@wrong("masked_mean", cause="A row with no real entry gives 0 / 0, which is NaN. It should give 0.")
def divides_by_zero(x, mask):
    return _real_sum(x, mask) / mask.sum(axis=1)


@wrong(
    "masked_mean",
    cause="The sum is divided by the padded length. Divide by the number of real entries.",
)
def divides_by_the_length(x, mask):
    return jnp.where(mask, x, 0).mean(axis=1)


@wrong(
    "masked_mean",
    cause="Each row is divided by the count of all rows together. Count along the row.",
)
def counts_all_rows(x, mask):
    return _real_sum(x, mask) / jnp.maximum(mask.sum(), 1)


@wrong("masked_mean", cause="This is one mean for the whole array. Return one for each row.")
def one_mean(x, mask):
    return _real_sum(x, mask).sum() / jnp.maximum(mask.sum(), 1)


@wrong("masked_mean", cause="These are the means of the columns. Reduce along axis 1.")
def column_means(x, mask):
    return _real_sum(x.T, mask.T) / _safe_count(mask.T)


@wrong("masked_mean", cause="Every count is one too high. Change only a count of 0.")
def adds_one_to_the_count(x, mask):
    return _real_sum(x, mask) / (mask.sum(axis=1) + 1)


@wrong("masked_mean", cause="The padding is in the sum. Remove it first.")
def sums_the_padding(x, mask):
    return x.sum(axis=1) / _safe_count(mask)


@wrong(
    "masked_mean", cause="This is the mean of the padding. The mask is true at the real entries."
)
def inverts_the_mask(x, mask):
    return _real_sum(x, ~mask) / _safe_count(~mask)


@wrong(
    "masked_mean", cause="A real entry that is 0 is not counted. Count the mask, not the values."
)
def counts_nonzero(x, mask):
    return _real_sum(x, mask) / _safe_count(jnp.where(mask, x, 0) != 0)


CLEANS_THE_RESULT = (
    "A NaN among the real entries is hidden, as by `nan_to_num` or `nanmean`. Only the mask "
    "decides what is left out."
)


@wrong("masked_mean", cause=CLEANS_THE_RESULT)
def cleans_the_result(x, mask):
    return jnp.nan_to_num(_real_sum(x, mask) / mask.sum(axis=1))


@wrong("masked_mean", cause=CLEANS_THE_RESULT)
def cleans_the_input(x, mask):
    return _real_sum(jnp.nan_to_num(x), mask) / _safe_count(mask)


@wrong("masked_mean", cause=CLEANS_THE_RESULT)
def skips_every_nan(x, mask):
    return jnp.nan_to_num(jnp.nanmean(jnp.where(mask, x, jnp.nan), axis=1))


@wrong("masked_mean", says="The gradient holds a NaN")
def divides_before_masking(x, mask):
    return _real_sum(x / mask.sum(axis=1, keepdims=True), mask)


@wrong("masked_mean", says="Indexing with a mask")
def boolean_index(x, mask):
    return jnp.stack([row[real].sum() for row, real in zip(x, mask, strict=True)]) / _safe_count(
        mask
    )


def _smallest(sequences, buckets):
    return min(bucket for bucket in buckets if bucket >= max(map(len, sequences)))


def _padded(sequences, width, fill=0):
    tokens = np.array([(s + [fill] * width)[:width] for s in sequences])
    return tokens, np.array([[i < len(s) for i in range(width)] for s in sequences])


@right("pad_to_bucket")
def by_lists(sequences, buckets):
    return _padded(sequences, _smallest(sequences, buckets))


@right("pad_to_bucket")
def by_jax_arrays(sequences, buckets):
    for width in sorted(buckets):
        if all(len(s) <= width for s in sequences):
            return tuple(map(jnp.asarray, _padded(sequences, width)))
    raise ValueError("too long")


@wrong(
    "pad_to_bucket",
    cause="The mask is false at a real token that is 0. Make it from the lengths, not from "
    "the tokens.",
)
def masks_zero_tokens(sequences, buckets):
    tokens, _ = _padded(sequences, _smallest(sequences, buckets))
    return tokens, tokens != 0


@wrong(
    "pad_to_bucket",
    cause="This is the first bucket that fits, not the smallest. The buckets come in any order.",
)
def first_that_fits(sequences, buckets):
    fitting = [bucket for bucket in buckets if bucket >= max(map(len, sequences))]
    if not fitting:
        raise ValueError("too long")
    return _padded(sequences, fitting[0])


@wrong("pad_to_bucket", cause="A bucket of exactly the longest length is passed over. It fits.")
def needs_a_spare_slot(sequences, buckets):
    return _padded(sequences, min(b for b in buckets if b > max(map(len, sequences))))


@wrong("pad_to_bucket", cause="The batch is padded to its longest sequence. Pad it to a bucket.")
def pads_to_the_longest(sequences, buckets):
    _smallest(sequences, buckets)
    return _padded(sequences, max(map(len, sequences)))


@wrong("pad_to_bucket", cause="This is the largest bucket. Choose the smallest that fits.")
def largest_bucket(sequences, buckets):
    _smallest(sequences, buckets)
    return _padded(sequences, max(buckets))


@wrong(
    "pad_to_bucket",
    cause="A sequence that fits no bucket was let through, cut short. Raise a `ValueError`, "
    "so that no data is lost.",
)
def truncates(sequences, buckets):
    return _padded(
        sequences, min([b for b in buckets if b >= max(map(len, sequences))] or [max(buckets)])
    )


@wrong("pad_to_bucket", cause="The padding stands in front. It follows the sequence.")
def pads_in_front(sequences, buckets):
    tokens, mask = _padded([s[::-1] for s in sequences], _smallest(sequences, buckets))
    return tokens[:, ::-1], mask[:, ::-1]


@wrong(
    "pad_to_bucket", cause="The mask is true at the padding. Here it is true at the real tokens."
)
def marks_the_padding(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens, ~mask


@wrong(
    "pad_to_bucket",
    cause="The mask is true for one position too many. Position `i` is real if `i` is less "
    "than the length.",
)
def mask_one_too_long(sequences, buckets):
    width = _smallest(sequences, buckets)
    return _padded(sequences, width)[0], _padded([[*s, 0] for s in sequences], width)[1]


@wrong(
    "pad_to_bucket",
    cause="The tokens are floats, which is the default of `zeros`. Ask for integers.",
)
def float_tokens(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return 1.0 * tokens, mask


INTEGER_MASK = "The mask holds numbers. It must hold booleans."


@wrong("pad_to_bucket", cause=INTEGER_MASK)
def integer_mask(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens, 1 * mask


@wrong("pad_to_bucket", cause=INTEGER_MASK)
def float_mask(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens, 1.0 * mask


@wrong(
    "pad_to_bucket",
    cause="An empty list becomes a float array, and turns all the tokens into floats. Give "
    "the dtype yourself.",
)
def empty_becomes_float(sequences, buckets):
    width = _smallest(sequences, buckets)
    return np.stack([np.pad(s, (0, width - len(s))) for s in sequences]), _padded(sequences, width)[
        1
    ]


@wrong("pad_to_bucket", says="changed its argument")
def extends_the_lists(sequences, buckets):
    result = _padded(sequences, width := _smallest(sequences, buckets))
    for sequence in sequences:
        sequence += [0] * (width - len(sequence))
    return result


def _recur(
    params, xs, lengths, carry=jnp.where, output=lambda real, new, h: real * new, squash=jnp.tanh
):
    def step(h, inputs):
        x, real = inputs
        new = squash(x @ params["wx"] + h @ params["wh"] + params["b"])
        return carry(real, new, h), output(real, new, h)

    real = (jnp.arange(xs.shape[1])[:, None] < lengths)[..., None]
    first = jnp.zeros((len(xs), len(params["b"])))
    last, outputs = jax.lax.scan(step, first, (xs.swapaxes(0, 1), real))
    return last, outputs.swapaxes(0, 1)


@right("run_rnn")
def by_time_major(params, xs, lengths):
    return _recur(params, xs, lengths)


@right("run_rnn")
def by_gathering_the_last(params, xs, lengths):
    _, outputs = _recur(params, xs, lengths, carry=lambda real, new, h: new)
    return outputs[jnp.arange(len(xs)), jnp.maximum(lengths - 1, 0)], outputs


@wrong(
    "run_rnn",
    cause="The outputs are right, but the state goes on reading the padding, so `last` is "
    "wrong. At the padding, keep the old carry.",
)
def reads_the_padding(params, xs, lengths):
    return _recur(params, xs, lengths, carry=lambda real, new, h: new)


@wrong(
    "run_rnn",
    cause="`last` is zeros for every padded sequence. The output is zeros at the padding, but "
    "the carry must keep the last real state.",
)
def zeroes_the_state(params, xs, lengths):
    return _recur(params, xs, lengths, carry=lambda real, new, h: real * new)


@wrong(
    "run_rnn", cause="At the padding the outputs repeat the last state. They must be zeros there."
)
def repeats_the_state(params, xs, lengths):
    return _recur(params, xs, lengths, output=jnp.where)


@wrong(
    "run_rnn", cause="`last` is right, but the outputs at the padding are not zeros. Mask them too."
)
def unmasked_outputs(params, xs, lengths):
    return _recur(params, xs, lengths, output=lambda real, new, h: new)


@wrong("run_rnn", cause="The padding is read as if it were real. Use `lengths`.")
def ignores_lengths(params, xs, lengths):
    return _recur(params, xs, lengths + xs.shape[1])


@wrong(
    "run_rnn",
    cause="One item of padding is read as real. Position `t` is real if `t` is less than the "
    "length.",
)
def one_item_too_many(params, xs, lengths):
    return _recur(params, xs, lengths + 1)


@wrong("run_rnn", cause="The last real item is treated as padding. Positions count from 0.")
def one_item_too_few(params, xs, lengths):
    return _recur(params, xs, lengths - 1)


@wrong("run_rnn", cause="The outputs are the states before each item. Output the new state.")
def outputs_the_old_state(params, xs, lengths):
    return _recur(params, xs, lengths, output=lambda real, new, h: real * h)


@wrong(
    "run_rnn",
    cause="The outputs have time as their first axis, as `scan` stacks them. Put the batch first.",
)
def leaves_time_first(params, xs, lengths):
    last, outputs = _recur(params, xs, lengths)
    return last, outputs.swapaxes(0, 1)


@wrong(
    "run_rnn",
    cause="The outputs are scrambled: `reshape` does not swap two axes. Use `swapaxes` or "
    "`transpose`.",
)
def reshapes_the_outputs(params, xs, lengths):
    last, outputs = _recur(params, xs, lengths)
    return last, outputs.swapaxes(0, 1).reshape(outputs.shape)


@wrong("run_rnn", cause="The two results are swapped. Return `last` first.")
def outputs_first(params, xs, lengths):
    return _recur(params, xs, lengths)[::-1]


@wrong("run_rnn", cause="The state is multiplied by the transpose of `wh`. The rule is `h @ wh`.")
def transposes_wh(params, xs, lengths):
    return _recur(params | {"wh": params["wh"].T}, xs, lengths)


@wrong("run_rnn", cause="The bias is missing.")
def no_bias(params, xs, lengths):
    return _recur(params | {"b": 0 * params["b"]}, xs, lengths)


@wrong(
    "run_rnn",
    cause="The old state has no effect on the new one. Hand it on as the carry, and add `h @ wh`.",
)
def no_memory(params, xs, lengths):
    return _recur(params | {"wh": 0 * params["wh"]}, xs, lengths)


@wrong("run_rnn", cause="The `tanh` is missing.")
def no_tanh(params, xs, lengths):
    return _recur(params, xs, lengths, squash=lambda total: total)


@wrong(
    "run_rnn",
    cause="A sequence of length 0 gets a state that it never had: the index `length - 1` is "
    "then -1. Its `last` is zeros.",
)
def empty_wraps_round(params, xs, lengths):
    _, states = _recur(params, xs, lengths + xs.shape[1])
    return states[jnp.arange(len(xs)), lengths - 1], _recur(params, xs, lengths)[1]


@wrong("run_rnn", says="Python loop is unrolled")
def unrolled_rnn(params, xs, lengths):
    h, outputs = jnp.zeros((len(xs), len(params["b"]))), []
    for t in range(xs.shape[1]):
        real = (t < lengths)[:, None]
        h = jnp.where(real, jnp.tanh(xs[:, t] @ params["wx"] + h @ params["wh"] + params["b"]), h)
        outputs.append(h * real)
    return h, jnp.stack(outputs, axis=1)


def _soft(scores, used):
    return jax.nn.softmax(jnp.where(used, scores, -1e30))


def _decode(
    params,
    cache,
    x,
    weigh=_soft,
    sees=jnp.less_equal,
    scale=None,
    write=lambda old, slot, new: old.at[slot].set(new),
    stale=False,
    advance=1,
):
    slot = cache["length"]
    q, k, v = (jnp.tensordot(x, params[name], 1) for name in ("wq", "wk", "wv"))
    new = {"keys": write(cache["keys"], slot, k), "values": write(cache["values"], slot, v)}
    read = cache if stale else new
    scores = (read["keys"] * q).sum(axis=-1).T / (scale or q.shape[-1] ** 0.5)
    weights = weigh(scores, sees(jnp.arange(len(read["keys"])), slot))
    mixed = (weights.T[..., None] * read["values"]).sum(axis=0)
    return jnp.tensordot(mixed, params["wo"], 2), new | {"length": slot + advance}


@right("decode_step")
def by_update_slice(params, cache, x):
    return _decode(
        params,
        cache,
        x,
        write=lambda old, slot, new: jax.lax.dynamic_update_slice(old, new[None], (slot, 0, 0)),
    )


@right("decode_step")
def by_softmax_where(params, cache, x):
    return _decode(params, cache, x, weigh=lambda scores, used: jax.nn.softmax(scores, where=used))


ATTENDS_TO_FREE_SLOTS = (
    "The free slots get some of the weight: even a key of zeros has the score 0. Set their "
    "scores to `-jnp.inf` before the softmax."
)


@wrong("decode_step", cause=ATTENDS_TO_FREE_SLOTS)
def attends_to_free_slots(params, cache, x):
    return _decode(params, cache, x, weigh=lambda scores, used: jax.nn.softmax(scores))


@wrong("decode_step", cause=ATTENDS_TO_FREE_SLOTS)
def masks_after_softmax(params, cache, x):
    return _decode(params, cache, x, weigh=lambda scores, used: jax.nn.softmax(scores) * used)


@wrong(
    "decode_step",
    cause="The free slots take part in the softmax, and a large score there drowns the real "
    "ones. Rule them out before it.",
)
def renormalises(params, cache, x):
    def weigh(scores, used):
        weights = jax.nn.softmax(scores) * used
        return weights / weights.sum(axis=-1, keepdims=True)

    return _decode(params, cache, x, weigh=weigh)


HIDES_ITSELF = (
    "The new token does not attend to itself. The slot that was just written is in use too."
)


@wrong("decode_step", cause=HIDES_ITSELF)
def hides_itself(params, cache, x):
    return _decode(params, cache, x, sees=jnp.less)


@wrong("decode_step", cause=HIDES_ITSELF)
def hides_itself_with_infinity(params, cache, x):
    return _decode(
        params,
        cache,
        x,
        sees=jnp.less,
        weigh=lambda scores, used: jax.nn.softmax(jnp.where(used, scores, -jnp.inf)),
    )


@wrong(
    "decode_step",
    cause="One free slot is attended to as well. The last slot in use is the one that was "
    "just written.",
)
def sees_one_free_slot(params, cache, x):
    return _decode(params, cache, x, sees=lambda slots, slot: slots <= slot + 1)


@wrong(
    "decode_step",
    cause="The attention reads the cache as it was before the new key and value were stored. "
    "Use the arrays that `.at[...].set` returns.",
)
def reads_the_old_cache(params, cache, x):
    return _decode(params, cache, x, stale=True)


@wrong("decode_step", cause="The scores are not divided by the square root of `depth`.")
def unscaled_scores(params, cache, x):
    return _decode(params, cache, x, scale=1)


SCALES_BY_DEPTH = (
    "The scores are divided by the wrong number. It is the square root of `depth`, the last "
    "axis of a query."
)


@wrong("decode_step", cause=SCALES_BY_DEPTH)
def scales_by_depth(params, cache, x):
    return _decode(params, cache, x, scale=params["wq"].shape[-1])


@wrong("decode_step", cause=SCALES_BY_DEPTH)
def scales_by_features(params, cache, x):
    return _decode(params, cache, x, scale=len(x) ** 0.5)


@wrong("decode_step", cause=SCALES_BY_DEPTH)
def scales_by_heads(params, cache, x):
    return _decode(params, cache, x, scale=params["wq"].shape[1] ** 0.5)


@wrong("decode_step", cause="The softmax runs over the heads. It belongs on the axis of the slots.")
def softmax_over_heads(params, cache, x):
    return _decode(
        params,
        cache,
        x,
        weigh=lambda scores, used: jax.nn.softmax(jnp.where(used, scores, -1e30), axis=0),
    )


@wrong(
    "decode_step",
    cause="Each token sees only itself: the cache that is returned does not count the new "
    "token. Add 1 to its length.",
)
def never_advances(params, cache, x):
    return _decode(params, cache, x, advance=0)


@wrong(
    "decode_step",
    cause="The earlier tokens are missing from the cache. Return the new keys and values, not "
    "the old ones.",
)
def forgets_to_store(params, cache, x):
    y, new = _decode(params, cache, x)
    return y, cache | {"length": new["length"]}


@wrong(
    "decode_step",
    cause="The new key and value are added to what the slot held. A free slot need not be "
    "zeros, so replace it.",
)
def adds_to_the_slot(params, cache, x):
    return _decode(params, cache, x, write=lambda old, slot, new: old.at[slot].add(new))


@wrong(
    "decode_step",
    cause="The cache grows by a row, so every token would compile a new program. Write into "
    "the first free slot.",
)
def grows_the_cache(params, cache, x):
    return _decode(params, cache, x, write=lambda old, slot, new: jnp.concatenate([old, new[None]]))


@wrong("decode_step", says="slice bounds must be known while tracing")
def slices_the_cache(params, cache, x):
    return _decode(params, cache | {"keys": cache["keys"][: cache["length"] + 1]}, x)


@wrong("decode_step", says="changed its argument")
def changes_the_dict(params, cache, x):
    y, new = _decode(params, cache, x)
    cache.update(new)
    return y, cache
