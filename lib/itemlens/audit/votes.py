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
_BLOCK = 4_000


def tidy(answers: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The votes among the wrong `answers` (run, item, answer, share), with one spelling for each answer.

    A blank, or a reply that names no choice, tells of the model and not of the key, so it is no vote.
    Runs and items count from 0.
    """
    answer = pl.col("answer").cast(pl.String)
    text = answer.str.strip_chars(" \t\n.\"'*$").str.to_lowercase()
    number = text.str.replace_all(r"(\d),(\d\d\d)", "${1}${2}").cast(pl.Float64, strict=False)
    distinct = answers.select(pl.col("answer").unique()).with_columns(
        spelling=pl.coalesce(number.cast(pl.String), text).cast(pl.Categorical),
        is_blank=(answer.str.strip_chars() == "").fill_null(True),
        is_letter=answer.str.contains("^[A-Z]{1,2}$").fill_null(False),
    )
    has_options = pl.lit(items["choices"].list.len().fill_null(0) > 0).gather(pl.col("item"))
    names_answers = pl.col("run").is_in(answers.drop_nulls("answer")["run"].unique().implode())
    return (
        answers.join(distinct, on="answer", nulls_equal=True)
        .filter(~(names_answers & (pl.col("is_blank") | (has_options & ~pl.col("is_letter")))))
        .drop("is_blank", "is_letter")
    )


def losses(votes: pl.DataFrame, right: FloatArray) -> FloatArray:
    """Each run's share of wrong votes on each item, given its share of `right` tries; NaN without a vote."""
    wrong = np.zeros_like(right)
    np.add.at(wrong, (votes["run"].to_numpy(), votes["item"].to_numpy()), votes["share"].to_numpy())
    with np.errstate(invalid="ignore"):
        return np.divide(wrong, wrong + right, out=wrong)


def run_weights(lost: FloatArray, voters: IntArray) -> FloatArray:
    """From the odds that a run is right, shared among the runs of one voter.

    A run that met only some items is credited for how hard those were.
    """
    seen = np.isfinite(lost)
    hardness = lost.sum(axis=0, where=seen, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    met = seen.sum(axis=1)
    overall = hardness[seen.any(axis=0)].mean() if seen.any() else 0.5

    def odds(wrong: FloatArray) -> FloatArray:
        return np.asarray((met - wrong + 2) / (wrong + 2))

    expected = np.array([hardness @ row for row in seen])
    own = odds(lost.sum(axis=1, where=seen, dtype=np.float64)) / odds(expected) * odds(overall * met)
    return np.asarray(own**_SHARPNESS / np.bincount(voters)[voters])


def tally(
    votes: pl.DataFrame, lost: FloatArray, voters: IntArray, weights: FloatArray, items: pl.DataFrame
) -> pl.DataFrame:
    """For each item, in order: the weighted shares against the key and for its chief rival, and their worth."""
    seen = np.isfinite(lost)
    filled = np.nan_to_num(lost)
    subset = items["subset"].fill_null("").rank("dense").to_numpy().astype(np.int64) - 1
    weights = _by_subset(weights, voters, filled, seen, subset)
    total, missed = np.zeros((2, lost.shape[1]))
    present = np.zeros((voters.max() + 1, lost.shape[1]), dtype=bool)
    against = present.copy()
    for run, voter in enumerate(voters):
        total += weights[run, subset] * seen[run]
        missed += weights[run, subset] * filled[run]
        present[voter] |= seen[run]
        against[voter] |= filled[run] > 0
    blocks = range(0, max(items.height, 1), _BLOCK)
    rivals = pl.concat(
        _rivals(votes.filter(pl.col("item").is_between(first, first + _BLOCK - 1)), voters, weights, subset)
        for first in blocks
    )
    table = items.select("item", "subset", options=pl.col("choices").list.len().fill_null(0)).with_columns(
        total=total,
        miss=np.divide(missed, total, out=np.zeros_like(total), where=total > 0),
        voters=present.sum(axis=0),
        against=against.sum(axis=0),
        correlation=pl.Series(_ability_correlation(filled, seen, voters), nan_to_null=True),
    )
    table = table.join(rivals, on="item", how="left", maintain_order="left")
    return table.with_columns(
        pl.col("backers").fill_null(0), backing=pl.col("weight") / pl.col("total"), trust=_trust()
    ).drop("weight", "total", "options", "subset")


def _rivals(votes: pl.DataFrame, voters: IntArray, weights: FloatArray, subset: IntArray) -> pl.DataFrame:
    """Each item's weightiest wrong answer."""
    runs = votes["run"].to_numpy()
    return (
        votes.with_columns(
            weight=pl.col("share") * pl.Series(weights[runs, subset[votes["item"].to_numpy()]]),
            voter=voters[runs],
        )
        .drop_nulls("spelling")
        .group_by("item", "spelling")
        .agg(pl.col("weight").sum(), rival=pl.col("answer").min(), backers=pl.col("voter").n_unique())
        .cast({"spelling": pl.String, "rival": pl.String})
        .sort(pl.col("weight").round(9), "spelling", descending=[True, False])
        .unique("item", keep="first")
        .drop("spelling")
    )


def _by_subset(
    weights: FloatArray, voters: IntArray, lost: FloatArray, seen: np.ndarray, subset: IntArray
) -> FloatArray:
    """A weight for each run on each subset, moved by how much better or worse it does there."""
    wrong, met = (np.stack([np.bincount(subset, row) for row in each]) for each in (lost, seen))
    usual = ((wrong.sum(axis=1) + 2) / (met.sum(axis=1) + 4))[:, None]
    rate = (wrong + _SUBSET_PRIOR_ITEMS * usual) / (met + _SUBSET_PRIOR_ITEMS)
    moved = weights[:, None] * ((1 - rate) / rate * usual / (1 - usual)) ** _SHARPNESS
    return _capped(moved, voters)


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
    shares = 1 / np.bincount(voters)[voters]
    # Weighted sums of 1, x, y, x², y² and xy, a run at a time.
    sums = np.zeros((6, lost.shape[1]))
    for share, row, met in zip(shares, lost, seen, strict=True):
        x = row.astype(np.float64)
        y = (x.sum() - x) / max(met.sum() - 1, 1)
        sums += share * met * np.array([met, x, y, x * x, y * y, x * y])
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y, xx, yy, xy = sums[1:] / sums[0]
        variances = np.array([xx - x * x, yy - y * y])
        correlation = (xy - x * y) / np.sqrt(variances.prod(axis=0))
    is_known = (sums[0] >= FEWEST_FOR_STATISTICS - 1e-6) & (variances > 1e-12).all(axis=0)
    return np.where(is_known, correlation, np.nan)
