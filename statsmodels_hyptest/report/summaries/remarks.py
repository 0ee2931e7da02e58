"""A test in words: one finding for each hypothesis, and which row leads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import listing
from ...geometry import contains
from ...hypotheses import Hypothesis
from ...inference import Evidence, LogValue, Reported
from ...inference.bounds import sided
from ...inference.evaluation import never_found
from ..digits import format_log, format_probability

# A Bayes factor this close to 1 would be read out as "1.0 times as likely".
_EVEN = math.log(1.05)
# A hypothesis with a smaller posterior probability is all but excluded.
EXCLUDED = math.log(0.001)
# Beyond this error a Bayes factor is read out as rough.
_ROUGH = 0.05
# Beyond this error, two errors either way span about a power of ten.
VAGUE = 0.5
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
            verdict = _no_count(uncounted[label])
        elif why := never_found(evidence.masses[1], row):
            verdict = why
        elif hypothesis.has_equalities:
            verdict = state_bayes_factor(factor, "under this hypothesis", "with no constraints")
        else:
            verdict = state_bayes_factor(factor, "if it is true", "if it is false")
        sentences = _qualified(verdict, evidence, row)
        if label in evidence.as_ratios:
            sentences.append(_other_reading(hypothesis, evidence.as_ratios[label]))
        findings.append(f"{label}: {' '.join(sentences)}")
    return findings


def _qualified(verdict: str, evidence: Evidence, row: int) -> list[str]:
    """Return the verdict, with whatever speaks against the hypothesis or one of its constraints."""
    hypothesis = evidence.hypotheses[row]
    factor, fit = evidence.reported["bf_complement"].at(row), evidence.reported["fit"].at(row)
    probability = format_probability(*fit)
    is_favoured = favours(factor) and not hypothesis.has_equalities
    doubt = evidence.doubts.get(hypothesis.label) if len(hypothesis.constraints) > 1 else None
    against = doubt and (
        f"speak against {doubt.text}, which has posterior probability"
        f" {format_probability(*doubt[1:])}."
    )
    if is_favoured and fit.log < EXCLUDED:
        if contains(hypothesis.pieces[0].region, evidence.estimates.params):
            lead = "The estimates agree with it, but the data are too few to bear it out"
        else:
            lead = "The data all but rule it out"
        return [
            f"{lead}: its posterior probability is {probability}.",
            *([f"They {against}"] if against else []),
            "Its Bayes factor is above 1 because the prior made it less probable still.",
            verdict,
        ]
    if against:
        return [verdict, f"{'But they' if favours(factor) else 'The data'} {against}"]
    if is_favoured and fit.log < math.log(0.5):
        return [verdict, f"Its posterior probability is still only {probability}."]
    return [verdict]


def leader_of(evidence: Evidence) -> list[str]:
    """Set the two most probable rows against each other, if several hypotheses are listed."""
    shares, factors = evidence.reported["pmp"], evidence.reported["bf_unconstrained"]
    if len(evidence.hypotheses) < 2 or not np.isfinite(shares.error).all():
        return []
    first, second = np.argsort(-evidence.figures["pmp"].log, kind="stable")[:2]
    one, other = factors.at(first), factors.at(second)
    ratio = LogValue(one.log - other.log, one.error + other.error)
    estimated = evidence.figures["bf_unconstrained"].log
    guess = ratio._replace(log=estimated[first] - estimated[second])
    best, rival = evidence.labels[first], evidence.labels[second]
    factor = sided(ratio, [one.side, -other.side], guess)
    return [
        f"The most probable row is {best} (pmp {format_probability(*shares.at(first))}), then"
        f" {rival}. {state_bayes_factor(factor, f'under {best}', f'under {rival}')}"
    ]


def favours(factor: Reported) -> Any:
    """Tell whether Bayes factors are surely above 1."""
    return (factor.log > np.maximum(_EVEN, 2 * factor.error)) & (factor.side >= 0)


def _other_reading(hypothesis: Hypothesis, other: Evidence) -> str:
    (finding,) = findings_of(other)
    advice = ratio_advice(hypothesis.compared_with_one, other.estimates.scale or "", other.texts[0])
    return advice + finding.removeprefix(f"{hypothesis.label}:")


def ratio_advice(names: Sequence[str], scale: str, text: str) -> str:
    """Say that `names` are logs, and offer `text`, which compares the ratios instead."""
    return (
        f"That reads {listing(names)} as {scale}, where 1 stands for a ratio of {math.e:.3g}. If"
        f" you mean the {scale.removeprefix('log ')} ratio, write {text}, which gives:"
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
    if error > VAGUE:
        low, high = (format_log(abs(log) + z * error, error).lstrip("~") for z in (-2, 2))
        return f"The data are roughly {low} to {high} times as likely {favored} as {against}."
    printed = format_log(abs(log), error)
    times = printed.lstrip("~")
    if times == "1":
        return f"The data are a little more likely {favored} than {against}."
    roughly = "roughly " if error > _ROUGH or printed != times else ""
    return f"The data are {roughly}{times} times as likely {favored} as {against}."


def _no_count(quantities: Sequence[str]) -> str:
    causes = " and ".join(_EMPTY_COUNTS[quantity] for quantity in quantities)
    both = "fit" in quantities or "complexity" in quantities
    missing = "no Bayes factor" if both else "no Bayes factor against its complement"
    return f"The count gives {missing}, because {causes}."
