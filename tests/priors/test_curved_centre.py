"""Where the prior of a row with a curved boundary is centred, and the verdicts that follow."""

import pickle

import numpy as np
import pytest

import statsmodels_hyptest as ht

# With 100 observations, the prior's scale is 1.
SE, NOBS = 0.1, 100


def evidence(text, params, df_resid=None, units=1.0, **options):
    names = "abcd"[: len(params)]
    values = dict(zip(names, np.multiply(params, units), strict=True))
    se = SE * np.ones(len(params)) * units
    estimates = ht.Estimates(values, se**2, nobs=NOBS, df_resid=df_resid)
    return ht.bayes_order_test(estimates, text, **{"rtol": 0.03} | options)


@pytest.mark.parametrize("df_resid", [None, 97])
@pytest.mark.parametrize(
    ("text", "on_boundary"),
    [
        ("a*b > c", [0.5, 0.6, 0.3]),
        ("a*b > 0.1", [0.2, 0.5]),
        ("a*b > 0.5", [1, 0.5]),
        ("a*b > 1e4", [20, 500]),
        ("a*b < -30", [-5, 6]),
        ("exp(a) + exp(b) > 200", [np.log(150), np.log(50)]),
        ("a**2 + b**2 > 100", [6, 8]),
        ("a/b - c/d > 0.2", [120, 100, 50, 50]),
        ("a*b > 25 & a > 0 & b > 0", [5, 5]),
        ("a*b > c > 50", [10, 6, 60]),
    ],
)
def test_an_estimate_on_the_boundary_is_no_strong_evidence(text, on_boundary, df_resid):
    assert 0.1 < evidence(text, on_boundary, df_resid).bf_complement["H1"] < 10


@pytest.mark.parametrize("text", ["a*b > c", "abs(a*b) > abs(b*c)*abs(a)", "a*b > 0.1"])
def test_a_boundary_through_or_near_zero_leaves_the_centre_there(text):
    assert not evidence(text, [0.9, 0.7, 0.3]).prior.centres.any()


def test_a_far_boundary_draws_the_centre_to_its_nearest_point_whatever_the_seed_or_units():
    for seed, units in enumerate([np.ones(2), np.array([1e3, 1e-3])]):
        centre = evidence("a*b > 25", [4, 7], units=units, rng=seed).prior.centres[0, 0]
        np.testing.assert_allclose(np.abs(centre / units), 5 * (1 - 1 / 50), rtol=1e-4)


def test_with_an_equality_the_centre_stays_on_it():
    test = evidence("a*b > 25 & a - c = 1", [5, 5, 4])
    a, b, c = test.prior.centres[0, 0]
    assert a - c == pytest.approx(1)
    assert 20 < a * b < 25


def test_strong_mediation_has_a_known_bayes_factor_and_survives_pickling():
    test = pickle.loads(pickle.dumps(evidence("a*b > c", [3, 3, 0.1])))
    assert test.log_bf_complement["H1"] > 350
    assert "n/a" not in str(test.summary())


@pytest.mark.parametrize("prior", ["bain", "diffuse"])
def test_other_priors_find_products_that_are_alike_equally_complex(prior):
    test = evidence("abs(a*b) > abs(c*d)", [0.5, 0.4, 0.3, 0.2], prior=prior)
    assert test.complexity["H1"] == pytest.approx(0.5, abs=0.02)
