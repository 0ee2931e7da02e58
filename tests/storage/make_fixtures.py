"""Stores one result of each class, with what it shows, for later releases to open.

Run it on a release, with the oldest dependencies: `python make_fixtures.py OUT.pickle.xz`.
"""

import lzma
import pickle
import sys

import matplotlib.pyplot as plt
import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht


def results():
    data = sm.datasets.statecrime.load_pandas().data.reset_index(drop=True)
    data["g"] = np.digitize(data.urban, [40, 60])
    res = smf.ols("murder ~ poverty + single + urban", data).fit()
    anova = smf.ols("murder ~ 0 + C(g) + poverty", data).fit()
    logit = smf.logit("I((murder > 4) * 1) ~ poverty + urban", data).fit(disp=0)
    noise = np.random.default_rng(0).normal(0, 1.5, (4, len(data)))
    filled = [
        smf.ols("murder ~ poverty + single", data.assign(poverty=data.poverty + e)).fit()
        for e in noise
    ]
    test = res.bayes_order_test(
        "abs(single) > abs(poverty) > urban; poverty = urban; 0 < single < 0.9 or urban > 1"
    )
    means = ht.means(anova, "g")
    both = ht.joint({"a": smf.ols("poverty ~ single", data).fit(), "b": res}, independent=False)
    true = {"a": 0.4, "b": 0.2}
    return {
        "test": test,
        "order": res.bayes_order_test("poverty > single > urban", standardize=True),
        "groups": anova.bayes_order_test("C(g)[2] > C(g)[1] > C(g)[0]; C(g)[0] = 0", groups="g"),
        "bain groups": anova.bayes_order_test("C(g)[0] = C(g)[1]", groups="g", prior="bain"),
        "diffuse": logit.bayes_order_test("poverty > urban + 1", prior="diffuse"),
        "counted": res.bayes_order_test(
            "poverty > 0.3; urban > 0", method="sampling", rng=np.random.default_rng(1)
        ),
        "estimates": ht.Estimates({"a": 1, "b": 2}, [1, 4], 30, 28),
        "summary": test.summary(),
        "sensitivity": res.bayes_order_test("poverty = 0").sensitivity(),
        "explore": ht.explore(res, prior_center={"urban": 0.1}),
        "rank": ht.rank(res, standardize=True, rtol=0.03),
        "magnitude": ht.magnitude(res, "poverty", [0, 0.2, 0.4, np.inf], absolute=False),
        "simulate": ht.simulate("a > b; 0 < a < 1", true, 40, corr=0.2, reps=20),
        "simulate, standardized": ht.simulate(
            "a > 0 & b > 0 & a + b < 1", true, 40, reps=5, standardize=True
        ),
        "sample_size": ht.sample_size("a > b > 0; a > 0", true, threshold=2, reps=40),
        "no sample size": ht.sample_size("b > a", true, reps=40),
        "combine": ht.combine([each.bayes_order_test("poverty > 0") for each in (res, logit)]),
        "pool": ht.pool(filled, "single > poverty > 0; poverty = 0"),
        "means": means,
        "test of means": means.bayes_order_test("increasing(g); g[0] = g[1] = g[2]"),
        "joint": both,
        "curved": both.bayes_order_test("single[a] * single[b] > 0.5; single[a] / poverty[b] > 2"),
        "ratios": logit.bayes_order_test("poverty > 1; exp(urban) > 1"),
        "margins": logit.get_margeff().bayes_order_test("poverty > urban"),
        "rank with a factor": ht.rank(anova),
        "tabulate": ht.tabulate({"linear": res, "logit": logit, "other": anova}, "urban > 0"),
        "planned groups": ht.simulate("a > b", true, 40, reps=20, design="groups"),
    }


def drawn(result):
    """Return the coordinates of the lines, bars and cells in a result's default plot."""
    ax = result.plot().axes[0]
    plt.close("all")
    parts = [line.get_xydata() for line in ax.lines]
    parts += [
        patch.get_path().transformed(patch.get_patch_transform()).vertices for patch in ax.patches
    ]
    parts += [cells.get_array() for cells in ax.collections if cells.get_array() is not None]
    return np.concatenate([np.ravel(part) for part in parts]).astype(np.float32)


def shown(result):
    """Return what a result shows, as plain values."""
    seen = {}
    if hasattr(result, "summary"):
        summary = result.summary()
        seen["tables"] = [table.data for table in summary.tables]
        seen["findings"] = summary.findings
    for method in ("summary_frame", "constraint_frame", "orders"):
        if hasattr(result, method):
            seen[method] = getattr(result, method)().to_dict("list")
    if hasattr(result, "sensitivity") and result.options.prior != "diffuse":
        seen["sensitivity"] = result.sensitivity().summary_frame().to_dict("list")
    if hasattr(result, "plot"):
        seen["plot"] = drawn(result)
    return seen


if __name__ == "__main__":
    stored = {}
    for name, result in results().items():
        # A result that has been looked at holds more than a fresh one.
        fresh, seen = pickle.dumps(result), shown(result)
        stored[name] = {"pickles": [fresh, pickle.dumps(result)], "shown": seen}
    with lzma.open(sys.argv[1], "wb") as file:
        pickle.dump(stored, file)
