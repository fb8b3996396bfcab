"""Rating by hand: what to show next, and what the ratings come to."""

import hashlib
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl

from itemlens.errors import NotFoundError, QueryError
from itemlens.schema import Metric
from itemlens.store import ratings
from itemlens.store.read import judged
from itemlens.store.read.scope import Scope

Kind = Literal["pass", "scale", "pair"]
VALUES: dict[Kind, tuple[float, ...]] = {"pass": (0, 1), "scale": (1, 2, 3, 4, 5), "pair": (0, 0.5, 1)}
"""For a pair, the first response's share of the point."""
METRICS = {"pass": Metric("pass (by hand)"), "scale": Metric("1 to 5 (by hand)", low=1.0, high=5.0)}
_PLACE = ("item_id", "number", "repeat", "length")
_MOST_ITEMS_PAIRED, _MOST_PAIRS_AN_ITEM = 2000, 15


@dataclass(frozen=True)
class Queue:
    done: int
    waiting: list[tuple[int, ...]]
    """The next few responses or pairs, each pair in the order to show."""
    left: int


def given(scope: Scope) -> pl.DataFrame:
    """Every rating with its `response` and `other` response, while these are stored as they were rated."""
    stored = ratings.read(scope.snapshot.catalog, scope.snapshot.entry)
    if stored.is_empty():
        return stored.with_columns(response=pl.lit(None, pl.Int64), other=pl.lit(None, pl.Int64))
    places = judged.sides(scope.whole()).select("response", *_PLACE)
    others = places.rename({"response": "other", **{name: f"other_{name}" for name in _PLACE[1:]}})
    rows = stored.join(places, on=_PLACE, nulls_equal=True, maintain_order="left")
    rows = rows.join(others, on=others.columns[1:], how="left", nulls_equal=True, maintain_order="left")
    return rows.filter((pl.col("kind") != "pair") | pl.col("other").is_not_null())


def queue(scope: Scope, rater: str, kind: Kind, ahead: int = 1) -> Queue:
    """In an order that is random, but the same each time for one rater. Judged pairs are rated if there are any."""
    rng = np.random.default_rng(list(hashlib.sha256(rater.encode()).digest()))
    rows = judged.sides(scope).filter("selected", ~pl.col("errored"), pl.col("length").is_not_null())
    own = given(scope).filter(rater=rater, kind=kind)
    cases = _pairs(scope, rows) if kind == "pair" else rows.select("response")
    cases = cases.with_columns(place=rng.random(cases.height), turned=rng.random(cases.height) < 0.5)
    if kind == "pair":
        own = own.select(
            response=pl.min_horizontal("response", "other"), other=pl.max_horizontal("response", "other")
        )
    left = cases.join(own, on=cases.columns[:-2], how="anti")
    waiting = [tuple(row[:-2][:: -1 if row[-1] else 1]) for row in left.sort("place").head(ahead).iter_rows()]
    return Queue(cases.height - left.height, waiting, left.height)


def _pairs(scope: Scope, rows: pl.DataFrame) -> pl.DataFrame:
    sides, shown = ("response_a", "response_b"), rows["response"].implode()
    pairs = judged.judgments(scope).filter(pl.col(side).is_in(shown) for side in sides)
    if pairs.height:
        return pairs.select(response=pl.min_horizontal(sides), other=pl.max_horizontal(sides)).unique(
            maintain_order=True
        )
    rng, found = np.random.default_rng(0), list[tuple[int, int]]()
    rivals = rows.group_by("item", "repeat", maintain_order=True).agg("response")["response"]
    for position in rng.permutation(len(rivals))[:_MOST_ITEMS_PAIRED]:
        some = sorted(rng.permutation(rivals[int(position)].to_numpy())[:6].tolist())
        found += list(combinations(some, 2))[:_MOST_PAIRS_AN_ITEM]
    return pl.DataFrame(found, {"response": pl.Int64, "other": pl.Int64}, orient="row")


def rate(scope: Scope, rater: str, kind: Kind, responses: list[int], value: float | None) -> None:
    if not rater.strip():
        raise QueryError("A rating needs the rater's name.")
    if (
        kind not in VALUES
        or value not in (*VALUES[kind], None)
        or len(set(responses)) != 1 + (kind == "pair")
    ):
        raise QueryError("That is not a rating of this kind.")
    rows = judged.sides(scope.whole()).filter(pl.col("response").is_in(responses))
    if rows.height != len(responses) or rows["item"].n_unique() != 1:
        raise NotFoundError("That response is no longer in the workspace. Reload the page.")
    first, *others = rows.select(_PLACE).to_dicts()
    if value is not None and responses != sorted(responses):
        value = 1 - value
    other = {f"other_{name}": each[name] for each in others for name in _PLACE[1:]}
    ratings.save(
        scope.snapshot.catalog,
        scope.snapshot.entry,
        {**first, **other, "rater": rater, "kind": kind, "value": value},
    )


def undo(scope: Scope, rater: str, kind: Kind) -> None:
    own = ratings.read(scope.snapshot.catalog, scope.snapshot.entry).filter(rater=rater, kind=kind)
    if own.is_empty():
        raise NotFoundError("There is no rating of yours to undo.")
    ratings.save(scope.snapshot.catalog, scope.snapshot.entry, {**own.row(-1, named=True), "value": None})


def save_as_metric(scope: Scope, kind: Kind) -> str:
    """Each response's mean over its raters becomes its score."""
    from itemlens.store.write.additions import save_scores

    scores = (
        given(scope)
        .filter(kind=kind)
        .group_by("response")
        .agg(pl.col("value").mean(), explanation=pl.lit(None, pl.String))
    )
    if kind not in METRICS or scores.is_empty():
        raise QueryError("There are no ratings of single responses to save.")
    save_scores(scope.snapshot.catalog, scope.snapshot.entry.name, METRICS[kind], scores)
    return METRICS[kind].name


def table(scope: Scope) -> pl.DataFrame:
    runs = judged.sides(scope).select("response", "run")
    rows = given(scope).join(runs, on="response", maintain_order="left")
    rows = rows.join(
        runs.rename({"response": "other", "run": "other_run"}), on="other", how="left", maintain_order="left"
    )
    return rows.select("item_id", "rater", "kind", "run", "repeat", "other_run", "value")
