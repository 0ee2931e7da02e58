"""The sample size at which a Bayes factor is likely to pass a threshold."""

from .search import SampleSize, sample_size

__all__ = ["SampleSize", "sample_size"]
