"""Rankings of many predictors, and tables of many fits."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht
from tests.benchmarks.engine import yardstick
from tests.benchmarks.studies import regression
from tests.benchmarks.timing import seconds

# The number of single predictors, the levels of a factor among them, and whether to find orders.
RANKINGS = [
    *((count, 0, False) for count in (5, 30, 100, 200)),
    *((count, levels, False) for count, levels in ((5, 4), (30, 4), (5, 50))),
    (12, 0, True),
    (5, 4, True),
]


def megabytes(call):
    """Return the most memory that a call holds at once."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def correlated(count, rng, levels=0):
    """Fit predictors that correlate 0.5, and a factor if it has `levels`."""
    x = (rng.standard_normal((1000, count)) + rng.standard_normal((1000, 1))) / 2**0.5
    y = x @ rng.normal(0, 0.1, count) + rng.standard_normal(1000)
    data = pd.DataFrame(x).add_prefix("x")
    terms = [*data, *["C(g)"] * bool(levels)]
    return smf.ols("y ~ " + " + ".join(terms), data.assign(y=y, g=data.index % (levels or 1))).fit()


def ranking(res, orders):
    found = ht.rank(res)
    return found.orders() if orders else found


def rank_rows(settings):
    rng = np.random.default_rng(settings.seed)
    unit = seconds(yardstick, regression(np.arange(20) * settings.step, 200, rng))
    yield "Call", f"Time in Y ({unit:.3f} s)", "Megabytes"
    for count, levels, orders in RANKINGS:
        call = partial(ranking, correlated(count, rng, levels), orders)
        name = f"{'orders' if orders else 'rank'} of {count}"
        name += f" and a factor of {levels} levels" * bool(levels)
        yield name, f"{seconds(call) / unit:.1f}", f"{megabytes(call):.0f}"


def genes(count, seed, design="groups"):
    """Yield fits to `count` responses, of three groups and a covariate or of four predictors."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((60, 4))
    if design == "groups":
        x[:, :3] = np.eye(3).repeat(20, axis=0)
    for _ in range(count):
        x = rng.standard_normal((60, 4)) if design == "each its own" else x
        yield sm.OLS(x @ rng.normal(0, 0.3, 4) + rng.standard_normal(60), x).fit()


def tabulate_rows(settings):
    designs = "groups", "predictors", "each its own"
    yield "1,000 fits, over a loop of tests", *designs
    sets = [list(genes(1000, settings.seed, design)) for design in designs]

    def ratio(fits, text):
        batch = seconds(lambda: ht.tabulate(fits, text).summary_frame(), patience=1)
        return batch / seconds(lambda: [res.bayes_order_test(text) for res in fits[:200]]) / 5

    for text in "x4 > 0", "x1 > x2 > x3; x1 = x2 = x3", "abs(x1) > abs(x2) > abs(x3) > abs(x4)":
        yield text, *(f"{ratio(fits, text):.2f}" for fits in sets)


def generator_rows(settings):
    yield "Fits from a generator", "Megabytes"
    for count in 2500, 10_000:
        peak = megabytes(partial(ht.tabulate, genes(count, settings.seed), "x4 > 0"))
        yield f"{count:,}", f"{peak:.1f}"
