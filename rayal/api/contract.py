"""Every model, ours or a user's, must keep the contract that this module checks."""

import random

import numpy as np

from rayal.errors import RayalError
from rayal.execution.runner import inline
from rayal.models import stored
from rayal.models.segmenter import Segmenter, evaluate
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings.training import Training
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence

_WORDS = ("แมว", "กิน", "ปลา", "ตัว", "ใหญ่", "มาก", "วันนี้", "ไป", "ตลาด", "กับ", "แม่", "ซื้อ")
_AWKWARD = ["", "ก", "  ", "\u0e48กา", "a|b\\c\0\n", "👩‍👩‍👧🇹🇭中文", "ก" * 5000]


def check_model(name: str) -> None:
    """Train the named model on a toy language, in this process, and raise RayalError for a promise that it breaks."""
    dice = random.Random(0)
    toy = [Sentence.from_tokens(dice.choices(_WORDS, k=dice.randint(2, 6))) for _ in range(200)]
    train, validation = toy[:64], toy[64:]
    probe = Packed.of([*(sentence.text for sentence in validation), *_AWKWARD])

    def trained(labels: list[Sentence], weights: list[float] | None = None) -> Segmenter:
        return Trainer(TrainingSet(labels, weights), validation, Training(replicas=1), inline()).best(name)

    def require(holds: bool | np.bool_, promise: str) -> None:
        if not holds:
            raise RayalError(f"The model {name!r} breaks its contract: it must {promise}.")

    segmenter = trained(train)
    logits = segmenter.model.logits(probe)
    require(segmenter.training["word_f1"] > 0.9, "learn a language of twelve words")
    require(np.array_equal(np.isfinite(logits), probe.decisions()), "give a finite logit at every decision")
    alone = np.concatenate([segmenter.model.logits(probe.slice(row, row + 1)) for row in range(len(probe))])
    require(np.allclose(alone, logits, atol=1e-3), "score a text the same whatever is beside it")
    require(
        np.array_equal(stored.from_bytes(stored.to_bytes(segmenter), name).model.logits(probe), logits), "load as saved"
    )
    require(np.array_equal(trained(train).model.logits(probe), logits), "be the same for the same seed and data")

    unknown = [Sentence(s.text, bytes([UNKNOWN] * len(s.gaps))) for s in train]
    require(evaluate(trained(train + 2 * unknown).model, validation).word_f1 > 0.9, "not learn from unknown gaps")
    wrong = [Sentence.from_tokens(sentence.text) for sentence in train]
    weighted = trained(train + wrong, [1.0] * len(train) + [1e-4] * len(wrong))
    require(evaluate(weighted.model, validation).word_f1 > 0.9, "heed the sentences' weights")
