import numpy as np
import pytest
from scipy import stats

from itemlens.health.leaderboards import published_gap
from itemlens.health.saturation import saturation_index
from itemlens.stats import irt
from itemlens.stats.concordance import concordance
from tests.health.panels import simulated, table


@pytest.mark.parametrize(("fit", "models", "spread"), [(irt.rasch, 60, 0), (irt.two_parameter, 300, 0.35)])
def test_irt_recovers_simulated_parameters_within_its_errors(fit, models, spread):
    rng = np.random.default_rng(1)
    ability, difficulty, slopes = (
        rng.normal(0, 1, models),
        rng.normal(0, 1.2, 600),
        rng.normal(0, spread, 600),
    )
    difficulty, slopes = difficulty - difficulty.mean(), np.exp(slopes - slopes.mean())
    scores = simulated(rng, ability, difficulty, slopes)
    scores[rng.random(scores.shape) < 0.1] = np.nan
    found = fit(scores)
    for estimate, error, truth in (
        (found.ability, found.ability_error, ability),
        (found.difficulty, found.difficulty_error, difficulty),
    ):
        assert np.corrcoef(estimate, truth)[0, 1] > 0.95
        assert 0.88 < (np.abs(estimate - truth) < 1.96 * error).mean() < 0.995
    assert (np.abs(found.discrimination - slopes) < 1.96 * found.discrimination_error).mean() > 0.88
    assert not spread or np.corrcoef(found.discrimination, slopes)[0, 1] > 0.8


def test_rasch_does_not_stretch_the_gaps_of_a_small_panel():
    rng = np.random.default_rng(2)
    found = irt.rasch(simulated(rng, [-1, 0, 1], rng.normal(0, 1.5, 8000)))
    assert found.ability[2] - found.ability[0] == pytest.approx(2, abs=0.15)


def test_no_ability_is_expected_to_pass_the_items_that_nobody_passed(ws):
    rng = np.random.default_rng(6)
    ws.add(
        table(np.hstack([simulated(rng, np.linspace(-2, 4, 8), rng.normal(0, 1, 160)), np.zeros((8, 40))]))
    )
    assert ws["quiz"].irt("information")["score"].max() == pytest.approx(0.8, abs=0.01)


def test_rank_agreement_equals_scipys():
    x, y = np.array([1, 2, 2, 4, 6, 5.0]), np.array([2, 1, 4, 4, 5, 9.0])
    found = concordance(x, y, np.zeros(6, int), np.arange(6))
    assert found.spearman == pytest.approx(stats.spearmanr(x, y).statistic)
    assert found.kendall == pytest.approx(stats.kendalltau(x, y).statistic)
    exact = stats.permutation_test(
        (x,),
        lambda x: abs(stats.spearmanr(x, y).statistic),
        permutation_type="pairings",
        alternative="greater",
    )
    assert found.p_value == pytest.approx(exact.pvalue)


def test_the_interval_of_a_published_gap_is_newcombes_example():
    gap = published_gap({"model": "a", "score": 48 / 80, "n": 80}, {"model": "b", "score": 56 / 70, "n": 70})
    assert (gap["ci_low"], gap["ci_high"]) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(
    ("score", "conclusion"), [(0.804, "within noise"), (0.83, "cannot tell"), (0.88, "real")]
)
def test_a_published_gap_is_noise_only_if_no_pairing_could_save_it(score, conclusion):
    entries = ({"model": "m", "score": each, "n": 500} for each in (0.8, score))
    assert published_gap(*entries)["conclusion"] == conclusion


def test_the_index_has_no_value_where_it_has_no_error():
    assert (saturation_index(1, 0, 100), saturation_index(1, 1, 100)) == (None, 1)


def test_split_half_reliability_is_near_cronbachs_alpha(ws):
    rng = np.random.default_rng(5)
    scores = simulated(rng, rng.normal(0, 0.5, 30), rng.normal(0, 1, 60))
    ws.add(table(scores))
    alpha = 60 / 59 * (1 - scores.var(axis=0).sum() / scores.sum(axis=1).var())
    assert ws["quiz"].health().reliability == pytest.approx(alpha, abs=0.03)
