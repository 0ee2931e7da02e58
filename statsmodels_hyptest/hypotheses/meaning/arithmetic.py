"""Operations on single values, and how their results read."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...errors import shortened
from ...geometry import Expression, Form, curves
from ...geometry.algebra import in_range, is_constant, number, rescaled

_UNDEFINED = (
    "This is undefined where {0} is negative or zero, which the uncertainty of an estimate always "
    "allows. Use abs({0}), or apply the inverse to the other side, as in a > exp(b) for log(a) > b."
)
_FUNCTIONS: dict[str, Callable[[Expression], Expression]] = {
    "abs": curves.absolute_value,
    "exp": curves.exp,
    "log": curves.log,
    "ln": curves.log,
    "sqrt": lambda value: curves.power(value, number(0.5)),
}


class Value(NamedTuple):
    """A function of the coefficients with its text, its length and its levels of curvature."""

    expression: Expression
    text: str
    terms: int = 1
    depth: int = 0


def applied(kind: str, symbols: list[str], values: list[Value]) -> tuple[Expression, str]:
    """Return a sum, product, power or function with its text; `symbols` stand between values."""
    operands, symbols = [value.expression for value in values], ["", *symbols]
    if kind == "sum":
        signs = [-1.0 if symbol == "-" else 1.0 for symbol in symbols]
        result = curves.total(map(curves.rescaled, operands, signs))
        symbols[1:] = [f" {symbol} " for symbol in symbols[1:]]
    elif kind == "product":
        result = _product(operands, symbols)
    elif kind == "power":
        result = curves.power(*operands)
    else:
        return _FUNCTIONS[kind](*operands), f"{kind}({values[0].text})"
    return result, "".join([s + value.text for s, value in zip(symbols, values, strict=True)])


def negated(value: Value) -> Value:
    """Return minus the value."""
    return value._replace(expression=value.expression.scaled(-1.0), text="-" + value.text)


def size_of(matrix: np.ndarray) -> Expression:
    """Return the norm of ``matrix @ coefficients``."""
    rows = [[(i, in_range(w)) for i, w in enumerate(row) if w] for row in matrix.tolist()]
    return curves.norm([Form(tuple(row)) for row in rows])


def is_number(expression: Expression) -> bool:
    """Tell whether the expression uses no coefficient."""
    return isinstance(expression, Form) and is_constant(expression)


def bracketed(value: Value) -> Value:
    """Return the value with the parentheses that it needs as an operand."""
    is_compound = value.terms > 1 or value.text.startswith("-")
    return value._replace(text=f"({value.text})") if is_compound else value


def _product(factors: list[Expression], symbols: list[str]) -> Expression:
    """Multiply and divide, with the numbers apart so that ``a/3*3`` is exactly a."""
    scale, variables = number(1.0), []
    for factor, symbol in zip(factors, symbols, strict=True):
        if not (isinstance(factor, Form) and is_constant(factor)):
            variables.append(curves.power(factor, number(-1.0)) if symbol == "/" else factor)
        elif symbol != "/":
            scale = rescaled(scale, factor.constant)
        elif factor.constant:
            scale = rescaled(scale, 1.0, factor.constant)
        else:
            raise curves.Undefined
    if not variables:
        return scale
    whole = curves.product(variables) if variables[1:] else variables[0]
    return curves.rescaled(whole, scale.constant)


def why_undefined(kind: str, operand: Value) -> str:
    """Return the cause and the remedy of an undefined operation on its first operand."""
    if kind == "product":
        return "This divides by zero. Change the divisor."
    if is_number(operand.expression):
        return f"This is undefined, since {shortened(operand.text)} is not positive."
    return _UNDEFINED.format(shortened(operand.text))
