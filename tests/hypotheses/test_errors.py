import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statsmodels_hyptest.errors import HypothesisError
from statsmodels_hyptest.geometry import boundaries
from statsmodels_hyptest.geometry.regions import forms
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = list("abcde")
MANY = [f"x{i}" for i in range(201)]


def refusal(text, names=NAMES):
    """Return an error's message, and the parts of the text that have carets under them."""
    with pytest.raises(HypothesisError) as caught:
        compile_hypotheses(text, names)
    message, _, quoted, carets = str(caught.value).split("\n")
    marked = "".join(
        char if mark == "^" else " " for char, mark in zip(quoted, carets, strict=False)
    )
    return message, " ".join(marked.split())


@pytest.mark.parametrize(
    ("text", "cause", "marked"),
    [
        ("a > 0\nb > cc", "Did you mean c?", "cc"),
        ("a > 0,5", "decimal comma", "0,5"),
        ("a > (0,5)", "decimal comma", "0,5"),
        ("a > 0·5", "as in 0.5", "0·5"),
        ("-a/2b > 10", "as in a/(2*b)", "-a/2b"),
        ("log(a) > 0", "undefined where a is negative", "log(a)"),
        ("c > sqrt(a - b)", "Use abs(a - b)", "sqrt(a - b)"),
        ("a**b > 1", "undefined where a is negative", "a**b"),
        ("a > log(0)", "0 is not positive", "log(0)"),
        ("a > exp(1000)", "Rescale", "exp(1000)"),
        ("1e60*abs(a + 1e60*b) > c", "Rescale", "1e60*abs(a + 1e60*b) > c"),
        ("a > 0 & a*b = c", "equality cannot be tested", "a*b = c"),
        ("a*b = 0", "a = 0; b = 0", "a*b = 0"),
        ("(a + b)**2 > a**2 + 2*a*b + b**2", "whole range", "(a + b)**2 > a**2 + 2*a*b + b**2"),
        ("size(a) > 1", "needs the rows", "size(a)"),
        ("increasing(a)", "two or more", "increasing(a)"),
        ("increasing(a, (b, c), d)", "a < (b, c) < d", "(b, c)"),
        ("increasing(a, b) > 0", "cannot be used as a value", "increasing(a, b)"),
        ("a/(1 - 1) > b", "divides by zero", "a/(1 - 1)"),
        ("a^2^3 > b", "power of a power", "^"),
        ("a + b", "comparison is missing", "a + b"),
        ("a > b, c", "a > (b, c)", "c"),
        ("a > (b or c)", "a > b or a > c", "b"),
        ("a > 0 & 1 < 2", "names no coefficient", "1 < 2"),
        ("a != b", "complement of an equality", "!="),
        ("a > b | c > d", "write 'or'", "|"),
        ("a > 1 b > 0", "Put an operator", "b"),
        ("a > > b", "missing before", ">"),
        ("a >> b", "say how much", ">>"),
        ("a≫b", "say how much", "≫"),
        ("a &gt; b", "not LaTeX or HTML", "&gt;"),
        (r"a \geq b", "not LaTeX or HTML", r"\geq"),
        ("$a > b$", "not LaTeX or HTML", "$a"),
        ("abs[a] > b", "The functions are", "abs[a]"),
        ("a > b &", "missing at the end", ""),
        ("a > (b; c > d)", "never closed", "("),
        ("(|a) > b", "never closed", "|"),
        ("a > b)", "closes nothing", ")"),
        ("a > [b, c]", "round parentheses", "["),
        ("“a > b”", "quotation marks", "“"),
        ("a > 5%", "percentage", "%"),
        ("`a > b", "backtick", "`"),
        ("H1: a > b", "pass a dict", "H1:"),
        ("max(a, b) > c", "The functions are", "max(a, b)"),
        ("absolute(a - b) < 1", "ambiguous", "absolute("),
        ("(a, b) + (c, d) > 0", "two groups", "(a, b) + (c, d)"),
        ("(a > b) > c", "cannot be used as a value", "a > b"),
        ("a > not b", "whole comparison", "not"),
        ("a > b or a > c, d > 0", "comma beside 'or'", ","),
        ("a > c or a = b", "equality cannot stand inside", "="),
        ("not (a == b)", "equality cannot stand inside", "=="),
        ("abs(a) = a", "whole range", "abs(a) = a"),
        ("a > 1e999", "Rescale", "1e999"),
        ("a > 1e-999", "Rescale", "1e-999"),
        ("a = 1e90*b & b = 1e90*c & a > d", "Rescale", "a = 1e90*b b = 1e90*c a > d"),
    ],
)
def test_error_names_the_cause_and_points_at_it(text, cause, marked):
    message, found = refusal(text)
    assert cause in message
    assert found == marked


