"""What a simulation needs of a population, and the true values that users give for one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from ...models import Estimates, require_distinct
from ...options import read_number

# The time of a replicate grows with the cube of the number of predictors.
MOST_PREDICTORS = 200


class Fits(NamedTuple):
    """The fits of many samples. Every array has the samples on its first axis.

    Attributes
    ----------
    params, cov, prior_cov, variance_ratio : ndarray
        As in a `Batch`.
    lost : ndarray of int
        The coefficients that a sample lacks, such as those of levels that it missed.
    is_testable : ndarray of bool
    """

    params: np.ndarray
    cov: np.ndarray
    prior_cov: np.ndarray
    variance_ratio: np.ndarray
    lost: np.ndarray
    is_testable: np.ndarray


class Population(Protocol):
    """A true model with its predictors. It holds only plain values, so workers can take it."""

    @property
    def names(self) -> tuple[str, ...]:
        """The model's coefficients."""

    @property
    def step(self) -> int:
        """The number of which a planned size is a multiple."""

    @property
    def is_smooth(self) -> bool:
        """Whether the same random numbers give nearly the same fits at neighbouring sizes."""

    def template(self, nobs: int) -> Estimates:
        """Return what all fits of this size share. Its `params` are the values they estimate."""

    def fits(self, nobs: int, count: int, rng: np.random.Generator) -> Fits:
        """Return the fits of `count` new samples."""


def read_values(params: Any, wanted: str) -> dict[str, float]:
    """Validate true values by name. The parts of a tuple are joined as in ``high:drug``."""
    if isinstance(params, Estimates):
        params = dict(zip(params.names, params.params, strict=True))
    if not isinstance(params, Mapping | pd.Series):
        raise ValueError(f"params must be a dict of {wanted}, not {type(params).__name__}.")
    pairs = [
        (":".join(map(str, key)) if isinstance(key, tuple) else str(key), value)
        for key, value in params.items()
    ]
    require_distinct(tuple(name for name, _ in pairs))
    return {name: read_number(f"params[{name!r}]", value) for name, value in pairs}
