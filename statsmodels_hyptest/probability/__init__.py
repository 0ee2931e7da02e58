"""The log mass of a region under a multivariate t or normal, with its error: the sampler.

`integrate` chooses among the methods, one to a folder, by the region's structure.

- `exact`: regions in one or two dimensions, and spherical triangles.
- `polyhedra`: an intersection of constraints, as a mixture of *cells* (convex polyhedra).
- `unions`: a region with alternatives, as *branches* that are each an intersection.
- `sign_search`: an intersection with too many cells to list.
- `curved`: any region with a nonlinear boundary.

`draws` turns the weighted points of any method into draws.

`plans` divides a region into *strata*, parts that are sampled independently, and `strata` adds
them up until the error is small enough. `count` is plain Monte Carlo, for comparison.

Every function takes a *batch* of distributions over k coefficients; one of them is a *problem*.
Masses are natural logs, and an error is the standard error of such a log, so a relative one.
Costs are rough microseconds, counted and never timed, so that results are repeatable.
"""

from .counting import count
from .curved import nearest_point
from .distribution import Distribution, Mass, affine_rows, condition, draw, square_root
from .draws import WeightedDraws, draws_given
from .engine import integrate
from .frame import has_curves, span
from .plans import weighted_points
from .work import NUMBERS_AT_ONCE

__all__ = [
    "NUMBERS_AT_ONCE",
    "Distribution",
    "Mass",
    "WeightedDraws",
    "affine_rows",
    "condition",
    "count",
    "draw",
    "draws_given",
    "has_curves",
    "integrate",
    "nearest_point",
    "span",
    "square_root",
    "weighted_points",
]
