"""One view of any results object, for the checks and the options to work on."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from statsmodels.base.wrapper import ResultsWrapper
from statsmodels.regression.linear_model import OLS

from ..errors import ModelError
from .adapters.adapter import Adapter
from .adapters.parameters import data_removed
from .adapters.sample import Sample
from .adapters.table import PENALISED, adapter_of
from .design import Design
from .flaws import Flaw
from .inputs import require_distinct

_FIT_A_MODEL = "Fit one, such as smf.ols('y ~ group', data).fit(), or pass Estimates(params, cov)"
_OF_COLUMNS = "spread", "moments", "constant", "levels"  # what a Design works out and keeps


@dataclass
class Fit:
    """All parameters of a fit, flat, with their design matrices and what the checks found."""

    given: Any  # the user's object; a wrapper has some attributes of its own
    results: Any  # unwrapped, so that reading it builds no pandas objects
    model: Any  # with the settings of this fit, which those of `results.model` may no longer be
    adapter: Adapter
    names: tuple[str, ...]
    params: np.ndarray
    cov: np.ndarray
    designs: list[Design]
    # The parameters that no hypothesis can use, with the reasons.
    refused: dict[str, str] = field(default_factory=dict)
    flaws: list[Flaw] = field(default_factory=list)
    # The fit without its redundant columns and absent rows, whose numbers the above then are.
    refit: Fit | None = None
    clean_rows: np.ndarray | None = None  # a mask of the rows in the refit, None if it has all
    inverse_information: np.ndarray | None = None  # where redundant columns ruined the fit's own
    finished: bool = False  # it had stalled, and the above are the numbers of another optimizer
    # What follows from the design's columns alone, which fits to other responses can share.
    of_columns: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def clean(self) -> Fit:
        """The refit, or this fit if it needed none."""
        return self.refit or self

    @property
    def clean_positions(self) -> np.ndarray:
        """Where the parameters of `clean` are in `names`."""
        return np.array(self.positions_of(self.clean.names))

    @cached_property
    def sample(self) -> Sample:
        """What the model counts, before any clustering of its errors."""
        return self.adapter.sample(self.results)

    @property
    def label(self) -> str:
        """The model's name."""
        return type(self.results if self.model is None else self.model).__name__

    @property
    def cov_type(self) -> str | None:
        """The covariance estimator's name."""
        return getattr(self.results, "cov_type", None)

    @property
    def has_fixed_scale(self) -> bool:
        """Whether the error variance was given, not estimated."""
        # A GLM or GEE keeps a number that it was given as an array, and an estimate as a float.
        given = hasattr(self.model, "scaletype") and isinstance(self.results.scale, np.ndarray)
        return given or self.cov_type in ("fixed scale", "fixed_scale")

    @property
    def model_based_cov(self) -> np.ndarray:
        """The covariance that the model implies, which a sandwich estimator replaces."""
        if self.cov_type in (None, "nonrobust", "fixed scale", "fixed_scale"):
            return self.cov
        if self.inverse_information is not None:
            return self.inverse_information
        if hasattr(self.results, "cov_naive"):
            return self.results.cov_naive
        normalized = getattr(self.results, "normalized_cov_params", None)
        if normalized is None or (self.least_squares and data_removed(self.results)):
            return self.cov
        return np.asarray(normalized) * self.results.scale

    @property
    def least_squares(self) -> bool:
        """Whether this is statsmodels' OLS, WLS or GLS."""
        return self.adapter.least_squares

    @property
    def correlated_rows(self) -> bool:
        """Whether least squares was told of correlations between the rows' errors."""
        return np.ndim(getattr(self.model, "sigma", 1)) == 2 or hasattr(self.model, "rho")

    @property
    def plain_ols(self) -> bool:
        """Whether this is OLS with the default covariance."""
        return isinstance(self.model, OLS) and self.cov_type == "nonrobust"

    @property
    def linear(self) -> bool:
        """Whether the coefficients are in the response's own units."""
        return self.least_squares or any(d.response is not None for d in self.designs)

    @property
    def units(self) -> np.ndarray:
        """The length of each parameter's column, 1 where it has none."""
        units = np.ones(len(self.names))
        for design in self.designs:
            units[design.positions] = design.units
        return units

    def learn_from(self, earlier: Fit) -> None:
        """Take over what is known of a sound fit's columns, if this one has the same."""
        if earlier.flaws or earlier.refit or earlier.adapter is not self.adapter:
            return
        if self.names != earlier.names or not len(self.designs) == len(earlier.designs) == 1:
            return
        ours, theirs = vars(self.designs[0]), vars(earlier.designs[0])
        if ours["z_scoring"] != theirs["z_scoring"]:
            return
        for part in "exog", "weights", "counts":
            if ours[part] is not theirs[part] and not np.array_equal(ours[part], theirs[part]):
                return
        ours |= {name: theirs[name] for name in _OF_COLUMNS if name in theirs}
        self.of_columns = earlier.of_columns

    def names_at(self, design: Design, columns: np.ndarray | slice) -> list[str]:
        """Name some columns of a design by their coefficients in its first equation."""
        return [self.names[position] for position in design.positions[0, columns]]

    def positions_of(self, names: Iterable[str]) -> list[int]:
        """Return the positions of some names, in the fit's order."""
        wanted = set(names)
        return [at for at, name in enumerate(self.names) if name in wanted] if wanted else []


def unchecked(given: Any, names: tuple[str, ...] | None = None) -> Fit:
    """View a results object, refusing those that hold no single set of estimates."""
    # A wrapper hands out the methods of the results inside it, bound to those.
    results = given.summary.__self__ if isinstance(given, ResultsWrapper) else given
    model = getattr(results, "model", None)
    adapter = adapter_of(results, model)
    if adapter.refusal:
        raise ModelError(adapter.refusal)
    if not hasattr(results, adapter.params):
        remedy = "Call its fit() first" if hasattr(given, "fit") else _FIT_A_MODEL
        raise ModelError(
            f"{type(given).__name__} is not a fitted model with params and a covariance. {remedy}."
        )
    if not np.size(getattr(results, adapter.params)):
        raise ModelError("The model has no coefficients to test. Give it a predictor or a lag.")
    if adapter.penalised(results):
        raise ModelError(PENALISED)
    own, params, cov = adapter.read(results)
    names = names or own
    require_distinct(names)
    designs = [] if data_removed(results) else adapter.layout(results, names)
    refused = adapter.untestable(results, names)
    if settings := adapter.settings(results):
        model = copy.copy(model)
        vars(model).update(settings)
    return Fit(given, results, model, adapter, names, params, cov, designs, refused)
