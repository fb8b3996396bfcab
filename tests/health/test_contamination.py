import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit

import itemlens
from itemlens.stats.excess import Side, excess
from itemlens.stats.multiple import holm
from tests.health.panels import panel, simulated, table

ITEMS = 300


def flags(rng, models, *, leak=0.0, harder=0.0, guess=0.0, slope=1.0, taste=0.0, strength=0.0, spread=1.0):
    """The suspect items are mostly of one subset and the fresh of another; models differ there by `strength`."""
    ability, strengths = rng.normal(0, spread, (models, 1)), rng.normal(0, strength, (models, 2))
    sides = []
    for number, (share, shift, steep) in enumerate([(0.8, harder, slope), (0.2, 0, 1)]):
        subsets = (rng.random(ITEMS) < (share if strength else 0)).astype(int)
        lead = ability + strengths[:, subsets] - rng.normal(shift, 1.3, ITEMS)
        lead += rng.normal(0, taste * number, (models, 1))
        scores = rng.random(lead.shape) < guess + (1 - guess) * expit(steep * lead)
        scores[0] |= rng.random(ITEMS) < leak * (1 - number)
        sides.append(Side(scores * 1.0, np.arange(ITEMS), subsets, np.arange(ITEMS) + number * ITEMS))
    return holm(excess(*sides).p_value) < 0.05


@pytest.mark.parametrize(
    ("rounds", "panels"),
    [
        (100, {"harder": -0.7, "taste": 0.2}),
        (30, {"harder": 1.5, "guess": 0.25, "spread": 2}),
        (30, {"slope": 0.5, "spread": 1.5}),
        (30, {"strength": 0.8}),
    ],
)
def test_at_most_five_percent_of_clean_panels_get_a_flag(rounds, panels):
    rng = np.random.default_rng(3)
    flagged = sum(flags(rng, models, **panels).any() for models in (3, 4, 6, 10, 20) * rounds)
    assert flagged <= stats.binom.ppf(0.975, 5 * rounds, 0.05)


def test_a_model_that_saw_half_of_the_items_is_mostly_flagged():
    rng = np.random.default_rng(4)
    assert sum(flags(rng, 8, leak=0.5, harder=-0.7, taste=0.2)[0] for _ in range(60)) > 35


def test_a_strength_in_the_subset_that_is_older_is_no_leak(ws):
    rng, is_maths = np.random.default_rng(0), np.arange(1200) % 600 < np.repeat([500, 100], 600)
    scores = simulated(rng, [0] * 6, rng.normal(0, 1, 1200))
    scores[0] = rng.random(1200) < np.where(is_maths, 0.9, 0.3)
    dates = ["2023/5/1"] * 600 + ["2024-02-03T10:00:00Z"] * 600
    ws.add(table(scores, date=dates, subset=np.where(is_maths, "maths", "law").tolist()))
    ws.add(table(scores, "bare", date=dates))
    assert ws["bare"].contamination(cutoff="2024").filter("flagged")["run"].to_list() == ["m0"]
    assert not ws["quiz"].contamination(cutoff="2024")["flagged"].any()


def test_sides_of_different_subsets_are_compared_whole_and_say_so(ws):
    ws.add(table(panel([0] * 4, 60), date=["2023"] * 30 + ["2024"] * 30, subset=["a"] * 30 + ["b"] * 30))
    row = ws["quiz"].contamination().row(0, named=True)
    assert (row["within_subsets"], "a strength in one" in row["sentence"]) == (False, True)


def test_rephrased_items_are_paired_by_their_ids_and_unrelated_ones_gain_nothing(ws):
    scores = panel([0] * 6, 150)
    twin = np.where(np.random.default_rng(1).random(scores.shape) < 0.1, 1 - scores, scores)
    ws.add(table(scores), table(twin, "paired"), table(twin[:, ::-1], "unrelated"))
    ws.add(table(twin, "renamed").with_columns(item_id="new " + pl.col("item_id")))
    paired, unrelated, renamed = (
        ws["quiz"].contamination(twin=name).select((pl.col("ci_high") - pl.col("ci_low")).mean()).item()
        for name in ("paired", "unrelated", "renamed")
    )
    assert paired < 0.85 * renamed
    assert unrelated == pytest.approx(renamed, rel=0.05)


@pytest.mark.parametrize(("items", "status"), [(40, "not checked"), (3000, "fine")])
def test_no_flag_is_a_pass_only_where_a_leak_would_have_shown(ws, items, status):
    ws.add(table(panel([0] * 8, items)), table(panel([0] * 8, items, seed=1), "twin"))
    ws["quiz"].edit_card(twin="twin")
    row = ws["quiz"].health_checks().filter(check="Contamination").row(0, named=True)
    assert (row["status"], row["figure"]) == (status, "0 flagged")


def test_a_test_that_was_asked_for_is_made_or_refused(ws):
    scores = panel([0] * 4, 60)
    ws.add(table(scores, date=["01/02/2024", "01/02/2023"] * 30).with_columns(f1=pl.col("score") / 2))
    ws.add(table(scores, "twin"), table(scores[:2], "two models"))
    graded = ws["quiz"].using(metric="f1")
    graded.edit_card(twin="twin")
    assert (ws["quiz"].contamination().height, graded.contamination().height) == (4, 0)
    for benchmark, asked, words in (
        (graded, {"twin": "twin"}, "no metric f1"),
        (ws["quiz"], {"twin": "two models"}, "3 models"),
        (ws["quiz"], {"cutoff": "2024"}, "written as 2024-06-20"),
    ):
        with pytest.raises(itemlens.QueryError, match=words):
            benchmark.contamination(**asked)


def test_min_k_finds_the_model_to_which_the_prompts_are_familiar(ws):
    rng = np.random.default_rng(0)
    for name in ("quiz", "twin"):
        rows = table(panel([0] * 5, 60), name)
        scales = [1 if (model, name) == ("m2", "quiz") else 3 for model in rows["model"]]
        logged = [json.dumps([None, *-rng.exponential(scale, 10)]) for scale in scales]
        ws.add(rows.with_columns(prompt_logprobs=pl.Series(logged)))
        if name == "quiz":
            expected = np.mean(sorted(json.loads(logged[0])[1:])[:2])
    assert ws["quiz"].min_k().filter(run="m0", item_id="q0")["min_k"].item() == pytest.approx(expected)
    assert ws["quiz"].contamination(twin="twin").filter("flagged").select("test", "run").rows() == [
        ("min-k", "m2")
    ]


def test_the_cap_test_is_the_exact_binomial(ws):
    ws.add(table([np.arange(1319) < passed for passed in (624, 760)]))
    found = ws["quiz"].contamination(cap=0.5).sort("run")
    assert found["p_value"][0] == pytest.approx(0.976, abs=1e-3)
    assert found["flagged"].to_list() == [False, True]
