"""Demonstrations: their file, and the window in which a person plays."""
