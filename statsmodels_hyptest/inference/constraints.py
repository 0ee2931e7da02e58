"""Single constraints: how probable each is, and which one the data speak against."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Expression, is_empty
from ..geometry.regions import AllOf, AnyOf, Form, Region, complement, conjuncts, renumbered
from ..hypotheses import Constraint, Hypothesis
from ..probability import Distribution, has_curves, integrate
from ..probability.distribution import affine_rows
from .bounds import FLOOR, floored
from .factors import LogValue

# The data speak against a constraint when the odds against it are three to one or more.
DOUBTFUL = 0.25

# Constraints integrated at once, which keeps memory flat.
_BATCH = 1000
# Doubtful constraints for which a proof is tried that the hypothesis needs them.
_MOST_PROOFS = 20
_POSITIVE = Form(((0, 1.0),))


class Doubt(NamedTuple):
    """A constraint that a hypothesis needs and the data speak against."""

    text: str
    log_probability: float
    error: float
    side: int = 0  # -1 if the probability is only an upper bound


def constraint_probabilities(
    constraints: Sequence[Constraint],
    posterior: Distribution,
    rtol: float,
    rng: np.random.Generator,
) -> LogValue:
    """Return each constraint's probability under a single posterior; NaN for an equality.

    Constraints that differ only in their coefficients' names are integrated as one batch,
    and so are all linear ones.
    """
    shapes: defaultdict[Region | None, list[int]] = defaultdict(list)
    for position, constraint in enumerate(constraints):
        if not constraint.is_equality:
            shapes[_shape(constraint)].append(position)

    log, error = np.full((2, len(constraints)), np.nan)
    for shape, positions in shapes.items():
        # A hypothesis may hold a constraint that says nothing, as in 0 < abs(a) < 1.
        if shape is not None and (is_empty(shape) or is_empty(complement(shape))):
            log[positions], error[positions] = -np.inf if is_empty(shape) else 0.0, 0.0
            continue
        for start in range(0, len(positions), _BATCH):
            batch = positions[start : start + _BATCH]
            project = _values if shape is None else _marginals
            distribution = project([constraints[position].form for position in batch], posterior)
            mass = integrate(shape or _POSITIVE, distribution, rtol=rtol, rng=rng, complement=False)
            log[batch], error[batch] = mass.log, mass.error
    return LogValue(log, error)


def reported_constraint(
    hypothesis: Hypothesis, probabilities: LogValue, position: int
) -> tuple[float, float, int]:
    """Return the log probability of one constraint, its error and its side, as printed."""
    floor = FLOOR if has_curves(hypothesis.constraints[position].region) else -np.inf
    log, error, side = floored(probabilities.log[position], probabilities.error[position], floor)
    return float(log), float(error), int(side)


def find_doubt(hypothesis: Hypothesis, probabilities: LogValue) -> Doubt | None:
    """Return the least probable of the constraints that the hypothesis needs, if it is doubtful."""
    doubtful = np.flatnonzero(
        (probabilities.log < np.log(DOUBTFUL)) & (probabilities.error < np.inf)
    )
    if not doubtful.size:
        return None
    conditions = {part for piece in hypothesis.pieces for part in conjuncts(piece.region)}
    has_choices = any(isinstance(part, AnyOf) for part in conditions)
    for rank, position in enumerate(doubtful[np.argsort(probabilities.log[doubtful])]):
        text, form = hypothesis.constraints[position].text, hypothesis.constraints[position].region
        # Under "or" a false constraint need not matter. Equalities rewrite the forms of a
        # region, so that with them only the absence of "or" shows that one is needed.
        if (
            form in conditions
            or (hypothesis.has_equalities and not has_choices)
            or (rank < _MOST_PROOFS and _implies(hypothesis, form))
        ):
            return Doubt(text, *reported_constraint(hypothesis, probabilities, position))
    return None


def _implies(hypothesis: Hypothesis, form: Region) -> bool:
    return all(is_empty(AllOf((piece.region, complement(form)))) for piece in hypothesis.pieces)


def _shape(constraint: Constraint) -> Region | None:
    """Return the region with its coefficients numbered from 0; None for a linear constraint."""
    if isinstance(constraint.form, Form) and not constraint.form.absolute:
        return None
    used = sorted(constraint.form.coefficients())
    return renumbered(constraint.region, {index: place for place, index in enumerate(used)})


def _marginals(forms: Sequence[Expression], posterior: Distribution) -> Distribution:
    """Return, for forms of one shape, the distributions of the coefficients that each uses."""
    used = np.array([sorted(form.coefficients()) for form in forms])
    loc, scale, df = posterior
    return Distribution(loc[0][used], scale[0][used[:, :, None], used[:, None, :]], df)


def _values(forms: Sequence[Any], posterior: Distribution) -> Distribution:
    """Return the distributions of the values of linear forms."""
    rows = affine_rows(forms, posterior.loc.shape[1])
    rows, constants = rows[:, :-1], rows[:, -1]
    used = rows.any(axis=0)
    rows = rows[:, used]
    loc = rows @ posterior.loc[0, used] + constants
    variance = np.einsum("mk,mk->m", rows @ posterior.scale[0][np.ix_(used, used)], rows)
    return Distribution(loc[:, None], variance[:, None, None], posterior.df)
