"""Solving equalities, with one branch for each choice of signs under ``abs``."""

from __future__ import annotations

from collections.abc import Callable

from ...geometry import AllOf, Budget, Form, OutOfWork, Region, joined
from ...geometry.algebra import arguments, evident_sign, is_constant, rescaled, signed
from ...geometry.emptiness import is_empty
from .signs import MAX_BRANCHES, region_of
from .subspace import Subspace


def branches(
    equalities: list[Form], region_on: Callable[[Subspace], Region], budget: Budget
) -> list[tuple[Subspace, Region]]:
    """Return the subspaces that solve the equalities, each with the region that is left on it.

    `region_on` gives the region of the inequalities on a subspace.
    """
    found = _search(equalities, region_on, budget, with_kinks=False)
    if any(form.absolute for form in equalities) and all(is_empty(r, budget) for _, r in found):
        # Solutions may lie only where an argument of abs is zero, as in 2*abs(a) + abs(b) = a.
        return _search(equalities, region_on, budget, with_kinks=True)
    return found


def _search(
    equalities: list[Form],
    region_on: Callable[[Subspace], Region],
    budget: Budget,
    with_kinks: bool,
) -> list[tuple[Subspace, Region]]:
    found: list[tuple[Subspace, Region]] = []
    # Each entry: a subspace, the equalities still to solve, and forms that must not be negative.
    stack: list[tuple[Subspace, list[Form], list[Form]]] = [(Subspace(), equalities, [])]
    while stack:
        subspace, pending, signs = stack.pop()
        solved = _without_branching(subspace, pending, budget)
        if solved is None:
            continue
        subspace, pending = solved
        budget.spend(30)
        cell = [region_of(subspace.reduce(sign, budget), True, budget) for sign in signs]
        region = joined(AllOf, [region_on(subspace), *dict.fromkeys(cell)])
        if not pending:
            found.append((subspace, region))
            if len(found) > MAX_BRANCHES:
                raise OutOfWork
        elif not is_empty(region, budget):
            inner = arguments(pending[0])[0]
            if with_kinks:
                stack.append((subspace, [inner, *pending], signs))
            for sign in (-1.0, 1.0):
                rest = [signed(form, {inner: sign}) for form in pending]
                stack.append((subspace, rest, [*signs, inner.scaled(sign)]))
    return found


def _without_branching(
    subspace: Subspace, pending: list[Form], budget: Budget
) -> tuple[Subspace, list[Form]] | None:
    """Solve the equalities that need no choice of sign; return the rest, or None if they clash."""
    queue, waiting = pending[::-1], []
    must_revisit = False
    while queue:
        form = queue.pop()
        budget.spend(5 + 20 * len(form.absolute))
        rest = subspace.reduce(form, budget)
        if evident_sign(rest):
            if rest.constant:
                return None
            # Absolute values that sum to zero are each zero.
            queue += [rescaled(inner, weight) for inner, weight in rest.absolute[::-1]]
        elif rest.absolute:
            waiting.append(_with_known_signs(form, subspace, budget))
        else:
            row = _with_known_signs(form, subspace, budget)
            subspace = subspace.cut(rest if row.absolute else row, budget)
            must_revisit = bool(waiting)
        if must_revisit and not queue:
            # Last first, since a chain that ends in a number is solved from that end.
            queue, waiting, must_revisit = waiting, [], False
    return subspace, waiting


def _with_known_signs(form: Form, subspace: Subspace, budget: Budget) -> Form:
    """Return the form without the ``abs`` of any argument that is a number on the subspace."""
    reduced = {inner: subspace.reduce(inner, budget) for inner in arguments(form)}
    signs = {inner: evident_sign(rest) for inner, rest in reduced.items() if is_constant(rest)}
    return signed(form, signs) if signs else form
