from support import jaccard, write_pool

from rayal.execution.runner import inline
from rayal.pool.pool import open_pool
from rayal.teaching.sample import sample_of
from rayal.text.fingerprints import Fingerprints


def drawn(path, code_points=10**9, known=(), held_out=(), junk_filter=None, **options):
    pool = open_pool(str(path), **options)
    return sample_of(pool, code_points, Fingerprints.of(known), held_out, junk_filter, inline())


def test_the_sample_fills_its_size_and_is_the_same_for_any_sharding(corpus, tmp_path):
    texts = [sentence.text for _, sentence in corpus.pool]
    whole = drawn(write_pool(tmp_path / "one.parquet", texts), 9000)
    assert 9000 - max(map(len, texts)) < sum(map(len, whole.texts)) <= 9000
    assert drawn(write_pool(tmp_path / "many.parquet", texts[::-1], 200), 9000, shard_bytes=20_000) == whole


def test_held_out_text_and_its_copies_are_left_out(corpus, tmp_path):
    held_out = [sentence.text for sentence in corpus.test if len(sentence.text) > 40][:5]
    near = [text + "กข" for text in held_out]
    assert all(jaccard(a, b) >= 0.7 for a, b in zip(held_out, near, strict=True))
    others = [sentence.text for _, sentence in corpus.pool[:20]]
    pool = write_pool(tmp_path / "pool.parquet", [*held_out, *near, *map(" ".join, held_out), *others, *others])
    sample = drawn(pool, held_out=held_out)
    assert (sorted(sample.texts), sample.left_out) == (sorted(others), {"held_out": 15})


def test_labelled_text_and_junk_are_left_out(corpus, scorer, tmp_path):
    labelled, other = corpus.train[0].text, corpus.train[1].text
    pool = write_pool(tmp_path / "pool.parquet", [labelled, "https://example.org/a/b", other])
    sample = drawn(pool, known=[labelled], junk_filter=scorer.junk_filter)
    assert (sample.texts, sample.left_out) == ([other], {"junk": 1, "known": 1})
