"""Tables and notes as CSV in which text stays text and numbers stay numbers."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from decimal import Decimal

from .layout import Row

# With a longer exponent a spreadsheet could hold only 0 or an error, so that number is text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+][0-2]?[0-9]{2})?")
# What a spreadsheet would run as a formula or read as a value, such as the threshold "1/2".
_MISREAD = re.compile(r"\s*([-=+@]|\d[-+/:.,eE\d]*%?\s*$)")


def table(title: str, headers: Row, rows: Sequence[Row]) -> str:
    """Return a table, after a line with its title if it has one."""
    return _write([line for line in ([title], headers, *rows) if any(line)])


def paragraph(text: str, marker: str = "") -> str:
    """Return a line with the text in one cell."""
    return _write([[marker + text]])


def _cell(text: str) -> str | Decimal:
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    return f"'{text}" if _MISREAD.match(text) else text


def _write(lines: Sequence[Row]) -> str:
    buffer = io.StringIO()
    # All text is quoted, since spreadsheets also split at a semicolon outside quotes.
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, line) for line in lines)
    return buffer.getvalue().removesuffix("\n")
