"""The words and symbols of a hypothesis."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from .terms import Group


class Token(NamedTuple):
    """A word or symbol: its role, its clean spelling, its place, and what a name stands for."""

    kind: str
    text: str
    start: int
    end: int
    position: int = -1
    group: Group = Group(())


# The kinds of token that stand for coefficients: one, or the group of a term or a prefix.
NAMING = ("name", "group")
# The kinds after which an operator is due.
OPERAND_ENDS = frozenset({*NAMING, "number", "close"})


def spelled(tokens: Sequence[Token], function: str = "", of: Container[Token] = ()) -> str:
    """Return clean text, spaced where the user spaced it, with `function` around some tokens."""
    words, end = [], tokens[0].start
    for token in tokens:
        word = f"{function}({token.text})" if token in of else token.text
        words.append(" " + word if token.start > end else word)
        end = token.end
    return "".join(words)
