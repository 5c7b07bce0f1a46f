"""Which stretches `--partial` chooses. The model's doubts are written into the text, so each case is plain to see."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INLINE, write_pool

import rayal
from rayal.execution.runner import inline
from rayal.pipeline.plan import Exclusions
from rayal.pipeline.selection import select
from rayal.pool.pool import open_pool
from rayal.pool.survey import Survey
from rayal.selection.pieces import END, LONGEST_PIECE, LONGEST_STRETCH, ROW, START, addresses, pieces_of, stretches_of
from rayal.settings.selection import Selecting
from rayal.text.fingerprints import Fingerprints
from rayal.text.packed import Packed

BOTH = pytest.mark.parametrize("strategy", ["margin", "coverage"])


@dataclass(frozen=True)
class Scripted:
    """Is sure of a break beside a space, in doubt after anything but a small letter, and else sure of no break."""

    kind: str = "perceptron"

    def logits(self, texts):
        codes = texts.codes
        logits = np.where((codes >= ord("a")) & (codes <= ord("z")), -12, -0.5)
        logits[(codes == 32) | (np.roll(codes, -1) == 32)] = 12
        return np.where(texts.decisions(), logits, -np.inf).astype(np.float32)

    def arrays(self):
        return {}


def words(count, seed=0):
    draw = random.Random(seed)
    return " ".join("".join(draw.sample("abcdefghijklmnopqrstuvwxyz", 5)) for _ in range(count))


@pytest.fixture
def choose(scorer, tmp_path):
    """Gives each chosen stretch as its row's text, its start and its end."""

    def chosen(texts, model=Scripted(), exclusions=None, **settings):
        survey = Survey(open_pool(str(write_pool(tmp_path / "pool.parquet", texts))), inline())
        settings = Selecting(**{"partial": True, "junk_filter": False, "min_length": "off"} | settings)
        excluded = Exclusions.of(settings, **exclusions or {})
        batch = select(survey, replace(scorer, model=model), excluded, settings, inline())
        rows = zip(batch.table["text"].to_pylist(), batch.stretches, strict=True)
        return [(text, start, end) for text, (start, end) in rows]

    return chosen


def shown(chosen):
    return [text[start:end] for text, start, end in chosen]


@BOTH
def test_a_stretch_is_the_doubtful_word_and_one_word_on_each_side(choose, strategy):
    assert shown(choose(["one two thRee four five"], n=1, strategy=strategy)) == ["two thRee four"]


@BOTH
def test_the_longest_row_gives_several_stretches(choose, strategy):
    post = " ".join(f"{words(9, seed)} {word}" for seed, word in enumerate(["aBc", "dEf", "gHi"])) + " end"
    chosen = choose([post, *(words(3, seed) for seed in range(10, 400))], n=3, strategy=strategy)
    assert sorted(part.split()[1] for part in shown(chosen)) == ["aBc", "dEf", "gHi"]


@BOTH
def test_stretches_never_touch_within_a_batch_or_across_batches(choose, scorer, gold, strategy):
    posts = ["".join(list(gold)[at : at + 8]) for at in range(0, 40, 8)]
    bought = {}
    for _ in range(3):
        exclusions = {"stretches": bought, "taken": list(bought), "labelled": Fingerprints.of(list(bought))}
        chosen = choose(posts, scorer.model, exclusions, n=15, strategy=strategy)
        assert len(chosen) == 15
        for text, *stretch in chosen:
            bought.setdefault(text, []).append(tuple(stretch))
    pairs = [pair for stretches in bought.values() for pair in combinations(sorted(stretches), 2)]
    assert all(first[1] < second[0] for first, second in pairs)


def test_a_stretch_is_not_bought_from_another_rows_copy_of_it(choose):
    rows = [
        f"{words(4, seed)} left {word} right {words(4, seed + 9)}" for seed, word in enumerate(["aBc", "ABC", "aBc"])
    ]
    assert sum(part.lower() == "left abc right" for part in shown(choose(rows, n=20))) == 1
    later = choose(rows, exclusions={"stretches": {rows[0]: [(24, 38)]}}, n=20)
    assert "left abc right" not in map(str.lower, shown(later))


def test_a_bought_row_typed_another_way_is_left_alone(choose):
    row = "one two thRee four five"
    assert choose([f"  {row}"], n=5)
    assert not choose([f"  {row}"], exclusions={"stretches": {row: [(0, 13)]}}, n=5)


def test_a_row_with_a_bought_stretch_is_not_bought_whole():
    assert Fingerprints.of(["ab cd"]).ids[0] in Exclusions.of(Selecting(), stretches={"ab cd": [(0, 2)]}).known.ids


def test_a_near_copy_of_a_held_out_text_gives_no_stretch(choose):
    held_out = f"{words(8)} aBc {words(8, 1)}"
    chosen = choose([f"{held_out} more", words(9, 2)], exclusions={"held_out": [held_out]}, n=5)
    assert {text for text, _, _ in chosen} == {words(9, 2)}


