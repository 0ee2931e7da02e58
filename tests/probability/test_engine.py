"""Large and awkward regions whose mass follows from symmetry or independence."""

import functools
import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

from statsmodels_hyptest.probability import Distribution, integrate


def names(*span):
    return [f"x{i}" for i in range(*span)]


def group(*span):
    return f"({', '.join(names(*span))})"


def chain(k):
    return " > ".join(names(k))


def log_factorial(n):
    return math.lgamma(n + 1)


def assert_reaches(log, error, expected):
    assert error <= 0.0036
    assert abs(log - expected) < 4 * error


def dense(k, seed):
    root = np.random.default_rng(seed).normal(size=(k, k + 3))
    return root @ root.T / k


EXCHANGEABLE = {
    "chain of 100": (chain(100), 100, -log_factorial(100)),
    "sizes of 12": (f"absolute {chain(12)}", 12, -log_factorial(12)),
    "sizes of 18": (f"absolute {chain(18)}", 18, -log_factorial(18)),
    "sizes of 26": (f"absolute {chain(26)}", 26, -log_factorial(26)),
    "largest size of 100": (f"absolute x0 > {group(1, 100)}", 100, -math.log(100)),
    "smallest size of 16": (f"absolute x0 < {group(1, 16)}", 16, -math.log(16)),
    "halves of 40": (f"{group(20)} > {group(20, 40)}", 40, -math.log(math.comb(40, 20))),
    "sizes in halves": (
        f"absolute {group(12)} > {group(12, 24)}",
        24,
        -math.log(math.comb(24, 12)),
    ),
    "five layers": (
        " > ".join(group(i, i + 5) for i in range(0, 25, 5)),
        25,
        5 * log_factorial(5) - log_factorial(25),
    ),
    "a zigzag of 7": ("x0 > x1 < x2 > x3 < x4 > x5 < x6", 7, math.log(272 / 5040)),
    "a diamond and a tail": ("x0 > (x1, x2) > x3 & x1 > x4", 5, math.log(5 / 120)),
    "either order": (f"{chain(8)} or {chain(8).replace('>', '<')}", 8, math.log(2 / 40320)),
    "all orders but one": (
        [" > ".join(order) for order in itertools.permutations(names(5))][1:],
        5,
        -math.log(120),
    ),
    "none of 29 is the largest": (
        [f"absolute x{i} > ({', '.join(names(i) + names(i + 1, 30))})" for i in range(1, 30)],
        30,
        -math.log(30),
    ),
}


@pytest.mark.parametrize(("text", "k", "expected"), EXCHANGEABLE.values(), ids=EXCHANGEABLE)
def test_every_order_of_exchangeable_coefficients_is_equally_likely(mass, text, k, expected):
    # Equal means and equal correlations keep them exchangeable, but away from any shortcut.
    found = mass(text, np.full(k, 0.4), 0.7 * np.eye(k) + 0.3, df=12)
    assert_reaches(found.log, found.error, expected)


@pytest.mark.parametrize("z", [9, 40, 1e3, 1e5])
def test_far_tails_have_a_right_log(mass, z):
    found = mass(f"{group(5)} > {z}", np.zeros(5))
    assert_reaches(found.log, found.error, 5 * special.log_ndtr(-z))


def test_a_far_tail_of_a_t_mixes_normal_tails_over_the_radius(mass):
    radius = np.geomspace(1e-4, 1, 4001)
    terms = 4 * special.log_ndtr(-300 * radius) + stats.chi(30, scale=30**-0.5).logpdf(radius)
    expected = special.logsumexp(terms + np.log(radius * math.log(radius[1] / radius[0])))
    found = mass(f"{group(4)} > 300", np.zeros(4), df=30)
    assert_reaches(found.log, found.error, expected)


@pytest.mark.parametrize(
    ("text", "loc", "failures"),
    [
        (chain(20), -25.0 * np.arange(20), 19),
        (f"absolute {chain(15)}", 25.0 * np.arange(15, 0, -1) * (-1) ** np.arange(15), 14),
        (f"absolute x0 > {group(1, 30)}", 25.0 * np.eye(30)[0], 58),
        (f"{group(10)} > {group(10, 20)}", 25.0 * (np.arange(20) < 10), 100),
    ],
)
def test_a_tiny_complement_is_the_sum_of_its_single_failures(mass, text, loc, failures):
    found = mass(text, loc)
    expected = math.log(failures) + special.log_ndtr(-25 / 2**0.5)
    assert_reaches(found.log_complement, found.complement_error, expected)
    assert math.exp(found.log) == 1


@pytest.mark.parametrize("df", [None, 1, 20])
@pytest.mark.parametrize("width", [1e-4, 1e-9])
def test_a_narrow_box_is_its_volume_times_the_density(mass, width, df):
    scale, corner = dense(6, 0), np.arange(6) / 2
    text = " & ".join(f"{low} < x{i} < {low + width:.12f}" for i, low in enumerate(corner))
    law = stats.multivariate_t(None, scale, df) if df else stats.multivariate_normal(None, scale)
    found = mass(text, np.zeros(6), scale, df)
    assert_reaches(found.log, found.error, law.logpdf(corner + width / 2) + 6 * math.log(width))


