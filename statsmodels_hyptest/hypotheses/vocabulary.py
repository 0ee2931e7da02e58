"""What a hypothesis can use of a model beyond the names of its coefficients."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np


class Levels(NamedTuple):
    """A categorical variable, with its levels in the model's order."""

    levels: tuple[str, ...]  # none if only the coefficients' names are known
    is_ordered: bool | None  # by more than the alphabet; None if the fit would not keep that
    reference: str | None = None  # the level that treatment coding leaves out
    column: str | None = None  # its name in the data


class Vocabulary(NamedTuple):
    """Facts that the names do not show; the functions run only if a hypothesis needs them.

    Attributes
    ----------
    aliases : mapping of str to str
        Other names for coefficients.
    factors : callable
        Returns the categorical variables, by their names in the coefficients' names.
    contribution : callable or None
        For the positions of some coefficients, returns a matrix of shape (any, coefficients)
        such that the norm of ``matrix @ params`` is the standard deviation of their part of the
        linear predictor. None if there are no data.
    with_powers : callable
        Adds to some positions those that their size takes in, as that of ``I(x**2)`` to ``x``.
    not_logs : frozenset of int
        The positions of the coefficients that are not the log of a ratio, if others are.
    """

    aliases: Mapping[str, str] = MappingProxyType({})
    factors: Callable[[], Mapping[str, Levels]] = dict
    contribution: Callable[[Sequence[int]], np.ndarray] | None = None
    with_powers: Callable[[Sequence[int]], list[int]] = list
    not_logs: frozenset[int] = frozenset()


NAMES_ONLY = Vocabulary()
