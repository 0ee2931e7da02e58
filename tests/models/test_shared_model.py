"""A later fit() of the same model object leaves the test of an earlier fit as it was."""

from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.othermod.betareg import BetaModel

import statsmodels_hyptest as ht
from tests.reading import read_estimates

POISSON, QUIET = sm.families.Poisson, {"disp": 0, "maxiter": 200}
SCALES = [{}, {"scale": "X2"}, {"scale": "dev"}, {"scale": 2.0}]
METHODS = [{"method": "bfgs", **QUIET}, {"method": "nm", **QUIET, "maxiter": 3000}]
REDUNDANT = "a + b + I(2 * b)"


def exog(d):
    return sm.add_constant(d[["a", "b"]])


MODELS = {
    "OLS": (lambda d: smf.ols("y ~ a + b", d), [{}, {"method": "qr"}, {"cov_type": "HC3"}]),
    "Poisson GLM": (lambda d: smf.glm(f"count ~ {REDUNDANT}", d, family=POISSON()), SCALES),
    "Gaussian GLM": (lambda d: smf.glm(f"y ~ {REDUNDANT}", d), SCALES),
    "saturated GLM": (lambda d: smf.glm("y ~ a + b", d[:3]), [{"scale": 2.0}, {"scale": 3.0}]),
    "RLM": (lambda d: smf.rlm("y ~ a + b", d), [{}, {"cov": "H3"}, {"update_scale": False}]),
    "QuantReg": (lambda d: smf.quantreg("y ~ a + b", d), [{"q": 0.2}, {"vcov": "iid"}]),
    "GEE": (
        lambda d: smf.gee("y ~ a + b", "id", d, cov_struct=sm.cov_struct.Exchangeable()),
        [{}, {"cov_type": "naive", "scale": 3.0}],
    ),
    "MixedLM": (lambda d: smf.mixedlm("y ~ a + b", d[:60], groups="id"), [{}, {"reml": False}]),
    "NegativeBinomial": (lambda d: sm.NegativeBinomial(d["count"], exog(d)), METHODS),
    "NegativeBinomialP": (lambda d: sm.NegativeBinomialP(d["count"], exog(d)), METHODS),
    "GeneralizedPoisson": (lambda d: sm.GeneralizedPoisson(d["count"], exog(d)), METHODS),
    "hurdle": (lambda d: HurdleCountModel(d["count"], exog(d)), [QUIET, {"method": "newton"}]),
    "beta": (lambda d: BetaModel(d.share, exog(d)), [QUIET, {"cov_type": "eim", **QUIET}]),
    "VAR": (lambda d: sm.tsa.VAR(d[["y", "a"]]), [{"maxlags": 1}, {"maxlags": 3, "trend": "ct"}]),
    "SARIMAX": (lambda d: sm.tsa.SARIMAX(d.y, d[["a"]]), [QUIET, {"cov_type": "robust", **QUIET}]),
}


def assert_same(res, alone):
    ours, theirs = read_estimates(res), read_estimates(alone)
    for name in "names", "nobs", "df_resid", "k", "unit", "model", "refused":
        assert getattr(ours, name) == getattr(theirs, name)
    assert len(ours.flaws) == len(theirs.flaws)
    assert ours.params == pytest.approx(theirs.params)
    assert ours.cov == pytest.approx(theirs.cov)


@pytest.mark.parametrize("name", MODELS)
def test_a_later_fit_changes_nothing(data, name):
    make, options = MODELS[name]
    for first, later in permutations(options, 2):
        model = make(data)
        res = model.fit(**first)
        model.fit(**later)
        assert_same(res, make(data).fit(**first))


@pytest.mark.parametrize("options", SCALES)
def test_a_refit_has_the_scale_of_its_own_fit(data, options):
    model = smf.glm(f"count ~ {REDUNDANT}", data, family=POISSON())
    res, _ = model.fit(**options), model.fit(scale=7.0)
    clean = smf.glm("count ~ a + b", data, family=POISSON()).fit(**options)
    assert read_estimates(res).cov[1, 1] == pytest.approx(clean.bse["a"] ** 2, rel=1e-5)


def test_scores_between_fits_have_the_scale_of_their_own_fit(data):
    model, other = smf.glm("count ~ a", data, family=POISSON()), smf.ols("y ~ a", data).fit()
    fits = {"one": model.fit(scale="X2"), "two": other}
    before = ht.joint(fits, independent=False).cov
    model.fit()
    assert ht.joint(fits, independent=False).cov == pytest.approx(before)


def test_a_gee_whose_options_are_lost_is_not_refitted(data):
    model = smf.gee("y ~ a + b", "id", data, weights=1.0 * (data.t > 1))
    res, _ = model.fit(scaling_factor=2.0), model.fit()
    with pytest.raises(ht.ModelError, match="Drop the rows of weight 0"):
        res.bayes_order_test("a > 0")


@pytest.mark.parametrize(("first", "later"), list(permutations([None, "id", "t"], 2)))
def test_a_cox_fit_keeps_its_clusters(data, first, later):
    model = smf.phreg("time ~ a + b", data)
    res, _ = (model.fit(name and np.asarray(data[name])) for name in (first, later))
    if first and not hasattr(res, "groups"):
        with pytest.raises(ht.ModelError, match="new model for each fit"):
            res.bayes_order_test("a = 0")
    else:
        assert read_estimates(res).nobs == (data[first].nunique() if first else len(data))
