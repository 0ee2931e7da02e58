"""Regions of coefficient vectors and their algebra: what the compiler and the sampler share.

A *form* is a sum of coefficients, absolute values of other forms and a number. It stands for the
set where it is positive, and knows coefficients only by their positions. A *curve* adds products,
powers and functions; an *expression* is either. A *region* is an expression (a *leaf*), or an
intersection (`AllOf`) or union (`AnyOf`) of regions. Boundaries have no probability, so the
complement of a leaf is its negative. A *piece* is a region within the solutions of linear
equalities.

Fixing the sign under each ``abs`` makes a form linear (`signed`), so that a region without curves
is a union of polyhedra. So is that of a curve with linear `factors`.

`is_empty` proves that a region has no interior: it tries the alternatives of unions against a graph
of which quantity exceeds which (`OrderGraph`), and turns to Motzkin's theorem of the alternative
for what the graph cannot see. Curves enter through a `relaxation`. Such searches can take
exponential time, and a `Budget` bounds them.

Arrays of points have the coefficients on their first axis.
"""

from . import curves
from .algebra import has_constant, linear_pieces, occurrences, side, signed, total
from .boundaries import boundaries
from .budget import Budget, OutOfWork
from .certificates import rows_contradict
from .curves import Curve, Expression
from .emptiness import is_empty
from .form import Form
from .regions import (
    EVERYTHING,
    NOTHING,
    AllOf,
    AnyOf,
    Piece,
    Region,
    coefficients,
    complement,
    conjuncts,
    contains,
    forms,
    joined,
    leaves,
    mapped,
    renumbered,
)

__all__ = [
    "EVERYTHING",
    "NOTHING",
    "AllOf",
    "AnyOf",
    "Budget",
    "Curve",
    "Expression",
    "Form",
    "OutOfWork",
    "Piece",
    "Region",
    "boundaries",
    "coefficients",
    "complement",
    "conjuncts",
    "contains",
    "curves",
    "forms",
    "has_constant",
    "is_empty",
    "joined",
    "leaves",
    "linear_pieces",
    "mapped",
    "occurrences",
    "renumbered",
    "rows_contradict",
    "side",
    "signed",
    "total",
]
