"""The app in a real browser at a million responses: the first page against an empty one, and each redraw."""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks import synthetic
from tests.browser.harness import Server, Tabs, launch, write_notebook

_VISITS = 3
_READING_MS = 500
# Timed in the page, from the click to the frame in which all that is in sight is drawn, and then all the rest.
_TIMED = """async ([selector, typed]) => {
  const root = document.querySelector(".itemlens"), target = root.querySelector(selector);
  const start = performance.now();
  const until = async (...stages) => {
    do await new Promise(requestAnimationFrame); while (!stages.includes(root.dataset.drawn));
    return performance.now() - start;
  };
  if (typed) { target.value = typed; target.form.requestSubmit(); } else target.click();
  return [await until("sight", "all"), await until("all")];
}"""


def _first_page(tabs: Tabs, server: Server, ready: str) -> float:
    times = []
    for _ in range(_VISITS + 1):
        server.settle()
        page = tabs.open()
        start = time.perf_counter()
        page.goto(server.url(), wait_until="commit")
        page.wait_for_function(ready)
        times.append(time.perf_counter() - start)
        page.close()
    return statistics.median(times[1:])


def _redraws(page: Page) -> dict[str, list[list[float]]]:
    times: dict[str, list[list[float]]] = defaultdict(list)

    def timed(name: str, selector: str, typed: str = "") -> None:
        times[name].append(page.evaluate(_TIMED, [selector, typed]))

    def visit(name: str) -> None:
        timed(
            "first opening of a page" if name not in seen else "another page",
            f".il-side a[href*='page={name}']",
        )
        seen.add(name)

    seen: set[str] = set()
    words = synthetic.words()
    for turn in range(8):
        visit("failures")
        timed("next rows", "[data-key=']']")
        timed("sort", f".il-col-{('subset', 'key', 'answer', 'question')[turn % 4]} a")
        timed("open an item", "[data-row] a")
        for _ in range(3):
            timed("next item", "[data-key=j]")
        timed("text search", "[name=search]", words[turn * 37])
        timed("filter", ".il-clear")
        timed("filter", f"[data-toggle=subset][value='topic {turn}']")
        timed("filter", f"[data-toggle=model][value='model-{turn:03}']")
        timed("filter", f"[data-toggle=subset][value='topic {turn}']")
        visit("scores")
        timed("filter on Scores", f"[data-toggle=subset][value='topic {turn + 10}']")
        timed("a number to its items", f".il-figures tr:nth-child({turn + 1}) a")
    visit("review")
    for _ in range(8):
        timed("next item to review", "[data-key=j]")
    page.evaluate(_TIMED, ["itemlens-reviewer [name=name]", "benchmark"])
    for _ in range(8):
        page.wait_for_timeout(_READING_MS)
        timed("a verdict to the next item", "[data-key=v]")
    return times


def main(models: int = 50, items: int = 20_000, folder: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        workspace = synthetic.workspace(folder or Path(scratch, "workspace"), models, items).path
        tabs = Tabs(launch(playwright))
        # Voilà starts its widget front end only for a page that has a widget.
        empty = write_notebook(Path(scratch, "empty.ipynb"), "import ipywidgets; ipywidgets.Label('empty')")
        server = Server.on(workspace, empty)
        try:
            baseline = _first_page(tabs, server, "document.querySelector('.widget-label')")
        finally:
            server.stop()
        server = Server.on(workspace)
        try:
            first = _first_page(tabs, server, "document.querySelector('.itemlens[data-drawn] .main-svg')")
            print(f"{models * items:,} responses")
            print(f"first page {first:.2f} s, empty page {baseline:.2f} s: {first / baseline:.2f}x")
            page = tabs.open(server.url())
            page.wait_for_selector("[data-drawn=all]")
            server.settle(tabs=1)
            times = _redraws(page)
            memory = max(kernel.memory_info().rss for kernel in server.kernel_processes())
        finally:
            server.stop()
    apart = ("text search", "first opening of a page")
    times["every filter and click"] = [t for name, own in times.items() if name not in apart for t in own]
    print(f"{'milliseconds':26} {'n':>4} {'median':>7} {'p95':>6} {'p95, whole page':>16}")
    for name, own in times.items():
        median, (in_sight, whole) = np.median(own, axis=0)[0], np.percentile(own, 95, axis=0)
        print(f"{name:26} {len(own):4} {median:7.0f} {in_sight:6.0f} {whole:16.0f}")
    print(f"kernel memory {memory / 1e6:.0f} MB")
