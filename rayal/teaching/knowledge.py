"""Learn what unlabelled text can say about words: its counts, and a language model in each direction."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.models.model import Arrays
from rayal.models.spec import ALONE, Resources
from rayal.teaching.counts import Counts
from rayal.teaching.language_model import train_language_model
from rayal.text.characters import CODE_POINTS
from rayal.text.packed import Packed

_MOST_LETTERS = 2000
_RARE = 1


@dataclass(frozen=True)
class Knowledge:
    """What a teacher knows before it sees a label."""

    counts: Counts
    symbols: NDArray[np.int16]
    """Each code point's symbol in the language models. The rarest share one."""
    language_models: tuple[Arrays, Arrays]
    """The first reads forwards, and the second backwards."""

    @classmethod
    def of(cls, texts: Packed, seed: int, device: str, runner: Runner) -> Knowledge:
        frequencies = np.bincount(texts.codes)
        letters = np.argsort(-frequencies, kind="stable")[: min(np.count_nonzero(frequencies), _MOST_LETTERS)]
        symbols = np.full(CODE_POINTS, _RARE, np.int16)
        symbols[letters] = _RARE + 1 + np.arange(len(letters))
        job = (np.insert(symbols[texts.codes], texts.offsets, 0), int(symbols.max()) + 1, seed, device)
        models = dict(runner.map("read", train_language_model, job, [False, True], resources_on(device)))
        return cls(Counts.of(texts, runner), symbols, (models[0], models[1]))


def resources_on(device: str) -> Resources:
    """Return what a task that runs one of the teacher's networks asks Ray for."""
    return {"GPU": 1} if device == "cuda" else ALONE
