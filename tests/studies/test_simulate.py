import pickle
import runpy
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.studies.simulate.normal import read_normal
from tests.reading import read_estimates

PARAMS = {"a": 0.6, "b": -0.3, "c": 0.1}
CORR = np.array([[1, 0.7, -0.2], [0.7, 1, 0.1], [-0.2, 0.1, 1]])


@pytest.fixture(scope="module")
def ols_fits():
    rng = np.random.default_rng(1)
    fits = []
    for _ in range(1200):
        x = rng.multivariate_normal(np.zeros(3), CORR, 8)
        y = 2 + x @ list(PARAMS.values()) + 1.5 * rng.standard_normal(8)
        fits.append(sm.OLS(y, np.column_stack([np.ones(8), x])).fit())
    return fits


@pytest.mark.parametrize("standardize", [False, True, "delta"])
def test_drawn_fits_are_distributed_as_real_ones(ols_fits, standardize):
    def features(params, cov):
        rows, columns = np.triu_indices(params.shape[1])
        distance = (params[:, None] @ np.linalg.solve(cov, params[..., None]))[:, 0]
        return np.hstack([params, cov[:, rows, columns], distance]).T

    real = [read_estimates(fit, standardize=standardize) for fit in ols_fits]
    expected = features(np.array([e.params for e in real]), np.array([e.cov for e in real]))
    population = read_normal({**PARAMS, "const": 2}, 1.5, CORR, standardize)
    found = features(*population.fits(8, 20_000, np.random.default_rng(2))[:2])
    assert min(stats.ks_2samp(*pair).pvalue for pair in zip(found, expected, strict=True)) > 0.001
    template = population.template(8)
    assert (template.k, template.df_resid) == (real[0].k, real[0].df_resid)


def test_bayes_factors_are_distributed_as_in_a_loop_of_tests(ols_fits):
    real = np.array([f.bayes_order_test("x1 > x2; x1 = x3").log_bf_complement for f in ols_fits])
    study = ht.simulate("a > b; a = c", PARAMS, 8, sigma=1.5, corr=CORR, reps=5000)
    found = study.frame["log_bf_complement"].unstack()
    assert stats.ks_2samp(found["H1"], real[:, 0]).pvalue > 0.01
    assert stats.ks_2samp(found["H2"], real[:, 1]).pvalue > 0.01


def test_on_the_boundary_the_fit_is_uniform():
    # Then the complement's factor is f / (1 - f), whose shares and quantiles are known.
    study = ht.simulate("a > b", {"a": 0.3, "b": 0.3}, 10**9, corr=0.5, reps=4000)
    row = study.summary_frame().loc["H1", "bf_complement"]
    for name, share in (("above_1", 1 / 2), ("above_3", 1 / 4), ("above_10", 1 / 11)):
        assert row[f"{name}_error"] == pytest.approx((share * (1 - share) / 4000) ** 0.5, rel=0.1)
        assert abs(row[name] - share) < 4 * row[f"{name}_error"]
    for name, level in (("q05", 0.05), ("q50", 0.5), ("q75", 0.75)):
        error = (4000 * level * (1 - level)) ** -0.5
        assert row[f"{name}_error"] == pytest.approx(error, rel=0.3)
        assert abs(np.log(row[name] * (1 - level) / level)) < 4 * error


def test_the_frame_has_a_row_for_each_replicate_and_listed_hypothesis(res):
    study = ht.simulate({"up": "a > c > b", "flat": "a = c"}, PARAMS, 30, reps=260)
    frame = pickle.loads(pickle.dumps(study)).frame
    assert list(frame.columns) == list(res.bayes_order_test("urban > 0").summary_frame().columns)
    assert list(frame.index[-3:]) == [(258, "flat"), (259, "up"), (259, "flat")]
    assert frame.fit.is_unique
    assert_allclose(frame.bf_unconstrained, frame.fit / frame.complexity)


@pytest.mark.parametrize("design", [None, "groups"])
def test_the_result_does_not_depend_on_n_jobs(design):
    def run(**arguments):
        text = "absolute a > b > c"
        return ht.simulate(text, PARAMS, 30, design=design, reps=260, rtol=0.1, **arguments).frame

    alone = run()
    for backend in ("threading", "multiprocessing"):
        with joblib.parallel_config(backend):
            assert run(n_jobs=2).equals(alone)
    assert not run(rng=1).equals(alone)


