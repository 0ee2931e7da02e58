"""The table of priors. No other package asks which of them was chosen."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple


class PriorKind(NamedTuple):
    """How a prior departs from the adjusted fractional one."""

    is_normal: bool = False  # the posterior too, whatever the fit's own tests use
    is_diffuse: bool = False
    on_estimates: bool = False  # centred there, and not on the boundary
    counts_constraints: bool = False  # holds one observation for each, and not the least possible
    ignores: Mapping[str, str] = MappingProxyType({})  # options without effect, and why


PRIORS = {
    "adjusted": PriorKind(),
    "fractional": PriorKind(
        on_estimates=True, ignores={"prior_center": "that prior is centred on the estimates"}
    ),
    "bain": PriorKind(is_normal=True, counts_constraints=True),
    "diffuse": PriorKind(
        is_normal=True,
        is_diffuse=True,
        ignores={
            "prior_center": "an infinitely wide prior has no centre",
            **dict.fromkeys(
                ["fraction", "groups", "nobs"], "that prior holds no share of the data"
            ),
        },
    ),
}
