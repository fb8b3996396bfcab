"""The mean difference between two runs on the same items, with its interval and its test."""

import math
from dataclasses import dataclass, replace

import numpy as np

from itemlens.stats.arrays import FloatArray, IntArray
from itemlens.stats.groups import clustered_error
from itemlens.stats.intervals import ALPHA, Z, t_quantile
from itemlens.stats.paired import FEWEST_DIFFERING, Bounds, mcnemar, one_sided_run, t_test

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    n: int
    delta: float
    stderr: float
    low: float
    high: float
    p_value: float
    degrees: float
    """Of freedom in `stderr`. Infinite for the exact test."""
    exact: bool
    test: str
    """The one that gave `p_value`."""
    groups: int | None = None
    """How many groups served as the units, if any did."""


def difference(
    first: FloatArray, second: FloatArray, bounds: Bounds = (0, 1), groups: IntArray | None = None
) -> Difference:
    """The second run's mean minus the first's, on at least one item.

    Scores that all lie at the `bounds` get McNemar's exact test and Tango's interval, and others the paired
    t-test. With `groups`, the less sure of that and the clustered t-test counts, since a few groups can agree
    by chance.
    """
    changes = second - first
    changes[np.abs(changes) <= _ROUNDING * np.maximum(np.abs(first), np.abs(second))] = 0
    width = bounds[1] - bounds[0] if bounds else None
    if bounds and width and all(((run == bounds[0]) | (run == bounds[1])).all() for run in (first, second)):
        plain = _exact(changes, width)
    else:
        plain = _student(changes, width)
    if groups is not None and 1 < (units := len(np.unique(groups))) < len(changes):
        plain = _grouped(plain, changes, groups, units)
    return replace(plain, low=max(plain.low, -width), high=min(plain.high, width)) if width else plain


def tango(wins: int, losses: int, n: int) -> tuple[float, float]:
    """The score interval for a difference of paired shares (Tango, 1998, Statistics in Medicine 17)."""
    return -_tango_upper(losses, wins, n), _tango_upper(wins, losses, n)


def _tango_upper(wins: int, losses: int, n: int) -> float:
    inside, outside = (wins - losses) / n, 1.0
    for _ in range(50):
        delta = (inside + outside) / 2
        linear = (2 * n - wins + losses) * delta - wins - losses
        loss_rate = (math.sqrt(max(linear**2 + 8 * n * losses * delta * (1 - delta), 0)) - linear) / (4 * n)
        if (wins - losses - n * delta) ** 2 <= Z**2 * n * (2 * loss_rate + delta * (1 - delta)):
            inside = delta
        else:
            outside = delta
    return inside


def _exact(changes: FloatArray, width: float) -> Difference:
    n, wins, losses = len(changes), int((changes > 0).sum()), int((changes < 0).sum())
    low, high = tango(wins, losses, n)
    p_value = 1.0 if abs(wins - losses) <= 1 else float(mcnemar(np.asarray(wins), np.asarray(losses)))
    delta = width * (wins - losses) / n
    return Difference(
        n, delta, _stderr(changes), width * low, width * high, p_value, math.inf, True, "McNemar's exact test"
    )


def _student(changes: FloatArray, width: float | None) -> Difference:
    """Student's interval, but no narrower than ties allow.

    Equal scores on 20 items do not show that none in 100 would differ. So the half-width is at least Tango's
    for no differing item, times the share of items that tie.
    """
    n, delta, stderr = len(changes), float(changes.mean()), _stderr(changes)
    differing = int(np.count_nonzero(changes))
    has_spread = stderr > _ROUNDING * abs(delta)
    p_value = float(t_test(np.asarray(delta), np.asarray(stderr), np.asarray(n - 1.0))) if has_spread else 0.0
    test, least = "paired t-test", float(one_sided_run(np.asarray(differing)))
    if not has_spread:
        test, p_value = "sign test", least
    elif differing < FEWEST_DIFFERING and p_value < least:
        test, p_value = "the least that a sign test gives for so few differences", least
    half = float(t_quantile(np.asarray(n - 1.0))) * stderr if n > 1 else math.inf
    unseen = (width or 0) * Z**2 / (n + Z**2) * (1 - differing / n if has_spread else 1)
    low, high = delta - max(half, unseen), delta + max(half, unseen)
    if p_value < ALPHA:
        # The test needs no such allowance, since under its hypothesis the unseen differences cancel out.
        low, high = (max(low, 0) if low <= 0 < delta else low), (min(high, 0) if delta < 0 <= high else high)
    return Difference(n, delta, stderr, low, high, p_value, n - 1, False, test)


def _grouped(plain: Difference, changes: FloatArray, groups: IntArray, units: int) -> Difference:
    stderr, degrees = clustered_error(changes, groups)
    half = float(t_quantile(np.asarray(degrees))) * stderr
    # Where the differences lean one way, a larger gap would also vary more. So the end away from zero
    # is found with the variance that it implies, as in a score interval.
    lean = half**2 * abs(plain.delta) / float(np.abs(changes).mean()) ** 2 / 2 if plain.delta else 0
    far = lean + math.hypot(lean, half)
    if stderr > _ROUNDING * abs(plain.delta):
        test, p_value = (
            "clustered t-test",
            float(t_test(np.asarray(plain.delta), np.asarray(stderr), np.asarray(degrees))),
        )
    else:
        test, p_value = "sign test on the groups", float(one_sided_run(np.asarray(units)))
    return replace(
        plain,
        stderr=max(plain.stderr, stderr),
        low=min(plain.low, plain.delta - (far if plain.delta < 0 else half)),
        high=max(plain.high, plain.delta + (far if plain.delta > 0 else half)),
        p_value=max(plain.p_value, p_value),
        test=test if p_value > plain.p_value else plain.test,
        degrees=degrees,
        groups=units,
    )


def _stderr(changes: FloatArray) -> float:
    return float(changes.std(ddof=1)) / math.sqrt(len(changes)) if len(changes) > 1 else math.nan
