"""Fits in which one name stands for different contrasts, because their factors' levels differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import listed
from ...hypotheses import Hypothesis
from ...inference import Rows, Source
from ...models.formula import Formula, Term, Variable, formulas_of


class Coding(NamedTuple):
    """What the tested coefficients take a factor's levels against."""

    factor: str
    base: tuple[str, ...]  # the reference level, or all levels if the contrasts have none
    levels: tuple[str, ...]


def factors_of(source: Source) -> tuple[Variable, ...]:
    """Return the categorical variables of a fit, with their levels."""
    if source.fit is None or not any("[" in name for name in source.fit.names):
        return ()
    formulas = (each for each in formulas_of(source.fit) if each.has_data)
    return tuple(v for formula in formulas for v in formula.variables if v.levels)


def codings_of(source: Source, rows: Rows) -> tuple[Coding, ...]:
    """Return the codings on which the meaning of the hypotheses depends."""
    assert source.fit is not None
    place = {name: at for at, name in enumerate(source.fit.names)}
    own = np.array([place[name] for name in source.estimates.names])
    spanned = np.vstack(source.directions(rows))
    directions = np.zeros((len(spanned), len(place)))
    directions[:, own] = spanned
    uses = [({*h.coefficients()} - {*h.only_sized}, _zeros(h)) for h in rows.hypotheses]
    compared = {at for used, _ in uses for at in used}

    def is_omnibus(term: Term) -> bool:
        """Tell whether each hypothesis that uses a term sets all of it to 0."""
        whole = set(np.flatnonzero(np.isin(own, term.positions)).tolist())
        is_whole = len(whole) == np.size(term.positions)
        return is_whole and all(whole <= zeros for used, zeros in uses if whole & used)

    found = (
        Coding(factor.name, (base,) if (base := formula.reference(factor)) else labels, labels)
        for formula in formulas_of(source.fit)
        for term in formula.terms_at(own[sorted(compared)].tolist())
        for factor in _contrasted(formula, term, directions[:, term.positions], is_omnibus(term))
        if (labels := factor.labels)
    )
    return tuple(dict.fromkeys(found))


def _zeros(hypothesis: Hypothesis) -> set[int]:
    """Return the coefficients that a hypothesis sets to 0."""
    fixed = (
        {form.linear[0][0] for form in piece.equalities if not (form.linear[1:] or form.constant)}
        for piece in hypothesis.pieces
    )
    return set.intersection(*fixed)


def _contrasted(
    formula: Formula, term: Term, directions: np.ndarray, is_omnibus: bool
) -> Iterator[Variable]:
    """Give the factors whose base a term's coefficients are taken against, or hold at."""
    # Differences between the levels of a main effect are the same from any reference level.
    is_free = len(term.variables) == 1 and np.abs(directions.sum(axis=-1)).max() < 1e-9
    for wider in (each for each in formula.terms if {*term.variables} <= {*each.variables}):
        for block in formula.blocks(wider):
            for factor, coding in block.items():
                is_own = factor in term.variables
                if len(factor.labels) > coding.shape[1] and (wider is term or not is_own):
                    is_same = is_omnibus or (is_free and formula.reference(factor))
                    yield from [factor] * (not (is_own and is_same))


def odd_ones(codings: Sequence[tuple[Coding, ...]], sizes: Sequence[int]) -> list[str | None]:
    """For sets of so many fits, give the reason that one cannot stand beside the others."""
    counts: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    levels: defaultdict[tuple[str, tuple[str, ...]], set[str]] = defaultdict(set)
    for each, size in zip(codings, sizes, strict=True):
        for coding in each:
            counts[coding.factor][coding.base] += size
            levels[coding.factor, coding.base].update(coding.levels)

    def usual(factor: str) -> tuple[str, ...]:
        """A fit that lacks another's base fell back on its own. Otherwise numbers decide."""
        bases = counts[factor]
        wanted = {level for base in bases for level in base}
        return max(bases, key=lambda base: (len(wanted & levels[factor, base]), bases[base]))

    meant = {factor: usual(factor) for factor in counts}
    odd = (next((c for c in each if c.base != meant[c.factor]), None) for each in codings)
    return [coding and _reason(coding, meant[coding.factor]) for coding in odd]


def _reason(coding: Coding, meant: tuple[str, ...]) -> str:
    lacking = [level for level in meant if level not in coding.levels]
    cause = f"It has no rows of {listed(lacking)}. " if lacking else ""
    return (
        f"{cause}Its coefficients take '{coding.factor}' against {listed(coding.base)}, and those "
        f"of other fits against {listed(meant)}, so the same names mean other contrasts. Give all "
        "fits a reference level that they have, or tabulate their means."
    )
