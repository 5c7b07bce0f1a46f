import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import jaccard

from rayal.selection.draw import draws
from rayal.selection.near_duplicates import SimilarTexts
from rayal.selection.picker import PENALTY_GRID, Picker, Size
from rayal.selection.shortlist import CANDIDATE, NO_CUTOFFS, could_survive, ranked, survivors
from rayal.text.id_hashes import id_words
from rayal.text.packed import Packed, Utf8


@given(st.integers(0, 10_000), st.integers(1, 30), st.integers(1, 9))
def test_merging_shards_equals_sorting_the_whole_pool(seed, depth, shards):
    random = np.random.default_rng(seed)
    distinct = np.zeros(150, CANDIDATE)
    distinct["high"] = random.integers(5, size=150)
    distinct["low"] = random.permutation(150)
    distinct["key"] = random.integers(90, size=150)
    distinct["base"] = -random.integers(12, size=150)
    distinct["slope"] = np.log(random.integers(1, 6, size=150))
    pool = distinct[random.integers(150, size=400)]  # duplicates, spread over the shards
    pool["tie"] = random.integers(3, size=400)
    pool["group"] = random.integers(2, size=400)

    merged, cutoffs = pool[:0], NO_CUTOFFS
    for shard in np.array_split(pool, shards):
        best = shard[survivors(shard, PENALTY_GRID, depth)[0]]
        merged = np.concatenate([merged, best[could_survive(best, PENALTY_GRID, cutoffs)]])
        kept, cutoffs = survivors(merged, PENALTY_GRID, depth)
        merged = merged[kept]

    rows = pool.tolist()
    for penalty in PENALTY_GRID:
        expected = []
        keys = {0: set(), 1: set()}
        for row in sorted(rows, key=lambda r: (r[4] + penalty * r[5], *r[:3], r[7])):
            if row[3] not in keys[row[7]] and len(keys[row[7]]) < depth:
                keys[row[7]].add(row[3])
                expected.append(row)
        assert merged[ranked(merged, penalty, depth)].tolist() == expected


@given(st.text("abc", min_size=1, max_size=40), st.lists(st.tuples(st.integers(0, 40), st.text("abcd", max_size=4))))
def test_near_duplicates_equal_comparing_every_pair(base, edits):
    lines = [base, *(base[:at] + new + base[at + 1 :] or "a" for at, new in edits)]
    packed = Packed.of(lines)
    candidates = np.zeros(len(lines), CANDIDATE)
    candidates["base"] = candidates["key"] = np.arange(len(lines))
    picker = Picker(candidates, packed, len(lines), Packed.of([]), True, np.zeros(len(lines), bool))
    rows = list(range(len(lines)))
    for order in (rows[::3], rows[::-1], rows[1::2], rows):  # each walk builds on what the earlier ones found
        kept = []
        for row in order:
            if all(jaccard(lines[row], lines[other]) < 0.7 for other in kept):
                kept.append(row)
        assert picker.fill(Size(len(lines), [1]), 0, lambda _, order=order: order).rows.tolist() == kept
    assert picker.top(Size(len(lines), [1]), 0).rows.tolist() == kept
    near = [any(jaccard(line, other) >= 0.7 for other in lines[::2]) for line in lines]
    assert SimilarTexts.of(Packed.of(lines[::2])).resembled_by(packed).tolist() == near


def test_only_another_mark_in_a_short_line_sets_it_apart_from_an_excluded_one():
    short, long = "ปูตัวนั้นเดินอยู่บนหาด", "ปูตัวนั้นเดินอยู่บนหาดทรายขาวริมทะเลตอนเย็น"
    excluded = SimilarTexts.of(Packed.of([short, long]))
    lines = [short.replace("ปู", "ปี"), short, short.replace("ปู", "งู"), f"{short}ๆ", long.replace("ปู", "ปี")]
    assert excluded.resembled_by(Packed.of(lines)).tolist() == [False, True, True, True, True]


def test_every_line_is_drawn_equally_often():
    ids = id_words(Utf8.of([f"line {i}" for i in range(50)]))
    samples = [np.argsort(draws(ids, seed, round_number))[:10] for seed in range(50) for round_number in range(40)]
    counts = np.bincount(np.concatenate(samples))
    assert ((counts - 400) ** 2 / 320).sum() < 86  # chi-squared with 49 degrees of freedom, at 0.1%
