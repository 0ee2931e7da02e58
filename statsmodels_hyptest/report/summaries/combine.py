"""The summary of evidence over studies."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...errors import listed
from ...inference.bounds import Reported, reported_shares
from ..digits import format_error, format_log, format_probability
from ..summary import Summary, Table
from .notes import bound_note
from .remarks import state_bayes_factor

if TYPE_CHECKING:
    from ...studies import Combination


def summarize_combination(combination: Combination) -> Summary:
    """Return the Bayes factors of each study, their running product and what it says."""
    tests = combination.tests.values()
    header = [
        ("Studies", str(len(tests))),
        ("Models", ", ".join(dict.fromkeys(test.estimates.model for test in tests))),
        ("Priors", ", ".join(dict.fromkeys(test.options.prior for test in tests))),
    ]
    each, running = combination.reported("bf_unconstrained")
    complements, running_complement = combination.reported("bf_complement")
    total, complement = running.at(-1), running_complement.at(-1)
    weights, guess = combination.prior_probabilities, combination.running_figures["pmp"]
    shares = reported_shares(running, weights, guess)
    totals = zip(
        combination.labels,
        map(format_log, *total),
        map(format_log, *complement),
        map(format_probability, *shares.at(-1)),
        map(format_error, total.error, total.side),
        strict=True,
    )
    tables = [
        Table(zip(combination.labels, combination.texts, strict=True)),
        _by_study(combination, each, "bf_unconstrained in each study"),
        _by_study(combination, running, "bf_unconstrained, cumulative"),
        Table(totals, ["", "bf_unconstrained", "bf_complement", "pmp", "error"], "All studies"),
    ]
    findings = [
        f"{label}: {_finding(combination, complement.at(row), complements.log[:, row])}"
        for row, label in enumerate(combination.labels[: combination.hypothesis_count])
    ]
    notes = [*filter(None, [bound_note([each, complements])]), *_notes(combination)]
    return Summary("Evidence over Studies", header, tables, findings, notes)


def _by_study(combination: Combination, factors: Reported, title: str) -> Table:
    rows = [
        [study, *map(format_log, *factors.at(at))] for at, study in enumerate(combination.tests)
    ]
    return Table(rows, ["", *combination.labels], title)


def _finding(combination: Combination, total: Reported, logs: np.ndarray) -> str:
    if np.isnan(logs).any():
        return "A study has no Bayes factor, so the product is unknown."
    finding = state_bayes_factor(
        total, "if it is true in every study", "if it is false in every study"
    )
    against = np.compress(logs < 0, list(combination.tests))
    if total.log > 0 and against.size:
        finding += f" But the evidence of {listed(against)} is against it."
    return finding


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
