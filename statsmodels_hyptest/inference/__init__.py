"""Fits, complexities and Bayes factors."""
