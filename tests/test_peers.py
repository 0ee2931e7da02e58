"""Analyses that were run in bain, BFpack and lmhyp, and the papers' own examples."""

import json
import runpy
from pathlib import Path

import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht

DATA = Path(__file__).parent / "data"
CASES = json.loads((DATA / "peers.json").read_text())


def fit_of(case):
    if case["model"] == "estimates":
        return ht.Estimates(case["params"], case["cov"], nobs=case["nobs"])
    if case["data"].endswith(".csv"):
        data = pd.read_csv(DATA / case["data"])
    else:
        data = getattr(sm.datasets, case["data"]).load_pandas().data
    model = getattr(smf, case["model"])(case["formula"], data)
    return model.fit() if case["model"] == "ols" else model.fit(disp=0)


# The groups that the peers were told of are found without being named.
FOUND = [
    case | {"id": f"{case['id']}, found", "options": case["options"] | {"groups": None}}
    for case in CASES
    if case["options"].get("groups")
]


@pytest.mark.parametrize("case", CASES + FOUND, ids=lambda case: case["id"])
def test_agrees_with_peer(case):
    if case["hypothesis"] is None:
        result = ht.explore(fit_of(case), **case["options"])
    else:
        result = ht.bayes_order_test(fit_of(case), case["hypothesis"], **case["options"])
    frame = result.summary_frame()
    assert list(frame.index) == list(case["expected"])
    for label, expected in case["expected"].items():
        found = frame.loc[label, list(expected)].to_dict()
        assert found == pytest.approx(expected, rel=0.02, abs=0), label


@pytest.mark.parametrize("prior", ["adjusted", "bain", "diffuse"])
def test_example_of_gu_mulder_and_hoijtink(prior):
    estimates = ht.Estimates({"b1": 1, "b2": 2}, [[1, 0], [0, 4]])
    test = ht.bayes_order_test(estimates, "b1 > b2", prior=prior)
    assert test.fit["H1"] == pytest.approx(0.327360, abs=5e-7)
    assert test.complexity["H1"] == pytest.approx(0.5)
    assert test.error["H1"] < 1e-8


def test_quickstart_agrees_with_forty_million_draws(capsys):
    script = Path(__file__).parents[1] / "docs" / "examples" / "quickstart.py"
    test = runpy.run_path(str(script))["test"]
    assert test.fit["H1"] == pytest.approx(0.978, abs=0.001)
    assert test.complexity["H1"] == pytest.approx(0.1555, rel=0.01)
    assert "abs(single) > abs(poverty) > abs(urban)" in capsys.readouterr().out
