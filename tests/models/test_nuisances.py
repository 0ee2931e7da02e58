"""Rows and columns without information leave the other hypotheses as in a fit without them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from linearmodels.datasets import wage_panel
from numpy.testing import assert_allclose
from statsmodels.discrete.truncated_model import TruncatedLFPoisson
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import statsmodels_hyptest as ht
from statsmodels_hyptest.models import is_testable, open_fit
from statsmodels_hyptest.models.checks import refit
from tests.models.outcomes import assert_right_or_refused
from tests.reading import read_estimates

BINOMIAL, POISSON = sm.families.Binomial, sm.families.Poisson
TEXT = "a > b; a = 0; 0 < b < 0.1"


def assert_same(res, clean, text=TEXT, rtol=1e-4, **options):
    ours, theirs = (ht.bayes_order_test(fit, text, **options) for fit in (res, clean))
    assert_allclose(ours.fit, theirs.fit, rtol=rtol)
    assert_allclose(ours.bf_unconstrained, theirs.bf_unconstrained, rtol=rtol)
    ours, theirs = read_estimates(res), read_estimates(clean)
    assert (ours.nobs, ours.df_resid, ours.k) == (theirs.nobs, theirs.df_resid, theirs.k)


def covariance(name, d):
    settings = {
        "cluster": {"groups": d.id},
        "HAC": {"maxlags": 2, "use_correction": True},
        "hac-panel": {"groups": d.id.to_numpy(), "maxlags": 1},
    }
    return {"cov_type": name, "cov_kwds": settings.get(name)}


COVARIANCES = ["nonrobust", "HC1", "cluster", "HAC", "hac-panel"]
COLLINEAR = {
    **{
        name: lambda terms, d, name=name: smf.ols(f"y ~ {terms}", d).fit(**covariance(name, d))
        for name in COVARIANCES
    },
    "WLS": lambda terms, d: smf.wls(f"y ~ {terms}", d, weights=d.w).fit(),
    "GLM": lambda terms, d: smf.glm(f"event ~ {terms}", d, family=BINOMIAL()).fit(use_t=True),
    "rates": lambda terms, d: smf.glm(f"w ~ {terms}", d, family=POISSON(), exposure=d.time).fit(),
    "RLM": lambda terms, d: smf.rlm(f"y ~ {terms}", d).fit(),
    "QuantReg": lambda terms, d: smf.quantreg(f"y ~ {terms}", d).fit(),
}


@pytest.mark.parametrize("name", COLLINEAR)
@pytest.mark.parametrize("extra", ["C(g) + I(1 * (g == 'v'))", "unused"])
def test_a_redundant_column(data, name, extra):
    data["unused"] = pd.Categorical(data.g, ["u", "v", "x", "w"])
    res, clean = (COLLINEAR[name](f"a + b + {terms}", data) for terms in (extra, "C(g)"))
    rtol = 0.02 if name == "QuantReg" else 1e-4  # its iterations stop at another vertex
    for options in ({}, {"standardize": True}, {"fraction": 2}):
        assert_same(res, clean, rtol=rtol, **options)


@pytest.mark.parametrize("name", COVARIANCES[:3])
def test_a_wide_fit_needs_no_refit(data, name, monkeypatch):
    monkeypatch.setattr(refit, "WIDE", 5)
    data["treated"] = 1.0 * (data.z > 1)
    res, clean = (COLLINEAR[name](f"a + b + treated + g{more}", data) for more in (" + I(2*b)", ""))
    assert open_fit(res).refit is None
    for options in ({}, {"standardize": True}):
        assert_same(res, clean, "a > treated; a = 0; g[T.v] = 0", rtol=1e-9, **options)


@pytest.mark.parametrize("extra", ["I(2 * z)", "I(0 * z)"])
def test_a_fit_whose_singular_hessian_left_it_no_covariance(data, extra):
    res = smf.logit(f"event ~ a + b + z + {extra}", data).fit(method="bfgs", disp=0)
    assert_same(res, smf.logit("event ~ a + b + z", data).fit(disp=0), rtol=1e-3)


LIKELIHOODS = {
    "ordinal": lambda d, x: OrderedModel(d.grade, d[x]),
    "multinomial": lambda d, x: sm.MNLogit(d.event, sm.add_constant(d[x])),
    "beta": lambda d, x: BetaModel(d.time / (1 + d.time), sm.add_constant(d[x])),
    "zero-inflated": lambda d, x: sm.ZeroInflatedPoisson(d["count"], sm.add_constant(d[x])),
    "truncated": lambda d, x: TruncatedLFPoisson(d["count"], sm.add_constant(d[x])),
}


@pytest.mark.parametrize("kind", ["nonrobust", "HC1", "cluster"])
@pytest.mark.parametrize("name", LIKELIHOODS)
def test_a_redundant_column_in_a_model_that_is_not_refitted(data, name, kind):
    data = data[data["count"] > 0].copy() if name == "truncated" else data
    data["sum"], columns = 0.7 * data.z + 0.1 * data.w, ["a", "z", "w"]
    options = {"method": "bfgs", "maxiter": 500, "disp": 0, **covariance(kind, data)}
    # The truncated model's own start comes from Newton's method, which can meet an exact zero.
    try:
        res, clean = (
            LIKELIHOODS[name](data, x).fit(
                [0.0] * (len(x) + 1) if name == "truncated" else None, **options
            )
            for x in ([*columns, "sum"], columns)
        )
    except np.linalg.LinAlgError:
        pytest.skip("With this processor's rounding, statsmodels cannot invert the Hessian.")
    suffix = "[1]" * (name == "multinomial")
    assert_same(res, clean, f"a{suffix} > 0; a{suffix} = 0", rtol=2e-3)
    with pytest.raises(ht.ModelError, match="collinear"):
        res.bayes_order_test(f"z{suffix} > 0")


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("more", [False, True])
def test_a_redundant_column_in_a_cox_model(data, clustered, more):
    data["sum"], groups = 0.7 * data.z + 0.1 * data.w, data.id if clustered else None
    given = {"ties": "efron", "offset": data.share} if more else {}
    if not clustered:  # For rows that are never at risk, statsmodels has no clustered scores.
        given |= {"entry": data.time * data.share / 2, "strata": data.g.to_numpy()}
    res, clean = (
        sm.PHReg(data.time, data[["a", "b", "z", "w", *extra]], data.event, **given)
        for extra in (["sum"], [])
    )
    try:
        res, clean = res.fit(groups), clean.fit(groups)
    except np.linalg.LinAlgError:
        pytest.skip("rounding left statsmodels a Hessian that is exactly singular")
    assert_same(res, clean)
    with pytest.raises(ht.ModelError, match="collinear"):
        res.bayes_order_test("z > 0")


def test_the_refit_of_a_gee_keeps_its_corrections(data):
    data["v"] = 1.0 * (data.t > 1)
    res, clean = (
        smf.gee("y ~ a + b", "id", d, weights=d.v).fit(scaling_factor=20 / 19, ddof_scale=0)
        for d in (data, data[data.v > 0])
    )
    assert_same(res, clean)


@pytest.mark.parametrize("wide", [5, 200])
def test_a_redundant_column_with_the_sampling_error_of_the_sds(data, wide, monkeypatch):
    monkeypatch.setattr(refit, "WIDE", wide)
    res, clean = (smf.ols(f"y ~ a + b + z + w{more}", data).fit() for more in ("+ I(z - w)", ""))
    assert_same(res, clean, rtol=1e-8, standardize="delta")


def test_schooling_beside_fixed_effects():
    wages = wage_panel.load().iloc[: 8 * 60]
    res = smf.ols("lwage ~ educ + union + married + C(nr)", wages).fit()
    clean = smf.ols("lwage ~ union + married + C(nr)", wages).fit()
    assert_same(res, clean, "married > union > 0; union = 0")
    with pytest.raises(ht.ModelError, match=r"^The hypothesis on 'educ' .*collinear.*Drop 'educ'"):
        res.bayes_order_test("educ > union")


def test_an_empty_cell_refuses_only_what_needs_it(data):
    data = data[(data.g != "v") | (data.w != 2)]
    res = smf.ols("y ~ C(g) * C(w)", data).fit()
    testable = dict(zip(res.params.index, is_testable(read_estimates(res)), strict=True))
    assert [name for name in testable if not testable[name]] == ["C(g)[T.v]:C(w)[T.2]"]
    fit = res.bayes_order_test("C(w)[T.2] > 0").fit["H1"]
    assert min(fit, 1 - fit) == pytest.approx(res.pvalues["C(w)[T.2]"] / 2)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from(["pinv", "qr"]))
def test_contrasts_in_the_dummy_trap_are_right_or_refused(seed, method):
    rng = np.random.default_rng(seed)
    exog = np.column_stack([np.ones(2000), np.eye(4)[rng.integers(0, 4, 2000)], rng.random(2000)])
    y = rng.normal(size=2000)
    expected = sm.OLS(y, exog[:, 1:]).fit().bayes_order_test("x1 > x2").fit["H1"]
    assert_right_or_refused(sm.OLS(y, exog).fit(method), "x1 > x2", expected, "Drop 'x4'")


SEPARATED = {
    "Logit": lambda f, d: smf.logit(f"event ~ {f}", d).fit(disp=0),
    "BFGS": lambda f, d: smf.logit(f"event ~ {f}", d).fit(method="bfgs", maxiter=500, disp=0),
    "Probit": lambda f, d: smf.probit(f"event ~ {f}", d).fit(disp=0),
    "Poisson": lambda f, d: smf.poisson(f"count ~ {f}", d).fit(disp=0),
    "GLM": lambda f, d: smf.glm(f"event ~ {f}", d, family=BINOMIAL()).fit(),
    "clustered": lambda f, d: smf.glm(f"count ~ {f}", d, family=POISSON()).fit(
        **covariance("cluster", d)
    ),
    "NegativeBinomial": lambda f, d: smf.negativebinomial(f"count ~ {f}", d).fit(
        maxiter=500, disp=0
    ),
}


@pytest.mark.parametrize("name", SEPARATED)
@pytest.mark.parametrize("group", [0, 3], ids=["reference", "other"])
def test_a_group_in_which_nothing_happens(data, name, group):
    data["unit"] = data.id // 2
    data.loc[data.unit == group, ["event", "count"]] = 0
    formula = "a + b + C(unit)"
    res, clean = (SEPARATED[name](formula, rows) for rows in (data, data[data.unit != group]))
    for options in ({}, {"standardize": True}):
        assert_same(res, clean, rtol=2e-3, **options)
    with pytest.raises(ht.ModelError, match="separated"):
        res.bayes_order_test("C(unit)[T.3] < 0")
    assert res.bayes_order_test("C(unit)[T.4] < C(unit)[T.5]").fit["H1"] == pytest.approx(
        clean.bayes_order_test("C(unit)[T.4] < C(unit)[T.5]").fit["H1"], abs=1e-3
    )


@pytest.mark.parametrize("model", ["Cox", "ordinal", "multinomial"])
def test_separation_in_models_that_are_not_refitted(data, model):
    data["none"] = 1.0 * (data.t == 0)
    data.loc[data.t == 0, ["event", "grade"]] = 0, "lo"
    options = {"method": "bfgs", "maxiter": 500, "disp": 0}
    fit = {
        "Cox": lambda d, x: sm.PHReg(d.time, d[x], d.event).fit(),
        "ordinal": lambda d, x: OrderedModel(d.grade, d[x], distr="logit").fit(**options),
        "multinomial": lambda d, x: sm.MNLogit(d.grade, sm.add_constant(d[x])).fit(**options),
    }[model]
    res, clean = fit(data, ["a", "none"]), fit(data[data.t > 0], ["a"])
    suffix = "[hi]" * (model == "multinomial")
    ours, theirs = (each.bayes_order_test(f"a{suffix} > 0").fit["H1"] for each in (res, clean))
    assert ours == pytest.approx(theirs, abs=1e-3)
    with pytest.raises(ht.ModelError, match="separated"):
        res.bayes_order_test(f"none{suffix} < 0")


WEIGHTED = {
    **{
        name: lambda d, name=name: smf.wls("y ~ a + b", d, weights=d.v).fit(**covariance(name, d))
        for name in COVARIANCES
    },
    "GLM": lambda d: smf.glm("y ~ a + b", d, var_weights=d.v).fit(use_t=True),
    "frequencies": lambda d: smf.glm("w ~ a + b", d, family=POISSON(), freq_weights=d.v).fit(),
    "clustered GLM": lambda d: smf.glm("event ~ a + b", d, family=BINOMIAL(), var_weights=d.v).fit(
        **covariance("cluster", d)
    ),
    "GEE": lambda d: smf.gee("y ~ a + b", "id", d, weights=d.v).fit(),
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_rows_of_zero_weight(data, name):
    data["v"] = data.w * (data.t > 1) * (data.id > 2)
    res, clean = WEIGHTED[name](data), WEIGHTED[name](data[data.v > 0])
    for options in ({}, {"standardize": True}):
        assert_same(res, clean, **options)


@pytest.mark.parametrize("name", ["nonrobust", "cluster", "GLM"])
@pytest.mark.parametrize("groups", [None, "g"])
def test_groups_count_neither_absent_rows_nor_redundant_columns(data, name, groups):
    data["v"], data["twice"] = data.w * (data.t > 1) * (data.g != "w"), 2 * data.z

    def fit(terms, d):
        if name == "GLM":
            return smf.glm(f"event ~ {terms}", d, family=BINOMIAL(), var_weights=d.v).fit()
        return smf.wls(f"y ~ {terms}", d, weights=d.v).fit(**covariance(name, d))

    res, clean = fit("g + z + twice", data), fit("g + z", data[data.v > 0])
    assert_same(res, clean, "g[T.v] = 0", groups=groups)


def test_all_three_at_once(data):
    data["v"], data["twice"] = 1.0 * (data.t > 0), 2 * data.z
    data.loc[data.g == "u", "event"] = 0
    res = smf.glm("event ~ a + b + z + twice + g", data, family=BINOMIAL(), var_weights=data.v)
    clean = smf.logit("event ~ a + b + z + g", data[(data.v > 0) & (data.g != "u")])
    assert_same(res.fit(), clean.fit(disp=0), standardize=True)


def test_groups_too_few_for_their_own_effect(data):
    res = smf.mixedlm(
        "y ~ a + arm", data.assign(arm=data.id // 10, y=data.y + data.z), groups="arm"
    )
    res = res.fit()
    assert 0.9 < res.bayes_order_test("a > 0").fit["H1"] < 1
    with pytest.raises(ht.ModelError, match="groups are too few"):
        res.bayes_order_test("arm > 0")
