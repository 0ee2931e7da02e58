import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statsmodels_hyptest.errors import HypothesisError, ModelError
from statsmodels_hyptest.geometry.regions import Form, forms
from statsmodels_hyptest.hypotheses import compile_hypotheses, quote, resolve_name

PRINTED = [
    *["x1", "x11", "x1:x2", "C(g)[T.b]", "C(g)[T.b]:x1", "I(x ** 2)", "I(x1 > 0)[T.True]"],
    *["C(lab)[R&D]", "C(lab)[<18]", "C(lab)[a - b]", "C(lab)[ü; x, y]", "C(dose)[0.5]"],
    *['Q("my var")', "k[T.(0, 1]]", "h[T.z]]", "h[T.it's]", "h[T.a=b]", "h[<b>_%$]", "ar.L1"],
    *["0/1", "Group Var", "id x x1 Cov", "(Intercept)", "<18", "18–25", "2nd", "a`b", "年齢"],
    *["or", "and", "not", "abs", "absolute", "absolute change", "abs(z)", "x²", "x2", "\ufeffid"],
    *["size", "mean", "exp", "log(x)", "np.log(x)", "exp(x1)", "mean(x1)", "x1^2", "x*", "lag**"],
]


def greater(first, second):
    return Form(tuple(sorted([(first, 1.0), (second, -1.0)])))


def forms_of(text, names):
    return [forms(each.pieces[0].region) for each in compile_hypotheses(text, names)]


@pytest.mark.parametrize("name", PRINTED)
@pytest.mark.parametrize("among", [PRINTED, []], ids=["among all", "alone"])
def test_printed_name_works_as_printed(name, among):
    names = ["u", "v", name, *[other for other in among if other != name]]
    chain = [greater(0, 2), greater(2, 1)]
    assert forms_of(f"u>{name}>v; u > ({name})\n{name} > v", names) == [chain, chain[:1], chain[1:]]
    assert forms_of(f"u > {name} and {name} > v", names) == [chain]
    assert resolve_name(name, names) == 2


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("I(x**2)", "I(x ** 2)"),
        ("x1 : x2", "x1:x2"),
        ("c(G) [t.B]:X1", "C(g)[T.b]:x1"),
        ("Q('my var')", 'Q("my var")'),
        ("Q(“my var”)", 'Q("my var")'),
        ("h[T.it’s]", "h[T.it's]"),
        ("`group var`", "Group Var"),
        ("(intercept)", "(Intercept)"),
        ("Absolute Change", "absolute change"),
        ("ABS( z )", "abs(z)"),
        ("X₁", "x1"),
        ("X²", "x²"),
        ("id", "\ufeffid"),
        (unicodedata.normalize("NFD", "C(lab)[ü;x,y]"), "C(lab)[ü; x, y]"),
    ],
)
def test_other_spellings(typed, name):
    (hypothesis,) = compile_hypotheses(f"{typed} > 0", PRINTED)
    assert hypothesis.pieces[0].region == Form(((PRINTED.index(name), 1.0),))
    assert hypothesis.text.replace(quote(name), name) == f"{name} > 0"
    assert resolve_name(typed, PRINTED) == PRINTED.index(name)


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        ("x1 > 0", ["x11"], "Did you mean x11"),
        ("x11 > 0", ["x1"], "Unknown name 'x11'"),
        ("x1:x3 > 0", ["x1", "x3"], "Unknown name 'x1:x3'"),
        ("g > 0", ["C(g)[T.b]"], r"Did you mean C\(g\)\[T.b\]"),
        ("x² > 0", ["x", "x2"], "always true"),
        ("log(x) > 0", ["x", "np.log(x)"], r"write np.log\(x\)"),
        ("2 > -1", ["-3", "-2", "0", "1", "2"], "-1 is ambiguous"),
        ("2 > -1", ["-3", "-2", "2"], "-1 is ambiguous"),
        ("2*1 > 3", ["1", "2", "3"], "both a number and the name"),
        ("a*b > 0", ["a", "b", "b:a"], r"Write a:b for it, or \(a\)\*\(b\)"),
        ("x* - 1 > 0", ["x", "x1"], "multiply or end a prefix"),
        ("AGE > 0", ["age", "Age"], "could be `age` or `Age`"),
        ("abs(x1) > 0.1", ["x1", "abs(x1)"], r"Write `abs\(x1\)` .* or abs\(`x1`\)"),
        ("abs( x1 ) > 0.1", ["x1", "abs(x1)"], "ambiguous"),
        ("abs(np.log(x)) > 1", ["np.log(x)", "abs(np.log(x))"], "ambiguous"),
        ("a - b > 0", ["a", "b", "a-b"], "ambiguous"),
        ("a > 18 - 25", ["a", "18-25"], "ambiguous"),
        ("absolute change > 1", ["change", "absolute change"], "ambiguous"),
        ("2e1 > a", ["a", "e1"], "a number or a multiple"),
        ("1 > 0", ["const", "0", "1"], "`0` for the coefficient, or 0.0 for the number"),
        ("x > 1", ["x", "1"], "both a number and the name"),
    ],
)
def test_unknown_or_ambiguous(text, names, message):
    with pytest.raises(HypothesisError, match=message):
        compile_hypotheses(text, names)


def test_ways_out_of_ambiguity():
    names = ["x1", "abs(x1)"]
    assert forms_of("`abs(x1)` > x1", names) == [[greater(1, 0)]]
    assert forms_of("abs(`x1`) > 1; |x1| > 1", names) == forms_of("abs(x1) > 1", ["x1"]) * 2
    assert forms_of("2 > 1; `0` > `1`", ["0", "1", "2"]) == [[greater(2, 1)], [greater(0, 1)]]
    assert forms_of("1 > 0.0", ["0", "1"]) == [[Form(((1, 1.0),))]]
    assert forms_of("age > Age", ["age", "Age"]) == [[greater(0, 1)]]
    assert forms_of("x > y", ["x ", "x", "y"]) == [[greater(1, 2)]]
    assert forms_of("pre - post > pre", ["pre", "pre-post"]) == [[greater(1, 0)]]
    assert resolve_name(1, ["const", "0", "1"]) == 2


def test_refused_name_gives_the_reason():
    refused = {"Group Var": "it is a variance."}
    with pytest.raises(ModelError, match=r"it is a variance.\n\n    x > Group Var\n {8}\^{9}$"):
        compile_hypotheses("x > Group Var", ["x"], refused)
    with pytest.raises(ModelError, match="it is a variance"):
        resolve_name("group var", ["x"], refused)


@settings(max_examples=300)
@given(st.lists(st.text("ab1`>( ;\n\u200b−", max_size=5), min_size=2, max_size=6, unique=True))
def test_any_name_reads_back_when_quoted(names):
    assert forms_of(f"{quote(names[0])} > {quote(names[1])}", names) == [[greater(0, 1)]]
