import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.inference import Reported
from statsmodels_hyptest.report.summaries.remarks import state_bayes_factor


@pytest.fixture(scope="module")
def crime():
    data = sm.datasets.statecrime.load_pandas().data
    return smf.ols("murder ~ poverty + single + urban + hs_grad", data).fit()


def summarize(hypotheses, params, **options):
    """Summarize independent normal estimates with standard error 1."""
    estimates = ht.Estimates(params, np.eye(len(params)), nobs=100)
    return ht.bayes_order_test(estimates, hypotheses, **options).summary()


def header(summary):
    return {key.rstrip(":"): value for key, value in summary.tables[0].data}


def cells(summary):
    names, *rows = summary.tables[2].data
    return {label: dict(zip(names[1:], row, strict=True)) for label, *row in rows}


def has_note(summary, words):
    return any(words in note for note in summary.notes)


def test_the_header_states_model_posterior_prior_centre_and_n(crime):
    assert header(crime.bayes_order_test("single > poverty").summary()) == {
        "Model": "OLS",
        "Dep. Variable": "murder",
        "Covariance Type": "nonrobust",
        "No. Observations": "51",
        "Posterior": "t with 46 degrees of freedom",
        "Prior": "adjusted, t with 1 degree of freedom",
        "Prior Centre": "0",
    }


@pytest.mark.parametrize(
    ("hypothesis", "options", "key", "value"),
    [
        ("0.2 < single < 0.3", {}, "Prior Centre", "single = 0.25"),
        ("single > 1 & urban > 0", {}, "Prior Centre", "single = 1, 0 for the others"),
        ("single > urban", {"prior_center": 2}, "Prior Centre", "2"),
        ("single > 0", {"prior": "fractional"}, "Prior Centre", "the estimates"),
        ("single > 0", {"prior": "diffuse"}, "Prior", "diffuse, normal, infinitely wide"),
        ("single > 0", {"prior": "bain", "fraction": 2}, "Prior", "bain, normal, fraction 2"),
        ("single > 0", {"nobs": 30}, "No. Observations", "30"),
        ("single > 0", {"standardize": True}, "Coefficients", "standardized"),
        ("single > 0", {"method": "sampling"}, "Method", "plain count of 5000 draws"),
    ],
)
def test_the_header_follows_the_options(crime, hypothesis, options, key, value):
    assert header(crime.bayes_order_test(hypothesis, **options).summary())[key] == value


def test_the_header_says_how_coefficients_were_standardized(crime):
    origin = smf.ols("murder ~ 0 + poverty + single", crime.model.data.frame).fit()
    summary = origin.bayes_order_test("single > poverty", standardize=True).summary()
    assert "not centred" in header(summary)["Coefficients"]


def test_the_table_and_the_sentence_agree_with_the_normal_distribution():
    fit = stats.norm.cdf(1.5)
    summary = summarize("a > 0", {"a": 1.5})
    assert cells(summary)["H1"] == {
        "fit": f"{fit:.4f}",
        "complexity": "0.5000",
        "bf_unconstrained": f"{2 * fit:.3f}",
        "bf_complement": f"{fit / (1 - fit):.2f}",
        "pmp": f"{fit:.4f}",
        "error": "exact",
    }
    odds = f"H1: The data are {fit / (1 - fit):.2f} times as likely"
    assert summary.findings == [f"{odds} if it is true as if it is false."]
    assert summarize("a < 0", {"a": 1.5}).findings == [f"{odds} if it is false as if it is true."]


@pytest.mark.parametrize(
    ("factor", "error", "words"),
    [
        (1.01, 0, "about as likely A as B"),
        (2, 0.5, "too imprecise"),
        (1 / 1.3, 0.1, "a little more likely B than A"),
        (600, 0.5, "roughly 600 times as likely A as B"),
        (1.01, 3, "too imprecise"),
        (1e-9, math.log(10), "roughly 1e+07 to 1e+11 times as likely B as A"),
        (1.01, math.inf, "unknown"),
        (600, math.nan, "unknown"),
    ],
)
def test_a_sentence_claims_no_more_than_the_error_allows(factor, error, words):
    assert words in state_bayes_factor(Reported(math.log(factor), error, 0), "A", "B")


def with_fit_error(error):
    """Summarize a test as if the bound on work had left this error on its fit."""
    test = ht.bayes_order_test(ht.Estimates({"a": -9}, [1]), "a > 0")
    fit, complexity = test.masses
    rough = fit._replace(error=np.array([[error, 0]]), complement_error=np.array([[0, error]]))
    return replace(test, masses=(rough, complexity)).summary()


@pytest.mark.parametrize("error", [math.inf, math.nan])
def test_a_number_with_an_unknown_error_is_not_printed(error):
    summary = with_fit_error(error)
    assert set(cells(summary)["H1"].values()) == {"n/a", "0.5000"}
    assert summary.findings == ["H1: The Bayes factor is unknown."]
    assert has_note(summary, "H1 and Hc, and pmp, are too imprecise")


