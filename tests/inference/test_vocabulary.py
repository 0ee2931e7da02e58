"""Terms, reference levels and sizes on real fits, against other codings and direct computation."""

from functools import partial

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from linearmodels import IV2SLS

import statsmodels_hyptest as ht
from statsmodels_hyptest.inference.source import read_source
from statsmodels_hyptest.options import Options


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(4)
    n = 150
    frame = pd.DataFrame(
        {"x": rng.gamma(2, 3, n), "g": rng.choice(list("abc"), n, p=[0.2, 0.3, 0.5])}
    )
    frame["z"] = 0.1 * frame.x + rng.normal(size=n)
    frame["dose"] = pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "mid", "hi"])
    frame["time"], frame["w"] = rng.integers(-2, 2, n), rng.integers(1, 4, n)
    frame["y"] = 0.1 * frame.x * (1 + frame.z) + (frame.g == "c") + 0.2 * frame.dose.cat.codes
    frame["y"] += rng.normal(size=n)
    return frame


def compiled(res, text, **options):
    source = read_source(res, Options(**options))
    return source.compile(text)[0], source.estimates.params


def size(res, names, **options):
    hypothesis, params = compiled(res, f"size({names}) > 1", **options)
    return float(hypothesis.pieces[0].region.evaluate(params)) + 1


@pytest.mark.parametrize(
    ("formula", "short", "long"),
    [
        ("g", "g[T.c] > g[T.b] > g[T.a]", "g[T.c] > g[T.b] > 0"),
        ("C(g, Treatment('b'))", "g[T.b] > g[T.a]", "0 > C(g, Treatment('b'))[T.a]"),
        ("g*x", "x:g[T.b] > x:g[T.a]", "g[T.b]:x > 0"),
        ("C(g)", "g = 0", "(C(g)[T.b], C(g)[T.c]) = 0"),
        ("g", "C(g) = 0", "(g[T.b], g[T.c]) = 0"),
        ("dose", "increasing(dose)", "0 < dose[T.mid] < dose[T.hi]"),
        ("0 + dose", "increasing(dose)", "dose[lo] < dose[mid] < dose[hi]"),
        ("C(time, Treatment(-1))", "increasing(time)", "time[T.-2] < 0 < time[T.0] < time[T.1]"),
        ("C(g, levels=['a', 'b', 'c'])", "decreasing(g)", "0 > g[T.b] > g[T.c]"),
    ],
)
def test_short_form_is_the_long_one(frame, formula, short, long):
    res = smf.ols(f"y ~ {formula}", frame).fit()
    assert compiled(res, short)[0].pieces == compiled(res, long)[0].pieces


def test_trend_in_alphabetical_levels_is_refused(frame):
    with pytest.raises(ht.HypothesisError, match="only alphabetical"):
        smf.ols("y ~ g", frame).fit().bayes_order_test("increasing(g)")


def test_names_alone_give_no_order_and_no_place_to_a_reference_level(frame):
    formula = "y ~ 1 + g + C(dose) + C(time, contr.treatment(base=-1))"
    res = IV2SLS.from_formula(formula, frame).fit()
    short, long = "increasing(dose)", "0 < dose[T.mid] < dose[T.hi]"
    assert compiled(res, short)[0].pieces == compiled(res, long)[0].pieces
    with pytest.raises(ht.HypothesisError, match="only alphabetical"):
        compiled(res, "increasing(g)")
    with pytest.raises(ht.HypothesisError, match="where its reference level belongs"):
        compiled(res, "increasing(time)")


def carried(route, data):
    """Return a fit or estimates of y ~ v, and how their names end."""
    ols = smf.ols("y ~ v", data).fit()
    if route == "joint":
        return ht.joint({"a": ols, "b": smf.ols("z ~ v", data).fit()}, independent=False), "[a]"
    routes = {
        "margeff": lambda: smf.poisson("I(time + 2) ~ v", data).fit(disp=0).get_margeff(),
        "lifelines": lambda: CoxPHFitter().fit(data, "x", formula="v"),
        "dmatrices": lambda: sm.OLS(*patsy.dmatrices("y ~ v", data, return_type="dataframe")).fit(),
        "linearmodels": lambda: IV2SLS.from_formula("y ~ 1 + v", data).fit(),
        "typed": lambda: ht.Estimates(ols.params, ols.cov_params()),
    }
    return routes[route](), ""


