"""Each model against its own p-values, a hand-built contrast and a refit on z-scores."""

import pickle

import linearmodels as lm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.imputation import mice
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import statsmodels_hyptest as ht
from tests.reading import read_estimates

F = "y ~ a + b"
POISSON, BINOMIAL = sm.families.Poisson(), sm.families.Binomial()
TIGHT = {"method": "bfgs", "gtol": 1e-8, "maxiter": 500, "disp": 0}


def design(d):
    return sm.add_constant(d[["a", "b"]])


def panel(d):
    return d.set_index(["id", "t"])


def imputed(d):
    holes = d[["y", "a", "b"]].copy()
    holes.loc[:20, "a"] = np.nan
    return mice.MICE(F, sm.OLS, mice.MICEData(holes), n_skip=0).fit(1, 3)


def clustered(d):
    return smf.ols(F, d).fit().get_robustcov_results("cluster", groups=d.id)


# name: (fit, names of the two coefficients, their flat positions, n)
AB = ("a", "b")
MODELS = {
    "OLS": (lambda d: smf.ols(F, d).fit(), AB, (1, 2), 200),
    "OLS by QR": (lambda d: smf.ols(F, d).fit(method="qr"), AB, (1, 2), 200),
    "arrays": (lambda d: sm.OLS(d.y.values, design(d).values).fit(), ("x1", "x2"), (1, 2), 200),
    "WLS": (lambda d: smf.wls(F, d, weights=d.w).fit(), AB, (1, 2), 200),
    "GLS": (
        lambda d: sm.GLS(d.y, design(d), sigma=0.5 ** abs(np.c_[:200] - np.r_[:200])).fit(),
        AB,
        (1, 2),
        200,
    ),
    "GLSAR": (lambda d: sm.GLSAR(d.y, design(d), 1).iterative_fit(), AB, (1, 2), 199),
    "HC3": (lambda d: smf.ols(F, d).fit(cov_type="HC3"), AB, (1, 2), 200),
    "HC3 after": (lambda d: smf.ols(F, d).fit().get_robustcov_results("HC3"), AB, (1, 2), 200),
    "HAC": (lambda d: smf.ols(F, d).fit(cov_type="HAC", cov_kwds={"maxlags": 3}), AB, (1, 2), 200),
    "HAC after": (
        lambda d: smf.ols(F, d).fit().get_robustcov_results("HAC", maxlags=3),
        AB,
        (1, 2),
        200,
    ),
    "cluster": (
        lambda d: smf.ols(F, d).fit(cov_type="cluster", cov_kwds={"groups": d.id}),
        AB,
        (1, 2),
        20,
    ),
    "cluster after": (clustered, AB, (1, 2), 20),
    "RLM": (lambda d: smf.rlm(F, d).fit(), AB, (1, 2), 200),
    "QuantReg": (lambda d: smf.quantreg(F, d).fit(), AB, (1, 2), 200),
    "GLM": (lambda d: smf.glm(F, d).fit(use_t=True), AB, (1, 2), 200),
    "GLM frequencies": (
        lambda d: smf.glm("count ~ a + b", d, family=POISSON, freq_weights=d.t + 1).fit(),
        AB,
        (1, 2),
        1100,
    ),
    "GLM variances": (lambda d: smf.glm(F, d, var_weights=d.w).fit(), AB, (1, 2), 200),
    "Logit": (lambda d: smf.logit("event ~ a + b", d).fit(disp=0), AB, (1, 2), 200),
    "Logit HC": (
        lambda d: sm.Logit(d.event, design(d)).fit(disp=0, cov_type="HC0"),
        AB,
        (1, 2),
        200,
    ),
    "Probit": (lambda d: smf.probit("event ~ a + b", d).fit(disp=0), AB, (1, 2), 200),
    "Poisson": (lambda d: smf.poisson("count ~ a + b", d).fit(disp=0), AB, (1, 2), 200),
    "NegBin": (lambda d: smf.negativebinomial("count ~ a + b", d).fit(**TIGHT), AB, (1, 2), 200),
    "ZIP": (
        lambda d: sm.ZeroInflatedPoisson(d["count"], design(d), design(d)).fit(**TIGHT),
        ("a", "inflate_b"),
        (4, 2),
        200,
    ),
    "ZINB": (
        lambda d: sm.ZeroInflatedNegativeBinomialP(d["count"], design(d)).fit(**TIGHT),
        AB,
        (2, 3),
        200,
    ),
    "Hurdle": (
        lambda d: HurdleCountModel(d["count"], design(d)).fit(method="newton", disp=0),
        ("zm_x1", "x2"),
        (1, 5),
        200,
    ),
    "MNLogit": (
        lambda d: sm.MNLogit(d.grade, design(d)).fit(disp=0),
        ("a[hi]", "b[mid]"),
        (4, 2),
        200,
    ),
    "Ordered": (lambda d: OrderedModel(d.grade, d[["a", "b"]]).fit(**TIGHT), AB, (0, 1), 200),
    "Conditional": (
        lambda d: ConditionalLogit(d.event, d[["a", "b"]], groups=d.id).fit(method="newton"),
        AB,
        (0, 1),
        100,
    ),
    "Beta": (lambda d: BetaModel(d.share, design(d)).fit(**TIGHT), AB, (1, 2), 200),
    "MixedLM": (lambda d: smf.mixedlm(F, d, groups="id").fit(), AB, (1, 2), 20),
    "GEE": (lambda d: smf.gee("event ~ a + b", "id", d, family=BINOMIAL).fit(), AB, (1, 2), 20),
    "PHReg": (lambda d: smf.phreg("time ~ a + b", d, status=1 * (d.t > 2)).fit(), AB, (0, 1), 140),
    "AutoReg": (
        lambda d: sm.tsa.AutoReg(d.y, 2, exog=d[["a", "b"]]).fit(),
        ("a", "b"),
        (3, 4),
        198,
    ),
    "ARDL": (lambda d: sm.tsa.ARDL(d.y, 1, d[["a", "b"]], 1).fit(), ("a.L1", "b.L0"), (3, 4), 199),
    "ARIMA": (lambda d: sm.tsa.ARIMA(d.y, d[["a", "b"]], order=(1, 1, 0)).fit(), AB, (0, 1), 199),
    "SARIMAX": (
        lambda d: sm.tsa.SARIMAX(d.y, order=(2, 0, 0)).fit(disp=0),
        ("ar.L1", "ar.L2"),
        (0, 1),
        200,
    ),
    # Unlike the others, its covariance follows the parameters row by row.
    "VAR": (lambda d: sm.tsa.VAR(d[["y", "a"]]).fit(1), ("L1.a[y]", "L1.y[a]"), (4, 3), 199),
    "MICE": (imputed, AB, (1, 2), 200),
    "PanelOLS": (
        lambda d: lm.PanelOLS.from_formula(F + " + EntityEffects", panel(d)).fit(),
        AB,
        (0, 1),
        200,
    ),
    "RandomEffects": (
        lambda d: lm.RandomEffects.from_formula(F + " + 1", panel(d)).fit(debiased=False),
        AB,
        (1, 2),
        20,
    ),
    "IV2SLS": (
        lambda d: lm.IV2SLS.from_formula("y ~ 1 + a + [b ~ instrument]", d).fit(),
        AB,
        (1, 2),
        200,
    ),
    "IVGMM": (
        lambda d: lm.IVGMM.from_formula("y ~ 1 + a + [b ~ instrument]", d).fit(debiased=True),
        AB,
        (1, 2),
        200,
    ),
}
DF = {"GLSAR": 196, "cluster after": 19, "ARDL": 193, "PanelOLS": 178} | dict.fromkeys(
    ["OLS", "OLS by QR", "arrays", "WLS", "GLS", "HC3 after", "HAC after", "QuantReg"], 197
)
MIXED = ["MixedLM", "RandomEffects"]
DF |= {"GLM": 197, "IVGMM": 197} | dict.fromkeys(MIXED, 178)
WEIGHTED = ["WLS", "GLM frequencies", "GLM variances"]  # test_standardize.py has these
WITHOUT_DESIGN = ["SARIMAX", "MICE"]


