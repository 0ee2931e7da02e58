"""Error messages that quote a hypothesis and point at the fault."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import QUOTED_LENGTH, HypothesisError, width_of

# How many of the quoted characters lead up to the fault.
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
    left = max(line_start, min(first - _LEAD, line_end - QUOTED_LENGTH))
    right = min(line_end, left + QUOTED_LENGTH)
    quoted = "..." * (left > line_start)
    carets = " " * len(quoted)
    for position, char in enumerate(text[left:right] + " ", left):
        shown = char if char.isprintable() else " "
        is_marked = any(start <= position < max(end, start + 1) for start, end in spans)
        quoted += shown
        carets += ("^" if is_marked else " ") * width_of(shown)
    quoted = quoted.rstrip() + " ..." * (right < line_end)
    return f"{message}\n\n    {quoted}\n    {carets.rstrip()}"
