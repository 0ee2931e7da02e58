import math
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.collections import PathCollection
from matplotlib.contour import ContourSet
from scipy import stats

import statsmodels_hyptest as ht
from statsmodels_hyptest.report.plots import canvas

PLOTS = {
    "constraints": lambda test, **given: test.plot("constraints", **given),
    "probabilities": lambda test, **given: test.plot("probabilities", **given),
    "joint": lambda test, **given: test.plot("joint", **given),
    "estimates": lambda test, **given: test.plot("estimates", **given),
    "sensitivity": lambda test, **given: test.sensitivity([1, 2, 4]).plot(**given),
}
each_plot = pytest.mark.parametrize("plot", PLOTS.values(), ids=list(PLOTS))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def run(hypotheses, params=None, **options):
    """Test independent normal estimates with standard error 1."""
    params = params or {"a": 1.0, "b": -0.5, "c": 0.3}
    estimates = ht.Estimates(params, np.eye(len(params)), nobs=100)
    return ht.bayes_order_test(estimates, hypotheses, **options)


def area(collection):
    x, y = collection.get_paths()[0].vertices.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def texts(labels):
    return [label.get_text() for label in labels]


def pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


@pytest.mark.parametrize(
    ("hypothesis", "quantity", "probability"),
    [
        ("a > b", "a − b", stats.norm.cdf(1.5 / math.sqrt(2))),
        ("a < 0.2", "a", stats.norm.cdf(-0.8)),
        ("0.2 < a < 0.9", "a", stats.norm.cdf(-0.1) - stats.norm.cdf(-0.8)),
        ("a > 0 or a > 1", "a", stats.norm.cdf(1)),
        ("a < 1 & abs(a) > a", "a", stats.norm.cdf(-1)),
        ("abs(b) < 0.5", "|b|", stats.norm.cdf(1) - 0.5),
    ],
)
def test_the_shaded_area_is_the_probability(hypothesis, quantity, probability):
    (ax,) = run(hypothesis).plot().axes
    assert area(ax.collections[0]) == pytest.approx(probability, abs=0.01)
    assert ax.get_title().endswith(f"{probability:.4f}")
    assert ax.get_xlabel() == quantity


def test_each_constraint_has_a_row_with_its_probability():
    ax = run("a > b > c").plot().axes[0]
    assert texts(ax.get_yticklabels()) == ["a > b", "b > c"]
    expected = stats.norm.cdf(np.array([1.5, -0.8]) / math.sqrt(2))
    assert texts(ax.child_axes[0].get_yticklabels()) == [f"{p:.4f}" for p in expected]
    # A normal curve of height h has the area h * sd * sqrt(2 pi).
    whole = 0.84 * math.sqrt(2) * math.sqrt(2 * math.pi)
    assert [area(shade) / whole for shade in ax.collections] == pytest.approx(expected, abs=0.03)


def test_of_very_many_constraints_the_weakest_are_drawn():
    params = {f"x{i}": float(i) for i in range(40)}
    ax = run(f"({', '.join(params)}) > 0", params).plot().axes[0]
    assert texts(ax.get_yticklabels()) == [f"x{i} > 0" for i in range(30)]
    assert "30 least probable of 40" in ax.get_title()


def test_several_hypotheses_show_prior_against_posterior():
    ax = run("a > 0; a < 0", prior_weights=[1, 3]).plot().axes[0]
    fit = stats.norm.cdf(1)
    pmp = fit / (fit + 3 * (1 - fit))
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.25, 0.75, pmp, 1 - pmp])


def test_the_joint_plot_shades_both_signs_of_an_absolute_value():
    ax = run("abs(a) > abs(b)").plot("joint").axes[0]
    met, unmet = (c.get_offsets() for c in ax.collections if isinstance(c, PathCollection))
    assert np.all(abs(met[:, 0]) > abs(met[:, 1]))
    assert np.all(abs(unmet[:, 0]) < abs(unmet[:, 1]))
    shade = next(c for c in ax.collections if isinstance(c, ContourSet)).get_paths()[0]
    inside = shade.contains_points([(2, 1), (-2, 1), (-2, -1), (1, 2), (1, -2)])
    assert list(inside) == [True, True, True, False, False]


