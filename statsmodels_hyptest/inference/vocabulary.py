"""What hypotheses can use of a fit or of `Estimates` beyond the coefficients' names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..errors import ModelError, listed
from ..hypotheses import Levels, Vocabulary
from ..models import Estimates, Fit, as_names
from ..models.derivation import Factor
from ..models.formula.factors import factors_of
from ..quantities.size import contribution, with_powers


def vocabulary_of(estimates: Estimates, fit: Fit | None) -> Vocabulary:
    """Return the vocabulary of estimates and of the fit, if any, that they were read from."""
    if fit is not None:
        size = partial(_contribution, estimates, fit, {}) if fit.designs else None
        whole = partial(_with_powers, estimates, fit)
        return Vocabulary(_tuple_columns(fit), lambda: _levels(factors_of(fit)), size, whole)
    cells, origin = estimates.cells, estimates.derivation
    pairs = zip(cells.bare_names, estimates.names, strict=True) if cells else ()
    factors = (*(origin.factors if origin else ()), *(cells.factors if cells else ()))
    scales = estimates.scales if origin and origin.scales else ()
    return Vocabulary(
        {bare: name for bare, name in pairs if bare},
        partial(_levels, factors),
        not_logs=frozenset(at for at, scale in enumerate(scales) if not is_log(scale)),
    )


def is_log(scale: str | None) -> bool:
    """Tell whether coefficients on a scale are the logs of ratios."""
    return (scale or "").startswith("log ")


def _tuple_columns(fit: Fit) -> dict[str, str]:
    """Return the names of columns that are tuples, by what some summaries print for them."""
    if (data := getattr(fit.model, "data", None)) is not None:
        columns = getattr(getattr(data, "orig_exog", None), "columns", None)
    else:  # linearmodels
        columns = getattr(getattr(fit.given, "params", None), "index", None)
    if not isinstance(columns, pd.Index) or not columns.inferred_type.startswith("mixed"):
        return {}
    tuples = [column for column in columns if isinstance(column, tuple)]
    pairs = zip(map(str, tuples), as_names(tuples), strict=True)
    return {printed: name for printed, name in pairs if name in fit.names}


def _levels(factors: Iterable[Factor]) -> dict[str, Levels]:
    return {each.name: Levels(*each[1:]) for each in factors}


def _with_powers(estimates: Estimates, fit: Fit, positions: Sequence[int]) -> list[int]:
    named = fit.positions_of(estimates.names[position] for position in positions)
    added = {fit.names[at] for at in set(with_powers(fit, named)).difference(named)}
    return [*positions, *(at for at, name in enumerate(estimates.names) if name in added)]


def _contribution(
    estimates: Estimates,
    fit: Fit,
    known: dict[tuple[int, ...], np.ndarray],
    positions: Sequence[int],
) -> np.ndarray:
    """Return the matrix behind a size, with a column for each of the estimates."""
    if tuple(positions) in known:
        return known[tuple(positions)]
    place = {name: position for position, name in enumerate(fit.names)}
    kept = [place[name] for name in estimates.names]
    matrix = contribution(
        fit, [kept[position] for position in positions], bool(estimates.standardized)
    )
    if missing := set(np.flatnonzero(matrix.any(axis=0)).tolist()).difference(kept):
        raise ModelError(
            f"This size rests on {listed([fit.names[each] for each in sorted(missing)])}, which "
            "cannot be tested. Take the size of other terms."
        )
    return known.setdefault(tuple(positions), matrix[:, kept])
