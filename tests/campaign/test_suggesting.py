"""The suggestions of test rows flatter no model, although annotators leave some wrong ones standing."""

import numpy as np
import pytest
from support import INLINE

import rayal
from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.entry import Entry, Issue
from rayal.campaign.rounds.suggesting import balanced_cuts
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models.segmenter import evaluate, predict
from rayal.text.sentence import Sentence


def answered(label, cut, stands):
    gaps = np.where(stands.random(len(label.gaps)) < 0.2, bytearray(cut.gaps), bytearray(label.gaps)).tobytes()
    return Entry(label.text, answers=[Answer(gaps, "a", 0, 0)], issues=[Issue("round-0001", 1, cut.gaps, 0, "")])


@pytest.fixture(scope="module")
def weak(corpora, tmp_path_factory):
    """A model of 200 labels, and labelled text that it has not seen."""
    seed = tmp_path_factory.mktemp("weak") / "seed.txt"
    seed.write_text("\n".join((corpora / "best/seed.txt").read_text("utf-8").splitlines()[:200]), "utf-8")
    model = rayal.train(seed, corpora / "best/validation.txt", replicas=1, compute=INLINE).model
    return model, read_labels([str(corpora / "best/validation.txt")], ReadOptions())[:1500]


def flattery(model, labels, entries):
    return evaluate(model, [entry.label for entry in entries]).word_f1 - evaluate(model, labels).word_f1


def test_the_models_own_cuts_would_flatter_it(weak):
    (model, labels), stands = weak, np.random.default_rng(0)
    cuts = predict(model, [label.text for label in labels])
    assert flattery(model, labels, [answered(a, b, stands) for a, (b, _) in zip(labels, cuts, strict=True)]) > 0.02


def test_balanced_cuts_do_not(weak):
    (model, labels), stands, entries = weak, np.random.default_rng(0), []
    for start in range(0, len(labels), 300):
        some = labels[start : start + 300]
        cuts = balanced_cuts(model, [label.text for label in some], entries)
        entries += [answered(label, cut, stands) for label, cut in zip(some, cuts, strict=True)]
    assert abs(flattery(model, labels, entries)) < 0.005


def test_as_many_gaps_are_turned_as_the_model_has_had_wrong(scorer, corpus):
    [(cut, _)] = predict(scorer.model, [text := corpus.test[0].text])
    label = Sentence(text, bytes(gap ^ (at < 3) for at, gap in enumerate(cut.gaps)))
    [turned] = balanced_cuts(scorer.model, [text], [Entry(text, answers=[Answer(label.gaps, "a", 0, 0)])])
    assert sum(a != b for a, b in zip(cut.gaps, turned.gaps, strict=True)) == 3
