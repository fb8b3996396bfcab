"""Kinds, clusters and patterns of failures."""
