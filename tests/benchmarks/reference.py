"""True against reported error on the cases that deterministic quadrature has solved."""

import warnings
from unittest import mock

import numpy as np

import statsmodels_hyptest as ht
from statsmodels_hyptest.probability import plans
from tests.probability.sign_search.test_modes import rugged
from tests.probability.test_reference import CASES, is_long, misses


def accuracy_rows(settings):
    yield "Cases", "Integrals", "Largest true error", "Within 2 errors", "Within 5 errors"
    kinds = {
        "2 or 3 coefficients": (lambda case: len(case["params"]) <= 3, 30),
        "4 to 10": (lambda case: 3 < len(case["params"]) <= 10, 30),
        "16 to 40": (lambda case: len(case["params"]) > 10 and not is_long(case), 6),
        "abs chain of 40": (is_long, 2),
    }
    for name, (belongs, seeds) in kinds.items():
        with warnings.catch_warnings(action="ignore", category=ht.AccuracyWarning):
            found = [
                misses(case, rng=[settings.seed, position, seed])
                for position, case in enumerate(filter(belongs, CASES))
                for seed in range(seeds)
            ]
        off, error = np.abs(np.transpose(found, (1, 0, 2)))
        # The reference values are rounded to seven decimals.
        shares = [f"{(off < times * error + 2e-7).mean():.1%}" for times in (2, 5)]
        yield name, str(off.size), f"{off.max():.2%}", *shares


def mode_rows(settings):
    """Yield how the search among sign patterns compares with the sum over all of them."""
    yield "Problems", "Off by over 2%", "Largest true error", "Within 2 errors", "Within 5 errors"
    found = []
    for seed in 1000 * settings.seed + np.arange(200):
        estimates = ht.Estimates(*rugged(seed))
        text = "absolute " + " > ".join(estimates.names)
        searched = ht.bayes_order_test(estimates, text, prior="diffuse").figures["fit"]
        with mock.patch.object(plans, "_can_list", return_value=True):
            full = ht.bayes_order_test(estimates, text, prior="diffuse", rng=1).figures["fit"]
        found.append([searched.log[0] - full.log[0], np.hypot(searched.error[0], full.error[0])])
    off, error = np.abs(found).T
    shares = [f"{(off < times * error).mean():.1%}" for times in (2, 5)]
    yield str(len(off)), str((off > 0.02).sum()), f"{off.max():.2%}", *shares
