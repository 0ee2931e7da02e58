"""The bounds on the work and the memory of one integral.

Work is counted in rough microseconds, as in `geometry.Budget`. The numbers in a cost or a charge
are times measured once on one machine. They divide the effort and end it, but add no bias.
"""

from __future__ import annotations

import numpy as np
from tqdm import tqdm

from ..geometry import Budget

# Six seconds' worth: about as long as a user at a prompt will wait for one number.
MOST_WORK = 6e6
# Microseconds to draw one normal number, and to evaluate one term of a form at one point.
NORMAL_COST, TERM_COST = 0.015, 0.004
# Microseconds of Python to evaluate a form, at however few points.
FORM_COST = 6.0
# The most numbers in one array of draws, which is 8 MB.
NUMBERS_AT_ONCE = 1 << 20
# Arrays of this size stay in the processor's cache. Larger ones take up to four times as long.
CACHED_NUMBERS = 64_000


class Work(Budget):
    """The budget of one integral, in microseconds, with its random numbers and progress bar."""

    def __init__(self, rng: np.random.Generator, progress: tqdm | None, steps: float) -> None:
        super().__init__(steps)
        self.rng = rng
        self.progress = progress

    def fresh(self, steps: float) -> Work:
        """Return a separate budget with the same random numbers and progress bar."""
        return Work(self.rng, self.progress, steps)

    def charge(self, steps: float, points: int = 0) -> None:
        """Record work that is done, and the points that it drew.

        Unlike `spend` it never raises: a sampler that runs out still has an estimate to report.
        """
        self.left -= steps
        if self.progress is not None:
            self.progress.update(points)
