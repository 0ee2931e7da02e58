"""Each row's prior sits on its own boundaries, and a far one fades out."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import assume, given
from hypothesis import strategies as st
from linearmodels.datasets import wage
from scipy import stats

import statsmodels_hyptest as ht

ONE = ht.Estimates({"a": 0.3}, [[0.01]], nobs=100)
COV = np.array([[0.01, 0.003], [0.003, 0.02]])
TWO = ht.Estimates({"a": 0.3, "b": 0.6}, COV, nobs=100)

dfs = st.sampled_from([None, 5, 98])
values = st.floats(-1, 1).map(lambda value: round(value, 2))
pairs = st.tuples(values, values)
TEXTS = [
    "{a} > {0}",
    "{a} = {0}",
    "{0} < {a} < {0} + 0.5",
    "{0} < {a} < {0} + 30",
    "{0} < {a} < {b} < {0} + 10",
    "{a} = {0} & {1} < {b} < {1} + 25",
    "abs({a} - {0}) > 12",
    "{a} < {0} or {b} > {1} or {a} > {0} + 9",
]


def two(params, df):
    return ht.Estimates(dict(zip("ab", params, strict=True)), COV, 100, df)


def factor(estimates, text, **options):
    return ht.bayes_order_test(estimates, text, **options).bf_complement["H1"]


def logs(estimates, text):
    frame = ht.bayes_order_test(estimates, text).summary_frame()
    return frame.loc["H1", ["log_bf_unconstrained", "log_bf_complement"]].tolist()


@pytest.mark.parametrize(
    ("estimates", "text", "expected"),
    [
        (ONE, "a > 0", 740),
        (ONE, "0 < a < 0.5", 165),
        (ONE, "0 < a < 2", 344),
        (ONE, "0 < a < 4", 330),
        (ONE, "0 < a < 50", 694),
        (TWO, "0 < a < b", 165),
        (TWO, "0 < a < b < 10", 78.7),
        (TWO, "0 < a < b < 100", 152),
    ],
)
def test_a_far_bound_fades_out(estimates, text, expected):
    assert factor(estimates, text) == pytest.approx(expected, rel=0.005)


def test_the_centre_by_hand():
    # The midpoint, 5, is z = 5 prior SDs from either end, and the end nearest the estimate is 0.
    prior = stats.norm(5 / 5**2, 1)
    test = ht.bayes_order_test(ONE, "0 < a < 10")
    assert test.complexity["H1"] == pytest.approx(prior.cdf(10) - prior.cdf(0))


def test_an_interval_that_holds_the_confidence_interval_wins():
    res = smf.ols("lwage ~ tenure + educ + exper", wage.load()).fit(cov_type="HC1")
    assert 0 < res.conf_int().loc["tenure"].min() < res.conf_int().loc["tenure"].max() < 1
    assert res.bayes_order_test("tenure < 0; 0 < tenure < 1; tenure > 1").pmp["H2"] > 0.9999


def test_a_second_point_hypothesis_leaves_the_first_alone():
    res = smf.logit("vote ~ educ + income", sm.datasets.anes96.load_pandas().data).fit(disp=0)
    prior = stats.norm(0, res.bse.income * res.nobs**0.5)
    expected = stats.norm(res.params.income, res.bse.income).pdf(0) / prior.pdf(0)
    for text in ("income = 0", "income = 0; income = 3"):
        assert factor(res, text) == pytest.approx(expected)


def test_an_estimate_on_a_far_threshold_decides_nothing():
    estimates = ht.Estimates({"a": 50}, [0.01], nobs=200)
    assert factor(estimates, "abs(a) > 50") == pytest.approx(factor(estimates, "a > 50"), rel=0.05)


def test_wild_weights_run():
    estimates = ht.Estimates({"a": 1, "b": 0.5, "c": -1.2}, [1, 1, 1], nobs=100)
    test = ht.bayes_order_test(estimates, "1e9*b > c + 1 < 1e-8*a")
    assert test.fit["H1"] == pytest.approx(stats.norm.cdf(0.5) * stats.norm.cdf(0.2), rel=1e-4)
    assert test.complexity["H1"] == pytest.approx(0.25, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a > 1; a > 2", "a > 1"),
        ("0 < a < 0.1; 0.1 < a < 0.2; 0.2 < a < 40", "0 < a < 40"),
        ("a > 0.5 & b > 1; a > 0.5 & b < 1", "a > 0.5"),
    ],
)
def test_the_complement_of_several_has_only_its_own_boundaries(text, same):
    found, expected = (ht.bayes_order_test(TWO, each).complexity["Hc"] for each in (text, same))
    assert found == pytest.approx(expected)


def test_the_header_gives_each_centre_where_they_differ():
    def centre(text):
        return dict(ht.bayes_order_test(TWO, text).summary().tables[0].data)["Prior Centre:"]

    assert centre("a = 0; a = 0.2") == "H1: 0; H2: a = 0.2"
    assert centre("a > 1; a < 0") == "H1: a = 1; H2: 0; Hc: a = 0.5"
    assert centre("a = 1; a > 1 & b > 0") == "a = 1, 0 for the others"


def test_a_complement_between_thresholds_needs_a_sample_size():
    assert ht.bayes_order_test(ONE, "a > 1; a < 0").depends_on_scale == ("Hc",)
    with pytest.raises(ht.ModelError, match="Hc depends"):
        ht.bayes_order_test(ht.Estimates({"a": 0.3}, [1]), "a > 1; a < 0")


@given(dfs, pairs, st.sampled_from(TEXTS), st.sampled_from(TEXTS), pairs, pairs)
def test_company_changes_no_bayes_factor(df, params, text, other, ours, theirs):
    text, other = text.format(*ours, a="a", b="b"), other.format(*theirs, a="b", b="a")
    estimates = two(params, df)
    assert logs(estimates, [text, other]) == pytest.approx(logs(estimates, text), abs=1e-4)


@given(
    dfs,
    pairs,
    st.sampled_from(
        [
            ("0.1 < a < {}", "0.1 < a"),
            ("-{} < a < 0.4", "a < 0.4"),
            ("0 < a < b < {}", "0 < a < b"),
            ("0.9 < abs(a) < {}", "0.9 < abs(a)"),
            ("3 < abs(a) < {}", "3 < abs(a)"),
            ("0 < a < 1.5 & 0 < b < {}", "0 < a < 1.5 & 0 < b"),
            ("a = 0.2 & 0 < b < {}", "a = 0.2 & 0 < b"),
        ]
    ),
)
def test_a_bound_far_beyond_the_data_is_as_good_as_none(df, params, texts):
    estimates, (bounded, open_ended) = two(params, df), texts
    far, none = (ht.bayes_order_test(estimates, each) for each in (bounded.format(1e7), open_ended))
    assert far.bf_unconstrained["H1"] == pytest.approx(none.bf_unconstrained["H1"], rel=1e-3, abs=0)


@given(dfs, pairs, st.sampled_from(TEXTS), pairs, st.integers(-999, 999), st.integers(-6, 6))
def test_origin_and_units_change_nothing(df, params, text, thresholds, shift, power):
    # On a tie for the nearest boundary, rounding picks.
    params, unit = np.array(params) + np.array([1.234e-3, 2.718e-3]), 10.0**power
    moved = ht.Estimates(
        dict(zip("ab", (params + shift) * unit, strict=True)), COV * unit**2, 100, df
    )
    back = {name: f"({name}/{unit:g} - ({shift}))" for name in "ab"}
    expected = logs(two(params, df), text.format(*thresholds, a="a", b="b"))
    assert logs(moved, text.format(*thresholds, **back)) == pytest.approx(
        expected, rel=1e-5, abs=1e-4
    )


@given(
    dfs,
    pairs,
    st.sampled_from(
        [
            ("0 < a < 9", "abs(a - 4.5) < 4.5"),
            ("0 < a < 9", "not (a < 0 or 2*a > 18) & a < 70"),
            ("0 < a < 9", "abs(a) < 9 & a > 0"),
            ("0 < a < 9", "0 < a < 2 or 1 < a < 9"),
            ("abs(a) > 5", "a < -5 or a > 5"),
            ("0 < a < b < 20", "20 > b & b - a > 0 & (a, b) > 0"),
        ]
    ),
)
def test_wording_changes_nothing(df, params, texts):
    estimates = two(np.array(params) + 1.234e-3, df)
    assert logs(estimates, texts[1]) == pytest.approx(logs(estimates, texts[0]), abs=1e-4)


@given(dfs, st.floats(0.4, 6), st.floats(0.4, 6), st.booleans(), st.sampled_from(TEXTS), pairs)
def test_a_probable_interval_is_supported(df, below, above, is_open, company, theirs):
    low, high = 0.3 - 0.1 * 10**below, 0.3 + 0.1 * 10**above
    text = f"a > {low}" if is_open else f"{low} < a < {high}"
    test = ht.bayes_order_test(two((0.3, 0.6), df), [text, company.format(*theirs, a="a", b="b")])
    assume(test.fit["H1"] > 0.99)
    assert test.bf_unconstrained["H1"] > 1
    assert test.bf_complement["H1"] > 1
