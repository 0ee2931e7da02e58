"""How a design's coefficients change when its numeric variables become z-scores.

Each column is a function of the categorical variables times a product of powers of *bases*: the
numeric variables that are not themselves such products. Scaling a base scales the columns that
hold it. Centring it adds to each column a multiple of its derivative, and so keeps the model only
if the derivatives are combinations of the design's columns. With D the matrix that differentiates
along the bases' means, Taylor's formula gives the whole shift as ``exp(D)``.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from ..models import moments
from ..models.formula import Formula, Term, Variable
from ..models.formula.columns import agree, all_cells, columns_of
from ..models.formula.expressions import powers
from ..models.formula.from_names import NO_VALUES

_Base = tuple[str, int]  # a name, and which of its columns
_Monomial = frozenset[tuple[_Base, int]]


class ZScores(NamedTuple):
    """The map from a design's coefficients to those of the design built from z-scores."""

    matrix: np.ndarray  # (columns, columns); an intercept's row is 0
    cells: np.ndarray  # which columns are indicators that add up to the constant, as in 0 + g
    intercepts: np.ndarray  # which others make up the constant
    scaled: np.ndarray  # which columns hold a z-score
    uncentred: tuple[str, ...]  # the bases that could only be scaled
    has_constant: bool
    has_products: bool
    held_at_zero: frozenset[str]  # factors that are known only as part of a product
    unknown: dict[int, str]  # why some columns have no standardized coefficient


class _Part(NamedTuple):
    """Columns that are ``multiple * monomial`` times the products of the codings' columns."""

    columns: np.ndarray
    codings: dict[Variable, np.ndarray]
    monomial: _Monomial
    multiple: float


def z_scores(formula: Formula) -> ZScores:
    """Return what z-scoring does to a design, with the moments of the fitted rows."""
    design, k = formula.design, len(formula.names)
    cells = _cells(formula)
    intercepts = design.levels & (design.moments[0] != 0) & ~cells.any()
    has_constant = bool(design.absorbs_means or cells.any() or intercepts.any())
    bases = _Bases(formula, cells | intercepts)
    parts = [part for term in formula.terms for part in bases.parts(term)]

    by_monomial = defaultdict(list)
    for part in parts:
        by_monomial[part.monomial].append(part)
    if has_constant:  # It stands in an extra row.
        by_monomial[frozenset()].append(_Part(np.array([k]), {}, frozenset(), 1.0))

    scale, steps = np.ones(k), []
    uncentred: dict[_Base, None] = {}
    for part in parts:
        sds = (bases.moments[base][1] ** power for base, power in part.monomial)
        scale[part.columns] = part.multiple * prod(sds)
        for base, power in part.monomial:
            lower = frozenset((Counter(dict(part.monomial)) - Counter([base])).items())
            found = _as_combination(part, by_monomial[lower], alone=not lower)
            if found is not None:
                steps.append((base, part.columns, found[0], found[1] * power))
            elif bases.moments[base][0] and not bases.are_absorbed(lower, part.codings):
                uncentred[base] = None

    derivative = np.zeros((k + 1, k))
    for base, columns, rows, weights in steps:
        if base not in uncentred:
            derivative[rows[:, None], columns] += bases.moments[base][0] * weights
    derivative = derivative[:k] + np.outer(cells, derivative[k])
    degree = max(sum(power for _, power in part.monomial) for part in parts)
    shift, step = np.eye(k) + derivative, derivative
    for order in range(2, degree + 1):
        step = step @ derivative / order
        shift += step

    scaled = np.zeros(k, dtype=bool)
    for part in parts:
        scaled[part.columns] = any(bases.moments[base] != _KEPT for base, _ in part.monomial)
    return ZScores(
        np.where(intercepts, 0, scale)[:, None] * shift,
        cells,
        intercepts,
        scaled,
        tuple(dict.fromkeys(name for name, _ in uncentred)),
        has_constant,
        degree > 1 or any(part.monomial and part.codings for part in parts),
        frozenset(bases.held_at_zero),
        _unknown(formula, bases.lost, cells),
    )


