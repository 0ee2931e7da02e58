"""Estimated marginal means and simple slopes, as linear maps of a fit's coefficients."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from ..errors import ModelError, listed, suggestion
from ..models import REMOVED, Estimates, Fit, data_removed, open_fit, read_estimates
from ..models.derivation import Derivation, Factor, GridCells
from ..models.formula import Formula, Variable, formulas_of
from ..models.formula.columns import all_cells, number_labels
from ..priors.groups import groups_of
from .derivatives import derivatives_along
from .grid import Axis, Grid
from .made_columns import require_free
from .standardize import response_moments

# Their covariance then takes 32 MB.
MOST_CELLS = 2_000

_NO_SUCH_LEVEL = (
    "The dummies of one factor exclude each other, and no level has these values of them. Name "
    "all the dummies in by, and use the cells that can occur."
)

By = str | Sequence[str] | None
At = Mapping[str, Any] | None


def means(res: Any, by: By = None, at: At = None) -> Estimates:
    """Return the means that a model predicts for the levels of some variables.

    The means are on the scale of the linear predictor, such as log odds. They give equal weight
    to the levels of other categorical or two-valued variables, and hold other numeric variables
    at their means. They do not depend on how the model codes its variables.

    Parameters
    ----------
    res : results object
        A fit from a formula, with one linear predictor.
    by : str or list of str
        Categorical or two-valued variables. There is a mean for each combination of levels.
    at : dict, optional
        For a variable, the values or levels at which to take the means: ``{"age": [30, 60]}``.

    Returns
    -------
    Estimates
        Named like ``dose[high]:arm[drug]:age[30]``, in the order of `by` and then `at`.
        In a hypothesis, ``high:drug:30`` will do.

    Raises
    ------
    ModelError
        If the fit is unsound or has no formula, or if it lacks a variable or a level.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> import statsmodels.formula.api as smf
    >>> import statsmodels_hyptest as ht
    >>> res = smf.ols("income ~ C(vote) + age", sm.datasets.anes96.load_pandas().data).fit()
    >>> ht.means(res, "vote").names
    ('vote[0.0]', 'vote[1.0]')
    """
    return _on_grid(res, None, by, at)


def slopes(res: Any, of: str, by: By = None, at: At = None) -> Estimates:
    """Return the slopes of a numeric variable at the levels or values of others.

    A slope is the derivative of what `means` returns, so it takes in all the terms that hold
    the variable: interactions, powers, splines and other transforms.

    Parameters
    ----------
    res : results object
        A fit from a formula, with one linear predictor.
    of : str
        A numeric column of the data, or a transform as the formula spells it.
    by : str or list of str, optional
        Categorical or two-valued variables. There is a slope for each combination of levels.
    at : dict, optional
        For a variable, which may be `of` itself, the values at which to take the slopes.

    Returns
    -------
    Estimates
        Named as by `means`. Without `by` and `at`, the one slope is named `of`.

    Raises
    ------
    ModelError
        As `means` does, and where the fitted curve has a corner or a step.
    """
    if not isinstance(of, str):
        raise TypeError(f"of must be the name of one numeric variable, not {of!r}.")
    return _on_grid(res, of, by, at)


def _on_grid(res: Any, of: str | None, by: By, at: At) -> Estimates:
    """Return the slopes of `of`, or the means if it is None."""
    by, at = _read_arguments(by, at)
    fit, formula, parameters = _open(res, "means" if of is None else "slopes")
    grid = Grid(formula, [*by, *at, *([] if of is None else [of])])
    kept = _lay_out(grid, by, at)
    factors = tuple(Factor(name, grid.axes[name].labels, grid.axes[name].ordered) for name in kept)
    cells = GridCells(factors, all_cells([len(each.levels) for each in factors]).T)
    names = [":".join(map("{}[{}]".format, kept, levels)) for levels in cells.levels]

    # The prior's groups come from the terms that make the quantities differ.
    varied = kept if of is None else [of := grid.spelled[of]]
    terms = [t for t in formula.terms if not set(varied).isdisjoint(grid.axes_of(*t.variables))]
    variables = [variable for term in terms for variable in term.variables]
    _require_own_effects(grid, varied, variables)
    alone = {(each,) for product in grid.behind(*variables).values() for each in product.factors}
    terms = [term for term in formula.terms if term in terms or term.variables in alone]
    groups = groups_of(fit, parameters, [at for term in terms for at in term.positions[0].tolist()])
    read = grid.axes if of is None else grid.axes_of(*variables)
    made = grid.made if of is None else grid.behind(*variables)

    require_free(grid, kept, of)
    occurs = grid.occurs(kept)
    if not occurs.any():
        raise ModelError(_NO_SUCH_LEVEL)
    design = formula.design
    (mean,), (sd,) = response_moments(design)
    if of is None:
        rows, spread = grid.rows(kept).reshape(len(names), -1), 1.0
        has_no_level = design.absorbs_means and not design.moments[0][design.constant].any()
        if has_no_level:
            rows, mean = rows - rows[occurs].mean(axis=0), 0.0
    else:
        rows, spread = derivatives_along(grid, of, kept)
        rows, mean, has_no_level = rows.reshape(len(names), -1), 0.0, False
    if not np.isfinite(rows).all():
        undefined = np.compress(~np.isfinite(rows).all(axis=1), names)
        raise ModelError(f"The formula is undefined at {listed(undefined)}. Choose other values.")

    others = {name: grid.axes[name] for name in read if name not in kept}
    held = [(name, axis.labels[0]) for name, axis in others.items() if not axis.is_factor]
    held += [(name, " * ".join(v.name for v in each.factors)) for name, each in made.items()]
    derivation = Derivation(
        "means" if of is None else "slopes",
        of,
        averaged=tuple(name for name, axis in others.items() if axis.is_factor),
        held=tuple(held),
        centred=has_no_level,
        beyond=tuple(_beyond_the_data(grid, kept)),
    )
    matrix = np.zeros((len(rows), len(fit.names)))
    matrix[:, design.positions[0]] = rows
    names = names if kept else [of or "mean"]
    labelling = {"cells": cells if kept else None, "derivation": derivation}
    raw = parameters.replace(groups=groups).transform(matrix, names).replace(**labelling)
    if sd:
        in_sds = raw.transform(np.eye(len(names)) * spread / sd, names, -mean / sd)
        in_sds = in_sds.replace(**labelling, standardized=True, scaling="standardized")
        raw = raw.replace(in_sds=in_sds)
    if occurs.all():
        return raw
    absent = dict.fromkeys(np.compress(~occurs, names).tolist(), _NO_SUCH_LEVEL)
    return raw.select(np.flatnonzero(occurs)).replace(refused={**raw.refused, **absent})


def _require_own_effects(grid: Grid, varied: list[str], variables: list[Variable]) -> None:
    for variable in dict.fromkeys(variables):
        axes = set(grid.axes_of(variable))
        if axes.issubset(varied) and grid.formula.is_only_implied(variable):
            raise ModelError(
                f"The fixed effects absorb '{variable.name}', so the fit does not say how the "
                "response differs with it. Compare the slopes of what it interacts with, by "
                "ht.slopes, or test the interaction's coefficients."
            )


def _beyond_the_data(grid: Grid, kept: list[str]) -> Iterator[tuple[str, float, float]]:
    for name in kept:
        if (axis := grid.axes[name]).is_numeric:
            low, high = float(grid.fitted(name).min()), float(grid.fitted(name).max())
            if min(axis.values) < low or max(axis.values) > high:
                yield name, low, high


def _read_arguments(by: By, at: At) -> tuple[list[str], Mapping[str, Any]]:
    names = [] if by is None else [by] if isinstance(by, str) else by
    names = list(names) if isinstance(names, Iterable) else [names]
    if not all(isinstance(name, str) for name in names):
        raise TypeError("by must be the name of a variable, or a list of names.")
    if not isinstance(at, Mapping | None) or not all(isinstance(name, str) for name in at or {}):
        raise TypeError("at must be a dict from names to values, such as {'age': [30, 60]}.")
    return names, at or {}


def _open(res: Any, function: str) -> tuple[Fit, Formula, Estimates]:
    if isinstance(res, Estimates):
        raise ModelError(f"{function} needs a formula, which Estimates do not hold. Pass the fit.")
    fit = open_fit(res)
    if data_removed(fit.results):
        raise ModelError(REMOVED.format(f"compute {function}"))
    parameters = read_estimates(fit)
    # An equation that is only a constant, such as a beta regression's precision, is no predictor.
    formulas = [each for each in formulas_of(fit) if not each.design.constant.all()]
    formulas = formulas or list(formulas_of(fit)[:1])
    if sum(len(each.design.positions) for each in formulas) > 1:
        raise ModelError(
            f"{function} needs one linear predictor, and this {fit.label} fit has several. "
            "State the hypothesis on its coefficients."
        )
    if not formulas or not formulas[0].written:
        raise ModelError(
            f"{function} needs to know which columns belong to which variable, and this "
            f"{fit.label} fit has no formula that says so. Fit it with statsmodels.formula.api."
        )
    return fit, formulas[0], parameters


def _lay_out(grid: Grid, by: list[str], at: Mapping[str, Any]) -> list[str]:
    """Put the values of `at` on the grid, and name the axes that are not averaged over."""
    for argument in (by, at):
        if len({grid.spelled[name] for name in argument}) < len(argument):
            raise ValueError(f"A variable is named twice in {listed(argument)}. Name each once.")
    chosen = {grid.spelled[name]: values for name, values in at.items()}
    for name, values in chosen.items():
        grid.axes[name] = _chosen(name, grid.axes[name], values)
    kept = list(dict.fromkeys([*map(grid.spelled.__getitem__, by), *chosen]))
    for name in kept:
        if name not in chosen and not grid.axes[name].is_factor:
            raise ModelError(
                f"'{name}' is numeric, so it has no levels. Choose its values, as in "
                f"at={{'{name}': [1, 2]}}, or fit it as categorical, with C({name})."
            )
    count = prod(len(grid.axes[name].values) for name in kept)
    if count > MOST_CELLS:
        raise ModelError(
            f"by and at make {count:,} cells, and the limit is {MOST_CELLS:,}. "
            "Name fewer variables, or choose some of their levels with at."
        )
    return kept


def _chosen(name: str, axis: Axis, given: Any) -> Axis:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if axis.is_numeric:
        try:
            numbers = np.array(values, dtype=float)
        except (TypeError, ValueError):
            numbers = np.array(np.nan)
        if numbers.ndim != 1 or not np.isfinite(numbers).all() or np.ndim(axis.values[0]):
            raise ValueError(f"at must give '{name}' finite numbers, one for each cell: {given!r}.")
        axis = Axis(numbers.tolist(), number_labels(numbers.tolist()), True, False)
    else:
        known = dict(zip((*axis.labels, *axis.values), [*range(len(axis.values))] * 2, strict=True))
        for value in values:
            if value not in known:
                raise ModelError(
                    f"'{name}' has no level {value!r}.{suggestion(value, axis.labels)} "
                    f"Its levels are {listed(axis.labels)}."
                )
        levels = [axis.values[known[value]] for value in values]
        axis = Axis(levels, tuple(map(str, levels)), False, True)
    if not values or len(set(axis.labels)) < len(values):
        raise ValueError(f"at must give '{name}' at least one value, and none twice: {given!r}.")
    return axis
