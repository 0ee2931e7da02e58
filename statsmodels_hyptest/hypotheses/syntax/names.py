"""Finding a model's coefficient names in what a user typed."""

from __future__ import annotations

import difflib
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from ...errors import HypothesisError, ModelError, listing, shortened
from ..vocabulary import NAMES_ONLY, Vocabulary
from .symbols import folded, plain_symbols, spellings
from .terms import Group, Terms

NONE_REFUSED: Mapping[str, str] = MappingProxyType({})
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NUMERAL = re.compile(rf"[-+]?(?>{NUMBER})")
QUOTED = re.compile(r"`((?:[^`]|``)*+)`")

_KEYWORD = r"(?:abs|absolute|not|and|or)\b"
# An operator or keyword outside brackets lets a name pass for a piece of a hypothesis.
_MIMIC = re.compile(
    rf"(?:^|[)\]])[^()\[\]\n]*?(?:[-+*/<>≤≥=&,;|!`^²³]|\b{_KEYWORD})|^\(",
    re.MULTILINE | re.IGNORECASE,
)
_FUNCTION = re.compile(
    r"(?:np\.|math\.)?(?:f?abs|max|min|sqrt|exp|expit|log\d*|sum|mean)(?:[(\[]|$)"
)
_FUNCTIONS = "The functions are abs, exp, log, sqrt, mean, size, increasing and decreasing."
_PIECE = re.compile(r" *(\w+|.)")
_OPERATORS = re.compile(rf"[-+*/<>≤≥=&,;|()\s]+|\b{_KEYWORD}", re.IGNORECASE)


class Names:
    """The names that a model prints, both usable and refused.

    Attributes
    ----------
    positions : dict
        Where each usable name is among the coefficients.
    known : set of str
        The usable names, the refused ones and the aliases.
    characters : str
        All of those, one a line, for a quick look at what they hold.
    mimic_syntax : bool
        Whether any of them could pass for a piece of a hypothesis, as ``a-b`` could.
    """

    def __init__(
        self, names: Sequence[str], refused: Mapping[str, str], vocabulary: Vocabulary
    ) -> None:
        self.vocabulary = vocabulary
        self.positions = {name: position for position, name in enumerate(names)}
        self.refused = refused
        self.known = {*names, *refused, *vocabulary.aliases}
        self.characters = "\n".join([*names, *refused, *vocabulary.aliases])
        self.mimic_syntax = _MIMIC.search(plain_symbols(self.characters)) is not None
        self._prefixes: dict[str, tuple[str, ...]] = {}
        self._whole = self.known | _without_equations(names)
        self._lengths = sorted(set(map(len, self._whole)) - {0}, reverse=True)

    @cached_property
    def lower_case(self) -> str:
        """The `characters` in lower case."""
        return self.characters.lower()

    @property
    def listed(self) -> str:
        """The usable names, as a sentence for an error."""
        return f"The model has {listing(list(self.positions)) or 'no coefficients'}."

    @cached_property
    def terms(self) -> Terms:
        """The terms that the names belong to."""
        return Terms(self._printed, self.vocabulary.factors())

    @cached_property
    def _printed(self) -> list[str]:
        return list(dict.fromkeys([*self.positions, *self.refused]))

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in dict.fromkeys([*self._printed, *self.vocabulary.aliases]):
            for key in spellings(name):
                by_key.setdefault(key, []).append(name)
        return by_key

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self._by_key)

    def exact_ends(self, text: str, start: int) -> list[int]:
        """Return where the names printed exactly so at `start` end, longest first."""
        return [
            end
            for length in self._lengths
            if text[start : (end := start + length)] in self._whole
            and end <= len(text)
            and not text[end - 1].isspace()
        ]

    def loose_ends(self, text: str, start: int) -> Iterator[int]:
        """Yield where the names at `start` end, in any spelling, shortest first."""
        key, end = "", start
        while piece := _PIECE.match(text, end):
            key, end = key + folded(piece[1]), piece.end()
            following = bisect_left(self._keys, key)
            if following == len(self._keys) or not self._keys[following].startswith(key):
                return
            if key and key in self._by_key:
                yield end

    def matching(self, typed: str) -> list[str]:
        """Return the names that `typed` may be a spelling of."""
        return [typed] if typed in self.known else self._by_key.get(folded(typed), [])

    def spell_out(self, text: str) -> bool:
        """Tell whether `text` could be made of names, numbers and operators."""
        whole = text.strip(" -+*/<>≤≥=&,|")
        return bool(self.matching(whole) or self.matching(whole.removesuffix(")"))) or all(
            not word or NUMERAL.fullmatch(word) or self.matching(word)
            for word in _OPERATORS.split(text)
        )

    def beginning_with(self, stem: str) -> tuple[str, ...]:
        """Return the names that start with `stem`, as it is typed or else in any spelling."""
        if stem not in self._prefixes:
            key = folded(stem)
            following = self._keys[bisect_left(self._keys, key) :][:1]
            members = self._printed if key and "".join(following).startswith(key) else []
            self._prefixes[stem] = tuple(
                [name for name in members if name.startswith(stem)]
                or [name for name in members if folded(name).startswith(key)]
            )
        return self._prefixes[stem]

    def knows(self, typed: str) -> bool:
        """Tell whether `typed` is a name or a term."""
        return bool(self.matching(typed) or self.terms.find(typed))

    def find(self, typed: str) -> str | Group:
        """Return the one usable name or the group that `typed` spells, or raise why not."""
        if typed in self.positions:
            return typed
        aliases = self.vocabulary.aliases
        matches = [
            name if name in self.positions else aliases.get(name, name)
            for name in self.matching(typed)
        ]
        if not matches:
            group = self.terms.find(typed)
            if group is None:
                raise HypothesisError(f"Unknown name {shortened(typed)!r}. {self._advice(typed)}")
            if group.open or len(group.members) != 1:
                return group
            matches = list(group.members)
        if len(matches) > 1:
            raise HypothesisError(
                f"{shortened(typed)!r} could be {listing(list(map(quote, matches)), 'or')}. "
                "Type the name exactly as shown."
            )
        if matches[0] not in self.positions:
            raise ModelError(f"{matches[0]!r} cannot be tested: {self.refused[matches[0]]}")
        return matches[0]

    def _advice(self, typed: str) -> str:
        key = folded(shortened(typed))
        if _FUNCTION.match(key) and not any(_FUNCTION.match(other) for other in self._keys):
            return f"{_FUNCTIONS} {self.listed}"
        close = [
            name
            for other in self._close_keys(key)
            for name in self._by_key[other]
            if name in self.positions
        ]
        question = (
            f"Did you mean {listing(list(dict.fromkeys(close))[:4], 'or')}? " if close else ""
        )
        factor, bracket, _ = key.partition("[")
        is_level = bracket and any(other.startswith(f"{factor}[t.") for other in self._keys)
        reference = " A factor's reference level has no coefficient: write 0 for it."
        return question + self.listed + reference * bool(is_level)

    def _close_keys(self, key: str) -> list[str]:
        """Return the keys that contain `key`, or else those most like it."""
        stem = key.rstrip("])")
        if containing := [other for other in self._keys if stem and stem in other]:
            return sorted(containing, key=len)
        close = difflib.get_close_matches(key, self._keys)
        likeness = [difflib.SequenceMatcher(None, other, key).ratio() for other in close]
        return [other for other, like in zip(close, likeness, strict=True) if like == likeness[0]]


