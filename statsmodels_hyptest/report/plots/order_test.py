"""The plots of a test: choosing one, and the plot of its model probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...errors import suggestion
from ...hypotheses import Hypothesis
from ...inference.results import Evidence
from ...options import read_choice
from ..summaries.notes import MORE_DRAWS
from ..summaries.order_test import format_pmp
from .canvas import (
    caption,
    draw_prior_and_posterior,
    highest,
    open_rows,
    set_title,
    write_beside_rows,
)
from .constraints import plot_constraints
from .estimates import plot_estimates
from .joint import plot_joint

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_KINDS = ("constraints", "probabilities", "joint", "estimates")
_MOST_ROWS = 30


def plot_test(
    evidence: Evidence,
    kind: str | None = None,
    ax: Axes | None = None,
    *,
    hypothesis: str | None = None,
    params: Sequence[str] | None = None,
) -> Figure:
    """Draw a test; ``OrderTestResults.plot`` describes the arguments."""
    if kind is not None:
        kind = read_choice(_KINDS, "kind", kind)
    if kind == "estimates":
        return plot_estimates(evidence, hypothesis, params, ax)
    if params is not None and kind not in (None, "joint"):
        raise ValueError('params applies only to kind="joint" and kind="estimates".')
    if hypothesis is not None and kind == "probabilities":
        raise ValueError('kind="probabilities" shows every row. Leave out hypothesis.')
    labels = [each.label for each in evidence.hypotheses]
    if hypothesis is not None and str(hypothesis) not in labels:
        raise ValueError(
            f"hypothesis must be the label of a listed hypothesis, such as {labels[0]!r}, not"
            f" {hypothesis!r}.{suggestion(hypothesis, labels)}"
        )
    row = 0 if hypothesis is None else labels.index(str(hypothesis))
    if params is not None:
        kind = "joint"
    elif kind is None and (hypothesis is not None or len(labels) == 1):
        kind = _kind_for(evidence.hypotheses[row])
    if kind == "joint":
        return plot_joint(evidence, row, params, ax)
    if kind == "constraints":
        return plot_constraints(evidence, row, ax)
    return _plot_probabilities(evidence, ax)


def _kind_for(hypothesis: Hypothesis) -> str:
    if hypothesis.constraints:
        return "constraints"
    return "joint" if len(hypothesis.coefficients()) > 1 else "probabilities"


def _plot_probabilities(evidence: Evidence, ax: Axes | None) -> Figure:
    logs, errors = evidence.figures["pmp"]
    if np.isnan(logs).any() or not np.isfinite(errors).all():
        cause = (
            f"no draws were counted for some row. {MORE_DRAWS}"
            if evidence.uncounted
            else "some row could not be integrated. Simplify its hypothesis."
        )
        raise ValueError(f"The model probabilities are unknown, because {cause}")
    shown = highest(logs, _MOST_ROWS)
    labels, texts = evidence.labels, evidence.texts
    figure, ax = open_rows(ax, [caption(labels[row], texts[row]) for row in shown], 0.42)
    prior = np.array(evidence.prior_probabilities)[shown]
    ax.set(xlim=(0, min(1, 1.5 * max(prior.max(), np.exp(logs.max())))), xlabel="Model probability")
    write_beside_rows(ax, [format_pmp(evidence, row) for row in shown], "Posterior")
    if len(shown) < len(logs):
        set_title(ax, f"The {len(shown)} most probable of {len(logs)}")
    draw_prior_and_posterior(ax, prior, np.exp(logs[shown]))
    return figure
