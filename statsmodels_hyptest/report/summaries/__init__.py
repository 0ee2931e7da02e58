"""The summary of each kind of result, in a module named after the function that returns it.

Several of them share a `header`, `remarks` on what the numbers say, `notes` and `cautions`.
"""
