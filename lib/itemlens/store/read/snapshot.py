"""A benchmark at one moment: its results file with its layers on top."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from itemlens.errors import NotFoundError, QueryError
from itemlens.lazy import cached_property
from itemlens.store.cache import Cache
from itemlens.store.catalog import Catalog, Entry
from itemlens.store.layers import Layers, read_layers
from itemlens.store.read import columns, masks
from itemlens.store.read.engine import Engine
from itemlens.store.read.results import Results
from itemlens.store.read.sealing import SealedCache, SealedResults
from itemlens.wording import short_names


@dataclass(frozen=True)
class Snapshot:
    catalog: Catalog
    cache: Cache
    entry: Entry
    results: Results
    layers: Layers
    aliases: Mapping[str, str] | None = None
    """Stand-ins for the names of models, if they are masked."""
    memo: dict[object, Any] = field(default_factory=dict, init=False)
    """Small things that every query would work out again."""

    @property
    def is_sealed(self) -> bool:
        return isinstance(self.results, SealedResults)

    def sealed(self) -> "Snapshot":
        name = self.entry.name
        return replace(self, results=SealedResults(self.results, name), cache=SealedCache(self.cache, name))

    def unsealed(self) -> "Snapshot":
        """Only for a look that is logged."""
        if isinstance(self.results, SealedResults) and isinstance(self.cache, SealedCache):
            return replace(self, results=self.results.inner, cache=self.cache.inner)
        return self

    @cached_property
    def runs(self) -> pl.DataFrame:
        """With the labels that users gave."""
        if self.aliases is not None:
            return masks.masked(self.results.runs, self.aliases)
        labels = {int(run): label for run, label in self.layers.of("label").items()}
        renamed = pl.col("run").replace_strict(labels, default=pl.col("label"), return_dtype=pl.String)
        return self.results.runs.with_columns(label=renamed)

    @cached_property
    def models(self) -> pl.DataFrame:
        """Each `run` with the number of its `model`, counted from 0 in the order of their names."""
        return self.runs.select("run", model=(pl.col("model").rank("dense") - 1).cast(pl.Int32))

    @cached_property
    def has_several_tries(self) -> bool:
        """A model may have more than one response to an item. Where none has, queries need not group by both."""
        return self.results.has_repeats or self.models["model"].is_duplicated().any()

    @cached_property
    def metrics(self) -> pl.DataFrame:
        """With the thresholds in force, and the primary metric first."""
        metrics = self.results.metrics
        chosen = self.layers.of("primary").get("")
        moved = pl.col("name").replace_strict(
            self.layers.of("threshold"), default=None, return_dtype=pl.Float64
        )
        middle = pl.when(pl.col("aggregate").is_in(["mean", "subset_mean", "pooled"])).then(
            (pl.col("low") + pl.col("high")) / 2
        )
        return metrics.with_columns(
            threshold=pl.coalesce(moved, "threshold", middle),
            is_primary=pl.col("name") == chosen if chosen in metrics["name"].to_list() else "is_primary",
        ).sort(~pl.col("is_primary"), "metric")

    @cached_property
    def fields(self) -> pl.DataFrame:
        hidden = pl.col("is_label") | pl.col("name").is_in(list(self.layers.of("hidden")))
        saved = [(name, "item", False) for name in self.layers.of("column")]
        fields = pl.concat(
            [self.results.fields, pl.DataFrame(saved, self.results.fields.schema, orient="row")]
        )
        return fields.unique(["name", "owner"], keep="first", maintain_order=True).with_columns(hidden=hidden)

    @cached_property
    def saved_columns(self) -> pl.DataFrame:
        return columns.patches(self.layers)

    @cached_property
    def overlay(self) -> tuple[object, ...]:
        """What changes the results of analyses, but not the scores."""
        return columns.version(self.saved_columns), self.aliases and sorted(self.aliases.items())

    def metric(self, name: str | None) -> pl.DataFrame:
        """The row of the named metric, or of the primary one."""
        if name is None:
            return self.metrics.head(1)
        if name not in self.metrics["name"]:
            raise NotFoundError.among("metric", name, self.metrics["name"])
        return self.metrics.filter(pl.col("name") == name)

    def runs_named(self, name: str) -> list[int]:
        """The run with this label, else all runs of this model. The provider's prefix may be left out."""
        for names in self._run_names:
            if name in names:
                return names[name]
        raise NotFoundError.among("model", name, self.runs["label"])

    def run_named(self, name: str) -> int:
        runs = self.runs_named(name)
        if len(runs) > 1:
            labels = self.runs.filter(pl.col("run").is_in(runs))["label"]
            raise QueryError(
                f"{name} has {len(runs)} runs. Name one of them: {', '.join(map(repr, labels))}."
            )
        return runs[0]

    @cached_property
    def _run_names(self) -> list[dict[str, list[int]]]:
        tables = []
        for shorten in (False, True):
            for column in ("label", "model"):
                short = short_names(set(self.runs[column])) if shorten else {}
                table: dict[str, list[int]] = {}
                for run, name in self.runs.select("run", column).iter_rows():
                    table.setdefault(short.get(name, name), []).append(run)
                tables.append(table)
        return tables


class Store:
    """Hands out the current snapshot of each benchmark, checking the catalog every time."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.engine = Engine(catalog)
        self._cache = Cache(catalog.root / "cache")
        self._snapshots: dict[int, Snapshot] = {}
        self._superseded: dict[int, int] = {}
        self._lock = threading.Lock()

    def current(self, benchmark: int) -> Snapshot:
        for entry in self.catalog.entries():
            if entry.benchmark == benchmark:
                return self.snapshot(entry)
        raise NotFoundError("This benchmark has been removed from the workspace, or merged into another.")

    def snapshot(self, entry: Entry) -> Snapshot:
        with self._lock:
            known = self._snapshots.get(entry.benchmark)
            if known and known.entry == entry:
                return known
            if known and known.results.file == entry.results_file:
                results = known.unsealed().results
            else:
                results = Results(self.engine, entry.results_file)
                if known:
                    self._retire(entry.benchmark, known.results.file, entry.results_file)
            snapshot = Snapshot(self.catalog, self._cache, entry, results, read_layers(self.catalog, entry))
            if snapshot.layers.of("sealed"):
                snapshot = snapshot.sealed()
            self._snapshots[entry.benchmark] = snapshot
            return snapshot

    def _retire(self, benchmark: int, file: int, current: int) -> None:
        # The file just replaced stays attached for one more round, since another thread may be reading it.
        self.engine.detach({self._superseded.get(benchmark, current)} - {current})
        self._superseded[benchmark] = file


class MaskedStore(Store):
    """Another store's snapshots, read-only and with stand-ins for the names of models."""

    def __init__(self, plain: Store) -> None:
        self.catalog = Catalog(plain.catalog.root, read_only=True)
        self.engine = plain.engine
        self.plain = plain
        self._masked: dict[tuple[Entry, int], Snapshot] = {}

    def aliases(self) -> dict[str, str]:
        entries = sorted(self.catalog.entries(), key=lambda entry: entry.benchmark)
        return masks.aliases(model for entry in entries for model in self.plain.snapshot(entry).runs["model"])

    def snapshot(self, entry: Entry) -> Snapshot:
        aliases = self.aliases()
        if (key := (entry, hash(tuple(aliases)))) not in self._masked:
            self._masked[key] = replace(self.plain.snapshot(entry), catalog=self.catalog, aliases=aliases)
        return self._masked[key]
