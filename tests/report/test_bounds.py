"""Beyond 1e-12, what rests on a curved region is printed as a bound."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import statsmodels_hyptest as ht
from statsmodels_hyptest.inference import bayes_factors
from statsmodels_hyptest.inference.bounds import FLOOR, reported_figures
from statsmodels_hyptest.probability import Mass
from statsmodels_hyptest.report.digits import format_log
from tests.report.test_describe import cells, has_note


def paths(a, b, unit=1.0):
    return ht.Estimates({"a": a, "b": b, "c": 0.0}, se=[1, 1, unit], nobs=100)


def run(estimates, text, **options):
    return estimates.bayes_order_test(text, rtol=0.05, **options)


def test_either_side_is_a_bound_and_the_frame_keeps_the_estimate():
    false, true = run(paths(0, 0), "a*b > 80"), run(paths(20, 20), "a*b > 1")
    assert cells(false.summary())["H1"]["fit"] == "<1e-12"
    assert cells(true.summary())["Hc"]["fit"] == "<1e-12"
    for test, sign in (false, "<"), (true, ">"):
        summary, odds = test.summary(), test.complexity["H1"] / test.complexity["Hc"]
        printed = cells(summary)["H1"]["bf_complement"]
        assert printed[0] == sign
        assert 0.5 < float(printed[1:]) * odds / (1e-12 if sign == "<" else 1e12) < 2
        assert "more than" in summary.findings[0]
        assert has_note(summary, "as a bound")
        assert test.fit.min() < 1e-30


def test_an_exact_form_keeps_its_number():
    summary = run(paths(20, 20), "a*b > 0").summary()
    assert float(cells(summary)["Hc"]["fit"]) == pytest.approx(
        math.erfc(20 / 2**0.5), rel=1e-3, abs=0
    )
    assert not has_note(summary, "as a bound")


def test_the_units_of_an_equality_make_no_bound():
    plain, huge = (cells(run(paths(2, 2, u), "a*b > 1 & c = 0").summary()) for u in (1, 1e15))
    assert plain["H1*"]["bf_complement"] == huge["H1*"]["bf_complement"]


def test_studies_and_plots_give_bounds_too():
    test = run(paths(0, 0), "a*b > 80")
    assert all(cell[0] == "<" for cell in test.sensitivity().summary().tables[3].data[1][1:])
    total = ht.combine([test, test]).summary()
    assert "more than" in total.findings[0]
    assert 1e-24 < float(total.tables[4].data[1][1][1:]) < 1e-21
    legend = test.plot("joint").axes[0].get_legend() or test.plot("joint").legends[0]
    assert any("<1e-12" in text.get_text() for text in legend.get_texts())


@pytest.mark.parametrize(
    ("value", "side", "text"),
    [(2.9e11, 1, ">2e+11"), (2.1e-9, -1, "<3e-09"), (9.5e-9, -1, "<1e-08"), (37, 1, ">30")],
)
def test_a_bound_is_rounded_outwards(value, side, text):
    assert format_log(math.log(value), 0.0, side) == text


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(-60, 60), st.floats(-60, 60), st.booleans()), min_size=1))
def test_every_bound_holds(rows):
    *odds, is_curved = np.array(rows).T[:, None]
    masses = [Mass(-np.logaddexp(0, -x), 0 * x, -np.logaddexp(0, x), 0 * x) for x in odds]
    floors, weights = np.where([is_curved] * 2, FLOOR, -np.inf), [1.0] * len(rows)
    truth = bayes_factors(*masses, weights)
    for name, (log, _, side) in reported_figures(masses, floors, weights).items():
        gap = truth[name].log - log
        assert (np.where(side, -side * gap, np.abs(gap)) < 1e-4).all()


@pytest.mark.parametrize(("text", "why"), [("a > exp(a)", "impossible"), ("a < exp(a)", "always")])
def test_a_side_that_cannot_be_found_is_named(text, why):
    with pytest.warns(ht.AccuracyWarning, match=why):
        test = run(paths(0, 0), text)
    assert why in test.summary().findings[0]
    assert np.isnan(test.bf_complement["H1"])
