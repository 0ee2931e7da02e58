import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.miscmodels.ordinal_model import OrderedModel

from statsmodels_hyptest.models import require_testable
from tests.reading import read_estimates

POISSON = sm.families.Poisson()
DATASETS = [name for name, item in vars(sm.datasets).items() if hasattr(item, "load_pandas")]


def assert_runs(res):
    estimates = read_estimates(res)
    k = len(estimates.names)
    require_testable(estimates, np.eye(k))
    assert_allclose(estimates.params, np.asarray(res.params).ravel(order="F")[:k])


def bundled(name):
    dataset = getattr(sm.datasets, name).load_pandas()
    return dataset.endog, sm.add_constant(dataset.exog)


@pytest.mark.parametrize("name", DATASETS)
def test_least_squares_on_every_bundled_data_set(name):
    frame = getattr(sm.datasets, name).load_pandas().data.select_dtypes("number")
    frame = frame.loc[:, frame.notna().mean() > 0.5].dropna().astype(float).iloc[:, :12]
    exog = sm.add_constant(frame.iloc[:, 1:].assign(row=np.sin(np.arange(len(frame)))))
    assert_runs(sm.OLS(frame.iloc[:, 0], exog).fit())


@pytest.mark.parametrize(
    ("name", "fit"),
    [
        ("longley", lambda y, x: sm.OLS(y, x).fit()),
        ("longley", lambda y, x: sm.OLS(y, x).fit(cov_type="HC3")),
        ("longley", lambda y, x: sm.GLM(y, x).fit()),
        ("longley", lambda y, x: sm.GLSAR(y, x, 1).iterative_fit()),
        ("stackloss", lambda y, x: sm.RLM(y, x).fit()),
        ("stackloss", lambda y, x: sm.RLM(y, x, sm.robust.norms.TukeyBiweight()).fit()),
        ("stackloss", lambda y, x: sm.QuantReg(y, x).fit()),
        ("engel", lambda y, x: sm.QuantReg(y, x).fit(0.9)),
        ("spector", lambda y, x: sm.Logit(y, x).fit(disp=0)),
        ("spector", lambda y, x: sm.Probit(y, x).fit(disp=0)),
        ("fair", lambda y, x: sm.Logit(y > 0, x).fit(disp=0)),
        ("star98", lambda y, x: sm.GLM(y, x, family=sm.families.Binomial()).fit()),
        ("star98", lambda y, x: sm.GLM(y, x, family=sm.families.Binomial()).fit(cov_type="HC0")),
        ("cpunish", lambda y, x: sm.GLM(y, x, family=POISSON).fit()),
        ("randhie", lambda y, x: sm.Poisson(y, x).fit(disp=0)),
        ("scotland", lambda y, x: sm.GLM(y, x, family=sm.families.Gamma()).fit()),
        ("committee", lambda y, x: sm.GLM(y, x, family=sm.families.NegativeBinomial()).fit()),
        ("anes96", lambda y, x: sm.MNLogit(y, x).fit(disp=0)),
        ("anes96", lambda y, x: OrderedModel(y, x[["age", "educ"]]).fit(method="bfgs", disp=0)),
    ],
)
def test_the_bundled_examples(name, fit):
    assert_runs(fit(*bundled(name)))


def steep(d):
    """Outcomes that overlap only in a narrow band, so most probabilities are extreme."""
    return d.assign(event=1 * ((d.a > 1) ^ (abs(d.a - 1) < 0.03)))


