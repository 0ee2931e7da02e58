"""Constraints as a graph: each says that one quantity exceeds another.

A quantity is a number, a coefficient, an absolute value or any longer sum. What follows from the
graph is always true; where the quantities vary independently, nothing else follows.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Hashable
from typing import TypeAlias

from .algebra import occurrences, tidy
from .form import Form

Edge: TypeAlias = tuple[int, int]
_NO_NODES: frozenset[int] = frozenset()


class OrderGraph:
    """What is known of the quantities: which exceed which, and the bounds of each.

    Attributes
    ----------
    above, below : list of frozenset
        For each quantity, by its number, those that are known to be larger, and smaller.
    is_complete : bool
        Whether the quantities vary independently, so that the graph shows all that follows.
    """

    def __init__(self) -> None:
        self.above: list[frozenset[int]] = []
        self.below: list[frozenset[int]] = []
        self.is_complete = True
        self._low: list[float] = []
        self._high: list[float] = []
        self._nodes: dict[Hashable, int] = {}
        self._numbers: dict[float, int] = {}
        self._used: set[int] = set()

    def edge(self, form: Form) -> Edge:
        """Return the larger and the smaller quantity of ``form > 0``."""
        terms = form.linear + form.absolute
        if not terms:
            return self._number(form.constant), self._number(0.0)
        key, weight = terms[0]
        if len(terms) == 2 and not form.constant and weight == -terms[1][1]:
            first, second = self._term(key), self._term(terms[1][0])
        else:
            first = self._term(key) if len(terms) == 1 else self._sum(form, weight)
            bound = -form.constant / weight
            second = self._number(bound if abs(weight) == 1 else tidy(bound))
        return (first, second) if weight > 0 else (second, first)

    def _new_node(self, low: float, high: float) -> int:
        self._low.append(low)
        self._high.append(high)
        self.above.append(_NO_NODES)
        self.below.append(_NO_NODES)
        return len(self._low) - 1

    def _number(self, value: float) -> int:
        if value not in self._numbers:
            self._numbers[value] = self._new_node(value, value)
        return self._numbers[value]

    def _term(self, key: int | Form) -> int:
        """Return the node of a coefficient, or of the absolute value of a form."""
        node = self._nodes.get(key)
        if node is not None:
            return node
        if isinstance(key, Form):
            return self._quantity(key, occurrences(key), 0.0, is_nested=bool(key.absolute))
        return self._quantity(key, [key], -math.inf, is_nested=False)

    def _sum(self, form: Form, scale: float) -> int:
        key = tuple([(term, tidy(weight / scale)) for term, weight in form.linear + form.absolute])
        if key in self._nodes:
            return self._nodes[key]
        is_positive = not form.linear and all(weight > 0 for _, weight in key)
        is_nested = any(inner.absolute for inner, _ in form.absolute)
        return self._quantity(key, occurrences(form), 0.0 if is_positive else -math.inf, is_nested)

    def _quantity(self, key: Hashable, coefficients: list[int], low: float, is_nested: bool) -> int:
        expected = len(self._used) + len(coefficients)
        self._used.update(coefficients)
        if is_nested or len(self._used) < expected:
            self.is_complete = False
        node = self._nodes[key] = self._new_node(low, math.inf)
        return node

    def branch(self) -> OrderGraph:
        """Return a copy that can take further edges between the same quantities."""
        other = copy.copy(self)
        other.above, other.below = self.above[:], self.below[:]
        other._low, other._high = self._low[:], self._high[:]
        return other

    def decide(self, upper: int, lower: int) -> bool | None:
        """Tell whether `upper` exceeds `lower`; None if that is still open."""
        if upper in self.below[lower] or self._low[lower] >= self._high[upper]:
            return False
        if lower in self.below[upper] or self._low[upper] >= self._high[lower]:
            return True
        return None

    def add(self, upper: int, lower: int) -> None:
        """Record an edge that does not contradict the others, with all that follows from it."""
        above, below, low, high = self.above, self.below, self._low, self._high
        uppers, lowers = above[upper] | {upper}, below[lower] | {lower}
        if low[upper] < high[upper] and low[lower] < high[lower]:
            for node in uppers - above[lower]:
                below[node] |= lowers
            for node in lowers:
                if upper not in above[node]:
                    above[node] |= uppers
        if low[lower] > low[upper]:
            for node in uppers:
                low[node] = max(low[node], low[lower])
        if high[upper] < high[lower]:
            for node in lowers:
                high[node] = min(high[node], high[upper])

    def is_implied(self, upper: int, lower: int) -> bool:
        """Tell whether a recorded edge follows from the others."""
        low, high = self._low, self._high
        if low[lower] == high[lower]:
            bound = low[lower]
            return low[upper] > bound or any(low[node] >= bound for node in self.below[upper])
        if low[upper] == high[upper]:
            bound = high[upper]
            return high[lower] < bound or any(high[node] <= bound for node in self.above[lower])
        return low[upper] >= high[lower] or not self.below[upper].isdisjoint(self.above[lower])
