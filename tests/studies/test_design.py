"""`design`: each replicate gets the test that a real fit of its sample would get."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.studies.simulate.sampled import SampledPopulation
from tests.benchmarks.planning import studies

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "g": RNG.choice(list("abc"), 200, p=[0.6, 0.3, 0.1]),
        "h": RNG.choice(list("uv"), 200, p=[0.7, 0.3]),
        "site": np.where(np.arange(200) < 4, "rare", "main"),
        "d": RNG.choice([1, 2], 200, p=[0.8, 0.2]),
        "x": RNG.normal(50, 10, 200),
        "z": RNG.normal(size=200),
        "t": RNG.uniform(0.5, 3, 200),
        "y": RNG.integers(2, size=200),
    }
)
MEANS = {"control": 0, "drug": 0.5}


class Recorder:
    """A generator that notes what it draws."""

    def __init__(self, rng):
        self.rng, self.drawn = rng, []

    def __getattr__(self, name):
        def draw(*arguments):
            self.drawn.append(getattr(self.rng, name)(*arguments))
            return self.drawn[-1]

        return draw


@pytest.fixture
def draws(monkeypatch):
    """The random numbers behind the last samples that were fitted."""
    fits, last = SampledPopulation.fits, []

    def recorded(population, nobs, count, rng):
        found = fits(population, nobs, count, recorder := Recorder(rng))
        last[:] = recorder.drawn
        return found

    monkeypatch.setattr(SampledPopulation, "fits", recorded)
    return last


def wls(formula, data):
    return smf.wls(formula, data, weights=data.t)


def rates(formula, data):
    return smf.glm(formula, data, family=sm.families.Poisson(), exposure=data.t)


def real_logs(model, formula, data, hypotheses, options):
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = model(formula, data).fit(**({} if model in (smf.ols, wls) else {"disp": 0}))
            return fit.bayes_order_test(hypotheses, **options).log_bf_unconstrained.iloc[:2]
        except (ht.ModelError, ht.HypothesisError):
            return [np.nan] * 2


LEVELS = "g[T.b] = g[T.c] = 0; 0 < g[T.c] < 9"


@pytest.mark.parametrize(
    ("model", "formula", "hypotheses", "nobs", "options"),
    [
        (smf.ols, "g + x", LEVELS, 40, {}),
        (smf.ols, "g + x", LEVELS, 12, {"fraction": 2}),  # A group is missing, or gives no share.
        (smf.ols, "g + x", LEVELS, 40, {"groups": False}),
        (smf.ols, "g + x", LEVELS, 40, {"prior": "bain"}),
        (smf.ols, "g + h + x", "g = 0; h[T.v] > g[T.a]", 25, {}),  # Some cells are empty.
        (smf.ols, "d * x + site", "d:x = 0; x > 0.01", 40, {}),  # The rare site is often missing.
        (smf.ols, "g + d + x", "d = x; g[T.b] = 0.1", 40, {"standardize": True}),
        (
            smf.ols,
            "g + bs(z, knots=[0], lower_bound=-4, upper_bound=4)",
            LEVELS,
            40,
            {"standardize": True},
        ),
        (wls, "g + x", LEVELS, 40, {}),
        (smf.logit, "g + z", LEVELS, 40, {}),  # A level is often separated.
        (smf.logit, "h + x + z", "x = z; h[T.v] = 0", 60, {"standardize": True}),
        (smf.poisson, "d + z", "d = 0; z > 0.1", 40, {}),
        (rates, "h + z", "h[T.v] = 0; z > 0.1", 30, {}),
        (rates, "h + z + site", "h[T.v] = 0; z > 0.1", 60, {}),  # The rare site may have no event.
        (smf.logit, "h + z + site", "h[T.v] = 0; z > 0.1", 60, {}),
    ],
)
def test_each_replicate_gets_the_test_of_its_real_fit(
    draws, model, formula, hypotheses, nobs, options
):
    design = model(f"y ~ {formula}", TABLE)
    true = np.random.default_rng(1).normal(0, 0.3, design.exog.shape[1]) / design.exog.max(axis=0)
    params = dict(zip(design.exog_names, true, strict=True))
    study = ht.simulate(hypotheses, params, nobs, design=design, reps=8, **options)
    expected = []
    for rows, y in zip(*draws[:2], strict=True):
        data = TABLE.iloc[rows].reset_index(drop=True)
        if model in (smf.ols, wls):
            y = design.exog[rows] @ true + y / (np.sqrt(data.t) if model is wls else 1)
        expected.append(real_logs(model, f"y ~ {formula}", data.assign(y=y), hypotheses, options))
    assert np.isfinite(expected).any()
    assert_allclose(study.frame.log_bf_unconstrained.unstack(), expected, atol=1e-4)


@pytest.mark.parametrize("model", [smf.ols, smf.logit, smf.poisson])
def test_a_row_that_is_drawn_often_counts_as_so_many_rows(draws, model):
    table = pd.DataFrame({"g": list("aabbc"), "z": [0, 1, 0, 2, 1], "y": 0})
    options = {"standardize": model is smf.ols}
    design = model("y ~ g + z", table)
    study = ht.simulate(LEVELS, {"z": 0.3}, 80, design=design, reps=3, **options)
    expected = []
    for counts, *drawn in zip(*draws, strict=True):
        parts = []
        for count, z, value, *gamma in zip(counts, table.z, *drawn, strict=True):
            if model is smf.ols:
                about = stats.zscore(np.arange(count)) * np.sqrt(2 * gamma[0] / count)
                parts.append(0.3 * z + value / count**0.5 + about)
            else:
                parts.append(value // count + (np.arange(count) < value % count))
        data = table.loc[table.index.repeat(counts)].assign(y=np.concatenate(parts))
        expected.append(real_logs(model, "y ~ g + z", data.reset_index(), LEVELS, options))
    assert_allclose(study.frame.log_bf_unconstrained.unstack(), expected, atol=1e-4)


@pytest.mark.parametrize("nobs", [20, 41, 10**9])
def test_two_equal_groups_have_the_power_of_the_t_test(nobs):
    # The Bayes factor of an order of two means exceeds 10 where the one-sided p is below 1/11.
    gap = 4 / nobs**0.5
    study = ht.simulate("b > a", {"a": 7, "b": 7 + gap}, nobs, design="groups", sigma=2, reps=4000)
    shift = gap / 2 / (1 / (nobs // 2) + 1 / (nobs - nobs // 2)) ** 0.5
    power = stats.nct.sf(stats.t.isf(1 / 11, nobs - 2), nobs - 2, shift)
    assert study.summary_frame().above_10["H1", "bf_complement"] == pytest.approx(power, abs=0.025)


def test_a_dummy_needs_the_size_of_two_groups():
    text = "g[T.b] > 0; g[T.b] = 0"
    with pytest.raises(ValueError, match="looks like a level"):
        ht.sample_size(text, {"g[T.b]": 0.5})
    model = smf.ols("y ~ g", pd.DataFrame({"g": ["a", "b"], "y": 0}))
    drawn = ht.sample_size(text, {"g[T.b]": 0.5}, design=model)
    equal = ht.sample_size("drug > control; drug = control", MEANS, design=" Groups")
    assert 170 < drawn.nobs < 220
    assert 170 < equal.nobs < 220
    assert not np.any(np.array([*equal.interval, *equal.powers]) % 2)


def test_real_refits_reach_the_planned_power():
    study, rng = studies()["Poisson"], np.random.default_rng(0)
    nobs = ht.sample_size(study.hypotheses, study.params, design=study.design(), reps=500).nobs
    passed = [study.passes(nobs, study.means(), rng) for _ in range(100)]
    assert np.mean(passed) == pytest.approx(0.8, abs=0.1)


def test_the_cells_of_a_factorial_are_named_by_their_levels():
    means = TABLE.groupby(["g", "h"]).z.mean()
    typed = {f"{g}:{h}": mean for (g, h), mean in means.items()}
    one, other = (
        ht.simulate("b:v - b:u > a:v - a:u", params, 60, design="groups", reps=5)
        for params in (means, typed)
    )
    assert one.frame.equals(other.frame)
    assert one.header["Design"] == "6 equal groups"


def test_marginal_means_serve_as_the_groups_means():
    pilot = smf.ols("z ~ g", TABLE).fit()
    means, typed = ht.means(pilot, "g"), TABLE.groupby("g").z.mean()
    one = ht.simulate("c > g[b] > a", means, 60, design="groups", sigma=2, reps=5)
    other = ht.simulate("c > b > a", typed, 60, design="groups", sigma=2, reps=5)
    assert_allclose(one.frame.fit, other.frame.fit)
    with pytest.raises(ValueError, match="with sigma"):
        ht.sample_size("c > b > a", means, design="groups")


@pytest.mark.parametrize("design", [None, smf.ols("y ~ z + x", TABLE)])
def test_estimates_serve_as_the_true_coefficients(design):
    true = {"z": 0.3, "x": 0.01}
    one, other = (
        ht.simulate("z > x", params, 40, design=design, reps=3)
        for params in (ht.Estimates(true, se=[1, 1]), true)
    )
    assert_allclose(one.frame.fit, other.frame.fit)


def test_what_is_left_out_is_the_pilots():
    pilot = smf.ols("z ~ g + x", TABLE).fit()
    before = pickle.dumps((pilot.params, pilot.model.exog, TABLE))
    spelled = {"params": {**pilot.params, "x": 0.02}, "sigma": pilot.scale**0.5}
    one = ht.simulate("x > 0", {"x": 0.02}, 30, design=pilot, reps=5)
    other = ht.simulate("x > 0", nobs=30, design=pilot.model, reps=5, **spelled)
    assert one.frame.equals(other.frame)
    assert pickle.dumps((pilot.params, pilot.model.exog, TABLE)) == before
    assert str(pickle.loads(pickle.dumps(one))) == str(one)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.sampled_from([smf.ols, smf.logit]), st.floats(-6, 6), st.floats(-1e3, 1e3))
def test_the_units_and_origin_of_a_predictor_change_nothing(model, exponent, origin):
    def logs(unit, origin):
        design = model("y ~ h + z", TABLE.assign(z=unit * (TABLE.z + origin)))
        params = {"Intercept": -0.3 * origin, "z": 0.3 / unit}
        return ht.simulate("z = h[T.v] = 0", params, 50, design=design, reps=5).frame.log_fit

    assert_allclose(logs(10**exponent, origin) - exponent * np.log(10), logs(1, 0), atol=1e-5)


def test_untestable_samples_count_as_no_evidence():
    design = smf.ols("y ~ site", TABLE)
    study = ht.simulate("site[T.rare] > 0", {"site[T.rare]": 50}, 40, design=design)
    missed = study.frame.fit.isna().mean()
    assert missed == pytest.approx(0.98**40, abs=0.05)
    assert_allclose(study.summary_frame().above_1, 1 - missed)
    assert f"{100 * missed:.3g}% of the samples could not be tested" in study.summary().notes[-1]
    plan = ht.sample_size("site[T.rare] > 0", {"site[T.rare]": 50}, design=design, reps=400)
    assert 1 - 0.98**plan.nobs == pytest.approx(0.8, abs=0.05)
    assert "could not be tested" in plan.summary().notes[-1]


def test_a_design_in_which_no_sample_can_be_tested():
    design = smf.logit("y ~ z", TABLE)
    study = ht.simulate("z > 0", {"Intercept": -40, "z": 1}, 20, design=design, reps=10)
    with pytest.raises(ValueError, match="no sample could be tested"):
        study.plot("fit")
    assert not study.summary_frame().above_1.any()
    assert "100% of the samples" in study.summary().notes[-1]


def ols(formula, **settings):
    return smf.ols(formula, TABLE).fit(**settings)


@pytest.mark.parametrize(
    ("design", "changes", "message"),
    [
        (lambda: "group", {}, "must be .groups., a fit or an unfitted model, not 'group'"),
        (lambda: "groups", {"params": None}, "the groups' means"),
        (lambda: "groups", {"corr": 0.2}, "corr does not apply"),
        (lambda: "groups", {"standardize": True}, "in standard deviations"),
        (lambda: TABLE, {}, "a table of predictors"),
        (lambda: smf.probit("y ~ z", TABLE), {}, "not Probit"),
        (lambda: smf.glm("y ~ z", TABLE), {}, "not a Gaussian GLM"),
        (
            lambda: smf.glm("y ~ z", TABLE, family=sm.families.Poisson(), freq_weights=TABLE.d),
            {},
            "weights or trials",
        ),
        (lambda: ols("y ~ z", cov_type="HC3"), {}, "its own cov_type"),
        (lambda: smf.ols("y ~ z + I(2*z)", TABLE), {}, r"other columns determine 'I\(2 \* z\)'"),
        (lambda: ols("y ~ z * g"), {"standardize": True}, "no interaction"),
        (lambda: ols("y ~ z + I(z**2)"), {"standardize": True}, "no interaction or power"),
        (lambda: ols("y ~ z"), {"params": {"zz": 1}}, "Unknown name 'zz'"),
        (lambda: ols("y ~ z"), {"groups": "g"}, "groups does not apply"),
        (lambda: ols("y ~ z + g"), {"nobs": 4}, "at least 5"),
        (lambda: smf.logit("y ~ z", TABLE), {"sigma": 1}, "sigma does not apply"),
        (lambda: smf.poisson("y ~ z + x", TABLE), {"params": {"x": 1}}, "log scale"),
    ],
)
def test_bad_input(design, changes, message):
    arguments = {"hypotheses": "z > 0", "params": {"z": 1}, "nobs": 20} | changes
    with pytest.raises(ValueError, match=message):
        ht.simulate(**arguments, design=design())


@pytest.mark.filterwarnings("ignore")
def test_nothing_is_taken_from_a_separated_pilot():
    pilot = smf.logit("y ~ z", TABLE.assign(y=(TABLE.z > 0) * 1)).fit(method="bfgs", disp=0)
    with pytest.raises(ht.ModelError, match="separated"):
        ht.simulate("z > 0", {"z": 1}, 50, design=pilot)
    assert ht.simulate("z > 0", {"z": 1}, 50, design=pilot.model, reps=2).reps == 2
