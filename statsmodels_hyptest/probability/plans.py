"""From branches to strata: list the cells where they are few, and search where they are not."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..geometry import AllOf, Region, is_empty
from .curved import curved_points
from .distribution import Distribution, effective_df
from .frame import Frame, has_curves, whiten
from .polyhedra.cells import Cells
from .polyhedra.mixture import (
    NUMBERS_AT_ONCE,
    CellSet,
    Mixture,
    cells_at_once,
    grouped,
    listed_size,
)
from .sign_search.cache import CellCache
from .sign_search.search import Search, Unlisted
from .strata import Counted, Estimator, Listed, Points, Tolerance, add_up
from .unions.branches import Branch, Checks, first_branches, has_open_unions
from .unions.refinement import refined
from .work import MOST_WORK, Work

MOST_LISTED = 2048
MOST_NUMBERS = 4_500_000
# What a problem may spend on open unions before it is refined on its own.
UNREFINED_WORK = 2000
# Searched cells converge slowly, so more work would buy little.
SEARCH_WORK = 3.2e6
# The search models signs as free of each other. With more than this many that are not, it can miss
# most of the mass unawares, whereas counting knows its error.
MOST_DEPENDENT = 20
# Draws need no precise plan, and a round of a few thousand points spreads its fixed cost.
POINTS_RTOL, POINTS_RUN = 0.01, 256


def sampled_mass(
    branches: list[Branch], frame: Frame, tolerance: Tolerance, work: Work
) -> np.ndarray:
    """Return the log mass and its error, in batches as far as the problems can share a plan."""
    batch, k = frame.loc.shape
    is_open = has_open_unions(branches)
    every = [Cells(branch.constraints, k) for branch in branches]
    found = np.full((2, batch), np.inf)
    alone = np.arange(batch)
    rtol = float(tolerance(np.array([-np.inf]))[0])
    if all(_can_list(cells, len(every), frame) for cells in every):
        numbers = sum(listed_size(cells, frame) for cells in every)
        at_once = max(NUMBERS_AT_ONCE // numbers, 1)
        for start in range(0, batch, at_once):
            part = frame.take(slice(start, start + at_once))
            effort = work.fresh(len(part.loc) * (UNREFINED_WORK if is_open else work.left))
            strata, _ = _strata(branches, every, part, rtol, effort)
            found[:, start : start + at_once] = add_up(strata, len(part.loc), tolerance, effort)
        if not is_open:
            return found
        alone = (found[1] > tolerance(found[0])).nonzero()[0]
    for problem in alone:
        part, effort = frame.take(slice(problem, problem + 1)), work.fresh(work.left)
        strata, is_sure = _own_strata(branches, every, part, rtol, effort)
        log, error = add_up(strata, 1, tolerance, effort)
        found[:, problem] = log[0], error[0] if is_sure else np.inf
    return found


def weighted_points(
    region: Region, distribution: Distribution, rng: np.random.Generator
) -> Iterator[Points]:
    """Yield rounds of points (k, n) in `region` with log weights (n,), for a batch of one.

    The weights of each round add up to an unbiased estimate of the region's mass, so rounds can
    be pooled. A weight of 0 marks a point outside. There is no end, unless no point can be found.
    """
    frame = whiten(distribution._replace(df=effective_df(distribution.df)), None)
    work = Work(rng, None, MOST_WORK)
    if has_curves(region):
        yield from curved_points(region, frame, work)
        return
    with np.errstate(all="ignore"):
        branches = first_branches(region)
        every = [Cells(branch.constraints, frame.loc.shape[1]) for branch in branches]
        strata, is_sure = _own_strata(branches, every, frame, POINTS_RTOL, work, keeps_points=True)
    while strata and is_sure:
        with np.errstate(all="ignore"):
            rounds = [s.sample(np.zeros(1, dtype=int), min(s.longest, POINTS_RUN)) for s in strata]
        x, log_weight = zip(*[points for each in rounds for points in each.points], strict=True)
        yield np.hstack(x), np.hstack(log_weight)


def _own_strata(
    branches: list[Branch],
    every: list[Cells],
    frame: Frame,
    rtol: float,
    work: Work,
    keeps_points: bool = False,
) -> tuple[list[Estimator], bool]:
    """Return what `_strata` does, with the branches refined for the one problem of `frame`."""
    log_allocation = None
    if has_open_unions(branches):
        branches, every, log_allocation = refined(branches, every, frame, rtol, work)
    return _strata(branches, every, frame, rtol, work, log_allocation, keeps_points)


def _can_list(cells: Cells, branches: int, frame: Frame) -> bool:
    numbers = listed_size(cells, frame)
    return cells.count <= 16 or (cells.count <= MOST_LISTED and numbers * branches <= MOST_NUMBERS)


def _strata(
    branches: list[Branch],
    every: list[Cells],
    frame: Frame,
    rtol: float,
    work: Work,
    log_allocation: np.ndarray | None = None,
    keeps_points: bool = False,
) -> tuple[list[Estimator], bool]:
    """Return strata for all cells, and whether every search is sure to have found the heaviest."""
    checks = Checks(branches, keeps_points)
    strata: list[Estimator] = []
    doubts = []
    can_list = [_can_list(cells, len(every), frame) for cells in every]
    searched = can_list.count(False)
    if searched:
        work.left = min(work.left, SEARCH_WORK)

    def listed_sets() -> Iterator[CellSet]:
        for place, cells in enumerate(every):
            log_weight = 0.0
            if can_list[place]:
                patterns = cells.all_patterns()
                if cells.is_even and not checks.needs_points and not frame.loc.any():
                    patterns, log_weight = patterns[: len(patterns) // 2], math.log(2)
            elif cells.dependent_signs > MOST_DEPENDENT:
                region = AllOf(branches[place].constraints)
                strata.append(Counted(region, place, frame, checks, work))
                continue
            else:
                cache = CellCache(cells, frame, work)
                search = Search(cache, rtol, 1 / searched)
                patterns = search.listed
                if search.proposal is not None:
                    strata.append(Unlisted(search.proposal, cache, place, checks))
                doubts.append(
                    not search.is_sure and not is_empty(AllOf(branches[place].constraints))
                )
            at_once = cells_at_once(cells, frame)
            for start in range(0, len(patterns), at_once):
                rows = cells.rows(patterns[start : start + at_once])
                yield CellSet(rows, np.full(len(rows), log_weight), cells.leading, place)

    for group in grouped(listed_sets(), frame):
        strata.append(
            Listed(Mixture(group, frame, work, checks.needs_points), checks, work, log_allocation)
        )
    return strata, not any(doubts)
