"""Whether a hypothesis is true for known coefficients."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ...geometry import AllOf, Curve, Form, Region
from ...hypotheses import Hypothesis

# Relative size below which a difference counts as rounding, as that of 0.1 + 0.2 and 0.3.
_ROUNDING = 1e-12


def standing(hypothesis: Hypothesis, params: np.ndarray) -> Literal["true", "boundary", "false"]:
    """Tell whether `params` lie inside a hypothesis, on its boundary or outside, up to rounding."""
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
    if isinstance(region, Curve):  # On its boundary, nudges of rounding size change its sign.
        nudges = _ROUNDING * np.hstack([np.diag(params), -np.diag(params)])
        signs = np.sign(region.evaluate(params[:, None] + nudges))
        return int(signs[0]) if (signs == signs[0]).all() else 0
    sides = [_side(part, params) for part in region.parts]
    return min(sides, default=1) if isinstance(region, AllOf) else max(sides, default=-1)


def _size(form: Form, params: np.ndarray) -> float:
    """Return the sum of the sizes of a form's terms, which sets its rounding error."""
    linear = sum(abs(weight * float(params[index])) for index, weight in form.linear)
    absolute = sum(abs(weight) * _size(inner, params) for inner, weight in form.absolute)
    return abs(form.constant) + linear + absolute
