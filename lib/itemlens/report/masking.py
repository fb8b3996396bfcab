"""Findings and texts with stand-ins for the names of models."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from itemlens.charts import style
from itemlens.finding import Finding
from itemlens.wording import short_names

_LABELS_OF_FIGURES = {
    "text",
    "ticktext",
    "name",
    "legendgroup",
    "customdata",
    "hovertemplate",
    "hovertext",
    "x",
    "y",
}
_FROM_THE_BENCHMARK = {"question", "choices", "keys", "key", "item_id", "subset"}


def hider(names: Mapping[str, str]) -> Callable[[str], str]:
    """A function that puts the stand-ins for `names` into a text."""
    spellings = {
        spelling: names[name]
        for name in sorted(names, key=len, reverse=True)
        for short in (name, short_names([name])[name])
        # Charts escape names, and shorten long ones.
        for spelling in (short, *(style.text(short, most) for most in (*range(16, 64), 200)))
    }
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "$^"
    pattern = re.compile(rf"(?<![\w-])(?:{either})(?![\w-])")
    return lambda text: pattern.sub(lambda found: spellings[found[0]], text)


def masked(finding: Finding, aliases: Mapping[str, str]) -> Finding:
    """`aliases` has the stand-in of each label and model that the workspace now holds."""
    names = {name: "A removed model" for run in finding.runs for name in (run["run"], run["model"])} | dict(
        aliases
    )
    in_text = hider(names)

    def hide(value: Any) -> Any:
        if isinstance(value, str):
            return in_text(value)
        if isinstance(value, dict):
            return {name: each if name in _FROM_THE_BENCHMARK else hide(each) for name, each in value.items()}
        return [hide(each) for each in value] if isinstance(value, list) else value

    def in_figure(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                name: (hide if name in _LABELS_OF_FIGURES else in_figure)(each)
                for name, each in value.items()
            }
        return [in_figure(each) for each in value] if isinstance(value, list) else value

    def in_link(query: str) -> str:
        return urlencode(
            [(name, hide(value)) for name, value in parse_qsl(query.lstrip("?"), keep_blank_values=True)]
        )

    texts = ("title", "sentence", "note", "speaker_notes", "caption", "credit", "method", "rows", "examples")
    return replace(
        finding,
        **{name: hide(getattr(finding, name)) for name in texts},
        view="?" + in_link(finding.view),
        items=in_link(finding.items),
        figure=in_figure(finding.figure),
        runs=[hide({**run, "files": []}) for run in finding.runs],
    )
