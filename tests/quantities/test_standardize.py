import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from linearmodels import PanelOLS
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht
from tests.reading import read_estimates


def z_scores(values):
    return (values - values.mean()) / values.std()


def assert_matches(estimates, refit):
    names = list(estimates.names)
    assert_allclose(estimates.params, refit.params[names], rtol=1e-7)
    assert_allclose(estimates.cov, refit.cov_params().loc[names, names], rtol=1e-7, atol=1e-14)


def test_every_column_of_an_array_is_scaled_on_the_fitted_rows(data):
    data.loc[data.a > 2, "y"] = np.nan
    model = smf.ols("y ~ a * b + g", data)
    y, columns = pd.Series(model.endog), pd.DataFrame(model.exog, columns=model.exog_names)
    refit = sm.OLS(z_scores(y), sm.add_constant(z_scores(columns.iloc[:, 1:]))).fit()
    res = sm.OLS(y, columns).fit()
    estimates = read_estimates(res, standardize=True)
    assert (estimates.k, len(estimates.names)) == (6, 5)
    assert_matches(estimates, refit)
    assert_allclose(read_estimates(res).predictor_sd, [np.nan, *columns.std()[1:]])


@pytest.mark.parametrize(
    "rhs",
    [
        "x*z*count",
        "C(dose, Sum)*x*arm + hit",
        "0 + dose + dose:x",
        "0 + dose + arm + arm:x",
        "dose + dose:x + z + x:z",
        "arm*(x + I(x**2) + np.power(x, 3))",
        "x + z + I(x*z) + I(z**2)",
        "flag*x",
    ],
)
def test_it_is_a_refit_on_z_scores(rhs, trial, engine):
    trial.loc[trial.z > 3, "y"] = np.nan
    trial["flag"] = trial.hit == 1
    estimates = read_estimates(smf.ols(f"y ~ {rhs}", trial).fit(), standardize=True)
    trial = trial.dropna().astype({"count": float, "hit": float})
    numeric = ["y", "x", "z", "count", "hit"]
    trial[numeric] = z_scores(trial[numeric])
    assert_matches(estimates, smf.ols(f"y ~ {rhs}", trial).fit())
    assert "not centred" not in estimates.scaling


@pytest.mark.parametrize(
    ("rhs", "by_hand"),
    [
        ("x*np.log(z) + I(np.log(z)**2)", "x*log + I(log**2)"),
        ("I(x/10) + I(x**2/100)", "x + I(x**2)"),
        ("center(x)*z", "x*z"),
    ],
)
def test_a_transform_is_a_variable_and_a_multiple_changes_nothing(rhs, by_hand, trial):
    estimates = read_estimates(smf.logit(f"hit ~ {rhs}", trial).fit(disp=0), standardize=True)
    numbers = z_scores(trial[["x", "z"]].assign(log=np.log(trial.z)))
    refit = smf.logit(f"hit ~ {by_hand}", numbers.assign(hit=trial.hit)).fit(disp=0)
    assert_allclose(estimates.params, refit.params[1:], rtol=1e-7)


@pytest.mark.parametrize("rhs", ["x + x:z", "z + I(x**2)", "z + dose:x"])
def test_a_variable_whose_centring_would_change_the_model_is_only_scaled(rhs, trial, engine):
    estimates = read_estimates(smf.ols(f"y ~ {rhs}", trial).fit(), standardize=True)
    trial = trial.assign(y=z_scores(trial.y), z=z_scores(trial.z), x=trial.x / trial.x.std())
    assert_matches(estimates, smf.ols(f"y ~ {rhs}", trial).fit())
    assert "x not centred" in estimates.scaling


def test_changed_data_are_refused_only_where_they_are_needed(trial):
    whole, bare = (smf.ols(f"y ~ {rhs}", trial).fit() for rhs in ("x*z", "x:z"))
    before = read_estimates(whole, standardize=True)
    trial["x"] *= 10
    assert_allclose(read_estimates(whole, standardize=True).params, before.params)
    with pytest.raises(ht.ModelError, match="no longer give"):
        read_estimates(bare, standardize=True)


