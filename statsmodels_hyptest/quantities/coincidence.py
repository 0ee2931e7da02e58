"""Whether two fits' rows or clusters have more in common than separate samples could have."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr
from scipy.stats import rankdata

# So seldom are separate samples taken for one.
_BY_CHANCE = 1e-3
# Fewer values fall into the same order too often, whatever the t approximation says.
_FEWEST_DF = 6
# A sorted column with no more values than this may be the doses of an experiment.
_MOST_DOSES = 12


def is_layout(column: np.ndarray) -> bool:
    """Tell whether a column may have been laid out, as doses or dates are, and not measured."""
    counts = np.unique(column, return_counts=True)[1]
    if len(counts) <= 2 or (counts.min() > 1 and counts.max() <= 1.5 * counts.min()):
        return True
    steps = np.diff(column.astype(float))
    steps = steps[steps != 0]
    if len(counts) <= _MOST_DOSES and len(steps) < len(counts):  # a run for each value
        return True
    bends = np.sign(np.round(np.diff(steps) / np.abs(steps).max(), 12))
    return len(bends) > _MOST_DOSES / 2 and (np.diff(bends) == 0).mean() > 0.7


def keep_one_order(first: np.ndarray, second: np.ndarray) -> bool:
    """Tell whether no two rows are in one order in the first and in the other in the second."""
    return bool((np.diff(second[np.lexsort([second, first])]) >= 0).all())


def move_together(pairs: Sequence[tuple[np.ndarray, np.ndarray]], spent: int = 1) -> bool:
    """Test the rank correlation of each pair, whose values lack `spent` degrees of freedom."""
    for pair in pairs:
        df = len(pair[0]) - spent - 1
        if df >= _FEWEST_DF and all(np.ptp(each) for each in pair):
            r = min(abs(np.corrcoef(*map(rankdata, pair))[0, 1]), 1 - 1e-12)
            if 2 * stdtr(df, -r * np.sqrt(df / (1 - r * r))) < _BY_CHANCE / len(pairs):
                return True
    return False
