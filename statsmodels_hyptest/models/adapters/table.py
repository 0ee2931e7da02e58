"""The table of models."""

from typing import Any

from . import discrete, econometric, glm, mixed, regression, survival, time_series
from .adapter import Adapter, class_names

PENALISED = (
    "The fit is penalised: its estimates are shrunk or selected, and no covariance that it "
    "reports allows for that. Fit the model without a penalty, with fit()."
)
ROLLING = "A rolling fit holds one set of estimates for each window. Fit the window that you mean."
GENERIC = Adapter()

# By the name of the results' class, else of the model's, else of their nearest base class.
ADAPTERS: dict[str, Adapter] = {
    "OLS": regression.OLS,
    "WLS": regression.WLS,
    "GLS": regression.GLS,
    "RLM": regression.ROBUST,
    "QuantReg": regression.QUANTILE,
    "MultivariateLS": regression.MULTIVARIATE,
    "TLinearModel": regression.T_ERRORS,
    "GLM": glm.GLM,
    "GEE": glm.GEE,
    "OrdinalGEE": glm.EXPANDED_GEE,
    "NominalGEE": glm.EXPANDED_GEE,
    "QIF": glm.QIF,
    "BetaModel": glm.BETA,
    "BinaryModel": discrete.BINARY,
    "MultinomialModel": discrete.MULTINOMIAL,
    "OrderedModel": discrete.ORDINAL,
    "CountModel": discrete.COUNT,
    "GenericZeroInflated": discrete.ZERO_INFLATED,
    "TruncatedLFGeneric": discrete.TRUNCATED,
    "HurdleCountModel": discrete.HURDLE,
    "ConditionalLogit": discrete.CONDITIONAL,
    "ConditionalPoisson": discrete.CONDITIONAL,
    "MixedLM": mixed.MIXED,
    "PHReg": survival.COX,
    "AutoReg": time_series.AUTOREGRESSION,
    "UECM": GENERIC,
    "MLEModel": time_series.STATE_SPACE,
    "SARIMAX": time_series.ARIMA,
    "RecursiveLS": GENERIC,
    "ETSModel": time_series.ETS,
    "MarkovSwitching": time_series.MARKOV,
    "VAR": time_series.VAR,
    "MICE": Adapter(nobs=lambda res: len(res.model.data.data)),
    "MIResults": GENERIC,
    "PanelResults": econometric.PANEL,
    "IVResults": econometric.INSTRUMENTAL,
    "IVGMMResults": econometric.INSTRUMENTAL,
    "PenalizedMixin": Adapter(refusal=PENALISED),
    "RegularizedResults": Adapter(refusal=PENALISED),
    "RollingRegressionResults": Adapter(refusal=ROLLING),
}


def adapter_of(results: Any, model: Any) -> Adapter:
    """Look up the most specific entry."""
    names = class_names(results) + class_names(model)
    return next((ADAPTERS[name] for name in names if name in ADAPTERS), GENERIC)
