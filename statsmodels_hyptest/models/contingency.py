"""Log-linear models, whose rows are the cells of a table and whose observations are its counts."""

from math import prod

import numpy as np
from statsmodels.genmod.families import Poisson

from .adapters import discrete, glm
from .adapters.sample import has_events, of_counts
from .fit import Fit
from .formula import formulas_of


def count_events_of_table(fit: Fit) -> None:
    """Let a Poisson fit with one row for each cell of its factors count events, not cells."""
    is_glm = fit.adapter is glm.GLM and isinstance(fit.model.family, Poisson)
    if not fit.designs or not (is_glm or fit.adapter is discrete.POISSON):
        return
    if not has_events(fit.results):
        return
    (formula,), (design,) = formulas_of(fit), fit.designs
    shape, rows = [len(each.labels) or 2 for each in formula.variables], len(design.exog)
    if design.counts is not None or not rows <= prod(shape) < 2 * rows:  # It may lack some cells.
        return
    codes = [each[1] for each in map(formula.categories, formula.variables) if each]
    if len(codes) < len(shape) or len(np.unique(codes, axis=1).T) < rows:
        return
    clean = fit.clean
    clean.sample = of_counts(clean.results, fit.model.endog.sum(), "events", len(clean.model.endog))
    design.counts, fit.of_columns = fit.model.endog, {}
