"""Which group each fitted row is in: the cells that a call compares, or those that a user gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import ModelError, listed, suggestion
from ..models import REMOVED, Design, Fit, data_removed
from ..models.formula import Formula, Variable, formulas_of
from ..models.formula.absorbed import fixed_effects
from ..models.formula.dummies import DUMMY_LABELS, factors_beside, fellow_dummies
from ..models.formula.from_names import PlainColumns
from .moderators import may_have_dummies, reached_parts, with_moderators

MAX_GROUPS = 10_000
_EFFECTS = "the first effects", "the second effects"


class Membership(NamedTuple):
    """The groups' labels, each row's position among them, and their shares if those differ."""

    labels: tuple[str, ...]
    codes: np.ndarray
    shares: np.ndarray | None = None


def categorical_variables(
    fit: Fit, positions: Iterable[int], standardized: bool = False
) -> dict[str, Membership]:
    """Return, by name, the categorical variables of the coefficients at positions of `fit.names`.

    Their moderators are among them. A numeric variable with two values is categorical, unless it
    has been `standardized`.
    """
    positions = list(positions)
    found: dict[str, Membership] = {}
    for formula in formulas_of(fit):
        if isinstance(formula, PlainColumns) and not may_have_dummies(formula.design):
            continue
        variables = [v for v in with_moderators(formula, positions) if v.levels or not standardized]
        own = {each: values for each in variables if (values := formula.categories(each))}
        fellows: dict[Variable, tuple[tuple[str, ...], np.ndarray]] = {}
        for variable in sorted(own, key=lambda each: each.name):
            if variable not in fellows:
                fellows |= fellow_dummies(formula, *own[variable])
        own |= fellows
        named = {each.column or each.name: Membership(*values) for each, values in own.items()}
        effects = fixed_effects(fit.model, formula.design)
        if effects and not standardized:
            named |= dict(_products_without_factors(formula, positions))
        controls = chain(factors_beside(formula, own), zip(_EFFECTS, effects, strict=False))
        found |= _with_parts(named, controls, formula.design)
    return found


def _with_parts(
    compared: dict[str, Membership], controls: Iterable[tuple[str, np.ndarray]], design: Design
) -> dict[str, Membership]:
    """Return the compared variables, and the parts of the sample that controls confine them to."""
    rows: np.ndarray | slice = slice(None)
    if (weights := design.weights) is not None and not weights.all():
        # An absent row goes with one that is present, so that it makes no cell of its own.
        rows = np.where(weights > 0, np.arange(len(weights)), weights.argmax())
    found = {name: each._replace(codes=each.codes[rows]) for name, each in compared.items()}
    if not (cells := cells_of(found)):
        return found
    codes, counts = [each.codes for each in found.values()], counts_of(design)
    for name, reached in reached_parts(codes, cells.codes, controls, counts):
        # The other rows get no more than half, and no more than they have.
        share = max(np.average(reached, weights=counts), 0.5)
        found[f"part of {name}"] = Membership(
            ("other", "compared"), reached[rows].view(np.int8), np.array([1 - share, share])
        )
    return found


def counts_of(design: Design) -> np.ndarray:
    """Return how many observations each row stands for: none, if its weight is 0."""
    counts = np.ones(len(design.exog)) if design.counts is None else design.counts
    return counts if design.weights is None else counts * (design.weights > 0)


def _products_without_factors(
    formula: Formula, positions: list[int]
) -> Iterator[tuple[str, Membership]]:
    """Read a term such as ``treated:post`` from its dummies, where effects absorb its factors."""
    for term in formula.terms_at(positions):
        columns = formula.design.exog[:, term.columns]
        is_read = all(map(formula.categories, term.variables))
        if not is_read and (columns * columns == columns).all() and columns.sum(axis=1).max() == 1:
            codes = columns @ np.arange(1, columns.shape[1] + 1)
            yield term.name, Membership(("none", *formula.names[term.columns]), codes.astype(int))


def cells_of(variables: dict[str, Membership]) -> Membership | None:
    """Return the combinations of the variables that occur; None without any, or with too many."""
    if not variables:
        return None
    codes = np.zeros(1, dtype=np.int64)
    for labels, own, _ in variables.values():
        codes = codes * len(labels) + own
        if codes.max() > MAX_GROUPS:
            codes, occurring = pd.factorize(codes, sort=True)
            if len(occurring) > MAX_GROUPS:
                return None
    examples = np.full(codes.max() + 1, -1)
    examples[codes] = np.arange(len(codes))
    rows = examples[examples >= 0]
    labels = tuple(_label(variables, row) for row in rows)
    return Membership(labels, (np.cumsum(examples >= 0) - 1)[codes], _shares(variables, rows))


def _shares(variables: dict[str, Membership], rows: np.ndarray) -> np.ndarray | None:
    """Divide the share of each part of the sample equally among its cells, given a row of each."""
    parts = [(codes[rows], shares) for _, codes, shares in variables.values() if shares is not None]
    if not parts:
        return None
    _, part, cells = np.unique(
        [codes for codes, _ in parts], axis=1, return_inverse=True, return_counts=True
    )
    return np.prod([shares[codes] for codes, shares in parts], axis=0) / cells[part.ravel()]


def _label(variables: dict[str, Membership], row: int) -> str:
    parts = [(name, labels, labels[codes[row]]) for name, (labels, codes, _) in variables.items()]
    # Of several dummies, those that are 0 go without saying.
    shown = [
        f"{n}[{own}]"
        for n, labels, own in parts
        if labels not in DUMMY_LABELS or own == labels[1] or len(parts) == 1
    ]
    return ":".join(shown) or "the others"


def given_cells(fit: Fit, groups: Any) -> Membership:
    """Read the option `groups`: a column's name, a list of those, or one label for each row."""
    if data_removed(fit.results):
        raise ModelError(REMOVED.format("use groups"))
    if not fit.designs:
        raise ModelError(
            f"groups needs a design matrix, and this {fit.label} fit has none that can be read. "
            "Leave groups out."
        )
    rows = len(fit.designs[0].exog)
    if not _names_columns(groups, rows):
        return _given(fit, groups)
    cells = cells_of({name: _given(fit, name) for name in groups})
    if cells is None:
        raise ModelError(f"groups makes more than {MAX_GROUPS:,} cells. Name fewer columns.")
    return cells


