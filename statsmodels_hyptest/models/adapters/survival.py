"""Models of the time to an event."""

from ..checks import convergence
from .adapter import Adapter, leading

COX = Adapter(
    layout=leading("latent", absorbs_means=True),
    nobs=lambda res: res.model.status.sum(),
    converged=convergence.by_partial_score,
)
