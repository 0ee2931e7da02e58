import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht
from statsmodels_hyptest.models import Estimates, require_testable
from tests.reading import read_estimates

COV = np.array([[4, 1, 0.5], [1, 2, 0.2], [0.5, 0.2, 1]])
PARAMS = {"a": 1, "b": 2, "c": 3}
LABELLED = pd.DataFrame(COV, index=list(PARAMS), columns=list(PARAMS))


@given(st.permutations(list(PARAMS)), st.permutations(list(PARAMS)))
def test_a_labelled_covariance_comes_in_any_order(rows, columns):
    assert_allclose(Estimates(pd.Series(PARAMS), LABELLED.loc[rows, columns]).cov, COV)


@pytest.mark.parametrize(
    ("params", "cov"),
    [
        (PARAMS, COV.tolist()),
        (PARAMS, LABELLED.to_dict()),
        (PARAMS, pd.DataFrame(COV)),
        (PARAMS, LABELLED.iloc[::-1, ::-1].reset_index(drop=True)),
        (PARAMS, np.where(np.tri(3), COV, np.nan)),
        ([1, 2, 3], LABELLED),
        (pd.Series(PARAMS).to_frame("estimate"), COV),
    ],
)
def test_what_people_bring(params, cov):
    estimates = Estimates(params, cov)
    assert estimates.names == ("a", "b", "c")
    assert_allclose(estimates.params, [1, 2, 3])
    assert_allclose(estimates.cov, COV)


@pytest.mark.parametrize("variances", [[1, 4], {"b2": 4, "b1": 1}, pd.Series({"b2": 4, "b1": 1})])
def test_the_2014_example_from_variances_and_without_nobs(variances):
    estimates = Estimates({"b1": 1, "b2": 2}, variances)
    assert estimates.nobs is None
    assert ht.bayes_order_test(estimates, "b1 > b2").fit["H1"] == pytest.approx(0.327360, abs=1e-6)


def test_unlabelled_estimates_count_from_one():
    assert Estimates(pd.Series([1, 2]), [1, 1]).names == ("x1", "x2")
    assert Estimates(0.5, 0.1, df_resid=np.inf).df_resid is None


def test_rounding_is_forgiven_until_a_hypothesis_needs_the_lost_digits():
    rounded = [[1, 0.7, 0.71], [0.7, 1, -0.01], [0.72, -0.01, 1]]
    estimates = Estimates(PARAMS, rounded)
    assert_allclose(estimates.cov[[0, 2], [2, 0]], 0.715)
    require_testable(estimates, np.eye(3)[:2])
    with pytest.raises(ht.ModelError, match=r"indefinite.*more digits"):
        ht.bayes_order_test(estimates, "(a, b, c) > 0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PARAMS, np.eye(2)), r"shape \(2, 2\), but there are 3"),
        ((PARAMS, LABELLED.rename(columns={"c": "d"})), "lacks 'c'"),
        ((PARAMS, [1, -1, 1]), "negative variance for 'b'"),
        ((PARAMS, [1, np.nan, 1]), "not a finite number for 'b'"),
        ((PARAMS, np.tril(COV)), "not symmetric"),
        (([1, 2], [[1, 2], [2, 1]]), "correlation beyond 1 for 'x1', 'x2'"),
        ((PARAMS, 1.9 * np.eye(3) - 0.9), "not positive semidefinite"),
        (({"a": np.nan}, [1]), "estimate of 'a'"),
        (([], []), "one estimate for each"),
        ((np.ones((2, 2)), np.eye(4)), "one estimate for each"),
        ((["0,5"], [1]), "real numbers"),
        (([1, 2], [[1], [0, 1]]), "rows of one length"),
        ((pd.Series([1, 2], ["a", "a"]), [1, 1]), "named 'a'"),
        (([1], [1], 0), "nobs must be a positive number"),
        (([1], [1], "20"), "nobs must be a positive number"),
        (([1], [1], 20, np.nan), "df_resid must be a positive number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ht.ModelError, match=message):
        Estimates(*arguments)


def test_estimates_own_their_arrays_and_reading_leaves_them_alone():
    params = np.ones(3)
    estimates = Estimates(params, COV, nobs=50)
    params[:] = 0
    assert read_estimates(estimates, nobs=10).nobs == 10
    assert (estimates.nobs, estimates.params.sum()) == (50, 3)


@pytest.mark.parametrize("option", [{"standardize": True}, {"groups": "g"}])
def test_options_that_need_data_are_refused(option):
    with pytest.raises(ht.ModelError, match=f"{next(iter(option))} needs the data"):
        read_estimates(Estimates(PARAMS, COV), **option)


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 5))
def test_variance_is_required_only_on_the_span_of_the_rows(seed, rank, count):
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.integers(-8, 8, 5)
    root = rng.normal(size=(5, rank)) * units[:, None]
    estimates = Estimates(np.zeros(5), root @ root.T)
    rows = rng.normal(size=(count, 5)) / units
    rows = np.vstack([rows, rows.sum(axis=0), np.zeros(5)])
    if count <= rank:
        require_testable(estimates, rows)
    else:
        with pytest.raises(ht.ModelError, match="singular"):
            require_testable(estimates, rows)
