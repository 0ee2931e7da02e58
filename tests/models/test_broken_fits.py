import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.regression.rolling import RollingOLS

import statsmodels_hyptest as ht
from statsmodels_hyptest.models import require_testable
from tests.reading import read_estimates

F = "y ~ a + b"
BINOMIAL, POISSON = sm.families.Binomial(), sm.families.Poisson()
BFGS = {"method": "bfgs", "maxiter": 500, "disp": 0}


def design(d, columns=("a", "b")):
    return sm.add_constant(d[list(columns)])


def removed(res, summarize=False):
    if summarize:
        res.summary()
    res.remove_data()
    return res


def awkward(d):
    """Add a sum of columns, calendar years, and a group in which nothing ever happens."""
    none = (d.t == 0).astype(float)
    return d.assign(
        s=d.a + d.b,
        year=2000.0 + d.id,
        exact=1 + 2 * d.a + 2 * d.b,
        none=none,
        event0=d.event * (1 - none),
        count0=d["count"] * (1 - none),
        grade0=d.grade.where(none == 0, "lo"),
        no_top=d.grade.where((none == 0) | (d.grade != "hi"), "mid"),
        unused=pd.Categorical(d.g, ["u", "v", "w", "x"]),
    )


def use_all(res):
    """Test every coefficient at once."""
    estimates = read_estimates(res)
    require_testable(estimates, np.eye(len(estimates.names)))


def quasi_separated(d):
    return smf.glm("event0 ~ a + none", d, family=BINOMIAL).fit()


