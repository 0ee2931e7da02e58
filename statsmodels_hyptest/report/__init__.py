"""All prose, tables and plots.

`summaries` turns each kind of result into a `Summary` of raw text, which `formats` escapes for
text, HTML, LaTeX or CSV. `digits` prints a number with only the digits that its error supports.
`plots` imports matplotlib only when it draws.
"""

from .summary import Displayed, Summary, Table

__all__ = ["Displayed", "Summary", "Table"]
