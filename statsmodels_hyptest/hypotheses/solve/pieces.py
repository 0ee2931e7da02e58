"""Conditions to the pieces of their region."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...geometry import (
    NOTHING,
    AllOf,
    AnyOf,
    Budget,
    Expression,
    Form,
    Piece,
    Region,
    curves,
    joined,
)
from ...geometry.emptiness import SEARCH_STEPS, is_empty
from ..meaning.comparisons import Comparison, Condition, Junction
from .curved import curved_region
from .equalities import branches
from .facets import boundary_of
from .signs import region_of
from .simplify import simplified
from .subspace import Subspace

# Running out of work refuses a hypothesis while expanding, but only keeps constraints in tidying.
_EXPANDING_STEPS = SEARCH_STEPS
_TIDYING_STEPS = 400_000
_WHOLE_SPACE = Subspace()


class Solver:
    """Works out regions for one hypothesis; raises `OutOfWork` if it splits into too many cases."""

    def __init__(self) -> None:
        self.expanding = Budget(_EXPANDING_STEPS)
        self.search = Budget(SEARCH_STEPS)
        self._tidying = Budget(_TIDYING_STEPS)
        self._regions: dict[tuple[Expression, bool], Region] = {}

    def solve(
        self, conditions: Sequence[Condition]
    ) -> tuple[tuple[Piece, ...], tuple[Expression, ...]]:
        """Return the pieces on which all conditions hold, if any, and what bounds them."""
        equalities, inequalities = _split(conditions)
        if not equalities:
            region = simplified(self.region(inequalities), self.search, self._tidying)
            whole = () if region == NOTHING else (Piece((), region),)
            return whole, tuple(boundary_of(region, self._tidying))
        # Branches that share a subspace may overlap, so they make one piece.
        shared: dict[Hashable, tuple[Subspace, list[Region]]] = {}
        for subspace, region in self._branches(equalities, inequalities):
            shared.setdefault(subspace.key(), (subspace, []))[1].append(region)
        pieces: list[Piece] = []
        boundary: list[Expression] = []
        for subspace, regions in sorted(shared.values(), key=lambda each: len(each[0].rows)):
            if pieces and len(subspace.rows) > len(pieces[0].equalities):
                break
            region = simplified(joined(AnyOf, dict.fromkeys(regions)), self.search, self._tidying)
            if region != NOTHING:
                pieces.append(Piece(subspace.rows, region))
                boundary += [*subspace.rows, *boundary_of(region, self._tidying)]
        return tuple(pieces), tuple(dict.fromkeys(boundary))

    def is_impossible(self, conditions: Sequence[Condition]) -> bool:
        """Tell whether the conditions provably cannot all hold."""
        found = self._branches(*_split(conditions))
        return all(is_empty(region, self.search) for _, region in found)

    def region(self, condition: Condition, subspace: Subspace = _WHOLE_SPACE) -> Region:
        """Return the region of inequalities on a subspace."""
        if isinstance(condition, Junction):
            return joined(condition.kind, [self.region(part, subspace) for part in condition.parts])
        form, with_ties, budget = condition.form, condition.relation == ">=", self.expanding
        if isinstance(form, Form):
            form = subspace.reduce(form, budget)
            if not form.absolute:
                return region_of(form, with_ties, budget)
        elif subspace.rows:
            try:
                form = form.mapped(lambda inner: subspace.reduce(inner, budget))
            except curves.Undefined:  # A divisor is zero throughout.
                return NOTHING
        if (known := self._regions.get((form, with_ties))) is None:
            known = self._regions[form, with_ties] = curved_region(form, with_ties, budget)
        return known

    def _branches(self, equalities: list[Form], rest: Condition) -> list[tuple[Subspace, Region]]:
        return branches(equalities, lambda subspace: self.region(rest, subspace), self.expanding)


def _split(conditions: Sequence[Condition]) -> tuple[list[Form], Condition]:
    """Return the distinct equalities, and the other conditions as one."""
    equalities, others = [], []
    for condition in conditions:
        if isinstance(condition, Comparison) and condition.relation == "=":
            assert isinstance(condition.form, Form)
            equalities.append(condition.form)
        else:
            others.append(condition)
    rest = others[0] if len(others) == 1 else Junction(AllOf, others)
    return list(dict.fromkeys(equalities)), rest