@pytest.mark.parametrize(
    ("text", "culprits"),
    [
        ("d > 0 & a > b > c > a & e > d", "a > b > c > a"),
        ("a > a", "a > a"),
        ("b > 0 & abs(a) < 0", "abs(a) < 0"),
        ("a = b & c > 0 & a > b", "a = b a > b"),
        ("a = 1 & c = d & a = 2", "a = 1 a = 2"),
        ("abs(a) = -1", "abs(a) = -1"),
        ("a > 2 & c > 0 & abs(a) < 1", "a > 2 abs(a) < 1"),
        ("abs(a) > 2 & -1 < a < 1", "abs(a) > 2 -1 < a < 1"),
        ("0 < a < b & abs(a) > abs(b)", "0 < a < b abs(a) > abs(b)"),
        ("abs(a + b) > abs(a) + abs(b)", "abs(a + b) > abs(a) + abs(b)"),
        ("(a > 1 or b > 1) & c > 0 & (a, b) < 0", "a > 1 b > 1 (a, b) < 0"),
        ("0.3 < a < 0.1 + 0.2", "0.3 < a < 0.1 + 0.2"),
        ("exp(a) < 0", "exp(a) < 0"),
        ("exp(a) = -1", "exp(a) = -1"),
        ("a**2 + b**2 < -1", "a**2 + b**2 < -1"),
        ("a/b = 2 & b = 0", "a/b = 2 b = 0"),
        ("a/b > c & b = 0", "a/b > c b = 0"),
        ("a*b > 0.2 & c > 0 & b*a < 0.1", "a*b > 0.2 b*a < 0.1"),
        ("a*b > 0.1 & a > 0 > b", "a*b > 0.1 a > 0 > b"),
        ("3*a > 0.3 & a < 0.1", "3*a > 0.3 a < 0.1"),
        ("a - b > .1 & b - c > .7 & a - c < .8", "a - b > .1 b - c > .7 a - c < .8"),
        ("a > 1e12*b & b > 1e-12*c & c > a", "a > 1e12*b b > 1e-12*c c > a"),
        ("a + b < 1e-12 & (a, b) > 1e-12 & c > a + 1e12", "a + b < 1e-12 (a, b) > 1e-12"),
    ],
)
def test_impossible(text, culprits):
    message, marked = refusal(text)
    assert message.startswith("H1 is impossible")
    assert marked == culprits


@pytest.mark.parametrize(
    "text",
    [
        *["abs(a) > 0", "absolute a > -1", "a + 1 > a", "a = a", "abs(a) >= a", "a > b or b > a"],
        *["a > 0 or a < 1", "not (a > b > c > a)", "abs(a) + abs(b) + 1 > abs(a - b)"],
        *["a + b > 0 or a < 0 or b < 0", "exp(a) > -1", "a**2 + b**2 > 0", "a*b > c or b*a < c"],
    ],
)
def test_always_true(text):
    assert refusal(text)[0].startswith("H1 is always true")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("C(dose)[1.]", "Did you mean C(dose)[1.0]?"),
        ("g[T.school]", "Did you mean C(g)[T.school]?"),
        ("C(g)[T.PhD]", "reference level has no coefficient"),
        ("log(age)", "Did you mean np.log(age)?"),
    ],
)
def test_advice_on_an_unknown_name_is_to_the_point(typed, words):
    names = ["C(dose)[1.0]", "C(dose)[2.0]", "C(g)[T.college]", "C(g)[T.school]", "np.log(age)"]
    message, _ = refusal(f"{typed} > 0", names)
    assert words in message
    assert ("reference" in message) == ("reference" in words)


def test_conflict_is_found_among_many_constraints():
    text = f"({', '.join(MANY[:50])}) > ({', '.join(MANY[50:100])}) + 1 & x70 > x3"
    assert "x3 > x70 + 1 and x70 > x3 cannot" in refusal(text, MANY)[0].replace("(", "")


