"""A ranking is of predictors, whatever their units or coding."""

import inspect
import pickle

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht

ROUGH = {"rtol": 0.03}


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"g": rng.choice(list("uvw"), 150, p=[0.15, 0.25, 0.6])})
    data["x"] = rng.normal(1, 1, 150) + 0.5 * (data.g == "u")
    data["z"] = rng.normal(size=150) + 0.3 * data.x
    data["product"] = data.x * data.z
    data["d"] = (rng.random(150) < 0.3) * 1
    mean = 0.7 * (data.g == "v") + 0.15 * data.x**2 - 0.1 * data.x + 0.2 * data.z * (1 - data.x)
    data["y"] = mean + 0.5 * data.d + rng.normal(size=150)
    return data


def ranked(formula, data, *arguments, **options):
    return ht.rank(smf.ols(formula, data).fit(), *arguments, **ROUGH | options)


def assert_same(one, other):
    assert_allclose(one.sizes, other.sizes, rtol=1e-6)
    for ours, theirs in zip(one.masses, other.masses, strict=True):
        assert (abs(ours.log - theirs.log) < 1e-5 + 4 * np.hypot(ours.error, theirs.error)).all()


def test_a_share_ranks_as_a_percentage_does(crime, res):
    shares = smf.ols(res.model.formula, crime.assign(urban=crime.urban / 100)).fit()
    pd.testing.assert_frame_equal(ht.rank(shares).summary_frame(), ht.rank(res).summary_frame())
    assert ht.rank(shares).fit.idxmax() == "single"
    assert ht.rank(shares, standardize=False).fit.idxmax() == "urban"
    assert inspect.signature(ht.rank).parameters["standardize"].default is None


@pytest.mark.parametrize(
    ("formula", "others"),
    [
        ("g + x", ["C(g, Treatment('w')) + x", "C(g, Sum) + x", "0 + g + x"]),
        ("z + x + I(x**2)", ["z + center(x) + I(center(x)**2)", "z + bs(x, df=2, degree=2)"]),
        ("C(d) + x", ["d + x", "I(3 - 7*d) + x"]),
        ("d + I(x*z)", ["d + x:z", "d + product"]),
        ("x*z", ["I(x - 20)*I(100*z)"]),
    ],
)
def test_coding_changes_nothing(sample, formula, others):
    expected = ranked(f"y ~ {formula}", sample)
    for other in others:
        assert_same(ranked(f"y ~ {other}", sample), expected)


@pytest.mark.parametrize(
    ("formula", "computed"),
    [
        ("x + I(z - x)", "x + a"),
        ("I(z + x) + I(z - x)", "b + a"),
        ("x + np.exp((z - x)/9)", "x + np.exp(a/9)"),
        ("x + I(z - x) + I((z - x)**2)", "x + a + I(a**2)"),
        ("x + d*I(z - x)", "x + d*a"),
        ("d + I(z - x) + I(d*(z - x))", "d*a"),
        ("x + z + center(x*z)", "x*z"),
        ("z + x + I(np.pi * x**2)", "z + x + I(x**2)"),
    ],
)
def test_only_a_product_of_columns_is_an_interaction(sample, formula, computed):
    data = sample.assign(a=sample.z - sample.x, b=sample.z + sample.x)
    assert_same(ranked(f"y ~ {formula}", data), ranked(f"y ~ {computed}", data))


@pytest.mark.parametrize(
    "formula",
    [
        "z + x + I(x**2)",
        "x + C(g, Treatment('v'))",
        "0 + g + x",
        "x*z + C(g, Poly)",
        "C(g, Sum)*x + I((x - 3)**2)",
        "g + g:x + bs(z, df=3)",
        "band*x + I(z - x)",
    ],
)
def test_columns_named_after_their_terms_rank_as_the_formula_does(sample, formula):
    data = sample.assign(band=pd.cut(sample.z, [-9, 0, 1, 9], right=False))
    y, exog = patsy.dmatrices(f"y ~ {formula}", data, return_type="dataframe")
    res = sm.OLS(y, exog.copy()).fit()
    ranking, expected = ht.rank(res, rtol=0.1), ranked(f"y ~ {formula}", data, rtol=0.1)
    assert ranking.labels == expected.labels
    assert_same(ranking, expected)
    res.bayes_order_test(ranking.texts[0], standardize=True, rtol=0.1)


@pytest.mark.parametrize(
    "names",
    [
        ("x:z", "d"),
        ("I(x ** 2)", "d"),
        ("w[1]", "w[2]"),
        ("max(t)", "min(t)"),
        ("x:mother", "z:spouse"),
        ("C(t)", "I(t)"),
        ("I(t)", "Q(t)"),
    ],
)
def test_names_that_the_values_do_not_bear_out_show_no_terms(sample, names):
    exog = sm.add_constant(sample[["x", "z"]].assign(a=np.sin(sample.x), d=sample.d))
    named = exog.set_axis(["const", "x", "z", *names], axis=1)
    assert_same(*(ht.rank(sm.OLS(sample.y, each).fit(), **ROUGH) for each in (named, exog)))


