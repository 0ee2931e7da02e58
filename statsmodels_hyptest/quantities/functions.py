"""Whether the fitted rows show one column to be a function of others.

Of twenty schools, every property is a function of any other that tells them apart. So a function
of a number counts only if it has a shape that chance does not give.
"""

from collections.abc import Sequence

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
    if len(sizes) < min(len(y), _ENOUGH):  # The year rises in many steps with any growing series.
        # The logs of the number of orders of these values, and of those with so few changes.
        orders = gammaln(len(y) + 1) - gammaln(sizes + 1).sum()
        cuts = gammaln(len(y)) - gammaln(changes + 1) - gammaln(len(y) - changes)
        as_few = cuts + np.log(len(sizes)) + changes * np.log(len(sizes) - 1)
        is_threshold = changes == 1 and is_repeated and len(y) < _ENOUGH
        if is_threshold or as_few - orders < np.log(_CHANCE):
            return "steps"
    return "curve" if is_numeric and len(y) == 3 and is_repeated else None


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
    codes = [pd.factorize(each)[0] for each in factors]
    cells = codes[0]
    for each in codes[1:]:
        cells = pd.factorize(cells * (each.max() + 1) + each)[0]
    sizes = np.bincount(cells)
    is_unusual = y != np.sort(y)[len(y) // 2]
    if np.count_nonzero(is_unusual & (sizes[cells] > 1)) < _ENOUGH:
        return False
    return _is_constant_in(cells, y) and not any(_is_constant_in(each, y) for each in codes)


def _is_constant_in(codes: np.ndarray, y: np.ndarray) -> bool:
    one = np.empty(codes.max() + 1, y.dtype)
    one[codes] = y
    return np.array_equal(one[codes], y)
