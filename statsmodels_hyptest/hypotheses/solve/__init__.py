"""Comparisons to the pieces of their region.

Equalities are solved by exact Gaussian elimination (`subspace`), in one *branch* for each choice of
signs under ``abs`` (`equalities`). On each branch's subspace an inequality becomes a region
(`signs`), of polyhedra if a nonlinear one allows it (`curved`). Constraints that others imply are
dropped (`simplify`), and `facets` finds what bounds the rest. `pieces` joins these steps.
"""
