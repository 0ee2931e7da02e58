"""The region where one comparison holds.

With ``abs`` a comparison may always hold, never hold, or be a tie over a whole range, as
``abs(a) > a`` is for positive a. Everything downstream takes ties to have no mass, so such a
comparison is written out by signs.
"""

from __future__ import annotations

from ...geometry import EVERYTHING, NOTHING, AllOf, AnyOf, Budget, Form, OutOfWork, Region, joined
from ...geometry.algebra import arguments, evident_sign, occurrences, signed
from ...geometry.emptiness import is_empty

# Each case is an integral of its own. These are the signs of ten absolute values.
MAX_BRANCHES = 1024
# Sums of weights that differ by less may be equal but for rounding.
_ROUNDING = 1e-12


def region_of(form: Form, with_ties: bool, budget: Budget) -> Region:
    """Return where the form is positive, or also zero, in forms that each take both signs."""
    if not form.absolute:
        if form.linear:
            return form
        return EVERYTHING if form.constant > 0 or (with_ties and not form.constant) else NOTHING
    used = occurrences(form)
    if len(set(used)) == len(used) and not any(inner.absolute for inner, _ in form.absolute):
        sign = evident_sign(form)
        return form if not sign else EVERYTHING if sign > 0 else NOTHING
    if has_ties(form, budget):
        return joined(
            AnyOf,
            [
                joined(AllOf, [*cell, region_of(linear, with_ties, budget)])
                for cell, linear in _cells(form, budget)
            ],
        )
    if is_empty(form, budget):
        return NOTHING
    return EVERYTHING if is_empty(form.scaled(-1.0), budget) else form


def has_ties(form: Form, budget: Budget) -> bool:
    """Tell whether the form is zero on a set with an interior."""
    return _may_vanish(form) and any(
        linear == Form() for _, linear in _cells(form, budget, only_ties=True)
    )


def _may_vanish(form: Form) -> bool:
    """Tell whether some choice of signs might cancel every weight and the constant."""
    contributions: dict[int, list[float]] = {}
    pending = [(form, 1.0)]
    while pending:
        part, scale = pending.pop()
        for index, weight in (*part.linear, (-1, part.constant)):
            contributions.setdefault(index, []).append(abs(weight) * scale)
        pending += [(inner, abs(weight) * scale) for inner, weight in part.absolute]
    return all(2 * max(sizes) <= sum(sizes) * (1 + _ROUNDING) for sizes in contributions.values())


def _cells(form: Form, budget: Budget, only_ties: bool = False) -> list[tuple[list[Form], Form]]:
    """Return each range on which the form is linear, and what it equals there."""
    cells = []
    pending: list[tuple[list[Form], Form]] = [([], form)]
    while pending:
        cell, rest = pending.pop()
        budget.spend(20 + 10 * len(occurrences(rest)))
        if (only_ties and not _may_vanish(rest)) or is_empty(AllOf(tuple(cell)), budget):
            continue
        if not rest.absolute:
            cells.append((cell, rest))
            if len(cells) > MAX_BRANCHES:
                raise OutOfWork
            continue
        inner = arguments(rest)[0]
        for sign in (-1.0, 1.0):
            pending.append(([*cell, inner.scaled(sign)], signed(rest, {inner: sign})))
    return cells
