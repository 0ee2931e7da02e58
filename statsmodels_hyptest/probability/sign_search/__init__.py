"""An intersection with too many cells to list, such as a long order of absolute values.

`modes` climbs from many starts to the heaviest sign patterns, and `search` lists those with their
neighbours. The rest are sampled: with the terms' sizes held fixed, a cell's log mass is an Ising
model of its signs. `proposal` regresses such a model, the *surrogate*, on the cells fitted so far
(`cache`), and `ising` draws patterns from it, in a *defensive mixture* with flatter models
(Hesterberg 1995). `unlisted` screens the patterns drawn, and fits and samples some of them like any
other cell, so a poor surrogate raises the error but leaves the estimate unbiased.

A search serves one problem at a time. Patterns are integer arrays of shape (cells, choices).
"""
