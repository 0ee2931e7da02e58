"""Linear mixed models."""

from typing import Any

from .adapter import Adapter, after, linear
from .sample import Sample
from .strata import strata_of

VARIANCE = "it is a variance component, bounded and stored in other units; test the fixed effects"


def _sample(res: Any) -> Sample:
    strata = strata_of(res.model)
    return Sample(strata[-1].nobs, strata[-1].unit, strata=strata)


MIXED = Adapter(
    layout=linear,
    sample=_sample,
    untestable=after(lambda model: model.k_fe, VARIANCE),
    penalised=lambda res: not hasattr(res, "hist") or res.model.fe_pen is not None,
)
