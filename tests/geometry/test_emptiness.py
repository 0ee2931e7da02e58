"""Proofs that regions are empty."""

import itertools
import random

import pytest

from statsmodels_hyptest.geometry import is_empty
from statsmodels_hyptest.geometry.regions import AllOf, complement
from statsmodels_hyptest.hypotheses import compile_hypotheses

NAMES = [*"abcde", *[f"x{i}" for i in range(30)]]


def cover_everything(texts):
    compiled = compile_hypotheses(texts, NAMES)
    return is_empty(AllOf(tuple(complement(each.pieces[0].region) for each in compiled)))


def extremes(count, symbol):
    names = NAMES[:count]
    return [f"absolute {x} {symbol} ({' & '.join(y for y in names if y != x)})" for x in names]


def orders(count, keyword):
    return [keyword + " > ".join(order) for order in itertools.permutations(NAMES[:count])]


def ladder(term, count):
    steps = [f"{i / 10} < {term} < {(i + 1) / 10}" for i in range(count)]
    return [f"{term} < 0", f"{term} > {count / 10}", *steps]


PARTITIONS = {
    "largest of 5": extremes(5, ">"),
    "largest of 30": extremes(30, ">"),
    "smallest of 30": extremes(30, "<"),
    "orders of 4": orders(4, ""),
    "orders of 5": orders(5, ""),
    "absolute orders of 5": orders(5, "absolute "),
    "ladder": ladder("a", 200),
    "absolute ladder": ladder("abs(a)", 7)[1:],
    "ladder of a difference": ladder("a - b", 10),
    "small or signed": ["abs(a) < 1", "a > 1", "a < -1"],
    "cones": ["a > abs(b)", "-a > abs(b)", "abs(b) > abs(a)"],
    "ties": ["abs(a + b) < abs(a) + abs(b)", "(a, b) > 0", "(a, b) < 0"],
    "a sliver": ["a < 1", "a > 1 + 1e-9", "1 < a < 1 + 1e-9"],
    "products": ["a*b < 0", "0 < a*b < 0.1", "b*a > 0.1"],
    "small or signed products": ["abs(a*b) < 1", "a*b > 1", "a*b < -1"],
    "orders of curves": [" > ".join(each) for each in itertools.permutations(["a*b", "c*d", "e"])],
    "sums": ["a + b < 1", "a > 0.5 & a + b > 1", "a < 0.5 & b > 0.5"],
}


@pytest.mark.parametrize("name", PARTITIONS)
def test_a_partition_covers_everything_and_needs_every_part(name):
    texts = PARTITIONS[name]
    assert cover_everything(texts[:-1]) is False
    shuffled = random.Random(0).sample(texts, len(texts))
    assert cover_everything(shuffled) is True
    assert cover_everything(shuffled[1:]) is False
