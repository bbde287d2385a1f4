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
    first=None,
    old=False,
):
    def step(later, inputs):
        now = rule(*inputs, gamma, later)
        return now, later if old else now

    first = jnp.float32(0) if first is None else first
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


@wrong(
    "discounted_returns",
    cause="With float16 rewards the returns are float16 too. A Python 0.0 has a weak type, so "
    "it does not make the carry a float32.",
)
def weak_carry(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, first=0.0)


@wrong(
    "discounted_returns",
    cause="With float16 rewards the sums are rounded to float16, and cast when their digits are "
    "already lost. Cast the rewards first.",
)
def casts_afterwards(rewards, dones, gamma):
    return jnp.float32(_returns(rewards, dones, gamma, first=0.0))


@wrong(
    "discounted_returns",
    cause="A single step gives a scalar. The result has shape `(n,)` for every `n`, so do not "
    "`squeeze` it.",
)
def squeezes_the_returns(rewards, dones, gamma):
    return _returns(rewards, dones, gamma).squeeze()


@wrong(
    "discounted_returns",
    cause="The game is cut one step too late. `dones[t]` separates step `t` from step `t + 1`.",
)
def cuts_after_the_next(rewards, dones, gamma):
    return _returns(rewards, jnp.roll(dones, 1), gamma)


@wrong(
    "discounted_returns",
    cause="The rewards run from the end, but `dones` runs from the start. Both must go the same "
    "way.",
)
def flips_rewards_only(rewards, dones, gamma):
    return _returns(rewards, dones[::-1], gamma)


@wrong(
    "discounted_returns",
    cause="`gamma` multiplies the step's own reward. It multiplies the later return.",
)
def discounts_the_wrong_term(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, lambda r, d, g, later: g * r + later * ~d)


@wrong(
    "discounted_returns",
    cause="The reward is multiplied by `1 - gamma`, as in a moving average. It counts in full.",
)
def moving_average(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, lambda r, d, g, later: (1 - g) * r + g * later * ~d)


FIXED_GAMMA = "The discount is a fixed number. Use the argument `gamma`."


@wrong("discounted_returns", cause=FIXED_GAMMA)
def fixed_gamma(rewards, dones, gamma):
    return _returns(rewards, dones, 0.99)


@wrong("discounted_returns", cause=FIXED_GAMMA)
def another_fixed_gamma(rewards, dones, gamma):
    return _returns(rewards, dones, 0.9)


@wrong(
    "discounted_returns",
    cause="A `gamma` of 0 is replaced by another number. It is allowed, and leaves each reward "
    "alone.",
)
def replaces_zero_gamma(rewards, dones, gamma):
    return _returns(rewards, dones, jnp.where(gamma == 0, 0.99, gamma))


@wrong(
    "discounted_returns",
    cause="The last step's reward is lost when its game is not done. It counts all the same.",
)
def drops_an_open_end(rewards, dones, gamma):
    return _returns(jnp.asarray(rewards).at[-1].multiply(dones[-1]), dones, gamma)


@wrong(
    "discounted_returns",
    cause="The returns are shifted and scaled to mean 0 and spread 1. Give them as they are.",
)
def standardises(rewards, dones, gamma):
    return jax.nn.standardize(_returns(rewards, dones, gamma))


@wrong(
    "discounted_returns",
    cause="The arrays are flipped and the scan is reversed, and the two cancel: each return adds "
    "up earlier rewards. Do only one of them.",
)
def flips_and_reverses(rewards, dones, gamma):
    return _returns(rewards[::-1], dones[::-1], gamma)


@wrong(
    "discounted_returns",
    cause="Once a game has ended, no earlier step gets a later return. `dones[t]` cuts at step "
    "`t` alone.",
)
def stays_done(rewards, dones, gamma):
    return _returns(rewards, jnp.cumsum(dones[::-1])[::-1] > 0, gamma)


@wrong(
    "discounted_returns",
    cause="`gamma` is cast to the dtype of the rewards, which rounds it. Cast the rewards to "
    "float32 instead.",
)
def narrow_gamma(rewards, dones, gamma):
    return _returns(rewards, dones, jnp.asarray(gamma).astype(rewards.dtype).astype(jnp.float32))


@wrong(
    "discounted_returns",
    cause="The later return is multiplied by `gamma` twice in each step. Once is right.",
)
def discounts_twice(rewards, dones, gamma):
    return _returns(rewards, dones, gamma**2)


@wrong(
    "discounted_returns",
    cause="Each reward is discounted by its distance from step 0. A return discounts by the "
    "distance from its own step.",
)
def discounts_from_the_start(rewards, dones, gamma):
    return _returns(rewards * gamma ** jnp.arange(len(rewards)), dones, 1.0)


@wrong(
    "discounted_returns",
    cause="With integer rewards each return is cut to an integer before it is carried on. Compute "
    "in float32 throughout.",
)
def truncates_each_return(rewards, dones, gamma):
    return _returns(
        rewards,
        dones,
        gamma,
        lambda r, d, g, later: jnp.float32((r + g * later * ~d).astype(r.dtype)),
    )


@wrong(
    "discounted_returns",
    cause="`gamma` is cast to the dtype of the rewards, which rounds it. Cast the rewards to "
    "float32 instead.",
)
def narrows_gamma_to_a_float(rewards, dones, gamma):
    gamma = jnp.asarray(gamma, jnp.result_type(rewards, 1.0))
    rewards = jnp.asarray(rewards).astype(jnp.float32)

    def back(later, item):
        reward, done = item
        now = reward + gamma * jnp.where(done, 0.0, later)
        return now, now

    return jax.lax.scan(back, jnp.float32(0), (rewards, dones), reverse=True)[1]


@wrong("discounted_returns", says="taken away again")
def takes_the_future_away_again(rewards, dones, gamma):
    rewards = jnp.asarray(rewards).astype(jnp.float32)

    def step(later, item):
        r, d = item
        now = r + gamma * later - d * gamma * later
        return now, now

    return jax.lax.scan(step, jnp.float32(0), (rewards, dones), reverse=True)[1]


@wrong("discounted_returns", cause="The result has shape `(n, 1)`. Start the carry as a scalar.")
def column_of_returns(rewards, dones, gamma):
    return _returns(rewards, dones, gamma, first=jnp.zeros(1))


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


COMPUTES_EVERY_BRANCH = (
    "A NaN reaches the gradient or the value, as it does when every branch is computed and "
    "one result is picked: an unused root or division, or its slope, is still multiplied by "
    "0. `jax.lax.switch` runs one branch only."
)


@wrong("run_program", cause=COMPUTES_EVERY_BRANCH)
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


DIVISOR_PLUS_A_LITTLE = (
    "Division by a tiny operand is off, as it is when a small number is added to the "
    "divisor or sets a floor for it. Divide by the operand itself."
)


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_6(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v / (a + 1e-6)))


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_7(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v / (a + 1e-7)))


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_8(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v / (a + 1e-8)))


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_9(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v / (a + 1e-9)))


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_10(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v / (a + 1e-10)))


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_plus_1e_12(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v / (a + 1e-12)))


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_at_least_1e_6(start, opcodes, operands):
    return _calculate(
        start,
        opcodes,
        operands,
        _with_branch(2, lambda v, a: v / jnp.where(abs(a) < 1e-6, 1e-6, a)),
    )


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_at_least_1e_8(start, opcodes, operands):
    return _calculate(
        start,
        opcodes,
        operands,
        _with_branch(2, lambda v, a: v / jnp.where(abs(a) < 1e-8, 1e-8, a)),
    )


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def divisor_at_least_1e_12(start, opcodes, operands):
    return _calculate(
        start,
        opcodes,
        operands,
        _with_branch(2, lambda v, a: v / jnp.where(abs(a) < 1e-12, 1e-12, a)),
    )