def test_the_joint_plot_judges_draws_by_the_whole_hypothesis():
    ax = run("a > b & c > 0").plot(params=["b", "a"]).axes[0]
    met, unmet = (len(c.get_offsets()) for c in ax.collections if isinstance(c, PathCollection))
    fit = stats.norm.cdf(1.5 / math.sqrt(2)) * stats.norm.cdf(0.3)
    assert met / (met + unmet) == pytest.approx(fit, abs=0.05)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "a")


@pytest.mark.parametrize("kind", ["constraints", "joint"])
@pytest.mark.parametrize(
    "hypothesis", ["a = b", "a = b > c", "abs(a) = abs(b)", "a > 0 or b > 0", "not (a > b > c)"]
)
def test_equalities_and_choices_are_drawn(kind, hypothesis):
    assert run(hypothesis).plot(kind).axes[0].get_title().startswith("H1: ")


@pytest.mark.parametrize("others", ["", " & c > -9"])
def test_a_comparison_with_ties_is_drawn(others):
    test = run("abs(a + b) < abs(a) + abs(b)" + others)
    ax = (test.plot(params=["a", "b"]) if others else test.plot()).axes[0]
    met, unmet = (c.get_offsets() for c in ax.collections if isinstance(c, PathCollection))
    assert np.all(met.prod(axis=1) < 0)
    assert np.all(unmet.prod(axis=1) > 0)


def test_ties_in_one_coefficient_show_the_model_probabilities():
    test = run("abs(a - 1) + abs(a + 1) > 2")
    assert test.plot().axes[0].get_xlabel() == "Model probability"
    with pytest.raises(ValueError, match="equal over a whole range"):
        test.plot("constraints")


def test_sensitivity_follows_the_square_root_of_the_fraction():
    ax = run("a = 0", {"a": 50}).sensitivity([4, 1, 2]).plot().axes[0]
    fractions, logs = ax.lines[0].get_data()
    assert logs == pytest.approx(np.log(100 / np.array(fractions)) / 2 - 50**2 / 2)
    assert "above 1 favours the hypothesis" in ax.get_ylabel()
    assert "1e-400" in texts(ax.get_yticklabels())


@pytest.mark.parametrize("logs", [[0.1, 0.2], [-3, 4], [0, 12], [-2000, 900]])
def test_the_ticks_of_a_bayes_factor_axis_stand_at_their_logs(logs):
    _, ax = canvas.open_axes(None)
    ax.plot(logs, [0, 1])
    canvas.bayes_factor_axis(ax, "x", "H1", "H2")
    assert 3 <= len(ax.get_xticks()) <= 9
    for tick, text in zip(ax.get_xticks(), texts(ax.get_xticklabels()), strict=True):
        mantissa, _, power = text.partition("e")
        assert tick == pytest.approx(math.log(float(mantissa)) + int(power or 0) * math.log(10))


@each_plot
def test_a_plot_draws_into_given_axes_only(plot):
    figure, (other, ax) = plt.subplots(2)
    assert plot(run("a > b > c"), ax=ax) is figure
    assert ax.has_data()
    assert not other.has_data()
    assert plt.get_fignums() == [figure.number]


@each_plot
def test_a_plot_is_repeatable_and_leaves_global_state_alone(plot):
    test = run("a > b > c")
    first = pixels(plot(test))
    settings, state = dict(mpl.rcParams), np.random.get_bit_generator().state["state"]["pos"]
    assert np.array_equal(pixels(plot(test)), first)
    assert dict(mpl.rcParams) == settings
    assert np.random.get_bit_generator().state["state"]["pos"] == state


@each_plot
def test_long_names_with_dollars_are_plain_text_inside_the_figure(plot):
    params = {rf"C(a rather long name)[T.$\nope{{ {i} $]": float(i) for i in range(4)}
    figure = plot(run({"_$^$": " < ".join(f"`{name}`" for name in params)}, params))
    figure.canvas.draw()
    drawn, page = figure.get_tightbbox(), figure.bbox_inches
    assert np.all(drawn.min >= page.min)
    assert np.all(drawn.max <= page.max)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "jiont"}, "Did you mean 'joint'"),
        ({"hypothesis": "H3"}, "label of a listed hypothesis"),
        ({"kind": "probabilities", "hypothesis": "H1"}, "Leave out hypothesis"),
        ({"kind": "constraints", "params": ["a", "b"]}, "applies only to"),
        ({"kind": "joint"}, "two different coefficients"),
        ({"kind": "estimates", "params": ["b"]}, "that the hypotheses use"),
        ({"params": ["a", "a"]}, "two different coefficients"),
    ],
)
def test_bad_arguments_are_refused_before_a_figure_opens(arguments, message):
    with pytest.raises(ValueError, match=message):
        run("a > 0").plot(**arguments)
    assert not plt.get_fignums()


