import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht
from tests.quantities.conftest import assert_same_estimates, assert_same_test


def survey(rows=600):
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.integers(2, size=(rows, 3)), columns=["a", "b", "c"])
    d = d.assign(x=rng.normal(40, 9, rows), z=rng.gamma(4, 3, rows), g=rng.choice([*"pqr"], rows))
    d = d.assign(k=rng.integers(3, size=rows), year=rng.integers(1995, 2005, rows))
    d = d.assign(sex=d.c + 1, sign=2 * d.c - 1, rare=(np.arange(rows) % 97 == 5) * 1)
    return d.assign(y=d.a * d.b + 0.02 * d.x + rng.normal(size=rows))


DATA = survey()


def both(rhs, made, call):
    """Call on a fit with some columns made by hand, and on one that has them in its formula."""
    columns = {f"m{at}": eval(each, {"np": np}, DATA) for at, each in enumerate(made)}
    by_hand = smf.ols(f"y ~ {rhs.format(*columns)}", DATA.assign(**columns)).fit()
    spelled = smf.ols(f"y ~ {rhs.format(*(f'I({each})' for each in made))}", DATA).fit()
    return call(by_hand), call(spelled)


@pytest.mark.parametrize(
    ("rhs", "made", "of", "by", "at"),
    [
        ("a + b + {}", ["a*b"], None, ["a", "b"], None),
        ("{} + a + b", ["a*b"], None, "a", None),
        ("a + b + g + {}", ["a*b"], None, "g", None),
        ("a + b + {}", ["a*(1 - b)"], None, "b", None),
        ("C(a) + b + {}", ["a*b == 1"], None, "a", None),
        ("a + b + c + {} + {} + {} + {}", ["a*b", "a*c", "b*c", "a*b*c"], None, "a", None),
        ("a + x + {}", ["a*x"], "x", "a", None),
        ("a + x + {}", ["a*x"], None, "a", None),
        ("rare + x + {}", ["rare*x"], "x", "rare", None),
        ("{} + sex + x", ["sex*x"], "x", "sex", None),
        ("sign + x + {}", ["sign*x"], None, "sign", None),
        ("a + np.log(x) + {}", ["a*np.log(x)"], "x", "a", None),
        ("g + x + {} + {}", ["(g == 'q')*x", "(g == 'p')*x"], "x", "g", None),
        ("a + C(year) + {}", ["a*(year > 2000)"], None, "a", None),
        ("C(k) + x + {}", ["k*x"], "x", "k", None),
        ("x + z + {}", ["(x - 40)*(z - 12)"], "x", None, {"z": [5, 20]}),
        ("g*(x + {})", ["x**2/100"], "x", "g", {"x": [30, 50]}),
        ("x + {} + {}", ["(x - 40)**2", "(x - 40)**3"], None, None, {"x": [30, 50]}),
        ("year + {}", ["year**2"], "year", None, None),
        ("k + {}", ["k**2"], "k", None, {"k": [0, 2]}),
    ],
)
def test_a_product_made_by_hand_gives_what_the_formula_gives(rhs, made, of, by, at, engine):
    found, expected = both(
        rhs, made, lambda res: ht.slopes(res, of, by, at) if of else ht.means(res, by, at)
    )
    assert_same_estimates(found, expected, rtol=1e-5)


@pytest.mark.parametrize("other", ["b", "x", "(x - 40)"])
def test_so_does_its_test(other):
    def quantities(res):
        return ht.slopes(res, "x", "a") if "x" in other else ht.means(res, "a")

    data = DATA.assign(a=DATA.a * DATA.c)
    data = data.assign(made=data.eval(f"a*{other}"))
    fits = (smf.ols(f"y ~ a + b + x + {t}", data).fit() for t in ("made", f"a:I({other})"))
    found, expected = (quantities(res).bayes_order_test("a[1] = a[0]") for res in fits)
    assert_same_test(found, expected)
    assert "made = a * " in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("rhs", "made", "of", "by", "at"),
    [
        ("x + {}", "np.log(x)", "x", None, None),
        ("x + {}", "np.maximum(x - 45, 0)", "x", None, None),
        ("x + {}", "np.round(x**2)", "x", None, None),
        ("x + {}", "x > 45", None, None, {"x": [30, 50]}),
        ("k + {}", "1*(k > 0)", None, None, {"k": [0, 2]}),
        ("k + {}", "np.sqrt(k)", "k", None, None),
        ("x + z + {}", "x/z", "x", None, None),
        ("x + {} + z", "x/z", "z", None, None),
        ("z + {} + x", "x/z", "x", None, None),
        ("g + C(k) + {}", "1*((g == 'p') == (k == 1))", None, ["g", "k"], None),
    ],
)
def test_any_other_function_is_refused_unless_it_is_given_a_value(rhs, made, of, by, at):
    data = DATA.assign(made=eval(made, {"np": np}, DATA))
    res = smf.ols(f"y ~ {rhs.format('made')}", data).fit()

    def call(at):
        return ht.slopes(res, of, by, at) if of else ht.means(res, by, at)

    with pytest.raises(ht.ModelError, match="'made' is a function of") as refusal:
        call(at)
    held = {name: data[name][0] for name in data if f"'{name}': ..." in str(refusal.value)}
    assert call((at or {}) | held).names


