"""The sample size counts independent observations, however they are stored."""

import json
from pathlib import Path

import linearmodels as lm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.miscmodels.ordinal_model import OrderedModel

import statsmodels_hyptest as ht
from statsmodels_hyptest.models import mapped_loadings
from tests.conftest import simulate
from tests.reading import read_estimates

F = "y ~ a + b"
BINOMIAL, POISSON, LINKS = sm.families.Binomial, sm.families.Poisson, sm.families.links
DATA = Path(__file__).parents[1] / "data"
HAS_JACKKNIFE = not sm.__version__.startswith("0.14")


def bayes_factors(res, text, **options):
    return ht.bayes_order_test(res, text, **options).bf_unconstrained.to_numpy()


def size(res):
    estimates = read_estimates(res)
    return estimates.nobs, estimates.unit, estimates.df_resid


@settings(max_examples=6)
@given(st.integers(0, 1000), st.booleans(), st.sampled_from([1, 2]))
def test_binomial_trials_in_any_layout(seed, use_t, fraction):
    data = simulate(seed=seed).assign(n=1)
    cells = data.groupby(["t", "w"], as_index=False)[["event", "n"]].sum()
    cells = cells.assign(miss=cells.n - cells.event, share=cells.event / cells.n)
    alike = data.groupby(["t", "w", "event"], as_index=False).n.sum()
    models = [
        smf.glm("event ~ t + w", data, family=BINOMIAL()),
        smf.logit("event ~ t + w", data),
        smf.glm("event + miss ~ t + w", cells, family=BINOMIAL()),
        smf.glm("share ~ t + w", cells, family=BINOMIAL(), var_weights=cells.n),
        smf.glm("event ~ t + w", alike, family=BINOMIAL(), freq_weights=alike.n),
    ]
    fits = [model.fit(use_t=use_t, disp=0) for model in models]
    first, *others = (bayes_factors(res, "w = 0; 0 < t < 0.1", fraction=fraction) for res in fits)
    assert np.allclose(others, first, rtol=1e-4)
    assert size(fits[3]) == (200, "trials", 197 if use_t else None)


@settings(max_examples=6)
@given(st.integers(0, 1000), st.booleans())
def test_events_by_person_and_aggregated(seed, use_t):
    data = simulate(seed=seed)
    cells = data.groupby(["t", "w"], as_index=False)[["event", "time"]].sum()
    formula = "event ~ t + w"
    models = [
        smf.glm(formula, data, family=POISSON(), exposure=data.time),
        smf.glm(formula, cells, family=POISSON(), offset=np.log(cells.time)),
        smf.glm("I(event / time) ~ t + w", cells, family=POISSON(), var_weights=cells.time),
        smf.poisson(formula, cells, exposure=cells.time),
    ]
    fits = [model.fit(use_t=use_t, disp=0) for model in models]
    first, *others = (bayes_factors(res, "w = 0") for res in fits)
    assert np.allclose(others, first, rtol=1e-4)
    assert {size(res)[:2] for res in fits[:2]} == {(data.event.sum(), "events")}


@pytest.mark.parametrize("options", [{"scale": "X2"}, {"cov_type": "HC0"}])
def test_a_variance_estimated_from_the_rows_counts_the_rows(data, options):
    cells = data.assign(miss=1 - data.event).groupby("id")[["event", "miss", "a"]].sum()
    res = smf.glm("event + miss ~ a", cells, family=BINOMIAL()).fit(use_t=True, **options)
    assert size(res) == (20, "observations", 18)


@pytest.mark.parametrize("options", [{"scale": "X2"}, {"cov_type": "HC1"}])
@pytest.mark.parametrize("unit", [1, 1e3, 1e6])
def test_money_has_no_events(data, options, unit):
    data["money"], data["rich"] = (1000 * data.time).round(), 1 * (data.w == 1)
    data["y"], offset = data.money / unit, np.log(data.share + 1)
    models = [smf.glm("y ~ rich + a", data, family=POISSON(), offset=offset)]
    models += [smf.poisson("y ~ rich + a", data, offset=offset)] * ("cov_type" in options)
    same = smf.glm("money ~ rich + a", data, family=POISSON(), offset=offset).fit(**options)
    for res in (model.fit(disp=0, **options) for model in models):
        assert size(res) == (200, "observations", None)
        expected = bayes_factors(same, "rich = 0")
        assert bayes_factors(res, "rich = 0") == pytest.approx(expected, rel=1e-3)


def test_poissons_own_variance_takes_the_response_for_events(data):
    shared = smf.glm("I(event / 2) ~ a", data, family=POISSON(), exposure=data.w)
    assert size(shared.fit()) == (data.event.sum() / 2, "events", None)
    tiny = smf.glm("I(time / 1e4) ~ a", data, family=POISSON(), exposure=data.w)
    with pytest.raises(ht.ModelError, match="robust cov_type"):
        tiny.fit().bayes_order_test("a = 0")
    assert size(tiny.fit(cov_type="HC1")) == (200, "observations", None)


