"""Refusing digits that can be read in two ways, such as a coefficient that is named 1."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import HypothesisError, shortened
from ..messages import fault
from .names import NUMERAL, Names, quote
from .tokens import NAMING, OPERAND_ENDS, Token

_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+|[0-9]+·[0-9]+")


def check_number(number: Token, text: str, plain: str, names: Names) -> None:
    """Refuse a decimal comma, and an exponent that is also a coefficient's name."""
    if comma := _DECIMAL_COMMA.match(plain, number.start):
        typed = shortened(comma[0])
        raise fault(
            f"{typed} looks like a number with a decimal comma. Use a decimal point, as in "
            f"{re.sub('[,·]', '.', typed)}, and no thousands separator; or put a space "
            "between two separate numbers.",
            text,
            *comma.span(),
        )
    mantissa, has_exponent, _ = number.text.partition("e")
    exponent = number.start + len(mantissa)
    if has_exponent and any(end >= number.end for end in names.exact_ends(text, exponent)):
        raise fault(
            f"{shortened(number.text)} could be a number or a multiple of a coefficient. "
            f"Write the number without an exponent, or put a * after {shortened(mantissa)}.",
            text,
            number.start,
            number.end,
        )


def check_numeral_names(tokens: Sequence[Token], text: str, names: Names) -> None:
    """Refuse a name such as 1 where it may well be meant as a number, and the reverse."""
    numerals = numeral_names(tokens)
    if not numerals:
        return
    is_mixed = len(numerals) < sum(token.kind in NAMING for token in tokens)
    for token in numerals:
        if is_mixed or float(token.text) == 0:
            raise ambiguous_numeral(token, text)
    has_negatives = any(name[:1] == "-" and NUMERAL.fullmatch(name) for name in names.known)
    for before, sign, token in zip([None, *tokens], tokens, tokens[1:], strict=False):
        is_negated = sign.text == "-" and not (before and before.kind in OPERAND_ENDS)
        is_name = token.kind == "name"
        if is_negated and token.text.isdecimal() and (is_name or has_negatives):
            minus = f" Write -{quote(token.text)} for minus the coefficient {token.text}."
            raise fault(
                f"-{token.text} is ambiguous: coefficients here have numbers for names, but none "
                f"has this one. Write -{token.text}.0 for the number, or 0.0 for a reference "
                f"level.{minus * is_name}",
                text,
                sign.start,
                token.end,
            )


def numeral_names(tokens: Sequence[Token]) -> list[Token]:
    """Return the names that look like numbers and are not quoted."""
    return [token for token in tokens if token.kind == "name" and NUMERAL.fullmatch(token.text)]


def ambiguous_numeral(token: Token, text: str) -> HypothesisError:
    """Return the error for a name that may be meant as a number."""
    mantissa, *exponent = token.text.lower().partition("e")
    number = "".join([mantissa, "0" if "." in mantissa else ".0", *exponent])
    return fault(
        f"{token.text} is both a number and the name of a coefficient. Write {quote(token.text)} "
        f"for the coefficient, or {number} for the number.",
        text,
        token.start,
        token.end,
    )
