"""What the browser may ask of any page. Its values are untrusted, so each is checked for its type."""

import io
import re
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from itemlens.app.view import View
from itemlens.app.visit import Download, Reply, Visit
from itemlens.errors import QueryError
from itemlens.writers.table import write_table

Values = Mapping[str, Any]
Action = Callable[[Visit, Values], Reply]


def text(values: Values, name: str) -> str:
    value = values.get(name, "")
    if not isinstance(value, str):
        raise QueryError(f"{name} must be text.")
    return value.strip()


def texts(values: Values, name: str) -> list[str]:
    value = values.get(name, [])
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise QueryError(f"{name} must be a list of texts.")
    return value


def number(values: Values, name: str) -> float | None:
    try:
        return float(written.replace(",", ".")) if (written := text(values, name)) else None
    except ValueError:
        raise QueryError(f"{text(values, name)!r} is not a number.") from None


def table_file(frame: pl.DataFrame, name: str, format: str) -> Reply:
    file = io.BytesIO()
    write_table(frame, file, format)
    return Reply(download=Download(f"{file_name(name)}.{format}", file.getvalue()))


def file_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[:80] or "itemlens"


def _open_lassoed(visit: Visit, values: Values) -> Reply:
    start = View.parse(text(values, "opens")) if text(values, "opens") else visit.view
    chosen = visit.workspace[start.benchmark].where(start.filter).select(texts(values, "items"))
    return Reply(start.on("failures", chosen.filter))


def _save_filter(visit: Visit, values: Values) -> Reply:
    visit.benchmark.save_filter(text(values, "name"))
    return Reply(message="The filter was saved.")


def _remove_filter(visit: Visit, values: Values) -> Reply:
    visit.benchmark.remove_filter(text(values, "name"))
    return Reply()


COMMON: dict[str, Action] = {
    "lasso": _open_lassoed,
    "save_filter": _save_filter,
    "remove_filter": _remove_filter,
}
