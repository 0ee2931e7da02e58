"""The hyperplanes that really bound a region, however it was worded.

``abs(a) < 1 & a > 0`` mentions a = -1, which ``0 < a < 1`` does not. A prior that is centred
between the boundaries must be the same for both, so a hyperplane counts only if it holds a *facet*:
a patch with the region on one side of it and not on the other.
"""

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
    OutOfWork,
    Region,
    complement,
    conjuncts,
    is_empty,
    joined,
    leaves,
    mapped,
)
from ...geometry.algebra import arguments, has_constant, leading_weight, rescaled, total
from ...geometry.certificates import are_independent
from ...geometry.order_graph import OrderGraph
from .signs import region_of
from .subspace import Subspace

# A form with more absolute values has too many hyperplanes to try one by one.
_MOST_SIGNS = 6


def boundary_of(region: Region, budget: Budget) -> list[Expression]:
    """Return what bounds a region that has no implied constraints; past the budget, all of it."""
    if isinstance(region, Form) and not region.absolute:
        return [region]
    found = list(dict.fromkeys(leaves(region)))
    flat = [leaf for leaf in found if isinstance(leaf, Form)]
    # Hyperplanes through the origin give the same centre, whichever of them count.
    if len(flat) < len(found) or not any(map(has_constant, flat)):
        return found
    try:
        if _is_plain(region, flat, budget) or max(len(arguments(f)) for f in flat) > _MOST_SIGNS:
            return found
        linear = mapped(region, lambda leaf: _without_abs(leaf, budget))
        planes = dict.fromkeys([_plane(leaf) for leaf in leaves(linear) if isinstance(leaf, Form)])
        return [plane for plane in planes if _has_facet(linear, plane, budget)]
    except OutOfWork:
        return found


def _is_plain(region: Region, forms: list[Form], budget: Budget) -> bool:
    """Tell whether every hyperplane evidently counts, as in a polyhedron."""
    if any(isinstance(part, AnyOf) for part in conjuncts(region)):
        return are_independent(list(dict.fromkeys(map(_plane, forms))), budget)
    if not any(form.absolute for form in forms):
        return True
    order = OrderGraph()
    for form in forms:
        order.edge(form)
    return order.is_complete


def _without_abs(form: Expression, budget: Budget) -> Region:
    """Return the region in linear forms: an absolute value is the larger of two."""
    assert not isinstance(form, Curve)
    budget.spend(20 + 2 * len(form.linear) + 2 * len(form.absolute))
    if not form.absolute:
        return region_of(form, False, budget)
    inner, weight = form.absolute[-1]
    rest = form._replace(absolute=form.absolute[:-1])
    cases = [total([rest, rescaled(inner, sign * weight)]) for sign in (1.0, -1.0)]
    return joined(AnyOf if weight > 0 else AllOf, [_without_abs(each, budget) for each in cases])


def _plane(form: Form) -> Form:
    """Return the form at the one scale that all forms of its hyperplane share."""
    return rescaled(form, 1.0, leading_weight(form))


def _has_facet(region: Region, plane: Form, budget: Budget) -> bool:
    subspace = Subspace().cut(plane, budget)

    def beside(side: float) -> Region:
        """Return the points of the plane that have the region next to them on one side."""

        def on_plane(form: Expression) -> Region:
            assert isinstance(form, Form)
            if _plane(form) == plane:
                return EVERYTHING if side * leading_weight(form) > 0 else NOTHING
            return region_of(subspace.reduce(form, budget), False, budget)

        return mapped(region, on_plane)

    above, below = beside(1.0), beside(-1.0)
    differing = AnyOf((AllOf((above, complement(below))), AllOf((below, complement(above)))))
    return not is_empty(differing, budget)
