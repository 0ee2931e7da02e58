import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from linearmodels import IV2SLS
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import statsmodels_hyptest as ht
from tests.models.formula.conftest import TRIAL
from tests.quantities.conftest import assert_same_estimates, assert_same_test

CASES = json.loads((Path(__file__).parents[1] / "data" / "means.json").read_text())["cases"]
ORDER = "high > mid > low; high = mid = low; abs(high - low) < 0.5"
QUADRATIC = smf.ols("y ~ x + I(x**2)", TRIAL).fit()
BENT = smf.ols("y ~ dose + np.abs(x - 3) + np.log(z)", TRIAL).fit()


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['call']} {case['formula']}")
def test_the_cases_of_emmeans(case, engine, trial):
    res = getattr(smf, case["model"])(case["formula"], trial).fit()
    of = [case["of"]] if case["of"] else []
    found = getattr(ht, case["call"])(res, *of, by=case["by"], at=case["at"])
    assert sorted(found.names) == sorted(case["names"])
    found = found.select([found.names.index(name) for name in case["names"]])
    assert_allclose(found.params, case["estimates"], rtol=1e-4)
    sd = np.sqrt(np.outer(np.diag(case["cov"]), np.diag(case["cov"])))
    assert_allclose(found.cov / sd, case["cov"] / sd, atol=1e-4)


@pytest.mark.parametrize(
    "rhs",
    [
        "C(dose, Sum)*C(arm, Helmert) + x",
        "C(dose, Poly)*arm + center(x)",
        "C(dose, Treatment('mid'))*C(arm, Diff) + I(10*x - 3)",
        "0 + dose:arm + x",
        "x + arm/dose",
    ],
)
def test_the_coding_does_not_matter(rhs, engine, trial):
    res, plain = (smf.ols(f"y ~ {each}", trial).fit() for each in (rhs, "dose*arm + x"))
    assert_same_estimates(ht.means(res, ["dose", "arm"]), ht.means(plain, ["dose", "arm"]))
    assert_same_estimates(ht.slopes(res, "x"), ht.slopes(plain, "x"))
    assert_same_test(*(ht.means(each, "dose").bayes_order_test(ORDER) for each in (res, plain)))


@pytest.mark.parametrize("options", [{}, {"prior": "bain"}, {"groups": False}, {"fraction": 2}])
@pytest.mark.parametrize(
    ("model", "response", "cov_type"),
    [(smf.ols, "y", "nonrobust"), (smf.ols, "y", "HC3"), (smf.logit, "hit", "nonrobust")],
)
def test_the_bayes_factor_is_that_of_a_cell_means_fit(model, response, cov_type, options, trial):
    res = model(f"{response} ~ dose + x", trial).fit(cov_type=cov_type)
    cells = model(f"{response} ~ 0 + dose + center(x)", trial).fit(cov_type=cov_type)
    text = "dose[high] > dose[mid] > dose[low]; dose[high] = dose[mid] = dose[low]; dose[low] = 0"
    found = ht.means(res, "dose").bayes_order_test(text, **options)
    assert_same_test(found, cells.bayes_order_test(text, **options))


def test_the_bayes_factor_of_slopes_is_that_of_a_fit_with_a_slope_for_each_level(trial):
    res, nested = (smf.ols(f"y ~ {rhs}", trial).fit() for rhs in ("arm*x", "arm + arm:x"))
    text = "abs({0}) > abs({1}); {0} = {1}"
    found = ht.slopes(res, "x", by="arm").bayes_order_test(text.format("drug", "placebo"))
    assert_same_test(found, nested.bayes_order_test(text.format("arm[drug]:x", "arm[placebo]:x")))


def test_a_mixed_model_keeps_the_degrees_of_freedom_of_each_comparison(trial):
    res = smf.mixedlm("y ~ arm + dose + x", trial, groups="id").fit()
    between = ht.means(res, "arm").bayes_order_test("drug = placebo")
    within = ht.means(res, "dose").bayes_order_test("high = low")
    assert (between.estimates.df_resid, within.estimates.df_resid) == (28, 140)
    assert_same_test(between, res.bayes_order_test("arm[T.placebo] = 0"))
    assert_same_test(within, res.bayes_order_test("dose[T.low] = 0"))


@pytest.mark.parametrize("rhs", ["arm*bs(z, df=4) + dose", "arm*np.log(z) + dose:z + I(z**3)"])
def test_splines_and_transforms_follow_the_predictions(rhs, engine, trial):
    res, at = smf.ols(f"y ~ {rhs}", trial).fit(), [1.0, 2.0]
    grid = pd.MultiIndex.from_product([["drug", "placebo"], at, ["low", "mid", "high"]])
    grid = grid.to_frame(name=["arm", "z", "dose"], index=False)

    def predicted(shift):
        return res.predict(grid.assign(z=grid.z + shift)).to_numpy().reshape(4, 3).mean(axis=1)

    assert_allclose(ht.means(res, "arm", {"z": at}).params, predicted(0))
    differences = (predicted(1e-4) - predicted(-1e-4)) / 2e-4
    assert_allclose(ht.slopes(res, "z", "arm", {"z": at}).params, differences, rtol=1e-5)


