import os

# The matrices are small, so BLAS threads only get in the way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


def simulate(n=200, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal([1, 2, 0], [1, 3, 1], (n, 3)), columns=["a", "b", "z"])
    eta = 0.2 * data.a + 0.05 * data.b - 0.3
    data["id"], data["t"] = np.divmod(np.arange(n), 10)
    data["g"] = rng.choice(["u", "v", "w"], n, p=[0.2, 0.3, 0.5])
    data["w"] = rng.integers(1, 5, n)
    data["y"] = eta + rng.normal(size=n) + rng.normal(size=n)[data.id] / 2
    data["event"] = (eta + rng.logistic(size=n) > 0).astype(int)
    data["count"] = rng.poisson(np.exp(eta) * rng.gamma(2, 1.5, n)) * (rng.random(n) > 0.3)
    data["grade"] = pd.cut(eta + rng.logistic(size=n), [-99, -1, 1, 99], labels=["lo", "mid", "hi"])
    data["time"] = rng.exponential(np.exp(-eta))
    data["share"] = rng.beta(3 * np.exp(eta), 3)
    data["instrument"] = data.b + rng.normal(size=n)
    return data


@pytest.fixture(scope="session")
def simulated():
    return simulate()


@pytest.fixture
def data(simulated):
    return simulated.copy()


def pytest_collection_modifyitems(items):
    # These tests fit awkward models on purpose; our own warnings stay errors.
    for item in items:
        if item.path.parent.name in ("models", "priors", "quantities"):
            item.add_marker(pytest.mark.filterwarnings("ignore", "error:::statsmodels_hyptest"))