def test_models_that_absorb_the_intercept_are_centred_too(data):
    numbers = data.assign(**z_scores(data[["y", "a", "b"]]))
    for fit in (
        lambda d: smf.phreg("time ~ g/a + b", d, status=d.event).fit(),
        lambda d: PanelOLS.from_formula("y ~ a*b + EntityEffects", d.set_index(["id", "t"])).fit(),
    ):
        estimates = read_estimates(fit(data), standardize=True)
        assert_allclose(estimates.params, fit(numbers).params, rtol=1e-6)


def test_verdicts_on_real_data_are_those_of_the_plain_analysis():
    crime = sm.datasets.statecrime.load_pandas().data
    raw, by_hand = (smf.ols("murder ~ poverty*single", d).fit() for d in (crime, z_scores(crime)))
    test = raw.bayes_order_test("single > 0", standardize=True)
    assert_allclose(test.bf_complement, by_hand.bayes_order_test("single > 0").bf_complement)
    assert test.bf_complement["H1"] == pytest.approx(4.3e10, rel=0.02)

    res = smf.ols("income ~ C(educ) + age", sm.datasets.anes96.load_pandas().data).fit()
    text = "C(educ)[T.5.0] > C(educ)[T.3.0]"
    assert_allclose(
        res.bayes_order_test(text, standardize=True).fit, res.bayes_order_test(text).fit
    )


@given(st.integers(-5, 5), st.integers(-5, 5), st.integers(-1000, 1000))
def test_units_and_origins_do_not_matter(simulated, x_power, y_power, shift):
    moved = simulated.assign(a=(simulated.a + shift) * 10.0**x_power, y=simulated.y * 10.0**y_power)
    for how in (True, "delta"):
        first, second = (
            read_estimates(smf.ols("y ~ a + b", data).fit(), standardize=how)
            for data in (simulated, moved)
        )
        assert_allclose(second.params, first.params, rtol=1e-6)
        assert_allclose(second.cov, first.cov, rtol=1e-6)


def test_many_rows_are_measured_in_chunks():
    rng = np.random.default_rng(1)
    exog = sm.add_constant(rng.normal(1e4, [1, 5], (60_000, 2)))
    weights = rng.random(60_000)
    estimates = read_estimates(sm.WLS(rng.normal(size=60_000), exog, weights).fit())
    expected = np.sqrt(np.cov(exog.T, aweights=weights, ddof=0).diagonal() * 60_000 / 59_999)
    assert_allclose(estimates.predictor_sd[1:], expected[1:], rtol=1e-10)


def test_gls_with_variances_is_wls(data):
    gls, wls = (
        smf.gls("y ~ a + b", data, sigma=1 / data.w),
        smf.wls("y ~ a + b", data, weights=data.w),
    )
    first, second = (read_estimates(model.fit(), standardize=True) for model in (gls, wls))
    assert_allclose(first.params, second.params)


def test_cell_means_are_those_of_a_refit_on_z_scores(data):
    res = smf.ols("y ~ 0 + g + a + b", data).fit()
    data[["y", "a", "b"]] = z_scores(data[["y", "a", "b"]])
    refit = smf.ols("y ~ 0 + g + a + b", data).fit()
    estimates = read_estimates(res, standardize=True)
    assert len(estimates.names) == 5
    assert "cell means" in estimates.scaling
    assert_matches(estimates, refit)
    assert np.isnan(read_estimates(res).predictor_sd[:3]).all()
    text = "g[u] = g[v] > 0; g[u] > a"
    ours = res.bayes_order_test(text, standardize=True, groups="g")
    assert_allclose(ours.pmp, refit.bayes_order_test(text, groups="g").pmp, rtol=1e-6)


def test_cell_means_of_a_logit_are_taken_at_the_covariates_means(data):
    res = smf.logit("event ~ 0 + g + a", data).fit(disp=0)
    refit = smf.logit("event ~ 0 + g + a", data.assign(a=z_scores(data.a))).fit(disp=0)
    assert_matches(read_estimates(res, standardize=True), refit)


def test_shares_that_add_up_to_one_stand_in_for_the_intercept(data):
    res = smf.ols("y ~ 0 + share + I(1 - share) + a", data).fit()
    assert read_estimates(res, standardize=True).names == ("a",)


