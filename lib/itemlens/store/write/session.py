"""One change to a workspace's imported data: the only writer for its duration, and all or nothing."""

import contextlib
import json
import os
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import duckdb
import polars as pl
from filelock import FileLock, Timeout

from itemlens.errors import WorkspaceError
from itemlens.lazy import cached_property
from itemlens.schema import Batch
from itemlens.store.catalog import Catalog, now
from itemlens.store.read.engine import Engine
from itemlens.store.upkeep import sweep
from itemlens.store.write.draft import Draft
from itemlens.store.write.finish import finish
from itemlens.store.write.intake import Intake
from itemlens.store.write.parts import Part, Provenance


@contextlib.contextmanager
def writing(catalog: Catalog, on_wait: Callable[[], None] = lambda: None) -> Iterator["Session"]:
    """Nothing is changed unless the block ends without an error."""
    catalog.require_writable()
    lock = FileLock(catalog.root / "write.lock")
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        session = Session(catalog)
        try:
            yield session
            session.publish()
        finally:
            session.discard()
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise WorkspaceError(
            f"{catalog.root} cannot be written ({error}), so nothing was changed. "
            "Check the folder's free space and permissions."
        ) from error
    finally:
        lock.release()


class Session:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.engine = Engine(catalog)
        self.entries = {entry.name: entry for entry in catalog.entries()}
        self.at_switch: list[Callable[[sqlite3.Connection], object]] = []
        """Further changes to the catalog, made in the same transaction."""
        self._drafts: dict[str, Draft] = {}
        self._next_file = int(catalog.rows("select coalesce(max(file), 0) + 1 from files")[0][0])
        shutil.rmtree(catalog.root / "drafts", ignore_errors=True)
        self._folder = catalog.root / "drafts" / uuid.uuid4().hex
        self._folder.mkdir(parents=True)
        self.scratch = self._folder / "scratch"
        """A folder for anything that should go when the session ends."""

    def draft(self, name: str) -> Draft:
        if name not in self._drafts:
            entry = self.entries.get(name)
            if entry:
                self.engine.attach(entry.results_file)
            source = self.catalog.file(entry.results_file) if entry else None
            self._drafts[name] = Draft(name, entry, source, self._folder, self._next_file, self.engine)
            self._next_file += 2
        return self._drafts[name]

    @property
    def benchmarks(self) -> list[str]:
        """Those that it has added included."""
        return sorted({*self.entries, *(name for name, draft in self._drafts.items() if draft.changed)})

    @cached_property
    def sources(self) -> pl.DataFrame:
        """Every source that the workspace holds or has outgrown, with the benchmark and run that it went to."""
        texts = dict.fromkeys(("path", "digest", "named", "benchmark"), pl.String)
        frames = [pl.Schema({"run": pl.Int32, "siblings": pl.Int32, **texts}).to_frame()]
        for name, entry in self.entries.items():
            with contextlib.suppress(WorkspaceError):
                db = self.engine.attach(entry.results_file)
                frame = self.engine.frame(f"""
                    select run, siblings, path, digest, benchmark as named from {db}.parts
                    union all select run, 0, path, digest, null from {db}.outdated""")
                frames.append(frame.with_columns(benchmark=pl.lit(name)))
        return pl.concat(frames)

    def home_of(self, name: str) -> str:
        """The benchmark that logs of this name go to, which follows a rename or a merge."""
        moved = self.sources.filter(pl.col("named") == name)["benchmark"]
        return name if name in self.entries or moved.is_empty() else str(moved[0])

    def take(
        self, batches: Iterable[Batch], source: Provenance, warnings: list[str], *, follow: bool = True
    ) -> list[tuple[str, Part]]:
        """Take in one source, whole or not at all. Returns each part with its benchmark's name."""
        intakes: dict[str, Intake] = {}
        try:
            for batch in batches:
                name = self.home_of(batch.benchmark) if follow else batch.benchmark
                if name not in intakes:
                    self.draft(name).begin()
                    intakes[name] = Intake(self.draft(name), source)
                intakes[name].add(batch)
            siblings = sum(intake.runs_read for intake in intakes.values())
            parts = {name: intake.close(warnings, siblings) for name, intake in intakes.items()}
        except Exception:
            for intake in intakes.values():
                intake.draft.rollback()
            raise
        for name, intake in intakes.items():
            if any(part.status != "unchanged" for part in parts[name]):
                intake.draft.commit()
            else:
                intake.draft.rollback()
        return [(name, part) for name, own in parts.items() for part in own]

    def publish(self) -> None:
        changed = [draft for draft in self._drafts.values() if draft.changed]
        if not changed and not self.at_switch:
            return
        text_files = [self._finish(draft) for draft in changed]
        with self.catalog.transaction() as connection:
            for draft, texts in zip(changed, text_files, strict=True):
                _switch(connection, draft, texts)
            for change in self.at_switch:
                change(connection)
        sweep(self.catalog)

    def discard(self) -> None:
        for draft in self._drafts.values():
            for database in draft.databases:
                with contextlib.suppress(duckdb.Error):
                    database.close()
        self.engine.detach(entry.results_file for entry in self.entries.values())
        shutil.rmtree(self._folder.parent, ignore_errors=True)

    def _finish(self, draft: Draft) -> list[int]:
        """Put a draft's files in place, and return the numbers of the text files that it uses."""
        number = draft.entry.benchmark if draft.entry else None
        reviewed = self.catalog.rows("select distinct item from verdicts where benchmark = ?", number)
        labels = self.catalog.rows(
            "select subject, value from layers where benchmark = ? and kind = 'label'", number
        )
        finish(draft, [item for (item,) in reviewed], {int(run): json.loads(label) for run, label in labels})
        sql = "select distinct text_file from responses where text_file is not null"
        texts = [file for (file,) in draft.results.run(sql)]
        for database, file in zip(draft.databases, (draft.results_file, draft.text_file), strict=False):
            if file == draft.results_file or file in texts:
                database.publish(self.catalog.file(file))
        _flush_folder(self.catalog.file(0).parent)
        return texts


def retire(connection: sqlite3.Connection, benchmark: int, but: list[int] | None = None) -> None:
    connection.execute(
        """update files set retired_at = ? where benchmark = ? and retired_at is null
           and file not in (select value from json_each(?))""",
        (now(), benchmark, json.dumps(but or [])),
    )


def _switch(connection: sqlite3.Connection, draft: Draft, texts: list[int]) -> None:
    if draft.entry:
        number = draft.entry.benchmark
        connection.execute(
            "update benchmarks set results_file = ? where benchmark = ?", (draft.results_file, number)
        )
        retire(connection, number, but=texts)
    else:
        sql = "insert into benchmarks (name, results_file) values (?, ?) returning benchmark"
        [(number,)] = connection.execute(sql, (draft.name, draft.results_file)).fetchall()
    for file, kind in ((draft.results_file, "results"), (draft.text_file, "texts")):
        if kind == "results" or file in texts:
            connection.execute("insert into files values (?, ?, ?, ?, null)", (file, kind, number, now()))


def _flush_folder(folder: Path) -> None:
    """Make the new names last through a power cut. Windows neither allows nor needs it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
