"""Columns of the data that are products of a formula's other variables, as ``did`` or ``agesq``.

A product may be scaled, and its factors centred. Triples of variables are screened on a sample of
the rows, and the few that pass are checked on all.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import ModelError
from ..models.formula import Formula, Variable
from ..models.formula.columns import FIRST_ROWS, two_values
from .functions import are_aliased, cells_of, log_orders

_SAMPLED_ROWS = 256
# With more variables than this, only the products of those that are varied are sought.
_MOST_PAIRED = 60
# Shares of a column's length that rounding leaves, in double and in single precision.
_DOUBLE, _SINGLE = 1e-12, 1e-6
# A product that leaves less than this share of what its factors leave is one, if only rounded.
_NEARLY = 0.01
# A column whose values have fewer orders than this may match a product by chance.
_FEWEST_ORDERS = 1_000


class Part(NamedTuple):
    """A factor of a product: a numeric variable, or a number for each level of another."""

    variable: Variable
    by_level: tuple[float, ...] | None = None

    def of(self, values: np.ndarray) -> np.ndarray:
        """Return the factor for some values of its variable."""
        return values[:, 0] if self.by_level is None else np.take(self.by_level, values)


class Product(NamedTuple):
    """A column as a weighted sum of 1, a, b and a*b, for two parts less their `origins`."""

    column: Variable
    parts: tuple[Part, Part]
    origins: tuple[float, float]
    weights: np.ndarray
    error: float  # as a share of the column's length

    @property
    def factors(self) -> list[Variable]:
        """The two variables, which are the same in a square."""
        return [part.variable for part in self.parts]

    @property
    def is_exact(self) -> bool:
        """Whether it gives the column on all fitted rows."""
        return self.error < _SINGLE

    def of(self, values: Mapping[Variable, np.ndarray]) -> np.ndarray:
        """Return the column for some values of the factors."""
        a, b = (p.of(values[p.variable]) - o for p, o in zip(self.parts, self.origins, strict=True))
        return _basis(a, b) @ self.weights


def products_in(
    formula: Formula, columns: Sequence[Variable], varied: Collection[Variable]
) -> list[Product]:
    """Return every way in which one of `columns` is a product, the most plausible first."""
    parts = _parts(formula, columns)
    targets = [at for at, part in enumerate(parts) if part.variable in columns]
    if len(parts) < 2 or not targets:
        return []

    def fitted(at: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return parts[at].of(formula.values(parts[at].variable)[rows])

    rows = telling_rows(map(fitted, range(len(parts))), len(formula.design.exog), _SAMPLED_ROWS)
    sample = np.column_stack([fitted(at, rows) for at in range(len(parts))])
    firsts = [
        at for at, p in enumerate(parts) if len(parts) <= _MOST_PAIRED or p.variable in varied
    ]
    triples = {(*sorted((a, b)), c) for a, b, c in _screened(sample, firsts, targets)}
    found = []
    for a, b, c in sorted(triples, key=lambda triple: (-triple[2], triple)):
        if fit := _fit(fitted(a), fitted(b), fitted(c)):
            found.append(Product(parts[c].variable, (parts[a], parts[b]), *fit))
    # A factor of 1 and 2, or of -1 and 1, can be divided out again. Products are written last.
    return sorted(found, key=lambda p: (max(p.error, _DOUBLE), bool(p.weights[:3].any())))


def telling_rows(columns: Iterator[np.ndarray], count: int, wanted: int) -> np.ndarray:
    """Choose about so many rows, and some more where a column leaves its usual value."""
    if count <= wanted:
        return np.arange(count)
    chosen = [np.arange(wanted) * 0.6180339887498949 % 1 * count // 1]  # in step with no layout
    some = chosen[0].astype(int)
    for column in columns:
        usual = np.partition(column[some], wanted // 2)[wanted // 2]
        if np.count_nonzero(column[some] != usual) < 2 * FIRST_ROWS:
            others = np.flatnonzero(column != usual)
            chosen.append(others[:: len(others) // FIRST_ROWS + 1])
    return np.unique(np.concatenate(chosen)).astype(int)


def _parts(formula: Formula, columns: Sequence[Variable]) -> list[Part]:
    parts, factors = [], []
    for variable in (each for each in formula.variables if each.width == 1):
        with suppress(ModelError):
            formula.values(variable)
            levels = variable.levels or ()
            if not levels:
                parts.append(Part(variable))
            elif all(isinstance(level, Real | np.bool_) for level in levels):
                parts.append(Part(variable, tuple(np.array(levels, float).tolist())))
            elif len(levels) == 2:
                parts.append(Part(variable, (0.0, 1.0)))
            factors += [variable] * (len(levels) > 2)
    # A column that holds the dummy of some levels is zero at all the others.
    dummies = []
    for part in (each for each in parts if each.variable in columns and factors):
        is_set = part.of(formula.values(part.variable)) != 0
        for factor in factors if not is_set.all() else ():
            held = np.bincount(formula.values(factor)[is_set], minlength=len(factor.labels)) > 0
            dummies += [Part(factor, tuple(held.astype(float).tolist()))] * (not held.all())
    return [*parts, *dict.fromkeys(dummies)]


def _screened(
    sample: np.ndarray, firsts: list[int], targets: list[int]
) -> Iterator[tuple[int, int, int]]:
    """Give the columns a, b and c for which a*b explains nearly all that a and b leave of c."""
    centred = sample - sample.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(lengths > 0, lengths, 1)
    for a in firsts:
        first = unit[:, a, None]
        products = first * unit * np.sqrt(len(unit))
        products -= products.mean(axis=0)
        rest, products = (each - first * (first.T @ each) for each in (unit, products))
        # With 1 and a taken out, b is taken out of these inner products, a row for each b.
        plain, mixed = rest.T @ rest, products.T @ rest
        inverse = 1 / np.where(plain.diagonal() > _DOUBLE, plain.diagonal(), np.inf)[:, None]
        overlap = mixed.diagonal()[:, None]
        left = (plain.diagonal() - plain**2 * inverse)[:, targets]
        shared = (mixed - overlap * plain * inverse)[:, targets]
        own = (products**2).sum(axis=0)[:, None] - overlap**2 * inverse
        passed = (np.minimum(left, own) > _DOUBLE) & (shared**2 > (1 - _NEARLY) * left * own)
        yield from ((a, b, targets[c]) for b, c in np.argwhere(passed).tolist())


def _basis(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.array([np.ones(len(a)), a, b, a * b]).T


def _fit(
    a: np.ndarray, b: np.ndarray, c: np.ndarray
) -> tuple[tuple[float, float], np.ndarray, float] | None:
    """Return the origins, weights and error of c as a product, unless chance may have made it."""
    is_weak = log_orders(c) < np.log(_FEWEST_ORDERS)
    # Chance gives no equal cells.
    if (is_weak and np.ptp(np.bincount(cells_of([a, b])))) or are_aliased([a, b, c]):
        return None
    length, plain = np.linalg.norm(c), a * b
    scale = plain @ c / (plain @ plain or 1)
    plain_error = float(np.linalg.norm(c - scale * plain) / length)

    origins = float(a.mean()), float(b.mean())
    basis = _basis(a - origins[0], b - origins[1])
    linear, (weights, left) = _least_squares(basis[:, :3], c)[1], _least_squares(basis, c)
    error = float(np.linalg.norm(left) / length)
    if error * length > _NEARLY * np.linalg.norm(linear):
        return None
    if error > _SINGLE and np.median(np.abs(left)) > _NEARLY * np.median(np.abs(linear)):
        return None  # It has only bent to an outlier.
    is_plain = plain_error < max(2 * error, _DOUBLE)
    # Any values fit a point that has a weight to itself, as those of four clusters do.
    if not is_plain and not (two_values(a) and two_values(b)):
        basis = basis[~pd.Series(a / a.std() + np.pi * b / b.std()).duplicated().to_numpy()]
    basis /= np.linalg.norm(basis, axis=0)
    inverse = np.linalg.pinv(basis.T @ basis, _DOUBLE)
    if np.einsum("ij,ij->i", basis @ inverse, basis).max() > 1 - _DOUBLE**0.75:
        return None
    if is_plain:
        return (0.0, 0.0), np.array([0, 0, 0, scale]), plain_error
    return origins, weights, error


def _least_squares(basis: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.linalg.norm(basis, axis=0)
    weights = np.linalg.lstsq(basis / lengths, column, rcond=_DOUBLE)[0] / lengths
    return weights, column - basis @ weights
