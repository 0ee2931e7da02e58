"""Where a test of coefficients may not ask what its author means."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..hypotheses import Hypothesis
from ..models import Estimates, Fit
from ..models.formula import Formula, Term, Variable, formulas_of
from ..models.formula.expressions import powers
from .z_scores import z_scores

# Predictors have unlike units when one's standard deviation is this many times another's.
UNLIKE_UNITS = 2.0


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
        The coefficients that are part of an interaction, and where each holds.
    """

    unlike_units: tuple[tuple[str, float], tuple[str, float]] | None = None
    conditional: tuple[tuple[str, tuple[Condition, ...]], ...] = ()


def cautions_for(fit: Fit | None, estimates: Estimates, tested: Sequence[Hypothesis]) -> Cautions:
    """Return the cautions for hypotheses on `estimates`, which are coefficients of `fit`."""
    if fit is None:
        return Cautions()
    compared = {frozenset(c.form.coefficients()) for each in tested for c in each.constraints}
    return Cautions(_unlike_units(fit, estimates, compared), _conditional(fit, estimates, compared))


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
        read += formula.inputs(variable)
    return len(set(read)) == len(read)


def _term_of(fit: Fit, name: str) -> tuple[Formula, Term]:
    at = [fit.names.index(name)]
    return next((formula, term) for formula in formulas_of(fit) for term in formula.terms_at(at))


def _conditional(
    fit: Fit, estimates: Estimates, compared: Iterable[frozenset[int]]
) -> tuple[tuple[str, tuple[Condition, ...]], ...]:
    if ":" not in "".join(fit.names):
        return ()
    position = {name: at for at, name in enumerate(fit.names)}
    found: dict[int, tuple[Condition, ...]] = {}
    for formula in (each for each in formulas_of(fit) if each.written):
        for used in compared:
            own = {position[estimates.names[at]] for at in used}
            terms = formula.terms_at(own)
            for term in terms:
                # Who adds an interaction's coefficients has chosen the level already.
                wider = [t for t in formula.terms if set(t.variables) > set(term.variables)]
                if term.variables and wider and not any(each in terms for each in wider):
                    conditions = _conditions(formula, term, wider, bool(estimates.standardized))
                    found |= dict.fromkeys(own.intersection(term.positions.flat), conditions)
    return tuple((fit.names[at], found[at]) for at in sorted(found))


def _conditions(formula: Formula, term: Term, wider: list[Term], z: bool) -> tuple[Condition, ...]:
    uncentred = z_scores(formula).uncentred if z else ()
    conditions = []
    for variable in dict.fromkeys(v for t in wider for v in t.variables if v not in term.variables):
        if variable.levels:
            conditions.append(_level(formula, variable, wider))
        else:
            conditions += [
                Condition(name, "mean" if z and name not in uncentred else "zero")
                for name in powers(variable.name)
            ]
    return tuple(dict.fromkeys(conditions))


def _level(formula: Formula, variable: Variable, wider: list[Term]) -> Condition:
    name = variable.column or variable.name
    if (reference := formula.reference(variable)) is not None:
        return Condition(name, "level", reference)
    coding = next(b[variable] for term in wider for b in formula.blocks(term) if variable in b)
    return Condition(name, "average" if abs(coding.sum(axis=0)).max() < 1e-9 else "contrasts")
