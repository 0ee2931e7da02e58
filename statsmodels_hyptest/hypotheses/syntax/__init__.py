"""Text to a tree.

The `scanner` splits text into `tokens`. Where an operand is due (`operands`) it looks for the
model's own `names` before anything else, since a name may hold any character; then for its
`terms`, which stand for groups of coefficients. Pasted `symbols` read as plain ones. The `parser`
builds the `tree`, whose nodes keep their place in the text so that errors can point at it.
"""
