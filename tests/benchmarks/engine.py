"""Time and error of whole calls, beside SciPy and plain sampling."""

import math
import tracemalloc

import numpy as np
import statsmodels.api as sm
from scipy import stats

import statsmodels_hyptest  # noqa: F401  (adds the method)
from statsmodels_hyptest.probability.exact.boundary import boundary_lines
from statsmodels_hyptest.probability.unions import split
from tests.benchmarks.timing import seconds

NOBS = 200
SEEDS = range(8)
SAMPLING_DRAWS = 100_000


def chain(k, absolute=False):
    return " > ".join(f"abs(x{i})" if absolute else f"x{i}" for i in range(1, k + 1))


# Name, hypothesis, coefficients, baseline, and the most that the call may take as its multiple.
ROWS = [
    ("a > b", chain(2), 2, "t_test", 2.5),
    ("abs(a) > abs(b)", chain(2, True), 2, "t_test", 2.5),
    ("0.2 < a < 0.3", "0.2 < x1 < 0.3", 2, "t_test", 2.5),
    ("chain of 4", chain(4), 4, "Y", 0.6),
    ("chain of 10", chain(10), 10, "Y", 0.17),
    ("chain of 20", chain(20), 20, "Y", 0.25),
    ("(a,b,c) > (d,e,f)", "(x1, x2, x3) > (x4, x5, x6)", 6, "Y", 0.8),
    ("abs chain of 4", chain(4, True), 4, "Y", 1.5),
    ("abs chain of 10", chain(10, True), 10, "Y", 3),
    ("abs chain of 20", chain(20, True), 20, "Y", 4),
]


def regression(k, step, rng, nobs=NOBS, correlation=0.5, equal=False):
    """Fit OLS with slopes that fall by `step`, or rise if it is negative.

    Neighbouring predictors have the `correlation`, as in an AR(1), or with `equal` all pairs do.
    """
    lags = np.abs(np.subtract.outer(range(k), range(k)))
    root = np.linalg.cholesky(correlation ** (np.sign(lags) if equal else lags))
    x = rng.standard_normal((nobs, k)) @ root.T
    slopes = abs(step) * np.arange(k, 0, -1)[:: 1 if step > 0 else -1]
    return sm.OLS(x @ slopes + rng.standard_normal(nobs), sm.add_constant(x)).fit()


def afresh(res, hypotheses):
    """Test as a first call would, without the cells and lines of an earlier one."""
    split.remembered.cache_clear()
    boundary_lines.cache_clear()
    res.bayes_order_test(hypotheses)


def yardstick(res):
    """Return Y: SciPy's log Bayes factor for the plain chain, from two calls of its t CDF."""
    rises = np.diff(np.eye(len(res.params))[1:], axis=0)
    mean, cov = rises @ res.params, rises @ res.cov_params() @ rises.T
    fit = stats.multivariate_t.cdf(0 * mean, mean, cov, res.df_resid)
    complexity = stats.multivariate_t.cdf(0 * mean, 0 * mean, cov * res.df_resid, 1)
    return math.log(fit / complexity) if min(fit, complexity) > 0 else math.nan


def percent(misses):
    """Return the root mean square of misses in a log, as a percentage."""
    size = math.sqrt(np.mean(np.square(misses)))
    if math.isnan(size):
        return "no answer"
    return (
        "exact" if size < 5e-5 else f"{100 * size:.2f}%" if size < 1 else f"x {math.exp(size):.0e}"
    )


def speed_rows(settings):
    """Yield the table. True errors are measured against a run with a far smaller rtol."""
    yield (
        "Hypothesis",
        "Data",
        "Time",
        "Goal",
        "True error",
        "Reported",
        "SciPy",
        "Sampling",
        "Its time",
    )
    rng, step = np.random.default_rng(settings.seed), settings.step
    for name, text, k, unit, goal in ROWS:
        for data, signed_step in (("agree", step), ("contradict", -step)):
            res = regression(k, signed_step, rng)
            baseline = (
                seconds(res.t_test, "x1 = x2") if unit == "t_test" else seconds(yardstick, res)
            )
            truth = res.bayes_order_test(text, rtol=5e-4 if k < 20 else 1.5e-3, rng=99)
            truth = truth.log_bf_unconstrained.iloc[0]
            tests = [res.bayes_order_test(text, rng=each) for each in SEEDS]
            sampling = {"method": "sampling", "draws": SAMPLING_DRAWS}
            counts = [res.bayes_order_test(text, rng=each, **sampling) for each in SEEDS]
            yield (
                name,
                data,
                f"{seconds(afresh, res, text) / baseline:.2f} {unit}",
                f"{goal:g}",
                percent([test.log_bf_unconstrained.iloc[0] - truth for test in tests]),
                percent([test.error.iloc[0] for test in tests]),
                percent([yardstick(res) - truth for _ in SEEDS]) if text == chain(k) else "",
                percent([count.log_bf_unconstrained.iloc[0] - truth for count in counts]),
                f"{seconds(res.bayes_order_test, text, **sampling) / baseline:.1f} {unit}",
            )


