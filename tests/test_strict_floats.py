"""NumPy's strictest settings change nothing, however strong the evidence."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import statsmodels.api as sm

import statsmodels_hyptest as ht

STRONG = ht.Estimates({"a": 40, "b": 0, "c": -40, "d": 90}, np.ones(4), nobs=100)
CALLS = {
    "threshold": lambda: ht.bayes_order_test(STRONG, "a > 0"),
    "several": lambda: ht.bayes_order_test(STRONG, "c > b > a > d; a = b; 0 < abs(a) < 900"),
    "equalities": lambda: ht.bayes_order_test(STRONG, "abs(a) = abs(d) > b; abs(c) > abs(d)"),
    "counted": lambda: ht.bayes_order_test(STRONG, "b > 0; a = d", method="sampling"),
    "sensitivity": lambda: ht.bayes_order_test(STRONG, "a = 0; 0 < d < 1").sensitivity(),
    "explore": lambda: ht.explore(STRONG),
    "rank": lambda: ht.rank(STRONG),
    "magnitude": lambda: ht.magnitude(STRONG, "a", [0, 1, 39, 41]),
    "combine": lambda: ht.combine([ht.bayes_order_test(STRONG, "a > 0; a = 0")] * 2),
    "pool": lambda: ht.pool([STRONG, STRONG.replace(params=STRONG.params + 0.01)], "a > 0"),
    "tabulate": lambda: ht.tabulate([STRONG] * 2, "a > 0; a = 0"),
    "simulate": lambda: ht.simulate("a > 0; a = 0", {"a": 1}, 10_000, reps=9),
    "fit": lambda: sm.OLS(np.arange(9.0), np.arange(9) % 8).fit().bayes_order_test("x1 = 0"),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=list(CALLS))
def test_every_call_runs(call):
    expected = call()
    with np.errstate(all="raise"):
        found = call()
        assert found.summary_frame().equals(expected.summary_frame())
        assert str(found) == str(expected)
        if hasattr(found, "plot"):
            plt.close(found.plot())
