import html
import json
import re

import polars as pl
import pytest

import itemlens
from itemlens.app.site import Site
from itemlens.app.view import View
from tests.audit.quiz import CHOICES, quiz
from tests.tables import by_run, results, saved

ANSWERS = {"a": "BBAAAC", "b": "ABCAAA"}


@pytest.fixture
def benchmark(ws):
    ws.add(quiz(ANSWERS))
    return ws["quiz"]


def standing(benchmark, item_id):
    return benchmark.suspects().filter(item_id=item_id)["review"].item()


def test_one_switch_rescores_the_api_and_sql_and_blames_each_failure(ws, benchmark):
    benchmark.review("q0", "revised", key="green", reviewer="one")
    for item_id, status in (("q1", "rejected"), ("q2", "verified"), ("q3", "unsure")):
        benchmark.review(item_id, status, reviewer="one")
    expected = {"original": (3 / 6, 4 / 6), "reviewed": (4 / 5, 3 / 5), "sound": (2 / 3, 2 / 3)}
    for keys, (a, b) in expected.items():
        assert by_run(benchmark.using(keys=keys)) == pytest.approx({"a": a, "b": b})
        assert ws.sql(
            "select avg(score) from responses where model = 'a'", keys=keys
        ).item() == pytest.approx(a)
    columns = ("run", "rank_before", "rank", "benchmark_fault", "own_fault", "unreviewed", "new_failures")
    assert benchmark.rescored().select(columns).rows() == [("a", 2, 1, 2, 0, 1, 0), ("b", 1, 2, 1, 1, 0, 1)]
    assert benchmark.where(fault="own").failures().select("item_id", "model").rows() == [("q2", "b")]
    assert benchmark.reliability().select("run", "errors", "n").rows() == [("a", 1, 5), ("b", 2, 5)]


def test_a_run_without_answers_is_not_guessed_at(ws):
    ws.add(quiz({"a": "BA"}), quiz({"bare": "BA"}, score=[0, 1]).drop("answer"))
    ws["quiz"].review("q0", "revised", key=["A", "B"], reviewer="one")
    rows = ws["quiz"].rescored().sort("run").select("n", "not_regraded", "benchmark_fault", "in_doubt").rows()
    assert rows == [(2, 0, 1, 0), (1, 1, 0, 1)]


def test_an_added_key_leaves_the_sources_judgment_of_the_old_one(ws):
    ws.add(results("a", [1, 0, 0], key="Paris", answer=["the French capital", "Lutetia", "Rome"]))
    for item_id in ("q0", "q1", "q2"):
        ws["quiz"].review(item_id, "revised", key=["Paris", "Lutetia"], reviewer="one")
    assert ws["quiz"].using(keys="reviewed").item_scores()["score"].to_list() == [1, 1, 0]


def test_a_dispute_keeps_the_key_until_it_is_settled_and_undo_steps_back(benchmark):
    benchmark.review("q0", "revised", key="B", reviewer="one")
    benchmark.review("q0", "revised", key="C", reviewer="two")
    assert standing(benchmark, "q0") == "disputed"
    assert by_run(benchmark.using(keys="reviewed")) == by_run(benchmark)
    benchmark.review("q0", "rejected", reviewer="two", settles=True)
    assert benchmark.where(review="rejected").count()["items"].item() == 1
    for expected in ("disputed", "revised"):
        benchmark.undo_review(reviewer="two")
        assert standing(benchmark, "q0") == expected
    assert benchmark.where(review="rejected").count()["items"].item() == 0
    assert benchmark.verdicts()["undone"].to_list() == [False, True, True]


def test_a_blind_reviewer_sees_nothing_of_the_others(benchmark):
    untouched = benchmark.review_queue(blind="two")
    benchmark.review("q1", "rejected", reviewer="one")
    assert benchmark.review_queue(blind="two").equals(untouched)
    assert not benchmark.review_queue().equals(untouched)


@pytest.mark.parametrize(
    ("change", "is_stale"),
    [
        ({"question": "Which colour is the ball?"}, True),
        ({"choices": json.dumps(["red", "blue", "green", "black"])}, True),
        ({"key": "D"}, True),
        ({"answer": "D"}, False),
    ],
)
def test_a_verdict_goes_stale_when_its_item_changes(ws, tmp_path, change, is_stale):
    table = quiz(ANSWERS)
    ws.add(saved(table, tmp_path / "in" / "quiz.csv"))
    ws["quiz"].review("q0", "revised", key="B", reviewer="one")
    first = pl.col("item_id") == "q0"
    table = table.with_columns(
        pl.when(first).then(pl.lit(v)).otherwise(n).alias(n) for n, v in change.items()
    )
    ws.add(saved(table, tmp_path / "in" / "quiz.csv"))
    assert ws["quiz"].verdicts()["stale"].to_list() == [is_stale]
    assert standing(ws["quiz"], "q0") == ("stale" if is_stale else "revised")
    assert (ws["quiz"].using(keys="reviewed").item("q0").keys == ("B",)) != is_stale


def test_a_new_models_miss_reopens_a_consensus_item(ws, benchmark):
    assert (
        standing(benchmark, "q3") == "consensus" and "q3" not in benchmark.review_queue("missed")["item_id"]
    )
    ws.add(quiz({"c": "AAABAA"}))
    assert benchmark.review_queue("missed").filter(item_id="q3")["open"].item()