def test_long_text_is_quoted_through_a_window():
    with pytest.raises(HypothesisError) as caught:
        compile_hypotheses("a > b & " * 999 + "zz > 0" + " & a > b" * 999, NAMES)
    *_, quoted, carets = str(caught.value).split("\n")
    assert len(quoted) < 90
    assert quoted.index("zz") == carets.index("^^")


@pytest.mark.parametrize(
    ("hypotheses", "cause"),
    [
        (" ;\n", "no hypothesis"),
        ([], "no hypothesis"),
        (None, "got NoneType"),
        (b"a > b", "got bytes"),
        (["a > b", [1, -1]], "got list"),
        ({"a > b", "b > a"}, "no order"),
        ({"Hc": "a > b"}, "kept for the alternative"),
        ({1: "a > b", "1": "b > a"}, "used twice"),
        ({"mine": "a > b; b > a"}, "has 2 hypotheses"),
        ({"mine": ""}, "has 0 hypotheses"),
        ("x0 > x1".ljust(100_001), "100,000 characters"),
        ("(" * 51 + "x0 > x1" + ")" * 51, "50 deep"),
        (["x0 > x1"] * 1001, "1,000 hypotheses"),
        (" > ".join(MANY), "200 coefficients"),
        (f"({'x0,' * 200}x0) > ({'x1,' * 99}x1)", "20,000 constraints"),
        (f"({'x0,' * 999}x0){'+1' * 999} > 0", "500,000 terms"),
        ("x* > 0", "200 coefficients"),
        ("exp(" * 21 + "x0*x1" + ")" * 21 + " > x2", "20 deep"),
        ("a*(x1*) > c + b*(x1*)", "500,000 terms"),
        ("absolute " + " = ".join(MANY[:11]), "1,024 cases"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_bad_argument_or_past_a_limit(hypotheses, cause):
    with pytest.raises(HypothesisError, match=cause):
        compile_hypotheses(hypotheses, NAMES + MANY)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("abs(" * 50 + "x0" + " - 1)" * 50 + " > 0.5", 1),
        ("".join(f"(x{i} > 0 {['&', 'or'][i % 2]} " for i in range(50)) + "x50 > 0" + ")" * 50, 51),
        ("not " * 5000 + "-" * 5000 + "x0 > 0", 1),
        (" > ".join(MANY[:200]), 199),
        (f"({'x0,' * 199}x0) > ({'x1,' * 99}x1)", 1),
        (f"absolute ({','.join(MANY[:100])}) > ({','.join(MANY[100:200])})", 10_000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_up_to_the_limits(text, count):
    assert len(forms(compile_hypotheses(text, MANY)[0].pieces[0].region)) == count


WORDS = [
    *["a", "b", "c", "A", "0", "1", ".5", "1e99", "1e-99", "e", " ", "\n", ";", ",", "&", "`", "."],
    *[">", "<", ">=", "=", "+", "-", "*", "/", "(", ")", "|", "abs(", " or ", "not ", "absolute "],
    *["a > b", "abs(a)", "(a, b)", " > 0", "²", "\u200b", "\u0301", "!", "[", "'", "\ud800"],
    *["exp(", "log(", "sqrt(", "mean(", "size(", "increasing(", "**", "^", "a*b", "a*", "g", ":"],
]


@settings(max_examples=400)
@given(
    st.text() | st.lists(st.sampled_from(WORDS), max_size=12).map("".join),
    st.sampled_from(
        [
            NAMES,
            ["a", "b", "a > b", "abs(a)", "1", "or", "(", ""],
            ["a", "ab", "g[T.b]", "g[T.c]", "a:g[T.b]", "b"],
        ]
    ),
)
def test_any_text_gives_a_result_or_a_hypothesis_error(text, names):
    try:
        compiled = compile_hypotheses(text, names)
    except HypothesisError:
        return
    rows, constants = boundaries([form for each in compiled for form in each.boundary], len(names))
    assert all(each.boundary for each in compiled)
    assert math.isfinite(rows.sum() + constants.sum())


@pytest.mark.parametrize("text", ["a > log(8, 2)", "ln(abs(a), 10) > 0"])
def test_a_base_is_not_read_as_a_second_logarithm(text):
    assert "takes no base" in refusal(text)[0]


@pytest.mark.parametrize(("name", "number"), [("1e3", "1.0e3"), ("1.5e3", "1.50e3"), ("2", "2.0")])
def test_the_number_offered_for_a_numeral_name_has_its_value(name, number):
    assert f"or {number} for the number" in refusal(f"{name} > q", [name, "q"])[0]
