"""The junk filter learns what is ordinary from the pool, and never learns that junk is."""

import random

import pytest
from support import INLINE, jsonl, write_jsonl, write_pool

import rayal
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed


@pytest.fixture(scope="module")
def plain(corpus):
    return [sentence.text for _, sentence in corpus.pool[:400]]


@pytest.fixture(scope="module")
def queries(plain):
    dice = random.Random(0)
    brands = ("Zentro Max 12", "kumo air pro", "VeloPhone ultra", "😍🔥😍😍🎉🔥🔥😍🎉")
    return [f"{dice.choice(brands)} {text[:7]}" for text in plain[:100]]


def junk_among(lines, scorer, folder, **options):
    pool = write_pool(folder / "pool.parquet", lines)
    listed = folder / "dropped.jsonl"
    limits = {"min_length": "off", "max_length": "off"}
    rayal.select(pool, scorer=scorer, n=2, dropped=listed, compute=INLINE, **limits, **options)
    return {row["text"] for row in jsonl(listed) if row["reason"] == "junk"}


def test_common_brands_and_emoji_stay_while_urls_and_other_scripts_go(scorer, plain, queries, tmp_path):
    junk = {"https://example.org/" + plain[0][:6], "www.example.org/" + plain[1][:6], "Plain English words"}
    junk |= {"这是一个很长的句子" + plain[2][:2], "A long paragraph in English. " * 4 + plain[3][:3]}
    assert junk_among([*plain, *queries, *junk], scorer, tmp_path) == junk


def test_a_brand_that_is_rare_in_the_pool_goes(scorer, plain, queries, tmp_path):
    assert junk_among([*plain, queries[0]], scorer, tmp_path) == {queries[0]}


def test_nothing_is_learnt_from_known_sentences(scorer, plain, queries, tmp_path):
    known = tmp_path / "known.txt"
    known.write_text("\n".join(queries), "utf-8")
    query = "Orbita Mini Plus " + plain[0][:7]
    assert junk_among([*plain, *queries, query], scorer, tmp_path, exclude=known) == {query}


@pytest.fixture(scope="module")
def shops():
    dice = random.Random(0)
    names = ["Noodle", "Lantern", "Cafe", "Grill", "Bakery", "Mango", "Corner", "Kitchen", "Golden", "Wok", "Bistro"]
    return sorted({" ".join(dice.sample(names, 2)) for _ in range(400)}, key=lambda _: dice.random())


@pytest.mark.parametrize("part", ["train", "validation"])
def test_names_in_another_script_stay_if_the_labels_hold_some(plain, shops, corpus, tmp_path, part):
    sets = {"train": [s.tokens for s in corpus.train[:40]], "validation": [s.tokens for s in corpus.validation[:20]]}
    sets[part] += [name.partition(" ") for name in shops[:4]]
    files = {name: write_jsonl(tmp_path / f"{name}.jsonl", [{"tokens": t} for t in sets[name]]) for name in sets}
    junk = {"https://example.org/menu", "这是一个很长的句子"}
    assert junk_among([*plain, *shops[4:], *junk], rayal.train(**files, replicas=1, compute=INLINE), tmp_path) == junk


def test_slang_stays_where_it_is_common(scorer, plain):
    slang = Packed.of(["ฬฺฦฺฌฺฯฬฦฌฬ"])
    assert scorer.junk_filter.adapted(plain).junk(slang).all()
    assert not scorer.junk_filter.adapted([f"{text * 3} ฬฺฦฺฌฺฯฬฦฌฬ" for text in plain]).junk(slang).any()


@pytest.mark.parametrize(
    ("written", "read"),
    [("utf-8", "cp874"), ("utf-8", "latin-1"), ("utf-8", "cp1252"), ("utf-8", "gbk"), ("cp874", "latin-1")],
)
def test_mojibake_goes_even_when_it_is_most_of_the_pool(scorer, plain, tmp_path, written, read):
    dated = [f"{text[:5]} 14/03/2568 {text[5:9]} 09.45" for text in plain]
    garbled = {text.encode(written, "ignore").decode(read, "ignore") for text in plain + dated}
    assert junk_among([*plain, *garbled], scorer, tmp_path) == garbled


def test_mojibake_with_dropped_bytes_goes_from_a_tiny_pool(scorer, plain, tmp_path):
    garbled = {text.encode().decode("cp874", "ignore") for text in ("นกบิน 3/4/2568 ตอน 6.15 น.", "งบ 2568 ขาด 40 บ.")}
    assert junk_among([*plain[:3], *garbled], scorer, tmp_path) == garbled


def test_a_line_that_is_partly_mojibake_goes(scorer, plain):
    assert scorer.junk_filter.junk(Packed.of([plain[0] * 9 + "นกบินสูง".encode().decode("cp874", "ignore")])).all()


def test_words_that_begin_as_mojibake_does_are_not_mojibake():
    words = Packed.of(["เธอเนี่ยนะ", "เธอชอบเนื้อกับเนย", "เธอ"] * 2)
    assert not JunkFilter.learn(words).junk(words).any()


def test_chinese_mojibake_is_not_learnt():
    dice = random.Random(0)
    letters = "我们今天去学校他明不来这里是一本好书你在家看电影吃饭喝水"
    lines = ["".join(dice.choices(letters, k=dice.randint(3, 20))) for _ in range(900)]
    garbled = [text.encode().decode("gbk", "ignore") for text in lines]
    adapted = JunkFilter.learn(Packed.of(lines)).adapted(lines + garbled)
    assert adapted.junk(Packed.of(garbled)).mean() > 0.99
