"""From a fitted model to `Estimates`.

`open_fit` gives one view of any results object, a `Fit`: its k parameters as a flat vector, their
k by k covariance, and a `Design` for each matrix of predictors that some of them multiply. What
differs between models is in `adapters`. The `checks` refuse a broken fit, and record as a `Flaw`
what is wrong in some directions only. `read_estimates` returns `Estimates`, which hold no reference
to the data. `require_testable` then judges the directions that a call uses: rows of weights on the
coefficients, of shape (m, k). Loadings, of shape (k, any), are directions in which the estimates
are in doubt; a row touches them if its product with them is not zero.
"""

from .adapters.parameters import REMOVED, data_removed
from .checks.testable import is_testable, require_testable
from .design import Design, moments, roots, triangular_factor, unit_diagonal
from .estimates import Estimates, Groups, Stratum, named_intercepts
from .fit import Fit
from .inputs import as_names, require_distinct
from .reader import open_fit, read_estimates, without_refused
from .subspaces import mapped_loadings

__all__ = [
    "REMOVED",
    "Design",
    "Estimates",
    "Fit",
    "Groups",
    "Stratum",
    "as_names",
    "data_removed",
    "is_testable",
    "mapped_loadings",
    "moments",
    "named_intercepts",
    "open_fit",
    "read_estimates",
    "require_distinct",
    "require_testable",
    "roots",
    "triangular_factor",
    "unit_diagonal",
    "without_refused",
]
