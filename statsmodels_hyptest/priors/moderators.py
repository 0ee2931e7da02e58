"""The other variables that decide which rows a coefficient rests on.

In ``y ~ g * x`` the slope of x is that of one level of g, and in a difference in differences only
the treated units tell of the treatment. Without these among the groups, rows that say nothing of a
coefficient would widen its prior.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from ..models import Design
from ..models.design import MOST_SEARCHED
from ..models.formula import Formula, Variable
from ..models.formula.columns import FIRST_ROWS, agree, two_values

# Rows that make up more of the sample than this are diluted too little by the rest to matter.
FEW = 0.25


def with_moderators(formula: Formula, positions: list[int]) -> tuple[Variable, ...]:
    """Return the variables of some coefficients, and of the interactions that hold them."""
    used = [set(term.variables) for term in formula.terms_at(positions)]
    related = list(positions)
    if formula.written or not all(used):  # Of an array's columns, only the intercept is in others.
        holding = [t for t in formula.terms if any(own < set(t.variables) for own in used)]
        related += [int(term.positions[0, 0]) for term in holding if term.positions.size]
    if 2 < formula.design.exog.shape[1] <= MOST_SEARCHED and may_have_dummies(formula.design):
        related += _in_products(formula, positions)
    return formula.variables_at(related)


def may_have_dummies(design: Design) -> bool:
    """Look for a column with two values, which must repeat one of them in any three rows."""
    columns = zip(design.exog[:3].T.tolist(), design.constant.tolist(), strict=True)
    return any(len(set(values)) < 3 and not is_constant for values, is_constant in columns)


def _in_products(formula: Formula, positions: list[int]) -> Iterator[int]:
    """Give the coefficients of interactions that were made by hand and hold one at `positions`."""
    design, exog = formula.design, formula.design.exog
    by_hand = ~design.constant
    for term in formula.terms if formula.written else ():
        by_hand[term.columns] &= len(term.variables) == 1 and not term.variables[0].levels
    if not by_hand.any():
        return
    # Over a few rows, and over all, a product's mean is that of its factors multiplied. That rules
    # out nearly all triples of columns.
    some = exog[np.linspace(0, len(exog) - 1, FIRST_ROWS, dtype=int)]
    weights = np.cos(np.arange(FIRST_ROWS))  # without a pattern, so that they cancel in no design
    of_pairs = np.array([some.T * weights @ some, design.second_moments])
    of_columns = np.array([weights @ some, design.spread[0]])[:, None]
    slack = 1e-6 * np.array([np.abs(some).sum(axis=0), design.lengths])[:, None]
    are_factors = np.outer(~design.constant, ~design.constant) & ~np.eye(len(by_hand), dtype=bool)
    for column in np.flatnonzero(np.isin(design.positions, positions).any(axis=0)).tolist():
        own = slice(column, column + 1)
        as_factor = (np.abs(of_pairs[:, :, own] - of_columns) <= slack).all(axis=0)
        as_product = (np.abs(of_pairs - of_columns[..., own]) <= slack[..., own]).all(axis=0)
        triples = [(column, *at) for at in np.argwhere(as_factor & are_factors[:, own] & by_hand)]
        triples += [(*at, column) for at in np.argwhere(as_product & are_factors & by_hand[own])]
        for triple in (each for each in triples if len(set(each)) == 3):
            first, second, both = (exog[:, at] for at in triple)
            if (two_values(first) or two_values(second)) and agree(first * second, both):
                yield from design.positions[0, list(triple)].tolist()


def reached_parts(
    compared: list[np.ndarray],
    cells: np.ndarray,
    controls: Iterable[tuple[str, np.ndarray]],
    counts: np.ndarray,
) -> Iterator[tuple[str, np.ndarray]]:
    """Name each control that confines the `compared` variables to some levels; mark their rows.

    Those levels must be few, unless the commonest of the variables' `cells` is far above its share,
    as the reference period is in an event study. The other levels would then take that share.
    """
    limits = []
    for codes in compared:
        sizes = np.bincount(codes, counts)
        if sizes.sum() - sizes.max() < FEW * sizes.sum():
            limits.append(((codes != sizes.argmax()) & (counts > 0), FEW))
    sizes = np.bincount(cells, counts)
    if sizes.max() > 2 * sizes.sum() / np.count_nonzero(sizes):
        limits.append(((cells != sizes.argmax()) & (counts > 0), 1.0))
    for name, control in controls if limits else ():
        sizes = np.bincount(control, counts)
        held = ((np.unique(control[uncommon]), limit) for uncommon, limit in limits)
        if few := [own for own, limit in held if sizes[own].sum() < limit * sizes.sum()]:
            yield name, np.isin(control, np.concatenate(few))
