"""The summary of a test on imputed data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..summary import Summary
from .order_test import summarize_test

if TYPE_CHECKING:
    from ...studies import Pooled

_NOISY = 0.1


def summarize_pooled(pooled: Pooled) -> Summary:
    """Return the model, the prior, the pooled table and what it says."""
    summary = summarize_test(pooled)
    count = len(pooled.imputations)
    summary.tables[0].rows += [
        ["Imputations:", str(count)],
        ["Missing Information:", f"{pooled.missing_information:.3f}"],
    ]
    note = (
        f"fit and complexity are means over {count} imputations, and the errors include the"
        " spread between those."
    )
    if (pooled.figures["bf_complement"].error > _NOISY).any():
        note += (
            " It is large here: a small probability rests on a few imputations and tends to"
            " come out too small. Use more imputations."
        )
    summary.notes.insert(0, note)
    return summary
