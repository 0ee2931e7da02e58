import pickle
from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht

NAMES = ["poverty", "single", "urban", "hs_grad"]


def independent(values, sd=1.0):
    return ht.Estimates(np.array(values, dtype=float), np.ones(len(values)) * sd**2, nobs=100)


@pytest.mark.parametrize(
    "options", [{}, {"standardize": False}, {"prior": "bain"}, {"prior": "fractional"}], ids=str
)
@pytest.mark.parametrize("keyword", ["absolute ", ""])
def test_rows_are_the_hypotheses_typed_out(res, keyword, options):
    typed = {a: f"{keyword}{a} > ({', '.join(b for b in NAMES if b != a)})" for a in NAMES}
    expected = res.bayes_order_test(typed, **{"standardize": True} | options).summary_frame()
    found = ht.rank(res, absolute=bool(keyword), **options).summary_frame()
    assert list(found.index) == NAMES
    assert list(found.columns) == list(expected.columns)
    numbers = expected.columns[1:7]
    assert_allclose(found[numbers], expected[numbers], rtol=0.03)


@pytest.mark.parametrize("absolute", [True, False])
def test_ranks_and_pairs_match_scipy_draws(res, absolute):
    chosen = ["hs_grad", "poverty", "single"]
    cov = res.cov_params().loc[chosen, chosen]
    draws = stats.multivariate_t(res.params[chosen], cov, res.df_resid).rvs(200_000, 1)
    draws = np.abs(draws) if absolute else draws
    ranks = stats.rankdata(-draws, axis=1)
    ranking = ht.rank(res, chosen, absolute, standardize=False)
    expected = (ranks[:, :, None] == [1, 2, 3]).mean(axis=0)
    assert (abs(ranking.rank_probabilities - expected) < 5 * ranking.rank_errors).all(axis=None)
    pairs = (draws[:, :, None] > draws[:, None, :]).mean(axis=0) + np.diag([np.nan] * 3)
    assert_allclose(ranking.pairwise.loc[chosen, chosen], pairs, atol=0.004)


def test_a_tiny_pairwise_probability_is_exact():
    pairwise = ht.rank(independent([20, 0]), absolute=False).pairwise
    assert pairwise.loc["x2", "x1"] == pytest.approx(stats.norm.sf(20 / 2**0.5), rel=1e-8, abs=0)


@settings(max_examples=10)
@given(st.lists(st.floats(-4, 4), min_size=2, max_size=5), st.booleans())
def test_probabilities_add_to_one(values, absolute):
    ranking = ht.rank(independent(values), absolute=absolute)
    assert ranking.fit.sum() == pytest.approx(1, abs=0.02)
    assert_allclose(ranking.complexity, 1 / len(values), rtol=0.025)
    assert_allclose(ranking.rank_probabilities.sum(axis=0), 1)
    assert_allclose(ranking.rank_probabilities[1], ranking.fit, atol=0.015)


@pytest.mark.parametrize("absolute", [True, False])
def test_complexities_from_shared_draws_are_those_of_single_tests(absolute):
    # With such unlike variances some coefficients outgrow others along their regression lines.
    sd, lags = np.tile([1, 1.5], 10), np.subtract.outer(range(20), range(20))
    estimates = ht.Estimates(0 * sd, 0.7 ** abs(lags) * np.outer(sd, sd), nobs=100)
    ranking = ht.rank(estimates, absolute=absolute, rtol=0.03)
    expected = ht.bayes_order_test(estimates, ranking.texts, alternative=None, rtol=0.03)
    for found, truth in zip(ranking.masses, expected.masses, strict=True):
        assert (abs(found.log - truth.log) < 4 * np.hypot(found.error, truth.error)).all()


def test_a_long_ranking_pickles_without_its_constraints():
    ranking = ht.rank(independent(np.arange(40) / 40), absolute=False, rtol=0.1)
    assert len(ranking.constraint_frame()) == 40 * 39
    stored = pickle.dumps(ranking)
    assert len(stored) < 50_000
    assert pickle.loads(stored).summary_frame().equals(ranking.summary_frame())