@pytest.fixture(scope="module", params=MODELS)
def case(request, simulated):
    fit, *facts = MODELS[request.param]
    return request.param, fit(simulated), *facts


def flat(name, values):
    return np.asarray(values).ravel(order="C" if name == "VAR" else "F")


def test_fit_of_a_sign_is_the_one_sided_p_value(case):
    name, res, names, positions, _ = case
    for coefficient, position in zip(names, positions, strict=True):
        side = "<" if flat(name, res.params)[position] > 0 else ">"
        fit = ht.bayes_order_test(res, f"{coefficient} {side} 0").fit["H1"]
        expected = flat(name, res.pvalues)[position] / 2
        if name in MIXED:  # they print normal p-values
            expected = stats.t.sf(stats.norm.isf(expected), DF[name])
        assert fit == pytest.approx(expected, rel=1e-6, abs=0)


def test_fit_of_an_order_is_that_of_a_hand_built_contrast(case):
    name, res, (first, second), (i, j), _ = case
    params = flat(name, res.params)
    cov = np.asarray(res.cov_params() if hasattr(res, "cov_params") else res.cov)
    statistic = (params[i] - 2 * params[j]) / np.sqrt(cov[i, i] + 4 * cov[j, j] - 4 * cov[i, j])
    expected = stats.t.cdf(statistic, DF[name]) if name in DF else stats.norm.cdf(statistic)
    text = f"{first} > 2 * {second}"
    from_linearmodels = type(res).__module__.startswith("linearmodels")
    test = ht.bayes_order_test(res, text) if from_linearmodels else res.bayes_order_test(text)
    assert test.fit["H1"] == pytest.approx(expected, rel=1e-7)