def test_only_the_random_queue_gives_a_flaw_rate(ws):
    ws.add(quiz({"a": "AB" * 30}, subset=["x", "y", "y"] * 20))
    benchmark = ws["quiz"]
    order = benchmark.review_queue("sample")
    assert order.head(12)["subset"].to_list().count("x") == 4
    for item_id in order["item_id"][-5:]:
        benchmark.review(item_id, "rejected", reviewer="one")
    assert benchmark.flaw_rate()["rate"].item() is None
    for n, item_id in enumerate(order["item_id"][:12]):
        benchmark.review(item_id, "verified" if n % 4 else "rejected", reviewer="one", queue="sample")
    assert benchmark.flaw_rate().select("n", "rate", "found", "left").row(0) == pytest.approx(
        (12, 0.25, 8, 7)
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"status": "fine"},
        {"status": "revised"},
        {"status": "revised", "key": "A"},
        {"status": "revised", "key": "purple"},
        {"status": "verified", "key": "B"},
        {"status": "rejected", "defect": "ugly"},
        {"status": "rejected", "reviewer": " "},
        {"status": "rejected", "item_id": "q99"},
        {"status": "rejected", "queue": "random"},
    ],
)
def test_a_verdict_that_makes_no_sense_is_refused(benchmark, arguments):
    with pytest.raises(itemlens.ItemlensError):
        benchmark.review(**{"item_id": "q0", "reviewer": "one", **arguments})
    assert benchmark.verdicts().is_empty()


def test_a_read_only_workspace_refuses_every_change_in_the_kernel(ws, benchmark):
    site, view = Site(itemlens.open(ws.path, read_only=True)), View("review").set(grader="auto")
    site.act(view, "introduce", {"name": "one"})
    for action in ("verdict", "undo", "regrade", "undo_regrade", "sizes", "import_verdicts"):
        with pytest.raises(itemlens.WorkspaceError, match="read-only"):
            site.act(view, action, {"item": "q0", "status": "rejected"})


def test_every_link_of_a_review_under_way_can_be_drawn(ws):
    ws.add(quiz(ANSWERS, response="I would say (A), since 2 is less.", choices=json.dumps(CHOICES)))
    site = Site(ws)
    for name, status in (("one", "revised"), ("two", "rejected")):
        site.act(View("review"), "introduce", {"name": name})
        site.act(
            View("review"), "verdict", {"item": "q0", "status": status, "key-B": "B", "note": "<b>x</b>"}
        )
        site.act(View("review"), "verdict", {"item": "q1", "status": "revised", "key-B": "B"})
    site.act(View("review").set(grader="auto"), "regrade", {})
    tabs = (
        "queue",
        "flaws",
        "rescore",
        "reliability",
        "reviewers",
        "regrade&grader=boxed",
        "regrade&grader=regex",
        "files",
    )
    pages = [site.draw(View.parse(f"page=review&tab={tab}")).html for tab in tabs]
    links = {html.unescape(link) for page in pages for link in re.findall(r'href="(\?[^"]*)"', page)}
    wanted = (link for link in links if "page=review" in link or "fault" in link)
    for page in [*pages, *(site.draw(View.parse(link)).html for link in wanted)]:
        assert 'role="alert"' not in page, html.unescape(page.partition('role="alert"')[2][-1500:])
        assert "<b>x</b>" not in page


def test_reliability_across_benchmarks_averages_within_categories_first(ws, cli):
    answers = {
        "sums": {"a": "AB", "b": "AA"},
        "products": {"a": "BBBA", "b": "AAAA"},
        "logic": {"a": "AAAAB"},
    }
    for name, given in answers.items():
        ws.add(quiz(given, benchmark=name))
    ws["products"].review("q0", "rejected", reviewer="one")
    maths = {"sums": "maths", "products": "maths"}
    mean = ((1 / 2 + 2 / 3) / 2 + 1 / 5) / 2
    assert ws.reliability(categories=maths).select("run", "errors", "error_rate", "perfect").rows() == [
        ("a", 4, pytest.approx(mean), False),
        ("b", 0, None, False),
    ]
    flags = ("-b", "sums", "-b", "products", "--keys", "original", "--json")
    rows = cli("review", "reliability", *flags).json
    assert [(row["run"], row["error_rate"], row["perfect"]) for row in rows] == [
        ("b", 0, True),
        ("a", 5 / 8, False),
    ]
    with pytest.raises(itemlens.NotFoundError):
        ws.reliability(categories={"sum": "maths"})
    view = View.parse(
        "page=review&benchmark=sums&tab=reliability&in.sums=maths&in.products=maths&use.logic=yes"
    )
    assert f"<b>{mean:.2%}</b>" in Site(ws).draw(view).html


def test_a_skipped_item_waits_until_the_others_are_done_but_not_in_the_sample(ws):
    ws.add(quiz({"a": "BBBA", "b": "BCAA"}))

    def judged(queue):
        """The places in the queue of the items that come up, after the first is skipped."""
        site, view, found = Site(ws), View("review").set(queue=queue), []
        site.act(view, "introduce", {"name": queue, "blind": "1"})
        order = ws["quiz"].review_queue(queue, blind=queue)["item_id"].to_list()
        view = site.draw(view).view.set(item=order[1])
        while item := view.options.get("item"):
            found.append(order.index(item))
            following = re.search(r'name="following" value="(\w*)"', site.draw(view).html)[1]
            view = site.act(view, "verdict", {"item": item, "status": "unsure", "following": following}).view
        return found

    assert judged("suspicion") == [1, 2, 3, 0] and judged("sample") == [1, 0, 2, 3]


def test_a_blind_reviewer_is_shown_no_other_verdict(ws, benchmark):
    benchmark.review("q0", "rejected", reviewer="one", note="a giveaway")
    site = Site(ws)
    for blind in ("", "1"):
        site.act(View("review"), "introduce", {"name": "two", "blind": blind})
        for view in (View("review").set(item="q0"), View("review").set(tab="reviewers")):
            assert ("a giveaway" in site.draw(view).html) == (not blind)