def correlation_rows(settings):
    """Yield the time of an abs chain of 20 in Y, over six data sets for each row."""
    yield "Correlation", "Data", "Median", "Largest", "Goal"
    rng, step = np.random.default_rng(settings.seed), settings.step
    for correlation, goal in ((0.5, 4), (0.9, 15)):
        for data, slope in (("agree", step), ("no effects", 0), ("contradict", -step)):
            fits = [regression(20, slope, rng, NOBS, correlation, i % 2) for i in range(6)]
            ratios = [
                seconds(afresh, res, chain(20, True)) / seconds(yardstick, res, patience=0.1)
                for res in fits
            ]
            yield (
                str(correlation),
                data,
                f"{np.median(ratios):.1f}",
                f"{max(ratios):.1f}",
                str(goal),
            )


def megabytes(call, *args, **options):
    tracemalloc.start()
    call(*args, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


def size_rows(settings):
    """Yield the table of large inputs, each against a baseline that the row names."""
    yield "Case", "Time", "Baseline", "Reported error", "Memory"
    rng, step = np.random.default_rng(settings.seed), settings.step
    small, wide, medium = (regression(k, step, rng, nobs=400) for k in (20, 100, 40))
    y = seconds(yardstick, small)
    others = ", ".join(f"x{i}" for i in range(2, 101))
    for name, res, text, options in [
        ("chain of 100", wide, chain(100), {}),
        ("largest of 100, abs", wide, f"absolute x1 > ({others})", {}),
        ("abs chain of 40", medium, chain(40, True), {}),
        ("chain of 4, 1e8 plain draws", small, chain(4), {"method": "sampling", "draws": 10**8}),
    ]:
        time = seconds(res.bayes_order_test, text, **options) / y
        error = percent([res.bayes_order_test(text, **options).error.iloc[0]])
        yield (
            name,
            f"{time:.1f}",
            "Y for 20",
            error,
            megabytes(res.bayes_order_test, text, **options),
        )

    model = regression(10, step, rng, nobs=10**6).model
    fitting = seconds(lambda: sm.OLS(model.endog, model.exog).fit())
    for name, options in (
        ("a million rows", {}),
        ("the same, standardized", {"standardize": True}),
    ):
        res = model.fit()
        first_call = seconds(res.bayes_order_test, chain(4), patience=0, **options)
        memory = megabytes(model.fit().bayes_order_test, chain(4), **options)
        yield name, f"{first_call / fitting:.2f}", "the fit", "", memory


def set_rows(settings):
    """Yield the cost of overlapping orders with their joint complement, over that of each alone."""
    yield "Set of orders among 8 coefficients", "Median", "Largest", "Goal"
    rng = np.random.default_rng(settings.seed)
    for count, length, prefix in [(5, 3, ""), (5, 4, ""), (5, 3, "absolute "), (50, 4, "")]:
        ratios = []
        for _ in range(20 if count == 5 else 3):
            res = regression(8, settings.step, rng)
            picks = [rng.choice(8, length, replace=False) + 1 for _ in range(count)]
            texts = [prefix + " > ".join(f"x{i}" for i in pick) for pick in picks]
            singly = sum(seconds(afresh, res, text, patience=0.01) for text in texts)
            ratios.append(seconds(afresh, res, texts, patience=0.05) / singly)
        yield (
            f"{count} {prefix}chains of {length}",
            f"{np.median(ratios):.1f}",
            f"{max(ratios):.1f}",
            "4" if count == 5 else "",
        )
