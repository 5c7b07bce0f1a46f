import math
import random
from collections import Counter

import numpy as np
import pytest

from rayal.execution.runner import inline
from rayal.teaching.counts import LONGEST, UNIT, GramCounts
from rayal.text.packed import Packed


def neighbours(texts, gram):
    """What follows each occurrence of the n-gram. The end of a text is the empty string."""
    ends = ((text, at + len(gram)) for text in texts for at in range(len(text)) if text.startswith(gram, at))
    return Counter(text[end : end + 1] for text, end in ends)


def by_brute_force(texts, before, following, length):
    followers = neighbours(texts, before[-length:])
    total = followers.total()
    if len(before) < length or total < 2:
        return [0, 0, 0, 0]
    entropy = -sum(count / total * math.log(count / total) for count in followers.values())
    return [math.log(total), entropy, math.log(len(followers)), math.log(followers[following] / total)]


def test_the_statistics_agree_with_brute_force():
    dice = random.Random(0)
    texts = ["".join(dice.choices(["กา", "ก", "\0", "😀ขา", "ขากา"], k=dice.randint(0, 6))) for _ in range(40)]
    mirrored = [text[::-1] for text in texts]
    packed = Packed.of(texts)
    statistics = GramCounts.of(packed, inline()).statistics(packed, were_counted=True).reshape(-1, LONGEST, 8) * UNIT
    for text, start in zip(texts, packed.offsets, strict=False):
        for gap in range(1, len(text)):
            expected = [
                by_brute_force(texts, text[:gap], text[gap], length)
                + by_brute_force(mirrored, text[gap:][::-1], text[gap - 1], length)
                for length in range(1, LONGEST + 1)
            ]
            assert statistics[start + gap - 1] == pytest.approx(
                np.array(expected), abs=0.09
            )  # each is stored in a byte


def test_a_text_that_was_not_counted_adds_itself():
    counts = GramCounts.of(Packed.of(["ab", "ac", "ad"]), inline())
    log_count = counts.statistics(Packed.of(["ax"]), were_counted=False)[0, 0] * UNIT
    assert math.exp(log_count) == pytest.approx(4, rel=0.05)
