"""Arithmetic and a few functions, computed and undone from a variable's parsed name.

Nothing of the name is run: each step is looked up in the tables here.
"""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .expressions import names_read, parsed

# Each function with its inverse.
_FUNCTIONS: dict[str, tuple[Callable, Callable]] = {
    "I": (np.positive, np.positive),
    "exp": (np.exp, np.log),
    "log": (np.log, np.exp),
    "log1p": (np.log1p, np.expm1),
    "log2": (np.log2, np.exp2),
    "log10": (np.log10, lambda values: 10**values),
    "sqrt": (np.sqrt, np.square),
}
_OPERATORS: dict[type, Callable] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}


@np.errstate(all="ignore")
def computed(name: str, data: pd.DataFrame) -> np.ndarray | None:
    """Return a variable for some rows of its inputs; None if it has a step that is not known."""
    try:
        return _computed(parsed(name), data) * np.ones(len(data))
    except (KeyError, ValueError):
        return None


@np.errstate(all="ignore")
def undone(name: str, values: np.ndarray) -> np.ndarray | None:
    """Return the one input of a variable such as ``np.log(x + 1)``, if its values show it."""
    try:
        found = _undone(parsed(name), values)
    except KeyError:
        return None
    return found if np.isfinite(found).all() else None


def _function(node: ast.expr) -> tuple[Callable, Callable]:
    return _FUNCTIONS[ast.unparse(node).removeprefix("np.")]


def _computed(node: ast.expr, data: Any) -> Any:
    match node:
        case ast.Name(name):
            return data[name].to_numpy(float)
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.UnaryOp(ast.USub(), inner):
            return -_computed(inner, data)
        case ast.BinOp(left, operator, right):
            return _OPERATORS[type(operator)](_computed(left, data), _computed(right, data))
        case ast.Call(function, [inner], []):
            return _function(function)[0](_computed(inner, data))
    raise KeyError(node)


def _undone(node: ast.expr, values: np.ndarray) -> np.ndarray:
    match node:
        case ast.Name():
            return values
        case ast.Call(function, [inner], []):
            return _undone(inner, _function(function)[1](values))
        case ast.BinOp(left, operator, right):
            is_left = bool(names_read(ast.unparse(left)))
            inner, number = (
                (left, _computed(right, {})) if is_left else (right, _computed(left, {}))
            )
            before = {
                ast.Add: values - number,
                ast.Sub: values + number if is_left else number - values,
                ast.Mult: values / number,
                ast.Div: values * number if is_left else number / values,
            }
            return _undone(inner, before[type(operator)])
    raise KeyError(node)
