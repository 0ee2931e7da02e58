"""Inputs that trip other tools, each from the fit to the numbers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf
from scipy import stats

import statsmodels_hyptest as ht


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.standard_normal((120, 3)), columns=["x1", "x2", "x3"])
    frame["y"] = 0.35 * frame.x1 + 0.25 * frame.x2 + 0.05 * frame.x3 + rng.standard_normal(120)
    return frame.assign(
        g=np.tile(["a", "b", "c"], 40),
        lab=np.tile(["R&D", "<18", "a - b", "ü; x, y"], 30),
        dose=np.tile([0.5, 1, 1.5], 40),
    )


def ols(formula, data):
    return smf.ols(formula, data).fit()


def draws(res):
    """Plain posterior draws, by name."""
    posterior = stats.multivariate_t(res.params, res.cov_params(), df=res.df_resid, seed=0)
    return pd.DataFrame(posterior.rvs(200_000), columns=res.params.index)


def positive(res, contrast, threshold=0.0):
    """P(contrast > threshold), by statsmodels' own test."""
    return stats.t.cdf(res.t_test((contrast, threshold)).tvalue.item(), res.df_resid)


def assert_same_numbers(first, second, rel=1e-9):
    one, other = (test.summary_frame().drop(columns="hypothesis") for test in (first, second))
    pd.testing.assert_frame_equal(one.drop(columns="error"), other.drop(columns="error"), rtol=rel)


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
def test_interaction_names(data, engine, monkeypatch):
    if engine == "formulaic":
        options = getattr(statsmodels.formula, "options", None)
        if options is None:
            pytest.skip("statsmodels 0.14 has only patsy")
        monkeypatch.setattr(options, "formula_engine", engine)
    res = ols("y ~ C(g)*x1", data)
    b, c = draws(res)[["C(g)[T.b]:x1", "C(g)[T.c]:x1"]].to_numpy().T
    test = res.bayes_order_test("C(g)[T.b]:x1 > C(g)[T.c]:x1 > 0")
    assert test.fit["H1"] == pytest.approx(np.mean((b > c) & (c > 0)), abs=0.004)


def test_levels_with_operators_in_them(data):
    res = ols("y ~ 0 + C(lab)", data)
    test = res.bayes_order_test("C(lab)[R&D] > C(lab)[<18] > C(lab)[ü; x, y]")
    assert list(test.fit.index) == ["H1", "Hc"]
    assert len(test.constraint_frame()) == 2
    assert test.complexity["H1"] == pytest.approx(1 / 6)


def test_numeric_levels(data):
    res = ols("y ~ 0 + C(dose)", data)
    test = res.bayes_order_test("C(dose)[0.5] < C(dose)[1.0]")
    assert test.fit["H1"] == pytest.approx(positive(res, [-1, 1, 0]))
    with pytest.raises(ht.HypothesisError, match="coefficient"):
        res.bayes_order_test("1 < 2")


def test_name_with_other_spacing(data):
    res = ols("y ~ x1 + I(x1**2)", data)
    test = res.bayes_order_test("I(x1**2) < 0")
    assert test.hypothesis["H1"] == "I(x1 ** 2) < 0"
    assert test.fit["H1"] == pytest.approx(positive(res, [0, 0, -1]))


def test_bare_decimal_points_and_the_decimal_comma(data):
    res = ols("y ~ x1 + x2", data)
    test = res.bayes_order_test(".2*x1 > x2 - .3")
    assert_same_numbers(test, res.bayes_order_test("0.2*x1 > x2 - 0.3"))
    assert test.fit["H1"] == pytest.approx(positive(res, [0, 0.2, -1], -0.3))
    with pytest.raises(ht.HypothesisError, match="decimal"):
        res.bayes_order_test("x1 > 0,5")


def test_abs_ignores_the_sign_of_a_column(data):
    tests = [
        ols("y ~ x1 + x2", frame).bayes_order_test("abs(x1) > abs(x2)")
        for frame in (data, data.assign(x2=-data.x2))
    ]
    assert_same_numbers(*tests, rel=1e-7)


def test_interval_written_both_ways(data):
    res = ols("y ~ x1", data)
    test = res.bayes_order_test("abs(x1) < 0.5")
    assert_same_numbers(test, res.bayes_order_test("-0.5 < x1 < 0.5"))
    expected = positive(res, [0, 1], -0.5) - positive(res, [0, 1], 0.5)
    assert test.fit["H1"] == pytest.approx(expected)
    assert test.error["H1"] < 1e-8


def test_two_point_hypotheses_and_blank_lines(data):
    res = ols("y ~ x1", data)
    test = res.bayes_order_test("x1 = 0; x1 = 0.2\n\n\n")
    posterior = stats.t(res.df_resid, res.params.x1, res.bse.x1)
    prior = stats.cauchy([0, 0.2], res.bse.x1 * res.df_resid**0.5)
    expected = [*(posterior.pdf([0, 0.2]) / prior.pdf([0, 0.2])), 1]
    assert test.bf_unconstrained.tolist() == pytest.approx(expected)


def test_weights_are_kept_when_there_is_no_complement(data):
    test = ols("y ~ x1", data).bayes_order_test("x1 = 0; x1 > 0; x1 < 0", prior_weights=[2, 1, 1])
    odds = test.bf_unconstrained * [2, 1, 1]
    assert test.pmp.to_dict() == pytest.approx((odds / odds.sum()).to_dict())
    assert list(test.pmp.index) == ["H1", "H2", "H3"]


