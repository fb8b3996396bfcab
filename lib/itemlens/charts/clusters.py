"""The map of failed items."""

import itertools
import textwrap

import plotly.graph_objects as go
import polars as pl

from itemlens.charts import style

_MOST_FOR_SVG = 4_000
_MOST_WITH_TEXT = 8_000
_MOST_DOTS = 30_000
_MOST_LABELS = 20
_LABEL_WIDTH, _LABEL_HEIGHT = 0.4, 0.17  # on the map, which runs from -1 to 1


def cluster_map(points: pl.DataFrame, *, field: str = "cluster") -> go.Figure:
    """Each failed item as a dot on its cluster's island, from `Benchmark.cluster_map`. A click filters by `field`."""
    if points.is_empty():
        return style.nothing("There are no failures to map.")
    tints = cluster_colours(points)
    note = []
    if points.height > _MOST_DOTS:
        text = f"A random {_MOST_DOTS:,} of {points.height:,}. A lasso takes only these; a click, the whole cluster."
        note = [{"text": text, "xref": "paper", "yref": "paper", "x": 0, "y": 0}]
        points = points.sample(_MOST_DOTS, seed=0)
    size = 9 if points.height < 300 else 6 if points.height < 3_000 else 4
    traces, labels = [], list[style.Spec]()
    for position, (name, tint) in enumerate(tints.items()):
        if (island := points.filter(cluster=name)).is_empty():
            continue
        # Past a few thousand, the questions would outweigh the page.
        hints = (
            [
                _wrapped(question or item_id)
                for item_id, question in island.select("item_id", "question").rows()
            ]
            if points.height <= _MOST_WITH_TEXT
            else [style.text(item_id) for item_id in island["item_id"]]
        )
        traces.append(
            {
                "type": "scatter" if points.height <= _MOST_FOR_SVG else "scattergl",
                "mode": "markers",
                "name": style.text(name),
                "x": island["x"].round(3).to_list(),
                "y": island["y"].round(3).to_list(),
                "marker": {"color": tint, "size": size, "opacity": 0.7},
                "customdata": [list(pair) for pair in zip(island["item_id"], hints, strict=True)],
                "hovertemplate": f"<b>{style.text(name)}</b><br>%{{customdata[1]}}<extra></extra>",
                "meta": {**style.opens("item", **{field: name}), "lasso": True},
            }
        )
        if position < _MOST_LABELS:
            short = "<br>".join(style.text(term, 22) for term in name.split(", ")[:2])
            x, y = island.select(pl.col("x", "y").median()).row(0)
            if all(
                abs(x - other["x"]) > _LABEL_WIDTH or abs(y - other["y"]) > _LABEL_HEIGHT for other in labels
            ):
                labels.append({"text": f"<b>{short}</b>", "x": x, "y": y})
    hidden = {"visible": False, "fixedrange": False}
    return style.figure(
        traces,
        xaxis=hidden,
        yaxis={**hidden, "scaleanchor": "x"},
        annotations=[{**label, "font": {"size": 12, "shadow": "auto"}} for label in (*labels, *note)],
        dragmode="lasso",
        showlegend=False,
        height=440,
    )


def cluster_colours(points: pl.DataFrame) -> dict[str, str]:
    """Each cluster's colour, largest first."""
    names = points.group_by("cluster").len().sort("len", "cluster", descending=[True, False])["cluster"]
    return dict(zip(names, itertools.cycle(style.PALETTE)))


def _wrapped(question: str) -> str:
    return "<br>".join(map(style.text, textwrap.wrap(question[:200], 56, max_lines=3, placeholder="…")))
