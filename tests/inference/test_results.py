"""Sets of hypotheses, their errors, single constraints and sensitivity."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.inference import integrals

PARAMS = pd.Series({"a": 0.5, "b": 0.3, "c": -0.2, "d": 0.1, "e": 0.0})
COV = 0.03 * np.eye(5) + 0.02 * np.outer(*[[1, -1, 0.5, 1, 0]] * 2)
ESTIMATES = ht.Estimates(PARAMS, COV, nobs=80)


def run(text, **options):
    return ht.bayes_order_test(ESTIMATES, text, **options)


def independent(*z):
    return ht.Estimates(list(z), np.eye(len(z)), nobs=100)


def test_frame_and_attributes_hold_the_same_columns():
    test = run({"order": "a > b > c", "same": "a = b"})
    frame = test.summary_frame()
    assert list(frame.index) == ["order", "same", "Hc"]
    assert " ".join(frame) == (
        "hypothesis fit fit_complement complexity bf_unconstrained bf_complement pmp"
        " log_fit log_complexity log_bf_unconstrained log_bf_complement error"
    )
    for name, column in frame.items():
        pd.testing.assert_series_equal(getattr(test, name), column)
    f, c = frame.loc["order", ["fit", "complexity"]]
    assert frame.bf_complement["order"] == pytest.approx(f / c / ((1 - f) / (1 - c)))
    assert frame.bf_complement["Hc"] == pytest.approx(1 / frame.bf_complement["order"])
    assert frame.bf_complement["same"] == frame.bf_unconstrained["same"]
    assert frame.fit_complement["same"] == 1
    ratio = frame.bf_unconstrained["order"] / frame.bf_unconstrained["same"]
    assert test.bf_matrix.loc["order", "same"] == pytest.approx(ratio)


def test_changing_a_frame_leaves_the_result_alone():
    test = run("a > b")
    before = test.summary_frame().copy()
    frame, column = test.summary_frame(), test.fit
    frame.loc["H1", "fit"] = column["H1"] = 7
    pd.testing.assert_frame_equal(test.summary_frame(), before)


@pytest.mark.parametrize(
    ("text", "covered"),
    [
        ("a > b > c; c > b > a", lambda a, b, c, d: (a > b) & (b > c) | (c > b) & (b > a)),
        ("a > b > c; a > b; a = c", lambda a, b, c, d: a > b),
        ("a > b > d; b > c > d", lambda a, b, c, d: (a > b) & (b > d) | (b > c) & (c > d)),
        ("abs(c) > abs(a, b); d > b", lambda a, b, c, d: (c**2 > a**2) & (c**2 > b**2) | (d > b)),
        (
            "not (a > b > c); d > 0 or c > 0",
            lambda a, b, c, d: (a < b) | (b < c) | (d > 0) | (c > 0),
        ),
    ],
)
def test_complement_of_the_union(text, covered):
    noise = np.random.default_rng(0).multivariate_normal(np.zeros(5), COV, 400_000)[:, :4].T
    row = run(text).summary_frame().loc["Hc"]
    f, c = 1 - covered(*(noise + PARAMS.to_numpy()[:4, None])).mean(), 1 - covered(*noise).mean()
    expected = [f, 1 - f, c, f / c / ((1 - f) / (1 - c))]
    found = row[["fit", "fit_complement", "complexity", "bf_complement"]].tolist()
    assert found == pytest.approx(expected, rel=0.025)


def test_tiny_complement_is_accurate():
    test = ht.bayes_order_test(independent(20, 15, 25), "x1 > 0; x2 > 0; x3 > 0")
    assert test.log_fit["Hc"] == pytest.approx(stats.norm.logsf([20, 15, 25]).sum(), abs=0.02)


@pytest.mark.parametrize(
    "hypotheses",
    [
        "a > 0; a < 0; a = 0",
        "a > 0; a < 1",
        [" > ".join(order) for order in itertools.permutations("abcd")],
        [f"absolute {top} > ({' & '.join('abcde'.replace(top, ''))})" for top in "abcde"],
    ],
)
def test_exhaustive_hypotheses_have_no_complement(hypotheses):
    test = run(hypotheses)
    assert test.complement_is_empty
    assert "Hc" not in test.pmp.index
    assert test.pmp.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "alternative", "label"),
    [("a = b", "complement", "Hc"), ("a > b", "unconstrained", "Hu")],
)
@pytest.mark.parametrize("method", ["auto", "sampling"])
def test_an_alternative_that_covers_everything(text, alternative, label, method):
    test = run(text, alternative=alternative, method=method)
    row = test.summary_frame().loc[label]
    assert row[["fit", "complexity", "bf_unconstrained", "error"]].tolist() == [1, 1, 1, 0]
    assert np.isnan(row.bf_complement)
    assert row.pmp == pytest.approx(1 / (1 + test.bf_unconstrained["H1"]))
    assert test.uncounted == {}


def test_no_alternative():
    test = run("a > b; a = b", alternative=None)
    assert test.pmp.tolist() == pytest.approx(test.bf_unconstrained / test.bf_unconstrained.sum())
    assert not test.complement_is_empty
    assert list(test.pmp.index) == ["H1", "H2"]


@pytest.mark.parametrize(
    ("text", "weights", "expected"),
    [
        ("a > b; a = b", np.array([2, 0, 1]), [2, 0, 1]),
        ("a > b; a = b", {"Hc": 1, "H2": 5, "H1": 2}, [2, 5, 1]),
        ("a > b; a = b", np.float32([0.5, 0.25, 0.25]), [2, 1, 1]),
        ("a > b; a < b", [3, 1], [3, 1]),
        ("a > b; a < b", [3, 1, 9], [3, 1]),
        ("a > b; a < b", {"H1": 3, "H2": 1, "Hc": 9}, [3, 1]),
    ],
)
def test_prior_weights(text, weights, expected):
    test = run(text, prior_weights=weights)
    odds = test.bf_unconstrained * expected
    assert test.pmp.tolist() == pytest.approx(odds / odds.sum())


@pytest.mark.parametrize(
    ("text", "weights", "message"),
    [
        ("a > b; a = b", [1, 1], "3, not 2. The rows are H1, H2, Hc"),
        ("a > b; a = b", [1, 1, 1, 1], "3, not 4"),
        ("a > b; a = b", {"H1": 1, "H2": 1}, "weight for Hc"),
        ("a > b; a = b", {"h1": 1}, "Did you mean 'H1'"),
        ("a > b; a < b", [0, 0, 1], "at least one row"),
    ],
)
def test_weights_that_do_not_match_the_rows(text, weights, message):
    with pytest.raises(ValueError, match=message):
        run(text, prior_weights=weights)


def test_equality_under_abs_adds_its_branches():
    both, branches = run("abs(a) = abs(c) & b > 0"), run("a = c & b > 0; a = -c & b > 0")
    assert both.fit["H1"] == pytest.approx(branches.fit[["H1", "H2"]].sum())
    assert both.complexity["H1"] == pytest.approx(branches.complexity[["H1", "H2"]].sum())


def test_equality_conditions_the_t_distribution():
    posterior = stats.multivariate_t(PARAMS[:2], COV[:2, :2], df=4)
    grid = np.linspace(0, 60, 60_001)
    density = posterior.pdf(np.column_stack([grid, grid]))
    test = ht.bayes_order_test(ht.Estimates(PARAMS, COV, df_resid=4), "a = b > 0")
    assert test.fit["H1"] == pytest.approx((density.sum() - density[0] / 2) / 1000, rel=1e-5)


@pytest.mark.parametrize("rtol", [0.02, 0.002])
def test_rtol_bounds_the_error_of_both_bayes_factors(rtol):
    figures = run("a > b > d > e > c; a = b > d > e > c > -1; d > (a, b, c, e)", rtol=rtol).figures
    assert (
        0 < figures["bf_unconstrained"].error.max() <= figures["bf_complement"].error.max() <= rtol
    )


def test_reported_errors_match_the_scatter_over_seeds():
    tests = [run("a > b > c", method="sampling", draws=2000, rng=seed) for seed in range(200)]
    for name in ("fit", "bf_unconstrained", "bf_complement", "pmp"):
        logs, errors = np.array([test.figures[name] for test in tests]).swapaxes(0, 1)
        assert errors.mean(axis=0) == pytest.approx(logs.std(axis=0), rel=0.2), name


def test_warning_points_at_the_caller_when_the_work_runs_out(monkeypatch):
    integrate = integrals.integrate
    monkeypatch.setattr(
        integrals, "integrate", lambda *args, **kw: integrate(*args, **kw | {"rtol": 0.5})
    )
    with pytest.warns(ht.AccuracyWarning, match="H1.*rtol=1e-06") as caught:
        test = run("a > b > d > e > c", rtol=1e-6)
    assert [warning.filename for warning in caught] == [__file__]
    assert test.error["H1"] > 1e-6


def test_sampling_counts_draws_and_uses_exact_densities():
    text = "a > b > c; a = b; a = b > d; d > c"
    counted, exact = run(text, method="sampling", draws=100_000), run(text)
    assert counted.fit["H1"] * 100_000 == pytest.approx(round(counted.fit["H1"] * 100_000))
    assert counted.bf_unconstrained["H2"] == pytest.approx(exact.bf_unconstrained["H2"])
    gap = abs(counted.log_bf_unconstrained - exact.log_bf_unconstrained)
    assert (gap <= 4 * np.hypot(counted.error, exact.error) + 1e-12).all()


def test_sampling_never_turns_no_draws_into_a_bayes_factor():
    test = ht.bayes_order_test(independent(9, 0), "x1 > 0; x1 < 0", method="sampling")
    assert test.uncounted == {"H1": ("fit_complement",), "H2": ("fit",)}
    assert test.fit.tolist() == [1, 0]
    assert test.bf_unconstrained["H1"] == pytest.approx(2, rel=0.05)
    assert np.isnan(test.bf_unconstrained["H2"])
    assert test.summary_frame()[["bf_complement", "pmp"]].isna().all(axis=None)
    assert "draws" in str(test.summary())


@pytest.mark.parametrize("text", ["abs(x1) = abs(x2) & x3 > 0", "x1 = x2 & x3 > 0"])
def test_sampling_with_no_draws_given_equalities(text):
    test = ht.bayes_order_test(independent(1, 1, -9), text, method="sampling")
    assert test.uncounted == {"H1": ("fit",)}
    assert np.isnan(test.bf_unconstrained["H1"])


def test_constraints_have_the_probability_that_they_have_alone():
    test = run("(a, b) > c + 0.5 & abs(d) > abs(a, e) & abs(a - b) < 0.3; a = b > 0")
    frame = test.constraint_frame()
    assert frame.index.tolist() == ["H1"] * 5 + ["H2"] * 2
    for text, probability in zip(frame.constraint, frame.probability, strict=True):
        alone = np.nan if "=" in text else run(text).fit["H1"]
        assert probability == pytest.approx(alone, nan_ok=True)


def test_a_constraint_that_says_nothing_is_certain():
    frame = run("0 < abs(a) < 0.4").constraint_frame()
    assert frame.probability.prod() == pytest.approx(run("abs(a) < 0.4").fit["H1"])


def test_constraints_of_two_large_groups():
    z = np.random.default_rng(0).standard_normal(60)
    names = [f"x{i}" for i in range(1, 61)]
    text = f"({', '.join(names[:30])}) > ({', '.join(names[30:])})"
    test = ht.bayes_order_test(independent(*z), text, method="sampling", draws=10)
    expected = stats.norm.cdf((z[:30, None] - z[30:]) / 2**0.5).ravel()
    assert np.sort(test.constraint_frame().probability) == pytest.approx(np.sort(expected))


def test_one_wrong_sign_in_a_long_order_is_named():
    text = " > ".join(f"x{i}" for i in range(1, 9))
    test = ht.bayes_order_test(independent(21, 18, 15, 10, 13, 6, 3, 0), text)
    assert test.bf_unconstrained["H1"] > 100
    assert test.doubts["H1"].text == "x4 > x5"
    assert test.doubts["H1"].log_probability == pytest.approx(stats.norm.logsf(3 / 2**0.5))


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("x1 > 0 & x4 > 0", None),
        ("x1 > 0 or x2 > 0", None),
        ("not (x1 < 0 & x2 < 0)", None),
        ("x1 > 0 & (x1 > -1 or x2 > 0)", None),
        ("x4 = 0 & (x1 > 0 or x2 > 0)", None),
        ("(x1 > 0 or x2 > 0) & x3 > 0", "x3 > 0"),
        ("x3 > 0 & x1 > 0 or x3 > 0 & x2 > 0", "x3 > 0"),
        ("x3 > 0 & x2 > 0", "x2 > 0"),
        ("x4 = x3 > 0", "x3 > 0"),
    ],
)
def test_only_a_needed_constraint_is_doubted(text, doubted):
    doubts = ht.bayes_order_test(independent(3, -5, -2, 0), text).doubts
    assert [doubt.text for doubt in doubts.values()] == ([doubted] if doubted else [])


@pytest.fixture(scope="module")
def crime():
    data = sm.datasets.statecrime.load_pandas().data
    return smf.ols("murder ~ poverty + single + urban + hs_grad", data).fit()


def test_result_pickles_without_the_data():
    def size(n):
        rng = np.random.default_rng(0)
        data = pd.DataFrame({"y": rng.standard_normal(n), "g": np.arange(n) % 2})
        test = smf.ols("y ~ g", data).fit().bayes_order_test("g > 0; g = 0", groups=data.g)
        loaded = pickle.loads(stored := pickle.dumps(test))
        assert str(loaded) == str(test)
        assert str(loaded.sensitivity()) == str(test.sensitivity())
        return len(stored)

    assert size(20_000) < size(50) + 100


@pytest.mark.parametrize("options", [{}, {"prior": "bain"}, {"prior_weights": [1, 2, 3, 4]}])
def test_sensitivity_equals_testing_again(crime, options):
    text = "single > poverty > urban; poverty = urban; 0 < hs_grad < 0.1"
    test = crime.bayes_order_test(text, **options)
    frame = test.sensitivity([1, 2.5, 4]).summary_frame()
    for fraction in (1, 2.5, 4):
        again = crime.bayes_order_test(text, fraction=fraction, **options)
        assert frame.loc[fraction].pmp.to_dict() == pytest.approx(again.pmp.to_dict(), rel=0.02)
        assert frame.loc[fraction].fit.equals(test.fit)


def test_sensitivity_uses_the_calls_random_numbers():
    def narrow(rng):
        test = run("1 > a > b > d > e > c > -1", rng=rng)
        return test.sensitivity([2]).summary_frame().complexity.iloc[0]

    assert narrow(1) == narrow(1) != narrow(2)
    assert narrow(np.random.default_rng(1)) == narrow(np.random.default_rng(1))


def test_sensitivity_leaves_a_pure_order_exactly_as_it_is():
    sensitivity = run("a > b > d > e > c; a = b").sensitivity()
    factors = sensitivity.summary_frame().bf_unconstrained.unstack()
    assert factors.nunique().to_dict() == {"H1": 1, "H2": 3, "Hc": 1}
    assert factors.H2.tolist() == pytest.approx(factors.H2[1] / np.sqrt([1, 2, 3]))
    assert "H2" in repr(sensitivity)
    assert sensitivity.plot().axes[0].get_xlabel()


@pytest.mark.parametrize("fractions", [[], [0], [1, np.nan], "12", [True], [None]])
def test_sensitivity_refuses_bad_fractions(fractions):
    with pytest.raises(ValueError, match="fraction"):
        run("a = b").sensitivity(fractions)


@pytest.mark.parametrize(
    ("nobs", "fractions"), [(9, [1, 2, 3]), (6, [1, 1.5, 2]), (5, [1, 1.33, 1.66]), (3, [1])]
)
def test_the_default_fractions_fit_a_small_sample(nobs, fractions):
    estimates = ht.Estimates([1, 2], [1, 1], df_resid=nobs - 2)
    assert list(ht.bayes_order_test(estimates, "x1 = 0").sensitivity().tests) == fractions


def test_the_default_fractions_fit_the_smallest_group(crime):
    test = crime.bayes_order_test("urban = 0", groups=np.arange(51) < 7)
    assert list(test.sensitivity().tests) == [1, 1.5, 2]


def test_the_diffuse_prior_has_no_scale_to_vary():
    with pytest.raises(ValueError, match="diffuse"):
        run("a > b", prior="diffuse").sensitivity()


@pytest.mark.parametrize(
    ("z", "finding"),
    [
        (0, "from 1.000 to 10.00, for the hypothesis throughout"),
        (1, "so the prior's scale decides"),
        (4, "against the hypothesis throughout"),
    ],
)
def test_sensitivity_says_whether_the_conclusion_turns(z, finding):
    test = ht.bayes_order_test(independent(z), "x1 = 0")
    findings = test.sensitivity([99.999, 1]).summary().findings
    assert finding in findings[0]
    assert ("H1, then Hc" in findings[1]) == (z == 1)
