"""Comparisons joined by 'and' and 'or', with ``not`` already applied."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from ...geometry import AllOf, AnyOf, Expression


class Comparison(NamedTuple):
    """``form > 0``, ``form >= 0`` or ``form = 0``, with its wording and its place in the text."""

    form: Expression
    relation: str
    text: str
    start: int
    end: int


class Junction(NamedTuple):
    """Parts that must all hold, or of which one must."""

    kind: type[AllOf | AnyOf]
    parts: list[Condition]


Condition: TypeAlias = Comparison | Junction


def junction(kind: type[AllOf | AnyOf], found: list[Condition]) -> Condition:
    """Return conditions joined and flattened; a lone one stands bare."""
    if len(found) == 1:
        return found[0]
    return Junction(kind, [part for condition in found for part in conditions(condition, kind)])


def conditions(condition: Condition, kind: type[AllOf | AnyOf] = AllOf) -> list[Condition]:
    """Return the parts that must all hold, or with `AnyOf` those of which one must."""
    if isinstance(condition, Junction) and condition.kind is kind:
        return condition.parts
    return [condition]


def comparisons(condition: Condition) -> list[Comparison]:
    """Return every comparison, in the order typed."""
    if isinstance(condition, Comparison):
        return [condition]
    return [comparison for part in condition.parts for comparison in comparisons(part)]
