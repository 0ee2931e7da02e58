"""Negative, zero or positive: against one test a coefficient."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import statsmodels_hyptest as ht

COLUMNS = ["pmp_negative", "pmp_zero", "pmp_positive"]


@pytest.fixture(scope="module")
def res():
    data = pd.read_csv(Path(__file__).parents[1] / "data" / "synth_ancova.csv")
    return smf.ols("y ~ g + z + w", data).fit()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prior": "fractional"},
        {"prior": "bain", "fraction": 3},
        {"groups": "g"},
        {"nobs": 500},
        {"standardize": True},
        {"prior_center": 0.4},
        {"prior_center": {"w": 2}},
        {"prior_weights": [1, 1, 1]},
    ],
)
def test_agrees_with_one_test_a_coefficient(res, options):
    frame = ht.explore(res, **options).summary_frame()
    assert list(frame.columns) == COLUMNS
    assert {"g[T.b]", "z", "w"} <= set(frame.index)
    for name, row in frame.iterrows():
        text = f"{name} < 0; {name} = 0; {name} > 0"
        test = res.bayes_order_test(text, **{"prior_weights": [1, 2, 1], **options})
        assert row.tolist() == pytest.approx(test.pmp.tolist(), rel=1e-9, abs=0)


def test_chosen_coefficients_in_the_order_given(res):
    everything = ht.explore(res).summary_frame()
    for params, expected in [(["W", "z", "w"], ["w", "z"]), ("g[T.b]", ["g[T.b]"])]:
        chosen = ht.explore(res, params).summary_frame()
        pd.testing.assert_frame_equal(chosen, everything.loc[expected])


def test_weights_by_name(res):
    by_name = ht.explore(res, prior_weights={"zero": 0, "positive": 1, "negative": 1})
    positive = stats.t.cdf(res.tvalues, res.df_resid)
    assert by_name.summary_frame().pmp_positive.tolist() == pytest.approx(positive)


def test_many_coefficients_and_overwhelming_evidence():
    z = np.linspace(-100, 100, 501)
    result = ht.explore(ht.Estimates(z, np.ones(501), nobs=900))
    odds = 30 * np.exp(-(z**2) / 2)
    assert result.summary_frame().pmp_zero.tolist() == pytest.approx(
        odds / (1 + odds), rel=1e-6, abs=0
    )
    assert f"e{np.floor(np.log10(30) - 5000 / np.log(10)):.0f}" in str(result)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_sampling_says_when_it_counted_nothing():
    estimates = ht.Estimates([0.5, 9], [1, 1], nobs=50)
    result = ht.explore(estimates, method="sampling")
    exact = ht.explore(estimates).summary_frame()
    assert result.summary_frame().loc["x1"].tolist() == pytest.approx(exact.loc["x1"], rel=0.1)
    assert result.summary_frame().loc["x2"].isna().all()
    assert "draws" in str(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prior": "diffuse"}, "diffuse"),
        ({"alternative": "unconstrained"}, "alternative"),
        ({"prior_weights": [1, 1]}, "negative, zero, positive"),
        ({"params": []}, "params"),
        ({"params": ["zz"]}, "zz"),
    ],
)
def test_refusals(res, arguments, message):
    with pytest.raises(ValueError, match=message):
        ht.explore(res, **arguments)


def test_needs_a_sample_size():
    with pytest.raises(ht.ModelError, match="nobs"):
        ht.explore(ht.Estimates([1.0], [1.0]))


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_collinear_columns_are_left_out_unless_named(data):
    res = smf.ols("y ~ a + z + twice", data.assign(twice=2 * data.z)).fit()
    found = ht.explore(res)
    clean = ht.explore(smf.ols("y ~ a + z", data).fit(), ["Intercept", "a"])
    pd.testing.assert_frame_equal(found.summary_frame(), clean.summary_frame())
    assert found.skipped == ("z", "twice")
    assert "'z', 'twice'" in " ".join(str(found.summary()).split())
    with pytest.raises(ht.ModelError, match="collinear"):
        ht.explore(res, "z")
    with pytest.raises(ht.ModelError, match="collinear"):
        ht.explore(smf.ols("y ~ 0 + z + I(2 * z)", data).fit())
