"""Tokens to a tree, by recursive descent.

From the loosest binding to the tightest: ``or``; ``&``, ``and`` and the comma; ``not``;
comparisons; ``+`` and ``-``; ``*`` and ``/``; signs; powers; brackets and functions.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...errors import HypothesisError
from ..messages import fault
from .tokens import Token
from .tree import Node

# The level of each infix operator, and the kind of node that a level makes.
_LEVELS = {"or": 0, "and": 1, "comma": 1, "compare": 2, "sign": 3, "times": 4}
_KINDS = ("or", "and", "chain", "sum", "product")


class Parser:
    """Reads the tokens of one hypothesis; `text` is the string that they point into."""

    def __init__(self, tokens: Sequence[Token], text: str, end: int) -> None:
        self._text = text
        self._tokens = [*tokens, Token("end", "", end, end)]
        self._next = 0

    def tree(self, loosest: int = 0) -> Node:
        """Return what follows, as far as operators of the level `loosest` or tighter reach."""
        tokens, first = self._tokens, self._next
        node = self._prefixed("not") if loosest <= _LEVELS["compare"] else self._prefixed("sign")
        while (level := _LEVELS.get(tokens[self._next].kind, -1)) >= loosest:
            parts, operators = [node], []
            while _LEVELS.get(tokens[self._next].kind) == level:
                operators.append(tokens[self._next])
                self._next += 1
                parts.append(self.tree(level + 1))
            node = Node(_KINDS[level], first, self._next, parts, operators)
            if node.kind == "or":
                self._require_no_commas(parts)
        return node

    def _fault(self, message: str, token: Token) -> HypothesisError:
        return fault(message, self._text, token.start, token.end)

    def _require_no_commas(self, alternatives: Sequence[Node]) -> None:
        for token in (token for part in alternatives for token in part.operators):
            if token.kind == "comma":
                message = "A comma beside 'or' is ambiguous. Add parentheses, or write &."
                raise self._fault(message, token)

    def _prefixed(self, kind: str, is_exponent: bool = False) -> Node:
        """Read any number of ``not`` or of signs, and what they apply to."""
        first = self._next
        while self._tokens[self._next].kind == kind:
            self._next += 1
        operators = self._tokens[first : self._next]
        if kind == "not":
            node = self.tree(_LEVELS["compare"]) if operators else self._prefixed("sign")
        else:
            node = self._primary()
            if self._tokens[self._next].kind == "power":
                node = self._power(node, is_exponent)
        return Node(kind, first, self._next, [node], operators) if operators else node

    def _power(self, base: Node, is_exponent: bool) -> Node:
        operator = self._tokens[self._next]
        if is_exponent:
            raise self._fault("A power of a power is ambiguous. Add parentheses.", operator)
        self._next += 1
        exponent = self._prefixed("sign", is_exponent=True)
        return Node("power", base.first, self._next, [base, exponent], [operator])

    def _primary(self) -> Node:
        first = self._next
        token = self._tokens[first]
        self._next += 1
        if token.kind in ("name", "number", "group"):
            return Node(token.kind, first, self._next)
        if token.kind == "not":
            raise self._fault("'not' goes before a whole comparison, as in not (a > b).", token)
        if token.kind == "end":
            raise self._fault("A coefficient or a number is missing at the end.", token)
        inner = self.tree()
        self._next += 1  # The scanner has paired the brackets.
        kind = {"open": "open", "bar": "abs"}.get(token.kind, token.text[:-1])
        return Node(kind, first, self._next, [inner])
