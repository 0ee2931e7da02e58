"""Means, slopes and joints: time and memory beside the fit's, and errors beside a bootstrap's."""

import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht
from tests.benchmarks.timing import seconds

DATA_SETS, RESAMPLES = 5, 600


def factorial(rows, rng):
    """An unbalanced 3 by 4 design with a covariate."""
    data = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "y", "z"])
    data["dose"] = rng.choice(["low", "mid", "high"], rows, p=[0.5, 0.3, 0.2])
    data["site"] = rng.choice(list("abcd"), rows)
    data["y"] += (0.2 * (data.dose == "high") + 0.1 * (data.dose == "mid")) * (1000 / rows) ** 0.5
    return data


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def speed_rows(settings):
    yield "call", "rows", "ms", "time over the fit's", "peak memory over the design's"
    rng = np.random.default_rng(settings.seed)
    for rows in (1_000, 1_000_000):
        data = factorial(rows, rng)
        fits = {y: lambda y=y, d=data: smf.ols(f"{y} ~ dose*site + x", d).fit() for y in "yz"}
        if rows > 1000:  # patsy takes many seconds over so many strings.
            data[["dose", "site"]] = data[["dose", "site"]].astype("category")
        baseline, res, other = seconds(fits["y"]), fits["y"](), fits["z"]()
        calls = {
            "means by dose, and a test": lambda res=res: ht.means(res, "dose").bayes_order_test(
                "high > mid > low"
            ),
            "12 means, and a test": lambda res=res: ht.means(
                res, ["dose", "site"]
            ).bayes_order_test("high:a - low:a > high:b - low:b > 0"),
            "a slope": partial(ht.slopes, res, "x"),
            "joint of two fits": partial(ht.joint, {"y": res, "z": other}, independent=False),
        }
        for name, call in calls.items():
            time, memory = seconds(call), peak_bytes(call) / res.model.exog.nbytes
            yield name, f"{rows:,}", f"{time * 1e3:.1f}", f"{time / baseline:.2f}", f"{memory:.1f}"


def outcomes(rng, rows):
    """Two outcomes of each kind, which a common unmeasured cause makes dependent."""
    x, control, common = rng.normal(size=(3, rows))
    control += 0.5 * x
    eta = 0.4 * x + 0.4 * control + 0.7 * common
    drawn = {
        "normal": eta + rng.normal(size=(2, rows)),
        "binary": (2 * eta + rng.logistic(size=(2, rows)) > 0) * 1.0,
        "positive": rng.gamma(4, np.exp(eta / 2) / 4, size=(2, rows)),
        "count": rng.poisson(np.exp(eta / 2), size=(2, rows)),
        "dispersed": rng.poisson(np.exp(eta / 2) * rng.gamma(2, size=(2, rows))),
    }
    return np.c_[np.ones(rows), x, control], drawn


def _gamma(y, exog):
    return sm.GLM(y, exog, sm.families.Gamma(sm.families.links.Log())).fit()


MODELS = {
    "OLS": ("normal", lambda y, exog: sm.OLS(y, exog).fit()),
    "OLS, HC3": ("positive", lambda y, exog: sm.OLS(y, exog).fit(cov_type="HC3")),
    "GLM, gamma": ("positive", _gamma),
    "Logit": ("binary", lambda y, exog: sm.Logit(y, exog).fit(disp=0)),
    "Probit": ("binary", lambda y, exog: sm.Probit(y, exog).fit(disp=0)),
    "Poisson, HC0": ("count", lambda y, exog: sm.Poisson(y, exog).fit(disp=0, cov_type="HC0")),
    "NegativeBinomial": ("dispersed", lambda y, exog: sm.NegativeBinomial(y, exog).fit(disp=0)),
    "QuantReg": ("normal", lambda y, exog: sm.QuantReg(y, exog).fit()),
}


def error_ratios(fit, exog, first, second, resamples):
    """Return the joint's standard errors over the bootstrap's: two outcomes, and a control."""

    def fits(rows):
        designs = (first, exog), (second, exog), (first, exog[:, :2])
        return [fit(y[rows], columns[rows]) for y, columns in designs]

    slopes = np.array([[res.params[1] for res in fits(rows)] for rows in resamples])
    both = ht.joint(dict(zip("abc", fits(slice(None)), strict=True)), independent=False)
    at = [both.names.index(f"x1[{label}]") for label in "abc"]
    contrasts = np.array([[1, -1, 0], [1, 0, -1]])
    found = np.sqrt(np.diag(contrasts @ both.cov[np.ix_(at, at)] @ contrasts.T))
    return found / (slopes @ contrasts.T).std(axis=0, ddof=1)


def bootstrap_rows(settings):
    yield (
        "standard error of a difference over the bootstrap's, n = 500",
        "two outcomes",
        "a control",
    )
    rng = np.random.default_rng(settings.seed)
    data_sets = [outcomes(rng, 500) for _ in range(DATA_SETS)]
    for name, (kind, fit) in MODELS.items():
        with warnings.catch_warnings(action="ignore"):
            ratios = [
                error_ratios(fit, exog, *drawn[kind], rng.integers(500, size=(RESAMPLES, 500)))
                for exog, drawn in data_sets
            ]
        yield (
            name,
            *(f"{r.mean():.2f} ({r.min():.2f} to {r.max():.2f})" for r in np.array(ratios).T),
        )
