"""Terms, prefixes and trends, against the same hypotheses written out."""

import pytest

from statsmodels_hyptest.errors import HypothesisError, ModelError
from statsmodels_hyptest.hypotheses import compile_hypotheses, resolve_name, resolve_names

NAMES = [
    *["Intercept", "C(d)[T.5]", "C(d)[T.10]", "g[T.b]", "g[T.c]", "x", "g[T.b]:x", "g[T.c]:x"],
    *["lag1", "lag2", "lag10", "k[T.[0, 1)]", "k[T.[1, 2)]", "k[T.[0, 1)]:x", "t[T.10:30]"],
    *["C(p, Poly).Linear", "C(p, Poly).Quadratic", "exp(z):g[T.b]", "C(s, Sum)[S.1]"],
]
BY_EQUATION = [f"{name}[{y}]" for y in "12" for name in NAMES[:8]]
CELLS = [f"dose[{dose}]:arm[{arm}]" for dose in (1, 2, 3) for arm in "ab"]


@pytest.mark.parametrize(
    ("names", "short", "long"),
    [
        (NAMES, "C(d) = 0", "C(d)[T.5] = 0 & C(d)[T.10] = 0"),
        (NAMES, "abs(g) < 0.1", "abs(g[T.b], g[T.c]) < 0.1"),
        (NAMES, "x:g = 0", "(g[T.b]:x, g[T.c]:x) = 0"),
        (NAMES, "x:g[T.b] > X : G[t.c]", "g[T.b]:x > g[T.c]:x"),
        (NAMES, "g[T.b]:exp(z) > 0 & exp(z):g > x", "exp(z):g[T.b] > (0, x)"),
        (NAMES, "k > t", "(k[T.[0, 1)], k[T.[1, 2)]) > t[T.10:30]"),
        (NAMES, "C(p, Poly) = 0", "(C(p, Poly).Linear, C(p, Poly).Quadratic) = 0"),
        (NAMES, "abs(lag*) < 0.1", "abs(lag1, lag2, lag10) < 0.1"),
        (NAMES, "|Lag1*| < 2*g[*", "abs(lag1, lag10) < 2*(g[T.b], g[T.c], g[T.b]:x, g[T.c]:x)"),
        (NAMES, "0 < lag*\nlag* - x > 0", "(lag1, lag2, lag10) > 0; (lag1, lag2, lag10) > x"),
        (NAMES, "lag1*-1 > 0", "lag1 < 0"),
        (NAMES, "mean(lag*) > 0", "(lag1 + lag2 + lag10)/3 > 0"),
        (NAMES, "increasing(0, lag*)", "0 < lag1 < lag2 < lag10"),
        (NAMES, "increasing(C(d))", "0 < C(d)[T.5] < C(d)[T.10]"),
        (NAMES, "increasing(0, C(d))", "0 < C(d)[T.5] < C(d)[T.10]"),
        (NAMES, "decreasing(1, exp(C(d)))", "0 > C(d)[T.5] > C(d)[T.10]"),
        (NAMES, "decreasing(mean(g), x, 0)", "(g[T.b] + g[T.c])/2 > x > 0"),
        (BY_EQUATION, "x > 0", "(x[1], x[2]) > 0"),
        (BY_EQUATION, "g[2] = 0", "(g[T.b][2], g[T.c][2]) = 0"),
        (BY_EQUATION, "x:g[T.b][2] > 0", "g[T.b]:x[2] > 0"),
        (BY_EQUATION, "increasing(C(d)[1])", "0 < C(d)[T.5][1] < C(d)[T.10][1]"),
        (CELLS, "increasing(arm[b]:dose)", "dose[1]:arm[b] < dose[2]:arm[b] < dose[3]:arm[b]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_short_form_is_the_long_one(names, short, long):
    found, expected = compile_hypotheses(short, names), compile_hypotheses(long, names)
    assert [each.pieces for each in found] == [each.pieces for each in expected]
    assert compile_hypotheses(found[0].text, names)[0].pieces == found[0].pieces


def test_expansions_are_kept_for_the_summary():
    (hypothesis,) = compile_hypotheses("g = 0 & increasing(0, lag*) & x:g[T.b] > 0", NAMES)
    assert hypothesis.text == "g = 0 & increasing(0, lag*) & g[T.b]:x > 0"
    assert hypothesis.expansions == (
        ("g", ("g[T.b]", "g[T.c]")),
        ("increasing(0, lag*)", ("0 < lag1 < lag2 < lag10",)),
    )


@pytest.mark.parametrize(
    ("names", "text", "cause"),
    [
        (NAMES, "increasing(g)", "only alphabetical"),
        (["lag1", "lag10", "lag2"], "increasing(lag*)", "only alphabetical"),
        (["w[T.1]", "w[T.10]", "w[T.2]"], "increasing(w)", "only alphabetical"),
        (["w[T.week 4]", "w[T.week 8]"], "increasing(w)", "reference level belongs"),
        (["d_high", "d_low", "d_mid"], "decreasing(d_*)", "only alphabetical"),
        (NAMES, "increasing(C(p, Poly))", "contrasts, not levels"),
        (NAMES, "increasing(C(s, Sum))", "contrasts, not levels"),
        (CELLS, "increasing(dose:arm)", "more than one variable"),
        (["C(t, Treatment(2))[T.1]"], "increasing(C(t, Treatment(2)))", "reference level belongs"),
        (NAMES, "g[T.a] > 0", "reference level has no coefficient"),
        (NAMES, "lead* > 0", "Unknown name 'lead'"),
        (NAMES, "g*x = 0", "Write g:x"),
        (["h[1][1]", "h[2][1]", "h[1][2]", "h[2][2]"], "h[1] > 0", "Unknown name"),
        (["age[1]", "Age[1]", "age[2]"], "AGE > 0", "Unknown name"),
    ],
)
def test_group_that_is_unclear_is_refused(names, text, cause):
    with pytest.raises(HypothesisError, match=cause):
        compile_hypotheses(text, names)


def test_group_never_drops_a_refused_member():
    with pytest.raises(ModelError, match="a variance"):
        compile_hypotheses("s* > 0", ["size"], {"sigma2": "it is a variance."})


def test_arguments_take_the_spellings_of_hypotheses():
    assert resolve_name("x:g[T.c]", NAMES) == NAMES.index("g[T.c]:x")
    assert resolve_name("t", NAMES) == NAMES.index("t[T.10:30]")
    assert resolve_names("lag*", NAMES) == [8, 9, 10]
    assert resolve_names("C(d)", NAMES) == [1, 2]
    with pytest.raises(HypothesisError, match=r"stands for g\[T.b\] and g\[T.c\]"):
        resolve_name("g", NAMES)


@pytest.mark.parametrize("levels", [("2", "3", "4"), ("II", "III", "IV")])
def test_the_reference_of_numbered_levels_comes_first(levels):
    names = [f"stage[T.{level}]" for level in levels]
    (hypothesis,) = compile_hypotheses("increasing(stage)", names)
    assert hypothesis.expansions == (("increasing(stage)", (" < ".join(["0", *names]),)),)


def test_roman_numerals_in_the_order_of_text_are_no_trend():
    with pytest.raises(ValueError, match="only alphabetical"):
        compile_hypotheses("increasing(s)", ["s[T.II]", "s[T.IX]", "s[T.V]"])
