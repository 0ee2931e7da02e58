"""The terms and variables behind a design matrix, whichever library built it.

A *variable* is one expression of a formula, such as ``x``, ``np.log(x)`` or ``C(g, Sum)``; patsy
and formulaic call it a factor. Its *inputs* are the data's columns that it reads. A *term* is a
product of variables, and has one or more columns of the design. A plain array reads as a formula
with a variable for each column.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..design import Design
from .formula import Formula
from .from_formulaic import FormulaicFormula
from .from_names import NamedColumns, PlainColumns
from .from_patsy import PatsyFormula
from .terms import Term, Variable

if TYPE_CHECKING:
    from ..fit import Fit

__all__ = ["Formula", "Term", "Variable", "formulas_of"]


def formulas_of(fit: "Fit") -> tuple[Formula, ...]:
    """Return the formula of each of a fit's designs, read once."""
    cache = vars(fit)
    if "formulas" not in cache:
        cache["formulas"] = tuple(_read_formula(fit.model, each, fit.names) for each in fit.designs)
    return cache["formulas"]


def reader_of(spec: Any) -> type[Formula]:
    """Return the class that reads a specification of patsy or of formulaic."""
    return PatsyFormula if hasattr(spec, "term_codings") else FormulaicFormula


def _read_formula(model: Any, design: Design, names: Sequence[str]) -> Formula:
    """Return the formula of one design of a model whose parameters are called `names`."""
    own = [names[position] for position in design.positions[0].tolist()]
    data = getattr(model, "data", None)
    spec = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    columns = () if spec is None else spec.column_names
    # A model with several equations adds a prefix or a suffix to the formula's names.
    named_alike = len(columns) == len(own) and all(map(str.__contains__, own, columns))
    if named_alike or sorted(columns) == sorted(own):
        return reader_of(spec)(design, own, spec, data)
    is_main = spec is None or design.exog is model.exog
    if getattr(model, "formula", None) and is_main and len(design.positions) == 1:
        return NamedColumns(design, own, model)
    return PlainColumns(design, own)