@wrong("run_program", cause=DIVISOR_PLUS_A_LITTLE)
def tiny_divisor_is_one(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(2, lambda v, a: v / jnp.where(abs(a) < 1e-8, 1, a))
    )


ROOT_OF_AT_LEAST_A_LITTLE = (
    "The root of a tiny value is too large, as it is when a small number is added to the "
    "value or sets a floor for it. Take the root of the value itself."
)


@wrong("run_program", cause=ROOT_OF_AT_LEAST_A_LITTLE)
def root_of_at_least_1e_6(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.maximum(v, 1e-6)))
    )


@wrong("run_program", cause=ROOT_OF_AT_LEAST_A_LITTLE)
def root_of_at_least_1e_7(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.maximum(v, 1e-7)))
    )


@wrong("run_program", cause=ROOT_OF_AT_LEAST_A_LITTLE)
def root_of_at_least_1e_8(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.maximum(v, 1e-8)))
    )


@wrong("run_program", cause=ROOT_OF_AT_LEAST_A_LITTLE)
def root_of_at_least_1e_9(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.maximum(v, 1e-9)))
    )


@wrong("run_program", cause=ROOT_OF_AT_LEAST_A_LITTLE)
def root_of_at_least_1e_10(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.maximum(v, 1e-10)))
    )


@wrong("run_program", cause=ROOT_OF_AT_LEAST_A_LITTLE)
def root_of_at_least_1e_12(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.maximum(v, 1e-12)))
    )


@wrong(
    "run_program",
    cause="A negative divisor is replaced by a tiny positive one. Divide by the operand itself.",
)
def positive_divisor(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(2, lambda v, a: v / jnp.maximum(a, 1e-8))
    )


@wrong(
    "run_program", cause="The root of 0 comes out as 1, the stand-in that guards the root. It is 0."
)
def root_of_zero_is_one(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jnp.where(v > 0, v, 1)))
    )