@pytest.mark.parametrize("clusters", [4, 6, 30])
def test_properties_of_the_same_clusters_are_no_functions_of_each_other(clusters):
    rng = np.random.default_rng(0)
    schools = pd.DataFrame(rng.normal(size=(clusters, 2)), columns=["u", "v"])
    data = DATA.join(schools, on=DATA.index.to_numpy() % clusters)
    res = smf.ols("y ~ u + v + a + rare", data).fit()
    assert_allclose(ht.slopes(res, "u").params, res.params.u)
    assert_allclose(np.diff(ht.means(res, at={"u": [0, 1]}).params), res.params.u)


def test_nor_are_series_that_rise_together_or_a_dummy_for_one_row():
    data = sm.datasets.macrodata.load_pandas().data.assign(t=range(203), odd=np.arange(203) == 9)
    res = smf.ols("realcons ~ t + pop + cpi + realgdp + odd", data).fit()
    for name in ("t", "pop", "cpi"):
        assert_allclose(np.diff(ht.means(res, at={name: [0, 1]}).params), res.params[name])


def test_a_step_leaves_a_slope_alone_and_can_be_its_moderator():
    data = DATA.assign(late=1 * (DATA.x > 45), since=np.maximum(DATA.x - 45, 0))
    res = smf.ols("y ~ x + late", data).fit()
    assert_allclose(ht.slopes(res, "x").params, res.params.x)
    res = smf.ols("y ~ x + late + since", data).fit()
    assert_allclose(ht.slopes(res, "x", "late").params, res.params[["x", "since"]].cumsum())


@pytest.mark.parametrize("rhs", ["q + r", "0 + p + q + r"])
def test_dummies_that_exclude_each_other_have_only_the_cells_of_their_factor(rhs):
    res = smf.ols(f"y ~ {rhs}", DATA.join(pd.get_dummies(DATA.g, dtype=int))).fit()
    cells = ht.means(res, [name for name in "pqr" if name in rhs])
    assert_allclose(sorted(cells.params), sorted(DATA.groupby("g").y.mean()))
    assert len(cells.plot().axes) == 1
    with pytest.raises(ht.ModelError, match="exclude each other"):
        cells.bayes_order_test(f"{'p[0]:' * ('p' in rhs)}q[1]:r[1] > 0")


@pytest.mark.parametrize(
    "centred", ["I(x - x.mean())", "I((x - np.mean(x))/x.std())", "x + I((x - x.mean())**2)"]
)
def test_a_variable_may_be_centred_on_all_the_rows(centred, engine):
    data = DATA.assign(y=DATA.y.mask(DATA.x > 55))
    plain = "x + I(x**2)" if "**" in centred else "x"
    fits = [smf.ols(f"y ~ g*({each})", data).fit() for each in (centred, plain)]
    assert_same_estimates(*(ht.slopes(res, "x", "g") for res in fits))
    assert_same_estimates(*(ht.means(res, "g", {"x": [30, 70]}) for res in fits))
    with pytest.raises(ht.ModelError, match="all the rows together"):
        ht.slopes(smf.ols("y ~ x.rank()", data).fit(), "x")


@pytest.mark.parametrize("season", ["C(t % 4)", "C(t % 2)", "t % 7 > 4", "C(t // 3 % 4)"])
def test_seasons_are_no_steps_in_a_trend(season):
    data = DATA.assign(t=DATA.index)
    data["season"] = eval(season, {"C": lambda each: each.astype(str)}, data)
    res = smf.ols("y ~ t + season", data).fit()
    assert_allclose(np.diff(ht.means(res, at={"t": [10, 110]}).params), 100 * res.params.t)


@pytest.mark.parametrize("low", [0, -1])
def test_factors_that_are_aliased_by_design_stay_additive(low):
    data = DATA.assign(f=DATA.a ^ DATA.b)
    data[["a", "b", "f"]] = data[["a", "b", "f"]].replace(0, low)
    res = smf.ols("y ~ a + b + f", data).fit()
    for of, by in ("ab", "ba", "fa", "af"):
        assert_allclose(ht.slopes(res, of, by).params, res.params[of])
        assert_allclose(np.diff(ht.means(res, of).params), (1 - low) * res.params[of])
        assert_allclose(np.diff(ht.means(res, [by, of]).params)[::2], (1 - low) * res.params[of])


def test_so_do_those_of_a_latin_square():
    data = DATA.assign(t=(DATA.k + pd.factorize(DATA.g)[0]) % 3)
    res = smf.ols("y ~ g + C(k) + C(t)", data).fit()
    cells = np.reshape(ht.means(res, ["g", "k"]).params, (3, 3))
    assert_allclose(cells[:, 1] - cells[:, 0], res.params["C(k)[T.1]"])


@pytest.mark.parametrize(("sizes", "is_made"), [([5, 2, 2, 3], False), ([3, 3, 3, 3], True)])
def test_in_a_dozen_rows_only_a_balanced_layout_shows_a_product(sizes, is_made):
    a, b = np.divmod(np.repeat(range(4), sizes), 2)
    res = smf.ols("y ~ a + b + c", DATA[:12].assign(a=a, b=b, c=a * b)).fit()
    expected = res.params.a + np.array([0, is_made * res.params.c])
    assert_allclose(ht.slopes(res, "a", "b").params, expected)
