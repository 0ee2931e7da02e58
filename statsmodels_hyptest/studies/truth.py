"""Whether a design's hypotheses are true for its coefficients, and what follows for its power."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ..geometry.regions import AllOf, Form, Region
from ..hypotheses import Hypothesis
from .replicates import MOST_NOBS, Design

# Relative size below which a difference counts as rounding, as that of 0.1 + 0.2 and 0.3.
_ROUNDING = 1e-12


def why_futile(design: Design) -> str | None:
    """Return why no sample can support the first hypothesis, if that is so."""
    first = design.comparison.hypotheses[0]
    return {
        "false": f"{first.label} is false for params, so evidence for it would mislead. Check"
        " the signs and the order of params.",
        "boundary": f"params lie on the boundary of {first.label}, so it is not true, and more"
        " data cannot show it to be. Choose params inside it, or test an equality.",
    }.get(_standing(design, first))


def why_bounded(design: Design) -> str | None:
    """Return why the Bayes factor against a second hypothesis stops growing, if it does."""
    first, *rivals = design.comparison.hypotheses
    for rival in rivals:
        # Of two true hypotheses, the one with more equalities wins in the end.
        excess = len(rival.pieces[0].equalities) - len(first.pieces[0].equalities)
        if excess >= 0 and (where := _standing(design, rival)) != "false":
            fact = "is also true for params" if where == "true" else "has params on its boundary"
            return (
                f"{rival.label} {fact}, so the Bayes factor of {first.label} against it is"
                " bounded: it does not keep growing with the sample."
            )
    return None


def _standing(design: Design, hypothesis: Hypothesis) -> Literal["true", "boundary", "false"]:
    params = design.template(MOST_NOBS).params
    sides = [
        _side(region, params)
        for equalities, region in hypothesis.pieces
        if not any(_side(equality, params) for equality in equalities)
    ]
    side = max(sides, default=-1)
    return "true" if side > 0 else "false" if side < 0 else "boundary"


def _side(region: Region, params: np.ndarray) -> int:
    """Return 1 inside, 0 on the boundary and -1 outside."""
    if isinstance(region, Form):
        value = float(region.evaluate(params))
        return int(np.sign(value)) * (abs(value) > _ROUNDING * _size(region, params))
    sides = [_side(part, params) for part in region.parts]
    return min(sides, default=1) if isinstance(region, AllOf) else max(sides, default=-1)


def _size(form: Form, params: np.ndarray) -> float:
    linear = sum(abs(weight * float(params[index])) for index, weight in form.linear)
    absolute = sum(abs(weight) * _size(inner, params) for inner, weight in form.absolute)
    return abs(form.constant) + linear + absolute
