"""The evidence of many fits, in one table."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ... import report
from ...errors import listed
from ...hypotheses import Hypotheses
from ...inference import (
    LogValue,
    bayes_factors,
    column,
    frame_columns,
    model_probabilities,
    progress_bar,
    warn_if_inaccurate,
)
from ...inference.bounds import Reported, reported_figures
from ...options import read_choice, read_jobs, read_options, takes_options
from ...probability import Mass
from ...report import plots
from ...report.summaries.tabulate import summarize_tabulation
from .batches import Tabulator, TestedBatch
from .reading import Reader, named_fits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_KINDS = ("bf_complement", "bf_unconstrained", "pmp")


@dataclass(frozen=True, eq=False, repr=False)
class Tabulation(report.Displayed):
    """The result of `tabulate`. It holds no fit and no data.

    The main columns of `summary_frame` are attributes too, so that ``table.pmp.unstack()`` has a
    row for each fit and a column for each label.

    Attributes
    ----------
    names : tuple
        Each fit's key, or else its position from 0.
    responses : tuple of str or None
        Each fit's dependent variable.
    reasons : tuple of str or None
        For each fit, why it was refused.
    batches : tuple of TestedBatch
        The numbers of the other fits.
    """

    names: tuple[Hashable, ...]
    responses: tuple[str | None, ...]
    reasons: tuple[str | None, ...]
    batches: tuple[TestedBatch, ...]

    fit = column("fit", "posterior probability (times a density, with equalities).")
    complexity = column("complexity", "prior probability (times a density, with equalities).")
    bf_unconstrained = column("bf_unconstrained", "Bayes factor against no constraints.")
    bf_complement = column("bf_complement", "Bayes factor against the row's own complement.")
    pmp = column("pmp", "posterior model probability among the fit's rows.")
    log_bf_unconstrained = column("log_bf_unconstrained", "natural log of `bf_unconstrained`.")
    log_bf_complement = column("log_bf_complement", "natural log of `bf_complement`.")
    error = column("error", "standard error of `log_bf_unconstrained`.")

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The hypotheses' labels, then the alternative's if any fit has a row for it."""
        return max((batch.labels for batch in self.batches), key=len, default=("",))

    @property
    def hypothesis_count(self) -> int:
        """The number of rows without the alternative."""
        return len(self.batches[0].has_equalities) if self.batches else 0

    @property
    def refused(self) -> pd.Series:
        """Series: by name, why each refused fit could not be tested."""
        return pd.Series(self.reasons, self._index, dtype=object, name="reason").dropna()

    @cached_property
    def figures(self) -> dict[str, LogValue]:
        """For each column from ``fit`` to ``pmp``, logs and errors of shape (fits, labels).

        They are NaN for a refused fit.
        """
        fit, complexity = (Mass(*each) for each in self._masses)
        figures = bayes_factors(fit, complexity, [1.0] * len(self.labels))
        # A fit on which the hypotheses cover everything has no Hc, and so weights of its own.
        alike: defaultdict[tuple[float, ...], list[int]] = defaultdict(list)
        for batch in self.batches:
            alike[batch.weights].extend(batch.places)
        factors, pmp = np.array(figures["bf_unconstrained"]), np.array(figures["pmp"])
        for weights, places in alike.items():
            own = LogValue(*factors[:, places, : len(weights)])
            pmp[:, places, : len(weights)] = model_probabilities(own, np.array(weights))
        return figures | {"pmp": LogValue(*pmp)}

    @cached_property
    def reported(self) -> dict[str, Reported]:
        """The `figures` as the summary prints them: with bounds for very rare curved regions."""
        found = {n: np.array([*each, np.zeros_like(each.log)]) for n, each in self.figures.items()}
        for batch in (each for each in self.batches if np.isfinite(each.floors).any()):
            for name, fields in reported_figures(batch.masses, batch.floors, batch.weights).items():
                found[name][:, batch.places, : len(batch.labels)] = fields
        return {name: Reported(*fields) for name, fields in found.items()}

    def summary_frame(self) -> pd.DataFrame:
        """Return the results of all fits as one table.

        Returns
        -------
        DataFrame
            Indexed by the fit's ``name`` and the row's ``label``, with the columns of a single test
            and ``reason``. The rows of a refused fit have its reason, and no numbers.
        """
        return self._frame.copy()

    def summary(self) -> report.Summary:
        """Return up to ten fits side by side, or how the evidence is spread over more.

        Returns
        -------
        Summary
            Prints as text, and has ``as_text``, ``as_html``, ``as_latex`` and ``as_csv``.
            ``tables[2]`` is the table of the fits alone.
        """
        return summarize_tabulation(self)

    def plot(self, kind: str = "bf_complement", ax: Axes | None = None) -> Figure:
        """Draw the evidence for each hypothesis from fit to fit.

        Names that are rising numbers, such as sample sizes, are placed by their values.

        Parameters
        ----------
        kind : {"bf_complement", "bf_unconstrained", "pmp"}, default "bf_complement"
            The column to draw.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        kind = read_choice(_KINDS, "kind", kind)
        if not self.batches:
            raise ValueError("There is nothing to draw: every fit was refused. See refused.")
        return plots.plot_tabulation(self, kind, ax)

    @cached_property
    def _masses(self) -> np.ndarray:
        """The fields of the fit's and the complexity's `Mass`, each of shape (fits, labels)."""
        masses = np.full((2, len(Mass._fields), len(self.names), len(self.labels)), np.nan)
        for batch in self.batches:
            masses[:, :, batch.places, : len(batch.labels)] = batch.masses
        return masses

    @property
    def _index(self) -> pd.Index:
        return pd.Index(list(self.names), name="name", tupleize_cols=False)

    @cached_property
    def _texts(self) -> np.ndarray:
        """The text of each fit's rows; None where it has no such row, or was refused."""
        texts = np.full((len(self.names), len(self.labels)), None)
        for batch in self.batches:
            texts[batch.places, : len(batch.texts)] = np.array(batch.texts, object)
        return texts

    @cached_property
    def _frame(self) -> pd.DataFrame:
        texts = self._texts
        reasons = np.repeat(np.array(self.reasons, object)[:, None], len(self.labels), axis=1)
        columns = {"hypothesis": texts, **frame_columns(self.figures), "reason": reasons}
        # Levels in the order given are what unstack() keeps, and what pandas searches quickly.
        codes, names = self._index.factorize(use_na_sentinel=False)
        fit, label = np.nonzero(pd.notna(texts) | pd.notna(reasons))
        index = pd.MultiIndex([names, self.labels], [codes[fit], label], names=["name", "label"])
        return pd.DataFrame({name: each[fit, label] for name, each in columns.items()}, index)


