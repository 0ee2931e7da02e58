import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import statsmodels_hyptest as ht
from tests.reading import read_estimates

FORMULA = "y ~ a + b"


def assert_is_weighted_fit(groups, data, own_weights=1, names=slice(None)):
    weighted = smf.wls(
        FORMULA, data, weights=1 / data.g.map(data.g.value_counts()) * own_weights
    ).fit()
    cov = np.asarray(weighted.normalized_cov_params)[names, names] * weighted.ssr
    assert_allclose(groups.cov * groups.variance_ratio * (len(data) - 3), cov, rtol=1e-8)
    assert dict(zip(groups.labels, groups.sizes, strict=True)) == data.g.value_counts().to_dict()


@pytest.mark.parametrize("index", ["plain", "shuffled", "repeated"])
@pytest.mark.parametrize("formula", [True, False])
@pytest.mark.parametrize("given", ["name", "series", "all rows", "fitted rows", "categorical"])
def test_labels_line_up_after_rows_are_dropped(data, index, formula, given):
    data.loc[[0, 7, 150], "y"] = data.loc[[7, 30], "a"] = np.nan
    data.index = {"plain": data.index, "shuffled": data.index[::-1], "repeated": data.id}[index]
    if formula:
        res = smf.ols(FORMULA, data).fit()
    else:
        res = sm.OLS(data.y, sm.add_constant(data[["a", "b"]]), missing="drop").fit()
    groups = {
        "name": "g" if formula else data.g.tolist(),
        "series": data.g if index == "repeated" else data.g.sample(frac=1, random_state=0),
        "all rows": data.g.to_numpy(),
        "fitted rows": data.dropna().g.to_numpy(),
        "categorical": data.g.astype("category").cat.add_categories("unused"),
    }[given]
    assert_is_weighted_fit(read_estimates(res, groups=groups).groups, data.dropna())


def test_weights_count(data):
    res = smf.wls(FORMULA, data, weights=data.w).fit()
    assert_is_weighted_fit(read_estimates(res, groups="g").groups, data, data.w)


def test_groups_of_many_rows(data):
    data = data.sample(40_000, replace=True, random_state=0, ignore_index=True)
    assert_is_weighted_fit(read_estimates(smf.ols(FORMULA, data).fit(), groups="g").groups, data)


def test_groups_follow_standardizing(data):
    groups = read_estimates(smf.ols(FORMULA, data).fit(), groups="g", standardize=True).groups
    data[["y", "a", "b"]] /= data[["y", "a", "b"]].std()
    assert_is_weighted_fit(groups, data, names=slice(1, None))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (lambda d: "site", "'site', which the model's data lack"),
        (lambda d: "G", "Did you mean 'g'"),
        (lambda d: d.g.to_numpy()[1:], "199 labels, but the fit has 200 rows"),
        (lambda d: d.g.where(d.t > 0), "missing for 20"),
        (lambda d: d.g.set_axis(d.index + 5), "index of groups"),
        (lambda d: d[["g", "t"]], "one label for each row"),
        (lambda d: 3, "one label for each row"),
    ],
)
def test_bad_labels_are_refused(data, groups, message):
    with pytest.raises(ht.ModelError, match=message):
        read_estimates(smf.ols(FORMULA, data).fit(), groups=groups(data))


@pytest.mark.parametrize(
    "fit",
    [
        lambda d: smf.logit("event ~ g", d).fit(disp=0),
        lambda d: smf.quantreg(FORMULA, d).fit(),
        lambda d: smf.glsar(FORMULA, d).fit(),
        lambda d: smf.ols(FORMULA, d).fit(cov_type="HC1"),
    ],
)
def test_other_models_are_refused(data, fit):
    with pytest.raises(ht.ModelError, match="groups needs OLS or WLS"):
        read_estimates(fit(data), groups="g")
