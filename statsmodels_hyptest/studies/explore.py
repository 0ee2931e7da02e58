"""Whether each coefficient is negative, zero or positive."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from .. import report
from ..geometry import Form
from ..hypotheses.build import compared, conjunction, quantities
from ..inference import (
    Batch,
    LogValue,
    bayes_factors,
    column,
    evaluate,
    plain,
    progress_bar,
    read_source,
    rows_of,
)
from ..models import is_testable
from ..options import read_options, takes_options
from ..priors.prior import require_scale
from ..report.summaries.explore import describe_given_centres, summarize_exploration
from ..report.summaries.header import describe_setup, merged

_SIGNS = {"negative": "<", "zero": "=", "positive": ">"}
_COLUMNS = [f"pmp_{sign}" for sign in _SIGNS]
# Zero is as probable beforehand as both signs together.
_WEIGHTS = (1.0, 2.0, 1.0)


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(report.Displayed):
    """The result of `explore`.

    Attributes
    ----------
    names : tuple of str
        The coefficients explored.
    prior_probabilities : dict
        The prior probability of ``negative``, ``zero`` and ``positive``.
    skipped : tuple of str
        The coefficients left out because the fit cannot test them, such as collinear ones.
    """

    names: tuple[str, ...]
    pmp: LogValue  # shape (names, signs)
    prior_probabilities: Mapping[str, float]
    header: Mapping[str, str]
    skipped: tuple[str, ...] = ()

    pmp_negative = column("pmp_negative", "posterior probability of being negative.")
    pmp_zero = column("pmp_zero", "posterior probability of being zero.")
    pmp_positive = column("pmp_positive", "posterior probability of being positive.")

    def summary_frame(self) -> pd.DataFrame:
        """Return the probabilities as a table.

        Returns
        -------
        DataFrame
            Indexed by name, with the columns ``pmp_negative``, ``pmp_zero`` and ``pmp_positive``.
        """
        return pd.DataFrame(plain(self.pmp.log), list(self.names), _COLUMNS)

    def summary(self) -> report.Summary:
        """Return the model, the prior and the probabilities.

        Returns
        -------
        Summary
        """
        return summarize_exploration(self)


@takes_options()
def explore(res: Any, params: str | Iterable[str] | None = None, **options: Any) -> Exploration:
    """Give, for each coefficient, the probabilities that it is negative, zero or positive.

    The prior probabilities are 1/4, 1/2 and 1/4 unless `prior_weights` gives three others,
    in that order or by the labels ``negative``, ``zero`` and ``positive``. The three leave
    no room for an `alternative`, and the diffuse prior cannot test zero.

    Parameters
    ----------
    res : statsmodels results or Estimates
        The fit.
    params : str or list of str, optional
        The coefficients to explore. The default is all that the fit can test.
    {options}

    Returns
    -------
    Exploration
        Has ``summary()`` and ``summary_frame()``.
    """
    source = read_source(res, read_options(options))
    chosen, names = source.options, source.estimates.names
    if chosen.alternative == "unconstrained":
        raise ValueError("alternative does not apply to explore: the three signs cover everything.")
    require_scale(chosen, "it gives zero no density. Explore with the default prior.")
    chosen = chosen._replace(alternative=None, prior_weights=chosen.prior_weights or _WEIGHTS)
    usable = is_testable(source.estimates)
    if params is None and usable.any():
        positions, skipped = np.flatnonzero(usable).tolist(), tuple(compress(names, ~usable))
    else:  # What cannot be tested is refused below, with its cause.
        positions, skipped = source.positions(names if params is None else params), ()

    # The same three hypotheses for every coefficient: batches of one-dimensional problems.
    (x,) = quantities(["x"], absolute=False)
    signs = {label: compared(x, symbol, (Form(), "0")) for label, symbol in _SIGNS.items()}
    hypotheses = tuple(conjunction(label, sign.text, [sign]) for label, sign in signs.items())
    rows = rows_of(hypotheses, chosen)
    explored = tuple(names[position] for position in positions)
    centre, rng = describe_given_centres(explored, chosen), np.random.default_rng(chosen.rng)
    pmp, headers = np.empty((2, len(names), len(_SIGNS))), []
    with progress_bar("Exploring", "coefficients", len(explored)) as progress:
        for alike in source.alike(positions):
            estimates = source.estimates_along([np.eye(1, len(names), at) for at in alike])
            batch = Batch.selections(estimates, np.array(alike)[:, None])
            prior, masses = evaluate(rows, batch, chosen, rng)
            pmp[:, alike] = bayes_factors(*masses, rows.weights)["pmp"]
            headers.append(describe_setup(estimates, chosen, prior.scale, centre))
            progress.update(len(alike))
    weights = dict(zip(_SIGNS, rows.weights, strict=True))
    return Exploration(explored, LogValue(*pmp[:, positions]), weights, merged(headers), skipped)
