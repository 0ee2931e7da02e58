"""Results of other libraries and of unusual classes run, or are told the route that works."""

import importlib

import lifelines
import linearmodels as lm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from statsmodels.sandbox.regression.gmm import IVGMM
from statsmodels.sandbox.regression.penalized import TheilGLS
from statsmodels.stats.anova import AnovaRM

import statsmodels_hyptest as ht
from statsmodels_hyptest.models.adapters.table import ADAPTERS
from statsmodels_hyptest.models.fit import unchecked
from tests.reading import read_estimates


def design(d):
    return sm.add_constant(d[["a", "b"]])


def survival(fitter, d, **options):
    return fitter.fit(d[["time", "event", "a", "b"]], "time", "event", **options)


def test_every_class_in_the_table_exists():
    for name in ADAPTERS:
        module, _, cls = name.rpartition(".")
        found = getattr(importlib.import_module(module), cls, None)
        assert found.__module__ == module if found else cls == "MultivariateLS"  # new in 0.15


def test_a_lifelines_cox_fit_is_that_of_statsmodels(data):
    res = smf.phreg("time ~ a + b", data, status=data.event).fit()
    ours, theirs = (
        ht.bayes_order_test(fit, "a > b; b = 0").bf_unconstrained
        for fit in (survival(lifelines.CoxPHFitter(), data), res)
    )
    assert_allclose(ours, theirs, rtol=1e-3)


def test_other_lifelines_regressions(data):
    aft = survival(lifelines.WeibullAFTFitter(), data)
    estimates = read_estimates(aft)
    assert estimates.names == ("a", "b", "Intercept[lambda_]", "Intercept[rho_]")
    assert (estimates.nobs, estimates.scale) == (data.event.sum(), "log time")
    expected = aft.summary.p["lambda_", "a"] / 2
    assert ht.bayes_order_test(aft, "a > 0").fit["H1"] == pytest.approx(expected)
    varying = lifelines.CoxTimeVaryingFitter().fit(
        data[["time", "event", "a"]].assign(start=0), "event", "start", "time"
    )
    assert ht.bayes_order_test(varying, "a < 0").fit["H1"] == pytest.approx(
        varying.summary.p["a"] / 2
    )


def manova(d):
    return sm.MANOVA.from_formula("y + z ~ a", d)


ROUTES = {
    "robust lifelines": (lambda d: survival(lifelines.CoxPHFitter(), d, robust=True), "PHReg"),
    "penalised lifelines": (lambda d: survival(lifelines.CoxPHFitter(penalizer=1), d), "penalised"),
    "collinear lifelines": (
        lambda d: survival(lifelines.WeibullAFTFitter(), d.assign(b=2 * d.a)),
        "redundant",
    ),
    "unfitted lifelines": (lambda d: lifelines.CoxPHFitter(), r"Call its fit\(\)"),
    "Kaplan-Meier": (lambda d: lifelines.KaplanMeierFitter().fit(d.time), "Use CoxPHFitter"),
    "scikit-learn": (lambda d: LogisticRegression().fit(d[["a"]], d.event), "sm.Logit"),
    "MANOVA": (manova, "joint"),
    "MANOVA's tests": (lambda d: manova(d).mv_test(), "joint"),
    "AnovaRM": (lambda d: AnovaRM(d, "y", "id", ["t"]).fit(), "mixedlm"),
    "several responses": (lambda d: sm.OLS(d[["y", "z"]], design(d)).fit(), "joint"),
    "Theil": (lambda d: TheilGLS(d.y, design(d), np.eye(3)[1:]).fit(10.0), "penalised"),
    "factors by EM": (
        lambda d: sm.tsa.DynamicFactorMQ(d[["y", "z", "share"]].to_numpy()).fit(maxiter=2, disp=0),
        "no covariance",
    ),
}


@pytest.mark.parametrize("name", ROUTES)
def test_the_refusal_names_a_route(data, name):
    fit, route = ROUTES[name]
    with pytest.raises(ht.ModelError, match=route):
        ht.bayes_order_test(fit(data), "a > 0")


def test_the_sandbox_gmm(data):
    instruments = sm.add_constant(data[["a", "instrument", "z"]])
    res = IVGMM(data.y, design(data), instruments).fit(optim_args={"disp": 0})
    assert ht.bayes_order_test(res, "a < 0").fit["H1"] == pytest.approx(res.pvalues[1] / 2)


