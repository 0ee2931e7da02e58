"""Masses that need no sampling.

A region that depends on one linear form is a set of intervals (`line`). One that depends on two
takes a quadrature over the angle (`plane`), or a shorter one if it has just two lines
(`quadrants`). Three constraints that meet at the centre cut a spherical triangle (`triangle`). Each
method returns the log masses inside and outside the region, with shape (2, batch), or says where it
does not apply or would lose its digits.
"""
