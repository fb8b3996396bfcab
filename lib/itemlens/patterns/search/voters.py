"""Which runs are near-copies of each other, and so have one vote between them."""

import numpy as np

from itemlens.stats.arrays import FloatArray, IntArray

_ALIKE = 0.8
_ALIKE_BEYOND_DIFFICULTY = 0.45
_NESTED = 0.98
_ALIKE_IF_NESTED = 0.6
_FEWEST_SHARED = 30
_BLOCK = 2_000


def voters(losses: FloatArray, models: list[str]) -> IntArray:
    """A number for each run, the same for the runs of one model and for near-copies.

    Two runs are near-copies if their losses correlate highly, or still do once the mean of all other runs is
    partialled out (like Yen's Q3), or if one is the other with more failures (by Loevinger's H).
    A run joins the first voter whose leading run it copies.
    """
    seen = np.isfinite(losses)
    alike = _alike(losses, seen)
    names = np.array(models)
    voter = np.full(len(losses), -1)
    for run in np.argsort(-seen.sum(axis=1), kind="stable"):
        if voter[run] < 0:
            joining = np.isin(names, names[alike[run] | (names == names[run])])
            voter[joining & (voter < 0)] = voter.max() + 1
    # Numbered in the order of their first runs.
    _, first, own = np.unique(voter, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[own])


def _alike(losses: FloatArray, seen: np.ndarray) -> np.ndarray:
    means = losses.sum(axis=1, where=seen, dtype=np.float64) / np.maximum(seen.sum(axis=1), 1)
    shared, products = np.zeros((2, len(losses), len(losses)))
    for start in range(0, losses.shape[1], _BLOCK):
        block = slice(start, start + _BLOCK)
        centred = np.where(seen[:, block], losses[:, block] - means[:, None], 0).astype(np.float32)
        present = seen[:, block].astype(np.float32)
        shared += present @ present.T
        products += centred @ centred.T
    covariance = products / np.maximum(shared, 1)
    own = np.diag(covariance)
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = covariance / np.sqrt(np.outer(own, own))
        nesting = covariance / (np.minimum.outer(means, means) - np.outer(means, means))
        # For the pair (a, b): a's covariance with the sum of the other runs, and that sum's variance.
        with_rest = covariance.sum(axis=1)[:, None] - own[:, None] - covariance
        rest = covariance.sum() - 2 * (with_rest + with_rest.T + covariance) - own[:, None] - own
        rest = np.where(rest > 1e-9, rest, np.nan)
        left = own[:, None] - with_rest**2 / rest
        partial = (covariance - with_rest * with_rest.T / rest) / np.sqrt(left * left.T)
    is_nested = (nesting >= _NESTED) & (plain >= _ALIKE_IF_NESTED)
    alike = (plain >= _ALIKE) | (partial >= _ALIKE_BEYOND_DIFFICULTY) | is_nested
    return np.asarray(alike & (shared >= _FEWEST_SHARED))
