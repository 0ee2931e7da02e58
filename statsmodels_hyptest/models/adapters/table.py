"""The table of models."""

from typing import Any

from . import discrete, econometric, glm, mixed, regression, state_space, survival, time_series
from .adapter import LIKELIHOOD, Adapter, class_names
from .sample import Sample

PENALISED = (
    "The fit is penalised: its estimates are shrunk or selected, and no covariance that it "
    "reports allows for that. Fit the model without a penalty, with fit()."
)
ROLLING = "A rolling fit holds one set of estimates for each window. Fit the window that you mean."
MANOVA = f"MANOVA tests hypotheses and keeps no estimates. {regression.SEVERAL_RESPONSES}"
REPEATED = (
    "AnovaRM keeps only F tests. Fit the same design with "
    "smf.mixedlm('y ~ condition', data, groups='subject'), and test that fit."
)
NO_REGRESSION = (
    "This lifelines fitter has no regression coefficients with a covariance. Use CoxPHFitter or "
    "an AFT fitter, such as WeibullAFTFitter."
)
SKLEARN = (
    "scikit-learn keeps no covariance of its coefficients. Fit the same model with statsmodels, "
    "such as sm.OLS or sm.Logit on sm.add_constant(X), and test that fit."
)
COINTEGRATED = (
    "A VECM keeps its coefficients in separate matrices, without names. Test one at a time, as in "
    "Estimates({'a': res.alpha[0, 0]}, se=res.stderr_alpha[0, 0]), or fit one equation with UECM."
)
GENERIC = Adapter()

# By module and class: that of the results, else of the model, else their nearest base class.
STATSMODELS: dict[str, Adapter] = {
    "regression.linear_model.OLS": regression.OLS,
    "regression.linear_model.WLS": regression.WLS,
    "regression.linear_model.GLS": regression.GLS,
    "robust.robust_linear_model.RLM": regression.ROBUST,
    "regression.quantile_regression.QuantReg": regression.QUANTILE,
    "multivariate.multivariate_ols.MultivariateLS": regression.MULTIVARIATE,
    "miscmodels.tmodel.TLinearModel": regression.T_ERRORS,
    "regression.mixed_linear_model.MixedLM": mixed.MIXED,
    "genmod.generalized_linear_model.GLM": glm.GLM,
    "genmod.generalized_estimating_equations.GEE": glm.GEE,
    "genmod.generalized_estimating_equations.OrdinalGEE": glm.ORDINAL_GEE,
    "genmod.generalized_estimating_equations.NominalGEE": glm.NOMINAL_GEE,
    "genmod.qif.QIF": glm.QIF,
    "othermod.betareg.BetaModel": glm.BETA,
    "discrete.discrete_model.BinaryModel": discrete.BINARY,
    "discrete.discrete_model.MultinomialModel": discrete.MULTINOMIAL,
    "miscmodels.ordinal_model.OrderedModel": discrete.ORDINAL,
    "discrete.discrete_model.Poisson": discrete.POISSON,
    "discrete.discrete_model.NegativeBinomial": discrete.DISPERSED,
    "discrete.discrete_model.NegativeBinomialP": discrete.DISPERSED,
    "discrete.discrete_model.GeneralizedPoisson": discrete.DISPERSED,
    "discrete.discrete_model.CountModel": discrete.COUNT,
    "discrete.count_model.GenericZeroInflated": discrete.ZERO_INFLATED,
    "discrete.truncated_model.TruncatedLFGeneric": discrete.TRUNCATED,
    "discrete.truncated_model.HurdleCountModel": discrete.HURDLE,
    "discrete.conditional_models.ConditionalLogit": discrete.CONDITIONAL_LOGIT,
    "discrete.conditional_models.ConditionalPoisson": discrete.CONDITIONAL_POISSON,
    "duration.hazard_regression.PHReg": survival.COX,
    "tsa.ar_model.AutoReg": time_series.AUTOREGRESSION,
    "tsa.ardl.model.UECM": time_series.ERROR_CORRECTION,
    "tsa.vector_ar.var_model.VAR": time_series.VAR,
    "tsa.vector_ar.vecm.VECMResults": Adapter(refusal=COINTEGRATED),
    "tsa.statespace.mlemodel.MLEModel": state_space.STATE_SPACE,
    "tsa.statespace.sarimax.SARIMAX": state_space.ARIMA,
    "tsa.exponential_smoothing.ets.ETSModel": state_space.ETS,
    "tsa.regime_switching.markov_switching.MarkovSwitching": state_space.MARKOV,
    "regression.recursive_ls.RecursiveLS": GENERIC,
    "imputation.mice.MICE": Adapter(sample=lambda res: Sample(len(res.model.data.data))),
    "imputation.bayes_mi.MIResults": GENERIC,
    "base.model.GenericLikelihoodModel": LIKELIHOOD,
    "sandbox.regression.penalized.TheilGLS": regression.THEIL,
    "multivariate.manova.MANOVA": Adapter(refusal=MANOVA),
    "multivariate.multivariate_ols.MultivariateTestResults": Adapter(refusal=MANOVA),
    "stats.anova.AnovaRM": Adapter(refusal=REPEATED),
    "stats.anova.AnovaResults": Adapter(refusal=REPEATED),
    "base._penalized.PenalizedMixin": Adapter(refusal=PENALISED),
    "base.elastic_net.RegularizedResults": Adapter(refusal=PENALISED),
    "regression.rolling.RollingRegressionResults": Adapter(refusal=ROLLING),
}
ADAPTERS = {f"statsmodels.{name}": adapter for name, adapter in STATSMODELS.items()} | {
    "linearmodels.panel.model.PooledOLS": econometric.PANEL,
    "linearmodels.panel.model.PanelOLS": econometric.PANEL,
    "linearmodels.panel.model.FirstDifferenceOLS": econometric.PANEL,
    "linearmodels.panel.model.BetweenOLS": econometric.BETWEEN,
    "linearmodels.panel.model.RandomEffects": econometric.RANDOM_EFFECTS,
    "linearmodels.panel.results.FamaMacBethResults": econometric.FAMA_MACBETH,
    "linearmodels.iv.results.OLSResults": econometric.INSTRUMENTAL,
    "linearmodels.iv.results.AbsorbingLSResults": econometric.INSTRUMENTAL,
    "linearmodels.system.results.SystemResults": econometric.SYSTEM,
    "lifelines.fitters.coxph_fitter.CoxPHFitter": survival.LIFELINES_COX,
    "lifelines.fitters.SemiParametricRegressionFitter": survival.LIFELINES_COX,
    "lifelines.fitters.ParametericAFTRegressionFitter": survival.LIFELINES_AFT,
    "lifelines.fitters.ParametricRegressionFitter": survival.LIFELINES,
    "lifelines.fitters.BaseFitter": Adapter(refusal=NO_REGRESSION),
    "sklearn.base.BaseEstimator": Adapter(refusal=SKLEARN),
}


def adapter_of(results: Any, model: Any) -> Adapter:
    """Look up the most specific entry."""
    names = class_names(results) + class_names(model)
    return next((ADAPTERS[name] for name in names if name in ADAPTERS), GENERIC)
