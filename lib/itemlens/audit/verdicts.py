"""What a verdict may say, and how far reviewers agree."""

from collections.abc import Sequence
from itertools import combinations

import polars as pl

from itemlens.errors import NotFoundError, QueryError
from itemlens.grading import parse_number, written_keys
from itemlens.schema import letter
from itemlens.stats.agreement import kappa

STATUSES = ("verified", "revised", "rejected", "unsure")
FLAWED = ("revised", "rejected")
OPEN = ("unreviewed", "consensus", "stale")
"""The standings of an item that has no verdict that counts."""
DEFECTS = (
    *("wrong key", "no correct option", "several correct", "unclear question", "unclear options"),
    *("contradictory", "ill-posed", "grader fault", "solution leaked", "weak tests"),
)

_AGREEMENT = pl.Schema(
    {
        **dict.fromkeys(("reviewer", "other"), pl.String()),
        **dict.fromkeys(("n", "agreed"), pl.Int64()),
        **dict.fromkeys(("kappa", "ci_low", "ci_high"), pl.Float64()),
    }
)


def new_keys(
    given: Sequence[str], choices: Sequence[str] | None, old: Sequence[str] | None
) -> tuple[str, ...]:
    """A revision's keys as they are stored: letters where the item has choices."""
    keys = []
    for key in filter(None, map(str.strip, given)):
        if choices and not (name := written_keys.choice(key, choices)):
            raise QueryError(
                f"{key!r} is not one of the item's choices. Give a letter from A to {letter(len(choices) - 1)}."
            )
        keys.append(name if choices and name else key)
    if not keys:
        raise QueryError("A revised item needs its new key. If no answer is right, reject the item.")
    if are_same_keys(keys, old):
        raise QueryError(f"{' or '.join(keys)} is the key already. Give another key, or verify the item.")
    return tuple(sorted(set(keys)) if choices else dict.fromkeys(keys))


def are_same_keys(keys: Sequence[str], others: Sequence[str] | None) -> bool:
    """Numbers count by their value."""
    one, other = (
        {key if (number := parse_number(key)) is None else number for key in each}
        for each in (keys, others or ())
    )
    return one == other


def defect_named(text: str) -> str | None:
    words = text.lower().replace("_", " ").replace("-", " ").split()
    return next((defect for defect in DEFECTS if defect.replace("-", " ").split() == words), None)


def check(status: str, defect: str | None, reviewer: str) -> None:
    if status not in STATUSES:
        raise NotFoundError.among("status", status, STATUSES)
    if defect is not None and defect not in DEFECTS:
        raise NotFoundError.among("defect", defect, DEFECTS)
    if not reviewer.strip():
        raise QueryError("A verdict needs the name of its reviewer.")


def agreement(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Cohen's kappa on the status, for every two reviewers who judged some of the same items."""
    shared = verdicts.filter(pl.len().over("item") > 1)
    own = shared.select("reviewer", "item", "status").partition_by("reviewer", as_dict=True)
    rows = []
    for first, second in combinations(sorted(own), 2):
        both = own[first].join(own[second], on="item")
        if both.height:
            a, b = both["status"], both["status_right"]
            rows.append((*first, *second, both.height, (a == b).sum(), *kappa(a.to_list(), b.to_list())))
    return pl.DataFrame(rows, schema=_AGREEMENT, orient="row").fill_nan(None)
