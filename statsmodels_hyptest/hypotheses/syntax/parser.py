"""Tokens to a tree, by recursive descent; arithmetic is worked out on the way.

From the loosest binding to the tightest: ``or``; ``&``, ``and`` and the comma; ``not``;
comparisons; ``+`` and ``-``; ``*`` and ``/``; signs; brackets.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from ...errors import HypothesisError
from ...geometry import AllOf, AnyOf, Form
from ...geometry.algebra import (
    LARGEST,
    absolute_value,
    in_range,
    is_constant,
    number,
    rescaled,
    total,
)
from ..messages import fault
from .tokens import Token
from .tree import Comparison, Junction, Tree, junction

# What the sampler can integrate, and what two groups of that many coefficients expand to.
MAX_COEFFICIENTS = 200
MAX_CONSTRAINTS = 20_000
MAX_TERMS = 500_000
OUT_OF_RANGE = (
    f"A number here is, or works out to be, beyond {LARGEST:g} or below {1 / LARGEST:g} in size. "
    "Rescale the variables."
)
_OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


class _Value(NamedTuple):
    form: Form
    text: str
    terms: int = 1


# A lone value is a group of one.
_Group: TypeAlias = list[_Value]
_Node: TypeAlias = _Group | Comparison | Junction


class Parser:
    """Reads the tokens of one hypothesis; `text` is the string that they point into."""

    def __init__(self, tokens: list[Token], text: str) -> None:
        self._text = text
        self._tokens = [token for token in tokens if token.kind != "absolute"]
        self._all_absolute = len(self._tokens) < len(tokens)
        self._tokens.append(Token("end", "", tokens[-1].end, tokens[-1].end))
        self._next = 0
        self._negations = 0
        self._constraints = 0
        self._terms = 0
        self._equalities: list[Token] = []
        self._commas: list[Token] = []

    def tree(self) -> Tree:
        """Return the hypothesis as a tree."""
        used = len({token.position for token in self._tokens if token.kind == "name"})
        if used > MAX_COEFFICIENTS:
            message = f"A hypothesis may use {MAX_COEFFICIENTS} coefficients; this one has {used}."
            raise self._fault(message, 0, len(self._tokens) - 1)
        try:
            return self._as_tree(self._alternatives(), 0)
        except OverflowError:
            raise self._fault(OUT_OF_RANGE, self._next - 1) from None

    def _fault(self, message: str, first: int, stop: int | None = None) -> HypothesisError:
        """Return an error about the tokens from `first` to `stop`, by default all read so far."""
        last = max(first, (stop or self._next) - 1)
        return fault(message, self._text, self._tokens[first].start, self._tokens[last].end)

    def _take(self, kind: str) -> Token | None:
        token = self._tokens[self._next]
        if token.kind != kind:
            return None
        self._next += 1
        return token

    def _as_tree(self, node: _Node, first: int, stop: int | None = None) -> Tree:
        if isinstance(node, list):
            raise self._fault(
                "A comparison is missing: compare this using >, < or =, as in a > 0. To compare "
                "with several values, write a > (b, c), or a > b or a > c.",
                first,
                stop,
            )
        return node

    def _as_group(self, node: _Node, first: int) -> _Group:
        if not isinstance(node, list):
            message = "A comparison cannot be used as a value. Join comparisons with & or 'or'."
            raise self._fault(message, first)
        return node

    def _joined(self, kind: type[AllOf | AnyOf], parts: list[Tree]) -> Tree:
        if self._negations % 2:
            kind = AnyOf if kind is AllOf else AllOf
        return junction(kind, parts)

    def _alternatives(self) -> _Node:
        first, equalities, commas = self._next, len(self._equalities), len(self._commas)
        node = self._conditions()
        if self._tokens[self._next].kind == "or":
            parts = [self._as_tree(node, first)]
            while self._take("or"):
                first = self._next
                parts.append(self._as_tree(self._conditions(), first))
            if self._equalities[equalities:]:
                raise self._misplaced(self._equalities[equalities])
            for comma in self._commas[commas:]:
                message = "A comma beside 'or' is ambiguous. Add parentheses, or write &."
                raise fault(message, self._text, comma.start, comma.end)
            node = self._joined(AnyOf, parts)
        del self._commas[commas:]
        return node

    def _misplaced(self, equality: Token) -> HypothesisError:
        return fault(
            "An equality cannot stand inside 'or' or 'not'. Make it a hypothesis of its own, "
            "after a ';'.",
            self._text,
            equality.start,
            equality.end,
        )

    def _conditions(self) -> _Node:
        items = [(self._next, self._negation(), self._next)]
        while (token := self._tokens[self._next]).kind in ("and", "comma"):
            if token.kind == "comma":
                self._commas.append(token)
            self._next += 1
            items.append((self._next, self._negation(), self._next))
        if len(items) == 1:
            return items[0][1]
        groups = [node for _, node, _ in items if isinstance(node, list)]
        if len(groups) == len(items):
            return [value for group in groups for value in group]
        return self._joined(
            AllOf, [self._as_tree(node, first, stop) for first, node, stop in items]
        )

    def _negation(self) -> _Node:
        outer = self._negations
        while self._take("not"):
            self._negations += 1
        first = self._next
        node = self._chain()
        if self._negations > outer:
            self._negations = outer
            return self._as_tree(node, first)
        return node

    def _chain(self) -> _Node:
        first = begin = self._next
        node = self._sum()
        parts: list[Tree] = []
        while operator := self._take("compare"):
            left, middle = self._as_group(node, first), self._next
            node = self._as_group(self._sum(), middle)
            parts += self._compared(left, operator, node, first)
            first = middle
        if not parts:
            return node
        if not any(token.kind == "name" for token in self._tokens[begin : self._next]):
            message = "This names no coefficient. Use the names that the model's summary prints."
            raise self._fault(message, begin)
        return self._joined(AllOf, parts)

    def _compared(self, left: _Group, operator: Token, right: _Group, first: int) -> list[Tree]:
        self._constraints += len(left) * len(right)
        if self._constraints > MAX_CONSTRAINTS:
            message = f"A hypothesis may have {MAX_CONSTRAINTS:,} constraints; this one has more."
            raise self._fault(message, first)
        self._count_terms(left, len(right), first)
        self._count_terms(right, len(left), first)
        symbol = "=" if operator.text == "==" else operator.text
        if symbol == "=":
            if self._negations:
                raise self._misplaced(operator)
            self._equalities.append(operator)
        elif self._negations % 2:
            symbol = _OPPOSITE[symbol]
        relation, sign = symbol.replace("<", ">"), -1.0 if symbol[0] == "<" else 1.0
        start, end = self._tokens[first].start, self._tokens[self._next - 1].end
        lefts = [(rescaled(value.form, sign), value.text) for value in left]
        rights = [(rescaled(value.form, -sign), value.text) for value in right]
        return [
            Comparison(total((one, other)), relation, f"{text} {symbol} {other_text}", start, end)
            for one, text in lefts
            for other, other_text in rights
        ]

    def _count_terms(self, group: _Group, repeats: int, first: int) -> None:
        """Bound the work that groups multiply; lone values are bounded by the text's length."""
        if repeats > 1:
            self._terms += repeats * sum(value.terms for value in group)
            if self._terms > MAX_TERMS:
                message = f"The groups expand to more than {MAX_TERMS:,} terms. Use smaller ones."
                raise self._fault(message, first)

    def _sum(self) -> _Node:
        first = self._next
        node = self._product()
        if self._tokens[self._next].kind != "sign":
            return node
        operands, symbols = [self._as_group(node, first)], [""]
        while operator := self._take("sign"):
            start = self._next
            operands.append(self._as_group(self._product(), start))
            symbols.append(f" {operator.text} ")
        return [
            _combined(
                total(
                    rescaled(value.form, -1.0 if symbol == " - " else 1.0)
                    for value, symbol in zip(values, symbols, strict=True)
                ),
                values,
                symbols,
            )
            for values in self._members(operands, first)
        ]

    def _product(self) -> _Node:
        first = self._next
        node = self._signed()
        if self._tokens[self._next].kind != "times":
            return node
        operands, symbols = [self._as_group(node, first)], [""]
        while operator := self._take("times"):
            start = self._next
            operands.append(self._as_group(self._signed(), start))
            symbols.append(operator.text or "*")
        return [
            _combined(self._multiplied(values, symbols, first), values, symbols)
            for values in self._members(operands, first)
        ]

    def _multiplied(self, values: _Group, symbols: list[str], first: int) -> Form:
        variable, factor = None, number(1.0)
        for (form, _, _), symbol in zip(values, symbols, strict=True):
            if not is_constant(form):
                if variable or symbol == "/":
                    raise self._fault(
                        "A product or ratio of coefficients is not supported: multiply and divide "
                        "by numbers only, as in a > 2*b. An interaction goes by its printed "
                        "name, such as a:b.",
                        first,
                    )
                variable = form
            elif symbol != "/":
                factor = rescaled(factor, form.constant)
            elif form.constant:
                factor = rescaled(factor, 1.0, form.constant)
            else:
                raise self._fault("This divides by zero. Change the divisor.", first)
        return rescaled(variable, factor.constant) if variable else factor

    def _members(self, operands: list[_Group], first: int) -> list[_Group]:
        """Return the operands once for each member of the group among them."""
        sizes = [len(operand) for operand in operands if len(operand) > 1] or [1]
        if len(sizes) > 1:
            message = "Arithmetic between two groups is ambiguous. List the values in one group."
            raise self._fault(message, first)
        self._count_terms([operand[0] for operand in operands], sizes[0], first)
        return [[operand[i % len(operand)] for operand in operands] for i in range(sizes[0])]

    def _signed(self) -> _Node:
        first, sign = self._next, 1.0
        while operator := self._take("sign"):
            sign *= -1.0 if operator.text == "-" else 1.0
        has_sign = self._next > first
        node = self._primary()
        if not has_sign:
            return node
        return [
            _Value(rescaled(form, sign), "-" * (sign < 0) + text, terms)
            for form, text, terms in self._as_group(node, first)
        ]

    def _primary(self) -> _Node:
        first = self._next
        kind, text, _, _, position = self._tokens[first]
        self._next += 1
        if kind == "name":
            value = _Value(Form(((position, 1.0),)), text)
            return [_absolute(value) if self._all_absolute else value]
        if kind == "number":
            is_zero = not text.partition("e")[0].strip("0.")
            return [_Value(number(0.0 if is_zero else in_range(float(text))), text)]
        if kind == "not":
            raise self._fault("'not' goes before a whole comparison, as in not (a > b).", first)
        if kind == "end":
            raise self._fault("A coefficient or a number is missing at the end.", first)
        node = self._alternatives()
        self._next += 1  # The scanner has paired the brackets.
        if kind != "open":
            return [_absolute(value) for value in self._as_group(node, first)]
        if not isinstance(node, list):
            return node
        # Members of a group need their parentheses only as operands of further arithmetic.
        around = {self._tokens[first - 1].kind, self._tokens[self._next].kind}
        if around.isdisjoint(("sign", "times")):
            return node
        return [
            _Value(form, f"({text})" if terms > 1 else text, terms) for form, text, terms in node
        ]


def _absolute(value: _Value) -> _Value:
    return _Value(absolute_value(value.form), f"abs({value.text})", value.terms)


def _combined(form: Form, values: _Group, symbols: list[str]) -> _Value:
    text = "".join([symbol + value.text for value, symbol in zip(values, symbols, strict=True)])
    return _Value(form, text, sum(value.terms for value in values))