def test_a_huge_error_gives_a_range_and_a_note():
    summary = with_fit_error(3)
    assert cells(summary)["H1"]["fit"] == "~1e-19"
    low, high = (math.exp(z * 3) / stats.norm.sf(9) for z in (-2, 2))
    assert f"roughly {low:.0e} to {high:.0e} times" in summary.findings[0]
    assert has_note(summary, "too imprecise")
    assert not has_note(with_fit_error(0.1), "too imprecise")


def test_numbers_beyond_a_float_are_printed_from_their_logs():
    power = math.floor(stats.norm.logsf(50) / math.log(10))
    table = cells(summarize("a > 0", {"a": 50}))
    assert table["H1"]["fit"] == table["H1"]["pmp"] == ">0.9999"
    assert table["Hc"]["fit"].endswith(f"e{power}")
    assert table["H1"]["bf_complement"].endswith(f"e+{-power - 1}")


def test_only_what_is_certain_prints_as_one():
    table = cells(summarize("a > 0", {"a": 1}, alternative="unconstrained"))
    assert list(table["Hu"].values())[:4] == ["1", "1", "1.000", "n/a"]
    assert cells(summarize("a > 0", {"a": 1}, alternative=None))["H1"]["pmp"] == "1"


def test_densities_are_marked_and_may_exceed_one():
    summary = ht.bayes_order_test(ht.Estimates({"a": 0}, [[1e-4]], nobs=100), "a = 0").summary()
    assert cells(summary)["H1*"]["fit"] == f"{stats.norm.pdf(0, scale=0.01):.2f}"
    assert (
        "10.00 times as likely under this hypothesis as with no constraints" in summary.findings[0]
    )
    assert has_note(summary, "are densities")


@pytest.mark.parametrize(
    ("hypothesis", "fit", "cause"),
    [
        ("a < 0", "no draws", "no Bayes factor, because no posterior draw"),
        ("a > 0", "all draws", "against its complement, because every posterior draw"),
    ],
)
def test_a_count_of_nothing_is_explained_in_words(hypothesis, fit, cause):
    summary = summarize(hypothesis, {"a": 9}, method="sampling")
    row = cells(summary)["H1"]
    assert (row["fit"], row["bf_complement"]) == (fit, "n/a")
    assert cause in summary.findings[0]
    assert has_note(summary, "5000 draws")
    assert not re.search(r"\b(nan|inf)\b", summary.as_text())


def test_one_wrong_sign_in_a_long_order_is_named():
    params = {"a": 20, "b": 15, "c": 9, "d": 11, "e": 5, "f": 0}
    (finding,) = summarize("a > b > c > d > e > f", params).findings
    assert "if it is true as if it is false. But they speak against c > d" in finding
    assert f"{stats.norm.cdf(-2 / math.sqrt(2)):.4g}" in finding
    assert "against" not in summarize("a > b > d > c > e > f", params).findings[0]


def test_a_hypothesis_that_is_all_but_excluded_says_so_first():
    params = dict(zip("abcdefghijkl", [99, 90, 80, 70, 60, 43, 50, 30, 20, 10, 0, -9], strict=True))
    (finding,) = summarize(" > ".join(params), params).findings
    assert finding.startswith("H1: The data all but rule it out: its posterior probability is 3.7")
    assert "against f > g" in finding
    assert finding.endswith("times as likely if it is true as if it is false.")


def test_a_narrow_hypothesis_around_the_estimates_is_not_called_ruled_out():
    (finding,) = summarize("abs(a) < 0.0001", {"a": 0}).findings
    assert finding.startswith("H1: The estimates agree with it, but")


def test_sensitivity_shows_the_bayes_factor_of_the_sentence():
    test = ht.bayes_order_test(ht.Estimates({"a": 0}, [1], nobs=1000), "abs(a) < 9")
    sensitivity = test.sensitivity()
    logs = sensitivity.summary_frame().log_bf_complement.xs("H1", level="label")
    assert np.ptp(logs) > 0.5
    assert sensitivity.plot().axes[0].lines[0].get_ydata() == pytest.approx(logs)
    assert cells(test.summary())["H1"]["bf_complement"] in sensitivity.summary().findings[0]


def test_a_log_that_is_compared_with_one_gets_both_readings():
    res = smf.logit("vote ~ educ + income", sm.datasets.anes96.load_pandas().data).fit(disp=0)
    test, meant = res.bayes_order_test("income < 1"), res.bayes_order_test("exp(income) < 1")
    assert header(test.summary())["Scale"] == "log odds"
    (finding,), (other,) = test.summary().findings, meant.summary().findings
    assert (
        "times as likely if it is true as if it is false. That reads income as log odds" in finding
    )
    assert finding.endswith("write exp(income) < 1, which gives:" + other.removeprefix("H1:"))
    assert "if it is false as if it is true" in other
    assert "reads" not in summarize("a < 1", {"a": 0}).findings[0]


def test_bounds_around_one_get_both_readings_too():
    res = smf.logit("vote ~ educ + income", sm.datasets.anes96.load_pandas().data).fit(disp=0)
    test = res.bayes_order_test("0.8 < educ < 1.25; 0.1 < educ < 0.5; -1.5 < educ < 1.5")
    assert {label: each.texts[0] for label, each in test.as_ratios.items()} == {
        "H1": "0.8 < exp(educ) < 1.25"
    }


