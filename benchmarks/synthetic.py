"""Seeded results of any size: abilities and difficulties decide the scores, and a tenth have text."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import itemlens

_SUBSETS = 40
_VOCABULARY = 4_000


def words() -> list[str]:
    rng = np.random.default_rng(0)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    return ["".join(rng.choice(syllables, 3)) for _ in range(_VOCABULARY)]


def frames(models: int, items: int) -> Iterator[pl.DataFrame]:
    """The plain table, ten models at a time."""
    rng = np.random.default_rng(1)
    vocabulary = np.array(words())
    subsets = rng.integers(_SUBSETS, size=items)
    topical = subsets[:, None] * (_VOCABULARY // _SUBSETS) + rng.integers(
        _VOCABULARY // _SUBSETS, size=(items, 8)
    )
    picks = np.hstack([topical, rng.integers(_VOCABULARY, size=(items, 16))])
    keys = rng.integers(1, 500, size=items)
    described = pl.DataFrame(
        {
            "benchmark": "synthetic",
            "item_id": [f"q{n}" for n in range(items)],
            "subset": [f"topic {n}" for n in subsets],
            "question": [" ".join(row) + "?" for row in vocabulary[picks]],
            "key": keys.astype(str),
            "level": rng.choice(["easy", "medium", "hard"], items),
        }
    )
    phrases = pl.Series([" ".join(row) for row in vocabulary[rng.integers(_VOCABULARY, size=(5_000, 14))]])
    difficulty = rng.normal(-1.5, 1.5, items)
    for first in range(0, models, 10):
        runs = []
        for model in range(first, min(first + 10, models)):
            right = rng.random(items) < 1 / (1 + np.exp(difficulty - rng.normal(0, 0.7)))
            answers = np.where(right, keys, keys + rng.integers(1, 9, size=items))
            text = pl.concat_str(
                [pl.lit(phrases.gather(rng.integers(5_000, size=items))) for _ in range(6)], separator=". "
            )
            runs.append(
                described.with_columns(
                    model=pl.lit(f"model-{model:03}"),
                    answer=pl.Series(answers).cast(pl.String),
                    score=pl.Series(right).cast(pl.Int8),
                    response=text if model % 10 == 0 else pl.lit(None, pl.String),
                )
            )
        yield pl.concat(runs)


def files(folder: Path, models: int, items: int) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, frame in enumerate(frames(models, items)):
        paths.append(folder / f"results-{number:03}.parquet")
        frame.write_parquet(paths[-1])
    return paths


def workspace(folder: Path, models: int, items: int) -> itemlens.Workspace:
    made = itemlens.open(folder)
    if not list(made):
        with tempfile.TemporaryDirectory() as logs:
            made.add(files(Path(logs), models, items))
    return made
