"""Each form of the language against the same condition written in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest

from statsmodels_hyptest.geometry.regions import complement, contains
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = list("abcde")
POINTS = np.random.default_rng(1).normal(scale=0.6, size=(5, 4000))
a, b, c, d, e = POINTS
THESIS = ["(Intercept)", "beliefW", "stigma", "feminist", "beliefM", "gender"]

MEANINGS = {
    "a > b": a > b,
    "a > b < c > d": (a > b) & (b < c) & (c > d),
    "a >= b <= c ≥ d ≤ e": (a > b) & (b < c) & (c > d) & (d < e),
    "-.5 < a < 5e-1": abs(a) < 0.5,
    "a > 0.5 > 0": a > 0.5,
    "|a| > |b|": abs(a) > abs(b),
    "||a| - |b|| < 0.3": abs(abs(a) - abs(b)) < 0.3,
    "|a - 2*|b|| > 2|c|": abs(a - 2 * abs(b)) > 2 * abs(c),
    "abs(a) > b": abs(a) > b,
    "abs(-2*a + b - 1) < 0.7": abs(-2 * a + b - 1) < 0.7,
    "abs(a) > abs(b) + abs(c)": abs(a) > abs(b) + abs(c),
    "abs(abs(a) + 1) > abs(-2)": abs(a) > 1,
    "absolute a > (b & c)": (abs(a) > abs(b)) & (abs(a) > abs(c)),
    "a - b > absolute c": abs(a) - abs(b) > abs(c),
    "absolute (a & b) > 0.2": (abs(a) > 0.2) & (abs(b) > 0.2),
    "(a, b) > (c, d) > 0": (np.minimum(a, b) > np.maximum(c, d)) & (c > 0) & (d > 0),
    "a > (b, (c and d))": (a > b) & (a > c) & (a > d),
    "abs(a) > abs(b, c)": (abs(a) > abs(b)) & (abs(a) > abs(c)),
    "(a + b)/2 > c": a + b > 2 * c,
    ".2*a > b - .3": 0.2 * a > b - 0.3,
    "a*0.5 > 2b": a > 4 * b,
    "2(a - b) > 3abs(c)": 2 * (a - b) > 3 * abs(c),
    "2e > a": 2 * e > a,
    "1/2a > - -b": a / 2 > b,
    "c - 2*(a, b) > 0": (c > 2 * a) & (c > 2 * b),
    "-(a - b) > c": b - a > c,
    "a<-1": a < -1,
    "a <- b": a < -b,
    "a > b, c > 0": (a > b) & (c > 0),
    "a > 0.1,0.2 < b": (a > 0.1) & (b > 0.2),
    "a > b AND c > 0 && d > 0": (a > b) & (c > 0) & (d > 0),
    "a > b or a > c & d > 0": (a > b) | ((a > c) & (d > 0)),
    "(a > b or a > c), d > 0": ((a > b) | (a > c)) & (d > 0),
    "|a| > |b| || c > 0": (abs(a) > abs(b)) | (c > 0),
    "not (a > b > c)": ~((a > b) & (b > c)),
    "not a > b & c > 0": (a < b) & (c > 0),
    "not not a > b": a > b,
    "!(a > (b, c) or not d > 0)": ~((a > b) & (a > c)) & (d > 0),
    "abs(a) > a": a < 0,
    "abs(a + b) < abs(a) + abs(b)": a * b < 0,
    "abs(a + b) >= abs(a) + abs(b)": a * b > 0,
    "a > log(0.8) & b < sqrt(2)/2 + 2**-3": (a > np.log(0.8)) & (b < 0.5**0.5 + 0.125),
    "mean(a, b, 2*c) > d": a + b + 2 * c > 3 * d,
    "absolute mean(a, b) > 0.5": abs(a) + abs(b) > 1,
    "increasing(0, a, b)": (a > 0) & (b > a),
    "not decreasing(abs(a, b, c))": ~((abs(a) > abs(b)) & (abs(b) > abs(c))),
    "a*b > c": a * b > c,
    "abs(a*b) > abs(c*d)": abs(a * b) > abs(c * d),
    "-a**2 + b^3 > c²": b**3 - a**2 > c**2,
    "np.exp(a) + ln(abs(b)) > sqrt(c**2 + 1)": np.exp(a) + np.log(abs(b)) > np.hypot(c, 1),
    "a*(b, c) > 0.1 or d > 0": ((a * b > 0.1) & (a * c > 0.1)) | (d > 0),
    "a/b/c > (d - e)**2": a / b / c > (d - e) ** 2,
    "not abs(a - 1) + abs(a + 1) > 2": abs(a) < 1,
}


def compile_one(text, names=NAMES):
    (hypothesis,) = compile_hypotheses(text, names)
    return hypothesis


@pytest.mark.parametrize("text", MEANINGS)
def test_meaning(text):
    hypothesis = compile_one(text)
    region = hypothesis.pieces[0].region
    assert (contains(region, POINTS) == MEANINGS[text]).all()
    assert (contains(complement(region), POINTS) == ~MEANINGS[text]).all()
    assert compile_one(hypothesis.text).pieces == hypothesis.pieces
    for constraint in hypothesis.constraints:
        assert compile_one(constraint.text).pieces[0].region == constraint.region


@pytest.mark.parametrize(
    ("pasted", "clean"),
    [
        ("a − b > –0.5", "a - b > -0.5"),
        ("a ⩾ 2×b ≤ c÷2", "a >= 2*b <= c/2"),
        ("a => b =< c", "a >= b <= c"),
        ("\ufeffa\xa0>\u2009b\u200b\t>\u200b= 0.\u200b5", "a > b >= 0.5"),
        ("ａｂｓ（ａ）＞０．５ ＆ ∣b∣ < 1", "abs(a)>0.5 & |b| < 1"),
        ("\r\n\r\n  ABS(A)   > B ;\r\n", "abs(a) > b"),
    ],
)
def test_pasted_text_is_the_clean_text(pasted, clean):
    assert compile_one(pasted) == compile_one(clean)


@pytest.mark.parametrize(
    ("hypotheses", "texts"),
    [
        ("a > b;; b > c;", ["a > b", "b > c"]),
        ("a > b\n\n-b > c\r|a| > 1\n\n", ["a > b", "-b > c", "|a| > 1"]),
        ("a >\nb +\nc &\nd > 0,\ne > 0", ["a > b + c & d > 0, e > 0"]),
        ("a\n> b\n& c > 0\nand d > 0\nor e > 0", ["a > b & c > 0 and d > 0 or e > 0"]),
        ("a > (b\n, c\n)\nnot a > 0", ["a > (b , c )", "not a > 0"]),
        (["a > b; b > c", " ", "c > d"], ["a > b", "b > c", "c > d"]),
        (np.array(["a > b", "c > d"]), ["a > b", "c > d"]),
    ],
)
def test_separating_hypotheses(hypotheses, texts):
    compiled = compile_hypotheses(hypotheses, NAMES)
    assert [each.text for each in compiled] == texts
    assert [each.label for each in compiled] == ["H1", "H2", "H3"][: len(texts)]


def test_labels():
    compiled = compile_hypotheses({"mine": "a > b;", 2: "a < b"}, NAMES)
    assert [each.label for each in compiled] == ["mine", "2"]


def test_constraints_are_single_distinct_comparisons():
    hypothesis = compile_one("absolute 0 < a > (b, 2*(c - d)) & 2*b < 2*a & not e > 1")
    assert [each.text for each in hypothesis.constraints] == [
        "abs(a) > abs(b)",
        "abs(a) > 2*(abs(c) - abs(d))",
        "abs(e) <= 1",
    ]


@pytest.mark.parametrize(
    ("thesis", "explicit"),
    [
        ("beliefW > stigma < beliefM", "beliefW > stigma & beliefM > stigma"),
        ("0 > (stigma & belief M)", "stigma < 0 & beliefM < 0"),
        ("absolute 0 < beliefw < 0.1;\n", "abs(beliefW) < 0.1"),
        ("absolute beliefW > stigma; stigma > 0", "|beliefW| > |stigma|; stigma > 0"),
        (
            "absolute beliefw > (stigma & feminist & beliefM & gender);\n"
            "absolute stigma > (beliefW & feminist & beliefM & gender)",
            "|beliefW| > abs(stigma, feminist, beliefM, gender);"
            "|stigma| > abs(beliefW, feminist, beliefM, gender)",
        ),
    ],
)
def test_strings_of_the_thesis(thesis, explicit):
    found, expected = (compile_hypotheses(text, THESIS) for text in (thesis, explicit))
    assert [each.pieces for each in found] == [each.pieces for each in expected]


def test_reference_hypotheses_keep_their_text():
    cases = json.loads((Path(__file__).parents[1] / "data" / "probabilities.json").read_text())
    for case in cases:
        names = [f"x{i + 1}" for i in range(len(case["params"]))]
        assert compile_one(case["hypothesis"], names).text == case["hypothesis"]
