from pathlib import Path

import pandas as pd
import pytest
import statsmodels.formula

TRIAL = pd.read_csv(Path(__file__).parents[2] / "data" / "synth_trial.csv")


@pytest.fixture
def trial():
    return TRIAL.copy()


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    if hasattr(statsmodels.formula, "options"):
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    elif request.param == "formulaic":
        pytest.skip("statsmodels 0.14 has only patsy")
    return request.param
