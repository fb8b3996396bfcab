"""Imports, queries and analyses as the data grows, each beside its baseline."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
import polars as pl

import itemlens
from benchmarks import synthetic
from itemlens import Benchmark

# Each of the first three has ten times the items of the one before.
SIZES = ((50, 2_000), (50, 20_000), (50, 200_000), (500, 20_000))
_ANALYSES: dict[str, Callable[[Benchmark], object]] = {
    "scores": Benchmark.scores,
    "gaps": Benchmark.gaps,
    "kinds": Benchmark.kinds,
    "clusters": Benchmark.cluster_shares,
    "patterns": Benchmark.patterns,
    "error similarity": Benchmark.error_similarity,
    "suspects": Benchmark.suspects,
    "compare": lambda benchmark: benchmark.compare("model-000", "model-001"),
    "health": Benchmark.health,
    "irt": Benchmark.irt,
}
_KEPT = "item in (select item from items where subset != $subset)"
# A question put to itemlens, and the same in SQL on its files. Each leaves out another subset, so none is cached.
_QUERIES: dict[str, tuple[Callable[[Benchmark], object], str]] = {
    "leaderboard": (
        Benchmark.scores,
        f"""select label, score, stderr, n, wrong, errored from (
                select run, avg(value) as score, stddev(value) / sqrt(count(value)) as stderr, count(value) as n,
                    count(*) filter (value < 0.5) as wrong, count(*) filter (errored) as errored
                from scores where metric = 0 and {_KEPT} group by run
            ) join runs using (run) order by score desc""",
    ),
    "failures by subset": (
        lambda benchmark: benchmark.where(outcome="wrong").count("subset"),
        f"""select subset, count(distinct item), count(*) from scores join items using (item)
            where metric = 0 and value < 0.5 and {_KEPT} group by subset""",
    ),
    "page of failures": (
        lambda benchmark: benchmark.where(outcome="wrong").items(sort="failing", descending=True, limit=25),
        f"""with failed as not materialized (from scores where metric = 0 and value < 0.5 and {_KEPT}),
                page as (select item, count(*) as n from failed group by item order by n desc, item limit 25)
            select item_id, question, n, mode(answer) from page join failed using (item) join items using (item)
            group by all order by n desc""",
    ),
}


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _queries(benchmark: Benchmark, folder: Path) -> dict[str, float]:
    stored = benchmark._store.catalog.file(benchmark._snapshot().entry.results_file)
    subsets, figures = [f"topic {n}" for n in range(9)], dict[str, float]()
    with duckdb.connect(shutil.copyfile(stored, folder / "plain.duckdb"), read_only=True) as plain:

        def by_hand(sql: str, subset: str) -> object:
            return plain.sql(sql, params={"subset": subset}).pl()

        for name, (ask, sql) in _QUERIES.items():
            ours = statistics.median(_seconds(ask, benchmark.where(subset__not=each)) for each in subsets)
            bare = statistics.median(_seconds(by_hand, sql, each) for each in subsets)
            figures |= {name: ours, "  by hand, " + name: bare, "  ratio, " + name: ours / bare}
    return figures


def _analyses(folder: Path, models: int, items: int) -> dict[str, float]:
    files = synthetic.files(folder / "logs", models, items)
    workspace = itemlens.open(folder / "workspace")
    figures = {"import": _seconds(workspace.add, files)}
    benchmark = workspace["synthetic"]
    figures |= {name: _seconds(analysis, benchmark) for name, analysis in _ANALYSES.items()}
    figures |= _queries(benchmark, folder)
    one = next(synthetic.frames(1, items)).with_columns(model=pl.lit("one more"))
    figures["add one run"] = _seconds(workspace.add, one)
    current = folder / "backup"
    workspace.backup(current)
    return figures | {"megabytes on disk": sum(f.stat().st_size for f in current.rglob("*.duckdb")) / 1e6}


def _measure(models: int, items: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as folder:
        _analyses(Path(small), 5, 200)  # only to load the libraries
        return _analyses(Path(folder), models, items)


def main(sizes: tuple[tuple[int, int], ...] = SIZES) -> None:
    for label, arguments in (
        ("python", ["-c", ""]),
        ("import itemlens", ["-c", "import itemlens"]),
        ("itemlens --help", ["-m", "itemlens", "--help"]),
    ):
        runs = (_seconds(subprocess.check_output, [sys.executable, *arguments]) for _ in range(5))
        print(f"{label:18} {statistics.median(runs):.2f} s", flush=True)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        columns = [fresh.submit(_measure, *size).result() for size in sizes]
    steps = [n for n in range(1, len(sizes)) if sizes[n] == (sizes[n - 1][0], 10 * sizes[n - 1][1])]
    heads = "".join(f"{f'{models} x {items:,}':>14}" for models, items in sizes)
    print(f"{'seconds, at models x items':32}{heads}   growth for ten times the items")
    for name in columns[0]:
        figures = "".join(f"{column[name]:14.3f}" for column in columns)
        growth = "".join(f"{columns[n][name] / columns[n - 1][name]:7.1f}" for n in steps)
        print(f"{name:32}{figures}{'' if name.startswith(' ') else growth}")
