"""The sample size at which a Bayes factor is likely to pass a threshold.

The *power* at a size is the share of simulated replicates that pass the threshold, and a
replicate's *margin* is its log Bayes factor less the threshold's. `curve` simulates the power at
the sizes that a bisection asks for, starting from a *ladder* of sizes that double. `truth` tells
beforehand whether any size can do, and `search` holds the public function and its result.
"""

from .search import SampleSize, sample_size

__all__ = ["SampleSize", "sample_size"]