@pytest.mark.parametrize("kind", ["freq_weights", "var_weights"])
def test_survey_weights_raw_and_normalized(data, kind):
    fits = [
        smf.glm("event ~ a + b", data, family=BINOMIAL(), **{kind: weights}).fit(
            cov_type="cluster", cov_kwds={"groups": data.id}
        )
        for weights in (1000.0 * data.w, data.w / data.w.mean())
    ]
    assert bayes_factors(fits[0], "a = 0") == pytest.approx(bayes_factors(fits[1], "a = 0"))
    assert size(fits[0]) == (20, "clusters", None)


def robust(cov_type, **given):
    def fit(d):
        settings = {key: d[value].to_numpy() for key, value in given.items()}
        lags = {} if cov_type.lower().startswith("cluster") else {"maxlags": 2}
        return smf.ols(F, d).fit(cov_type=cov_type, cov_kwds=settings | lags, use_t=True)

    return fit


def panel(model, formula=F + " + 1", **options):
    return lambda d: model.from_formula(formula, d.set_index(["id", "t"])).fit(**options)


CLUSTERS, PERIODS = (20, "clusters", 19), (10, "periods", 9)
IV, SYSTEM = "y ~ 1 + a + [b ~ instrument]", {"one": "y ~ 1 + a", "two": "z ~ 1 + a + b"}
SIZES = {
    "capital": (robust("Cluster", groups="id"), CLUSTERS),
    "jackknife": (robust("cluster-jk", groups="id"), CLUSTERS),
    "CRV3": (robust("cluster-crv3", groups="id"), CLUSTERS),
    "two ways": (robust("cluster", groups=["id", "t"]), (10, "clusters", 9)),
    "panel HAC": (robust("nw-panel", groups="id"), CLUSTERS),
    "panel HAC by time": (robust("hac-panel", time="t"), CLUSTERS),
    "Driscoll-Kraay": (robust("hac-groupsum", time="t"), PERIODS),
    "Cox": (lambda d: smf.phreg("time ~ a", d).fit(groups=d.id), (20, "clusters", None)),
    "entities": (panel(lm.PanelOLS, cov_type="clustered", cluster_entity=True), CLUSTERS),
    "times": (panel(lm.PooledOLS, cov_type="clustered", cluster_time=True), (10, "clusters", 9)),
    "kernel": (panel(lm.PanelOLS, cov_type="kernel"), PERIODS),
    "autocorrelated": (panel(lm.PooledOLS, cov_type="autocorrelated"), CLUSTERS),
    "Fama-MacBeth": (panel(lm.FamaMacBeth), PERIODS),
    "IV": (
        lambda d: lm.IV2SLS.from_formula(IV, d).fit(
            cov_type="clustered", clusters=d.id, debiased=True
        ),
        CLUSTERS,
    ),
    "SUR": (
        lambda d: lm.SUR.from_formula(SYSTEM, d).fit(debiased=True),
        (200, "observations", 197),
    ),
    "ARDL": (lambda d: sm.tsa.ARDL(d.y, 1, d[["a"]], 4).fit(), (196, "observations", 189)),
    "exact diffuse": (
        lambda d: sm.tsa.SARIMAX(d.y.cumsum(), order=(1, 1, 0), use_exact_diffuse=True).fit(disp=0),
        (199, "observations", None),
    ),
}


@pytest.mark.parametrize("name", SIZES)
def test_what_is_counted(data, name):
    if name in ("jackknife", "CRV3") and not HAS_JACKKNIFE:
        pytest.skip("statsmodels 0.14 has no cluster jackknife")
    fit, expected = SIZES[name]
    assert size(fit(data)) == expected


def test_estimates_carried_to_new_periods_do_not_take_their_number(data):
    res = sm.tsa.ARIMA(data.y[:195], order=(1, 0, 0)).fit()
    extended = res.extend(data.y[195:])
    assert bayes_factors(extended, "ar.L1 > 0") == pytest.approx(bayes_factors(res, "ar.L1 > 0"))
    with pytest.raises(ht.ModelError, match="nobs="):
        ht.bayes_order_test(extended, "ar.L1 = 0")
    expected = bayes_factors(res, "ar.L1 = 0")
    assert bayes_factors(extended, "ar.L1 = 0", nobs=195) == pytest.approx(expected)


def degrees_of_freedom(estimates, **weights):
    row = np.array([[weights.get(name, 0.0) for name in estimates.names]])
    return min(s.df_resid for s in estimates.strata if mapped_loadings(row, s.loadings).any())


