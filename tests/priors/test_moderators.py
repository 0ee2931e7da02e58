"""Rows that say nothing of a coefficient leave its Bayes factor alone, however it is written."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from linearmodels import PanelOLS

import statsmodels_hyptest as ht


def null(source, name):
    return ht.bayes_order_test(source, f"{name} = 0").bf_unconstrained["H1"]


@pytest.fixture(params=[[30, 3000], [3000, 30]])
def unequal(request):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.repeat(["p", "q"], request.param), "x": rng.normal(size=3030)})
    data["q"] = 1 * (data.g == "q")
    return data.assign(qx=data.q * data.x, y=rng.normal(size=3030))


def test_a_coefficient_at_the_reference_level_is_that_levels_slope_or_mean(unequal):
    res = smf.ols("y ~ g * x", unequal).fit()
    assert null(res, "x") == pytest.approx(null(ht.slopes(res, "x", by="g"), "p"))
    assert null(res.t_test("x"), "c0") == pytest.approx(null(res, "x"))
    res = smf.ols("y ~ g", unequal).fit()
    assert null(res, "Intercept") == pytest.approx(null(ht.means(res, "g"), "p"))


def test_a_product_made_by_hand_is_an_interaction(unequal):
    written = smf.ols("y ~ g * x", unequal).fit()
    array = sm.OLS(unequal.y, sm.add_constant(unequal[["qx", "q", "x"]])).fit()
    for res in (array, smf.ols("y ~ q + x + qx", unequal).fit()):
        for ours, theirs in [("qx", "g[T.q]:x"), ("x", "x"), ("q", "g[T.q]")]:
            assert null(res, ours) == pytest.approx(null(written, theirs))


@pytest.mark.parametrize("effects", [["unit"], ["unit", "time"]])
@pytest.mark.parametrize("treated", [3, 75])
def test_a_difference_in_differences_with_fixed_effects(treated, effects):
    unit, time = np.divmod(np.arange(600), 4)
    data = pd.DataFrame({"unit": unit, "time": time, "D": 1 * ((unit < treated) & (time > 1))})
    data["y"] = np.random.default_rng(0).normal(size=600)
    panel = data.set_index(["unit", "time"])
    model = PanelOLS(panel.y, panel.D, entity_effects=True, time_effects="time" in effects)
    dummies = pd.get_dummies(data[["D", *effects]], columns=effects, drop_first=True, dtype=float)
    written = smf.ols("y ~ D" + "".join(f" + C({each})" for each in effects), data)
    found = null(written.fit(), "D")
    assert null(sm.OLS(data.y, sm.add_constant(dummies)).fit(), "D") == pytest.approx(found, 0.3)
    assert found == pytest.approx(null(model.fit(), "D"), rel=0.6)


def test_a_constraint_on_other_columns_leaves_the_groups(unequal):
    model, clean = smf.glm("y ~ q + x", unequal), smf.glm("y ~ q", unequal).fit()
    assert null(model.fit_constrained("x = 0"), "q") == pytest.approx(null(clean, "q"), rel=0.05)
    assert model.fit_constrained("x = q").bayes_order_test("q = 0").estimates.groups is None
