import sys

import statsmodels_hyptest as ht
from statsmodels_hyptest.inference import progress

ESTIMATES = ht.Estimates([4, 3, 2, 1, 0], [1] * 5)
CHAIN = "x1 > x2 > x3 > x4 > x5"


def test_only_long_work_in_a_terminal_shows_progress(monkeypatch, capsys):
    def written():
        ht.bayes_order_test(ESTIMATES, CHAIN)
        return capsys.readouterr().err

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert written() == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "points" in written()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 600)
    assert written() == ""


def test_a_program_without_stderr_runs(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert ht.bayes_order_test(ESTIMATES, CHAIN).bf_complement["H1"] > 1
