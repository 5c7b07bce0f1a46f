"""The check of the contract that every model, ours or a user's, must keep."""

import random
from collections.abc import Iterator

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
    for promise, is_kept in _promises(name):
        if not is_kept:
            raise RayalError(f"The model {name!r} breaks its contract: it must {promise}.")


def _promises(name: str) -> Iterator[tuple[str, bool]]:
    """Test the model's promises one at a time, and yield each with whether it is kept."""
    dice = random.Random(0)
    toy = [Sentence.from_tokens(dice.choices(_WORDS, k=dice.randint(2, 6))) for _ in range(200)]
    train = toy[:64]
    validation = toy[64:]
    probe = Packed.of([*(sentence.text for sentence in validation), *_AWKWARD])

    def trained(labels: list[Sentence], weights: list[float] | None = None) -> Segmenter:
        return Trainer(TrainingSet(labels, weights), validation, Training(replicas=1), inline()).best(name)

    def has_learnt(segmenter: Segmenter) -> bool:
        return evaluate(segmenter.model, validation).word_f1 > 0.9

    segmenter = trained(train)
    logits = segmenter.model.logits(probe)
    yield "learn a language of twelve words", has_learnt(segmenter)
    yield "give a finite logit at every decision", np.array_equal(np.isfinite(logits), probe.decisions())

    logits_alone = [segmenter.model.logits(probe.slice(row, row + 1)) for row in range(len(probe))]
    yield "score a text the same whatever is beside it", np.allclose(np.concatenate(logits_alone), logits, atol=1e-3)

    reloaded = stored.from_bytes(stored.to_bytes(segmenter), name)
    yield "load as saved", np.array_equal(reloaded.model.logits(probe), logits)
    yield "be the same for the same seed and data", np.array_equal(trained(train).model.logits(probe), logits)

    unlabelled = [Sentence(label.text, bytes([UNKNOWN] * len(label.gaps))) for label in train]
    yield "not learn from unknown gaps", has_learnt(trained(train + 2 * unlabelled))

    wrong = [Sentence.from_tokens(label.text) for label in train]
    weights = [1.0] * len(train) + [1e-4] * len(wrong)
    yield "heed the sentences' weights", has_learnt(trained(train + wrong, weights))
