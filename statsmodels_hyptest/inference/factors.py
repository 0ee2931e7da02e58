"""From fits and complexities to Bayes factors and model probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..probability import Mass

_LOGGED = ("fit", "complexity", "bf_unconstrained", "bf_complement")


class LogValue(NamedTuple):
    """The natural log of a quantity, and the standard error of that log."""

    log: np.ndarray
    error: np.ndarray


def plain(log: np.ndarray) -> np.ndarray:
    """Return the values of logs, quietly infinite or 0 beyond a float's range."""
    with np.errstate(over="ignore", under="ignore"):
        return np.exp(log)


def bayes_factors(
    fit: Mass, complexity: Mass, weights: Sequence[float], trust_zero: bool = False
) -> dict[str, LogValue]:
    """Return the six columns of a test by name.

    A ratio with a count of zero in it is NaN, unless the count is the posterior's and `trust_zero`.
    """
    unconstrained = _ratio(LogValue(*fit[:2]), LogValue(*complexity[:2]), trust_zero)
    return {
        "fit": LogValue(*fit[:2]),
        "fit_complement": LogValue(*fit[2:]),
        "complexity": LogValue(*complexity[:2]),
        "bf_unconstrained": unconstrained,
        "bf_complement": _ratio(_odds(fit), _odds(complexity), trust_zero),
        "pmp": model_probabilities(unconstrained, np.array(weights)),
    }


def frame_columns(figures: Mapping[str, LogValue]) -> dict[str, np.ndarray]:
    """Return the numeric columns of ``summary_frame()`` from those of `bayes_factors`."""
    return {
        **{name: plain(figure.log) for name, figure in figures.items()},
        **{f"log_{name}": figures[name].log for name in _LOGGED if name in figures},
        "error": figures["bf_unconstrained"].error,
    }


def odds_error(mass: Mass) -> np.ndarray:
    """Return the error of a region's log odds: those of its two sides may be one and the same."""
    return mass.error + mass.complement_error


def _odds(mass: Mass) -> LogValue:
    return LogValue(mass.log - mass.log_complement, odds_error(mass))


def _ratio(above: LogValue, below: LogValue, trust_zero: bool) -> LogValue:
    is_known = (np.isfinite(above.log) | trust_zero) & np.isfinite(below.log)
    known = np.where(is_known, 1.0, np.nan)
    return LogValue(known * above.log - below.log, known * np.hypot(above.error, below.error))


def model_probabilities(factors: LogValue, weights: np.ndarray) -> LogValue:
    """Return the rows' posterior probabilities from their Bayes factors and prior weights."""
    live = weights > 0
    scores = factors.log[:, live] + np.log(weights[live])
    scores -= scores.max(axis=1, keepdims=True)
    log = np.full(factors.log.shape, -np.inf)
    # One unknown Bayes factor leaves all shares unknown, and one unknown error all errors.
    with np.errstate(invalid="ignore", under="ignore"):
        log[:, live] = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        # The rows' errors add in full: exact for a hypothesis and its complement, else a bound.
        errors = np.where(live, factors.error, 0.0)
        carried = np.exp(log) * errors
        others = carried.sum(axis=1, keepdims=True) - carried
        return LogValue(log, np.where(live, others - np.expm1(log) * errors, 0.0))
