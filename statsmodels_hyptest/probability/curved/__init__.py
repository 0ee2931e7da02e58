"""Regions with curved boundaries, sampled from the true t or normal.

A region that is common is counted in evenly spread draws. A rare one is split into *alternatives*,
since each brings modes of its own, and each is integrated by adaptive importance sampling.

1. `particles` leads a population into the region, by sequential Monte Carlo. It finds the modes
   and gives a rough estimate.
2. `proposal` fits a mixture of t distributions to that population, and `adaptation` refines it on
   its own weighted draws (the cross-entropy method).
3. `estimators` sample the mixture. Where the mixture is too thin, its weights would be too rare and
   too large to show in the error. That part, the *gaps*, is left to the particles.

A mixture is poor in dozens of dimensions, where only the sizes of large terms lead. For comparisons
of sizes, `tilting` has a proposal in closed form, which takes the place of all three steps.

Points are the columns of an array, in coordinates in which the distribution is standard. `depth`
tells how far inside the region they are.
"""

from .integral import curved_mass, curved_points, looks_likely
from .nearest import nearest_point

__all__ = ["curved_mass", "curved_points", "looks_likely", "nearest_point"]
