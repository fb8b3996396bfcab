"""Published leaderboards and field results."""

import numpy as np
import polars as pl
import pytest

import itemlens
from tests.health.panels import table


def test_the_track_record_pairs_results_with_the_scores_behind_the_decision(ws):
    ws.add(table([np.arange(50) < 10 + 5 * m for m in range(6)]))
    ws.record_decision("m5", date="2025-01-01")
    ws.remove("quiz")
    field = pl.DataFrame({"model": [f"m{m}" for m in range(6)], "result": [9, 8, 7, 6, 3, 5]})
    ws.add_field_results(field.head(4), higher_is_better=False)
    assert ws.track_record().select("conclusion", "spearman").row(0) == ("too few", None)
    ws.add_field_results(field, higher_is_better=False)
    row = ws.track_record().row(0, named=True)
    assert (row["n"], row["regret"], row["winner"]) == (6, 2, "m5")
    assert (row["spearman"], row["agreement"]) == pytest.approx((1 - 12 / 210, 14 / 15))


def test_pooled_records_are_compared_within_teams_and_merge_once(ws, tmp_path):
    other, file = itemlens.open(tmp_path / "other"), tmp_path / "record.json"
    ws.add_field_results(pl.DataFrame({"model": list("abc"), "result": [70, 80, 90], "quiz": [1, 2, 3]}))
    other.add_field_results(pl.DataFrame({"model": list("def"), "result": [1, 2, 3], "quiz": [4, 5, 6]}))
    other.export_track_record(file, team="north")
    for workspace in (ws, ws, other):
        workspace.add_field_results(file)
    assert (ws.records().height, other.records().height) == (6, 3)
    assert ws.track_record().select("n", "pairs", "agreement", "spearman").row(0) == (
        6,
        6,
        1,
        pytest.approx(1),
    )


@pytest.mark.parametrize(
    "rows", ["a,high,10", "a,140,10", "a,0.5,0", "a,0.5,10\na,0.6,10", "a,8.9,80", "a,85%,80\nb,0.9,80"]
)
def test_a_bad_leaderboard_is_refused_by_its_row(ws, cli, tmp_path, rows):
    (tmp_path / "board.csv").write_text(f"model,score,n\n{rows}\n")
    refused = cli("leaderboard", "add", tmp_path / "board.csv")
    assert (refused.code, ws.leaderboards().height) == (2, 0)
    assert "board.csv, row" in refused.err


@pytest.mark.parametrize(
    ("text", "benchmark"),
    [
        ("model;score;n\na;8,5%;1.000\nb;0,5 %;1.000\nAverage;4,5%;1.000", "sums"),
        ("Model,Score (%),n\na,8.5,1000\nb,0.5,1000", "sums"),
        ("model,benchmark,score,n\na,sums,0.085,1000\nb,SUMS,0.005,1000", None),
        ("model,benchmark,score,n\na,sums,0.085,1000\nb,sums,0.005,1000\na,words,0.9,10", "sums"),
        ("model,words,sums,n\na,0.9,0.085,1000\nb,0.8,0.005,1000", "sums"),
    ],
)
def test_a_leaderboard_is_read_as_people_save_it(ws, tmp_path, text, benchmark):
    (tmp_path / "board.csv").write_text(text)
    ws.add_leaderboards(tmp_path / "board.csv", benchmark=benchmark)
    assert ws.leaderboards().rows() == [("sums", "a", 0.085, 1000), ("sums", "b", 0.005, 1000)]


@pytest.mark.parametrize(
    "text",
    [
        "rank,model,date,result,n,cost,sums,words\n1,a,2025/1/13,9,50,2,1,4\n2,b,2025/1/13,7,40,1,2,3\n,Total,,16,90,3,3,7",
        "model,result,benchmark,score\na,9,sums,1\nb,7,sums,2\na,9,words,4\nb,7,words,3",
    ],
)
def test_only_benchmarks_are_ranked_and_only_models_are_counted(ws, tmp_path, text):
    (tmp_path / "field.csv").write_text(text)
    assert ws.add_field_results(tmp_path / "field.csv") == 2
    found = ws.track_record().select("benchmark", "n", "agreement", "regret").rows()
    assert sorted(found) == [("sums", 2, 0, 2), ("words", 2, 1, 0)]


@pytest.mark.parametrize(
    "text",
    [
        "model,result\na,85%\nb,0.9",
        "model,result,benchmark,score\na,9,sums,1\na,9,sums,2",
        "model,result,benchmark,score\na,9,sums,1\na,8,words,2",
    ],
)
def test_field_results_that_could_be_read_two_ways_are_refused(ws, tmp_path, text):
    (tmp_path / "field.csv").write_text(text)
    with pytest.raises(itemlens.ReadError, match="row 2"):
        ws.add_field_results(tmp_path / "field.csv")
    assert ws.records().is_empty()
