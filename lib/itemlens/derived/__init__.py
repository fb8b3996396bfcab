"""Joins the store to the analyses: each function fetches a scope's frames, calls an analysis and caches it."""

from collections.abc import Callable
from functools import partial

import polars as pl

from itemlens.derived.auditing.review import standing
from itemlens.derived.auditing.review_scores import faults
from itemlens.derived.failures.cluster_views import FIELD
from itemlens.derived.failures.clusters import cluster_field, cluster_tags
from itemlens.derived.failures.kinds import failure_kinds
from itemlens.store.read.scope import Scope
from itemlens.store.read.totals import difficulty

FIELDS: dict[str, Callable[[Scope], pl.DataFrame]] = {
    "kind": failure_kinds,
    "difficulty": difficulty,
    "failing": difficulty,
    "review": standing,
    "fault": faults,
    "tag": cluster_tags,
    **{field: partial(cluster_field, by=by) for by, field in FIELD.items()},
}
"""The filter fields that analyses compute."""
