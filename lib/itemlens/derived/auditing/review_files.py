"""Verdicts from files, and corrections to files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from itemlens.audit import sampling, verdicts
from itemlens.audit.matching import Finder, Known, loose
from itemlens.derived.auditing import review
from itemlens.errors import QueryError, ReadError
from itemlens.grading import as_letter
from itemlens.schema import letter
from itemlens.store import verdicts as stored
from itemlens.store.read import audit
from itemlens.store.read.scope import Scope
from itemlens.whole_files import replacing
from itemlens.wording import count, listing
from itemlens.writers import corrections
from itemlens.writers.table import format_of, write_table

if TYPE_CHECKING:
    from itemlens.readers.verdicts import Row

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")
_SHOWN = 5


@dataclass(frozen=True)
class VerdictImport:
    """What became of each row. `unmatched` and `ambiguous` name the rows that gave no verdict."""

    rows: int
    added: int
    unchanged: int
    statuses: dict[str, int]
    unmatched: tuple[str, ...]
    ambiguous: tuple[str, ...]
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        kinds = ", ".join(f"{n:,} {status}" for status, n in self.statuses.items())
        lines = [f"Read {count(self.rows, 'row')}{f': {kinds}' if kinds else ''}."]
        lines[0] += f" Added {count(self.added, 'verdict')}."
        lines[0] += f" {self.unchanged:,} had been given already." if self.unchanged else ""
        for places, what in ((self.unmatched, "no item"), (self.ambiguous, "several items")):
            if places:
                lines.append(f"{count(len(places), 'row')} matched {what}: {'; '.join(places[:_SHOWN])}")
                lines[-1] += "; …" if len(places) > _SHOWN else "."
        more = len(self.warnings) - 2 * _SHOWN
        return "\n".join(
            [*lines, *self.warnings[: 2 * _SHOWN], *[f"And {more:,} more warnings."] * (more > 0)]
        )


def read(
    scope: Scope, paths: Sequence[Path], reviewer: str | None, random_sample: bool, key_base: int | None
) -> VerdictImport:
    from itemlens.readers.verdicts import read_verdicts

    scope.snapshot.catalog.require_writable()
    if key_base not in (None, 0, 1):
        raise QueryError(f"An index counts from 0 or from 1, not from {key_base}.")
    files = [
        file
        for path in paths
        for file in (sorted(f for f in path.iterdir() if f.suffix in _SUFFIXES) if path.is_dir() else [path])
    ]
    if not files:
        raise ReadError("There is no table to read verdicts from. Name a file, or a folder of them.")
    finder = Finder(audit.described(scope), audit.aliases(scope))
    warnings: list[str] = []
    unmatched, ambiguous, keyless, total = [], [], [], 0
    given: dict[tuple[int, str], stored.Verdict] = {}
    for file in files:
        rows = list(read_verdicts(file, warnings.append))
        total += len(rows)
        matched = []
        for row, found in zip(rows, _match(finder, rows), strict=True):
            if row.status and len(found) == 1:
                matched.append((row, found[0]))
            elif row.status and found:
                ambiguous.append(f"{row.place} ({listing([known.item_id for known in found])})")
            elif row.status:
                unmatched.append(row.place + (f" ({row.item_id})" if row.item_id else ""))
        base = _base(matched, key_base)
        for row, known in matched:
            name = row.reviewer or (reviewer or "").strip() or row.credit or "imported"
            verdict = _verdict(row, known, name, base, random_sample)
            if verdict.status == "rejected" and row.status == "revised":
                keyless.append(row.place)
            if (earlier := given.get((known.item, name))) and earlier != verdict:
                warnings.append(f"{row.place} replaces an earlier row of {name} on {known.item_id}.")
            given[known.item, name] = verdict
    if not given and (unmatched or ambiguous):
        raise ReadError(
            f"No row matches exactly one item of {scope.snapshot.entry.name}, starting with "
            f"{(unmatched or ambiguous)[0]}. Check the benchmark, and give item_id, or question with choices."
        )
    if keyless:
        warnings.append(
            f"{count(len(keyless), 'row')} fault the key but give no usable new one, so those items are rejected: "
            f"{'; '.join(keyless[:_SHOWN])}{'; …' if len(keyless) > _SHOWN else '.'}"
        )
    latest = stored.log(scope.snapshot).filter("latest", ~pl.col("stale"))
    held = {
        stored.Verdict(item, name, status, tuple(keys or ()), defect, note, False, queue)
        for item, name, status, keys, defect, note, queue in latest.select(
            "item", "reviewer", "status", "keys", "defect", "note", "queue"
        ).iter_rows()
    }
    new = [verdict for verdict in given.values() if verdict not in held]
    stored.append(scope.snapshot, new)
    found_statuses = Counter(verdict.status for verdict in given.values())
    statuses = {status: found_statuses[status] for status in verdicts.STATUSES if found_statuses[status]}
    return VerdictImport(
        total, len(new), len(given) - len(new), statuses, tuple(unmatched), tuple(ambiguous), tuple(warnings)
    )


def _match(finder: Finder, rows: Sequence["Row"]) -> list[list[Known]]:
    """Rows that find the same several items are paired with them in order, if there is a row for each."""
    found = [finder.find(row.item_id, row.subset, row.question, row.choices, row.is_prompt) for row in rows]
    alike: dict[tuple[object, ...], list[int]] = {}
    for position, (row, items) in enumerate(zip(rows, found, strict=True)):
        if (
            len(items) > 1
            and len({(k.question, tuple(k.choices or ())) for k in items}) == 1
            and row.question
        ):
            alike.setdefault((row.reviewer, *(known.item for known in items)), []).append(position)
    for positions in alike.values():
        if len(positions) == len(items := found[positions[0]]):
            for position, known in zip(positions, items, strict=True):
                found[position] = [known]
    return found


def _base(matched: Sequence[tuple["Row", Known]], given: int | None) -> int | None:
    """From where the file's numbers count, if they are indices of choices and not their wordings."""
    numbers = [
        (row, key, known.choices)
        for row, known in matched
        for key in row.keys
        if known.choices and row.status == "revised" and re.fullmatch("[0-9]{1,9}", key)
    ]
    if given is not None or any(row.indexed for row, _, _ in numbers):
        return given or 0
    indices = [(row, int(key), len(c)) for row, key, c in numbers if not as_letter(key, c, base=None)]
    fits = [base for base in (0, 1) if all(0 <= index - base < size for _, index, size in indices)]
    if indices and len(fits) == 2:
        raise ReadError(
            f"{indices[0][0].place}: the key {indices[0][1]} may count from 0 or from 1. Give a letter, or say "
            "which with --key-base."
        )
    return fits[0] if indices and fits else None


