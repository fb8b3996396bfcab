"""Drawing, running, rating, judging and monitoring a set of one's own."""