@settings(max_examples=6)
@given(
    st.sampled_from(["g + x + I(x**2)", "g*x", "x*z + C(d)", "d*x + I(x**2)"]),
    st.tuples(st.floats(0.01, 100), st.sampled_from([-1, 1]), st.floats(-30, 30)),
    st.permutations("uvw"),
    st.sampled_from([{}, {"cov_type": "HC1"}]),
)
def test_rescaling_centring_and_recoding_change_nothing(sample, formula, change, levels, fitting):
    size, sign, shift = change
    changed = sample.assign(
        x=sign * size * (sample.x + shift),
        y=size * sample.y - shift,
        g=pd.Categorical(sample.g, levels),
        d=1 - sample.d,
    )
    fits = (smf.ols(f"y ~ {formula}", data).fit(**fitting) for data in (sample, changed))
    assert_same(*(ht.rank(fit, **ROUGH) for fit in fits))


def test_a_factor_and_a_polynomial_match_plain_draws(sample):
    res = smf.ols("y ~ g + x + I(x**2) + z", sample).fit()
    columns = {"g": [1, 2], "x": [3, 4], "z": [5]}

    def sizes(params):
        parts = (res.model.exog[:, at] @ params[at] for at in columns.values())
        return np.array([part.std(axis=0) for part in parts]) / res.model.endog.std()

    cov, count = res.cov_params().to_numpy(), 20_000
    posterior = sizes(stats.multivariate_t(res.params, cov, res.df_resid).rvs(count, 1).T)
    prior = sizes(stats.multivariate_t(0 * res.params, cov, 1).rvs(count, 2).T)
    ranking = pickle.loads(pickle.dumps(ht.rank(res, rtol=0.01)))
    assert ranking.labels == tuple(columns)
    assert_allclose(ranking.sizes, sizes(res.params.to_numpy()))
    assert_allclose(ranking.fit, np.bincount(posterior.argmax(axis=0)) / count, atol=0.02)
    assert_allclose(ranking.complexity, np.bincount(prior.argmax(axis=0)) / count, atol=0.02)
    ranks = stats.rankdata(-posterior, axis=0)
    expected = (ranks[:, :, None] == [1, 2, 3]).mean(axis=1)
    assert_allclose(ranking.rank_probabilities, expected, atol=0.02)
    pairs = (posterior[:, None] > posterior).mean(axis=2) + np.diag([np.nan] * 3)
    assert_allclose(ranking.pairwise, pairs, atol=0.02)

    orders, counts = np.unique(np.argsort(-posterior, axis=0), axis=1, return_counts=True)
    best = ranking.orders(1, **ROUGH).iloc[0]
    texts = np.array(["size(g)", "size(x, I(x ** 2))", "abs(z)"])
    assert best.hypothesis == " > ".join(texts[orders[:, counts.argmax()]])
    assert best.fit == pytest.approx(counts.max() / count, rel=0.1)
    assert best.assured


@pytest.mark.parametrize("use_t", [True, False])
@pytest.mark.parametrize(("levels", "slope"), [(40, 0.1), (3, 3.0)])
def test_both_tails_of_a_balanced_design_match_quadrature(levels, slope, use_t):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.arange(120) // 2 % levels, "x": [-1, 1] * 60})
    data["y"] = slope * data.x + data.g % 2 + rng.normal(size=120)
    res = smf.ols("y ~ C(g) + x", data).fit(use_t=use_t)
    ranking, df = ht.rank(res), levels - 1
    # In standard errors, the sizes are independent noncentral chi variables given the variance.
    between = res.f_test(np.eye(levels + 1)[1:-1]).statistic * df
    s = np.linspace(0.01, 2, 150)[:, None] if use_t else np.ones((1, 1))
    weights = stats.chi.pdf(s * res.df_resid**0.5, res.df_resid)
    x = np.linspace(-40, 40, 400)
    density = weights / weights.sum() * stats.norm.pdf(x, res.tvalues["x"] * s) * (x[1] - x[0])
    factor = stats.ncx2(df, between * s**2)
    fit = [(density * side(x**2)).sum() for side in (factor.sf, factor.cdf)]
    complexity = [stats.f.cdf(df, 1, df), stats.f.sf(df, 1, df)]
    assert min(fit) < 1e-5
    assert_allclose(ranking.fit, fit, rtol=0.05)
    assert_allclose(ranking.complexity, complexity, rtol=0.05)
    assert_allclose(ranking.pairwise.max(axis=1), fit, rtol=0.07)
    odds = fit[0] / fit[1] * complexity[1] / complexity[0]
    assert_allclose(ranking.bf_complement, [odds, 1 / odds], rtol=0.07)


