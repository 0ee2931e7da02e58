"""What the compiler returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..geometry import Form, Piece, forms


class Constraint(NamedTuple):
    """One comparison as the user would write it: ``form > 0``, or ``form = 0``."""

    text: str
    form: Form
    is_equality: bool = False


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
        never hold, or that no one form can state, are left out.
    boundary : tuple of Form
        The comparisons, as typed, that are left when implied ones are dropped.
    """

    label: str
    text: str
    pieces: tuple[Piece, ...]
    constraints: tuple[Constraint, ...]
    boundary: tuple[Form, ...] = ()

    @property
    def has_equalities(self) -> bool:
        """Whether the hypothesis has a density, and no probability, of its own."""
        return bool(self.pieces[0].equalities)

    def coefficients(self) -> list[int]:
        """Return the positions of the coefficients used, in the order of the constraints."""
        stated = [constraint.form for constraint in self.constraints]
        solved = [form for piece in self.pieces for form in forms(piece.region)]
        each = (sorted(form.coefficients()) for form in dict.fromkeys([*stated, *solved]))
        return list(dict.fromkeys(position for used in each for position in used))
