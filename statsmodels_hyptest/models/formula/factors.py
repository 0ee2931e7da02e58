"""The levels of a fit's categorical variables, as far as the fit has kept them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..derivation import Factor
from ..design import Design
from . import Formula, formulas_of, reader_of

if TYPE_CHECKING:
    from ..fit import Fit


def factors_of(fit: "Fit") -> tuple[Factor, ...]:
    """Return the categorical variables of a fit; one known only by its names has no levels."""
    formulas = [each for each in formulas_of(fit) if each.written] or _without_data(fit)
    return shared_factors((each.names, _factors(each)) for each in formulas)


def shared_factors(sets: Iterable[tuple[Sequence[str], Iterable[Factor]]]) -> tuple[Factor, ...]:
    """Merge the factors of several sets of names. One on which they disagree loses its levels."""
    pairs = [(names, {each.name: each for each in factors}) for names, factors in sets]
    merged = {name: each for _, own in pairs for name, each in own.items()}
    for name, factor in merged.items():
        users = (own for names, own in pairs if name in own or f"{name}[T." in "".join(names))
        if any(own.get(name) != factor for own in users):
            merged[name] = Factor(name, (), None, None, factor.column)
    return tuple(merged.values())


def _factors(formula: Formula) -> Iterator[Factor]:
    for each in formula.variables:
        if each.levels and not formula.has_data:
            yield Factor(each.name, (), None, None, each.column)
        elif each.levels:
            ordered = formula.is_ordered(each) or (False if formula.design.exog.size else None)
            yield Factor(each.name, each.labels, ordered, formula.reference(each), each.column)


def _without_data(fit: "Fit") -> Iterator[Formula]:
    """Read the specifications that lifelines keeps, or that came with a design matrix."""
    exog = getattr(getattr(fit.model, "data", None), "orig_exog", None)
    specs: list[Any] = [getattr(exog, name, None) for name in ("design_info", "model_spec")]
    specs += getattr(getattr(fit.results, "regressors", None), "mappings", {}).values()
    for spec in specs:
        if names := list(getattr(spec, "column_names", ())):
            design = Design(np.empty((0, len(names))), np.arange(len(names))[None])
            yield reader_of(spec)(design, names, spec)
