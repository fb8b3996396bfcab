"""The selected items, failures and responses as rows."""

import polars as pl

from itemlens.errors import NotFoundError, QueryError
from itemlens.store.read.engine import Bindings
from itemlens.store.read.query import FAILED, KEY, Query
from itemlens.store.read.scope import Scope

ITEM_SORTS = {
    "item_id": "item",
    "subset": "subset",
    "question": "lower(question)",
    "key": f"(try_cast(keys[1] as double), {KEY})",
    "answer": "(try_cast(answer as double), answer)",
    "kind": "kind",
    "score": "score",
    "responses": "responses",
    "failing": "(failing, difficulty)",
    "difficulty": "difficulty",
}


def items(scope: Scope, sort: str, descending: bool, limit: int | None, offset: int) -> pl.DataFrame:
    """One row for each item with a selected response, with the commonest answer and kind among those."""
    if sort not in ITEM_SORTS:
        raise NotFoundError.among("column to sort by", sort, ITEM_SORTS)

    def compute() -> pl.DataFrame:
        query = Query(scope)
        order = f"{ITEM_SORTS[sort]} {'desc' if descending else 'asc'} nulls last, item"
        tables = {
            "answer": "(select item, answer from selected {})",
            "kind": f"""(select item, kind::varchar as kind
                         from (from selected {{}}) left join {query.derived("kind")} using (response))""",
        }
        # Answers and kinds are tallied for the page's items alone, but for the one that decides the order.
        narrow = "" if limit is None else "where item in (select item from page)"
        joins = {
            name: f"left join {_commonest(name, table.format('' if name == sort else narrow))} using (item)"
            for name, table in tables.items()
        }
        return query.frame(f"""
            , page as materialized (
                select * from (select item, count(*) as responses, avg(value) as score from selected group by item)
                join items using (item) left join {query.derived("difficulty")} using (item) {joins.pop(sort, "")}
                order by {order} {_window(limit, offset)}
            )
            select item_id, subset, split, "group", question, choices, {KEY} as key, answer, kind, score,
                responses, coalesce(failing, 0) as failing, coalesce(models, 0) as models, difficulty,
                metadata::varchar as metadata
            from page {" ".join(joins.values())} order by {order}""")

    return compute() if limit is None else scope.cached(("items", sort, descending, limit, offset), compute)


def item_texts(scope: Scope) -> pl.DataFrame:
    return Query(scope).frame("""
        select item, item_id, subset, question, choices from items
        where item in (select item from selected) order by item""")


def item_ids(scope: Scope) -> pl.Series:
    return Query(scope).frame("select item_id from items order by item").to_series()


def item(scope: Scope, item_id: str) -> pl.DataFrame:
    query = Query(scope)
    return query.frame(f"""
        select subset, question, choices, keys, metadata::varchar as metadata
        from items where item_id = {query.bindings.value(item_id)}""")


def response_numbers(scope: Scope) -> pl.Series:
    return Query(scope).frame("select response from selected").to_series()


def failures(scope: Scope, limit: int | None) -> pl.DataFrame:
    """One row for each item that a run failed. Under repeats, the first failure speaks for the rest."""
    query = Query(scope)
    return query.frame(f"""
        , failed as (
            select run, item, count(*) as repeats, count(*) filter ({FAILED}) as failed,
                {query.reduced()} as score,
                arg_min({{'response': response, 'answer': answer, 'outcome': outcome}}, repeat)
                    filter ({FAILED}) as first
            from selected {"" if query.results.has_repeats else f"where {FAILED}"}
            group by run, metric, item having failed > 0
        )
        select item_id, model, label as run, subset, question, first.answer as answer,
            {_own_key(scope)} as key, kind::varchar as kind, first.outcome as outcome, score, failed, repeats,
            failing
        from failed as f join items using (item) join runs using (run)
        join {query.derived("difficulty")} using (item)
        left join {query.derived("kind")} as k on k.response = first.response
        left join {query.db}.variants as v on v.response = first.response
        order by failing desc, f.item, f.run {_window(limit, 0)}""")


def responses(scope: Scope) -> pl.DataFrame:
    """One row for each selected response, without its text."""
    query = Query(scope)
    found = query.frame(f"""
        select s.response as number, text_file, s.metric, item_id, model, runs.label as run, s.repeat, subset,
            split, "group", question, choices, coalesce({_own_keys(scope)}) as keys, choice_order,
            answer, value as score, s.label as score_label, outcome, null::varchar as kind, error, finish_reason,
            time, input_tokens, output_tokens, cost, latency, prompt_hash,
            items.metadata::varchar as item_metadata, r.metadata::varchar as metadata
        from selected as s join items using (item) join runs using (run)
        join {query.db}.responses as r on r.response = s.response and r.item = s.item and r.run = s.run
        left join {query.db}.variants as v on v.response = s.response
        order by s.run, s.item, s.repeat""")
    if not found["outcome"].is_in(["wrong", "errored"]).any():
        return found
    if (kinds := scope.derived["kind"](scope.whole())).is_empty():
        return found
    places = kinds["response"].search_sorted(found["number"]).clip(0, kinds.height - 1)
    is_failure = pl.lit(kinds["response"].gather(places)) == pl.col("number")
    return found.with_columns(kind=pl.when(is_failure).then(kinds["kind"].gather(places).cast(pl.String)))


def with_text(scope: Scope, rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of `responses` with their text, transcript, prompt and the scorer's explanation."""
    results = scope.snapshot.results
    files = rows["text_file"].drop_nulls().unique().to_list()
    bindings = Bindings()
    numbers = (rows if results.has_attached else rows.drop_nulls("text_file")).select("number")
    wanted = f"from {bindings.frame(numbers)}"
    if 0 < numbers.height <= 2000:
        # Literal numbers let DuckDB skip the blocks that hold none of them.
        wanted = ", ".join(map(str, numbers["number"]))
    for table, on in (("texts", ["number"]), ("explanations", ["number", "metric"])):
        sql = f"""select * rename (response as number) from {results.texts(table, files)}
                  where response in ({wanted})"""
        rows = rows.join(results.engine.frame(sql, bindings), on=on, how="left", maintain_order="left")
    return rows


def key_conflicts(scope: Scope) -> pl.DataFrame:
    """Items on which some run used another key than the item's."""
    query = Query(scope)
    return query.frame(f"""
        select distinct item_id from {query.db}.variants as v join items using (item)
        where v.keys is not null order by item_id""")


def _own_keys(scope: Scope) -> str:
    """A run that came with another key was scored by it, and is shown with it."""
    return "v.keys, items.keys" if scope.keys == "original" else "items.keys, v.keys"


def _own_key(scope: Scope) -> str:
    return f"array_to_string(coalesce({_own_keys(scope)}), ' | ')"


def _commonest(column: str, table: str) -> str:
    return f"""(
        select item, arg_min({column}, ({column} = '', -uses, {column})) as {column}
        from (select item, {column}, count(*) as uses from {table} where {column} is not null group by all)
        group by item
    )"""


def _window(limit: int | None, offset: int) -> str:
    if offset < 0 or (limit is not None and limit < 0):
        raise QueryError("A limit or an offset cannot be negative.")
    return f"{'' if limit is None else f'limit {int(limit)}'} offset {int(offset)}"
