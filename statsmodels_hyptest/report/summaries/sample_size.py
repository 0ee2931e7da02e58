"""The summary of a search for a sample size."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...hypotheses import Hypothesis
from ..digits import format_estimate
from ..summary import Summary, Table
from .simulate import describe_untestable

if TYPE_CHECKING:
    from ...studies import SampleSize

# About as many sizes as the table shows.
_MOST_ROWS = 14


def summarize_plan(plan: SampleSize) -> Summary:
    """Return the design, the power curve and the sample size, or why there is none."""
    curve = plan.summary_frame()
    step = math.ceil(len(curve) / _MOST_ROWS)
    rows = [
        [str(nobs), format_estimate(power, error)]
        for place, (nobs, power, error) in enumerate(curve.itertuples())
        if place % step == 0 or nobs == plan.nobs
    ]
    tables = [
        Table((each.label, each.text) for each in plan.hypotheses),
        Table(rows, ["nobs", "power"]),
    ]
    notes = [
        f"power: the probability that {describe_event(plan)}. Parentheses hold its Monte Carlo"
        " standard error.",
        "The answer holds for these true coefficients. Smaller effects need more data.",
    ]
    if plan.untestable:
        notes.append(describe_untestable(plan.untestable, f"the samples of {plan.nobs}"))
    return Summary("Sample Size", plan.header, tables, _findings(plan), notes)


def describe_event(plan: SampleSize) -> str:
    """Say what the power is the probability of."""
    first, *rival = (each.label for each in plan.hypotheses)
    against = rival[0] if rival else "its complement"
    return f"the Bayes factor of {first} against {against} exceeds {plan.threshold:g}"


def _findings(plan: SampleSize) -> list[str]:
    if plan.interval is None:
        return [f"No sample size will do. {plan.reason}"]
    low, high = plan.interval
    span = f"{low} to {high}" if high else f"{low} to beyond max_nobs"
    answer = (
        f"With {plan.nobs} observations, {describe_event(plan)} with probability {plan.power:g} or"
        f" more. The simulation's error puts that size at {span} (95% interval); more reps"
        " narrow it."
    )
    return list(filter(None, [answer, plan.caveat]))


def why_futile(hypotheses: Sequence[Hypothesis], standings: Sequence[str]) -> str | None:
    """Return why no sample can support the first hypothesis, if that is so."""
    first = hypotheses[0]
    return {
        "false": f"{first.label} is false for params, so evidence for it would mislead. Check"
        " the signs and the order of params.",
        "boundary": f"params lie on the boundary of {first.label}, so it is not true, and more"
        " data cannot show it to be. Choose params inside it, or test an equality.",
    }.get(standings[0])


def why_bounded(hypotheses: Sequence[Hypothesis], standings: Sequence[str]) -> str | None:
    """Return why the Bayes factor against a second hypothesis stops growing, if it does."""
    first, *rivals = hypotheses
    for rival, where in zip(rivals, standings[1:], strict=True):
        # Of two true hypotheses, the one with more equalities wins in the end.
        excess = len(rival.pieces[0].equalities) - len(first.pieces[0].equalities)
        if excess >= 0 and where != "false":
            fact = "is also true for params" if where == "true" else "has params on its boundary"
            return (
                f"{rival.label} {fact}, so the Bayes factor of {first.label} against it is"
                " bounded: it does not keep growing with the sample."
            )
    return None


def why_short(power: float, most: int) -> str:
    """Say that the search ended at the largest size."""
    return f"The power is below {power:g} even at max_nobs={most}. Raise max_nobs, or ask for less."


def for_any_size(header: Mapping[str, str]) -> dict[str, str]:
    """Return the header of one simulation without what holds only for its size."""
    kept = {key: value for key, value in header.items() if key != "No. Observations"}
    return kept | {"Posterior": header["Posterior"].split()[0]}
