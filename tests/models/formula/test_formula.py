import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from linearmodels import PanelOLS
from numpy.testing import assert_allclose, assert_array_equal

from statsmodels_hyptest import ModelError
from statsmodels_hyptest.models import open_fit
from statsmodels_hyptest.models.formula import formulas_of
from statsmodels_hyptest.models.formula.expressions import powers


def read(res):
    return formulas_of(open_fit(res))[0]


def variable(formula, name):
    return next(each for each in formula.variables if name in (each.name, each.column))


def decoded(formula, name):
    labels, codes = formula.categories(variable(formula, name))
    return np.array(labels)[codes]


FORMULAS = [
    "dose*arm + x",
    "C(dose, Sum)*C(arm, Helmert)*x",
    "0 + dose:arm",
    "dose:arm + np.log(z)",
    "arm + arm:dose + I(x**2)",
    "x + x:dose",
    "C(dose, Poly)*bs(x, df=4) + center(z)",
    "C(dose, Treatment('low')) + I(x > 3):z + z",
]


@pytest.mark.parametrize("rhs", FORMULAS)
def test_rows_and_codes_are_those_of_the_fit(rhs, trial, engine):
    trial.loc[[3, 40], "y"] = np.nan
    res = smf.ols(f"y ~ {rhs}", trial).fit()
    formula, fitted = read(res), trial.dropna()
    for each in (variable for variable in formula.variables if variable.column is None):
        assert_allclose(formula.evaluate(each, fitted[5:9]), formula.values(each)[5:9], atol=1e-12)
    assert_array_equal(decoded(formula, "dose"), fitted.dose)
    values = {each: formula.values(each) for each in formula.variables}
    for term in formula.terms:
        assert_allclose(formula.build(term, values) - res.model.exog[:, term.columns], 0, atol=1e-9)


def test_terms_variables_and_levels(trial, engine):
    trial["flag"] = trial.x > 3
    trial["step"] = pd.Categorical(trial.arm, ordered=True)
    rhs = "C(dose, Treatment('low'))*x + np.log(z) + flag + C(step, Sum):z + C(hit) + I(x**2)"
    res = smf.ols(f"y ~ {rhs}", trial).fit()
    formula, names = read(res), list(res.params.index)
    dose = variable(formula, "dose")
    assert dose.labels == ("high", "low", "mid")
    (term,) = formula.terms_at([names.index(f"{dose.name}[T.mid]:x")])
    assert [each.column for each in term.variables] == ["dose", "x"]
    assert [names[at] for at in term.positions[0]] == [n for n in names if n.endswith(":x")]
    references = [formula.reference(variable(formula, n)) for n in ("dose", "flag", "step", "x")]
    assert references == ["low", "False", None, None]
    ordered = [formula.is_ordered(variable(formula, n)) for n in ("dose", "step", "hit")]
    assert ordered == [False, True, True]
    assert formula.inputs(variable(formula, "np.log(z)")) == ("z",)
    assert formula.categories(variable(formula, "x")) is None


def test_changed_data_are_not_trusted(trial, engine):
    original = trial.copy()
    res = smf.ols("y ~ arm + x + x:dose + np.log(z)", trial).fit()
    trial.sort_values("y", inplace=True)
    assert_allclose(read(res).input_values("z"), original.z)
    assert_array_equal(decoded(read(res), "dose"), original.dose)

    trial.loc[7, "z"] *= 2
    trial[["arm", "dose"]] = "low"
    formula = read(res)
    assert_array_equal(decoded(formula, "arm"), original.arm)
    assert formula.categories(variable(formula, "dose")) is None
    with pytest.raises(ModelError, match="no longer give"):
        formula.input_values("z")


def test_plain_columns_with_two_values_are_categorical(trial):
    exog = sm.add_constant(np.column_stack([trial.x, trial.hit - 0.5]))
    formula = read(sm.OLS(trial.y.to_numpy(), exog).fit())
    assert not formula.written
    assert formula.variables_at([0]) == ()
    assert [formula.categories(each) is None for each in formula.variables] == [True, False]
    assert_array_equal(decoded(formula, "x2"), (trial.hit - 0.5).astype(str))


def test_each_equation_has_the_formulas_terms(trial):
    trial["outcome"] = trial["count"].clip(upper=2)
    fit = open_fit(smf.mnlogit("outcome ~ arm + x", trial).fit(disp=0))
    (term,) = formulas_of(fit)[0].terms_at([fit.names.index("x[2]")])
    assert [fit.names[at] for at in term.positions[:, 0]] == ["x[1]", "x[2]"]


def test_linearmodels_formulas_are_read_from_their_names(trial):
    panel = trial.assign(t=trial.groupby("id").cumcount()).set_index(["id", "t"])
    formula = read(PanelOLS.from_formula("y ~ 1 + dose*x + EntityEffects", panel).fit())
    assert [term.name for term in formula.terms] == ["Intercept", "dose", "x", "dose:x"]
    assert_array_equal(decoded(formula, "dose"), trial.dose.replace("high", "reference"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("I(x ** 2 / 100)", {"x": 2}),
        ("np.power(np.log(z), 3)", {"np.log(z)": 3}),
        ("I(x * x * Q('my z'))", {"x": 2, "my z": 1}),
        ("I(x ** 0.5)", {"x ** 0.5": 1}),
        ("I(x / z)", {"x / z": 1}),
    ],
)
def test_powers_are_read_from_the_text(name, expected):
    assert powers(name) == expected
