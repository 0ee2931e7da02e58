"""Implied constraints and equalities."""

import numpy as np
import pytest

from statsmodels_hyptest.geometry.regions import EVERYTHING, Form, forms
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = [*"abcde", *[f"x{i}" for i in range(30)]]


def pieces(text):
    return compile_hypotheses(text, NAMES)[0].pieces


@pytest.mark.parametrize(
    ("text", "shortest"),
    [
        ("a > c & a > b & b > c & 2*a > 2*b", "a > b > c"),
        ("0 < abs(a) < 0.1", "abs(a) < 0.1"),
        ("a > 0 & a > 1 & a > b > 1", "a > b > 1"),
        ("a > b & a > 2 & b < 1", "a > 2 & b < 1"),
        ("a + b > -1 & (a, b) > 0", "(a, b) > 0"),
        ("abs(a) > abs(b) & a > b > 0", "a > b > 0"),
        ("a > 1 & abs(a) > 0.5", "a > 1"),
        ("a > b or a > b > c", "a > b"),
        ("a > 0 & (a < -1 or b > 0)", "a > 0 & b > 0"),
        ("a > 0 & (a > -1 or b > 0)", "a > 0"),
        ("abs(a) < 0 or a > b", "a > b"),
        ("a = b & a > 0 & b > 0", "a = b > 0"),
        ("a = b = c & c = a & a = a", "a = b = c"),
        ("a = b & abs(a) > b", "a = b & abs(b) > b"),
        ("abs(a) = 0", "a = 0"),
        ("abs(a) + abs(b) = 0", "a = 0 & b = 0"),
        ("a = b/3 & b = c/7 + 0.1 & 21*a = c + 0.7", "a = b/3 & b = c/7 + 0.1"),
    ],
)
def test_implied_constraints_change_nothing(text, shortest):
    assert pieces(text) == pieces(shortest)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1 < a < 1 + 1e-9", 2),
        ("1e12 < a < 1e12 + 1", 2),
        ("1e-12 < a < 2e-12", 2),
        ("(a, b) > 1e12 & a + b < 2e12 + 1", 3),
        ("(a, b) > 0 & a + b < 1e-30", 3),
        ("(a, b) > 0.5 & a + b < 1.000000001", 3),
        ("a > b > 1.000000001*a & a < -1", 3),
        ("a > 1 & b > 1e12*a & c > 1e12*b & c < 2e24", 4),
        ("a > 1 & b < 0 & 1e-20*a + b > 0", 2),
        ("abs(a - 1e9) < 1e-3 & a > 1e9", 2),
    ],
)
def test_narrow_or_badly_scaled_regions_are_possible(text, count):
    assert len(forms(pieces(text)[0].region)) >= count


def test_equalities_keep_their_rows_and_scale():
    (piece,) = pieces("a = b = c & 2*d = 1 & a > e")
    assert piece.equalities == (
        Form(((0, 1.0), (1, -1.0))),
        Form(((1, 1.0), (2, -1.0))),
        Form(((3, 2.0),), (), -1.0),
    )
    assert piece.region == Form(((2, 1.0), (4, -1.0)))


def test_dense_redundant_equalities_are_recognised():
    rng = np.random.default_rng(0)
    rows = rng.integers(-9, 10, size=(12, 21))
    rows = np.vstack([rows, rng.integers(-9, 10, size=(5, 12)) @ rows]) / 10
    text = " & ".join(
        " + ".join(f"{weight}*x{i}" for i, weight in enumerate(row[1:])) + f" = {row[0]}"
        for row in rows
    )
    assert len(pieces(text)[0].equalities) == 12


@pytest.mark.parametrize(
    ("text", "count", "equalities", "is_whole"),
    [
        ("abs(a) = 0.2", 2, 1, True),
        ("abs(a) = abs(b)", 2, 1, True),
        ("abs(a) = abs(b) = abs(c)", 4, 2, True),
        ("abs(a) = abs(b) = 0", 1, 2, True),
        ("abs(a) = abs(b) = 1", 4, 2, True),
        ("abs(abs(a) - 1) = 1", 3, 1, True),
        ("abs(a) = abs(b) & a = b", 1, 1, True),
        ("2*abs(a) + abs(b) = a", 1, 2, True),
        ("abs(a) = b", 2, 1, False),
        ("abs(a) = abs(b) & a > b", 1, 1, False),
        ("abs(a) + abs(b) = 1", 4, 1, False),
        ("absolute " + " = ".join(NAMES) + " = 0", 1, 35, True),
        (f"{' = '.join(f'|{name}|' for name in NAMES)} & ({', '.join(NAMES)}) > 0", 1, 34, False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_sign_branches(text, count, equalities, is_whole):
    shapes = [(len(piece.equalities), piece.region == EVERYTHING) for piece in pieces(text)]
    assert shapes == [(equalities, is_whole)] * count
