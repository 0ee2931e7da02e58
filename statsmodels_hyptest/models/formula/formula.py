"""What all readers of a formula share: its terms, and the variables' values on the fitted rows.

Values are read back from the design matrix wherever it holds them, because the user may have
changed the data since the fit. What has to come from the data is checked against the design.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...errors import ModelError
from ..design import Design
from .absorbed import are_within
from .columns import FIRST_ROWS, agree, all_cells, columns_of, looked_up, number_labels, two_values
from .expressions import names_read, states_levels
from .terms import Block, Term, Variable

CHANGED = (
    "The data no longer give the values of '{}' that the model was fitted to, and its design "
    "matrix does not hold them. Fit the model again, and leave its data unchanged."
)
NOT_COMPUTED = (
    "The formula cannot compute '{}' again ({}). Compute it as a column of the data, and refit."
)


class NotRecomputable(ModelError):
    """A variable cannot be computed for new values of its inputs."""


class Formula:
    """The terms of one design matrix. A subclass reads them from one library's specification."""

    written = True  # False for the columns of a plain array

    def __init__(
        self, design: Design, names: Sequence[str], spec: Any = None, data: Any = None
    ) -> None:
        self.design = design
        self.names = names  # of the design's columns
        self.has_data = spec is not None  # and the recipes that compute variables from them
        self._spec = spec
        self._data = data  # statsmodels' record of the model's data
        self._frame = getattr(data, "frame", {})
        self._values: dict[Variable, np.ndarray] = {}
        self._inputs: dict[str, np.ndarray] = {}

    def _read_terms(self) -> Iterable[tuple[str, tuple[Variable, ...], slice]]:
        """Give each term's name, variables and columns."""
        raise NotImplementedError

    def blocks(self, term: Term) -> list[Block]:
        """Return how a term's columns code its variables."""
        raise NotImplementedError

    def evaluate(self, variable: Variable, data: pd.DataFrame) -> np.ndarray:
        """Return a variable's values, in the shape of `values`, for new rows of its inputs."""
        raise NotRecomputable(
            f"The fit does not keep the formula's recipe for '{variable.name}'. Compute it as a "
            "column of the data, or fit the model with statsmodels.formula.api."
        )

    def recomputed(self, variable: Variable, new: Mapping[str, Sequence[Any]]) -> np.ndarray:
        """Evaluate a variable at new values of its inputs, if it is a function of those alone."""
        fitted = self.values(variable)
        known = np.linspace(0, len(fitted) - 1, FIRST_ROWS, dtype=int)
        inputs = {n: [*self.input_values(n)[known], *new.get(n, ())] for n in self.inputs(variable)}
        values = self.evaluate(variable, pd.DataFrame(inputs))
        if not agree(values[: len(known)], fitted[known]):
            raise NotRecomputable(
                f"'{variable.name}' depends on all the rows together, so it cannot be computed at "
                "other values. Use center() or standardize() in the formula, or make it a column "
                "of the data."
            )
        return values[len(known) :]

    def absorbs(self, variables: Collection[Variable]) -> bool:
        """Tell whether fixed effects, which have no columns, hold the product of some variables."""
        return False

    def implied_below(self, term: Term) -> Iterator[np.ndarray]:
        """Give the columns of a term's lower orders that only fixed effects or a factor hold."""
        present = [set(each.variables) for each in self.terms]
        for count in range(1, len(term.variables)):
            for lower in combinations(term.variables, count):
                if set(lower) not in present and (self.absorbs(lower) or self._nested(lower)):
                    block = {each: np.eye(len(each.labels) or each.width) for each in lower}
                    yield columns_of(block, {each: self.values(each) for each in lower})

    def is_only_implied(self, variable: Variable) -> bool:
        """Tell whether only fixed effects or a factor hold a variable outside its interactions."""
        is_inside = len(self._terms_with(variable)[0].variables) > 1
        return is_inside and (self.absorbs([variable]) or self._nested([variable]))

    def _nested(self, variables: Collection[Variable]) -> bool:
        alone = (term.variables[0] for term in self.terms if len(term.variables) == 1)
        try:
            factors = (self.values(each) for each in alone if each.levels)
            return any(are_within(map(self.values, variables), codes) for codes in factors)
        except ModelError:
            return False

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The terms, in the order of the design's columns."""
        return tuple(self._term(*each) for each in self._read_terms())

    def _term(self, name: str, variables: tuple[Variable, ...], columns: slice) -> Term:
        return Term(name, variables, columns, self.design.positions[:, columns])

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The variables, in the order of their first term."""
        return _variables(self.terms)

    def terms_at(self, positions: Iterable[int]) -> list[Term]:
        """Return the terms of the coefficients at some positions of the fit's parameters."""
        wanted = set(positions)
        return [term for term in self.terms if not wanted.isdisjoint(term.positions.flat)]

    def variables_at(self, positions: Iterable[int]) -> tuple[Variable, ...]:
        """Return the variables of the coefficients at some positions of the fit's parameters."""
        return _variables(self.terms_at(positions))

    def inputs(self, variable: Variable) -> tuple[str, ...]:
        """Return the data's columns that a variable reads."""
        if variable.column is not None:
            return (variable.column,)
        names = names_read(variable.name)
        if not self.has_data:
            return tuple(name for name in names if name != "np")
        plain = {each.column for each in self.variables}
        return tuple(name for name in names if name in plain or name in self._frame)

    def reference(self, variable: Variable) -> str | None:
        """Return the level that treatment coding leaves out."""
        if variable.levels is None:
            return None
        for term in self._terms_with(variable):
            codings = [block[variable] for block in self.blocks(term) if variable in block]
            coding = np.hstack(codings)
            left_out = np.flatnonzero(~coding.any(axis=1))
            if len(left_out) == 1 and (coding * coding == coding).all():
                return variable.labels[left_out[0]]
        return None

    def is_ordered(self, variable: Variable) -> bool:
        """Tell whether the order of a variable's levels is more than that of the alphabet."""
        if not all(isinstance(level, str) for level in variable.levels or ()):
            return True
        if list(variable.labels) != sorted(variable.labels) or states_levels(variable.name):
            return True
        return bool(getattr(self._dtype(variable), "ordered", False))

    def _dtype(self, variable: Variable) -> Any:
        column = variable.column
        known = column is not None and column in self._frame
        return getattr(self._frame[column], "dtype", None) if known else None

    def build(self, term: Term, values: Mapping[Variable, np.ndarray]) -> np.ndarray:
        """Return a term's columns from its variables' values. The intercept gives one row."""
        return np.hstack([columns_of(block, values) for block in self.blocks(term)])

    def categories(self, variable: Variable) -> tuple[tuple[str, ...], np.ndarray] | None:
        """Return the labels and each fitted row's code, if categorical or of two values."""
        if variable.width > 1:
            return None
        try:
            values = self.values(variable)
        except ModelError:
            return None
        if variable.levels:
            return variable.labels, values
        pair = two_values(values[:, 0])
        return pair and (number_labels(pair), (values[:, 0] == pair[1]).view(np.int8))

    def values(self, variable: Variable) -> np.ndarray:
        """Return a variable on the fitted rows: codes (rows,) or numbers (rows, width)."""
        if variable not in self._values:
            values = self._from_design(variable)
            self._values[variable] = self._checked(variable) if values is None else values
        return self._values[variable]

    def input_values(self, name: str) -> np.ndarray:
        """Return a column of the data on the fitted rows, shape (rows,)."""
        if name not in self._inputs:
            self._inputs[name] = self._read_input(name)
        return self._inputs[name]

    def _read_input(self, name: str) -> np.ndarray:
        readers = [each for each in self.variables if name in self.inputs(each)]
        for variable in readers:
            if variable.column == name:
                values = self.values(variable)
                return (
                    pd.Series(variable.levels).to_numpy()[values]
                    if variable.levels
                    else values[:, 0]
                )
        for variable in readers:
            self._checked(variable)
        return pd.Series(self._frame[name]).iloc[self._fitted_rows].to_numpy()

    def _terms_with(self, variable: Variable) -> list[Term]:
        terms = [term for term in self.terms if variable in term.variables]
        return sorted(terms, key=lambda term: len(term.variables))

    def _from_design(self, variable: Variable) -> np.ndarray | None:
        for term in self._terms_with(variable):
            columns = self.design.exog[:, term.columns]
            if len(term.variables) == 1 and not variable.levels:
                return columns
            if any(each != variable and not each.levels for each in term.variables):
                continue
            grid = all_cells([len(each.labels) or 1 for each in term.variables])
            cells = dict(zip(term.variables, grid, strict=True))
            if variable.levels:
                codes = looked_up(columns, self.build(term, cells), cells[variable])
                if codes is not None:
                    return codes
            elif variable.width == 1:  # A slope for each cell: a row has its value in one of them.
                table = self.build(term, cells | {variable: np.ones((grid.shape[1], 1))})
                if (table.sum(axis=1) == 1).all():
                    return columns.sum(axis=1, keepdims=True)
        return None

    def _checked(self, variable: Variable) -> np.ndarray:
        """Compute a variable from the data, if they still give its simplest term."""
        term = self._terms_with(variable)[0]
        values = {each: self._from_data(each) for each in term.variables}
        if not agree(self.build(term, values), self.design.exog[:, term.columns]):
            raise ModelError(CHANGED.format(variable.name))
        return values[variable]

    def _from_data(self, variable: Variable) -> np.ndarray:
        if not self.has_data:
            return Formula.evaluate(self, variable, pd.DataFrame())
        try:
            inputs = pd.DataFrame({name: self._frame[name] for name in self.inputs(variable)})
            return self._on(variable, inputs)[self._fitted_rows]
        except (KeyError, IndexError, TypeError, ValueError) as error:
            if isinstance(error, ModelError):
                raise
            raise ModelError(CHANGED.format(variable.name)) from error

    def _on(self, variable: Variable, data: pd.DataFrame) -> np.ndarray:
        if variable.column is None or variable.width > 1:
            return self.evaluate(variable, data)
        if variable.levels:
            return pd.Index(variable.levels, dtype=object).get_indexer(data[variable.column])
        return data[variable.column].to_numpy(float, na_value=np.nan)[:, None]

    @cached_property
    def _fitted_rows(self) -> np.ndarray | slice:
        """Where the fitted rows are in the data, which may have been sorted since."""
        index, labels = getattr(self._frame, "index", None), self._data.row_labels
        if isinstance(index, pd.Index) and index.is_unique and not index.equals(labels):
            found = index.get_indexer(labels)
            if found.min() >= 0:
                return found
        dropped = getattr(self._data, "missing_row_idx", [])
        rows = len(self.design.exog) + len(dropped)
        if isinstance(self._frame, pd.DataFrame) and len(self._frame) > rows:  # GEE keeps no list.
            read = {name for each in self.variables for name in self.inputs(each)}
            read |= set(names_read(str(self._data.ynames)))
            return np.flatnonzero(self._frame.filter(read).notna().all(axis=1))
        return np.delete(np.arange(rows), dropped) if len(dropped) else slice(None)


def _variables(terms: Iterable[Term]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(variable for term in terms for variable in term.variables))
