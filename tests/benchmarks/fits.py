"""How well fits are judged, and what the checks cost.

The sweep fits each model with its response or one column in other units, by each optimizer. Every
such fit must be refused, or give posterior probabilities within 0.05 of the well-scaled fit's.
"""

import re
import warnings
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit, ConditionalPoisson
from statsmodels.discrete.truncated_model import HurdleCountModel, TruncatedLFPoisson
from statsmodels.genmod.qif import QIF
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import statsmodels_hyptest as ht
from statsmodels_hyptest.models import is_testable, open_fit, read_estimates
from tests.benchmarks.timing import seconds
from tests.conftest import simulate

UNITS = (1e-6, 1e-3, 1e2, 1e4, 1e6, 1e9)
OPTIMIZERS = ("newton", "bfgs", "lbfgs", "nm", "cg", "powell")
TOLERANCE = 0.05
SEEDS = 50  # of default fits; the first two are also rescaled
SLOPE = r"(^|[._])(a|b|x1|x2)($|\[)"  # the names that models give the coefficients of a and b
FAMILIES = sm.families


class Case(NamedTuple):
    model: Callable  # from the data to a model of the columns a and b
    methods: tuple[str, ...] = ()
    response: str | None = None  # the column of a response that has units
    options: tuple = ()  # of every fit
    tight: tuple = ()  # of the reference fit


def exog(d):
    return sm.add_constant(d[["a", "b"]])


def likelihood(model, methods=OPTIMIZERS):
    tight = (("method", "bfgs"), ("maxiter", 1000))
    return Case(model, methods, options=(("disp", 0),), tight=tight)


def glm(response, family, units=None):
    return Case(lambda d: sm.GLM(d[response], exog(d), family()), ("bfgs", "lbfgs", "nm"), units)


def mixed(response, random=None):
    return Case(
        lambda d: sm.MixedLM(d[response], exog(d), d.id, random and exog(d)[random]),
        ("lbfgs", "powell", "nm", "cg"),
        response,
        tight=(("method", "powell"),),
    )


def filtered(model, response="y"):
    return Case(model, ("bfgs", "nm", "powell"), response, (("disp", 0),), (("maxiter", 500),))


def arima(response, order):
    return Case(lambda d: sm.tsa.ARIMA(d[response], d[["a", "b"]], order=order), response=response)


