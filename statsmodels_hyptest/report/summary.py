"""A summary that holds raw text and escapes it afresh for each format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

from statsmodels.iolib import summary as statsmodels_summary

from .formats import as_csv, as_html, as_latex, as_text
from .formats.layout import printable


class Table:
    """One table of a summary.

    Parameters
    ----------
    rows : iterable of sequences of str
        At least one row of raw text. Its first cell names it.
    headers : sequence of str, optional
        One for every column; the columns after the first are set as numbers. Without headers,
        each row is a key and a text, which wraps.
    title : str, optional
        Printed above the table.
    """

    def __init__(
        self, rows: Iterable[Sequence[str]], headers: Sequence[str] = (), title: str = ""
    ) -> None:
        self.rows = [[printable(cell) for cell in row] for row in rows]
        self.headers = [printable(header) for header in headers]
        self.title = printable(title)

    @property
    def data(self) -> list[list[str]]:
        """The headers, if any, and the rows, as in statsmodels' ``SimpleTable``."""
        return [self.headers, *self.rows] if self.headers else self.rows

    def as_text(self) -> str:
        """Return the table as text of at most 80 columns."""
        return as_text.table(self.title, self.headers, self.rows)

    def as_html(self) -> str:
        """Return the table as HTML."""
        return as_html.table(self.title, self.headers, self.rows)

    def as_latex_tabular(self) -> str:
        """Return the table as LaTeX, which needs the package ``booktabs``."""
        return as_latex.table(self.title, self.headers, self.rows)

    def as_csv(self) -> str:
        """Return the table as CSV."""
        return as_csv.table(self.title, self.headers, self.rows)

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()


class Summary(statsmodels_summary.Summary):
    """A result's tables and remarks, as text, HTML, LaTeX or CSV.

    Parameters
    ----------
    title : str
        The heading.
    header : dict, or iterable of (str, str)
        Keys and values that say what was done. They become ``tables[0]``.
    tables : iterable of Table
        The tables that follow.
    findings : iterable of str, optional
        Sentences on what the numbers say.
    notes : iterable of str, optional
        Cautions and definitions, which are numbered.
    """

    def __init__(
        self,
        title: str,
        header: Mapping[str, str] | Iterable[tuple[str, str]],
        tables: Iterable[Table],
        findings: Iterable[str] = (),
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__()
        pairs = header.items() if isinstance(header, Mapping) else header
        self.tables = [Table([(f"{key}:", value) for key, value in pairs], title=title), *tables]
        self.findings = list(findings)
        self.notes = list(notes)

    def as_text(self) -> str:
        """Return the summary as text of at most 80 columns."""
        tables = "\n".join(table.as_text() for table in self.tables)
        rule = as_text.RULE
        joined = tables.replace(f"{rule}\n{rule}", rule)
        return "\n\n".join([joined, *self._remarks(as_text.paragraph)])

    def as_html(self) -> str:
        """Return the summary as HTML."""
        tables = [table.as_html() for table in self.tables]
        return "\n".join([*tables, *self._remarks(as_html.paragraph)])

    def as_latex(self) -> str:
        """Return the summary as LaTeX, which needs the package ``booktabs``."""
        tables = [table.as_latex_tabular() for table in self.tables]
        return "\n\n".join([*tables, *self._remarks(as_latex.paragraph)])

    def as_csv(self) -> str:
        """Return the summary as CSV; text that a spreadsheet would run gets a leading ``'``."""
        tables = [table.as_csv() for table in self.tables]
        return "\n\n".join([*tables, *self._remarks(as_csv.paragraph)]) + "\n"

    def __repr__(self) -> str:
        return self.as_text()

    def _remarks(self, paragraph: Callable[[str, str], str]) -> list[str]:
        notes = [(note, f"[{number}] ") for number, note in enumerate(self.notes, start=1)]
        sections = [
            [(finding, "") for finding in self.findings],
            [("Notes:", ""), *notes] if notes else [],
            [(line, "") for line in (self.extra_txt or "").splitlines()],
        ]
        return [
            "\n".join(paragraph(printable(text), marker) for text, marker in section)
            for section in sections
            if section
        ]


class Displayed(ABC):
    """Makes a result show its summary in a terminal and in a notebook."""

    @abstractmethod
    def summary(self) -> Summary:
        """Return the result's summary."""

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _repr_latex_(self) -> str:
        return self.summary().as_latex()