@pytest.mark.parametrize("text", ["x1 > 10; x2 > 10", "x1 < 10; x2 < 10"])
def test_far_thresholds(data, text):
    frame = ols("y ~ x1 + x2", data).bayes_order_test(text).summary_frame()
    assert list(frame.index) == ["H1", "H2", "Hc"]
    assert np.isfinite(frame.filter(like="log_")).all(axis=None)
    assert frame.complexity.tolist()[:2] == pytest.approx([0.5, 0.5])
    assert frame.pmp.sum() == pytest.approx(1)


def test_constraint_that_an_equality_repeats(data):
    res = ols("y ~ x1 + x2 + x3", data)
    assert_same_numbers(
        res.bayes_order_test("x1 = x2 & x1 > 0 & x2 > 0"), res.bayes_order_test("x1 = x2 > 0")
    )
    halves = [res.bayes_order_test(f"x1 = 2*x2 & x3 {sign} 0").fit["H1"] for sign in "<>"]
    assert sum(halves) == pytest.approx(res.bayes_order_test("x1 = 2*x2").fit["H1"])


def test_opposite_orders_leave_a_complement(data):
    test = ols("y ~ x1 + x2 + x3", data).bayes_order_test("x1 > x2 > x3; x3 > x2 > x1")
    assert list(test.fit.index) == ["H1", "H2", "Hc"]
    assert [test.fit.sum(), test.complexity.sum()] == pytest.approx([1, 1], rel=0.01)


def test_orthant_of_orthonormal_predictors():
    rng = np.random.default_rng(2)
    design = np.linalg.qr(rng.standard_normal((50, 6)))[0]
    res = sm.OLS(rng.standard_normal(50), design).fit()
    test = res.bayes_order_test("(x1, x2, x3, x4, x5, x6) > 0")
    assert test.complexity["H1"] == pytest.approx(1 / 64, rel=0.01)


@pytest.mark.parametrize("use_t", [True, False])
def test_overwhelming_evidence_stays_finite(data, use_t):
    res = smf.ols("y ~ x1", data.assign(y=data.y + 11 * data.x1)).fit(use_t=use_t)
    assert res.tvalues.x1 > 90
    test = res.bayes_order_test("x1 > 0; x1 < 0")
    tail = (stats.t(res.df_resid) if use_t else stats.norm).logsf(res.tvalues.x1)
    assert test.log_bf_complement.tolist() == pytest.approx([-tail, tail])
    assert test.summary_frame().notna().all(axis=None)
    assert test.bf_matrix.notna().all(axis=None)
    assert "nan" not in str(test.summary()).lower()


def test_far_corner_of_two_estimates():
    test = ht.bayes_order_test(ht.Estimates([-9, -9], np.eye(2)), "x1 > 0 & x2 > 0")
    assert test.log_fit["H1"] == pytest.approx(-87.26, abs=0.005)


def test_coding_of_a_factor_changes_nothing(data):
    contrasts = ols("y ~ C(g)", data).bayes_order_test("0 < C(g)[T.b] < C(g)[T.c]")
    means = ols("y ~ 0 + C(g)", data).bayes_order_test("C(g)[a] < C(g)[b] < C(g)[c]")
    assert_same_numbers(contrasts, means, rel=1e-7)
    assert means.complexity["H1"] == pytest.approx(1 / 6)


def test_weights_of_wls_count(data):
    weights = np.exp(data.x3)
    weighted = smf.wls("y ~ x1 + x2", data, weights=weights).fit()
    root = np.sqrt(weights.to_numpy())
    whitened = sm.OLS(data.y * root, sm.add_constant(data[["x1", "x2"]]).mul(root, axis=0)).fit()
    text = "x1 > x2; x1 = x2"
    assert_same_numbers(weighted.bayes_order_test(text), whitened.bayes_order_test(text))


def test_ill_conditioned_is_not_rank_deficient():
    longley = sm.datasets.longley.load_pandas()
    res = sm.OLS(longley.endog, sm.add_constant(longley.exog)).fit()
    used = ["GNP", "UNEMP"]
    posterior = stats.multivariate_t(
        res.tvalues[used], res.cov_params().loc[used, used] / np.outer(*[res.bse[used]] * 2), df=9
    )
    gnp, unemployment = posterior.rvs(200_000, random_state=0).T
    test = res.bayes_order_test("GNP > 0 & UNEMP < 0")
    assert test.fit["H1"] == pytest.approx(np.mean((gnp > 0) & (unemployment < 0)), abs=0.004)


@pytest.mark.filterwarnings("ignore:.*rank")
def test_collinear_columns_are_named(data):
    res = ols("y ~ x1 + x2 + s", data.assign(s=data.x1 + data.x2))
    with pytest.raises(ht.ModelError, match=r"(?s)x1.*x2.*\bs\b"):
        res.bayes_order_test("x1 > 0")


def test_mixed_model(data):
    cluster = np.arange(120) // 6
    shifted = data.assign(y=data.y + np.random.default_rng(3).standard_normal(20)[cluster])
    res = smf.mixedlm("y ~ x1 + x2", shifted, groups=cluster).fit()
    z = res.t_test(np.array([[0, 1, -1]])).tvalue.item()
    assert res.bayes_order_test("x1 > x2").fit["H1"] == pytest.approx(stats.t.cdf(z, 120 - 20 - 2))
    with pytest.raises(ht.ModelError, match="variance"):
        res.bayes_order_test("Group Var > 0")
