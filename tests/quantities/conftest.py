from numpy.testing import assert_allclose

from tests.models.formula.conftest import engine, trial  # noqa: F401


def assert_same_estimates(found, expected, rtol=1e-6):
    assert found.names == expected.names
    assert_allclose(found.params, expected.params, rtol=rtol)
    assert_allclose(found.cov, expected.cov, rtol=rtol, atol=rtol * expected.cov.max())


def assert_same_test(found, expected):
    tolerance = 1e-5 + 4 * (found.error.max() + expected.error.max())
    for column in ("log_bf_unconstrained", "log_bf_complement"):
        assert_allclose(getattr(found, column), getattr(expected, column), rtol=0, atol=tolerance)
