"""The kind of every failure, and what each kind costs each run."""

from collections.abc import Sequence

import polars as pl

from itemlens.errors import QueryError
from itemlens.patterns.kind_leans import leans, with_leans
from itemlens.patterns.kinds import KINDS, Kind, classify
from itemlens.store.read import cluster_texts, failure_texts
from itemlens.store.read.scope import Scope

PARTIAL_CREDIT = "partial credit"
"""Stands in `kind_table` for responses that passed, but with less than the best score."""

_SCHEMA = pl.Schema({"response": pl.Int64(), "kind": pl.String(), "detail": pl.String()})


def failure_kinds(scope: Scope, extra: Sequence[Kind] = ()) -> pl.DataFrame:
    """`response`, `kind` and `detail` of each selected failure. `extra` rules are tried before the others."""
    names = [*(kind.name for kind in (*extra, *KINDS)), PARTIAL_CREDIT]
    if taken := next((kind.name for kind in extra if names.count(kind.name) > 1), None):
        raise QueryError(f"There is already a kind named {taken!r}. Choose another name.")

    def compute() -> pl.DataFrame:
        leaning = leans(failure_texts.choice_counts(scope.whole()))
        chunks = (
            chunk.select("response").hstack(classify(with_leans(chunk, leaning), (*extra, *KINDS)))
            for chunk in failure_texts.failures_with_text(scope)
        )
        kinds = pl.concat([_SCHEMA.to_frame(), *chunks])
        return kinds.cast({"kind": pl.Enum(kinds["kind"].unique().sort())}).sort("response")

    return compute() if extra else scope.cached("kinds", compute, on_disk=True)


def kind_details(scope: Scope, extra: Sequence[Kind] = ()) -> pl.DataFrame:
    """One row for each selected failure, with its kind and that kind's detail, such as the exception."""
    return (
        cluster_texts.failed_responses(scope)
        .join(_kinds(scope, extra), on="response", maintain_order="left")
        .select("item_id", "model", "run", "repeat", "kind", "detail")
    )


def kind_table(scope: Scope, extra: Sequence[Kind] = ()) -> pl.DataFrame:
    """Kind x run. A run's `points_lost`, on the metric's scale, add up to its distance from the best score.

    They are null for a metric that has no best score, or is no mean over items.
    """
    faults = [kind.name for kind in (*extra, *KINDS) if kind.harness_fault]
    points = pl.col("points")
    return (
        failure_texts.losses(scope)
        .join(_kinds(scope, extra), on="response", how="left")
        .group_by(pl.col("kind").fill_null(PARTIAL_CREDIT), "model", "run")
        .agg(responses=pl.len().cast(pl.Int64), points_lost=pl.when(points.count() > 0).then(points.sum()))
        .with_columns(harness_fault=pl.col("kind").is_in(faults))
        .sort(-pl.col("responses").sum().over("kind"), "kind", "run")
    )


def _kinds(scope: Scope, extra: Sequence[Kind]) -> pl.DataFrame:
    return failure_kinds(scope if extra else scope.whole(), extra).cast({"kind": pl.String})
