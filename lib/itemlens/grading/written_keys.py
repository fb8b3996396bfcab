"""Keys as people write them: several in one cell, a choice by its wording, a number with a comma."""

import json
import re
from collections.abc import Sequence

from itemlens.errors import QueryError
from itemlens.grading.choices import as_letter, by_wording
from itemlens.grading.numbers import parse_number

BAR = " | "
INDEX = re.compile(r"([0-9]{1,9})(?:\.0)?")
_BETWEEN = re.compile(r"\s*(?:,?\s(?:and|or)\s|[|,;/&+])\s*", re.IGNORECASE)
_BETWEEN_NUMBERS = re.compile(r"\s*(?:,?\s(?:and|or)\s|[|;]|,\s)\s*", re.IGNORECASE)
_LABEL = re.compile(r"\(?[A-Za-z][).:]\s+(.+)", re.DOTALL)
_COMMA = re.compile(r"-?\d+,\d+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def split(
    text: str,
    choices: Sequence[str] | None,
    old: Sequence[str] | None,
    *,
    listed: Sequence[str] | None = None,
    decimal_comma: bool = False,
) -> list[str]:
    """The keys in a cell. The item tells one from several: "[0, 1]" is one key where the old key is an interval.

    `listed` is the cell read as a list, if it looks like one.
    """
    text, old = text.strip(), old or ()
    if choices and text in choices:
        return [text]
    is_quoted = text[1:].lstrip().startswith(("'", '"'))
    if listed is not None and (choices or is_quoted or not any(key.startswith(("[", "(")) for key in old)):
        return [key.strip() for key in listed if key.strip()]
    if choices:
        return _named_choices(text, choices)
    if old and all(parse_number(key) is not None for key in old):
        return _numbers(text, decimal_comma)
    return [
        key.strip() for key in ([text] if any("|" in key for key in old) else text.split(BAR)) if key.strip()
    ]


def choice(key: str, choices: Sequence[str]) -> str | None:
    """The letter that a key names. None if its letter and its wording name different choices, as in "B. Paris"."""
    name = as_letter(key, choices, base=None)
    labelled = None if key in choices else _LABEL.fullmatch(key)
    return None if labelled and by_wording(labelled[1], choices) not in (None, name) else name


def joined(keys: Sequence[str]) -> str:
    """A cell that `split` reads back as these keys, whatever the item."""
    is_plain = not any("|" in key or key.startswith("[") or _COMMA.fullmatch(key) for key in keys)
    is_one_text = len(keys) == 1 and not _BETWEEN_NUMBERS.search(keys[0])
    if is_plain and (is_one_text or all(key.isalpha() and key.isupper() for key in keys)):
        return BAR.join(keys)
    return json.dumps(list(keys), ensure_ascii=False)


def _named_choices(text: str, choices: Sequence[str]) -> list[str]:
    labelled = _LABEL.fullmatch(text)
    if BAR not in text and by_wording(labelled[1] if labelled else text, choices):
        return [text]
    for parts in (text.split(BAR), _BETWEEN.split(text)):
        if len(parts) > 1 and all(INDEX.fullmatch(part) or choice(part, choices) for part in parts):
            return parts
    return text.split(BAR) if text else []


def _numbers(text: str, decimal_comma: bool) -> list[str]:
    parts = _BETWEEN_NUMBERS.split(text) if text else []
    if not all(_COMMA.fullmatch(part) or parse_number(part) is not None for part in parts):
        return text.split(BAR)
    for part in filter(_COMMA.fullmatch, parts):
        if bool(_THOUSANDS.fullmatch(part)) == decimal_comma:
            raise QueryError(
                f"The comma in the key {part} can be read in two ways. Write decimals with a point, thousands "
                "without a mark, and several keys as 3 | 4."
            )
    return [part.replace(",", ".") if decimal_comma and _COMMA.fullmatch(part) else part for part in parts]
