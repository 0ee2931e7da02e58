"""Tables and notes as plain text of at most 80 columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from ...errors import width_of
from .layout import GAP, WIDTH, Block, Row, key_width, split_columns, wrap

RULE = "=" * WIDTH
# A row stays on one line, in more blocks if need be, unless its name is wider than this.
_WIDEST_NAME = 50


def table(title: str, headers: Row, rows: Sequence[Row]) -> str:
    """Return a table between two rules."""
    lines = [" " * ((WIDTH - width_of(line)) // 2) + line for line in wrap(title, WIDTH) if line]
    lines.append(RULE)
    if headers:
        for block in split_columns(headers, rows, _WIDEST_NAME):
            lines += [*_block(headers, rows, block), RULE]
    else:
        lines += [*_pairs(rows), RULE]
    return "\n".join(line.rstrip() for line in lines)


def paragraph(text: str, marker: str = "") -> str:
    """Return wrapped text, hanging after its marker."""
    indent = max(len(marker), GAP)
    return marker + ("\n" + " " * indent).join(wrap(text, WIDTH - indent))


def _padding(text: str, width: int) -> str:
    return " " * (width - width_of(text))


def _pairs(rows: Sequence[Row]) -> list[str]:
    width = key_width(rows)
    return [
        left + _padding(left, width + GAP) + right
        for key, text in rows
        for left, right in zip_longest(
            wrap(key, width), wrap(text, WIDTH - width - GAP), fillvalue=""
        )
    ]


def _block(headers: Row, rows: Sequence[Row], block: Block) -> list[str]:
    spare = WIDTH - block.stub - sum(block.widths.values())
    gap = min(spare // len(block.widths), 4 * GAP)

    def lines_of(row: Row) -> list[str]:
        cells = [wrap(row[column], width) for column, width in block.widths.items()]
        return [
            stub
            + _padding(stub, block.stub)
            + "".join(
                _padding(cell, width + gap) + cell
                for cell, width in zip(line, block.widths.values(), strict=True)
            )
            for stub, *line in zip_longest(wrap(row[0], block.stub), *cells, fillvalue="")
        ]

    return [*lines_of(headers), "-" * WIDTH, *(line for row in rows for line in lines_of(row))]
