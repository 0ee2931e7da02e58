"""The method on results objects, and what must not change an answer."""

import inspect
import pydoc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import statsmodels_hyptest as ht

NAMES = ["a", "b", "c", "d"]
seeds = st.integers(0, 10_000)


def make_data(seed):
    rng = np.random.default_rng(seed)
    design = rng.standard_normal((40, 4)) @ (np.eye(4) + 0.4 * rng.standard_normal((4, 4)))
    response = design @ rng.normal(0, 0.2, 4) + rng.standard_normal(40)
    return pd.DataFrame(design, columns=NAMES).assign(y=response)


def ols(data):
    return sm.OLS(data.y, sm.add_constant(data.drop(columns="y"))).fit()


def assert_agree(first, second):
    for name in ("bf_unconstrained", "bf_complement"):
        one, other = first.figures[name], second.figures[name]
        assert np.all(abs(one.log - other.log) <= 5 * np.hypot(one.error, other.error) + 1e-6)


def test_every_way_to_call_gives_the_same_digits():
    data = make_data(0)
    res = smf.ols("y ~ a + b + c + d", data).fit()
    estimates = ht.Estimates(res.params, res.cov_params(), res.nobs, res.df_resid)
    arrays = sm.OLS(data.y.to_numpy(), sm.add_constant(data[NAMES].to_numpy())).fit()
    text = "a > b > c > d > 0; a = b"
    expected = res.bayes_order_test(text).pmp
    for test in (
        res._results.bayes_order_test(text),
        ht.bayes_order_test(res, text),
        ht.bayes_order_test(estimates, text),
        arrays.bayes_order_test("x1 > x2 > x3 > x4 > 0; x1 = x2"),
    ):
        pd.testing.assert_series_equal(test.pmp, expected, rtol=1e-6)


