import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from linearmodels import IV2SLS
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.models import unit_diagonal
from tests.benchmarks.quantities import outcomes
from tests.quantities.conftest import assert_same_estimates, assert_same_test

POISSON = sm.families.Poisson()


def se_of_difference(estimates, first, second):
    weights = np.array([(name == first) - (name == second) for name in estimates.names])
    return np.sqrt(weights @ estimates.cov @ weights)


@pytest.mark.parametrize("standardize", [False, True])
def test_least_squares_on_one_design_equals_multivariate_ls(standardize, trial):
    module = pytest.importorskip("statsmodels.multivariate.multivariate_ols")
    if not hasattr(module, "MultivariateLS"):
        pytest.skip("statsmodels 0.14 has no MultivariateLS")
    whole = module.MultivariateLS.from_formula("y + z ~ x + dose", trial).fit()
    both = ht.joint({y: smf.ols(f"{y} ~ x + dose", trial).fit() for y in "yz"}, independent=False)
    for text in ("x[y] > x[z]; x[y] = x[z]", "dose[T.low][y] = dose[T.low][z]"):
        found, expected = (e.bayes_order_test(text, standardize=standardize) for e in (both, whole))
        assert_same_estimates(found.estimates, expected.estimates)
        assert_same_test(found, expected)


def test_two_intercepts_on_shared_rows_give_the_paired_t_test(trial):
    both = ht.joint({y: smf.ols(f"{y} ~ 1", trial).fit() for y in ("y", "hit")}, independent=False)
    found = both.bayes_order_test("Intercept[y] > Intercept[hit]; Intercept[y] = Intercept[hit]")
    paired = stats.ttest_rel(trial.y, trial.hit, alternative="greater")
    assert found.fit_complement["H1"] == pytest.approx(paired.pvalue)
    differences = smf.ols("I(y - hit) ~ 1", trial).fit()
    assert_same_test(found, differences.bayes_order_test("Intercept > 0; Intercept = 0"))


def test_welchs_probability_is_near_the_exact_posterior_of_two_small_samples():
    rng = np.random.default_rng(0)
    samples = {"a": rng.normal(1, 2, 10), "b": rng.normal(0, 1, 12)}
    fits = {label: sm.OLS(y, np.ones(len(y))).fit() for label, y in samples.items()}
    found = ht.joint(fits, independent=True).bayes_order_test("const[a] > const[b]")
    a, b = (stats.t(len(y) - 1, y.mean(), stats.sem(y)) for y in samples.values())
    behrens_fisher = a.cdf(b.ppf((np.arange(4000) + 0.5) / 4000)).mean()
    assert found.fit_complement["H1"] == pytest.approx(behrens_fisher, rel=0.1)


def test_two_intercepts_on_separate_rows_give_welchs_statistic(trial):
    samples = dict(list(trial.groupby("arm")))
    both = ht.joint({k: smf.ols("y ~ 1", d).fit() for k, d in samples.items()}, independent=True)
    welch = stats.ttest_ind(samples["drug"].y, samples["placebo"].y, equal_var=False)
    found = both.bayes_order_test("Intercept[drug] > Intercept[placebo]")
    fewest = min(map(len, samples.values())) - 1
    assert found.fit["H1"] == pytest.approx(stats.t.cdf(welch.statistic, fewest))


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("text", ["x{} = 0", "abs(dose[T.low]{}) < 0.2", "0 < x{} < 0.1"])
def test_each_fit_keeps_its_own_posterior_and_prior(text, independent, trial):
    first, second = (trial[:120], trial[120:]) if independent else (trial, trial[40:])
    fits = {
        "a": smf.ols("y ~ x + dose + z", first).fit(),
        "b": smf.logit("hit ~ x + dose", second).fit(),
    }
    both = ht.joint(fits, independent=independent)
    for label, fit in fits.items():
        found = both.bayes_order_test(text.format(f"[{label}]"))
        assert_same_test(found, fit.bayes_order_test(text.format("")))