@pytest.mark.parametrize(
    "route", ["joint", "margeff", "lifelines", "dmatrices", "linearmodels", "typed"]
)
def test_no_route_guesses_the_place_of_a_reference_level(frame, route):
    def fitted(levels, ordered=False):
        values = np.array(levels)[frame.w - 1]
        return carried(route, frame.assign(v=pd.Categorical(values, levels) if ordered else values))

    def assert_rises(res, end, levels):
        long = " < ".join(["0", *(f"v[T.{level}]{end}" for level in levels[1:])])
        assert compiled(res, f"increasing(v{end})")[0].pieces == compiled(res, long)[0].pieces

    for levels in ["week 4", "week 8", "week 12"], ["4", "8", "12"]:
        res, end = fitted(levels)
        with pytest.raises(ht.HypothesisError, match="0 in the place of the reference"):
            compiled(res, f"increasing(v{end})")
    for levels, ordered in (["lo", "mid", "hi"], True), (["0", "1", "2"], False):
        assert_rises(*fitted(levels, ordered), levels)

    levels = ["control", "low", "medium"]
    values = pd.Categorical.from_codes(frame.w - 1, levels, ordered=True)
    res, end = carried(route, frame.assign(v=values))
    if route in ("joint", "margeff"):
        assert_rises(res, end, levels)
    else:
        with pytest.raises(ht.HypothesisError, match="only alphabetical") as refusal:
            compiled(res, "increasing(v)")
        assert "Categorical" not in str(refusal.value)


def test_joint_fits_that_disagree_on_a_factor_share_no_levels(frame):
    other = frame.assign(g=pd.Categorical(frame.g, list("acb")))
    fits = {"a": smf.ols("y ~ g", frame).fit(), "b": smf.ols("z ~ g", other).fit()}
    with pytest.raises(ht.HypothesisError, match="only alphabetical"):
        compiled(ht.joint(fits, independent=False), "increasing(g[a])")


def test_joint_fits_keep_their_own_scales(frame):
    logit = smf.logit("hit ~ x", frame.assign(hit=(frame.y > 2) * 1)).fit(disp=0)
    both = ht.joint({"a": logit, "b": smf.ols("z ~ x", frame).fit()}, independent=False)
    assert "log odds for [a]" in str(both)
    test = both.bayes_order_test("x[a] < 1")
    assert test.estimates.scale == "log odds"
    expected = logit.bayes_order_test("exp(x) < 1").fit["H1"]
    assert test.as_ratios["H1"].fit["H1"] == pytest.approx(expected)
    assert not both.bayes_order_test("x[b] < 1").as_ratios
    mixed = "x[a] < 1 & x[b] < 1"
    for result in both.bayes_order_test(mixed), ht.tabulate([both, both], mixed):
        advice = "odds ratio, write exp(x[a]) < 1 & x[b] < 1"
        assert advice in result.summary().findings[0]


@pytest.mark.parametrize("name", ["18-24", "<5", "a b", "50%", "2020Q1", "x²", "not"])
def test_any_column_stands_for_its_coefficients_in_all_equations(frame, name):
    res = sm.MNLogit(frame.w, pd.DataFrame({name: frame.x, "z": frame.z})).fit(disp=0)
    short, long = f"{name} > z[2]", f"({name}[2], {name}[3]) > z[2]"
    assert compiled(res, short)[0].pieces == compiled(res, long)[0].pieces


@pytest.mark.parametrize("coding", ["g", "C(g, Sum)", "C(g, Treatment('c'))", "0 + g"])
def test_size_is_the_sd_of_the_contribution(frame, coding):
    plain = smf.ols("y ~ g + x + bs(z, df=4)", frame).fit()
    parts = plain.model.exog * plain.params.to_numpy()
    res = smf.ols(f"y ~ {coding} + x + bs(z, df=4)", frame).fit()
    for names, columns in {
        "g": [1, 2],
        "x": [3],
        "bs(z, df=4)": [4, 5, 6, 7],
        "g, x": [1, 2, 3],
    }.items():
        expected = parts[:, columns].sum(axis=1).std(ddof=1)
        assert size(res, names) == pytest.approx(expected)
        assert size(res, names, standardize=True) == pytest.approx(expected / frame.y.std())


def test_size_counts_frequency_weights(frame):
    weighted = smf.glm("y ~ g + x", frame, freq_weights=frame.w).fit()
    repeated = smf.glm("y ~ g + x", frame.loc[frame.index.repeat(frame.w)]).fit()
    assert size(weighted, "g") == pytest.approx(size(repeated, "g"))


