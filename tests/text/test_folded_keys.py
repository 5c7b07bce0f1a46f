"""Folding merges ways of typing, and never words. An old model still knows its sentences."""

import tarfile
from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
import unicodedata2 as unicodedata
from hypothesis import given
from hypothesis import strategies as st
from support import INLINE, ROOT, write_pool

import rayal
from rayal.runtime.weights import CODE_POINTS
from rayal.text.characters import codes_by_category
from rayal.text.fingerprints import Fingerprints
from rayal.text.folded_keys import folded_keys
from rayal.text.old_folded_keys import old_folded_keys
from rayal.text.packed import Packed

MARKS = [chr(code) for name in ("Mn", "Mc", "Me") for code in codes_by_category()[name]]


def keys(texts):
    return folded_keys(Packed.of(texts)).tolist()


def plain(text):
    """Unicode's own caseless form, with no spacing or variation selector, and one digit for all."""
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    kept = (c for c in text if unicodedata.category(c) not in ("Cf", "Cc") and not c.isspace())
    return "".join(
        "0" if unicodedata.category(c) == "Nd" else c
        for c in kept
        if "VARIATION SELECTOR-" not in unicodedata.name(c, "")
    )


def merged(texts):
    """List the sets of different plain forms that share a key."""
    groups = defaultdict(list)
    for text, key in zip(texts, keys(texts), strict=True):
        groups[key].append(text)
    distinct_forms = (set(map(plain, group)) for group in groups.values() if len(group) > 1)
    return [forms for forms in distinct_forms if len(forms) > 1]


def test_no_two_marks_fold_together():
    assert merged(["ཀ", *(f"ཀ{mark}" for mark in MARKS)]) == []


def test_two_characters_fold_together_only_as_runs_of_one_sign():
    """For example, an ellipsis is three full stops, and a circled 10 is two digits."""
    codes = [*range(0x20000), *range(CODE_POINTS - 0x10000, CODE_POINTS, 16)]
    for forms in merged([*map(chr, codes)]):
        assert len({"".join(sign for sign, _ in groupby(form)) for form in forms}) == 1


@pytest.mark.parametrize("block", [0x0300, 0x0580, 0x0600, 0x0900, 0x0D00, 0x0F00, 0x1A00])
def test_two_marks_keep_their_order_and_number_unless_unicode_says_otherwise(block):
    marks = [
        mark for mark in MARKS if block <= ord(mark) < block + 0x100 and mark != "\u0345"
    ]  # that folds to a letter
    texts = [f"ཀ{first}{second}" for first, second in product(["", *marks], marks)]
    assert merged(texts) == []
    assert keys(texts) == keys([unicodedata.normalize("NFD", text) for text in texts])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("སྟ", "སུ"),
        ("ཀྱྲ", "ཀྲྱ"),
        ("ǖ", "ṻ"),
        ("ကၢ်", "ကၢၢ်"),
        ("ကော်", "က\u103a\u1031\u102c"),
        ("กรม", "กรรม"),
        ("อก", "ออก"),
        ("看", "看看"),
        ("ここ", "こ"),
        ("㍿", "株式会"),
    ],
)
def test_different_words_have_different_keys(a, b):
    assert len(set(keys([a, b]))) == 2


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("ນ້ຳ", "ນ\u0ecd\u0ec9\u0ec9\u0eb2"),
        ("ខ្ញុំ", "ខ្ញ\u17c6\u17bb"),
        ("ကို", "က\u102f\u102d"),
        ("င\u1037\u103a", "င\u103a\u1037"),
        ("ｶﾞｽ", "ガス"),
        ("ออกกกกไปปป", "ออกไป"),
        ("ดีๆๆ!! 25", "ดีๆ! 7"),
    ],
)
def test_ways_of_typing_one_word_have_one_key(a, b):
    assert len(set(keys([a, b]))) == 1


@given(st.lists(st.text("กเ\u0e48\u0f74\u0f9f\u17b6\u0301", max_size=80), max_size=4))
def test_a_key_does_not_depend_on_the_texts_beside_it(texts):
    assert keys(texts) == [key for text in texts for key in keys([text])]


@pytest.mark.parametrize("line", ["ཁོའི་སྟ་རེ་རྣོ་པོ་རེད", "སྟ་རེ་འདི་རྣོ་པོ་རེད"], ids=["in the middle", "at the edge"])
def test_a_word_that_differs_in_one_tibetan_mark_is_still_selected(tmp_path, line):
    lines = [line, "ང་ཚོ་སློབ་གྲྭར་འགྲོ", "དེ་རིང་གནམ་གཤིས་བཟང"]
    write_pool(tmp_path / "pool.parquet", lines)
    (tmp_path / "known.txt").write_text(lines[0].replace("\u0f9f", "\u0f74"), "utf-8")
    settings = {"strategy": "random", "n": 3, "exclude": tmp_path / "known.txt", "compute": INLINE}
    assert sorted(rayal.select(tmp_path / "pool.parquet", **settings).table["text"].to_pylist()) == sorted(lines)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A model of release 0.1.0, and the texts that it was trained on."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests/fixtures/results-0.1.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return rayal.load(folder / "model.safetensors"), (folder / "train.txt").read_text().replace("|", "").splitlines()


def test_a_released_model_still_keeps_out_copies_of_its_sentences(released, tmp_path):
    model, texts = released
    write_pool(tmp_path / "pool.parquet", [*{f"{text}\u200b" for text in texts}, "แมวสีส้มนอนอยู่บนหลังคาบ้าน"])
    batch = rayal.select(tmp_path / "pool.parquet", scorer=model, strategy="random", n=1, compute=INLINE)
    assert batch.manifest["left_out"]["copy_of_known"] == len(set(texts))


def test_a_released_models_keys_can_be_joined_and_taken_out(released):
    model, texts = released
    known = (Fingerprints.of(["ใหม่"]) | model.known).without(texts[:1])
    probe = Packed.of(["ใหม่", *texts[:2]])
    assert known.copied_by(probe, folded_keys(probe)).tolist() == [True, False, True]
    assert np.isin(old_folded_keys(Packed.of(texts)), model.known.old_keys).all()