def test_the_header_says_whether_the_centres_vary():
    def centre(text):
        return ht.simulate(text, PARAMS, 30, reps=1).header["Prior Centre"]

    assert centre("a > b; a = b") == "0"
    assert centre("a > 0.2; a = 0") == "H1: a = 0.2; H2: 0"
    assert "in each replicate" in centre("0 < a < 500")


def test_memory_is_flat_in_reps():
    def peak(reps):
        tracemalloc.start()
        ht.simulate("x0 > x1", {f"x{i}": 0.1 for i in range(12)}, 100, reps=reps)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(5000) - peak(500) < 200 * 4500


def test_a_labelled_corr_may_come_in_any_order():
    labelled = pd.DataFrame(CORR, list("abc"), list("abc")).loc[list("cab"), list("bca")]
    frames = [ht.simulate("a > b", PARAMS, 30, corr=c, reps=5).frame for c in (CORR, labelled)]
    assert frames[0].equals(frames[1])


def test_counts_of_zero_stay_in_the_shares():
    study = ht.simulate("a > b; a < b", PARAMS, 2000, reps=20, method="sampling", draws=200)
    assert list(study.summary_frame().above_1) == [1, 1, 0, 0]
    assert "no draws were counted" in study.summary().notes[-1]


def test_one_accuracy_warning_at_most(monkeypatch):
    from statsmodels_hyptest.inference import integrals

    integrate = integrals.integrate
    monkeypatch.setattr(
        integrals, "integrate", lambda *a, **k: integrate(*a, **k)._replace(error=np.ones(250))
    )
    with pytest.warns(ht.AccuracyWarning) as caught:
        ht.simulate("a > b", PARAMS, 30, reps=750)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.fixture(scope="module")
def thesis():
    return runpy.run_path(Path(__file__).parents[2] / "docs/examples/thesis_tables.py")


@pytest.mark.parametrize(
    ("design", "printed"),
    [
        ({"absolute": True}, 0.960),
        ({"absolute": True, "nobs": 20}, 0.855),
        ({"absolute": True, "k": 2}, 0.810),
        ({"sigma": 2}, 0.797),
    ],
)
def test_cells_of_the_thesis(thesis, design, printed):
    assert (thesis["replicates"](**design) > 0).mean() == pytest.approx(printed, abs=0.05)


def test_a_cell_of_table_9(thesis):
    true, wrong = (thesis["replicates"](turned, k=5) for turned in (0, 1))
    assert (true >= wrong).mean() == pytest.approx(0.947, abs=0.05)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"params": [0.1, 0.2]}, "dict of true coefficients"),
        ({"params": {}}, "from 1 to 200 predictors"),
        ({"params": {"a": np.nan, "b": 1}}, r"params\['a'\]"),
        ({"params": {"a": 1}}, "Unknown name 'b'"),
        ({"params": {"a": 1, "C(g)[2]": 1}}, "looks like a level"),
        ({"nobs": 4}, "at least 5"),
        ({"nobs": 20.5}, "whole number"),
        ({"sigma": 0}, "sigma must be a positive"),
        ({"reps": 0}, "reps must be"),
        ({"reps": 10**9}, "at most"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"corr": -0.5}, "between -0.5 and 1"),
        ({"corr": "high"}, "corr must be a number"),
        ({"corr": np.eye(2)}, "3 by 3"),
        ({"corr": np.triu(CORR)}, "symmetric"),
        ({"corr": 2 * CORR}, "diagonal"),
        ({"corr": np.ones((3, 3))}, "positive definite"),
        ({"groups": "g"}, "groups does not apply"),
        ({"fraction": 10}, "Lower fraction"),
        ({"hypotheses": "Intercept > 0", "standardize": True}, "no standardized value"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        ht.simulate(**{"hypotheses": "a > b", "params": PARAMS, "nobs": 20} | changes)


@pytest.mark.parametrize("name", ["x:z", "x*z", "I(x**2)", "np.square(w)", "np.log(x)", "I(w > 0)"])
def test_a_function_of_predictors_is_not_taken_for_a_normal_one(name):
    with pytest.raises(ValueError, match="Pass a model with this term as design"):
        ht.simulate("x > 0", {"x": 0.3, "z": 0.3, name: 0.2}, 50)


def test_a_transform_that_stands_alone_may_be_the_normal_predictor():
    plain, logs = (
        ht.simulate(f"{a} > 0", {a: 0.3, b: 0.1}, 50, reps=20).summary_frame()
        for a, b in (("x", "z"), ("np.log(x)", "np.log(z)"))
    )
    assert plain.select_dtypes("number").equals(logs.select_dtypes("number"))
