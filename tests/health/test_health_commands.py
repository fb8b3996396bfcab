import numpy as np
import polars as pl

from tests.health.panels import simulated, table


def test_each_command_answers_in_words(ws, cli, tmp_path):
    rng = np.random.default_rng(0)
    questions = [f"Question {n} asks for word {n} of list {n} in book {n}" for n in range(60)]
    ws.add(table(simulated(rng, np.linspace(-2, 2, 8), rng.normal(0, 1, 60)), question=questions))
    files = {
        "corpus.txt": questions[7],
        "board.csv": "model,score,n\na,80%,500\nb,90%,500\n",
        "field.csv": "model,result\n" + "".join(f"m{m},{m}\n" for m in range(8)),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for command, words in (
        (["health"], "still separates models"),
        (["irt", "items", "--method", "2pl"], "2pl"),
        (["short-form", tmp_path / "short.csv", "--size", 10], "pairs in order"),
        (["contamination"], "Not checked"),
        (["contamination", "--cap", 0.5], "not proof"),
        (["scan", tmp_path / "corpus.txt"], "1 of 60 items"),
        (["scan", "--remove", "corpus.txt"], "removed"),
        (["card", "--set", "measures=Lists"], "Lists"),
        (["leaderboard", "add", tmp_path / "board.csv"], "board"),
        (["leaderboard", "gap", "a", "b"], "10.0 points"),
        (["leaderboard", "remove"], "board"),
        (["record", "decision", "m7"], "recorded"),
        (["record", "add", tmp_path / "field.csv"], "8 records"),
        (["record", "show"], "predicts"),
        (["record", "list"], "field result"),
        (["holdout", "seal", "--budget", 2], "habit"),
        (["holdout", "look", "m7"], "1 look left"),
        (["health", "--all"], "sealed"),
        (["holdout", "unseal", "--reason", "Done"], "open"),
        (["holdout", "log"], "Done"),
    ):
        result = cli(*command)
        assert words in result.out, (command, result.err)
    assert pl.read_csv(tmp_path / "short.csv").height == 10
    cli("record", "remove", ws.records()["id"][0])
    assert (ws.records().height, ws.leaderboards().height) == (8, 0)
