"""What is ranked: a fit's predictors, each with coordinates whose norm is its size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...errors import ModelError, listed
from ...hypotheses.build import quantities
from ...inference import Source
from ...models import Estimates, Fit, is_testable
from ...models.formula import formulas_of
from ...models.formula.effects import effects_of
from ...quantities.z_scores import z_scores

# Beyond this many, a ranking takes minutes.
MOST_COEFFICIENTS = 200


class Predictor(NamedTuple):
    """Coefficients, by their positions in some estimates, that are ranked as one."""

    label: str
    positions: tuple[int, ...]
    terms: tuple[str, ...] = ()  # whose size it is; none if it is simply one coefficient


def has_predictors(fit: Fit) -> bool:
    """Tell whether a fit has a design with more in it than an intercept or the means of cells."""
    return not all(design.levels.all() for design in fit.designs)


def standardizes(fit: Fit) -> bool:
    """Tell whether a ranking standardizes by default, or refuse to let units decide it."""
    endog, exog = (getattr(fit.model, name, None) for name in ("endog", "exog"))
    # The lags of one series have no units.
    is_one_series = exog is None and endog is not None and np.size(endog) == len(endog)
    if not fit.designs and not is_one_series:
        cause = "does not hold its data" if endog is None else "has no design that can be read"
        raise ModelError(
            f"rank needs the predictors' standard deviations, and this fit {cause}."
            " Z-score the predictors before fitting, and pass standardize=False."
        )
    return has_predictors(fit)


def chosen_predictors(
    source: Source, params: Any, absolute: bool
) -> tuple[list[Predictor], tuple[str, ...]]:
    """Return the predictors that `params` names, or all that can be tested, and those left out."""
    estimates, fit = source.estimates, source.fit
    if isinstance(params, Mapping):
        chosen = [_named_set(source, str(label), names) for label, names in params.items()]
    elif fit is not None and estimates.standardized and has_predictors(fit):
        unknown = [why for each in formulas_of(fit) for why in z_scores(each).unknown.values()]
        if unknown and params is None:
            raise ModelError(f"{unknown[0]} Or name the other predictors in params.")
        every = list(_predictors_of(fit, estimates))
        chosen = every if params is None else _among(every, source, params)
    else:
        at = _slopes(estimates) if params is None else source.positions(params)
        chosen = [_coefficient(estimates, position) for position in at]
    sound = _testable(source, chosen) if params is None else chosen
    left_out: tuple[str, ...] = ()
    if len(sound) > 1:  # With fewer, keep all: refusing an unsound one then names the cause.
        chosen, left_out = sound, tuple(each.label for each in chosen if each not in sound)
    _require_rankable(chosen, estimates, absolute)
    if not absolute and not isinstance(params, Mapping):
        # The sign of a factor with two levels is that of one level against the other.
        chosen = [each._replace(label=estimates.names[each.positions[0]]) for each in chosen]
    return chosen, left_out


def in_coordinates(
    source: Source, predictors: list[Predictor], absolute: bool
) -> tuple[Estimates, list[Predictor]]:
    """Return the estimates of the predictors' coordinates, and the predictors among those."""
    blocks = [_coordinates(source, each) for each in predictors]
    if empty := [p.label for p, block in zip(predictors, blocks, strict=True) if not len(block)]:
        raise ModelError(
            f"{listed(empty)} adds nothing to the linear predictor on the fitted rows, so it"
            " has no rank. Name the other predictors in params."
        )
    matrix = np.vstack(blocks)
    directions = matrix if absolute else matrix[1:] - matrix[0]
    has_terms = any(each.terms for each in predictors)
    if has_terms:  # Sizes bring no groups to the prior.
        source = source._replace(parameters=None)
    estimates = source.estimates_along([directions])
    if has_terms:
        if source.options.prior_center:
            raise ValueError(
                "prior_center does not apply to a ranking by size, as of a factor or an"
                " interaction: no other centre than 0 is the same in every coding. Leave it out."
            )
        names = [
            label if len(block) == 1 else f"{label} #{axis}"
            for (label, *_), block in zip(predictors, blocks, strict=True)
            for axis in range(1, len(block) + 1)
        ]
        estimates = estimates.transform(matrix, names)
    else:
        estimates = estimates.select([each.positions[0] for each in predictors])
    places = np.split(np.arange(len(matrix)), np.cumsum([len(block) for block in blocks[:-1]]))
    pairs = zip(predictors, places, strict=True)
    return estimates, [each._replace(positions=tuple(at.tolist())) for each, at in pairs]


def _testable(source: Source, predictors: list[Predictor]) -> list[Predictor]:
    """Return the predictors whose coordinates the fit determines."""
    estimates = source.estimates
    alone = is_testable(estimates)

    def has_size(predictor: Predictor) -> bool:
        """A factor with an unused level has one, although that level has no coefficient."""
        matrix = _coordinates(source, predictor)
        sized = estimates.transform(matrix, list(map(str, range(len(matrix)))))
        return len(matrix) > 0 and bool(is_testable(sized).all())

    if alone.all():
        return predictors
    return [p for p in predictors if (has_size(p) if p.terms else alone[p.positions[0]])]


