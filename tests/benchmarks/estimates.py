"""Estimates under a chain: their error against quadrature, and their time against the test's."""

import itertools

import numpy as np

import statsmodels_hyptest as ht
from tests.benchmarks.timing import seconds
from tests.probability.chain_moments import chain_moments


def estimate_rows(settings):
    """Yield, for independent estimates that agree with a chain or contradict it, what it takes."""
    yield ["Chain", "Data", "Fit", "Worst mean, in SDs", "Worst SD", "Time / test", "Seconds"]
    rng = np.random.default_rng(settings.seed)
    for k, absolute, sign in itertools.product((4, 10, 20), (False, True), (1, -1)):
        # A sample of 200 makes a standard error of 0.07.
        means = (np.arange(k)[::-sign] * settings.step) * 200**0.5 + rng.normal(size=k)
        estimates = ht.Estimates(means, se=np.ones(k), nobs=200)
        text = " > ".join(f"abs({name})" if absolute else name for name in estimates.names)
        test = estimates.bayes_order_test(text)
        table, (mean, sd) = test.estimate_frame().loc["H1"], chain_moments(means, absolute)
        taken = seconds(test.estimate_frame)
        yield [
            f"{'abs, ' * absolute}{k}",
            "agree" if sign > 0 else "contradict",
            f"1e{test.log_fit['H1'] / np.log(10):.0f}",
            f"{np.max(np.abs(table['mean'] - mean) / sd):.3f}",
            f"{np.max(np.abs(table['sd'] / sd - 1)):.1%}",
            f"{taken / seconds(estimates.bayes_order_test, text):.1f}",
            f"{taken:.2f}",
        ]