@wrong("run_program", cause="Opcode 2 rounds the quotient down. Divide with `/`.")
def floor_division(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(2, lambda v, a: v // a))


@wrong("run_program", cause="Opcode 3 squares the value. It takes the square root.")
def squares_the_value(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(3, lambda v, a: v**2))


@wrong(
    "run_program",
    cause="An unknown opcode replaces the value by the operand. It should pass the value on.",
)
def unknown_gives_the_operand(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(4, lambda v, a: a))


@wrong(
    "run_program",
    cause="An unknown opcode goes back to `start`. It should pass the current value on.",
)
def unknown_restarts(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(4, lambda v, a: start))


@wrong(
    "run_program",
    cause="The gradient does not pass an unknown opcode. The value goes through unchanged, so "
    "its slope is 1.",
)
def unknown_stops_the_gradient(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(4, lambda v, a: jax.lax.stop_gradient(v))
    )


@wrong(
    "run_program",
    cause="The gradient does not pass the root. Do not stop it: `switch` already keeps unused "
    "branches out.",
)
def root_stops_the_gradient(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, _with_branch(3, lambda v, a: jnp.sqrt(jax.lax.stop_gradient(v)))
    )


@wrong(
    "run_program",
    cause="No gradient reaches `start`. Nothing on the way from it may stop the gradient.",
)
def stops_the_carry(start, opcodes, operands):
    return _calculate(jax.lax.stop_gradient(start), opcodes, operands)


@wrong(
    "run_program",
    cause="An opcode above 3 takes the root, since its index is clamped to 3. Send it to the "
    "branch that does nothing.",
)
def clamps_large_opcodes(start, opcodes, operands):
    return _calculate(start, jnp.minimum(opcodes, 3), operands)


@wrong(
    "run_program",
    cause="Unknown opcodes wrap round to known ones. Every opcode outside 0 to 3 does nothing.",
)
def wraps_at_four(start, opcodes, operands):
    return _calculate(start, opcodes % 4, operands)


@wrong(
    "run_program",
    cause="Opcode 0 is skipped as if it were unknown. The known ones are 0 to 3, with both ends.",
)
def skips_the_addition(start, opcodes, operands):
    return _calculate(start, opcodes, operands, _with_branch(0, lambda v, a: v))


@wrong(
    "run_program",
    cause="`start` stands in front of the results. Return one value for each instruction.",
)
def includes_the_start(start, opcodes, operands):
    return jnp.append(start, _calculate(start, opcodes, operands))


@wrong(
    "run_program",
    cause="A negative opcode picks a result from the end, as a negative index does. Every opcode "
    "outside 0 to 3 does nothing.",
)
def indexes_the_results(start, opcodes, operands):
    return _calculate(start, jnp.where(opcodes < 0, jnp.maximum(opcodes + 5, 0), opcodes), operands)


@wrong("run_program", cause=COMPUTES_EVERY_BRANCH)
def weighs_every_result(start, opcodes, operands):
    return _calculate(
        start,
        opcodes,
        operands,
        lambda op, v, a: (
            jax.nn.one_hot(jnp.where((op < 0) | (op > 3), 4, op), 5)
            @ jnp.stack([branch(v, a) for branch in _branches()])
        ),
    )


@wrong("run_program", cause="Opcodes 1 and 2 have changed places. 1 multiplies, and 2 divides.")
def swaps_product_and_quotient(start, opcodes, operands):
    return _calculate(
        start, jnp.where((opcodes == 1) | (opcodes == 2), 3 - opcodes, opcodes), operands
    )


@wrong(
    "run_program",
    cause="An unknown opcode keeps the value, but its output is 0. Output the value there too.",
)
def unknown_outputs_zero(start, opcodes, operands):
    return jnp.where((opcodes < 0) | (opcodes > 3), 0, _calculate(start, opcodes, operands))


@wrong(
    "run_program",
    cause="The instructions after an unknown opcode are skipped too. Only that one does nothing.",
)
def unknown_halts(start, opcodes, operands):
    return _calculate(
        start, jnp.where(jnp.cumsum((opcodes < 0) | (opcodes > 3)) > 0, 4, opcodes), operands
    )


@wrong(
    "run_program", cause="`scan` returns the last carry and the outputs. Return the outputs alone."
)
def returns_the_scan_pair(start, opcodes, operands):
    values = _calculate(start, opcodes, operands)
    return values[-1], values


@wrong("run_program", cause="The first value is 0. It is `start`.")
def starts_from_zero(start, opcodes, operands):
    return _calculate(0 * start, opcodes, operands)


LIMITS_THE_VALUE = (
    "A huge value is cut down to a limit. Leave every value as its instruction makes it."
)


@wrong("run_program", cause=LIMITS_THE_VALUE)
def limits_the_value(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, lambda op, v, a: jnp.clip(_switch(op, v, a), -1e30, 1e30)
    )


@wrong("run_program", cause=LIMITS_THE_VALUE)
def limits_the_value_lower(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, lambda op, v, a: jnp.clip(_switch(op, v, a), -1e12, 1e12)
    )


@wrong("run_program", cause=LIMITS_THE_VALUE)
def limits_it_to_1e20(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, lambda op, v, a: jnp.clip(_switch(op, v, a), -1e20, 1e20)
    )


@wrong(
    "run_program",
    cause="An opcode above 3 is carried out as an addition, while a negative one is skipped. "
    "Every unknown opcode leaves the value as it is.",
)
def wraps_a_clipped_opcode(start, opcodes, operands):
    branches = [
        lambda v, a: v + a,
        lambda v, a: v * a,
        lambda v, a: v / a,
        lambda v, a: jnp.sqrt(v),
        lambda v, a: v,
    ]

    def step(value, item):
        code, operand = item
        index = jnp.where(code < 0, 4, jnp.minimum(code, 4) % 4)
        value = jax.lax.switch(index, branches, value, operand)
        return value, value

    return jax.lax.scan(step, jnp.asarray(start, jnp.float32), (opcodes, operands))[1]


@wrong("run_program", says="passes through 0")
def selects_a_root_of_the_size(start, opcodes, operands):
    [
        lambda v, a: v + a,
        lambda v, a: v * a,
        lambda v, a: v / a,
        lambda v, a: jnp.sqrt(v),
        lambda v, a: v,
    ]

    def step(value, item):
        code, operand = item
        jnp.where((code >= 0) & (code <= 3), code, 4)
        safe = jnp.where(code == 2, operand, 1.0)
        value = jnp.select(
            [code == 0, code == 1, code == 2, code == 3],
            [value + operand, value * operand, value / safe, jnp.sqrt(jnp.abs(value))],
            value,
        )
        return value, value

    return jax.lax.scan(step, jnp.asarray(start, jnp.float32), (opcodes, operands))[1]


@wrong(
    "run_program",
    cause="An unknown opcode is carried out as a known one, as `%` makes it. Every opcode "
    "outside 0 to 3 leaves the value as it is.",
)
def wraps_both_ends(start, opcodes, operands):
    branches = [
        lambda v, a: v + a,
        lambda v, a: v * a,
        lambda v, a: v / a,
        lambda v, a: jnp.sqrt(v),
        lambda v, a: v,
    ]

    def step(value, item):
        op, a = item
        value = jax.lax.switch(jnp.clip(op, -1, 4) % 4, branches, value, a)
        return value, value

    return jax.lax.scan(step, jnp.asarray(start, jnp.float32), (opcodes, operands))[1]


@wrong(
    "run_program",
    cause="Dividing by a negative operand gives an infinity, as it does when the divisor has a "
    "positive floor. Divide by the operand itself.",
)
def floors_the_divisor_at_zero(start, opcodes, operands):
    branches = [
        lambda v, a: v + a,
        lambda v, a: v * a,
        lambda v, a: v / jnp.maximum(a, 1e-38),
        lambda v, a: jnp.sqrt(v),
        lambda v, a: v,
    ]

    def step(value, item):
        op, a = item
        value = jax.lax.switch(jnp.where((op < 0) | (op > 3), 4, op), branches, value, a)
        return value, value

    return jax.lax.scan(step, jnp.asarray(start, jnp.float32), (opcodes, operands))[1]


@wrong("run_program", says="an unknown one changes the value")
def wraps_large_opcodes_only(start, opcodes, operands):
    branches = [
        lambda v, a: v + a,
        lambda v, a: v * a,
        lambda v, a: v / a,
        lambda v, a: jnp.sqrt(v),
        lambda v, a: v,
    ]

    def step(v, item):
        op, a = item
        v = jax.lax.switch(jnp.where(op < 0, 4, op % 4), branches, v, a)
        return v, v

    return jax.lax.scan(step, jnp.asarray(start, jnp.float32), (opcodes, operands))[1]


@wrong(
    "run_program",
    cause="The root of a tiny value is too large, as it is when a small number is added to the "
    "value or sets a floor for it. Take the root of the value itself.",
)
def floors_the_root_at_epsilon(start, opcodes, operands):
    branches = [
        lambda v, a: v + a,
        lambda v, a: v * a,
        lambda v, a: v / a,
        lambda v, a: jnp.sqrt(jnp.maximum(v, jnp.finfo(jnp.float32).eps)),
        lambda v, a: v,
    ]

    def body(v, item):
        op, a = item
        v = jax.lax.switch(jnp.where((op < 0) | (op > 3), 4, op), branches, v, a)
        return v, v

    return jax.lax.scan(body, jnp.float32(start), (jnp.asarray(opcodes), jnp.asarray(operands)))[1]


@wrong(
    "run_program",
    cause="A result that is much smaller than the old value is lost, as in `value + (new - "
    "value)`. Take the new value itself.",
)
def adds_the_difference(start, opcodes, operands):
    return _calculate(
        start, opcodes, operands, lambda op, v, a: v + jnp.where(op >= 0, _switch(op, v, a) - v, 0)
    )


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


@wrong(
    "solve_fixed_point",
    cause="A start whose first change is within the tolerance gets 0 steps. That first step is "
    "taken and counted too.",
)
def peeks_at_the_first_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, first=jnp.abs(f(x0) - x0).max())


FLOORS_THE_TOLERANCE = (
    "A tiny tolerance stops the loop too soon, as it does when a small number is added to "
    "it or sets a floor for it. Use `tolerance` as it is."
)


@wrong("solve_fixed_point", cause=FLOORS_THE_TOLERANCE)
def floors_the_tolerance(f, x0, tolerance, max_steps):
    return _solve(f, x0, jnp.maximum(tolerance, 1e-6), max_steps)


@wrong("solve_fixed_point", cause=FLOORS_THE_TOLERANCE)
def floors_the_tolerance_lower(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance + 1e-11, max_steps)


@wrong(
    "solve_fixed_point",
    cause="Large entries stop the loop too soon: the tolerance grows with `x`, as it does with "
    "the default `rtol` of `allclose`. Compare the change with `tolerance` alone.",
)
def relative_tolerance(f, x0, tolerance, max_steps):
    def step(c):
        return f(c[0]), c[1] + 1, jnp.allclose(f(c[0]), c[0], atol=tolerance)

    return jax.lax.while_loop(lambda c: ~c[2] & (c[1] < max_steps), step, (x0, 0, False))[:2]


@wrong(
    "solve_fixed_point",
    cause="The squared change is compared with the tolerance. Use the absolute difference.",
)
def squared_change(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: (d**2).max())


@wrong(
    "solve_fixed_point",
    cause="Only one entry's change is measured. Take the largest over all entries.",
)
def first_entry_only(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: jnp.abs(d[0]))


NO_TOLERANCE = (
    "The loop goes on far past the tolerance. Its condition must compare `tolerance` itself with "
    "the absolute change of the latest step."
)


@wrong("solve_fixed_point", cause=NO_TOLERANCE)
def no_tolerance(f, x0, tolerance, max_steps):
    return _solve(f, x0, -1.0, max_steps)


@wrong("solve_fixed_point", cause=NO_TOLERANCE)
def fixed_tolerance(f, x0, tolerance, max_steps):
    return _solve(f, x0, 1e-6, max_steps)


@wrong(
    "solve_fixed_point", cause="The loop ends after 100 steps, although `max_steps` allows more."
)
def own_limit(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, jnp.minimum(max_steps, 100))


@wrong("solve_fixed_point", cause="The two results are swapped. Return `x` first.")
def count_first(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps)[::-1]


@wrong("solve_fixed_point", cause="`x` is right, but the count is one too high. It starts at 0.")
def counts_one_more(f, x0, tolerance, max_steps):
    x, steps = _solve(f, x0, tolerance, max_steps)
    return x, steps + 1


@wrong(
    "solve_fixed_point",
    cause="`f` is applied once more after the last counted step. Return the `x` that the loop "
    "ends with.",
)
def one_more_application(f, x0, tolerance, max_steps):
    x, steps = _solve(f, x0, tolerance, max_steps)
    return f(x), steps


@wrong("solve_fixed_point", cause="The first step is taken before the loop, and is not counted.")
def first_step_is_free(f, x0, tolerance, max_steps):
    return _solve(f, f(x0), tolerance, max_steps)


@wrong(
    "solve_fixed_point",
    cause="A start of zeros gets no step: it is compared with a made-up earlier `x` of zeros. "
    "The first change must be above every tolerance.",
)
def previous_is_zeros(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, first=jnp.abs(x0).max())


@wrong(
    "solve_fixed_point",
    cause="With a tolerance of 0 no step is taken, since the made-up first change is not above "
    "it. Start from `jnp.inf`.",
)
def first_change_from_the_tolerance(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, first=2.0 * tolerance)


RETURNS_THE_WHOLE_CARRY = "This is the whole carry. Return `x` and the count alone."


@wrong("solve_fixed_point", cause=RETURNS_THE_WHOLE_CARRY)
def returns_the_whole_carry(f, x0, tolerance, max_steps):
    x, steps = _solve(f, x0, tolerance, max_steps)
    return x, steps, jnp.abs(x).max()


@wrong("solve_fixed_point", cause=RETURNS_THE_WHOLE_CARRY)
def change_in_the_middle(f, x0, tolerance, max_steps):
    x, steps = _solve(f, x0, tolerance, max_steps)
    return x, jnp.abs(x).max(), steps


@wrong("solve_fixed_point", cause="This is `x` alone. Return the number of steps with it.")
def returns_x_alone(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps)[0]


@wrong(
    "solve_fixed_point",
    cause="`f` is applied to `x0` in every step. Apply it to the `x` of the carry.",
)
def always_from_x0(f, x0, tolerance, max_steps):
    return _solve(lambda _: f(x0), x0, tolerance, max_steps)


@wrong(
    "solve_fixed_point",
    cause="It stops after one step, as it does when the new `x` is compared with itself. Measure "
    "the change before the old `x` is replaced.",
)
def change_is_always_zero(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: 0 * d.max())


@wrong("solve_fixed_point", cause="Each counted step applies `f` twice. A step is one application.")
def two_applications(f, x0, tolerance, max_steps):
    return _solve(lambda x: f(f(x)), x0, tolerance, max_steps)


@wrong(
    "solve_fixed_point",
    cause="The loop stops too soon, since `tolerance` is multiplied by the size of `x`, as "
    "`rtol` is. Compare the change with `tolerance` alone.",
)
def takes_the_tolerance_as_relative(f, x0, tolerance, max_steps):
    def body(c):
        new = f(c[0])
        return new, c[1] + 1, jnp.allclose(new, c[0], tolerance)

    x, steps, _ = jax.lax.while_loop(lambda c: ~c[2] & (c[1] < max_steps), body, (x0, 0, False))
    return x, steps


@wrong(
    "solve_fixed_point",
    cause="Only one entry's change is measured. Take the largest over all entries.",
)
def last_entry_only(f, x0, tolerance, max_steps):
    return _solve(f, x0, tolerance, max_steps, size=lambda d: jnp.abs(d[-1]))


def _masked_rows(x, start, size, exists):
    rows = start + jnp.arange(size)
    return jnp.where(exists(rows)[:, None], x[rows], 0)


def _window(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows >= 0) & (rows < len(x)))


