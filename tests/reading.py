from statsmodels_hyptest.inference.source import read_source
from statsmodels_hyptest.options import Options


def read_estimates(source, **options):
    """Return the estimates that a call with these options would test."""
    return read_source(source, Options(**options)).estimates
