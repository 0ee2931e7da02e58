"""Reads a design that comes without a specification, from the names of its columns."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from math import prod

import numpy as np
import pandas as pd

from .expressions import plain_column, powers
from .formula import Formula
from .terms import Block, Term, Variable

# No column names the level that treatment coding leaves out.
UNNAMED_LEVEL = "reference"

_OUTER_COLON = re.compile(r":(?![^\[\]]*\]|[^()\[]*\))")
_SUFFIX = re.compile(r"(?<=.)\[(?=(.*)\]$)|(?<=\))\.(?=([\w*^]+)$)", re.DOTALL)


def parts_of(name: str) -> dict[str, str | None]:
    """Return the variables in a column's name, each with its label, such as ``T.b``."""
    parts: dict[str, str | None] = {}
    for part in filter(None, _OUTER_COLON.split(name)):
        cuts = ((part[: mark.start()], mark[2] or mark[1]) for mark in _SUFFIX.finditer(part))
        outer = (cut for cut in cuts if cut[0].count("(") == cut[0].count(")"))
        parts.update([next(outer, (part, None))])
    return parts


class PlainColumns(Formula):
    """An array or a DataFrame: each column is a numeric variable of its own."""

    written = False

    def _read_terms(self) -> Iterator[tuple[str, tuple[Variable, ...], slice]]:
        return map(self._column_term, range(len(self.names)))

    def _column_term(self, column: int) -> tuple[str, tuple[Variable, ...], slice]:
        name = self.names[column]
        if len(self.design.positions) > 1:
            name = name.rpartition("[")[0]
        values = self.design.exog[:, column]
        constant = values[0] == values[-1] and self.design.constant[column]
        if constant:
            return name, (), slice(column, column + 1)
        self._values[Variable(name)] = values[:, None]
        return name, (Variable(name),), slice(column, column + 1)

    def terms_at(self, positions: Iterable[int]) -> list[Term]:
        """Return the terms of the coefficients at some positions of the fit's parameters."""
        wanted, equations = set(positions), self.design.positions.tolist()
        columns = {at for each in equations for at, own in enumerate(each) if own in wanted}
        return [self._term(*self._column_term(column)) for column in sorted(columns)]

    def blocks(self, term: Term) -> list[Block]:
        """Return how a term's columns code its variables."""
        return [dict.fromkeys(term.variables, np.eye(1))]

    def inputs(self, variable: Variable) -> tuple[str, ...]:
        """Return the data's columns that a variable reads."""
        return (variable.name,)


class NamedColumns(Formula):
    """A formula of which only names such as ``g[T.b]:x`` are left, as in linearmodels."""

    @cached_property
    def _parts(self) -> list[dict[str, str | None]]:
        """For each column, its variables with what follows each in brackets."""
        return [{} if name == "Intercept" else parts_of(name) for name in self.names]

    @cached_property
    def _suffixes(self) -> dict[str, list[str]]:
        found: dict[str, dict[str | None, None]] = {}
        for parts in self._parts:
            for name, suffix in parts.items():
                found.setdefault(name, {})[suffix] = None
        return {name: [each for each in seen if each is not None] for name, seen in found.items()}

    @cached_property
    def _by_name(self) -> dict[str, Variable]:
        return {name: _variable(name, suffixes) for name, suffixes in self._suffixes.items()}

    def _read_terms(self) -> Iterator[tuple[str, tuple[Variable, ...], slice]]:
        start = 0
        for names, columns in groupby(self._parts, tuple):
            stop = start + len(list(columns))
            variables = tuple(self._by_name[name] for name in names)
            yield ":".join(names) or "Intercept", variables, slice(start, stop)
            start = stop

    def blocks(self, term: Term) -> list[Block]:
        """Return how a term's columns code its variables: a block for each column."""
        return [
            {each: self._coding(each, parts[each.name]) for each in term.variables}
            for parts in self._parts[term.columns]
        ]

    def evaluate(self, variable: Variable, data: pd.DataFrame) -> np.ndarray:
        """Return a product of powers, such as ``I(x**2 / 100)``; other recipes are not known."""
        own = powers(variable.name)
        if variable.levels or not all(name in data for name in own):
            return super().evaluate(variable, data)
        fitted = self.values(variable)[:, 0]
        row = np.abs(fitted).argmax()
        ratios = ((data[[n]].to_numpy(float) / self.input_values(n)[row]) ** own[n] for n in own)
        return fitted[row] * prod(ratios, start=np.ones((len(data), 1)))

    def is_ordered(self, variable: Variable) -> bool:
        """Names do not say where the reference level stands among the others."""
        return False

    def _coding(self, variable: Variable, suffix: str | None) -> np.ndarray:
        if suffix is None:
            return np.eye(1)
        options = variable.levels or self._suffixes[variable.name]
        chosen = suffix.removeprefix("T.") if variable.levels else suffix
        return np.eye(len(options), 1, -options.index(chosen))


def _variable(name: str, suffixes: list[str]) -> Variable:
    treated = [each.removeprefix("T.") for each in suffixes if each.startswith("T.")]
    full = [each for each in suffixes if not each.startswith("T.")]
    # Brackets also number a spline's columns, and name contrasts whose weights are not known.
    if not treated and not (full and plain_column(name) and "," not in name):
        return Variable(name, width=len(full) or 1)
    return Variable(name, tuple(dict.fromkeys((full or [UNNAMED_LEVEL]) + treated)))
