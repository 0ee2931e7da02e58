"""The terms of a model, as the names of its coefficients show them.

In ``g[T.b]:x[1]`` the *variables* g and x make up the *term*, ``[T.b]`` is the *label* of g, and
``[1]`` is the *equation* of a model that has several. Leaving out a label or the equation names the
group of coefficients that have any, and the variables may come in any order.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...errors import HypothesisError, listing
from ..vocabulary import Levels
from .symbols import folded, spellings

# The label of each variable, empty for a number. The equation counts as a variable.
_Labels: TypeAlias = dict[str, str]
_EQUATION = "]"
_LABEL = re.compile(r"\[.*?\](?= *(?:[:\[]|$))|(?<=\))\.[^:\[]+", re.DOTALL)
_MARK = re.compile(r"[()\[.:]")
# Sum, Helmert, difference and polynomial coding, in patsy and in formulaic.
_CONTRAST = re.compile(r"\[[SHD]\.|\[\.\D|\.")
_NUMBER = re.compile(r"((?:(?<=[\[(. ])-)?\d+(?:\.\d+)?)")
# No larger number sorts before these as text: up to 1, a year, one that was a float, or II.
_SECOND_LEVEL = re.compile(r"\[T\.(?:0(?:\.\d+)?|-?1|(?:19|20)\d\d|-?\d+\.0|II)\]")
_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
_ROMAN = re.compile(rf"(?<![^\W_])(?:{'|'.join(_NUMERALS)})(?![\w(])")
_LIST = "List the coefficients in their order, as in increasing(a, b, c)"


class Group(NamedTuple):
    """The coefficients that a term or a prefix stands for; a reference level has none."""

    members: tuple[str, ...]
    # The variables whose labels a term leaves open.
    open: tuple[str, ...] = ()


class Terms:
    """Finds the coefficients of terms, and puts the levels of a factor in order."""

    def __init__(self, names: Sequence[str], factors: Mapping[str, Levels]) -> None:
        self._factors = {variable: each for variable, each in factors.items() if each.levels}
        split = [_split(name) for name in names]
        self._equations = _equations(split)
        self._labels = {
            name: _labelled(parts, self._equations)
            for name, parts in zip(names, split, strict=True)
        }
        self._members: defaultdict[frozenset[str], list[str]] = defaultdict(list)
        self._variables: defaultdict[str, set[str]] = defaultdict(set)
        for name, labels in self._labels.items():
            self._members[_term(labels)].append(name)
            for variable in labels:
                self._variables[folded(variable)].add(variable)
        for variable, factor in factors.items():
            for alias in (factor.column, f"C({factor.column})") if factor.column else ():
                if alias not in self._variables[folded(alias)]:
                    self._variables[folded(alias)].add(variable)

    def find(self, typed: str) -> Group | None:
        """Return the group that `typed` names, if it names exactly one."""
        parts = _split(typed)
        wanted: _Labels = {}
        for spelling, label in _labelled(parts, self._equations).items():
            options = self._variables.get(folded(spelling), set())
            if spelling not in options and len(options) != 1:
                return None
            wanted[spelling if spelling in options else min(options)] = label
        members = self._members.get(_term(wanted), [])
        if not members or len(_term(wanted)) != len(parts):
            return None
        last = list(wanted)[len(parts) - 1]
        if not wanted[last] and wanted.get(_EQUATION) in self._labels_of(last, members):
            return None  # The label could be a level or an equation.
        is_reference = False
        for variable, label in wanted.items():
            if label:
                labels = self._labels_of(variable, members)
                reference = self._reference_label(variable, labels)
                found = _spellings(label, [*labels, *reference])
                if len(found) != 1:
                    return None
                is_reference |= found == reference
                if found != reference:
                    members = [name for name in members if self._labels[name][variable] in found]
        known = self._labels[members[0]].items()
        left_open = [variable for variable, label in known if label and not wanted.get(variable)]
        return Group(()) if is_reference else Group(tuple(members), tuple(left_open))

    def in_order(self, group: Group) -> list[str | None]:
        """Return the members from first to last, with None for a term's reference level."""
        members = group.members
        if not members:
            return [None]
        ordered: list[str | None] = list(members)
        variables = self._varying(members) or group.open[:1]
        if len(variables) > 1:
            raise HypothesisError(f"its coefficients differ in more than one variable. {_LIST}.")
        factor = self._factors.get(variables[0]) if variables else None
        labels = self._labels_of(variables[0], members) if variables else []
        if any(map(_CONTRAST.match, labels)):
            raise HypothesisError("its coefficients are contrasts, not levels. Test ht.means.")
        has_reference = bool(group.open) and labels[0].startswith("[T.")
        remedy = _LIST + ", with 0 in the place of the reference level" * has_reference
        if factor and factor.is_ordered is False:
            remedy += ", or make the variable an ordered Categorical"
        texts = factor.levels if factor else members
        is_ordered = factor.is_ordered if factor else not _is_sorted(members)
        if not (is_ordered or _is_counted(texts)) and (labels or members[1:]):
            order = listing(texts, "", 4)
            raise HypothesisError(f"the order {order} is only alphabetical. {remedy}.")
        if has_reference and factor and factor.reference in factor.levels:
            ordered.insert(factor.levels.index(factor.reference), None)
        elif has_reference:
            if "," in variables[0] or not _follow_their_reference(labels):
                raise HypothesisError(
                    f"the names do not show where its reference level belongs. {remedy}."
                )
            ordered.insert(0, None)
        return ordered

    def _labels_of(self, variable: str, members: Iterable[str]) -> list[str]:
        return list(dict.fromkeys([self._labels[name].get(variable, "") for name in members]))

    def _reference_label(self, variable: str, labels: Sequence[str]) -> list[str]:
        factor = self._factors.get(variable)
        if factor is None or factor.reference is None or not labels[0].startswith("[T."):
            return []
        return [f"[T.{factor.reference}]"]

    def _varying(self, members: Sequence[str]) -> list[str]:
        """Return the variables whose labels differ among the members of one term."""
        if len({_term(self._labels[name]) for name in members}) > 1:
            return []
        return [each for each in self._labels[members[0]] if self._labels_of(each, members)[1:]]


