"""What derived estimates are: their cells, and how they came from a fit's coefficients."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


class Factor(NamedTuple):
    """A categorical variable, or one at whose values means or slopes are taken."""

    name: str
    levels: tuple[str, ...]  # none if only the coefficients' names are known
    ordered: bool | None  # more than alphabetically; None if the fit would not keep that
    reference: str | None = None  # the level that treatment coding leaves out
    column: str | None = None  # its name in the data


class GridCells(NamedTuple):
    """The level of each factor at which each mean or slope is taken."""

    factors: tuple[Factor, ...]
    codes: np.ndarray  # (quantities, factors): positions in each factor's levels

    @property
    def levels(self) -> list[tuple[str, ...]]:
        """Each quantity's levels."""
        return [
            tuple([factor.levels[code] for factor, code in zip(self.factors, row, strict=True)])
            for row in self.codes.tolist()
        ]

    @property
    def bare_names(self) -> tuple[str | None, ...]:
        """Names such as ``high:drug``; None for one that is a number or is not unique."""
        names = [":".join(levels) for levels in self.levels]
        counts = Counter(names)
        return tuple(None if counts[n] > 1 or _NUMBER.fullmatch(n) else n for n in names)


class Derivation(NamedTuple):
    """How quantities were derived from the coefficients of one fit or several."""

    kind: str  # such as "means" or "slopes"
    of: str | None = None
    averaged: tuple[str, ...] = ()  # the factors whose levels have equal weights
    held: tuple[tuple[str, str], ...] = ()  # the numeric variables, each with its value
    centred: bool = False  # less their average, since the model leaves their level open
    labels: tuple[str, ...] = ()  # of the fits, if there are several
    independent: bool = True
    # Marginal effects that statsmodels took with other terms of the same variable held fixed.
    partial: tuple[str, ...] = ()
    beyond: tuple[tuple[str, float, float], ...] = ()  # taken outside this range of their data
    overruled: tuple[str, ...] = ()  # the fits whose own standard errors their rows contradict
    factors: tuple[Factor, ...] = ()  # of the coefficients whose names the quantities keep
    # Where fits differ in scale: how the names of each end, as in "[a]", and its scale.
    scales: tuple[tuple[str, str], ...] = ()
