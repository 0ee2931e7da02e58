"""Curves whose sign is that of a product of forms, so that their regions are polyhedral.

``a/b - 2`` has the sign of ``(a - 2*b) * b``, ``exp(a) - 2`` that of ``a - log(2)``, and
``a**2 - b**2`` that of ``abs(a) - abs(b)``. They are found by taking out what all terms of a sum
share, which also clears denominators, and by taking a root or the log of both of two terms.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from . import curves
from .algebra import evident_sign, in_range, is_constant, leading_weight, number, rescaled, tidy
from .curves import Curve, Expression, Operation
from .form import Form
from .regions import NOTHING, AllOf, AnyOf, Region, joined

# The power of each base in a product.
_Powers: TypeAlias = dict[Expression, float]
# Clearing denominators multiplies every term by every other's, so long sums are left as they are.
_MOST_TERMS = 12
# Each step takes out one layer of fractions, and no one writes more than a few.
_MOST_STEPS = 4


class SignFactor(NamedTuple):
    """A factor of a sign; the product is undefined where a divisor is zero."""

    expression: Expression
    is_divisor: bool = False


def factors(expression: Expression, steps: int = _MOST_STEPS) -> list[SignFactor]:
    """Return factors whose product has the sign of the expression; curves do not factor further."""
    if isinstance(expression, Form) or not steps or len(expression.terms) > _MOST_TERMS:
        return [SignFactor(expression)]
    terms = _monomials(expression)
    term, weight = expression.terms[0]
    if terms == [(weight, {curves.alone(term): 1.0})]:
        return [SignFactor(number(weight) if term.function == "exp" else expression)]
    bases = dict.fromkeys(base for _, powers in terms for base in powers)
    least = {base: min(powers.get(base, 0.0) for _, powers in terms) for base in bases}
    if shared := {base: power for base, power in least.items() if power}:
        rest = curves.total(_divided(*each, shared) for each in terms)
        taken = [each for pair in shared.items() for each in _of_power(*pair, steps - 1)]
        return [*factors(rest, steps - 1), *taken]
    balanced = _balanced(*terms) if len(terms) == 2 else None
    return [SignFactor(expression)] if balanced is None else factors(balanced, steps - 1)


def zero_set(curve: Curve) -> tuple[Form, list[Expression]] | None:
    """Return the one form that is zero where the curve is, if there is one, and the divisors."""
    found = factors(curve)
    zeros = [each for each, is_divisor in found if not (is_divisor or _is_never_zero(each))]
    form = zeros[0] if zeros else number(1.0)
    if len(set(zeros)) > 1 or isinstance(form, Curve):
        return None
    return form, [each for each, is_divisor in found if is_divisor]


def where_positive(signs: Sequence[tuple[Region, Region]]) -> Region:
    """Return where a product is positive, from where each factor is positive and negative."""
    options = [
        [(region, sign) for region, sign in zip(pair, (1, -1), strict=True) if region != NOTHING]
        for pair in signs
    ]
    cells = [
        joined(AllOf, [region for region, _ in choice])
        for choice in itertools.product(*options)
        if math.prod([sign for _, sign in choice]) > 0
    ]
    return joined(AnyOf, cells)


def _is_never_zero(expression: Expression) -> bool:
    if isinstance(expression, Form):
        return bool(evident_sign(expression) and expression.constant)
    low, high = curves.bounds(expression)
    return low > 0 or high < 0


def _monomials(curve: Curve) -> list[tuple[float, _Powers]]:
    """Return the terms of a sum, each as a weight and a product of powers."""
    found: list[tuple[float, _Powers]] = []
    for term, weight in curve.terms:
        powers: _Powers = {}
        for base, power in _bases(curves.alone(term), 1.0, is_absolute=False):
            powers[base] = powers.get(base, 0.0) + power
        found.append((weight, {base: power for base, power in powers.items() if power}))
    if not is_constant(curve.form):
        weight = leading_weight(curve.form)
        found.append((weight, {rescaled(curve.form, 1.0, weight): 1.0}))
    elif curve.form.constant:
        found.append((curve.form.constant, {}))
    return found


def _bases(base: Expression, power: float, is_absolute: bool) -> Iterator[tuple[Expression, float]]:
    """Yield the factors of a power, with ``abs`` moved from a product onto each of them."""
    term = _lone_term(base)
    if term and term.function == "abs":
        yield from _bases(term.operands[0], power, True)
    elif term and term.function == "product":
        for operand, own in zip(term.operands, term.powers, strict=True):
            yield from _bases(operand, own * power, is_absolute or not power.is_integer())
    else:
        yield (curves.absolute_value(base) if is_absolute else base), power


def _lone_term(expression: Expression) -> Operation | None:
    """Return the term, if the expression is nothing but one with a weight of 1."""
    if isinstance(expression, Form) or expression.form != Form() or expression.terms[1:]:
        return None
    term, weight = expression.terms[0]
    return term if weight == 1 else None


def _exponent(base: Expression) -> Expression | None:
    term = _lone_term(base)
    return term.operands[0] if term and term.function == "exp" else None


def _divided(weight: float, powers: _Powers, shared: _Powers) -> Expression:
    """Return a term of a sum, divided by what all its terms share."""
    left = {base: powers.get(base, 0.0) - shared.get(base, 0.0) for base in powers | shared}
    parts = [(base, power) for base, power in left.items() if power]
    return curves.rescaled(_product(parts), weight)


def _product(parts: Sequence[tuple[Expression, float]]) -> Expression:
    raised = [base if p == 1 else curves.power(base, number(p)) for base, p in parts]
    if len(raised) > 1:
        return curves.product(raised)
    return raised[0] if raised else number(1.0)


def _of_power(base: Expression, power: float, steps: int) -> list[SignFactor]:
    return [
        SignFactor(each if power % 2 == 1 else curves.absolute_value(each), is_divisor or power < 0)
        for each, is_divisor in factors(base, steps)
    ]


def _balanced(first: tuple[float, _Powers], second: tuple[float, _Powers]) -> Expression | None:
    """Return the difference of the logs, or of the roots, of two terms of opposite sign."""
    if (first[0] > 0) == (second[0] > 0):
        return None
    (above, upper), (below, lower) = (first, second) if first[0] > 0 else (second, first)
    signed_powers = [*upper.items(), *[(base, -power) for base, power in lower.items()]]
    logs = [
        curves.rescaled(exponent, power)
        for base, power in signed_powers
        if (exponent := _exponent(base)) is not None
    ]
    if len(logs) == len(signed_powers):
        return curves.total([*logs, number(-math.log(tidy(-below / above)) + 0.0)])
    power, *others = {*upper.values(), *lower.values()}
    if others or power == 1:
        return None
    root = curves.absolute_value if power % 2 != 1 else lambda base: base
    larger, smaller = (_product([(root(base), 1.0) for base in each]) for each in (upper, lower))
    # A number takes the whole scale, so that (a - b)**2 < 4 is abs(a - b) < 2.
    scale = above if upper else -below
    roots = [in_range(tidy((each / scale) ** (1 / power))) for each in (above, -below)]
    return curves.total([curves.rescaled(larger, roots[0]), curves.rescaled(smaller, -roots[1])])
