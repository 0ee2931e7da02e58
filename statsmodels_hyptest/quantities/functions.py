"""Whether the fitted rows show one column to be a function of others.

Of twenty schools, every property is a function of any other that tells them apart. So a function
of a number counts only if it has a shape that chance does not give.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Polynomial
from scipy.special import gammaln

from ..models.formula.columns import agree

# So many rows that repeat a value, or lie on a curve, do not do so by chance.
_ENOUGH = 10
_CHANCE = 1e-6
# A cubic through its neighbours misses a point of a smooth curve by less than this of their range.
_SMOOTH = 1e-3
_HIGHEST_POWER = 5


def polynomial_of(x: np.ndarray, y: np.ndarray) -> Polynomial | None:
    """Return the polynomial that gives y from x on all rows, if there is one."""
    values, first = np.unique(x[:1000], return_index=True)
    if len(values) <= _HIGHEST_POWER + 1:
        values, first = np.unique(x, return_index=True)
    # Through two values there is nothing but the line; otherwise one must be left to bear it out.
    for degree in range(1, min(max(len(values) - 1, 2), len(values), _HIGHEST_POWER + 1)):
        curve = Polynomial.fit(values, y[first], degree)
        if agree(curve(x), y):
            return curve
    return None


def shape_of(x: np.ndarray, y: np.ndarray, is_numeric: bool) -> str | None:
    """Return "curve" or "steps" if y is such a function of x. A line is collinear, and neither."""
    values, first, codes = np.unique(x, return_index=True, return_inverse=True)
    if len(values) < 3 or not np.array_equal(y[first][codes], y):
        return None
    y, is_repeated = y[first], len(x) - len(values) >= _ENOUGH
    changes, sizes = np.count_nonzero(np.diff(y)), np.unique(y, return_counts=True)[1]
    if not changes or (is_numeric and agree(Polynomial.fit(values, y, 1)(values), y)):
        return None
    if is_numeric and _is_smooth(values, y):
        return "curve"
    # The year rises in many steps with any growing series, and seasons come round again.
    if changes <= len(sizes) < min(len(y), _ENOUGH):
        # The logs of the number of orders of these values, and of those with so few changes.
        orders = log_orders(y)
        cuts = gammaln(len(y)) - gammaln(changes + 1) - gammaln(len(y) - changes)
        as_few = cuts + np.log(len(sizes)) + changes * np.log(len(sizes) - 1)
        is_threshold = changes == 1 and is_repeated and len(y) < _ENOUGH
        if is_threshold or as_few - orders < np.log(_CHANCE):
            return "steps"
    return "curve" if is_numeric and len(y) == 3 and is_repeated else None


def log_orders(values: np.ndarray) -> float:
    """Return the log of the number of different orders in which some values can stand."""
    return gammaln(len(values) + 1) - gammaln(np.unique(values, return_counts=True)[1] + 1).sum()


def _is_smooth(x: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether most points lie on the cubic through their four neighbours, where y moves."""
    if len(x) < 5:
        return False
    xs, ys = sliding_window_view(x.astype(float), 5), sliding_window_view(y.astype(float), 5)
    gaps = (xs[:, :, None] - xs[:, None, :]) / np.ptp(xs, axis=1)[:, None, None]
    weights = 1 / (gaps + np.eye(5)).prod(axis=2)  # of a fourth divided difference
    missed = np.abs((weights * (ys - ys[:, :1])).sum(axis=1)) / np.abs(weights).sum(axis=1)
    is_hit = (missed < _SMOOTH * np.ptp(ys, axis=1) / 10)[np.diff(ys).all(axis=1)]
    return is_hit.sum() >= max(_ENOUGH / 2, 0.6 * len(is_hit))


def is_set_by_cells(factors: Sequence[np.ndarray], y: np.ndarray) -> bool:
    """Tell whether y is the same within the cells of several factors, and nested in none alone."""
    codes, cells = [pd.factorize(each)[0] for each in factors], cells_of(factors)
    sizes = np.bincount(cells)
    is_unusual = y != np.sort(y)[len(y) // 2]
    if np.count_nonzero(is_unusual & (sizes[cells] > 1)) < _ENOUGH:
        return False
    if not _is_constant_in(cells, y) or any(_is_constant_in(each, y) for each in codes):
        return False
    subsets = (each for size in range(2, len(codes) + 1) for each in combinations(codes, size))
    return not any(are_aliased([*each, y]) for each in subsets)


def are_aliased(columns: Sequence[np.ndarray]) -> bool:
    """Tell whether each column follows from the others alike, as in a Latin square or a crossover.

    Nothing then marks one of them as made from the rest.
    """
    levels = {len(pd.unique(each)) for each in columns}
    if len(levels) > 1:
        return False
    cells = cells_of(columns).max() + 1
    others = combinations(columns, len(columns) - 1)
    return cells > max(levels) and all(cells_of(each).max() + 1 == cells for each in others)


def cells_of(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of values that the rows have."""
    cells = np.zeros(len(columns[0]), int)
    for codes, values in map(pd.factorize, columns):
        cells = pd.factorize(cells * len(values) + codes)[0]
    return cells


def _is_constant_in(codes: np.ndarray, y: np.ndarray) -> bool:
    one = np.empty(codes.max() + 1, y.dtype)
    one[codes] = y
    return np.array_equal(one[codes], y)
