"""The prior of each row, built from the estimates themselves.

A fractional prior (O'Hagan 1995) is the posterior that a small *share* of the observations would
give. `scale` finds that width, `groups` lets unequal groups give equal parts of the share, and
`centre` moves the prior onto the boundary of a row, where it favours neither side (Mulder 2014).
`diffuse` has the infinitely wide alternative. `kinds` is the table of priors that users choose
from, and `prior.priors_for` the entry point.
"""
