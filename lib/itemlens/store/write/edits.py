"""Removing runs and benchmarks, and merging two benchmarks."""

import json
import sqlite3

import polars as pl

from itemlens.errors import WorkspaceError
from itemlens.store import layers, ratings
from itemlens.store.catalog import Catalog, Entry
from itemlens.store.read.results import Results
from itemlens.store.write import attach, variants
from itemlens.store.write.draft import Draft
from itemlens.store.write.intake import Intake
from itemlens.store.write.replay import replay
from itemlens.store.write.session import retire, writing


def remove_benchmark(catalog: Catalog, name: str) -> None:
    with writing(catalog) as session:
        entry = catalog.entry(name)
        session.at_switch.append(lambda connection: _forget(connection, entry))


def remove_run(catalog: Catalog, benchmark: str, run: int) -> None:
    with writing(catalog) as session:
        draft = session.draft(catalog.entry(benchmark).name)
        if not draft.results.run("select 1 from runs where run != ?", run):
            raise WorkspaceError(f"That is the only run of {benchmark}. To remove it, remove the benchmark.")
        draft.begin()
        draft.drop_parts([part for (part,) in draft.results.run("select part from parts where run = ?", run)])
        draft.commit()


def merge_benchmarks(catalog: Catalog, name: str, into: str) -> list[str]:
    """Returns the warnings of the merge."""
    with writing(catalog) as session:
        source, target = catalog.entry(name), catalog.entry(into)
        if source == target:
            raise WorkspaceError(f"{name} cannot be merged into itself. Name another benchmark.")
        results = Results(session.engine, source.results_file)
        labels = {int(run): label for run, label in layers.read_layers(catalog, source).of("label").items()}
        draft = session.draft(into)
        moves, warnings = [], []
        draft.begin()
        for stored in replay(results, labels):
            intake = Intake(draft, stored.provenance, replaces=False)
            for replayed in stored.batches:
                moves.append(replayed.numbers.hstack(intake.add(replayed.batch).rename(lambda n: f"new_{n}")))
            own = list(stored.warnings)
            intake.close(own, stored.siblings)
            warnings += own[len(stored.warnings) :]
        moved = pl.concat(moves)
        attach.move_judgments(
            draft, results.engine.frame(f"from {results.db}.judgments where part < 0"), moved
        )
        draft.commit()
        verdicts = _moved_verdicts(catalog, source, results, draft, moved)
        places = results.engine.frame(f"select response, run, repeat from {results.db}.responses")
        kept = draft.results.frame("select response as new_response, run as new_run from responses")
        places = places.join(moved, on="response").join(kept, on="new_response", how="left")
        session.at_switch.append(lambda connection: ratings.renumber(connection, source, places))
        session.at_switch.append(lambda connection: _hand_over(connection, source, target, verdicts))
    return list(dict.fromkeys(warnings))


def _moved_verdicts(
    catalog: Catalog, source: Entry, results: Results, draft: Draft, moved: pl.DataFrame
) -> list[tuple[int, str | None, int]]:
    """Each verdict's new item, and its keys in that item's letters."""
    verdicts = catalog.rows("select verdict, item, keys from verdicts where benchmark = ?", source.benchmark)
    if not verdicts:
        return []
    items = dict(moved.select("item", "new_item").unique().iter_rows())
    before = dict(results.engine.frame(f"select item, choices from {results.db}.items").iter_rows())
    after = dict(draft.results.run("select item, choices from items"))
    rows = []
    for verdict, item, keys in verdicts:
        if item not in items:
            continue
        order = variants.choice_order(before[item], after[items[item]])
        new = variants.letters(order or [])
        rows.append(
            (
                items[item],
                keys and json.dumps([variants.relettered(k, new) for k in json.loads(keys)]),
                verdict,
            )
        )
    return rows


def _hand_over(
    connection: sqlite3.Connection,
    source: Entry,
    target: Entry,
    verdicts: list[tuple[int, str | None, int]],
) -> None:
    """Give the target all that people added to the source. Where both have a setting, the target's stays."""
    numbers = (target.benchmark, source.benchmark)
    if connection.execute(
        "select 1 from regrades where benchmark = ? and grader is not null", numbers[1:]
    ).fetchall():
        raise WorkspaceError(
            f"{source.name} has been regraded, and a merge would lose that. Merge the other way."
        )
    connection.executemany(
        f"update verdicts set benchmark = {target.benchmark}, item = ?, keys = ? where verdict = ?", verdicts
    )
    connection.execute(
        "update or ignore layers set benchmark = ? where benchmark = ? and kind != 'label'", numbers
    )
    connection.execute("update documents set benchmark = ? where benchmark = ?", numbers)
    layers.touch(connection, target)
    _forget(connection, source)


def _forget(connection: sqlite3.Connection, entry: Entry) -> None:
    retire(connection, entry.benchmark)
    connection.execute("delete from benchmarks where benchmark = ?", (entry.benchmark,))