def test_estimates_know_the_sample_size_and_pickle_without_the_data(case):
    name, res, _, _, nobs = case
    estimates = read_estimates(res)
    assert (estimates.nobs, estimates.df_resid) == (nobs, 19 if name in MIXED else DF.get(name))
    stored = pickle.dumps(estimates)
    assert len(stored) < 2000
    assert pickle.loads(stored).names == estimates.names


def test_changing_the_estimates_leaves_the_fit_alone(case):
    res = case[1]
    estimates = read_estimates(res)
    params, cov = estimates.params.copy(), estimates.cov.copy()
    for array in (estimates.params, estimates.cov):
        array.setflags(write=True)
        array[:] = 0
    assert_allclose(read_estimates(res).params, params, rtol=0)
    assert_allclose(read_estimates(res).cov, cov, rtol=0)


def test_standardizing_is_refitting_on_z_scores(case, data):
    name, res, names, _, _ = case
    if name in WITHOUT_DESIGN:
        with pytest.raises(ht.ModelError, match="needs a design matrix"):
            read_estimates(res, standardize=True)
        return
    for column in "yab":
        values = data[column].to_numpy()
        weights = {"GLM frequencies": data.t + 1}.get(name, data.w if name in WEIGHTED else None)
        ddof = {"fweights": weights} if name == "GLM frequencies" else {"aweights": weights}
        data[column] = (data[column] - values.mean()) / np.sqrt(np.cov(values, **ddof))
    refit = read_estimates(MODELS[name][0](data))
    standardized = read_estimates(res, standardize=True)
    ours = [standardized.names.index(each) for each in names]
    theirs = [refit.names.index(each) for each in names]
    # These optimizers stop early, and MixedLM's and ARIMA's Hessians are numerical.
    rtol = 2e-3 if name in ("ARIMA", "MixedLM", "QuantReg", "Ordered", "ZINB") else 2e-5
    assert_allclose(standardized.params[ours], refit.params[theirs], rtol=rtol)
    assert_allclose(standardized.cov[ours, ours], refit.cov[theirs, theirs], rtol=10 * rtol)


