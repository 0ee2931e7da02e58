"""Piecewise linear functions of the coefficients: the leaves of polyhedral regions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Form(NamedTuple):
    """The function ``constant + sum(w * x[i]) + sum(w * abs(inner(x)))``.

    Terms are sorted, merged and non-zero, and each inner form is scaled so that its first
    weight is 1. Equal terms of different forms therefore compare and hash equal.
    """

    linear: tuple[tuple[int, float], ...] = ()
    absolute: tuple[tuple[Form, float], ...] = ()
    constant: float = 0.0

    def scaled(self, factor: float) -> Form:
        """Return the form times a non-zero number."""
        return Form(
            self.linear and tuple([(index, weight * factor) for index, weight in self.linear]),
            self.absolute and tuple([(inner, weight * factor) for inner, weight in self.absolute]),
            self.constant * factor + 0.0,
        )

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        """Return the value at each point; `x` has the coefficients on its first axis."""
        value = np.full(x.shape[1:], self.constant, dtype=float)
        for index, weight in self.linear:
            value += weight * x[index]
        for inner, weight in self.absolute:
            value += weight * np.abs(inner.evaluate(x))
        return value

    def coefficients(self) -> set[int]:
        """Return the positions of the coefficients that the form uses."""
        used = {index for index, _ in self.linear}
        for inner, _ in self.absolute:
            used |= inner.coefficients()
        return used
