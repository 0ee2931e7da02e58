"""Results stored by each release open with the numbers, summary and plot that they had."""

import copy
import io
import lzma
import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import statsmodels_hyptest as ht
from statsmodels_hyptest import storage
from tests.storage.make_fixtures import results, shown

STORED = {
    f"{path.name.partition('.')[0]}: {name}": case
    for path in sorted(Path(__file__).parents[1].glob("data/format_*.pickle.xz"))
    for name, case in pickle.loads(lzma.decompress(path.read_bytes())).items()
}


def assert_shows(result, expected):
    found = shown(result)
    if "tables" in expected:  # Later releases may say more.
        header, *tables = expected["tables"]
        assert [row for row in found["tables"][0] if row in header] == header
        assert [table for table in found["tables"] if table in tables] == tables
    said = expected.get("findings", [])
    assert found.get("findings", [])[: len(said)] == said
    # What is integrated on request is the same within its error.
    for name, rtol in {
        "summary_frame": 1e-12,
        "constraint_frame": 1e-6,
        "sensitivity": 0.03,
        "orders": 0.15,
    }.items():
        if name in expected:
            old = pd.DataFrame(expected[name])
            old = (
                old
                if name == "summary_frame"
                else old.drop(columns=old.filter(regex="error|^log_"))
            )
            pd.testing.assert_frame_equal(pd.DataFrame(found[name])[old.columns], old, rtol=rtol)
    if "plot" in expected:
        np.testing.assert_allclose(found["plot"], expected["plot"], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("case", STORED.values(), ids=list(STORED))
def test_a_stored_result_opens_whole(case):
    fresh, used = map(pickle.loads, case["pickles"])
    assert str(fresh) == str(used)
    assert_shows(pickle.loads(pickle.dumps(fresh)), case["shown"])


def test_stored_estimates_can_be_tested():
    estimates = pickle.loads(STORED["format_1: estimates"]["pickles"][0])
    again = ht.Estimates({"a": 1, "b": 2}, [1, 4], 30, 28)
    assert str(ht.bayes_order_test(estimates, "a = b")) == str(ht.bayes_order_test(again, "a = b"))


def test_opening_needs_no_import_first():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).summary().tables[0].title)"
    stored = STORED["format_1: magnitude"]["pickles"][0]
    run = subprocess.run(
        [sys.executable, "-c", script], input=stored, capture_output=True, check=True
    )
    assert b"Magnitude of an Effect" in run.stdout


@pytest.mark.filterwarnings("ignore:1 of 3 fits")
def test_a_record_names_no_class_of_ours():
    class Plain(pickle.Unpickler):
        def find_class(self, module, name):
            assert module.startswith("numpy") or (module, name) == (storage.__name__, "load")
            return super().find_class(module, name)

    for name, result in results().items():
        if name != "summary":
            assert str(Plain(io.BytesIO(pickle.dumps(result))).load()) == str(result)
            assert str(copy.deepcopy(result)) == str(result)


def test_class_names_are_distinct():
    modules = [m for name, m in sys.modules.items() if name.startswith("statsmodels_hyptest.")]
    names = Counter(
        name
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and name[0] != "_"
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="later version"):
        storage.load(storage.FORMAT + 1, {})


def test_a_test_on_a_wide_fit_holds_only_what_it_uses():
    rng = np.random.default_rng(0)
    res = sm.OLS(rng.normal(size=500), rng.normal(size=(500, 300))).fit()
    text, used = "x290 > x7 > 0.1; x7 = x100", [6, 99, 289]
    test = res.bayes_order_test(text, prior_center={"x7": 0, "x8": 1})
    assert len(pickle.dumps(test)) < 15_000
    few = ht.Estimates(
        dict(zip(["x7", "x100", "x290"], res.params[used], strict=True)),
        res.cov_params()[np.ix_(used, used)],
        df_resid=200,
    )
    expected = ht.bayes_order_test(few, text, prior_center={"x7": 0})
    pd.testing.assert_frame_equal(test.summary_frame(), expected.summary_frame())
    with pytest.raises(ht.ModelError, match="keeps only"):
        test.plot("joint", params=["x7", "x8"])
