"""Reads a design that comes without a specification, from the names of its columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ...errors import ModelError
from ..design import Design
from .absorbed import are_within, filled_in, fixed_effects, written_terms
from .columns import tidied
from .expressions import plain_column, powers
from .formula import Formula, NotRecomputable
from .recipes import computed, undone
from .terms import Block, Term, Variable

# No column names the level that treatment coding leaves out.
UNNAMED_LEVEL = "reference"
NO_VALUES = (
    "The fit keeps '{}' only inside products, which do not give its values. Compute the product as "
    "a column of the data, or fit the model with statsmodels.formula.api, with C() for any effects."
)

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

    def __init__(self, design: Design, names: Sequence[str], model: Any) -> None:
        super().__init__(design, names)
        self._text = model.formula
        self._effects = fixed_effects(model, design)

    @cached_property
    def _dropped(self) -> set[frozenset[str]]:
        """The terms that were written and have no column, because the effects absorbed them."""
        written = written_terms(self._text) if self._effects else set()
        return written.difference(map(frozenset, self._parts))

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
        """Return plain arithmetic, or a product of powers; other recipes are not known."""
        if not variable.levels and (values := computed(variable.name, data)) is not None:
            return values[:, None]
        own = powers(variable.name)
        if variable.levels or not all(name in data for name in own):
            return super().evaluate(variable, data)
        fitted = self.values(variable)[:, 0]
        row = np.abs(fitted).argmax()
        ratios = ((data[[n]].to_numpy(float) / self.input_values(n)[row]) ** own[n] for n in own)
        return fitted[row] * prod(ratios, start=np.ones((len(data), 1)))

    def is_ordered(self, variable: Variable) -> Any:
        """Return None: whatever the data, names do not say where the reference level stands."""
        return None

    def absorbs(self, variables: Collection[Variable]) -> bool:
        """Tell whether fixed effects, which have no columns, hold the product of some variables."""
        if frozenset(each.name for each in variables) in self._dropped:
            return True
        return any(are_within(map(self.values, variables), codes) for codes in self._effects)

    def _read_input(self, name: str) -> np.ndarray:
        readers = [each for each in self.variables if name in self.inputs(each)]
        for variable in (each for each in readers if each.column == name):
            if variable.width > 1:
                raise ModelError(
                    f"The fit does not keep the contrasts of '{variable.name}'. Refit with "
                    f"C({name}): means and slopes do not depend on the coding."
                )
            return super()._read_input(name)
        for variable in (each for each in readers if each.width == 1 and not each.levels):
            if (values := undone(variable.name, self.values(variable)[:, 0])) is not None:
                return tidied(values)
        return super().evaluate(readers[0], pd.DataFrame())

    def _from_design(self, variable: Variable) -> np.ndarray | None:
        values = super()._from_design(variable)
        if self._effects and not variable.levels and self._terms_with(variable)[0].variables[1:]:
            # A row of zeros may be at a level whose column was dropped.
            return values if values is not None and values.all() else None
        return values

    def _checked(self, variable: Variable) -> np.ndarray:
        """Take a variable without columns of its own out of the products that hold it."""
        values = np.full(len(self.design.exog), np.nan)
        if variable.width == 1:
            for term in self._terms_with(variable):
                values = np.where(np.isnan(values), self._divided_out(variable, term), values)
            if np.isnan(values).any() and {variable.name} in self._dropped:
                values = filled_in(values, self._effects)
        if np.isnan(values).any():
            raise NotRecomputable(NO_VALUES.format(variable.name))
        return values.astype(int) if variable.levels else tidied(values)[:, None]

    @np.errstate(invalid="ignore")
    def _divided_out(self, variable: Variable, term: Term) -> np.ndarray:
        """Return a variable's values or codes, and NaN in the rows where a term hides them."""
        columns, others = self.design.exog[:, term.columns], {}
        for each in set(term.variables) - {variable}:
            if (values := self._from_design(each)) is None:
                return np.full(len(columns), np.nan)
            others[each] = values
        if not variable.levels:
            unit = self.build(term, others | {variable: np.ones((len(columns), 1))})
            return (columns * unit).sum(axis=1) / (unit * unit).sum(axis=1)
        codes, matches = np.zeros((2, len(columns)))
        for code in range(len(variable.levels)):
            built = self.build(term, others | {variable: np.full(len(columns), code)})
            fits = np.isclose(built, columns, rtol=1e-6, atol=0).all(axis=1)
            codes[fits], matches = code, matches + fits
        return np.where(matches == 1, codes, np.nan)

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
    unnamed = [UNNAMED_LEVEL] * set(treated).issuperset(full)
    return Variable(name, tuple(dict.fromkeys(unnamed + full + treated)))
