"""What the hashes in a model file and in a package give away."""

import tarfile

import numpy as np
import safetensors.numpy
from support import INLINE, ROOT

import rayal
from rayal.models import stored
from rayal.models.lexicon import Lexicon
from rayal.models.segmenter import lexicons_of
from rayal.packaging.weights import weights_of
from rayal.runtime.words import sealed, sums_of_words
from rayal.teaching.student import known_words
from rayal.text.contexts import contexts_at
from rayal.text.packed import Packed

SECRETS = ["0800000017", "กอหญ้า ใจสมมุติ", "a@example.org"]


def hash_of(word):
    return int(Lexicon.of([word]).hashes()[0])


def test_a_hash_is_not_linear_in_the_letters():
    assert (hash_of("กา") + hash_of("ขี") - hash_of("กี") - hash_of("ขา")) % 2**64


def test_each_bit_of_a_sum_flips_each_bit_of_its_hash_half_the_time():
    sums = np.random.default_rng(0).integers(2**64, size=(4000, 1), dtype=np.uint64)
    bits = np.uint64(1) << np.arange(64, dtype=np.uint64)
    flips = (sealed(sums) ^ sealed(sums ^ bits))[:, :, None] & bits != 0
    assert np.abs(flips.mean(axis=0) - 0.5).max() < 0.05


def test_a_package_holds_no_words_sum(scorer):
    sums = sums_of_words(scorer.model.lexicon.words)
    contents = b"".join(array.tobytes() for array in weights_of(scorer, "model"))
    assert all(hashed.tobytes() in contents for hashed in scorer.model.lexicon.hashes())
    assert not any(summed.tobytes()[2:] in contents for summed in sums)


def test_the_sieve_does_not_single_out_the_only_word_of_its_length(scorer):
    words = [word for word in scorer.model.lexicon.listed() if len(word) != len(SECRETS[0])]
    sieve = Lexicon.of([*words, SECRETS[0]]).sieve()
    assert (sieve >> len(SECRETS[0]) - 1 & 1).mean() >= 1 / 32


def test_a_released_model_still_knows_its_labelled_words():
    with tarfile.open(ROOT / "tests/fixtures/version-3.tar.xz") as archive:
        released = stored.from_bytes(archive.extractfile("./model.safetensors").read(), "model")
    known = lexicons_of(released.model)[0].hashes()
    assert len(known)
    assert np.isin(known, stored.from_bytes(stored.to_bytes(released), "model").labelled_words).all()


def test_a_model_file_has_no_hash_of_a_rare_word_that_could_identify_someone(corpus):
    labels = [*corpus.train, *(["ติดต่อ", secret, "นะ"] for secret in SECRETS)]
    arrays = safetensors.numpy.load(stored.to_bytes(rayal.train(labels, corpus.test[:50], replicas=1, compute=INLINE)))
    assert hash_of("ติดต่อ") in arrays["labelled.words"]
    assert not np.isin(Lexicon.of(SECRETS).hashes(), arrays["labelled.words"]).any()


def test_a_student_keeps_no_such_word_though_its_row_is_repeated():
    labels = [rayal.Sentence.from_tokens(["ติดต่อ", SECRETS[0]])] * 2
    assert known_words(labels, [], 10) == ["ติดต่อ"]


def test_a_model_file_has_no_contexts_that_spell_out_such_a_word(corpus):
    labels = [*corpus.train, ["ติดต่อ", SECRETS[0], "นะ"]]
    segmenter = rayal.train(labels, corpus.test[:50], replicas=1, compute=INLINE)
    text = Packed.of([f"ติดต่อ{SECRETS[0]}นะ"])
    assert contexts_at(text, np.array([1]))[0] in segmenter.contexts
    contexts = contexts_at(text, np.arange(5, 6 + len(SECRETS[0])))
    assert not np.isin(contexts, segmenter.contexts).any()