def _unknown(formula: Formula, lost: dict[Term, str], cells: np.ndarray) -> dict[int, str]:
    """Spread the reason why a product cannot be rebuilt to the columns that it would change."""

    def inputs(term: Term) -> set[str]:
        return {name for variable in term.variables for name in formula.inputs(variable)}

    return {
        column: reason
        for product, reason in lost.items()
        for term in formula.terms
        if inputs(term) & inputs(product) or cells[term.columns].any()
        for column in range(term.columns.start, term.columns.stop)
    }


_KEPT = (0.0, 1.0)


class _Bases:
    """Writes a formula's terms in bases, and collects the mean and SD of each."""

    def __init__(self, formula: Formula, kept: np.ndarray) -> None:
        self.formula = formula
        self.moments: dict[_Base, tuple[float, float]] = {}
        self.held_at_zero: set[str] = set()
        self.lost: dict[Term, str] = {}
        design = formula.design
        means, sds = design.moments[0], np.where(kept, 0, design.sd)
        self._of_columns = list(zip(means.tolist(), sds.tolist(), strict=True))
        for column, given in design.z_scoring.columns.items() if design.z_scoring else ():
            self._of_columns[column] = _KEPT if kept[column] else given
        self._alone = {t.variables[0]: t for t in formula.terms if len(t.variables) == 1}
        self._by_name: dict[str, Variable] = {}
        for variable in formula.variables[::-1] if formula.written else ():
            own = powers(variable.name)
            if not variable.levels and variable.width == sum(own.values()) == 1:
                self._by_name[next(iter(own))] = variable

    def are_absorbed(self, monomial: _Monomial, factors: Iterable[Variable]) -> bool:
        """Tell whether fixed effects hold a monomial times any function of some factors."""
        named = {each.name: each for each in self.formula.variables} | self._by_name
        numeric = [named[name] for (name, _), _ in monomial if name in named]
        try:
            return len(numeric) == len(monomial) and self.formula.absorbs([*numeric, *factors])
        except ModelError:
            return False

    def parts(self, term: Term) -> list[_Part]:
        """Split a term's columns by their monomial."""
        try:
            numeric = {v: self._columns(v) for v in term.variables if not v.levels}
        except ModelError as error:
            if self.formula.has_data:
                raise
            self.lost[term] = str(error)  # It stands as a variable of its own, to serve the others.
            columns = range(term.columns.start, term.columns.stop)
            own = self._own(term.name, self._of_columns[term.columns])
            return [
                _Part(np.array([column]), {}, frozenset(monomial.items()), 1.0)
                for column, (monomial, _) in zip(columns, own, strict=True)
            ]
        parts, start = [], term.columns.start
        for block in self.formula.blocks(term):
            shape = [coding.shape[1] for coding in block.values()]
            columns = start + np.arange(prod(shape)).reshape(shape, order="F")
            start += columns.size
            codings = {v: coding for v, coding in block.items() if v.levels}
            choices: list[Any] = [
                [slice(None)] if v.levels else range(c.shape[1]) for v, c in block.items()
            ]
            for choice in product(*choices):
                monomial, multiple = Counter[_Base](), 1.0
                for (variable, coding), at in zip(block.items(), choice, strict=True):
                    if not variable.levels:
                        held, factor = numeric[variable][np.abs(coding[:, at]).argmax()]
                        monomial.update(held)
                        multiple *= factor * coding[:, at].sum()
                at = np.ravel(columns[choice], order="F")
                parts.append(_Part(at, codings, frozenset(monomial.items()), multiple))
        return parts

    def _columns(self, variable: Variable) -> list[tuple[dict[_Base, int], float]]:
        """Write each column of a numeric variable as a multiple of powers of bases."""
        name = variable.name
        if self.formula.written and variable.width == 1:
            own = powers(name)
            if variable is self._by_name.get(first := next(iter(own), "")):
                name = first
            elif rebuilt := self._as_powers(variable, own):
                return [rebuilt]
            elif sum(own.values()) > 1:
                missing = [each for each in own if each not in self._by_name]
                are_inputs = missing and set(missing) <= set(self.formula.inputs(variable))
                if are_inputs and not self.formula.has_data:
                    raise ModelError(NO_VALUES.format(missing[0]))
                self.held_at_zero.update(missing)
        if variable in self._alone:
            return self._own(name, self._of_columns[self._alone[variable].columns])
        return self._own(name, self._measured(self.formula.values(variable)))

    def _as_powers(
        self, variable: Variable, own: dict[str, int]
    ) -> tuple[dict[_Base, int], float] | None:
        formula, values = self.formula, {}
        for name in own:
            if name in self._by_name:
                values[name] = formula.values(self._by_name[name])
            elif formula.has_data and name in formula.inputs(variable):
                values[name] = formula.input_values(name).astype(float)[:, None]
            else:
                return None
        fitted = formula.values(variable)
        built = prod((values[name] ** power for name, power in own.items()), start=fitted * 0 + 1)
        largest = np.abs(built).argmax()
        multiple = float(fitted.flat[largest] / (built.flat[largest] or 1))
        if not multiple or not agree(multiple * built, fitted):
            return None
        for name in values.keys() - self._by_name.keys():
            self._own(name, self._measured(values[name]))
        for name in values.keys() & self._by_name.keys():
            self._columns(self._by_name[name])
        return {(name, 0): power for name, power in own.items()}, multiple

    def _measured(self, values: np.ndarray) -> list[tuple[float, float]]:
        means, covariance = moments(values, self.formula.design.weights)
        sds = self.formula.design.sample_sd(covariance)
        return list(zip(means.tolist(), sds.tolist(), strict=True))

    def _own(
        self, name: str, measured: list[tuple[float, float]]
    ) -> list[tuple[dict[_Base, int], float]]:
        """Make each column a base. One that does not vary, or is part of the constant, is kept."""
        for column, (mean, sd) in enumerate(measured):
            self.moments[name, column] = (mean, sd) if sd else _KEPT
        return [({(name, column): 1}, 1.0) for column in range(len(measured))]