def test_robust_fits_have_the_covariance_of_one_fit_to_the_stacked_data(trial):
    trial = trial.assign(row=range(len(trial)))
    parts = {"a": trial[:130].assign(out=trial.hit), "b": trial[30:].assign(out=trial["count"])}
    stacked = pd.concat(parts, names=["fit", None]).reset_index("fit", drop=False)
    for groups, own in (("row", lambda _: {"cov_type": "HC0"}), ("id", clustered)):
        whole = smf.poisson("out ~ 0 + fit + fit:x", stacked).fit(**clustered(stacked, groups))
        fits = {k: smf.poisson("out ~ x", d).fit(**own(d)) for k, d in parts.items()}
        expected = whole.cov_params().to_numpy()[np.ix_([0, 2, 1, 3], [0, 2, 1, 3])]
        assert_allclose(ht.joint(fits, independent=False).cov, expected, rtol=1e-5)


def clustered(data, groups="id"):
    return {"cov_type": "cluster", "cov_kwds": {"groups": data[groups], "use_correction": False}}


def refitted_slopes(family, y, exog, counts):
    """Fit every resample at once, by Newton's method for a canonical link."""
    params = np.tile(sm.GLM(y, exog, family).fit().params, (len(counts), 1))
    products = exog[:, :, None] * exog[:, None, :]
    for _ in range(3):
        mean = family.link.inverse(params @ exog.T)
        information = np.tensordot(counts * family.variance(mean), products, 1)
        params += np.linalg.solve(information, (counts * (y - mean) @ exog)[..., None])[..., 0]
    return params[:, 1]


@pytest.mark.parametrize(
    ("kind", "family", "fit"),
    [
        ("normal", sm.families.Gaussian(), lambda *data: sm.OLS(*data).fit()),
        ("binary", sm.families.Binomial(), lambda *data: sm.Logit(*data).fit()),
        ("count", POISSON, lambda *data: sm.GLM(*data, POISSON).fit(cov_type="HC0")),
    ],
)
def test_the_error_of_a_difference_is_within_a_tenth_of_the_bootstraps(kind, family, fit):
    rng = np.random.default_rng(0)
    exog, drawn = outcomes(rng, 500)
    first, second = drawn[kind]
    data = {"a": (first, exog), "other": (second, exog), "no control": (first, exog[:, :2])}
    both = ht.joint({label: fit(*each) for label, each in data.items()}, independent=False)
    counts = rng.multinomial(500, np.full(500, 1 / 500), 1000)
    slopes = {label: refitted_slopes(family, *each, counts) for label, each in data.items()}
    for label in ("other", "no control"):
        found = se_of_difference(both, "x1[a]", f"x1[{label}]")
        assert found == pytest.approx(np.std(slopes["a"] - slopes[label]), rel=0.1)


def nested(seed, effect, rows=500):
    rng = np.random.default_rng(seed)
    x, control, noise = rng.normal(size=(3, rows))
    control += effect * x
    eta = 0.3 * x + effect * control
    return np.c_[np.ones(rows), x, control], eta + noise, rng.poisson(np.exp(1 + eta))


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_control_leaves_each_fit_its_covariance_and_the_difference_its_error(seed):
    exog, y, _ = nested(seed, 0.15)
    fits = {k: sm.OLS(y, exog[:, :k]).fit() for k in (2, 3)}
    both = ht.joint(fits, independent=False)
    assert_allclose(both.cov[:2, :2], fits[2].cov_params())
    assert_allclose(both.cov[2:, 2:], fits[3].cov_params())
    counts = np.random.default_rng(0).multinomial(500, np.full(500, 1 / 500), 1000)
    short, long = (refitted_slopes(sm.families.Gaussian(), y, exog[:, :k], counts) for k in fits)
    assert se_of_difference(both, "x1[2]", "x1[3]") == pytest.approx(np.std(short - long), rel=0.1)


def test_errors_that_the_rows_contradict_give_way_to_robust_ones():
    exog, _, y = nested(0, 0.5)
    fits = {k: sm.GLM(y, exog[:, :k], POISSON).fit() for k in (2, 3)}
    both = ht.joint(fits, independent=False)
    robust = fits[2].model.fit(cov_type="HC0").cov_params() * 500 / 498
    assert_allclose(both.cov[:2, :2], robust, rtol=1e-4)
    assert "robust standard errors" in " ".join(str(both).split())
    counts = np.random.default_rng(0).multinomial(500, np.full(500, 1 / 500), 1000)
    short, long = (refitted_slopes(POISSON, y, exog[:, :k], counts) for k in fits)
    assert se_of_difference(both, "x1[2]", "x1[3]") == pytest.approx(np.std(short - long), rel=0.1)


