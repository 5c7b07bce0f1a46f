"""A model keeps numbers and Latin words whole, unless its labels cut them."""

import random
from dataclasses import replace

import numpy as np
import pytest
from support import INLINE

import rayal
from rayal.models.feedforward.update import overruled
from rayal.models.spec import TrainingSet
from rayal.teaching.student import StudentData, train_student
from rayal.text.packed import Packed

DICE = random.Random(5)
NUMBERS = ["".join(DICE.choices("0123456789", k=DICE.randint(4, 13))) for _ in range(200)]
WORDS = ["".join(DICE.choices("abcdefghijklmnop", k=DICE.randint(4, 12))) for _ in range(200)]
RUNS = [*NUMBERS, *WORDS, "๐๙๑๒๓๔", "１２３４５６", "PowerBank", "HDMI", "привет", "re\u0301sume\u0301", "ẹ\u0301kọ"]


@pytest.fixture
def train(corpus):
    def with_labels(labels, **settings):
        return rayal.train([*corpus.train, *labels], corpus.test[:50], replicas=1, compute=INLINE, **settings)

    return with_labels


def miscut(segmenter, runs):
    return [run for run in runs if run not in segmenter.segment(f"ราคา{run}บาท")]


@pytest.mark.parametrize("model", ["feedforward", "perceptron"])
def test_a_run_is_one_token_though_the_labels_have_only_short_ones(train, model):
    short = [["มี", str(number), "คน", letter] for number, letter in enumerate("abcdefghijklmnop")]
    assert miscut(train(short, model=model), RUNS) == []


def test_a_few_slips_do_not_free_a_model_to_cut_numbers(train):
    labels = [["มี", number, "คน"] for number in NUMBERS[:40]] + [["มี", "1", str(digit)] for digit in range(4)]
    assert miscut(train(labels), NUMBERS) == []


def test_a_few_names_that_end_in_a_digit_do_not_join_numbers_to_words(train):
    names = [["ซื้อ", f"รุ่น{digit}"] for digit in range(10)]
    labels = [["มี", number, "คน"] for number in NUMBERS[:80]]
    assert miscut(train(names + labels), NUMBERS) == []


def test_labels_that_cut_digits_are_followed_and_words_stay_whole(train):
    segmenter = train([["มี", *number, "คน"] for number in NUMBERS[:100]])
    assert segmenter.segment("มี83920571คน") == ["มี", *"83920571", "คน"]
    assert miscut(segmenter, WORDS) == []


def test_labels_that_cut_at_a_capital_are_followed(train):
    segmenter = train([[first.title(), second.title()] for first, second in zip(WORDS[:100], WORDS[100:], strict=True)])
    assert segmenter.segment("BigDeal") == ["Big", "Deal"]


def test_labels_that_keep_a_number_in_a_name_are_followed(train):
    segmenter = train([[word, "ไอโฟน15"] for word in ("ซื้อ", "ขาย", "มี", "หา", "ดู")] * 4)
    assert segmenter.segment("ซื้อไอโฟน15") == ["ซื้อ", "ไอโฟน15"]


def test_a_model_cuts_digits_as_its_base_did_where_its_labels_have_none(train, corpus):
    base = train([["มี", *number, "คน"] for number in NUMBERS[:100]])
    examples = TrainingSet([rayal.Sentence.from_tokens(["มี", "คน"])], None, base=base.model).examples
    assert np.array_equal(examples.holds, base.model.holds)


def test_a_student_keeps_runs_whole_though_its_teacher_cut_them(scorer, corpus):
    texts = Packed.of([f"ราคา{run}บาท" for run in RUNS])
    cuts_everywhere = np.where(texts.decisions(), 9, -np.inf).astype(np.float16)
    student = train_student(StudentData(TrainingSet(corpus.train, None), texts, cuts_everywhere), 0)
    assert miscut(replace(scorer, model=student), RUNS) == []


def test_a_label_against_a_held_gap_is_known_to_be_overruled(scorer):
    labels = [rayal.Sentence.from_tokens(tokens) for tokens in (["มี", "12", "34"], ["มีค", "น", "1234"])]
    assert overruled(scorer.model, labels) == labels[:1]


def test_a_dictionary_may_cut_a_run(scorer):
    assert scorer.with_rules(rayal.Rules([["phone", "case"]])).segment("phonecase") == ["phone", "case"]
