"""Numbers as text, with only the digits that their error supports."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

MISSING = "n/a"
# A 95% interval reaches this many standard errors either way.
Z_95 = 1.96
_MOST_DIGITS = 4
# A smaller error is only rounding.
_EXACT_BELOW = 1e-8
_LOG_10 = math.log(10)
_SIDES = {-1: "<", 0: "", 1: ">"}


def format_log(log: float, error: float = 0.0, side: int = 0) -> str:
    """Print ``exp(log)``, also beyond a float's range; `error` is the standard error of `log`.

    The last digit's unit is never smaller than the standard error. ``~`` marks a number of
    which not even the first digit is sure. One whose error is unknown is not printed. A
    `side` of -1 or 1 makes it an upper or a lower bound, which is rounded outwards to one digit.
    """
    if math.isnan(log) or not math.isfinite(error):
        return MISSING
    if math.isinf(log):
        return "inf" if log > 0 else "0"
    exponent, remainder = divmod(log / _LOG_10, 1)
    mantissa = 10**remainder
    if side:
        mantissa = side * math.floor(round(side * mantissa, 6))
    # A huge log has spent a float's precision on the exponent.
    supported = 1 if side else _supported_digits(mantissa * (error + 4 * math.ulp(log)))
    digits = max(supported, 1)
    rounded, carry = f"{mantissa:.{digits - 1}e}".split("e")
    power = int(exponent) + int(carry)
    if -4 < power < 4:
        text = f"{float(rounded) * 10.0**power:.{max(digits - 1 - power, 0)}f}"
    else:
        text = f"{1 if float(rounded) == 1 else rounded}e{power:+03d}"
    return f"{_SIDES[side]}{text}" if supported else f"~{text}"


def format_probability(log: float, error: float = 0.0, side: int = 0) -> str:
    """Print a probability from its log as `format_log` does, but never round it up to 1."""
    if math.isnan(log) or log < -1 or side < 0:
        return format_log(log, error, side)
    value = math.exp(log)
    decimals = _supported_digits(10 * value * error)
    if decimals and round(value, decimals) >= 1:
        return ">0." + "9" * decimals
    return format_log(log, error, side)


def format_share(share: float, error: float = 0.0) -> str:
    """Print a probability to fixed decimals, for tables; `error` is its own standard error."""
    if math.isnan(share):
        return MISSING
    decimals = min(max(_supported_digits(10 * error), 1), 3)
    unit = 10.0**-decimals
    if round(share, decimals) >= 1:
        return f">{1 - unit:.{decimals}f}"
    if round(share, decimals) <= 0:
        return f"<{unit:.{decimals}f}"
    return f"{share:.{decimals}f}"


def share_error(share: Any, count: int) -> Any:
    """Return the binomial standard error; a share of 0 or 1 gets that of one draw, not 0."""
    return np.sqrt(np.maximum(share * (1 - share), 1 / count) / count)


def format_estimate(share: float, error: float) -> str:
    """Print a share with its standard error in parentheses."""
    if math.isnan(share):
        return MISSING
    decimals = max(3, math.ceil(-math.log10(error) - 1e-9))
    return f"{share:.{decimals}f} ({error:.{decimals}f})"


def format_error(error: float, side: int = 0) -> str:
    """Print a standard error, or ``exact`` for one that is only rounding; a bound has none."""
    if side:
        return "bound"
    if not math.isfinite(error):
        return MISSING
    if error < _EXACT_BELOW:
        return "exact"
    if error < 1e-4:
        return f"{error:.0e}"
    rounded = float(f"{error:.2g}")
    return f"{rounded:g}"


def format_setting(value: float) -> str:
    """Print a number that is given rather than computed, such as a sample size."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:g}"


def _supported_digits(error: float) -> int:
    """Count the digits of a number in [1, 10) whose unit is at least its standard error."""
    return sum(error <= 10.0**-place for place in range(_MOST_DIGITS))
