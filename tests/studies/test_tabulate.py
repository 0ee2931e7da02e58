import gc
import pickle
import sys
import weakref

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht
from statsmodels_hyptest.inference import progress
from statsmodels_hyptest.studies import tabulate
from statsmodels_hyptest.studies.tabulate import batches


def assert_each_is_its_own_test(fits, hypotheses, **options):
    frame = tabulate(fits, hypotheses, **options).summary_frame()
    assert list(frame.index.unique("name")) == list(fits)
    for name, fit in fits.items():
        expected = ht.bayes_order_test(fit, hypotheses, **options).summary_frame()
        found = frame.loc[name]
        assert list(found.columns) == [*expected.columns, "reason"]
        assert found.hypothesis.to_dict() == expected.hypothesis.to_dict()
        tolerance = 1e-6 + 4 * np.hypot(found.error, expected.error)
        for column in ("log_fit", "log_complexity", "log_bf_unconstrained"):
            assert (abs(found[column] - expected[column]) <= tolerance).all(), (name, column)
        assert_allclose(found.pmp, expected.pmp, rtol=2 * tolerance.max())


def genes(count, seed=0):
    rng = np.random.default_rng(seed)
    x = sm.add_constant(rng.normal(size=(30, 4)))
    return (sm.OLS(x @ rng.normal(0, 0.3, 5) + rng.normal(size=30), x).fit() for _ in range(count))


@pytest.mark.parametrize(
    "options", [{}, {"standardize": True}, {"prior": "bain", "fraction": 2}], ids=str
)
def test_unlike_fits_get_the_numbers_of_their_own_tests(data, options):
    fits = {
        "plain": smf.ols("y ~ a + b", data).fit(),
        "turned": smf.ols("y ~ b + a", data).fit(),
        "other response": smf.ols("time ~ a + b", data).fit(),
        "fewer rows": smf.ols("y ~ a + b", data[:40]).fit(),
        "controls": smf.ols("y ~ a + b + g", data).fit(),
        "robust": smf.ols("y ~ a + b", data).fit(cov_type="HC1"),
        "clustered": smf.ols("y ~ a + b", data).fit("pinv", "cluster", {"groups": data.id}),
        "logit": smf.logit("event ~ a + b", data).fit(disp=0),
    }
    assert_each_is_its_own_test(fits, "abs(a) > abs(b); a = b; 0 < a < 0.1", **options)


@pytest.mark.parametrize("groups", [None, "g"])
def test_fits_of_one_size_keep_their_own_groups(data, groups):
    parts = {start: data[start : start + 60] for start in (0, 60, 120)}
    fits = {
        f"{response} from {start}": smf.ols(f"{response} ~ g + a", part).fit()
        for start, part in parts.items()
        for response in ("y", "time")
    }
    assert_each_is_its_own_test(fits, "g[T.v] = 0; g[T.w] > g[T.v] > 0", groups=groups)


def test_a_prefix_stands_for_each_fits_own_coefficients():
    few, many = ({f"lag{i}": 0.3 * i for i in range(count)} for count in (2, 3))
    fits = {len(each): ht.Estimates(each, np.ones(len(each)), 50) for each in (few, many)}
    assert_each_is_its_own_test(fits, "lag* > 0; lag* = 0")
    # Only with two lags do these hypotheses cover everything, so that Hc has no row.
    assert_each_is_its_own_test(fits, "lag* > 0; lag0 < 0; lag1 < 0")


def test_sizes_and_reference_levels_are_each_fits_own(data):
    fits = {start: smf.ols("y ~ g + a", data[start : start + 40]).fit() for start in (0, 40)}
    fits[80] = smf.ols("y ~ g + a", data[80:120].assign(a=10 * data.a)).fit()
    assert_each_is_its_own_test(fits, "size(g) > size(a)", rtol=0.03)
    fits["no u"] = smf.ols("y ~ g + a", data.replace({"g": {"u": "t"}})).fit()
    with pytest.warns(UserWarning, match="1 of 4 fits could not be tested: 'no u'"):
        tabulate(fits, "g[T.v] > g[T.u]")


