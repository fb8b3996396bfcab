"""Whether a benchmark still measures anything."""
