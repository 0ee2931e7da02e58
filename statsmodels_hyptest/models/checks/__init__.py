"""Whether a fit's numbers can be believed, and in which directions.

`soundness` runs the checks on a `Fit`: the `rank` of the design, real `residuals`, `separation`
of the outcomes, `convergence`, and a `variance` for each parameter. Rows and columns that carry no
information lead to a `refit` without them. `testable` judges the directions that one call uses,
and needs only `Estimates`.
"""
