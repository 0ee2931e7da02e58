"""The exact cases, against SciPy and closed forms."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import integrate as quadrature
from scipy import special, stats

from statsmodels_hyptest.geometry.regions import Form
from statsmodels_hyptest.probability import Distribution, condition, integrate
from statsmodels_hyptest.probability.distribution import log_density
from statsmodels_hyptest.probability.logs import log_tail

DFS = st.sampled_from([None, 1.0, 4.0, 150.0])


def standard(df):
    return stats.norm() if df is None else stats.t(df)


@given(st.floats(-8, 8), st.floats(0.05, 3), st.floats(0.01, 2), DFS)
def test_a_band_of_sizes_is_two_intervals(mass, loc, low, width, df):
    found = mass(f"{low!r} < abs(x0) < {low + width!r}", [loc], df=df)
    sf, size = standard(df).sf, abs(loc)
    expected = sf(size + low) - sf(size + low + width)
    expected += standard(df).cdf(low + width - size) - standard(df).cdf(low - size)
    assert math.exp(found.log) == pytest.approx(expected, rel=1e-7, abs=0)
    assert math.exp(found.log_complement) == pytest.approx(1 - expected, rel=1e-7)
    assert found.error == 0


@pytest.mark.parametrize("width", [1e-6, 1e-12, 1e-40])
def test_a_sliver_is_its_width_times_the_density(mass, width):
    found = mass(f"abs(x0 - x1) < {width}", [3, 1], df=7)
    assert found.log == pytest.approx(
        stats.t(7, 2, 2**0.5).logpdf(0) + math.log(2 * width), abs=1e-9
    )


@pytest.mark.parametrize(("x", "df"), [(1e3, 200), (45, 1e4), (39, 1e7), (1e40, 30)])
def test_the_t_tail_stays_right_where_scipy_underflows(x, df):
    def density_ratio(step):
        return math.exp(stats.t.logpdf(x + step * unit, df) - stats.t.logpdf(x, df))

    unit = (df + x * x) / (x * df)
    area = quadrature.quad(density_ratio, 0, 200)[0] * unit
    with np.errstate(divide="ignore"):
        found = log_tail(np.array([float(x)]), df)[0]
    assert found < -700
    assert found == pytest.approx(stats.t.logpdf(x, df) + math.log(area), abs=1e-5)


@given(st.floats(-0.999, 0.999), DFS)
def test_a_quadrant_at_the_centre_follows_sheppards_formula(mass, rho, df):
    found = mass("x0 > 0 & x1 > 0", [0, 0], [[4, 2 * rho], [2 * rho, 1]], df)
    assert math.exp(found.log) == pytest.approx(0.25 + math.asin(rho) / (2 * math.pi), rel=1e-9)


@given(st.integers(0, 999), DFS)
def test_an_octant_at_the_centre_follows_the_arcsine_formula(mass, seed, df):
    root = np.random.default_rng(seed).normal(size=(3, 6))
    rho = np.corrcoef(root)[np.triu_indices(3, 1)]
    found = mass("(x0, x1, x2) > 0", np.zeros(3), np.cov(root), df)
    assert math.exp(found.log) == pytest.approx(0.125 + np.arcsin(rho).sum() / (4 * math.pi))
    assert found.error == 0


@given(st.floats(-300, 300), st.floats(-300, 300))
def test_independent_sizes_match_a_product_of_tails(mass, a, b):
    # |x0| > |x1| says that the independent x0 + x1 and x0 - x1 have the same sign.
    plus, minus = (np.array([1, -1]) * value / 2**0.5 for value in (a + b, a - b))
    same = special.logsumexp(special.log_ndtr(plus) + special.log_ndtr(minus))
    opposite = special.logsumexp(special.log_ndtr(plus) + special.log_ndtr(-minus))
    found = mass("abs(x0) > abs(x1)", [a, b])
    assert found.log == pytest.approx(same, abs=3e-5)
    assert found.log_complement == pytest.approx(opposite, abs=3e-5)


@given(st.integers(-40, 40), st.integers(-40, 40), st.floats(-0.99, 0.99), DFS)
def test_a_quadrant_is_the_integral_of_a_conditional_tail(mass, h, k, rho, df):
    h, k = h / 10, k / 10

    def density_times_tail(x):
        sd = math.sqrt((1 - rho**2) * (1 if df is None else (df + x * x) / (df + 1)))
        z = (k + rho * x) / sd
        tail = special.ndtr(z) if df is None else special.stdtr(df + 1, z)
        return math.exp(log_density(x * x, 1, df)) * tail

    expected = quadrature.quad(density_times_tail, -h, np.inf, epsabs=0, epsrel=1e-8)[0]
    found = mass("x0 > 0 & x1 > 0", [h, 2 * k], [[1, 2 * rho], [2 * rho, 4]], df)
    assume(expected > 1e-200)
    assert found.log == pytest.approx(math.log(expected), abs=3e-5)


@pytest.mark.parametrize("df", [1, 5, 60])
def test_a_box_under_a_t_matches_double_quadrature(mass, df):
    scale = [[1.0, -0.6], [-0.6, 2.0]]
    pdf = stats.multivariate_t([4, -1], scale, df).pdf
    expected = quadrature.dblquad(lambda y, x: pdf([x, y]), 0.2, 0.5, 1, 3, epsabs=0, epsrel=1e-7)
    found = mass("0.2 < x0 < 0.5 & 1 < x1 < 3", [4, -1], scale, df)
    assert found.log == pytest.approx(math.log(expected[0]), abs=1e-5)


def test_a_batch_gives_each_problem_its_own_answer(mass, region):
    rng = np.random.default_rng(0)
    loc, root = (
        rng.normal(size=(300, 3)) * np.geomspace(0.1, 60, 300)[:, None],
        rng.normal(size=(300, 3, 5)),
    )
    scale = root @ root.transpose(0, 2, 1)
    batch = integrate(region("x0 > x1 > x2", 3), Distribution(loc, scale, 9), rtol=0.005, rng=rng)
    for i in range(0, 300, 23):
        assert batch.log[i] == pytest.approx(
            mass("x0 > x1 > x2", loc[i], scale[i], 9).log, abs=1e-9
        )


@pytest.mark.parametrize("df", [None, 6])
def test_the_joint_density_is_the_marginal_times_the_conditional(df):
    def density(loc, scale, df):
        return (
            stats.multivariate_normal(loc, scale)
            if df is None
            else stats.multivariate_t(loc, scale, df)
        )

    loc, scale = (
        np.array([1.0, -2.0, 0.5]),
        np.array([[2, 0.5, 0.2], [0.5, 1, -0.3], [0.2, -0.3, 3]]),
    )
    marginal, given_first = condition(
        Distribution(loc[None], scale[None], df), [Form(((0, 1.0),), (), -3.0)]
    )
    rest = density(given_first.loc[0, 1:], given_first.scale[0, 1:, 1:], given_first.df)
    assert marginal[0] + rest.logpdf([1, 2]) == pytest.approx(
        density(loc, scale, df).logpdf([3, 1, 2])
    )
