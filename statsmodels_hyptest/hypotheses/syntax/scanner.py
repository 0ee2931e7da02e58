"""Text to tokens, one list for each hypothesis."""

from __future__ import annotations

import re

from ...errors import HypothesisError
from ..messages import fault
from .names import Names
from .numerals import check_number, check_numeral_names
from .operands import MARKUP, OperandReader
from .symbols import plain_symbols, without_invisibles
from .tokens import OPERAND_ENDS, Token

# Each level takes about ten of the 1,000 frames that Python's stack allows.
MAX_DEPTH = 50

_VISIBLE = re.compile(r"\S")
_OPERATOR = re.compile(
    r"(?P<unequal>!=|<>|≠|[<>=]\u0338)|(?P<much>>>|<<|[≫≪])|(?P<markup>&[gl][te];|\\[a-z]+)"
    r"|(?P<compare>[<>] *=|=[<>=]|[<>=≤≥])|(?P<sign>[-+])"
    r"|(?P<power>\*\*|\^)|(?P<superscript>[²³])|(?P<times>[*·/])|(?P<close>\))|(?P<bar>\|)|(?P<comma>,)"
    r"|(?P<and>&&?|and\b)|(?P<or>∨|or\b)|(?P<absolute>absolute\b)",
    re.IGNORECASE,
)
_CONTINUATION = re.compile(r"[<>≤≥=&∨]|\|\| |(?:and|or)\b", re.IGNORECASE)
_ARITHMETIC = re.compile(r" *[-+*/<>≤≥=]")
_SPELLINGS = {"≥": ">=", "≤": "<=", "=>": ">=", "=<": "<=", "·": "*", "∨": "or", "&&": "&"}
_SUPERSCRIPTS = {"²": "2", "³": "3"}
_UNSUPPORTED = {
    "much": "For 'much greater', say how much, as in a > 2*b or a > b + 0.5.",
    "markup": MARKUP,
    "unequal": "'Not equal' is the complement of an equality: test a = b and read the row Hc.",
}


class Scanner:
    """Splits one string into hypotheses, and each of them into tokens."""

    def __init__(self, text: str, names: Names) -> None:
        self.text = without_invisibles(text, keep=names.characters)
        self._plain = plain_symbols(self.text)
        self._names = names
        self._operands = OperandReader(self.text, self._plain, names)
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
            if token.kind == "superscript":
                tokens.append(Token("power", "**", start, start))
                token = token._replace(kind="number", text=_SUPERSCRIPTS[token.text])
            tokens.append(token)
            end = token.end
            if token.kind != "absolute":
                after_operand = token.kind in OPERAND_ENDS
        self._require_closed()
        for tokens in hypotheses:
            check_numeral_names(tokens, self.text, self._names)
        return list(filter(None, hypotheses))

    def _fault(self, message: str, start: int, end: int) -> HypothesisError:
        return fault(message, self.text, start, end)

    def _continues(self, start: int) -> bool:
        """Tell whether the line that begins at `start` goes on with the hypothesis above it."""
        return bool(_CONTINUATION.match(self._plain, start)) and not any(
            _ARITHMETIC.match(self._plain, end) for end in self._names.exact_ends(self.text, start)
        )

    def _require_closed(self) -> None:
        if self._brackets:
            _, text, start, end, *_ = self._brackets[-1]
            closer = "|" if text == "|" else ")"
            raise self._fault(f"This {text!r} is never closed. Add a {closer!r}.", start, end)

    def _operand(self, start: int) -> Token:
        token = self._operands.token(start)
        if token.kind == "number":
            check_number(token, self.text, self._plain, self._names)
        elif token.kind in ("function", "open", "bar"):
            self._brackets.append(token)
            if len(self._brackets) > MAX_DEPTH:
                message = f"Brackets nest more than {MAX_DEPTH} deep. Write this more flatly."
                raise self._fault(message, start, token.end)
        elif token.kind == "absolute" and self._plain.startswith("(", token.end):
            raise self._fault(
                "'absolute(' is ambiguous. Write abs(...) for one absolute value, or put a space "
                "after 'absolute' to take every coefficient of the hypothesis absolute.",
                start,
                token.end + 1,
            )
        return token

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
            raise self._operands.stray(start)
        if kind in _UNSUPPORTED:
            raise self._fault(_UNSUPPORTED[kind], *match.span())
        text = match[0].lower().replace(" ", "")
        return Token(str(kind), _SPELLINGS.get(text, text), *match.span())
