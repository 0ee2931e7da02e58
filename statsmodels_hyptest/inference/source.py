"""What a call is made on: a fit or `Estimates`, read as the options say."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry import Region
from ..hypotheses import (
    Hypotheses,
    Hypothesis,
    Vocabulary,
    compile_hypotheses,
    resolve_name,
    resolve_names,
)
from ..models import (
    Estimates,
    Fit,
    Groups,
    mapped_loadings,
    open_fit,
    read_estimates,
    require_testable,
    without_refused,
)
from ..options import Options
from ..priors.cells import categorical_variables, given_cells
from ..priors.groups import balanced, groups_of
from ..priors.prior import has_scale, is_even_under_any_scale
from ..probability import span
from ..quantities.derived import derived_estimates
from ..quantities.standardize import standardized
from .rows import Rows
from .vocabulary import is_log, vocabulary_of

# A result keeps this many coefficients for plots. Of a wider fit it keeps only those it uses.
MOST_KEPT = 100
_NOT_KEPT = "the result of so wide a fit keeps only the coefficients that its hypotheses use"


class Source(NamedTuple):
    """The coefficients that a call can use.

    Attributes
    ----------
    estimates : Estimates
    options : Options
        Those of the call, fit to be kept: they refer to no data, and name coefficients as printed.
    fit : Fit or None
        What `estimates` were read from. No result may keep it.
    parameters : Estimates or None
        All of its parameters, as they were read.
    """

    estimates: Estimates
    options: Options
    fit: Fit | None = None
    parameters: Estimates | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        """What hypotheses can use beyond the names."""
        return vocabulary_of(self.estimates, self.fit)

    def compile(self, hypotheses: Hypotheses) -> tuple[Hypothesis, ...]:
        """Compile text against the coefficients' names."""
        return compile_hypotheses(hypotheses, *self._known())

    def as_ratios(self, hypotheses: Iterable[Hypothesis]) -> tuple[Hypothesis, ...]:
        """Return the other reading of the hypotheses that may take logs for ratios."""
        found: list[Hypothesis] = []
        for each in hypotheses:
            if each.as_ratios and any(map(is_log, self.estimates.scales)):
                with suppress(ValueError):  # What cannot be read as ratios was not meant so.
                    found += self.compile({each.label: each.as_ratios})
        return tuple(found)

    def position(self, name: object) -> int:
        """Return the position of a coefficient, spelled as in a hypothesis."""
        return resolve_name(name, *self._known())

    def positions(self, params: str | Iterable[str]) -> list[int]:
        """Return the distinct positions of the coefficients that an argument `params` names."""
        names = [params] if isinstance(params, str) or not isinstance(params, Iterable) else params
        groups = [resolve_names(name, *self._known()) for name in names]
        if found := list(dict.fromkeys(position for group in groups for position in group)):
            return found
        raise ValueError("params is empty. Name a coefficient, or leave params out for all.")

    def _known(self) -> tuple[tuple[str, ...], Mapping[str, str], Vocabulary]:
        return self.estimates.names, self.estimates.refused, self.vocabulary

    def narrowed(self, hypotheses: tuple[Hypothesis, ...]) -> tuple[Source, tuple[Hypothesis, ...]]:
        """Return this and the hypotheses without the unused coefficients of a wide fit."""
        names = self.estimates.names
        if len(names) <= MOST_KEPT:
            return self, hypotheses
        used = sorted({position for each in hypotheses for position in each.coefficients()})
        estimates = self.estimates.select(used)
        left_out = dict.fromkeys(set(names).difference(estimates.names), _NOT_KEPT)
        estimates = estimates.replace(refused={**left_out, **estimates.refused})
        moved = {old: new for new, old in enumerate(used)}
        return self._replace(estimates=estimates), tuple(h.renumbered(moved) for h in hypotheses)

    def estimates_for(self, rows: Rows, directions: list[np.ndarray] | None = None) -> Estimates:
        """Return the estimates as the rows are tested on them, or refuse to test those."""
        directions = directions or self.directions(rows)
        if (origin := self.estimates.derivation) and origin.scales:
            scale = _scale_tested(self.estimates, rows.hypotheses)
            return self.estimates_along(directions).replace(scale=scale)
        is_wide = self.parameters is not None and len(self.parameters.names) > MOST_KEPT
        if is_wide and is_even_under_any_scale(rows, self.options):
            # Balancing so many columns takes as long as the fit, and would change nothing.
            return self._replace(fit=None).estimates_along(directions)
        sized = {at for each in rows.hypotheses for at in each.only_sized}
        for each in rows.hypotheses if sized else ():
            sized -= set(each.coefficients()).difference(each.only_sized)
        return self.estimates_along(directions, sized)

    def directions(self, rows: Rows) -> list[np.ndarray]:
        """Return, for each row that needs an integral, the directions that it uses."""
        hypotheses = rows.hypotheses
        # A comparison whose sides can tie is no single form, and shows only in the regions.
        used: list[list[Region]] = [
            [*(c.form for c in h.constraints), *(piece.region for piece in h.pieces)]
            for h in hypotheses
        ]
        # Only a joint complement needs the hypotheses' directions to vary independently.
        if rows.mirrored is None and "Hc" in rows.labels[len(hypotheses) :]:
            pairs = zip(hypotheses, used, strict=True)
            used.append([part for h, parts in pairs if not h.has_equalities for part in parts])
        return [span(parts, len(self.estimates.names)) for parts in used if parts]

    def estimates_along(self, directions: list[np.ndarray], sized: Iterable[int] = ()) -> Estimates:
        """Return the estimates for sets of directions of shape (any, names), each tested alone.

        The coefficients at the positions `sized` enter only through a size, and bring no groups.
        """
        for each in directions:
            require_testable(self.estimates, each)
        used = np.concatenate(directions)
        estimates = self._in_fewest_observations(used)
        if estimates.derivation and _has_idle_groups(estimates, used):
            return estimates.replace(groups=None)
        compared = set(used.nonzero()[1].tolist()).difference(sized)
        as_z_scores = self.compares_z_scores(directions)
        if not self._finds_groups or not (groups := self._groups(sorted(compared), as_z_scores)):
            return estimates
        try:
            for each in directions:
                require_testable(estimates.replace(cov=groups.cov, flaws=()), each)
        except ModelError:  # An indefinite sandwich can be sound in these directions only.
            return estimates
        return estimates.replace(groups=groups)

    def compares_z_scores(self, directions: list[np.ndarray]) -> bool:
        """Such comparisons keep the thesis's prior. Alone, a coefficient is only rescaled."""
        several = (each.any(axis=0).sum() > 1 for each in directions)
        return bool(self.options.standardize) and any(several)

    def alike(self, positions: Iterable[int]) -> list[list[int]]:
        """Split coefficients into sets that, each tested alone, have one sample size and prior."""
        sets: dict[tuple, list[int]] = {}
        for position in positions:
            key: tuple = tuple(each.loadings[position].any() for each in self.estimates.strata)
            if self.fit and self._finds_groups:
                at = self.fit.names.index(self.estimates.names[position])
                key += tuple(sorted(categorical_variables(self.fit, [at])))
            sets.setdefault(key, []).append(position)
        return list(sets.values())

    @property
    def _finds_groups(self) -> bool:
        options = self.options
        return options.groups is None and options.standardize != "delta" and has_scale(options)

    def _groups(self, compared: list[int], as_z_scores: bool) -> Groups | None:
        """Find the groups that some coefficients compare, and map them as `estimates` were."""
        if self.fit is None or self.parameters is None:
            return None
        names, how = self.estimates.names, self.options.standardize
        positions = [self.fit.names.index(names[at]) for at in compared]
        groups = groups_of(self.fit, self.parameters, positions, as_z_scores)
        if groups is None:
            return None
        whole = self.parameters.replace(groups=groups)
        whole = standardized(whole, self.fit, how) if how else whole
        position = {name: at for at, name in enumerate(whole.names)}
        return whole.select([position[name] for name in names]).groups

    def _in_fewest_observations(self, directions: np.ndarray) -> Estimates:
        """Take the sample size of the smallest stratum that the directions touch."""
        estimates = self.estimates
        touched = [s for s in estimates.strata if mapped_loadings(directions, s.loadings).any()]
        if not touched:
            return estimates
        _, nobs, df, unit = min(touched, key=lambda s: (s.df_resid or math.inf, s.nobs or math.inf))
        k = round(nobs - df) if nobs and df else estimates.k
        return estimates.replace(nobs=self.options.nobs or nobs, df_resid=df, unit=unit, k=k)