def _coefficient(estimates: Estimates, position: int) -> Predictor:
    return Predictor(estimates.names[position], (position,))


def _slopes(estimates: Estimates) -> list[int]:
    found = [i for i in range(len(estimates.names)) if i not in estimates.intercepts]
    sd = estimates.predictor_sd
    # Cell means have no SD either. They are ranked where the model has nothing else.
    return [i for i in found if sd is not None and sd[i] > 0] or found


def _predictors_of(fit: Fit, estimates: Estimates) -> Iterator[Predictor]:
    """Yield, for each equation, the terms with the same sources as one."""
    place = {name: position for position, name in enumerate(estimates.names)}
    for formula in formulas_of(fit):
        design, predictors = formula.design, effects_of(formula)
        uses = Counter(name for sources in predictors for name in sources)
        scales = z_scores(formula).matrix.diagonal()
        is_z_score = np.isclose(scales, design.sd, atol=0, rtol=1e-9)
        for places in design.positions:
            for sources, terms in predictors.items():
                columns = [column for term in terms for column in term.columns]
                names = [fit.names[at] for at in places[columns]]
                if not (positions := tuple(place[name] for name in names if name in place)):
                    continue
                if len(names) == 1 and not formula.written and design.levels[columns[0]]:
                    continue  # Nothing says which columns of this intercept are one factor.
                is_alone = len(names) == 1 and all(uses[name] == 1 for name in sources)
                if is_alone and is_z_score[columns[0]]:
                    yield _coefficient(estimates, positions[0])
                    continue
                suffix = names[0][names[0].rindex("[") :] if len(design.positions) > 1 else ""
                label = terms[0].name if len(terms) == 1 else ":".join(terms[0].sources)
                yield Predictor(label + suffix, positions, tuple(t.name + suffix for t in terms))


def _among(every: list[Predictor], source: Source, params: Any) -> list[Predictor]:
    """Return whole predictors, except the single coefficients of one that is named in part."""
    by_label = {each.label: each for each in every}
    owner = {position: each for each in every for position in each.positions}
    entries = [params] if isinstance(params, str) or not isinstance(params, Iterable) else params
    named = []
    for entry in entries:
        whole = by_label.get(str(entry).strip())
        if whole and str(entry) not in source.estimates.names:
            named.append(list(whole.positions))
        else:
            named.append(source.positions([entry]))
    in_part = {
        each
        for positions in named
        for each in filter(None, map(owner.get, positions))
        if not set(each.positions) <= set(positions)
        # The linear term of a polynomial has the name of the whole.
        and [each.label] != [source.estimates.names[at] for at in positions]
    }
    chosen = (
        owner[at]
        if at in owner and owner[at] not in in_part
        else _coefficient(source.estimates, at)
        for positions in named
        for at in positions
    )
    return list(dict.fromkeys(chosen))


def _named_set(source: Source, label: str, names: Any) -> Predictor:
    if source.fit is None or not source.estimates.standardized:
        raise ValueError(
            "A dict in params ranks sets of coefficients by their size, which needs the fit's"
            " design and standardize. Pass a list of names."
        )
    positions = source.vocabulary.with_powers(source.positions(names))
    spelled = quantities(source.estimates.names, absolute=False)
    return Predictor(label, tuple(positions), tuple(spelled[at][1] for at in positions))


def _require_rankable(chosen: list[Predictor], estimates: Estimates, absolute: bool) -> None:
    uses = Counter(position for each in chosen for position in each.positions)
    if len(chosen) < 2 or len(uses) > MOST_COEFFICIENTS:
        is_one_factor = len(chosen) == 1 and len(uses) > 1
        hint = ' To rank the levels of a factor g, pass ht.means(res, "g") with absolute=False.'
        raise ValueError(
            f"rank compares from 2 to {MOST_COEFFICIENTS} predictors, with at most"
            f" {MOST_COEFFICIENTS} coefficients in all, not {len(chosen)} with {len(uses):,}. Name"
            f" them in params.{hint if is_one_factor else ''}"
        )
    if twice := [estimates.names[position] for position, count in uses.items() if count > 1]:
        raise ValueError(f"params has {listed(twice)} in two sets. Put each in one.")
    if not absolute and (wide := [each.label for each in chosen if len(each.positions) > 1]):
        raise ValueError(
            f"absolute=False needs a sign, and {listed(wide)} has several coefficients. Name the"
            " others in params, or pass standardize=False to rank the raw coefficients."
        )


def _coordinates(source: Source, predictor: Predictor) -> np.ndarray:
    """Return a matrix of shape (coordinates, estimates)."""
    first = predictor.positions[0]
    if not predictor.terms:
        return np.eye(1, len(source.estimates.names), first)
    contribution = source.vocabulary.contribution
    assert contribution is not None
    matrix = contribution(predictor.positions)
    if len(matrix) != 1:  # With the first axis through the estimates, it alone is nearly the size.
        axes, length = np.linalg.qr((matrix @ source.estimates.params)[:, None], "complete")
        return axes.T @ (-matrix if length.sum() < 0 else matrix)
    return -matrix if matrix[0, first] < 0 else matrix
