"""Estimates and draws under a hypothesis, against formulas, rejection and quadrature."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import statsmodels_hyptest as ht
from tests.probability.chain_moments import chain_moments
from tests.storage.test_stored_results import STORED

COV = 0.6 * np.eye(4) + 0.4
MEANS = np.array([0.5, 1.0, -0.8, 1.5])


def run(text, means=MEANS, cov=COV, df_resid=None, **options):
    params = dict(zip("abcd", map(float, means), strict=False))
    estimates = ht.Estimates(params, cov, nobs=100, df_resid=df_resid)
    return ht.bayes_order_test(estimates, text, **{"rtol": 0.02} | options)


def assert_close(table, mean, sd, ends=None):
    np.testing.assert_array_less(np.abs(table["mean"] - mean), 0.02 * sd)
    np.testing.assert_allclose(table["sd"], sd, rtol=0.025)
    if ends is not None:
        assert (np.abs(table[["lower", "upper"]].T.to_numpy() - ends) < 0.08 * sd).all()


def moments(x, log_density):
    weights = special.softmax(log_density.ravel())
    x = np.reshape(x, (-1, len(weights)))
    mean = x @ weights
    return mean, np.sqrt((x - mean[:, None]) ** 2 @ weights)


@pytest.fixture(scope="module")
def plain():
    return stats.multivariate_t(MEANS, COV, df=12, seed=0).rvs(2_000_000).T


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("a > b > c & d > 0", lambda a, b, c, d: (a > b) & (b > c) & (d > 0)),
        (
            "abs(c) > abs(a) > abs(d, b)",
            lambda a, b, c, d: (c * c > a * a) & (a * a > np.maximum(b * b, d * d)),
        ),
        ("c > d or a > b + 2", lambda a, b, c, d: (c > d) | (a > b + 2)),
        ("a*c > b*d + 2", lambda a, b, c, d: a * c > b * d + 2),
        ("a*b < -2 or c*d > 5", lambda a, b, c, d: (a * b < -2) | (c * d > 5)),
    ],
)
def test_a_row_and_its_complement_agree_with_rejection(plain, text, holds):
    frame = run(text, df_resid=12).estimate_frame()
    inside = holds(*plain)
    for label, x in ("H1", plain[:, inside][:, :200_000]), ("Hc", plain[:, ~inside][:, :200_000]):
        assert_close(
            frame.loc[label], x.mean(axis=1), x.std(axis=1), np.quantile(x, [0.025, 0.975], axis=1)
        )


def test_the_complement_of_several_hypotheses_agrees_with_rejection(plain):
    a, b, c, d = plain
    x = plain[:, (a < b) & (d < 0.5 + c)]
    assert_close(
        run("a > b; d > c + 0.5", df_resid=12).estimate_frame().loc["Hc"],
        x.mean(axis=1),
        x.std(axis=1),
    )


@pytest.mark.parametrize("df", [None, 500])
def test_a_fit_of_1e_minus_50_agrees_with_quadrature(df):
    test = run("a < 0", [16], [[1.0]], df)
    assert test.log_fit["H1"] < -100
    x = np.linspace(-3, 0, 30_001)
    density = stats.t(df or np.inf).logpdf(x - 16)
    assert_close(test.estimate_frame().loc["H1"], *moments(x, density))


@pytest.mark.parametrize(
    ("text", "means", "holds"),
    [
        ("abs(a) > abs(b)", [0.03, 20], lambda a, b: abs(a) > abs(b)),
        ("a*b < 2", [15, 15.05], lambda a, b: a * b < 2),
    ],
)
def test_far_modes_get_their_shares(text, means, holds):
    grid = np.array(np.meshgrid(np.linspace(-14, 20, 1500), np.linspace(-2, 20, 1501)))
    density = -((grid.T - means).T ** 2).sum(axis=0) / 2
    expected = moments(grid, np.where(holds(*grid), density, -np.inf))
    test = run(text, means, np.eye(2))
    assert_close(test.estimate_frame().loc["H1"], *expected)
    draws = test.draws(4000, "H1")
    assert holds(draws.a, draws.b).all()
    assert draws.a.nunique() == draws.b.nunique() == 4000
    # They come in no order, so any part of them is a fair sample.
    assert abs(draws.a[:1000].mean() - expected[0][0]) < 4 * expected[1][0] / 1000**0.5


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=4, max_size=4), st.booleans())
def test_any_chain_agrees_with_quadrature(means, absolute):
    text = " > ".join(f"abs({name})" if absolute else name for name in "abcd")
    table = run(text, means, np.eye(4), alternative=None).estimate_frame().loc["H1"]
    assert_close(table, *chain_moments(means, absolute))


def test_coefficients_that_equalities_fix_are_exact():
    table = run("a = b = 0 & c = d = 0.1").estimate_frame().loc["H1"]
    assert table.to_numpy().tolist() == [[value, 0, value, value] for value in (0, 0, 0.1, 0.1)]


def test_a_standardized_test_has_the_estimates_of_z_scores(simulated):
    scores = simulated[["y", "a", "b"]].apply(stats.zscore)
    asked, refitted = (smf.ols("y ~ a + b", data).fit() for data in (simulated, scores))
    expected = refitted.bayes_order_test("b > a").estimate_frame()
    found = asked.bayes_order_test("b > a", standardize=True).estimate_frame()
    assert_close(found, expected["mean"], expected["sd"])


def test_a_pooled_test_starts_from_rubins_rules():
    fits = [ht.Estimates({"a": value}, se=[1], nobs=1000) for value in (0.7, 1.0, 1.3)]
    pooled = ht.pool(fits, "a > 1")
    half = stats.t(pooled.estimates.df_resid, scale=(1 + 4 / 3 * 0.09) ** 0.5)
    shift = half.expect(lb=0, conditional=True)
    assert_close(pooled.estimate_frame().loc["H1"], 1 + shift, (half.var() - shift**2) ** 0.5)


@pytest.mark.parametrize("name", ["test", "pool", "counted", "magnitude"])
def test_a_stored_result_gives_the_same_estimates_each_time(name):
    test = pickle.loads(STORED[f"format_1: {name}"]["pickles"][0])
    frame, again = test.estimate_frame(), pickle.loads(pickle.dumps(test))
    pd.testing.assert_frame_equal(frame, again.estimate_frame())
    plain = frame.loc["unconstrained", "mean"]
    assert plain.equals(test.estimates.summary_frame().loc[plain.index, "coef"])


def test_an_equality_gives_restricted_least_squares(simulated):
    res = smf.ols("y ~ a + b + z", simulated).fit()
    test = res.bayes_order_test("a = b & z = 0.25")
    frame = test.estimate_frame()
    restricted = smf.ols("I(y - 0.25*z) ~ I(a + b)", simulated).fit()
    np.testing.assert_allclose(frame.loc["H1", "mean"][:2], restricted.params.iloc[1], rtol=1e-6)
    interval = frame.loc[("H1", "a"), ["lower", "upper"]]
    np.testing.assert_allclose(
        interval, restricted.conf_int().iloc[1], atol=0.05 * restricted.bse.iloc[1]
    )
    assert frame.loc[("H1", "z")].tolist() == [0.25, 0, 0.25, 0.25]
    np.testing.assert_allclose(frame.loc["unconstrained"][["lower", "upper"]], res.conf_int()[1:])
    pd.testing.assert_frame_equal(frame.loc["Hc"], frame.loc["unconstrained"])
    draws = test.draws(100, "H1")
    np.testing.assert_allclose(draws.a, draws.b, rtol=1e-13)


def test_the_pieces_of_an_equality_under_abs_count_by_their_densities():
    t = np.linspace(-8, 8, 4001)
    x = np.hstack([[t, t], [t, -t]])
    x = x[:, x[0] > -0.5]
    density = stats.multivariate_normal(MEANS[:2], COV[:2, :2]).logpdf(x.T)
    table = run("abs(a) = abs(b) & a > -0.5").estimate_frame().loc["H1"]
    assert_close(table, *moments(x, density))


def test_a_curve_on_an_equality():
    grid = np.array(np.meshgrid(*[np.linspace(-8, 8, 801)] * 2))[[0, 1, 1]].reshape(3, -1)
    grid = grid[:, grid[0] * grid[1] > 6]
    density = stats.multivariate_normal(MEANS[:3], COV[:3, :3]).logpdf(grid.T)
    assert_close(run("a*b > 6 & b = c").estimate_frame().loc["H1"], *moments(grid, density))


def test_averaging_a_partition_by_its_fits_restores_the_posterior():
    test = run("a > b; a < b")
    frame = test.estimate_frame()
    assert list(frame.index.unique("label")) == ["unconstrained", "H1", "H2", "averaged"]
    exact = frame.loc["unconstrained"]
    assert_close(
        frame.loc["averaged"],
        exact["mean"],
        exact["sd"].to_numpy(),
        exact[["lower", "upper"]].T.to_numpy(),
    )
    draws = test.draws(20_000, "averaged")
    assert (draws.a > draws.b).mean() == pytest.approx(test.pmp["H1"], abs=0.015)


def test_the_same_call_gives_the_same_digits_and_another_seed_others():
    first, again, other = (run("c > a > b > d", rng=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.estimate_frame(), again.estimate_frame())
    pd.testing.assert_frame_equal(first.draws(1, "H1"), first.draws(1, "H1"))
    assert not first.draws(5).equals(other.draws(5))


def test_moments_that_a_t_lacks_are_blank():
    table = run("a > 0", df_resid=2).estimate_frame()
    assert table["sd"].isna().all()
    assert table.drop(columns="sd").notna().all(axis=None)


def test_a_row_called_averaged_keeps_its_label():
    labels = run({"averaged": "a > 0"}).estimate_frame().index.unique("label")
    assert list(labels) == ["unconstrained", "averaged", "Hc", "averaged (all)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((0,), "positive whole"), ((10**9,), "at most"), ((5, "h1"), "Did you mean 'H1'")],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        run("a > 0").draws(*arguments)


def test_when_work_runs_out_nothing_is_passed_off_as_accurate(monkeypatch):
    test = run("c > a > b > d")
    monkeypatch.setattr("statsmodels_hyptest.probability.draws.given.MOST_WORK", 1)
    with pytest.warns(ht.AccuracyWarning, match="under 'H1'"):
        assert test.estimate_frame().loc["H1"].isna().all(axis=None)
    with pytest.raises(ValueError, match="Ask for fewer"):
        test.draws(10**5, "H1")


def test_a_far_mode_with_a_hundredth_of_the_mass_is_not_lost():
    sizes = np.geomspace(1, 20, 1000)
    a, b = np.meshgrid(*[np.r_[-sizes, sizes]] * 2)
    density = np.log(np.abs(a * b)) - ((a - 0.3) ** 2 + (b - 0.2) ** 2) / 2
    expected = moments([a, b], np.where((a * b > 20) & (a * b < 200), density, -np.inf))
    for seed in range(4):
        test = run("20 < a*b < 200", [0.3, 0.2], np.eye(2), rng=seed, rtol=0.1)
        np.testing.assert_allclose(test.estimate_frame().loc["H1", "mean"], expected[0], atol=0.02)
