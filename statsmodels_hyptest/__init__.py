"""Bayes factors for order and magnitude hypotheses on statsmodels results.

Importing the package gives every statsmodels results object the method `bayes_order_test`.
"""

from . import storage  # noqa: F401  (registers how results pickle)
from .api import OrderTestResults, bayes_order_test
from .errors import AccuracyWarning, HypothesisError, ModelError
from .mixin import BayesOrderTestMixin
from .models import Estimates
from .quantities.joint import joint
from .quantities.means import means, slopes
from .studies import combine, explore, magnitude, pool, rank, sample_size, simulate, tabulate

__version__ = "0.2.0"

__all__ = [
    "AccuracyWarning",
    "BayesOrderTestMixin",
    "Estimates",
    "HypothesisError",
    "ModelError",
    "OrderTestResults",
    "bayes_order_test",
    "combine",
    "explore",
    "joint",
    "magnitude",
    "means",
    "pool",
    "rank",
    "sample_size",
    "simulate",
    "slopes",
    "tabulate",
]
