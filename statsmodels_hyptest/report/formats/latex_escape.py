"""Any text as LaTeX that prints it, under pdflatex without packages."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

# A longer word may break after every few characters, or it would run into the margin.
_LONGEST_UNBROKEN = 20
_BREAK_EVERY = 6
_LIGATURE = re.compile(r"(?<=([-',]))(?=\1)")

_TEXT = {char: "\\" + char for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    **dict(zip("–—‘’“”", ["{--}", "{---}", "{`}", "{'}", "{``}", "{''}"], strict=True)),
    **{char: f"\\{name}{{}}" for char, name in zip("øØłŁı", "oOlLi", strict=True)},
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "£": r"\pounds{}",
    "€": r"\texteuro{}",
    "§": r"\S{}",
}
_MATH = {
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "±": r"\pm",
    "−": "-",
    "×": r"\times",
    "÷": r"\div",
    "·": r"\cdot",
    "∞": r"\infty",
    "→": r"\rightarrow",
    "°": r"^\circ",
    "ς": r"\varsigma",
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    # TeX has no commands for the Greek letters that look like Latin ones.
    **{
        greek: rf"\mathrm{{{latin}}}"
        for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Return LaTeX that prints `text`, with places to break inside very long words."""
    escaped = " ".join(map(_word, unicodedata.normalize("NFC", text).split(" ")))
    # After a row's end, LaTeX would read either as an argument of the line break.
    return "{}" + escaped if escaped.lstrip().startswith(("[", "*")) else escaped


def _word(word: str) -> str:
    step = _BREAK_EVERY if len(word) > _LONGEST_UNBROKEN else _LONGEST_UNBROKEN
    return r"\penalty100{}".join(
        "{}".join("".join(map(_character, run)) for run in _LIGATURE.split(part)[::2])
        for part in (word[start : start + step] for start in range(0, len(word), step))
    )


@cache
def _character(char: str) -> str:
    if char in _TEXT or char.isascii():
        return _TEXT.get(char, char)
    if char in _MATH:
        return f"${_MATH[char]}$"
    if "Α" <= char <= "Ω" or "α" <= char <= "ω":
        name = unicodedata.name(char, "").rpartition(" ")[2].lower()
        if name:
            return f"$\\{name.title() if char.isupper() else name}$"
    decomposed = unicodedata.normalize("NFD", char)
    base, mark = decomposed[0], decomposed[1:]
    if base.isascii() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{base}}}"
    if "Α" <= base <= "ω" and mark == "\u0301":
        return rf"$\acute{{{_character(base).strip('$')}}}$"
    plain = unicodedata.normalize("NFKC", char)
    if plain != char:
        kind = unicodedata.decomposition(char).partition(" ")[0]
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
        return f"{command}{{{''.join(map(_character, plain))}}}"
    # XeLaTeX and LuaLaTeX take any script; pdflatex would stop, so it prints the code point.
    return rf"\ifdefined\Umathchar {char}\else[U+{ord(char):04X}]\penalty100\fi{{}}"
