"""Estimates with their covariance: all that a test needs to know of a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..errors import ModelError
from .derivation import Derivation, GridCells
from .inputs import positive_number, read_cov, read_params, read_standard_errors
from .subspaces import mapped_loadings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..api import OrderTestResults
    from ..report import Summary

LinearMap = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class VarianceLimits:
    """Why a covariance may be singular, and the rank that it cannot exceed."""

    explanation: str
    rank: float = inf


class Groups(NamedTuple):
    """What a prior to which groups give equal shares needs of the data."""

    labels: tuple[str, ...]
    sizes: np.ndarray
    cov: np.ndarray  # of the estimates, had the groups been of one size
    # Least squares: the error variance with groups weighted equally, over the fit's own.
    variance_ratio: float = 1.0


class Stratum(NamedTuple):
    """Directions that have a sample size of their own, as between the groups of a mixed model."""

    loadings: np.ndarray  # (coefficients, any): a direction d is in it if d @ loadings is not 0
    nobs: float | None
    df_resid: float | None
    unit: str


TYPED_IN = VarianceLimits("If cov was rounded, give it with more digits.")


class Estimates:
    """Estimates and their covariance, from any program. They cannot be changed.

    Parameters
    ----------
    params : Series, dict or array_like
        The estimates. Without labels they take those of `cov`, or else x1, x2, ...
    cov : DataFrame or array_like, optional
        Their covariance matrix, or the variances (squared standard errors) of independent
        estimates. Labels may come in any order.
    nobs : float, optional
        The sample size, which sets the prior's scale. Pure orders do not need it.
    df_resid : float, optional
        With it the posterior is t with these degrees of freedom, without it normal.
    se : Series, dict or array_like, optional
        The standard errors of independent estimates, in place of `cov`.

    Attributes
    ----------
    names : tuple of str
        The coefficients that a hypothesis can use.
    params, cov : ndarray
        Their estimates and covariance, in the order of `names`.
    nobs, df_resid : float or None
        As above.
    k : int
        The number of coefficients that the model estimated.
    model, response, cov_type : str or None
        Labels for a summary.
    refused : dict
        The model's other parameters, each with the reason that it cannot be tested.
    intercepts : tuple of int
        Positions in `names` that belong to no predictor.
    predictor_sd : ndarray or None
        The standard deviation of each coefficient's column, NaN where it has none.
    standardized : bool or "delta"
        How the estimates were standardized.
    scaling : str or None
        The same in words, for a summary.
    groups : Groups or None
        What a prior with equal shares for groups needs of the data.

    Raises
    ------
    ModelError
        If labels or shapes do not match, or `cov` is not a covariance.

    Examples
    --------
    >>> Estimates({"b1": 1, "b2": 2}, se=[1, 2]).names
    ('b1', 'b2')
    """

    names: tuple[str, ...]
    params: np.ndarray
    cov: np.ndarray
    nobs: float | None
    df_resid: float | None
    k: int
    model: str = "Estimates"
    response: str | None = None
    cov_type: str | None = None
    refused: Mapping[str, str] = MappingProxyType({})
    intercepts: tuple[int, ...] = ()
    predictor_sd: np.ndarray | None = None
    standardized: bool | Literal["delta"] = False
    scaling: str | None = None
    groups: Groups | None = None
    limits: VarianceLimits = TYPED_IN
    unit: str = "observations"  # what nobs counts
    scale: str | None = None  # such as "log odds", where it is not the response's
    strata: tuple[Stratum, ...] = ()
    flaws: tuple[Any, ...] = ()  # what the fit got wrong, each in the directions of its `loadings`
    prior_stretch: np.ndarray | None = None  # the sample size of each coefficient's own fit
    cells: GridCells | None = None
    derivation: Derivation | None = None
    # The same quantities standardized, where they were derived from a fit that is no longer held.
    in_sds: "Estimates | None" = None

    bayes_order_test: ClassVar[Callable[..., "OrderTestResults"]]  # set with statsmodels' own

    def __init__(
        self,
        params: Any,
        cov: Any = None,
        nobs: float | None = None,
        df_resid: float | None = None,
        *,
        se: Any = None,
    ) -> None:
        if (cov is None) == (se is None):
            raise ModelError(
                "Give either cov, the covariance of the estimates, or se, their standard errors "
                "if they are independent."
            )
        names, values = read_params(params, se if cov is None else cov)
        is_normal = df_resid is None or (isinstance(df_resid, float) and df_resid == inf)
        self._freeze(
            names=names,
            params=values,
            cov=read_standard_errors(se, names) if cov is None else read_cov(cov, names),
            nobs=None if nobs is None else positive_number(nobs, "nobs"),
            df_resid=None if is_normal else positive_number(df_resid, "df_resid"),
            k=len(names),
            intercepts=named_intercepts(names),
        )

    @classmethod
    def _assemble(cls, **attributes: Any) -> Self:
        """Build from attributes that are valid already, and arrays that no one else holds."""
        estimates = cls.__new__(cls)
        estimates._freeze(**attributes)
        return estimates

    def _freeze(self, **attributes: Any) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Estimates cannot be changed. Make new ones with another {name}.")

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _repr_latex_(self) -> str:
        return self.summary().as_latex()

    # The modules that these three methods call build on this one, so they are imported late.
    def summary(self, alpha: float = 0.05) -> "Summary":
        """Return the estimates as a table, with intervals of level ``1 - alpha``.

        It prints as text, and has ``as_html()``, ``as_latex()`` and ``as_csv()``.
        """
        from ..report.summaries.estimates import summarize_estimates

        return summarize_estimates(self, alpha)

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the estimates with their standard errors and intervals of level ``1 - alpha``.

        Returns
        -------
        DataFrame
            Indexed by name, with the columns ``coef``, ``std err``, ``Conf. Int. Low`` and
            ``Conf. Int. Upp.``. A quantity that the fit does not determine is NaN.
        """
        from . import is_testable

        if not isinstance(alpha, float | np.floating) or not 0 < alpha < 1:
            raise ValueError(f"alpha must be between 0 and 1, such as 0.05, not {alpha!r}.")
        known = is_testable(self)
        coef, se = np.where(known, [self.params, np.sqrt(np.abs(self.cov.diagonal()))], np.nan)
        margin = -stdtrit(self.dfs, alpha / 2) * se
        columns = {"Conf. Int. Low": coef - margin, "Conf. Int. Upp.": coef + margin}
        return pd.DataFrame({"coef": coef, "std err": se, **columns}, index=list(self.names))

    def plot(self, ax: "Axes | None" = None, *, alpha: float = 0.05) -> "Figure":
        """Draw the estimates with intervals of level ``1 - alpha``; this needs matplotlib.

        Means and slopes are drawn by the levels of their first variable, with a line for each
        level of the others. `ax` is where to draw; the default is a new figure, which is returned.
        """
        from ..report.plots.intervals import plot_intervals

        return plot_intervals(self, ax, alpha)

    @property
    def dfs(self) -> np.ndarray:
        """Each estimate's own degrees of freedom, which are infinite for a normal posterior."""
        dfs = np.full(len(self.names), self.df_resid or inf)
        for stratum in sorted(self.strata, key=lambda each: -(each.df_resid or inf)):
            dfs[stratum.loadings.any(axis=1)] = stratum.df_resid or inf
        return dfs

    @property
    def scales(self) -> list[str | None]:
        """Each estimate's own scale, None where it is the response's."""
        if not self.derivation or not (several := self.derivation.scales):
            return [self.scale] * len(self.names)
        return [next((s for end, s in several if name.endswith(end)), None) for name in self.names]

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other attributes, taking ownership of the arrays given."""
        return self._assemble(**vars(self) | changes)

    def select(self, positions: Sequence[int] | np.ndarray) -> Self:
        """Return the estimates at some positions of `names`, in that order."""
        at = np.asarray(positions, dtype=int)
        names = tuple([self.names[position] for position in at.tolist()])
        return self._mapped(
            lambda matrix: matrix[at],
            lambda loadings: loadings[at],
            names=names,
            cells=self.cells and self.cells._replace(codes=self.cells.codes[at]),
            in_sds=self.in_sds and self.in_sds.select(at),
            intercepts=tuple(new for new, old in enumerate(at) if old in self.intercepts),
            predictor_sd=None if self.predictor_sd is None else self.predictor_sd[at],
            prior_stretch=None if self.prior_stretch is None else self.prior_stretch[at],
        )

    def transform(self, matrix: np.ndarray, names: Sequence[str], shift: Any = 0.0) -> Self:
        """Return the estimates of ``matrix @ params + shift``, under new names.

        A quantity that rests on a refused parameter is refused for the same reason.
        """
        refused = {
            names[resting]: self.refused[name]
            for position, name in enumerate(self.names)
            if name in self.refused
            for resting in np.flatnonzero(matrix[:, position]).tolist()
        }
        stretch = self.prior_stretch
        if stretch is not None:  # that of the smallest fit on which each quantity rests
            stretch = np.where(matrix != 0, stretch, stretch.max()).min(axis=1)
        # A refused parameter's variance may be NaN, which even a weight of zero would spread.
        mapped = self._mapped(
            lambda values: matrix @ np.nan_to_num(values, posinf=0, neginf=0),
            lambda loadings: mapped_loadings(matrix, loadings),
            names=tuple(names),
            refused=refused,
            intercepts=(),
            predictor_sd=None,
            prior_stretch=stretch,
            cells=None,
            in_sds=None,
        )
        return mapped.replace(params=mapped.params + shift)

    def _mapped(self, apply: LinearMap, to_loadings: LinearMap, **changes: Any) -> Self:
        """Apply one linear map to every array that has a row for each coefficient."""

        def on_both_sides(cov: np.ndarray) -> np.ndarray:
            mapped = apply(apply(cov).T)
            return (mapped + mapped.T) / 2

        groups = self.groups and self.groups._replace(cov=on_both_sides(self.groups.cov))
        return self.replace(
            params=apply(self.params),
            cov=on_both_sides(self.cov),
            groups=groups,
            strata=tuple(s._replace(loadings=to_loadings(s.loadings)) for s in self.strata),
            flaws=tuple(s._replace(loadings=to_loadings(s.loadings)) for s in self.flaws),
            **changes,
        )


def named_intercepts(names: tuple[str, ...]) -> tuple[int, ...]:
    """Find the intercepts by the names that statsmodels, linearmodels and R give them."""
    return tuple(
        position
        for position, name in enumerate(names)
        if name in ("Intercept", "const", "intercept", "(Intercept)")
        or name.startswith(("Intercept[", "const[", "intercept.", "I(y>"))
    )