def test_the_intercept_is_refused(data):
    with pytest.raises(ht.ModelError, match="no standardized value"):
        smf.ols("y ~ a", data).fit().bayes_order_test("Intercept > 0", standardize=True)


def test_without_an_intercept_columns_are_scaled_and_not_centred(data):
    numbers = data[["y", "a", "b"]]
    estimates = read_estimates(smf.ols("y ~ 0 + a + b", data).fit(), standardize=True)
    assert_matches(estimates, smf.ols("y ~ 0 + a + b", numbers / numbers.std()).fit())
    assert "not centred" in estimates.scaling
    with pytest.raises(ht.ModelError, match="response is constant"):
        read_estimates(smf.ols("y ~ 0 + a", data.assign(y=1)).fit(), standardize=True)


@pytest.mark.parametrize("third", ["z", "C(event)"])
def test_delta_is_the_numerical_delta_method(data, third):
    sample = np.cov(data[["event" if "C" in third else "z", "a", "b", "y"]].T)

    def slopes(cov):
        sd = np.sqrt(cov.diagonal())
        sd[0] = 1 if "C" in third else sd[0]
        return np.linalg.solve(cov[:3, :3], cov[:3, 3]) * sd[:3] / sd[3]

    steps = 1e-6 * np.eye(16).reshape(16, 4, 4)
    jacobian = np.array([slopes(sample + step) - slopes(sample - step) for step in steps]).T / 2e-6
    wishart = np.einsum("ik,jl->ijkl", sample, sample) + np.einsum("il,jk->ijkl", sample, sample)
    estimates = read_estimates(smf.ols(f"y ~ {third} + a + b", data).fit(), standardize="delta")
    assert_allclose(estimates.cov, jacobian @ wishart.reshape(16, 16) @ jacobian.T / 200, rtol=1e-6)


@pytest.mark.parametrize("case_id", ["bain_standardize", "bain_logit", "bfpack_poisson"])
def test_peers(case_id):
    folder = Path(__file__).parents[1] / "data"
    peers = json.loads((folder / "peers.json").read_text())
    case = next(case for case in peers if case["id"] == case_id)
    name = case["data"]
    if name.endswith(".csv"):
        data = pd.read_csv(folder / name)
    else:
        data = getattr(sm.datasets, name).load_pandas().data
    res = getattr(smf, case["model"])(case["formula"], data).fit()
    frame = res.bayes_order_test(case["hypothesis"], **case["options"]).summary_frame()
    for label, expected in case["expected"].items():
        for column, value in expected.items():
            assert frame.loc[label, column] == pytest.approx(value, rel=0.02)


@pytest.mark.parametrize(
    ("fit", "options"),
    [
        (lambda d: smf.ols("y ~ a", d).fit(cov_type="HC3"), {}),
        (lambda d: smf.wls("y ~ a", d, weights=d.w).fit(), {}),
        (lambda d: smf.logit("event ~ a", d).fit(disp=0), {}),
        (lambda d: smf.ols("y ~ 0 + g + a", d).fit(), {}),
        (lambda d: smf.ols("y ~ a*b", d).fit(), {}),
        (lambda d: smf.ols("y ~ g + a", d).fit(), {"groups": "g"}),
    ],
)
def test_delta_is_refused_outside_its_theory(data, fit, options):
    with pytest.raises(ht.ModelError, match="normal theory"):
        read_estimates(fit(data), standardize="delta", **options)


def test_standardizing_leaves_the_test_of_one_rare_dummy_alone():
    rng = np.random.default_rng(0)
    rare, x = np.arange(2000) < 25, rng.normal(size=2000)
    data = {"g": rare * 1, "x": x, "y": 0.45 * rare + rng.normal(size=2000)}
    res = smf.ols("y ~ g + x", data).fit()
    raw, scaled = (res.bayes_order_test("g = 0; g > 0", standardize=how) for how in (False, True))
    np.testing.assert_allclose(scaled.bf_complement, raw.bf_complement)
    raw, scaled = (ht.explore(res, ["g", "x"], standardize=how) for how in (False, True))
    np.testing.assert_allclose(scaled.summary_frame(), raw.summary_frame())
    assert res.bayes_order_test("abs(g) > abs(x)", standardize=True).estimates.groups is None
