"""The other variables that decide which rows a coefficient rests on.

In ``y ~ g * x`` the slope of x is that of one level of g, and in a difference in differences only
the treated units tell of the treatment. Without these among the groups, rows that say nothing of a
coefficient would widen its prior.
"""

from collections.abc import Iterator

import numpy as np

from ..models import Design
from ..models.design import MOST_SEARCHED
from ..models.formula import Formula, Variable
from ..models.formula.columns import FIRST_ROWS, agree, two_values
from ..models.formula.dummies import factors_beside

# Rows that make up more of the sample than this are diluted too little by the rest to matter.
FEW = 0.25


def with_moderators(formula: Formula, positions: list[int]) -> tuple[Variable, ...]:
    """Return the variables of some coefficients, and of the interactions that hold them."""
    used = [set(term.variables) for term in formula.terms_at(positions)]
    related = list(positions)
    if formula.written or not all(used):  # Of an array's columns, only the intercept is in others.
        holding = [t for t in formula.terms if any(own < set(t.variables) for own in used)]
        related += [int(term.positions[0, 0]) for term in holding if term.positions.size]
    design = formula.design
    if 2 < design.exog.shape[1] <= MOST_SEARCHED:
        for column in np.flatnonzero(np.isin(design.positions, positions).any(axis=0)).tolist():
            related += [int(design.positions[0, at]) for at in _in_products(design, column)]
    return formula.variables_at(related)


def _in_products(design: Design, column: int) -> Iterator[int]:
    """Give the columns that form an interaction with this one, as factors or as their product."""
    exog = design.exog
    # A few rows, and then the moments, rule out nearly all triples.
    some = exog[np.linspace(0, len(exog) - 1, FIRST_ROWS, dtype=int)]
    weights = np.cos(np.arange(FIRST_ROWS))
    products, sums, slack = some.T * weights @ some, weights @ some, 1e-6 * np.abs(some).sum(axis=0)
    as_factor = np.argwhere(np.abs(products[column, :, None] - sums) <= slack)
    as_product = np.argwhere(np.triu(np.abs(products - sums[column]) <= slack[column]))
    triples = np.vstack([np.insert(as_factor, 0, column, 1), np.insert(as_product, 2, column, 1)])
    left, right, product = triples.T
    distinct = (left != right) & (left != product) & (right != product)
    left, right, product = (triples := triples[distinct & ~design.constant[triples].any(axis=1)]).T
    if len(triples):
        gaps = design.second_moments[left, right] - design.spread[0][product]
        triples = triples[np.abs(gaps) < 1e-6 * design.lengths[product]]
    for triple in triples.tolist():
        first, second, both = (exog[:, at] for at in triple)
        if (two_values(first) or two_values(second)) and agree(first * second, both):
            yield from triple


def reached_parts(
    formula: Formula, compared: dict[Variable, tuple[tuple[str, ...], np.ndarray]]
) -> Iterator[tuple[str, np.ndarray]]:
    """Name each control that confines a compared variable to few of its levels; mark their rows."""
    counts, uncommon = formula.design.counts, []
    for _, codes in compared.values():
        sizes = np.bincount(codes, counts)
        if sizes.sum() - sizes.max() < FEW * sizes.sum():
            uncommon.append(np.flatnonzero(codes != sizes.argmax()))
    for name, control in factors_beside(formula, compared) if uncommon else ():
        sizes = np.bincount(control, counts)
        held = (np.unique(control[rows]) for rows in uncommon)
        if few := [levels for levels in held if sizes[levels].sum() < FEW * sizes.sum()]:
            yield name, np.isin(control, np.concatenate(few))
