"""The numbers of a test, in one table. Whatever the test itself does not need is built late."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..hypotheses import Hypothesis
from ..models import Estimates
from ..models.batch import Batch
from ..options import Options
from ..priors.prior import RowPriors, posterior_of
from ..probability import Distribution, Mass
from ..quantities.cautions import Cautions
from .bounds import Reported, floors_of, reported_figures
from .constraints import Doubt, constraint_probabilities, find_doubt
from .factors import LogValue, bayes_factors, frame_columns, plain
from .rows import Rows, positions_used, row_texts, scale_dependent


def column(name: str, meaning: str) -> property:
    """Return an attribute that gives one column of ``summary_frame()``."""
    return property(lambda self: self.summary_frame()[name], doc=f"Series: {meaning}")


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Fits, complexities, Bayes factors and model probabilities of a set of hypotheses.

    Attributes
    ----------
    estimates : Estimates
        What was tested, after any standardizing.
    options : Options
        The options of the call. `groups` holds no data, and `rng` is a seed.
    rows : Rows
    prior : RowPriors
        For a batch of one.
    masses : tuple of Mass
        The rows' fit and complexity, from which all else follows.
    as_ratios : dict
        By label, the test of a hypothesis's other reading, where it compares a log with 1.
    cautions : Cautions
        Where the hypotheses may not ask what their author means.
    """

    estimates: Estimates
    options: Options
    rows: Rows
    prior: RowPriors
    masses: tuple[Mass, Mass]
    as_ratios: Mapping[str, Evidence] = field(default_factory=dict, kw_only=True)
    cautions: Cautions = field(default=Cautions(), kw_only=True)

    hypothesis = column("hypothesis", "the text, with names as the model spells them.")
    fit = column("fit", "posterior probability (times a density, with equalities).")
    fit_complement = column("fit_complement", "posterior probability of being false.")
    complexity = column("complexity", "prior probability (times a density, with equalities).")
    bf_unconstrained = column("bf_unconstrained", "Bayes factor against no constraints.")
    bf_complement = column("bf_complement", "Bayes factor against the row's own complement.")
    pmp = column("pmp", "posterior model probability among the rows.")
    log_fit = column("log_fit", "natural log of `fit`.")
    log_complexity = column("log_complexity", "natural log of `complexity`.")
    log_bf_unconstrained = column("log_bf_unconstrained", "natural log of `bf_unconstrained`.")
    log_bf_complement = column("log_bf_complement", "natural log of `bf_complement`.")
    error = column("error", "standard error of `log_bf_unconstrained`.")

    @property
    def batch(self) -> Batch:
        """What was evaluated: a batch of one."""
        return Batch.of([self.estimates])

    @cached_property
    def posterior(self) -> Distribution:
        """The posterior, as a batch of one."""
        return posterior_of(self.batch, self.options)

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        """The compiled hypotheses, without the alternative."""
        return self.rows.hypotheses

    @property
    def positions_used(self) -> list[int]:
        """Where the coefficients that the hypotheses use are in ``estimates.names``."""
        return positions_used(self.rows)

    @property
    def labels(self) -> tuple[str, ...]:
        """The label of each row: the hypotheses, then ``Hc`` or ``Hu`` if there is one."""
        return self.rows.labels

    @property
    def texts(self) -> tuple[str, ...]:
        """The text of each row."""
        return row_texts(self.rows)

    @property
    def prior_probabilities(self) -> tuple[float, ...]:
        """The prior model probability of each row."""
        return self.rows.weights

    @cached_property
    def figures(self) -> dict[str, LogValue]:
        """For each column from ``fit`` to ``pmp``, the rows' logs and their standard errors.

        NaN marks a Bayes factor that does not exist: ``bf_complement`` of a row that covers
        everything, and any that rests on a count of zero (see `uncounted`).
        """
        batch = bayes_factors(*self.masses, self.rows.weights)
        return {name: LogValue(log[0], error[0]) for name, (log, error) in batch.items()}

    @cached_property
    def reported(self) -> dict[str, Reported]:
        """The same as summaries print them: with bounds where a curved region is very rare."""
        floors = floors_of(self.rows, self.posterior, self.prior)
        batch = reported_figures(self.masses, floors, self.rows.weights)
        return {name: figure.at(0) for name, figure in batch.items()}

    @property
    def complement_is_empty(self) -> bool:
        """Whether ``Hc`` was left out because the hypotheses cover everything."""
        return self.options.alternative == "complement" and len(self.labels) == len(self.hypotheses)

    @property
    def depends_on_scale(self) -> tuple[str, ...]:
        """The labels of the hypotheses whose Bayes factors change with the prior's scale.

        ``Hc`` is among them if no other's dependence explains its own.
        """
        return scale_dependent(self.rows, self.prior)

    @property
    def uncounted(self) -> dict[str, tuple[str, ...]]:
        """By label, the quantities for which ``method="sampling"`` counted no draws.

        They are among ``fit``, ``fit_complement``, ``complexity`` and ``complexity_complement``.
        """
        if self.options.method != "sampling":
            return {}
        names = ("fit", "fit_complement", "complexity", "complexity_complement")
        errors = [error[0] for mass in self.masses for error in (mass.error, mass.complement_error)]
        return {
            label: tuple(name for name, is_zero in zip(names, row, strict=True) if is_zero)
            for label, row in zip(self.labels, np.isinf(errors).T, strict=True)
            if row.any()
        }

    @cached_property
    def constraint_figures(self) -> tuple[LogValue, ...]:
        """For each hypothesis, the posterior probabilities of its constraints, as logs."""
        rng = np.random.default_rng(self.options.rng)
        return tuple(
            constraint_probabilities(hypothesis.constraints, self.posterior, self.options.rtol, rng)
            for hypothesis in self.hypotheses
        )

    @cached_property
    def doubts(self) -> dict[str, Doubt]:
        """By label, the constraint that the data speak against most, if they speak against any."""
        found = map(find_doubt, self.hypotheses, self.constraint_figures)
        return {label: doubt for label, doubt in zip(self.labels, found, strict=False) if doubt}

    @property
    def bf_matrix(self) -> pd.DataFrame:
        """DataFrame: the Bayes factor of each row against each column."""
        log = self.figures["bf_unconstrained"].log
        return pd.DataFrame(plain(log[:, None] - log), list(self.labels), list(self.labels))

    def summary_frame(self) -> pd.DataFrame:
        """Return the results as a table.

        Returns
        -------
        DataFrame
            One row a hypothesis, by label, then the alternative's row. Each column is also
            an attribute of this object, and is described there.
        """
        return self._frame.copy()

    def constraint_frame(self) -> pd.DataFrame:
        """Return each single constraint with its own posterior probability.

        A long order can win a large Bayes factor although one of its constraints is wrong.
        This table shows which.

        Returns
        -------
        DataFrame
            Indexed by the hypothesis's label, with the columns ``constraint``,
            ``probability``, ``log_probability`` and ``error`` (the standard error of the
            log). An equality has no probability of its own: its numbers are NaN.
        """
        log, error = np.concatenate(self.constraint_figures, axis=1)
        pairs = [(h.label, constraint) for h in self.hypotheses for constraint in h.constraints]
        columns = {
            "constraint": [constraint.text for _, constraint in pairs],
            "probability": plain(log),
            "log_probability": log,
            "error": error,
        }
        return pd.DataFrame(columns, index=[label for label, _ in pairs])

    @cached_property
    def _frame(self) -> pd.DataFrame:
        columns = {"hypothesis": self.texts, **frame_columns(self.figures)}
        return pd.DataFrame(columns, index=list(self.labels))
