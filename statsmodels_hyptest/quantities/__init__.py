"""From a fit's coefficients to the quantities that a theory speaks of, by linear maps.

`standardize` gives the coefficients of a refit on z-scores. `means` averages the design's rows over
a reference `grid`, or differentiates them for slopes. `joint` sets several fits side by side, with
the `sandwich` covariance that their `shared_rows` imply. `derived` reads what statsmodels derives
itself. All return `Estimates` that carry the prior's groups and sample sizes along, and hold no
data. `cautions` finds the tests of raw coefficients that one of these would serve better.
"""
