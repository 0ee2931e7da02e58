"""The priors against their formulas, worked by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.hypotheses import compile_hypotheses
from statsmodels_hyptest.inference import Batch, bayes_factors, evaluate, rows_of
from statsmodels_hyptest.options import read_options

PARAMS = {"a": 0.5, "b": 0.2, "c": -0.1}
COV = np.array([[0.04, 0.01, 0.0], [0.01, 0.09, -0.01], [0.0, -0.01, 0.01]])
NORMAL = ht.Estimates(PARAMS, COV, nobs=50)
STUDENT = ht.Estimates(PARAMS, COV, nobs=50, df_resid=47)
NO_SIZE = ht.Estimates(PARAMS, COV)


def centre(text, estimates=NORMAL, **options):
    return ht.bayes_order_test(estimates, text, **options).prior.centres[0, 0].tolist()


@pytest.mark.parametrize(
    ("estimates", "options", "prior"),
    [
        (STUDENT, {}, stats.cauchy(0, 0.2 * 47**0.5)),
        (STUDENT, {"fraction": 2}, stats.t(5, 0, 0.2 * (47 / 5) ** 0.5)),
        (STUDENT, {"nobs": 103}, stats.cauchy(0, 0.2 * 10)),
        (STUDENT, {"prior_center": 2}, stats.cauchy(2, 0.2 * 47**0.5)),
        (STUDENT, {"prior_center": {"A": 2}}, stats.cauchy(2, 0.2 * 47**0.5)),
        (STUDENT, {"prior": "fractional"}, stats.cauchy(0.5, 0.2 * 47**0.5)),
        (STUDENT, {"prior": "bain"}, stats.norm(0, 0.2 * 50**0.5)),
        (ht.Estimates(PARAMS, COV, df_resid=47), {}, stats.cauchy(0, 0.2 * 47**0.5)),
        (NORMAL, {}, stats.norm(0, 0.2 * 50**0.5)),
        (NORMAL, {"fraction": 0.5}, stats.norm(0, 0.2 * 10)),
        (NO_SIZE, {"nobs": 100}, stats.norm(0, 0.2 * 10)),
    ],
)
def test_prior_density(estimates, options, prior):
    test = ht.bayes_order_test(estimates, "a = 0", **options)
    assert test.complexity["H1"] == pytest.approx(prior.pdf(0))


@pytest.mark.parametrize(
    ("text", "rank"),
    [
        ("a = 0; a > 0", 1),
        ("a = 0; a > b > c", 3),
        ("a = 0; (a, b) > c; a > b", 3),
        ("a = 0; -1 < a < 1", 2),
        ("a = 0; abs(a) > abs(b)", 2),
    ],
)
def test_bain_counts_independent_constraints(text, rank):
    test = ht.bayes_order_test(NORMAL, text, prior="bain")
    assert test.complexity["H1"] == pytest.approx(stats.norm.pdf(0, 0, 0.2 * (50 / rank) ** 0.5))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > b > c", [0, 0, 0]),
        ("a > 1", [1, 0, 0]),
        ("a > 1 & a > 0", [1, 0, 0]),
        ("a > b > 1", [1, 1, 0]),
        ("0.2 < a < 0.3", [0.25, 0, 0]),
        ("0.1 < abs(a) < 0.2", [0, 0, 0]),
        ("abs(a - 1) > b + 2", [1, -2, 0]),
        ("a > 1; a > 1 & b > 0; a = 4", [1, 0, 0]),
    ],
)
def test_centre(text, expected):
    assert centre(text) == pytest.approx(expected, rel=1e-14, abs=0)


def test_centre_weighs_boundaries_by_their_posterior_sd():
    rows, values = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 0]]), np.array([0, 0, 1])
    sd = np.sqrt(np.diag(rows @ COV @ rows.T))
    expected = np.linalg.lstsq(rows / sd[:, None], values / sd, rcond=None)[0]
    assert centre("a > 0 & b > 0 & a + b < 1") == pytest.approx(expected)


def test_a_dict_moves_only_the_coefficients_that_it_names():
    assert centre("a > 1 & b > 2", prior_center={"a": 0}) == pytest.approx([0, 2, 0])
    with pytest.raises(ValueError, match="twice"):
        centre("a > 1", prior_center={"a": 0, "A": 1})
    with pytest.raises(ValueError, match="zz"):
        centre("a > 1", prior_center={"zz": 0})


@given(st.lists(st.integers(-9, 9), min_size=3, max_size=3))
def test_centre_follows_the_units(powers):
    units = 10.0 ** np.array(powers)
    rescaled = ht.Estimates(NORMAL.params * units, COV * np.outer(units, units), nobs=50)
    text = "1 < {} + {} < 2 & {} > 3"
    terms = [f"{10.0**-power}*x{i}" for i, power in enumerate(powers, start=1)]
    expected = centre(text.format("a", "b", "c"))
    assert centre(text.format(*terms), rescaled) / units == pytest.approx(expected, rel=1e-9)


@given(
    st.lists(st.integers(-3, 3), min_size=4, max_size=4),
    st.lists(st.sampled_from([0, 1, 0.25, -250]), min_size=4, max_size=4),
    st.lists(st.tuples(st.permutations(range(4)), st.sampled_from([1, 2, -3])), min_size=3),
)
def test_tip_of_a_cone_is_found_whatever_the_precisions(powers, tip, pairs):
    estimates = ht.Estimates(np.zeros(4), 100.0 ** np.array(powers))
    hypotheses = [f"x{i + 1} > {w}*x{j + 1} + {tip[i] - w * tip[j]}" for (i, j, *_), w in pairs]
    test = ht.bayes_order_test(estimates, hypotheses, alternative=None)
    assert test.depends_on_scale == ()
    assert test.complexity.tolist() == pytest.approx([0.5] * len(pairs), rel=1e-9)


def test_shifting_an_estimate_and_its_threshold_changes_nothing():
    tests = [
        ht.bayes_order_test(ht.Estimates([t + 0.01], [1e-4], 100, 99), f"x1 > {t}; x1 = {t}")
        for t in (0, 1, 1000)
    ]
    for test in tests[1:]:
        assert test.pmp.tolist() == pytest.approx(tests[0].pmp.tolist(), rel=1e-8)


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        ("a > b > c; abs(a) > abs(b)", {}, ()),
        ("a > 1 & b > a + 2", {}, ()),
        ("a > b + 1e6 & b > 0", {}, ()),
        ("abs(a - 1) > abs(a + 1)", {}, ()),
        ("a > b", {"prior_center": 3}, ()),
        ("a > 0", {"prior_center": {"b": 3}}, ()),
        ("a > b; a = b", {}, ("H2",)),
        ("a > b; 0 < c < 1", {}, ("H2",)),
        ("a > 1; a > 2", {}, ()),
        ("a > 1; a > 2", {"prior_center": 1.5}, ("H1", "H2")),
        ("abs(a) > 1", {}, ("H1",)),
        ("a > 1", {"prior_center": 0}, ("H1",)),
        ("abs(a) > abs(b)", {"prior_center": 3}, ("H1",)),
        ("a > b", {"prior": "fractional"}, ("H1",)),
    ],
)
def test_scale_matters_exactly_where_said(text, options, labels):
    test, narrow = (ht.bayes_order_test(NORMAL, text, fraction=m, **options) for m in (1, 25))
    moved = abs(test.log_complexity - narrow.log_complexity).drop("Hc", errors="ignore") > 0.02
    assert test.depends_on_scale == tuple(moved.index[moved]) == labels
    if labels:
        with pytest.raises(ht.ModelError, match=f"{labels[0]} depends.*Pass nobs"):
            ht.bayes_order_test(NO_SIZE, text, **options)
    else:
        unsized = ht.bayes_order_test(NO_SIZE, text, **options)
        assert unsized.complexity.tolist() == pytest.approx(test.complexity.tolist(), rel=0.02)


@pytest.mark.parametrize(
    ("estimates", "options", "message"),
    [
        (STUDENT, {"fraction": 0.9}, "degrees of freedom"),
        (STUDENT, {"fraction": 13}, "52 observations, but there are only 50"),
        (STUDENT, {"nobs": 3}, "only 3"),
        (NORMAL, {"fraction": 51}, "Lower fraction"),
    ],
)
def test_impossible_shares_are_refused(estimates, options, message):
    with pytest.raises(ValueError, match=message):
        ht.bayes_order_test(estimates, "a = 0", **options)


@pytest.mark.parametrize(
    ("text", "complexity"),
    [
        ("a > b + 5 > c", 1 / 6),
        ("(a, b, c) > 1", 1 / 8),
        ("abs(a - 3) > abs(b) + 1", 1 / 2),
        ("abs(a - 1) + abs(a + 1) > 2*abs(b)", 1 / 2),
        ("a > 1 or b > 2", 3 / 4),
    ],
)
def test_diffuse_prior_forgets_constants_and_correlations(text, complexity):
    test = ht.bayes_order_test(STUDENT, text, prior="diffuse")
    assert test.complexity.tolist() == pytest.approx([complexity, 1 - complexity], rel=0.015)
    assert test.fit["H1"] == pytest.approx(
        ht.bayes_order_test(NORMAL, text).fit["H1"], rel=0.02, abs=0
    )
    assert test.depends_on_scale == ()


@pytest.mark.parametrize(
    "text",
    [
        "a = b",
        "0 < a < 1",
        "abs(a) < 1",
        "abs(a) > 1",
        "a < 0 or a > 1",
        "b > 0 & 0 < a < 1",
        "abs(a - 1) > abs(a - 2)",
        "a - abs(a) > -1 or b > 0",
        "a > 1; a < 0",
    ],
)
def test_diffuse_prior_refuses_what_has_no_limit(text):
    with pytest.raises(ht.HypothesisError, match="default prior"):
        ht.bayes_order_test(NORMAL, text, prior="diffuse")


@pytest.fixture(scope="module")
def anova():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.repeat(["a", "b", "tiny"], [40, 12, 2])})
    return data.assign(y=rng.standard_normal(54))


def test_groups_give_equal_shares(anova):
    res = smf.ols("y ~ 0 + g", anova).fit()
    weights = 4 / 3 / anova.groupby("g").y.transform("size")
    squares = smf.wls("y ~ 0 + g", anova, weights=weights).fit().ssr
    for groups in ("g", anova.g, anova.g.to_numpy()):
        test = res.bayes_order_test("g[a] = 0; g[a] > g[b] > g[tiny]", groups=groups)
        assert test.complexity["H1"] == pytest.approx(
            stats.cauchy.pdf(0, 0, (squares * 0.75) ** 0.5)
        )
        assert test.complexity["H2"] == pytest.approx(1 / 6)


def test_a_group_too_small_for_its_share_is_named(anova):
    with pytest.raises(ht.ModelError, match="'tiny' has 2 rows"):
        smf.ols("y ~ 0 + g", anova).fit().bayes_order_test("g[a] = 0", groups="g", fraction=2)


def test_given_groups_need_the_data():
    with pytest.raises(ValueError, match="groups"):
        ht.bayes_order_test(NORMAL, "a = 0", groups=[1, 2, 3])


@pytest.mark.parametrize("prior", ["adjusted", "fractional", "bain"])
def test_a_batch_gives_what_its_members_give_alone(prior):
    text = "a > 0 & b > 0 & a + b < 1; a = b > 0.1; a > b"
    members = [
        ht.Estimates(dict(zip("abc", params, strict=True)), COV + np.diag(extra), 50, 47)
        for params, extra in [([0.5, 0.2, 0], [0, 0, 0]), ([-1, 0.4, 1], [0.3, 0, 0.1])]
    ]
    options = read_options({"prior": prior})
    rows = rows_of(compile_hypotheses(text, STUDENT.names), options)
    _, masses = evaluate(rows, Batch.of(members), options, np.random.default_rng(0))
    alone = [ht.bayes_order_test(member, text, prior=prior).pmp for member in members]
    assert np.exp(bayes_factors(*masses, rows.weights)["pmp"].log) == pytest.approx(
        np.array(alone), rel=0.02
    )


def test_clusters_are_the_sample(anova):
    res = smf.ols("y ~ 1", anova).fit().get_robustcov_results("cluster", groups=np.arange(54) // 6)
    test = res.bayes_order_test("Intercept = 0")
    assert test.fit["H1"] == pytest.approx(stats.t.pdf(0, 8, res.params[0], res.bse[0]))
    assert test.complexity["H1"] == pytest.approx(stats.cauchy.pdf(0, 0, res.bse[0] * 8**0.5))
