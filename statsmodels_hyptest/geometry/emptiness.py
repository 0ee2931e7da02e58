"""Deciding whether a region is empty, by trying its alternatives against the graph of its order."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from .budget import Budget, OutOfWork
from .certificates import contradict
from .curves import Curve
from .form import Form
from .order_graph import OrderGraph
from .regions import AllOf, Region, leaves
from .relaxation import relaxed

# About a second and a half, the longest that a user should wait for a proof.
SEARCH_STEPS = 1_500_000


class _Literal(NamedTuple):
    upper: int
    lower: int
    form: Form


class _Clause(NamedTuple):
    needs_all: bool
    parts: list[_Node]


_Node: TypeAlias = _Literal | _Clause


def is_empty(region: Region, budget: Budget | None = None) -> bool:
    """Tell whether `region` is proven to have no interior; False if the work runs out first.

    No form inside a union may be zero on a whole range, as none in a compiled hypothesis is.
    """
    budget = budget or Budget(SEARCH_STEPS)
    try:
        if any(isinstance(leaf, Curve) for leaf in leaves(region)):
            region = relaxed(region, budget)
        return _search(region, budget)
    except (OutOfWork, OverflowError):
        return False


def _search(region: Region, budget: Budget) -> bool:
    root = OrderGraph()
    budget.spend(20)
    stack: list[tuple[OrderGraph, list[Form], list[_Node], bool]] = [
        (root, [], [_encoded(region, root, {}, budget)], True)
    ]
    while stack:
        # The costlier tests wait until a first guess has failed.
        order, facts, nodes, is_doubtful = stack.pop()
        choices = _propagate(order, facts, nodes, budget)
        if choices is None or (is_doubtful and _lacks_extreme(order, choices, budget)):
            continue
        needs_proof = not choices or (is_doubtful and order is not root)
        if needs_proof and not order.is_complete and contradict(facts, budget):
            continue
        if not choices:
            return False
        guess: _Node = min(choices, key=lambda choice: len(choice.parts))
        while isinstance(guess, _Clause):
            guess = guess.parts[0]
        opposite = _Literal(guess.lower, guess.upper, guess.form.scaled(-1.0))
        budget.spend(20 + (len(order.above) + len(facts)) / 20)
        stack.append((order.branch(), facts[:], [opposite, *choices], True))
        stack.append((order, facts, [guess, *choices], False))
    return True


def _encoded(
    region: Region, order: OrderGraph, seen: dict[Form, _Literal], budget: Budget
) -> _Node:
    assert not isinstance(region, Curve)
    if not isinstance(region, Form):
        budget.spend(2 * len(region.parts))
        parts = [_encoded(part, order, seen, budget) for part in region.parts]
        return _Clause(isinstance(region, AllOf), parts)
    literal = seen.get(region)
    if literal is None:
        budget.spend(2 * (len(region.linear) + len(region.absolute)))
        literal = seen[region] = _Literal(*order.edge(region), region)
    return literal


def _propagate(
    order: OrderGraph, facts: list[Form], nodes: list[_Node], budget: Budget
) -> list[_Clause] | None:
    """Record all that `nodes` force; return the choices left, or None on a contradiction."""
    while True:
        choices: list[_Clause] = []
        is_settled = True
        queue = nodes[::-1]
        while queue:
            node = queue.pop()
            if isinstance(node, _Clause) and node.needs_all:
                queue += node.parts[::-1]
                continue
            rest = _undecided(node, order, budget)
            if isinstance(rest, bool):
                if not rest:
                    return None
            elif isinstance(rest, _Literal):
                budget.spend(2 + len(order.above[rest.upper]) + len(order.below[rest.lower]))
                order.add(rest.upper, rest.lower)
                facts.append(rest.form)
                is_settled = not choices
            elif rest.needs_all:
                queue += rest.parts
            else:
                choices.append(rest)
        if is_settled:
            return choices
        # Going back and forth settles a ladder in either direction in one more pass.
        nodes = list(reversed(choices))


def _undecided(node: _Node, order: OrderGraph, budget: Budget) -> _Node | bool:
    """Return the truth of `node`, or the part of it that the order leaves open."""
    if isinstance(node, _Literal):
        truth = order.decide(node.upper, node.lower)
        return node if truth is None else truth
    budget.spend(1 + len(node.parts) / 2)
    parts = []
    for part in node.parts:
        rest = _undecided(part, order, budget)
        if not isinstance(rest, bool):
            parts.append(rest)
        elif rest != node.needs_all:
            return rest
    if len(parts) > 1:
        return _Clause(node.needs_all, parts)
    return parts[0] if parts else node.needs_all


def _lacks_extreme(order: OrderGraph, choices: list[_Clause], budget: Budget) -> bool:
    """Tell whether some set of quantities is left with no largest, or no smallest, member.

    Trying alternatives would take factorial time to find that one of k must be the largest.
    """
    edges = [
        [(part.upper, part.lower) for part in choice.parts if isinstance(part, _Literal)]
        for choice in choices
    ]
    plain = [
        each for each, choice in zip(edges, choices, strict=True) if len(each) == len(choice.parts)
    ]
    for side, beyond in ((1, order.above), (0, order.below)):
        # Each entry: a quantity, and rivals of which at least one lies beyond it.
        beaten = [
            (each[0][side], {edge[1 - side] for edge in each})
            for each in plain
            if all(edge[side] == each[0][side] for edge in each)
        ]
        if not beaten:
            continue
        members = {node for node, _ in beaten} | {node for node, far in enumerate(beyond) if far}
        while members:
            budget.spend(len(beaten) + len(members))
            left = {node for node, rivals in beaten if node in members and rivals <= members}
            left |= {node for node in members if not beyond[node].isdisjoint(members)}
            if left == members:
                return True
            members = left
    return False
