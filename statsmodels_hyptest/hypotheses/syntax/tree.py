"""A parsed hypothesis: comparisons joined by 'and' and 'or', with ``not`` already applied."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from ...geometry import AllOf, AnyOf, Form


class Comparison(NamedTuple):
    """``form > 0``, ``form >= 0`` or ``form = 0``, with its wording and its place in the text."""

    form: Form
    relation: str
    text: str
    start: int
    end: int


class Junction(NamedTuple):
    """Parts that must all hold, or of which one must."""

    kind: type[AllOf | AnyOf]
    parts: list[Tree]


Tree: TypeAlias = Comparison | Junction


def junction(kind: type[AllOf | AnyOf], trees: list[Tree]) -> Tree:
    """Return the trees joined and flattened; a lone one stands bare."""
    if len(trees) == 1:
        return trees[0]
    parts: list[Tree] = []
    for tree in trees:
        parts += tree.parts if isinstance(tree, Junction) and tree.kind is kind else [tree]
    return Junction(kind, parts)


def conditions(tree: Tree) -> list[Tree]:
    """Return the parts that must all hold."""
    return tree.parts if isinstance(tree, Junction) and tree.kind is AllOf else [tree]


def comparisons(tree: Tree) -> list[Comparison]:
    """Return every comparison, in the order typed."""
    if isinstance(tree, Comparison):
        return [tree]
    return [comparison for part in tree.parts for comparison in comparisons(part)]
