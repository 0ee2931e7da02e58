"""Linear mixed models."""

from .adapter import Adapter, after, linear

VARIANCE = "it is a variance component, bounded and stored in other units; test the fixed effects"


MIXED = Adapter(
    layout=linear,
    untestable=after(lambda model: model.k_fe, VARIANCE),
    penalised=lambda res: not hasattr(res, "hist") or res.model.fe_pen is not None,
)