@pytest.mark.parametrize("formula", ["x*z + g", "x*g + z", "x*z*g"])
def test_sizes_with_interactions_ignore_units_origins_and_coding(frame, formula):
    other = frame.assign(x=2000 + 7 * frame.x, z=frame.z / 1e3 - 1, g=frame.g.replace("a", "d"))
    res, recoded = (smf.ols(f"y ~ {formula}", each).fit() for each in (frame, other))
    for term in ["x", "z", "g", formula[:3].replace("*", ":")]:
        expected = size(res, term)
        assert size(recoded, term) == pytest.approx(expected, rel=1e-5)
        assert size(res, term, standardize=True) == pytest.approx(expected / frame.y.std())


def test_interaction_keeps_what_the_main_effects_cannot_fit(frame):
    full, additive = (smf.ols(f"y ~ x {sign} g", frame).fit() for sign in "*+")
    assert size(full, "x:g") == pytest.approx((full.fittedvalues - additive.fittedvalues).std())
    assert size(full, "x") == pytest.approx(abs(additive.params["x"]) * frame.x.std())


@pytest.mark.parametrize("shift", [0, -6, 50])
def test_a_variable_has_the_size_of_its_whole_polynomial(frame, shift):
    data = frame.assign(x=frame.x + shift)
    res, line = (smf.ols(f"y ~ {each}", data).fit() for each in ("x + I(x**2)", "x"))
    assert size(res, "x") == pytest.approx(res.fittedvalues.std())
    assert size(res, "I(x**2)") == pytest.approx((res.fittedvalues - line.fittedvalues).std())
    assert compiled(res, "size(x) > 1")[0].expansions == (("size(x)", ("size(x, I(x ** 2))",)),)
    with pytest.raises(ht.HypothesisError, match="never smaller"):
        compiled(res, "size(I(x**2)) > size(x)")
    assert compiled(res, "2*size(I(x**2)) > size(x)")

    res = smf.ols("y ~ g*(x + I(x**2))", data).fit()
    sizes = ht.rank(res, rtol=0.2).sizes
    assert [size(res, label, standardize=True) for label in sizes.index] == pytest.approx(sizes)


def test_a_difference_of_columns_has_the_size_of_its_own_column(frame):
    res = smf.ols("y ~ x + I(z - x)", frame).fit()
    expected = abs(res.params[1:]) * [frame.x.std(), (frame.z - frame.x).std()]
    assert [size(res, name) for name in expected.index] == pytest.approx(expected)


def test_sizes_of_columns_are_the_standardized_order(frame):
    res = sm.OLS(frame.y.to_numpy(), sm.add_constant(frame[["x", "z"]].to_numpy())).fit()
    by_size = res.bayes_order_test("size(x1) > size(x2)")
    standardized = res.bayes_order_test("abs(x1) > abs(x2)", standardize=True)
    assert by_size.bf_complement["H1"] == pytest.approx(standardized.bf_complement["H1"], rel=1e-4)


def test_size_needs_one_equation(frame):
    res = smf.mnlogit("w ~ x + g", frame).fit(disp=0)
    assert size(res, "x[2]") == pytest.approx(abs(res.params.loc["x", 0]) * frame.x.std())
    with pytest.raises(ht.ModelError, match="one equation"):
        res.bayes_order_test("size(g) > size(x)")
    with pytest.raises(ht.HypothesisError, match="a term or a list"):
        res.bayes_order_test("size(x[2] - x[3]) > 1")


@pytest.mark.parametrize("model", [sm.OLS, partial(IV2SLS, endog=None, instruments=None)])
def test_tuple_columns_go_by_what_the_summary_prints(frame, model):
    exog = pd.DataFrame({("x", 1): frame.x, ("z", 2): frame.z, "const": 1.0})
    res = model(frame.y, exog).fit()
    assert "('x', 1)" in str(res.summary() if model is sm.OLS else res.summary)
    assert compiled(res, "('x', 1) > ('z', 2)")[0].pieces == compiled(res, "x_1 > z_2")[0].pieces


def test_coefficients_used_only_through_size_are_marked(frame):
    res = smf.ols("y ~ g + x + z", frame).fit()
    assert compiled(res, "size(g) > size(x) & x > z")[0].only_sized == (1, 2)
