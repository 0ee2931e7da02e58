"""Transforms in a formula of linearmodels, of which the fit keeps only names and columns."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from linearmodels import IV2SLS
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht


@pytest.fixture
def data(trial):
    return trial.assign(u=np.random.default_rng(0).uniform(1, 9, len(trial)))


def fitted(rhs, data):
    return IV2SLS.from_formula(f"y ~ 1 + {rhs}", data).fit(cov_type="unadjusted", debiased=True)


@pytest.mark.parametrize(
    "rhs",
    [
        "dose*np.log(u)",
        "dose*np.log1p(2*u) + np.sqrt(u)",
        "dose*np.exp((3 - u) / 10)",
        "dose*I(1 / (u + 1))",
        "dose + np.log10(u) + I(np.log10(u)**2)",
        "dose + u + I((u - 5)**2)",
        "dose*u + x + I(x / u)",
        "dose + x + x:u",
    ],
)
def test_means_and_slopes_are_those_of_statsmodels(rhs, data):
    fits = fitted(rhs, data), smf.ols(f"y ~ {rhs}", data).fit()
    for call in (
        lambda res: ht.means(res, "dose"),
        lambda res: ht.means(res, "dose", {"u": [2, 7]}),
        lambda res: ht.slopes(res, "u", "dose"),
    ):
        found, expected = map(call, fits)
        assert_allclose(found.params, expected.params, rtol=1e-6)
        assert_allclose(found.cov, expected.cov, rtol=1e-6, atol=1e-12)


def test_an_input_of_any_range_is_recovered(data):
    data["u"] = 10**data.u
    found, expected = fitted("dose*np.log(u)", data), smf.ols("y ~ dose*np.log(u)", data).fit()
    assert_allclose(ht.means(found, "dose").params, ht.means(expected, "dose").params)


def test_the_square_of_a_transform_is_a_variable_of_its_own(data):
    rhs = "u + I((u - 5)**2) + x"
    fits = fitted(rhs, data), smf.ols(f"y ~ {rhs}", data).fit()
    assert_allclose(*(ht.rank(res, rtol=0.2).sizes for res in fits))


def test_a_recipe_that_is_lost_is_held_whole_and_the_header_says_so(data):
    res = fitted("dose + bs(u, df=4)", data)
    assert "bs(u, df=4) = its mean" in " ".join(str(ht.means(res, "dose").summary()).split())
    with pytest.raises(ht.ModelError, match="does not keep the formula's recipe"):
        ht.slopes(res, "u")


def test_advice_is_only_what_can_help(data):
    for by in ("dose", "arm"):
        with pytest.raises(ht.ModelError, match=r"Refit with C\(dose\)"):
            ht.means(fitted("C(dose, contr.sum) + arm", data), by)
    with pytest.raises(ht.HypothesisError, match="no order to follow") as refusal:
        ht.means(fitted("dose", data), "dose").bayes_order_test("increasing(dose)")
    assert "Categorical" not in str(refusal.value)
