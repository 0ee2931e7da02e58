"""Curved regions against quadrature: ``python -m tests.benchmarks.curved [runs] [case ...]``."""

import math
import sys
import time

import numpy as np

from statsmodels_hyptest.geometry import AllOf, complement, joined
from statsmodels_hyptest.hypotheses import compile_hypotheses
from statsmodels_hyptest.probability import Distribution, integrate
from tests.benchmarks.engine import regression
from tests.benchmarks.timing import seconds
from tests.probability.curved.quadrature import QUICK, SLOW

# What a test at the default rtol leaves for the second of its two integrals.
RTOL = 0.004


def mass_rows(runs, names):
    """Yield each case's error, its misses in errors, and its time in millions of normal draws."""
    yield ["Case", "Mass", "Error", "Within 2 errors", "Worst, in errors", "Time", "Seconds"]
    baseline = seconds(np.random.default_rng(0).standard_normal, 10**6)
    for name, case in (QUICK | SLOW).items():
        if names and not any(part in name for part in names):
            continue
        k = len(case.loc)
        compiled = compile_hypotheses(case.text, [f"x{i}" for i in range(k)])
        regions = [hypothesis.pieces[0].region for hypothesis in compiled]
        region = joined(AllOf, map(complement, regions)) if regions[1:] else regions[0]
        scale = np.eye(k) if case.scale is None else case.scale
        distribution = Distribution(np.array([case.loc], dtype=float), scale[None], case.df)
        start = time.process_time()
        rngs = map(np.random.default_rng, range(runs))
        found = np.hstack([integrate(region, distribution, rtol=RTOL, rng=rng) for rng in rngs])
        each = (time.process_time() - start) / runs
        truth = case.log_mass()
        misses = np.abs(found[0] - truth) / found[1]
        yield [
            name,
            f"1e{truth / math.log(10):.1f}",
            f"{np.median(found[1]):.1%}",
            f"{np.mean(misses < 2):.0%}",
            f"{misses.max():.1f}",
            f"{each / baseline:.0f}",
            f"{each:.2f}",
        ]


def curved_rows(settings):
    """Yield every case a few times, for the command that prints every benchmark."""
    return mass_rows(5, [])


def order_rows(settings):
    """Yield the seconds of whole tests, on data that agree, contradict or have no effects."""
    yield "Terms in an order of sizes or products", "Least seconds", "Most"
    steps = settings.step, -settings.step, 0
    fits = [regression(10, step, np.random.default_rng(settings.seed)) for step in steps]
    for count in range(2, 6):
        texts = [
            " > ".join(term.format(2 * i + 1, 2 * i + 2) for i in range(count))
            for term in ("sqrt(x{}**2 + x{}**2)", "abs(x{}*x{})")
        ]
        times = [seconds(res.bayes_order_test, text, patience=0) for res in fits for text in texts]
        yield str(count), f"{min(times):.2f}", f"{max(times):.2f}"


def main():
    runs, *names = sys.argv[1:] or ["20"]
    for row in mass_rows(int(runs), names):
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
