"""What the models' answers say about each key."""

import numpy as np
import polars as pl

from itemlens.stats.arrays import FloatArray, IntArray

# Below this many independent models, an item's correlation with ability is mostly noise.
FEWEST_FOR_STATISTICS = 20
_SUBSET_PRIOR_ITEMS = 10
_COMPETENT = 0.3
_EXPERT = 0.75
# Flawed items hold every score under a ceiling, so odds of being right understate how far the best are ahead.
_SHARPNESS = 1.5


def tidy(answers: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The votes among `answers` (run, item, wrong, answer, share), with one spelling for each wrong answer.

    A blank, or a reply that names no choice, tells of the model and not of the key, so it is no vote.
    """
    answer = pl.col("answer")
    sizes = items.select("item", options=pl.col("choices").list.len().fill_null(0))
    rows = answers.join(sizes, on="item").with_columns(named=answer.is_not_null().any().over("run"))
    blank = (answer.str.strip_chars() == "").fill_null(True)
    blank |= (pl.col("options") > 0) & ~answer.str.contains("^[A-Z]{1,2}$")
    rows = rows.filter(~(pl.col("wrong") & pl.col("named") & blank))
    text = answer.str.strip_chars(" \t\n.\"'*$").str.to_lowercase()
    number = text.str.replace_all(r"(\d),(\d\d\d)", "${1}${2}").cast(pl.Float64, strict=False)
    return rows.select(
        "run", "item", "wrong", "answer", "share", spelling=pl.coalesce(number.cast(pl.String), text)
    )


def losses(votes: pl.DataFrame, runs: int, items: int) -> FloatArray:
    """Each run's share of wrong votes on each item; NaN without a vote. Runs and items count from 0."""
    cell = votes["run"].to_numpy().astype(np.int64) * items + votes["item"].to_numpy()
    share = votes["share"].to_numpy()
    cast = np.bincount(cell, share, runs * items)
    with np.errstate(invalid="ignore"):
        wrong = np.bincount(cell, share * votes["wrong"].to_numpy(), runs * items) / cast
    return np.asarray(wrong.reshape(runs, items), dtype=np.float64)


def run_weights(lost: FloatArray, voters: IntArray) -> FloatArray:
    """From the odds that a run is right, shared among the runs of one voter.

    A run that met only some items is credited for how hard those were.
    """
    seen = np.isfinite(lost)
    filled = np.where(seen, lost, 0.0)
    hardness = filled.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    met = seen.sum(axis=1)
    overall = hardness[seen.any(axis=0)].mean() if seen.any() else 0.5

    def odds(wrong: FloatArray) -> FloatArray:
        return np.asarray((met - wrong + 2) / (wrong + 2))

    own = odds(filled.sum(axis=1)) / odds(seen @ hardness) * odds(overall * met)
    return np.asarray(own**_SHARPNESS / np.bincount(voters)[voters])


def tally(
    votes: pl.DataFrame, lost: FloatArray, voters: IntArray, weights: FloatArray, items: pl.DataFrame
) -> pl.DataFrame:
    """For each item, in order: the weighted shares against the key and for its chief rival, and their worth."""
    seen = np.isfinite(lost)
    filled = np.where(seen, lost, 0.0)
    weights = _by_subset(weights, voters, filled, seen, items["subset"])
    total = (weights * seen).sum(axis=0)
    present = np.zeros((voters.max() + 1, lost.shape[1]), dtype=bool)
    against = present.copy()
    for run, voter in enumerate(voters):
        present[voter] |= seen[run]
        against[voter] |= filled[run] > 0
    wrong = votes.filter("wrong")
    wrong = wrong.with_columns(
        weight=pl.col("share") * pl.Series(weights[wrong["run"].to_numpy(), wrong["item"].to_numpy()]),
        voter=pl.lit(pl.Series(voters)).gather(pl.col("run")),
    )
    rivals = (
        wrong.drop_nulls("spelling")
        .group_by("item", "spelling")
        .agg(pl.col("weight").sum(), rival=pl.col("answer").min(), backers=pl.col("voter").n_unique())
        .sort(pl.col("weight").round(9), "spelling", descending=[True, False])
        .unique("item", keep="first")
    )
    table = items.select("item", "subset", options=pl.col("choices").list.len().fill_null(0)).with_columns(
        total=total,
        miss=np.divide((weights * filled).sum(axis=0), total, out=np.zeros_like(total), where=total > 0),
        voters=present.sum(axis=0),
        against=against.sum(axis=0),
        correlation=pl.Series(_ability_correlation(filled, seen, voters), nan_to_null=True),
    )
    table = table.join(rivals.drop("spelling"), on="item", how="left", maintain_order="left")
    return table.with_columns(
        pl.col("backers").fill_null(0), backing=pl.col("weight") / pl.col("total"), trust=_trust()
    ).drop("weight", "total", "options", "subset")


def _by_subset(
    weights: FloatArray, voters: IntArray, lost: FloatArray, seen: np.ndarray, subsets: pl.Series
) -> FloatArray:
    """A weight for each run on each item, moved by how much better or worse the run does on the item's subset."""
    subset = subsets.fill_null("").rank("dense").to_numpy().astype(np.int64) - 1
    wrong, met = (np.stack([np.bincount(subset, row) for row in each]) for each in (lost, seen))
    usual = ((wrong.sum(axis=1) + 2) / (met.sum(axis=1) + 4))[:, None]
    rate = (wrong + _SUBSET_PRIOR_ITEMS * usual) / (met + _SUBSET_PRIOR_ITEMS)
    moved = weights[:, None] * ((1 - rate) / rate * usual / (1 - usual)) ** _SHARPNESS
    return np.asarray(_capped(moved, voters)[:, subset])


def _capped(weights: FloatArray, voters: IntArray) -> FloatArray:
    """Among three voters or more, the first weighs no more than the second.

    A model that has seen the keys looks the strongest, and would vouch for the wrong ones against all the rest.
    """
    totals = np.zeros((voters.max() + 1, weights.shape[1]))
    np.add.at(totals, voters, weights)
    if len(totals) < 3:
        return weights
    return np.asarray(weights * np.minimum(1, np.sort(totals, axis=0)[-2] / totals[voters]))


def _trust() -> pl.Expr:
    """From 0 where the models do no better than guessing on the item's subset, to 1 where they know it."""
    chance = pl.when(pl.col("options") > 1).then(1 / pl.col("options")).otherwise(0.0)
    skill = pl.when(pl.col("voters") > 0).then((1 - pl.col("miss") - chance) / (1 - chance))
    shrunk = (skill.sum().over("subset") + _SUBSET_PRIOR_ITEMS * skill.mean()) / (
        skill.count().over("subset") + _SUBSET_PRIOR_ITEMS
    )
    # Bad keys lower a subset's scores too, so models that do well overall keep their credit.
    credit = (pl.max_horizontal(shrunk, skill.mean()) / _EXPERT).clip(0, 1)
    return (credit * (shrunk / _COMPETENT).clip(0, 1)).clip(0.1).fill_null(0.1)


def _ability_correlation(lost: FloatArray, seen: np.ndarray, voters: IntArray) -> FloatArray:
    """Each item's correlation with the score on the other items (Truong et al., arXiv 2511.16842).

    Unlike theirs it leaves the item out of the total, and counts near-copies once. NaN on a small panel.
    """
    share = seen / np.bincount(voters)[voters][:, None]
    n = share.sum(axis=0)
    if n.max(initial=0) < FEWEST_FOR_STATISTICS - 1e-6:
        return np.full(lost.shape[1], np.nan)
    rest = (lost.sum(axis=1, keepdims=True) - lost) / np.maximum(seen.sum(axis=1, keepdims=True) - 1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = (each - (each * share).sum(axis=0) / n for each in (lost, rest))
        spread = np.sqrt((share * x * x).sum(axis=0) * (share * y * y).sum(axis=0))
        correlation = (share * x * y).sum(axis=0) / spread
    return np.where((n >= FEWEST_FOR_STATISTICS - 1e-6) & (spread > 1e-9), correlation, np.nan)
