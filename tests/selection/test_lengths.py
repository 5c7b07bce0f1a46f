"""The default batch costs what the pool's rows cost."""

import random
from statistics import fmean, median_low

import pytest
from support import INLINE, write_pool

import rayal

SPREADS = {
    "posts": lambda dice: dice.choice((1, 1, 2, 2, 3, 4, 6, 12)) * dice.uniform(15, 150),
    "bimodal": lambda dice: dice.choice((20, 20, 20, 400, 400)) * dice.uniform(0.9, 1.1),
    "heavy-tailed": lambda dice: min(15 * dice.paretovariate(1.2), 3000),
    "equal": lambda dice: 40,
    "queries": lambda dice: dice.triangular(5, 40, 10),
}


def lines_of(corpus, spread):
    dice = random.Random(0)
    words = [word for _, sentence in corpus.pool for word in sentence.tokens]
    lengths = [int(SPREADS[spread](dice)) for _ in range(1500)]
    return ["".join(dice.choices(words, k=length))[:length] for length in lengths]


@pytest.fixture(scope="module")
def posts(corpus, tmp_path_factory):
    lines = lines_of(corpus, "posts")
    domains = ["long" if len(line) > 300 and row % 2 else "any" for row, line in enumerate(lines)]
    return lines, domains, write_pool(tmp_path_factory.mktemp("posts") / "pool.parquet", lines, domain=domains)


def select(pool, scorer, **options):
    return rayal.select(pool, scorer=scorer, **{"n": 60, "compute": INLINE} | options)


def assert_resembles(batch, lines):
    ours, theirs = ([len(text) for text in texts] for texts in (batch.table["text"].to_pylist(), lines))
    assert fmean(ours) == pytest.approx(fmean(theirs), rel=0.25)
    assert median_low(ours) == pytest.approx(median_low(theirs), rel=0.3)


@pytest.mark.parametrize("spread", SPREADS)
def test_the_batch_has_the_pools_mean_and_median(corpus, scorer, tmp_path, spread):
    lines = lines_of(corpus, spread)
    batch = select(write_pool(tmp_path / "pool.parquet", lines), scorer)
    assert_resembles(batch, lines)
    assert len(batch.table) == 60
    assert batch.manifest["left_out"]["too_short"] <= 0.02 * len(lines)


def test_bands_rank_by_score(posts, scorer):
    batch = select(posts[2], scorer)
    assert batch.manifest["length_bands"]
    assert batch.table["score"].to_pylist() == sorted(batch.table["score"].to_pylist())


def test_bands_keep_a_quota(posts, scorer):
    batch = select(posts[2], scorer, quota={"any": 0.75, "long": 0.25})
    assert_resembles(batch, posts[0])
    assert batch.table["domain"].to_pylist().count("long") == 15


def test_bands_keep_to_a_size_in_code_points(posts, scorer):
    batch = select(posts[2], scorer, n=None, code_points=16000)
    assert_resembles(batch, posts[0])
    assert 14000 < batch.manifest["profiles"]["batch"]["code_points"] <= 16000


def test_rows_that_the_user_ruled_out_are_not_matched(posts, scorer):
    assert_resembles(select(posts[2], scorer, max_length=60), [line for line in posts[0] if len(line) <= 60])


@pytest.mark.parametrize("options", [{}, {"quota": "equal"}, {"n": None, "code_points": 12000}])
def test_bands_give_one_batch_for_any_sharding(posts, scorer, tmp_path, options):
    lines, domains, pool = posts
    turned = write_pool(tmp_path / "pool.parquet", lines[::-1], 100, domain=domains[::-1])
    whole = select(pool, scorer, **options)
    sharded = select(turned, scorer, shard_mib=0.05, **options)
    assert whole.table == sharded.table
    assert whole.manifest["left_out_examples"] == sharded.manifest["left_out_examples"]


def test_a_penalty_given_as_a_number_uses_no_bands(posts, scorer):
    assert not select(posts[2], scorer, length_penalty=1).manifest["length_bands"]


def test_lengths_that_cannot_be_matched_are_warned_about(posts, scorer, caplog):
    select(posts[2], scorer)
    assert "could not be matched" not in caplog.text
    select(posts[2], scorer, quota={"any": 0.05, "long": 0.95})
    assert "could not be matched" in caplog.text
