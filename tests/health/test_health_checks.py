import numpy as np
import polars as pl
import pytest
from scipy import stats

import itemlens
from tests.health.panels import panel, table


@pytest.mark.parametrize(
    ("abilities", "conclusion"),
    [
        ([-1, 0, 1], "still separates models"),
        ([4.5] * 6, "retire it"),
        ([0] * 6, "not checked"),
        ([0], "not checked"),
    ],
)
def test_the_conclusion_follows_the_models(ws, cli, abilities, conclusion):
    ws.add(table(panel(abilities, seed=1)))
    health = cli("health", "--json").json
    assert health["conclusion"] == conclusion
    assert (health["saturation_index"] is None) == (len(abilities) < 5)
    assert health["headroom"] == pytest.approx(1 - ws["quiz"].scores()["score"].max())
    unknown = {row["check"] for row in health["checks"] if row["status"] == "not checked"}
    assert {"Keys", "Near-duplicates", "Corpus overlap", "Contamination"} <= unknown


def test_reruns_and_partial_runs_do_not_crowd_the_top_five(ws):
    scores = panel([-2, -1, 0, 1, 2])
    ws.add(table(scores))
    before = ws["quiz"].health().saturation_index
    ws.add(table(scores).filter(model="m4"), run="again")
    ws.add(table(np.ones((1, 30))).with_columns(model=pl.lit("partial")))
    assert (ws["quiz"].health().saturation_index, ws["quiz"].health().models) == (before, 5)


def test_flawed_keys_lower_the_ceiling_and_a_model_that_repeats_them_is_flagged(ws):
    scores = panel([2] * 8, 100)
    scores[:, :12] = np.arange(8)[:, None] == 3
    rows = table(scores, question=[f"Item {n}?" for n in range(100)], key=["yes"] * 100)
    ws.add(rows.with_columns(answer=pl.when(score=1).then(pl.lit("yes")).otherwise(pl.lit("no"))))
    for n in range(12):
        ws["quiz"].review(f"q{n}", "revised", key="no", reviewer="a")
    health = ws["quiz"].health()
    assert (health.ceiling, health.flagged) == (pytest.approx(0.88), ["m3"])
    row = ws["quiz"].contamination().row(0, named=True)
    most = stats.binom.ppf(0.975, 12, row["expected"])
    assert row["ci_low"] == pytest.approx(1 - most / 12)
    assert ws["quiz"].using(keys="reviewed").health().ceiling == 1


def test_near_duplicates_need_the_same_numbers_and_key(ws):
    story = "A farmer walks to the market every morning with {} baskets of apples and sells all of them. How many?"
    questions = [
        story.format(3),
        story.format(3).upper() + " Say!",
        story.format(4),
        story.format(3) + " Not",
    ]
    ws.add(table([[1, 0, 1, 0]], question=questions, key=["x", "x", "x", "y"]))
    assert ws["quiz"].near_duplicates().select("item_id", "duplicate_of").rows() == [("q1", "q0")]


def test_a_card_keeps_its_edits_and_its_twin_through_a_new_name(ws):
    ws.add(table(panel([0, 1, 2])), table(panel([0, 1, 2], seed=1), "twin"))
    ws["quiz"].edit_card(measures="Sums <b>", twin="twin", retired="Too easy")
    ws.rename("twin", "fresh")
    card = ws["quiz"].card()
    assert (card.status, card.fields["twin"], ws["quiz"].health().conclusion) == (
        "retired",
        "fresh",
        "retire it",
    )
    assert "Sums &lt;b>" in card.markdown()
    assert card.points["part"].value_counts().sort("part").rows() == [("property", 5), ("validity", 8)]
    for wrong in ({"cap": 50}, {"cutoff": "soon"}, {"twin": "quiz"}, {"colour": "red"}):
        with pytest.raises(itemlens.ItemlensError):
            ws["quiz"].edit_card(**wrong)


def checks_of(benchmark):
    return {row["check"]: row for row in benchmark.health_checks().to_dicts()}


def test_reruns_that_agree_do_not_shrink_the_noise(ws):
    scores = panel([-1, 0, 1])
    ws.add(table(scores))
    for item in (0, 1):
        scores[2, item] = 1 - scores[2, item]
        ws.add(table(scores).filter(model="m2"), run=f"again {item}")
    means = ws["quiz"].scores().group_by("model").agg(pl.col("score").max())["score"].to_numpy()
    expected = np.ptp(means) / np.sqrt((means * (1 - means)).mean() / 400)
    assert ws["quiz"].health().signal_to_noise == pytest.approx(expected)


def test_flawed_items_that_the_leaders_pass_do_not_retire_a_benchmark(ws, tmp_path):
    ws.add(table([np.arange(400) < 350 - m for m in range(5)]))
    (tmp_path / "verdicts.csv").write_text(
        "item_id,status\n" + "".join(f"q{n},rejected\n" for n in range(40))
    )
    ws["quiz"].import_verdicts(tmp_path / "verdicts.csv")
    health = ws["quiz"].health()
    assert (health.headroom, health.conclusion) == (pytest.approx(0.025), "needs cleaning")
    assert "includes 10.0 points from flawed items" in checks_of(ws["quiz"])["Headroom"]["finding"]


def test_a_metric_without_a_range_has_its_pairs_tested_and_no_headroom(ws):
    errors = np.random.default_rng(0).gamma(2, np.array([[0.1], [0.2], [0.4]]), (3, 200))
    ws.add(table(errors).rename({"score": "wer"}))
    health = ws["quiz"].health()
    assert (health.conclusion, health.headroom, health.pairs_separated) == ("still separates models", None, 1)
    assert health.top_gap == pytest.approx(errors[2].mean() - errors[0].mean())
    assert health.top_gap_p_value == pytest.approx(
        stats.ttest_rel(errors[0], errors[2]).pvalue, rel=1e-3, abs=0
    )


def test_a_graded_item_is_dead_only_if_its_scores_are_equal(ws):
    ws.add(table([[0.6, 0.7, 0.25], [0.8, 0.7, 0.25], [1, 0.7, 0]]))
    assert ws["quiz"].health().dead_items == 1


@pytest.mark.parametrize(
    ("scores", "words"),
    [(np.ones((1, 300)), "0.0 points of headroom"), (np.zeros((5, 300)), "the best scores only 0.0%")],
)
def test_the_sentence_says_when_a_benchmark_is_too_easy_or_too_hard(ws, scores, words):
    ws.add(table(scores))
    assert words in ws["quiz"].health().sentence


def test_a_subset_is_not_judged_in_the_benchmarks_name(ws):
    ws.add(table(np.hstack([panel([9] * 5), panel([0] * 5)]), subset=["easy"] * 400 + ["hard"] * 400))
    assert ws["quiz"].where(subset="easy").health().sentence.startswith("Retire this part of quiz")


def test_the_card_passes_no_property_on_half_of_its_checks(ws):
    ws.add(table(panel([-2, -1, 0, 1])))
    points = dict(ws["quiz"].card().points.select("point", "status").rows())
    assert (points["Reproducibility"], points["Usefulness"]) == ("fine", "partly checked")
    assert points["Contamination resistance"] == points["Diversity"] == "not checked"
