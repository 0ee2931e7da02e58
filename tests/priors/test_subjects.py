"""More rows of the same subjects are not more subjects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

SUBJECTS = 30


def bayes_factor(res, text):
    return res.bayes_order_test(text).bf_complement["H1"]


def trials(rows, seed):
    """Return two arms of subjects whose means are the same for any number of rows."""
    rng = np.random.default_rng(seed)
    arm = np.arange(SUBJECTS) % 2
    means = rng.normal(size=SUBJECTS) + 0.6 * arm
    noise = rng.normal(scale=0.3, size=(SUBJECTS, rows))
    y = means[:, None] + noise - noise.mean(axis=1, keepdims=True)
    subject = np.repeat(np.arange(SUBJECTS), rows)
    return pd.DataFrame({"subject": subject, "arm": arm[subject], "y": y.ravel()})


@pytest.mark.parametrize("text", ["t > 0", "t = 0", "abs(t) < 0.5"])
def test_two_measurements_give_the_paired_t_test(text):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"subject": np.repeat(range(12), 2), "t": np.tile([0, 1], 12)})
    data["y"] = 2 * rng.normal(size=12)[data.subject] + 1.5 * data.t + 0.4 * rng.normal(size=24)
    mixed = smf.mixedlm("y ~ t", data, groups="subject").fit()
    paired = smf.ols("y ~ 0 + t", {"y": np.diff(data.y)[::2], "t": np.ones(12)}).fit()
    assert bayes_factor(mixed, text) == pytest.approx(bayes_factor(paired, text), rel=0.01)


@settings(max_examples=6)
@given(st.sampled_from([2, 7, 60, 500]), st.integers(0, 99))
def test_a_mixed_model_gives_the_test_on_the_subjects_means(rows, seed):
    data = trials(rows, seed)
    # At 500 rows a subject, the default tolerance leaves the group variance 1% off.
    mixed = smf.mixedlm("y ~ arm", data, groups="subject").fit(gtol=1e-8)
    simple = smf.ols("y ~ arm", data.groupby("subject").mean()).fit()
    assert bayes_factor(mixed, "arm = 0") == pytest.approx(
        bayes_factor(simple, "arm = 0"), rel=0.01
    )


@settings(max_examples=10)
@given(st.integers(3, 500), st.integers(0, 99), st.booleans())
def test_clustered_errors_do_not_drift_with_the_rows(rows, seed, use_t):
    def no_difference(data):
        clusters = {"groups": data.subject, "use_correction": False}
        res = smf.ols("y ~ arm", data).fit(cov_type="cluster", cov_kwds=clusters, use_t=use_t)
        return bayes_factor(res, "arm = 0")

    assert no_difference(trials(rows, seed)) == pytest.approx(no_difference(trials(2, seed)))
