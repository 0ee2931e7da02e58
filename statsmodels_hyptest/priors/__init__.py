"""The prior of each row."""
