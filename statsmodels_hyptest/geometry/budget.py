"""The package's one model of work: a bound on searches that can take exponential time.

The steps that callers spend are rough measures of their own running time. They decide only where
a search gives up, never what it finds.
"""


class OutOfWork(Exception):
    """A search used up its budget."""


class Budget:
    """Work left, in steps of about a microsecond: results must not depend on a clock."""

    def __init__(self, steps: float) -> None:
        self.left = steps

    def spend(self, steps: float) -> None:
        """Take `steps` from the budget, or raise `OutOfWork`."""
        self.left -= steps
        if self.left < 0:
            raise OutOfWork
