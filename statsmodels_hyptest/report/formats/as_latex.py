"""Tables and notes as LaTeX that stays within the page. Like statsmodels', it needs booktabs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from ...errors import width_of
from .latex_escape import escape
from .layout import GAP, WIDTH, Block, Row, key_width, split_columns, wrap

# A tabular cannot break across pages, so a long table becomes several.
_LINES_PER_TABULAR = 36
# Nor can a cell, so a text of more characters than this goes on in the next row.
_LONGEST_CELL = 800


def table(title: str, headers: Row, rows: Sequence[Row]) -> str:
    """Return a table as wide as the line."""
    if headers:
        tabulars = [
            tabular
            for block in split_columns(headers, rows)
            for tabular in _block(headers, rows, block)
        ]
    else:
        tabulars = _pairs(rows)
    heading = [rf"\textbf{{{escape(title)}}}\par\nopagebreak\smallskip"] if title else []
    settings = r"\small\setlength{\tabcolsep}{2pt}"
    body = "\\par\\medskip\n".join(tabulars)
    return "\n".join([r"\begin{center}", *heading, settings, body, r"\end{center}"])


def paragraph(text: str, marker: str = "") -> str:
    """Return a paragraph of plain text."""
    return rf"{{\small\raggedright\noindent {escape(marker + text)}\par\smallskip}}"


def _pairs(rows: Sequence[Row]) -> list[str]:
    width = key_width(rows) + GAP
    left = min(0.015 * width, 0.35)

    def wrapped(text: str) -> str:
        return rf"\raggedright {escape(text)}"

    lines = [
        (
            rf"{wrapped(key)} & {wrapped(text)} \tabularnewline",
            1 + max(_set_width(key) // width, _set_width(text) // (WIDTH - width)),
        )
        for name, whole in rows
        for key, text in zip_longest([name], wrap(whole, _LONGEST_CELL), fillvalue="")
    ]
    return _tabulars(rf"p{{{left:.2f}\linewidth}}p{{{0.97 - left:.2f}\linewidth}}", [], lines)


def _block(headers: Row, rows: Sequence[Row], block: Block) -> list[str]:
    def line_of(row: Row) -> tuple[str, int]:
        cells = "".join(f" & {_cell(row[column], size)}" for column, size in block.widths.items())
        name, width = escape(row[0]), width_of(row[0])
        if width <= block.stub:
            return rf"{name}{cells} \\", 1
        above = rf"\makebox[0pt][l]{{\parbox[t]{{\linewidth}}{{\raggedright {name}\strut}}}}"
        return rf"{above} \\{cells} \\", 2 + _set_width(row[0]) // WIDTH

    head = [line_of(headers)[0], r"\midrule"]
    return _tabulars("l" + "r" * len(block.widths), head, [line_of(row) for row in rows])


def _set_width(text: str) -> int:
    """Return a cautious width in average letters; a capital may take two."""
    return width_of(text) + sum(map(str.isupper, text))


def _cell(text: str, width: int) -> str:
    lines = [escape(line) for line in wrap(text, width)]
    return lines[0] if len(lines) == 1 else r"\shortstack[r]{" + r" \\ ".join(lines) + "}"


def _tabulars(columns: str, head: list[str], lines: list[tuple[str, int]]) -> list[str]:
    """Return tabulars of at most a page from rows, each with its height in lines."""
    pages: list[list[str]] = []
    room = 0
    for line, height in lines:
        if height > room:
            pages.append([])
            room = _LINES_PER_TABULAR
        pages[-1].append(line)
        room -= height
    begin = rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{columns}@{{}}}}"
    return [
        "\n".join([begin, r"\toprule", *head, *page, r"\bottomrule", r"\end{tabular*}"])
        for page in pages
    ]