def _without_equations(names: Sequence[str]) -> set[str]:
    """Return x for ``x[1]`` and ``x[2]``, as a summary prints it under each equation."""
    if not all(name.endswith("]") for name in names):
        return set()
    stems = {name.rpartition("[")[0] for name in names}
    return {stem for stem in stems if not NUMERAL.fullmatch(stem)}


def quote(name: str) -> str:
    """Return text that reads back as the coefficient `name` in any hypothesis."""
    return "`" + name.replace("`", "``") + "`"


def unquote(quoted: re.Match[str]) -> str:
    """Return the name inside a match of `QUOTED`."""
    return quoted[1].replace("``", "`")


def resolve_names(
    name: object,
    names: Sequence[str],
    refused: Mapping[str, str] = NONE_REFUSED,
    vocabulary: Vocabulary = NAMES_ONLY,
) -> list[int]:
    """Return the positions in `names` of a name, a term or a prefix, read as in a hypothesis."""
    known = Names(names, refused, vocabulary)
    typed = str(name)
    if typed not in known.known and (quoted := QUOTED.fullmatch(typed.strip())):
        typed = unquote(quoted)
    is_prefix = typed.endswith("*") and not known.matching(typed)
    members = known.beginning_with(typed[:-1]) if is_prefix else ()
    if not members:
        found = known.find(typed)
        members = found.members if isinstance(found, Group) else (found,)
    if not members:
        raise HypothesisError(f"{shortened(typed)!r} is a reference level: it has no coefficient.")
    return [known.positions[str(known.find(member))] for member in members]


def resolve_name(
    name: object,
    names: Sequence[str],
    refused: Mapping[str, str] = NONE_REFUSED,
    vocabulary: Vocabulary = NAMES_ONLY,
) -> int:
    """Return the position in `names` of one coefficient, read as in a hypothesis."""
    positions = resolve_names(name, names, refused, vocabulary)
    if len(positions) > 1:
        members = listing([names[position] for position in positions])
        raise HypothesisError(f"{shortened(str(name))!r} stands for {members}. Name one of them.")
    return positions[0]