@given(st.floats(-1e3, 1e3), st.floats(1e-4, 1e4), st.floats(-5, 10))
def test_a_slope_follows_the_units_of_its_variable(origin, unit, at):
    data = TRIAL.assign(x=(TRIAL.x + origin) * unit)
    moved = smf.ols("y ~ standardize(x) + I(standardize(x)**2)", data).fit()
    slope = ht.slopes(moved, "x", at={"x": (at + origin) * unit}).params[0]
    assert slope * unit == pytest.approx(QUADRATIC.params @ [0, 1, 2 * at], rel=1e-6, abs=1e-8)


def test_standardize_gives_the_means_and_slopes_of_a_refit_on_z_scores(trial):
    z = trial.assign(
        **{name: (trial[name] - trial[name].mean()) / trial[name].std() for name in "xy"}
    )
    res, refit = (smf.ols("y ~ dose*x", each).fit() for each in (trial, z))
    for quantities in (lambda fit: ht.means(fit, "dose"), lambda fit: ht.slopes(fit, "x", "dose")):
        found = quantities(res).bayes_order_test(ORDER, standardize=True)
        assert_same_estimates(found.estimates, quantities(refit))
        assert_same_test(found, quantities(refit).bayes_order_test(ORDER))


def test_an_empty_cell_is_refused_by_name_only_if_it_is_used(engine, trial):
    data = trial.query("dose != 'high' or arm != 'placebo'")
    res = smf.ols("y ~ dose*arm", data).fit()
    cells = ht.means(res, ["dose", "arm"])
    expected = data.groupby(["dose", "arm"]).y.mean().unstack().to_numpy().ravel()
    assert_allclose(cells.summary_frame()["coef"], expected)
    alone = smf.ols("y ~ 0 + cell", data.assign(cell=data.dose + data.arm)).fit()
    found = cells.bayes_order_test("high:drug = low:drug")
    assert_same_test(found, alone.bayes_order_test("cell[highdrug] = cell[lowdrug]"))
    with pytest.raises(ht.ModelError, match=r"dose\[high\]:arm\[placebo\]"):
        cells.bayes_order_test("high:drug > high:placebo")
    assert ht.means(res, "dose").bayes_order_test("mid > low").fit["H1"] > 0.9
    with pytest.raises(ht.ModelError, match=r"dose\[high\]"):
        ht.means(res, "dose").bayes_order_test("high > low")


@pytest.mark.parametrize(
    "fit",
    [
        lambda rhs, d: smf.phreg(f"z ~ {rhs}", d).fit(),
        lambda rhs, d: OrderedModel.from_formula(f"grade ~ {rhs}", d).fit(method="newton"),
    ],
)
def test_means_without_an_intercept_are_differences_from_their_average(fit, engine, trial):
    res = fit("x + C(hit) + dose*arm + id", trial.assign(grade=pd.cut(trial.y, 3)))
    found = ht.means(res, "dose", {"arm": "drug"})
    own = dict(zip(res.model.exog_names, res.params, strict=True))
    effects = np.array([0, own["dose[T.low]"], own["dose[T.mid]"]])
    assert found.names[0] == "dose[high]:arm[drug]"
    assert_allclose(found.params, effects - effects.mean())
    assert "less their average" in " ".join(str(found).split())


def test_a_constant_precision_is_no_second_predictor(trial):
    res = BetaModel.from_formula("share ~ arm", trial.assign(share=expit(trial.y))).fit()
    assert_allclose(ht.means(res, "arm").params, res.params[:2].cumsum())


def test_a_formula_of_linearmodels_gives_what_statsmodels_gives(trial):
    formula, at = "y ~ 1 + dose*x + I(x**2 / 10) + np.log(z)", {"x": [0, 4]}
    found = ht.slopes(IV2SLS.from_formula(formula, trial).fit(cov_type="robust"), "x", "dose", at)
    expected = ht.slopes(smf.ols(formula, trial).fit(cov_type="HC0"), "x", "dose", at)
    assert found.names[0] == "dose[reference]:x[0]"
    assert_same_estimates(found.replace(names=expected.names), expected)
    with pytest.raises(ht.HypothesisError, match="no order to follow"):
        ht.means(IV2SLS.from_formula(formula, trial).fit(), "dose").bayes_order_test(
            "increasing(dose)"
        )


def test_dummies_of_one_factor_are_averaged_as_its_levels_are(trial):
    trial = trial.join(pd.get_dummies(trial.dose, dtype=int))
    res, plain = (smf.ols(f"y ~ arm*({rhs})", trial).fit() for rhs in ("low + mid", "dose"))
    assert_same_estimates(ht.means(res, "arm"), ht.means(plain, "arm"))
    assert_allclose(ht.means(res, "low").params, ht.means(plain, "dose").params[:2])


