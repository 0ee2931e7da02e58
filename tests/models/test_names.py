import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht
from tests.reading import read_estimates


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    if hasattr(statsmodels.formula, "options"):
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    elif request.param != "patsy":
        pytest.skip("statsmodels 0.14 knows only patsy")


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(
    "terms",
    [
        "C(g) * a",
        "C(g, Treatment(reference='v'))",
        "C(g, Poly)",
        "0 + C(odd)",
        "a + I(a**2) + I(b > 0)",
        'Q("my var") + center(time)',
        "bs(a, df=3)",
        "band",
    ],
)
def test_every_printed_name_is_its_own_coefficient(data, terms):
    levels = ["R&D", "<18", "a - b", "ü; x, y", "it's"]
    data["odd"] = [levels[t % 5] for t in data.t]
    data["my var"], data["band"] = data.z, pd.cut(data.t, [-1, 2, 5, 9])
    res = smf.ols(f"y ~ {terms}", data).fit()
    for name, estimate in res.params.items():
        test = res.bayes_order_test(f"{name} {'<' if estimate > 0 else '>'} 0")
        assert test.fit["H1"] == pytest.approx(res.pvalues[name] / 2, rel=1e-6)


@pytest.mark.usefixtures("engine")
def test_multinomial_names_carry_the_outcome_not_its_position(data):
    data["code"] = 10 * data.grade.cat.codes + 5
    names = read_estimates(smf.mnlogit("code ~ a", data).fit(disp=0)).names
    assert names == ("Intercept[15]", "a[15]", "Intercept[25]", "a[25]")


def test_integer_columns_become_text(data):
    exog = sm.add_constant(pd.DataFrame(data[["a", "b"]].to_numpy()))
    assert read_estimates(sm.OLS(data.y, exog).fit()).names == ("const", "0", "1")


def test_a_constant_is_an_intercept_whatever_its_name(data):
    exog = pd.DataFrame({"const": data.a, "tenth": 0.1})
    assert read_estimates(sm.OLS(data.y, exog).fit()).intercepts == (1,)


def test_repeated_names_are_refused(data):
    exog = data[["a", "b"]].set_axis(["a", "a"], axis=1)
    with pytest.raises(ht.ModelError, match="More than one coefficient is named 'a'"):
        read_estimates(sm.OLS(data.y, exog).fit())


def test_a_predictor_named_alpha_is_not_a_dispersion(data):
    res = smf.poisson("count ~ alpha", data.assign(alpha=data.a)).fit(disp=0)
    assert read_estimates(res).names == ("Intercept", "alpha")


@pytest.mark.parametrize("middle", [1.0, 0.1, np.arange(200_000) == 7])
@pytest.mark.parametrize("rename", [False, True])
def test_large_arrays_have_the_names_that_statsmodels_gives(middle, rename):
    exog = np.random.default_rng(0).normal(size=(200_000, 4))
    exog[:, 2] = middle
    res = sm.OLS(exog[:, 0], exog[:, 1:]).fit()
    if rename:
        res.model.exog_names[:] = ["p", "q", "r"]
    assert list(read_estimates(res).names) == res.model.exog_names
