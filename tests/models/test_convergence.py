"""A fit is judged by the step that remains, whatever its optimizer reports."""

import pickle

import linearmodels as lm
import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.genmod.qif import QIF, QIFAutoregressive

import statsmodels_hyptest as ht
from tests.benchmarks import fits
from tests.models.outcomes import assert_right_or_refused
from tests.reading import read_estimates

POISSON = sm.families.Poisson


def fit_of(res, text, **options):
    return ht.bayes_order_test(res, text, **options).fit["H1"]


def test_a_logit_that_stalled_at_zero_and_its_remedy():
    anes = sm.datasets.anes96.load_pandas().data
    model = smf.logit("vote ~ educ + I(income*3000)", anes)
    with pytest.raises(ht.ModelError, match=r"not converge.*method='newton'"):
        fit_of(model.fit(method="lbfgs", disp=0), "educ > 0")
    assert fit_of(model.fit(method="newton", disp=0), "educ > 0") == pytest.approx(0.671, abs=1e-3)


@pytest.mark.parametrize(("off", "runs"), [(0.01, True), (0.09, True), (0.11, False), (3, False)])
def test_the_limit_is_a_tenth_of_a_standard_error(data, off, runs):
    model = smf.logit("event ~ a + b", data)
    best = model.fit(disp=0)
    start = best.params + off * best.cov_params()["a"] / best.bse["a"]
    res = model.fit(start, method="bfgs", maxiter=0, disp=0)
    assert not res.converged
    if runs:
        assert fit_of(res, "a > 0") == pytest.approx(stats.norm.cdf(res.tvalues["a"]))
    else:
        with pytest.raises(ht.ModelError, match="not converge"):
            fit_of(res, "a > 0")


def test_only_the_directions_that_a_hypothesis_uses_count(data):
    model = smf.logit("event ~ a + b", data)
    best = model.fit(disp=0)
    res = model.fit(best.params + [0, 0, 0.5] * best.bse, method="bfgs", maxiter=0, disp=0)
    assert fit_of(res, "a > 0") == pytest.approx(fit_of(best, "a > 0"), abs=1e-3)
    with pytest.raises(ht.ModelError, match=r"on 'b' cannot be tested.*not converge"):
        fit_of(res, "b > 0")


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("Logit", (1e-6, 1e4)),
        ("GLM gamma", (1e9,)),
        ("RLM", (1e-6, 1e9)),
        ("QuantReg", (1e-6,)),
        ("OrderedModel", (1e-3,)),
        ("ConditionalPoisson", (1e4,)),
        ("MixedLM", (1e6,)),
        ("ARIMA", (1e-6, 1e4)),
        ("ARIMA, differenced", (1e4,)),
    ],
)
def test_a_rescaled_fit_is_right_or_refused(name, units):
    methods = (None, "bfgs", "lbfgs") if name == "Logit" else (None,)
    well_scaled, *others = (error for _, error in fits.rescaled(name, 1, units, methods))
    assert well_scaled < fits.TOLERANCE
    assert not (np.array(others) > fits.TOLERANCE).any()


def test_a_collapsed_covariance_and_its_remedy():
    macro = sm.datasets.macrodata.load_pandas().data

    def fit(unit):
        model = sm.tsa.ARIMA(macro.realgdp * unit, macro[["unemp", "tbilrate"]], order=(1, 1, 0))
        return model.fit(method_kwargs={"maxiter": 500})

    with pytest.raises(ht.ModelError, match="Rescale"):
        fit_of(fit(1e9), "tbilrate > 0")
    assert fit_of(fit(1 / macro.realgdp.diff().std()), "tbilrate > 0") == pytest.approx(
        0.754, abs=0.02
    )


def test_a_series_near_a_unit_root_whose_scores_overstate_the_step():
    res = sm.tsa.ARIMA(sm.datasets.macrodata.load_pandas().data.cpi, order=(1, 0, 0)).fit()
    expected = stats.norm.cdf((res.params["ar.L1"] - 0.999) / res.bse["ar.L1"])
    assert fit_of(res, "ar.L1 > 0.999") == pytest.approx(expected)


def test_measuring_leaves_a_state_space_fit_as_it_was(data):
    res = sm.tsa.SARIMAX(data.y.cumsum(), data[["a"]], order=(1, 1, 0)).fit(disp=0)
    before = res.model.ssm.loglike(), res.model.loglike(res.params), res.forecast(exog=[1]).iloc[0]
    read_estimates(res)
    after = res.model.ssm.loglike(), res.model.loglike(res.params), res.forecast(exog=[1]).iloc[0]
    assert after == before


def test_an_arima_by_another_estimator_is_not_held_to_the_likelihood(data):
    res = sm.tsa.ARIMA(data.y[:40], order=(1, 0, 1), trend="n").fit(method="hannan_rissanen")
    assert fit_of(res, "ar.L1 > 0") == pytest.approx(stats.norm.cdf(res.tvalues["ar.L1"]))


@pytest.mark.parametrize("method", ["nb1", "nb2", "geometric"])
def test_a_negative_binomial_fit_that_was_saved(data, method):
    res = smf.negativebinomial("count ~ a", data, loglike_method=method, exposure=data.w).fit(
        disp=0
    )
    saved = pickle.loads(pickle.dumps(res))
    assert fit_of(saved, "a > 0") == pytest.approx(stats.norm.cdf(res.tvalues["a"]))