def test_negative_binomial_fits_that_were_saved():
    exog, _, y = nested(0, 0.5)
    y = np.random.default_rng(0).negative_binomial(2, 2 / (y + 2.5))
    fits = {k: sm.NegativeBinomial(y, exog[:, :k]).fit(disp=0) for k in (2, 3)}
    saved = pickle.loads(pickle.dumps(fits))
    assert_same_estimates(*(ht.joint(each, independent=False) for each in (saved, fits)))


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.permutations([1, 2, 3]), st.sampled_from([1e-6, 1, 1e4]))
def test_the_covariance_depends_neither_on_the_order_of_the_fits_nor_on_units(seed, order, unit):
    exog, y, _ = nested(seed, 0.2, 60)
    plain = ht.joint({k: sm.OLS(y, exog[:, :k]).fit() for k in (1, 2, 3)}, independent=False)
    fits = {k: sm.OLS(y * (unit if k == 2 else 1), exog[:, :k]).fit() for k in order}
    other = ht.joint(fits, independent=False)
    other = other.select([other.names.index(name) for name in plain.names])
    assert_allclose(unit_diagonal(other.cov), unit_diagonal(plain.cov), atol=1e-6)
    assert np.linalg.eigvalsh(unit_diagonal(plain.cov))[0] > -1e-12


def test_quantiles_whose_slopes_differ_have_the_errors_of_theory():
    rng = np.random.default_rng(0)
    exog = np.c_[np.ones(4000), rng.random(4000) < 0.2]
    y = (exog @ [1, 2]) * rng.normal(size=4000)
    both = ht.joint({q: sm.QuantReg(y, exog).fit(q) for q in (0.25, 0.75)}, independent=False)
    # The interquartile range of n normal values has a variance of 2.476 sigma**2 / n.
    expected = np.sqrt(2.476 * (1 / 3200 + 9 / 800))
    assert se_of_difference(both, "x1[0.25]", "x1[0.75]") == pytest.approx(expected, rel=0.1)


def test_quantiles_have_the_correlation_of_theory():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["x", "y"])
    both = ht.joint({q: smf.quantreg("y ~ x", data).fit(q) for q in (0.25, 0.5)}, independent=False)
    (a, b), (_, c) = both.cov[1::2, 1::2]
    assert b / np.sqrt(a * c) == pytest.approx(np.sqrt(0.25 * 0.5 / (0.75 * 0.5)), rel=0.1)


def test_rows_are_matched_by_their_index_in_any_order(trial):
    first = smf.ols("y ~ x", trial).fit()
    others = (smf.ols("z ~ x", d).fit() for d in (trial, trial.sample(frac=1, random_state=0)))
    assert_same_estimates(*(ht.joint({"a": first, "b": b}, independent=False) for b in others))


def test_one_design_may_have_its_columns_in_any_order(trial):
    designs = ols(trial, "z ~ x + hit"), ols(trial, "z ~ hit + x")
    plain, turned = (
        ht.joint({"a": ols(trial, "y ~ x + hit"), "b": b}, independent=False) for b in designs
    )
    assert_same_estimates(turned.select([0, 1, 2, 3, 5, 4]), plain)


@pytest.mark.parametrize("rows", [12, 60, 3000])
def test_separate_samples_of_coarse_values_are_not_taken_for_one(rows):
    rng = np.random.default_rng(0)
    for top in (3, 7, 50):
        tables = (rng.integers(top, size=(n, 2)) for n in (30, rows))
        fits = [ols(pd.DataFrame(each, columns=["x", "y"])) for each in tables]
        assert not ht.joint(dict(enumerate(fits)), independent=True).cov[:2, 2:].any()