def test_a_factor_among_many_predictors_matches_its_typed_hypothesis():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(300, 9)) + rng.normal(size=(300, 1))).add_prefix("x")
    data = data.assign(y=data @ np.linspace(0, 0.3, 9) + rng.normal(size=300), g=list("uvw") * 100)
    res = smf.ols("y ~ g + " + " + ".join(data.columns[:9]), data).fit()
    ranking = ht.rank(res)
    typed = res.bayes_order_test(ranking.texts[:2], standardize=True, alternative=None, rtol=0.05)
    assert typed.fit.max() < 1e-3
    assert_allclose(ranking.log_fit[:2], typed.log_fit, atol=0.15)
    assert_allclose(ranking.log_complexity[:2], typed.log_complexity, atol=0.15)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_what_the_fit_cannot_test_is_left_out_and_named(sample):
    data = sample.assign(
        g=pd.Categorical(sample.g, ["t", "u", "unused", "v", "w"]), twin=1 - sample.d, zero=0.0
    )
    ranking = pickle.loads(pickle.dumps(ranked("y ~ g + x + z + d + twin + zero", data)))
    assert ranking.left_out == ("d", "twin", "zero")
    assert "cannot test them: 'd', 'twin', 'zero'" in " ".join(ranking.summary().notes)
    assert_same(ranking, ranked("y ~ g + x + z + d", sample, ["g", "x", "z"]))
    assert ranked("y ~ x + z + d + twin", data, standardize=False).labels == ("x", "z")
    for formula, params in ("x + z + d + twin", ["x", "d"]), ("x + d + twin", None):
        with pytest.raises(ht.ModelError, match="collinear"):
            ranked(f"y ~ {formula}", data, params)


def test_means_slopes_and_joint_fits_are_ranked_as_they_are(sample):
    res = smf.ols("y ~ g*x", sample).fit()
    both = {"a": smf.ols("y ~ x", sample[:70]).fit(), "b": smf.ols("y ~ x", sample[70:]).fit()}
    for estimates in ht.means(res, "g"), ht.slopes(res, "x", "g"), ht.joint(both, independent=True):
        ranking = ht.rank(estimates, absolute=False, **ROUGH)
        assert_allclose(ranking.sizes, estimates.summary_frame().coef[list(ranking.labels)])
        typed = estimates.bayes_order_test(ranking.texts, alternative=None, **ROUGH)
        assert_allclose(ranking.log_bf_unconstrained, typed.log_bf_unconstrained, atol=0.15)
    assert ranking.labels == ("x[a]", "x[b]")


def test_marginal_effects_are_ranked(sample):
    margins = smf.logit("d ~ x + z", sample).fit(disp=0).get_margeff()
    assert_allclose(ht.rank(margins).sizes, abs(margins.margeff))


def test_an_interaction_counts_for_what_its_lower_terms_leave(sample):
    res = smf.ols("y ~ x*z", sample).fit()
    left = smf.ols("I(x*z) ~ x + z", sample).fit().resid
    without = smf.ols("y ~ x + z", sample).fit().params
    expected = [*(without[1:] * sample[["x", "z"]].std()), res.params["x:z"] * left.std()]
    assert_allclose(ht.rank(res, absolute=False).sizes, expected / sample.y.std())


def test_rows_read_back_as_hypotheses(sample):
    res = smf.ols("y ~ g*z + x + I(x**2)", sample).fit()
    ranking = ht.rank(res, **ROUGH)
    assert ranking.estimates.groups is None
    typed = res.bayes_order_test(ranking.texts, standardize=True, alternative=None, **ROUGH)
    assert_allclose(ranking.log_bf_unconstrained, typed.log_bf_unconstrained, atol=0.15)


@pytest.mark.parametrize(
    ("params", "labels"),
    [
        (["x", "g"], ("x", "g")),
        (["x", "C(g)"], ("x", "g")),
        (["g[T.v]", "g[T.w]", "z"], ("g[T.v]", "g[T.w]", "z")),
        (["x", "I(x**2)"], ("x", "I(x ** 2)")),
        ({"both": ["z", "g"], "d": "d"}, ("both", "d")),
    ],
)
def test_params_names_predictors_their_parts_or_sets(sample, params, labels):
    assert ranked("y ~ g + x + I(x**2) + z + d", sample, params).labels == labels


