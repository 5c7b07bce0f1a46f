"""Learn what unlabelled text can say about words: its counts, and a language model in each direction."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rayal.execution.runner import Runner
from rayal.models.model import Arrays
from rayal.models.spec import ALONE, Resources
from rayal.runtime.weights import CODE_POINTS
from rayal.teaching.counts import GramCounts
from rayal.teaching.tensors import fast_arithmetic, recurred, trained_arrays
from rayal.text.packed import Packed

UNITS = 128
_EMBEDDING = 32
_ROWS, _ROW_LENGTH = 32, 64  # the shape of a batch
_RATE = 0.008
_FEWEST_STEPS, _MOST_STEPS, _MOST_PASSES = 600, 3000, 8
"""A language model reads at most 6 million code points, and a small sample as many as eight times."""
_MOST_LETTERS = 2000
_RARE = 1  # the symbol of every other code point


class LanguageModel(nn.Module):
    """An LSTM that predicts the next symbol. Symbol 0 stands between texts."""

    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols, _EMBEDDING)
        self.lstm = nn.LSTM(_EMBEDDING, UNITS, batch_first=True)
        self.output = nn.Linear(UNITS, symbols)

    def forward(self, symbols: Tensor) -> Tensor:
        """Return the state after each symbol of each text."""
        return recurred(self.lstm, self.embedding(nn.functional.pad(symbols, (1, 0))))[0][:, 1:]


def train_language_model(job: tuple[NDArray[np.int16], int, int, str], is_backwards: bool) -> Arrays:
    """Train a model on the start of a long stream, or on a short one a few times: too few to learn it by heart."""
    stream, symbols, seed, device = job
    arithmetic = fast_arithmetic(device)
    torch.manual_seed(seed)
    model = LanguageModel(symbols).to(device)
    optimiser = torch.optim.Adam(model.parameters(), _RATE, fused=True)
    steps_a_pass = math.ceil(len(stream) / (_ROWS * _ROW_LENGTH))
    steps = min(max(steps_a_pass, _FEWEST_STEPS), _MOST_STEPS, _MOST_PASSES * steps_a_pass)
    rows = np.resize(stream[::-1] if is_backwards else stream, (_ROWS, steps * _ROW_LENGTH + 1))
    state = None
    for step in range(steps):
        start = step * _ROW_LENGTH
        batch = torch.tensor(rows[:, start : start + _ROW_LENGTH + 1], dtype=torch.int64, device=device)
        with arithmetic:
            states, state = recurred(model.lstm, model.embedding(batch[:, :-1]), state)
            loss = nn.functional.cross_entropy(model.output(states).flatten(0, 1), batch[:, 1:].flatten())
        state = (state[0].detach(), state[1].detach())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = _RATE * min(1.0, 2 * (1 - step / steps))
        optimiser.step()
    return trained_arrays(model)


@dataclass(frozen=True)
class Knowledge:
    """What a teacher knows before it sees a label."""

    counts: GramCounts
    symbols: NDArray[np.int16]
    """Each code point's symbol in the language models. The rarest share one."""
    language_models: tuple[Arrays, Arrays]
    """The first reads forwards, and the second backwards."""

    @classmethod
    def of(cls, texts: Packed, seed: int, device: str, runner: Runner) -> Knowledge:
        """Train the language models on the texts, and count their n-grams."""
        symbols = _symbols_of(texts)
        stream = np.insert(symbols[texts.codes], texts.offsets, 0)
        job = (stream, int(symbols.max()) + 1, seed, device)
        models = dict(runner.map("read", train_language_model, job, [False, True], resources_on(device)))
        return cls(GramCounts.of(texts, runner), symbols, (models[0], models[1]))


def _symbols_of(texts: Packed) -> NDArray[np.int16]:
    """Give the texts' commonest code points a symbol each."""
    frequencies = np.bincount(texts.codes)
    letter_count = min(np.count_nonzero(frequencies), _MOST_LETTERS)
    letters = np.argsort(-frequencies, kind="stable")[:letter_count]
    symbols = np.full(CODE_POINTS, _RARE, np.int16)
    symbols[letters] = _RARE + 1 + np.arange(len(letters))
    return symbols


def resources_on(device: str) -> Resources:
    """Return what a task that runs one of the teacher's networks asks Ray for."""
    return {"GPU": 1} if device == "cuda" else ALONE
