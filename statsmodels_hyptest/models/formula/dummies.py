"""Columns of numbers or truth values that together code one factor, as from `get_dummies`."""

from collections.abc import Container, Iterator
from itertools import takewhile
from operator import eq

import numpy as np

from .formula import Formula
from .terms import Variable

DUMMY_LABELS = ("0", "1"), ("0.0", "1.0"), ("False", "True")
# Fewer dummies than this can miss another column by chance, and do little harm as fellows.
MANY = 4


def fellow_dummies(
    formula: Formula, labels: tuple[str, ...], codes: np.ndarray
) -> dict[Variable, tuple[tuple[str, ...], np.ndarray]]:
    """Return the labels and codes of the dummies for the other levels of one dummy's factor."""
    design, taken, found = formula.design, codes == 1, {}
    if labels not in DUMMY_LABELS:
        return {}
    ones = design.exog[taken]
    covering = np.flatnonzero((ones == 1).all(axis=0)).tolist()
    own = next((formula.names[at] for at in covering if (design.exog[:, at] == taken).all()), "")

    def likeness(column: int) -> tuple[int, float, str]:
        """Another factor's rare level can miss these rows by chance, so names and sizes decide."""
        name = formula.names[column]
        shared_letters = sum(takewhile(bool, map(eq, own, name)))
        return -shared_letters, -design.spread[0][column], name

    for column in sorted(np.flatnonzero(~ones.any(axis=0)).tolist(), key=likeness):
        variables = formula.variables_at([design.positions[0, column]])
        values = len(variables) == 1 and formula.categories(variables[0])
        if values and values[0] == labels and not taken[values[1] == 1].any():
            found[variables[0]], taken = values, taken | (values[1] == 1)
    if len(found) < MANY:
        return found
    # A treatment excludes the dummies of untreated units, but their fellows are the other units'.
    rivals = design.exog[:, ~design.exog[taken & (codes == 0)].any(axis=0)] == 1
    rivals = rivals[codes == 1][:, rivals[codes == 0].any(axis=0)]
    return {} if rivals.any(axis=1).mean() >= 0.5 else found


def factors_beside(formula: Formula, skipped: Container) -> Iterator[tuple[str, np.ndarray]]:
    """Name and code the other factors, taking neighbours that exclude each other as one."""
    name, run = "", np.zeros(len(formula.design.exog), dtype=int)
    for at, variable in enumerate(formula.variables, 1):
        if variable in skipped or not (values := formula.categories(variable)):
            continue
        labels, codes = values
        if labels not in DUMMY_LABELS:
            yield variable.column or variable.name, codes
            continue
        if run[ones := np.flatnonzero(codes)].any():
            yield name, run
            name, run = "", np.zeros_like(run)
        name, run[ones] = name or variable.name, at
    if name:
        yield name, run
