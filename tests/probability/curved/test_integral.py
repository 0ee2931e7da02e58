"""Curved regions against quadrature, and against the polyhedra that they can disguise."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.geometry import Form, curves, mapped
from statsmodels_hyptest.probability import Distribution, engine, has_curves, integrate
from tests.probability.curved.quadrature import QUICK, SLOW


@pytest.mark.parametrize("name", QUICK)
def test_agrees_with_quadrature_and_reaches_rtol(mass, name):
    case = QUICK[name]
    found = mass(case.text, case.loc, case.scale, case.df, rtol=0.01)
    assert abs(found.log - case.log_mass()) < 4 * found.error
    assert found.error + found.complement_error <= 0.01


@pytest.mark.parametrize("name", ["thin band", "band or tail", "order of 10 norms"])
def test_the_error_is_honest_where_a_mixture_cannot_cover_the_region(mass, monkeypatch, name):
    monkeypatch.setattr(engine, "MOST_WORK", 2e5)
    case = SLOW[name]
    found = mass(case.text, case.loc, case.scale, case.df)
    assert abs(found.log - case.log_mass()) < 3 * found.error < np.inf


@pytest.mark.parametrize("name", ["thin band, far", "thin band, 1e-10"])
def test_no_stretch_of_a_thin_band_is_missed(region, name):
    case = SLOW[name]
    batch = Distribution(np.tile(case.loc, (8, 1)) * 1.0, np.tile(np.eye(2), (8, 1, 1)))
    found = integrate(region(case.text, 2), batch, rtol=0.01, rng=np.random.default_rng(0))
    np.testing.assert_array_less(np.abs(found.log - case.log_mass()), 4 * found.error)


def test_a_tiny_complement_keeps_its_digits(mass):
    found = mass("x0*x1 > 1", [30, 30], rtol=0.01)
    truth = QUICK["paths with z = 30"].log_mass()
    assert abs(found.log_complement - truth) < 4 * found.complement_error <= 0.04


def test_each_member_of_a_batch_takes_its_own_side(region):
    locs = np.array([[4.0, 4.0], [0.0, 0.0], [4.0, -4.0]])
    batch = Distribution(locs, np.tile(np.eye(2), (3, 1, 1)))
    found = integrate(region("x0*x1 > 1e-9", 2), batch, rtol=0.01, rng=np.random.default_rng(0))
    exact = integrate(region("x0*x1 > 0", 2), batch, rtol=0.01, rng=np.random.default_rng(0))
    np.testing.assert_allclose(found.log, exact.log, atol=0.04)
    np.testing.assert_allclose(found.log_complement, exact.log_complement, atol=0.04)


def test_a_region_without_points_is_unknown_and_not_zero(mass):
    assert mass("x0**2 + x1**2 + 1 < 2*x0*x1", [0, 0]).error == np.inf


@pytest.mark.parametrize(
    "text",
    [
        "a**2 + b**2 < 2*a*b",
        "exp(a) > 1 + a",
        "sqrt(a**2 + b**2) < abs(a) + abs(b)",
        "(a**2 + b**2)*(a**2 + 1) > a**2",
    ],
)
def test_sides_that_only_touch_give_no_bayes_factor(text):
    estimates = ht.Estimates({"a": 1, "b": 0.5}, se=[0.1, 0.1], nobs=100, df_resid=50)
    with pytest.warns(ht.AccuracyWarning, match="has no Bayes factor"):
        assert np.isnan(estimates.bayes_order_test(text).bf_complement["H1"])


NAME = st.sampled_from([f"x{i}" for i in range(4)])
TERM = NAME | NAME.map("abs({})".format) | st.sampled_from(["0.5", "x0 + x1"])
CHAIN = st.lists(TERM, min_size=2, max_size=4, unique=True).map(" > ".join)
TEXT = CHAIN | st.builds("{} {} {}".format, CHAIN, st.sampled_from(["&", "or", "& not"]), CHAIN)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(TEXT, st.integers(0, 99), st.sampled_from([None, 1, 30]))
def test_bending_every_comparison_changes_no_mass(region, text, seed, df):
    try:
        flat = region(text, 4)
    except ht.HypothesisError:
        assume(False)
    bent = mapped(flat, lambda form: curves.total([form, curves.product([form] * 3)]))
    assert has_curves(bent)
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(1, 4, 8)) / 3
    distribution = Distribution(3 * rng.normal(size=(1, 4)), root @ root.transpose(0, 2, 1), df)
    expected, found = (integrate(each, distribution, rtol=0.02, rng=rng) for each in (flat, bent))
    for log in (0, 2):
        error = np.hypot(found[log + 1], expected[log + 1])
        assert abs(found[log] - expected[log]) <= 4.5 * error + 1e-12


@pytest.mark.parametrize("df", [None, 7])
@pytest.mark.parametrize("against", ["size", "abs", "number"])
def test_a_size_of_sixty_coefficients_reaches_rtol_far_out(against, df):
    axes = [Form(((at, 1.0),)) for at in range(64)]
    other, truth = {
        "size": (curves.norm(axes[60:]).scaled(0.5), stats.f(60, 4).logcdf(1 / 60)),
        "abs": (curves.norm(axes[63:]), stats.f(60, 1).logcdf(1 / 60)),
        "number": (Form(constant=3.0), stats.f(60, df or 1e9).logcdf(9 / 60)),
    }[against]
    smaller = curves.total([other, curves.norm(axes[:60]).scaled(-1.0)])
    standard = Distribution(np.zeros((1, 64)), np.eye(64)[None], df)
    found = integrate(smaller, standard, rtol=0.04, rng=np.random.default_rng(0))
    assert abs(found.log[0] - truth) < 4 * found.error[0] <= 0.16