def test_means_slopes_and_joint_fits(data):
    fits = {start: smf.ols("y ~ g*a", data[start : start + 60]).fit() for start in (0, 60, 120)}
    for derive in (lambda fit: ht.means(fit, "g")), (lambda fit: ht.slopes(fit, "a", "g")):
        derived = {name: derive(fit) for name, fit in fits.items()}
        for options in {}, {"standardize": True}:
            assert_each_is_its_own_test(derived, "u > v > w; u = v", **options)
    fits["small"] = smf.ols("y ~ g*a", data[150:]).fit()
    pairs = [(0, "small"), ("small", 0), (0, 60)]
    joints = {
        str(pair): ht.joint({"one": fits[pair[0]], "two": fits[pair[1]]}, independent=True)
        for pair in pairs
    }
    assert_each_is_its_own_test(joints, "a[one] = a[two]; a[one] > a[two]")


def test_wide_fits():
    rng = np.random.default_rng(0)
    fits = {i: sm.OLS(rng.normal(size=150), rng.normal(size=(150, 110))).fit() for i in range(2)}
    assert_each_is_its_own_test(fits, "x109 > x7; x7 = 0", prior_center={"x7": 0.1})


@settings(max_examples=10)
@given(st.lists(st.tuples(st.floats(-9, 9), st.sampled_from([20, 500])), min_size=1, max_size=5))
def test_neighbours_in_a_batch_change_nothing(cases):
    fits = {
        place: ht.Estimates({"a": a, "b": 0.5}, [1 + place, 1], nobs)
        for place, (a, nobs) in enumerate(cases)
    }
    assert_each_is_its_own_test(fits, "0 < a < 40; a = b; a < b < 3")


def test_workers_change_no_digit(monkeypatch):
    monkeypatch.setattr(batches, "_WINDOW", 7)
    monkeypatch.setattr(batches, "_BATCH_NUMBERS", 50)
    order = "x1 > x2 > x3 > x4"
    alone = tabulate(genes(12), order).summary_frame()
    with joblib.parallel_config(backend="threading"):
        assert tabulate(genes(12), order, n_jobs=2).summary_frame().equals(alone)
    assert not tabulate(genes(12), order, rng=1).summary_frame().equals(alone)


