"""Which columns of random numbers depend on each other, by an exact test."""

import math
from typing import Any

import numpy as np

# How many entries of each leaf are compared with each other.
CORNER_SIZE = 64


def dependent_pairs(columns: np.ndarray, false_alarm: float) -> np.ndarray:
    """The pairs of columns that are high for the same keys too often, or too seldom, for chance.

    Say one column is high for a of n keys and another for b. If they are independent, then
    whatever their distributions, both are high for exactly c keys with the hypergeometric chance
    C(a, c) C(n - a, b - c) / C(n, b). There are at most n + 1 values of c, so one with a chance
    below p turns up with a chance below (n + 1) p. With p = false_alarm / ((n + 1) * pairs), a
    sound function has any such pair with a chance below false_alarm. For 500 columns p is 6e-17,
    and two columns from one key have 1 / C(128, 64), which is 4e-38.
    """
    n, width = columns.shape
    median = np.median(columns, axis=0)
    # Where most values equal the largest, as in a mask, nothing lies above the median.
    high = np.where((columns > median).any(axis=0), columns > median, columns >= median)
    both = high.T.astype(int) @ high.astype(int)
    a, b = np.diag(both)[:, None], np.diag(both)[None, :]
    log_factorial = np.array([math.lgamma(k + 1) for k in range(n + 1)])

    def log_choose(total: Any, chosen: Any) -> np.ndarray:
        return log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]

    log_chance = log_choose(a, both) + log_choose(n - a, b - both) - log_choose(n, b)
    limit = false_alarm / ((n + 1) * max(1, math.comb(width, 2)))
    return np.argwhere(np.triu(log_chance < math.log(limit), k=1))


def corner(rows: np.ndarray) -> np.ndarray:
    """The first entries along every axis: draws from one key start alike, whatever their shapes."""
    if rows[0].size > CORNER_SIZE:
        long_axes = sum(length > 1 for length in rows.shape[1:])
        side = max(2, round(CORNER_SIZE ** (1 / long_axes)))
        rows = rows[(slice(None), *[slice(side)] * (rows.ndim - 1))]
    return np.nan_to_num(rows.reshape(len(rows), -1).astype(np.float64))
