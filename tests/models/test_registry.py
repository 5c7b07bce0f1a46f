"""A kind of model is one spec and one line of the registry. This file adds one from outside the package."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from support import INLINE

import rayal
from rayal.models import KINDS
from rayal.models.spec import ModelKind


@dataclass(frozen=True)
class Constant:
    logit: np.ndarray
    kind = "constant"

    def logits(self, texts):
        return np.where(texts.decisions(), self.logit[0], np.float32(-np.inf))

    def arrays(self):
        return {"logit": self.logit}


class ConstantKind(ModelKind):
    def material(self, labels):
        return len(labels.sentences)

    def train(self, job, seed):
        return Constant(np.array([job.material], np.float32))

    def load(self, outline, arrays):
        return Constant(arrays["logit"])


KIND = ConstantKind()


def test_a_new_kind_is_trained_stored_and_loaded(data, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS.places, "constant", f"{__name__}:KIND")
    model = rayal.train(data / "train.txt", data / "validation.txt", tmp_path / "m", model="constant", compute=INLINE)
    assert rayal.load(tmp_path / "m").logits("ab") == [model.training["sentences"]]


def test_a_mixture_is_no_kind_to_train():
    with pytest.raises(rayal.InputError, match="no model named 'mixture'"):
        rayal.check_model("mixture")


def test_listing_the_kinds_imports_no_numpy():
    program = "import sys; from rayal.models import KINDS; assert [*KINDS] and 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
