import numpy as np
import pytest

from statsmodels_hyptest.geometry.regions import AllOf, complement, joined
from statsmodels_hyptest.hypotheses import compile_hypotheses
from statsmodels_hyptest.probability import Distribution, Mass, integrate


def _region(text, k):
    """Compile text over x0, x1, ...; a list stands for what none of its hypotheses covers."""
    compiled = compile_hypotheses(text, [f"x{i}" for i in range(k)])
    regions = [hypothesis.pieces[0].region for hypothesis in compiled]
    return regions[0] if isinstance(text, str) else joined(AllOf, map(complement, regions))


@pytest.fixture(scope="session")
def region():
    return _region


@pytest.fixture(scope="session")
def mass():
    """Integrate text under one distribution, by default independent standard normals."""

    def integrated(text, loc, scale=None, df=None, rtol=0.0035, seed=0, **options):
        loc = np.asarray(loc, dtype=float)
        scale = np.eye(len(loc)) if scale is None else np.asarray(scale, dtype=float)
        found = integrate(
            _region(text, len(loc)),
            Distribution(loc[None], scale[None], df),
            rtol=rtol,
            rng=np.random.default_rng(seed),
            **options,
        )
        return Mass(*[float(field[0]) for field in found])

    return integrated
