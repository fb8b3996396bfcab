"""Whether one model gains more from one set of items to another than the other models do."""

from dataclasses import dataclass

import numpy as np

from itemlens.stats.arrays import FloatArray, IntArray

# Honest models differ in what suits them, and a few controls cannot show by how much. In logits.
_LEAST_SPREAD = 0.12
# Items that discriminate more on one side, or can be guessed, make the gap grow with ability.
_SLOPE_SPREAD = 0.3
_FEWEST_TO_TRIM = 6
# As much as twenty items a side.
_LEAST_MATCHED = 10
# Pairs that all agree do not show that none could differ.
_MOST_SHARED = 0.9


@dataclass(frozen=True)
class Side:
    """Models by items, and a whole number for each item in the other three."""

    scores: FloatArray
    groups: IntArray
    strata: IntArray
    """The same number on both sides is the same stratum."""
    ids: IntArray
    """The same number on both sides may be two wordings of one item."""


@dataclass(frozen=True)
class Excess:
    """For each model. `expected` is its first score as its second and the other models predict it."""

    first: FloatArray
    second: FloatArray
    expected: FloatArray
    expected_low: FloatArray
    expected_high: FloatArray
    p_value: FloatArray
    is_matched: bool
    """False if the sides share too few strata, and were compared whole."""


def excess(first: Side, second: Side, *, bounded: bool = True) -> Excess:
    """A one-sided test for each of three or more models.

    The idea is ConStat's (Dekoninck et al., arXiv 2405.16281), which needs five controls and a bootstrap. Here
    each model's gap in logits is set against a random-effects line through the others' gaps by ability, its
    slope shrunk towards 0. Controls that stand far above the rest are left out, so that several contaminated
    models do not hide each other. Values that are not `bounded` by 0 and 1 are scaled by their spread instead.

    Both sides are weighted to one mix of strata, so that a model's strength in one of them makes no gap. Items
    with one id are paired. Where they are unrelated, their covariance is near zero and changes nothing.
    """
    from scipy.special import expit, stdtr, stdtrit

    unit = 1.0
    if not bounded:
        unit = float(np.sqrt(np.nanvar(np.hstack([first.scores, second.scores]), axis=1).mean())) or 1.0
    mix = _shared_mix(first.strata, second.strata)
    (x, vx, x_pulls), (y, vy, y_pulls) = (_level(side, unit, mix, bounded) for side in (first, second))
    _, ours, theirs = np.intersect1d(first.ids, second.ids, return_indices=True)
    shared = (x_pulls[:, ours] * y_pulls[:, theirs]).sum(axis=1)
    shared = np.minimum(shared, _MOST_SHARED * np.minimum(vx, vy))
    gap, variance = x - y, vx + vy - 2 * shared
    # Weighted so that its error is uncorrelated with the gap's.
    level = y + gap * (vy - shared) / variance
    usual = _usual(gap, variance)
    rows = [_predicted(gap, variance, level, usual, model) for model in range(len(gap))]
    predicted, error, degrees = np.array(rows).T
    reach = stdtrit(degrees, 0.975) * error
    plain = _level(first, unit, None, bounded)[0]
    middle, low, high = (
        expit(value) if bounded else value * unit
        for value in (plain - gap + predicted + shift for shift in (0, -reach, reach))
    )
    means = (np.nanmean(side.scores, axis=1) for side in (first, second))
    p_value = stdtr(degrees, (predicted - gap) / error)
    return Excess(next(means), next(means), middle, low, high, p_value, mix is not None)


def _shared_mix(first: IntArray, second: IntArray) -> FloatArray | None:
    """Mantel and Haenszel's weights, for the strata that have two items on each side."""
    n, m = (np.bincount(each, minlength=max(first.max(), second.max()) + 1) for each in (first, second))
    weights = np.where(np.minimum(n, m) > 1, n * m / np.maximum(n + m, 1), 0)
    return weights if weights.sum() >= _LEAST_MATCHED else None


def _level(
    side: Side, unit: float, mix: FloatArray | None, bounded: bool
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each model's mean, its variance without the luck of the items that all models share, and each item's pull."""
    strata, mix = (side.strata, mix) if mix is not None else (np.zeros_like(side.strata), np.ones(1))
    seen, scores = np.isfinite(side.scores), np.nan_to_num(side.scores / unit)
    sizes, totals = (
        np.array([np.bincount(strata, row) for row in each])[:, strata] for each in (seen, scores)
    )
    weights = seen * mix[strata] / np.maximum(sizes, 1)
    weights = np.where(weights.any(axis=1, keepdims=True), weights, seen)
    weights /= weights.sum(axis=1, keepdims=True)
    n, mean = 1 / (weights**2).sum(axis=1), (weights * scores).sum(axis=1)
    rate = (mean * n + 0.5) / (n + 1)
    scale = rate * (1 - rate) if bounded else np.ones(len(n))
    residuals = (scores - totals / np.maximum(sizes, 1)) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    pulls = weights * residuals / scale[:, None]
    own = (pulls**2).sum(axis=1)
    pulls -= (pulls.sum(axis=0) - pulls) / (len(n) - 1)
    pulls *= np.sqrt(1 - 1 / len(n))
    variance = (pulls**2).sum(axis=1)
    _, member = np.unique(side.groups, return_inverse=True)
    if 1 < (units := member.max() + 1) < len(member):
        clustered = np.array([(np.bincount(member, row) ** 2).sum() for row in pulls])
        variance = np.maximum(variance, clustered * units / (units - 1))
    # A model that fails nearly everything shows no spread of its own, and is not known the better for it.
    least = 0.5 / (n * scale) if bounded else own / 2 + 1e-12
    return np.log(rate / (1 - rate)) if bounded else mean, np.maximum(variance, least), pulls


def _usual(gap: FloatArray, variance: FloatArray) -> np.ndarray:
    usual = np.ones(len(gap), dtype=bool)
    for _ in range(3 if len(gap) >= _FEWEST_TO_TRIM else 0):
        apart = (gap - np.median(gap[usual])) / np.sqrt(variance + _LEAST_SPREAD**2)
        usual = apart < 3 * max(1, 1.4826 * float(np.median(np.abs(apart[usual]))))
    return usual


def _predicted(
    gap: FloatArray, variance: FloatArray, level: FloatArray, usual: np.ndarray, model: int
) -> tuple[float, float, float]:
    """The gap that the controls predict for a model, the error of that prediction, and its degrees of freedom."""
    controls = usual & (np.arange(len(gap)) != model)
    gaps, variances, k = gap[controls], variance[controls], int(controls.sum())
    design = np.column_stack([np.ones(k), level[controls] - level[model]])

    def line(between: float) -> tuple[FloatArray, FloatArray]:
        weighted = design.T / (variances + between)
        covariance = np.linalg.inv(weighted @ design + np.diag([0, _SLOPE_SPREAD**-2]))
        return covariance @ weighted @ gaps, covariance

    # The variance between models, by DerSimonian and Laird's moments about the line.
    weights = 1 / variances
    misfit = weights @ (gaps - design @ line(0)[0]) ** 2
    found = max(0, (misfit - (k - 1)) / (weights.sum() - weights @ weights / weights.sum()))
    between = found + _LEAST_SPREAD**2
    fitted, covariance = line(between)
    total = variance[model] + between + covariance[0, 0]
    degrees = (k - 1) * (total / (between * (1 + 1 / k))) ** 2
    return float(fitted[0]), float(np.sqrt(total)), float(min(degrees, 1000))
