"""Random small hypotheses against plain counts, and the bound on work."""

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import statsmodels_hyptest as ht
from statsmodels_hyptest.probability import Distribution, count, engine

K = 5
NAME = st.sampled_from([f"x{i}" for i in range(K)])
TERM = st.recursive(
    NAME | NAME.map("abs({})".format) | st.sampled_from(["0.3", "1", "2*x0"]),
    lambda inner: st.builds(
        "{}({} {} {})".format, st.sampled_from(["", "abs"]), inner, st.sampled_from("+-"), inner
    ),
    max_leaves=3,
)
SIDE = TERM | st.builds("({}, {})".format, TERM, TERM)
CHAIN = st.lists(SIDE, min_size=2, max_size=4).map(" > ".join)
TEXT = st.recursive(
    CHAIN,
    lambda inner: (
        inner.map("not ({})".format)
        | st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=120)
@given(TEXT, st.integers(0, 99), st.sampled_from([None, 1, 8]))
# Terms that vanish, or members of a group that coincide, on a whole cell.
@example("x3 < 2*x4 and (abs(abs(x3) - x3) < abs(x2) or 1.5 < abs(x3))", 0, None)
@example("x0 + abs(x1) > (x2, 0.3, abs(x0 - abs(x0)) - abs(x4))", 1, 8)
@example("(abs(x0), x0) > (x1, x2) & x3 > x4", 2, None)
@example("(abs(x0) > x1 or x0 > x1 or x2 > x1) and (abs(x3) > 2 or abs(x4) > 2)", 3, None)
# Weights that cancel only up to rounding.
@example("x3 > abs(abs(x0) + x1) > abs(abs(abs(x2) + x1) - 3*x4) & x0 + 0.9*x4 > 0", 4, 1)
def test_agrees_with_a_plain_count(mass, region, text, seed, df):
    try:
        compiled = region(text, K)
    except ht.HypothesisError:
        assume(False)
    rng = np.random.default_rng(seed)
    loc, root = rng.normal(size=K), rng.normal(size=(K, K + 2)) / 2
    found = mass(text, loc, root @ root.T, df)
    draws = 100_000
    distribution = Distribution(loc[None], (root @ root.T)[None], df)
    (counted,) = count([compiled], distribution, draws=draws, rng=rng)
    share = np.exp(found.log)
    sd = np.hypot(np.sqrt((share * (1 - share) + 1 / draws) / draws), share * found.error)
    assert abs(np.exp(counted.log[0]) - share) < 4.5 * sd
    assert found.error + found.complement_error <= 0.0035


ESTIMATES = ht.Estimates(-np.arange(12.0), np.ones(12), nobs=50)
CHAIN_OF_12 = " > ".join(f"x{i}" for i in range(1, 13))


def test_when_work_runs_out_the_larger_error_is_reported_with_a_warning(monkeypatch):
    precise = ht.bayes_order_test(ESTIMATES, CHAIN_OF_12, rtol=1e-3)
    monkeypatch.setattr(engine, "MOST_WORK", 1000)
    with pytest.warns(ht.AccuracyWarning, match="bound on work"):
        test = ht.bayes_order_test(ESTIMATES, CHAIN_OF_12, rtol=1e-5)
    assert test.error["H1"] > 1e-4
    assert abs(test.log_fit["H1"] - precise.log_fit["H1"]) < 4 * test.error["H1"]


def test_an_interval_too_thin_for_a_float_is_not_passed_off_as_accurate():
    with pytest.warns(ht.AccuracyWarning, match="precision of a float"):
        ht.bayes_order_test(ESTIMATES, "abs(x2, x3, x4) < 1e-15")
