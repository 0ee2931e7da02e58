import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats
from statsmodels.imputation import mice

import statsmodels_hyptest as ht

FORMULA = "murder ~ poverty + single"
HYPOTHESES = "poverty > 0.2; poverty = 0.2"


@pytest.fixture(scope="module")
def fits(crime):
    rng = np.random.default_rng(0)
    holes = crime.index % 3 == 0
    filled = [crime.poverty + holes * rng.normal(0, 2, len(crime)) for _ in range(6)]
    return [smf.ols(FORMULA, crime.assign(poverty=each)).fit() for each in filled]


def test_against_the_formulas(fits):
    b, se = np.array([(fit.params["poverty"], fit.bse["poverty"]) for fit in fits]).T
    between = (1 + 1 / 6) * b.var(ddof=1)
    missing = between / (between + (se**2).mean())
    posterior = stats.t(48, b, se)
    prior = stats.cauchy(0.2, se * np.sqrt((51 * (1 - missing) - 3) / (1 - missing)))
    each = np.array([posterior.sf(0.2), posterior.pdf(0.2), posterior.cdf(0.2)])
    complexity = np.array([0.5, prior.pdf(0.2).mean(), 0.5])

    test = pickle.loads(pickle.dumps(ht.pool(fits, HYPOTHESES)))
    assert test.missing_information == pytest.approx(missing)
    assert test.prior.scale.nobs == pytest.approx(51 * (1 - missing))
    assert_allclose(test.bf_unconstrained, each.mean(axis=1) / complexity)
    assert test.bf_complement["H1"] == pytest.approx(each[0].mean() / each[2].mean())
    assert test.error["H1"] == pytest.approx(stats.sem(each[0]) / each[0].mean())
    assert test.constraint_frame().probability["H1"] == pytest.approx(each[0].mean())
    assert "Imputations:" in str(test)


def test_rows_that_are_wholly_missing_add_nothing():
    # Proper imputations of 60 empty rows must give back the test of the 40 observed ones.
    rng = np.random.default_rng(3)
    y = rng.normal(0.2, 1, 40)
    observed = ht.Estimates([y.mean()], [y.var(ddof=1) / 40], 40, 39)
    imputations = []
    for _ in range(2000):
        sd = np.sqrt(39 * y.var(ddof=1) / rng.chisquare(39))
        full = np.append(y, rng.normal(rng.normal(y.mean(), sd / 40**0.5), sd, 60))
        imputations.append(ht.Estimates([full.mean()], [full.var(ddof=1) / 100], 100, 99))
    pooled = ht.pool(imputations, "x1 = 0; x1 > 0")
    assert pooled.missing_information == pytest.approx(0.6, abs=0.03)
    expected = ht.bayes_order_test(observed, "x1 = 0; x1 > 0")
    assert_allclose(pooled.complexity, expected.complexity, rtol=0.03)
    assert (
        abs(pooled.log_bf_unconstrained - expected.log_bf_unconstrained) < 3 * pooled.error
    ).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"prior": "bain"}, {"standardize": True}, {"nobs": 30}, {"groups": np.arange(51) < 9}],
    ids=lambda options: "".join(options),
)
def test_with_nothing_missing_it_is_the_single_test(res, options):
    expected = res.bayes_order_test(HYPOTHESES, **options).summary_frame()
    found = ht.pool([res] * 3, HYPOTHESES, **options).summary_frame()
    pd.testing.assert_frame_equal(found, expected)


def test_the_mean_is_taken_in_logs():
    test = ht.pool([ht.Estimates([z], [1]) for z in (-60, -60.01)], "x1 > 0")
    expected = special.logsumexp(stats.norm.logcdf([-60, -60.01])) - np.log(2)
    assert test.log_fit["H1"] == pytest.approx(expected)


def test_names_mean_the_same_in_any_order(fits):
    turned = smf.ols("murder ~ single + poverty", fits[1].model.data.frame).fit()
    found, expected = (ht.pool([fits[0], other], HYPOTHESES) for other in (turned, fits[1]))
    assert_allclose(found.bf_unconstrained, expected.bf_unconstrained)


def test_sensitivity_pools_again(fits):
    varied = ht.pool(fits, HYPOTHESES).sensitivity([1, 3]).summary_frame()
    assert_allclose(varied.pmp[3], ht.pool(fits, HYPOTHESES, fraction=3).pmp)


def test_mice_results_hold_the_fits(crime):
    holes = crime[["murder", "poverty", "single"]].copy()
    holes.loc[::4, "poverty"] = np.nan
    results = mice.MICE(FORMULA, sm.OLS, mice.MICEData(holes), n_skip=0).fit(1, 3)
    test = ht.pool(results, "poverty > 0")
    singles = [each.bayes_order_test("poverty > 0").fit for each in results.model.results_list]
    assert_allclose(test.fit, np.mean(singles, axis=0))
    assert test.missing_information == pytest.approx(results.frac_miss_info[1])


def test_mi_results_hold_them_on_request(crime):
    holes = crime[["murder", "poverty", "single"]].copy()
    holes.loc[::4, "poverty"] = np.nan
    imputer = sm.MI(
        sm.BayesGaussMI(holes), sm.OLS, lambda data: [data], formula=FORMULA, burn=1, skip=0
    )
    assert len(ht.pool(imputer.fit(results_cb=lambda res: res), "poverty > 0").imputations) == 20
    with pytest.raises(ht.ModelError, match="results_cb"):
        ht.pool(imputer.fit(), "poverty > 0")


def test_fits_must_be_of_one_analysis(fits, res, crime):
    for given, message in (
        (res, "two or more"),
        (fits[:1], "two or more"),
        ([fits[0], res], "Only one of fits 1 and 2 can test 'hs_grad', 'urban'"),
        ([*fits, smf.ols(FORMULA, crime[:40]).fit()], "Fits 1 and 7 differ in nobs"),
        ([ht.Estimates({"poverty": b}, [1e-6], 20) for b in (0, 1)], "information missing"),
    ):
        with pytest.raises(ht.ModelError, match=message):
            ht.pool(given, HYPOTHESES)
