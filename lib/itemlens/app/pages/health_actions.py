"""What the forms of the Health page do."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path, PureWindowsPath

import polars as pl

from itemlens.app import actions
from itemlens.app.actions import Action, Values, text
from itemlens.app.visit import Download, Reply, Visit
from itemlens.derived.validity import health_record
from itemlens.errors import QueryError
from itemlens.health.card import PROSE, SETTINGS
from itemlens.schema import OUTCOMES
from itemlens.wording import count, number


def _whole(values: Values, name: str) -> int | None:
    given = actions.number(values, name)
    if given is not None and not given.is_integer():
        raise QueryError(f"{text(values, name)!r} is not a whole number.")
    return None if given is None else int(given)


@contextmanager
def _uploaded(values: Values) -> Iterator[Path]:
    names, contents = actions.texts(values, "files"), values.get("buffers", ())
    if len(names) != 1 or len(contents) != 1:
        raise QueryError("No file arrived. Choose one file.")
    with tempfile.TemporaryDirectory(prefix="itemlens-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, PureWindowsPath(names[0]).name.strip(". ").replace("\0", "") or "file")
        path.write_bytes(contents[0])
        yield path


def _edit_card(visit: Visit, values: Values) -> Reply:
    visit.whole.edit_card(**{name: text(values, name) for name in (*PROSE, *SETTINGS) if name in values})
    return Reply(visit.view.set(edit=None), "Saved on the card.")


def _export_card(visit: Visit, values: Values) -> Reply:
    name = f"{actions.file_name(visit.whole.name)}-card.md"
    return Reply(download=Download(name, visit.hide_names(visit.whole.card().markdown()).encode()))


def _export_short_form(visit: Visit, values: Values) -> Reply:
    return actions.table_file(
        visit.benchmark.short_form(_whole(values, "size")), f"{visit.whole.name}-short", "csv"
    )


def _scan(visit: Visit, values: Values) -> Reply:
    if not (path := text(values, "path")):
        raise QueryError("Give the path of a corpus on the machine that runs itemlens.")
    visit.whole.scan_corpus(path, field=text(values, "field") or None, progress=visit.progress)
    return Reply(message="The corpus was scanned.")


def _remove_scan(visit: Visit, values: Values) -> Reply:
    visit.whole.remove_scan(text(values, "name"))
    return Reply()


def _open_items(visit: Visit, values: Values) -> Reply:
    benchmark = visit.benchmark
    if text(values, "which") == "corpus":
        ids = benchmark.corpus_overlap().filter(status="found")["item_id"].to_list()
    else:
        pairs = benchmark.near_duplicates()
        ids = [*pairs["item_id"], *pairs["duplicate_of"]]
    return Reply(visit.view.on("failures", benchmark.select(ids).filter.replace({"outcome": OUTCOMES})))


def _seal(visit: Visit, values: Values) -> Reply:
    budget = _whole(values, "budget")
    visit.whole.seal(10 if budget is None else budget, reason=text(values, "reason"))
    return Reply(message=f"{visit.whole.name} is sealed.")


def _unseal(visit: Visit, values: Values) -> Reply:
    visit.whole.unseal(text(values, "reason"))
    return Reply(message=f"{visit.whole.name} is open.")


def _look(visit: Visit, values: Values) -> Reply:
    seen = visit.whole.look(
        text(values, "run"), reason=text(values, "reason"), against=text(values, "against") or None
    )
    return Reply(message=f"The score is {number(seen['score'][0])}. {count(seen['left'][0], 'look')} left.")


def _add_leaderboards(visit: Visit, values: Values) -> Reply:
    with _uploaded(values) as path:
        names = visit.workspace.add_leaderboards(
            path, benchmark=text(values, "name") or None, n=_whole(values, "n")
        )
    view = visit.view.set(board=names[0] if len(names) == 1 else None, baseline=None, candidate=None)
    return Reply(view, f"{count(len(names), 'leaderboard')} kept.")


def _decide(visit: Visit, values: Values) -> Reply:
    visit.workspace.record_decision(
        text(values, "model"), date=text(values, "date") or None, note=text(values, "note")
    )
    return Reply(message="The decision is recorded, with today's scores.")


def _add_result(visit: Visit, values: Values) -> Reply:
    if (result := actions.number(values, "result")) is None:
        raise QueryError("Give the result as a number.")
    row = {name: text(values, name) for name in ("model", "measure")}
    table = pl.DataFrame([{**row, "date": text(values, "date") or str(date.today()), "result": result}])
    visit.workspace.add_field_results(table, higher_is_better=text(values, "better") != "lower")
    return Reply(message="The field result is recorded.")


def _add_results(visit: Visit, values: Values) -> Reply:
    with _uploaded(values) as path:
        added = visit.workspace.add_field_results(
            path, result=text(values, "column") or None, higher_is_better=text(values, "better") != "lower"
        )
    return Reply(message=f"{count(added, 'record')} kept.")


def _remove_record(visit: Visit, values: Values) -> Reply:
    visit.workspace.remove_record(text(values, "record"))
    return Reply()


def _remove_leaderboard(visit: Visit, values: Values) -> Reply:
    visit.workspace.remove_leaderboard(text(values, "board"))
    return Reply(visit.view.set(board=None, baseline=None, candidate=None))


def _export_record(visit: Visit, values: Values) -> Reply:
    content = health_record.exported(visit.workspace._store, text(values, "team") or None)
    return Reply(download=Download("track-record.json", content))


ACTIONS: dict[str, Action] = {
    "card": _edit_card,
    "export_card": _export_card,
    "export_short_form": _export_short_form,
    "scan": _scan,
    "remove_scan": _remove_scan,
    "open_items": _open_items,
    "seal": _seal,
    "unseal": _unseal,
    "look": _look,
    "leaderboards": _add_leaderboards,
    "remove_leaderboard": _remove_leaderboard,
    "decision": _decide,
    "field_result": _add_result,
    "field_results": _add_results,
    "remove_record": _remove_record,
    "export_record": _export_record,
}