SOUND = {
    "large units": lambda d: smf.ols("y ~ I(a * 1e12) + b", d).fit(),
    "small units": lambda d: smf.ols("y ~ I(a * 1e-12) + b", d).fit(),
    "tiny response": lambda d: smf.ols("I(y * 1e-30) ~ a + b", d).fit(),
    "distant response": lambda d: smf.ols("I(y + 1e11) ~ a + b", d).fit(),
    "nearly perfect": lambda d: smf.ols("I(a + b + y * 1e-10) ~ a + b", d).fit(),
    "nearly collinear": lambda d: smf.ols("y ~ a + I(a + z * 1e-5)", d).fit(),
    "quadratic in years": lambda d: smf.ols("y ~ I(id + 2000) + I((id + 2000)**2)", d).fit(),
    "small quantiles": lambda d: smf.quantreg("I(y / 1000) ~ a + b", d).fit(),
    "tied times": lambda d: smf.phreg("w ~ a + b", d, status=d.event).fit(),
    "Efron, strata": lambda d: smf.phreg("w ~ a", d, ties="efron", strata=d.t.values).fit(),
    "one df": lambda d: smf.ols("y ~ a + b", d[:4]).fit(),
    "intercept only": lambda d: smf.ols("y ~ 1", d).fit(),
    "known variances": lambda d: smf.wls("y ~ a", d[:2]).fit(cov_type="fixed scale"),
    "unequal spreads": lambda d: smf.ols("I(y * 100.0**-w) ~ 0 + C(w)", d).fit(cov_type="HC3"),
    "extreme probabilities": lambda d: smf.logit("event ~ a", steep(d)).fit(disp=0),
    "extreme GLM": lambda d: smf.glm("event ~ a", steep(d), family=sm.families.Binomial()).fit(),
    "outlier": lambda d: smf.logit("event ~ a", d.assign(a=d.a + 1e4 * (d.index == 3))).fit(disp=0),
    "rare events": lambda d: smf.poisson("I(1 * (time < 0.02)) ~ a + b", d).fit(disp=0),
    "saturated": lambda d: smf.glm("w ~ C(t)", d[:5], family=POISSON).fit(),
    "unweighted rows": lambda d: smf.glm("count ~ a", d, family=POISSON, var_weights=d.t).fit(),
    "precision loss": lambda d: smf.logit("event ~ a + b", d).fit(
        method="bfgs", gtol=1e-30, maxiter=500, disp=0
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_awkward_but_sound_fits_run(data, name):
    assert_runs(SOUND[name](data))


def test_longley_end_to_end_also_without_its_data():
    res = sm.OLS(*bundled("longley")).fit()
    fit = res.bayes_order_test("GNP > 0 & UNEMP < 0").fit["H1"]
    assert res.pvalues["GNP"] / 2 - res.pvalues["UNEMP"] / 2 - 1e-6 < fit < res.pvalues["GNP"] / 2
    res.summary()
    res.remove_data()
    assert res.bayes_order_test("GNP > 0 & UNEMP < 0").fit["H1"] == fit


def test_a_constraint_can_identify_a_collinear_design(data):
    model = smf.glm("count ~ a + b + s", data.assign(s=data.a + data.b), family=POISSON)
    reduced = smf.glm("count ~ a + b", data, family=POISSON).fit()
    fit = model.fit_constrained("s = 0").bayes_order_test("a > b").fit["H1"]
    assert fit == pytest.approx(reduced.bayes_order_test("a > b").fit["H1"])


@pytest.mark.parametrize("norm", [sm.robust.norms.HuberT(), sm.robust.norms.TukeyBiweight()])
@pytest.mark.parametrize("unit", [1e-4, 1e4, 1e5])
def test_a_robust_regression_runs_in_any_units(data, norm, unit):
    exact = smf.rlm("y ~ a + b", data, M=norm).fit()
    estimates = read_estimates(smf.rlm("y ~ a + b", data.assign(y=data.y * unit), M=norm).fit())
    assert (abs(estimates.params / unit - exact.params) < 0.1 * exact.bse).all()


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@pytest.mark.parametrize("extras", ["", "strata", "entry", "offset", "strata entry offset"])
def test_cox_models_run_with_every_option(data, ties, extras):
    time = np.ceil(data.time * 5)
    given = {"strata": data.g, "entry": np.floor(time * data.share), "offset": data.z}
    chosen = {name: given[name].to_numpy() for name in extras.split()}
    status = data.event * (data.g != "u")
    model = sm.PHReg(time, data[["a", "b"]], status=status, ties=ties, **chosen)
    assert_runs(model.fit())
