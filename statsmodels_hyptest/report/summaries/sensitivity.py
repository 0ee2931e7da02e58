"""The summary of a test under priors of several scales."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...inference import Evidence, Reported
from ..digits import format_log, format_probability, format_setting
from ..summary import Summary, Table
from .header import describe_test
from .notes import bound_note, reading_notes

if TYPE_CHECKING:
    from ...sensitivity import Sensitivity


def summarize_sensitivity(sensitivity: Sensitivity) -> Summary:
    """Return the Bayes factors and model probabilities by fraction, and what changes."""
    first = next(iter(sensitivity.tests.values()))
    header = describe_test(first)
    header["Prior"] = f"{first.options.prior}, with the fractions below"
    tables = [
        Table(zip(first.labels, first.texts, strict=True)),
        _table(sensitivity, first.labels, "bf_unconstrained", format_log),
        _table(sensitivity, first.labels, "bf_complement", format_log),
        _table(sensitivity, first.labels, "pmp", format_probability),
    ]
    findings = [_finding(sensitivity, first, row) for row in range(len(first.hypotheses))]
    if len(first.labels) > 1:
        findings.append(_leaders(sensitivity, first.labels))
    notes = [
        *reading_notes(first.hypotheses, first.estimates, first.cautions),
        "A larger fraction gives a narrower prior, with more of the data's information.",
        "The sentences and the plot give bf_complement, as the sentence of the test does.",
    ]
    notes += filter(None, [bound_note(first.reported.values())])
    return Summary("Sensitivity to the Prior", header, tables, findings, notes)


def _figures(sensitivity: Sensitivity, column: str) -> Reported:
    """Return a column's figures, with shape (rows, fractions)."""
    return Reported(*np.stack([test.reported[column] for test in sensitivity.tests.values()], -1))


def _table(
    sensitivity: Sensitivity,
    labels: Sequence[str],
    column: str,
    show: Callable[..., str],
) -> Table:
    figures = _figures(sensitivity, column)
    rows = [[label, *map(show, *figures.at(row))] for row, label in enumerate(labels)]
    headers = ["fraction", *map(format_setting, sensitivity.tests)]
    return Table(rows, headers, title=column)


def _finding(sensitivity: Sensitivity, test: Evidence, row: int) -> str:
    label = test.labels[row]
    factors = _figures(sensitivity, "bf_complement").at(row)
    logs = factors.log
    if label not in test.depends_on_scale:
        return f"{label}: The Bayes factor does not depend on the prior's scale."
    if np.isnan(logs).any():
        return (
            f"{label}: The Bayes factor is unknown at some fraction. That test's summary says why."
        )
    low, high = (format_log(*factors.at(at)) for at in np.argsort(logs)[[0, -1]])
    if (factors.side * logs < 0).any():
        verdict = "and may point either way"
    elif logs.min() < 0 < logs.max():
        verdict = "so the prior's scale decides which way it points"
    else:
        verdict = f"{'for' if logs[0] > 0 else 'against'} the hypothesis throughout"
    extent = f"is {low}" if low == high else f"runs from {low} to {high}"
    return f"{label}: The Bayes factor {extent}, {verdict}."


def _leaders(sensitivity: Sensitivity, labels: Sequence[str]) -> str:
    logs = _figures(sensitivity, "pmp")[0]
    if np.isnan(logs).any():
        return "The most probable row is unknown, because some row has no Bayes factor."
    leaders = list(dict.fromkeys(labels[row] for row in logs.argmax(axis=0)))
    if len(leaders) == 1:
        return f"{leaders[0]} is the most probable at every fraction."
    return f"The most probable row changes with the fraction: {', then '.join(leaders)}."
