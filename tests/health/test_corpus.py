import gzip
import json
from random import Random

import polars as pl
import pytest

import itemlens
from itemlens.health.ngrams import Index
from itemlens.readers import corpus
from tests.health.panels import table

LEAKED = "Élodie asks: which of the nine muses, according to Hesiod, was the eldest?"
CHINESE = "中国古代四大发明之中哪一项最早传入欧洲"
QUESTIONS = [
    LEAKED,
    "How many moons of Jupiter were known before the invention of photography?",
    "Why?",
    CHINESE,
]
TEXTS = [
    "nothing here",
    "Quiz. WHICH of the “nine” muses according\nto Hesiod was the eldest one",
    f"题目{CHINESE}。",
]


@pytest.fixture
def quiz(ws):
    ws.add(table([[1, 0, 0, 1], [1, 1, 0, 0]], question=QUESTIONS))
    return ws["quiz"]


@pytest.mark.parametrize("name", ["c.txt", "wide.txt", "c.jsonl", "c.jsonl.gz", "c.parquet", "c.json"])
def test_a_leak_is_found_in_any_format_despite_case_and_punctuation(quiz, tmp_path, name):
    path, lines = tmp_path / name, "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()
    if name.endswith("txt"):
        path.write_text("\n".join(TEXTS), encoding="utf-16" if "wide" in name else "utf-8")
    elif name.endswith("json"):
        path.write_text(json.dumps([{"text": text} for text in TEXTS], indent=1))
    elif name.endswith("parquet"):
        pl.DataFrame({"text": TEXTS}).write_parquet(path)
    else:
        path.write_bytes(gzip.compress(lines) if name.endswith("gz") else lines)
    found = quiz.scan_corpus(path).sort("item_id")
    assert found["status"].to_list() == ["found", "not found", "not checked", "found"]
    assert found["span"].drop_nulls().to_list() == [LEAKED.partition(": ")[2], CHINESE]
    assert found["source"][0].endswith(" 2")
    assert quiz.clean_scores().sort("run").select("score", "score_clean").rows() == [(0.5, 0), (0.5, 0.5)]


def test_a_match_may_span_two_pieces_but_not_two_records(quiz, tmp_path):
    halves = (LEAKED[:30], LEAKED[30:])
    (tmp_path / "c.jsonl").write_text("".join(json.dumps({"text": half}) + "\n" for half in halves))
    assert "found" not in quiz.scan_corpus(tmp_path / "c.jsonl")["status"]
    lines = corpus.PIECE_BYTES // 2 - 20
    (tmp_path / "c.txt").write_bytes(b"x\n" * lines + LEAKED.encode())
    assert quiz.scan_corpus(tmp_path / "c.txt").select("share", "source").row(0) == (
        1,
        f"c.txt, line {lines + 1:,}",
    )


@pytest.mark.parametrize("padding", ["", "plain words " * 500])
def test_an_accent_matches_however_it_is_encoded_and_whatever_surrounds_it(padding):
    index = Index([LEAKED])
    index.scan(f"{padding}{LEAKED.upper().replace('É', 'E' + chr(0x301))}".encode(), "text", "line", 1)
    assert index.matches()[0]["share"] == 1


def test_the_index_finds_what_sets_of_word_tuples_find():
    rng = Random(0)
    words = ["a", "be", "internationalisation", "internationalXsation"]
    questions, text = (
        [rng.choices(words, k=rng.randint(3, 20)) for _ in range(200)],
        rng.choices(words, k=5000),
    )
    index = Index([" ".join(question) for question in questions])
    index.scan(" ".join(text).encode(), "text", "line", 1)

    def grams(words):
        return {tuple(words[at : at + 8]) for at in range(len(words) - 7)}

    seen = grams(text)
    assert (
        set(index.matches()) == {n for n, question in enumerate(questions) if grams(question) & seen} != set()
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.bin", b"\0\1"),
        ("c.jsonl", b"{}\n{"),
        ("c.parquet", b"PAR1.."),
        ("c.json", b'[{"a": "b"}, {'),
        ("c.txt", b""),
        ("c.jsonl", b'{"tokens": [1, 2]}'),
    ],
)
def test_an_unreadable_corpus_is_refused_and_counts_as_no_check(quiz, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(itemlens.ReadError, match=name):
        quiz.scan_corpus(tmp_path / name)
    assert set(quiz.corpus_overlap()["status"]) == {"not checked"}
