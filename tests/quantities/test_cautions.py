import pickle

import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf


def notes(res, text, **options):
    return " ".join(str(res.bayes_order_test(text, **options).summary()).split())


@pytest.fixture
def wide(trial):
    return trial.assign(w=100 * trial["count"], flag=1000.0 * trial.hit)


@pytest.mark.parametrize(
    ("text", "advised"),
    [
        ("x > w", True),
        ("abs(w) > abs(x) > 0", True),
        ("x > 0 & w > 0", False),
        ("Intercept < w", False),
        ("flag > x", False),
        ("dose[T.low] > w", False),
        ("dose[T.low] > dose[T.mid]", False),
        ("x + 20*I(x**2) > 0", False),
        ("size(x) > size(w)", False),
        ("x*w > 0", False),
    ],
)
def test_standardize_is_advised_only_between_distinct_measurements(text, advised, wide):
    res = smf.ols("y ~ x + I(x**2) + w + flag + dose", wide).fit()
    assert ("pass standardize=True" in notes(res, text)) == advised


def test_the_advice_names_the_variables_and_ends_once_it_is_followed(wide):
    res = sm.OLS(wide.y, sm.add_constant(wide[["w", "x"]])).fit()
    assert f"x ({wide.x.std():.3g}) and w ({wide.w.std():.3g}) differ" in notes(res, "w > x")
    assert "differ much" not in notes(res, "w > x", standardize=True)


@pytest.mark.parametrize(
    ("rhs", "text", "standardize", "where"),
    [
        ("arm*x", "x > 0", False, "x is part of an interaction, and holds where arm is drug."),
        ("arm*x", "arm[T.placebo] > 0", False, "holds where x is 0."),
        ("arm*x", "arm[T.placebo] > 0", True, "holds where x is at its mean."),
        ("C(arm, Sum)*x", "x > 0", False, "where the levels of arm are averaged."),
        ("arm*x*z", "x:z > 0", False, "x:z is part of an interaction, and holds where arm is drug"),
        ("x + z + I(x*z)", "x > 0", False, "holds where z is 0."),
        ("x + I(x**2)", "x > 0", False, "x is part of a polynomial, and holds where x is 0."),
        ("dose*arm", "dose[T.mid] > dose[T.low]", False, "and hold where arm is drug."),
    ],
)
def test_a_conditional_coefficient_says_where_it_holds(
    rhs, text, standardize, where, engine, trial
):
    found = notes(smf.ols(f"y ~ {rhs}", trial).fit(), text, standardize=standardize)
    assert where in found
    assert "ht.means or ht.slopes" in found


@pytest.mark.parametrize("text", ["z > 0", "arm[T.placebo]:x > 0", "x + arm[T.placebo]:x > 0"])
def test_other_coefficients_get_no_such_note(text, trial):
    assert "ht.means" not in notes(smf.ols("y ~ arm*x + z", trial).fit(), text)


def test_cautions_are_stored_with_the_result(wide):
    test = smf.ols("y ~ arm*x + w", wide).fit().bayes_order_test("x > w")
    assert test.cautions.unlike_units
    assert test.cautions.conditional
    assert str(pickle.loads(pickle.dumps(test))) == str(test)