def test_means_of_separate_samples_can_be_joined_and_pickled(trial):
    means = {k: ht.means(smf.ols("y ~ dose", d).fit(), "dose") for k, d in trial.groupby("arm")}
    both = pickle.loads(pickle.dumps(ht.joint(means, independent=True)))
    found = both.bayes_order_test("high:drug = low:drug")
    assert found.hypothesis["H1"] == "dose[high][drug] = dose[low][drug]"
    assert_same_test(found, means["drug"].bayes_order_test("high = low"))


def ols(data, formula="y ~ x", **options):
    return smf.ols(formula, data).fit(**options)


@pytest.mark.parametrize(
    ("other", "independent", "message"),
    [
        (lambda d: ols(d[:90], "z ~ x"), True, "not independent"),
        (lambda d: ols(d[50:], "y ~ z"), True, "not independent"),
        (lambda d: ols(d[:90].query("z > z.median()").reset_index()), True, "not independent"),
        (lambda d: ols(d[89::-1].reset_index(), "y ~ z"), False, "different labels"),
        (lambda d: ols(d[90:]), False, "share no rows"),
        (lambda d: ols(d[90:].reset_index()), False, "differ in 'x'"),
        (lambda d: ols(d.set_index("id")), False, "repeats labels"),
        (lambda d: ols(d, **clustered(d)), False, "clustered alike"),
        (lambda d: ols(d, cov_type="HAC", cov_kwds={"maxlags": 2}), False, "no scores"),
        (lambda d: smf.mixedlm("y ~ x", d, groups="id").fit(), False, "no scores"),
        (lambda d: ht.Estimates({"x": 1}, se=1, nobs=9), False, "no rows to match"),
        (lambda d: ht.Estimates({"x": 1}, se=1), True, "Give them nobs"),
        (lambda d: smf.ols("y ~ x", d), True, "In the fit 'b'"),
    ],
)
def test_rows_that_contradict_independent_are_refused(other, independent, message, trial):
    with pytest.raises(ht.ModelError, match=message):
        ht.joint({"a": ols(trial[:90]), "b": other(trial)}, independent=independent)


def test_only_the_groups_of_the_coefficients_used_are_reported(trial):
    both = ht.joint({y: ols(trial, f"{y} ~ x + arm") for y in "yz"}, independent=False)
    assert "Prior Groups" not in str(both.bayes_order_test("x[y] = x[z]"))
    assert "Prior Groups" in str(both.bayes_order_test("arm[T.placebo][y] = 0"))


def test_separate_samples_may_share_their_index_labels(trial):
    fits = {arm: ols(d.reset_index()) for arm, d in trial.groupby("arm")}
    assert not ht.joint(fits, independent=True).cov[:2, 2:].any()


def test_the_arguments_are_checked(trial):
    res = ols(trial)
    with pytest.raises(TypeError, match="dict of two or more"):
        ht.joint([res, res], independent=False)
    with pytest.raises(TypeError, match="independent must be"):
        ht.joint({"a": res, "b": res}, independent="no")
    with pytest.raises(ht.ModelError, match="repeat each other"):
        ht.joint({"a": res, "b": res}, independent=False).bayes_order_test("x[a] > x[b]")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("np.log(z)", "np.log(z)"),
        ("center(z)", "center(z)"),
        ("0 + cr(z, 3)", "0 + cr(z, 3)"),
        ("I(z > 1)", "I(z > 1)"),
        ("1", "1"),
        ("z", "hit"),
    ],
)
def test_rows_that_were_numbered_anew_are_not_paired(first, second, trial):
    parts = trial.drop([3, 8]), trial.drop(5)

    def joined(frames):
        fits = map(ols, frames, (f"y ~ {first}", f"x ~ {second}"))
        return ht.joint(dict(zip("ab", fits, strict=True)), independent=False)

    assert joined(parts).names
    with pytest.raises(ht.ModelError, match="cannot be matched"):
        joined([each.reset_index(drop=True) for each in parts])
    if first == second != "1":  # The predictor alone shows it too.
        with pytest.raises(ht.ModelError, match="differ in"):
            joined([d[[y, "z"]].reset_index(drop=True) for d, y in zip(parts, "yx", strict=True)])


