import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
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


def rubins_t(b, se, df=None):
    m, between = len(b), (1 + 1 / len(b)) * np.var(b, ddof=1)
    total = np.mean(se**2) + between
    missing = between / total
    old = (m - 1) / missing**2
    observed = None if df is None else (df + 1) / (df + 3) * df * (1 - missing)
    df = old if df is None else old * observed / (old + observed)
    return stats.t(df, np.mean(b), total**0.5), missing


def test_against_the_formulas(fits):
    b, se = np.array([(fit.params["poverty"], fit.bse["poverty"]) for fit in fits]).T
    posterior, missing = rubins_t(b, se, 48)
    prior = stats.cauchy(0.2, np.sqrt(np.mean(se**2) * 48))
    fit = np.array([posterior.sf(0.2), posterior.pdf(0.2), posterior.cdf(0.2)])

    test = pickle.loads(pickle.dumps(ht.pool(fits, HYPOTHESES)))
    assert test.missing_information == pytest.approx(missing)
    assert_allclose(test.bf_unconstrained, fit / [0.5, prior.pdf(0.2), 0.5])
    assert test.constraint_frame().probability["H1"] == pytest.approx(fit[0])
    header = dict(test.summary().tables[0].data)
    assert (header["Imputations:"], header["No. Observations:"]) == ("6", "51")


def test_a_contrast_gets_its_own_degrees_of_freedom(fits):
    contrasts = [fit.t_test("single - poverty") for fit in fits]
    b, se = np.array([(each.effect.item(), each.sd.item()) for each in contrasts]).T
    test = ht.pool(fits, "single > poverty")
    assert test.fit["Hc"] == pytest.approx(rubins_t(b, se, 48)[0].cdf(0))


def test_few_imputations_do_not_overstate_strong_evidence():
    # A third of the information is missing, and z is 4.
    b = np.array([-2, -1, 0, 1, 2]) / (2.5 * 1.2 * 3) ** 0.5 + 4
    se = np.full(5, (2 / 3) ** 0.5)
    posterior, missing = rubins_t(b, se, 100)
    test = ht.pool([ht.Estimates([each], [2 / 3], 101, 100) for each in b], "x1 > 0")
    assert missing == pytest.approx(1 / 3)
    assert test.bf_complement["H1"] == pytest.approx(posterior.sf(0) / posterior.cdf(0))
    assert 2e3 < test.bf_complement["H1"] < 5e3 < 1 / stats.norm.sf(4)


def test_a_comparison_with_ties_is_its_region(fits):
    found, expected = (ht.pool(fits, text) for text in ("abs(poverty) > poverty", "poverty < 0"))
    assert_allclose(found.bf_complement, expected.bf_complement)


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
    assert_allclose(pooled.fit[:2], expected.fit[:2], rtol=0.1)


@pytest.mark.parametrize(
    "options",
    [{}, {"prior": "bain"}, {"standardize": True}, {"nobs": 30}, {"groups": np.arange(51) < 9}],
    ids=lambda options: "".join(options),
)
def test_with_nothing_missing_it_is_the_single_test(res, options):
    expected = res.bayes_order_test(HYPOTHESES, **options).summary_frame()
    found = ht.pool([res] * 3, HYPOTHESES, **options).summary_frame()
    pd.testing.assert_frame_equal(found, expected)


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
    assert test.estimates.params[1] == pytest.approx(results.params[1])
    assert test.estimates.cov[1, 1] == pytest.approx(results.bse[1] ** 2)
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
        ([*fits, smf.ols(FORMULA, crime[:8]).fit()], "Fits 1 and 7 differ in nobs"),
        ([ht.Estimates({"poverty": b}, [1e-6], 20) for b in (0, 1)], "information missing"),
    ):
        with pytest.raises(ht.ModelError, match=message):
            ht.pool(given, HYPOTHESES)


def test_a_subgroup_may_differ_in_size_between_imputations(fits):
    frames = (fit.model.data.frame for fit in fits)
    fits = [smf.ols(FORMULA, each.query("poverty > 13")).fit() for each in frames]
    b, se, df = np.array([(f.params["poverty"], f.bse["poverty"], f.df_resid) for f in fits]).T
    assert np.ptp(df)
    posterior, _ = rubins_t(b, se, df.mean())
    prior = stats.cauchy(0.2, np.sqrt(np.mean(se**2) * df.mean()))
    for each in (fits, fits[::-1]):
        test = ht.pool(each, HYPOTHESES)
        assert test.fit["H1"] == pytest.approx(posterior.sf(0.2))
        assert test.bf_unconstrained["H2"] == pytest.approx(posterior.pdf(0.2) / prior.pdf(0.2))


def test_joints_may_have_robust_errors_in_some_imputations_only():
    rng = np.random.default_rng(0)
    x, noise, other = rng.normal(size=(3, 400))
    exog, joints = sm.add_constant(x), []
    for spread in (1, 1, np.abs(x)):
        y = 0.1 * x + noise * spread
        fits = {"a": sm.OLS(y, exog).fit(), "b": sm.OLS(other, np.c_[exog, x**2]).fit()}
        joints.append(ht.joint(fits, independent=False))
    assert [each.cov_type for each in joints] == ["nonrobust", "nonrobust", "HC1"]
    b, se = np.array([(each.params[1], each.cov[1, 1] ** 0.5) for each in joints]).T
    test = ht.pool(joints, "x1[a] > 0")
    assert test.fit["H1"] == pytest.approx(rubins_t(b, se, 398)[0].sf(0))
    assert "nonrobust, HC1" in str(test)
    with pytest.raises(ht.ModelError, match="differ in cov_type"):
        ht.pool([sm.OLS(y, exog).fit(cov_type=each) for each in ("nonrobust", "HC1")], "x1 > 0")