def test_unknown_model_probabilities_are_not_drawn():
    with pytest.raises(ValueError, match="no draws were counted"):
        run("a > 0", {"a": 9}, method="sampling").plot("probabilities")


def test_without_matplotlib_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    test = run("a > b")
    assert "H1" in test.summary().as_text()
    for plot in PLOTS.values():
        with pytest.raises(ImportError, match="pip install matplotlib"):
            plot(test)


def test_the_joint_plot_of_means_far_from_zero_is_filled_by_its_draws():
    for hypothesis in ("a > b", "abs(a) > abs(b)", "a*b > 1e6"):
        ax = run(hypothesis, {"a": 1003.0, "b": 1000.0}).plot("joint").axes[0]
        assert np.ptp(ax.get_xlim()) < 12 > np.ptp(ax.get_ylim())


def test_the_joint_plot_reaches_out_to_a_boundary_that_is_near():
    ax = run("a > 990 & b > 0", {"a": 1000.0, "b": 1000.0}).plot("joint").axes[0]
    assert 985 < ax.get_xlim()[0] < 990 < ax.get_ylim()[0]


def test_a_curved_region_is_shaded():
    ax = run("a*b > 0.5").plot("joint").axes[0]
    shade = next(c for c in ax.collections if isinstance(c, ContourSet)).get_paths()[0]
    assert list(shade.contains_points([(1, 1), (-1, -1), (1, 0.4)])) == [True, True, False]


@pytest.mark.parametrize("kind", ["constraints", "joint", "probabilities", "estimates"])
@pytest.mark.parametrize("hypothesis", ["a/b > 2", "a*b > c", "a*b > 1 & b = c"])
def test_a_label_stands_in_for_the_text_of_any_hypothesis(kind, hypothesis):
    ax = run({"mine": hypothesis}, rtol=0.05).plot(kind).axes[0]
    legend = texts(ax.get_legend().get_texts()) if ax.get_legend() else []
    shown = [ax.get_title(), *texts(ax.get_yticklabels()), *legend]
    assert any("mine" in text for text in shown)
    assert not any("mine" in text and hypothesis in text for text in shown)


def test_the_plot_of_estimates_draws_their_table():
    test = run("a < b; a = b")
    frame, ax = test.estimate_frame(), test.plot("estimates").axes[0]
    assert texts(ax.get_legend().get_texts()) == [
        "Unconstrained",
        "Given H1: a < b",
        "Given H2: a = b",
    ]
    for label, means, bars in zip(
        ["unconstrained", "H1", "H2"], ax.lines, ax.collections, strict=False
    ):
        np.testing.assert_array_equal(means.get_xdata(), frame.loc[label, "mean"])
        ends = [segment[:, 0] for segment in bars.get_segments()]
        np.testing.assert_array_equal(ends, frame.loc[label, ["lower", "upper"]])
    ax = test.plot("estimates", hypothesis="averaged", params="b").axes[0]
    assert texts(ax.get_yticklabels()) == ["b"]
    assert list(ax.lines[1].get_xdata()) == [frame.loc[("averaged", "b"), "mean"]]


@pytest.mark.parametrize("kind", ["joint", "estimates"])
def test_means_are_named_by_their_levels_and_sizes_can_be_drawn(kind):
    rng = np.random.default_rng(0)
    data = {"y": rng.normal(size=60), "x": rng.normal(size=60), "g": ["low", "mid", "high"] * 20}
    res = smf.ols("y ~ g + x", pd.DataFrame(data)).fit()
    ax = (
        ht.means(res, "g").bayes_order_test("high > low").plot(kind, params=["low", "high"]).axes[0]
    )
    assert "g[low]" in [ax.get_xlabel(), *texts(ax.get_yticklabels())]
    sized = res.bayes_order_test("size(g) > size(x)", rtol=0.05)
    assert sized.plot(kind).axes[0].has_data()
    assert texts(sized.plot().axes[0].get_yticklabels()) == ["size(g) > size(x)"]
