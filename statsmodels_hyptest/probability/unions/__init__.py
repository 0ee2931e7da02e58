"""Regions with alternatives, such as a complement or ``a > b or c > d``.

A *branch* is an intersection of constraints, which `polyhedra` can sample, with *open* unions that
are only checked on its points. *Opening* a union replaces the branch by one for each alternative
(`branches`). Where few points pass the checks, small *pilot* samples tell which union to open next
(`refinement`), so that the cost follows the number of branches that hold mass.
"""
