"""Weighted points add up to the region's mass, and have the moments of plain rejection."""

import itertools

import numpy as np
import pytest

from statsmodels_hyptest.geometry import contains
from statsmodels_hyptest.probability import Distribution, draw, weighted_points
from statsmodels_hyptest.probability.work import MOST_WORK, Work

K = 15
TEXTS = [
    "x0 > x1",
    "abs(x0) > abs(x1) > abs(x2)",
    "x0 > 2 or x1 > x2 > x3",
    ["x0 > x1 > x2", "x3 > x0", "abs(x1) > 1"],
    " + ".join(f"abs(x{i})" for i in range(13)) + " > 16",
]


@pytest.mark.parametrize("df", [None, 9])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_agree_with_rejection(region, text, df):
    compiled, rng = region(text, K), np.random.default_rng(0)
    # The last coefficient is a copy of the first, as after an equality.
    copied = np.eye(K - 1)[[*range(K - 1), 0]]
    scale = copied @ (0.7 * np.eye(K - 1) + 0.3) @ copied.T
    distribution = Distribution(np.zeros((1, K)), scale[None], df)
    work = Work(rng, None, MOST_WORK)
    rounds = list(itertools.islice(weighted_points(compiled, distribution, work), 3))
    x, log_weight = map(np.hstack, zip(*rounds, strict=True))
    weights = np.exp(log_weight) / len(rounds)
    plain = draw(distribution, 100_000, rng)[:, 0]
    inside = contains(compiled, plain)
    assert contains(compiled, x[:, weights > 0]).all()
    assert x[-1] == pytest.approx(x[0], abs=1e-5)
    assert weights.sum() == pytest.approx(inside.mean(), rel=0.04)
    assert np.average(x, 1, weights) == pytest.approx(plain[:, inside].mean(axis=1), abs=0.12)
    assert np.average(abs(x), 1, weights) == pytest.approx(abs(plain[:, inside]).mean(1), rel=0.07)
