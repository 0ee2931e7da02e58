"""Evidence for the same hypotheses over independent studies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import report
from ..errors import listed
from ..inference import Evidence, LogValue, column, frame_columns, model_probabilities, row_weights
from ..inference.bounds import Reported, sided
from ..options import read_options
from ..report import plots
from ..report.summaries.combine import summarize_combination

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FACTORS = ("bf_unconstrained", "bf_complement")


@dataclass(frozen=True, eq=False, repr=False)
class Combination(report.Displayed):
    """The result of `combine`.

    Attributes
    ----------
    tests : dict
        Each study's test, by name.
    prior_probabilities : tuple of float
        The prior model probability of each row.
    """

    tests: Mapping[str, Evidence]
    prior_probabilities: tuple[float, ...]

    hypothesis = column("hypothesis", "the studies' distinct texts.")
    bf_unconstrained = column("bf_unconstrained", "product of the studies' `bf_unconstrained`.")
    bf_complement = column("bf_complement", "product of the studies' `bf_complement`.")
    pmp = column("pmp", "posterior model probability after all studies.")
    log_bf_unconstrained = column("log_bf_unconstrained", "natural log of `bf_unconstrained`.")
    log_bf_complement = column("log_bf_complement", "natural log of `bf_complement`.")
    error = column("error", "standard error of `log_bf_unconstrained`.")

    @property
    def labels(self) -> tuple[str, ...]:
        """The rows, in the first study's order."""
        return next(iter(self.tests.values())).labels

    @property
    def hypothesis_count(self) -> int:
        """The number of rows without the alternative."""
        return len(next(iter(self.tests.values())).hypotheses)

    @cached_property
    def texts(self) -> list[str]:
        """The studies' distinct texts for each row."""
        each = [
            np.array(test.texts, object)[_rows(test, self.labels)] for test in self.tests.values()
        ]
        return [" | ".join(dict.fromkeys(texts)) for texts in zip(*each, strict=True)]

    @cached_property
    def figures(self) -> dict[str, LogValue]:
        """Each study's Bayes factors and ``pmp``, as logs and errors of shape (studies, rows)."""
        return self._with_pmp({n: LogValue(*self._stacked("figures", n)) for n in _FACTORS})

    @cached_property
    def running_figures(self) -> dict[str, LogValue]:
        """The same as `figures`, for each study together with those before it."""
        return self._with_pmp({n: self._running_product(*self.figures[n]) for n in _FACTORS})

    def reported(self, name: str) -> tuple[Reported, Reported]:
        """Return one Bayes factor as the summary prints it, with bounds for very rare regions.

        Parameters
        ----------
        name : {"bf_unconstrained", "bf_complement"}
            The Bayes factor.

        Returns
        -------
        tuple of Reported
            That of each study, and its running product, with shape (studies, rows).
        """
        each = Reported(*self._stacked("reported", name))
        sides = [np.minimum.accumulate(each.side), np.maximum.accumulate(each.side)]
        product = self._running_product(each.log, each.error)
        return each, sided(product, sides, self.running_figures[name])

    def _stacked(self, kind: str, name: str) -> np.ndarray:
        """Return a column of each test's attribute `kind`, with shape (fields, studies, rows)."""
        tests = self.tests.values()
        found = [np.array(getattr(test, kind)[name])[:, _rows(test, self.labels)] for test in tests]
        return np.stack(found, axis=1)

    def _running_product(self, logs: np.ndarray, errors: np.ndarray) -> LogValue:
        """Multiply over the studies so far.

        Tests with one seed share their random numbers, so their errors add in full. Those of
        other tests add in squares.
        """
        sums: dict[int, np.ndarray] = {}
        variances = np.zeros_like(errors)
        for study, (test, error) in enumerate(zip(self.tests.values(), errors, strict=True)):
            before = sums.get(test.options.rng, 0.0)
            sums[test.options.rng] = before + error
            variances[study] = error * (error + 2 * before)
        return LogValue(logs.cumsum(axis=0), np.sqrt(variances.cumsum(axis=0)))

    def _with_pmp(self, factors: dict[str, LogValue]) -> dict[str, LogValue]:
        weights = np.array(self.prior_probabilities)
        return factors | {"pmp": model_probabilities(factors["bf_unconstrained"], weights)}

    @property
    def frame(self) -> pd.DataFrame:
        """DataFrame: each study's evidence and the running total, by ``study`` and ``label``.

        It has the numeric columns of `summary_frame`, and each again with ``cumulative_``.
        """
        running = {
            f"cumulative_{name}": each for name, each in frame_columns(self.running_figures).items()
        }
        columns = {
            name: each.ravel() for name, each in (frame_columns(self.figures) | running).items()
        }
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
        totals = {name: values[-1] for name, values in frame_columns(self.running_figures).items()}
        return pd.DataFrame({"hypothesis": self.texts, **totals}, list(self.labels))

    def summary(self) -> report.Summary:
        """Return the Bayes factors of each study, their running product and what it says.

        Returns
        -------
        Summary
        """
        return summarize_combination(self)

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
        return plots.plot_combination(self, ax)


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
        ours, theirs = (
            {"".join(text.split()): label for label, text in each.items()} for each in texts
        )
        for text in ours.keys() & theirs.keys():
            if ours[text] != theirs[text]:
                raise ValueError(
                    f"{texts[0][ours[text]]!r} is {ours[text]} in {one!r} but {theirs[text]} in"
                    f" {other!r}. List the hypotheses in the same order, or give them labels of"
                    " your own in a dict."
                )


def _rows(test: Evidence, labels: Sequence[str]) -> list[int]:
    """Return where a test has the rows with these labels."""
    rows = {label: row for row, label in enumerate(test.labels)}
    return [rows[label] for label in labels]
