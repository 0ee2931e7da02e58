from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from linearmodels.datasets import jobtraining
from numpy.testing import assert_allclose
from scipy import linalg, stats

import statsmodels_hyptest as ht
from tests.reading import read_estimates

FORMULA = "y ~ a + b"


def assert_is_weighted_fit(groups, data, own_weights=1, names=slice(None)):
    weighted = smf.wls(
        FORMULA, data, weights=1 / data.g.map(data.g.value_counts()) * own_weights
    ).fit()
    cov = np.asarray(weighted.normalized_cov_params)[names, names] * weighted.ssr
    assert_allclose(groups.cov * groups.variance_ratio * (len(data) - 3), cov, rtol=1e-8)
    assert dict(zip(groups.labels, groups.sizes, strict=True)) == data.g.value_counts().to_dict()


@pytest.mark.parametrize("index", ["plain", "shuffled", "repeated"])
@pytest.mark.parametrize("formula", [True, False])
@pytest.mark.parametrize("given", ["name", "series", "all rows", "fitted rows", "categorical"])
def test_labels_line_up_after_rows_are_dropped(data, index, formula, given):
    data.loc[[0, 7, 150], "y"] = data.loc[[7, 30], "a"] = np.nan
    data.index = {"plain": data.index, "shuffled": data.index[::-1], "repeated": data.id}[index]
    if formula:
        res = smf.ols(FORMULA, data).fit()
    else:
        res = sm.OLS(data.y, sm.add_constant(data[["a", "b"]]), missing="drop").fit()
    groups = {
        "name": "g" if formula else data.g.tolist(),
        "series": data.g if index == "repeated" else data.g.sample(frac=1, random_state=0),
        "all rows": data.g.to_numpy(),
        "fitted rows": data.dropna().g.to_numpy(),
        "categorical": data.g.astype("category").cat.add_categories("unused"),
    }[given]
    assert_is_weighted_fit(read_estimates(res, groups=groups).groups, data.dropna())


def test_weights_count(data):
    res = smf.wls(FORMULA, data, weights=data.w).fit()
    assert_is_weighted_fit(read_estimates(res, groups="g").groups, data, data.w)


def test_groups_of_many_rows(data):
    data = data.sample(40_000, replace=True, random_state=0, ignore_index=True)
    assert_is_weighted_fit(read_estimates(smf.ols(FORMULA, data).fit(), groups="g").groups, data)


def test_groups_follow_standardizing(data):
    groups = read_estimates(smf.ols(FORMULA, data).fit(), groups="g", standardize=True).groups
    data[["y", "a", "b"]] /= data[["y", "a", "b"]].std()
    assert_is_weighted_fit(groups, data, names=slice(1, None))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (lambda d: "site", "'site', which the model's data lack"),
        (lambda d: "G", "Did you mean 'g'"),
        (lambda d: d.g.to_numpy()[1:], "199 labels, but the fit has 200 rows"),
        (lambda d: d.g.where(d.t > 0), "missing for 20"),
        (lambda d: d.g.set_axis(d.index + 5), "index of groups"),
        (lambda d: d[["g", "t"]], "one label for each row"),
        (lambda d: 3, "one label for each row"),
    ],
)
def test_bad_labels_are_refused(data, groups, message):
    with pytest.raises(ht.ModelError, match=message):
        read_estimates(smf.ols(FORMULA, data).fit(), groups=groups(data))


def two_groups(controls, cases=15, gap=0.6):
    """Return data in which both groups have SD 1 and their means differ by exactly `gap`."""
    scores = [stats.zscore(stats.norm.ppf((np.arange(n) + 0.5) / n)) for n in (cases, controls)]
    g = np.repeat(["case", "ctl"], [cases, controls])
    return pd.DataFrame({"y": np.concatenate(scores) + gap * (g == "case"), "g": g})


