"""The summary of a ladder of intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...inference import plain
from ..digits import format_probability
from ..summary import Summary
from .header import describe_test
from .notes import notes_on
from .order_test import evidence_table, tested_table
from .remarks import state_bayes_factor

if TYPE_CHECKING:
    from ...studies import Ladder


def summarize_ladder(ladder: Ladder) -> Summary:
    """Return the evidence for each interval."""
    header = describe_test(ladder) | {"Intervals of": ladder.quantity}
    notes = notes_on(ladder)
    if "Hc" in ladder.labels:
        notes.insert(0, "Hc: outside every interval.")
    tables = [evidence_table(ladder), tested_table(ladder)]
    return Summary("Magnitude of an Effect", header, tables, _findings(ladder), notes)


def _findings(ladder: Ladder) -> list[str]:
    count = len(ladder.hypotheses)
    fit, factor = ladder.reported["fit"], ladder.reported["bf_complement"]
    best = int(fit.log[:count].argmax())
    if ladder.labels[best] in ladder.uncounted:
        return []
    probability = format_probability(*fit.at(best))
    evidence = state_bayes_factor(factor.at(best), "if it lies inside", "if it lies outside")
    findings = [
        f"The most probable interval for {ladder.quantity} is {ladder.labels[best]}, with"
        f" posterior probability {probability}. {evidence}"
    ]
    supported = int(np.nan_to_num(factor.log[:count], nan=-np.inf).argmax())
    if factor.log[best] < 0 < factor.log[supported]:
        findings.append(
            "It was more probable still under the prior. The interval that the data favour"
            f" most is {ladder.labels[supported]}."
        )
    if plain(fit.log[:count]).sum() < 0.5:
        findings.append("It probably lies outside every interval. Extend the edges.")
    return findings