COLLINEAR = "collinear: the columns 'a', 'b', 's' depend"
SEPARATED = "separated: 'none' can"
BROKEN = {
    "collinear": (lambda d: smf.ols("y ~ z + a + b + s", d).fit(), COLLINEAR),
    "collinear QR": (lambda d: smf.ols(F + " + s", d).fit(method="qr"), COLLINEAR),
    "collinear GLM": (lambda d: smf.glm("count ~ a + b + s", d, family=POISSON).fit(), COLLINEAR),
    "collinear logit": (lambda d: smf.logit("event ~ a + b + s", d).fit(**BFGS), "collinear"),
    "collinear RLM": (lambda d: smf.rlm(F + " + s", d).fit(), COLLINEAR),
    "collinear lags": (lambda d: sm.tsa.AutoReg(d.y, 1, exog=d[["a", "b", "s"]]).fit(), COLLINEAR),
    "collinear, removed": (lambda d: removed(smf.ols(F + " + s", d).fit(), True), "collinear"),
    "more columns than rows": (lambda d: smf.ols(F + " + z", d[:3]).fit(), "no residual degrees"),
    "unused category": (lambda d: smf.ols("y ~ unused", d).fit(), r"unused\[T.x\]' is all zeros"),
    "cubic": (lambda d: smf.ols("y ~ year + I(year**2) + I(year**3)", d).fit(), "badly scaled"),
    "quantile units": (lambda d: smf.quantreg("y ~ a + I(b * 1e9)", d).fit(), "badly scaled"),
    "perfect": (lambda d: smf.ols("exact ~ a + b", d).fit(), "perfect"),
    "perfect HC": (lambda d: smf.ols("exact ~ a + b", d).fit(cov_type="HC3"), "perfect"),
    "perfect GLM": (lambda d: smf.glm("exact ~ a + b", d).fit(), "perfect"),
    "perfect in years": (lambda d: smf.ols("I(id**2) ~ year + I(year**2)", d).fit(), "perfect"),
    "perfect, removed": (lambda d: removed(smf.ols("exact ~ a + b", d).fit(), True), "perfect"),
    "constant response": (lambda d: smf.ols(F, d.assign(y=0.1)).fit(), "perfect"),
    "zero response": (lambda d: smf.ols(F, d.assign(y=0.0)).fit(), "perfect"),
    "no df": (lambda d: smf.ols(F, d[:3]).fit(), "no residual degrees"),
    "NaN": (lambda d: sm.OLS(d.y.where(d.t > 0), design(d)).fit(), "response has missing"),
    "removed": (lambda d: removed(smf.ols(F, d).fit()), "remove_data"),
    "lasso": (lambda d: smf.ols(F, d).fit_regularized(alpha=0.1), "penalised"),
    "ridge": (lambda d: smf.ols(F, d).fit_regularized(alpha=0.1, L1_wt=0), "penalised"),
    "refit": (lambda d: smf.ols(F, d).fit_regularized(alpha=0.01, refit=True), "penalised"),
    "L1": (lambda d: smf.logit("event ~ a", d).fit_regularized(alpha=1, disp=0), "penalised"),
    "GEE penalty": (lambda d: smf.gee(F, "id", d).fit_regularized(0.01), "penalised"),
    "GAM": (
        lambda d: sm.GLMGam(d.y, design(d), sm.gam.BSplines(d.z, [5], [3]), alpha=1.0).fit(),
        "penalised",
    ),
    "rolling": (lambda d: RollingOLS(d.y, design(d), 50).fit(), "rolling"),
    "no covariance": (lambda d: sm.tsa.ExponentialSmoothing(d.y).fit(), "no covariance"),
    "NaN covariance": (lambda d: sm.tsa.ARIMA(d.y).fit(cov_type="none"), "NaN or negative"),
    "not fitted": (lambda d: smf.ols(F, d), r"Call its fit\(\)"),
    "early logit": (
        lambda d: smf.logit("event ~ a", d).fit([2, 0], maxiter=1, disp=0),
        "not converge",
    ),
    "early GLM": (lambda d: smf.glm("count ~ a", d, family=POISSON).fit(maxiter=1), "not converge"),
    "early RLM": (lambda d: smf.rlm("count ~ a", d).fit(maxiter=2), "not converge"),
    "early quantile": (lambda d: smf.quantreg(F, d).fit(max_iter=2), "not converge"),
    "early Cox": (lambda d: smf.phreg("time ~ a", d).fit(method="nm", maxiter=2), "not converge"),
    "early SARIMAX": (
        lambda d: sm.tsa.SARIMAX(d.y).fit([0.8, 1], maxiter=1, disp=0),
        "not converge",
    ),
    "separated": (lambda d: sm.Logit(1 * (d.a > 1), design(d)).fit(**BFGS), "separated"),
    "quasi-separated": (lambda d: smf.logit("event0 ~ a + none", d).fit(**BFGS), SEPARATED),
    "quasi probit": (lambda d: smf.probit("event0 ~ a + none", d).fit(**BFGS), SEPARATED),
    "quasi GLM": (quasi_separated, SEPARATED),
    "quasi, robust": (
        lambda d: smf.glm("event0 ~ a + none", d, family=BINOMIAL).fit(cov_type="HC0"),
        SEPARATED,
    ),
    "quasi GEE": (
        lambda d: smf.gee("event0 ~ a + none", "id", d, family=BINOMIAL).fit(),
        SEPARATED,
    ),
    "only zeros": (lambda d: smf.glm("count0 ~ a + none", d, family=POISSON).fit(), SEPARATED),
    "only zeros NB": (lambda d: smf.negativebinomial("count0 ~ none", d).fit(**BFGS), "separat"),
    "empty cell": (
        lambda d: sm.MNLogit(d.no_top, design(d, ["a", "none"])).fit(**BFGS),
        r"separated: 'none\[hi\]' can",
    ),
    "ordinal": (lambda d: OrderedModel(d.grade0, d[["a", "none"]]).fit(**BFGS), SEPARATED),
    "no events": (lambda d: smf.phreg("time ~ a + none", d, status=d.event0).fit(), "separated"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_fits_are_refused_with_the_cause(data, name):
    fit, cause = BROKEN[name]
    res = fit(awkward(data))
    with pytest.raises(ht.ModelError, match=cause):
        use_all(res)


@given(st.integers(0, 10**6))
def test_the_dummy_trap_is_found_however_rounding_falls(seed):
    rng = np.random.default_rng(seed)
    exog = np.column_stack([np.ones(2000), np.eye(4)[rng.integers(0, 4, 2000)], rng.random(2000)])
    with pytest.raises(ht.ModelError, match="'const', 'x1', 'x2', 'x3', 'x4' depend"):
        use_all(sm.OLS(rng.normal(size=2000), exog).fit())


@given(st.integers(0, 10**6), st.sampled_from(["IRLS", "bfgs"]))
def test_a_logit_is_refused_exactly_when_its_outcomes_do_not_overlap(seed, method):
    rng = np.random.default_rng(seed)
    x = rng.integers(-3, 4, 14).astype(float)
    y = np.append([False, True], x[2:] + rng.logistic(size=12) / 2 > 0)
    res = sm.GLM(y * 1.0, sm.add_constant(x), family=BINOMIAL).fit(method=method)
    if x[y].min() < x[~y].max() and x[~y].min() < x[y].max():
        assert read_estimates(res).params == pytest.approx(res.params)
    else:
        with pytest.raises(ht.ModelError, match="separated"):
            use_all(res)


def test_one_separated_row_among_many(data):
    data = data.sample(5000, replace=True, random_state=0, ignore_index=True)
    data["rare"] = 1.0 * (data.index == 1234)
    with pytest.raises(ht.ModelError, match="separated: 'rare' can"):
        use_all(smf.logit("event ~ a + rare", data).fit(**BFGS))


def test_without_excess_zeros_only_the_inflation_is_refused(data):
    res = sm.ZeroInflatedPoisson(data.w - (data.index < 3), design(data)).fit(**BFGS)
    assert res.bayes_order_test("a < 0").fit["H1"] == pytest.approx(stats.norm.sf(res.tvalues["a"]))
    with pytest.raises(ht.ModelError, match="infinity"):
        res.bayes_order_test("inflate_const < 0")


def test_separation_is_noticed_without_the_data(data):
    with pytest.raises(ht.ModelError, match="look separated"):
        removed(quasi_separated(awkward(data))).bayes_order_test("none < 0")


def test_few_clusters_limit_the_directions(data):
    res = smf.ols("y ~ a + b + z", data).fit(cov_type="cluster", cov_kwds={"groups": data.id % 3})
    assert 0 < res.bayes_order_test("a > b > z").fit["H1"] <= 1
    with pytest.raises(ht.ModelError, match=r"singular.*3 clusters"):
        res.bayes_order_test("a > b > z > 0")


@pytest.mark.parametrize("fit", [smf.ols, smf.logit])
def test_dummies_clustered_on_themselves_have_no_variance(data, fit):
    res = fit("event ~ C(w)", data).fit(cov_type="cluster", cov_kwds={"groups": data.w})
    with pytest.raises(ht.ModelError, match="cluster's own dummy"):
        res.bayes_order_test("C(w)[T.2] > 0")


@pytest.mark.parametrize(
    "model", [lambda *given: smf.glm(*given, family=POISSON), smf.poisson], ids=["GLM", "Poisson"]
)
@pytest.mark.parametrize(("constraint", "fixed"), [("a = b", "a > b"), ("a = 0.1", "a > 0")])
def test_constraints_refuse_only_their_own_direction(data, model, constraint, fixed):
    res = model("count ~ a + b + z", data).fit_constrained(constraint)
    expected = res.t_test("a = z").pvalue / 2
    assert res.bayes_order_test("a > z").fit.min() == pytest.approx(expected, rel=1e-6, abs=0)
    with pytest.raises(ht.ModelError, match="constraints fix it"):
        res.bayes_order_test(fixed)


def test_removed_data_refuse_the_options_that_need_them(data):
    res = removed(smf.ols(F, data).fit(), summarize=True)
    for option in ({"standardize": True}, {"groups": "g"}):
        with pytest.raises(ht.ModelError, match="remove_data"):
            read_estimates(res, **option)


def test_a_sound_fit_is_checked_without_copying_its_design():
    rng = np.random.default_rng(0)
    exog = sm.add_constant(rng.normal(size=(100_000, 19)))
    res = sm.Logit(rng.random(len(exog)) < 0.5, exog).fit(method="lbfgs", disp=0)
    tracemalloc.start()
    try:
        assert len(read_estimates(res).names) == 20
        assert tracemalloc.get_traced_memory()[1] < exog.nbytes / 2
    finally:
        tracemalloc.stop()


def test_a_robust_regression_that_stops_far_from_its_optimum_is_refused(data):
    data["y"] = 1e9 * (data.y + 50 * (data.index < 30))
    with pytest.raises(ht.ModelError, match="not converge"):
        read_estimates(smf.rlm(F, data).fit())


def test_a_cox_fit_with_a_nan_covariance_is_refused_for_that(data):
    data.loc[data.time.idxmin(), "event"] = 0  # statsmodels gives this row no score residual
    res = smf.phreg("time ~ a + b", data, status=data.event).fit(groups=data.id)
    with pytest.raises(ht.ModelError, match="no covariance"):
        read_estimates(res)
