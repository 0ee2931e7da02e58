"""Fitting text and tables into a width counted in terminal columns, without cutting anything."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ...errors import width_of

WIDTH = 80
GAP = 2
# Wider names of rows, and wider headers, wrap.
_WIDEST_KEY = 26
_WIDEST_HEADER = 18
# A hypothesis typed without spaces breaks here rather than inside a name.
_AFTER_OPERATOR = re.compile(r"(?<=[<>=&,])(?![<>=&])")

Row: TypeAlias = Sequence[str]


class Block(NamedTuple):
    """Columns that fit side by side: the width of the rows' names, and of each column by number."""

    stub: int
    widths: dict[int, int]


def printable(text: str) -> str:
    """Return `text` on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else " " if char.isspace() else ascii(char)[1:-1]
        for char in text
    )


def wrap(text: str, width: int) -> list[str]:
    """Break `text` into lines at spaces, and inside a word only if it is wider than a line."""
    if width_of(text) <= width:
        return [text]
    lines: list[list[str]] = []
    room = -1
    for word in text.split(" "):
        for position, part in enumerate(_split_word(word, width)):
            needed = width_of(part) + 1
            if position or needed > room:
                lines.append([])
                room = width + 1
            lines[-1].append(part)
            room -= needed
    return [" ".join(line) for line in lines]


def _split_word(word: str, width: int) -> list[str]:
    if width_of(word) <= width:
        return [word]
    parts, room = [""], width
    for piece in _AFTER_OPERATOR.split(word):
        for unit in [piece] if width_of(piece) <= width else piece:
            if width_of(unit) > room:
                parts.append("")
                room = width
            parts[-1] += unit
            room -= width_of(unit)
    return parts


def key_width(pairs: Sequence[Row]) -> int:
    """Return the width of the first column of a list of (key, text) pairs."""
    return min(max(width_of(key) for key, _ in pairs), _WIDEST_KEY)


def split_columns(headers: Row, rows: Sequence[Row], whole: int = 0) -> list[Block]:
    """Share out the columns after the first among as few blocks as fit the width.

    Names of rows that are up to `whole` wide get the room that they need.
    """
    widths = [
        max(min(width_of(header), _WIDEST_HEADER), *map(width_of, cells), 1)
        for header, *cells in zip(headers, *rows, strict=True)
    ]
    widths[1:] = [min(width, WIDTH - _WIDEST_KEY - GAP) for width in widths[1:]]
    room = WIDTH - sum(width + GAP for width in widths[1:])
    if room >= max(width_of(headers[0]), min(widths[0], whole)):
        fitting = [width for row in [headers, *rows] if (width := width_of(row[0])) <= room]
        return [Block(max(*fitting, min(widths[0], whole)), dict(list(enumerate(widths))[1:]))]
    stub = min(widths[0], max(whole, _WIDEST_KEY), WIDTH - GAP - max(widths[1:]))
    blocks: list[Block] = []
    room = 0
    for column, width in enumerate(widths[1:], start=1):
        if width + GAP > room:
            blocks.append(Block(stub, {}))
            room = WIDTH - stub
        blocks[-1].widths[column] = width
        room -= width + GAP
    return blocks