def schools(rng, effects):
    data = pd.DataFrame({"id": np.arange(200) // 5, "x": rng.normal(size=200)})
    return data.assign(y=effects[0, data.id] + effects[1, data.id] * data.x + rng.normal(size=200))


@pytest.mark.parametrize("spread", [(1, 0), (0, 2)])
@pytest.mark.parametrize(
    "fit",
    [
        lambda d: ols(d, **clustered(d)),
        lambda d: smf.logit("I(1*(y > 0)) ~ x", d).fit(**clustered(d)),
        lambda d: smf.gee("y ~ x", "id", d).fit(),
        lambda d: ols(d, cov_type="cluster", cov_kwds={"groups": np.c_[d.index % 5, d.id]}),
        lambda d: IV2SLS.from_formula("y ~ 1 + x", d).fit(cov_type="clustered", clusters=d.id),
        lambda d: smf.mnlogit("np.digitize(y, [-1, 1]) ~ x", d).fit(**clustered(d)),
    ],
)
def test_the_same_clusters_are_told_from_clusters_that_are_numbered_alike(fit, spread):
    rng = np.random.default_rng(0)
    effects, others = rng.normal(size=(2, 2, 40)) * np.c_[list(spread)] * 2
    first, same, separate = (fit(schools(rng, each)) for each in (effects, effects, others))
    assert ht.joint({"a": first, "b": separate}, independent=True).names
    with pytest.raises(ht.ModelError, match="same clusters"):
        ht.joint({"a": first, "b": same}, independent=True)


def test_a_few_clusters_are_not_the_same_for_falling_into_one_order():
    rng = np.random.default_rng(0)
    frames = (schools(rng, np.outer([5, 0], range(40)))[:20] for _ in "ab")
    assert ht.joint(dict(enumerate(ols(d, **clustered(d)) for d in frames)), independent=True).names


@pytest.mark.parametrize("order", [["t", "arm", "id"], ["t", "id", "arm"]])
def test_arms_of_one_long_table_may_number_their_subjects_alike(order):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(np.ndindex(8, 2, 10), columns=["t", "arm", "id"])
    data = data.assign(y=rng.normal(size=160) + np.tile(rng.normal(size=20), 8))
    arms = data.sort_values(order, ignore_index=True).groupby("arm")
    fits = {arm: smf.gee("y ~ t", "id", rows).fit() for arm, rows in arms}
    expected = np.concatenate([res.params for res in fits.values()])
    assert_allclose(np.sort(ht.joint(fits, independent=True).params), np.sort(expected))


@pytest.mark.parametrize(
    "doses",
    [
        np.repeat([0, 1, 2, 4], 10),
        np.repeat([0, 1, 4], [20, 8, 12]),
        np.tile([0, 1, 2, 4], 10),
        np.geomspace(0.1, 4, 40),
        np.arange(40),
    ],
)
def test_two_experiments_may_have_one_layout_but_not_the_same_subjects(doses):
    rng = np.random.default_rng(0)
    first, second = doses**2 + rng.normal(size=(2, 40))

    def joined(*outcomes):
        fits = (ols(pd.DataFrame({"x": doses, "y": each})) for each in outcomes)
        return ht.joint(dict(enumerate(fits)), independent=True)

    assert not joined(first, second).cov[:2, 2:].any()
    if len(set(doses)) < 40:
        with pytest.raises(ht.ModelError, match="If those are the same subjects"):
            joined(first, 3 * first + second)


@pytest.mark.parametrize("standardize", [False, True])
def test_namesakes_with_different_reference_levels_are_not_compared(standardize):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(120, 2)), columns=["x", "y"])
    data["arm"] = np.resize(["control", "high", "low"], 120)
    parts = {"a": data[:60], "b": data[60:].query("arm != 'control'")}
    fits = {label: smf.ols("y ~ arm + x", each).fit() for label, each in parts.items()}
    both = ht.joint(fits, independent=True)
    with pytest.raises(ht.ModelError, match="different reference levels"):
        both.bayes_order_test("arm[T.low][a] > arm[T.low][b]", standardize=standardize)
    slopes = both.bayes_order_test("x[a] > 0", standardize=standardize).fit["H1"]
    assert slopes == pytest.approx(stats.t.cdf(fits["a"].tvalues.x, fits["a"].df_resid))
