"""What a comparison could have detected, and what it would take to decide it."""

import math

import numpy as np
import polars as pl

from itemlens.scores.gaps import bounds_of
from itemlens.scores.pairing import SIDES, Metric
from itemlens.stats import power
from itemlens.stats.difference import Difference
from itemlens.stats.intervals import Z

_GROWTH = 1.05


def detectable(found: Difference, metric: Metric) -> float | None:
    """The smallest true gap that would be found four times in five. None if no gap would be."""
    width, variance = _width(metric), _variance(found)
    smallest = power.detectable_gap(variance, found.n, found.degrees) if variance else 0.0
    if found.exact or not variance:
        # The exact test moves in whole items, and needs six that differ.
        smallest = max(smallest + width / found.n, power.ONE_SIDED_DIFFERENCES * width / found.n)
    return smallest if 0 < smallest <= (width or math.inf) else None


def items_needed(found: Difference, margin: float, metric: Metric) -> int | None:
    """Items in all that would reach a conclusion four times in five, if the true gap is the observed one."""
    width, variance, size = _width(metric), _variance(found), abs(found.delta)
    if found.n < 2:
        return None
    detect = power.items_to_detect(variance, size)
    confine = power.items_to_confine(variance, size, margin)
    if size and found.exact:
        detect = max(detect + 2 * width / size, power.ONE_SIDED_DIFFERENCES * width / size)
    if size < margin:
        confine = max(confine, Z**2 * width / (margin - size))
    if not math.isfinite(normal := min(detect, confine)):
        return None
    # The degrees of freedom grow with the items.
    n = max(normal, found.n * _GROWTH, found.n + 1)
    while (power.detectable_gap(normal, n, found.degrees * n / found.n)) > power.detectable_gap(1, 1) * 1.01:
        n *= _GROWTH
    step = 10 ** max(int(math.log10(n)) - 1, 0)
    return int(math.ceil(n / step) * step)


def repeats_needed(pairs: pl.DataFrame, found: Difference, items: int, metric: Metric) -> float | None:
    """Repeats of the present items that are as good as so many `items`. Infinite if none are; None if unknown."""
    if metric["reduce"] != "mean" or metric["aggregate"] != "mean":
        return None
    within = sampling = most = 0.0
    for side in SIDES:
        variances, trials = (pairs[f"{side}_{name}"].to_numpy() for name in ("variance", "trials"))
        if trials.max() < 2:
            return None
        own = float(variances[trials > 1].mean())
        within, sampling = within + own, sampling + own * (1 / trials).mean()
        most = max(most, float(np.median(trials)))
    variance = _variance(found)
    # The part that no repeats remove is a difference of two estimates, and often comes out as nothing by luck.
    likely, cautious = (
        power.repeats_to_reach(variance * found.n / items, max(total - sampling, 0), within)
        for total in (variance, power.variance_at_most(variance, min(found.degrees, found.n - 1)))
    )
    if math.isfinite(cautious):
        return max(math.ceil(cautious), most + 1)
    return None if math.isfinite(likely) else math.inf


def _variance(found: Difference) -> float:
    return found.stderr**2 * found.n if found.stderr > 1e-12 * abs(found.delta) else 0.0


def _width(metric: Metric) -> float:
    low, high = bounds_of(metric) or (0, 0)
    return high - low
