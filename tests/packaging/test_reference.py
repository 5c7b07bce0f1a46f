"""The compiled kernels, the numpy runtime and the ONNX graph all compute the same logits."""

import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RESPELT_LETTERS, ROOT, texts

import rayal
from rayal.models.lexicon import Lexicon
from rayal.models.segmenter import predict
from rayal.models.tokens import native_tokenizer, stepwise_tokenizer
from rayal.packaging import graph
from rayal.packaging.weights import pruned, shrunk, weights_of
from rayal.runtime.network import Network
from rayal.runtime.questions import INDEX_TERMS, PARTS, QUERY_TERMS, SPANS, TOKENS
from rayal.runtime.room import USUAL_CAPACITY
from rayal.runtime.speller import MOST_PIECES, ROW_MASK, ROW_SHIFT
from rayal.runtime.tables import tables_of
from rayal.runtime.tokenizer import StepwiseTokenizer
from rayal.runtime.weights import PADDING, RESERVED_ROWS
from rayal.text.packed import Packed
from rayal.text.spelling_tables import speller
from rayal.text.term_tables import fold_tables

tangles = st.text("😀🏽\u200d🇹ก", max_size=9) | st.text("😀\u200dกเาำ\u17d2\u0e4d\u0e49\n", max_size=12)
tangles |= st.text(RESPELT_LETTERS, max_size=12)


def in_onnx(weights):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.build("cutter", "1", weights, ""), options)
    return lambda text: session.run(["breaks", "logits"], {"code_points": np.array([*map(ord, text)], np.int32)})


def unpacked(weights, rules=None):
    return tables_of(weights, (rules or rayal.Rules()).tables, fold_tables())


class Twins:
    def __init__(self, segmenter, model=None):
        self.model = model or segmenter.model
        self.segmenter = replace(segmenter, model=self.model)
        self.weights = shrunk(weights_of(self.segmenter, "model"))
        tables = unpacked(self.weights, segmenter.rules)
        self.network = Network(tables)
        self.graph = in_onnx(self.weights)
        self.compiled = native_tokenizer(tables)
        self.in_numpy = StepwiseTokenizer(tables, self.network.logits)

    def check(self, lines):
        expected = self.model.logits(Packed.of(lines))
        breaks, logits = (np.concatenate(column) for column in zip(*map(self.graph, lines), strict=True))
        np.testing.assert_allclose(self.network.logits(lines), expected, atol=2e-4)
        np.testing.assert_allclose(logits, expected, atol=2e-4)
        assert breaks.tolist() == (logits > 0).tolist()
        tokens = [sentence.tokens if sentence.text else [] for sentence, _ in predict(self.model, lines)]
        assert self.compiled.segment_many(lines) == list(map(self.segmenter.segment, lines)) == tokens


@pytest.fixture(scope="module")
def twins(segmenter):
    return Twins(segmenter)


def test_they_agree_on_ordinary_and_hard_text(twins, lines):
    twins.check(lines)


@given(st.lists(texts | tangles, min_size=1, max_size=4))
def test_they_agree_on_any_text(twins, some):
    twins.check(some)


def test_they_agree_on_texts_that_just_fit_a_usual_room_or_just_do_not(twins, lines):
    long = "".join(lines[:30]) * 2000
    twins.check(["", "a\0b", "ก\x1fข", *(long[: USUAL_CAPACITY - 2 * PADDING + more] for more in (-1, 0, 1))])


@pytest.mark.parametrize("question", [TOKENS, SPANS, PARTS, INDEX_TERMS, QUERY_TERMS])
def test_each_way_of_taking_the_steps_gives_the_same_answers(models, ruled, tangled_texts, question):
    twins = Twins(models["listed"].with_rules(ruled.rules))
    for_any_model = stepwise_tokenizer(unpacked(twins.weights, ruled.rules), twins.model)
    expected = twins.segmenter.tokenizer.answers(tangled_texts, question)
    assert twins.compiled.answers(tangled_texts, question) == expected
    assert twins.in_numpy.answers(tangled_texts, question) == expected
    assert for_any_model.answers(tangled_texts, question) == expected


