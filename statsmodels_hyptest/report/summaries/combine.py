"""The summary of evidence over studies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...errors import listed
from ...inference import LogValue
from ..digits import (
    format_error,
    format_log,
    format_probability,
)
from ..summary import Summary, Table
from .remarks import state_bayes_factor

if TYPE_CHECKING:
    from ...studies import Combination

_FACTORS = ("bf_unconstrained", "bf_complement")


def summarize_combination(combination: Combination) -> Summary:
    """Return the Bayes factors of each study, their running product and what it says."""
    tests = combination.tests.values()
    header = [
        ("Studies", str(len(tests))),
        ("Models", ", ".join(dict.fromkeys(test.estimates.model for test in tests))),
        ("Priors", ", ".join(dict.fromkeys(test.options.prior for test in tests))),
    ]
    total = {
        name: LogValue(log[-1], error[-1])
        for name, (log, error) in combination.running_figures.items()
    }
    totals = zip(
        combination.labels,
        *(map(format_log, *total[name]) for name in _FACTORS),
        map(format_probability, *total["pmp"]),
        map(format_error, total["bf_unconstrained"].error),
        strict=True,
    )
    tables = [
        Table(zip(combination.labels, combination.texts, strict=True)),
        _by_study(combination, combination.figures, "bf_unconstrained in each study"),
        _by_study(combination, combination.running_figures, "bf_unconstrained, cumulative"),
        Table(totals, ["", *_FACTORS, "pmp", "error"], "All studies"),
    ]
    findings = [_finding(combination, row) for row in range(combination.hypothesis_count)]
    return Summary("Evidence over Studies", header, tables, findings, _notes(combination))


def _by_study(combination: Combination, figures: Mapping[str, LogValue], title: str) -> Table:
    rows = [
        [study, *map(format_log, logs, errors)]
        for study, logs, errors in zip(combination.tests, *figures["bf_unconstrained"], strict=True)
    ]
    return Table(rows, ["", *combination.labels], title)


def _finding(combination: Combination, row: int) -> str:
    label = combination.labels[row]
    log, error = (values[-1, row] for values in combination.running_figures["bf_complement"])
    if np.isnan(log):
        return f"{label}: A study counted no draws on one side, so the product is unknown."
    finding = state_bayes_factor(
        log, error, "if it is true in every study", "if it is false in every study"
    )
    against = np.compress(
        combination.figures["bf_complement"].log[:, row] < 0, list(combination.tests)
    )
    if log > 0 and against.size:
        finding += f" But the evidence of {listed(against)} is against it."
    return f"{label}: {finding}"


def _notes(combination: Combination) -> list[str]:
    notes = [
        "Each row says that its hypothesis holds in every study. That it holds in some"
        " studies only is no row, and pmp leaves it out. The product is no pooled effect, and"
        " the studies must be independent.",
        "bf_unconstrained: against no constraints in any study. bf_complement: against the"
        " row being false in every study. pmp: posterior probability among the rows. error:"
        " relative standard error of bf_unconstrained.",
    ]
    if combination.labels[combination.hypothesis_count :] == ("Hc",):
        notes.insert(1, "Hc says that no listed hypothesis holds in any of the studies.")
    return notes
