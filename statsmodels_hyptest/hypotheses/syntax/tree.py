"""A hypothesis as it was written, with nothing worked out yet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .tokens import Token


class Node(NamedTuple):
    """The tokens from `first` up to `stop`, as `parts` with the `operators` between them.

    The kinds are "or", "and", "not" and "chain" for conditions; "sum", "product", "power", "sign"
    and "open" (parentheses) for arithmetic; the name of a function; and "name", "group" and
    "number" for a single token. A group of values is an "and" until its context tells them apart.
    """

    kind: str
    first: int
    stop: int
    parts: Sequence[Node] = ()
    operators: Sequence[Token] = ()