@pytest.mark.parametrize("k", [5, 14])
def test_a_small_sum_of_sizes_is_a_cross_polytope(mass, k):
    found = mass(" + ".join(f"abs({name})" for name in names(k)) + " < 0.001", np.zeros(k))
    assert_reaches(found.log, found.error, k * math.log(0.002 / math.tau**0.5) - log_factorial(k))


def test_a_region_that_only_looks_certain_from_the_centre(mass):
    # The sum is far from its bound along each axis alone, yet seldom below it.
    found = mass(" + ".join(f"abs({name})" for name in names(10)) + " < 4", np.full(10, 1e-9))
    size = np.arange(0.5, 4000) / 1000
    density = functools.reduce(
        lambda total, _: np.convolve(total, 2 * stats.norm.pdf(size) / 1000)[:4000],
        range(9),
        2 * stats.norm.pdf(size) / 1000,
    )
    assert_reaches(found.log, found.error, math.log(density[:3995].sum() + density[3995] / 2))


def test_small_differences_bound_the_range(mass):
    text = " & ".join(f"abs({a} - {b}) < 0.01" for a, b in itertools.combinations(names(6), 2))
    found = mass(text, np.zeros(6))
    assert_reaches(found.log, found.error, math.log(6**0.5 * (0.01 / math.tau**0.5) ** 5))


def test_rare_unions_multiply_when_independent(mass):
    text = " and ".join(f"(x{i} > 4 or x{i + 1} > 4 or x{i + 2} > 4)" for i in range(0, 15, 3))
    found = mass(text, np.zeros(15))
    assert_reaches(found.log, found.error, 5 * math.log1p(-(special.ndtr(4) ** 3)))


def test_a_long_order_of_sizes_beside_a_rare_union(mass):
    found = mass(f"absolute {chain(14)} and (x14 > 9 or x15 > 9)", np.zeros(16))
    assert_reaches(found.log, found.error, math.log(4 * special.ndtr(-9)) - log_factorial(14))


def test_signs_that_other_constraints_imply_are_not_searched(mass):
    sizes = " > ".join(f"abs({name})" for name in names(16))
    found = mass(f"{sizes} & {chain(16)} > 0", np.zeros(16))
    assert_reaches(found.log, found.error, -16 * math.log(2) - log_factorial(16))


def test_scales_a_million_apart(mass):
    # The wide x1 must fall between the others, where its density is flat.
    found = mass("x0 > x1 > x2 & x3 > 0", np.zeros(4), np.diag([1, 1e12, 1, 1e-6]))
    assert_reaches(found.log, found.error, math.log(0.5 / math.pi**0.5 * stats.norm.pdf(0, 0, 1e6)))


def test_a_batch_agrees_with_single_problems(mass, region):
    text, rng = f"absolute {chain(4)}", np.random.default_rng(1)
    loc = np.outer(np.linspace(-2, 9, 40), [4, -3, 2, 1]) + rng.normal(size=(40, 4))
    scale = np.array([dense(4, seed) for seed in range(40)])
    batch = integrate(region(text, 4), Distribution(loc, scale, 20), rtol=0.01, rng=rng)
    assert (batch.error + batch.complement_error <= 0.01).all()
    for i in range(0, 40, 3):
        single = mass(text, loc[i], scale[i], 20)
        assert abs(batch.log[i] - single.log) <= 5 * np.hypot(batch.error[i], single.error)
        off = batch.log_complement[i] - single.log_complement
        assert abs(off) <= 5 * np.hypot(batch.complement_error[i], single.complement_error)


@pytest.mark.parametrize("seed", range(8))
def test_a_far_region_under_a_nearly_singular_scale_is_the_sum_of_its_halves(mass, seed):
    rng = np.random.default_rng(seed)
    sd, factors = 10 ** rng.uniform(-4, 4, 6), rng.normal(size=(6, 2))
    loc, scale = (
        sd * rng.normal(size=6),
        (factors @ factors.T + 1e-7 * dense(6, seed)) * np.outer(sd, sd),
    )
    text = "abs(x0) > abs(x1 + x2) > (x3, x4, 0.3) & 0.5 * x4 > abs(abs(x3) + x5) & x2 < (x0, x5)"
    whole, *halves = (mass(text + cut, loc, scale) for cut in ("", " & x0 > x5", " & x0 < x5"))
    error = max(each.error for each in (whole, *halves) if each.log > whole.log - 5)
    assert error < 1e-7 * abs(whole.log) + 0.0035
    assert abs(np.logaddexp(halves[0].log, halves[1].log) - whole.log) < 7 * error
