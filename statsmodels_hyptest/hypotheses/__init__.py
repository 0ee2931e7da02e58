"""The constraint compiler: from the text of hypotheses to regions of coefficient vectors.

`syntax` reads text into a tree of comparisons, and `solve` turns the tree into regions.
`compile_hypotheses` runs both, and refuses a hypothesis that is impossible or always true. The text
is never run as Python, and every search is bounded by counted work, so that any text quickly gives
a `Hypothesis` or an error that points at the fault.
"""

from .compiler import Hypotheses, compile_hypotheses
from .hypothesis import Constraint, Hypothesis
from .syntax.names import quote, resolve_name

__all__ = ["Constraint", "Hypotheses", "Hypothesis", "compile_hypotheses", "quote", "resolve_name"]
