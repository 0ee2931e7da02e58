import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht


def test_the_ladder_is_exact(res):
    edges = np.arange(4) * 0.1
    ladder = ht.magnitude(res, " Poverty", edges)
    assert ladder.labels == ("0 to 0.1", "0.1 to 0.2", "0.2 to 0.3", "Hc")
    b, se, df = res.params["poverty"], res.bse["poverty"], res.df_resid
    for found, law in (
        (ladder.fit, stats.t(df, b, se)),
        (ladder.complexity, stats.cauchy(0, se * df**0.5)),
    ):
        assert_allclose(found, np.diff([*(law.cdf(edges) - law.cdf(-edges)), 1]), rtol=1e-9)
    assert ladder.error.max() < 1e-8


def test_signed_and_open_intervals_leave_no_complement(res):
    edges = [-np.inf, *np.arange(-0.3, 0.31, 0.1), np.inf]
    ladder = ht.magnitude(res, "hs_grad", edges, absolute=False)
    law = stats.t(res.df_resid, res.params["hs_grad"], res.bse["hs_grad"])
    assert_allclose(ladder.fit, np.diff(law.cdf(edges)), rtol=1e-8)
    assert ladder.labels[3:5] == ("-0.1 to 0", "0 to 0.1")


def test_it_is_a_test_like_any_other(res):
    ladder = ht.magnitude(res, "single", [0, 0.1, 0.2])
    typed = res.bayes_order_test("abs(single) < 0.1; 0.1 < abs(single) < 0.2", fraction=2)
    assert_allclose(ladder.sensitivity([2]).summary_frame().pmp, typed.pmp)
    assert "outside every interval" in ladder.summary().findings[1]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (0.1, "two or more"),
        ("0, 1", "two or more"),
        ([0, 0.2, 0.1], "must rise"),
        ([0, 0], "must rise"),
        ([-1, 1], "absolute=False"),
        ([0, np.nan], "Each of edges"),
        ([0, "1"], "Each of edges"),
        (np.array([[0, 1], [1, 2]]), "Each of edges"),
        ([0, np.inf], "covers everything"),
    ],
)
def test_bad_edges(res, edges, message):
    with pytest.raises(ValueError, match=message):
        ht.magnitude(res, "single", edges)


def test_a_probable_interval_that_the_data_speak_against_is_set_beside_the_favoured_one():
    estimates = ht.Estimates({"a": 0.38}, [0.04], nobs=400)
    ladder = ht.magnitude(estimates, "a", [0, 0.2, 0.4, np.inf])
    assert ladder.fit.idxmax() == "0.4 to inf"
    assert ladder.bf_complement["0.4 to inf"] < 1
    assert "favour most is 0.2 to 0.4" in " ".join(ladder.summary().findings)
