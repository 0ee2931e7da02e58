"""The hyperplanes that bound regions."""

import numpy as np
import pytest

from statsmodels_hyptest.geometry import boundaries
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = [*"abcde", *[f"x{i}" for i in range(30)]]


def bounds(text):
    return [form for each in compile_hypotheses(text, NAMES) for form in each.boundary]


def planes(text):
    rows, constants = boundaries(bounds(text), 3)
    return sorted(map(tuple, np.column_stack([rows, constants]).tolist()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > 1; 2*a < 2; a = 1", [(1, 0, 0, 1)]),
        ("a > 0 & 0.2 < a < 0.3", [(1, 0, 0, 0.2), (1, 0, 0, 0.3)]),
        ("absolute 0 < a < 0.1", [(1, 0, 0, -0.1), (1, 0, 0, 0.1)]),
        ("abs(a) > abs(b); a > b", [(1, -1, 0, 0), (1, 1, 0, 0)]),
        ("abs(abs(a) - 2) < 1", [(1, 0, 0, -3), (1, 0, 0, -1), (1, 0, 0, 1), (1, 0, 0, 3)]),
        ("1 < a = b & a > 0", [(0, 1, 0, 1), (1, -1, 0, 0)]),
        ("abs(a) < 1 & a > 0", [(1, 0, 0, 0), (1, 0, 0, 1)]),
        ("0 < a < 1 or 1 < a < 2", [(1, 0, 0, 0), (1, 0, 0, 2)]),
        ("1 < 2/a < 4", [(1, 0, 0, 0.5), (1, 0, 0, 2)]),
        ("a/(1 - b) > 2", [(0, 1, 0, 1), (1, 2, 0, 2)]),
        ("a*b > 1 & c > 1", [(0, 0, 1, 1)]),
    ],
)
def test_boundaries(text, expected):
    assert planes(text) == expected


def test_long_sum_of_absolute_values_is_centred_where_they_vanish():
    text = " + ".join(f"abs({name} - {i})" for i, name in enumerate(NAMES)) + " < 1"
    rows, constants = boundaries(bounds(text), len(NAMES))
    assert np.linalg.lstsq(rows, constants, rcond=None)[0] == pytest.approx(range(35), abs=1e-9)
