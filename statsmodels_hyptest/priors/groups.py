"""What a prior that gives each group an equal share needs of a least-squares fit."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import ModelError, listed, suggestion
from ..models import REMOVED, data_removed
from ..models.design import triangular_factor
from ..models.estimates import Groups
from ..models.fit import Fit

MAX_GROUPS = 10_000


def given_groups(fit: Fit, groups: Any) -> Groups:
    """Split a least-squares fit by a column's name, or by one label for each row."""
    if data_removed(fit.results):
        raise ModelError(REMOVED.format("use groups"))
    model = fit.model
    correlated = np.ndim(getattr(model, "sigma", 1)) == 2 or hasattr(model, "rho")
    if not fit.least_squares or correlated or fit.cov_type != "nonrobust":
        raise ModelError(
            "groups needs OLS or WLS with the default covariance, since the prior is built from "
            f"each group's own rows; this is {fit.label} with cov_type {fit.cov_type!r}. "
            "Leave groups out."
        )
    codes, labels = pd.factorize(_fitted_rows(model, groups), sort=True)
    if codes.min() < 0:
        raise ModelError(
            f"groups is missing for {np.count_nonzero(codes < 0)} of the fitted rows. "
            "Give each row a group, or drop those rows and refit."
        )
    if len(labels) > MAX_GROUPS:
        raise ModelError(f"groups has {len(labels):,} values, and the limit is {MAX_GROUPS:,}.")
    sizes = np.bincount(codes)
    weights = 1 / (len(sizes) * sizes[codes])
    factor = triangular_factor(np.column_stack([model.wexog, fit.results.wresid]), weights)
    root, variance = np.linalg.inv(factor[:-1, :-1]), fit.results.scale
    cov = root @ root.T * variance / len(codes)
    ratio = factor[-1, -1] ** 2 * len(codes) / fit.results.ssr
    return Groups(tuple(map(str, labels.tolist())), sizes, cov, float(ratio))


def _column(data: Any, name: str) -> Any:
    table = getattr(data, "frame", None)
    if table is None:
        table = data.orig_exog if isinstance(data.orig_exog, pd.DataFrame) else {}
    if name not in table:
        known = suggestion(name, map(str, table))
        known += f" Its columns are {listed(table)}." if len(table) else ""
        raise ModelError(
            f"groups names the column '{name}', which the model's data lack.{known} "
            "You can also pass the labels themselves, one for each row."
        )
    return table[name]


def _fitted_rows(model: Any, groups: Any) -> Any:
    """Line the labels up with the rows that the model kept."""
    if isinstance(groups, str):
        groups = _column(model.data, groups)
    if isinstance(groups, pd.DataFrame) and groups.shape[1] == 1:
        groups = groups.iloc[:, 0]
    if np.ndim(groups) != 1:
        raise ModelError("groups must be a column's name, or one label for each row.")
    fitted = model.data.row_labels
    by_index = isinstance(groups, pd.Series) and fitted is not None
    if by_index and groups.index.is_unique:
        positions = groups.index.get_indexer(fitted)
        if positions.min() >= 0:
            return groups.iloc[positions]

    labels, rows = pd.Series(groups), len(model.endog)
    dropped = getattr(model.data, "missing_row_idx", [])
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
