"""Random hypotheses against direct evaluation."""

import itertools
import operator

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import statsmodels_hyptest as ht
from statsmodels_hyptest.errors import HypothesisError
from statsmodels_hyptest.geometry import boundaries, is_empty
from statsmodels_hyptest.geometry.regions import AllOf, Form, complement, contains, forms
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = list("abc")
RNG = np.random.default_rng(2)
# Multiples of a power of two keep the arithmetic exact, so that ties stay ties.
POINTS = (
    np.round(RNG.normal(size=(3, 6000)) * RNG.choice([0.3, 1, 3, 30], size=6000) * 2**36) / 2**36
)
SMALL_POINTS = RNG.normal(size=(3, 2000))
OPERATORS = {
    **{"+": operator.add, "-": operator.sub, "&": operator.and_, "or": operator.or_},
    **{"*": operator.mul, "/": operator.truediv},
    **{">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le},
}


def binary(operands, symbols, rights=None):
    """Return a strategy of (text, function of the points)."""
    return st.builds(
        lambda left, symbol, right: (
            f"({left[0]} {symbol} {right[0]})",
            lambda x: OPERATORS[symbol](left[1](x), right[1](x)),
        ),
        operands,
        st.sampled_from(symbols),
        operands if rights is None else rights,
    )


def unary(operands, template, function):
    return operands.map(lambda item: (template.format(item[0]), lambda x: function(item[1](x))))


coefficients = st.sampled_from([(name, operator.itemgetter(i)) for i, name in enumerate(NAMES)])
numbers = st.sampled_from([0, 1, -1, 0.5, 2]).map(lambda value: (str(value), lambda x: value))
values = st.recursive(
    coefficients,
    lambda inner: (
        unary(inner, "abs({})", abs)
        | unary(inner, "-2*{}", lambda value: -2 * value)
        | binary(inner, ["+", "-"], inner | numbers)
    ),
    max_leaves=3,
)
statements = st.recursive(
    binary(values, [">", "<", ">=", "<="], values | numbers),
    lambda inner: binary(inner, ["&", "or"]) | unary(inner, "(not {})", operator.invert),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.lists(statements, min_size=1, max_size=3))
def test_region_is_where_the_text_is_true(parts):
    truth = np.all([function(POINTS) for _, function in parts], axis=0)
    try:
        (hypothesis,) = compile_hypotheses(" & ".join(text for text, _ in parts), NAMES)
    except HypothesisError as error:
        verdict = str(error)
    else:
        region = hypothesis.pieces[0].region
        assert (contains(region, POINTS) == truth).all()
        assert (contains(complement(region), POINTS) != truth).all()
        return
    assert verdict.startswith("H1 is always true" if truth.any() else "H1 is impossible")
    assert truth.all() or not truth.any()


@settings(max_examples=150)
@given(values, values | numbers, statements)
def test_pieces_hold_each_solution_of_an_equality_once(left, right, statement):
    try:
        (hypothesis,) = compile_hypotheses(f"{left[0]} = {right[0]} & {statement[0]}", NAMES)
    except HypothesisError:
        assume(False)
    assume(len(hypothesis.pieces[0].equalities) == 1)
    for piece in hypothesis.pieces:
        (row,) = piece.equalities
        pivot, weight = row.linear[0]
        assert all(pivot not in form.coefficients() for form in forms(piece.region))
        x = POINTS * weight  # Keeps the division exact.
        x[pivot] -= row.evaluate(x) / weight
        assume((x * 2**40 % 1 == 0).all())
        truth = (left[1](x) == right[1](x)) & statement[1](x)
        found = sum(
            (each.equalities[0].evaluate(x) == 0) & contains(each.region, x)
            for each in hypothesis.pieces
        )
        assert (found == truth).all()


curved_values = st.recursive(
    values,
    lambda inner: (
        unary(inner, "abs({})", abs)
        | unary(inner, "exp({})", np.exp)
        | unary(inner, "(({})**2)", np.square)
        | unary(inner, "sqrt(abs({}))", lambda value: np.sqrt(abs(value)))
        | binary(inner, ["+", "-", "*", "*", "/"], inner | numbers)
    ),
    max_leaves=4,
)
curved_comparisons = st.tuples(curved_values, curved_values | numbers)


@settings(max_examples=120)
@given(st.lists(curved_comparisons, min_size=1, max_size=2), st.sampled_from(["&", "or"]))
def test_curved_region_is_where_the_text_is_true(pairs, joiner):
    x = SMALL_POINTS
    with np.errstate(all="ignore"):
        sides = np.array([[left[1](x), right[1](x) + 0 * x[0]] for left, right in pairs])
        gaps = sides[:, 0] - sides[:, 1]
    # Where the sides nearly tie or overflow, rounding decides.
    is_clear = (abs(gaps) > 1e-9 * (1 + abs(sides).sum(axis=1))).all(axis=0)
    truth = (np.all if joiner == "&" else np.any)(gaps > 0, axis=0)[is_clear]
    text = f" {joiner} ".join(f"{left[0]} > {right[0]}" for left, right in pairs)
    try:
        (hypothesis,) = compile_hypotheses(text, NAMES)
    except HypothesisError as error:
        verdict = str(error)
    else:
        region = hypothesis.pieces[0].region
        assert (contains(region, x[:, is_clear]) == truth).all()
        assert (contains(complement(region), x[:, is_clear]) != truth).all()
        return
    assert not (verdict.startswith("H1 is impossible") and truth.any())
    assert not (verdict.startswith("H1 is always true") and not truth.all())
    assert not (verdict.startswith("H1 compares two sides") and is_clear.all())


def planes(text):
    (hypothesis,) = compile_hypotheses(text, NAMES)
    return np.column_stack(boundaries(hypothesis.boundary, len(NAMES)))


@settings(max_examples=60)
@given(statements, statements, st.sampled_from(["", "a = 2*b - 1 & ", "b = abs(a) & "]))
def test_wording_does_not_move_the_boundary(statement, other, equality):
    plain = f"{equality}{statement[0]}"
    reworded = f"{equality}({statement[0]} & not {other[0]} or {other[0]} & {statement[0]})"
    try:
        expected, found = planes(plain), planes(reworded)
    except HypothesisError:
        assume(False)
    rank = np.linalg.matrix_rank
    if rank(found) == rank(found[:, :-1]):  # Of planes that meet, only the span matters.
        assert rank(found) == rank(expected) == rank(np.vstack([found, expected]))
    else:
        assert sorted(found.round(9).tolist()) == sorted(expected.round(9).tolist())


@pytest.mark.parametrize("prior", ["adjusted", "bain"])
@pytest.mark.parametrize(
    "wordings",
    [
        [
            "b = abs(0.0001*a) & not 0 > 0.0001*a",
            "b = abs(0.0001*a) & not 0 > (0.0001*a, 0.0001*a)",
            "b = 0.0001*a & a > 0",
        ],
        ["0 < a < 1", "abs(a) < 1 & a > 0", "1/a > 1", "0 < a < 0.2 or 0.2 < a < 1"],
        ["a = b & 0 < a < 1", "a = b & a > 0 & b < 1", "0 < b = a < 1"],
    ],
    ids=lambda wordings: wordings[0],
)
def test_wording_does_not_change_the_bayes_factor(wordings, prior):
    estimates = ht.Estimates({"a": 0.3, "b": 0.1}, [[0.01, 0.003], [0.003, 0.02]], nobs=100)
    first, *others = (
        ht.bayes_order_test(estimates, text, prior=prior).bf_unconstrained["H1"]
        for text in wordings
    )
    assert others == pytest.approx([first] * len(others), rel=1e-4)


def has_interior(rows):
    """Solve, orthant by orthant, for rows of weights on x, on abs(x) and on 1."""
    for signs in itertools.product([1, -1], repeat=3):
        weights = np.vstack([rows[:, :3] + rows[:, 3:6] * signs, np.diag(signs)])
        margin = linprog(
            [0, 0, 0, -1],
            A_ub=np.column_stack([-weights, np.ones(len(weights))]),
            b_ub=[*rows[:, 6], 0, 0, 0],
            bounds=[(None, None)] * 3 + [(None, 1)],
        )
        if -margin.fun > 1e-7:
            return True
    return False


@settings(max_examples=120)
@given(st.integers(0, 2**32), st.sampled_from([0, 12]))
def test_emptiness_agrees_with_linear_programming_in_any_units(seed, decades):
    rng = np.random.default_rng(seed)
    rows = rng.choice([0, 0, 0, 0, 1, -1, 1, -1, 2, -3], size=(rng.integers(2, 8), 7))
    units = 10.0 ** rng.integers(-decades, decades + 1, size=4)
    scaled = rows * units[[0, 1, 2, 0, 1, 2, 3]]
    scaled *= 10.0 ** rng.integers(-decades, decades + 1, size=(len(rows), 1))
    region = AllOf(
        tuple(
            Form(
                tuple((i, row[i]) for i in range(3) if row[i]),
                tuple((Form(((i, 1.0),)), row[3 + i]) for i in range(3) if row[3 + i]),
                row[6],
            )
            for row in scaled.tolist()
        )
    )
    assert is_empty(region) != has_interior(rows)