def _slice_of_padded(x, start, size, before, after):
    return jax.lax.dynamic_slice_in_dim(jnp.pad(x, ((before, after), (0, 0))), start + before, size)


@right("window_at")
def by_padding(x, start, size):
    return _slice_of_padded(x, jnp.clip(start, -size, len(x)), size, size, size)


@right("window_at")
def by_filling(x, start, size):
    rows = start + jnp.arange(size)
    return x.at[jnp.where(rows < 0, len(x), rows)].get(mode="fill", fill_value=0)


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


ONE_HOT_PRODUCT = (
    "NaN or infinity spreads to other rows, since 0 times either is NaN. Choose the rows "
    "with `jnp.where`, and do not multiply."
)


@wrong("window_at", cause=ONE_HOT_PRODUCT)
def one_hot_product(x, start, size):
    return jax.nn.one_hot(start + jnp.arange(size), len(x), dtype=x.dtype) @ x


@wrong("window_at", cause=ONE_HOT_PRODUCT)
def multiplies_clipped_rows(x, start, size):
    rows = start + jnp.arange(size)
    exists = (rows >= 0) & (rows < len(x))
    return x[rows.clip(0, len(x) - 1)] * exists[:, None].astype(x.dtype)


@wrong("window_at", cause=ONE_HOT_PRODUCT)
def multiplies_wrapped_rows(x, start, size):
    rows = start + jnp.arange(size)
    return x[rows] * ((rows >= 0) & (rows < len(x)))[:, None].astype(x.dtype)


CLEANS_THE_WINDOW = "A NaN of `x` itself is turned into 0. Only the rows outside are zeros."


@wrong("window_at", cause=CLEANS_THE_WINDOW)
def cleans_the_window(x, start, size):
    return jnp.nan_to_num(_window(x, start, size))


@wrong("window_at", cause=CLEANS_THE_WINDOW)
def zeroes_every_nan(x, start, size):
    return _window(jnp.where(jnp.isnan(x), 0, x), start, size)


@wrong(
    "window_at", cause="The result is float32 for a float16 `x`. Give the zeros the dtype of `x`."
)
def float32_zeros(x, start, size):
    return _window(x, start, size) + jnp.zeros(())


@wrong(
    "window_at",
    cause="An axis of length 1 is lost. The result always has the shape `(size, features)`.",
)
def squeezes_the_window(x, start, size):
    return _window(x, start, size).squeeze()


@wrong(
    "window_at",
    cause="The row at position `n` repeats the last row. The last one that exists is `n - 1`.",
)
def one_row_past_the_end(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows >= 0) & (rows <= len(x)))


@wrong(
    "window_at",
    cause='The rows outside are NaN, which is what `take` and `mode="fill"` give by default. '
    "They must be zeros.",
)
def fills_with_nan(x, start, size):
    return jnp.take(x, start + jnp.arange(size), axis=0)


@wrong(
    "window_at",
    cause="A window that is partly outside is all zeros. Decide for each row by itself.",
)
def all_or_nothing(x, start, size):
    return jnp.where((start >= 0) & (start + size <= len(x)), _window(x, start, size), 0)


BEGINS_EARLY = (
    "The window begins too early, as it does when it is centred on `start`. Its first row "
    "is row `start`."
)


