"""From Estimates to other Estimates, by linear maps."""
