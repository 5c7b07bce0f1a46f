"""An accuracy comes with an interval that holds the truth, or not at all."""

import numpy as np
import pytest
from scipy.stats import t

from rayal.stats import accuracy
from rayal.stats.accuracy import accuracy_of, word_f1_of


def sentences(dice, count):
    """Mistakes bunch: most sentences are right, and a few lose several words."""
    words = dice.integers(4, 20, count)
    lost = np.minimum(dice.geometric(0.4, count) * (dice.random(count) < 0.35), words)
    return np.stack([words - lost, words, words], axis=1).tolist()


@pytest.mark.parametrize("count", [15, 40, 300])
def test_the_interval_holds_the_truth_nineteen_times_in_twenty(count):
    dice = np.random.default_rng(count)
    truth = word_f1_of(sentences(dice, 200_000))
    shown = list(filter(None, (accuracy_of(sentences(dice, count)) for _ in range(1000))))
    assert 0.92 < np.mean([interval["low"] <= truth <= interval["high"] for interval in shown]) < 0.99


def test_a_handful_of_sentences_give_no_accuracy():
    assert accuracy_of([[30, 30, 30]] * 9) is None


def test_an_interval_that_says_nothing_gives_no_accuracy():
    assert accuracy_of([[0, 8, 8], [8, 8, 8]] * 6) is None


def test_a_faultless_test_set_leaves_room_for_faults():
    faultless = accuracy_of([[10, 10, 10]] * 20)
    assert faultless["low"] < 0.97 < faultless["word_f1"] == faultless["high"] == 1


def test_other_doubts_widen_the_interval():
    counts = sentences(np.random.default_rng(0), 300)
    assert accuracy_of(counts, 0.02**2)["low"] < accuracy_of(counts)["low"] - 0.02


@pytest.mark.parametrize("freedom", [9, 30, 1000])
def test_students_quantile_is_scipys(freedom):
    assert accuracy._student_quantile(freedom) == pytest.approx(t.ppf(0.975, freedom), abs=0.005)
