import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from support import INLINE

import rayal
from rayal.models import stored

HEADER = {"version": 1, "fold_version": 1, "kind": "feedforward", "training": {}}


@pytest.fixture(scope="module")
def mixed(data):
    """This model file holds a model of every kind."""
    mix = {"custom:PairCounts": 1, "feedforward": 1, "perceptron": 1}
    return stored.to_bytes(
        rayal.train(data / "train.txt", data / "validation.txt", mix=mix, replicas=1, compute=INLINE)
    )


def test_every_kind_is_written_back_to_the_same_bytes(mixed):
    assert stored.to_bytes(stored.from_bytes(mixed, "model")) == mixed


def test_the_tensors_keep_their_names(mixed):
    assert set(safetensors.numpy.load(mixed)) == {
        *("junk.scripts", "junk.seen", "junk.limits", "known.ids", "known.keys", "labelled.contexts"),
        *("labelled.words", "listed.words", "labelled.cuts"),
        *("seen.keys", "seen.passages", "seen.stock", "seen.openings", "seen.lines"),
        *("seen.validated_keys", "seen.validated_old_keys"),
        "model.0.data",
        *(f"model.1.{name}" for name in ("lexicon", "table", "hidden", "hidden_bias", "output", "output_bias")),
        *(f"model.2.{name}" for name in ("lexicon", "table", "calibration")),
        *("model.1.normalises", "model.2.normalises", "model.1.holds", "model.2.holds"),
    }


def test_a_mixtures_members_share_one_lexicon(mixed):
    _, network, perceptron = stored.from_bytes(mixed, "model").model.members
    assert network.lexicon is perceptron.lexicon


def rewritten(scorer, header=(), arrays=()):
    every = safetensors.numpy.load(stored.to_bytes(scorer)) | dict(arrays)
    return safetensors.numpy.save(every, {"rayal": json.dumps(HEADER | dict(header))})


SPOILT = {
    "not a rayal model": lambda good: stored.to_bytes(good)[:-100],
    "non-finite": lambda good: stored.to_bytes(
        replace(good, model=replace(good.model, output=good.model.output * np.nan))
    ),
    "Upgrade": lambda good: rewritten(good, header={"version": 99}),
    "newer hashes": lambda good: rewritten(good, header={"fold_version": 3}),
    "shape": lambda good: rewritten(good, arrays={"model.hidden": good.model.hidden[:9]}),
}


@pytest.mark.parametrize("message", SPOILT)
def test_a_bad_model_file_is_refused(scorer, tmp_path, message):
    (tmp_path / "model").write_bytes(SPOILT[message](scorer))
    with pytest.raises(rayal.InputError, match=message):
        rayal.load(tmp_path / "model")
