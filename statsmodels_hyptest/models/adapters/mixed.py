"""Linear mixed models."""

from __future__ import annotations

import copy
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from ..flaws import TOLERATED
from ..newton import Remainder, within_bounds
from .adapter import Adapter, after, linear
from .glm import groups_edited
from .sample import of_strata
from .strata import strata_of

if TYPE_CHECKING:
    from ..fit import Fit

VARIANCE = "it is a variance component, bounded and stored in other units; test the fixed effects"
# statsmodels takes a relative variance below this for an infinite one, in some of its formulas.
SINGULAR = 1e-10


def _newton_step(model: Any, res: Any) -> Remainder:
    found, cov = res.params_object, np.asarray(res.cov_params())
    score = np.concatenate(model.score_full(found, calc_fe=True))
    smallest = np.append(np.linalg.eigvalsh(found.cov_re), found.vcomp).min()
    finite = np.isfinite(score).all() and np.isfinite(cov).all()
    if not finite or (
        smallest < SINGULAR and not np.isfinite(model.loglike(found, profile_fe=False))
    ):
        return Remainder(score, np.nan, cov.diagonal())
    blocks = [model.k_re] * (model.k_re > 0) + [1] * model.k_vc
    return within_bounds(np.asarray(res.params), score, cov, blocks)


def _remainder(fit: Fit) -> Remainder:
    """Where the variances have not settled, finish the fit: the default optimizers often stall."""
    res, first = fit.results, _newton_step(fit.model, fit.results)
    if not first.distance > TOLERATED:
        return first
    try:
        with warnings.catch_warnings(action="ignore"):
            finished = copy.copy(fit.model).fit(
                reml=res.reml, cov_pen=res.cov_pen, free=res.freepat, method="powell"
            )
    except np.linalg.LinAlgError:
        return first._replace(cov=None)
    last = _newton_step(finished.model, finished)
    if not last.distance <= TOLERATED:
        return first._replace(cov=None)
    cov = np.array(finished.cov_params()) if last.cov is None else last.cov
    return last._replace(cov=cov, params=np.array(finished.params))


MIXED = Adapter(
    layout=linear,
    sample=lambda res: of_strata(strata_of(res), res.model.groups),
    untestable=after(lambda model: model.k_fe, VARIANCE),
    settings=lambda res: {"reml": res.reml, "cov_pen": res.cov_pen},
    remainder=_remainder,
    remedy="Refit with method='powell'.",
    edited=groups_edited,
    penalised=lambda res: not hasattr(res, "hist") or res.model.fe_pen is not None,
)
