"""Long orders of sizes under strong correlation, against the sum over every sign pattern."""

import numpy as np
import pytest

from statsmodels_hyptest.probability import plans
from statsmodels_hyptest.probability.sign_search import proposal

K = 13
SIZES = " > ".join(f"abs(x{i})" for i in range(K))


def rugged(seed):
    """Return estimates, far from the order, whose covariance is nearly singular."""
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(K, K + 1))
    cov = root @ root.T / K
    return rng.normal(size=K) * [0, 2, 6, 40][seed % 4], np.linalg.inv(cov) if seed % 3 else cov


def assert_matches_the_full_sum(mass, monkeypatch, text, loc, cov):
    tabulated = mass(text, loc, cov, rtol=0.01)
    monkeypatch.setattr(proposal, "MOST_TABULATED", 0)
    annealed = mass(text, loc, cov, rtol=0.01)
    monkeypatch.setattr(plans, "_can_list", lambda *_: True)
    full = mass(text, loc, cov)
    for found in (tabulated, annealed):
        assert found.error <= 0.01
        assert abs(found.log - full.log) < 4 * np.hypot(found.error, full.error)


# From seed 3 on, a search from the signs of the estimates alone ends in the wrong mode.
@pytest.mark.parametrize("seed", [0, 1, 3, 6, 54, 83, 126])
def test_no_mode_is_missed(mass, monkeypatch, seed):
    assert_matches_the_full_sum(mass, monkeypatch, SIZES, *rugged(seed))


def test_a_constraint_on_signs_can_move_the_mode_far_from_the_estimates(mass, monkeypatch):
    total = " + ".join(f"x{i}" for i in range(K))
    loc, cov = rugged(9)
    text = f"{SIZES} & {total} > 3 * abs(x0)"
    assert_matches_the_full_sum(mass, monkeypatch, text, loc, cov + 0.1 * np.eye(K))
