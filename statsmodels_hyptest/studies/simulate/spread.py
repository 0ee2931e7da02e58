"""How one Bayes factor is spread over the replicates, with Monte Carlo standard errors."""

from typing import NamedTuple

import numpy as np

from ...report.digits import share_error
from ...report.summaries.simulate import LEVELS, THRESHOLDS


class Spread(NamedTuple):
    """The shares of the replicates above `THRESHOLDS`, and the log quantiles at `LEVELS`."""

    shares: np.ndarray
    share_errors: np.ndarray
    log_quantiles: np.ndarray
    log_errors: np.ndarray


def spread_of(logs: np.ndarray) -> Spread:
    """Summarize log Bayes factors; all is unknown if one of them is."""
    reps, levels = len(logs), np.array(list(LEVELS.values()))
    if np.isnan(logs).any():
        shares, quantiles = np.full(len(THRESHOLDS), np.nan), levels * np.nan
        return Spread(shares, shares, quantiles, quantiles)
    shares = (logs[:, None] > np.log(THRESHOLDS)).mean(axis=0)
    # A quantile's error is that of its level, read off the sample; two SEs make that steadier.
    reach = 2 * share_error(levels, reps)
    at = np.clip([levels - reach, levels, levels + reach], 0, 1)
    low, quantiles, high = np.quantile(logs, at, method="inverted_cdf")
    with np.errstate(invalid="ignore"):  # Counts of zero leave infinite quantiles.
        errors = np.where((reach < levels) & (reach < 1 - levels), (high - low) / 4, np.nan)
    return Spread(shares, share_error(shares, reps), quantiles, errors)
