"""Tables and notes as HTML that sets no colour, so that it reads on any background."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from .layout import Row

# MathJax 2 and 3 leave dollars and backslashes alone under these classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"
_TEXT = "text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:anywhere"
_NUMBER = "text-align:right;vertical-align:top;white-space:nowrap"
_HEADER = "text-align:right;vertical-align:bottom;overflow-wrap:break-word;max-width:14em"
_MEASURE = "max-width:50em"


def table(title: str, headers: Row, rows: Sequence[Row]) -> str:
    """Return a table whose first column names the rows."""
    style = "margin:0 0 1em;table-layout:auto" + ("" if headers else f";{_MEASURE}")
    lines = [f'<table class="simpletable {_NO_MATH}" style="{style}">']
    if title:
        lines.append(_tag("caption", title, "caption-side:top;font-weight:bold;color:inherit"))
    if headers:
        lines.append(f"<thead>{_row(headers, 'th', _HEADER)}</thead>")
    lines += ["<tbody>", *(_row(row, "td", _NUMBER if headers else _TEXT) for row in rows)]
    return "\n".join([*lines, "</tbody>", "</table>"])


def paragraph(text: str, marker: str = "") -> str:
    """Return a paragraph of plain text."""
    style = f"{_TEXT};{_MEASURE};margin:0.3em 0"
    return f'<p class="{_NO_MATH}" style="{style}">{escape(marker + text)}</p>'


def _row(row: Row, tag: str, style: str) -> str:
    # A name that may break anywhere needs a floor, or a long neighbour squeezes it to one letter.
    name = _tag("th", row[0], f"{_TEXT};min-width:{min(len(row[0]) + 1, 20)}ch;max-width:30em")
    return f"<tr>{name}{''.join(_tag(tag, cell, style) for cell in row[1:])}</tr>"


def _tag(tag: str, text: str, style: str) -> str:
    return f'<{tag} style="{style}">{escape(text)}</{tag}>'