CASES = {
    "OLS": Case(lambda d: sm.OLS(d.y, exog(d)), ("qr",), "y"),
    "WLS, HC3": Case(lambda d: sm.WLS(d.y, exog(d), d.w), (), "y", (("cov_type", "HC3"),)),
    "RLM": Case(lambda d: sm.RLM(d.y, exog(d)), response="y"),
    "QuantReg": Case(lambda d: sm.QuantReg(d.y, exog(d)), response="y"),
    "GLM Gaussian": glm("y", FAMILIES.Gaussian, "y"),
    "GLM binomial": glm("event", FAMILIES.Binomial),
    "GLM gamma": glm("time", lambda: FAMILIES.Gamma(FAMILIES.links.Log()), "time"),
    "Logit": likelihood(lambda d: sm.Logit(d.event, exog(d))),
    "Probit": likelihood(lambda d: sm.Probit(d.event, exog(d))),
    "Poisson": likelihood(lambda d: sm.Poisson(d["count"], exog(d))),
    "NegativeBinomial": likelihood(lambda d: sm.NegativeBinomial(d["count"], exog(d))),
    "NegativeBinomial, no dispersion": likelihood(lambda d: sm.NegativeBinomial(d.calm, exog(d))),
    "GeneralizedPoisson": likelihood(lambda d: sm.GeneralizedPoisson(d["count"], exog(d))),
    "Zero-inflated": likelihood(lambda d: sm.ZeroInflatedPoisson(d["count"], exog(d))),
    "Truncated": likelihood(lambda d: TruncatedLFPoisson(d["count"] + 1, exog(d))),
    "Hurdle": likelihood(lambda d: HurdleCountModel(d["count"], exog(d))),
    "MNLogit": likelihood(lambda d: sm.MNLogit(d.grade, exog(d))),
    "OrderedModel": likelihood(lambda d: OrderedModel(d.grade, d[["a", "b"]], distr="logit")),
    "BetaModel": likelihood(lambda d: BetaModel(d.share, exog(d))),
    "ConditionalLogit": likelihood(
        lambda d: ConditionalLogit(d.event, d[["a", "b"]], groups=d.index // 4), ("newton",)
    ),
    "ConditionalPoisson": likelihood(
        lambda d: ConditionalPoisson(d["count"], d[["a", "b"]], groups=d.id), ("newton", "lbfgs")
    ),
    "PHReg": likelihood(lambda d: sm.PHReg(d.time, d[["a", "b"]], d.event), ("bfgs", "lbfgs")),
    "MixedLM": mixed("y"),
    "MixedLM, no group variance": mixed("flat"),
    "MixedLM, random slope": mixed("sloped", ["const", "a"]),
    "GEE": Case(
        lambda d: sm.GEE(d.y, exog(d), d.id, cov_struct=sm.cov_struct.Exchangeable()), (), "y"
    ),
    "QIF": Case(lambda d: QIF(d.y, exog(d), d.index // 4), (), "y"),
    "AutoReg": Case(lambda d: sm.tsa.AutoReg(d.y, 1, exog=d[["a", "b"]]), response="y"),
    "VAR": Case(lambda d: sm.tsa.VAR(d[["y", "a", "b"]]), response="y"),
    "ARIMA": arima("y", (1, 0, 0)),
    "ARIMA, differenced": arima("walk", (1, 1, 0)),
    "SARIMAX": filtered(lambda d: sm.tsa.SARIMAX(d.y, d[["a", "b"]], order=(1, 0, 1))),
    "UnobservedComponents": filtered(
        lambda d: sm.tsa.UnobservedComponents(d.y, "llevel", exog=d[["a", "b"]])
    ),
}


def data_of(seed):
    """Return data in which a and b have t statistics near 1, where a posterior moves most."""
    rng = np.random.default_rng(seed)
    d = simulate(seed=seed)
    d["a"], d["b"] = 0.3 * (d.a - 1) + rng.normal(size=200), d.b / 9 + rng.normal(size=200)
    d["flat"] = 0.1 * d.a + rng.normal(size=200)
    d["sloped"] = d.y + rng.normal(0, 0.5, 20)[d.id] * d.a
    d["walk"] = 50 + 0.1 * d.a + np.cumsum(rng.normal(size=200))
    d["calm"] = rng.poisson(np.exp(0.5 + 0.05 * d.a))
    return d


def probabilities(case, data, **options):
    """Return that of being positive for each slope, NaN where refused; None if the fit fails."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        warnings.showwarning = lambda *given: None  # statsmodels sets its own filters
        try:
            res = case.model(data).fit(**dict(case.options) | options)
        except (ValueError, ArithmeticError, RuntimeError):
            return None
    try:
        estimates = read_estimates(open_fit(res))
    except ht.ModelError:
        return np.array([np.nan])
    slopes = [at for at, name in enumerate(estimates.names) if re.search(SLOPE, name)]
    found = np.full(len(estimates.names), np.nan)
    usable = is_testable(estimates)
    found[usable] = stats.norm.cdf(
        estimates.params[usable] / estimates.cov.diagonal()[usable] ** 0.5
    )
    return found[slopes] if slopes else np.array([np.nan])


def rescaled(name, seed, units=UNITS, methods=None):
    """Yield each fit's description and its largest error, NaN if all slopes are refused."""
    case, data = CASES[name], data_of(seed)
    reference = probabilities(case, data, **dict(case.tight))
    if reference is None or np.isnan(reference).all():
        return
    changes = [("a", 1), *product(filter(None, ["a", case.response]), units)]
    chosen = (None, *case.methods) if methods is None else methods
    for (column, unit), method in product(changes, chosen):
        options = {"method": method} if method else {}
        found = probabilities(case, data.assign(**{column: data[column] * unit}), **options)
        if found is not None:
            errors = np.abs(found - reference) if len(found) == len(reference) else [np.nan]
            yield f"{name}, seed {seed}, {column} * {unit:g}, {method}", pd.Series(errors).max()


def judgement_rows(settings):
    yield "Model", "Default fits refused", "Rescaled: right", "Refused", "Off by 0.05 or more"
    total = np.zeros(4, dtype=int)
    seeds = range(settings.seed, settings.seed + SEEDS)
    for name, case in CASES.items():
        defaults = [probabilities(case, data_of(seed)) for seed in seeds]
        errors = np.array([error for seed in seeds[:2] for _, error in rescaled(name, seed)])
        refused = [found is not None and np.isnan(found).any() for found in defaults]
        counts = [
            *map(np.sum, (refused, errors < TOLERANCE, np.isnan(errors), errors >= TOLERANCE))
        ]
        total += counts
        yield name, f"{counts[0]} of {SEEDS}", *map(str, counts[1:])
    yield "All", f"{total[0]} of {SEEDS * len(CASES)}", *map(str, total[1:])


def check_rows(settings):
    yield "First test of a > b", "Time", "Baseline"
    rng = np.random.default_rng(settings.seed)
    ht.bayes_order_test(CASES["OLS"].model(data_of(0)).fit(), "a > b")  # loads the package
    tall = sm.add_constant(rng.normal(size=(1_000_000, 9)))
    y = tall.sum(axis=1) / 10 + rng.logistic(size=len(tall))
    fits = {
        "OLS": lambda: sm.OLS(y, tall).fit(),
        "Logit": lambda: sm.Logit(y > 0, tall).fit(disp=0),
        "GLM binomial": lambda: sm.GLM(y > 0, tall, FAMILIES.Binomial()).fit(),
    }
    for name, fit in fits.items():
        ratio = seconds(ht.bayes_order_test, fit(), "x1 > x2", patience=0) / seconds(fit)
        yield f"{name}, a million rows", f"{ratio:.2f}", "the fit"
    for units, extra in ((1200, ""), (2000, ""), (1200, " + I(id % 7)")):
        panel = simulate(3 * units, settings.seed).assign(id=np.arange(3 * units) // 3)
        with warnings.catch_warnings(action="ignore"):
            res = smf.ols(f"y ~ a + b + C(id){extra}", panel).fit()
        ours = seconds(ht.bayes_order_test, res, "a > b", patience=0)
        label = f"OLS, {units:,} dummies" + ", one redundant" * bool(extra)
        yield label, f"{ours / seconds(res.t_test, 'a = b'):.1f}", "t_test"