def test_import_serves_earlier_fits_and_loads_nothing_heavy():
    script = (
        "import sys, statsmodels.api as sm\n"
        "res = sm.OLS([1.0, 2, 4], [1.0, 2, 3]).fit()\n"
        "before = set(sys.modules)\n"
        "import statsmodels_hyptest\n"
        "assert 'bayes_order_test' in dir(res)\n"
        "assert res.bayes_order_test('x1 > 0').fit['H1'] > 0.99\n"
        "assert 'matplotlib' not in set(sys.modules) - before\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_completion_and_help():
    res = ols(make_data(0))
    assert "bayes_order_test" in dir(res)
    assert list(inspect.signature(res.bayes_order_test).parameters)[:2] == [
        "hypotheses",
        "standardize",
    ]
    assert "prior_center : float or dict" in pydoc.render_doc(res.bayes_order_test)


def test_mixin_serves_a_class_of_ones_own():
    class Own(ht.BayesOrderTestMixin):
        params = pd.Series({"a": 1.0})

        def cov_params(self):
            return np.eye(1)

    assert Own().bayes_order_test("a > 0").fit["H1"] == pytest.approx(stats.norm.cdf(1))


@pytest.mark.parametrize("method", ["auto", "sampling"])
def test_seed_sets_the_digits_and_nothing_else_is_touched(method):
    res = ols(make_data(0))
    before = res.params.copy(), res.cov_params().copy(), np.random.get_state()[1:3]  # noqa: NPY002

    def digits(**options):
        test = res.bayes_order_test("a > b > c > d > const", method=method, **options)
        return test.complexity["H1"], test.fit["H1"]

    assert digits() == digits() != digits(rng=1) == digits(rng=np.random.default_rng(1))
    after = res.params, res.cov_params(), np.random.get_state()[1:3]  # noqa: NPY002
    np.testing.assert_equal([np.asarray(x) for x in after[:2]], [np.asarray(x) for x in before[:2]])
    np.testing.assert_equal(after[2], before[2])


def test_only_a_joint_complement_needs_joint_variance():
    estimates = ht.Estimates([1, 2], [[1, 1], [1, 1]])
    test = ht.bayes_order_test(estimates, "x1 > 0; x2 > 0", alternative=None)
    assert test.fit.tolist() == pytest.approx(stats.norm.cdf([1, 2]))
    for text in ("x1 > x2", "x1 > 0; x2 > 0"):
        with pytest.raises(ht.ModelError):
            ht.bayes_order_test(estimates, text)


orders = st.sampled_from(
    [
        "{a} > {b} > {c} > {d}",
        "abs({a}) > abs({b}) > abs({c})",
        "({a}, {b}) > ({c}, {d}); {a} = {b} > {c}",
        "{a} > {b} or abs({c}) > {d}",
        "{a} > {b} > 0; {b} > {c} > 0",
    ]
)


@given(seeds, orders, st.permutations(NAMES))
def test_renaming_and_reordering_terms(seed, template, order):
    data = make_data(seed)
    new = {"a": "z z", "b": "y[1]", "c": "R&D", "d": "a"}
    changed = ols(data[[*order, "y"]].rename(columns=new)).bayes_order_test(template.format(**new))
    assert_agree(ols(data).bayes_order_test(template.format(**{n: n for n in NAMES})), changed)


@given(seeds, orders, st.integers(-8, 8))
def test_rescaling_the_response(seed, template, power):
    data, text = make_data(seed), template.format(**{n: n for n in NAMES})
    rescaled = data.assign(y=data.y * 10.0**power)
    assert_agree(ols(data).bayes_order_test(text), ols(rescaled).bayes_order_test(text))


@given(
    seeds,
    st.sampled_from(["absolute a > b > c > d", "absolute a > (b & c)", "absolute a = b > c > 0.1"]),
    st.sampled_from(NAMES),
)
def test_negating_a_column_under_abs(seed, text, column):
    data = make_data(seed)
    tests = [
        ols(frame).bayes_order_test(text, alternative=None)
        for frame in (data, data.assign(**{column: -data[column]}))
    ]
    assert_agree(*tests)


# Each strategy gives the text together with a function that evaluates it on draws.
names = st.sampled_from(NAMES).map(lambda name: (name, lambda x: x[name]))
differences = st.permutations(NAMES).map(
    lambda n: (f"{n[0]} - 2*{n[1]}", lambda x: x[n[0]] - 2 * x[n[1]])
)
sizes = (names | differences).map(lambda t: (f"abs({t[0]})", lambda x: abs(t[1](x))))
numbers = st.sampled_from([0, 0.1, 0.3]).map(lambda number: (str(number), lambda x: number))
comparisons = st.tuples(names | differences | sizes, names | sizes | numbers).map(
    lambda p: (f"{p[0][0]} > {p[1][0]}", lambda x: p[0][1](x) > p[1][1](x))
)


def combined(parts):
    pairs = st.tuples(parts, parts)
    return (
        pairs.map(lambda p: (f"({p[0][0]}) & ({p[1][0]})", lambda x: p[0][1](x) & p[1][1](x)))
        | pairs.map(lambda p: (f"({p[0][0]}) or ({p[1][0]})", lambda x: p[0][1](x) | p[1][1](x)))
        | parts.map(lambda p: (f"not ({p[0]})", lambda x: ~p[1](x)))
    )


@given(seeds, combined(st.recursive(comparisons, combined, max_leaves=2)))
def test_small_hypotheses_agree_with_plain_sampling(seed, hypothesis):
    text, holds = hypothesis
    res, size = ols(make_data(seed)), 40_000
    cov, rng = res.cov_params().loc[NAMES, NAMES], np.random.default_rng(seed)

    def share(loc, scale, df):
        points = stats.multivariate_t(loc, scale, df=df).rvs(size, random_state=rng)
        return holds(dict(zip(NAMES, points.T, strict=True))).mean()

    counted = [share(res.params[NAMES], cov, 35), share(np.zeros(4), cov * 35, 1)]
    assume(0 < counted[1] < 1)
    try:
        test = res.bayes_order_test(text, prior_center=0)
    except ht.HypothesisError:
        assume(False)
    for name, expected in zip(("fit", "complexity"), counted, strict=True):
        log, error = (column[0] for column in test.figures[name])
        p = np.exp(log)
        assert abs(p - expected) <= 5 * np.hypot(p * error, (p * (1 - p) / size) ** 0.5) + 2 / size


def test_a_singular_covariance_is_refused_under_a_comparison_that_can_tie():
    estimates = ht.Estimates({"a": 1, "b": -1}, [[1, 1], [1, 1]])
    with pytest.raises(ht.ModelError, match="singular"):
        ht.bayes_order_test(estimates, "abs(a + b) < abs(a) + abs(b)")
