"""Columns made by hand from other variables, which cannot be held while those are varied."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import ModelError, listed
from ..models.formula import Variable
from ..models.formula.columns import two_values
from .functions import is_set_by_cells, shape_of
from .products import Product, products_in, telling_rows

if TYPE_CHECKING:
    from .grid import Grid

_SAMPLED_ROWS = 2_000


def made_products(grid: "Grid") -> dict[str, Product]:
    """Return the axes that follow from others. One that the caller varies is taken as it is."""
    formula, varied = grid.formula, set(grid.spelled.values())
    own = {
        variable: variable.column
        for variable in formula.variables
        if variable.column in grid.axes and variable.width == 1 and _may_be_made(variable)
    }
    if varied.issuperset(own.values()):
        return {}
    moved = [each for each in formula.variables if varied.intersection(grid.axes_of(each))]
    made: dict[str, Product] = {}

    def sources(variables: Sequence[Variable]) -> Iterator[str]:
        for name in grid.axes_of(*variables):
            yield name
            yield from sources(made[name].factors) if name in made else ()

    for product in products_in(formula, list(own), moved):
        name, read = own[product.column], set(sources(product.factors))
        if name in made or name in read:
            continue
        # Income is income per head times heads. Only its place in the formula marks a product.
        *_, last = triple = sorted([product.column, *product.factors], key=formula.variables.index)
        free = [own[v] for v in triple if v in own and own[v] not in {name, *varied, *made}]
        if free and (name in varied or last != product.column) and _divides(grid, product):
            if varied & {name, *read}:
                raise _refusal(free[-1], [n for n in grid.axes_of(*triple) if n != free[-1]], free)
        elif name not in varied and product.is_exact:
            made[name] = product
        elif name not in varied and varied & read:
            raise _refusal(name, grid.axes_of(*product.factors))
    return made


def _may_be_made(variable: Variable) -> bool:
    return variable.levels is None or variable.levels == (0, 1)


def _divides(grid: "Grid", product: Product) -> bool:
    """Tell whether one factor can be had from the product and the other."""
    if product.weights[:3].any() or len(set(product.factors)) == 1:
        return False
    factors = [part.of(grid.formula.values(part.variable)) for part in product.parts]
    return any(map(np.all, factors)) and (0, 1) not in map(two_values, factors)


def require_free(grid: "Grid", kept: Collection[str], of: str | None) -> None:
    """Refuse to hold, or average over, a column that is a function of the varied ones."""
    varied = [*kept, *([of] if of and of not in kept else [])]
    numbers = [name for name in varied if not grid.has_levels(name)]
    factors = [name for name in varied if name not in numbers]
    others = [name for name in grid.axes if name not in varied]
    if not others or not (numbers or len(factors) > 1):
        return
    columns = _sampled(grid, [*varied, *others])
    cells = [columns[name] for name in factors if name in columns]
    for name in filter(columns.__contains__, others):
        for number in filter(columns.__contains__, numbers):
            shape = shape_of(columns[number], columns[name], not grid.has_levels(name))
            if shape == "curve" or (shape and number in kept):  # Steps add nothing to a slope.
                raise _refusal(name, [number])
        is_fellow = any(name in each.names and each.names & {*kept} for each in grid.dummies)
        if len(cells) > 1 and not is_fellow and is_set_by_cells(cells, columns[name]):
            raise _refusal(name, factors)


def _sampled(grid: "Grid", names: list[str]) -> Mapping[str, np.ndarray]:
    """Return some rows of the axes that are one column, with codes for levels."""
    columns = {}
    for name in names:
        try:
            values = grid.coded(name)
        except ModelError:
            continue
        if values.ndim == 1:
            columns[name] = values if values.dtype.kind in "fiu" else pd.factorize(values)[0]
    rows = telling_rows(iter(columns.values()), len(grid.formula.design.exog), _SAMPLED_ROWS)
    return {name: values[rows] for name, values in columns.items()}


def _refusal(name: str, sources: Sequence[str], free: Sequence[str] = ()) -> ModelError:
    at = ", ".join(f"'{each}': ..." for each in dict.fromkeys(free or [name]))
    return ModelError(
        f"In the fitted rows '{name}' is a function of {listed(sources)}, so it cannot stay as it "
        "is while they vary. Let the formula compute it, as in a*b, I(a/b) or np.log(a). To hold "
        f"it fixed all the same, pass at={{{at}}}."
    )
