import matplotlib.pyplot as plt
import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import statsmodels_hyptest as ht
from tests.models.formula.conftest import TRIAL

FIT = smf.ols("y ~ dose*arm + x", TRIAL).fit()


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def test_the_frame_has_the_intervals_of_statsmodels():
    frame = ht.Estimates(FIT.params, FIT.cov_params(), df_resid=FIT.df_resid).summary_frame(0.1)
    assert list(frame.index) == list(FIT.params.index)
    assert_allclose(frame, np.c_[FIT.params, FIT.bse, FIT.conf_int(0.1)])
    with pytest.raises(ValueError, match="alpha must be between 0 and 1"):
        ht.Estimates([1], se=1).summary_frame(95)


def test_the_summary_says_what_the_means_are():
    means = ht.means(FIT, "dose")
    text = " ".join(repr(means).split())
    assert f"means, averaged over arm, at x = {TRIAL.x.mean():.4g}" in text
    assert "dose[high] {:.3f} {:.3f} {:.3f} {:.3f}".format(*means.summary_frame().iloc[0]) in text


@pytest.mark.parametrize("unit", [1e-12, 1e-3, 1, 1e5, 1e14])
def test_an_estimate_is_printed_to_the_digits_of_its_error(unit):
    row = str(ht.Estimates({"a": 123.456 * unit}, se=0.789 * unit)).splitlines()[-2].split()
    expected = [123.456, 0.789, *stats.norm.interval(0.95, 123.456, 0.789)]
    assert_allclose(np.array(row[1:], float) / unit, expected, atol=6e-4)


def test_names_stay_text_and_long_tables_are_cut():
    odd = ht.Estimates({"<b>$x_$": 1}, se=1)
    assert "<b>" not in odd._repr_html_()
    assert r"\$x\_\$" in odd.summary().as_latex()
    odd.plot().canvas.draw()
    assert "441 more" in str(ht.Estimates(np.ones(500), se=1))


def test_means_are_drawn_with_a_line_for_each_level_of_the_second_factor():
    means = ht.means(FIT, ["dose", "arm"])
    (ax,) = means.plot().axes
    assert [each.get_text() for each in ax.get_xticklabels()] == ["high", "low", "mid"]
    lines = [each.lines[0].get_ydata() for each in ax.containers]
    assert_allclose(np.transpose(lines).astype(float).ravel(), means.params)


def test_every_study_takes_means():
    means = ht.means(smf.ols("y ~ dose", TRIAL).fit(), "dose")
    cells = smf.ols("y ~ 0 + dose", TRIAL).fit()
    text = "dose[high] = dose[low]"
    studies = [
        lambda e: ht.explore(e).summary_frame(),
        lambda e: ht.magnitude(e, "dose[high]", [0, 1, 2, np.inf]).pmp,
        lambda e: ht.rank(e, ["dose[high]", "dose[mid]"], absolute=False).pmp,
        lambda e: ht.tabulate([e, e], text).summary_frame()["pmp"],
        lambda e: ht.pool([e, e], text).pmp,
        lambda e: ht.combine([e.bayes_order_test(text)] * 2).summary_frame()["pmp"],
    ]
    for study in studies:
        assert_allclose(study(means), study(cells), rtol=1e-6)
