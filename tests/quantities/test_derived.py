import pickle

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

import statsmodels_hyptest as ht
from tests.quantities.conftest import assert_same_test


@pytest.mark.parametrize("options", [{}, {"at": "mean", "dummy": True}, {"method": "eyex"}])
@pytest.mark.parametrize(
    "fit",
    [
        lambda d: smf.logit("hit ~ arm + x + z", d).fit(),
        lambda d: smf.glm("count ~ arm + x + z", d, family=sm.families.Poisson()).fit(),
        lambda d: smf.gee("hit ~ arm + x + z", "id", d, family=sm.families.Binomial()).fit(),
    ],
)
def test_marginal_effects_are_compared_with_their_full_covariance(fit, options, trial):
    margins, weights = fit(trial).get_margeff(**options), np.array([0, 1, -1])
    z = weights @ margins.margeff / np.sqrt(weights @ margins.margeff_cov @ weights)
    assert margins.bayes_order_test("x > z").fit["H1"] == pytest.approx(stats.norm.cdf(z))


def test_marginal_effects_on_several_outcomes_keep_their_names(trial):
    res = smf.mnlogit("grade ~ x + z", trial.assign(grade=trial["count"].clip(0, 2))).fit()
    margins = res.get_margeff()
    found = margins.bayes_order_test("x[2] > z[0]").estimates.summary_frame()
    expected = margins.margeff[0, 2], margins.margeff_se[0, 2]
    assert_allclose(found.loc["x[2]", ["coef", "std err"]], expected)


def test_the_marginal_effects_of_a_linear_model_are_its_coefficients(trial):
    res = smf.glm("y ~ arm + x", trial).fit()
    for text in ("arm[T.placebo] = 0", "abs(x) < 0.1"):
        assert_same_test(res.get_margeff().bayes_order_test(text), res.bayes_order_test(text))


def test_an_effect_that_ignores_its_variables_other_terms_says_so(trial):
    margins = smf.logit("hit ~ x + I(x**2) + z", trial).fit().get_margeff()
    assert "ht.slopes" in str(margins.bayes_order_test("x > 0"))
    assert "ht.slopes" not in str(margins.bayes_order_test("z > 0"))


@pytest.mark.parametrize(
    "contrasts", ["dose[T.low], dose[T.mid] = dose[T.low]", [[0, 1, 0, 0], [0, -1, 1, 0]]]
)
@pytest.mark.parametrize(
    "fit",
    [
        lambda d: smf.ols("y ~ dose + x", d).fit(),
        lambda d: smf.logit("hit ~ dose + x", d).fit(),
        lambda d: smf.mixedlm("y ~ dose + x", d, groups="id").fit(),
    ],
)
def test_contrasts_are_tested_as_on_the_fit(fit, contrasts, engine, trial):
    res = fit(trial)
    if isinstance(contrasts, str) and hasattr(res, "fe_params"):
        pytest.skip("MixedLM's t_test takes only a matrix")
    contrasts = contrasts if isinstance(contrasts, str) else np.array(contrasts)
    found = res.t_test(contrasts).bayes_order_test("c0 < 0 < c1; (c0, c1) = 0")
    same = "dose[T.low] < 0 < dose[T.mid] - dose[T.low]; dose = 0"
    assert_same_test(found, res.bayes_order_test(same))
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


@pytest.mark.parametrize("use_t", [False, True])
@pytest.mark.parametrize("name", ["fixed effect", "random effect", "fixed effect wls"])
def test_pooled_effects_have_the_intervals_that_statsmodels_prints(name, use_t):
    effects, variances = np.array([[0.1, 0.5, 0.3, 0.9, 0.2], [0.02, 0.03, 0.01, 0.04, 0.02]])
    pooled = combine_effects(effects, variances, use_t=use_t)
    low, high = pooled.summary_frame().loc[name, ["ci_low", "ci_upp"]]
    assert pooled.bayes_order_test(f"{low} < {name} < {high}").fit["H1"] == pytest.approx(0.95)


def test_studies_that_agree_give_the_random_effect_no_less_error_than_the_fixed():
    pooled = combine_effects(np.array([0.3, 0.31, 0.29]), np.full(3, 0.02))
    assert_same_test(
        *(pooled.bayes_order_test(f"{each} effect > 0") for each in ("random", "fixed"))
    )


@pytest.mark.parametrize("contrasts", ["x = 1, z", (np.eye(3)[1:], [1, 0])])
def test_a_contrast_against_a_constant_reads_two_ways_and_is_refused(contrasts, trial):
    res = smf.ols("y ~ x + z", trial).fit()
    with pytest.raises(ht.ModelError, match="distance from 1"):
        res.t_test(contrasts).bayes_order_test("c0 = 0")
    assert_same_test(
        res.t_test(contrasts).bayes_order_test("c1 = 0"), res.bayes_order_test("z = 0")
    )
    assert_same_test(res.t_test("x").bayes_order_test("c0 = 1"), res.bayes_order_test("x = 1"))


def test_results_without_a_covariance_are_refused(trial):
    res = smf.logit("hit ~ x + z", trial).fit()
    with pytest.raises(ht.ModelError, match="at='overall'"):
        res.get_margeff(at="all").bayes_order_test("x > 0")
    with pytest.raises(ht.ModelError, match=r"Pass the result of a t_test\(\)"):
        res.f_test("x = z").bayes_order_test("c0 > 0")
    matrix = np.eye(3)
    contrasts, matrix[0, 1] = res.t_test(matrix), 5
    with pytest.raises(ht.ModelError, match="has changed since"):
        contrasts.bayes_order_test("c0 > 0")
    with pytest.raises(ht.ModelError, match="the others imply"):
        res.t_test("x, 2*x").bayes_order_test("c0 > 0 & c1 < 1")


@pytest.mark.parametrize("nuisance", ["I(2 * z)", "never"])
def test_marginal_effects_beside_a_redundant_or_separated_column(trial, nuisance):
    data = trial.assign(never=1 * ((trial.hit == 0) & (trial.index % 4 == 0)))
    res = smf.glm(f"hit ~ arm + x + z + {nuisance}", data, family=sm.families.Binomial()).fit()
    clean = smf.logit("hit ~ arm + x + z", data[data.never == 0] if nuisance == "never" else data)
    ours, theirs = (fit.get_margeff().bayes_order_test("x = 0") for fit in (res, clean.fit()))
    assert_allclose(ours.bf_unconstrained, theirs.bf_unconstrained, rtol=1e-3)
    with pytest.raises(ht.ModelError, match=r"collinear|separated"):
        res.get_margeff().bayes_order_test(f"x > {nuisance}")
    for options in ({"at": "mean"}, {"atexog": {3: 1.0}}):
        with pytest.raises(ht.ModelError, match=r"collinear|separated"):
            res.get_margeff(**options).bayes_order_test("x > 0")
