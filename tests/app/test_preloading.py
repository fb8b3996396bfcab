import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import itemlens

VISIT_EVERY_PAGE = """
import json, sys, threading, time

import itemlens
from itemlens.app.pages import PAGES

class Watcher:
    in_threads = []

    def find_spec(self, name, *_):
        if threading.current_thread() is not threading.main_thread():
            self.in_threads.append(name)

workspace = itemlens.sample(sys.argv[1])
sys.meta_path.insert(0, Watcher())
page = itemlens.pages.app(workspace)
at_the_start = list(sys.modules)
for request, name in enumerate(PAGES, 1):
    page._receive(page, {"type": "go", "query": f"page={name}", "request": request}, [])
    while (page._screen.get("request"), page._screen.get("complete")) != (request, True):
        time.sleep(0.02)
    assert "Something went wrong" not in page._screen["html"], page._screen["html"]
packages = [name for name in Watcher.in_threads if hasattr(sys.modules.get(name), "__path__")]
print(json.dumps({"at_the_start": at_the_start, "in_threads": packages}))
"""
# Each is imported by one request at a time, or by no page.
EXTRAS = ("distributed", "joblib", "kaleido", "openai")


@pytest.fixture(scope="module")
def imports(tmp_path_factory):
    command = [sys.executable, "-c", VISIT_EVERY_PAGE, tmp_path_factory.mktemp("preloading") / "sample"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_threads_that_draw_pages_import_no_package(imports):
    # These of plotly's import none of their own modules until asked.
    assert [name for name in imports["in_threads"] if not name.startswith("plotly.graph_objs.")] == []


def test_every_library_that_a_function_imports_is_there_before_the_first_page(imports):
    library = Path(itemlens.__file__).parent
    deferred = set()
    for path in library.rglob("*.py"):
        if path.relative_to(library).parts[0] not in ("cli", "server"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                for inner in ast.walk(node) if isinstance(node, ast.FunctionDef) else ():
                    if isinstance(inner, ast.Import):
                        deferred |= {alias.name for alias in inner.names}
                    elif isinstance(inner, ast.ImportFrom):
                        deferred.add(inner.module)
    assert "scipy.special" in deferred
    wanted = {name for name in deferred | {"pandas"} if not name.startswith(EXTRAS)}
    assert wanted - set(imports["at_the_start"]) == set()
