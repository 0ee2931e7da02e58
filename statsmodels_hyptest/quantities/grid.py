"""The reference grid of a formula: the levels and values at which means and slopes are taken.

Each of the data's columns is an *axis*. A categorical one, or one with two values, has its levels,
and any other its mean (Searle, Speed and Milliken 1980). The whole grid is never built: a term is
averaged over the few axes that it reads. A column that was made as a product of others is no axis,
but is computed from theirs.
"""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import ModelError, listed, suggestion
from ..models.formula import Formula, Variable
from ..models.formula.columns import all_cells, number_labels, two_values
from ..models.formula.dummies import DUMMY_LABELS, fellow_dummies
from ..models.formula.formula import NotRecomputable
from .functions import polynomial_of
from .made_columns import made_products
from .products import Product


class Axis(NamedTuple):
    """The values that one column of the data, or one whole variable, takes in the grid."""

    values: Sequence[Any]
    labels: tuple[str, ...]
    is_numeric: bool
    is_factor: bool  # has levels of its own, and not values that were chosen for it
    ordered: bool = True
    weights: tuple[float, ...] | None = None  # of the values in an average, if they are not equal


class Dummies(NamedTuple):
    """The axes that together code one factor."""

    names: set[str]
    cover_all_rows: bool


class Grid:
    """The axes of a formula, by name.

    `asked` are the names that the caller will vary; `spelled` gives each one's axis.
    """

    def __init__(self, formula: Formula, asked: Collection[str]) -> None:
        self.formula = formula
        self._whole = {each for each in formula.variables if self._stands_alone(each, asked)}
        self.made: dict[str, Product] = {}
        self.dummies: list[Dummies] = []
        self._readers: dict[str, list[Variable]] = {}
        for variable in formula.variables:
            for name in self.axes_of(variable):
                self._readers.setdefault(name, []).append(variable)
        self.spelled = {name: self._resolved(name) for name in asked}
        self.axes = {name: self._axis(name) for name in self._readers}
        self._has_levels = {name for name, axis in self.axes.items() if axis.is_factor}
        self.made = made_products(self)
        self.axes = {name: axis for name, axis in self.axes.items() if name not in self.made}
        self._join_dummies()

    def axes_of(self, *variables: Variable) -> list[str]:
        """Name the axes that some variables read."""
        names: list[str] = []
        for name in (name for variable in variables for name in self._inputs(variable)):
            names += self.axes_of(*self.made[name].factors) if name in self.made else [name]
        return list(dict.fromkeys(names))

    def behind(self, *variables: Variable) -> dict[str, Product]:
        """Return the products that some variables read, and those that these do."""
        found: dict[str, Product] = {}
        for name in (name for variable in variables for name in self._inputs(variable)):
            if name in self.made:
                found |= {name: self.made[name]} | self.behind(*self.made[name].factors)
        return found

    def has_levels(self, name: str) -> bool:
        """Tell whether an axis is categorical or two-valued in the data."""
        return name in self._has_levels

    def _inputs(self, variable: Variable) -> tuple[str, ...]:
        return (variable.name,) if variable in self._whole else self.formula.inputs(variable)

    def _stands_alone(self, variable: Variable, asked: Collection[str]) -> bool:
        """Tell whether a transform is an axis itself, instead of a function of its inputs."""
        if variable.column is not None:
            return False
        formula, inputs = self.formula, set(self.formula.inputs(variable))
        others = (formula.inputs(each) for each in formula.variables if each != variable)
        private = all(map(inputs.isdisjoint, others))
        if not inputs.isdisjoint(asked):
            return False
        if not inputs or (private and (variable.levels or _among(variable.name, asked))):
            return True
        try:
            formula.recomputed(variable, {})
        except NotRecomputable:
            return True
        return False

    def _resolved(self, asked: str) -> str:
        if asked in self._readers:
            return asked
        for variable in self.formula.variables:
            if _among(variable.name, [asked]) and (variable.column or variable in self._whole):
                return variable.column or variable.name
        raise ModelError(
            f"The model has no variable '{asked}'.{suggestion(asked, self._readers)} "
            f"Its variables are {listed(self._readers) or 'none'}."
        )

    def _axis(self, name: str) -> Axis:
        formula = self.formula
        for variable in self._readers[name]:
            if variable.levels and name in (variable.column, variable.name):
                kept: Any = range(len(variable.levels))
                if formula.design.redundant.any() and name not in self.spelled.values():
                    counts = np.bincount(formula.values(variable), formula.design.weights)
                    kept = np.flatnonzero(counts)  # A level without rows is not averaged over.
                levels = [variable.levels[at] for at in kept]
                ordered = formula.is_ordered(variable)
                return Axis(levels, tuple(map(str, levels)), False, True, ordered)
        values = self.fitted(name)
        if values.dtype.kind not in "fiu":
            levels = sorted(pd.unique(values))
            return Axis(levels, tuple(map(str, levels)), False, True, ordered=False)
        if values.ndim == 1 and (pair := two_values(values)):
            return Axis(pair, number_labels(pair), True, True)
        design = formula.design
        # Weights count where they stand for observations, not where they give a row's precision.
        weights = design.weights
        if weights is not None and not (design.size and design.outcome):
            weights = weights > 0 if design.counts is None else design.counts
        mean = np.average(values, axis=0, weights=weights)
        return Axis([mean], ("its mean" if mean.ndim else f"{mean:.4g}",), True, False)

    def _join_dummies(self) -> None:
        """Give equal shares to the levels that dummies code, or none beside one that is varied."""
        varied = set(self.spelled.values())
        left = {name for name, axis in self.axes.items() if axis.labels in DUMMY_LABELS}
        for name in sorted(left, key=lambda name: (name not in varied, name)):
            own = next((v for v in self._readers[name] if name in (v.column, v.name)), None)
            values = name in left and own and self.formula.categories(own)
            fellows = fellow_dummies(self.formula, *values) if values else {}
            fellows = {v: each for v, each in fellows.items() if v.column not in self.made}
            if not values or not fellows:
                continue
            coded = values[1].sum() + sum(codes.sum() for _, codes in fellows.values())
            levels = 1 + len(fellows) + int(coded < len(values[1]))  # the other rows are one too
            share = 0.0 if name in varied else 1 / levels
            members = left.intersection([name, *(v.column or v.name for v in fellows)])
            left -= members
            self.dummies.append(Dummies(members, coded == len(values[1])))
            for member in members - varied:
                self.axes[member] = self.axes[member]._replace(
                    labels=(f"{share:.4g}",), is_factor=False, weights=(1 - share, share)
                )

    def occurs(self, kept: Sequence[str]) -> np.ndarray:
        """Mark the cells that are not two levels of a factor of dummies at once, or none."""
        cells = all_cells([len(self.axes[name].values) for name in kept])
        found = np.ones(cells.shape[1], dtype=bool)
        for names, cover_all_rows in self.dummies:
            own = [
                (self.axes[n].values, at) for n, at in zip(kept, cells, strict=True) if n in names
            ]
            if own:
                total = sum(np.array(values, float)[at] for values, at in own)
                found &= np.isclose(total, 1) | ((total < 1) & (not cover_all_rows))
        return found

    def coded(self, name: str) -> np.ndarray:
        """Return an axis on the fitted rows, with codes for the levels of a categorical one."""
        own = (v for v in self._readers[name] if v.levels and name in (v.column, v.name))
        variable = next(own, None)
        return self.fitted(name) if variable is None else self.formula.values(variable)

    def fitted(self, name: str) -> np.ndarray:
        """Return the values of an axis that is no categorical variable on the fitted rows."""
        variable = self._readers[name][0]
        if variable not in self._whole:
            return self.formula.input_values(name)
        values = self.formula.values(variable)
        return values[:, 0] if variable.width == 1 else values

    def rows(self, kept: Sequence[str]) -> np.ndarray:
        """Return the design's rows, averaged over other axes, in the shape (*kept, columns)."""
        sizes = {name: len(axis.values) for name, axis in self.axes.items()}
        rows = np.empty([*(sizes[name] for name in kept), len(self.formula.names)])
        for term in self.formula.terms:
            own = self.axes_of(*term.variables)
            names = [n for n in kept if n in own] + [n for n in own if n not in kept]
            codes = dict(zip(names, all_cells([sizes[name] for name in names]), strict=True))
            columns = self.formula.build(term, self._values(term.variables, codes))
            for name in own:
                if weights := self.axes[name].weights:
                    columns = columns * np.take(weights, codes[name])[:, None] * len(weights)
            shape = [sizes[name] if name in own else 1 for name in kept]
            rows[..., term.columns] = columns.reshape(*shape, -1, columns.shape[1]).mean(axis=-2)
        return rows

    def _values(
        self, variables: Sequence[Variable], codes: dict[str, np.ndarray]
    ) -> dict[Variable, np.ndarray]:
        values = {}
        for variable in variables:
            data = {name: self._take(name, codes) for name in self._inputs(variable)}
            if variable.column is None and variable not in self._whole:
                values[variable] = self._recomputed(variable, data)
            elif variable.levels:
                position: dict[Hashable, int] = {v: at for at, v in enumerate(variable.levels)}
                values[variable] = np.array([position[each] for each in data.popitem()[1]])
            else:
                values[variable] = np.array(data.popitem()[1], float).reshape(-1, variable.width)
        return values

    def _recomputed(self, variable: Variable, data: dict[str, list[Any]]) -> np.ndarray:
        try:
            return self.formula.recomputed(variable, data)
        except NotRecomputable:  # The fitted rows still show what I(x - x.mean()) did to x.
            if variable.levels or variable.width > 1:
                raise
            if len(data) == 1 and (fitted := self.fitted(name := next(iter(data)))).dtype != object:
                curve = polynomial_of(fitted.astype(float), self.formula.values(variable)[:, 0])
                if curve is not None:
                    return curve(np.array(data[name], float))[:, None]
            raise

    def _take(self, name: str, codes: dict[str, np.ndarray]) -> list[Any]:
        if name not in self.made:
            values = self.axes[name].values
            return [values[code] for code in codes[name].tolist()]
        product = self.made[name]
        numbers = product.of(self._values(product.factors, codes))
        if product.column.levels:
            numbers = numbers.round(6)
            if not np.isin(numbers, (0, 1)).all():
                raise ModelError(
                    f"'{name}' is a product that has no level at these values of "
                    f"{listed(self.axes_of(*product.factors))}. Write it as a:b in the formula."
                )
        return numbers.tolist()


def _among(name: str, asked: Collection[str]) -> bool:
    """Compare variables however they are spaced or quoted."""
    plain = str.maketrans({" ": None, '"': "'"})
    return any(name.translate(plain) == each.translate(plain) for each in asked)
