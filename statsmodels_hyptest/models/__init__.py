"""From a fitted model to `Estimates`, refusing broken fits."""

from .estimates import Estimates
from .fit import Fit, open_fit
from .reader import read_estimates, without_refused
from .testable import require_testable

__all__ = ["Estimates", "Fit", "open_fit", "read_estimates", "require_testable", "without_refused"]
