"""A region as branches and their cells, which is the same under every distribution."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ...geometry import Budget, Region, forms
from ..polyhedra.cells import Cells
from ..work import MOST_WORK
from .branches import Branch, first_branches

# Enough for a dozen hypotheses and their complements. Large regions would hold on to memory.
MOST_KEPT, MOST_FORMS = 32, 200
# Proofs of implied signs only save work, so they may take only a small part of it.
SIGN_PROOFS = MOST_WORK / 10


class Split:
    """Branches over k coefficients, with the cells of each, whose proofs spend `budget`."""

    def __init__(self, branches: Sequence[Branch], k: int, budget: Budget | None = None) -> None:
        self.branches, self._k, self._budget = branches, k, budget or Budget(SIGN_PROOFS)
        self.has_open_unions = any(branch.unions for branch in branches)

    @functools.cached_property
    def cells(self) -> list[Cells]:
        """The cells of each branch."""
        return [Cells(branch.constraints, self._k, self._budget) for branch in self.branches]


@functools.lru_cache(MOST_KEPT)
def remembered(region: Region, k: int) -> Split:
    """Return the split of a region, which its fit and its complexity thus share."""
    return Split(first_branches(region), k)


def split(region: Region, k: int) -> Split:
    """Return `region` as branches, with its unions opened if that gives few."""
    if len(forms(region)) <= MOST_FORMS:
        return remembered(region, k)
    return Split(first_branches(region), k)
