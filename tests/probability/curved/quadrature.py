"""Curved regions whose log mass a quadrature gives, as cases for the tests and the benchmark."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

# The trapezoid rule on the log of a size resolves narrow peaks near 0 and a Cauchy's tails alike.
LOGS, STEP = np.linspace(-22, 22, 22_001, retstep=True)
SIZES = np.exp(LOGS)


class Case(NamedTuple):
    text: str | list[str]
    loc: list[float]
    df: float | None
    log_mass: Callable[[], float]
    scale: np.ndarray | None = None


def over_sizes(log_integrand):
    return special.logsumexp(log_integrand + LOGS) + math.log(STEP)


def standard(df):
    return stats.norm() if df is None else stats.t(df)


def product(low, high, loc, df=None, rho=0.0):
    """``low < x0*x1 < high``, by the conditional of x1 given x0."""

    def half(a):
        gap = a - loc[0]
        sd = np.sqrt((1 - rho**2) * (1 if df is None else (df + gap**2) / (df + 1)))
        ends = np.sort((np.array([[low], [high]]) / a - loc[1] - rho * gap) / sd, axis=0)
        ends = np.where(ends.sum(axis=0) > 0, -ends[::-1], ends)
        below, above = standard(df and df + 1).logcdf(ends)
        between = above + np.log(-np.expm1(below - above))
        return over_sizes(standard(df).logpdf(gap) + np.nan_to_num(between, nan=-np.inf))

    def log_mass():
        with np.errstate(all="ignore"):
            return np.logaddexp(half(SIZES), half(-SIZES))

    text = f"{low} < x0*x1 < {high}".removeprefix("-inf < ").removesuffix(" < inf")
    return Case(text, loc, df, log_mass, np.array([[1, rho], [rho, 1]]))


def product_below_third(loc, df=None):
    """``x0*x1 < x2``, by the conditional of x2 on a grid of the others."""

    def log_mass():
        axis, step = np.linspace(-12, max(loc) + 12, 900, retstep=True)
        a, b = axis[:, None], axis
        distance2 = (a - loc[0]) ** 2 + (b - loc[1]) ** 2
        if df is None:
            logs = -distance2 / 2 + special.log_ndtr(loc[2] - a * b)
        else:
            z = (loc[2] - a * b) / np.sqrt((df + distance2) / (df + 2))
            with np.errstate(divide="ignore"):
                logs = np.log(special.stdtr(df + 2, z)) - (df / 2 + 1) * np.log1p(distance2 / df)
        return special.logsumexp(logs) + math.log(step**2 / (2 * math.pi))

    return Case("x0*x1 < x2", loc, df, log_mass)


def larger_product(loc):
    """``abs(x0*x1) > abs(x2*x3)`` for independent normals. The logs of sizes convolve."""

    def density(mean):
        return (stats.norm.pdf(SIZES - mean) + stats.norm.pdf(SIZES + mean))[::4] * SIZES[::4]

    def log_mass():
        first, second = (np.convolve(density(a), density(b)) for a, b in (loc[:2], loc[2:]))
        return math.log(first @ (second.cumsum() - second / 2) * (4 * STEP) ** 4)

    return Case("abs(x0*x1) > abs(x2*x3)", loc, None, log_mass)


def norm(start, count):
    return "sqrt(" + " + ".join(f"x{i}**2" for i in range(start, start + count)) + ")"


def largest_norm(means, count):
    """The first of several norms of `count` independent normals is the largest."""

    def log_mass():
        squares, step = np.linspace(1e-9, (max(means) * count**0.5 + 12) ** 2, 4000, retstep=True)
        first, *rest = (stats.ncx2(count, count * mean**2 + 1e-12) for mean in means)
        logs = first.logpdf(squares) + sum(other.logcdf(squares) for other in rest)
        return special.logsumexp(logs) + math.log(step)

    first, *rest = (norm(count * place, count) for place in range(len(means)))
    text = " & ".join(f"{first} > {other}" for other in rest)
    return Case(text, np.repeat(means, count).tolist(), None, log_mass)


def ordered_norms(terms, count):
    """Norms that are alike take each order equally often."""
    text = " > ".join(norm(count * place, count) for place in range(terms))
    return Case(text, [0] * terms * count, 1, lambda: -math.lgamma(terms + 1))


def ball(radius, count, df):
    """A centred t's mean square has an F distribution."""
    log_mass = stats.f.logcdf(radius**2 / count, count, df)
    return Case(f"{norm(0, count)} < {radius}", [0] * count, df, lambda: log_mass)


def between_products(loc):
    """What two hypotheses leave: a thin band, and a far tail."""
    parts = product(1, 1.01, loc), product(12, math.inf, loc)
    text = ["x0*x1 < 1", "1.01 < x0*x1 < 12"]
    return Case(text, loc, None, lambda: np.logaddexp(*[part.log_mass() for part in parts]))


QUICK = {
    "common, Cauchy": product(0.3, math.inf, [0, 0], df=1, rho=0.3),
    "two equal modes": product(25, math.inf, [0, 0]),
    "two unequal modes": product(20, math.inf, [0.3, 0.2], rho=-0.2),
    "far in a Cauchy's tail": product(1e10, math.inf, [0, 0], df=1),
    "paths with z = 4": product(-math.inf, 1, [4, 4], df=50, rho=0.5),
    "paths with z = 30": product(-math.inf, 1, [30, 30]),
    "paths with z = 30 and 29.9, t": product(-math.inf, 0.5, [30, 29.9], df=200),
    "thin cross": product(-0.001, 0.001, [0, 0], df=1),
    "thin cross, far": product(-0.1, 0.1, [30, 30]),
    "product and third": product_below_third([5, 6, 2], df=40),
    "product and third, far": product_below_third([30, 30, 5]),
    "eight modes": larger_product([0.1, 0, 7, 7]),
    "norms of 5": largest_norm([0, 2.7], 5),
}
SLOW = {
    "paths with z = 300": product(-math.inf, 1, [300, 300]),
    "thin band": product(1, 1.001, [0, 0]),
    "thin band, far": product(1, 1.01, [8, 8]),
    "thin band, 1e-10": product(1, 1.01, [6, 6]),
    "band or tail": between_products([0.5, 0.5]),
    "products, 1e-3": larger_product([1, 1, 4, 4]),
    "ball of 10": ball(0.3, 10, 1),
    "norms of 5, 1e-11": largest_norm([0, 4.8], 5),
    "order of 5 norms": ordered_norms(5, 2),
    "order of 10 norms": ordered_norms(10, 3),
    "largest of 10 norms": largest_norm(np.linspace(0.5, 5, 10), 3),
    "largest of 10 norms, far": largest_norm(np.linspace(2, 20, 10), 3),
    "largest of 30 norms": largest_norm(np.linspace(0.5, 5, 30), 3),
}
