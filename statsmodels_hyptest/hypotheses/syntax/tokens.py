"""Text to tokens, one list for each hypothesis.

A name may hold any operator, so names are looked for first, and only where an operand is due.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ...errors import HypothesisError, ModelError, shortened
from ..messages import fault, pointed
from .names import NUMBER, NUMERAL, QUOTED, Names, quote, unquote
from .symbols import plain_symbols, without_invisibles

# Each level takes about ten of the 1,000 frames that Python's stack allows.
MAX_DEPTH = 50


class Token(NamedTuple):
    """A word or symbol: its role, its clean spelling, its place, and a name's position."""

    kind: str
    text: str
    start: int
    end: int
    position: int = -1


_VISIBLE = re.compile(r"\S")
_OPENER = re.compile(
    rf"(?P<number>{NUMBER})|(?P<abs>abs *\()|(?P<open>\()|(?P<bar>\|)|(?P<sign>[-+])"
    r"|(?P<not>not\b|!(?!=))|(?P<absolute>absolute\b)",
    re.IGNORECASE,
)
_OPERATOR = re.compile(
    r"(?P<unequal>!=|<>|≠|[<>=]\u0338)|(?P<much>>>|<<|[≫≪])|(?P<markup>&[gl][te];|\\[a-z]+)"
    r"|(?P<compare>[<>] *=|=[<>=]|[<>=≤≥])|(?P<sign>[-+])"
    r"|(?P<power>\*\*|[\^²³])|(?P<times>[*·/])|(?P<close>\))|(?P<bar>\|)|(?P<comma>,)"
    r"|(?P<and>&&?|and\b)|(?P<or>∨|or\b)|(?P<absolute>absolute\b)",
    re.IGNORECASE,
)
_OPERAND_ENDS = re.compile(
    r" *(?:[-+*/<>≤≥=≠&,;|)\n∨·]|!=|\Z|\b(?:and|or|absolute)\b)", re.IGNORECASE
)
_CONTINUATION = re.compile(r"[<>≤≥=&∨]|\|\| |(?:and|or)\b", re.IGNORECASE)
_ARITHMETIC = re.compile(r" *[-+*/<>≤≥=]")
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+|[0-9]+·[0-9]+")
_WORD_BREAKS = frozenset(" \n-+*/<>≤≥≫≪=≠&,;|)^²³!%~∨·`")
_SPELLINGS = {"≥": ">=", "≤": "<=", "=>": ">=", "=<": "<=", "·": "*", "∨": "or", "&&": "&"}
_MARKUP = "Write plain text such as a > b, not LaTeX or HTML."
_UNSUPPORTED = {
    "much": "For 'much greater', say how much, as in a > 2*b or a > b + 0.5.",
    "markup": _MARKUP,
    "unequal": "'Not equal' is the complement of an equality: test a = b and read the row Hc.",
    "power": "Powers are not supported: compare sums of coefficients, numbers and abs().",
}
_BRACKETS = "Only round parentheses group terms."
_QUOTES = "Drop the quotation marks; a name may go between backticks."
_STRAYS = {
    **dict.fromkeys("[]{}", _BRACKETS),
    **dict.fromkeys("'\"", _QUOTES),
    **dict.fromkeys("~≈±", "For 'about equal', write abs(a - b) < 0.1."),
    "%": "Write a percentage as a decimal, such as 0.05.",
    "`": "Put one backtick on each side of a name.",
}
_OPERAND_KINDS = frozenset({"name", "number", "close"})