def test_a_cox_fit_that_lost_its_data(data):
    res = smf.phreg("time ~ a + b", data, status=data.event).fit()
    expected = ht.bayes_order_test(res, "a = 0").bf_unconstrained["H1"]
    try:
        res.remove_data()
    except AttributeError:  # statsmodels fails halfway
        res.model.endog = res.model.exog = None
    assert ht.bayes_order_test(res, "a = 0").bf_unconstrained["H1"] == expected


class OLS:
    """A user's class that has only the name in common with that of statsmodels."""

    params = pd.Series({"a": 1.0})
    nobs, df_resid = 8, 7
    cov = np.ones((1, 1))


def test_a_namesake_is_read_as_any_other_class():
    assert ht.bayes_order_test(OLS(), "a > 0").fit["H1"] == pytest.approx(stats.t.cdf(1, 7))


def test_one_sided_p_values_are_not_taken_for_normal_ones():
    res = OLS()
    res.pvalues = stats.t.sf([1.0], 7)
    with pytest.raises(ht.ModelError, match="use_t"):
        ht.bayes_order_test(res, "a > 0")
    res.use_t = True
    assert ht.bayes_order_test(res, "a < 0").fit["H1"] == pytest.approx(res.pvalues[0])


def test_bounded_parameters_are_found_by_position(data):
    exog = data[["a", "b"]].set_axis(["damping", "sigma2_of_b"], axis=1)
    estimates = read_estimates(
        sm.tsa.SARIMAX(data.y, exog, order=(2, 0, 1)).fit(disp=0, maxiter=500)
    )
    assert list(estimates.refused) == ["sigma2"]


@pytest.mark.parametrize(
    ("model", "refused"),
    [
        (
            lambda d: sm.tsa.DynamicFactor(d[["y", "z"]], 1, 1, error_cov_type="unstructured"),
            ["cov.chol[1,1]", "cov.chol[2,1]", "cov.chol[2,2]"],
        ),
        (lambda d: sm.tsa.VARMAX(d[["y", "z"]]), ["sqrt.var.y", "sqrt.cov.y.z", "sqrt.var.z"]),
        (
            lambda d: sm.tsa.UnobservedComponents(d.y, "dconstant", cycle=True, damped_cycle=True),
            ["sigma2.irregular", "frequency.cycle", "damping.cycle"],
        ),
        (lambda d: sm.tsa.MarkovRegression(d.y, 2), ["p[0->0]", "p[1->0]", "sigma2"]),
        (lambda d: sm.tsa.ETSModel(d.y, trend="add"), ["smoothing_level", "smoothing_trend"]),
    ],
)
def test_the_bounded_parameters_of_time_series_models(data, model, refused):
    model = model(data)
    res = model.smooth(model.start_params)
    assert list(unchecked(res).refused) == refused


@pytest.mark.parametrize("spelling", ["fixed scale", "fixed_scale"])
def test_a_saturated_fit_with_known_variances(data, spelling):
    res = smf.wls("y ~ a", data[:2], weights=[1, 4]).fit(cov_type=spelling)
    assert res.bayes_order_test("a > 0").fit["H1"] == pytest.approx(
        stats.norm.cdf(res.tvalues["a"])
    )


def test_columns_of_linearmodels_with_several_levels(data):
    columns = pd.MultiIndex.from_tuples([("a", "x"), ("b", "x")])
    res = lm.IV2SLS(data.y, data[["a", "b"]].set_axis(columns, axis=1), None, None).fit()
    assert ht.bayes_order_test(res, "a_x < 0").fit["H1"] == pytest.approx(
        stats.norm.sf(res.tstats.iloc[0])
    )


@pytest.mark.parametrize("absorbing", [False, True])
def test_standardizing_least_squares_from_linearmodels(data, absorbing):
    if absorbing:
        res = lm.AbsorbingLS(data.y, data[["a", "b"]], absorb=data[["g"]].astype("category")).fit()
    else:
        res = lm.IV2SLS(data.y, design(data), None, None).fit()
    estimates = read_estimates(res, standardize=True)
    expected = res.params[["a", "b"]] * data[["a", "b"]].std() / data.y.std()
    assert_allclose(estimates.params, expected)
