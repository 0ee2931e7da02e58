"""The constraint compiler: from the text of hypotheses to regions of coefficient vectors.

`syntax` reads text into a tree, `meaning` writes the tree out as single comparisons, and `solve`
turns those into regions. `compile_hypotheses` runs all three, and refuses a hypothesis that is
impossible or always true. The text is never run as Python, and every search is bounded by counted
work, so that any text quickly gives a `Hypothesis` or an error that points at the fault.
"""

from .compiler import Hypotheses, compile_hypotheses
from .hypothesis import Constraint, Expansion, Hypothesis
from .meaning.arithmetic import size_of
from .syntax.names import quote, resolve_name, resolve_names
from .vocabulary import Levels, Vocabulary

__all__ = [
    "Constraint",
    "Expansion",
    "Hypotheses",
    "Hypothesis",
    "Levels",
    "Vocabulary",
    "compile_hypotheses",
    "quote",
    "resolve_name",
    "resolve_names",
    "size_of",
]