class Scanner:
    """Splits one string into hypotheses, and each of them into tokens."""

    def __init__(self, text: str, names: Names) -> None:
        self.text = without_invisibles(text, keep=names.characters)
        self._plain = plain_symbols(self.text)
        self._names = names
        self._brackets: list[Token] = []

    def hypotheses(self) -> list[list[Token]]:
        """Return the tokens of each hypothesis that is not blank."""
        plain, brackets = self._plain, self._brackets
        hypotheses: list[list[Token]] = [[]]
        after_operand = False
        end = 0
        while visible := _VISIBLE.search(plain, end):
            tokens, start = hypotheses[-1], visible.start()
            if plain[start] == ";":
                self._require_closed()
                hypotheses.append([])
                after_operand, end = False, start + 1
                continue
            on_new_line = after_operand and not brackets and "\n" in plain[end:start]
            if on_new_line and not self._continues(start):
                hypotheses.append(tokens := [])
                after_operand = False
            token = self._operator(start, tokens) if after_operand else self._operand(start)
            tokens.append(token)
            end = token.end
            if token.kind != "absolute":
                after_operand = token.kind in _OPERAND_KINDS
        self._require_closed()
        return [self._without_doubtful_numerals(tokens) for tokens in hypotheses if tokens]

    def _fault(self, message: str, start: int, end: int) -> HypothesisError:
        return fault(message, self.text, start, end)

    def _continues(self, start: int) -> bool:
        """Tell whether the line that begins at `start` goes on with the hypothesis above it."""
        return bool(_CONTINUATION.match(self._plain, start)) and not any(
            _ARITHMETIC.match(self._plain, end) for end in self._names.exact_ends(self.text, start)
        )

    def _require_closed(self) -> None:
        if self._brackets:
            _, text, start, end, _ = self._brackets[-1]
            closer = "|" if text == "|" else ")"
            raise self._fault(f"This {text!r} is never closed. Add a {closer!r}.", start, end)

    def _operand(self, start: int) -> Token:
        text, plain, names = self.text, self._plain, self._names
        exact = 0
        for end in names.exact_ends(text, start):
            if _OPERAND_ENDS.match(plain, end):
                exact = end
                break
        if plain[start] == "`" and (quoted := QUOTED.match(text, start)):
            typed = unquote(quoted)
            if typed in names.known or not exact:
                return self._name(typed, start, quoted.end(), is_quoted=True)
        if exact and not names.mimic_syntax:
            return self._name(text[start:exact], start, exact)
        opener = _OPENER.match(plain, start)
        is_settled = opener and not names.mimic_syntax and (
            opener.lastgroup != "number" or _OPERAND_ENDS.match(plain, opener.end())
        )  # fmt: skip
        if not is_settled and (end := self._longest_name(start, exact, opener)):
            return self._name(text[start:end], start, end)
        return self._opener(opener) if opener else self._word(start)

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
            typed = self.text[start:end]
            argument = re.fullmatch(r"abs *\((.*)\)|\|(.*)\|", plain[start:end], re.IGNORECASE)
            inner = names.matching(argument[1] or argument[2] or "") if argument else []
            other = (
                f"abs({quote(inner[0])}) for the absolute value of {inner[0]}"
                if inner
                else "put backticks around each name inside it"
            )
            column = quote((names.matching(typed) or [typed])[0])
            raise self._fault(
                f"{shortened(typed)!r} is ambiguous. Write {column} for the coefficient of that "
                f"name, or {other}.",
                start,
                end,
            )
        return end

    def _name(self, typed: str, start: int, end: int, is_quoted: bool = False) -> Token:
        try:
            name = self._names.resolve(typed)
        except (HypothesisError, ModelError) as error:
            message = f"{error}{_unknown_word_advice(typed) * (not self._names.matching(typed))}"
            raise type(error)(pointed(message, self.text, [(start, end)])) from None
        keeps_quotes = is_quoted and (
            self._names.mimic_syntax or not name.strip() or NUMERAL.fullmatch(name)
        )
        shown = quote(name) if keeps_quotes else name
        return Token("name", shown, start, end, self._names.positions[name])

    def _word(self, start: int) -> Token:
        """Read a name that is unknown, or that is followed by something out of place."""
        plain = self._plain
        if plain[start] in _STRAYS:
            raise self._stray(start)
        end, depth = start, 0
        while end < len(plain) and plain[end] != "\n" and (depth or plain[end] not in _WORD_BREAKS):
            depth += (plain[end] in "([") - (plain[end] in ")]" and depth > 0)
            end += 1
        if end == start or plain[start:end].lower() in ("and", "or"):
            raise self._fault("A coefficient or a number is missing before this.", start, end)
        return self._name(self.text[start:end], start, end)

    def _opener(self, opener: re.Match[str]) -> Token:
        kind, (start, end) = str(opener.lastgroup), opener.span()
        text = opener[0].lower().replace(" ", "")
        token = Token(kind, text, start, end)
        if kind == "number":
            self._check_number(token)
        elif kind in ("abs", "open", "bar"):
            self._brackets.append(token)
            if len(self._brackets) > MAX_DEPTH:
                message = f"Brackets nest more than {MAX_DEPTH} deep. Write this more flatly."
                raise self._fault(message, start, end)
        elif kind == "absolute" and self._plain.startswith("(", end):
            raise self._fault(
                "'absolute(' is ambiguous. Write abs(...) for one absolute value, or put a space "
                "after 'absolute' to take every coefficient of the hypothesis absolute.",
                start,
                end + 1,
            )
        return token

    def _check_number(self, number: Token) -> None:
        if comma := _DECIMAL_COMMA.match(self._plain, number.start):
            typed = shortened(comma[0])
            raise self._fault(
                f"{typed} looks like a number with a decimal comma. Use a decimal point, as in "
                f"{re.sub('[,·]', '.', typed)}, and no thousands separator; or put a space "
                "between two separate numbers.",
                *comma.span(),
            )
        mantissa, has_exponent, _ = number.text.partition("e")
        exponent = number.start + len(mantissa)
        if has_exponent and any(
            end >= number.end for end in self._names.exact_ends(self.text, exponent)
        ):
            raise self._fault(
                f"{shortened(number.text)} could be a number or a multiple of a coefficient. "
                f"Write the number without an exponent, or put a * after {shortened(mantissa)}.",
                number.start,
                number.end,
            )

    def _operator(self, start: int, tokens: list[Token]) -> Token:
        plain, brackets = self._plain, self._brackets
        match = _OPERATOR.match(plain, start)
        kind = match.lastgroup if match else None
        multiplies = tokens[-1].kind == "number" and tokens[-1].end == start
        if kind == "close" or (kind == "bar" and brackets and brackets[-1].kind == "bar"):
            if not brackets:
                raise self._fault("This ')' closes nothing. Remove it or add a '('.", start, start)
            if kind == "close" and brackets[-1].kind == "bar":
                self._require_closed()
            brackets.pop()
            return Token("close", plain[start], start, start + 1)
        if plain.startswith("||", start):
            return Token("or", "||", start, start + 2)
        if multiplies and kind in (None, "bar") and plain[start] not in ".!":
            return Token("times", "", start, start)
        if kind == "bar":
            message = "This '|' closes no absolute value. For alternatives, write 'or'."
            raise self._fault(message, start, start)
        if not match:
            raise self._stray(start)
        if kind in _UNSUPPORTED:
            raise self._fault(_UNSUPPORTED[kind], *match.span())
        text = match[0].lower().replace(" ", "")
        return Token(str(kind), _SPELLINGS.get(text, text), *match.span())

    def _stray(self, start: int) -> HypothesisError:
        char = self._plain[start]
        advice = _STRAYS.get(char, "Put an operator such as >, & or * here, or ; to separate.")
        word = re.match(r"\w+|.", self.text[start:], re.DOTALL)
        typed = word[0] if word else char
        return self._fault(f"Unexpected {shortened(typed)!r}. {advice}", start, start + len(typed))

    def _without_doubtful_numerals(self, tokens: list[Token]) -> list[Token]:
        """Refuse a name such as 1 where it may well be meant as a number."""
        names = [token for token in tokens if token.kind == "name"]
        numerals = [token for token in names if NUMERAL.fullmatch(token.text)]
        for _, text, start, end, _ in numerals:
            if len(numerals) < len(names) or float(text) == 0:
                number = text + "0" if "." in text else text + ".0"
                raise self._fault(
                    f"{text} is both a number and the name of a coefficient. Write {quote(text)} "
                    f"for the coefficient, or {number} for the number.",
                    start,
                    end,
                )
        return tokens


def _unknown_word_advice(typed: str) -> str:
    if typed.endswith(":"):
        return " To label hypotheses, pass a dict such as {'mine': 'a > b'}."
    if typed.startswith(("$", "\\")):
        return f" {_MARKUP}"
    return ""