@pytest.mark.parametrize(
    ("model", "name", "reason"),
    [
        ("NegBin", "alpha", "bounded"),
        ("ZINB", "alpha", "bounded"),
        ("Ordered", "mid/hi", "threshold"),
        ("MixedLM", "id Var", "variance component"),
        ("ARIMA", "sigma2", "bounded"),
    ],
)
def test_parameters_on_another_scale_are_refused(data, model, name, reason):
    with pytest.raises(ht.ModelError, match=reason):
        MODELS[model][0](data).bayes_order_test(f"{name} > 0")


def test_a_fixed_parameter_is_refused_and_the_others_run(data):
    res = sm.tsa.SARIMAX(data.y, data[["a", "b"]]).fit_constrained({"a": 0.3}, disp=0)
    assert res.bayes_order_test("b < 0").fit["H1"] == pytest.approx(res.pvalues["b"] / 2)
    with pytest.raises(ht.ModelError, match="fixed, not estimated"):
        res.bayes_order_test("a > b")


def test_binomial_counts_read_like_the_rows_they_stand_for(data):
    cells = data.assign(miss=1 - data.event).groupby(["t", "w"], as_index=False)[["event", "miss"]]
    counted = smf.glm("event + miss ~ t + w", cells.sum(), family=sm.families.Binomial()).fit()
    rows = smf.glm("event ~ t + w", data, family=BINOMIAL).fit()
    first, second = (read_estimates(res, standardize=True) for res in (counted, rows))
    assert first.nobs == second.nobs == 200
    assert_allclose(first.params, second.params, rtol=1e-6)
    counted.remove_data()
    assert read_estimates(counted).nobs == pytest.approx(200)


class Unseen:
    params = pd.Series({"p": 1.0, "q": 2.0})

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def cov_params(self):
        return pd.DataFrame([[4.0, 0.5], [0.5, 1.0]], index=["q", "p"], columns=["q", "p"])


@pytest.mark.parametrize(
    ("attributes", "df"),
    [
        ({}, None),
        ({"df_resid": 7}, 7),
        ({"df_resid": 7, "use_t": False}, None),
        ({"df_resid": 7, "pvalues": 2 * stats.norm.sf([1, 1])}, None),
        ({"df_resid": 7, "pvalues": 2 * stats.t.sf([1, 1], 7)}, 7),
    ],
)
def test_a_class_never_seen_before(attributes, df):
    estimates = read_estimates(Unseen(**attributes))
    assert (estimates.names, estimates.df_resid, estimates.model) == (("p", "q"), df, "Unseen")
    assert_allclose(estimates.cov, [[1, 0.5], [0.5, 4]])


@pytest.mark.parametrize(("debiased", "df"), [(True, 178), (False, None)])
def test_panel_distribution_when_every_p_value_is_zero(data, debiased, df):
    data["y"] += 10 * data.a + 10 * data.b
    res = lm.PanelOLS.from_formula(F + " + EntityEffects", panel(data)).fit(debiased=debiased)
    assert read_estimates(res).df_resid == df


@pytest.mark.parametrize("model", ["OLS", "WLS", "HC3", "cluster after", "GLM", "Logit", "MNLogit"])
@pytest.mark.parametrize("remove", [False, True])
def test_a_stored_fit_reads_the_same(data, model, remove):
    res = MODELS[model][0](data)
    before = read_estimates(res)
    if remove:
        res.summary()
        res.remove_data()
    after = read_estimates(pickle.loads(pickle.dumps(res)))
    for attribute in ("names", "nobs", "df_resid", "k", "intercepts"):
        assert getattr(after, attribute) == getattr(before, attribute)
    assert_allclose(after.cov, before.cov, rtol=0)
