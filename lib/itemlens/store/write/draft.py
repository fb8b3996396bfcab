"""The next version of one benchmark, in files that no reader sees yet."""

import os
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow

from itemlens.lazy import cached_property
from itemlens.store.catalog import Entry
from itemlens.store.read.engine import Bindings, Engine

_SETTINGS: dict[str, Any] = {
    # Files of the default format cannot be opened by DuckDB 1.
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
}
# A row group is compressed whole, outside the memory limit. The default 122,880 rows of text can be gigabytes.
_TEXT_ROW_GROUP = 2048


class Database:
    """A DuckDB file that is being written."""

    def __init__(self, path: Path, schema: str, row_group: int | None = None) -> None:
        self.path = path
        is_new = not path.exists()
        limit = os.environ.get("ITEMLENS_MEMORY_LIMIT", "500MB")
        config = {**_SETTINGS, "memory_limit": limit, "temp_directory": f"{path}.tmp"}
        self._connection = duckdb.connect(":memory:" if row_group else path, config=config)
        if row_group:
            quoted = str(path).replace("'", "''")
            self.run(f"attach '{quoted}' as file (row_group_size {row_group}); use file")
        self.run("set enable_progress_bar = false")
        if is_new:
            script = (files("itemlens.store") / schema).read_text(encoding="utf-8")
            self.run(f"begin; {script}; commit")

    def run(self, sql: str, *params: Any, **frames: pl.DataFrame) -> list[Any]:
        for name, frame in frames.items():
            self._connection.register(name, frame.to_arrow())
        rows = self._connection.execute(sql, params).fetchall()
        for name in frames:
            self._connection.unregister(name)
        return rows

    def frame(self, sql: str, **frames: pl.DataFrame) -> pl.DataFrame:
        for name, frame in frames.items():
            self._connection.register(name, frame.to_arrow())
        result: pl.DataFrame = self._connection.sql(sql).pl()
        for name in frames:
            self._connection.unregister(name)
        return result

    def append(self, table: str, rows: pl.DataFrame) -> None:
        if not rows.height:
            return
        # DuckDB keeps whatever was registered until the transaction ends. A stream, once read, holds nothing.
        arrow = rows.to_arrow()
        stream = pyarrow.RecordBatchReader.from_batches(arrow.schema, (batch for batch in arrow.to_batches()))
        self._connection.register("incoming", stream)
        self.run(f"insert into {table} by name from incoming")
        self._connection.unregister("incoming")

    def close(self) -> None:
        self._connection.close()

    def publish(self, path: Path) -> None:
        self.run("checkpoint")
        self.close()
        self.path.replace(path)


class Draft:
    def __init__(
        self, name: str, entry: Entry | None, source: Path | None, folder: Path, file: int, engine: Engine
    ) -> None:
        """A copy of `source`, to become the results file numbered `file`. Its text file takes the next number."""
        self.name = name
        self.entry = entry
        self.results_file = file
        self.text_file = file + 1
        self.changed = False
        self._folder, self._engine = folder, engine
        path = folder / f"results{file}.duckdb"
        if source:
            shutil.copyfile(source, path)
        self.results = Database(path, "results.sql")
        self.counters: dict[str, int] = dict(self.results.run("from counters"))
        self.first_new_response = self.counters.get("response", 0)
        self.known_items: pl.DataFrame | None = None
        """What `Matcher` needs of every item, kept from one source to the next."""

    @cached_property
    def texts(self) -> Database:
        texts = Database(self._folder / f"texts{self.text_file}.duckdb", "texts.sql", _TEXT_ROW_GROUP)
        texts.run("begin")
        return texts

    @property
    def databases(self) -> list[Database]:
        return [self.results, self.texts] if "texts" in self.__dict__ else [self.results]

    def texts_of(self, responses: pl.Series) -> dict[int, str]:
        """The text of each of these responses that has one, whether stored or new."""
        sql = "select response, text_file from responses semi join wanted using (response) where text_file is not null"
        found: dict[int, str] = {}
        for (file,), rows in self.results.frame(sql, wanted=responses.to_frame("response")).group_by(
            "text_file"
        ):
            sql = "select response, text from {} semi join wanted using (response) where text is not null"
            if file == self.text_file:
                found.update(self.texts.run(sql.format("texts"), wanted=rows))
            else:
                stored = sql.format(f"{self._engine.attach(file)}.texts")
                found.update(self._engine.frame(stored, Bindings(frames={"wanted": rows})).iter_rows())
                self._engine.detach([file])
        return found

    def take(self, counter: str, how_many: int = 1) -> int:
        """The first of some numbers that have never been used."""
        first = self.counters.get(counter, 0)
        self.counters[counter] = first + how_many
        return first

    def begin(self) -> None:
        for database in self.databases:
            database.run("begin")

    def commit(self) -> None:
        for database in self.databases:
            database.run("commit")
        self.changed = True

    def rollback(self) -> None:
        for database in self.databases:
            database.run("rollback")
        self.known_items = None

    def drop_parts(self, parts: list[int]) -> None:
        if not parts:
            return
        numbers = ", ".join(map(str, parts))
        gone = f"(select response from responses where part in ({numbers}))"
        for table in ("scores", "variants"):
            self.results.run(f"delete from {table} where response in {gone}")
        self.results.run(f"delete from judgments where response_a in {gone} or response_b in {gone}")
        for table in ("responses", "reported", "parts"):
            self.results.run(f"delete from {table} where part in ({numbers})")