def test_mixed_degrees_of_freedom_are_those_of_nlme():
    case = json.loads((DATA / "means.json").read_text())["mixed_df"]
    trial = pd.read_csv(DATA / "synth_trial.csv")
    estimates = read_estimates(smf.mixedlm(case["formula"], trial, groups=case["groups"]).fit())
    for name in estimates.names[1:]:
        expected = case["between" if name.startswith("arm") else "within"]
        assert degrees_of_freedom(estimates, **{name: 1}) == expected


@pytest.mark.parametrize(
    "terms", ["arm * when", "0 + arm:when", "C(arm, Sum) * C(when, Helmert)", "0 + when + when:arm"]
)
def test_contrasts_of_means_find_their_stratum_in_any_coding(data, terms):
    data = data.assign(arm=np.where(data.id < 8, "p", "q"), when=np.where(data.t < 5, "e", "l"))
    res = smf.mixedlm(f"y ~ {terms}", data, groups="id").fit()
    cells = res.model.exog[[0, 9, 190, 199]]
    means = read_estimates(res).transform(cells, ["pe", "pl", "qe", "ql"])
    assert degrees_of_freedom(means, pl=1, pe=-1) == 178
    assert degrees_of_freedom(means, pl=1, pe=-1, ql=-1, qe=1) == 178
    assert degrees_of_freedom(means, pl=1, pe=1, ql=-1, qe=-1) == 18


def test_a_random_slope_and_its_moderators_count_the_groups(data):
    data = data.assign(arm=1 * (data.id < 8), y=data.y + np.sin(data.id) * data.a)
    for random in ({"re_formula": "~a"}, {"re_formula": "1", "vc_formula": {"s": "0 + a"}}):
        estimates = read_estimates(
            smf.mixedlm("y ~ arm * a + b", data, groups="id", **random).fit()
        )
        found = [degrees_of_freedom(estimates, **{name: 1}) for name in ("a", "arm:a", "b")]
        assert found == [18, 18, 179]


def test_variance_components_count_their_levels(data):
    data["half"], data["arm"], data["long"] = data.t // 5, data.id % 2, data.t % 2
    data["y"] += np.sin(data.t) + np.cos(7 * data.id * (1 + data.half))
    nested = smf.mixedlm(
        "y ~ half + a", data, groups="id", re_formula="1", vc_formula={"h": "0 + C(half)"}
    )
    estimates = read_estimates(nested.fit())
    assert [degrees_of_freedom(estimates, **{name: 1}) for name in ("half", "a")] == [19, 159]
    components = {"subject": "0 + C(id)", "item": "0 + C(t)"}
    crossed = smf.mixedlm("y ~ arm + long", data, groups=np.ones(200), vc_formula=components)
    estimates = read_estimates(crossed.fit())
    assert [degrees_of_freedom(estimates, **{name: 1}) for name in ("arm", "long")] == [18, 8]


def linked(formula, family, link):
    return lambda d: smf.glm(formula, d, family=family(link())).fit()


SCALES = [
    (lambda d: smf.glm(F, d).fit(), None),
    (lambda d: smf.logit("event ~ a", d).fit(disp=0), "log odds"),
    (lambda d: smf.probit("event ~ a", d).fit(disp=0), "probit"),
    (lambda d: smf.poisson("count ~ a", d).fit(disp=0), "log rate"),
    (lambda d: smf.phreg("time ~ a", d).fit(), "log hazard"),
    (lambda d: OrderedModel(d.grade, d[["a"]], distr="logit").fit(method="bfgs"), "log odds"),
    (linked("event ~ a", BINOMIAL, LINKS.CLogLog), "log hazard"),
    (linked("event ~ t", BINOMIAL, LINKS.Log), "log risk"),
    (linked("time ~ a", sm.families.Gamma, LINKS.Log), "log mean"),
]


@pytest.mark.parametrize(("fit", "scale"), SCALES)
def test_the_scale_is_named(data, fit, scale):
    assert read_estimates(fit(data)).scale == scale


@pytest.mark.parametrize("formula", ["n ~ g * event", "n ~ g * event + C(w)"])
def test_a_contingency_table_counts_its_cases(data, formula):
    factors = ["g", "event", "w"][: 2 + ("w" in formula)]
    table = data.groupby(factors).size().unstack(fill_value=0).stack().rename("n").reset_index()
    text = "g[T.v]:event = 0"
    rates = smf.glm(formula, table, family=POISSON(), exposure=np.ones(len(table))).fit()
    res = smf.glm(formula, table, family=POISSON()).fit()
    assert read_estimates(res).nobs == len(data)
    assert bayes_factors(res, text) == pytest.approx(bayes_factors(rates, text))
    cases = smf.logit("event ~ g", data).fit(disp=0)
    assert bayes_factors(res, text) == pytest.approx(bayes_factors(cases, "g[T.v] = 0"), rel=0.1)
    assert read_estimates(smf.poisson("w ~ g * event", data).fit(disp=0)).unit == "observations"
