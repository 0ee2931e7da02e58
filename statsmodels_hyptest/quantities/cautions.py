"""Where a test of coefficients may not ask what its author means."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..geometry import Form
from ..hypotheses import Hypothesis
from ..models import Estimates, Fit
from ..models.formula import Formula, Term, Variable, formulas_of
from ..models.formula.expressions import operands, powers
from .z_scores import z_scores

# Predictors have unlike units when one's standard deviation is this many times another's.
UNLIKE_UNITS = 2.0
_PRODUCT = re.compile(r"[:*]|square|pow")


class Condition(NamedTuple):
    """Where a variable that interacts with a coefficient's own is held."""

    variable: str
    kind: str  # "level", "zero", "mean", "average" (over its levels) or "contrasts" (all 0)
    level: str | None = None


class Cautions(NamedTuple):
    """What the summary of a test should point out.

    Attributes
    ----------
    unlike_units : pair of (name, SD), or None
        Two compared slopes whose variables' SDs differ much, the narrower first.
    conditional : tuple of (name, conditions)
        The coefficients that are part of an interaction or a polynomial, and where each holds.
    partial : tuple of str
        Marginal effects that hold other terms of the same variable fixed.
    """

    unlike_units: tuple[tuple[str, float], tuple[str, float]] | None = None
    conditional: tuple[tuple[str, tuple[Condition, ...]], ...] = ()
    partial: tuple[str, ...] = ()


def cautions_for(fit: Fit | None, estimates: Estimates, tested: Sequence[Hypothesis]) -> Cautions:
    """Return the cautions for hypotheses on `estimates`, which are coefficients of `fit` if any."""
    if fit is None:
        partial = estimates.derivation.partial if estimates.derivation else ()
        names = {estimates.names[at] for each in tested if partial for at in each.coefficients()}
        return Cautions(partial=tuple(name for name in partial if name in names))
    # A size depends neither on units nor on where other variables are held.
    forms = [
        (constraint.form, used)
        for each in tested
        for constraint in each.constraints
        if (used := frozenset(constraint.form.coefficients())).isdisjoint(each.only_sized)
    ]
    compared = dict.fromkeys(used for form, used in forms if isinstance(form, Form))
    combined = dict.fromkeys(used for _, used in forms)
    return Cautions(_unlike_units(fit, estimates, compared), _conditional(fit, estimates, combined))


def _unlike_units(
    fit: Fit, estimates: Estimates, compared: Iterable[frozenset[int]]
) -> tuple[tuple[str, float], tuple[str, float]] | None:
    if estimates.predictor_sd is None:
        return None
    sd, found, largest = estimates.predictor_sd.tolist(), None, UNLIKE_UNITS
    for used in compared:
        slopes = sorted((sd[at], estimates.names[at]) for at in used if sd[at] > 0)
        if len(slopes) < len(used) or not used or slopes[-1][0] <= largest * slopes[0][0]:
            continue
        if _are_distinct_measurements(fit, [name for _, name in slopes]):
            (low, narrow), (high, wide) = slopes[0], slopes[-1]
            found, largest = ((narrow, low), (wide, high)), high / low
    return found


def _are_distinct_measurements(fit: Fit, names: list[str]) -> bool:
    """Tell whether each coefficient is the slope of a numeric variable of its own."""
    read: list[str] = []
    for name in names:
        formula, term = _term_of(fit, name)
        if len(term.variables) != 1:
            return False
        (variable,) = term.variables
        if variable.levels or variable.width > 1 or formula.categories(variable):
            return False
        read += operands(variable.name) if formula.written else [variable.name]
    return len(set(read)) == len(read)


def _term_of(fit: Fit, name: str) -> tuple[Formula, Term]:
    at = [fit.names.index(name)]
    return next((formula, term) for formula in formulas_of(fit) for term in formula.terms_at(at))


def _conditional(
    fit: Fit, estimates: Estimates, combined: Iterable[frozenset[int]]
) -> tuple[tuple[str, tuple[Condition, ...]], ...]:
    if not _PRODUCT.search("".join(fit.names)):
        return ()
    position = {name: at for at, name in enumerate(fit.names)}
    found: dict[int, tuple[Condition, ...]] = {}
    for formula in (each for each in formulas_of(fit) if each.written):
        factors = {term: _factors(term) for term in formula.terms}
        for used in combined:
            own = {position[estimates.names[at]] for at in used}
            terms = formula.terms_at(own)
            for term in (each for each in terms if each.variables):
                wider = {t: f - factors[term] for t, f in factors.items() if f > factors[term]}
                # Who adds an interaction's coefficients has chosen the level already.
                if wider and not any(each in wider for each in terms):
                    conditions = _conditions(formula, wider, bool(estimates.standardized))
                    found |= dict.fromkeys(own.intersection(term.positions.flat), conditions)
    return tuple((fit.names[at], found[at]) for at in sorted(found))


def _factors(term: Term) -> Counter[Variable | str]:
    """Count a term's categorical variables, and the powers of its numeric ones."""
    factors: Counter[Variable | str] = Counter()
    for variable in term.variables:
        factors.update([variable] if variable.levels else Counter(powers(variable.name)).elements())
    return factors


def _conditions(
    formula: Formula, wider: dict[Term, Counter[Variable | str]], standardized: bool
) -> tuple[Condition, ...]:
    """Say where the factors that wider terms add to a term are held."""
    z = z_scores(formula) if standardized else None
    uncentred = z.held_at_zero.union(z.uncentred) if z else ()
    return tuple(
        _level(formula, factor, list(wider))
        if isinstance(factor, Variable)
        else Condition(factor, "mean" if standardized and factor not in uncentred else "zero")
        for factor in dict.fromkeys(factor for added in wider.values() for factor in added)
    )


def _level(formula: Formula, variable: Variable, wider: list[Term]) -> Condition:
    name = variable.column or variable.name
    if (reference := formula.reference(variable)) is not None:
        return Condition(name, "level", reference)
    coding = next(b[variable] for term in wider for b in formula.blocks(term) if variable in b)
    return Condition(name, "average" if abs(coding.sum(axis=0)).max() < 1e-9 else "contrasts")
