"""Importance sampling of an intersection of constraints.

1. `cells` splits the intersection into disjoint polyhedra, the *cells*. A cell is named by its
   *pattern*: the sign under each ``abs``, and the smallest member of each group. Its *rows* are
   affine functions (k weights, then a constant) that are all positive inside it.
2. `propagation` approximates the distribution within each cell by a Gaussian (`gaussians`), by
   expectation propagation (Minka 2001). That replaces each row's step from 0 to 1 by a Gaussian
   factor, its *site*. A row's *cavity* is its distribution without its own site, and a *sweep*
   updates every site from its cavity.
3. `sequential` draws points of a cell one truncated variable at a time, guided by the sites. The
   points' weights correct whatever the approximation gets wrong.
4. `mixture` samples many cells at once, each in proportion to its approximate mass.

After whitening, a row is ``normal @ z + offset`` for a standard t or normal z. Arrays have the
cells on their first axis.
"""
