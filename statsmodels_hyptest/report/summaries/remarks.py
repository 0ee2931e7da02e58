"""A test in words: one finding for each hypothesis, and the notes that apply."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...errors import listing
from ...geometry import contains
from ...hypotheses import Hypothesis
from ...inference import Evidence, Reported
from ...inference.evaluation import never_found
from ..digits import MISSING, format_log, format_probability
from .cautions import caution_notes

DENSITY_MARK = "*"

_MOST_LISTED = 9
# A Bayes factor this close to 1 would be read out as "1.0 times as likely".
_EVEN = math.log(1.05)
# A hypothesis with a smaller posterior probability is all but excluded.
_EXCLUDED = math.log(0.001)
# Beyond this error a Bayes factor is read out as rough.
_ROUGH = 0.05
# Beyond this error, two errors either way span about a power of ten.
_VAGUE = 0.5
_EMPTY_COUNTS = {
    "fit": "no posterior draw satisfies it",
    "fit_complement": "every posterior draw satisfies it",
    "complexity": "no prior draw satisfies it",
    "complexity_complement": "every prior draw satisfies it",
}


def findings_of(evidence: Evidence) -> list[str]:
    """Return what each hypothesis's Bayes factor says, with a warning where it could mislead."""
    uncounted = evidence.uncounted
    findings = []
    for row, hypothesis in enumerate(evidence.hypotheses):
        label = hypothesis.label
        factor = evidence.reported["bf_complement"].at(row)
        if label in uncounted:
            sentences = [_no_count(uncounted[label])]
        elif why := never_found(evidence.masses[1], row):
            sentences = [why]
        elif hypothesis.has_equalities:
            sentences = [state_bayes_factor(factor, "under this hypothesis", "with no constraints")]
        else:
            sentences = [state_bayes_factor(factor, "if it is true", "if it is false")]

        fit = evidence.reported["fit"].at(row)
        probability = format_probability(*fit)
        is_favoured = favours(factor) and not hypothesis.has_equalities
        doubt = evidence.doubts.get(label) if len(hypothesis.constraints) > 1 else None
        against = doubt and (
            f"speak against {doubt.text}, which has posterior probability"
            f" {format_probability(*doubt[1:])}."
        )
        if is_favoured and fit.log < _EXCLUDED:
            if contains(hypothesis.pieces[0].region, evidence.estimates.params):
                lead = "The estimates agree with it, but the data are too few to bear it out"
            else:
                lead = "The data all but rule it out"
            sentences = [
                f"{lead}: its posterior probability is {probability}.",
                *([f"They {against}"] if against else []),
                "Its Bayes factor is above 1 because the prior made it less probable still.",
                *sentences,
            ]
        elif against:
            sentences.append(f"{'But they' if favours(factor) else 'The data'} {against}")
        elif is_favoured and fit.log < math.log(0.5):
            sentences.append(f"Its posterior probability is still only {probability}.")
        if label in evidence.as_ratios:
            sentences.append(_other_reading(hypothesis, evidence.as_ratios[label]))
        findings.append(f"{label}: {' '.join(sentences)}")
    return findings


def favours(factor: Reported) -> Any:
    """Tell whether Bayes factors are surely above 1."""
    return (factor.log > np.maximum(_EVEN, 2 * factor.error)) & (factor.side >= 0)


def _other_reading(hypothesis: Hypothesis, other: Evidence) -> str:
    scale = (other.estimates.scale or "").removeprefix("log ")
    (finding,) = findings_of(other)
    return (
        f"That reads {listing(hypothesis.compared_with_one)} as log {scale}, where 1 stands for a"
        f" ratio of {math.e:.3g}. If you mean the {scale} ratio, write {other.hypotheses[0].text},"
        f" which gives:{finding.removeprefix(f'{hypothesis.label}:')}"
    )


def state_bayes_factor(factor: Reported, one: str, other: str) -> str:
    """Put a Bayes factor into words; `one` and `other` are such as "under H1"."""
    log, error, side = float(factor.log), float(factor.error), int(factor.side)
    if not math.isfinite(log + error):
        return "The Bayes factor is unknown."
    if side and side * log < math.log(2):
        return f"The Bayes factor is {format_log(log, error, side)}, and may point either way."
    if abs(log) < _EVEN and error <= _ROUGH:
        return f"The data are about as likely {one} as {other}."
    if abs(log) < 2 * error:
        return "The Bayes factor is too imprecise to say which way it points."
    favored, against = (one, other) if log > 0 else (other, one)
    if side:
        least = format_log(abs(log), error, 1).lstrip(">")
        return f"The data are more than {least} times as likely {favored} as {against}."
    if error > _VAGUE:
        low, high = (format_log(abs(log) + z * error, error).lstrip("~") for z in (-2, 2))
        return f"The data are roughly {low} to {high} times as likely {favored} as {against}."
    printed = format_log(abs(log), error)
    times = printed.lstrip("~")
    if times == "1":
        return f"The data are a little more likely {favored} than {against}."
    roughly = "roughly " * bool(error > _ROUGH or printed != times)
    return f"The data are {roughly}{times} times as likely {favored} as {against}."


def notes_on(evidence: Evidence) -> list[str]:
    """Return the cautions that apply to a test, then the meaning of its columns."""
    notes = [
        _expansion_note(evidence),
        _accuracy_note(evidence),
        bound_note(evidence.reported.values()),
        *caution_notes(evidence.cautions),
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


def _expansion_note(evidence: Evidence) -> str:
    expansions = dict.fromkeys(each for h in evidence.hypotheses for each in h.expansions)
    return " ".join(
        f"{short} stands for {listing(members) if len(members) > 1 else members[0]}."
        for short, members in expansions
    )


def _no_count(quantities: Sequence[str]) -> str:
    causes = " and ".join(_EMPTY_COUNTS[quantity] for quantity in quantities)
    both = "fit" in quantities or "complexity" in quantities
    missing = "no Bayes factor" if both else "no Bayes factor against its complement"
    return f"The count gives {missing}, because {causes}."


def _count_note(evidence: Evidence) -> str | None:
    if not (labels := list(evidence.uncounted)):
        return None
    return (
        f"No draws were counted on one side of {_listed(labels)}. That shows only that a"
        f" probability is too small for {evidence.options.draws} draws, not that it is 0, so what"
        f' rests on it is unknown ({MISSING}). Leave out method="sampling", or raise draws.'
    )


def _accuracy_note(evidence: Evidence) -> str | None:
    """Keep the news of an `AccuracyWarning` with the numbers, where it changes their reading."""
    if evidence.options.method == "sampling":
        return None
    errors = np.max([(mass.error + mass.complement_error)[0] for mass in evidence.masses], axis=0)
    is_bounded = evidence.reported["bf_complement"].side != 0
    labels = [evidence.labels[row] for row in np.flatnonzero(~(errors <= _VAGUE) & ~is_bounded)]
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
