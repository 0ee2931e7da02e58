"""Sets of directions among the coefficients, held as the columns of a matrix of loadings."""

import numpy as np

# Entries and singular values below this share of their yardstick are taken for rounding error.
ROUNDING = 1e-9


def null_space(
    matrix: np.ndarray, lengths: np.ndarray | None = None, tolerance: float = ROUNDING
) -> np.ndarray:
    """Return a basis, (columns, nullity), of the vectors that `matrix` maps to zero.

    Each column is measured against its entry in `lengths`, by default its own length. The basis
    has exact zeros, and each vector's last entry belongs to a column that no other vector uses.
    """
    lengths = np.linalg.norm(matrix, axis=0) if lengths is None else lengths
    lengths = np.where(lengths > 0, lengths, 1)
    _, singular_values, directions = np.linalg.svd(matrix / lengths)
    rank = np.count_nonzero(singular_values > tolerance * singular_values.max(initial=1))
    return _echelon(directions[rank:]).T / lengths[:, None]


def _echelon(vectors: np.ndarray) -> np.ndarray:
    """Reduce orthonormal rows by Gauss-Jordan elimination, from the last column backwards."""
    for done in range(len(vectors)):
        rest = np.abs(vectors[done:])
        # Far above rounding error, so that dividing by the pivot does not magnify it.
        column = np.flatnonzero(rest.max(axis=0) > 1e-4 * rest.max())[-1]
        best = done + rest[:, column].argmax()
        pivot = vectors[best] / vectors[best, column]
        vectors[best] = vectors[done]
        vectors -= np.outer(vectors[:, column], pivot)
        vectors[done] = pivot
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=0)
    return np.where(np.abs(vectors) > ROUNDING * largest, vectors, 0)


def mapped_loadings(rows: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Return ``rows @ loadings``, with exact zeros where its terms cancel."""
    product = rows @ loadings
    return np.where(np.abs(product) > ROUNDING * (np.abs(rows) @ np.abs(loadings)), product, 0)
