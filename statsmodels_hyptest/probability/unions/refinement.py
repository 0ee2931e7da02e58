"""Opening the unions that sampled points seldom meet, until a rare region is common."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...geometry import contains, forms
from ..frame import Frame
from ..logs import log_sum
from ..polyhedra.cells import Cells
from ..polyhedra.mixture import CellSet, Mixture, grouped, listed_size
from ..work import FORM_COST, Work
from .branches import FEW_BRANCHES, Branch, Checks, fully_opened
from .split import Split

# The points of a pilot, enough to tell a share of 1% from none; and the pilots drawn together.
PILOT, PILOTS_AT_ONCE = 256, 16
# The microseconds that it takes to remove one unit of variance by drawing more points.
POINT_COST = 0.4
# Sampling for this many microseconds is cheaper than the first step of opening.
LEAST_SAMPLING = 8000
# Of n branches, a step opens up to OPENED + n / OPENED, to spread its fixed cost.
OPENED = 8
# It skips those whose log waste is this far below the worst, or below the log mass found.
COMPARABLE, NEGLIGIBLE = 3, 8
# A pilot fits every cell of its branch, which beyond these sizes costs more than it can save.
MOST_CELLS, MOST_PILOT_NUMBERS = 512, 200_000
# Bounds on memory: for all branches together, and for those opened without pilots.
MOST_BRANCHES, MOST_NUMBERS, MOST_BLIND_BRANCHES = 4000, 2_000_000, 256


class Pilot(NamedTuple):
    """A branch with its bound on mass, the share of points it kept, and its hardest union."""

    branch: Branch
    cells: Cells
    log_bound: float
    kept: float
    hardest: int

    @property
    def smoothed(self) -> float:
        """The share kept, allowing for points that the pilot missed."""
        return (self.kept * PILOT + 1) / (PILOT + 2)


def _pilots(parts: Split, frame: Frame, work: Work) -> list[Pilot] | None:
    """Draw a few points from each branch; None if one has too many cells to list."""
    branches, every = parts.branches, parts.cells
    if any(c.count > MOST_CELLS or listed_size(c, frame) > MOST_PILOT_NUMBERS for c in every):
        return None
    sets = (
        CellSet(cells.rows(cells.all_patterns()), np.zeros(cells.count), cells.leading, place)
        for place, cells in enumerate(every)
    )
    pilots = []
    for group in grouped(sets, frame):
        mixture = Mixture(group, frame, work, keeps_points=True)
        for start in range(0, len(group), PILOTS_AT_ONCE):
            places = np.array([cells.branch for cells in group[start : start + PILOTS_AT_ONCE]])
            log_share = np.where(mixture.branch == places[:, None], mixture.log_mass, -np.inf)
            log_weight, x, _ = mixture.draw(0 * places, log_share, PILOT, work.rng)
            work.charge(mixture.time(len(places), PILOT))
            assert x is not None
            x = x.reshape(len(x), len(places), 1, PILOT)
            log_weight = log_weight.reshape(len(places), PILOT)
            for row, place in enumerate(places):
                branch, log_bound = branches[place], log_sum(log_share[row])
                if log_bound > -np.inf:
                    kept, hardest = _checked(branch, x[:, row], log_weight[row])
                    pilots.append(Pilot(branch, every[place], float(log_bound), kept, hardest))
                checked = sum(len(forms(union)) for union in branch.unions + branch.shared)
                work.charge(FORM_COST * (checked + 4 * len(branch.constraints)), PILOT)
    return pilots


def _checked(branch: Branch, x: np.ndarray, log_weight: np.ndarray) -> tuple[float, int]:
    """Return the weighted share of points that the branch owns, and the union met least."""
    weights = np.nan_to_num(np.exp(log_weight - log_sum(log_weight)))
    if branch.shared:
        sharing = Checks([Branch(shared=branch.shared)])
        weights = weights * np.exp(sharing.log_share(x, np.zeros(1, dtype=int))[0])
    if not branch.unions:
        return float(weights.sum()), -1
    met = np.array([contains(union, x[:, 0]) for union in branch.unions])
    # Among unions that are never met, a short one opens into the fewest branches.
    sizes = [len(union.parts) for union in branch.unions]
    hardest = int(np.argmin((met.sum(axis=1) + 1) * np.array(sizes)))
    return float(met.all(axis=0) @ weights), hardest


def refined(parts: Split, frame: Frame, rtol: float, work: Work) -> tuple[Split, np.ndarray]:
    """Return branches for one problem that waste few points, and each one's log allocation.

    The allocation multiplies a branch's share of the points by the root of the share it keeps.
    """
    at_start, k = work.left, frame.loc.shape[1]
    pilots = _pilots(parts, frame, work)
    if pilots is None:
        # Without pilots there is no telling which unions matter: open all, if that is affordable.
        if branches := fully_opened(parts.branches, MOST_BLIND_BRANCHES):
            opened = Split(branches, k)
            if sum(each.count > MOST_CELLS for each in opened.cells) <= FEW_BRANCHES:
                parts = opened
        return parts, np.zeros(len(parts.branches))
    newest = set(map(id, pilots))
    while pilots and work.left > at_start / 2 and len(pilots) < MOST_BRANCHES:
        bounds = np.array([pilot.log_bound for pilot in pilots])
        log_mass = log_sum(bounds + np.log([pilot.kept for pilot in pilots]))
        smoothed = np.array([pilot.smoothed for pilot in pilots])
        can_open = np.array([pilot.hardest >= 0 for pilot in pilots])
        waste = np.where(can_open, bounds + 0.5 * np.log(smoothed * (1 - smoothed)), -np.inf)
        numbers = sum(listed_size(pilot.cells, frame) for pilot in pilots)
        # Go on only while sampling as things stand would cost more than opening has so far.
        affordable = max(2 * (at_start - work.left), LEAST_SAMPLING) / POINT_COST
        if log_sum(waste) <= log_mass + math.log(rtol * affordable**0.5) or numbers > MOST_NUMBERS:
            break
        order = np.argsort(-waste)[: OPENED + len(pilots) // OPENED]
        least = max(waste.max() - COMPARABLE, log_mass - NEGLIGIBLE)
        chosen = set(order[waste[order] > least].tolist())
        if log_mass == -np.inf:  # Nothing found yet: also follow one line of descent to its end.
            chosen.add(int(np.argmax(np.where([id(p) in newest for p in pilots], waste, -np.inf))))
        chosen = {place for place in chosen if can_open[place]} or {int(waste.argmax())}
        children = [c for i in sorted(chosen) for c in pilots[i].branch.opened(pilots[i].hardest)]
        found = _pilots(Split(children, k, work), frame, work)
        if found is None:
            pilots = [p._replace(hardest=-1) if i in chosen else p for i, p in enumerate(pilots)]
        else:
            pilots = [pilot for place, pilot in enumerate(pilots) if place not in chosen] + found
            newest = set(map(id, found))
    log_allocation = 0.5 * np.log([pilot.smoothed for pilot in pilots])
    parts = Split([pilot.branch for pilot in pilots], k)
    parts.cells = [pilot.cells for pilot in pilots]
    return parts, log_allocation
