"""Pasted symbols, and the plain ones that they stand for."""

from __future__ import annotations

import re
import unicodedata

_LOOKALIKES = {
    "-": "‐‑‒–—―−﹘﹣➖",
    "*": "×∗⋅∙✕✖⨯",
    "/": "÷⁄∕",
    "≥": "⩾≧",
    "≤": "⩽≦",
    ">": "﹥˃",
    "<": "﹤˂",
    "|": "∣│ǀ",
    "&": "∧",
    "!": "¬",
    ",": "、",
    ";": "\u037e",
    "'": "‘’‚′",
    '"': "“”„″",
    "\n": "\r\v\f\x85\u2028\u2029",
    " ": "\t\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
}
_WHOLE_LEVEL = re.compile(r"(?<=\d)\.0(?=])")
_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_PLAIN = _FULL_WIDTH | {ord(odd): plain for plain, odds in _LOOKALIKES.items() for odd in odds}
# Unicode's own folding would turn the square x² into the name x2.
_POWERS = {ord(power): f"^{digit}" for digit, power in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}


def plain_symbols(text: str) -> str:
    """Return `text` with plain symbols, each character keeping its position."""
    return text if text.isascii() and text.isprintable() else text.translate(_PLAIN)


def without_invisibles(text: str, keep: str = "") -> str:
    """Return `text` without zero-width characters, other than those in `keep`."""
    if text.isascii():
        return text
    hidden = [char for char in set(text) if unicodedata.category(char) == "Cf" and char not in keep]
    return text.translate(dict.fromkeys(map(ord, hidden)))


def folded(name: str) -> str:
    """Return what all spellings of a name share, whatever their spacing, quotes and case."""
    if not name.isascii():
        name = plain_symbols(without_invisibles(name)).translate(_POWERS)
        name = unicodedata.normalize("NFKD", name)
    return "".join(name.casefold().replace('"', "'").split())


def spellings(name: str) -> set[str]:
    """Return a name folded, and also with whole levels for those that are stored as floats."""
    key = folded(name)
    return {key, _WHOLE_LEVEL.sub("", key)} if ".0]" in key else {key}