def test_a_terminal_shows_the_fits_done(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    tabulate(genes(2), "x1 > 0")
    assert "Tabulating" in capsys.readouterr().err


def test_no_fit_of_a_generator_is_kept():
    alive = []

    def watched():
        for fit in genes(4):
            alive.append(weakref.ref(fit.model))
            yield fit
        gc.collect()
        assert [ref() for ref in alive[:-1]] == [None] * 3

    assert tabulate(watched(), iter(["x1 > 0"])).names == (0, 1, 2, 3)


def test_refused_fits_get_rows_with_reasons_and_one_warning(data):
    good = smf.ols("y ~ a + b", data).fit()
    fits = {
        "failed": None,
        "good": good,
        "lacks b": smf.ols("y ~ a", data).fit(),
        "no n": ht.Estimates({"a": 1, "b": 2}, [1, 1]),
        "no n either": ht.Estimates({"a": 1, "b": 3}, [1, 1]),
    }
    with pytest.warns(UserWarning, match="4 of 5 fits could not be tested") as caught:
        table = tabulate(fits, "a = b")
    assert [each.filename for each in caught] == [__file__]
    assert list(table.refused.index) == ["failed", "lacks b", "no n", "no n either"]
    frame = table.summary_frame().xs("H1", level="label")
    assert frame.reason["lacks b"].startswith("Unknown name 'b'")
    assert "nobs=" in frame.reason["no n"]
    assert list(frame.pmp.notna()) == list(frame.reason.isna()) == [False, True] + [False] * 3
    assert frame.pmp["good"] == pytest.approx(good.bayes_order_test("a = b").pmp["H1"])
    assert "Not tested: 'no n', 'no n either'." in " ".join(table.summary().notes)


def test_a_table_in_which_every_fit_is_refused():
    with pytest.warns(UserWarning, match="2 of 2 fits"):
        table = tabulate([None, None], "a > b")
    assert table.summary_frame().reason.notna().sum() == 2
    assert "not a fitted model" in repr(table)
    with pytest.raises(ValueError, match="nothing to draw"):
        table.plot()


def test_a_mistake_in_the_hypothesis_ends_the_run_early(monkeypatch):
    monkeypatch.setattr(batches, "_WINDOW", 3)
    fits = genes(5)
    with pytest.raises(ht.HypothesisError, match="Unknown name 'x11'"):
        tabulate(fits, "x11 > 0")
    assert len(list(fits)) == 2


def test_names_come_from_keys_pairs_or_an_index(crime):
    fits = {key: smf.ols("murder ~ single", d).fit() for key, d in crime.groupby(crime.urban > 60)}
    expected = tabulate(fits, "single > 0").summary_frame()
    for named in iter(fits.items()), pd.Series(fits):
        assert tabulate(named, "single > 0").summary_frame().equals(expected)
    assert list(expected.reset_index().name) == [False, False, True, True]
    table = tabulate({("b", 1): fits[True], ("a", 2): fits[False]}, "single > 0")
    assert list(table.pmp.unstack().index) == [("b", 1), ("a", 2)]


def test_a_few_fits_stand_side_by_side():
    fits = {
        "<b>$x_$": ht.Estimates({"a": 1.0}, [0.25], 40),
        "two": ht.Estimates({"b": 5, "a": -123.4}, [1, 1e4], 80),
    }
    table = pickle.loads(pickle.dumps(tabulate(fits, "a > 0")))
    assert table.summary().tables[2].data == [
        ["", "<b>$x_$", "two"],
        ["a", "1.00", "-123"],
        ["", "(0.50)", "(100)"],
        ["bf_complement H1", "42.96", "0.1218"],  # the odds of z = 2 and z = -1.234
        ["pmp H1", "0.9772", "0.1086"],
        ["pmp Hc", "0.02275", "0.8914"],
        ["No. Observations", "40", "80"],
    ]
    assert "&lt;b&gt;" in table.summary().as_html()
    assert r"\$x\_\$" in table.summary().as_latex()
    table.plot("pmp").canvas.draw()


def test_many_fits_are_counted_by_their_evidence():
    z = [-2] * 1 + [-1] * 2 + [0] * 3 + [1] * 4 + [2] * 5
    table = tabulate([ht.Estimates({"a": each}, [1]) for each in z], "a > 0")
    assert table.summary().tables[2].rows == [["H1", "1", "2", "3", "4", "5"]]


def test_the_plot_follows_growing_subsets(crime):
    fits = {n: smf.ols("murder ~ poverty + single", crime[:n]).fit() for n in (10, 20, 50)}
    table = tabulate(fits, "single > poverty")
    line = table.plot().axes[0].lines[0]
    assert list(line.get_xdata()) == [10, 20, 50]
    assert_allclose(line.get_ydata(), table.log_bf_complement.unstack()["H1"])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"fits": ht.Estimates({"x1": 1}, [1])}, TypeError, "For a single fit"),
        ({"fits": iter(())}, ValueError, "fits is empty"),
        ({"hypotheses": "x1 >"}, ht.HypothesisError, "x1 >"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be"),
        ({"prior_weights": [1, 2, 3]}, ValueError, "one weight a row"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        tabulate(**{"fits": genes(2), "hypotheses": "x1 > 0"} | arguments)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [smf.ols, smf.poisson])
def test_fits_of_one_design_share_only_what_its_columns_decide(data, model):
    responses = {
        "count": data["count"],
        "event": data.event,
        "none in a group": data["count"] * (data.id > 0),
        "w": data.w,
    }
    formula = "response ~ g + a + I(id == 0)"
    fits = {name: model(formula, data.assign(response=y)).fit() for name, y in responses.items()}
    fits["other groups"] = model(formula, data.assign(response=data.w, g=data.g.values[::-1])).fit()
    assert_each_is_its_own_test(fits, "g[T.v] = g[T.w] = 0; g[T.v] > g[T.w] > 0")


def test_the_summary_has_the_cautions_of_a_single_test():
    survey = sm.datasets.anes96.load_pandas().data
    halves = [survey[start::2] for start in (0, 1)]
    fits = [smf.logit("vote ~ income + educ * age", rows).fit(disp=0) for rows in halves]
    text = "income < 1; educ > age"
    summary, single = tabulate(fits, text).summary(), fits[0].bayes_order_test(text)
    assert ["Scale:", "log odds"] in map(list, summary.tables[0].data)
    assert set(single.summary().notes[:2]) <= set(summary.notes)
    (meant,) = tabulate(fits, "exp(income) < 1").summary().findings
    assert summary.findings[0].endswith("write exp(income) < 1, which gives:" + meant[3:])


def test_the_summary_names_the_fits_that_rule_out_what_they_favour():
    order = " > ".join(f"x{i}" for i in range(1, 11))
    falling = -3.0 * np.arange(10)
    values = {"sound": falling, "swapped": falling + 9.0 * (np.arange(10) == 5)}
    fits = {name: ht.Estimates(each, se=np.ones(10), nobs=100) for name, each in values.items()}
    assert "all but rule" in fits["swapped"].bayes_order_test(order).summary().findings[0]
    (finding,) = tabulate(fits, order).summary().findings
    assert "above 1 in fit 'swapped', where the data all but rule" in finding


def test_a_curved_hypothesis_gets_a_bound_in_the_fits_that_need_one():
    fits = [ht.Estimates({"a": z, "b": z}, se=[1, 1], nobs=100) for z in (1, 20)]
    summary = tabulate(fits, "a*b > 1", rtol=0.05).summary()
    row = next(row for row in summary.tables[2].data if row[0] == "bf_complement H1")
    assert row[1][0].isdigit()
    assert row[2] == ">1e+12"
    assert "to >1e+12" in summary.findings[0]


def test_one_fit_does_not_lend_its_scale_to_the_others():
    survey = sm.datasets.anes96.load_pandas().data
    fits = [smf.logit("vote ~ age", survey).fit(disp=0), smf.ols("vote ~ age", survey).fit()]
    tables = tabulate(fits, "age > 0").summary().tables
    assert ["Scale:", "log odds | no link"] in map(list, tables[0].data)
    assert ["Scale", "log odds", "no link"] in map(list, tables[2].data)


def sites(rhs):
    """The first site has no control arm."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"arm": rng.choice(["control", "d1", "d2", "d3"], 200)})
    data = data.assign(x=rng.normal(size=200), y=rng.normal(size=200))
    parts = {"without": data[:100].query("arm != 'control'"), "with": data[100:]}
    return {name: smf.ols(f"y ~ {rhs}", rows).fit() for name, rows in parts.items()}


@pytest.mark.parametrize(
    ("rhs", "text"),
    [
        ("arm", "arm[T.d2] > 0"),
        ("arm", "Intercept > 0"),
        ("arm", "arm = 1"),
        ("arm", "arm[T.d2] = 0"),
        ("arm", "arm = 0; arm > 0"),
        ("arm*x", "arm:x = 0 & x > 0"),
        ("arm*x", "x > 0"),
        ("arm*x", "arm[T.d2]:x > 0"),
        ("C(arm, Sum)", "C(arm, Sum)[S.d1] > 0"),
    ],
)
def test_a_fit_in_which_a_name_means_another_contrast_is_refused(rhs, text):
    fits = sites(rhs)
    with pytest.warns(UserWarning, match="no rows of 'control'"):
        table = ht.tabulate(fits, text)
    assert list(table.refused.index) == ["without"]
    assert table.fit["with", "H1"] == pytest.approx(fits["with"].bayes_order_test(text).fit["H1"])


@pytest.mark.parametrize(
    ("rhs", "text"),
    [("arm + x", "x > 0"), ("arm", "arm[T.d2] > arm[T.d3]"), ("0 + arm", "arm[d2] > 0")],
)
def test_a_missing_level_does_not_matter_to_other_hypotheses(rhs, text):
    assert ht.tabulate(sites(rhs), text).refused.empty


@pytest.mark.parametrize(
    ("rhs", "text"), [("arm + x", "arm = 0"), ("arm*x", "arm:x = 0"), ("C(arm, Sum)", "arm = 0")]
)
def test_nor_to_an_omnibus_test(rhs, text):
    fits = sites(rhs)
    table = ht.tabulate(fits, text)
    for name, res in fits.items():
        assert table.fit[name, "H1"] == pytest.approx(res.bayes_order_test(text).fit["H1"])


def test_keys_of_several_columns_print_plainly_and_clear_of_the_legend():
    keys = [(np.float64(at), np.False_, "graduate") for at in range(8)]
    table = ht.tabulate(dict.fromkeys(keys, ht.Estimates({"b": 1}, se=1)), "b > 0")
    assert "np." not in str(table)
    assert table.fit[keys[1], "H1"] == pytest.approx(0.8413, abs=1e-4)
    figure = table.plot()
    figure.draw_without_rendering()
    ax = figure.axes[0]
    assert ax.get_xticklabels()[0].get_text().split() == ["0.0,", "False,", "graduate"]
    assert ax.get_legend().get_window_extent().y1 <= ax.xaxis.label.get_window_extent().y0