def _split(name: str) -> list[tuple[str, list[str]]]:
    """Return each variable of a name with the labels that follow it."""
    parts: list[tuple[str, list[str]]] = []
    labels: list[str] = []
    start = position = depth = 0
    stop = None
    while mark := _MARK.search(name + ":", position):
        char, at, position = mark[0], mark.start(), mark.end()
        depth = max(0, depth + (char == "(") - (char == ")")) if at < len(name) else 0
        if not depth and (label := _LABEL.match(name, at)):
            stop, position = stop or at, label.end()
            labels.append(label[0])
        elif not depth and char == ":":
            parts.append((name[start : stop or at].strip(), labels))
            start, stop, labels = position, None, []
    return parts


def _equations(split: Sequence[list[tuple[str, list[str]]]]) -> set[str]:
    """Return the equations: a last label that every name has, and that is no variable's own."""
    lasts = [parts[-1] for parts in split]
    if not all(labels for _, labels in lasts):
        return set()
    pairs = {(variable, labels[-1]) for variable, labels in lasts}
    equations = {label for _, label in pairs}
    is_shared = len(pairs) > len(equations) or any(labels[1:] for _, labels in lasts)
    return equations if is_shared else set()


def _labelled(parts: list[tuple[str, list[str]]], equations: set[str]) -> _Labels:
    found = {variable: "".join(labels) for variable, labels in parts}
    variable, labels = parts[-1]
    if labels and labels[-1] in equations:
        found |= {variable: "".join(labels[:-1]), _EQUATION: labels[-1]}
    return found


def _term(labels: _Labels) -> frozenset[str]:
    return frozenset(labels) - {_EQUATION}


def _spellings(typed: str, options: list[str]) -> list[str]:
    return [typed] if typed in options else [o for o in options if folded(typed) in spellings(o)]


def _is_sorted(names: Sequence[str]) -> bool:
    """Tell whether names are in the order of text, taken whole or label by label."""
    by_label = [re.split(r"[\[\]]", name) for name in names]
    return list(names) == sorted(names) or by_label == sorted(by_label)


def _is_counted(names: Sequence[str]) -> bool:
    """Tell whether names differ only in numbers that rise."""
    arabic = (_ROMAN.sub(lambda found: str(_NUMERALS.index(found[0]) + 1), name) for name in names)
    pieces = [_NUMBER.split(name) for name in arabic]
    numbers = [list(map(float, each[1::2])) for each in pieces]
    is_alike = all(each[::2] == pieces[0][::2] and each[1:] for each in pieces)
    return is_alike and numbers == sorted(numbers)


def _follow_their_reference(labels: Sequence[str]) -> bool:
    """Tell whether the level left out is surely the lowest.

    Sorted as text, "week 12" comes before "week 4" and is left out, and so is "12" before "4".
    """
    counts_on = list(labels) == [f"[T.{level}]" for level in range(2, len(labels) + 2)]
    return counts_on or not _is_sorted(labels) or bool(_SECOND_LEVEL.fullmatch(labels[0]))
