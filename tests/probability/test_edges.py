"""Numbers at the limits of a float, and regions at the limits of the work allowed."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import statsmodels_hyptest as ht
from statsmodels_hyptest.geometry import Form
from statsmodels_hyptest.probability import Distribution, condition, count, plans
from statsmodels_hyptest.probability.polyhedra import mixture
from statsmodels_hyptest.probability.work import Work


@pytest.mark.parametrize("variance", [5e15, 1e40])
def test_an_equality_with_a_vague_coefficient(variance):
    estimates = ht.Estimates({"a": 1, "b": 0, "c": 0}, [1, variance, 1], nobs=100)
    test = ht.bayes_order_test(estimates, "a = b > c; a = b = c")
    # Only the width of b's density is left of it, which is sqrt(100) times larger in the prior.
    expected = [10 * special.ndtr(0.5**0.5) / 0.5, 100 * np.exp(-0.25)]
    assert test.bf_unconstrained.iloc[:2].to_numpy() == pytest.approx(expected)


@given(st.lists(st.lists(st.floats(-30, 30), min_size=4, max_size=4), min_size=1, max_size=3))
def test_equal_coefficients_have_the_precision_weighted_mean_at_any_scales(powers):
    variance = 10.0 ** np.array(powers)
    loc = np.sqrt(variance) * [1, 2, 3, 4]
    equalities = [Form(((i, 1.0), (i + 1, -1.0))) for i in range(3)]
    _, given_ = condition(Distribution(loc, variance[:, None] * np.eye(4)), equalities)
    pooled = 1 / (1 / variance).sum(axis=1, keepdims=True)
    assert given_.loc / (loc / variance * pooled).sum(axis=1, keepdims=True) == pytest.approx(1)
    assert given_.scale / pooled[:, :, None] == pytest.approx(1)


@pytest.mark.parametrize("df", [1e7, 9e9, 1e12, 1e15, 1e300])
def test_huge_degrees_of_freedom_give_the_normal_answer(df):
    def fits(**options):
        estimates = ht.Estimates({"a": 1, "b": 0.5, "c": 0.2}, [1, 1, 1], nobs=100, **options)
        return ht.bayes_order_test(estimates, "a > b > c > 0; a = b = c; a = b > c > 0").fit

    assert fits(df_resid=df).to_numpy() == pytest.approx(fits().to_numpy(), rel=0.01)
    assert fits(df_resid=df)["H1"] == pytest.approx(0.0867, rel=0.01)


def nested(depth):
    return functools.reduce("abs({} - x{})".format, range(1, depth + 1), "x0")


@pytest.mark.parametrize("depth", [13, 30, 49])
def test_deeply_nested_sizes_agree_with_a_count_within_the_bound(mass, region, monkeypatch, depth):
    charged, charge = [], Work.charge
    monkeypatch.setattr(Work, "charge", lambda *args: charged.append(args[1]) or charge(*args))
    text, loc = f"{nested(depth)} > 4", 0.01 * np.arange(depth + 1)
    found = mass(text, loc, rtol=0.02)
    distribution = Distribution(loc[None], np.eye(depth + 1)[None])
    rng = np.random.default_rng(1)
    (counted,) = count([region(text, depth + 1)], distribution, draws=50_000, rng=rng)
    assert found.error <= 0.02
    assert abs(found.log - counted.log[0]) < 4 * np.hypot(found.error, counted.error[0])
    assert sum(charged) < plans.SEARCH_WORK


def test_nested_sizes_too_rare_to_count_get_no_number(mass, monkeypatch):
    monkeypatch.setattr(plans, "SEARCH_WORK", 1e4)
    assert mass(f"{nested(30)} < 1e-12", np.zeros(31)).error == np.inf


@pytest.mark.parametrize("is_sampled", [False, True], ids=["listed", "sampled"])
def test_a_heavy_cell_that_does_not_settle_leaves_the_error_unknown(mass, monkeypatch, is_sampled):
    fit_rows = mixture.fit_rows

    def failing(rows, frame, work, sites, *options):
        fitted = fit_rows(rows, frame, work, sites, *options)
        # Only sampled patterns start from the sites of other cells.
        if (sites is not None) == is_sampled:
            fitted.gaussians.log_mass[0], fitted.failed[0] = 0.0, True
        return fitted

    monkeypatch.setattr(mixture, "fit_rows", failing)
    k = 16 if is_sampled else 4
    text = "absolute " + " > ".join(f"x{i}" for i in range(k))
    assert mass(text, np.zeros(k), rtol=0.05).error == np.inf


def test_planning_that_overruns_the_work_gives_no_number(mass, monkeypatch):
    monkeypatch.setattr(plans, "SEARCH_WORK", 0.0)
    monkeypatch.setattr(plans, "OVERDRAFT", 100.0)
    sizes = [f"abs(x{i})" for i in range(14)]
    text = f"{' > '.join(sizes)} or {' < '.join(sizes)}"
    assert mass(text, np.zeros(14)).error == np.inf
