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


@pytest.mark.parametrize("treated", [4, 14, 20])
def test_an_event_study_has_the_prior_of_its_balanced_design_in_any_form(treated):
    unit, time = np.divmod(np.arange(240), 6)
    data = pd.DataFrame({"unit": unit, "time": time, "treated": 1 * (unit < treated)})
    data["event"] = data.treated * time
    # Residuals of one size in every cell, so that reweighting leaves the error variance alone.
    data["y"] = (-1.0) ** (unit + time) + 0.2 * data.event
    leads = pd.get_dummies(data.event, prefix="lead", drop_first=True, dtype=float)
    data = data.join(leads)
    panel = data.set_index(["unit", "time"], drop=False).rename_axis(["i", "t"])
    effects = " + EntityEffects + TimeEffects"
    forms = [
        (smf.ols("y ~ C(event) + C(unit) + C(time)", data), "event"),
        (smf.ols(f"y ~ {' + '.join(leads)} + C(unit) + C(time)", data), "lead*"),
        (PanelOLS.from_formula("y ~ 1 + C(event)" + effects, panel), "event"),
        (PanelOLS.from_formula(f"y ~ {' + '.join(leads)}" + effects, panel), "lead*"),
    ]
    for model, names in forms:
        res = model.fit()
        test = ht.bayes_order_test(res, f"{names} = 0")
        # A difference in differences of four among twelve equal cells has 4 * 12 unit variances.
        variance = (np.asarray(res.resid if hasattr(res, "resid") else res.resids) ** 2).sum()
        at = test.hypotheses[0].coefficients()
        np.testing.assert_allclose(test.prior.scale.matrix[0, at, at], 48 * variance / 240, 1e-6)


@pytest.mark.parametrize("treated", [97, 100, 101])
def test_an_absorbed_constant_leaves_no_rounding_in_a_clustered_prior(treated):
    unit, time = np.divmod(np.arange(1200), 10)
    data = pd.DataFrame({"unit": unit, "time": time, "event": (unit < treated) * time})
    data["y"] = np.random.default_rng(0).normal(size=1200)
    with_constant, without = (
        PanelOLS.from_formula(
            f"y ~ {terms} + EntityEffects + TimeEffects", data.set_index(["unit", "time"])
        ).fit(cov_type="clustered", cluster_entity=True)
        for terms in ("1 + C(event)", " + ".join(f"I(1.0*(event == {at}))" for at in range(1, 10)))
    )
    assert null(with_constant, "event") == pytest.approx(null(without, "I*"), rel=0.05)


def test_a_product_whose_factors_the_effects_absorb_has_the_groups_of_its_column():
    unit, time = np.divmod(np.arange(600), 4)
    data = pd.DataFrame({"unit": unit, "time": time, "a": 1 * (unit < 5), "b": 1 * (time > 1)})
    data = data.assign(D=data.a * data.b, y=np.random.default_rng(0).normal(size=600))
    product, column = (
        PanelOLS.from_formula(
            f"y ~ {term} + EntityEffects + TimeEffects", data.set_index(["unit", "time"])
        ).fit()
        for term in ("a:b", "D")
    )
    assert null(product, "a:b") == pytest.approx(null(column, "D"))


def test_treated_units_of_weight_zero_are_as_good_as_absent():
    unit, time = np.divmod(np.arange(320), 4)
    data = pd.DataFrame({"unit": unit, "D": 1 * ((unit < 40) & (time > 1))})
    data = data.assign(y=np.random.default_rng(0).normal(size=320), w=1.0 * (unit > 36))
    weighted, dropped = (
        smf.wls("y ~ D + C(unit)", each, weights=each.w).fit() for each in (data, data[data.w > 0])
    )
    assert null(weighted, "D") == pytest.approx(null(dropped, "D"), rel=1e-6)


def test_variance_weights_of_zero_and_one_make_no_rate(unequal):
    data = unequal.assign(n=np.random.default_rng(0).poisson(3, 3030), w=np.arange(3030) % 3 > 0)
    weighted, dropped = (
        smf.glm("n ~ q", each, family=sm.families.Poisson(), var_weights=1.0 * each.w).fit()
        for each in (data, data[data.w])
    )
    assert null(weighted, "q") == pytest.approx(null(dropped, "q"), rel=1e-6)
