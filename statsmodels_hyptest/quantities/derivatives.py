"""The derivatives of a reference grid's rows along one numeric variable."""

import numpy as np

from ..errors import ModelError
from ..models import moments
from .grid import Grid

# A central difference is most accurate near the cube root of a float's precision.
_STEP = 1e-5
# Slopes from the left and the right that differ by this share of a column's range show a corner.
_CORNER = 0.01


def derivatives_along(grid: Grid, of: str, kept: list[str]) -> tuple[np.ndarray, float]:
    """Return the derivatives of the grid's rows, and the SD of the variable."""
    axis, design = grid.axes[of], grid.formula.design
    if not axis.is_numeric or np.ndim(axis.values[0]):
        raise ModelError(
            f"'{of}' is not one numeric variable, so it has no slope. For the differences "
            f"between the levels of a categorical variable, use means(res, '{of}')."
        )
    fitted = grid.fitted(of)
    (sd,) = design.sample_sd(moments(fitted[:, None], design.weights)[1])
    if not sd:
        raise ModelError(f"'{of}' is constant in the fitted rows, so it has no slope.")
    points, low, high = np.array(axis.values), fitted.min(), fitted.max()
    # A positive variable may be under a logarithm, and a spline ends where the data do.
    step = _STEP * np.minimum(sd, np.where((low > 0) & (points > 0), points, sd))
    inside = (low <= points) & (points <= high)
    points = np.where(inside, np.clip(points, low + 2 * step, high - 2 * step), points)
    stencil = points[:, None] + step[:, None] * [-1, 0, 1]

    grid.axes[of] = axis._replace(values=stencil.ravel().tolist())
    rows = grid.rows([*(name for name in kept if name != of), of])
    grid.axes[of] = axis
    rows = rows.reshape(*rows.shape[:-2], *stencil.shape, -1)
    sides = np.diff(rows, axis=-2) / np.diff(stencil)[:, :, None]
    derivatives, bend = sides.mean(axis=-2), np.abs(sides[..., 1, :] - sides[..., 0, :])
    if (bend > _CORNER * (np.abs(derivatives) + design.sd / sd)).any():
        raise ModelError(
            f"The fitted curve has a corner or a step at the value of '{of}', so it has no slope "
            f"there. Choose values on either side, with at={{'{of}': [...]}}."
        )
    if of in kept:
        return np.moveaxis(derivatives, -2, kept.index(of)), float(sd)
    return derivatives.mean(axis=-2), float(sd)
