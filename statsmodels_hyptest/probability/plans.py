"""From branches to strata: list the cells where they are few, and search where they are not."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..geometry import AllOf, Region, is_empty
from .curved import curved_points
from .distribution import Distribution, effective_df
from .frame import Frame, has_curves, whiten
from .polyhedra.cells import Cells
from .polyhedra.mixture import (
    MIXTURE_NUMBERS,
    CellSet,
    Mixture,
    cells_at_once,
    grouped,
    listed_size,
)
from .sign_search.cache import CellCache
from .sign_search.search import Search
from .sign_search.unlisted import Unlisted
from .strata import Counted, Estimator, Listed, Points, Tolerance, add_up
from .unions.branches import Checks
from .unions.refinement import refined
from .unions.split import Split, split
from .work import MOST_WORK, Work

# Beyond this many cells, a search is quicker than fitting all. That comes sooner where data make
# most cells negligible, and sizes alone lead the search straight to the others.
MOST_LISTED, MOST_LISTED_SIZES = 2048, 512
# Listed cells stay in memory, at some 50 bytes for each of these numbers. A few are always listed.
MOST_NUMBERS, FEW_CELLS = 4_500_000, 16
# Every branch must be seen for there to be an answer, so planning may overrun by this much.
OVERDRAFT = MOST_WORK / 2
# What a problem may spend on open unions before it is refined on its own.
UNREFINED_WORK = 2000
# Searched cells converge slowly, so more work would buy little.
SEARCH_WORK = 3.2e6
# The search models signs as free of each other. With more than this many that are not, it can miss
# most of the mass unawares, whereas counting knows its error.
MOST_DEPENDENT = 20
# Draws need no precise plan, and a round of a few thousand points spreads its fixed cost.
POINTS_RTOL, POINTS_RUN = 0.01, 256


class Plan(NamedTuple):
    """The estimators of a region's strata, and whether they surely cover its heaviest cells."""

    strata: list[Estimator]
    is_sure: bool


def sampled_mass(parts: Split, frame: Frame, tolerance: Tolerance, work: Work) -> np.ndarray:
    """Return logs and errors (2, batch), in batches as far as the problems can share a plan."""
    batch = len(frame.loc)
    found = np.full((2, batch), np.inf)
    rtol = float(tolerance(np.array([-np.inf]))[0])

    def estimate(problems: slice, plan: Callable[..., Plan], allowance: float) -> None:
        part = frame.take(problems)
        effort = work.fresh(len(part.loc) * allowance)
        strata, is_sure = plan(parts, part, rtol, effort)
        log, error = add_up(strata, len(part.loc), tolerance, effort)
        found[:, problems] = log, np.where(is_sure, error, np.inf)

    alone = np.arange(batch)
    if all(_can_list(cells, parts, frame) for cells in parts.cells):
        at_once = max(MIXTURE_NUMBERS // sum(listed_size(c, frame) for c in parts.cells), 1)
        allowance = UNREFINED_WORK if parts.has_open_unions else work.left
        for start in range(0, batch, at_once):
            estimate(slice(start, start + at_once), _plan, allowance)
        alone = alone[(found[1] > tolerance(found[0])) & parts.has_open_unions]
    for problem in alone:
        estimate(slice(problem, problem + 1), _refined_plan, work.left)
    return found


def weighted_points(region: Region, distribution: Distribution, work: Work) -> Iterator[Points]:
    """Yield rounds of points (k, n) in `region` with log weights (n,), for a batch of one.

    The weights of each round add up to an unbiased estimate of the region's mass, so rounds can
    be pooled. A weight of 0 marks a point outside. There is no end, unless no point can be found.
    """
    frame = whiten(distribution._replace(df=effective_df(distribution.df)), None)
    if has_curves(region):
        yield from curved_points(region, frame, work)
        return
    with np.errstate(all="ignore"):
        parts = split(region, frame.loc.shape[1])
        strata, is_sure = _refined_plan(parts, frame, POINTS_RTOL, work, keeps_points=True)
    while strata and is_sure:
        with np.errstate(all="ignore"):
            rounds = [s.sample(np.zeros(1, dtype=int), min(s.longest, POINTS_RUN)) for s in strata]
        x, log_weight = zip(*[points for each in rounds for points in each.points], strict=True)
        yield np.hstack(x), np.hstack(log_weight)


def _refined_plan(
    parts: Split, frame: Frame, rtol: float, work: Work, keeps_points: bool = False
) -> Plan:
    """Return a plan for the one problem of `frame`, with the unions opened that it seldom meets."""
    log_allocation = None
    if parts.has_open_unions:
        parts, log_allocation = refined(parts, frame, rtol, work)
    return _plan(parts, frame, rtol, work, log_allocation, keeps_points)


def _can_list(cells: Cells, parts: Split, frame: Frame) -> bool:
    numbers = listed_size(cells, frame) * len(parts.branches)
    most = MOST_LISTED_SIZES if cells.sizes_only and frame.loc.any() else MOST_LISTED
    return cells.count <= FEW_CELLS or (cells.count <= most and numbers <= MOST_NUMBERS)


def _plan(
    parts: Split,
    frame: Frame,
    rtol: float,
    work: Work,
    log_allocation: np.ndarray | None = None,
    keeps_points: bool = False,
) -> Plan:
    """Fit or search the cells of every branch; only those that can be listed take a batch."""
    checks = Checks(parts.branches, keeps_points)
    strata: list[Estimator] = []
    is_sure = True
    can_list = [_can_list(cells, parts, frame) for cells in parts.cells]
    if searched := can_list.count(False):
        work.left = min(work.left, SEARCH_WORK)

    def listed_sets() -> Iterator[CellSet]:
        nonlocal is_sure
        for place, cells in enumerate(parts.cells):
            if work.left < -OVERDRAFT * len(frame.loc):
                is_sure = False
                return
            log_weight, region = 0.0, AllOf(parts.branches[place].constraints)
            if can_list[place]:
                patterns = cells.all_patterns()
                if cells.is_even and not checks.needs_points and not frame.loc.any():
                    patterns, log_weight = patterns[: len(patterns) // 2], math.log(2)
            elif cells.dependent_signs > MOST_DEPENDENT:
                strata.append(Counted(region, place, frame, checks, work))
                continue
            else:
                cache = CellCache(cells, frame, work)
                search = Search(cache, rtol, 1 / searched)
                patterns = search.listed
                if search.proposal is not None:
                    strata.append(Unlisted(search.proposal, cache, place, checks))
                is_sure = is_sure and (search.is_sure or is_empty(region))
            at_once = cells_at_once(cells, frame)
            for start in range(0, len(patterns), at_once):
                rows = cells.rows(patterns[start : start + at_once])
                yield CellSet(rows, np.full(len(rows), log_weight), cells.leading, place)

    for group in grouped(listed_sets(), frame):
        mixture = Mixture(group, frame, work, checks.needs_points)
        strata.append(Listed(mixture, checks, work, log_allocation))
    return Plan(strata, is_sure)
