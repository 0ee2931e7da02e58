"""The region where a comparison of nonlinear values holds: polyhedra wherever they will do."""

from __future__ import annotations

from ...geometry import (
    EVERYTHING,
    NOTHING,
    AllOf,
    AnyOf,
    Budget,
    Curve,
    Expression,
    Form,
    Region,
    complement,
    curves,
    joined,
    leaves,
)
from ...geometry.factors import factors, where_positive
from .signs import region_of

# The sign of a longer product has so many cases that sampling its curve is quicker.
_MOST_FACTORS = 6
# Each absolute value of a curve doubles the work; two allow one on either side.
_MOST_SPLITS = 2
# The steps that factoring takes for each form in a curve.
_STEPS_PER_FORM = 50


class Tie(Exception):
    """Both sides of a curved comparison are equal over a whole range."""


def curved_region(curve: Expression, with_ties: bool, budget: Budget) -> Region:
    """Return where the curve is positive, or also zero; raise `Tie` if only its sign can tell."""
    if isinstance(curve, Form):
        return region_of(curve, with_ties, budget)
    region = _simplest(curve, with_ties, budget, _MOST_SPLITS)
    for leaf in leaves(region):
        if isinstance(leaf, Curve):
            budget.spend(2 * _STEPS_PER_FORM * len(leaf.forms()))
            if curves.has_ties(leaf):
                raise Tie
    return region


def _simplest(expression: Expression, with_ties: bool, budget: Budget, splits: int) -> Region:
    if isinstance(expression, Form):
        return region_of(expression, with_ties, budget)
    budget.spend(_STEPS_PER_FORM * len(expression.forms()))
    signs = [
        _signs(factor, with_ties and not is_divisor, budget)
        for factor, is_divisor in factors(expression)
    ]
    varying = [positive for positive, _ in signs if positive not in (EVERYTHING, NOTHING)]
    is_flat = not any(isinstance(each, Curve) for each in varying)
    region: Region = expression
    if len(varying) <= (_MOST_FACTORS if is_flat else 1):
        region = where_positive(signs)
    if isinstance(region, Curve) and splits:
        return _by_cases(region, with_ties, budget, splits)
    return region


def _signs(factor: Expression, with_ties: bool, budget: Budget) -> tuple[Region, Region]:
    """Return where a factor is positive, and where it is negative."""
    if isinstance(factor, Form):
        negated = factor.scaled(-1.0)
        return region_of(factor, with_ties, budget), region_of(negated, with_ties, budget)
    low, high = curves.bounds(factor)
    positive = EVERYTHING if low >= 0 else NOTHING if high <= 0 else factor
    return positive, complement(positive)


def _by_cases(curve: Curve, with_ties: bool, budget: Budget, splits: int) -> Region:
    """Split on the sign under an ``abs``, if at most one of the two cases is still curved."""
    for term, weight in curve.terms:
        if term.function == "abs":
            rest = curves.total([curve, curves.alone(term, -weight)])
            cases = [
                curves.total([rest, curves.rescaled(term.operands[0], sign * weight)])
                for sign in (1.0, -1.0)
            ]
            parts = [_simplest(case, with_ties, budget, splits - 1) for case in cases]
            region = joined(AnyOf if weight > 0 else AllOf, parts)
            return region if sum(isinstance(leaf, Curve) for leaf in leaves(region)) < 2 else curve
    return curve
