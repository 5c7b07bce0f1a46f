"""The coverage strategy."""

import math
from collections import Counter

import numpy as np
import pytest
from support import INLINE, write_pool

import rayal
from rayal.selection.pieces import pieces_of
from rayal.selection.worth import PAID
from rayal.stats.cost import CostModel
from rayal.stats.overlook_rate import USUAL_SLOPE
from rayal.text.contexts import contexts_at
from rayal.text.folded_keys import folded_keys
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed


def chance_wrong(logit):
    return 1 / (1 + math.exp(USUAL_SLOPE * abs(logit)))


def test_coverage_equals_plain_greedy(corpus, scorer, gold, tmp_path):
    def gaps(text):
        """Each decision's context, the folded key of its piece, and the chance that it is wrong."""
        padded = f"\0\0{text}\0\0"
        packed = Packed.of([text])
        pieces = pieces_of(packed, scorer.model.logits(packed))
        words = folded_keys(pieces).repeat(pieces.lengths)
        logits = enumerate(scorer.logits(text))
        return [(padded[at : at + 6], words[at], chance_wrong(z)) for at, z in logits if z is not None]

    lines = {text: gaps(text) for text in sorted(list(gold)[:150], key=sentence_id)}
    counts = Counter(context for line_gaps in lines.values() for context, _, _ in line_gaps)
    lines = {text: [gap for gap in line_gaps if gap[2] > chance_wrong(7)] for text, line_gaps in lines.items()}
    labelled = {context for sentence in corpus.train for context, _, _ in gaps(sentence.text)}
    bought = Counter()

    def worth(text):
        first = {context: (word, chance) for context, word, chance in reversed(lines[text])}
        values = (
            chance * counts[c] ** 0.75 * PAID ** ((c in labelled) + max(bought[c], bought[word]))
            for c, (word, chance) in first.items()
        )
        return sum(values) / CostModel().seconds(1, len(text), sum(chance for _, _, chance in lines[text]))

    pool = write_pool(tmp_path / "pool.parquet", list(lines))
    batch = rayal.select(pool, scorer=scorer, strategy="coverage", guards=False, n=12, compute=INLINE).table.to_pylist()
    for row in batch:
        best = max(lines, key=worth)
        assert (row["text"], -row["score"]) == (best, pytest.approx(worth(best), rel=0.02))
        best_gaps = lines.pop(best)
        bought.update({context for context, _, _ in best_gaps})
        bought.update({word for _, word, chance in best_gaps if chance > chance_wrong(3)})


@pytest.mark.parametrize("strategy", ["margin", "coverage", "random"])
@pytest.mark.parametrize("quota", ["none", "equal"])
def test_a_batch_sized_in_code_points(data, scorer, strategy, quota):
    batch = rayal.select(
        data / "pool.parquet", scorer=scorer, strategy=strategy, code_points=3000, quota=quota, compute=INLINE
    )
    profile = batch.manifest["profiles"]["batch"]
    assert 2700 < profile["code_points"] <= 3000
    assert quota == "none" or abs(profile["domains"]["news"] - profile["domains"]["chat"]) <= 1


def test_coverage_expects_to_learn_from_an_excluded_batch_and_not_from_a_test_set(data, scorer, tmp_path):
    def chosen(**arguments):
        batch = rayal.select(
            data / "pool.parquet", scorer=scorer, strategy="coverage", n=30, compute=INLINE, **arguments
        )
        return batch.table["text"].to_pylist()

    # These lines hold the first batch's contexts, but are no copies or near-copies of the pool's lines.
    first = chosen()
    lines = ["|".join(scorer.segment(" ".join(first[start : start + 10]))) + "\n" for start in (0, 10, 20)]
    for name in ("test.txt", "batch.txt"):
        (tmp_path / name).write_text("".join(lines), "utf-8")
    (tmp_path / "batch.txt.manifest.json").write_text("{}")
    assert chosen(exclude=tmp_path / "test.txt") == first
    assert len({*chosen(exclude=tmp_path / "batch.txt")} & {*first}) < 15


@pytest.mark.parametrize(
    ("text", "is_same"), [("xab我们cdx", True), ("我们", True), ("你们", False), ("abc我de", False)]
)
def test_a_context_ends_at_an_ideograph(text, is_same):
    def context(text):
        return contexts_at(Packed.of([text]), np.array([max(text.find("我"), 0)]))[0]

    assert (context(text) == context("今天我们去了")) == is_same
