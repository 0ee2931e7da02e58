"""The summary of each coefficient's sign."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...errors import listed
from ...options import Options
from ..digits import format_probability, format_setting
from ..summary import Summary, Table
from .notes import MORE_DRAWS

if TYPE_CHECKING:
    from ...studies import Exploration


def summarize_exploration(exploration: Exploration) -> Summary:
    """Return the model, the prior and the probabilities."""
    rows = [
        [name, *map(format_probability, logs, errors)]
        for name, logs, errors in zip(exploration.names, *exploration.pmp, strict=True)
    ]
    priors = ", ".join(f"{s} {p:.3g}" for s, p in exploration.prior_probabilities.items())
    notes = [
        f"Posterior probabilities, for each coefficient on its own. Prior ones: {priors}.",
        "They depend on the prior's scale, which the option fraction sets.",
    ]
    if exploration.skipped:
        notes.append(
            f"Left out, because the fit cannot test them: {listed(exploration.skipped)}."
            " Name one in params to see why."
        )
    if np.isnan(exploration.pmp.log).any():
        notes.append(
            "No draws were counted on one side of zero where the probabilities are missing."
            f" {MORE_DRAWS}"
        )
    table = Table(rows, ["", *exploration.summary_frame()])
    return Summary("Signs of the Coefficients", exploration.header, [table], (), notes)


def describe_given_centres(names: Sequence[str], options: Options) -> str:
    """Say where the priors of these coefficients are centred."""
    if not isinstance(given := options.prior_center, Mapping):
        return format_setting(given or 0)
    moved = [f"{name} = {format_setting(given[name])}" for name in names if given.get(name)]
    return ", ".join([*moved, "otherwise 0"]) if moved else "0"
