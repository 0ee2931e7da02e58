"""Reading the token that begins an operand: a name, a group, a number or an opening bracket.

A name may hold any character, so names are looked for first. A column named ``exp(x)`` or
``mean`` is therefore that column, and the short forms for groups give way to every real name.
"""

from __future__ import annotations

import re
from bisect import bisect_right

from ...errors import HypothesisError, ModelError, shortened
from ..messages import fault, pointed
from .names import NUMBER, NUMERAL, QUOTED, Names, quote, unquote
from .terms import Group
from .tokens import Token

MARKUP = "Write plain text such as a > b, not LaTeX or HTML."
STRAYS = {
    **dict.fromkeys("[]{}", "Only round parentheses group terms."),
    **dict.fromkeys("'\"", "Drop the quotation marks; a name may go between backticks."),
    **dict.fromkeys("~≈±", "For 'about equal', write abs(a - b) < 0.1."),
    "%": "Write a percentage as a decimal, such as 0.05.",
    "`": "Put one backtick on each side of a name.",
}
_OPENER = re.compile(
    rf"(?P<number>{NUMBER})|(?P<abs>abs *\()|(?P<open>\()|(?P<bar>\|)|(?P<sign>[-+])"
    r"|(?P<not>not\b|!(?!=))|(?P<absolute>absolute\b)",
    re.IGNORECASE,
)
_FUNCTION = re.compile(
    r"(?:np\.|numpy\.|math\.)?(abs|exp|log|ln|sqrt|mean|size|increasing|decreasing) *\(",
    re.IGNORECASE,
)
_OPERAND_ENDS = re.compile(
    r" *(?:[-+*/<>≤≥=≠&,;|)\n∨·^²³]|!=|\Z|\b(?:and|or|absolute)\b)", re.IGNORECASE
)
# A star that ends a prefix. Before a sign, a bar or a new line it may also multiply.
_STAR = re.compile(
    r"(?<=[^\s*])\*(?=\s*(?:\|? *[<>≤≥=]|[/&,;)∨]|\|?\s*\Z|(?:and|or)\b)|(?P<doubt> *[-+|\n]))",
    re.IGNORECASE,
)
_WORD_BREAKS = frozenset(" \n-+*/<>≤≥≫≪=≠&,;|)^²³!%~∨·`")
_SPACED_COLON = re.compile(r" +: *")


