"""What the compiler returns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..geometry import Budget, Expression, Form, Piece, Region, leaves, renumbered
from .solve.curved import curved_region


class Constraint(NamedTuple):
    """One comparison as the user would write it: ``form > 0``, or ``form = 0``.

    The form of an inequality is a curve if no one form states it.
    """

    text: str
    form: Expression
    is_equality: bool = False

    @property
    def region(self) -> Region:
        """Where an inequality holds: polyhedra if they can state it, as for ``a/b > 2``."""
        if isinstance(self.form, Form):
            return self.form
        return curved_region(self.form, False, Budget(math.inf))


class Expansion(NamedTuple):
    """A short form in a hypothesis, and the names or the one chain that it stands for."""

    short: str
    members: tuple[str, ...]


@dataclass(frozen=True)
class Hypothesis:
    """A compiled hypothesis.

    Attributes
    ----------
    label : str
        ``H1``, ``H2``, ... or the user's label.
    text : str
        The hypothesis, with names as the model spells them.
    pieces : tuple of Piece
        Disjoint parts whose masses add. There are several only for equalities under ``abs``.
    constraints : tuple of Constraint
        The distinct single comparisons, with any ``not`` applied to them. Those that always or
        never hold, or whose sides can tie, are left out.
    boundary : tuple of Form or Curve
        The equalities, and what bounds the region within them, whatever its wording.
    expansions : tuple of Expansion
        The terms, prefixes, reference levels and trends in the text.
    compared_with_one : tuple of str
        The names that it compares directly with 1, or with bounds on either side of 1. If they
        are logs, the user may have meant their ratios.
    as_ratios : str
        The text with ``exp`` around those names, or empty.
    only_sized : tuple of int
        The positions of the coefficients that it uses only through ``size``.
    """

    label: str
    text: str
    pieces: tuple[Piece, ...]
    constraints: tuple[Constraint, ...]
    boundary: tuple[Expression, ...] = ()
    expansions: tuple[Expansion, ...] = ()
    compared_with_one: tuple[str, ...] = ()
    as_ratios: str = ""
    only_sized: tuple[int, ...] = ()

    @property
    def has_equalities(self) -> bool:
        """Whether the hypothesis has a density, and no probability, of its own."""
        return bool(self.pieces[0].equalities)

    def coefficients(self) -> list[int]:
        """Return the positions of the coefficients used, in the order of the constraints."""
        stated = [constraint.form for constraint in self.constraints]
        solved = [form for piece in self.pieces for form in leaves(piece.region)]
        each = (sorted(form.coefficients()) for form in dict.fromkeys([*stated, *solved]))
        return list(dict.fromkeys(position for used in each for position in used))

    def renumbered(self, position: Mapping[int, int]) -> Hypothesis:
        """Return the hypothesis with each coefficient at a new position, in the same order."""
        pieces = [
            Piece(tuple([renumbered(row, position) for row in rows]), renumbered(region, position))
            for rows, region in self.pieces
        ]
        constraints = [c._replace(form=renumbered(c.form, position)) for c in self.constraints]
        boundary = tuple([renumbered(form, position) for form in self.boundary])
        return replace(
            self,
            pieces=tuple(pieces),
            constraints=tuple(constraints),
            boundary=boundary,
            only_sized=tuple([position[i] for i in self.only_sized if i in position]),
        )
