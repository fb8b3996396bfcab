"""Whether the best models have run out of room."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
import polars as pl

from itemlens.health.matrix import Matrix
from itemlens.stats.difference import Difference, difference

TOP = 5
SATURATED = 0.7
_BANDS = ("very low", "low", "moderate", "high", "very high")
_EDGES = (0.01, 0.3, SATURATED, 0.9)


def saturation_index(first: float, fifth: float, n: float) -> float | None:
    """exp(-R²), where R is the gap over its standard error at √n items (Akhtar et al., arXiv 2602.16763).

    None where 100% meets 0%, which has no standard error.
    """
    return _index(first - fifth, first, fifth, n)


def _index(gap: float, first: float, fifth: float, n: float) -> float | None:
    variance = (first * (1 - first) + fifth * (1 - fifth)) / math.sqrt(n)
    if variance <= 0:
        return 1.0 if gap == 0 else None
    return math.exp(-(gap**2) / variance)


def band(index: float | None) -> str | None:
    return None if index is None else _BANDS[bisect_right(_EDGES, index)]


def index_interval(
    first: float, fifth: float, n: float, below: float, above: float
) -> tuple[float | None, float | None]:
    """The index at the ends of the gap's interval, which reaches `below` and `above` it at 95%.

    The two were picked as the extremes of five, so the interval is widened for all ten pairs among them.
    """
    from scipy.special import ndtri

    widen, gap = float(ndtri(1 - 0.025 / math.comb(TOP, 2)) / ndtri(0.975)), first - fifth
    return _index(gap + widen * above, first, fifth, n) or 0.0, _index(
        max(gap - widen * below, 0), first, fifth, n
    )


def allowing_for_choice(p_value: float, models: int) -> float:
    """Bonferroni's bound for the two extremes of the leading models."""
    return min(1.0, p_value * math.comb(min(models, TOP), 2))


def leading_gap(models: Matrix) -> Difference | None:
    """The first model against the fifth, or against the last of fewer, item by item."""
    if len(models.scores) < 2:
        return None
    first, last = models.scores[0], models.scores[:TOP][-1]
    shared = np.isfinite(first + last)
    weights = models.weights[shared] / models.weights[shared].mean() if models.by_subset else 1
    return difference(last[shared] * weights, first[shared] * weights, models.bounds, models.groups[shared])


def index_of(scores: Sequence[float], n: float) -> float | None:
    best = sorted(scores, reverse=True)
    return saturation_index(best[0], best[TOP - 1], n) if len(best) >= TOP else None


def history(models: Matrix) -> pl.DataFrame:
    """Each dated model in order of release, with the best score and the index among those out by then."""
    dated = models.runs.select(
        "run", "model", date="release_date", score=pl.Series(models.means, dtype=pl.Float64)
    )
    dated = dated.drop_nulls("date").sort("date", "score")
    so_far = [dated.filter(pl.col("date") <= day)["score"].to_list() for day in dated["date"]]
    n = models.items.height
    return dated.with_columns(
        n=pl.lit(n),
        best=pl.Series([max(scores) for scores in so_far], dtype=pl.Float64),
        saturation_index=pl.Series([index_of(scores, n) for scores in so_far], dtype=pl.Float64),
    )
