"""Chains, groups and logic, written out as single comparisons."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...geometry import AllOf, AnyOf, Expression, Form, curves
from ...geometry.algebra import check_range, is_constant
from ...geometry.factors import zero_set
from ..hypothesis import Expansion
from ..syntax.names import Names
from ..syntax.parser import Parser
from ..syntax.tokens import NAMING, Token, spelled
from ..syntax.tree import Node
from .arithmetic import Value
from .comparisons import Comparison, Condition, junction
from .values import NO_COMPARISON, OUT_OF_RANGE, Values

# What the sampler can integrate, and what two groups of that many coefficients expand to.
MAX_COEFFICIENTS = 200
MAX_CONSTRAINTS = 20_000
_OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_MISPLACED = (
    "An equality cannot stand inside 'or' or 'not'. Make it a hypothesis of its own, after a ';'."
)
_CURVED_EQUALITY = (
    "This equality cannot be tested: its solutions are curved, or are several that no one scale "
    "measures. Test an interval, as in abs(a*b) < 0.01, or single coefficients, as in a = 0; b = 0 "
    "for a*b = 0, and g = 0 for size(g) = 0."
)


class Reading(NamedTuple):
    """What a hypothesis says, and the fields of `Hypothesis` that tell how its text was read."""

    condition: Condition
    expansions: tuple[Expansion, ...]
    compared_with_one: tuple[str, ...]
    as_ratios: str
    only_sized: tuple[int, ...]


def read(tokens: Sequence[Token], text: str, names: Names) -> Reading:
    """Return the meaning of one hypothesis, whose `tokens` point into `text`."""
    words = [token for token in tokens if token.kind != "absolute"]
    tree = Parser(words, text, tokens[-1].end).tree()
    values = Values(words, text, names, absolute=len(words) < len(tokens))
    writer = _Writer(values)
    condition = writer.condition(tree)
    if (used := len(values.named | values.sized)) > MAX_COEFFICIENTS:
        message = f"A hypothesis may use {MAX_COEFFICIENTS} coefficients; this one has {used}."
        raise values.fault(message, 0, len(words))
    bare = writer.compared_with_one if len(words) == len(tokens) else {}
    return Reading(
        condition,
        tuple(values.expansions.values()),
        tuple(dict.fromkeys([token.text for token in bare])),
        spelled(words, "exp", bare) if bare else "",
        tuple(sorted(values.sized - values.named)),
    )


class _Writer:
    """Writes out the conditions of one hypothesis, and counts its constraints."""

    def __init__(self, values: Values) -> None:
        self.compared_with_one: dict[Token, None] = {}
        self._values = values
        self._constraints = 0

    def condition(self, node: Node, is_negated: bool = False, is_needed: bool = True) -> Condition:
        """Return what a node says; `is_needed` tells that it is outside every 'or' and 'not'."""
        kind, parts = node.kind, []
        if kind == "chain":
            parts = self._chain(node, is_negated, is_needed)
        elif kind in ("increasing", "decreasing"):
            parts = self._trend(node, is_negated)
        elif kind in ("open", "not", "and", "or"):
            is_negated ^= kind == "not" and len(node.operators) % 2 == 1
            for part in node.parts:
                parts.append(
                    self.condition(part, is_negated, is_needed and kind in ("open", "and"))
                )
        else:
            raise self._values.fault(NO_COMPARISON, node.first, node.stop)
        return junction(AnyOf if (kind == "or") != is_negated else AllOf, parts)

    def _chain(self, node: Node, is_negated: bool, is_needed: bool) -> list[Condition]:
        groups = list(map(self._values.of, node.parts))
        self._require_coefficient(node)
        found: list[Condition] = []
        for index, operator in enumerate(node.operators):
            left, right = node.parts[index : index + 2]
            symbol = "=" if operator.text == "==" else operator.text
            if symbol == "=" and not is_needed:
                raise self._values.fault(_MISPLACED, left.stop, right.first)
            symbol = _OPPOSITE[symbol] if is_negated else symbol
            span = Node("chain", left.first, right.stop)
            found += self._compared(groups[index], symbol, groups[index + 1], span)
        firsts = [group[0].expression for group in groups]
        ends = [each.constant for each in firsts if isinstance(each, Form) and is_constant(each)]
        if 1 in ends or (ends and 0 < min(ends) < 1 < max(ends)):
            self._note_bare(node)
        return found

    def _note_bare(self, chain: Node) -> None:
        """Remember the coefficients of a chain with a 1, or around 1, if it has no arithmetic."""
        tokens = self._values.tokens[chain.first : chain.stop]
        if not any(token.kind in ("function", "bar", "sign", "times", "power") for token in tokens):
            names = self._values.names
            for token in (token for token in tokens if token.kind in NAMING):
                own = [token.position, *map(names.positions.get, token.group.members)]
                if names.vocabulary.not_logs.isdisjoint(own):
                    self.compared_with_one[token] = None

    def _trend(self, node: Node, is_negated: bool) -> list[Condition]:
        (argument,) = node.parts
        values: list[Value] = []
        for item in argument.parts if argument.kind == "and" else [argument]:
            members = self._values.of(item, in_order=True)
            if item.kind == "open" and item is not argument and members[1:]:
                message = "It is unclear whether these are in order too. Write a < (b, c) < d."
                raise self._values.fault(message, item.first, item.stop)
            # The number in increasing(0, g) is the reference level that g brings itself.
            first = members[0].expression
            is_repeated = values and values[-1].expression == first and not first.coefficients()
            values += members[1:] if is_repeated else members
        self._require_coefficient(node)
        if len(values) < 2:
            message = f"{node.kind}() needs two or more values, as in {node.kind}(0, a)."
            raise self._values.fault(message, node.first, node.stop)
        symbol = "<" if node.kind == "increasing" else ">"
        short, long = self._values.spelled(node), f" {symbol} ".join(each.text for each in values)
        self._values.expansions[short] = Expansion(short, (long,))
        symbol = _OPPOSITE[symbol] if is_negated else symbol
        return [
            comparison
            for left, right in itertools.pairwise(values)
            for comparison in self._compared([left], symbol, [right], node)
        ]

    def _require_coefficient(self, node: Node) -> None:
        for token in self._values.tokens[node.first : node.stop]:
            if token.kind in NAMING:
                return
        message = f"This names no coefficient. {self._values.names.listed}"
        raise self._values.fault(message, node.first, node.stop)

    def _compared(
        self, left: list[Value], symbol: str, right: list[Value], node: Node
    ) -> list[Comparison]:
        """Return the comparison of each value on the left with each on the right."""
        values = self._values
        self._constraints += len(left) * len(right)
        if self._constraints > MAX_CONSTRAINTS:
            message = f"A hypothesis may have {MAX_CONSTRAINTS:,} constraints; this one has more."
            raise values.fault(message, node.first, node.stop)
        values.count(left, len(right), node)
        values.count(right, len(left), node)
        relation, is_less = symbol.replace("<", ">"), symbol[0] == "<"
        start, end = values.tokens[node.first].start, values.tokens[node.stop - 1].end
        found = []
        try:
            for one, other in itertools.product(left, right):
                values.require_rival_sizes(one, other, node)
                larger, smaller = (other, one) if is_less else (one, other)
                form = curves.total((larger.expression, smaller.expression.scaled(-1.0)))
                text = f"{one.text} {symbol} {other.text}"
                divisors: Sequence[Expression] = ()
                if isinstance(form, Form):
                    if form.absolute:
                        check_range(form)
                elif relation == "=":
                    if (solution := zero_set(form)) is None:
                        raise values.fault(_CURVED_EQUALITY, node.first, node.stop)
                    form, divisors = solution
                found.append(Comparison(form, relation, text, start, end))
                for divisor in divisors:  # An equality of ratios needs them not to be zero.
                    found.append(Comparison(curves.absolute_value(divisor), ">", text, start, end))
        except OverflowError:
            raise values.fault(OUT_OF_RANGE, node.first, node.stop) from None
        return found
