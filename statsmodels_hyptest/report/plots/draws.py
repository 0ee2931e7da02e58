"""Posterior draws for pictures. They give shapes only: no printed number comes from them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

import numpy as np

from ...options import DEFAULT_SEED
from ...probability import Distribution, draw


class _Points(dict[int, np.ndarray]):
    """Stands in for an array with a row for every coefficient, but holds only the rows used."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *next(iter(self.values())).shape)


def points(positions: Iterable[int], values: Iterable[np.ndarray]) -> np.ndarray:
    """Return the values of some coefficients as forms and regions read them."""
    return cast(np.ndarray, _Points(zip(positions, values, strict=True)))


def draw_points(posterior: Distribution, positions: Iterable[int], count: int) -> np.ndarray:
    """Return draws of the coefficients at `positions`, the same on every call."""
    used = sorted(positions)
    rng = np.random.default_rng(DEFAULT_SEED)
    return points(used, draw(posterior.marginal(used), count, rng)[:, 0])
