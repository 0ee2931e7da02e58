"""Whether a fit's numbers can be believed.

`soundness` runs the checks on a `Fit`: the design has full `rank`, the outcomes show no
`separation`, the optimizer reached `convergence`, and the covariance holds real `variance`.
`testable` judges the directions that one call uses, and needs only `Estimates`.
"""
