from support import jaccard, write_pool

from rayal.execution.runner import inline
from rayal.pool.pool import open_pool
from rayal.pool.survey import Survey
from rayal.selection.held_out import HeldOut
from rayal.settings.training import Teaching
from rayal.teaching.sample import sample_of


def drawn(path, code_points=10**9, held_out=(), **options):
    survey = Survey(open_pool(str(path), **options), inline())
    return sample_of(survey, Teaching(sample=code_points), HeldOut(held_out))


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
    assert (sorted(sample.texts), sum(sample.left_out.values())) == (sorted(others), 15)


def test_a_held_out_sentence_is_found_inside_a_row_however_it_is_spaced(corpus):
    text = max((sentence.text for sentence in corpus.test[:9]), key=len)
    other, third = (sentence.text * 4 for sentence in corpus.train[:2])
    lines = [other + text + third, f"{other} {text[:5]} {text[5:]}", other + third]
    assert HeldOut([text]).given_away_by(lines).tolist() == [True, True, False]


def test_a_short_text_is_just_a_phrase(corpus):
    lines = [f"{sentence.text}zq xy" for sentence in corpus.train[:3]]
    assert not HeldOut(["zq xy"]).given_away_by(lines).any()
