"""The summary of a test on imputed data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..summary import Summary
from .header import describe_setup, describe_test
from .order_test import summarize_test

if TYPE_CHECKING:
    from ...studies import Pooled


def summarize_pooled(pooled: Pooled) -> Summary:
    """Return the model, the prior, the pooled table and what it says."""
    header, count = describe_test(pooled), len(pooled.imputations)
    if pooled.averaged:
        note = (
            f"fit and complexity are means over {count} imputations, as release 0.1 computed them."
            " That overstates a large Bayes factor: call pool again for Rubin's rules."
        )
    else:
        completed = describe_setup(pooled.batch.shared, pooled.options, pooled.prior.scale, "")
        header["No. Observations"] = completed["No. Observations"]
        note = (
            "The posterior follows Rubin's rules. Its degrees of freedom allow for there being only"
            f" {count} imputations, so more of them sharpen strong evidence."
        )
    header |= {
        "Imputations": str(count),
        "Missing Information": f"{pooled.missing_information:.3f}",
    }
    summary = summarize_test(pooled, header)
    summary.notes.insert(0, note)
    return summary