def test_punctuation_and_digits_alone_are_not_bought(choose):
    chosen = choose(["---- ?!?! 12:30 (*)", "before -=-=- after", "one thRee four"], n=9)
    assert shown(chosen)[0] == "one thRee four"
    assert all(any(map(str.isalpha, part)) for part in shown(chosen))


def test_junk_inside_an_ordinary_row_is_not_bought(choose, scorer, gold):
    texts = list(gold)[:60]
    junk = ["https://example.org/Qz7Kx", "ทดสอบ".encode().decode("cp874", "ignore") * 2]
    rows = [f"{''.join(texts[at : at + 3])} {junk[at // 3]} {texts[at + 30]}" for at in (0, 3)] + texts[40:]

    def asked(**settings):
        return "\n".join(shown(choose(rows, scorer.model, n=30, **settings)))

    assert any(mark in asked() for mark in ("Qz7", "example", "เธเธ", "เธญเธ"))
    assert not any(mark in asked(junk_filter=True) for mark in ("Qz7", "example", "เธเธ", "เธญเธ"))


def test_a_stretch_is_bounded_where_the_model_is_sure_of_nothing(choose):
    chosen = choose([words(100).replace(" ", "").upper()], n=3)
    assert len(chosen) == 3
    assert max(map(len, shown(chosen))) <= LONGEST_STRETCH


@pytest.mark.parametrize("partial", [False, True])
def test_coverage_buys_a_common_word_once_and_goes_on_to_rarer_ones(choose, scorer, tmp_path, partial):
    """The common word is in more rows than the shortlist holds, and in a new context each time."""
    rare = [f"{words(2, seed)} {words(1, -seed).title()} {words(2, 9000 + seed)}" for seed in range(1, 30)]
    common = [f"{words(2, seed)} COvID {words(2, 9000 + seed)}" for seed in range(100, 2100)]
    survey = Survey(open_pool(str(write_pool(tmp_path / "pool.parquet", rare + common))), inline())
    settings = Selecting(strategy="coverage", partial=partial, junk_filter=False, n=20)
    batch = select(survey, replace(scorer, model=Scripted()), Exclusions.of(settings), settings, inline())
    assert 1 <= sum("COvID" in text for text in batch.table["text"].to_pylist()) <= 3


def test_a_size_in_code_points_counts_the_stretches_alone(choose):
    assert 170 < sum(map(len, shown(choose([words(200).title()], n=100, code_points=200)))) <= 200


@BOTH
def test_quotas_count_stretches_and_the_sharding_changes_nothing(corpus, scorer, tmp_path, strategy):
    batches = []
    for step, group, shard_mib in (1, None, 100), (-1, 70, 0.02):
        domains, texts = zip(*((domain, sentence.text) for domain, sentence in corpus.pool[::step]), strict=True)
        pool = write_pool(tmp_path / f"{step}.parquet", texts, group, domain=domains)
        settings = {"strategy": strategy, "partial": True, "n": 20, "quota": "news=1,chat=3", "shard_mib": shard_mib}
        batches.append(rayal.select(pool, scorer=scorer, compute=INLINE, **settings).table.to_pylist())
    assert batches[0] == batches[1]
    assert Counter(row["domain"] for row in batches[0]) == {"news": 5, "chat": 15}


@given(st.lists(st.text("ab1 -", min_size=1, max_size=70), min_size=1, max_size=4), st.integers(0, 99))
def test_the_scans_best_stretch_is_the_best_of_all(texts, seed):
    packed = Packed.of(texts)
    draw = np.random.default_rng(seed)
    logits = np.where(packed.decisions(), draw.normal(seed % 5 - 2, 3, len(packed.codes)), -np.inf).astype(np.float32)
    values = draw.random(len(logits)) ** 8
    closed = draw.random(len(logits)) < 0.03
    pieces = pieces_of(packed, logits)
    best, every = (stretches_of(packed, pieces, values, closed, 20.0, best) for best in (True, False))
    assert pieces.lengths.max() <= LONGEST_PIECE
    assert {*packed.offsets, *(np.flatnonzero(logits > 3) + 1)} <= {*pieces.offsets} >= {*every.bounds[:, 1:].ravel()}
    assert not any(closed[start:end].any() for start, end in every.bounds[:, [START, END]])
    rows = every.bounds[:, ROW]
    assert dict(zip(best.bounds[:, ROW], best.worth, strict=True)) == pytest.approx(
        {row: every.worth[rows == row].max() for row in set(rows)}
    )


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("ดูhttp://a.example/xนะ", "http://a.example/x"),
        ("at www.example.org now", "www.example.org"),
        ("go ab.example.co/Xy1 now", "ab.example.co/Xy1"),
        ("12.5 km/h and 1/2/2020", ""),
    ],
)
def test_web_addresses(text, address):
    assert "".join(np.array(list(text))[addresses(Packed.of([text]))]) == address
