"""The parts of a formula."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .expressions import plain_column


class Variable(NamedTuple):
    """One expression of a formula: categorical if it has levels, else `width` numeric columns."""

    name: str
    levels: tuple[Hashable, ...] | None = None
    width: int = 1

    @property
    def labels(self) -> tuple[str, ...]:
        """The levels as the names of coefficients spell them."""
        return tuple(map(str, self.levels or ()))

    @property
    def column(self) -> str | None:
        """The data's column that the variable is, in any coding; None for a transform."""
        return plain_column(self.name)


class Term:
    """A product of variables; the intercept has none."""

    def __init__(
        self, name: str, variables: tuple[Variable, ...], columns: slice, positions: np.ndarray
    ) -> None:
        self.name = name
        self.variables = variables
        self.columns = columns  # of the design
        self.positions = positions  # (equations, columns): among the fit's parameters


# Neighbouring columns of a term: all products of one column of each variable's coding, with the
# first variable running fastest. A coding has a row for each level, or for each numeric column.
Block = dict[Variable, np.ndarray]
