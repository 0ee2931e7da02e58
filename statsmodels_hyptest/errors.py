"""The package's errors and its warning, and what their messages are made of."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

# The characters of a user's text that fit in one sentence or one quoted line.
QUOTED_LENGTH = 72


class HypothesisError(ValueError):
    """A hypothesis cannot be read, is impossible or is always true."""


class ModelError(ValueError):
    """A fit, or a set of estimates, cannot give a trustworthy answer."""


class AccuracyWarning(UserWarning):
    """The bound on work came before ``rtol``; the result reports its larger error."""


def suggestion(typed: object, known: Iterable[str]) -> str:
    """Return a sentence, after a space, that offers the closest known word; or nothing."""
    by_lower_case = {word.lower(): word for word in known}
    close = difflib.get_close_matches(str(typed).lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""


def shortened(text: str) -> str:
    """Return `text`, cut to a length that fits in a sentence."""
    return text if len(text) <= QUOTED_LENGTH else text[: QUOTED_LENGTH - 3] + "..."


def listing(items: Sequence[str], word: str = "and", most: int = 12) -> str:
    """Return ``a, b and c``, counting the items that do not fit; with no `word`, ``a, b, c``."""
    shown = [shortened(item) for item in items[:most]]
    if len(items) > most:
        shown, word = [*shown, f"{len(items) - most:,} more"], word or "and"
    if word and len(shown) > 1:
        shown[-2:] = [f"{shown[-2]} {word} {shown[-1]}"]
    return ", ".join(shown)


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, the first few of many."""
    return listing([f"'{name}'" for name in names], "", most)


def width_of(text: str) -> int:
    """Return the columns that `text` takes in a terminal."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )
