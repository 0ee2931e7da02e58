"""The coefficients' posterior given each row of a test, and averaged over the rows.

A row's prior is the unconstrained one cut down to its region, so its posterior is the unconstrained
posterior cut down likewise (Gelfand, Smith and Lee 1992).
"""

from __future__ import annotations

import math
import warnings

import numpy as np
import pandas as pd
from scipy import special

from ..errors import AccuracyWarning, listed, suggestion
from ..geometry import EVERYTHING, Piece, complement, renumbered
from ..models import is_testable
from ..options import read_count
from ..probability import Distribution, WeightedDraws, draws_given
from .factors import plain
from .progress import progress_bar
from .results import Evidence

LEVEL = 0.95
# With so many draws, this uneven at most, a mean has a standard error of 0.006 SD or less.
_SUMMARY_DRAWS = 32_000, 0.4
# Draws from all rows together, for the averaged interval.
_POOLED = 16_000
# The error in a mean, in SDs, that is promised; and that of the draws that count as equal.
_ACCURACY = 0.02
# The numbers in the largest table of draws: 0.8 GB.
_MOST_NUMBERS = 10**8
_TAILS = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
_UNCONSTRAINED = [Piece((), EVERYTHING)]
# A row with less probability than this cannot move an average, even if its estimates are unknown.
_NEGLIGIBLE = 1e-12


class _Posteriors:
    """A test cut down to the coefficients that it uses, with each row's pieces by label."""

    def __init__(self, evidence: Evidence) -> None:
        used = evidence.positions_used
        self.names = [evidence.estimates.names[at] for at in used]
        # A contrast can be sound although the data do not determine its coefficients.
        self.are_known = is_testable(evidence.estimates)[used]
        loc, scale, df = evidence.posterior
        self.distribution = Distribution(loc[:, used], scale[np.ix_([0], used, used)], df)
        place = {at: new for new, at in enumerate(used)}
        rows = [
            [Piece(tuple(renumbered(f, place) for f in fs), renumbered(r, place)) for fs, r in row]
            for row in evidence.rows.posterior_pieces
        ]
        if evidence.rows.mirrored is not None:
            rows.append([Piece((), complement(rows[evidence.rows.mirrored][0].region))])
        self.rows = dict(zip(evidence.labels, rows, strict=True))
        self.shares = plain(evidence.figures["pmp"].log)
        self.unconstrained, self.averaged = extra_labels(evidence)
        self.rng = np.random.default_rng(evidence.options.rng)


def extra_labels(evidence: Evidence) -> tuple[str, str]:
    """Return the labels of the unconstrained and averaged estimates, unlike those of any row."""
    first, second = (
        label + " (all)" * (label in evidence.labels) for label in ("unconstrained", "averaged")
    )
    return first, second


def estimate_frame(evidence: Evidence) -> pd.DataFrame:
    """Return what ``OrderTestResults.estimate_frame`` describes."""
    test = _Posteriors(evidence)
    tables = {test.unconstrained: _exact_table(test.distribution)}
    pooled, rough = [], []
    with progress_bar("Estimating", "points") as progress, np.errstate(all="ignore"):
        for (label, pieces), share in zip(test.rows.items(), test.shares, strict=True):
            found = draws_given(
                pieces, test.distribution, *_SUMMARY_DRAWS, test.rng, progress, for_means=True
            )
            if found is None or 2 * np.linalg.norm(found.weights) > _ACCURACY:
                rough.append(label)
            if pieces == _UNCONSTRAINED:
                tables[label] = tables[test.unconstrained]
            else:
                df = (test.distribution.df or np.inf) + len(pieces[0].equalities)
                tables[label] = (
                    _table(found, df, test) if found else np.nan * tables[test.unconstrained]
                )
            if found and share > 0:
                pooled.append(found.resampled(math.ceil(share * _POOLED), test.rng))
        by_row = np.array([tables[label] for label in test.rows])
        tables[test.averaged] = _averaged_table(by_row, test.shares, pooled)
    if rough:
        _warn(f"The means under {listed(rough)} are unknown or may be off by over {_ACCURACY} SD")
    values = np.where(test.are_known[:, None], np.array(list(tables.values())), np.nan)
    index = pd.MultiIndex.from_product([list(tables), test.names], names=["label", "name"])
    return pd.DataFrame(values.reshape(-1, 4), index, ["mean", "sd", "lower", "upper"])


