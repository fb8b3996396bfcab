"""The real server in a subprocess, and watched pages to visit it with. Tests and benchmarks share these."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import nbformat
import psutil
from playwright.sync_api import Browser, BrowserContext, Page

from tests.browser.chromium import launch

__all__ = ["Server", "Tabs", "launch", "wait_until", "write_notebook"]

# Only a fault waits this long; a busy machine can take a good part of it.
PATIENCE_SECONDS = 60

_ANNOUNCEMENT = "itemlens is at "
_REPORT_BLOCKED = "addEventListener('securitypolicyviolation', e => reportBlocked(e.blockedURI))"


def wait_until(condition: Callable[[], object], what: str) -> None:
    """Poll `condition`, and fail by naming `what` did not happen."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {PATIENCE_SECONDS} s in vain until {what}.")
        time.sleep(0.05)


def write_notebook(path: Path, *cells: str, **metadata: Any) -> Path:
    """A notebook of code cells. A cell that starts with "# " is Markdown."""
    v4: Any = nbformat.v4
    nodes = [v4.new_markdown_cell(c) if c.startswith("# ") else v4.new_code_cell(c) for c in cells]
    path.write_text(v4.writes(v4.new_notebook(cells=nodes, metadata=metadata)), encoding="utf-8")
    return path


class Server:
    """Python run with `arguments`, from the moment that it prints the address of itemlens."""

    def __init__(
        self,
        arguments: Sequence[str],
        env: Mapping[str, str] = {},
        cwd: Path | None = None,
        python: Path | None = None,
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "output.txt")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [python or sys.executable, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={**os.environ, **env},
                cwd=cwd,
            )
        try:
            wait_until(lambda: self._address() or self.process.poll() is not None, "the server started")
            if not self._address():
                raise RuntimeError(f"The server did not start:\n{self.output()}")
        except BaseException:
            self.stop()
            raise
        parts = urlsplit(self._address())
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.token = parts.query.removeprefix("token=")

    @classmethod
    def on(cls, workspace: Path, notebook: Path | None = None, env: Mapping[str, str] = {}) -> "Server":
        """`itemlens serve` on a workspace."""
        chosen = ["--notebook", str(notebook)] if notebook else []
        return cls(["-m", "itemlens", "serve", "-w", str(workspace), "--no-browser", *chosen], env)

    def url(self, query: str = "") -> str:
        """The address with its token, then `query`."""
        return f"{self._address()}&{query.lstrip('?')}" if query else self._address()

    def output(self) -> str:
        """All that the server and its kernels have printed."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def kernel_processes(self) -> list[Any]:
        """The live kernels, as psutil processes."""
        found = []
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    if any("itemlens.server.kernel" in part for part in child.cmdline()):
                        found.append(child)
        return found

    def kernels(self) -> int:
        """How many kernels are alive: at rest, one for each tab and one spare."""
        return len(self.kernel_processes())

    def settle(self, tabs: int = 0) -> None:
        """Wait until only the kernels of `tabs` tabs and the spare are left, and none is at work."""

        def at_rest() -> bool:
            processes = self.kernel_processes()
            if len(processes) != tabs + 1:
                return False
            try:
                before = sum(sum(p.cpu_times()[:2]) for p in processes)
                time.sleep(0.5)
                return bool(sum(sum(p.cpu_times()[:2]) for p in processes) - before < 0.015)
            except psutil.NoSuchProcess:
                return False

        wait_until(at_rest, f"only the spare and {tabs} more kernels were left")

    def stop(self, how: int = signal.SIGTERM) -> int:
        """End the server, if it still runs, and return its exit code."""
        if self.process.poll() is None:
            self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise

    def _address(self) -> str:
        lines = self.output().split("\n")[:-1]
        return next((s.removeprefix(_ANNOUNCEMENT).strip() for s in lines if s.startswith(_ANNOUNCEMENT)), "")


class Tabs:
    """Opens pages, and notes in `faults` each page error and each request to another origin."""

    def __init__(self, browser: Browser) -> None:
        self.faults: list[str] = []
        self._browser = browser
        self._contexts: dict[str, BrowserContext] = {}

    def open(self, url: str | None = None, **options: Any) -> Page:
        """A page at 1280x720. Pages with the same Playwright context `options` share cookies and cache."""
        key = repr(sorted(options.items()))
        if key not in self._contexts:
            context = self._browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options})
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            # What the page's policy blocks never becomes a request, but is a fault all the same.
            context.expose_function("reportBlocked", lambda uri: self.faults.append(f"blocked: {uri}"))
            context.add_init_script(_REPORT_BLOCKED)
            self._contexts[key] = context
        page = self._contexts[key].new_page()
        self._watch(page)
        if url:
            page.goto(url)
        return page

    def close(self) -> None:
        for context in self._contexts.values():
            for page in context.pages:
                page.close()
            context.close()

    def _watch(self, page: Page) -> None:
        visited: set[str] = set()

        def check(url: str, *, is_visit: bool = False) -> None:
            parts = urlsplit(url)
            if is_visit and parts.scheme == "file":
                visited.clear()
            elif is_visit and parts.hostname in ("127.0.0.1", "localhost", "evals.localhost"):
                visited.clear()
                visited.add(parts.netloc)
            elif parts.scheme not in ("blob", "data", "about") and parts.netloc not in visited:
                self.faults.append(f"outside request: {url}")

        page.on(
            "request", lambda r: check(r.url, is_visit=r.is_navigation_request() and not r.frame.parent_frame)
        )
        page.on("websocket", lambda socket: check(socket.url))
        page.on("pageerror", lambda error: self.faults.append(f"page error: {error.stack or error}"))
