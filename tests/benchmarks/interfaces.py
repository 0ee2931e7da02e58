"""What it costs to import the package, to read other models, and to show a result."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import statsmodels.api as sm

import statsmodels_hyptest as ht
from tests.benchmarks.engine import chain, regression
from tests.benchmarks.timing import seconds

IMPORTS = """
import time
start = time.process_time(); import statsmodels.api
middle = time.process_time(); import statsmodels_hyptest
print(middle - start, time.process_time() - middle)
"""


def drawn(test):
    figure = test.plot()
    figure.canvas.draw()
    plt.close(figure)


def line_plot():
    figure, ax = plt.subplots()
    ax.plot([0, 1])
    figure.canvas.draw()
    plt.close(figure)


def interface_rows(settings):
    yield "What", "Time", "Baseline"
    runs = [subprocess.check_output([sys.executable, "-c", IMPORTS]).split() for _ in range(5)]
    theirs, ours = np.array(runs, dtype=float).min(axis=0)
    yield "import", f"{ours / theirs:.2f}", "importing statsmodels.api"

    rng = np.random.default_rng(settings.seed)
    res = regression(4, settings.step, rng)
    x, y, groups = res.model.exog, res.model.endog, np.arange(200) // 10
    fits = [
        sm.RLM(y, x).fit(),
        sm.Logit(y > 0, x).fit(disp=False),
        sm.GEE(y, x, groups).fit(),
        sm.PHReg(np.exp(y), x[:, 1:]).fit(),
        sm.MixedLM(y + groups % 3, x, groups).fit(),
    ]
    on_ols = seconds(res.bayes_order_test, "x1 > x2")
    for fit in fits:
        time = seconds(fit.bayes_order_test, "x1 > x2")
        yield f"a > b on {type(fit.model).__name__}", f"{time / on_ols:.1f}", "the same on OLS"

    for k in (2, 20):
        res = regression(k, settings.step, rng)
        theirs = seconds(lambda res=res: str(res.summary()))
        first = min(seconds(str, res.bayes_order_test(chain(k)), patience=0) for _ in range(5))
        yield f"summary, chain of {k}", f"{first / theirs:.2f}", "the fit's own summary"
        time = seconds(lambda res=res: str(ht.explore(res)))
        yield f"explore with summary, {k} predictors", f"{time / theirs:.2f}", "the same"
        time = seconds(drawn, res.bayes_order_test(chain(k)))
        yield f"plot, chain of {k}", f"{time / seconds(line_plot):.1f}", "a plot of one line"
