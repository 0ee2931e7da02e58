"""A tree to the pieces of its region."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...geometry import NOTHING, AllOf, AnyOf, Budget, Form, Piece, Region, forms, joined
from ...geometry.emptiness import SEARCH_STEPS, is_empty
from ..syntax.tree import Comparison, Junction, Tree, comparisons
from .equalities import branches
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

    def solve(self, conditions: Sequence[Tree]) -> tuple[tuple[Piece, ...], tuple[Form, ...]]:
        """Return the pieces on which all conditions hold, if any, and the forms that bound them."""
        equalities, inequalities = _split(conditions)
        if not equalities:
            region = simplified(self.region(inequalities), self.search, self._tidying)
            return () if region == NOTHING else (Piece((), region),), tuple(forms(region))
        # Branches that share a subspace may overlap, so they make one piece.
        shared: dict[Hashable, tuple[Subspace, list[Region]]] = {}
        for subspace, region in self._branches(equalities, inequalities):
            shared.setdefault(subspace.key(), (subspace, []))[1].append(region)
        pieces: list[Piece] = []
        boundary: list[Form] = []
        for subspace, regions in sorted(shared.values(), key=lambda each: len(each[0].rows)):
            if pieces and len(subspace.rows) > len(pieces[0].equalities):
                break
            region = simplified(joined(AnyOf, dict.fromkeys(regions)), self.search, self._tidying)
            if region != NOTHING:
                pieces.append(Piece(subspace.rows, region))
                boundary += [*subspace.rows, *self._as_typed(region, inequalities, subspace)]
        return tuple(pieces), tuple(dict.fromkeys(boundary))

    def is_impossible(self, conditions: Sequence[Tree]) -> bool:
        """Tell whether the conditions provably cannot all hold."""
        found = self._branches(*_split(conditions))
        return all(is_empty(region, self.search) for _, region in found)

    def region(self, tree: Tree, subspace: Subspace = _WHOLE_SPACE) -> Region:
        """Return the region of a tree of inequalities on a subspace."""
        if isinstance(tree, Junction):
            return joined(tree.kind, [self.region(part, subspace) for part in tree.parts])
        form = subspace.reduce(tree.form, self.expanding)
        return region_of(form, tree.relation == ">=", self.expanding)

    def _branches(self, equalities: list[Form], rest: Tree) -> list[tuple[Subspace, Region]]:
        return branches(equalities, lambda subspace: self.region(rest, subspace), self.expanding)

    def _as_typed(self, region: Region, inequalities: Tree, subspace: Subspace) -> list[Form]:
        """Return the comparisons that became the forms of `region` on the subspace."""
        leaves = reversed(comparisons(inequalities))
        typed = {subspace.reduce(leaf.form, self.expanding): leaf.form for leaf in leaves}
        return [typed[form] for form in forms(region) if form in typed]


def _split(conditions: Sequence[Tree]) -> tuple[list[Form], Tree]:
    """Return the distinct equalities, and the other conditions as one tree."""
    equalities, others = [], []
    for condition in conditions:
        if isinstance(condition, Comparison) and condition.relation == "=":
            equalities.append(condition.form)
        else:
            others.append(condition)
    rest = others[0] if len(others) == 1 else Junction(AllOf, others)
    return list(dict.fromkeys(equalities)), rest
