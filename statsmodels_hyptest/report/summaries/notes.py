"""The notes under a test: what it read, what to beware of, and what its columns mean."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ...errors import listing
from ...hypotheses import Hypothesis
from ...inference import Evidence, Reported
from ...models import Estimates
from ...quantities.cautions import Cautions
from ..digits import MISSING
from .cautions import caution_notes
from .remarks import VAGUE

DENSITY_MARK = "*"
# The remedy wherever a count of zero leaves a number unknown.
MORE_DRAWS = 'Leave out method="sampling", or raise draws.'

_MOST_LISTED = 9


def notes_on(evidence: Evidence) -> list[str]:
    """Return the cautions that apply to a test, then the meaning of its columns."""
    notes = [
        *reading_notes(evidence.hypotheses, evidence.estimates, evidence.cautions),
        _accuracy_note(evidence),
        bound_note(evidence.reported.values()),
        _scale_note(evidence),
        _count_note(evidence),
    ]
    if evidence.complement_is_empty:
        notes.append("Hc is left out: it is empty, since the hypotheses cover every possibility.")
    if any(hypothesis.has_equalities for hypothesis in evidence.hypotheses):
        notes.append(
            f"{DENSITY_MARK} With an equality, fit and complexity are densities, not"
            " probabilities. They can exceed 1, and only their ratio has a meaning."
        )
    notes.append(
        "fit and complexity: posterior and prior probability. bf_unconstrained: their ratio."
        " bf_complement: Bayes factor against the row being false. pmp: posterior probability"
        f" among the rows, from {_weights(evidence)}. error: relative standard error of"
        " bf_unconstrained."
    )
    return [note for note in notes if note]


def reading_notes(
    hypotheses: Sequence[Hypothesis], estimates: Estimates, cautions: Cautions
) -> list[str]:
    """Return the notes on what the hypotheses ask, which do not depend on the answer."""
    notes = [
        _expansion_note(hypotheses),
        _means_note(hypotheses, estimates),
        *caution_notes(cautions),
    ]
    return list(filter(None, notes))


def _means_note(hypotheses: Sequence[Hypothesis], estimates: Estimates) -> str | None:
    """Warn that ``g = 0`` sets each of several means to 0, whereas on a fit it makes them equal."""
    derivation = estimates.derivation
    if derivation is None or derivation.kind != "means" or derivation.centred:
        return None
    for each in hypotheses:
        zeros = {constraint.text.removesuffix(" = 0") for constraint in each.constraints}
        for short, members in each.expansions:
            if members[1:] and zeros.issuperset(members):
                equal = " = ".join(members if len(members) < 5 else [*members[:2], "..."])
                return f"{short} = 0 says that each mean is 0. For equal means, write {equal}."
    return None


def _expansion_note(hypotheses: Sequence[Hypothesis]) -> str:
    expansions = dict.fromkeys(each for h in hypotheses for each in h.expansions)
    return " ".join(
        f"{short} stands for {listing(members) if len(members) > 1 else members[0]}."
        for short, members in expansions
    )


def _count_note(evidence: Evidence) -> str | None:
    if not (labels := list(evidence.uncounted)):
        return None
    return (
        f"No draws were counted on one side of {_listed(labels)}. That shows only that a"
        f" probability is too small for {evidence.options.draws} draws, not that it is 0, so what"
        f" rests on it is unknown ({MISSING}). {MORE_DRAWS}"
    )


def _accuracy_note(evidence: Evidence) -> str | None:
    """Name the rows that are too imprecise to report, since a warning is not kept with them."""
    if evidence.options.method == "sampling":
        return None
    errors = np.max([(mass.error + mass.complement_error)[0] for mass in evidence.masses], axis=0)
    is_bounded = evidence.reported["bf_complement"].side != 0
    labels = [evidence.labels[row] for row in np.flatnonzero(~(errors <= VAGUE) & ~is_bounded)]
    if not labels:
        return None
    return (
        f"The numbers of {_listed(labels)}, and pmp, are too imprecise to report as they stand."
        f" One marked ~ is a guess that may be off by powers of ten, and {MISSING} is unknown."
    )


def bound_note(figures: Iterable[Reported]) -> str | None:
    """Explain the bounds among some figures, if there are any."""
    if not any(figure.side.any() for figure in figures):
        return None
    return (
        "A curved hypothesis is integrated with a sure error down to a probability of 1e-12, on"
        " either side. What rests on a smaller one is given as a bound, or else marked ~."
    )


def _scale_note(evidence: Evidence) -> str | None:
    if not (labels := evidence.depends_on_scale):
        return None
    return (
        f"The Bayes factors of {_listed(labels)} depend on the prior's scale, and so does pmp."
        " sensitivity() shows how much."
    )


def _weights(evidence: Evidence) -> str:
    weights = evidence.prior_probabilities
    if min(weights) == max(weights):
        return "equal prior weights"
    pairs = zip(evidence.labels, weights, strict=True)
    listed = ", ".join(f"{label} {weight:.3g}" for label, weight in pairs)
    return f"the prior weights {listed}"


def _listed(labels: Sequence[str]) -> str:
    return listing([f'"{label}"' if " " in label else label for label in labels], most=_MOST_LISTED)
