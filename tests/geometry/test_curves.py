import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statsmodels_hyptest.geometry import Form, curves
from statsmodels_hyptest.geometry.algebra import number

A, B, C = (Form(((index, 1.0),)) for index in range(3))
POINTS = np.random.default_rng(0).standard_normal((3, 40))
AB = curves.product([A, B])


def minus(left, right):
    return curves.total([left, curves.rescaled(right, -1.0)])


def power(base, exponent):
    return curves.power(base, number(float(exponent)))


# Each operation as the package builds it, and as NumPy computes it.
UNARY = [
    (curves.absolute_value, np.abs),
    (lambda e: curves.rescaled(e, -2.5), lambda x: -2.5 * x),
    (lambda e: power(e, 2), np.square),
    (lambda e: power(e, 3), lambda x: x**3),
    (lambda e: power(curves.absolute_value(e), 0.5), lambda x: np.sqrt(np.abs(x))),
    (lambda e: curves.exp(minus(Form(), curves.absolute_value(e))), lambda x: np.exp(-np.abs(x))),
    (lambda e: curves.log(curves.norm([e, number(2.0)])), lambda x: np.log(np.hypot(x, 2))),
    (lambda e: power(curves.norm([e, number(1.0)]), -1), lambda x: 1 / np.hypot(x, 1)),
]
BINARY = [(curves.total, np.add), (curves.product, np.multiply), (curves.norm, np.hypot)]
EXPRESSIONS = st.recursive(
    st.sampled_from([*zip((A, B, C), POINTS, strict=True), (number(-1.5), np.full(40, -1.5))]),
    lambda inner: (
        st.builds(lambda f, e: (f[0](e[0]), f[1](e[1])), st.sampled_from(UNARY), inner)
        | st.builds(
            lambda f, e, g: (f[0]([e[0], g[0]]), f[1](e[1], g[1])),
            st.sampled_from(BINARY),
            inner,
            inner,
        )
    ),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(EXPRESSIONS)
def test_building_keeps_the_value_and_bounds_and_degree_hold(pair):
    expression, expected = pair
    values = expression.evaluate(POINTS)
    np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-9)
    low, high = curves.bounds(expression)
    assert low - 1e-9 <= values.min() <= values.max() <= high + 1e-9
    if (degree := curves.degree(expression)) is not None:
        np.testing.assert_allclose(expression.evaluate(2 * POINTS), 2**degree * values, atol=1e-9)


def test_equal_expressions_are_equal_however_written():
    assert minus(AB, curves.product([B, A])) == Form()
    assert minus(C, curves.product([B, A])) == minus(AB, C).scaled(-1.0)
    assert curves.product([AB, power(B, -1)]) == A
    assert curves.product([A.scaled(-2.0), B.scaled(3.0)]) == AB.scaled(-6.0)
    assert curves.log(number(0.8)) == number(math.log(0.8))
    assert curves.norm([A.scaled(-2.0)]) == Form((), ((A, 2.0),))


def test_substitution_folds_what_becomes_linear():
    fixed = minus(AB, C).mapped(lambda form: number(2.0) if form == B else form)
    assert fixed == Form(((0, 2.0), (2, -1.0)))


@pytest.mark.parametrize(
    "build",
    [
        lambda: curves.log(A),
        lambda: curves.log(Form()),
        lambda: power(AB, 0.5),
        lambda: power(Form(), -1),
        lambda: curves.power(A, B),
    ],
)
def test_what_can_be_undefined_is_refused(build):
    with pytest.raises(curves.Undefined):
        build()


def test_the_sign_survives_overflow_and_underflow():
    difference = minus(curves.exp(A), curves.total([curves.exp(B), curves.exp(C)]))
    x = np.array([[1001.0, 1000.5, -1000.0, -1000.5], [1000, 1000, -1001, -1001]])[[0, 1, 1]]
    assert np.sign(difference.evaluate(x)).tolist() == [1, -1, 1, -1]
    share = curves.product([curves.exp(A), power(curves.total([number(1.0), curves.exp(A)]), -1)])
    assert share.evaluate(x)[0] == pytest.approx(1)


def test_degrees_and_ties():
    assert curves.degree(minus(AB, power(C, 2))) == 2
    assert curves.degree(minus(AB, C)) is None
    assert curves.has_ties(minus(curves.absolute_value(AB), AB))
    expanded = curves.total([AB, curves.product([A, C])])
    assert curves.has_ties(minus(curves.product([A, curves.total([B, C])]), expanded))
    assert not curves.has_ties(minus(AB, C))
