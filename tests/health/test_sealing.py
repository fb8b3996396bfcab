import inspect

import numpy as np
import polars as pl
import pytest

import itemlens
from itemlens.app.pages import PAGES
from itemlens.app.site import Site
from itemlens.app.view import View
from tests.health.panels import table
from tests.tables import results

SCORES = [np.arange(40) < passed for passed in (10, 20, 30)]
TABS = ("checks", "scale", "contamination", "card", "across", "record")
OPEN = {"runs", "metrics", "fields", "card", "looks", "saved_filters", "using", "where", "seal", "edit_card"}


@pytest.fixture
def holdout(ws):
    ws.add(table(SCORES, question=[f"The secret number {n}?" for n in range(40)]), table(SCORES, "dev"))
    site = Site(ws)
    site.act(View.parse("page=overview&benchmark=quiz"), "pin", {"target": "leaderboard"})
    ws["quiz"].health()
    ws["quiz"].seal(2)
    return ws["quiz"]


def test_no_call_gives_away_items_or_scores(ws, holdout, tmp_path):
    refused = set()
    for name, method in inspect.getmembers(holdout, inspect.ismethod):
        needs = [p for p in inspect.signature(method).parameters.values() if p.default is p.empty]
        if name[0] != "_" and not needs and name not in OPEN:
            try:
                given = method()
            except itemlens.SealedError:
                refused.add(name)
            except itemlens.ItemlensError:
                pass
            else:
                assert given is None or not len(given), name
    assert {
        "scores",
        "failures",
        "items",
        "responses",
        "patterns",
        "suspects",
        "health",
        "corpus_overlap",
    } <= refused
    for call in (
        lambda: holdout.item("q1"),
        lambda: holdout.export(tmp_path / "out.csv"),
        lambda: holdout.where(item_id="q1").look("m0"),
        lambda: ws.merge("quiz", into="dev"),
        lambda: ws.sql("select * from items where benchmark = 'quiz'"),
    ):
        with pytest.raises(itemlens.SealedError):
            call()
    assert (
        set(ws.sql("select benchmark from responses")["benchmark"])
        == set(ws.scores()["benchmark"])
        == {"dev"}
    )
    assert not ws.findings()
    holdout.unseal("The study is over.")
    assert (holdout.items().height, len(ws.findings())) == (40, 1)


def test_records_from_before_the_seal_do_not_give_its_scores_away(ws, cli, tmp_path):
    ws.add(table(SCORES), table(SCORES, "dev"))
    ws.record_decision("m2")
    ws.add_field_results(pl.DataFrame({"model": ["m0", "m1"], "result": [1, 2]}))
    ws["quiz"].seal()
    ws.export_track_record(tmp_path / "record.json")
    assert ws.track_record()["benchmark"].to_list() == ["dev"]
    assert "quiz" not in (tmp_path / "record.json").read_text()
    assert "sealed holdout" in cli("report", tmp_path / "report.html", "-b", "quiz").err
    ws["quiz"].unseal("Done")
    assert ws.track_record().height == 2


def test_every_page_keeps_the_seal_and_none_breaks(ws, holdout):
    site = Site(ws)
    for query in (*(f"page={page}" for page in PAGES), *(f"page=health&tab={tab}" for tab in TABS)):
        for benchmark in ("quiz", "dev"):
            html = site.draw(View.parse(f"{query}&benchmark={benchmark}")).html
            assert "secret" not in html
            assert 'role="alert"' not in html, (query, benchmark, html.partition('role="alert"')[2][:2500])
    assert "sealed holdout" in site.draw(View.parse("page=failures&benchmark=quiz")).html


def test_each_new_look_spends_the_budget_which_outlasts_the_process(ws, holdout):
    seen = [holdout.look(model).select("score", "left").row(0) for model in ("m0", "m0", "m1")]
    assert seen == [(0.25, 1), (0.25, 1), (0.5, 0)]
    with pytest.raises(itemlens.SealedError, match="no looks left"):
        itemlens.open(ws.path)["quiz"].look("m2")
    assert holdout.looks()["event"].to_list() == ["sealed", "look", "look", "look"]


def test_thresholdout_spends_only_where_the_holdout_disagrees(ws, holdout, monkeypatch):
    ws.add(table([np.ones(40)], "overfit"))
    seeded = np.random.default_rng(0)
    monkeypatch.setattr(np.random, "default_rng", lambda *_: seeded)
    assert holdout.look("m0", against="dev").select("score", "spent").row(0) == (0.25, 0)
    score, spent = holdout.look("m0", against="overfit").select("score", "spent").row(0)
    assert (spent, score != 0.25, score) == (1, True, pytest.approx(0.25, abs=0.08))


def test_a_composite_leaves_a_sealed_benchmark_out(ws):
    for name, scores in (("one", [1, 0]), ("two", [1, 1]), ("held", [0, 0])):
        ws.add(results("a", scores, benchmark=name), results("b", [1, 0], benchmark=name))
    ws["held"].seal()
    assert dict(ws.composite().select("run", "score").rows()) == {"a": 0.75, "b": 0.5}
    assert "held" not in str(ws.agreement().rows())