@wrong("window_at", cause=BEGINS_EARLY)
def centres_the_window(x, start, size):
    return _window(x, start - size // 2, size)


@wrong(
    "window_at",
    cause="A start past the end still shows the last row: it is clipped to a row that exists. "
    "Such a window is all zeros.",
)
def clips_to_the_last_row(x, start, size):
    return _window(x, jnp.minimum(start, len(x) - 1), size)


@wrong("window_at", cause="Rows outside wrap round to the other end of `x`. They must be zeros.")
def wraps_round(x, start, size):
    return x[(start + jnp.arange(size)) % len(x)]


CLIPS_TO_MINUS_N = (
    "A start far below 0 is moved up too far, so a long window still reaches into `x`. The "
    "limit is `-size`."
)


@wrong("window_at", cause=CLIPS_TO_MINUS_N)
def clips_to_minus_n(x, start, size):
    return _window(x, jnp.clip(start, -len(x), len(x)), size)


@wrong("window_at", cause=CLIPS_TO_MINUS_N)
def clips_one_too_high(x, start, size):
    return _window(x, jnp.maximum(start, 1 - size), size)


@wrong(
    "window_at",
    cause="A window that is longer than `x` is cut to the length of `x`. It always has `size` "
    "rows.",
)
def at_most_n_rows(x, start, size):
    return _window(x, start, min(size, len(x)))


@wrong(
    "window_at",
    cause="The features are padded too. Give `jnp.pad` a pair of widths for each axis, with zeros "
    "for the second.",
)
def pads_the_features(x, start, size):
    return jnp.pad(_window(x, start, size), ((0, 0), (size, size)))


@wrong(
    "window_at",
    cause="A negative start gives all zeros. The rows from position 0 on still belong in the "
    "window.",
)
def negative_start_is_empty(x, start, size):
    return jnp.where(start < 0, 0, _window(x, start, size))


@wrong("window_at", cause="The window begins one row late. Its first row is row `start`.")
def starts_one_late(x, start, size):
    return _window(x, start + 1, size)


@wrong("window_at", cause=BEGINS_EARLY)
def starts_one_early(x, start, size):
    return _window(x, start - 1, size)


@wrong(
    "window_at",
    cause="The rows that exist are zeros, and the others are not. It is the other way round.",
)
def inverts_the_rows(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows < 0) | (rows >= len(x)))


BOUNDED_BY_THE_SIZE = (
    "The positions are compared with `size` or the number of features. The rows of `x` end "
    "at `x.shape[0]`."
)


@wrong("window_at", cause=BOUNDED_BY_THE_SIZE)
def bounded_by_the_size(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows >= 0) & (rows < size))


@wrong("window_at", cause=BOUNDED_BY_THE_SIZE)
def bounded_by_the_features(x, start, size):
    return _masked_rows(x, start, size, lambda rows: (rows >= 0) & (rows < x.shape[1]))


@wrong(
    "window_at",
    cause="A window that is longer than `x` is cut short, so the shapes no longer fit. Gather "
    "`size` rows by their indices.",
)
def rolls_and_slices(x, start, size):
    x = jnp.asarray(x)
    rows = start + jnp.arange(size)
    real = (rows >= 0) & (rows < len(x))
    return jnp.where(real[:, None], jnp.roll(x, -start, axis=0)[:size], 0)


@wrong(
    "window_at",
    cause="The result holds single entries of `x`, not rows. Without `axis=0`, `take` flattens "
    "its array.",
)
def flat_take(x, start, size):
    return jnp.take(x, start + jnp.arange(size), fill_value=0)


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


CLEANS_INFINITIES = (
    "An infinity among the real entries is hidden. Only the mask decides what is left out."
)


@wrong("masked_mean", cause=CLEANS_INFINITIES)
def cleans_infinities(x, mask):
    return _real_sum(jnp.where(jnp.isinf(x), 0, x), mask) / _safe_count(mask)


@wrong("masked_mean", cause=CLEANS_INFINITIES)
def caps_infinities(x, mask):
    return jnp.nan_to_num(_real_sum(x, mask) / _safe_count(mask), nan=jnp.nan)


@wrong(
    "masked_mean",
    cause="A single row gives a scalar. The result has shape `(rows,)`, so name the axis that "
    "`squeeze` removes.",
)
def squeezes_the_means(x, mask):
    return (_real_sum(x, mask) / _safe_count(mask)).squeeze()


@wrong(
    "masked_mean", cause="The result has shape `(rows, 1)`. Do not keep the axis that is reduced."
)
def keeps_the_axis(x, mask):
    return (_real_sum(x, mask) / _safe_count(mask))[:, None]


@wrong("masked_mean", cause="These are the sums of the real entries. Divide each by their number.")
def never_divides(x, mask):
    return _real_sum(x, mask)


@wrong(
    "masked_mean",
    cause="The real entries are taken to stand at the front of each row. They may be anywhere, "
    "so use the mask itself.",
)
def assumes_a_prefix(x, mask):
    return _real_sum(x, jnp.arange(x.shape[1]) < mask.sum(axis=1)[:, None]) / _safe_count(mask)


@wrong(
    "masked_mean",
    cause="The means are a little too small: a small number is added to every count. Change "
    "only a count of 0.",
)
def count_plus_a_little(x, mask):
    return _real_sum(x, mask) / (mask.sum(axis=1) + 1e-3)


@wrong(
    "masked_mean",
    cause="The values are right, but no gradient reaches the real entries. Do not stop it: "
    "`jnp.where` already gives the padding none.",
)
def stops_the_gradient(x, mask):
    return jax.lax.stop_gradient(_real_sum(x, mask) / _safe_count(mask))


@wrong(
    "masked_mean",
    cause="A row whose real entries add up to 0 gets no gradient. Tell an empty row by its "
    "mask, not by its sum.",
)
def empty_by_the_sum(x, mask):
    return jnp.where(_real_sum(x, mask) == 0, 0, _real_sum(x, mask) / _safe_count(mask))


KEEPS_ONE_AXIS_ONLY = (
    "A column is divided by a vector, or the reverse, which broadcasts to `(rows, rows)`. "
    "Give the sums and the counts one shape."
)


@wrong("masked_mean", cause=KEEPS_ONE_AXIS_ONLY)
def keeps_one_axis_only(x, mask):
    return _real_sum(x, mask)[:, None] / _safe_count(mask)


@wrong("masked_mean", cause=KEEPS_ONE_AXIS_ONLY)
def keeps_the_axis_of_the_count(x, mask):
    return _real_sum(x, mask) / _safe_count(mask)[:, None]


@wrong("masked_mean", cause="Every row is divided by the largest count. Each row has its own.")
def largest_count(x, mask):
    return _real_sum(x, mask) / _safe_count(mask).max()


@wrong("masked_mean", cause="A row with one real entry gives 0. Only a row with none does.")
def needs_two_entries(x, mask):
    return jnp.where(mask.sum(axis=1) > 1, _real_sum(x, mask) / _safe_count(mask), 0)


@wrong(
    "masked_mean",
    cause="The count is limited to at most 1, and an empty row still divides by 0. Use `maximum`, "
    "not `minimum`.",
)
def caps_the_count(x, mask):
    return _real_sum(x, mask) / jnp.minimum(mask.sum(axis=1), 1)


@wrong("masked_mean", cause="This is the mean of whole rows, padding and all. Use the mask.")
def never_masks(x, mask):
    return x.mean(axis=1)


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


LENGTH_OF_THE_MAX = (
    "The bucket is too small for the longest sequence. `max` of lists compares their "
    "tokens, so take the largest of the lengths."
)


@wrong("pad_to_bucket", cause=LENGTH_OF_THE_MAX)
def length_of_the_max(sequences, buckets):
    return _padded(sequences, _smallest([max(sequences)], buckets))


