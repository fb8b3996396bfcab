"""Scores, slices and comparisons."""
