"""A character language model reads the pool in one direction. Its states know where words tend to end."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rayal.models.model import Arrays
from rayal.teaching.tensors import fast_arithmetic, recurred, trained_arrays

UNITS = 128
_EMBEDDING = 32
_ROWS, _STEPS = 32, 64
_RATE = 0.008
_FEWEST_STEPS, _MOST_STEPS, _MOST_PASSES = 600, 3000, 8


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
    """Read the start of a long stream of symbols, or a short one a few times: too few to learn any text by heart."""
    stream, symbols, seed, device = job
    arithmetic = fast_arithmetic(device)
    torch.manual_seed(seed)
    model = LanguageModel(symbols).to(device)
    optimiser = torch.optim.Adam(model.parameters(), _RATE, fused=True)
    steps = -(-len(stream) // (_ROWS * _STEPS))
    steps = min(max(steps, _FEWEST_STEPS), _MOST_STEPS, _MOST_PASSES * steps)
    rows = np.resize(stream[::-1] if is_backwards else stream, (_ROWS, steps * _STEPS + 1))
    state = None
    for step in range(steps):
        batch = torch.tensor(rows[:, step * _STEPS : (step + 1) * _STEPS + 1], dtype=torch.int64, device=device)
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
