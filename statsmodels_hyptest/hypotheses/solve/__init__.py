"""A tree of comparisons to the pieces of its region.

Equalities are solved by exact Gaussian elimination (`subspace`), in one *branch* for each choice of
signs under ``abs`` (`equalities`). On each branch's subspace an inequality becomes a region
(`signs`), and constraints that others imply are dropped (`simplify`). `pieces` joins these steps.
"""