def _scale_tested(estimates: Estimates, hypotheses: tuple[Hypothesis, ...]) -> str | None:
    """Return the one scale of the coefficients used, or else that of the ratios among them."""
    own = estimates.scales
    scales = dict.fromkeys(own[at] for each in hypotheses for at in each.coefficients())
    if len(scales) > 1 and any(each.as_ratios or "exp(" in each.text for each in hypotheses):
        return " or ".join(scale for scale in scales if scale and is_log(scale)) or None
    return next(iter(scales)) if len(scales) == 1 else None


def _has_idle_groups(estimates: Estimates, used: np.ndarray) -> bool:
    """Derived estimates hold the groups of all their quantities, not only of those used."""
    if estimates.groups is None or not np.ptp(estimates.groups.sizes):
        return False
    return np.allclose(used @ estimates.groups.cov @ used.T, used @ estimates.cov @ used.T, atol=0)


def read_source(given: Any, options: Options, earlier: Fit | None = None) -> Source:
    """Read a fit or `Estimates`, refusing a broken fit and options that cannot apply to it."""
    standardize, groups, fit, parameters = options.standardize, options.groups, None, None
    are_given = groups is not None and groups is not False
    given = derived_estimates(given) or given
    if isinstance(given, Estimates):
        if standardize is True and given.in_sds is not None:
            given = given.in_sds
        if are_given or standardize not in (False, given.standardized):
            raise ModelError(
                f"{'groups' if are_given else 'standardize'} needs the data, which "
                "Estimates do not hold. Pass the fitted model, or leave the option out."
            )
        estimates = given.replace(groups=None) if groups is False else given
    else:
        fit = open_fit(given, earlier)
        estimates = parameters = read_estimates(fit)
        if are_given:
            estimates = estimates.replace(groups=balanced(fit, estimates, given_cells(fit, groups)))
        if standardize:
            estimates = standardized(estimates, fit, standardize)
    if options.nobs is not None:
        estimates = estimates.replace(nobs=options.nobs)
    if are_given and not isinstance(groups, str):
        options = options._replace(groups=True)
    source = Source(without_refused(estimates), options, fit, parameters)
    if isinstance(centre := options.prior_center, Mapping):
        names = source.estimates.names
        spelled = {names[source.position(name)]: value for name, value in centre.items()}
        if len(spelled) < len(centre):
            raise ValueError("prior_center names one coefficient twice. Give each one value.")
        source = source._replace(options=options._replace(prior_center=spelled))
    return source