def exposure(controls):
    counts = [27, 33, controls * 3 // 10, controls * 7 // 10]
    return pd.DataFrame({"exposed": [1, 1, 0, 0], "y": [1, 0, 1, 0], "n": counts})


def factor(res, text, **options):
    return res.bayes_order_test(text, **options).bf_complement["H1"]


@pytest.mark.parametrize(("controls", "expected"), [(150, 0.83), (1500, 0.67), (15_000, 0.65)])
def test_more_controls_do_not_speak_for_no_difference(controls, expected):
    res = smf.ols("y ~ g", two_groups(controls)).fit()
    assert factor(res, "g[T.ctl] = 0") == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("controls", "expected", "ungrouped"), [(600, 0.95, 1.6), (60_000, 0.73, 11)]
)
def test_nor_do_they_in_a_logit(controls, expected, ungrouped):
    counts = exposure(controls)
    rows = smf.logit("y ~ exposed", counts.loc[counts.index.repeat(counts.n)]).fit(disp=0)
    weighted = smf.glm(
        "y ~ exposed", counts, family=sm.families.Binomial(), freq_weights=counts.n
    ).fit()
    for res in (rows, weighted):
        assert factor(res, "exposed = 0") == pytest.approx(expected, abs=0.005)
        assert factor(res, "exposed = 0", groups=False) == pytest.approx(ungrouped, rel=0.04)


@given(st.sampled_from(["nonrobust", "HC1"]), st.integers(5, 30), st.floats(0, 1))
@settings(max_examples=10)
def test_no_difference_settles_as_one_group_grows(cov_type, cases, gap):
    fits = (
        smf.ols("y ~ g", two_groups(cases * times, cases, gap)).fit(cov_type=cov_type)
        for times in (100, 1000)
    )
    smaller, larger = (res.bayes_order_test("g[T.ctl] = 0") for res in fits)
    assert larger.complexity["H1"] == pytest.approx(smaller.complexity["H1"], rel=0.02)


@pytest.mark.parametrize("model", [smf.ols, smf.rlm, smf.poisson])
@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("~ 0 + g + a", "g[u] = g[v]"),
        ("~ C(g, Treatment('v')) + a", "C(g, Treatment('v'))[T.u] = 0"),
        ("~ C(g, Sum) + a", "C(g, Sum)[S.u] = C(g, Sum)[S.v]"),
        ("~ is_v + is_w + a", "is_v = 0"),
    ],
)
def test_the_coding_of_a_factor_changes_nothing(data, model, formula, text):
    data = data.assign(is_v=(data.g == "v") * 1, is_w=(data.g == "w") * 1, n=data["count"])
    quiet = {"disp": 0} if model is smf.poisson else {}
    expected = factor(model("n ~ g + a", data).fit(**quiet), "g[T.v] = 0")
    assert factor(model("n " + formula, data).fit(**quiet), text) == pytest.approx(
        expected, rel=1e-5
    )


@given(st.integers(-3, 3), st.sampled_from([-2, 0.5, 1000]), st.booleans())
@settings(max_examples=15)
def test_any_two_values_are_groups(simulated, low, step, is_cox):
    def fit(x):
        if is_cox:
            return sm.PHReg(
                simulated.time, np.column_stack([x, simulated.a]), simulated.event
            ).fit()
        return sm.OLS(simulated.y, np.column_stack([x, simulated.a, np.ones(200)])).fit()

    rare = (simulated.g == "u").to_numpy() * 1.0
    expected = factor(fit(rare), "x1 = 0", groups=simulated.g.to_numpy() == "u")
    assert factor(fit(low + step * rare), "x1 = 0") == pytest.approx(expected, rel=1e-5)
    assert factor(fit(rare), "x1 = 0", groups=False) != pytest.approx(expected, rel=0.05)


def test_the_formula_for_other_models(data):
    res = smf.logit("event ~ g + a", data).fit(disp=0)
    x, weights = res.model.exog, 1 / (3 * data.g.map(data.g.value_counts()).to_numpy())
    t = linalg.sqrtm(np.linalg.solve(x.T * weights @ x, x.T @ x / 200)).real
    sd = np.sqrt(200 * t @ res.cov_params().to_numpy() @ t.T).diagonal()
    assert res.bayes_order_test("g[T.v] = 0").complexity["H1"] == pytest.approx(
        stats.norm.pdf(0, 0, sd[1])
    )


