"""Whether each coefficient is negative, zero or positive."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import report
from ..api import read_call
from ..hypotheses import compile_hypotheses, resolve_name
from ..inference.comparison import compare
from ..inference.marginals import marginals
from ..inference.progress import progress_bar
from ..inference.results import Evidence, column, plain
from ..inference.weighing import tabulate, weigh
from ..models import Estimates, require_testable
from ..options import takes_options
from ..priors.prior import posterior_of, prior_for

_SIGNS = {"negative": "x < 0", "zero": "x = 0", "positive": "x > 0"}
_COLUMNS = [f"pmp_{sign}" for sign in _SIGNS]
_WEIGHTS = (1.0, 2.0, 1.0)


class Exploration(report.Displayed):
    """The result of `explore`.

    Attributes
    ----------
    names : tuple of str
        The coefficients explored.
    """

    pmp_negative = column("pmp_negative", "posterior probability of being negative.")
    pmp_zero = column("pmp_zero", "posterior probability of being zero.")
    pmp_positive = column("pmp_positive", "posterior probability of being positive.")

    def __init__(self, evidence: Evidence, positions: Sequence[int]) -> None:
        # The masses of `evidence` are a batch, with one entry for each position.
        self.names = tuple(evidence.estimates.names[position] for position in positions)
        self._pmp = tabulate(*evidence.masses, evidence.prior_probabilities)["pmp"]
        self._weights = evidence.prior_probabilities
        self._header = dict(report.describe_setup(evidence))
        if isinstance(evidence.options.prior_center, dict):
            centres = zip(self.names, evidence.prior.distribution.loc[0, positions], strict=True)
            moved = [f"{name} = {report.format_setting(at)}" for name, at in centres if at]
            self._header["Prior Centre"] = ", ".join([*moved, "otherwise 0"]) if moved else "0"

    def summary_frame(self) -> pd.DataFrame:
        """Return the probabilities as a table.

        Returns
        -------
        DataFrame
            Indexed by name, with the columns ``pmp_negative``, ``pmp_zero`` and ``pmp_positive``.
        """
        return pd.DataFrame(plain(self._pmp.log), list(self.names), _COLUMNS)

    def summary(self) -> report.Summary:
        """Return the model, the prior and the probabilities.

        Returns
        -------
        Summary
        """
        rows = [
            [name, *map(report.format_probability, logs, errors)]
            for name, logs, errors in zip(self.names, *self._pmp, strict=True)
        ]
        priors = ", ".join(f"{s} {p:.3g}" for s, p in zip(_SIGNS, self._weights, strict=True))
        notes = [
            f"Posterior probabilities, for each coefficient on its own. Prior ones: {priors}.",
            "They depend on the prior's scale, which the option fraction sets.",
        ]
        if np.isnan(self._pmp.log).any():
            notes.append(
                "No draws were counted on one side of zero where the probabilities are missing."
                ' Leave out method="sampling", or raise draws.'
            )
        table = report.Table(rows, ["", *_COLUMNS])
        return report.Summary("Signs of the Coefficients", self._header.items(), [table], (), notes)


@takes_options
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
        The coefficients to explore. The default is all.
    {options}

    Returns
    -------
    Exploration
        Has ``summary()`` and ``summary_frame()``.
    """
    estimates, chosen = read_call(res, options)
    if chosen.alternative == "unconstrained":
        raise ValueError("alternative does not apply to explore: the three signs cover everything.")
    if chosen.prior == "diffuse":
        raise ValueError('prior="diffuse" gives zero no density. Explore with the default prior.')
    if chosen.prior_weights is None:
        chosen = chosen._replace(prior_weights=_WEIGHTS)
    positions = positions_of(params, estimates)
    for row in np.eye(len(estimates.names))[positions]:
        require_testable(estimates, row[None])

    # The same three hypotheses for every coefficient: one batch of one-dimensional problems.
    comparison = compare(compile_hypotheses(_SIGNS, ["x"]), chosen._replace(alternative=None))
    posterior = posterior_of(estimates, chosen)
    prior = prior_for(comparison.hypotheses, posterior, estimates, chosen)
    alone = np.array(positions)[:, None]
    batches = marginals(posterior, alone), marginals(prior.distribution, alone)
    with progress_bar("Exploring", "points") as progress:
        masses = weigh(comparison, *batches, chosen, np.random.default_rng(chosen.rng), progress)
    return Exploration(Evidence(estimates, chosen, comparison, posterior, prior, masses), positions)


def positions_of(params: str | Iterable[str] | None, estimates: Estimates) -> list[int]:
    """Return the distinct positions of the coefficients named in `params`; None names all."""
    if params is None:
        return list(range(len(estimates.names)))
    names = [params] if isinstance(params, str) or not isinstance(params, Iterable) else params
    found = [resolve_name(str(name), estimates.names, estimates.refused) for name in names]
    if not found:
        raise ValueError("params is empty. Name a coefficient, or leave params out for all.")
    return list(dict.fromkeys(found))
