"""The chart of rows that several are: on each row a dot within its interval, and a figure beside it."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from itemlens.charts import style
from itemlens.charts.style import Spec


def bars(
    ends: Sequence[Sequence[float]], tints: Sequence[str] | str, width: float = 0.28, opacity: float = 0.4
) -> Spec:
    """An interval on each row."""
    return {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(ends))),
        "base": [low for low, _ in ends],
        "x": [high - low for low, high in ends],
        "width": width,
        "marker": {"color": tints, "opacity": opacity, "cornerradius": 4},
        "hoverinfo": "skip",
    }


def dots(values: Sequence[float], told: Sequence[tuple[str, str]], opens: Spec | None, **marker: Any) -> Spec:
    """A dot on each row. `told` holds, for each, the value that a click `opens` and the text of its hover."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": list(values),
        "y": list(range(len(values))),
        "marker": {"size": 12, **marker},
        "cliponaxis": False,
        "customdata": [list(both) for both in told],
        "hovertemplate": "%{customdata[1]}<extra></extra>",
        "meta": opens,
    }


def rows(
    traces: Sequence[Spec],
    names: Sequence[str],
    beside: Sequence[str],
    notes: Sequence[Spec] = (),
    **layout: Any,
) -> go.Figure:
    """Each row has its name on the left, and on the right a label with one part in bold."""
    place = {"x": 1, "xref": "paper", "xanchor": "left", "xshift": 10}
    room = 20 + 7 * max(len(label) - len("<b></b>") for label in beside) if beside else 12
    defaults = {
        "yaxis": style.rows_axis(names),
        "annotations": [*notes, *({"text": label, "y": row, **place} for row, label in enumerate(beside))],
        "margin": {"r": room, **({"t": 24} if notes else {})},
        "height": 66 + len(names) * (36 if len(names) <= 8 else 26),
        "hovermode": "y",
        "showlegend": False,
    }
    return style.figure(traces, **{**defaults, **layout})
