"""Evidence for the same hypotheses over independent studies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import report
from ..inference.comparison import row_weights
from ..inference.results import Evidence, column, plain
from ..inference.weighing import Figure as Logs
from ..inference.weighing import model_probabilities
from ..models.inputs import listed
from ..options import read_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FACTORS = ("bf_unconstrained", "bf_complement")
_MOST_NAMED = 10


class Combination(report.Displayed):
    """The result of `combine`.

    Attributes
    ----------
    tests : dict
        Each study's test, by name.
    labels : tuple of str
        The rows, in the first study's order.
    prior_probabilities : tuple of float
        The prior model probability of each row.
    """

    hypothesis = column("hypothesis", "the studies' distinct texts.")
    bf_unconstrained = column("bf_unconstrained", "product of the studies' `bf_unconstrained`.")
    bf_complement = column("bf_complement", "product of the studies' `bf_complement`.")
    pmp = column("pmp", "posterior model probability after all studies.")
    log_bf_unconstrained = column("log_bf_unconstrained", "natural log of `bf_unconstrained`.")
    log_bf_complement = column("log_bf_complement", "natural log of `bf_complement`.")
    error = column("error", "standard error of `log_bf_unconstrained`.")

    def __init__(self, tests: Mapping[str, Evidence], weights: tuple[float, ...]) -> None:
        self.tests = dict(tests)
        first = next(iter(tests.values()))
        self.labels, self.prior_probabilities = first.labels, weights
        self._listed = len(first.hypotheses)
        rows = [(test, _rows(test, self.labels)) for test in tests.values()]
        self._texts = [
            " | ".join(dict.fromkeys(test.texts[at[row]] for test, at in rows))
            for row in range(len(self.labels))
        ]
        # Every array has shape (studies, rows).
        self._each = {
            name: Logs(*np.stack([np.array(t.figures[name])[:, at] for t, at in rows], axis=1))
            for name in _FACTORS
        }
        seeds = [test.options.rng for test in tests.values()]
        self._running = {name: _running_product(each, seeds) for name, each in self._each.items()}
        for figures in (self._each, self._running):
            figures["pmp"] = model_probabilities(figures["bf_unconstrained"], np.array(weights))

    @property
    def frame(self) -> pd.DataFrame:
        """DataFrame: each study's evidence and the running total, by ``study`` and ``label``.

        It has the numeric columns of `summary_frame`, and each again with ``cumulative_``.
        """
        running = {f"cumulative_{name}": each for name, each in _columns(self._running).items()}
        columns = {name: each.ravel() for name, each in (_columns(self._each) | running).items()}
        index = pd.MultiIndex.from_product([list(self.tests), self.labels])
        return pd.DataFrame(columns, index.set_names(["study", "label"]))

    def summary_frame(self) -> pd.DataFrame:
        """Return the evidence of all studies together.

        Returns
        -------
        DataFrame
            One row a label, with ``hypothesis`` (the studies' distinct texts), the products
            ``bf_unconstrained`` and ``bf_complement``, ``pmp``, the products' logs, and the
            ``error`` of ``log_bf_unconstrained``.
        """
        totals = {name: values[-1] for name, values in _columns(self._running).items()}
        return pd.DataFrame({"hypothesis": self._texts, **totals}, list(self.labels))

    def summary(self) -> report.Summary:
        """Return the Bayes factors of each study, their running product and what it says.

        Returns
        -------
        Summary
        """
        tests = self.tests.values()
        header = [
            ("Studies", str(len(tests))),
            ("Models", ", ".join(dict.fromkeys(test.estimates.model for test in tests))),
            ("Priors", ", ".join(dict.fromkeys(test.options.prior for test in tests))),
        ]
        total = {name: Logs(log[-1], error[-1]) for name, (log, error) in self._running.items()}
        totals = zip(
            self.labels,
            *(map(report.format_log, *total[name]) for name in _FACTORS),
            map(report.format_probability, *total["pmp"]),
            map(report.format_error, total["bf_unconstrained"].error),
            strict=True,
        )
        tables = [
            report.Table(zip(self.labels, self._texts, strict=True)),
            self._by_study(self._each, "bf_unconstrained in each study"),
            self._by_study(self._running, "bf_unconstrained, cumulative"),
            report.Table(totals, ["", *_FACTORS, "pmp", "error"], "All studies"),
        ]
        findings = [self._finding(row) for row in range(self._listed)]
        return report.Summary("Evidence over Studies", header, tables, findings, self._notes())

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw each study's ``bf_unconstrained`` and the running product, for every row.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from ..report import plots

        names = [f"{label}: {text}" for label, text in zip(self.labels, self._texts, strict=True)]
        shown = len(names) - (self.labels[self._listed :] == ("Hu",))
        logs = self._each["bf_unconstrained"].log[:, :shown]
        return plots.plot_studies(list(self.tests), names[:shown], logs, ax)

    def _by_study(self, figures: Mapping[str, Logs], title: str) -> report.Table:
        rows = [
            [study, *map(report.format_log, logs, errors)]
            for study, logs, errors in zip(self.tests, *figures["bf_unconstrained"], strict=True)
        ]
        return report.Table(rows, ["", *self.labels], title)

    def _finding(self, row: int) -> str:
        label = self.labels[row]
        log, error = (values[-1, row] for values in self._running["bf_complement"])
        if np.isnan(log):
            return f"{label}: A study counted no draws on one side, so the product is unknown."
        finding = report.state_bayes_factor(
            log, error, "if it is true in every study", "if it is false in every study"
        )
        against = np.compress(self._each["bf_complement"].log[:, row] < 0, list(self.tests))
        if log > 0 and against.size:
            finding += f" But the evidence of {listed(against, _MOST_NAMED)} is against it."
        return f"{label}: {finding}"

    def _notes(self) -> list[str]:
        notes = [
            "Each row says that its hypothesis holds in every study. That it holds in some"
            " studies only is no row, and pmp leaves it out. The product is no pooled effect, and"
            " the studies must be independent.",
            "bf_unconstrained: against no constraints in any study. bf_complement: against the"
            " row being false in every study. pmp: posterior probability among the rows. error:"
            " relative standard error of bf_unconstrained.",
        ]
        if self.labels[self._listed :] == ("Hc",):
            notes.insert(1, "Hc says that no listed hypothesis holds in any of the studies.")
        return notes


def combine(
    tests: Iterable[Evidence] | Mapping[str, Evidence],
    *,
    prior_weights: Sequence[float] | Mapping[str, float] | None = None,
) -> Combination:
    """Multiply the Bayes factors of the same hypotheses over independent studies.

    The product weighs "the hypothesis holds in every study". It does not pool the effects.

    Parameters
    ----------
    tests : list or dict of OrderTestResults
        One test a study; a dict names the studies. Rows are matched by label, so the
        studies may have different models and spell a hypothesis with different names.
    prior_weights : sequence or dict, optional
        Prior odds of the rows, applied once. The default is the weights that the tests share.

    Returns
    -------
    Combination
        Has ``frame``, ``summary()``, ``summary_frame()`` and ``plot()``.
    """
    named = _read_tests(tests)
    (first_name, first), *others = named.items()
    for name, test in others:
        _require_same_rows(first_name, first, name, test)
    if prior_weights is not None:
        given = read_options({"prior_weights": prior_weights}).prior_weights
        return Combination(named, row_weights(given, first.labels))
    for name, test in others:
        weights = np.array(test.prior_probabilities)[_rows(test, first.labels)]
        if not np.allclose(weights, first.prior_probabilities, rtol=1e-9, atol=0):
            raise ValueError(
                f"{first_name!r} and {name!r} have different prior_weights, and the studies"
                " together take one set. Pass it to combine as prior_weights."
            )
    return Combination(named, first.prior_probabilities)


def _read_tests(tests: Any) -> dict[str, Evidence]:
    wanted = "tests must be a list or dict of results of bayes_order_test, one a study"
    if isinstance(tests, Mapping):
        named = {str(name): test for name, test in tests.items()}
        if len(named) < len(tests):
            raise ValueError("Two studies have the same name. Give each its own.")
    elif isinstance(tests, Iterable):
        named = {f"Study {number}": test for number, test in enumerate(tests, start=1)}
    else:
        raise TypeError(f"{wanted}, not a single {type(tests).__name__}.")
    if not named:
        raise ValueError(f"{wanted}, but it is empty.")
    for name, test in named.items():
        if not isinstance(test, Evidence):
            raise TypeError(f"{wanted}, but {name!r} is of type {type(test).__name__}.")
    return named


def _require_same_rows(one: str, first: Evidence, other: str, second: Evidence) -> None:
    texts = [{h.label: h.text for h in test.hypotheses} for test in (first, second)]
    if texts[0].keys() != texts[1].keys():
        raise ValueError(
            f"Every study needs the same labels, but {one!r} has {listed(texts[0])} and {other!r}"
            f" has {listed(texts[1])}. Test the same hypotheses in each, as a dict of label to"
            " hypothesis."
        )
    if set(first.labels) != set(second.labels):
        extras = ["".join(t.labels[len(t.hypotheses) :]) or "none" for t in (first, second)]
        raise ValueError(
            f"Every study needs the same alternative, but {one!r} has {extras[0]} and {other!r}"
            f" has {extras[1]}. Pass the same alternative to each test; Hc is also left out where"
            " the hypotheses cover everything."
        )
    # Labels by position say nothing, so a text under two of them is most likely a slip.
    if all(list(each) == [f"H{n + 1}" for n in range(len(each))] for each in texts):
        ours, theirs = ({"".join(t.split()): label for label, t in e.items()} for e in texts)
        for text in ours.keys() & theirs.keys():
            if ours[text] != theirs[text]:
                raise ValueError(
                    f"{texts[0][ours[text]]!r} is {ours[text]} in {one!r} but {theirs[text]} in"
                    f" {other!r}. List the hypotheses in the same order, or give them labels of"
                    " your own in a dict."
                )


def _rows(test: Evidence, labels: Sequence[str]) -> list[int]:
    rows = {label: row for row, label in enumerate(test.labels)}
    return [rows[label] for label in labels]


def _running_product(factors: Logs, seeds: Sequence[Any]) -> Logs:
    """Tests with one seed share their random numbers, so their errors add in full."""
    groups = [seed if isinstance(seed, int | np.integer) else object() for seed in seeds]
    sums: dict[object, np.ndarray] = {}
    variances = np.zeros_like(factors.error)
    for study, (group, error) in enumerate(zip(groups, factors.error, strict=True)):
        before = sums.get(group, 0.0)
        sums[group] = before + error
        variances[study] = error * (error + 2 * before)
    return Logs(factors.log.cumsum(axis=0), np.sqrt(variances.cumsum(axis=0)))


def _columns(figures: Mapping[str, Logs]) -> dict[str, np.ndarray]:
    return {
        **{name: plain(figure.log) for name, figure in figures.items()},
        **{f"log_{name}": figures[name].log for name in _FACTORS},
        "error": figures["bf_unconstrained"].error,
    }