@pytest.mark.parametrize("options", [{}, {"prior": "fractional"}], ids=str)
def test_sensitivity_is_the_ranking_at_other_fractions(res, options):
    varied = ht.rank(res, **options).sensitivity([1, 3]).tests[3]
    assert_allclose(varied.complexity, ht.rank(res, fraction=3, **options).complexity, rtol=0.025)


def test_orders_are_the_best_of_all_permutations(res):
    texts = [" > ".join(f"abs({name})" for name in order) for order in permutations(NAMES)]
    every = res.bayes_order_test(texts, standardize=True, alternative=None).summary_frame()
    expected = every.sort_values("fit", ascending=False)[:4]
    found = ht.rank(res).orders(4)
    assert list(found.hypothesis) == list(expected.hypothesis)
    assert_allclose(found.bf_unconstrained, expected.bf_unconstrained, rtol=0.03)
    assert found.assured.all()


def test_orders_that_no_draw_shows_are_found():
    orders = ht.rank(independent([90, 61, 30]), absolute=False).orders(10)
    assert len(orders) == 6
    assert list(orders.hypothesis[:3]) == ["x1 > x2 > x3", "x2 > x1 > x3", "x1 > x3 > x2"]


@pytest.mark.parametrize(("absolute", "k"), [(False, 25), (True, 14)])
def test_the_mode_is_found_when_draws_hardly_repeat(absolute, k):
    # With equal variances and no correlation, the mode is the order of the estimates.
    values = 1 + np.random.default_rng(0).permutation(k) * 0.3
    best = ht.rank(independent(values), absolute=absolute).orders(1).iloc[0]
    names = [f"abs(x{i + 1})" if absolute else f"x{i + 1}" for i in np.argsort(-values)]
    assert best.hypothesis == " > ".join(names)
    assert best.log_complexity == pytest.approx(-np.log(np.arange(1, k + 1)).sum(), abs=0.2)
    assert not best.assured


def test_the_mode_need_not_be_the_order_of_the_estimates():
    estimates = ht.Estimates([0.2, 0.1, 0], [1e-4, 25, 1e-4])
    orders = ht.rank(estimates, absolute=False).orders(3)
    assert orders.hypothesis[3] == "x1 > x2 > x3"


def test_only_predictors_are_ranked_by_default(crime):
    series = sm.tsa.SARIMAX(crime.murder, crime[["poverty", "single"]], trend="c").fit(disp=0)
    assert ht.rank(series).labels == ("poverty", "single")
    cells = smf.ols("murder ~ 0 + C(urban > 60)", crime).fit()
    assert len(ht.rank(cells).labels) == 2


def test_awkward_names_weights_and_pickling():
    names = ["Hc", "a > b", "`c`"]
    estimates = ht.Estimates(dict(zip(names, [3, 2, 1], strict=True)), [1, 1, 1])
    ranking = pickle.loads(pickle.dumps(ht.rank(estimates, prior_weights=[0, 1, 1])))
    assert list(ranking.pmp.index) == names
    assert ranking.pmp["Hc"] == 0
    assert ranking.orders().equals(ranking.orders())


def test_summary_warns_of_units_only_for_raw_coefficients(res):
    assert "standardize=True" in " ".join(ht.rank(res, standardize=False).summary().notes)
    summary = ht.rank(res).summary()
    assert "standardize=True" not in " ".join(summary.notes)
    assert summary.findings[0].startswith("single is probably the largest")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"params": "urban"}, "from 2 to 200"),
        ({"params": ["urban", "urbn"]}, "Did you mean"),
        ({"absolute": "yes"}, "absolute must be"),
        ({"alternative": "unconstrained"}, "does not apply"),
    ],
)
def test_bad_input(res, arguments, message):
    with pytest.raises(ValueError, match=message):
        ht.rank(res, **arguments)
