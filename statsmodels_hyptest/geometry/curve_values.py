"""The values of curves at points, with the right sign even where a term leaves a float's range."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from .form import Form

if TYPE_CHECKING:
    from .curves import Expression, Operation

# The log of a number that is still well within a float's range.
_LARGEST_LOG = 600.0


def value_of(
    expression: Expression,
    of_form: Callable[[Form], np.ndarray],
    known: dict[Operation, np.ndarray],
) -> np.ndarray:
    """Return the values of an expression from those of its forms; `known` keeps its terms'."""
    with np.errstate(all="ignore"):
        value = np.asarray(_plain_value(expression, of_form, known))
        # A wide prior reaches where exp overflows or underflows, and the sign still matters.
        lost = ~np.isfinite(value) | (value == 0)
        if not isinstance(expression, Form) and lost.any():
            size, sign = _logged_value(expression, lambda form: of_form(form)[lost])
            value[lost] = sign * np.exp(np.clip(size, -_LARGEST_LOG, _LARGEST_LOG))
    return value


def _plain_value(
    expression: Expression,
    of_form: Callable[[Form], np.ndarray],
    known: dict[Operation, np.ndarray],
) -> np.ndarray:
    if isinstance(expression, Form):
        return of_form(expression)
    value = of_form(expression.form)
    for term, weight in expression.terms:
        if (found := known.get(term)) is None:
            operands = [_plain_value(each, of_form, known) for each in term.operands]
            known[term] = found = applied(term, operands)
        value = value + weight * found
    return value


def _logged_value(expression: Expression, of_form: Callable[[Form], np.ndarray]) -> np.ndarray:
    """Return the log of the absolute value, and the sign, which no range of floats limits."""
    if isinstance(expression, Form):
        return _logged(of_form(expression))
    parts = [_logged(of_form(expression.form))]
    for term, weight in expression.terms:
        sizes, signs = np.stack([_logged_value(each, of_form) for each in term.operands], axis=1)
        if term.function == "product":
            powers = np.array(term.powers)[:, None]
            size, sign = (powers * sizes).sum(axis=0), (signs**powers).prod(axis=0)
        elif term.function == "exp":
            size, sign = signs[0] * np.exp(np.minimum(sizes[0], _LARGEST_LOG)), signs[0] ** 0
        elif term.function == "log":
            size, sign = _logged(sizes[0])
        else:
            size, sign = np.logaddexp.reduce(2 * sizes) / 2, signs[0] ** 0
        parts.append(np.array([size + math.log(abs(weight)), sign * np.sign(weight)]))
    sizes, signs = np.stack(parts, axis=1)
    return np.array(special.logsumexp(sizes, axis=0, b=signs, return_sign=True))


def _logged(value: np.ndarray) -> np.ndarray:
    return np.array([np.log(np.abs(value)), np.sign(value)])


def applied(term: Operation, operands: Iterable[np.ndarray]) -> np.ndarray:
    """Return the term's function of the values of its operands."""
    if term.function == "product":
        pairs = zip(operands, term.powers, strict=True)
        return reduce(np.multiply, [x if power == 1 else x**power for x, power in pairs])
    if term.function == "norm":
        return np.sqrt(sum([x * x for x in operands]))
    return getattr(np, term.function)(*operands)