def _names_columns(groups: Any, rows: int) -> bool:
    """Labels for rows repeat, or are as many as the rows."""
    is_text = isinstance(groups, list | tuple) and all(isinstance(each, str) for each in groups)
    return is_text and 0 < len(set(groups)) == len(groups) < rows


def _given(fit: Fit, groups: Any) -> Membership:
    codes, labels = pd.factorize(_fitted_rows(fit, groups), sort=True)
    if codes.min() < 0:
        raise ModelError(
            f"groups is missing for {np.count_nonzero(codes < 0)} of the fitted rows. "
            "Give each row a group, or drop those rows and refit."
        )
    if len(labels) > MAX_GROUPS:
        raise ModelError(f"groups has {len(labels):,} values, and the limit is {MAX_GROUPS:,}.")
    return Membership(tuple(map(str, labels.tolist())), codes)


def _column(data: Any, name: str) -> Any:
    table = getattr(data, "frame", None)
    if table is None:
        table = getattr(data, "orig_exog", None)
    if not isinstance(table, pd.DataFrame | dict):
        table = {}
    if name not in table:
        known = suggestion(name, map(str, table))
        known += f" Its columns are {listed(table)}." if len(table) else ""
        raise ModelError(
            f"groups names the column '{name}', which the model's data lack.{known} "
            "You can also pass the labels themselves, one for each row."
        )
    return table[name]


def _fitted_rows(fit: Fit, groups: Any) -> Any:
    """Line the labels up with the rows that the model kept."""
    data = getattr(fit.model, "data", None)
    if isinstance(groups, str):
        groups = _column(data, groups)
    if isinstance(groups, pd.DataFrame) and groups.shape[1] == 1:
        groups = groups.iloc[:, 0]
    if np.ndim(groups) != 1:
        raise ModelError("groups must be a column's name, or one label for each row.")
    fitted = getattr(data, "row_labels", None)
    by_index = isinstance(groups, pd.Series) and fitted is not None
    if by_index and groups.index.is_unique:
        positions = groups.index.get_indexer(fitted)
        if positions.min() >= 0:
            return groups.iloc[positions]

    labels, rows = pd.Series(groups), len(fit.designs[0].exog)
    dropped = getattr(data, "missing_row_idx", [])
    if len(labels) == rows + len(dropped):
        labels = labels.iloc[np.delete(np.arange(len(labels)), dropped)]
    if len(labels) != rows:
        before = f" ({rows + len(dropped)} before missing values were dropped)" if dropped else ""
        raise ModelError(f"groups has {len(labels)} labels, but the fit has {rows} rows{before}.")
    if by_index and not labels.index.equals(fitted):
        raise ModelError(
            "The index of groups does not match that of the fitted rows. If its labels are in "
            "the order of the rows, pass groups.to_numpy()."
        )
    return labels
