"""The arithmetic of a design's columns: building, recognizing and comparing them."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from .terms import Block, Variable

# So many rows nearly always show that a numeric variable has more than two values.
FIRST_ROWS = 16


def columns_of(block: Block, values: Mapping[Variable, np.ndarray]) -> np.ndarray:
    """Return a block's columns from its variables' values; one row if it has no variable."""
    columns = np.ones((1, 1))
    for variable, coding in block.items():
        own = coding[values[variable]] if variable.levels else values[variable] @ coding
        columns = (own[:, :, None] * columns[:, None, :]).reshape(len(own), -1)
    return columns


def all_cells(shape: Sequence[int]) -> np.ndarray:
    """Return the codes of every combination, shape (variables, cells), the first slowest."""
    return np.indices(shape).reshape(len(shape), prod(shape))


def two_values(column: np.ndarray) -> tuple[float, float] | None:
    """Return the lower and the higher value of a column that has exactly two."""
    if len(set(column[:FIRST_ROWS].tolist())) > 2:
        return None
    low, high = float(column.min()), float(column.max())
    return (low, high) if low < high and ((column == low) | (column == high)).all() else None


def number_labels(numbers: Sequence[float]) -> tuple[str, ...]:
    """Spell numbers briefly, with as many digits as tell them apart."""
    spellings = (tuple(f"{each + 0.0:.{digits}g}" for each in numbers) for digits in range(6, 18))
    return next(labels for labels in spellings if len(set(labels)) == len(set(numbers)))


def agree(computed: np.ndarray, fitted: np.ndarray) -> bool:
    """Tell whether two arrays are the same, but for the rounding of single precision."""
    return computed.shape == fitted.shape and bool(
        (np.abs(computed - fitted).max(axis=0) <= 1e-6 * np.abs(fitted).max(axis=0)).all()
    )


def tidied(values: np.ndarray) -> np.ndarray:
    """Round off what undoing a product or a function adds, so that equal values stay equal."""
    sizes = np.abs(values)
    is_zero = sizes <= 1e-14 * sizes.max()
    scale = 10.0 ** (11 - np.floor(np.log10(np.where(is_zero, 1, sizes))))
    return np.where(is_zero, 0.0, (values * scale).round() / scale)


def looked_up(rows: np.ndarray, table: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
    """Give each row the code of its equal in `table`; None if equals there differ in code."""
    weights = np.sin(np.arange(1, table.shape[1] + 1))  # no rational combination of them is 0
    keys = table @ weights
    order = np.argsort(keys)
    keys, codes = keys[order], codes[order]
    if (np.diff(keys)[np.diff(codes) != 0] < 1e-12).any():
        return None
    return codes[np.searchsorted((keys[1:] + keys[:-1]) / 2, rows @ weights)]
