"""Leaving out slack rows changes no mass."""

import numpy as np
import pytest
from scipy import special, stats

from statsmodels_hyptest.probability.polyhedra import fitting

K = 90
OTHERS = ", ".join(f"x{i}" for i in range(1, K))


@pytest.fixture
def rows_fitted(monkeypatch):
    counts, fit_cells = [], fitting.fit_cells
    spy = lambda normals, *rest: counts.append(normals.shape[1]) or fit_cells(normals, *rest)  # noqa: E731
    monkeypatch.setattr(fitting, "fit_cells", spy)
    return counts


@pytest.mark.parametrize("df", [None, 200])
@pytest.mark.parametrize("first", [0.0, 9.0, -15.0])
def test_the_largest_of_many_sizes_matches_quadrature(mass, rows_fitted, first, df):
    loc = np.append(first, np.random.default_rng(0).normal(0, 6, K - 1))
    size = np.arange(0.05, 40, 0.1)[:, None]
    radii = np.linspace(0.02, 1.3, 65) if df else np.ones(1)
    log_weights = stats.chi(df, scale=df**-0.5).logpdf(radii) + np.log(0.02) if df else [0.0]
    terms = []
    for radius, log_weight in zip(radii, log_weights, strict=True):
        centre = radius * np.abs(loc)
        density = np.logaddexp(*stats.norm.logpdf([size - centre[0], size + centre[0]]))[:, 0]
        smaller = special.ndtr(size - centre[1:]) - special.ndtr(-size - centre[1:])
        terms.append(log_weight + special.logsumexp(density + np.log(smaller).sum(axis=1), b=0.1))
    found = mass(f"absolute x0 > ({OTHERS})", loc, df=df)
    assert abs(found.log - special.logsumexp(terms)) < 4 * found.error < 0.015
    assert max(rows_fitted) < 2 * (K - 1)


def test_a_row_that_is_slack_at_the_centre_but_binds_in_the_cell_is_kept(mass, monkeypatch):
    total = " + ".join(f"x{i}" for i in range(K))
    text, loc = f"(x0, {OTHERS}) > 0 & {total} < 65", np.full(K, 0.01)
    found = mass(text, loc, rtol=0.02)
    monkeypatch.setattr(fitting, "FIRST_ROWS", K)
    full = mass(text, loc, rtol=0.02, seed=1)
    assert full.log < K * special.log_ndtr(0.01) - 1
    assert abs(found.log - full.log) < 4 * np.hypot(found.error, full.error)
