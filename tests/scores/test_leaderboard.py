import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from itemlens.stats import intervals
from itemlens.stats.multiple import holm
from itemlens.stats.paired import all_pairs
from tests.tables import results


@pytest.mark.parametrize(("right", "n"), [(0, 20), (20, 20), (7, 20), (1, 1), (433, 500)])
def test_pass_fail_scores_get_wilsons_interval(ws, right, n):
    ws.add(results("a", [1] * right + [0] * (n - right)))
    interval = ws["quiz"].scores().select("ci_low", "ci_high").row(0)
    assert interval == pytest.approx(proportion_confint(right, n, method="wilson"))


def test_items_and_not_responses_are_the_unit_under_repeats(ws):
    scores = [1] * 30 + [0] * 10
    ws.add(results("once", scores), pl.concat(results("often", scores, repeat=n) for n in range(8)))
    once, often = ws["quiz"].scores().select("n", "score", "stderr", "ci_low", "ci_high").rows()
    assert often == pytest.approx(once)
    assert once[2] == pytest.approx(stats.sem(scores))


def test_groups_widen_the_interval_as_clustered_errors_do(ws):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 8)
    scores = (rng.random(1200) < rng.beta(1, 1, 150)[groups]).astype(float)
    ws.add(results("a", scores, group=groups.astype(str)))
    row = ws["quiz"].scores().row(0, named=True)
    clustered = OLS(scores, np.ones(1200)).fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[0]
    assert (row["ci_high"] - row["ci_low"]) / 3.92 == pytest.approx(clustered, rel=0.04)


@pytest.mark.parametrize("n", [20, 200])
@pytest.mark.parametrize("shape", [(2, 2), (0.3, 3), (8, 0.5)])
def test_intervals_of_graded_scores_cover_the_true_mean(n, shape):
    samples = np.random.default_rng(0).beta(*shape, size=(4000, n))
    units = np.full(4000, float(n))
    low, high = intervals.bounded_mean(samples.mean(1), stats.sem(samples, 1), units, units)
    truth = shape[0] / sum(shape)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93


def test_paired_tests_and_holm_match_their_oracles():
    rng = np.random.default_rng(0)
    binary, graded = (rng.random((2, 80)) < [[0.7], [0.5]]).astype(float), rng.random((2, 80))
    table = stats.contingency.crosstab(*binary).count
    assert all_pairs(binary).p_value[0, 1] == pytest.approx(mcnemar(table, exact=True).pvalue)
    graded[0, :9] = np.nan
    assert all_pairs(graded).p_value[0, 1] == pytest.approx(stats.ttest_rel(*graded[:, 9:]).pvalue)
    p = rng.random(12) ** 4
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_errors_are_counted_apart_and_scored_both_ways(ws):
    ws.add(results("a", [1, 1, 0, None], error=[None, None, None, "timeout"]))
    row = ws["quiz"].scores().row(0, named=True)
    assert (row["right"], row["wrong"], row["errored"]) == (2, 1, 1)
    assert (row["score_without_errors"], row["score_with_errors_wrong"]) == pytest.approx((2 / 3, 1 / 2))


def test_the_conclusion_claims_a_lead_only_when_the_paired_test_does(ws):
    ws.add(results("a", [1] * 22 + [0] * 18), results("b", [1] * 20 + [0] * 20))
    assert ws["quiz"].conclusion() == "These 2 models cannot be told apart on 40 items."
    ws.add(results("c", [1] * 34 + [0] * 6))
    assert ws["quiz"].conclusion() == "c leads with 85.0% on 40 items, clearly ahead of a at 55.0%."


def test_mmlu_gives_the_published_counts(mmlu):
    assert mmlu.scores().select("run", "right", "n").row(0) == ("claude-3-5-sonnet-20240620", 4929, 5700)
    gap = mmlu.gaps().filter(run="claude-3-5-sonnet-20240620", other="claude-3-opus-20240229")
    assert gap["p_value"].item() == pytest.approx(2.855e-07, rel=1e-3)
    assert "falls behind on human_sexuality" in mmlu.highlights()[0].title


def test_each_highlight_leads_to_responses(starter):
    assert len(starter.highlights()) >= 3
    for highlight in starter.highlights():
        assert starter.where(highlight.filter).count()["responses"].item() > 0


@pytest.mark.parametrize(("right", "stands_out"), [(29, False), (24, False), (10, True)])
def test_a_subset_is_called_worst_only_beyond_chance(ws, right, stands_out):
    scores = [1] * 30 + [0] * 10 + [1] * right + [0] * (40 - right)
    ws.add(results("a", scores, subset=["easy"] * 40 + ["hard"] * 40))
    assert (stats.fisher_exact([[30, 10], [right, 40 - right]]).pvalue < 0.05) == stands_out
    assert ("Scores are worst on hard" in [each.title for each in ws["quiz"].highlights()]) == stands_out
