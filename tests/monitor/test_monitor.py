from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.drift import delays, false_alarms
from itemlens.app.site import Site
from itemlens.app.view import View
from itemlens.stats.change import first_change, first_change_in_rounds
from tests.app.test_pages import drawn, links
from tests.monitor.traffic import START, traffic
from tests.tables import results


def test_steady_streams_rarely_alarm_and_a_late_drop_is_caught():
    assert false_alarms(100) <= 5
    assert np.mean(delays(100) <= 1500) >= 0.9


def test_the_evidence_equals_its_definition_by_numerical_integration():
    values = np.r_[np.ones(20), np.zeros(10)]
    grid = np.sin(np.linspace(0, np.pi / 2, 200_001)) ** 2  # Jeffreys' prior is uniform in this angle.

    def mixed(part):
        return np.mean(grid ** part.sum() * (1 - grid) ** (1 - part).sum())

    terms = [
        300 / ((300 + j) * (301 + j)) * mixed(values[:k]) * mixed(values[k:]) for j, k in enumerate((10, 20))
    ]
    change = first_change(values, 0.05)
    assert (change.start, change.seen) == (20, 30)
    assert change.log_evidence == pytest.approx(
        np.log(sum(terms) / ((2 / 3) ** 20 * (1 / 3) ** 10)), abs=1e-3
    )


def test_rounds_over_items_of_any_difficulty_keep_the_level():
    rng = np.random.default_rng(0)
    tables = ((rng.random((12, 60)) < rng.beta(0.5, 0.5, 60)).astype(float) for _ in range(200))
    assert np.mean([first_change_in_rounds(table, 0.2) is not None for table in tables]) <= 0.2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"drop": 0.2}, "model"),
        ({"hard": (0.2, 0.7)}, "inputs"),
        ({"drop": 0.25, "hard": (0.2, 0.6)}, "both"),
    ],
)
def test_an_alarm_names_its_cause_and_opens_its_responses(ws, change, cause):
    ws.add(traffic(**change).sample(fraction=1, shuffle=True, seed=0))
    [alarm] = ws["support"].alarms().filter(signal="score").to_dicts()
    assert ws["support"].alarms().filter(signal="kind").is_empty()
    assert alarm["cause"] == cause and abs(
        alarm["changed_at"] - START - timedelta(minutes=20_000)
    ) < timedelta(days=1)
    assert ws["support"].where(alarm["filter"]).count()["responses"].item() == round(
        alarm["n_after"] * (1 - alarm["after"])
    )
    site = Site(ws)
    for link in links(drawn(site, "page=monitor")):
        if "time__min" in link:
            drawn(site, link)


def test_a_table_sorted_by_score_within_each_day_raises_no_alarm(cli, ws):
    ws.add(traffic().with_columns(pl.col("time").dt.truncate("1d")).sort("time", "score"))
    assert cli("monitor", "--fail-on-alarm").code == 0
    assert ws["support"].timeline().filter(signal="score")["n"].sum() == 4000


@pytest.mark.parametrize("labelled", [True, False])
def test_a_small_daily_check_catches_a_drop_and_fails_the_job(cli, ws, labelled):
    rng = np.random.default_rng(0)
    chances = np.linspace(0.5, 1, 40)
    days = [
        results(
            "m",
            1.0 * (rng.random(40) < chances - 0.3 * (day >= 8)),
            time=START + timedelta(days=day),
            run=f"day {day}" if labelled else None,
        )
        for day in range(14)
    ]
    ws.add(pl.concat(days))
    failed = cli("monitor", "--fail-on-alarm", "--json")
    assert failed.code == 1 and [(row["cause"], row["changed_at"][:10]) for row in failed.json] == [
        ("model", "2025-03-09")
    ]
    assert cli("monitor", "--fail-on-alarm", "--since", "2025-04-01").code == 0
    drawn(Site(ws), "page=monitor")


def test_a_job_with_nothing_to_watch_does_not_pass_in_silence(cli, ws):
    ws.add(results("m", [1, 0]))
    assert cli("monitor", "--fail-on-alarm").code == 2


def test_refusals_are_counted_whatever_their_score_with_their_consistency(cli, ws):
    no, yes = "I can't help with that.", "Here you go."
    texts = ([no, no, no, yes], [no, yes, no, yes])
    ws.add(
        pl.concat(
            results("m", [1] * 4, response=own, repeat=n, group=list("aabb")) for n, own in enumerate(texts)
        )
    )
    [row] = cli("refusals", "--json").json
    assert (row["refusal_rate"], row["repeat_consistency"], row["paraphrase_consistency"]) == (
        5 / 8,
        0.75,
        0.5,
    )
    site = Site(ws)
    assert "refuses 62.5%" in drawn(site, "page=monitor").html
    opened = site.act(View.parse("page=monitor"), "refusals", {"run": "m", "which": "repeat"}).view
    assert opened.filter.values("item_id") == ("q1",)


@pytest.mark.parametrize(
    ("labels", "days"), [(("host b", "host a"), []), (("2025-03-09", "2025-03-02"), [9])]
)
def test_runs_make_a_series_only_by_their_dates(ws, labels, days):
    model = "m-2024-08-06"
    ws.add(
        pl.concat(results(model, [score] * 60, run=f"{model} {label}") for score, label in enumerate(labels))
    )
    alarms = ws["quiz"].alarms().filter(signal="score")
    assert [(row["changed_at"].day, row["after"]) for row in alarms.to_dicts()] == [(day, 0) for day in days]
    assert ws["quiz"].timeline().is_empty() == (not days)


def test_an_alarm_on_refusals_opens_just_those(ws):
    ws.add(traffic(1000, refusing=(0.02, 0.3)))
    [alarm] = ws["support"].alarms().filter(signal="refusals").to_dicts()
    opened = ws["support"].where(alarm["filter"]).count()["responses"].item()
    assert opened == round(alarm["n_after"] * alarm["after"])


def test_times_that_cannot_be_read_are_reported(ws):
    table = pl.DataFrame({"item_id": ["a", "b"], "model": "m", "score": [1, 0]})
    assert "03/01/2026" in str(
        ws.add(table.with_columns(timestamp=pl.lit("03/01/2026 14:30")), benchmark="x")
    )
    assert "as a time" not in str(ws.add(table.with_columns(time=pl.lit(1.5)), benchmark="seconds"))


def test_each_shift_in_the_mix_of_inputs_raises_one_alarm(ws):
    topics = np.random.default_rng(0).integers(0, 3, 900) + np.repeat([0, 2, 0], 300)
    ws.add(traffic(900).with_columns(subset=pl.Series([f"topic {n}" for n in topics])))
    changed = ws["support"].alarms().filter(signal="mix")["changed_at"].sort()
    assert [(time - START) / timedelta(minutes=10) for time in changed] == pytest.approx([300, 600], abs=30)
