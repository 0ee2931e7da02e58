"""More rows of the same subjects are not more subjects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from linearmodels import BetweenOLS, RandomEffects
from statsmodels.discrete.conditional_models import ConditionalLogit, ConditionalPoisson

import statsmodels_hyptest as ht
from tests.reading import read_estimates

SUBJECTS = 30


def bayes_factor(res, text):
    return ht.bayes_order_test(res, text).bf_complement["H1"]


def trials(rows, seed):
    """Return two arms of subjects whose means are the same for any number of rows."""
    rng = np.random.default_rng(seed)
    arm = np.arange(SUBJECTS) % 2
    means = rng.normal(size=SUBJECTS) + 0.6 * arm
    noise = rng.normal(scale=0.3, size=(SUBJECTS, rows))
    y = means[:, None] + noise - noise.mean(axis=1, keepdims=True)
    subject = np.repeat(np.arange(SUBJECTS), rows)
    return pd.DataFrame({"subject": subject, "arm": arm[subject], "y": y.ravel()})


@pytest.mark.parametrize("text", ["t > 0", "t = 0", "abs(t) < 0.5"])
def test_two_measurements_give_the_paired_t_test(text):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"subject": np.repeat(range(12), 2), "t": np.tile([0, 1], 12)})
    data["y"] = 2 * rng.normal(size=12)[data.subject] + 1.5 * data.t + 0.4 * rng.normal(size=24)
    mixed = smf.mixedlm("y ~ t", data, groups="subject").fit()
    paired = smf.ols("y ~ 0 + t", {"y": np.diff(data.y)[::2], "t": np.ones(12)}).fit()
    assert bayes_factor(mixed, text) == pytest.approx(bayes_factor(paired, text), rel=0.01)


@settings(max_examples=6)
@given(st.sampled_from([2, 7, 60, 500]), st.integers(0, 99))
def test_a_mixed_model_gives_the_test_on_the_subjects_means(rows, seed):
    data = trials(rows, seed)
    # At 500 rows a subject, the default tolerance leaves the group variance 1% off.
    mixed = smf.mixedlm("y ~ arm", data, groups="subject").fit(gtol=1e-8)
    simple = smf.ols("y ~ arm", data.groupby("subject").mean()).fit()
    assert bayes_factor(mixed, "arm = 0") == pytest.approx(
        bayes_factor(simple, "arm = 0"), rel=0.01
    )


@pytest.mark.parametrize("rows", [2, 5, 200])
@pytest.mark.parametrize("terms", ["{0}", "{0} + arm + x", "{0} * arm + x", "{0} + I({0}**2) + x"])
def test_exact_age_is_tested_like_age_at_baseline(rows, terms):
    rng, data = np.random.default_rng(1), trials(rows, 0)
    data["baseline"], data["x"] = rng.normal(40, 10, SUBJECTS)[data.subject], rng.random(len(data))
    data["age"] = data.baseline + np.tile(np.linspace(0, 1 / 365, rows), SUBJECTS)
    exact, baseline = (
        smf.mixedlm("y ~ " + terms.format(name), data, groups="subject").fit(method="powell")
        for name in ("age", "baseline")
    )
    assert bayes_factor(exact, "age = 0") == pytest.approx(
        bayes_factor(baseline, "baseline = 0"), rel=0.05
    )
    assert (read_estimates(exact).dfs == read_estimates(baseline).dfs).all()


def test_exact_age_costs_a_degree_of_freedom_beside_a_random_slope(data):
    data["age"] = 40 + 10 * np.sin(data.id) + data.share / 365
    res = smf.mixedlm("y ~ a * age", data, groups="id", re_formula="~a").fit()
    assert read_estimates(res).dfs[:4].tolist() == [18] * 4


def test_age_over_many_years_is_estimated_within_subjects():
    rng, data = np.random.default_rng(1), trials(10, 0)
    data["age"] = rng.normal(40, 10, SUBJECTS)[data.subject] + np.tile(np.arange(10), SUBJECTS)
    res = smf.mixedlm("y ~ age", data, groups="subject").fit()
    assert res.bayes_order_test("age = 0").estimates.df_resid == len(data) - SUBJECTS - 1


@settings(max_examples=10)
@given(st.integers(3, 500), st.integers(0, 99), st.booleans())
def test_clustered_errors_do_not_drift_with_the_rows(rows, seed, use_t):
    def no_difference(data):
        clusters = {"groups": data.subject, "use_correction": False}
        res = smf.ols("y ~ arm", data).fit(cov_type="cluster", cov_kwds=clusters, use_t=use_t)
        return bayes_factor(res, "arm = 0")

    assert no_difference(trials(rows, seed)) == pytest.approx(no_difference(trials(2, seed)))


@pytest.mark.parametrize("controls", [2, 20, 200])
@pytest.mark.parametrize("groups", [None, "t"])
def test_more_trials_in_one_condition_leave_the_paired_test(controls, groups):
    rng = np.random.default_rng(0)
    level, effect = rng.normal(size=SUBJECTS), rng.normal(0.2, 1, SUBJECTS)
    subject, trial = np.divmod(np.arange(SUBJECTS * (controls + 2)), controls + 2)
    data = pd.DataFrame({"subject": subject, "t": 1 * (trial < 2)})
    data["y"] = level[subject] + effect[subject] * data.t + 0.1 * (-1) ** trial
    for res in (
        smf.ols("y ~ t", data).fit(cov_type="cluster", cov_kwds={"groups": subject}, use_t=True),
        smf.mixedlm("y ~ t", data, groups="subject", re_formula="~t").fit(),
    ):
        # The fits' standard errors differ a little from the paired one, by their own corrections.
        paired = ht.Estimates({"t": effect.mean()}, se=[res.bse["t"]], df_resid=SUBJECTS - 1)
        found = res.bayes_order_test("t = 0", groups=groups).bf_complement["H1"]
        assert found == pytest.approx(bayes_factor(paired, "t = 0"))


def test_few_cases_with_many_rows_are_still_the_smaller_group():
    subject = np.repeat(range(105), [40] * 5 + [2] * 100)
    y = np.random.default_rng(0).normal(size=105)[subject] + 0.01 * (-1) ** np.arange(400)
    data = pd.DataFrame({"y": y, "subject": subject, "case": 1 * (subject < 5)})
    test = smf.mixedlm("y ~ case", data, groups="subject").fit().bayes_order_test("case = 0")
    assert test.estimates.groups.sizes.tolist() == [100, 5]


def test_clustered_leads_follow_their_wald_test():
    rng = np.random.default_rng(0)
    unit, period = np.divmod(np.arange(120 * 40), 40)
    leads = 1.0 * (period[:, None] == np.arange(9))
    y = leads.sum(axis=1) * 0.25 + rng.normal(size=len(unit))
    res = sm.OLS(y, sm.add_constant(leads)).fit(cov_type="cluster", cov_kwds={"groups": unit})
    wald = res.wald_test(np.eye(10)[1:], scalar=True).statistic
    assert np.log(bayes_factor(res, "x* = 0")) == pytest.approx(4.5 * np.log(120) - wald / 2)


def as_panel(data):
    return data.set_index(["subject", data.groupby("subject").cumcount()])


@pytest.mark.parametrize("rows", [20, 200])
def test_random_effects_count_subjects_for_an_effect_between_them(rows):
    data = trials(rows, 0)
    res = RandomEffects.from_formula("y ~ 1 + arm", as_panel(data)).fit()
    means = smf.ols("y ~ arm", data.groupby("subject").mean()).fit()
    assert bayes_factor(res, "arm = 0") == pytest.approx(bayes_factor(means, "arm = 0"), rel=0.01)


def test_random_effects_have_the_degrees_of_freedom_of_a_mixed_model():
    data, rng = trials(6, 0), np.random.default_rng(1)
    data["x"] = rng.normal(size=len(data))
    data["age"] = rng.normal(size=SUBJECTS)[data.subject] + rng.normal(size=len(data)) / 1000
    res = RandomEffects.from_formula("y ~ 1 + arm + x + age", as_panel(data)).fit()
    assert read_estimates(res).dfs.tolist() == [27, 27, 149, 27]


@pytest.mark.parametrize("model", [RandomEffects, BetweenOLS])
def test_more_rows_in_one_arm_of_a_panel_do_not_make_it_larger(model):
    short, long = trials(2, 0), trials(40, 0)
    data = pd.concat([short[short.arm == 0], long[long.arm == 1]])
    res = model.from_formula("y ~ 1 + arm", as_panel(data)).fit()
    means = smf.ols("y ~ arm", data.groupby("subject").mean()).fit()
    assert bayes_factor(res, "arm = 0") == pytest.approx(bayes_factor(means, "arm = 0"), rel=0.1)


@pytest.mark.parametrize("text", ["x = 0", "exposed = 0"])
@pytest.mark.parametrize("controls", [1, 20])
def test_matched_sets_count_their_cases_as_a_cox_model_does(controls, text):
    rng = np.random.default_rng(0)
    sets, place = np.divmod(np.arange(60 * (controls + 1)), controls + 1)
    case = 1 * ((place == 0) & (sets > 0))  # The first set says nothing.
    exog = pd.DataFrame({"x": rng.normal(0.3 * case), "exposed": rng.binomial(1, 0.2 + case / 8)})
    cox = sm.PHReg(np.ones(len(sets)), exog, status=case, strata=sets).fit()
    fits = [(ConditionalLogit, case), (ConditionalPoisson, case)]
    for model, y in fits + [(ConditionalLogit, 1 - case)] * (controls == 20):
        with pytest.warns(UserWarning, match="Dropped 1 groups"):
            res = model(y, exog, groups=sets).fit(method="newton")
        assert bayes_factor(res, text) == pytest.approx(bayes_factor(cox, text), rel=1e-3)
