"""Redundant designs in calendar time give the answer of a well-conditioned fit, or a refusal."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from linearmodels import IV2SLS, BetweenOLS, PanelOLS, PooledOLS, RandomEffects
from scipy.linalg import orth

import statsmodels_hyptest as ht
from statsmodels_hyptest.models.checks import rank, refit

# The first period and the step.
CLOCKS = {
    "years": (2010, 1),
    "months": (2010, 1 / 12),
    "millennia": (2.01, 0.001),
    "yyyymm": (201001, 1),
    "daily stamps": (1.6e9, 86400),
    "stamps": (1.6e9, 1),
}
ORDINARY = [
    "C(s) * T + C(t)",
    "C(s) + C(region) * T + C(t)",
    "C(s) + C(region) + C(t) + T + I(T**2)",
    "T + born + I(T - born)",
]
POLYNOMIAL = ["T + I(T**2) + I(T**3) + I(2 * T)", "T + I(T**2) + I(T**3) + I(T**4)"]
FITS = {
    "OLS": lambda x, d: sm.OLS(d.y, x).fit(),
    "WLS": lambda x, d: sm.WLS(d.y, x, 1 + d.t).fit(cov_type="HC1"),
    "clustered": lambda x, d: sm.OLS(d.y, x).fit(cov_type="cluster", cov_kwds={"groups": d.s}),
    "RLM": lambda x, d: sm.RLM(d.y, x).fit(),
    "GLM": lambda x, d: sm.GLM(d.n, x, sm.families.Poisson()).fit(),
    "Poisson": lambda x, d: sm.Poisson(d.n, x).fit(method="bfgs", disp=0),
    "Logit": lambda x, d: sm.Logit(1 * (d.y > 0), x).fit(method="bfgs", disp=0),
}


def panel(units, clock, repeats=1):
    rng, (start, step) = np.random.default_rng(0), CLOCKS[clock]
    s, t = np.divmod(np.arange(units * 8 * repeats) // repeats, 8)
    d = pd.DataFrame({"s": s, "t": t, "region": s % 4, "D": 1 * ((s % 2 == 0) & (t >= 2 + s % 3))})
    mean = 0.2 * rng.normal(size=units)[s] + 0.03 * rng.normal(size=units)[s] * t + np.sin(t) / 5
    d["y"], d["n"] = mean + rng.normal(size=len(d)), rng.poisson(np.exp(1 + mean))
    born = rng.integers(-40, -20, units)[s]
    return d.assign(T=start + step * t, born=start + step * born), d.assign(T=t - 3, born=born)


def designs(terms, raw, centred):
    """Return the design as typed, and D beside an orthonormal basis of the other columns."""
    typed, x = (smf.ols(f"y ~ D + {terms}", d).data.orig_exog for d in (raw, centred))
    return typed, pd.DataFrame(10 * orth(x.drop(columns="D"))).add_prefix("u").assign(D=x.D)


def assert_same_effect(res, clean, tolerance):
    found = ht.bayes_order_test(res, "D > 0").estimates
    at = found.names.index("D")
    assert found.params[at] == pytest.approx(clean.params.D, abs=tolerance * clean.bse.D)
    assert found.cov[at, at] ** 0.5 == pytest.approx(clean.bse.D, rel=tolerance / 10)
    assert found.df_resid == (clean.df_resid if clean.use_t else None)


@pytest.mark.parametrize("name", ["OLS", "WLS", "clustered", "GLM"])
@pytest.mark.parametrize("terms", ORDINARY)
def test_calendar_years_are_right(name, terms):
    raw, centred = panel(40, "years")
    assert_same_effect(*(FITS[name](x, raw) for x in designs(terms, raw, centred)), 1e-4)


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("terms", ORDINARY + POLYNOMIAL)
def test_any_clock_is_right_or_refused(clock, terms):
    raw, centred = panel(8, clock, repeats=4)
    typed, clean = designs(terms, raw, centred)
    for fit in FITS.values():
        with suppress(ht.ModelError):
            assert_same_effect(fit(typed, raw), fit(clean, raw), 0.1)


@pytest.mark.parametrize("clock", CLOCKS)
def test_periods_beside_a_trend_are_never_determined(clock):
    res = smf.ols("y ~ C(t) + T", panel(8, clock)[0]).fit()
    with pytest.raises(ht.ModelError, match="collinear"):
        res.bayes_order_test("C(t)[T.3] > 0")


def test_rounding_does_not_set_the_prior_of_groups():
    raw, centred = panel(8, "millennia")
    formula = "y ~ D + T + I(T**2)"
    res, clean = (smf.ols(formula, d).fit().bayes_order_test("D = 0") for d in (raw, centred))
    assert res.bf_complement["H1"] == pytest.approx(clean.bf_complement["H1"], rel=1e-3)
    with pytest.raises(ht.ModelError, match="badly scaled"):
        smf.ols(formula + " + I(T**3)", raw).fit().bayes_order_test("D = 0")


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_prior_of_a_fit_that_is_not_refitted_is_right_or_refused(clock):
    res, clean = (smf.rlm(f"y ~ D + {ORDINARY[3]}", d).fit() for d in panel(8, clock))
    expected = clean.bayes_order_test("D = 0").bf_complement["H1"]
    with suppress(ht.ModelError):
        found = res.bayes_order_test("D = 0").bf_complement["H1"]
        assert found == pytest.approx(expected, rel=0.01)


def clustered(d):
    return {"cov_type": "cluster", "cov_kwds": {"groups": d.s}}


SANDWICHES = {
    "OLS": lambda f, d: smf.ols(f"y ~ {f}", d).fit(**clustered(d)),
    "HAC": lambda f, d: smf.ols(f"y ~ {f}", d).fit(cov_type="HAC", cov_kwds={"maxlags": 2}),
    "redundant": lambda f, d: smf.ols(f"y ~ {f} + I(2 * T)", d).fit(**clustered(d)),
    "GLM": lambda f, d: smf.glm(f"n ~ {f}", d, family=sm.families.Poisson()).fit(cov_type="HC0"),
    "GEE": lambda f, d: smf.gee(f"y ~ {f}", "s", d).fit(),
}


@pytest.mark.parametrize("wide", [2, 200])
@pytest.mark.parametrize("name", SANDWICHES)
def test_a_sandwich_beside_a_quadratic_in_years(name, wide, monkeypatch):
    monkeypatch.setattr(refit, "WIDE", wide)
    fits = [SANDWICHES[name]("D + T + I(T**2)", d) for d in panel(24, "years", repeats=3)]
    res, clean = (each.bayes_order_test("D = 0").bf_complement["H1"] for each in fits)
    assert res == pytest.approx(clean, rel=2e-3)


@pytest.mark.parametrize("cov_type", ["robust", "clustered", "kernel", "autocorrelated"])
@pytest.mark.parametrize("model", [PooledOLS, PanelOLS, RandomEffects, BetweenOLS])
def test_a_panel_sandwich_beside_a_quadratic_in_years(model, cov_type):
    formula = "y ~ 1 + D + T + I(T**2)"
    frames = panel(96, "years")
    if model is BetweenOLS:  # It needs years that differ between entities, and has no kernels.
        frames = [d.assign(T=d["T"] + d.s % 9) for d in frames]
        cov_type = "clustered" if cov_type == "clustered" else "robust"
    fits = [model.from_formula(formula, d.set_index(["s", "t"])) for d in frames]
    fits = [each.fit(cov_type=cov_type) for each in fits]
    before = fits[0].cov.copy()
    res, clean = (ht.bayes_order_test(each, "D = 0").bf_complement["H1"] for each in fits)
    assert res == pytest.approx(clean, rel=2e-3)
    errors = [ht.means(each, "D").summary_frame()["std err"].tolist() for each in fits]
    assert errors[0] == pytest.approx(errors[1], rel=2e-3)
    assert (fits[0]._deferred_cov() == before.to_numpy()).all()


@pytest.mark.parametrize("cov_type", ["robust", "heteroskedastic", "kernel"])
def test_a_sandwich_that_cannot_be_mended_serves_the_other_columns(cov_type):
    models = (IV2SLS.from_formula("y ~ 1 + D + T + I(T**2)", d) for d in panel(24, "years"))
    options = {"bandwidth": 3} if cov_type == "kernel" else {}
    raw, centred = (each.fit(cov_type=cov_type, **options) for each in models)
    found, expected = (
        ht.bayes_order_test(each, "D = 0").log_bf_complement for each in (raw, centred)
    )
    assert found["H1"] == pytest.approx(expected["H1"], abs=0.05)
    with pytest.raises(ht.ModelError, match="Centre"):
        ht.bayes_order_test(raw, "T + 4020 * I(T**2) > 0")


def test_a_robust_fit_that_miscounts_its_rank_among_many_rows_is_tested():
    fits = [smf.rlm("y ~ D + T + I(T**2)", each).fit() for each in panel(24, "years", repeats=30)]
    assert fits[0].df_model < fits[1].df_model
    raw, centred = (each.bayes_order_test("D = 0").log_bf_complement["H1"] for each in fits)
    assert raw == pytest.approx(centred, rel=1e-3, abs=0.01)


@pytest.mark.parametrize("name", ["OLS", "GLM"])
@pytest.mark.parametrize("mistake", ["pivot", "dependency"])
def test_a_refit_of_another_model_is_refused(name, mistake, monkeypatch):
    raw, centred = panel(8, "years")
    res = FITS[name](designs(ORDINARY[0], raw, centred)[0], raw)
    if mistake == "pivot":
        monkeypatch.setattr(refit, "pivots", lambda null, units: np.array([len(null) - 1]))
        monkeypatch.setattr(rank, "echelon", lambda basis: basis + 1e-13)
    else:
        monkeypatch.setattr(rank, "dependencies", lambda *_: np.eye(len(res.params))[:, -1:])
    with pytest.raises(ht.ModelError, match="would change the model"):
        res.bayes_order_test("D > 0")