def test_names_follow_by_and_then_at(trial):
    res = smf.ols("y ~ dose*arm*x + hit", trial).fit()
    found = ht.means(res, "arm", {"x": [0, 2.5], "dose": "low"})
    assert found.names[:2] == ("arm[drug]:x[0]:dose[low]", "arm[drug]:x[2.5]:dose[low]")
    assert ht.means(res, "hit").names == ("hit[0]", "hit[1]")
    assert ht.slopes(res, "x").names == ("x",)
    test = found.bayes_order_test("drug:2.5:low > drug:0:low")
    assert test.hypothesis["H1"] == f"{found.names[1]} > {found.names[0]}"


def test_later_changes_to_the_data_do_not_matter_and_none_are_made(trial):
    res = smf.ols("y ~ dose*x", trial).fit()
    before = ht.means(res, "dose")
    assert trial.equals(TRIAL)
    trial["x"] *= 10
    assert_same_estimates(ht.means(res, "dose"), before)


def test_means_pickle_without_the_data(trial):
    found = ht.means(smf.ols("y ~ dose*x", pd.concat([trial] * 20)).fit(), "dose")
    stored = pickle.dumps(found)
    assert len(stored) < 5000
    assert str(pickle.loads(stored)) == str(found)
    tests = (e.bayes_order_test(ORDER, standardize=True) for e in (found, pickle.loads(stored)))
    assert_same_test(*tests)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda res: ht.means(res, "doze"), ht.ModelError, "no variable 'doze'.*'dose'"),
        (lambda res: ht.means(res, "x"), ht.ModelError, "numeric, so it has no levels"),
        (lambda res: ht.means(res, ["dose", "dose"]), ValueError, "named twice"),
        (lambda res: ht.means(res, 3), TypeError, "by must be"),
        (lambda res: ht.means(res, "dose", [1]), TypeError, "at must be a dict"),
        (lambda res: ht.means(res, at={"dose": "hihg"}), ht.ModelError, "no level 'hihg'"),
        (lambda res: ht.means(res, at={"x": [np.nan]}), ValueError, "finite numbers"),
        (lambda res: ht.means(res, at={"x": []}), ValueError, "at least one value"),
        (lambda res: ht.means(res, at={"x": range(5000)}), ht.ModelError, "limit is 2,000"),
        (lambda res: ht.means(res, at={"z": -1}), ht.ModelError, r"undefined at 'z\[-1\]'"),
        (lambda res: ht.slopes(res, "dose"), ht.ModelError, r"use means\(res, 'dose'\)"),
        (lambda res: ht.slopes(res, "x", at={"x": 3}), ht.ModelError, "a corner or a step"),
        (lambda res: ht.means(ht.means(res, "dose"), "dose"), ht.ModelError, "Pass the fit"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(BENT)


def test_fits_without_one_formula_are_refused(trial):
    with pytest.raises(ht.ModelError, match="has no formula"):
        ht.means(sm.OLS(trial.y, sm.add_constant(trial[["hit"]])).fit(), "hit")
    several = smf.mnlogit("grade ~ arm", trial.assign(grade=trial["count"].clip(0, 2))).fit()
    with pytest.raises(ht.ModelError, match="one linear predictor"):
        ht.means(several, "arm")


def test_weights_of_precision_give_the_same_means_in_a_glm_and_in_wls(trial):
    weights = np.exp(trial.z / trial.z.std())
    glm = smf.glm("y ~ dose * z", trial, var_weights=weights).fit(use_t=True)
    wls = smf.wls("y ~ dose * z", trial, weights=weights).fit()
    assert_same_estimates(ht.means(glm, "dose"), ht.means(wls, "dose"))


def test_the_summary_tells_of_values_outside_the_data(trial):
    res = smf.ols("y ~ x * z", trial).fit()
    inside, outside = (ht.slopes(res, "x", at={"z": trial.z.max() + more}) for more in (0, 1))
    assert "extrapolated" in str(outside)
    assert "extrapolated" not in str(inside)


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_dummies_of_any_type_are_the_factor_that_they_code(dtype, trial):
    trial = trial.assign(dose=trial.dose.astype(str))
    data = pd.get_dummies(trial, columns=["dose"], dtype=dtype)
    res = smf.ols("y ~ arm * (dose_low + dose_mid)", data).fit()
    factor = smf.ols("y ~ arm * dose", trial).fit()
    assert_same_estimates(ht.means(res, "arm"), ht.means(factor, "arm"))
    assert_allclose(ht.means(res, "dose_low").params, ht.means(factor, "dose").params[:2])
    low = next(name for name in res.params.index if name.startswith("dose_low"))
    assert_same_test(res.bayes_order_test(f"{low} = 0"), factor.bayes_order_test("dose[T.low] = 0"))


def test_a_gee_with_missing_rows_and_a_repeated_index(trial):
    data = trial.assign(x=trial.x.mask(trial.index == 3), y=trial.y.mask(trial.index == 9))
    fits = (smf.gee("y ~ dose + x + np.log(z)", "id", d) for d in (data, data.set_axis(data.id)))
    assert_same_estimates(*(ht.means(model.fit(), "dose") for model in fits))