def test_quadratic_inference_after_one_iteration(data):
    model = QIF(data.y, sm.add_constant(data[["a", "b"]]), data.id, cov_struct=QIFAutoregressive())
    with pytest.raises(ht.ModelError, match="not converge"):
        fit_of(model.fit(maxiter=1, start_params=np.zeros(3)), "a > b")


def without_group_variance(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(20), 6)
    exog = np.column_stack([np.ones(120), rng.normal(size=120), groups % 2])
    return sm.MixedLM(exog @ [1, 0.2, 0.3] + rng.normal(size=120), exog, groups)


# Flagged unconverged; a Hessian that makes a variance 1.6 times too large; 6 times too small.
@pytest.mark.parametrize("seed", [19, 55, 48])
def test_a_mixed_model_without_group_variance_has_the_errors_of_ols(seed):
    model = without_group_variance(seed)
    estimates, ols = read_estimates(model.fit()), sm.OLS(model.endog, model.exog).fit()
    assert np.sqrt(estimates.cov.diagonal()) == pytest.approx(ols.bse, rel=0.02)
    assert fit_of(estimates, "x1 > 0") == pytest.approx(1 - ols.pvalues[1] / 2, abs=0.01)


@pytest.mark.parametrize(("name", "seed"), [("MixedLM", 13), ("MixedLM, random slope", 23)])
def test_a_mixed_model_that_stalled_gives_the_answer_of_the_finished_fit(name, seed):
    stalled, finished = (
        fits.CASES[name].model(fits.data_of(seed)).fit(**options)
        for options in ({}, {"method": "powell"})
    )
    assert ((stalled.params - finished.params) / finished.bse)[["a", "b"]].abs().max() > 0.2
    assert fit_of(stalled, "a > b") == pytest.approx(fit_of(finished, "a > b"), abs=1e-3)
    assert "finished by" in str(stalled.bayes_order_test("a > b"))
    assert "finished by" not in str(finished.bayes_order_test("a > b"))


def test_a_mixed_model_with_an_infinite_likelihood_and_its_remedy():
    data = fits.data_of(0)
    model = smf.mixedlm("y ~ a + b", data.assign(y=data.b / 3 + data.z), groups="t")
    res = model.fit(method="lbfgs")
    assert res.converged
    assert np.isinf(res.llf)
    with pytest.raises(ht.ModelError, match="method='powell'"):
        fit_of(res, "b = 0")
    assert fit_of(model.fit(method="powell"), "b > 0") > 0.999


@pytest.mark.parametrize("early", [{"maxiter": 2}, {}])
def test_the_remedy_for_a_robust_regression(data, early):
    data["y"] += 50 * (data.index < 30)
    expected = fit_of(smf.rlm("y ~ a", data).fit(), "a > 0")
    model = smf.rlm("I(1e9 * y) ~ a", data)
    with pytest.raises(ht.ModelError, match="conv='coefs'"):
        fit_of(model.fit(**early), "a > 0")
    assert fit_of(model.fit(conv="coefs", maxiter=500), "a > 0") == pytest.approx(
        expected, abs=1e-3
    )


EDITABLE = {
    "OLS": lambda d, x: sm.OLS(d["y"], x),
    "WLS": lambda d, x: sm.WLS(d["y"], x, d["w"]),
    "RLM": lambda d, x: sm.RLM(d["y"], x),
    "QuantReg": lambda d, x: sm.QuantReg(d["y"], x),
    "GLM": lambda d, x: sm.GLM(d["y"], x),
    "Logit": lambda d, x: sm.Logit(d["event"], x),
    "Conditional": lambda d, x: ConditionalLogit(d["event"], x[:, 1:], groups=d["id"]),
    "PHReg": lambda d, x: sm.PHReg(d["time"], x[:, 1:]),
    "GEE": lambda d, x: sm.GEE(d["y"], x, d["id"]),
    "MixedLM": lambda d, x: sm.MixedLM(d["y"], x, d["id"]),
    "AutoReg": lambda d, x: sm.tsa.AutoReg(d["y"], 1, exog=x[:, 1:]),
    "ARIMA": lambda d, x: sm.tsa.ARIMA(d["y"], x[:, 1:]),
    "IV": lambda d, x: lm.IV2SLS(d["y"], x, None, None),
}


@pytest.mark.parametrize("name", EDITABLE)
@pytest.mark.parametrize(("edited", "factor"), [("exog", 10), ("exog", 0.1), ("endog", 3)])
def test_data_edited_after_the_fit_are_refused_or_were_copied(data, name, edited, factor):
    arrays = {column: data[column].to_numpy(copy=True) for column in data}
    exog = np.column_stack([np.ones(200), data.a, data.z])
    res = EDITABLE[name](arrays, exog).fit()
    text = "exog.1 > 10 * exog.2" if name == "IV" else "x1 > 10 * x2"
    expected = fit_of(res, text, standardize=True)
    if edited == "exog":
        exog[:, 2] *= factor
    else:
        arrays["y"] *= factor
    assert_right_or_refused(res, text, expected, "edited", standardize=True)