class OperandReader:
    """Reads operands from `text`; `plain` is the same text with plain symbols."""

    def __init__(self, text: str, plain: str, names: Names) -> None:
        self._text, self._plain, self._names = text, plain, names
        self._stars = list(_STAR.finditer(plain)) if "*" in plain else []

    def token(self, start: int) -> Token:
        """Return the token at `start`."""
        text, plain, names = self._text, self._plain, self._names
        exact = 0
        for end in names.exact_ends(text, start):
            if _OPERAND_ENDS.match(plain, end):
                exact = end
                break
        if plain[start] == "`" and (quoted := QUOTED.match(text, start)):
            typed = unquote(quoted)
            if typed in names.known or not exact:
                return self._named(typed, start, quoted.end(), is_quoted=True)
        if self._stars and (prefix := self._prefix(start, exact)):
            return prefix
        if exact and not names.mimic_syntax:
            return self._named(text[start:exact], start, exact)
        opener = _OPENER.match(plain, start)
        is_settled = opener and not names.mimic_syntax and (
            opener.lastgroup != "number" or _OPERAND_ENDS.match(plain, opener.end())
        )  # fmt: skip
        if not is_settled and (end := self._longest_name(start, exact, opener)):
            return self._named(text[start:end], start, end)
        if (function := _FUNCTION.match(plain, start)) and not self._begins_term(function):
            return Token("function", function[1].lower() + "(", start, function.end())
        if opener and not function:
            return Token(str(opener.lastgroup), opener[0].lower(), start, opener.end())
        return self._word(start)

    def stray(self, start: int) -> HypothesisError:
        """Return the error for something out of place at `start`."""
        char = self._plain[start]
        advice = STRAYS.get(char, "Put an operator such as >, & or * here, or ; to separate.")
        word = re.match(r"\w+|.", self._text[start:], re.DOTALL)
        typed = word[0] if word else char
        message = f"Unexpected {shortened(typed)!r}. {advice}"
        return fault(message, self._text, start, start + len(typed))

    def _longest_name(self, start: int, exact: int, opener: re.Match[str] | None) -> int:
        """Return the end of the name at `start`, or 0; refuse text that reads in two ways."""
        plain, names = self._plain, self._names
        ends = [exact] * bool(exact) + [
            end
            for end in names.loose_ends(plain, start)
            if end > exact and _OPERAND_ENDS.match(plain, end)
        ]
        if not ends:
            return 0
        *shorter, end = ends
        if opener and (end > exact or opener.lastgroup in ("abs", "bar", "not", "absolute")):
            shorter.append(opener.end())
        if any(names.spell_out(plain[cut:end]) for cut in shorter if plain[cut:end].strip()):
            typed = self._text[start:end]
            argument = re.fullmatch(r"abs *\((.*)\)|\|(.*)\|", plain[start:end], re.IGNORECASE)
            inner = names.matching(argument[1] or argument[2] or "") if argument else []
            other = (
                f"abs({quote(inner[0])}) for the absolute value of {inner[0]}"
                if inner
                else "put backticks around each name inside it"
            )
            column = quote((names.matching(typed) or [typed])[0])
            raise fault(
                f"{shortened(typed)!r} is ambiguous. Write {column} for the coefficient of that "
                f"name, or {other}.",
                self._text,
                start,
                end,
            )
        return end

    def _prefix(self, start: int, exact: int) -> Token | None:
        """Return the prefix that runs from `start` to the next star, if names begin with it."""
        following = bisect_right(self._stars, start, key=re.Match.start)
        if following == len(self._stars) or exact > (star := self._stars[following]).start():
            return None
        stem = self._text[start : star.start()]
        members = self._names.beginning_with(stem)
        if not members:
            return None
        if star["doubt"] and (NUMERAL.fullmatch(stem) or self._names.knows(stem)):
            if star["doubt"][0].isspace() and members[1:] and not NUMERAL.fullmatch(stem):
                raise fault(
                    f"This * could multiply or end a prefix. Write ({shortened(stem)}*) for the "
                    "names that start so, or put a space before the * to multiply.",
                    self._text,
                    start,
                    star.end(),
                )
            return None
        return self._group(Group(members), stem + "*", start, star.end())

    def _begins_term(self, function: re.Match[str]) -> bool:
        """Tell whether a function is the start of a term, as in ``exp(x):g``."""
        if function[0].lower().replace(" ", "") not in self._names.lower_case:
            return False
        start = function.start()
        return self._names.knows(self._text[start : self._word_end(start)])

    def _word_end(self, start: int) -> int:
        plain, end, depth = self._plain, start, 0
        while end < len(plain) and plain[end] != "\n":
            if not depth and plain[end] in _WORD_BREAKS:
                if not (colon := _SPACED_COLON.match(plain, end)):
                    break
                end = colon.end()
                continue
            depth += (plain[end] in "([") - (plain[end] in ")]" and depth > 0)
            end += 1
        return end

    def _word(self, start: int) -> Token:
        """Read a term, or a name that is unknown or is followed by something out of place."""
        if self._plain[start] in STRAYS:
            raise self.stray(start)
        end = self._word_end(start)
        if end == start or self._plain[start:end].lower() in ("and", "or"):
            raise fault("A coefficient or a number is missing before this.", self._text, start, end)
        return self._named(self._text[start:end], start, end)

    def _named(self, typed: str, start: int, end: int, is_quoted: bool = False) -> Token:
        names = self._names
        try:
            found = names.find(typed)
        except (HypothesisError, ModelError) as error:
            message = f"{error}{_unknown_word_advice(typed) * (not names.matching(typed))}"
            raise type(error)(pointed(message, self._text, [(start, end)])) from None
        if isinstance(found, Group):
            return self._group(found, quote(typed) if is_quoted else typed, start, end)
        keeps_quotes = is_quoted and (
            names.mimic_syntax or not found.strip() or NUMERAL.fullmatch(found)
        )
        shown = quote(found) if keeps_quotes else found
        return Token("name", shown, start, end, names.positions[found])

    def _group(self, group: Group, text: str, start: int, end: int) -> Token:
        try:
            for member in group.members:
                self._names.find(member)
        except ModelError as error:
            raise ModelError(pointed(str(error), self._text, [(start, end)])) from None
        return Token("group", text, start, end, group=group)


def _unknown_word_advice(typed: str) -> str:
    if typed.endswith(":"):
        return " To label hypotheses, pass a dict such as {'mine': 'a > b'}."
    if typed.startswith(("$", "\\")):
        return f" {MARKUP}"
    return ""
