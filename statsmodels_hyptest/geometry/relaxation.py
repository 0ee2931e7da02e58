"""Curves as forms in further variables, so that proofs about polyhedra apply to them.

Each distinct term of a curve becomes a variable that is tied to the coefficients only by its
bounds and by its sign. That can only enlarge a region, so what is empty then was empty before.
"""

from __future__ import annotations

import math

from . import curves
from .algebra import absolute_value, coefficient, rescaled, total
from .budget import Budget
from .curves import Expression, Operation
from .factors import factors, where_positive
from .form import Form
from .regions import AllOf, Region, joined, mapped

# Past the position of any coefficient.
_FIRST_VARIABLE = 10**9
# A sign is tied to its factors by a case for each choice of theirs.
_MOST_FACTORS = 4
# What a term's bounds and factors take, for each form in it.
_STEPS_PER_FORM = 40


def relaxed(region: Region, budget: Budget) -> Region:
    """Return a region without curves that is empty only if `region` is."""
    variables: dict[Operation, Form] = {}
    facts: list[Region] = []

    def as_form(expression: Expression) -> Form:
        if isinstance(expression, Form):
            return expression
        budget.spend(_STEPS_PER_FORM * len(expression.forms()))
        return total([expression.form, *[rescaled(of_term(t), w) for t, w in expression.terms]])

    def of_term(term: Operation) -> Form:
        if term.function == "abs":
            return absolute_value(as_form(term.operands[0]))
        if term not in variables:
            variables[term] = coefficient(_FIRST_VARIABLE + len(variables))
            facts.extend(_facts(term, variables[term]))
        return variables[term]

    return joined(AllOf, [mapped(region, as_form), *facts])


def _facts(term: Operation, variable: Form) -> list[Region]:
    """Return what holds almost everywhere of the variable that stands for a term."""
    low, high = curves.bounds(term)
    facts: list[Region] = [
        variable._replace(constant=-end + 0.0).scaled(sign)
        for end, sign in ((low, 1.0), (high, -1.0))
        if math.isfinite(end)
    ]
    if term.function == "product" and not facts:
        found = [each for each, _ in factors(curves.alone(term))]
        signed = [each for each in found if curves.bounds(each)[0] < 0]
        linear = [each for each in signed if isinstance(each, Form) and not each.absolute]
        if len(linear) == len(signed) <= _MOST_FACTORS:
            facts.append(
                where_positive([(each, each.scaled(-1.0)) for each in (variable, *linear)])
            )
    return facts
