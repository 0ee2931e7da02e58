"""A region with unions as branches, each an intersection that the sampler can aim at.

The unions that a branch leaves open are checked on its points. A union opens into disjoint
branches, by its first true or its largest alternative, or into overlapping branches that share
each point equally (Owen, Maximov and Chertkov 2019).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry import (
    AllOf,
    AnyOf,
    Budget,
    Form,
    Region,
    complement,
    conjuncts,
    contains,
    forms,
    is_empty,
    occurrences,
    side,
    total,
)
from ..work import FORM_COST, TERM_COST

# Disjoint branches carry the failures of all earlier alternatives, which is too much beyond this.
MOST_DISJOINT = 6
# Up to this many branches, opening every union is quicker than checking them on points.
FEW_BRANCHES, FEW_LINEAR_BRANCHES = 16, 80
# Microseconds for the proof that a branch is empty. One that escapes it is merely fitted in vain.
EMPTINESS_PROOF = 2000


class Branch(NamedTuple):
    """The points that meet all `constraints` and `unions`, split among `shared` alternatives."""

    constraints: tuple[Form, ...] = ()
    unions: tuple[AnyOf, ...] = ()
    shared: tuple[AnyOf, ...] = ()

    def within(self, region: Region) -> Branch:
        """Return the branch cut down to `region`."""
        parts = conjuncts(region)
        constraints = self.constraints + tuple([p for p in parts if isinstance(p, Form)])
        unions = self.unions + tuple([p for p in parts if isinstance(p, AnyOf)])
        if unions:
            known = set(constraints)
            unions = tuple([union for union in unions if known.isdisjoint(_bare(union))])
        return Branch(constraints, unions, self.shared)

    def opened(self, place: int) -> list[Branch]:
        """Return the branches, not known to be empty, into which one of the unions opens."""
        union = self.unions[place]
        rest = self._replace(unions=self.unions[:place] + self.unions[place + 1 :])
        if rest.unions and _is_group(union):
            children = [rest.within(_largest(part, _bare(union))) for part in _bare(union)]
        elif len(union.parts) > MOST_DISJOINT or rest == Branch():
            rest = rest._replace(shared=(*rest.shared, union))
            children = [rest.within(part) for part in union.parts]
        else:
            failures = [complement(part) for part in union.parts]
            children = [
                rest.within(AllOf((part, *failures[:earlier])))
                for earlier, part in enumerate(union.parts)
            ]
        if not self.constraints and not rest.unions:
            return children
        return [child for child in children if not child.is_plainly_empty()]

    def is_plainly_empty(self) -> bool:
        """Tell whether the constraints contradict each other, or all alternatives of a union."""
        refuted = {form.scaled(-1.0) for form in self.constraints} if self.unions else set()
        if any(all(isinstance(p, Form) and p in refuted for p in u.parts) for u in self.unions):
            return True
        return is_empty(AllOf(self.constraints), Budget(EMPTINESS_PROOF))


def _is_group(union: AnyOf) -> bool:
    """Tell whether the union compares one term with any of several, as "a is not the largest"."""
    bare = _bare(union)
    if len(bare) < max(len(union.parts), 3):
        return False
    for sign in (1, -1):
        if len({side(form, sign) for form in bare}) == 1:
            others = [side(form, -sign) for form in bare]
            # With no coefficient twice, two alternatives cannot tie for largest on a whole range.
            used = [index for other in others for index in occurrences(other)]
            return len(set(used)) == len(used)
    return False


def _largest(form: Form, among: list[Form]) -> Region:
    """Return where `form` is positive and the largest, which settles other unions of the group."""
    return AllOf((form, *[total([form, other.scaled(-1.0)]) for other in among if other != form]))


def _bare(union: AnyOf) -> list[Form]:
    return [part for part in union.parts if isinstance(part, Form)]


def first_branches(region: Region) -> list[Branch]:
    """Return the region as branches, with its unions opened if that gives few."""
    root = Branch().within(region)
    if not root.unions:
        return [root]
    branches = [root] if root.constraints or len(root.unions) > 1 else root.opened(0)
    has_signs = any(form.absolute for form in forms(region))
    finished = fully_opened(branches, FEW_BRANCHES if has_signs else FEW_LINEAR_BRANCHES)
    return branches if finished is None else finished


def fully_opened(branches: Sequence[Branch], most: int) -> list[Branch] | None:
    """Return the branches with every union opened, or None if that may give more than `most`."""
    finished, waiting = [], list(branches[::-1])
    while waiting:
        branch = waiting.pop()
        ways = math.prod(len(union.parts) for union in branch.unions)
        if not branch.unions:
            finished.append(branch)
        elif len(finished) + len(waiting) + ways > most:
            return None
        else:
            waiting += branch.opened(0)[::-1]
    return finished


class Checks:
    """The unions of some branches, to be checked on points drawn from those branches.

    With `keeps_points`, the caller wants the points themselves, and not only their total weight.
    Checking takes `cost` microseconds for each point, and `overhead` for each call.
    """

    def __init__(self, branches: Sequence[Branch], keeps_points: bool = False) -> None:
        self.keeps_points = keeps_points
        # Branches hold the very same union objects, so each is evaluated once on all its points.
        users: dict[tuple[int, bool], tuple[AnyOf, list[int]]] = {}
        for place, branch in enumerate(branches):
            for is_shared, unions in enumerate((branch.unions, branch.shared)):
                for union in unions:
                    users.setdefault((id(union), bool(is_shared)), (union, []))[1].append(place)
        self._checks = []
        self.cost = self.overhead = 0.0
        for (_, is_shared), (union, places) in users.items():
            uses = np.bincount(places, minlength=len(branches))
            self._checks.append((union, is_shared, uses))
            self.cost += TERM_COST * len(forms(union)) * len(places) / len(branches)
            self.overhead += FORM_COST * len(forms(union))

    @property
    def needs_points(self) -> bool:
        """Whether the coefficients of each point must be computed."""
        return self.keeps_points or bool(self._checks)

    def kept(self, x: np.ndarray, log_weight: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the points (k, n) with their log weights (n,), if the caller wants them."""
        return [(x.reshape(len(x), -1), log_weight.ravel())] if self.keeps_points else []

    def log_share(self, x: np.ndarray, branch: np.ndarray) -> np.ndarray:
        """Return the log of the share of each point (k, blocks, points) that its branch owns."""
        logs = np.zeros(x.shape[1:])
        for union, is_shared, uses in self._checks:
            blocks = np.flatnonzero(uses[branch])
            points = x if len(blocks) == len(branch) else x[:, blocks]
            if not len(blocks):
                continue
            if is_shared:
                holding = np.zeros(points.shape[1:])
                for part in union.parts:
                    holding += contains(part, points)
                logs[blocks] -= uses[branch[blocks], None] * np.log(np.maximum(holding, 1.0))
            else:
                logs[blocks] += np.where(contains(union, points), 0.0, -np.inf)
        return logs
