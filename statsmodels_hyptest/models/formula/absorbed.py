"""Fixed effects, and the variables that they absorb.

A variable that is constant within each unit needs no column beside the units' effects. The model
holds it all the same, and an interaction with it has it as a lower-order term.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..design import Design
from .columns import agree


def fixed_effects(model: Any, design: Design) -> list[np.ndarray]:
    """Return the rows' codes for each set of effects that a panel model has taken out."""
    rows: Any = getattr(model, "dependent", None)
    if not design.absorbs_means or not hasattr(rows, "entity_ids"):
        return []
    found = [rows.entity_ids] * getattr(model, "entity_effects", True)  # or first differences
    found += [rows.time_ids] * getattr(model, "time_effects", False)
    if (others := getattr(model, "_other_effect_cats", None)) is not None:
        found.append(others.values2d)
    return list(np.hstack(found).astype(int).T) if found else []


def written_terms(text: str) -> set[frozenset[str]]:
    """Return the variables of each term of a panel model's formula. It is parsed and never run."""
    from formulaic import Formula

    parsed: Any = Formula(text)
    return {frozenset(factor.expr for factor in term.factors) for term in parsed.rhs}


def are_within(columns: Iterable[np.ndarray], codes: np.ndarray) -> bool:
    """Tell whether some values are the same on all rows of each unit."""
    first = np.empty(codes.max() + 1, dtype=int)
    first[codes] = np.arange(len(codes))
    return all(agree(each[first[codes]], each) for each in columns)


def filled_in(values: np.ndarray, effects: list[np.ndarray]) -> np.ndarray:
    """Give the rows where an absorbed variable is NaN the value of their unit, if that is plain."""
    known = ~np.isnan(values)
    for codes in effects if known.any() else ():
        # Under two sets of effects, one known row a unit does not show which absorbed it.
        is_shown = len(effects) == 1 or np.bincount(codes[known]).max() > 1
        if is_shown and are_within([values[known]], codes[known]):
            by_unit = np.full(codes.max() + 1, np.nan)
            by_unit[codes[known]] = values[known]
            return by_unit[codes]
    return values
