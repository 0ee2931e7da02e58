"""The summary of a test: what was done, the numbers, and what they say."""

from __future__ import annotations

import math

from ...inference import Evidence
from ..digits import format_error, format_log, format_probability
from ..summary import Summary, Table
from .estimates import estimates_table
from .header import describe_test
from .notes import DENSITY_MARK, notes_on
from .remarks import findings_of, leader_of

_COLUMNS = ("fit", "complexity", "bf_unconstrained", "bf_complement", "pmp", "error")
_MOST_ESTIMATES = 12


def summarize_test(evidence: Evidence, header: dict[str, str] | None = None) -> Summary:
    """Return the summary of a test."""
    hypotheses = Table(zip(evidence.labels, evidence.texts, strict=True))
    return Summary(
        "Bayesian Order Test Results",
        header or describe_test(evidence),
        [hypotheses, evidence_table(evidence), tested_table(evidence)],
        findings_of(evidence) + leader_of(evidence),
        notes_on(evidence),
    )


def tested_table(evidence: Evidence) -> Table:
    """Return the estimates of the coefficients that the hypotheses use."""
    return estimates_table(evidence.estimates.select(evidence.positions_used), _MOST_ESTIMATES)


def evidence_table(evidence: Evidence) -> Table:
    """Return the numbers of a test, one row a label."""
    figures, uncounted = evidence.reported, evidence.uncounted
    densities = {h.label for h in evidence.hypotheses if h.has_equalities}

    def mass(column: str, row: int, label: str) -> str:
        if column in uncounted.get(label, ()):
            return "no draws"
        if f"{column}_complement" in uncounted.get(label, ()):
            return "all draws"
        if label in densities:
            return format_log(*figures[column].at(row))
        covers_everything = figures["fit_complement"].at(row)[:2] == (-math.inf, 0)
        return "1" if covers_everything else format_probability(*figures[column].at(row))

    rows = [
        [
            label + DENSITY_MARK * (label in densities),
            mass("fit", row, label),
            mass("complexity", row, label),
            format_log(*figures["bf_unconstrained"].at(row)),
            format_log(*figures["bf_complement"].at(row)),
            format_pmp(evidence, row),
            format_error(*figures["bf_unconstrained"].at(row)[1:]),
        ]
        for row, label in enumerate(evidence.labels)
    ]
    return Table(rows, ["", *_COLUMNS])


def format_pmp(evidence: Evidence, row: int) -> str:
    """Print a model probability, which is exactly 1 only for a row that has no rival."""
    share = evidence.reported["pmp"].at(row)
    if share.log == 0 and sum(weight > 0 for weight in evidence.prior_probabilities) == 1:
        return "1"
    return format_probability(*share)
