"""The constraint compiler: text to tokens to tree to regions."""

from ..geometry.boundaries import boundaries
from ..geometry.emptiness import is_empty
from .compiler import Hypotheses, compile_hypotheses
from .names import quote, resolve_name

__all__ = ["Hypotheses", "boundaries", "compile_hypotheses", "is_empty", "quote", "resolve_name"]
