"""Simulated results."""

import numpy as np
import polars as pl
from scipy.special import expit


def simulated(rng, abilities, difficulties, slopes=1):
    chance = expit(slopes * (np.asarray(abilities)[:, None] - difficulties))
    return (rng.random(chance.shape) < chance).astype(float)


def panel(abilities, items=400, seed=0):
    rng = np.random.default_rng(seed)
    return simulated(rng, abilities, rng.normal(0, 1, items))


def table(scores, benchmark="quiz", **item_columns):
    """Models m0, m1 and so on, on items q0, q1 and so on."""
    models, items = np.shape(scores)
    return pl.DataFrame(
        {
            "benchmark": benchmark,
            "model": [f"m{m}" for m in range(models) for _ in range(items)],
            "item_id": [f"q{i}" for i in range(items)] * models,
            "score": np.ravel(scores).astype(float),
            **{name: list(values) * models for name, values in item_columns.items()},
        }
    )
