"""Ratio scales, ratios, products and squares that are polyhedra after all."""

import numpy as np
import pytest

from statsmodels_hyptest.geometry import Curve, complement, contains, leaves
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = list("abc")
POINTS = np.random.default_rng(3).normal(size=(3, 4000))
a, b, c = POINTS


def compile_one(text):
    return compile_hypotheses(text, NAMES)[0]


@pytest.mark.parametrize(
    ("text", "linear"),
    [
        ("exp(a) > 1.2", "a > log(1.2)"),
        ("exp(a) - 1 > 0.2", "a > log(1.2)"),
        ("100*(exp(a) - 1) > 20", "a > log(1.2)"),
        ("exp(a) > 2*exp(b)", "a - b > log(2)"),
        ("exp(a)/exp(b) > 2", "a - b > log(2)"),
        ("exp(a)*exp(b) > exp(c)", "a + b > c"),
        ("1/(1 + exp(-a)) > 1/(1 + exp(-b))", "a > b"),
        ("exp(a) = 1", "a = 0"),
        ("exp(a) = exp(b) > 1", "a = b > 0"),
        ("0 < exp(a) < 1", "a < 0"),
        ("a**2 > b**2", "abs(a) > abs(b)"),
        ("(a - b)**2 < 0.04", "abs(a - b) < 0.2"),
        ("a**3 > 8", "a > 2"),
        ("a**2 = 4", "abs(a) = 2"),
        ("abs(a/b) > 2", "abs(a) > 2*abs(b)"),
        ("abs(a*b) > abs(a*c)", "abs(b) > abs(c)"),
        ("a/b = 2", "a = 2*b"),
        ("a/c = b/c", "a = b"),
        ("a*b > 0", "(a, b) > 0 or (a, b) < 0"),
        ("a*b > c & c = 0", "c = 0 & ((a, b) > 0 or (a, b) < 0)"),
        ("a*b > c & a = 1", "a = 1 & b > c"),
        ("a*b > 0 & a = b", "a = b"),
    ],
)
def test_region_is_that_of_the_linear_form(text, linear):
    found, expected = compile_one(text), compile_one(linear)
    assert (found.pieces, found.boundary) == (expected.pieces, expected.boundary)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("0.8 < exp(a) < 1.25", abs(a) < np.log(1.25)),
        ("1 - exp(a) > 0.3", np.exp(a) < 0.7),
        ("abs(exp(a) - 1) < 0.2", abs(np.exp(a) - 1) < 0.2),
        ("exp(a)/(1 + exp(a)) > 0.7", a > np.log(7 / 3)),
        ("2**a > 3", 2**a > 3),
        ("a/b > 2", a / b > 2),
        ("1 < -a/(2*b) < 2", (-a / b > 2) & (-a / b < 4)),
        ("a/(1 - b) > 2", a / (1 - b) > 2),
        ("a/(a + b) > 0.5", a / (a + b) > 0.5),
        ("1/a > 1/b", 1 / a > 1 / b),
        ("abs(a/b - 1) < 0.5", abs(a / b - 1) < 0.5),
        ("a*b < 0", a * b < 0),
        ("not a*b*c > 0", a * b * c < 0),
        ("a*b > a*c", a * b > a * c),
        ("abs(abs(a)/a) < 2*b**2", 2 * b**2 > 1),
        ("a*b**2*exp(c) > 0", a > 0),
        ("abs(a*b) > a*b", a * b < 0),
        ("abs(a*b) <= a*b", a * b > 0),
        ("(abs(a) - a)*b >= 0", (a > 0) | (b > 0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_region_is_polyhedral_and_where_the_text_is_true(text, truth):
    region = compile_one(text).pieces[0].region
    assert not any(isinstance(leaf, Curve) for leaf in leaves(region))
    assert (contains(region, POINTS) == truth).all()
    assert (contains(complement(region), POINTS) != truth).all()


def test_bounds_on_a_ratio_are_two_cones():
    cones = compile_one("1 < a/b < 2").pieces[0].region.parts
    assert set(cones) == set(compile_one("b < a < 2*b or b > a > 2*b").pieces[0].region.parts)


def test_curve_on_a_subspace_uses_only_free_coefficients():
    ((_, region),) = compile_one("a = 2*b & a*b > c").pieces
    assert region.coefficients() == {1, 2}
    assert (contains(region, POINTS) == (2 * b * b > c)).all()


@pytest.mark.parametrize(
    ("text", "names", "as_ratios"),
    [
        ("a < 1", ("a",), "exp(a) < 1"),
        ("0.8 < (a, b) < 1.0 & c > 0", ("a", "b"), "0.8 < (exp(a), exp(b)) < 1.0 & c > 0"),
        ("exp(a) < 1 & b = 1", ("b",), "exp(a) < 1 & exp(b) = 1"),
        ("a - b > 1", (), ""),
        ("abs(a) > 1", (), ""),
        ("absolute a > 1", (), ""),
        ("a > 2", (), ""),
    ],
)
def test_bare_coefficient_compared_with_one_is_noted(text, names, as_ratios):
    hypothesis = compile_one(text)
    assert (hypothesis.compared_with_one, hypothesis.as_ratios) == (names, as_ratios)
