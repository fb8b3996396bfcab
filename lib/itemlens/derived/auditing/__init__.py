"""Suspects, verdicts, and the scores that follow from them."""
