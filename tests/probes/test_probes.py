import re

import pytest

import itemlens
from itemlens import Probe
from itemlens.app.site import Site
from itemlens.probes.platinum import YEARS
from tests.app.test_pages import drawn
from tests.judges.endpoint import endpoint  # noqa: F401


def test_every_key_follows_from_its_question():
    for row in Probe.named("prime-quotient").items(200).to_dicts():
        size, total = map(int, re.findall(r"\d+", row["question"]))
        key = int(row["key"])
        assert size * key == total and all(key % n for n in range(2, key)) == (row["subset"] == "varied")
    for row in Probe.named("second-event").items(200).to_dicts():
        later = max(row["choices"], key=YEARS.get)
        assert (row["key"] == later) == ("happened second" in row["question"]) == (row["subset"] == "varied")


@pytest.mark.parametrize("name", ["prime-quotient", "second-event"])
def test_a_twin_shares_no_question_with_any_original(name):
    probe = Probe.named(name)
    assert probe.items(50).equals(probe.items(50)) and not probe.items(50).equals(probe.items(50, seed=1))
    assert not set(probe.items(200, seed=3)["question"]) & set(probe.items(200, twin=True)["question"])


def test_a_probe_that_runs_out_of_questions_says_so():
    with pytest.raises(itemlens.QueryError, match="distinct questions"):
        Probe("few", lambda rng, varied: (f"{rng.randint(1, 5)} {varied}", 1)).items(20)


def test_a_planted_weakness_is_measured(cli, ws, endpoint, tmp_path):  # noqa: F811
    own = "def words(rng, varied):\n    n = rng.randrange(10**6)\n    return f'Say {n}' + ' please' * varied, n\n"
    (tmp_path / "mine.py").write_text(own, encoding="utf-8")
    endpoint.answer = lambda model, prompt: (
        "-1" if model == "rude" and "please" in prompt else prompt.split()[1]
    )
    assert cli("probe", f"{tmp_path / 'mine.py'}:words", "-n", 20, "-o", tmp_path / "words.csv").code == 0
    cli("run", tmp_path / "words.csv", "--model", "rude", "--model", "kind", "--endpoint", endpoint.url)
    rude, kind = cli("effect", "--json").json
    assert (rude["effect"], rude["p_value"]) == pytest.approx((1, 2 / 2**20)) and rude["ci_low"] > 0.6
    assert kind["ci_low"] < kind["effect"] == 0 < kind["ci_high"]
    page = drawn(Site(ws), "page=patterns").html
    assert "matters for 1 of 2 runs: rude fails 100% with it and 0% without, on 20 pairs." in page
