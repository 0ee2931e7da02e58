import numpy as np
import pytest
from scipy import stats

import statsmodels_hyptest as ht


def exact_power(n, slope, threshold):
    """The factor of x > 0 passes where a t test does: a noncentral t, mixed over x's spread."""
    critical = stats.t.ppf(threshold / (1 + threshold), n - 2)
    squares = stats.chi2.ppf((np.arange(400) + 0.5) / 400, n - 1)
    return stats.nct.sf(critical, n - 2, slope * np.sqrt(squares)).mean()


def test_the_size_and_the_curve_match_theory():
    found = ht.sample_size("x > 0", {"x": 0.4}, sigma=2, threshold=10, power=0.9, reps=4000)
    low, high = found.interval
    assert exact_power(low - 1, 0.2, 10) < 0.9 < exact_power(high, 0.2, 10)
    assert low < found.nobs < high < 1.15 * low
    curve = found.summary_frame()
    exact = [exact_power(n, 0.2, 10) for n in curve.index]
    assert (abs(curve.power - exact) < 4 * curve.error).all()
    assert curve.power[found.nobs - 1] < 0.9 <= curve.power[found.nobs]
    assert f"With {found.nobs} observations" in found.summary().findings[0]


def test_a_tiny_sample_that_passes_by_luck_is_no_answer():
    found = ht.sample_size("a>b>c>d; a=b=c=d", {"a": 0.4, "b": 0.3, "c": 0.2, "d": 0.1}, reps=250)
    power = found.summary_frame().power
    assert power[6] > 0.8 > 0.3 > power[48]
    assert 350 < found.nobs < 480


def test_a_late_fall_of_the_power_is_seen():
    # The order has a head start of 6, which c = 0 makes up until the data show it to be false.
    design = {"hypotheses": "a > b > 0; c = 0", "params": {"a": 4, "b": 2, "c": 0.02}, "reps": 100}
    found = ht.sample_size(**design, threshold=1)
    assert found.summary_frame().power[10] > 0.8
    assert found.nobs > 10_000
    assert ht.sample_size(**design, threshold=1, max_nobs=2000).nobs is None


def test_against_a_second_hypothesis_on_the_samples_of_simulate():
    design = {"hypotheses": "a = b; a > b", "params": {"a": 0.1 + 0.2, "b": 0.3}, "corr": 0.3}
    found = ht.sample_size(**design, threshold=5)
    logs = ht.simulate(**design, nobs=found.nobs).frame.log_bf_unconstrained.unstack()
    assert (np.log(5) < logs.H1 - logs.H2).mean() == found.summary_frame().power[found.nobs] >= 0.8


@pytest.mark.parametrize(
    ("hypotheses", "reason"),
    [
        ("b > a", "false for params"),
        ("a = b", "false for params"),
        ("abs(c) > abs(a)", "false for params"),
        ("a > b > c > 0", "false for params"),
        ("abs(b) > abs(c)", "on the boundary"),
        ("a > b + 0.1", "on the boundary"),
        ("a*a*b > 0.018", "on the boundary"),
        ("a*b > 0.07", "false for params"),
        ("a > b; a > 0", "H2 is also true"),
        ("a > b; b = 0.2", "H2 is also true"),
    ],
)
def test_when_no_size_will_do(hypotheses, reason):
    found = ht.sample_size(hypotheses, {"a": 0.3, "b": 0.2, "c": -0.2}, reps=100)
    assert found.nobs is found.interval is None
    assert reason in found.reason
    assert found.summary().findings == [f"No sample size will do. {found.reason}"]


def test_a_bounded_factor_may_still_pass():
    found = ht.sample_size("a > b > 0; a > 0", {"a": 1, "b": 0.5}, threshold=2, reps=200)
    assert found.nobs < 100
    assert "bounded" in found.summary().findings[1]


def test_truth_is_judged_on_the_scale_tested():
    design = {"hypotheses": "a > 0.9", "params": {"a": 1.5}, "reps": 100}
    assert ht.sample_size(**design).nobs
    assert "false" in ht.sample_size(**design, standardize=True).reason


def test_the_search_keeps_within_its_bounds():
    found = ht.sample_size("a > 0", {"a": 0.01}, max_nobs=500, reps=100)
    assert "max_nobs=500" in found.reason
    assert found.summary_frame().index.max() == 500
    assert ht.sample_size("a > 0", {"a": 100}, fraction=3, reps=100).nobs == 9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"power": 80}, "below 1"),
        ({"power": 0.999}, "reps=5000"),
        ({"threshold": 0.3}, "1 or more"),
        ({"hypotheses": "a > 0; a < 0; a = 0"}, "got 3"),
        ({"nobs": 50}, "does not apply"),
        ({"method": "sampling"}, "does not apply"),
        ({"max_nobs": 2}, "at least 3"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        ht.sample_size(**{"hypotheses": "a > 0", "params": {"a": 1}} | changes)


@pytest.mark.parametrize("text", ["abs(a) > abs(b)", "0.1 < b < 0.3", "b = c"])
def test_the_whole_curve_is_that_of_simulating_every_size_in_full(text):
    params = {"a": 0.4, "b": 0.2, "c": 0.2}
    curve = ht.sample_size(text, params, threshold=6, reps=300).summary_frame()
    for nobs, power in curve.power.items():
        assert power == (ht.simulate(text, params, nobs, reps=300).frame.bf_complement > 6).mean()


@pytest.mark.parametrize("slope", [0.3, 2.0])
def test_a_curved_hypothesis_has_the_power_of_the_flat_one_that_it_hides(slope):
    settings = {"params": {"x": slope}, "threshold": 10, "reps": 60, "max_nobs": 200}
    bent, flat = (ht.sample_size(text, **settings) for text in ("x + exp(x) > 1", "x > 0"))
    powers = bent.summary_frame().power - flat.summary_frame().power
    assert powers.count() > 2
    assert powers.abs().max() < 2.5 / 60
    assert bent.nobs == pytest.approx(flat.nobs, rel=0.1)
