"""Hypotheses that a study states by position, with no text to parse."""

from __future__ import annotations

from collections.abc import Sequence

from ..geometry import AllOf, Expression, Form, Piece, curves, joined
from ..geometry.algebra import coefficient
from .hypothesis import Constraint, Hypothesis
from .syntax.names import NUMERAL, Names, quote
from .vocabulary import NAMES_ONLY

# A form or a curve, and its text.
Quantity = tuple[Expression, str]


def quantities(names: Sequence[str], absolute: bool) -> list[Quantity]:
    """Return each coefficient, or its absolute value, with text that reads back as it."""
    mimic_syntax = Names(names, {}, NAMES_ONLY).mimic_syntax
    found: list[Quantity] = []
    for position, name in enumerate(names):
        is_doubtful = mimic_syntax or not name.strip() or NUMERAL.fullmatch(name)
        form, text = coefficient(position), quote(name) if is_doubtful else name
        found.append((Form((), ((form, 1.0),)), f"abs({text})") if absolute else (form, text))
    return found


def compared(left: Quantity, symbol: str, right: Quantity) -> Constraint:
    """Return the constraint that one quantity is ``>``, ``<`` or ``=`` another."""
    larger, smaller = (right, left) if symbol == "<" else (left, right)
    form = curves.total((larger[0], smaller[0].scaled(-1.0)))
    return Constraint(f"{left[1]} {symbol} {right[1]}", form, symbol == "=")


def conjunction(label: str, text: str, constraints: Sequence[Constraint]) -> Hypothesis:
    """Return the hypothesis that constraints hold together, of which none implies another."""
    equalities = tuple(
        each.form for each in constraints if each.is_equality and isinstance(each.form, Form)
    )
    region = joined(AllOf, [each.form for each in constraints if not each.is_equality])
    boundary = tuple(each.form for each in constraints)
    return Hypothesis(label, text, (Piece(equalities, region),), tuple(constraints), boundary)
