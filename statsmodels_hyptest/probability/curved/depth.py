"""How deep a point lies in a region, in the coordinates of a standard t or normal."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ...geometry import AllOf, AnyOf, Expression, Form, Region, forms, leaves
from ...geometry.curve_values import value_of
from ..frame import nested_forms, span
from ..work import TERM_COST

# Microseconds for one multiplication and addition inside a matrix product.
PRODUCT_COST = 6e-5


class Depth:
    """A function that is positive just in `region`, for coefficients ``loc + factor @ z``.

    It is called with ``y = axes.T @ z``, which has only the directions that the region uses. All
    linear parts come from one matrix product, and a term that recurs is computed once.

    Attributes
    ----------
    axes : ndarray
        Orthonormal columns, one for each of the `dimension` entries of y.
    cost : float
        Rough microseconds for one point.
    """

    def __init__(self, region: Region, loc: np.ndarray, factor: np.ndarray) -> None:
        self.region = region
        distinct = dict.fromkeys(form.linear for form in nested_forms(forms(region)) if form.linear)
        self._rows = {linear: row for row, linear in enumerate(distinct)}
        weights = span([region], len(loc))
        self.axes, triangle = np.linalg.qr((weights @ factor).T)
        self._normals, self._offsets = triangle.T, (weights @ loc)[:, None]
        self._units = {id(leaf): 1.0 for leaf in leaves(region)}
        self.dimension = len(triangle)
        self.cost = (
            TERM_COST * (len(distinct) + 2 * len(self._units)) + PRODUCT_COST * triangle.size
        )

    def __call__(self, y: np.ndarray) -> np.ndarray:
        """Return the depth of each point."""
        value = self.values(y)

        def of(region: Region) -> np.ndarray:
            if isinstance(region, AllOf | AnyOf):
                join = np.minimum if isinstance(region, AllOf) else np.maximum
                return functools.reduce(join, map(of, region.parts))
            return value(region)

        return of(self.region)

    def values(self, y: np.ndarray) -> Callable[[Expression], np.ndarray]:
        """Return the function that gives the value of one of the region's leaves at each point."""
        linear = self._normals @ y
        linear += self._offsets

        def of_form(form: Form) -> np.ndarray:
            value = linear[self._rows[form.linear]] if form.linear else np.zeros(y.shape[1])
            for inner, weight in form.absolute:
                value = value + weight * np.abs(of_form(inner))
            return value + form.constant if form.constant else value

        known: dict = {}
        return lambda leaf: value_of(leaf, of_form, known) / self._units[id(leaf)]

    def balance(self, y: np.ndarray) -> None:
        """Measure each comparison in its own spread over some points, so that units cancel."""
        value = self.values(y)
        for leaf in leaves(self.region):
            low, high = np.quantile(value(leaf), [0.25, 0.75])
            self._units[id(leaf)] *= high - low or 1.0
