"""A ratio whose denominator is far from 0 gets the verdict of its linear form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import statsmodels_hyptest as ht


def means(*values, se=0.5, nobs=200, df=None):
    names = "abcd"[: len(values)]
    return ht.Estimates(dict(zip(names, values, strict=True)), None, nobs, df, se=[se] * len(names))


def factors(estimates, text):
    return estimates.bayes_order_test(text).bf_complement.to_numpy()


@pytest.mark.parametrize("df", [None, 196])
@pytest.mark.parametrize(
    ("ratio", "linear", "values"),
    [
        ("a/b > 1", "a > b", (100, 100)),
        ("a/b > 5", "a > 5*b", (497, 100)),
        ("a/b < 2", "a > 2*b", (-201, -100)),
        ("(a - b)/b > 0.1", "a > 1.1*b", (110, 100)),
        ("a/(a + b) > 0.6", "a > 1.5*b", (151, 100)),
        ("(a, c)/b > 1", "(a, c) > b", (490, 100, 100)),
        ("a/b > 1 & c/d > 2", "a > b & c > 2*d", (100, 100, 400, 200)),
        ("a/b > 1 or c/d > 1", "a > b or c > d", (400, 400, 400, 400)),
        ("a/b > 1 or c > d", "a > b or c > d", (100, 100, 100, 100)),
        ("a/b > 1 & b/c > 1", "a > b > c", (100, 100, 100)),
        ("a/b > 1; c/d > 1", "a > b; c > d", (100, 100, 100, 100)),
        ("a/b = 1; a/b > 1", "a = b; a > b", (101, 100)),
        ("a/b > 1 & c > 7", "a > b & c > 7", (100, 100, 7)),
    ],
)
def test_a_ratio_of_means_agrees_with_its_linear_form(ratio, linear, values, df):
    estimates = means(*values, df=df)
    # A Cauchy prior at 14 units from 0 still gives the other sign 2%.
    np.testing.assert_allclose(factors(estimates, ratio), factors(estimates, linear), rtol=0.1)


def test_the_centre_by_hand():
    # The prior's SD is 10, so the point (20, 20) of the boundary is z = 8**0.5 units from 0.
    centre = 20 * (1 - 1 / 8)
    gap_and_b = stats.multivariate_normal([0, centre], [[200, -100], [-100, 100]])
    negative = gap_and_b.cdf([0, 0])
    expected = negative + (0.5 - stats.norm.cdf(-centre / 10) + negative)
    test = means(21, 19, se=1, nobs=100).bayes_order_test("a/b > 1")
    assert test.complexity["H1"] == pytest.approx(expected, rel=1e-3)
    assert test.depends_on_scale


@given(st.floats(0.1, 300), st.floats(0.5, 2), st.integers(-6, 6))
def test_wording_and_units_change_nothing(b, ratio, power):
    estimates, unit = means(b * ratio, b, se=2), 10.0**power
    logs = estimates.bayes_order_test("a/b > 1.1").log_complexity["H1"]
    rescaled = ht.Estimates({"a": b * ratio * unit, "b": b}, se=[2 * unit, 2], nobs=200)
    for other in (
        estimates.bayes_order_test("a > 1.1*b > 0 or a < 1.1*b < 0"),
        rescaled.bayes_order_test(f"a/b > {1.1 * unit:g}"),
    ):
        assert other.log_complexity["H1"] == pytest.approx(logs, abs=1e-4)


def test_the_complement_of_two_ratios_is_the_range_between():
    estimates = means(104, 100)
    between = estimates.bayes_order_test("0.8 < a/b < 1.25").complexity["H1"]
    test = estimates.bayes_order_test("a/b < 0.8; a/b > 1.25")
    assert test.complexity["Hc"] == pytest.approx(between, rel=1e-4)


def test_two_ratios_have_one_prior_when_stated_negated_or_left_over():
    estimates, both = means(1001, 1000, 999, 1000), "abs(a/b - 1) < 0.005 & abs(c/d - 1) < 0.005"
    stated = estimates.bayes_order_test(both).complexity["H1"]
    negated = estimates.bayes_order_test(f"not ({both})").complexity["Hc"]
    left = estimates.bayes_order_test(both.replace("<", ">").replace("&", ";")).complexity["Hc"]
    assert [negated, left] == pytest.approx([stated] * 2, rel=0.02)


@pytest.mark.parametrize(
    "text",
    ["a*b > 0", "(a > b & a > -b) or (a < b & a < -b)", "a > b > c or c > b > a", "c/b > 20"],
)
def test_orders_signs_and_ratios_near_the_origin_keep_their_centre(text):
    estimates = means(300, 0.2, 3)
    assert not estimates.bayes_order_test(text).prior.centres.any()


@pytest.mark.parametrize("width", [1e-4, 1e-8])
def test_a_thin_range_has_the_density_of_its_ratio(width):
    estimates = means(100, 100)
    thin = estimates.bayes_order_test(f"1 < a/b < {1 + width!r}", rtol=0.01).bf_unconstrained["H1"]
    assert thin == pytest.approx(200**0.5, rel=0.02)


def test_each_fit_of_a_batch_has_its_own_centre():
    fits = [means(1.1, 1), means(100, 100), means(-250, -300), means(130, 100)]
    frame = ht.tabulate(fits, "0.8 < a/b < 1.25").summary_frame().xs("H1", level=1)
    alone = [each.bayes_order_test("0.8 < a/b < 1.25").complexity["H1"] for each in fits]
    np.testing.assert_allclose(frame.complexity, alone, rtol=1e-4)
