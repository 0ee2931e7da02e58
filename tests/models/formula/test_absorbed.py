"""Products with a factor that has no column, against least squares with a dummy for each unit."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from linearmodels import FirstDifferenceOLS, PanelOLS, PooledOLS
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht
from tests.reading import read_estimates

pytestmark = pytest.mark.filterwarnings(
    r"ignore:\s*(Variables have been|The design matrix is rank)"
)
NUMERIC = ["y", "x", "w", "m", "tr", "post", "count", "age"]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    unit, t = np.divmod(np.arange(180), 6)
    data = pd.DataFrame({"id": unit, "t": t, "m": rng.normal(10, 2, 30)[unit]})
    data = data.assign(x=rng.normal(5, 1, 180), w=rng.normal(2, 1, 180), count=rng.poisson(2, 180))
    data = data.assign(g=np.array(list("abc"))[unit % 3], tr=(unit < 9) * 1, post=(t > 3) * 1)
    data["age"] = rng.integers(20, 50, 30)[unit] + t
    data["y"] = 0.2 * data.x * (data.m - 9) + 0.3 * data.w + rng.normal(size=180) + unit % 4
    return data


def panel(rhs, data, effects="EntityEffects"):
    indexed = data.set_index(["id", "t"], drop=False).rename(columns={"t": "wave"})
    return PanelOLS.from_formula(f"y ~ 1 + {rhs} + {effects}", indexed, drop_absorbed=True).fit()


def z_scored(data):
    return data.assign(**(data[NUMERIC] - data[NUMERIC].mean()) / data[NUMERIC].std())


@pytest.mark.parametrize(
    ("rhs", "effects"),
    [
        ("x*m", "EntityEffects"),
        ("x + x:m", "EntityEffects"),
        ("x*w*m", "EntityEffects"),
        ("x*w*g", "EntityEffects"),
        ("(x + I(x**2))*m", "EntityEffects"),
        ("count*m", "EntityEffects + TimeEffects"),
        ("tr*post", "EntityEffects"),
        ("tr*post", "TimeEffects"),
        ("x*w*age", "EntityEffects + TimeEffects"),
    ],
)
def test_standardizing_gives_the_refit_on_z_scores(rhs, effects, data):
    found = read_estimates(panel(rhs, data, effects), standardize=True)
    refit, names = panel(rhs, z_scored(data), effects), list(found.names)
    assert names == list(refit.params.index[1:])
    assert_allclose(found.params, refit.params[names], rtol=1e-7)
    assert_allclose(found.cov, refit.cov.loc[names, names], rtol=1e-6, atol=1e-12)
    assert found.scaling == "standardized"


@pytest.mark.parametrize("model", [PooledOLS, FirstDifferenceOLS])
def test_other_models_give_up_their_factors_too(model, data):
    formula = "y ~ x + x:m" if model is FirstDifferenceOLS else "y ~ 1 + x + x:m"
    res = model.from_formula(formula, data.set_index(["id", "t"])).fit()
    slope = (res.params["x"] + data.m.mean() * res.params["x:m"]) * data.x.std() / data.y.std()
    assert_allclose(read_estimates(res, standardize=True).params[0], slope)


@pytest.mark.parametrize(("x", "m"), [("x", "m"), ("x", "g"), ("count", "g"), ("post", "tr")])
def test_sizes_leave_to_the_effects_what_they_absorb(x, m, data):
    terms = [x, f"{x}:{m}", "w"]
    whole = smf.ols(f"y ~ {x}*{m} + w + C(id)", data).fit()
    product = whole.model.exog @ np.where(whole.params.index.str.contains(":"), whole.params, 0)
    rest = smf.ols(f"product ~ {x} + {m}", data.assign(product=product)).fit()
    slope = whole.params[x] + rest.params[x]
    sizes = [slope * data[x].std(), rest.resid.std(), whole.params["w"] * data.w.std()]
    for res in (
        panel(f"{x}*{m} + w", data),
        panel(f"{x}*{m} + w", data.assign(**{x: data[x] + 50})),
        smf.ols(f"y ~ {' + '.join(terms)} + C(id)", data).fit(),
    ):
        ranking = pickle.loads(pickle.dumps(ht.rank(res, terms, rtol=0.2)))
        assert_allclose(ranking.sizes[terms], np.abs(sizes) / data.y.std(), rtol=1e-6)


@pytest.mark.parametrize(
    ("rhs", "name"),
    [
        ("tr*post", "tr:post"),
        ("x + I(x*m)", "x"),
        ("tr:C(wave)", "tr:C(wave)[2]"),
        ("count + count:m", "count"),
    ],
)
def test_a_product_that_hides_its_factors_is_refused_and_the_rest_is_not(rhs, name, data):
    res = panel(f"{rhs} + w", data, "EntityEffects + TimeEffects")
    with pytest.raises(ValueError, match="only inside products"):
        ht.bayes_order_test(res, f"{name} > 0", standardize=True)
    with pytest.raises(ht.ModelError, match="only inside products"):
        ht.rank(res)
    found = read_estimates(res, standardize=True)
    assert found.names == ("w",)
    assert_allclose(found.params, res.params["w"] * data.w.std() / data.y.std())


@pytest.mark.parametrize(("m", "values"), [("m", [8, 12]), ("g", ["b", "c"])])
def test_an_absorbed_variable_moderates_slopes_and_has_no_means(m, values, data):
    fits = panel(f"x*{m}", data), smf.ols(f"y ~ x + x:{m} + C(id)", data).fit()
    found, expected = (ht.slopes(res, "x", at={m: values}) for res in fits)
    assert_allclose(found.params, expected.params)
    assert_allclose(found.cov, expected.cov, atol=1e-12)
    for res in fits:
        with pytest.raises(ht.ModelError, match=f"effects absorb '{m}'"):
            ht.means(res, at={m: values})


def test_the_note_says_where_a_product_that_is_not_rebuilt_holds_its_factor(data):
    res = smf.ols("y ~ x + I(x * np.log(m))", data).fit()
    text = " ".join(str(res.bayes_order_test("x > 0", standardize=True)).split())
    assert "where np.log(m) is 0" in text