@takes_options()
def tabulate(
    fits: Mapping[Any, Any] | Iterable[Any],
    hypotheses: Hypotheses,
    *,
    n_jobs: int | None = 1,
    **options: Any,
) -> Tabulation:
    """Test the same hypotheses on many fits, each on its own.

    Parameters
    ----------
    fits : dict or iterable of statsmodels results or Estimates
        They may differ in model, data and coefficients. A dict names them, and so do pairs
        ``(name, fit)``; otherwise they are numbered from 0. No fit is kept, so a generator
        of thousands needs little memory.
    hypotheses : str, list of str or dict
        As for `bayes_order_test`.
    n_jobs : int or None, default 1
        The number of workers that integrate; -1 is all cores, and None follows
        ``joblib.parallel_config``. It changes no result.
    {options}

    Returns
    -------
    Tabulation
        Has ``summary()``, ``summary_frame()``, ``plot()`` and ``refused``.

    Raises
    ------
    HypothesisError
        If the hypotheses can be read on none of the fits, or of the first 2,000.

    Warns
    -----
    UserWarning
        Once, if any fits were refused. Their rows give the reason.
    AccuracyWarning
        Once, if the bound on work came before `rtol`.

    Examples
    --------
    >>> import statsmodels_hyptest as ht
    >>> men, women = ht.Estimates({"dose": 1}, [0.25]), ht.Estimates({"dose": 0}, [0.25])
    >>> table = ht.tabulate({"men": men, "women": women}, "dose > 0")
    >>> print(round(table.bf_complement["men", "H1"]))
    43
    """
    chosen, n_jobs = read_options(options), read_jobs(n_jobs)
    named, seed = named_fits(fits), int(np.random.default_rng(chosen.rng).integers(2**63))
    with progress_bar("Tabulating", "fits", len(fits) if isinstance(fits, Sized) else None) as bar:
        tabulator = Tabulator(Reader(hypotheses, chosen._replace(rng=seed)), seed, bar)
        tabulator.run(named, n_jobs)
    if not tabulator.names:
        raise ValueError("fits is empty. A generator is empty once it has been read: make it anew.")
    table = Tabulation(
        tuple(tabulator.names),
        tuple(tabulator.responses),
        tuple(tabulator.reasons),
        tuple(tabulator.batches),
    )
    if len(refused := table.refused):
        warnings.warn(
            f"{len(refused):,} of {len(table.names):,} fits could not be tested:"
            f" {listed(refused.index, 3)}. The result's attribute `refused` has every reason."
            f" The first is: {refused.iloc[0]}",
            stacklevel=2,
        )
    masses = np.where(pd.isna(table._texts), 0.0, table._masses)  # A missing row has no error.
    warn_if_inaccurate(Mass(*masses[0]), Mass(*masses[1]), table.labels, chosen, stacklevel=2)
    return table