def test_the_last_sentence_sets_the_best_two_rows_against_each_other():
    summary = summarize("a > 0; a = 0", {"a": 1})
    ratio = 10 * math.exp(-0.5) / (2 * stats.norm.cdf(1))
    assert summary.findings[-1].startswith("The most probable row is H2")
    assert f"then H1. The data are {ratio:.3f} times as likely under H2" in summary.findings[-1]


def test_means_take_whole_levels_and_say_what_a_term_of_zero_asks():
    res = smf.ols("age ~ C(educ)", sm.datasets.anes96.load_pandas().data).fit()
    assert res.bayes_order_test("C(educ)[T.4] > educ[T.1]").fit["H1"] == pytest.approx(
        res.bayes_order_test("C(educ)[T.4.0] > 0").fit["H1"]
    )
    means = ht.means(res, "educ")
    assert means.bayes_order_test("educ[4] > educ[3]").texts[0] == "educ[4.0] > educ[3.0]"
    assert has_note(means.bayes_order_test("educ = 0").summary(), "each mean is 0")
    assert not has_note(res.bayes_order_test("educ = 0").summary(), "each mean is 0")
    with pytest.raises(ht.HypothesisError, match=r"has educ\[1.0\]"):
        means.bayes_order_test("4 > 3")


def test_the_summary_shows_what_a_short_form_stands_for():
    summary = summarize("lead* > b", {"lead1": 1, "lead2": 2, "b": 0})
    assert has_note(summary, "lead* stands for lead1 and lead2.")


def test_a_favoured_but_improbable_hypothesis_says_so():
    (finding,) = summarize("-0.2 < a < 0.2", {"a": 0}).findings
    assert finding.endswith(f"still only {2 * stats.norm.cdf(0.2) - 1:.4f}.")


def test_the_note_on_units(crime):
    summary = crime.bayes_order_test("poverty > urban").summary()
    sd = np.std(crime.model.data.frame[["poverty", "urban"]], ddof=1, axis=0)
    assert has_note(summary, f"poverty ({sd['poverty']:.3g}) and urban ({sd['urban']:.3g})")
    assert has_note(summary, "standardize=True")
    standardized = crime.bayes_order_test("poverty > urban", standardize=True).summary()
    assert not has_note(standardized, "units")


def test_the_notes_on_scale_weights_and_an_empty_complement():
    params = {"a": 1, "b": 0}
    orders = summarize("a > b; a < b", params, prior_weights=[3, 1])
    assert has_note(orders, "Hc is left out")
    assert has_note(orders, "H1 0.75, H2 0.25")
    assert not has_note(orders, "prior's scale")
    mixed = summarize("a > b; a = b; -1 < a < 1", params)
    assert has_note(mixed, "H2 and H3 depend on the prior's scale")
    assert not has_note(mixed, "Hc is left out")


def test_every_one_of_many_hypotheses_gets_its_sentence():
    ladder = [f"{i} < a < {i + 1}" for i in range(60)]
    summary = summarize(ladder, {"a": 3}, alternative=None)
    assert [finding.split(":")[0] for finding in summary.findings[:-1]] == [*cells(summary)]
    assert has_note(summary, "H9 and 51 more depend")


def test_an_awkward_level_survives_every_format():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"y": rng.normal(size=30), "g": ["0", "<b>_%$"] * 15})
    summary = smf.ols("y ~ g", data).fit().bayes_order_test("g[T.<b>_%$] > 0").summary()
    assert "g[T.<b>_%$] > 0" in summary.as_text()
    assert "g[T.<b>_%$] > 0" in summary.as_csv()
    assert "g[T.&lt;b&gt;_%$] &gt; 0" in summary.as_html()
    assert r"g[T.\textless{}b\textgreater{}\_\%\$] \textgreater{} 0" in summary.as_latex()


def test_the_summary_shows_the_estimates_that_were_tested(crime):
    summary = crime.bayes_order_test("single > poverty").summary()
    _, *rows = summary.tables[3].data
    assert [row[0] for row in rows] == ["poverty", "single"]
    own = np.column_stack([crime.params, crime.bse, crime.conf_int()])[1:3]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), own, atol=5e-4)
    for text in summary.as_text(), summary.as_html(), summary.as_latex(), summary.as_csv():
        assert all(cell in text for cell in rows[1])


def test_the_estimates_shown_are_standardized_if_the_test_was(crime):
    summary = crime.bayes_order_test("single > 0", standardize=True).summary()
    data = crime.model.data.frame
    beta = crime.params["single"] * data["single"].std() / data["murder"].std()
    assert float(summary.tables[3].rows[0][1]) == pytest.approx(beta, abs=5e-5)


def test_many_estimates_are_shortened():
    rows = summarize("mean(x*) > 0", np.zeros(40)).tables[3].rows
    assert [row[0] for row in rows[-2:]] == ["x11", "29 more"]