def test_no_code_point_outgrows_its_share_of_a_room():
    """The kernel checks no bounds, and a term's text is folded and then taken apart."""
    traits, pieces, _ = speller()
    rows = traits >> ROW_SHIFT & ROW_MASK
    counts = np.where(rows, np.count_nonzero(pieces, axis=1)[rows], 1)
    folded = fold_tables().folded_codes.reshape(-1, MOST_PIECES)
    assert (counts[folded] * (folded > 0)).sum(axis=1).max() <= MOST_PIECES


def test_threads_share_the_kernel(twins, lines):
    with ThreadPoolExecutor(4) as threads:
        cuts = list(threads.map(twins.compiled.segment_many, [lines * 20] * 8))
    assert cuts == [twins.segmenter.segment_many(lines * 20)] * 8


def test_they_agree_on_a_released_model(lines, tmp_path):
    with tarfile.open(min((ROOT / "tests/fixtures").glob("version-*.tar.xz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    released = rayal.load(tmp_path / "model.safetensors")
    for member in released.model.members:
        Twins(released, member).check(lines[-20:])


@pytest.mark.parametrize("normalises", [False, True])
def test_none_of_them_cuts_a_cluster_however_eager_the_model(scorer, normalises):
    """A model that does not normalise is one that release 0.1.0 trained."""
    eager = Twins(scorer, replace(scorer.model, output_bias=scorer.model.output_bias + 100, normalises=normalises))
    clusters = ["ក្រុ", "ម", "မ္မာ", "ｶﾞ", "ｽ", "ﾍﾟ", "ค่ำ", "ຄຳ", "ป\uf70b", "า", "ฟ\uf887\uf88a", "\uf700"]
    clusters += ["\r\n", "क्षि", "\u1112\u1161\u11ab", "ລ\u0ece"]
    eager.check(["".join(clusters)])
    assert eager.in_numpy.answer("".join(clusters), TOKENS) == clusters


def test_they_agree_when_no_word_is_known(scorer, lines):
    Twins(scorer, replace(scorer.model, lexicon=Lexicon.of([]))).check(lines[:20])


@given(st.lists(texts | tangles, max_size=4))
def test_tokens_concatenate_to_the_text(twins, some):
    tokenizer = twins.in_numpy
    cut = tokenizer.segment_many(iter(some))
    assert ["".join(tokens) for tokens in cut] == some
    assert all(map(all, cut))
    assert cut == [[text[start:end] for start, end in tokenizer.answer(text, SPANS)] for text in some]


def test_one_letter_many_times_over_is_kept_whole(twins):
    assert "".join(twins.in_numpy.answer("ก" * 100_000, TOKENS)) == "ก" * 100_000


def test_the_graph_reads_shrunk_weights_as_the_runtime_does(segmenter, lines):
    weights = shrunk(pruned(weights_of(segmenter, "model"), 0.01))
    text = "".join(lines)
    np.testing.assert_allclose(in_onnx(weights)(text)[1], Network(unpacked(weights)).logits([text]), atol=2e-4)


def test_the_graph_has_only_standard_operators(segmenter):
    model = onnx.load_from_string(graph.build("cutter", "1", weights_of(segmenter, "model"), ""))
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}


def test_a_trained_table_fits_in_bytes_exactly(segmenter):
    exact = weights_of(segmenter, "model")
    small = shrunk(exact)
    assert small.table.itemsize == 1
    assert np.array_equal(small.table * small.units[small.steps, None], exact.table)


def test_pruning_drops_only_the_weakest_n_grams(models):
    exact = weights_of(models["listed"], "model")
    dropped = (pruned(exact, 0.05).table != exact.table).any(axis=1)
    grams = slice(RESERVED_ROWS, RESERVED_ROWS + exact.gram_rows)
    squares = np.square(exact.table[grams]).sum(axis=1)
    assert dropped.sum() == dropped[grams].sum()
    assert 0.045 < squares[dropped[grams]].sum() / squares.sum() <= 0.05
    assert squares[dropped[grams]].max() <= squares[~dropped[grams] & (squares > 0)].min() * 1.0001
