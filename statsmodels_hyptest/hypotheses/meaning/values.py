"""The value of a tree, for each member of the groups in it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ...errors import HypothesisError, ModelError, shortened
from ...geometry import Budget, Curve, Expression, Form, OutOfWork, curves
from ...geometry.algebra import LARGEST, coefficient, in_range, number
from ..hypothesis import Expansion
from ..messages import fault
from ..syntax.names import Names
from ..syntax.numerals import ambiguous_numeral, numeral_names
from ..syntax.tokens import NAMING, Token, spelled
from ..syntax.tree import Node
from .arithmetic import Value, applied, bracketed, is_number, negated, size_of, why_undefined

# What groups may expand to within a second. A term in a curve takes as long as many in a form.
MAX_TERMS = 500_000
_COST_OF_CURVED_TERM = 25
# Each level of a curve takes up to twenty of the 1,000 frames that Python's stack allows.
MAX_CURVED_DEPTH = 20
OUT_OF_RANGE = (
    f"A number here is, or works out to be, beyond {LARGEST:g} or below {1 / LARGEST:g} in size. "
    "Rescale the variables."
)
NO_COMPARISON = (
    "A comparison is missing: compare this using >, < or =, as in a > 0. To compare with several "
    "values, write a > (b, c), or a > b or a > c."
)
_CONDITIONS = ("or", "not", "chain", "increasing", "decreasing")
_ARITHMETIC = ("sum", "product", "power", "sign")


class Values:
    """Works out the values in one hypothesis, whose `tokens` point into `text`."""

    def __init__(self, tokens: Sequence[Token], text: str, names: Names, absolute: bool) -> None:
        self.tokens = tokens
        self.expansions: dict[str, Expansion] = {}
        # The positions of the coefficients that are used outside size(), and through it.
        self.named: set[int] = set()
        self.sized: set[int] = set()
        self._sizes: dict[str, np.ndarray] = {}  # the matrix behind each, by its text
        self._text, self.names, self._is_absolute = text, names, absolute
        self._budget = Budget(MAX_TERMS)

    def fault(self, message: str, first: int, stop: int) -> HypothesisError:
        """Return an error about the tokens from `first` up to `stop`."""
        return fault(message, self._text, self.tokens[first].start, self.tokens[stop - 1].end)

    def spelled(self, node: Node) -> str:
        """Return the text of a node."""
        return spelled(self.tokens[node.first : node.stop])

    def count(self, group: Sequence[Value], repeats: int, node: Node) -> None:
        """Charge for using each value `repeats` times, and refuse what expands too far.

        Only groups and curves count, since the length of the text bounds all other work.
        """
        if repeats == 1 == len(group) and not group[0].depth:
            return
        costs = [
            each.terms * (_COST_OF_CURVED_TERM if each.depth else repeats > 1) for each in group
        ]
        try:
            self._budget.spend(repeats * sum(costs))
        except OutOfWork:
            raise self.fault(
                f"This expands to more than {MAX_TERMS:,} terms, counting {_COST_OF_CURVED_TERM} "
                "for each in a product, power or function. Use smaller groups and shorter sums.",
                node.first,
                node.stop,
            ) from None

    def of(self, node: Node, in_order: bool = False) -> list[Value]:
        """Return the value of each member of a group; a lone value is a group of one.

        With `in_order`, terms must have an order, and they include their reference level.
        """
        kind = node.kind
        if kind == "name":
            token = self.tokens[node.first]
            return [self._coefficient(token.position, token.text)]
        if kind == "group":
            return self._members(node, in_order)
        if kind == "size":
            return [self._size(node)]
        if kind in _CONDITIONS:
            if kind == "or" and (part := node.parts[0]).kind not in _CONDITIONS:
                raise self.fault(NO_COMPARISON, part.first, part.stop)
            message = "A comparison cannot be used as a value. Join comparisons with & or 'or'."
            raise self.fault(message, node.first, node.stop)
        # Brackets nest deep, so the recursion takes no frame beside this one.
        operands = list(map(self.of, node.parts, itertools.repeat(in_order and kind != "mean")))
        if kind in ("and", "open"):
            return [value for operand in operands for value in operand]
        try:
            if kind == "number":
                text = self.tokens[node.first].text
                is_zero = not text.partition("e")[0].strip("0.")
                return [Value(number(0.0 if is_zero else in_range(float(text))), text)]
            if kind == "mean":
                return [self._mean(node, operands[0])]
            return [self._applied(node, values) for values in self._aligned(node, operands)]
        except OverflowError:
            raise self.fault(OUT_OF_RANGE, node.first, node.stop) from None

    def _coefficient(self, position: int, text: str) -> Value:
        self.named.add(position)
        form = coefficient(position)
        if self._is_absolute:
            return Value(Form((), ((form, 1.0),)), f"abs({text})")
        return Value(form, text)

    def _members(self, node: Node, in_order: bool = False) -> list[Value]:
        token = self.tokens[node.first]
        members: Sequence[str | None] = token.group.members or [None]
        if in_order:
            try:
                members = self.names.terms.in_order(token.group)
            except HypothesisError as reason:
                raise self.fault(
                    f"{shortened(token.text)} has no order to follow: {reason}",
                    node.first,
                    node.stop,
                ) from None
        else:
            self._note(token)
        values = [
            Value(Form(), "0")
            if name is None
            else self._coefficient(self.names.positions[name], name)
            for name in members
        ]
        self.count(values, 2, node)
        return values

    def _note(self, token: Token) -> None:
        self.expansions[token.text] = Expansion(token.text, token.group.members or ("0",))

    def _size(self, node: Node) -> Value:
        contribution = self.names.vocabulary.contribution
        if contribution is None:
            raise self.fault(
                "size() needs the rows of a fitted model's design, and there are none here. Pass "
                "the fit itself, or compare abs() of standardized coefficients.",
                node.first,
                node.stop,
            )
        positions = []
        for index in range(node.first + 1, node.stop - 1):
            token = self.tokens[index]
            if token.kind == "name":
                positions.append(token.position)
            elif token.kind == "group":
                self._note(token)
                positions += [self.names.positions[name] for name in token.group.members]
            elif token.kind not in ("comma", "and", "open", "close"):
                message = "size() takes a term or a list of names, as in size(a, b)."
                raise self.fault(message, index, index + 1)
        value = Value(Form(), self.spelled(node), max(len(positions), 1), 1)
        self.count([value], 1 + len(positions) // _COST_OF_CURVED_TERM, node)
        try:
            whole = self.names.vocabulary.with_powers(positions) if positions else []
            if whole:
                self._sizes[value.text] = contribution(sorted(set(whole)))
            expression = size_of(self._sizes[value.text]) if whole else Form()
        except ModelError as error:
            raise ModelError(str(self.fault(str(error), node.first, node.stop))) from None
        except OverflowError:
            raise self.fault(OUT_OF_RANGE, node.first, node.stop) from None
        if len(whole) > len(positions):
            names = list(self.names.positions)
            long = f"size({', '.join(names[position] for position in whole)})"
            self.expansions[value.text] = Expansion(value.text, (long,))
        self.sized |= expression.coefficients()
        return value._replace(expression=expression)

    def require_rival_sizes(self, one: Value, other: Value, node: Node) -> None:
        """Refuse to compare a size with that of its own part, which can never exceed it."""
        for whole, part in (one.text, other.text), (other.text, one.text):
            if whole not in self._sizes or part not in self._sizes:
                return
            outer, inner = self._sizes[whole], self._sizes[part]
            used = outer.any(axis=0)
            if len(inner) >= len(outer) or inner[:, ~used].any():
                continue
            lengths = np.linalg.norm(outer[:, used], axis=0)
            outer, inner = outer[:, used] / lengths, inner[:, used] / lengths
            if np.linalg.eigvalsh(outer.T @ outer - inner.T @ inner)[0] > -1e-12:
                raise self.fault(
                    f"{shortened(whole)} takes in {shortened(part)}, so it is never smaller. To "
                    "compare single coefficients, use abs() with standardize=True.",
                    node.first,
                    node.stop,
                )

    def _mean(self, node: Node, members: list[Value]) -> Value:
        tokens = self.tokens[node.first : node.stop]
        named = {token for token in tokens if self._is_absolute and token.kind in NAMING}
        whole = curves.total([member.expression for member in members])
        mean = curves.rescaled(whole, 1.0, len(members))
        return self._combined(node, mean, spelled(tokens, "abs", named), members)

    def _aligned(self, node: Node, operands: list[list[Value]]) -> list[list[Value]]:
        """Return the operands once for each member of the group among them."""
        sizes = [len(operand) for operand in operands if len(operand) > 1] or [1]
        if node.kind == "product":
            self._check_product(node, operands)
        if node.kind in ("log", "ln") and operands[0][1:] and is_number(operands[0][-1].expression):
            message = "log() takes no base. For base 2, write log(x)/log(2)."
            raise self.fault(message, node.first, node.stop)
        if len(sizes) > 1:
            message = "Arithmetic between two groups is ambiguous. List the values in one group."
            raise self.fault(message, node.first, node.stop)
        for operand in operands:
            self.count(operand, sizes[0] // len(operand), node)
        if node.kind in _ARITHMETIC:
            operands = [
                list(map(bracketed, operand)) if part.kind == "open" else operand
                for part, operand in zip(node.parts, operands, strict=True)
            ]
        return [[operand[i % len(operand)] for operand in operands] for i in range(sizes[0])]

    def _check_product(self, node: Node, operands: list[list[Value]]) -> None:
        """Refuse ``a/2b``, and ``a*b`` where a formula would mean the interaction."""
        has_variable = False
        for index, operator in enumerate(node.operators):
            left, right = node.parts[index : index + 2]
            has_variable |= not is_number(operands[index][0].expression)
            if has_variable and not operator.text and node.operators[index - 1].text == "/":
                message = "It is unclear what this divides by. Add parentheses, as in a/(2*b)."
                raise self.fault(message, node.first, right.stop)
            if operator.text == "*" and left.kind in NAMING and right.kind in NAMING:
                one, other = shortened(self.spelled(left)), shortened(self.spelled(right))
                if ":" in self.names.characters and self.names.knows(f"{one}:{other}"):
                    raise self.fault(
                        f"{one}*{other} is ambiguous in a model with their interaction. Write "
                        f"{one}:{other} for it, or ({one})*({other}) for the product of the two "
                        "coefficients.",
                        left.first,
                        right.stop,
                    )

    def _applied(self, node: Node, values: list[Value]) -> Value:
        kind, first = node.kind, values[0]
        symbols = [operator.text or "*" for operator in node.operators]
        if kind == "sign":
            return negated(first) if symbols.count("-") % 2 else first
        try:
            return self._combined(node, *applied(kind, symbols, values), values)
        except curves.Undefined:
            message = why_undefined(kind, first)
            for column in self.names.matching(f"np.{kind}({first.text})"):
                message += f" For the column of that name, write {column}."
            raise self.fault(message, node.first, node.stop) from None

    def _combined(self, node: Node, result: Expression, text: str, values: list[Value]) -> Value:
        value = Value(result, text, sum([each.terms for each in values]))
        if isinstance(result, Curve):
            depth = max([each.depth for each in values])
            value = value._replace(depth=max(depth + (node.kind not in ("sum", "mean")), 1))
            self.count([value], 1, node)
            if value.depth > MAX_CURVED_DEPTH:
                message = f"Products, powers and functions nest more than {MAX_CURVED_DEPTH} deep."
                raise self.fault(f"{message} Write this more flatly.", node.first, node.stop)
            if numerals := numeral_names(self.tokens[node.first : node.stop]):
                raise ambiguous_numeral(numerals[0], self._text)
        return value
