"""Cutting a problem down to the coefficients and directions that its region uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import Curve, Form, Region, forms, leaves, renumbered
from ..geometry.curves import degree
from .distribution import Distribution, affine_rows, effective_df, square_root


class Frame(NamedTuple):
    """Coefficients ``loc + factor @ z`` for a standard t or normal z, for each of a batch."""

    loc: np.ndarray
    factor: np.ndarray
    df: float | None

    def take(self, problems: np.ndarray | slice) -> Frame:
        """Return the frame of part of the batch."""
        return Frame(self.loc[problems], self.factor[problems], self.df)


def nested_forms(outer: Iterable[Form]) -> list[Form]:
    """Return the forms, followed by the distinct forms under their ``abs`` at any depth."""
    found = list(outer)
    inner = dict.fromkeys([inside for form in found for inside, _ in form.absolute])
    return found + nested_forms(inner) if inner else found


def has_curves(region: Region) -> bool:
    """Tell whether part of the region's boundary is nonlinear."""
    return any(isinstance(leaf, Curve) for leaf in leaves(region))


def span(regions: Sequence[Region], k: int) -> np.ndarray:
    """Return rows, possibly dependent, that span the directions in which the regions vary."""
    every = nested_forms(form for region in regions for form in forms(region))
    distinct = dict.fromkeys(form.linear for form in every if form.linear)
    return affine_rows([Form(linear) for linear in distinct], k)[:, :k]


def restrict(region: Region, distribution: Distribution) -> tuple[Region, Distribution]:
    """Drop the coefficients that `region` does not use, and the radius where it has no effect."""
    every = nested_forms(forms(region))
    used = sorted({index for form in every for index, _ in form.linear})
    if len(used) < distribution.loc.shape[1]:
        region = renumbered(region, {index: place for place, index in enumerate(used)})
        distribution = distribution.marginal(used)
    loc, scale, df = distribution
    # A cone whose tip is the centre has the same mass under every t and the normal.
    if not loc.any() and has_curves(region):
        df = df if None in map(degree, leaves(region)) else None
    elif not any(form.constant for form in every) and not loc.any():
        df = None
    return region, Distribution(loc, scale, effective_df(df))


def few_directions(region: Region, k: int) -> list[dict[int, float]] | None:
    """Return the one or two linear forms that the region depends on, or None if it needs more."""
    basis: list[dict[int, float]] = []
    reduced: list[tuple[int, dict[int, float]]] = []
    for form in nested_forms(forms(region)):
        row = dict(form.linear)
        for pivot, other in reduced:
            if pivot in row:
                ratio = row[pivot] / other[pivot]
                for index, weight in other.items():
                    before = row.pop(index, 0.0)
                    if abs(before - ratio * weight) > 1e-14 * abs(before):
                        row[index] = before - ratio * weight
        if row:
            if len(basis) == 2:
                return None
            basis.append(dict(form.linear))
            reduced.append((next(iter(row)), row))
            if len(basis) == k:
                break
    return basis


def whiten(distribution: Distribution, basis: list[dict[int, float]] | None) -> Frame:
    """Return a frame for the distribution, with only the dimensions of `basis` if there is one."""
    loc, scale, df = distribution
    k = loc.shape[1]
    factor = square_root(scale)
    if basis is not None and len(basis) < k:
        rows = np.array([[row.get(index, 0.0) for index in range(k)] for row in basis]) @ factor
        factor = factor @ np.linalg.qr(rows.transpose(0, 2, 1))[0]
    return Frame(loc, factor, df)
