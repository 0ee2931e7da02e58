"""What a tree says: single comparisons, joined by 'and' and 'or'.

`values` works out `arithmetic`, giving a form or a curve for each member of a group. `conditions`
compares each member on the left with each on the right, and moves every ``not`` onto the single
`comparisons`.
"""
