"""Screening sign patterns must save work, and leave the mass right however badly it guesses."""

import math

import numpy as np
import pytest

from statsmodels_hyptest.probability.frame import Frame
from statsmodels_hyptest.probability.polyhedra import fitting
from statsmodels_hyptest.probability.sign_search import cache
from statsmodels_hyptest.probability.work import Work

K = 15
SIZES = " > ".join(f"abs(x{i})" for i in range(K))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda logs: logs,
        lambda logs: -logs,
        lambda logs: logs - np.inf,
        lambda logs: logs + 30 * np.sin(1e3 * logs),
    ],
    ids=["sound", "reversed", "nothing", "wild"],
)
def test_exchangeable_sizes_keep_their_mass_whatever_the_guess(mass, monkeypatch, spoil):
    monkeypatch.setattr(cache, "guessed_log_mass", lambda *a: spoil(fitting.guessed_log_mass(*a)))
    found = mass(SIZES, np.zeros(K), np.linalg.inv(np.eye(K) + 1), rtol=0.01)
    assert found.error <= 0.01
    assert abs(found.log + math.lgamma(K + 1)) < 4 * found.error


@pytest.mark.parametrize("df", [None, 30])
def test_the_guess_is_close_to_the_full_fit(df):
    rng = np.random.default_rng(0)
    root = np.linalg.cholesky(np.eye(8) + 0.3)
    frame = Frame(0.2 * rng.normal(size=(1, 8)), root[None], df)
    steps = np.eye(8, 9) - np.eye(8, 9, 1) * (np.arange(9) < 8)
    rows = steps * rng.choice([-1, 1], (40, 1, 9))
    full = fitting.fit_rows(rows, frame, Work(rng, None, 1e6), None).gaussians
    missed = fitting.guessed_log_mass(rows, frame, full.sites.mean(axis=1)) - full.log_mass
    assert missed.std() < 0.05 * full.log_mass.std()
