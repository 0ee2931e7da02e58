"""Sets of directions among the coefficients, held as the columns of a matrix of loadings."""

import numpy as np

# Entries and singular values below this share of their yardstick are taken for rounding error.
ROUNDING = 1e-9
# A pivot is at least this share of its rivals, so that dividing by it magnifies no such error.
PIVOT = 1e-4


def null_space(matrix: np.ndarray, lengths: np.ndarray | None = None) -> np.ndarray:
    """Return a basis, (columns, nullity), of the vectors that `matrix` maps to zero.

    Each column is measured against its entry in `lengths`, by default its own length. The basis
    is in `echelon` form.
    """
    lengths = np.linalg.norm(matrix, axis=0) if lengths is None else lengths
    lengths = np.where(lengths > 0, lengths, 1)
    _, singular_values, directions = np.linalg.svd(matrix / lengths)
    rank = np.count_nonzero(singular_values > ROUNDING * singular_values.max(initial=1))
    return echelon(directions[rank:].T) / lengths[:, None]


def echelon(basis: np.ndarray) -> np.ndarray:
    """Return a sparse basis of the same span, by elimination from the last row backwards."""
    vectors = np.linalg.qr(basis)[0].T.copy()
    for done in range(len(vectors)):
        rest = np.abs(vectors[done:])
        column = np.flatnonzero(rest.max(axis=0) > PIVOT * rest.max())[-1]
        best = done + rest[:, column].argmax()
        pivot = vectors[best] / vectors[best, column]
        vectors[best] = vectors[done]
        others = np.flatnonzero(vectors[:, column])
        vectors[others] -= np.outer(vectors[others, column], pivot)
        vectors[done] = pivot
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=0)
    return np.where(np.abs(vectors) > ROUNDING * largest, vectors, 0).T


def pivots(basis: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return, for each vector of an `echelon` basis, the last row that it alone clearly uses.

    `lengths` are those of the columns that the rows multiply, which make the entries comparable.
    """
    alone = np.abs(basis) * (lengths * (np.count_nonzero(basis, axis=1) == 1))[:, None]
    return len(basis) - 1 - (alone >= PIVOT * alone.max(axis=0))[::-1].argmax(axis=0)


def placed(loadings: np.ndarray, positions: np.ndarray, k: int) -> np.ndarray:
    """Return the rows of `loadings` at some positions among k rows of zeros."""
    full = np.zeros((k, *loadings.shape[1:]))
    full[positions] = loadings
    return full


def mapped_loadings(rows: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Return ``rows @ loadings``, with exact zeros where its terms cancel."""
    product = rows @ loadings
    return np.where(np.abs(product) > ROUNDING * (np.abs(rows) @ np.abs(loadings)), product, 0)
