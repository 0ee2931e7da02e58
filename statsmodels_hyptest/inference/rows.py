"""The rows of a test: the hypotheses, their alternative and their prior weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..errors import suggestion
from ..geometry import Budget, Expression, Region, forms, has_constant, is_empty, leaves
from ..geometry.regions import EVERYTHING, AllOf, Piece, complement, joined
from ..hypotheses import Hypothesis
from ..hypotheses.solve.facets import boundary_of
from ..hypotheses.solve.simplify import simplified
from ..options import Options
from ..priors.prior import RowPriors, prior_pieces

# About a tenth of a second; past it, all the hypotheses' boundaries count as those of Hc.
_BOUNDARY_STEPS = 100_000
_ALTERNATIVES = {"complement": "Hc", "unconstrained": "Hu"}
_TEXTS = {"Hc": "none of the above", "Hu": "no constraints"}


class Rows(NamedTuple):
    """What is compared, apart from any data.

    Attributes
    ----------
    hypotheses : tuple of Hypothesis
    labels : tuple of str
        The hypotheses' labels, then the alternative's if it has a row.
    posterior_pieces, prior_pieces : tuple of tuple of Piece
        What to integrate for each row. They differ only under the diffuse prior.
    mirrored : int or None
        The hypothesis of which ``Hc`` is the plain complement. ``Hc`` then needs no
        integral, and has no entry in `posterior_pieces` and `prior_pieces`.
    weights : tuple of float
        The prior model probability of each row.
    complement_boundary : tuple of Form or Curve
        What bounds an ``Hc`` that needs an integral.
    """

    hypotheses: tuple[Hypothesis, ...]
    labels: tuple[str, ...]
    posterior_pieces: tuple[tuple[Piece, ...], ...]
    prior_pieces: tuple[tuple[Piece, ...], ...]
    mirrored: int | None
    weights: tuple[float, ...]
    complement_boundary: tuple[Expression, ...] = ()


def rows_of(hypotheses: tuple[Hypothesis, ...], options: Options) -> Rows:
    """Add the alternative and the weights to compiled hypotheses."""
    labels = [hypothesis.label for hypothesis in hypotheses]
    rows = [hypothesis.pieces for hypothesis in hypotheses]
    alternative = _ALTERNATIVES.get(options.alternative or "")
    # Equalities take up no room, so they leave the complement as it is.
    solid = [i for i, hypothesis in enumerate(hypotheses) if not hypothesis.has_equalities]
    mirrored = dropped = None
    boundary: tuple[Expression, ...] = ()
    if alternative == "Hc" and len(solid) == 1:
        mirrored = solid[0]
    elif alternative == "Hc" and solid:
        rest = joined(AllOf, [complement(rows[i][0].region) for i in solid])
        if is_empty(rest):
            alternative, dropped = None, alternative
        else:
            rows.append((Piece((), rest),))
            boundary = _boundary(rest)
    elif alternative:
        rows.append((Piece((), EVERYTHING),))

    if alternative:
        labels.append(alternative)
    weights = row_weights(options.prior_weights, labels, dropped)
    limits = prior_pieces(hypotheses, rows, options)
    return Rows(hypotheses, tuple(labels), tuple(rows), limits, mirrored, weights, boundary)


def _boundary(region: Region) -> tuple[Expression, ...]:
    """Leave out where hypotheses only meet each other, unless all meet at the origin."""
    if not any(map(has_constant, forms(region))):
        return tuple(leaves(region))
    budget = Budget(_BOUNDARY_STEPS)
    return tuple(boundary_of(simplified(region, budget, budget), budget))


def row_texts(rows: Rows) -> tuple[str, ...]:
    """Return the text of each row."""
    extra = [_TEXTS[label] for label in rows.labels[len(rows.hypotheses) :]]
    return (*(hypothesis.text for hypothesis in rows.hypotheses), *extra)


def positions_used(rows: Rows) -> list[int]:
    """Return the positions of the coefficients that the hypotheses use, rising."""
    return sorted({at for each in rows.hypotheses for at in each.coefficients()})


def scale_dependent(rows: Rows, prior: RowPriors) -> tuple[str, ...]:
    """Return the rows that the prior's scale affects, without ``Hc`` where others explain that."""
    labels = tuple(compress(rows.labels, prior.scale_matters))
    if any(each.label in labels and not each.has_equalities for each in rows.hypotheses):
        return tuple(label for label in labels if label != "Hc")
    return labels


def row_weights(
    given: Sequence[float] | Mapping[str, float] | None,
    labels: Sequence[str],
    dropped: str | None = None,
) -> tuple[float, ...]:
    """Return prior model probabilities. The row `dropped` proved empty: its weight is optional."""
    if given is None:
        return (1 / len(labels),) * len(labels)
    rows = f"The rows are {', '.join(labels)}."
    if isinstance(given, Mapping):
        for label in given:
            if label not in labels and label != dropped:
                hint = suggestion(label, labels)
                raise ValueError(f"prior_weights names {label!r}, which is no row.{hint} {rows}")
        if missing := [label for label in labels if label not in given]:
            raise ValueError(f"prior_weights needs a weight for {', '.join(missing)} too. {rows}")
        given = [given[label] for label in labels]
    elif len(given) not in (len(labels), len(labels) + bool(dropped)):
        raise ValueError(
            f"prior_weights needs one weight a row: {len(labels)}, not {len(given)}. {rows}"
        )
    weights = np.array(given[: len(labels)])
    if not weights.any():
        raise ValueError(f"prior_weights must be positive for at least one row. {rows}")
    return tuple((weights / weights.sum()).tolist())