def test_only_the_variables_in_use_make_groups(data):
    res = smf.ols("y ~ g + event + a", data).fit()

    def groups(text, **options):
        return dict(res.bayes_order_test(text, **options).summary().tables[0].data).get(
            "Prior Groups:"
        )

    sizes = data.g.value_counts()
    assert groups("a = 0") is groups("g[T.v] = 0", groups=False) is None
    assert groups("g[T.v] = 0") == f"g[u] ({sizes.u}), g[v] ({sizes.v}) and g[w] ({sizes.w})"
    res = smf.ols("y ~ g * event + a", data).fit()
    assert groups("g[T.v] = 0") == groups("g[T.v]:event = 0")
    assert groups("g[T.v]:event = 0") == groups("a = 0", groups=["g", "event"])
    assert groups("g[T.v]:event = 0").count("(") == 6


def test_groups_that_were_found_never_cause_a_refusal(data):
    data.loc[0, "g"] = "alone"
    res = smf.ols("y ~ 0 + g + a + b + z", data).fit()
    with pytest.raises(ht.ModelError, match="'alone' has 1 rows"):
        res.bayes_order_test("g[u] = g[v]", groups="g")
    x, weights = res.model.exog, 1 / (4 * data.g.map(data.g.value_counts()).to_numpy())
    contrast = np.array([0, 1, -1, 0, 0, 0, 0])
    variance = contrast @ np.linalg.solve(x.T * weights @ x, contrast) * res.scale * 193 / 200
    test = res.bayes_order_test("g[u] = g[v]")
    assert test.complexity["H1"] == pytest.approx(stats.cauchy.pdf(0, 0, variance**0.5))
    assert list(test.sensitivity().tests) == [1, 2, 3]


def test_a_factor_that_is_only_sized_brings_no_groups():
    voters = sm.datasets.anes96.load_pandas().data
    res = smf.ols("selfLR ~ C(educ) + age", voters).fit()
    sized = "size(C(educ)) > size(age)"
    plain = res.bayes_order_test(sized, groups=False)
    assert res.bayes_order_test(sized).complexity["H1"] == plain.complexity["H1"]
    both = res.bayes_order_test([sized, "C(educ)[T.7.0] < 0"])
    assert len(both.estimates.groups.labels) == 7


def test_a_wide_fit_finds_groups_only_where_they_can_matter():
    rng = np.random.default_rng(0)
    exog = rng.normal(size=(400, 105))
    exog[:, 0], exog[:, 1] = 1, rng.random(400) < 0.25
    res = sm.OLS(rng.normal(size=400), exog).fit()
    for text, options, matters in [
        ("x1 > 0.1", {}, False),
        ("x1 > 0.1", {"prior_center": 0}, True),
        ("x1 > 0.1", {"prior": "fractional"}, True),
        ("x1 > 0; x1 = 0", {}, True),
    ]:
        found = res.bayes_order_test(text, **options)
        given = res.bayes_order_test(text, groups=exog[:, 1], **options)
        assert_allclose(found.complexity, given.complexity)
        assert (found.estimates.groups is not None) == matters


def test_the_order_of_dummies_changes_nothing():
    firms = jobtraining.load().dropna(subset="lscrap")
    text = "grant_1 < grant < 0; grant = grant_1 = 0"
    expected = smf.ols("lscrap ~ C(year) + grant + grant_1", firms).fit()
    for terms in permutations(["d88", "d89", "grant", "grant_1"]):
        res = smf.ols(f"lscrap ~ {' + '.join(terms)}", firms).fit()
        found = res.bayes_order_test(text).bf_unconstrained
        assert_allclose(found, expected.bayes_order_test(text).bf_unconstrained)
        assert_allclose(ht.means(res, "grant").params, ht.means(expected, "grant").params)
