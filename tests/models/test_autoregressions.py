"""Autoregressions run with any of their options, and standardize as a refit on z-scores."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.tsa.api import ARDL, UECM, VAR, VECM, AutoReg
from statsmodels.tsa.deterministic import DeterministicProcess

import statsmodels_hyptest as ht
from tests.reading import read_estimates

MACRO = sm.datasets.macrodata.load_pandas().data[["cpi", "m1", "unemp", "tbilrate"]][:80]
FOURIER = DeterministicProcess(MACRO.index, constant=True, period=4, fourier=1)
OPTIONS = {
    "plain": {},
    "trend": {"trend": "ct"},
    "seasons": {"seasonal": True, "period": 4},
    "cells": {"trend": "n", "seasonal": True, "period": 4},
    "Fourier": {"trend": "n", "deterministic": FOURIER},
    "held back": {"hold_back": 9},
}
MODELS = {
    "AutoReg": lambda y, x, z, **options: AutoReg(y, [1, 3], exog=x, **options),
    "ARDL": lambda y, x, z, **options: ARDL(y, 2, x, 3, fixed=z, **options),
    "UECM": lambda y, x, z, **options: UECM(y, 2, x, 2, **options),
}


def z_scored(frame):
    return (frame - frame.mean()) / frame.std()


def assert_is_refit(res, refit):
    found, expected = read_estimates(res, standardize=True), read_estimates(refit)
    # A refit cannot z-score what the model makes itself.
    names = [each for each in found.names if not each.startswith(("trend", "sin", "cos"))]
    ours, theirs = (each.select(list(map(each.names.index, names))) for each in (found, expected))
    assert_allclose(ours.params, theirs.params, rtol=1e-6, atol=1e-9)
    assert_allclose(ours.cov, theirs.cov, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("form", [pd.DataFrame.copy, np.array])
@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("model", MODELS)
def test_standardizing_is_refitting_on_z_scores(model, options, form):
    def fit(d):
        y = np.array(d.cpi) if form is np.array else d.cpi
        x, z = form(d[["m1", "unemp"]]), form(d[["tbilrate"]])
        return MODELS[model](y, x, z, **OPTIONS[options]).fit()

    assert_is_refit(fit(MACRO), fit(z_scored(MACRO)))


@pytest.mark.parametrize("trend", ["c", "ct", "ctt"])
def test_a_var_standardizes_as_its_refit(trend):
    frames = MACRO, z_scored(MACRO)
    assert_is_refit(*(VAR(d[["cpi", "m1"]], d.unemp).fit(2, trend=trend) for d in frames))


@pytest.mark.parametrize(
    "model",
    [
        lambda d: AutoReg(d.cpi, 1, trend="ct"),
        lambda d: AutoReg(d.cpi, 1, exog=d.unemp),
        lambda d: AutoReg(d.cpi, 1, exog=d[["m1", "unemp"]].set_axis(["trend", "u.L1"], axis=1)),
    ],
)
def test_a_unit_root_does_not_depend_on_the_units(model):
    res = model(MACRO).fit()
    raw, scaled = (res.bayes_order_test("cpi.L1 < 1", standardize=each) for each in (False, True))
    assert scaled.bf_complement["H1"] == pytest.approx(raw.bf_complement["H1"], rel=1e-6)


@pytest.mark.parametrize("model", [ARDL, UECM])
def test_a_regressor_that_repeats_the_trend_is_refused(model):
    x = MACRO[["m1"]].assign(year=np.arange(80) / 4)
    with pytest.raises(ht.ModelError, match="collinear"):
        model(MACRO.cpi, 1, x, 1, trend="ct").fit().bayes_order_test("trend > 0")


def test_a_var_without_lags():
    res = VAR(MACRO[["cpi", "m1"]]).fit(0)
    assert_allclose(read_estimates(res).params, MACRO[["cpi", "m1"]].mean())
    with pytest.raises(ht.ModelError, match="no coefficients"):
        ht.explore(VAR(MACRO[["cpi", "m1"]]).fit(0, trend="n"))


def test_the_remedy_for_a_vecm_works():
    res = VECM(MACRO[["cpi", "m1"]]).fit()
    with pytest.raises(ht.ModelError, match="stderr_alpha"):
        ht.explore(res)
    one = ht.Estimates({"a": res.alpha[0, 0]}, se=res.stderr_alpha[0, 0])
    fit = one.bayes_order_test("a > 0").fit["H1"]
    assert min(fit, 1 - fit) == pytest.approx(res.pvalues_alpha[0, 0] / 2)
