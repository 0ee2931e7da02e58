"""What a call is made on: a fit or `Estimates`, read as the options say."""

from typing import Any

from ..errors import ModelError
from ..models import Estimates, open_fit, read_estimates, without_refused
from ..options import Options
from ..priors.groups import given_groups
from ..quantities.standardize import standardized


def read_source(source: Any, options: Options) -> Estimates:
    """Return the estimates that hypotheses can use."""
    standardize, groups = options.standardize, options.groups
    if isinstance(source, Estimates):
        if groups is not None or standardize not in (False, source.standardized):
            raise ModelError(
                f"{'standardize' if groups is None else 'groups'} needs the data, which "
                "Estimates do not hold. Pass the fitted model, or leave the option out."
            )
        estimates = source
    else:
        fit = open_fit(source)
        estimates = read_estimates(fit)
        if groups is not None:
            estimates = estimates.replace(groups=given_groups(fit, groups))
        if standardize:
            estimates = standardized(estimates, fit, standardize)
    if options.nobs is not None:
        estimates = estimates.replace(nobs=options.nobs)
    return without_refused(estimates)
