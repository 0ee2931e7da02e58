"""The coefficients of several fits as one set of estimates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from math import inf
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ..errors import ModelError, listed
from ..models import Estimates, Fit, Stratum, open_fit, read_estimates, require_distinct
from ..models.derivation import Derivation, Factor, GridCells
from ..models.estimates import VarianceLimits
from ..models.formula.factors import factors_of, shared_factors
from .balancing import Balancing, balancing_by_term, balancing_of
from .derived import derived_estimates
from .sandwich import dependent_cov
from .shared_rows import require_independent
from .standardize import standardized, standardizing_map

_LIMITS = VarianceLimits(
    "The fits repeat each other there, or have too few clusters for so many coefficients."
)


class _Member(NamedTuple):
    estimates: Estimates
    balancing: Balancing


def joint(fits: Mapping[Any, Any], *, independent: bool) -> Estimates:
    """Return the coefficients of several fits together, so that one hypothesis can compare them.

    Each fit keeps its own prior, and its own covariance unless the fits share rows and those
    contradict it; it then gets a robust one. A test has the fewest degrees of freedom among the
    fits that it uses.

    Parameters
    ----------
    fits : dict
        From a label to a fitted model. With ``independent=True`` a value may also be `Estimates`,
        such as those of `means`.
    independent : bool
        True for fits to separate samples. False for fits that share rows, which are then matched
        by their index; the covariance between the fits comes from their scores, summed by cluster
        if their errors are clustered.

    Returns
    -------
    Estimates
        The coefficient ``x`` of the fit with the label ``maths`` is named ``x[maths]``.

    Raises
    ------
    ModelError
        If a fit is unsound, if the rows contradict `independent`, or if fits share rows and one
        of them has no scores.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> import statsmodels.formula.api as smf
    >>> import statsmodels_hyptest as ht
    >>> data = sm.datasets.statecrime.load_pandas().data
    >>> fits = {y: smf.ols(f"{y} ~ poverty", data).fit() for y in ("murder", "violent")}
    >>> ht.joint(fits, independent=False).names
    ('Intercept[murder]', 'poverty[murder]', 'Intercept[violent]', 'poverty[violent]')
    """
    if not isinstance(fits, Mapping) or len(fits) < 2:
        raise TypeError("fits must be a dict of two or more fits, such as {'a': res1, 'b': res2}.")
    if not isinstance(independent, bool | np.bool_):
        raise TypeError(
            "independent must be True, for separate samples, or False, for fits that share rows."
        )
    labels = list(map(str, fits))
    sources = [_opened(label, given) for label, given in zip(labels, fits.values(), strict=True)]
    opened = {label: fit for label, (fit, _) in zip(labels, sources, strict=True) if fit}
    parameters, cov = [estimates for _, estimates in sources], None
    overruled: tuple[str, ...] = ()
    if independent:
        require_independent(opened)
    elif absent := [label for label in labels if label not in opened]:
        raise ModelError(
            f"The estimates {listed(absent)} have no rows to match, and no scores. Pass the fits "
            "themselves, or independent=True if the samples are separate."
        )
    else:
        cov, overruled = dependent_cov(opened, parameters)

    origin = Derivation(
        "estimates", labels=tuple(labels), independent=bool(independent), overruled=overruled
    )
    coded = [(each.names, _factors(fit, each)) for fit, each in sources]
    origin = origin._replace(factors=shared_factors(coded), scales=_scales(labels, parameters))
    whole = _joined(origin, [_member(*source) for source in sources], cov)
    with suppress(ModelError):  # A test with standardize=True then asks for the fit.
        members = [_standardized_member(*source) for source in sources]
        if cov is not None:
            matrix = block_diag(*map(standardizing_map, opened.values()))
            cov = matrix @ cov @ matrix.T
        whole = whole.replace(in_sds=_joined(origin, members, cov))
    if namesakes := _false_namesakes(labels, coded):
        in_sds = whole.in_sds and whole.in_sds.replace(
            refused={**namesakes, **whole.in_sds.refused}
        )
        whole = whole.replace(refused={**namesakes, **whole.refused}, in_sds=in_sds)
    return whole.select([at for at, name in enumerate(whole.names) if name not in whole.refused])


def _opened(label: str, given: Any) -> tuple[Fit | None, Estimates]:
    try:
        if estimates := derived_estimates(given):
            return None, estimates
        fit = open_fit(given)
        return fit, read_estimates(fit)
    except ModelError as error:
        raise ModelError(f"In the fit '{label}': {error}") from None


def _factors(fit: Fit | None, estimates: Estimates) -> tuple[Factor, ...]:
    if fit is not None:
        return factors_of(fit)
    return estimates.derivation.factors if estimates.derivation else ()


def _false_namesakes(
    labels: list[str], coded: list[tuple[tuple[str, ...], tuple[Factor, ...]]]
) -> dict[str, str]:
    """Refuse the coefficients whose one name stands for contrasts with different references."""
    references: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for label, (names, factors) in zip(labels, coded, strict=True):
        for factor, name in product(factors, names):
            if factor.reference is not None and f":{factor.name}[T." in f":{name}":
                references[name, factor.name][label] = factor.reference
    return {
        f"{name}[{label}]": (
            f"the fits take '{factor}' against different reference levels, "
            f"{listed(dict.fromkeys(own.values()))}. Give them the same, or join their means"
        )
        for (name, factor), own in references.items()
        if len(set(own.values())) > 1
        for label in own
    }


def _scales(labels: list[str], parts: list[Estimates]) -> tuple[tuple[str, str], ...]:
    """Return the scale of each fit that has one, unless all have the same."""
    if len({scale for part in parts for scale in part.scales}) == 1:
        return ()
    return tuple(
        (f"{end}[{label}]", scale)
        for label, part in zip(labels, parts, strict=True)
        for end, scale in (part.derivation and part.derivation.scales) or [("", part.scale)]
        if scale
    )


def _member(fit: Fit | None, estimates: Estimates) -> _Member:
    if fit is None:
        return _Member(estimates, balancing_of(estimates))
    each = np.arange(len(fit.names))[:, None].tolist()
    return _Member(estimates, balancing_by_term(fit, estimates, np.eye(len(each)), each))


def _standardized_member(fit: Fit | None, estimates: Estimates) -> _Member:
    if fit is None:
        if estimates.in_sds is None:
            raise ModelError("These estimates cannot be standardized.")
        return _member(None, estimates.in_sds)
    scaled, each = standardized(estimates, fit, True), np.arange(len(fit.names))[:, None].tolist()
    return _Member(scaled, balancing_by_term(fit, estimates, standardizing_map(fit), each, True))


def _joined(origin: Derivation, members: list[_Member], cov: np.ndarray | None) -> Estimates:
    """Put the members side by side. Without a covariance, they are independent."""
    labels, parts = origin.labels, [member.estimates for member in members]
    pairs = list(zip(labels, parts, strict=True))
    names = tuple(f"{name}[{label}]" for label, part in pairs for name in part.names)
    require_distinct(names)
    if cov is None:
        cov = block_diag(*(np.nan_to_num(part.cov, posinf=0, neginf=0) for part in parts))
    cov = (cov + cov.T) / 2
    strata, flaws, intercepts, start = [], [], [], 0
    for part in parts:
        own = slice(start, start + len(part.names))
        padding = (own.start, len(names) - own.stop), (0, 0)
        strata += [each._replace(loadings=np.pad(each.loadings, padding)) for each in _strata(part)]
        flaws += [each._replace(loadings=np.pad(each.loadings, padding)) for each in part.flaws]
        intercepts += [start + position for position in part.intercepts]
        start = own.stop

    sizes = {
        f"{group} in {label}": size
        for label, member in zip(labels, members, strict=True)
        for group, size in member.balancing.sizes.items()
    }
    balancing = Balancing(block_diag(*(member.balancing.matrix for member in members)), sizes)
    smallest = min(parts, key=lambda part: (part.df_resid or inf, part.nobs or inf))
    return Estimates._assemble(
        names=names,
        params=np.concatenate([part.params for part in parts]),
        cov=cov,
        nobs=smallest.nobs,
        df_resid=smallest.df_resid,
        k=smallest.k,
        unit=smallest.unit,
        strata=tuple(strata),
        flaws=tuple(flaws),
        groups=balancing.groups(cov),
        prior_stretch=_prior_stretch(pairs),
        refused={f"{n}[{label}]": why for label, part in pairs for n, why in part.refused.items()},
        intercepts=tuple(intercepts),
        limits=_LIMITS,
        model=_distinct(part.model for part in parts),
        response=_distinct(part.response for part in parts),
        cov_type=_distinct(
            "HC1" if label in origin.overruled else part.cov_type for label, part in pairs
        ),
        scale=None if origin.scales else parts[0].scales[0],
        standardized=all(part.standardized for part in parts),
        scaling=_distinct(part.scaling for part in parts),
        cells=_cells(labels, parts),
        derivation=origin,
    )


def _strata(part: Estimates) -> tuple[Stratum, ...]:
    return part.strata or (Stratum(np.eye(len(part.names)), part.nobs, part.df_resid, part.unit),)


def _prior_stretch(pairs: list[tuple[str, Estimates]]) -> np.ndarray | None:
    """Return the sample size that sets each coefficient's prior in its own fit."""
    unknown = [label for label, part in pairs if not (part.df_resid or part.nobs)]
    if len(unknown) == len(pairs):
        return None
    if unknown:
        raise ModelError(
            f"The estimates {listed(unknown)} have no sample size, so their prior cannot be set "
            "beside the others'. Give them nobs."
        )
    return np.concatenate([_own_stretch(part) for _, part in pairs])


def _own_stretch(part: Estimates) -> np.ndarray:
    if part.prior_stretch is not None:
        return part.prior_stretch
    return np.where(np.isfinite(part.dfs), part.dfs, part.nobs or inf)


def _cells(labels: tuple[str, ...], parts: list[Estimates]) -> GridCells | None:
    """Make the fit one more factor of means or slopes that have the same cells."""
    cells = [part.cells for part in parts if part.cells]
    if len(cells) < len(parts) or len({each.factors for each in cells}) > 1:
        return None
    codes = [np.c_[each.codes, np.full(len(each.codes), at)] for at, each in enumerate(cells)]
    return GridCells((*cells[0].factors, Factor("fit", labels, True)), np.vstack(codes))


def _distinct(texts: Iterable[str | None]) -> str | None:
    return ", ".join(dict.fromkeys(filter(None, texts))) or None
