"""Regions of coefficient vectors and their algebra: what the compiler and the sampler share."""
