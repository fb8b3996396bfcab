"""Checking a workspace, clearing out its old files, and copying it while it is in use."""

import contextlib
import shutil
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
from filelock import FileLock

from itemlens.errors import WorkspaceError
from itemlens.store.catalog import Catalog
from itemlens.store.read.engine import Bindings, Engine, unusable

# A reader may be in the middle of a query on a file that has just been replaced.
RETIRED_FILES_LAST = timedelta(minutes=10)
_CURRENT = (
    "select file, name from files join benchmarks using (benchmark) where retired_at is null order by file"
)


def problems(catalog: Catalog) -> list[str]:
    """Each fault with its cure. Every current file is read whole, which verifies its checksums."""
    faults = [text for (text,) in catalog.rows("pragma integrity_check") if text != "ok"]
    if faults or catalog.rows("pragma foreign_key_check"):
        return [f"{catalog.root / 'catalog.sqlite'} is damaged. Restore the workspace from a backup."]
    return list(_file_problems(catalog))


def _file_problems(catalog: Catalog) -> Iterator[str]:
    engine = Engine(catalog)
    for file, benchmark in catalog.rows(_CURRENT):
        try:
            db = engine.attach(file)
            with engine.cursor(Bindings()) as cursor:
                tables = cursor.execute(
                    "select table_name from duckdb_tables() where database_name = ?", [db]
                )
                for (table,) in tables.fetchall():
                    cursor.execute(f'select max(hash(columns(*))) from {db}."{table}"').fetchall()
        except (WorkspaceError, duckdb.Error):
            yield f"{benchmark}: {unusable(catalog.file(file))}"
            engine = Engine(catalog)  # a corrupt block can put the whole database out of use
        engine.detach([file])


def sweep(catalog: Catalog) -> None:
    """Delete the files that were replaced a while ago. One that is held open, on Windows, waits for next time."""
    before = (datetime.now(UTC) - RETIRED_FILES_LAST).isoformat(timespec="milliseconds")
    for (file,) in catalog.rows("select file from files where retired_at < ?", before):
        with contextlib.suppress(OSError):
            catalog.file(file).unlink()


def backup(catalog: Catalog, target: Path) -> None:
    """Imports wait for it; reading and reviewing go on."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise WorkspaceError(f"{target} is not empty. Name a new folder.")
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        (draft / "results").mkdir(parents=True)
        with FileLock(catalog.root / "write.lock"):
            catalog.copy_to(draft / "catalog.sqlite")
            for file, _ in catalog.rows(_CURRENT):
                if not (path := catalog.file(file)).exists():
                    raise WorkspaceError(unusable(path))
                shutil.copyfile(path, draft / "results" / path.name)
        if (catalog.root / "replies").is_dir():
            shutil.copytree(catalog.root / "replies", draft / "replies")
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except OSError as error:
        raise WorkspaceError(
            f"No backup can be made at {target}: {error.strerror}. Choose another place."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
