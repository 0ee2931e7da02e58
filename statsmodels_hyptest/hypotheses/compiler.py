"""From the user's argument to compiled hypotheses, refusing those that cannot be tested."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from ..errors import HypothesisError, listing, shortened
from ..geometry import EVERYTHING, NOTHING, Curve, Expression, Form, OutOfWork
from ..geometry.algebra import is_constant, leading_weight, rescaled
from .hypothesis import Constraint, Hypothesis
from .meaning.comparisons import Comparison, Condition, comparisons, conditions
from .meaning.conditions import read
from .meaning.values import OUT_OF_RANGE
from .messages import pointed
from .solve.curved import Tie
from .solve.pieces import Solver
from .solve.signs import MAX_BRANCHES, has_ties
from .syntax.names import NONE_REFUSED, Names
from .syntax.scanner import Scanner
from .syntax.tokens import Token, spelled
from .vocabulary import NAMES_ONLY, Vocabulary

# Far beyond any real call, yet read within a second.
MAX_CHARACTERS = 100_000
MAX_HYPOTHESES = 1000
# Trimming a conflict stops at blocks of this share of it: a long cycle has nothing to spare.
_FINEST_BLOCK = 1 / 32
Hypotheses: TypeAlias = str | Sequence[str] | Mapping[str, str]
_EXAMPLE = "such as 'a > b', ['a > b', 'a = b'] or {'mine': 'a > b'}"


def compile_hypotheses(
    hypotheses: Hypotheses,
    names: Sequence[str],
    refused: Mapping[str, str] = NONE_REFUSED,
    vocabulary: Vocabulary = NAMES_ONLY,
) -> tuple[Hypothesis, ...]:
    """Compile a string, a list of strings, or a dict of label to string.

    Forms refer to coefficients by their position in `names`. `refused` maps other printed names to
    the reason why they cannot be tested, and `vocabulary` adds what the names do not show.
    """
    known = Names(names, refused, vocabulary)
    found: dict[str, tuple[list[Token], str]] = {}
    for key, text in _entries(hypotheses):
        scanner = Scanner(text, known)
        scanned = scanner.hypotheses()
        if key is not None and len(scanned) != 1:
            raise HypothesisError(
                f"The label {shortened(key)!r} has {len(scanned)} hypotheses. Give each label one; "
                "join its constraints with &."
            )
        for tokens in scanned:
            found[key or f"H{len(found) + 1}"] = tokens, scanner.text
        if len(found) > MAX_HYPOTHESES:
            raise HypothesisError(f"A call may test {MAX_HYPOTHESES:,} hypotheses; this has more.")
    if not found:
        raise HypothesisError(f"There is no hypothesis to test. Pass one, {_EXAMPLE}.")
    return tuple([_compiled(label, tokens, text, known) for label, (tokens, text) in found.items()])


def _entries(hypotheses: object) -> list[tuple[str | None, str]]:
    """Return each string with its label, if the user gave one."""
    entries: list[tuple[str | None, object]]
    if isinstance(hypotheses, Mapping):
        entries = list(zip(_labels(hypotheses), hypotheses.values(), strict=True))
    elif isinstance(hypotheses, set | frozenset):
        raise HypothesisError("A set of hypotheses has no order to label them by. Pass a list.")
    elif isinstance(hypotheses, Iterable) and not isinstance(hypotheses, str | bytes):
        entries = [(None, text) for text in hypotheses]
    else:
        entries = [(None, hypotheses)]
    return [(label, _checked(text)) for label, text in entries]


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise HypothesisError(f"Hypotheses are strings, {_EXAMPLE}; got {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise HypothesisError(
            f"A string of hypotheses may have {MAX_CHARACTERS:,} characters; this one has "
            f"{len(text):,}. Shorten it with chains and groups, or pass a list."
        )
    return text


def _labels(keys: Iterable[object]) -> list[str]:
    labels: dict[str, None] = {}
    for label in map(str, keys):
        if label.strip() in ("Hc", "Hu"):
            raise HypothesisError(f"The label {label!r} is kept for the alternative. Pick another.")
        if not label.strip() or label in labels:
            raise HypothesisError(f"The label {label!r} is blank or used twice. Pick another.")
        labels[label] = None
    return list(labels)


def _compiled(label: str, tokens: list[Token], text: str, names: Names) -> Hypothesis:
    reading = read(tokens, text, names)
    whole = reading.condition
    leaves = culprits = comparisons(whole)
    try:
        solver = Solver()
        pieces, boundary = solver.solve(conditions(whole))
        if ranges := [leaf for leaf in leaves if _is_range(leaf, solver)]:
            culprits = ranges[:1]
            problem = (
                f"has an equality, {shortened(ranges[0].text)}, that holds over a whole range of "
                "values. State that range with > and <, as a > 0 states abs(a) = a."
            )
        elif not pieces:
            culprits = _at_fault(conditions(whole))
            problem = f"is impossible: {_conflict(culprits)}"
        elif pieces[0] == ((), EVERYTHING):
            problem = (
                "is always true, so data cannot speak for or against it. Remove it, or tighten "
                f"{listing([leaf.text for leaf in leaves], 'or')}."
            )
        else:
            # Without equalities the solver knows each comparison's region already.
            constraints = _distinct(leaves, Solver() if pieces[0].equalities else solver)
            return Hypothesis(label, spelled(tokens), pieces, constraints, boundary, *reading[1:])
    except OutOfWork:
        problem = (
            "takes too much work to solve. Equalities and ties under abs() may split into "
            f"{MAX_BRANCHES:,} cases by sign, and into fewer in a long hypothesis. State the signs "
            "that you expect, or use fewer equalities, products and ratios."
        )
    except Tie:
        culprits = [leaf for leaf in leaves if isinstance(leaf.form, Curve)]
        problem = (
            "compares two sides that are equal over a whole range of values. Simplify them, or "
            "state the signs that you expect, as a*b < c states abs(a*b - c) > a*b - c."
        )
    except OverflowError:
        problem = f"cannot be solved. {OUT_OF_RANGE}"
    spans = list({(culprit.start, culprit.end) for culprit in culprits})
    raise HypothesisError(pointed(f"{shortened(label)} {problem}", text, spans))


def _is_range(leaf: Comparison, solver: Solver) -> bool:
    """Tell whether a comparison is an equality that holds over a whole range of values."""
    form = leaf.form
    if leaf.relation != "=" or not isinstance(form, Form):
        return False
    return bool(form.absolute) and has_ties(form, solver.expanding)


def _distinct(leaves: list[Comparison], solver: Solver) -> tuple[Constraint, ...]:
    """Return each comparison once, without those that can tie, or always or never hold."""
    distinct: dict[tuple[Expression, bool], Constraint] = {}
    for leaf in leaves:
        is_equality = leaf.relation == "="
        region = leaf.form if is_equality else solver.region(leaf)
        if isinstance(region, Form):
            if not is_constant(region):
                weight = leading_weight(region)
                key = rescaled(region, 1.0, weight if is_equality else abs(weight))
                distinct.setdefault((key, is_equality), Constraint(leaf.text, region, is_equality))
        elif isinstance(region, Curve):
            distinct.setdefault((region, False), Constraint(leaf.text, region))
        elif isinstance(leaf.form, Curve) and region not in (EVERYTHING, NOTHING):
            distinct.setdefault((leaf.form, False), Constraint(leaf.text, leaf.form))
    return tuple(distinct.values())


def _at_fault(parts: list[Condition]) -> list[Comparison]:
    """Return the comparisons of a few parts that are impossible together."""
    solver = Solver()
    size = len(parts)
    with suppress(OutOfWork, OverflowError, Tie):
        while size > 1 and size >= _FINEST_BLOCK * len(parts):
            size = (min(size, len(parts)) + 1) // 2
            for start in reversed(range(0, len(parts), size)):
                rest = parts[:start] + parts[start + size :]
                solver.search.spend(10 * len(rest))
                if solver.is_impossible(rest):
                    parts = rest
    return [leaf for part in parts for leaf in comparisons(part)]


def _conflict(culprits: list[Comparison]) -> str:
    distinct = list(dict.fromkeys([culprit.text for culprit in culprits]))
    texts = listing(distinct)
    if len(distinct) == 1:
        return f"{texts} never holds. Change or remove it."
    advice = " For an equality, write =." * all(each.relation == ">=" for each in culprits)
    return f"{texts} cannot hold together. Change or remove one of them.{advice}"
