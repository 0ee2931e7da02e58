"""The bound on the work of one integral."""

from __future__ import annotations

import numpy as np
from tqdm import tqdm

# Work is counted in estimated nanoseconds, never read from a clock, so results are repeatable.
MOST_WORK = 6e9


class Work:
    """The random numbers, the progress bar and the work left for one integral."""

    def __init__(self, rng: np.random.Generator, progress: tqdm | None, left: float) -> None:
        self.rng = rng
        self.progress = progress
        self.left = left

    def fresh(self, left: float) -> Work:
        """Return a separate allowance with the same random numbers and progress bar."""
        return Work(self.rng, self.progress, left)

    def spend(self, nanoseconds: float, points: int = 0) -> None:
        """Record work that has been done, and the points that it drew."""
        self.left -= nanoseconds
        if self.progress is not None:
            self.progress.update(points)
