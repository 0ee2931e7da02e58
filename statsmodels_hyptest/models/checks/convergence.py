"""Whether an iterative fit reached its optimum."""

from typing import Any

import numpy as np

# An optimum this many standard errors away is as good as reached.
NEGLIGIBLE = 0.01
QUANTREG_TOLERANCE = 1e-6
RLM_TOLERANCE = 1e-8
RLM_LAST_STEP = 0.5
PRECISION_LOSS = 2  # SciPy's warnflag


def by_flag(res: Any, params: np.ndarray, cov: np.ndarray) -> bool:
    """Trust the optimizer, unless it stopped only because rounding hid any further gain."""
    report = getattr(res, "mle_retvals", None)
    if not isinstance(report, dict):
        report = {}
    flag = report.get("converged", getattr(res, "converged", True))
    if all(flag) if isinstance(flag, list) else flag:
        return True
    return report.get("warnflag") == PRECISION_LOSS and by_score(res, params, cov)


def by_score(res: Any, params: np.ndarray, cov: np.ndarray) -> bool:
    """Measure the Newton step that remains."""
    if res.model.endog is None:
        return False
    return _no_step_left(np.ravel(res.model.score(params)), cov)


def by_partial_score(res: Any, params: np.ndarray, cov: np.ndarray) -> bool:
    """PHReg sets no flag."""
    if np.isnan(cov).all():  # There is no yardstick, and the fit is refused for that.
        return True
    return by_score(res, params, cov)


def _no_step_left(score: np.ndarray, cov: np.ndarray) -> bool:
    return bool(0 <= score @ cov @ score < NEGLIGIBLE**2)


def by_last_step(res: Any, params: np.ndarray, cov: np.ndarray) -> bool:
    """Measure the last step of reweighted least squares, which sets no flag."""
    history = getattr(res, "fit_history", None) or getattr(res, "history", {})
    path = history.get("params", ())
    if len(path) < 2:
        return not path
    step = np.abs(path[-1] - path[-2])
    # QuantReg's tolerance is absolute, so in small units it stops somewhat sooner.
    allowed = NEGLIGIBLE * (10 if step.max() <= QUANTREG_TOLERANCE else 1)
    # RLM's criterion shrinks with the response's units: on prices it is met within a few steps.
    # Each is several times shorter than the last, so that little of the way remains.
    deviance = history.get("deviance")
    if deviance and abs(deviance[-1] - deviance[-2]) <= RLM_TOLERANCE:
        allowed = RLM_LAST_STEP
    return not (step**2 > allowed**2 * cov.diagonal()).any()


def always(res: Any, params: np.ndarray, cov: np.ndarray) -> bool:
    """Least squares has nothing to converge, and each step of GLSAR is a valid estimator."""
    return True
