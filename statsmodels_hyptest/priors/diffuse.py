"""Regions as an infinitely wide prior sees them: with every constant gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..errors import HypothesisError
from ..geometry import Curve, Piece, has_constant, is_empty, leaves
from ..geometry.curves import degree
from ..geometry.regions import Form, Region, complement, forms
from ..hypotheses import Hypothesis

# Random directions that look for a cone on which a form is zero.
_PROBES = 512


def diffuse_pieces(
    hypotheses: Sequence[Hypothesis], rows: Sequence[tuple[Piece, ...]]
) -> list[tuple[Piece, ...]]:
    """Return the rows' regions without constants, refusing those that have no such limit."""
    remedy = "Use the default prior."
    limits: list[Region] = []
    for hypothesis in hypotheses:
        name = f"{hypothesis.label} ({hypothesis.text})"
        if hypothesis.has_equalities:
            raise HypothesisError(
                f'prior="diffuse" cannot test {name}: an infinitely wide prior gives an equality'
                f" no density. {remedy}"
            )
        limits.append(_limit_of(hypothesis.pieces[0].region, name, remedy))
    for (piece,) in rows[len(hypotheses) :]:
        name = "Hc, which lies between the hypotheses"
        limits.append(_limit_of(piece.region, name, f"{remedy[:-1]}, or alternative=None."))
    return [(Piece((), region),) for region in limits]


def _limit_of(region: Region, name: str, remedy: str) -> Region:
    """Return `region` without its constants; refuse it if any part is then empty or everything."""
    if any(isinstance(leaf, Curve) and degree(leaf) is None for leaf in leaves(region)):
        raise HypothesisError(
            f'prior="diffuse" cannot test {name}: its curved boundary changes shape as the prior'
            f" widens. {remedy}"
        )
    every = forms(region)
    if not any(map(has_constant, every)):
        return region
    count = 1 + max(max(form.coefficients()) for form in every)
    probes = np.random.default_rng(0).standard_normal((count, _PROBES))

    def checked(part: Region) -> Region:
        if isinstance(part, Curve):
            return part
        if isinstance(part, Form):
            limit: Region = _without_constants(part)
        else:
            limit = type(part)(tuple(map(checked, part.parts)))
        if _vanishes_somewhere(limit, probes) or is_empty(limit) or is_empty(complement(limit)):
            raise HypothesisError(
                f'prior="diffuse" cannot test {name}: it rests on an interval, and an infinitely'
                f" wide prior gives an interval no probability. {remedy}"
            )
        return limit

    return checked(region)


def _without_constants(form: Form) -> Form:
    weights: defaultdict[Form, float] = defaultdict(float)
    for inner, weight in form.absolute:
        weights[_without_constants(inner)] += weight
    kept = [(inner, weight) for inner, weight in weights.items() if weight and inner != Form()]
    return Form(form.linear, tuple(sorted(kept)))


def _vanishes_somewhere(limit: Region, probes: np.ndarray) -> bool:
    """Tell whether this is a form that is zero on a whole cone, where constants set its sign."""
    if not isinstance(limit, Form):
        return False
    sizes = np.abs(limit.evaluate(probes))
    return bool(sizes.min() <= 1e-12 * sizes.max())