@wrong("pad_to_bucket", cause=LENGTH_OF_THE_MAX)
def length_of_the_max_in_lists(sequences, buckets):
    width = _smallest([max(sequences)], buckets)
    tokens = np.array([s + [0] * (width - len(s)) for s in sequences])
    return tokens, _padded(sequences, width)[1]


@wrong(
    "pad_to_bucket",
    cause="The bucket is chosen for one sequence, and a longer one is cut short. Choose it for "
    "the longest.",
)
def fits_the_first(sequences, buckets):
    return _padded(sequences, _smallest(sequences[:1], buckets))


@wrong("pad_to_bucket", cause="The padding is not zeros. The mask tells it from a real 0.")
def pads_with_minus_one(sequences, buckets):
    return _padded(sequences, _smallest(sequences, buckets), -1)


@wrong("pad_to_bucket", cause="The rows are sorted by length. Keep the sequences in their order.")
def sorts_the_rows(sequences, buckets):
    return _padded(sorted(sequences, key=len, reverse=True), _smallest(sequences, buckets))


@wrong(
    "pad_to_bucket",
    cause="A negative token is masked out. Make the mask from the lengths, not from the tokens.",
)
def masks_negative_tokens(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens, mask & (tokens >= 0)


@wrong(
    "pad_to_bucket", cause="An empty sequence is left out. It gets a row too, all of it padding."
)
def drops_empty_sequences(sequences, buckets):
    return _padded([s for s in sequences if s], _smallest(sequences, buckets))


@wrong(
    "pad_to_bucket",
    cause="A large token is changed, as it is on the way through float32. Keep the tokens "
    "integers throughout.",
)
def through_floats(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return np.int32(np.float32(tokens)), mask


@wrong("pad_to_bucket", cause="These are Python lists. Return arrays.")
def returns_lists(sequences, buckets):
    return tuple(part.tolist() for part in _padded(sequences, _smallest(sequences, buckets)))


@wrong("pad_to_bucket", cause="The two results are swapped. Return the tokens first.")
def mask_first(sequences, buckets):
    return _padded(sequences, _smallest(sequences, buckets))[::-1]


@wrong("pad_to_bucket", cause="The width is the next power of two. It must be one of `buckets`.")
def power_of_two(sequences, buckets):
    _smallest(sequences, buckets)
    return _padded(sequences, _smallest(sequences, [2**n for n in range(9)]))


@wrong("pad_to_bucket", cause="This is the last bucket that fits. Choose the smallest.")
def last_that_fits(sequences, buckets):
    _smallest(sequences, buckets)
    return _padded(sequences, [b for b in buckets if b >= max(map(len, sequences))][-1])


@wrong(
    "pad_to_bucket",
    cause="A sequence that fits no bucket was let through, with a width of its own. Raise a "
    "`ValueError`.",
)
def outgrows_the_buckets(sequences, buckets):
    return _padded(
        sequences,
        _smallest(
            sequences,
            [b for b in buckets if b >= max(map(len, sequences))] or [max(map(len, sequences))],
        ),
    )


FIRST_OF_NONE = (
    "When no bucket fits, the search ends in another error. Test for that case, and raise a "
    "`ValueError`."
)


@wrong("pad_to_bucket", cause=FIRST_OF_NONE)
def first_of_none(sequences, buckets):
    return _padded(sequences, [b for b in sorted(buckets) if b >= max(map(len, sequences))][0])


@wrong("pad_to_bucket", cause=FIRST_OF_NONE)
def next_of_none(sequences, buckets):
    return _padded(sequences, next(b for b in sorted(buckets) if b >= max(map(len, sequences))))


@wrong("pad_to_bucket", cause=FIRST_OF_NONE)
def searches_past_the_end(sequences, buckets):
    return _padded(
        sequences, np.sort(buckets)[np.searchsorted(sorted(buckets), max(map(len, sequences)))]
    )


NARROW_TOKENS = (
    "The tokens have a narrow or unsigned dtype, which cannot hold every token. Use `int32`."
)


@wrong("pad_to_bucket", cause=NARROW_TOKENS)
def narrow_tokens(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens.astype(np.int16), mask


@wrong("pad_to_bucket", cause=NARROW_TOKENS)
def unsigned_tokens(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens.astype(np.uint32), mask


@wrong(
    "pad_to_bucket",
    cause="Every row of the mask has the length of the longest sequence. Each row has its own.",
)
def one_mask_for_all(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens, mask | mask.any(axis=0)


@wrong(
    "pad_to_bucket",
    cause="The mask is true everywhere, as it is when the lengths are taken after the padding. "
    "Take them before.",
)
def masks_after_padding(sequences, buckets):
    tokens, mask = _padded(sequences, _smallest(sequences, buckets))
    return tokens, np.ones_like(mask)


@wrong(
    "pad_to_bucket",
    cause="The bucket is too short for the longest sequence. `max` of lists compares their "
    "tokens, so take the `max` of their lengths.",
)
def measures_the_largest_list(sequences, buckets):
    lengths = np.array([len(s) for s in sequences])
    fits = [b for b in buckets if b >= len(max(sequences))]
    if not fits:
        raise ValueError("no bucket is long enough")
    size = min(fits)
    tokens = np.zeros((len(sequences), size), np.int32)
    for row, s in zip(tokens, sequences, strict=False):
        row[: len(s)] = s
    return tokens, np.arange(size) < lengths[:, None]


@wrong(
    "pad_to_bucket",
    cause="A real 0 at the end of a sequence is masked out. Make the mask from the lengths, not "
    "from the tokens.",
)
def masks_trailing_zeros(sequences, buckets):
    tokens, _ = _padded(sequences, _smallest(sequences, buckets))
    return tokens, (tokens != 0)[:, ::-1].cumsum(axis=1)[:, ::-1] > 0


def _recur(
    params,
    xs,
    lengths,
    carry=jnp.where,
    output=lambda real, new, h: real * new,
    squash=jnp.tanh,
    start=0.0,
    counts=lambda x: True,
):
    def step(h, inputs):
        x, real = inputs
        real &= counts(x)
        new = squash(x @ params["wx"] + h @ params["wh"] + params["b"])
        return carry(real, new, h), output(real, new, h)

    real = (jnp.arange(xs.shape[1])[:, None] < lengths)[..., None]
    first = jnp.zeros((len(xs), len(params["b"]))) + start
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


LAST_IS_ZEROS = (
    "`last` is zeros for every padded sequence. It is the state after the last real item: "
    "keep the carry at the padding, or read the outputs at `length - 1`."
)


@wrong("run_rnn", cause=LAST_IS_ZEROS)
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


@wrong(
    "run_rnn",
    cause="A real item of zeros is skipped as if it were padding. Only `lengths` says what is "
    "real.",
)
def skips_zero_items(params, xs, lengths):
    return _recur(params, xs, lengths, counts=lambda x: x.any(axis=-1, keepdims=True))


@wrong(
    "run_rnn",
    cause="A sequence of length 0 reads one item of padding. Its state and its outputs are zeros.",
)
def at_least_one_item(params, xs, lengths):
    return _recur(params, xs, jnp.maximum(lengths, 1))


@wrong(
    "run_rnn",
    cause="A sequence of length 0 gets the state after one item of padding. Its `last` is zeros.",
)
def empty_takes_the_first(params, xs, lengths):
    return _recur(params, xs, jnp.maximum(lengths, 1))[0], _recur(params, xs, lengths)[1]


@wrong(
    "run_rnn",
    cause="A sequence that fills all of `time` loses its last item. A length may equal `time`.",
)
def caps_the_lengths(params, xs, lengths):
    return _recur(params, xs, jnp.minimum(lengths, xs.shape[1] - 1))


DETACHES_THE_STATE = (
    "The values are right, but the gradient does not flow back from a state to the one "
    "before. Do not stop it at the carry."
)


@wrong("run_rnn", cause=DETACHES_THE_STATE)
def detaches_the_state(params, xs, lengths):
    def step(h, t):
        real = (t < lengths)[:, None]
        total = xs[:, t] @ params["wx"] + jax.lax.stop_gradient(h) @ params["wh"] + params["b"]
        return jnp.where(real, jnp.tanh(total), h), real * jnp.tanh(total)

    first = jnp.zeros((len(xs), len(params["b"])))
    xs = jnp.asarray(xs)
    last, outputs = jax.lax.scan(step, first, jnp.arange(xs.shape[1]))
    return last, outputs.swapaxes(0, 1)


@wrong("run_rnn", cause=DETACHES_THE_STATE)
def detaches_the_carry(params, xs, lengths):
    return _recur(params, xs, lengths, lambda *args: jax.lax.stop_gradient(jnp.where(*args)))


@wrong(
    "run_rnn",
    cause="The values are right, but a padded sequence's `last` gets no gradient. The state "
    "that is kept at the padding must pass it on.",
)
def detaches_the_kept_state(params, xs, lengths):
    return _recur(
        params, xs, lengths, lambda real, new, h: jnp.where(real, new, jax.lax.stop_gradient(h))
    )


@wrong(
    "run_rnn",
    cause="The values are right, but no gradient comes back from the outputs. Do not stop it.",
)
def detaches_the_outputs(params, xs, lengths):
    last, outputs = _recur(params, xs, lengths)
    return last, jax.lax.stop_gradient(outputs)


STARTS_FROM_ONES = "The state does not start as zeros."


@wrong("run_rnn", cause=STARTS_FROM_ONES)
def starts_from_ones(params, xs, lengths):
    return _recur(params, xs, lengths, start=1.0)


@wrong("run_rnn", cause=STARTS_FROM_ONES)
def starts_from_the_bias(params, xs, lengths):
    return _recur(params, xs, lengths, start=params["b"])


@wrong("run_rnn", cause="The bias is added after the `tanh`. It belongs inside.")
def bias_outside(params, xs, lengths):
    return _recur(
        params, xs, lengths, squash=lambda total: jnp.tanh(total - params["b"]) + params["b"]
    )


USES_SIGMOID = "Another function stands in the place of `tanh`."


@wrong("run_rnn", cause=USES_SIGMOID)
def uses_sigmoid(params, xs, lengths):
    return _recur(params, xs, lengths, squash=jax.nn.sigmoid)


@wrong("run_rnn", cause=USES_SIGMOID)
def uses_relu(params, xs, lengths):
    return _recur(params, xs, lengths, squash=jax.nn.relu)


@wrong("run_rnn", cause="Every sequence is read to the same length. Each has its own.")
def shortest_for_all(params, xs, lengths):
    return _recur(params, xs, jnp.full_like(lengths, lengths.min()))


@wrong(
    "run_rnn", cause="A batch of one sequence loses an axis. Name the axis that `squeeze` removes."
)
def squeezes_the_last(params, xs, lengths):
    last, outputs = _recur(params, xs, lengths)
    return last.squeeze(), outputs


ZEROES_THE_PADDING = (
    "The padding is set to zeros, but the state still takes a step there: the bias and `h @ "
    "wh` move it. Keep the old carry."
)


@wrong("run_rnn", cause=ZEROES_THE_PADDING)
def zeroes_the_padding(params, xs, lengths):
    real = (jnp.arange(xs.shape[1]) < lengths[:, None])[..., None]
    last, outputs = _recur(params, xs * real, lengths + xs.shape[1])
    return last, outputs * real


@wrong("run_rnn", cause=ZEROES_THE_PADDING)
def zeroes_the_padding_only(params, xs, lengths):
    real = (jnp.arange(xs.shape[1]) < lengths[:, None])[..., None]
    return _recur(params, xs * real, lengths + xs.shape[1])


@wrong("run_rnn", cause=LAST_IS_ZEROS)
def last_at_the_length(params, xs, lengths):
    _, outputs = _recur(params, xs, lengths)
    return outputs[jnp.arange(len(xs)), lengths], outputs


@wrong(
    "run_rnn", cause="`last` has read one item of padding. The last real item is at `length - 1`."
)
def last_after_one_more(params, xs, lengths):
    return _recur(params, xs, lengths + 1)[0], _recur(params, xs, lengths)[1]


@wrong(
    "run_rnn",
    cause="The items are scrambled on their way in: `reshape` does not swap two axes. Use "
    "`swapaxes` or `transpose`.",
)
def reshapes_the_items(params, xs, lengths):
    return _recur(params, xs.reshape(xs.shape[1], len(xs), -1).swapaxes(0, 1), lengths)


@wrong(
    "run_rnn",
    cause="The state is kept at the real items, and changed at the padding. It is the other way "
    "round.",
)
def swaps_old_and_new(params, xs, lengths):
    return _recur(params, xs, lengths, carry=lambda real, new, h: jnp.where(real, h, new))


@wrong("run_rnn", cause="The old state is added to the new one. The new state replaces it.")
def adds_the_old_state(params, xs, lengths):
    return _recur(
        params,
        xs,
        lengths,
        carry=lambda real, new, h: h + real * new,
        output=lambda real, new, h: real * (h + new),
    )


@wrong("run_rnn", cause="The bias is added twice.")
def bias_twice(params, xs, lengths):
    return _recur(params | {"b": 2 * params["b"]}, xs, lengths)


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


def _after_adding(params, cache, x, name):
    def write(old, slot, new):
        return old.at[slot].add(new) if old is cache[name] else old.at[slot].set(new)

    return _decode(params, cache, x, write=write)


@right("decode_step")
def by_adding_infinity(params, cache, x):
    return _decode(
        params,
        cache,
        x,
        weigh=lambda scores, used: jax.nn.softmax(scores + jnp.where(used, 0, -jnp.inf)),
    )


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


ONE_SLOT_TOO_MANY = (
    "One free slot is attended to as well. The new token goes into the slot of the old "
    "`length`, and that is the last one in use."
)


@wrong("decode_step", cause=ONE_SLOT_TOO_MANY)
def sees_one_free_slot(params, cache, x):
    return _decode(params, cache, x, sees=lambda slots, slot: slots <= slot + 1)


STALE_SLOT = (
    "The slot `length` still holds its old contents when the attention reads it. Store the new "
    "key and value in that slot, and use the arrays that `.at[...].set` returns."
)


@wrong("decode_step", cause=STALE_SLOT)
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


@wrong(
    "decode_step",
    cause="A huge key in a free slot still wins the softmax: adding a large negative number "
    "does not outweigh it. Replace those scores with `jnp.where`.",
)
def adds_a_penalty(params, cache, x):
    return _decode(
        params, cache, x, weigh=lambda scores, used: jax.nn.softmax(scores - 1e9 * ~used)
    )


@wrong(
    "decode_step", cause="Filling the last slot sets the length back to 0. It becomes `capacity`."
)
def wraps_the_length(params, cache, x):
    y, new = _decode(params, cache, x)
    return y, new | {"length": new["length"] % len(new["keys"])}


@wrong(
    "decode_step", cause="Filling the last slot does not raise the length. It becomes `capacity`."
)
def caps_the_length(params, cache, x):
    y, new = _decode(params, cache, x)
    return y, new | {"length": jnp.minimum(new["length"], len(new["keys"]) - 1)}


@wrong(
    "decode_step",
    cause="The new value is added to what its slot held. A free slot need not be zeros, so "
    "replace it.",
)
def adds_the_value(params, cache, x):
    return _after_adding(params, cache, x, "values")


@wrong(
    "decode_step",
    cause="The new key is added to what its slot held. A free slot need not be zeros, so "
    "replace it.",
)
def adds_the_key(params, cache, x):
    return _after_adding(params, cache, x, "keys")


@wrong(
    "decode_step",
    cause="A huge leftover in the slot swallows the new key and value, as in `old + (new - "
    "old)`. Replace it with `.at[...].set`.",
)
def corrects_the_slot(params, cache, x):
    return _decode(params, cache, x, write=lambda old, slot, new: old.at[slot].add(new - old[slot]))


@wrong("decode_step", cause="The free slots are cleared in the new cache. Only one slot changes.")
def clears_free_slots(params, cache, x):
    y, new = _decode(params, cache, x)
    used = (jnp.arange(len(new["keys"])) < new["length"])[:, None, None]
    return y, new | {name: jnp.where(used, new[name], 0) for name in ("keys", "values")}


@wrong(
    "decode_step",
    cause="The new key and value are written to every free slot. Only the first one changes.",
)
def fills_every_free_slot(params, cache, x):
    return _decode(
        params,
        cache,
        x,
        write=lambda old, slot, new: jnp.where(
            jnp.arange(len(old))[:, None, None] >= slot, new, old
        ),
    )


@wrong("decode_step", cause=STALE_SLOT)
def writes_one_later(params, cache, x):
    return _decode(params, cache, x, write=lambda old, slot, new: old.at[slot + 1].set(new))


@wrong(
    "decode_step",
    cause="The new key and value go one slot too early. The first free slot is `length`.",
)
def writes_one_earlier(params, cache, x):
    return _decode(params, cache, x, write=lambda old, slot, new: old.at[slot - 1].set(new))


@wrong(
    "decode_step",
    cause="The mask is the wrong way round: the free slots are attended to, and those in use "
    "are not.",
)
def inverts_the_slots(params, cache, x):
    return _decode(params, cache, x, sees=jnp.greater)


@wrong(
    "decode_step", cause="The scores are multiplied by the square root of `depth`. Divide by it."
)
def multiplies_the_scores(params, cache, x):
    return _decode(params, cache, x, scale=params["wq"].shape[-1] ** -0.5)


@wrong("decode_step", cause="The query and the key come from each other's weights.")
def swaps_query_and_key(params, cache, x):
    return _decode(params | {"wq": params["wk"], "wk": params["wq"]}, cache, x)


@wrong("decode_step", cause="The values are made with the weights of the keys. Use `wv`.")
def values_from_wk(params, cache, x):
    return _decode(params | {"wv": params["wk"]}, cache, x)


@wrong("decode_step", cause="`y` keeps a time axis of length 1. Its shape is `(features,)`.")
def keeps_a_time_axis(params, cache, x):
    y, new = _decode(params, cache, x)
    return y[None], new


@wrong("decode_step", cause="The length has become a float. Add the integer 1.")
def float_length(params, cache, x):
    return _decode(params, cache, x, advance=1.0)


@wrong(
    "decode_step",
    cause="A slot counts as free when it holds zeros. Free slots may hold anything, so go by "
    '`"length"`.',
)
def free_means_zeros(params, cache, x):
    return _decode(
        params, cache, x, sees=lambda slots, slot: (slots == slot) | cache["keys"].any(axis=(1, 2))
    )


@wrong(
    "decode_step",
    cause="The key is stored after it was divided by the root of `depth`. Store the key itself, "
    "and divide the scores.",
)
def stores_scaled_keys(params, cache, x):
    return _decode(params | {"wk": params["wk"] / params["wk"].shape[-1] ** 0.5}, cache, x, scale=1)


@wrong("decode_step", cause="The keys and the values change places in the cache that is returned.")
def swaps_keys_and_values(params, cache, x):
    y, new = _decode(params, cache, x)
    return y, new | {"keys": new["values"], "values": new["keys"]}


@wrong("decode_step", cause=ONE_SLOT_TOO_MANY)
def advances_before_writing(params, cache, x):
    return _decode(params, cache | {"length": cache["length"] + 1}, x, advance=0)


@wrong("decode_step", cause="The length rises by 2. One token adds 1.")
def advances_by_two(params, cache, x):
    return _decode(params, cache, x, advance=2)


@wrong("decode_step", cause="The scores are used as weights. Put them through a softmax.")
def no_softmax(params, cache, x):
    return _decode(params, cache, x, weigh=lambda scores, used: jnp.where(used, scores, 0))


@wrong("decode_step", cause="The weights do not add up to 1. `exp` alone is no softmax.")
def never_normalises(params, cache, x):
    return _decode(params, cache, x, weigh=lambda scores, used: jnp.where(used, jnp.exp(scores), 0))


@wrong("decode_step", cause='The heads are averaged. `"wo"` adds them up.')
def averages_the_heads(params, cache, x):
    return _decode(params | {"wo": params["wo"] / len(params["wo"])}, cache, x)


@wrong("decode_step", cause="The keys are made with the weights of the queries. Use `wk`.")
def stores_the_query(params, cache, x):
    return _decode(params | {"wk": params["wq"]}, cache, x)


@wrong("decode_step", says="very negative ones are not")
def masks_with_a_small_number(params, cache, x):
    q, k, v = (jnp.einsum("f,fhd->hd", x, params[w]) for w in ("wq", "wk", "wv"))
    n = cache["length"]
    keys, values = cache["keys"].at[n].set(k), cache["values"].at[n].set(v)
    scores = jnp.einsum("hd,shd->hs", q, keys) / q.shape[-1] ** 0.5
    used = jnp.arange(len(keys)) <= n
    weights = jax.nn.softmax(jnp.where(used, scores, -1e4), axis=-1)
    y = jnp.einsum("hd,hdf->f", jnp.einsum("hs,shd->hd", weights, values), params["wo"])
    return y, {"keys": keys, "values": values, "length": n + 1}


@wrong("decode_step", says="huge ones are not")
def adds_the_difference_to_the_slot(params, cache, x):
    q, k, v = (jnp.einsum("f,fhd->hd", x, params[w]) for w in ("wq", "wk", "wv"))
    n = cache["length"]
    keys = jnp.asarray(cache["keys"]).at[n].set(k)
    values = jnp.asarray(cache["values"]).at[n].add(v - cache["values"][n])
    scores = jnp.einsum("hd,shd->hs", q, keys) / q.shape[-1] ** 0.5
    live = jnp.arange(len(keys)) <= n
    weights = jax.nn.softmax(jnp.where(live, scores, -jnp.inf), axis=-1)
    y = jnp.einsum("hd,hdf->f", jnp.einsum("hs,shd->hd", weights, values), params["wo"])
    return y, {"keys": keys, "values": values, "length": n + 1}


@wrong("decode_step", cause="The two results are swapped. Return `y` first.")
def cache_first(params, cache, x):
    return _decode(params, cache, x)[::-1]
