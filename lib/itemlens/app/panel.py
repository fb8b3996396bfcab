"""A table or chart on a page, described by the public calls that make it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson
import plotly.graph_objects as go
import polars as pl
from plotly.io.json import to_json_plotly

from itemlens.benchmark import Benchmark
from itemlens.filters import Filter
from itemlens.lazy import cached_property
from itemlens.workspace import Workspace


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, first: Any) -> Any:
        return self.function(first, **self.arguments)


def call(function: Callable[..., Any], /, **arguments: Any) -> Call:
    return Call(function, {name: value for name, value in arguments.items() if value is not None})


def mark_of(spec: str) -> str:
    return hashlib.sha256(spec.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Panel:
    key: str
    subject: Benchmark | Workspace
    data: Call
    """A method of the subject that returns a frame."""
    chart: Call | None = None
    """A function from that frame to a figure."""
    rows: Mapping[str, Any] = field(default_factory=dict)
    """Keeps only the rows of the frame that hold these values."""
    opens: Filter | None = None
    """The responses behind it, where the subject's filter does not say."""
    sentence: str | None = None
    """What it shows, where `captions` does not say."""
    caveats: tuple[str, ...] = ()
    """A few words each, which go with it to a slide."""

    @cached_property
    def frame(self) -> pl.DataFrame:
        frame: pl.DataFrame = self.data(self.subject)
        return (
            frame.filter(pl.col(n).eq_missing(value) for n, value in self.rows.items())
            if self.rows
            else frame
        )

    @cached_property
    def figure(self) -> go.Figure | None:
        return self.chart(self.frame) if self.chart else None

    @cached_property
    def spec(self) -> str:
        """The figure as JSON. The browser adds the template of its own theme."""
        if self.figure is None:
            return ""
        spec = self.figure.to_plotly_json()
        spec["layout"].pop("template", None)
        try:
            return orjson.dumps(spec).decode()
        except TypeError:
            return str(to_json_plotly(spec))

    @cached_property
    def mark(self) -> str:
        """Changes when the figure does."""
        return mark_of(self.spec)

    @property
    def height(self) -> int:
        return int(self.figure.layout.height or 420) if self.figure else 0

    def prepared(self) -> "Panel":
        _ = self.frame, self.mark
        return self
