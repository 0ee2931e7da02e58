"""Text to a tree of comparisons.

The scanner (`tokens`) looks for the model's own names (`names`) before operators, since a name may
hold any character, and reads pasted symbols as plain ones (`symbols`). The `parser` builds the
`tree` by recursive descent. Tokens and comparisons keep their place in the text, for errors.
"""
