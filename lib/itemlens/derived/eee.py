"""The selected responses as the files of an Every Eval Ever store."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

import polars as pl

from itemlens.derived.scoring.scores import scores
from itemlens.store.read import rows
from itemlens.store.read.scope import Scope
from itemlens.writers.eee import run_files


def eee_files(scope: Scope, now: datetime) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Every metric of each selected run. Only one run's text is held at a time."""
    scope = replace(scope, every_metric=True)
    names = dict(scope.metrics.select("metric", "name").iter_rows())
    metrics = scope.metrics.with_columns(metric="name")
    for (label,), own in scores(scope).group_by("run", maintain_order=True):
        run = scope.where(model=label)
        responses = rows.with_text(run, rows.responses(run).filter(run=label)).sort(
            "metric", maintain_order=True
        )
        responses = responses.with_columns(pl.col("metric").replace_strict(names, return_dtype=pl.String))
        yield from run_files(responses, own, metrics, now).items()
