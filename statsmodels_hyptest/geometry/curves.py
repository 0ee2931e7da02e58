"""Nonlinear functions of the coefficients: the leaves of curved regions.

An *expression* is a `Form` or a `Curve`. The functions that build one keep it canonical, and
return a plain form wherever one will do. Posteriors and priors spread over all real numbers, so
an expression must be defined almost everywhere: a builder that cannot prove it raises `Undefined`.
Numbers out of range raise `OverflowError`, as they do for forms.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import algebra
from .curve_values import applied, value_of
from .form import Form

_T = TypeVar("_T")
# Enough points to meet a tie that holds for one in 32 choices of signs.
_PROBES = 1024
# Rounding ties a point now and then, where one term dwarfs the others, but not this share of them.
_TIED_SHARE = 0.02


class Undefined(ArithmeticError):
    """A log or a root of what can be negative, or a division by zero."""


class Operation(NamedTuple):
    """One of the functions "product", "exp", "log", "abs" and "norm" of its operands.

    A product raises each operand to its entry in `powers`. A norm is the root of a sum of squares.
    """

    function: str
    operands: tuple[Expression, ...]
    powers: tuple[float, ...] = ()


class Curve(NamedTuple):
    """The function ``form(x) + sum(w * term(x))``; as a region, where that is positive.

    Terms are sorted, merged and non-zero, so that equal terms of different curves are equal.
    """

    form: Form
    terms: tuple[tuple[Operation, float], ...]

    def scaled(self, factor: float) -> Curve:
        """Return the curve times a non-zero number."""
        terms = tuple([(term, weight * factor) for term, weight in self.terms])
        return Curve(self.form.scaled(factor), terms)

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        """Return the value at each point; `x` has the coefficients on its first axis."""
        return value_of(self, lambda form: form.evaluate(x), {})

    def coefficients(self) -> set[int]:
        """Return the positions of the coefficients that the curve uses."""
        return set().union(*(form.coefficients() for form in self.forms()))

    def forms(self) -> list[Form]:
        """Return every form in the curve."""
        operands = [operand for term, _ in self.terms for operand in term.operands]
        inner = ([each] if isinstance(each, Form) else each.forms() for each in operands)
        return [self.form, *(form for found in inner for form in found)]

    def mapped(self, change: Callable[[Form], Form]) -> Expression:
        """Return the curve with every form changed, as by renumbering or substitution."""
        parts: list[Expression] = [change(self.form)]
        for term, weight in self.terms:
            operands = [
                change(each) if isinstance(each, Form) else each.mapped(change)
                for each in term.operands
            ]
            if term.function == "product":
                rebuilt = _product(zip(operands, term.powers, strict=True))
            elif term.function == "norm":
                rebuilt = norm(operands)
            else:
                rebuilt = _UNARY[term.function](*operands)
            parts.append(rescaled(rebuilt, weight))
        return total(parts)


Expression: TypeAlias = Form | Curve


def alone(term: Operation, weight: float = 1.0) -> Curve:
    """Return the curve that has just one term."""
    return Curve(Form(), ((term, weight),))


def total(parts: Iterable[Expression]) -> Expression:
    """Return the sum of expressions."""
    forms: list[Form] = []
    weights: dict[Operation, float] = {}
    for part in parts:
        if isinstance(part, Form):
            forms.append(part)
            continue
        forms.append(part.form)
        for term, weight in part.terms:
            weights[term] = algebra.tidy(weights.get(term, 0.0) + weight, abs(weight))
    form = algebra.total(forms)
    terms = weights and [each for each in weights.items() if each[1]]
    return Curve(form, _in_order(terms)) if terms else form


def rescaled(expression: Expression, factor: float, divisor: float = 1.0) -> Expression:
    """Return ``expression * factor / divisor``."""
    if isinstance(expression, Form):
        return algebra.rescaled(expression, factor, divisor)
    if factor == 0:
        return Form()
    terms = [
        (term, algebra.in_range(algebra.tidy(weight * factor / divisor)))
        for term, weight in expression.terms
    ]
    return Curve(algebra.rescaled(expression.form, factor, divisor), tuple(terms))


def product(factors: Iterable[Expression]) -> Expression:
    """Return the product of expressions; a divisor is a factor to the power -1."""
    return _product((factor, 1.0) for factor in factors)


def power(base: Expression, exponent: Expression) -> Expression:
    """Return ``base ** exponent``."""
    if (value := _number(exponent)) is None:
        return exp(product([exponent, log(base)]))
    return _product([(base, value)])


def exp(expression: Expression) -> Expression:
    """Return ``exp(expression)``."""
    if (value := _number(expression)) is not None:
        return algebra.number(algebra.in_range(math.exp(value)))
    return alone(Operation("exp", (expression,)))


def log(expression: Expression) -> Expression:
    """Return the natural logarithm of an expression that is evidently positive."""
    low, high = bounds(expression)
    if low < 0 or high == 0:
        raise Undefined
    if low == high:
        return algebra.number(math.log(low))
    return alone(Operation("log", (expression,)))


def absolute_value(expression: Expression) -> Expression:
    """Return ``abs(expression)``."""
    if isinstance(expression, Form):
        return algebra.absolute_value(expression)
    low, high = bounds(expression)
    if low >= 0 or high <= 0:
        return expression if low >= 0 else expression.scaled(-1.0)
    weight = _leading_weight(expression)
    return alone(Operation("abs", (rescaled(expression, 1.0, weight),)), abs(weight))


def norm(components: Sequence[Expression]) -> Expression:
    """Return the root of the sum of squares of expressions."""
    varying = [each for each in components if _number(each) is None]
    rest = math.hypot(*[_number(each) or 0.0 for each in components])
    if rest or not varying:
        varying.append(algebra.number(rest))
    if len(varying) == 1:
        return absolute_value(varying[0])
    return alone(Operation("norm", tuple(varying)))


def bounds(expression: Expression | Operation) -> tuple[float, float]:
    """Return a lower and an upper bound, by interval arithmetic; either can be infinite."""
    if isinstance(expression, Form):
        linear, absolute, constant = expression
        low = -math.inf if linear or any(weight < 0 for _, weight in absolute) else constant
        return low, math.inf if linear or any(weight > 0 for _, weight in absolute) else constant
    if isinstance(expression, Curve):
        ends = [sorted(w * end for end in bounds(term)) for term, w in expression.terms]
        lows, highs = zip(bounds(expression.form), *ends, strict=True)
        return sum(lows), sum(highs)
    with np.errstate(all="ignore"):
        ranges = np.array([bounds(operand) for operand in expression.operands])
        sizes = np.sort(np.abs(ranges))
        sizes[(ranges[:, 0] < 0) & (ranges[:, 1] > 0), 0] = 0.0
        if expression.function == "product":
            return _product_bounds(ranges, sizes, np.array(expression.powers))
        low, high = applied(expression, sizes if expression.function in ("abs", "norm") else ranges)
    return float(low), float(high)


def degree(expression: Expression) -> float | None:
    """Return p if multiplying all coefficients by c > 0 multiplies the value by ``c ** p``."""
    form, terms = (expression, ()) if isinstance(expression, Form) else expression
    found = {degree(inner) for inner, _ in form.absolute}
    found |= {p for p, part in [(0, form.constant), (1, form.linear)] if part}
    for term, _ in terms:
        known = [p for p in map(degree, term.operands) if p is not None]
        if len(known) < len(term.operands):
            return None
        if term.function == "product":
            found.add(algebra.tidy(float(np.dot(known, term.powers)), 1.0))
        else:
            found.update(known if term.function in ("abs", "norm") else [*known, 0])
    return found.pop() if len(found) == 1 else None


def has_ties(curve: Curve) -> bool:
    """Tell, by trying points, whether terms cancel on a whole range, as in ``abs(a*b) - a*b``."""
    rng = np.random.default_rng(0)
    used = sorted(curve.coefficients())
    x = np.zeros((used[-1] + 1, _PROBES))
    x[used] = rng.standard_normal((len(used), _PROBES))
    size = sum(np.abs(alone(*each).evaluate(x)) for each in curve.terms)
    return bool(np.mean(np.abs(curve.evaluate(x)) < 1e-14 * size) > _TIED_SHARE)


def _product(factors: Iterable[tuple[Expression, float]]) -> Expression:
    """Return the product of powers, with numbers taken out and equal bases merged."""
    scale = 1.0
    powers: dict[Expression, float] = {}
    pending = list(factors)
    while pending:
        base, exponent = pending.pop()
        is_root = not exponent.is_integer()
        if (is_root and bounds(base)[0] < 0) or (exponent < 0 and base == Form()):
            raise Undefined
        if (value := _number(base)) is not None:
            if exponent:
                scale *= value and algebra.in_range(value**exponent)
            continue
        weight = abs(_leading_weight(base)) if is_root else _leading_weight(base)
        scale *= algebra.in_range(weight**exponent)
        base = rescaled(base, 1.0, weight)
        term = base.terms[0][0] if isinstance(base, Curve) else None
        if term and term.function == "product" and base == alone(term) and not is_root:
            pending += zip(term.operands, [exponent * each for each in term.powers], strict=True)
        else:
            powers[base] = algebra.tidy(powers.get(base, 0.0) + exponent, abs(exponent))
    kept = _in_order([each for each in powers.items() if each[1]])
    if not kept:
        return algebra.number(scale and algebra.in_range(algebra.tidy(scale)))
    bases, exponents = zip(*kept, strict=True)
    whole = bases[0] if exponents == (1,) else alone(Operation("product", bases, exponents))
    return rescaled(whole, scale)


def _product_bounds(
    ranges: np.ndarray, sizes: np.ndarray, powers: np.ndarray
) -> tuple[float, float]:
    """Bound a product of powers, given bounds on each base and on its absolute value."""
    least, most = np.sort(sizes ** powers[:, None]).prod(axis=0)
    least, most = float(np.nan_to_num(least)), float(np.nan_to_num(most, nan=np.inf, posinf=np.inf))
    odd = ranges[powers % 2 == 1]
    sign = np.prod((odd[:, 0] >= 0) * 1 - (odd[:, 1] <= 0))
    return (least, most) if sign > 0 else (-most, -least) if sign < 0 else (-most, most)


def _number(expression: Expression) -> float | None:
    if isinstance(expression, Form) and algebra.is_constant(expression):
        return expression.constant
    return None


def _leading_weight(expression: Expression) -> float:
    if isinstance(expression, Form):
        return algebra.leading_weight(expression)
    return expression.terms[0][1]


def _in_order(weighted: list[tuple[_T, float]]) -> tuple[tuple[_T, float], ...]:
    # Forms and curves cannot be compared with each other, but their texts can.
    return tuple(sorted(weighted, key=lambda each: repr(each[0])) if weighted[1:] else weighted)


_UNARY = {"exp": exp, "log": log, "abs": absolute_value}