def test_dummies_in_an_array_are_a_factor_once_they_are_named_so(sample):
    exog = pd.get_dummies(sample[["g", "x"]], drop_first=True, dtype=float)
    res = sm.OLS(sample.y, sm.add_constant(exog)).fit()
    assert_same(ht.rank(res, {"g": "g_*", "x": "x"}, **ROUGH), ranked("y ~ g + x", sample))


def test_each_equation_has_its_own_predictors(data):
    res = smf.mnlogit("w ~ g + a", data[data.w < 4]).fit(disp=0)
    assert ht.rank(res, rtol=0.1).labels == ("g[2]", "a[2]", "g[3]", "a[3]")


def test_a_sign_belongs_to_a_level(sample):
    ranking = ranked("y ~ C(d, Treatment(1)) + x", sample, absolute=False)
    assert ranking.labels == ("C(d, Treatment(1))[T.0]", "x")
    assert ranking.sizes.iloc[0] == pytest.approx(-ranked("y ~ d + x", sample).sizes["d"])


def test_the_verdict_does_not_crown_a_factor_of_noise():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": rng.integers(0, 20, 300), "x": rng.normal(size=300)})
    ranking = ranked("y ~ C(g) + x", data.assign(y=0.15 * data.x + rng.normal(size=300)))
    assert ranking.fit["C(g)"] > 0.99
    assert ranking.bf_complement["C(g)"] < 1
    (finding,) = ranking.summary().findings
    assert finding.startswith("x is probably the largest, with posterior probability 0.7")
    assert "C(g) has the highest fit" in finding


def test_a_ranking_by_size_displays_and_varies(sample):
    ranking = ranked("y ~ g + x + z", sample)
    assert {row[0]: row[2] for row in ranking.summary().tables[-1].rows} == {
        "g": "2",
        "x": "1",
        "z": "1",
    }
    assert ranking.sensitivity().summary_frame().pmp.unstack().nunique().max() == 1
    for kind in (None, "probabilities", "constraints", "joint", "estimates"):
        ranking.plot(kind).canvas.draw()


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("g", {}, "ht.means"),
        ("g + x", {"absolute": False}, "needs a sign"),
        ("g + x", {"prior_center": 1}, "prior_center does not apply"),
        ("g + x", {"params": {"a": "g", "b": ["g", "x"]}}, "in two sets"),
        ("g + x", {"params": {"a": "g", "b": "x"}, "standardize": False}, "needs the fit's design"),
    ],
)
def test_bad_input(sample, formula, arguments, message):
    with pytest.raises(ValueError, match=message):
        ranked(f"y ~ {formula}", sample, **arguments)


def test_a_fit_without_its_data_is_not_ranked_by_its_units(sample):
    res = smf.ols("y ~ x + z", sample).fit()
    raw = ht.rank(res, standardize=False).fit
    res.remove_data()
    with pytest.raises(ht.ModelError, match="standardize=False"):
        ht.rank(res)
    assert_allclose(ht.rank(res, standardize=False).fit, raw)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "fit",
    [
        lambda d: smf.ordinal_gee("o ~ 0 + x + z", "id", d).fit(),
        lambda d: smf.nominal_gee("o ~ x + z", "id", d).fit(),
        lambda d: sm.tsa.SARIMAX(
            d.y.cumsum(), d[["x", "z"]].cumsum(), order=(0, 1, 0), simple_differencing=True
        ).fit(disp=0),
        lambda d: sm.tsa.UnobservedComponents(d.y, "dconstant", exog=d[["x", "z"]]).fit(disp=0),
        lambda d: sm.RecursiveLS(d.y, sm.add_constant(d[["x", "z"]])).fit(),
        lambda d: sm.tsa.VARMAX(d[["y", "z"]], order=(1, 0)).fit(disp=0, maxiter=5),
    ],
)
def test_predictors_that_cannot_be_standardized_are_not_ranked_by_their_units(fit, sample):
    data = sample.assign(o=np.digitize(sample.y, [0, 1]), id=sample.index // 3)
    with pytest.raises(ht.ModelError, match=r"Z-score the predictors .* standardize=False"):
        ht.rank(fit(data))


def test_the_lags_of_one_series_have_no_units(sample):
    res = sm.tsa.ARIMA(sample.y, order=(2, 0, 0), trend="n").fit()
    assert_allclose(ht.rank(res).sizes, abs(res.arparams))


def test_overwhelming_evidence_gives_bounds_and_no_warning():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": rng.integers(12, size=20_000), "h": rng.integers(4, size=20_000)})
    data[["x", "z", "y"]] = rng.normal(size=(20_000, 3))
    data["y"] += 0.1 * (data.g + data.h) + 0.4 * data.x
    ranking = ranked("y ~ C(g) * x + C(h) + z", data)
    assert ranking.error.max() < 0.25
    assert {row[0]: row[1] for row in ranking.summary().tables[1].data}["C(h)"] == "<1e-12"
