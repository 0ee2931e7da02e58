"""The solutions of linear equalities, in exact arithmetic.

Rounding would make a redundant equality look like a new one, or like a contradiction.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import TypeAlias

from ...geometry import Budget, Form
from ...geometry.algebra import absolute_value, in_range, rescaled, total

_Exact: TypeAlias = int | Fraction
# Weights by coefficient, with the constant at index -1.
_Row: TypeAlias = dict[int, _Exact]
_CONSTANT = -1
# A float holds 15 digits. One that needs nearly all was computed, perhaps as a simple fraction.
_PRECISION = 1e-15
_TYPED_DIGITS = 13
_LARGEST_DENOMINATOR = 10**6


class Subspace:
    """Independent linear `rows`, scaled as typed, solved for some of their coefficients."""

    def __init__(self, rows: tuple[Form, ...] = (), solved: dict[int, _Row] | None = None) -> None:
        self.rows = rows
        self._solved = solved or {}

    def key(self) -> Hashable:
        """Return a value that is equal for equal subspaces, whichever rows gave them."""
        return frozenset((index, frozenset(row.items())) for index, row in self._solved.items())

    def reduce(self, form: Form, budget: Budget) -> Form:
        """Return what the form equals on the subspace, in terms of the free coefficients."""
        if not self._solved:
            return form
        budget.spend(5 + len(form.linear))
        linear = Form(form.linear, (), form.constant)
        if any(index in self._solved for index, _ in form.linear):
            row = _substituted(_exact_terms(form), self._solved, budget)
            constant = row.pop(_CONSTANT, 0)
            terms = sorted([(index, in_range(float(weight))) for index, weight in row.items()])
            linear = Form(tuple(terms), (), in_range(float(constant)) if constant else 0.0)
        if not form.absolute:
            return linear
        budget.spend(10 * len(form.absolute))
        absolute = [
            rescaled(absolute_value(self.reduce(inner, budget)), weight)
            for inner, weight in form.absolute
        ]
        return total([linear, *absolute])

    def cut(self, form: Form, budget: Budget) -> Subspace:
        """Return the part on which a linear form, not yet constant, is zero."""
        row = _substituted(_exact_terms(form), self._solved, budget)
        # Always solving for the first coefficient gives the reduced echelon form, which is unique.
        pivot = min(row.keys() - {_CONSTANT})
        weight = row.pop(pivot)
        factor = -weight if abs(weight) == 1 else Fraction(-1) / weight
        solution = {pivot: {index: other * factor for index, other in row.items()}}
        solved = {
            index: _substituted(value.items(), solution, budget) if pivot in value else value
            for index, value in self._solved.items()
        }
        return Subspace((*self.rows, form), solved | solution)


def _substituted(
    terms: Iterable[tuple[int, _Exact]], solved: dict[int, _Row], budget: Budget
) -> _Row:
    result: _Row = {}
    for index, weight in terms:
        for other, factor in solved.get(index, {index: 1}).items():
            result[other] = value = result.get(other, 0) + weight * factor
            if not isinstance(value, int):
                budget.spend(3 + (value.denominator.bit_length() / 200) ** 2)
    budget.spend(2 + len(result) / 2)
    return {index: weight for index, weight in result.items() if weight}


def _exact_terms(form: Form) -> list[tuple[int, _Exact]]:
    return [(index, _exact(value)) for index, value in (*form.linear, (_CONSTANT, form.constant))]


def _exact(value: float) -> _Exact:
    """Return the decimal or the simple fraction that a float stands for."""
    if value.is_integer() and abs(value) < 1 / _PRECISION:
        return int(value)
    if float(f"{value:.{_TYPED_DIGITS}g}") != value:
        simple = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
        if abs(simple - value) <= _PRECISION * abs(value):
            return simple
    return Fraction(repr(value))
