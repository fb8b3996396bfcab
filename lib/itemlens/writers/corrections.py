"""A review as tables for others: the corrections alone, or the whole benchmark in platinum-bench's columns."""

import re

import polars as pl

from itemlens.grading.written_keys import joined
from itemlens.schema import letter

AND = "; "
"""Stands between the names, defects and notes of several reviewers."""
_NUMBER = re.compile(r"-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?")
_ASK = {
    "multiple_choice": "the letter of the correct choice",
    "math": "a single number",
    "text": "a short answer",
}


def _with_reasons(items: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    def summed(name: str) -> pl.Expr:
        return pl.col(name).drop_nulls().unique(maintain_order=True).str.join(AND).replace("", None)

    reasons = verdicts.group_by("item").agg(summed("defect"), summed("note"), summed("reviewer"))
    return items.join(reasons, on="item", how="left", maintain_order="left")


def corrections(items: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """The revised and the rejected items, as a table of verdicts."""
    rows = _with_reasons(items, verdicts).filter(pl.col("review").is_in(["revised", "rejected"]))
    return rows.select(
        *("item_id", "upstream_id", "subset", "question", "choices"),
        pl.col("review").alias("status"),
        *(
            pl.Series(name, [keys and joined(keys) for keys in rows[column].to_list()], pl.String)
            for name, column in (("original_key", "keys"), ("key", "new_keys"))
        ),
        *("defect", "note", "reviewer"),
    )


def corrected_benchmark(items: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Every item. As in platinum-bench, rejected ones stay, with no target. The prompts are made from the question."""
    rows = _with_reasons(items, verdicts).with_columns(target=pl.coalesce("new_keys", "keys"))
    strategies, prompts = [], []
    for question, choices, keys in rows.select("question", "choices", "target").iter_rows():
        is_number = keys and all(map(_NUMBER.fullmatch, keys))
        strategies.append("multiple_choice" if choices else "math" if is_number else "text")
        options = (f"{letter(position)}) {choice}" for position, choice in enumerate(choices or ()))
        ending = f'End with a line "Answer: X", where X is {_ASK[strategies[-1]]}.'
        prompts.append(question and "\n".join([question, *options, "", ending]))
    prompt = pl.lit(pl.Series(prompts, dtype=pl.String))
    strategy, target = pl.lit(pl.Series(strategies, dtype=pl.String)), pl.col("target")
    # Platinum's parser drops the commas of an answer, and takes the target as it stands.
    bare = target.list.eval(pl.element().str.replace_all(",", ""))
    return rows.with_columns(target=pl.when(strategy == "math").then(bare).otherwise(target)).select(
        *("item_id", "upstream_id", "subset", "split", "question", "choices"),
        cleaning_status=pl.col("review").replace("stale", "unreviewed"),
        platinum_prompt=prompt + " Reason step by step before that line.",
        platinum_prompt_no_cot=prompt,
        platinum_target=pl.when(pl.col("review") != "rejected").then("target"),
        original_target="keys",
        platinum_parsing_strategy=strategy,
        defect="defect",
        note="note",
        reviewer="reviewer",
    )
