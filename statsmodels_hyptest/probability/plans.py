"""From branches to strata: list the cells where they are few, and search where they are not."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..geometry import AllOf, is_empty
from .frame import Frame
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
from .strata import Listed, Stratum, Tolerance, add_up
from .unions.branches import Branch, Checks, has_open_unions
from .unions.refinement import refined
from .work import Work

MOST_LISTED = 2048
MOST_NUMBERS = 4_500_000
# What a problem may spend on open unions before it is refined on its own.
UNREFINED_WORK = 2000
# Searched cells converge slowly, so more work would buy little.
SEARCH_WORK = 3.2e6


def sampled_mass(
    branches: list[Branch], frame: Frame, tolerance: Tolerance, work: Work
) -> np.ndarray:
    """Return the log mass and its error, in batches as far as the problems can share a plan."""
    batch, k = frame.loc.shape
    is_open = has_open_unions(branches)
    every = [Cells(branch.constraints, k) for branch in branches]
    found = np.full((2, batch), np.inf)
    alone = np.arange(batch)
    if all(_can_list(cells, len(every), frame) for cells in every):
        numbers = sum(listed_size(cells, frame) for cells in every)
        at_once = max(NUMBERS_AT_ONCE // numbers, 1)
        for start in range(0, batch, at_once):
            part = frame.take(slice(start, start + at_once))
            effort = work.fresh(len(part.loc) * (UNREFINED_WORK if is_open else work.left))
            strata, _ = _strata(branches, every, None, part, tolerance, effort)
            found[:, start : start + at_once] = add_up(strata, len(part.loc), tolerance, effort)
        if not is_open:
            return found
        alone = (found[1] > tolerance(found[0])).nonzero()[0]
    for problem in alone:
        part, effort = frame.take(slice(problem, problem + 1)), work.fresh(work.left)
        own, cells, log_allocation = branches, every, None
        if is_open:
            own, cells, log_allocation = refined(
                branches, every, part, _when_rare(tolerance), effort
            )
        strata, is_sure = _strata(own, cells, log_allocation, part, tolerance, effort)
        log, error = add_up(strata, 1, tolerance, effort)
        found[:, problem] = log[0], error[0] if is_sure else np.inf
    return found


def _when_rare(tolerance: Tolerance) -> float:
    return float(tolerance(np.array([-np.inf]))[0])


def _can_list(cells: Cells, branches: int, frame: Frame) -> bool:
    numbers = listed_size(cells, frame)
    return cells.count <= 16 or (cells.count <= MOST_LISTED and numbers * branches <= MOST_NUMBERS)


def _strata(
    branches: list[Branch],
    every: list[Cells],
    log_allocation: np.ndarray | None,
    frame: Frame,
    tolerance: Tolerance,
    work: Work,
) -> tuple[list[Stratum], bool]:
    """Return strata for all cells, and whether every search is sure to have found the heaviest."""
    checks = Checks(branches)
    strata: list[Stratum] = []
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
                if cells.is_even and not checks and not frame.loc.any():
                    patterns, log_weight = patterns[: len(patterns) // 2], math.log(2)
            else:
                cache = CellCache(cells, frame, work)
                search = Search(cache, _when_rare(tolerance), 1 / searched)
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
            Listed(Mixture(group, frame, work, bool(checks)), checks, work, log_allocation)
        )
    return strata, not any(doubts)
