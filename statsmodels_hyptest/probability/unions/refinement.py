"""Opening the unions that sampled points seldom meet, until a rare region is common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry import contains, forms
from ..frame import Frame
from ..logs import log_sum
from ..polyhedra.cells import Cells
from ..polyhedra.mixture import CellSet, Mixture, grouped, listed_size
from ..work import Work
from .branches import FEW_BRANCHES, Branch, Checks, fully_opened

PILOT = 256
# The microseconds that it takes to remove one unit of variance by drawing more points.
POINT_COST = 0.12
MOST_CELLS = 512
MOST_BRANCHES = 4000
MOST_NUMBERS = 2_000_000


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


def _pilots(
    branches: Sequence[Branch], every: Sequence[Cells], frame: Frame, work: Work
) -> list[Pilot] | None:
    """Draw a few points from each branch; None if one has too many cells to list."""
    if any(c.count > MOST_CELLS or listed_size(c, frame) > 2e5 for c in every):
        return None
    sets = (
        CellSet(cells.rows(cells.all_patterns()), np.zeros(cells.count), cells.leading, place)
        for place, cells in enumerate(every)
    )
    pilots = []
    for group in grouped(sets, frame):
        mixture = Mixture(group, frame, work, keeps_points=True)
        for start in range(0, len(group), 16):
            places = np.array([cells.branch for cells in group[start : start + 16]])
            log_share = np.where(mixture.branch == places[:, None], mixture.log_mass, -np.inf)
            log_weight, x, _ = mixture.draw(0 * places, log_share, PILOT, work.rng)
            assert x is not None
            x = x.reshape(len(x), len(places), 1, PILOT)
            log_weight = log_weight.reshape(len(places), PILOT)
            for row, place in enumerate(places):
                branch, log_bound = branches[place], log_sum(log_share[row])
                if log_bound > -np.inf:
                    kept, hardest = _checked(branch, x[:, row], log_weight[row])
                    pilots.append(Pilot(branch, every[place], float(log_bound), kept, hardest))
                checked = sum(len(forms(union)) for union in branch.unions + branch.shared)
                work.charge(200 + 6 * checked + PILOT * mixture.cost, PILOT)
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


def refined(
    branches: list[Branch], every: list[Cells], frame: Frame, rtol: float, work: Work
) -> tuple[list[Branch], list[Cells], np.ndarray]:
    """Return branches for one problem that waste few points, their cells and log allocation."""
    at_start = work.left
    pilots = _pilots(branches, every, frame, work)
    if pilots is None:
        # Without pilots there is no telling which unions matter: open all, if that is affordable.
        opened = fully_opened(branches, 256) or branches
        cells = [Cells(branch.constraints, frame.loc.shape[1]) for branch in opened]
        if sum(each.count > MOST_CELLS for each in cells) <= FEW_BRANCHES:
            branches, every = opened, cells
        return branches, every, np.zeros(len(branches))
    newest = set(map(id, pilots))
    while pilots and work.left > at_start / 2 and len(pilots) < MOST_BRANCHES:
        bounds = np.array([pilot.log_bound for pilot in pilots])
        log_mass = log_sum(bounds + np.log([pilot.kept for pilot in pilots]))
        smoothed = np.array([pilot.smoothed for pilot in pilots])
        can_open = np.array([pilot.hardest >= 0 for pilot in pilots])
        waste = np.where(can_open, bounds + 0.5 * np.log(smoothed * (1 - smoothed)), -np.inf)
        numbers = sum(listed_size(pilot.cells, frame) for pilot in pilots)
        # Go on only while sampling as things stand would cost more than opening has so far.
        affordable = max(2 * (at_start - work.left), 8000) / POINT_COST
        if log_sum(waste) <= log_mass + math.log(rtol * affordable**0.5) or numbers > MOST_NUMBERS:
            break
        order = np.argsort(-waste)[: 8 + len(pilots) // 8]
        chosen = set(order[waste[order] > max(waste.max() - 3, log_mass - 8)].tolist())
        if log_mass == -np.inf:  # Nothing found yet: also follow one line of descent to its end.
            chosen.add(int(np.argmax(np.where([id(p) in newest for p in pilots], waste, -np.inf))))
        chosen = {place for place in chosen if can_open[place]} or {int(waste.argmax())}
        children = [c for i in sorted(chosen) for c in pilots[i].branch.opened(pilots[i].hardest)]
        cells = [Cells(child.constraints, frame.loc.shape[1]) for child in children]
        found = _pilots(children, cells, frame, work)
        if found is None:
            pilots = [p._replace(hardest=-1) if i in chosen else p for i, p in enumerate(pilots)]
        else:
            pilots = [pilot for place, pilot in enumerate(pilots) if place not in chosen] + found
            newest = set(map(id, found))
    log_allocation = 0.5 * np.log([pilot.smoothed for pilot in pilots])
    return [pilot.branch for pilot in pilots], [pilot.cells for pilot in pilots], log_allocation
