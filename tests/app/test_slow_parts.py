import threading

import polars as pl

from itemlens.app.panel import Panel, call
from itemlens.app.slow_parts import SlowParts


def test_a_part_that_never_ends_holds_up_no_other_and_none_is_worked_out_twice(ws):
    release, calls = threading.Event(), []

    def data(_, *, waits):
        calls.append(waits)
        assert not waits or release.wait(60)
        return pl.DataFrame({"waits": [waits]})

    def draw():
        slow.begin()
        panels = (Panel(str(waits), ws, call(data, waits=waits)) for waits in (True, False))
        return [slow.result("page", panel.key, panel.prepared) for panel in panels]

    slow = SlowParts()
    while (parts := draw())[1] is None:
        slow.wait()
    assert parts[0] is None and len(slow.missing) == 1
    release.set()
    slow.wait()
    assert [part.frame.item() for part in draw()] == [True, False]
    assert sorted(calls) == [False, True] and not slow.missing