def _verdict(row: "Row", known: Known, reviewer: str, base: int | None, at_random: bool) -> stored.Verdict:
    status, note, keys = row.status, row.note, tuple[str, ...]()
    defect = row.defect and " ".join(row.defect.lower().replace("_", " ").split()).replace(
        "ill posed", "ill-posed"
    )
    if defect and defect not in verdicts.DEFECTS:
        defect, note = None, ". ".join(filter(None, [row.defect, note]))
    if status == "revised":
        named = [_in_items_order(key, row, known, base) for key in row.keys]
        if known.choices and None in named and not row.indexed:
            raise ReadError(
                f"{row.place}: {row.keys[named.index(None)]!r} is not one of the choices of {known.item_id}. "
                f"Give a letter from A to {letter(len(known.choices) - 1)}."
            )
        usable = [key for key in named if key] if None not in named else []
        if usable and set(usable) != set(known.keys or ()):
            keys = verdicts.new_keys(usable, known.choices, known.keys)
        elif usable and not _repeats_old_key(row, known, base, usable):
            status = "verified"  # the item here has the corrected key already
        else:
            status = "rejected"
    queue = sampling.DECLARED if at_random or row.at_random else "import"
    return stored.Verdict(known.item, reviewer, status, keys, defect, note, False, queue)


def _repeats_old_key(row: "Row", known: Known, base: int | None, keys: list[str]) -> bool:
    return row.indexed and {_in_items_order(key, row, known, base) for key in row.old_keys} == set(keys)


def _in_items_order(key: str, row: "Row", known: Known, base: int | None) -> str | None:
    """A letter or an index goes by the file's own choices, which may stand in another order."""
    if not known.choices:
        return key.strip()
    shown = row.choices or known.choices
    if base is not None and re.fullmatch("[0-9]{1,9}", key):
        name = letter(int(key) - base) if 0 <= int(key) - base < len(shown) else None
    else:
        name = as_letter(key, shown, base=None)
    own = list(map(loose, known.choices))
    if name is None or list(map(loose, shown)) == own:
        return name
    wording = loose({letter(position): choice for position, choice in enumerate(shown)}[name])
    return letter(own.index(wording)) if wording in own else None


def table(scope: Scope, only_corrections: bool) -> pl.DataFrame:
    counting = stored.log(scope.snapshot).filter("counts")
    shape = corrections.corrections if only_corrections else corrections.corrected_benchmark
    return shape(review.items(scope), counting)


def write(scope: Scope, path: Path, only_corrections: bool | None) -> int:
    format = format_of(path)
    rows = table(scope, format == "csv" if only_corrections is None else only_corrections)
    with replacing(path) as file:
        write_table(rows, file, format)
    return rows.height
