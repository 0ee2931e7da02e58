"""Error messages that quote a hypothesis and point at the fault."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from ..errors import HypothesisError

# The characters of a hypothesis that fit on a line, and how many of them lead up to the fault.
_WINDOW = 72
_LEAD = 24


def fault(message: str, text: str, start: int, end: int) -> HypothesisError:
    """Return the error for a fault in ``text[start:end]``."""
    return HypothesisError(pointed(message, text, [(start, end)]))


def pointed(message: str, text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Return `message`, then the lines of `text` that hold `spans`, with carets under them."""
    first = min(start for start, _ in spans)
    last = max(end for _, end in spans)
    line_start = text.rfind("\n", 0, first) + 1
    line_end = (text + "\n ").find("\n", min(last, len(text)))
    left = max(line_start, min(first - _LEAD, line_end - _WINDOW))
    right = min(line_end, left + _WINDOW)
    quoted = "..." * (left > line_start)
    carets = " " * len(quoted)
    for position, char in enumerate(text[left:right] + " ", left):
        shown = char if char.isprintable() else " "
        is_marked = any(start <= position < max(end, start + 1) for start, end in spans)
        quoted += shown
        carets += ("^" if is_marked else " ") * _width(shown)
    quoted = quoted.rstrip() + " ..." * (right < line_end)
    return f"{message}\n\n    {quoted}\n    {carets.rstrip()}"


def shortened(text: str) -> str:
    """Return `text`, cut to a length that fits in a sentence."""
    return text if len(text) <= _WINDOW else text[: _WINDOW - 3] + "..."


def listing(items: Sequence[str], word: str = "and", most: int = 12) -> str:
    """Return ``a, b and c``, counting the items that do not fit."""
    shown = [shortened(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return f"{', '.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def _width(char: str) -> int:
    if unicodedata.combining(char):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
