import re
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INLINE, ROOT

import rayal
from rayal.models import stored
from rayal.models.normalisation import normalised
from rayal.text.packed import Packed

TEXTS = st.lists(st.text("นเเาาำ\u17d2\u0e4d\u0e4d\u0e49\t\n\r\x0b a", max_size=9), max_size=4)


def usual_spelling(text):
    return re.sub("(?<!เ)เเ(?!เ)", "แ", re.sub("\u0e4d([\u0e48-\u0e4b]?)า", "\\1ำ", text))


def respelt(text):
    return text.replace("แ", "เเ").replace("ำ", "\u0e4dา").replace(" ", "\t")


@given(TEXTS)
def test_the_kernel_normalises_as_the_plain_pattern_does(texts):
    seen, _ = normalised(Packed.of(texts))
    expected = Packed.of([usual_spelling(text).translate({9: 32, 10: 32, 13: 32}) for text in texts])
    assert seen.codes.tolist() == expected.codes.tolist()
    assert seen.offsets.tolist() == expected.offsets.tolist()


@given(TEXTS)
def test_a_logit_is_finite_just_where_a_break_can_fall_in_the_typed_text(scorer, texts):
    packed = Packed.of(texts)
    assert np.array_equal(np.isfinite(scorer.model.logits(packed)), packed.decisions())


def test_both_spellings_are_cut_alike_and_kept_as_typed(scorer, corpus):
    texts = [sentence.text for sentence in corpus.test]
    assert {"แ", "ำ", " "} <= set("".join(texts))
    expected = [[*map(respelt, tokens)] for tokens in scorer.segment_many(texts)]
    assert scorer.segment_many(map(respelt, texts)) == expected


def test_labels_teach_the_same_in_either_spelling(data, tmp_path):
    (tmp_path / "train.txt").write_text(respelt((data / "train.txt").read_text()).replace("\t", " "))
    first, second = (
        rayal.train(folder / "train.txt", data / "validation.txt", model="perceptron", replicas=1, compute=INLINE).model
        for folder in (data, tmp_path)
    )
    assert np.array_equal(first.table, second.table)
    assert np.array_equal(first.logits(Packed.of(["นะ\nนะ"])), first.logits(Packed.of(["นะ นะ"])))


def test_a_released_model_still_sees_text_as_typed():
    with tarfile.open(ROOT / "tests/fixtures/version-1.tar.xz") as archive:
        released = stored.from_bytes(archive.extractfile("./model.safetensors").read(), "model")
    assert released.logits("นะ\tนะ") != released.logits("นะ นะ")


@pytest.mark.parametrize("normalises", [False, True])
def test_the_file_says_whether_a_model_normalises(scorer, normalises):
    content = stored.to_bytes(replace(scorer, model=replace(scorer.model, normalises=normalises)))
    assert stored.from_bytes(content, "model").model.normalises == normalises
