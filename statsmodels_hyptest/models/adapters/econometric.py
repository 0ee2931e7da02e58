"""The panel and instrumental-variable models of linearmodels."""

from typing import Any

import numpy as np

from ..design import Design
from .adapter import Adapter, Names, class_names, consecutive


def panel(res: Any, names: Names) -> list[Design]:
    """The panel models of linearmodels."""
    model = res.model
    effects = getattr(res, "included_effects", None)
    absorbs_means = bool(effects) or "FirstDifferenceOLS" in class_names(model)
    frame = model.exog.dataframe
    columns = [column for column, name in enumerate(frame.columns.tolist()) if str(name) in names]
    design = consecutive(
        frame.to_numpy()[:, columns],
        weights=model.weights.dataframe.to_numpy()[:, 0],
        response=model.dependent.dataframe.to_numpy()[:, 0],
        absorbs_means=absorbs_means,
    )
    return [design]


def instrumental(res: Any, names: Names) -> list[Design]:
    """The IV models of linearmodels."""
    model = res.model
    exog = np.hstack([model.exog.ndarray, model.endog.ndarray])
    return [
        consecutive(
            exog, weights=model.weights.ndarray[:, 0], response=model.dependent.ndarray[:, 0]
        )
    ]


PANEL = Adapter(layout=panel)
INSTRUMENTAL = Adapter(layout=instrumental)
