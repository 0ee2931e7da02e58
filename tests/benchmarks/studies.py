"""One timing for each study, as a ratio to the baseline that its docstring names."""

import numpy as np
import statsmodels.api as sm

import statsmodels_hyptest as ht
from tests.benchmarks.timing import seconds

ORDER = "abs(x4) > abs(x3) > abs(x2) > abs(x1)"
PARAMS = {"x1": 0.2, "x2": 0.4, "x3": 0.6, "x4": 0.8}


def regression(slopes, nobs, rng):
    x = rng.standard_normal((nobs, len(slopes)))
    return sm.OLS(x @ slopes + rng.standard_normal(nobs), np.column_stack([np.ones(nobs), x])).fit()


def thesis_loop(reps=1000, nobs=50, draws=5000):
    """Fit each replicate by OLS, and count draws for its fit and its complexity."""
    rng = np.random.default_rng(0)

    def share(loc, scale, df):
        normal = np.linalg.cholesky(scale) @ rng.standard_normal((len(loc), draws))
        sizes = np.abs(loc[:, None] + normal * np.sqrt(df / rng.chisquare(df, draws)))
        return (sizes[1:] > sizes[:-1]).all(axis=0).mean()

    factors = []
    for _ in range(reps):
        res = regression(list(PARAMS.values()), nobs, rng)
        b, cov, df = res.params[1:], res.cov_params()[1:, 1:], res.df_resid
        factors.append(share(b, cov, df) / share(0 * b, cov * df, 1))
    return factors


def time_simulate():
    """1,000 replicates within 1%, over the thesis's loop."""
    return seconds(lambda: ht.simulate(ORDER, PARAMS, 50), patience=1) / seconds(
        thesis_loop, patience=2
    )


def time_sample_size():
    """The whole search, over the thesis's loop at one size."""
    return seconds(lambda: ht.sample_size(ORDER, PARAMS)) / seconds(thesis_loop, patience=2)


def time_magnitude():
    """Seven intervals, over seven t tests."""
    res = regression([0.3, 0.1], 200, np.random.default_rng(0))
    edges = np.arange(8) / 10
    baseline = seconds(lambda: [res.t_test(f"x1 = {edge}") for edge in edges[1:]])
    return seconds(lambda: ht.magnitude(res, "x1", edges)) / baseline


def time_combine():
    """Twenty studies with the frame, over their twenty tests."""
    fits = _fits(20)
    tests = [res.bayes_order_test(ORDER) for res in fits]
    baseline = seconds(lambda: [res.bayes_order_test(ORDER) for res in fits])
    return seconds(lambda: ht.combine(tests).summary_frame()) / baseline


def time_pool():
    """A hundred imputations, over a test of each."""
    fits = _fits(100)
    baseline = seconds(lambda: [res.bayes_order_test(ORDER) for res in fits])
    return seconds(lambda: ht.pool(fits, ORDER)) / baseline


def _fits(count):
    rng = np.random.default_rng(0)
    return [regression(list(PARAMS.values()), 200, rng) for _ in range(count)]


BENCHMARKS = (time_magnitude, time_simulate, time_sample_size, time_combine, time_pool)


def study_rows(settings):
    yield "Study", "Time", "What is timed, over what"
    for benchmark in BENCHMARKS:
        yield benchmark.__name__.removeprefix("time_"), f"{benchmark():.2f}", benchmark.__doc__