def _as_combination(
    part: _Part, others: list[_Part], alone: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    """Write a part's function of the levels in those of others: their columns, and the weights.

    With `alone`, only those of the same categorical variables count, since the constant is known.
    """
    others = [each for each in others if not alone or each.codings.keys() <= part.codings.keys()]
    for other in others[::-1]:
        if not part.codings and not other.codings:
            return other.columns, np.array([[part.multiple / other.multiple]])
    if not others:
        return None
    variables = list(dict.fromkeys(v for each in (part, *others) for v in each.codings))
    grid = all_cells([len(variable.labels) for variable in variables])
    codes = dict(zip(variables, grid, strict=True))
    wanted, *given = (
        columns_of(each.codings, codes) * np.full((grid.shape[1], 1), each.multiple)
        for each in (part, *others)
    )
    basis = np.hstack(given)
    weights = np.linalg.lstsq(basis, wanted, rcond=None)[0]
    weights[np.abs(weights) < 1e-12 * np.abs(weights).max()] = 0
    columns = np.concatenate([each.columns for each in others])
    return (columns, weights) if agree(basis @ weights, wanted) else None


def _cells(formula: Formula) -> np.ndarray:
    """Mark the columns of ``0 + g``: indicators, of which each row has one."""
    design = formula.design
    shares, variances = design.moments[0], design.moments[1].diagonal()
    if shares[design.constant].any():
        return np.zeros(len(shares), dtype=bool)
    indicators = np.isclose(variances, shares * (1 - shares), rtol=1e-9, atol=0)
    candidates = [design.levels]
    for term in formula.terms:
        if all(variable.levels for variable in term.variables):
            candidates.insert(-1, np.isin(np.arange(len(shares)), np.r_[term.columns]))
    for cells in candidates:
        if indicators[cells].all() and abs(shares[cells].sum() - 1) < 1e-9:
            return cells
    return np.zeros(len(shares), dtype=bool)
