"""Dropping the constraints that others imply."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from ...geometry import (
    EVERYTHING,
    NOTHING,
    AllOf,
    AnyOf,
    Budget,
    Expression,
    Form,
    OutOfWork,
    Region,
    complement,
    conjuncts,
    joined,
    leaves,
)
from ...geometry.certificates import are_independent
from ...geometry.emptiness import is_empty
from ...geometry.order_graph import Edge, OrderGraph

# What holds where some form is positive, and where it is negative.
_Cases = tuple[Sequence[Region], Sequence[Region]]


def simplified(region: Region, search: Budget, tidying: Budget) -> Region:
    """Return the same set without implied constraints: NOTHING or EVERYTHING if it is that.

    Every form in `region` must take both signs. `search` bounds the proof that the region is
    empty, and `tidying` the rest; past it, constraints are kept.
    """
    if isinstance(region, Expression) or not region.parts:
        return region
    parts, is_final = _reduced_by_order(conjuncts(region))
    with suppress(OutOfWork):
        plain = [part for part in parts if isinstance(part, Form)]
        is_final = is_final or (len(plain) == len(parts) and are_independent(plain, search))
    if is_final:
        return joined(AllOf, parts)
    parts = _with_shared_cases(parts)
    if is_empty(AllOf(tuple(parts)), search):
        return NOTHING
    if len(parts) == 1 and is_empty(complement(parts[0]), search):
        return EVERYTHING
    shorter = _without_implied(parts, [], tidying)
    # Dropping a constraint from one alternative widens it, so that it may now hold another.
    while len(conjuncts(shorter)) < len(leaves(shorter)) < len(leaves(region)):
        region, shorter = shorter, _without_implied(list(conjuncts(shorter)), [], tidying)
    return shorter


def _reduced_by_order(parts: list[Expression | AnyOf]) -> tuple[list[Region], bool]:
    """Return the parts that the graph does not imply, and whether nothing else can be implied."""
    order = OrderGraph()
    edges: dict[Edge, Form] = {}
    others: list[Region] = []
    for part in parts:
        if isinstance(part, Form):
            edges.setdefault(order.edge(part), part)
        else:
            others.append(part)
    needed = []
    for edge, form in edges.items():
        truth = order.decide(*edge)
        if truth is None:
            order.add(*edge)
            needed.append((edge, form))
        elif not truth:
            return [NOTHING], True
    kept: list[Region] = [form for edge, form in needed if not order.is_implied(*edge)]
    return kept + list(dict.fromkeys(others)), order.is_complete and not others


def _with_shared_cases(parts: list[Region]) -> list[Region]:
    """Join the unions that split on the sign of one form, as the bounds of a ratio do."""
    splits = [_split_on(part) for part in parts]
    counts = Counter(form for found in splits for form in found)
    kept: list[Region] = []
    sharing: defaultdict[Form, list[_Cases]] = defaultdict(list)
    for part, found in zip(parts, splits, strict=True):
        form = max(found, key=lambda each: (counts[each], each), default=None)
        if form is None or counts[form] == 1:
            kept.append(part)
        else:
            sharing[form].append(found[form])
    for unions in sharing.values():
        cases = [dict.fromkeys(chain(*case)) for case in zip(*unions, strict=True)]
        kept.append(joined(AnyOf, [joined(AllOf, case) for case in cases]))
    return kept


def _split_on(part: Region) -> dict[Form, _Cases]:
    """Return the forms whose sign tells two alternatives apart, with the conditions of each."""
    if not isinstance(part, AnyOf) or len(part.parts) != 2:
        return {}
    cases = [conjuncts(each) for each in part.parts]
    return {
        form: (one, other)
        for one, other in (cases, cases[::-1])
        for form in one
        if isinstance(form, Form) and form.scaled(-1.0) in other
    }


def _without_implied(parts: list[Region], given: list[Region], budget: Budget) -> Region:
    """Return a region that agrees with the intersection of `parts` wherever `given` holds."""
    parts = parts[:]
    for position in reversed(range(len(parts))):
        if budget.left <= 0:
            break
        others = given + parts[:position] + parts[position + 1 :]
        outside = complement(parts[position])
        if is_empty(AllOf((*others, outside)), budget):
            del parts[position]
        elif isinstance(outside, AllOf):
            inner, _ = _reduced_by_order(conjuncts(outside))
            parts[position] = complement(_without_implied(inner, others, budget))
    return joined(AllOf, parts)
