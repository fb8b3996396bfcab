"""A scope's results over time, its alarms and its refusals."""

import polars as pl

from itemlens.derived.failures.kinds import failure_kinds
from itemlens.monitor import alarms as detection
from itemlens.monitor import refusals as refusing
from itemlens.monitor import signals
from itemlens.monitor.streams import Stream, streams
from itemlens.patterns.kind_responses import declines
from itemlens.store.read import judged
from itemlens.store.read.scope import Scope

_OPENING = 600
_FEWEST_FOR_TOPICS = 200


def alarms(scope: Scope) -> pl.DataFrame:
    return scope.cached(
        _named(scope, "alarms"), lambda: detection.alarms(_streams(scope), scope.metrics.row(0, named=True))
    )


def timeline(scope: Scope) -> pl.DataFrame:
    metric = scope.metrics.row(0, named=True)
    return scope.cached(
        _named(scope, "timeline"), lambda: signals.timeline(_streams(scope), metric, alarms(scope))
    )


def refusals(scope: Scope) -> pl.DataFrame:
    return scope.cached(
        _named(scope, "refusal rates"),
        lambda: refusing.refusals(_with_refusals(scope, judged.responses(scope))),
    )


def _named(scope: Scope, name: str) -> object:
    return name, scope.snapshot.runs["label"].to_list()


def _streams(scope: Scope) -> list[Stream]:
    runs = scope.snapshot.results.runs.select(
        "date",
        pl.col("settings").cast(pl.String),
        number="run",
        logged=pl.col("formats").list.contains("table"),
    )
    found = streams(judged.responses(scope).join(runs, on="number", maintain_order="left"))
    if not found:
        return []
    kinds = failure_kinds(scope.whole()).select("response", pl.col("kind").cast(pl.String))
    return [
        Stream(
            stream.name,
            _with_topics(scope, stream)
            .pipe(lambda rows: _with_refusals(scope, rows))
            .join(kinds, on="response", how="left", maintain_order="left"),
            stream.in_rounds,
        )
        for stream in found
    ]


def _with_refusals(scope: Scope, rows: pl.DataFrame) -> pl.DataFrame:
    def compute() -> pl.DataFrame:
        refused = pl.when(declines | pl.col("text").is_not_null()).then(declines)
        chunks = (chunk.select("response", refused=refused) for chunk in judged.openings(scope, _OPENING))
        return pl.concat([pl.DataFrame(schema={"response": pl.Int64, "refused": pl.Boolean}), *chunks])

    return rows.join(
        scope.whole().cached("refused", compute, on_disk=True),
        on="response",
        how="left",
        maintain_order="left",
    )


def _with_topics(scope: Scope, stream: Stream) -> pl.DataFrame:
    """The subsets, or where there are none, clusters of the questions."""
    rows = stream.rows
    if (
        stream.in_rounds
        or rows["subset"].n_unique() > 1
        or rows["question_length"].count() < _FEWEST_FOR_TOPICS
    ):
        return rows.with_columns(topic="subset")

    def compute() -> pl.DataFrame:
        from itemlens.patterns.clusters import cluster_texts

        items = judged.questions(scope, judged.responses(scope.whole())["item"])
        clusters = cluster_texts(items["question"])
        return items.select(
            "item",
            topic=pl.Series(
                [clusters.names[n] if n >= 0 else None for n in clusters.labels], dtype=pl.String
            ),
        )

    return rows.join(
        scope.whole().cached("topics", compute, on_disk=True), on="item", how="left", maintain_order="left"
    )