def posterior_draws(evidence: Evidence, size: int, hypothesis: str | None) -> pd.DataFrame:
    """Return what ``OrderTestResults.draws`` describes."""
    test = _Posteriors(evidence)
    size = read_count("size", size, _MOST_NUMBERS // len(test.names))
    label = test.unconstrained if hypothesis is None else read_label(hypothesis, evidence)
    if label != test.averaged:
        parts = [(test.rows.get(label, _UNCONSTRAINED), size)]
    elif np.isnan(test.shares).any():
        raise ValueError("The model probabilities are unknown, so the rows cannot be averaged.")
    else:
        parts = list(zip(test.rows.values(), test.rng.multinomial(size, test.shares), strict=True))
    blocks = []
    with progress_bar("Drawing", "points") as progress:
        for pieces, count in (part for part in parts if part[1]):
            found = draws_given(pieces, test.distribution, count, _ACCURACY, test.rng, progress)
            if found is None:
                raise ValueError(
                    f"The bound on work came before {count:,} draws were found under {label!r}."
                    " Ask for fewer, or simplify the hypothesis."
                )
            if found.unevenness > _ACCURACY:
                _warn(f"Means of these draws may be off by up to {found.unevenness:.2g} SD")
            blocks.append(found.x)
    x = np.hstack(blocks)[:, test.rng.permutation(size)]
    return pd.DataFrame(np.where(test.are_known, x.T, np.nan), columns=test.names)


def read_label(hypothesis: object, evidence: Evidence) -> str:
    """Validate a label under which there are estimates."""
    labels = [*evidence.labels, *extra_labels(evidence)]
    if str(hypothesis) not in labels:
        raise ValueError(
            f"hypothesis must be one of the labels {listed(labels)}, not {hypothesis!r}."
            f"{suggestion(hypothesis, labels)}"
        )
    return str(hypothesis)


def _exact_table(distribution: Distribution) -> np.ndarray:
    """Return each coefficient's mean, SD and interval, with shape (k, 4)."""
    loc, se = distribution.loc[0], np.sqrt(np.abs(distribution.scale[0].diagonal()))
    df = distribution.df or np.inf
    ends = loc[:, None] + se[:, None] * special.stdtrit(df, _TAILS)
    sd = se / np.sqrt(1 - 2 / df) if df > 2 else np.nan * se
    return _existing(np.column_stack([loc, sd, ends]), df)


def _table(found: WeightedDraws, df: float, test: _Posteriors) -> np.ndarray:
    # Measured from one draw, a coefficient that an equality fixes has an SD of exactly 0.
    gaps = found.x - found.x[:, :1]
    shift = gaps @ found.weights
    sd = np.sqrt(np.square(gaps, out=gaps) @ found.weights - shift**2)
    ends = _interval(found.resampled(len(found.weights), test.rng))
    return _existing(np.column_stack([found.x[:, 0] + shift, sd, ends]), df)


def _existing(table: np.ndarray, df: float) -> np.ndarray:
    """Blank the mean of a t with one degree of freedom, and the SD of one with two."""
    return np.where([df > 1, df > 2, True, True], table, np.nan)


def _averaged_table(by_row: np.ndarray, shares: np.ndarray, pooled: list[np.ndarray]) -> np.ndarray:
    """Mix the rows' tables (rows, k, 4); `pooled` has each row's share of the draws."""
    counts = ~(shares < _NEGLIGIBLE)
    by_row, shares = by_row[counts], shares[counts]
    if np.isnan(shares).any() or np.isnan(by_row[:, :, 2]).any():
        return np.full(by_row.shape[1:], np.nan)
    mean = shares @ by_row[:, :, 0]
    variance = shares @ (by_row[:, :, 1] ** 2 + (by_row[:, :, 0] - mean) ** 2)
    return np.column_stack([mean, np.sqrt(variance), _interval(np.hstack(pooled))])


def _interval(x: np.ndarray) -> np.ndarray:
    """Sort each coefficient's draws in place, which beats `np.quantile`, and return its ends."""
    x.sort(axis=1)
    return x[:, [int(tail * x.shape[1]) for tail in _TAILS]]


def _warn(problem: str) -> None:
    message = f"{problem}: the bound on work came first. A simpler hypothesis would be more exact."
    warnings.warn(message, AccuracyWarning, stacklevel=4)
