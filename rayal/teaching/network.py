"""The teacher's network is a BiLSTM over everything that is known about each code point."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rayal.models.feedforward.minibatches import DROPOUT
from rayal.teaching.counts import STATISTICS
from rayal.teaching.encoder import Pretrained
from rayal.teaching.knowledge import UNITS, Knowledge, LanguageModel
from rayal.teaching.tensors import load_arrays, recurred, reordered
from rayal.teaching.windows import Windows

_EMBEDDING, _PROJECTION, _UNITS = 24, 64, 96
_SHOWN = 0.6
"""The table's features are shown this much less often than to the fast network, so that the pool's must do more."""


@dataclass(frozen=True)
class TeacherInputs:
    """What the network is told about each code point of a batch of windows."""

    windows: Windows
    codes: NDArray[np.uint32]
    rows: NDArray[np.uint32]
    """The table rows of the features that the fast network has too."""
    statistics: NDArray[np.float32]


class TeacherNetwork(nn.Module):
    """Reads the fast network's features, the n-gram statistics, the language models' states, and any encoder's.

    The language models are frozen. The encoder is tuned.
    """

    def __init__(self, knowledge: Knowledge, table_rows: int, pretrained: Pretrained | None) -> None:
        super().__init__()
        self.symbols = knowledge.symbols
        self.language_models = nn.ModuleList(LanguageModel(int(self.symbols.max()) + 1) for _ in range(2))
        for model, arrays in zip(self.language_models, knowledge.language_models, strict=True):
            load_arrays(model.requires_grad_(False), arrays)
        self.encoder = pretrained.encoder() if pretrained else None
        self.table = nn.Parameter(torch.zeros(table_rows, _EMBEDDING))
        self.projection = nn.Linear(2 * UNITS, _PROJECTION)
        self.encoder_projection = nn.Linear(self.encoder.width, 2 * _PROJECTION) if self.encoder else None
        width = _EMBEDDING + STATISTICS + _PROJECTION * (3 if self.encoder else 1)
        self.forwards, self.backwards = (nn.LSTM(width, _UNITS, batch_first=True) for _ in range(2))
        self.output = nn.Sequential(nn.Linear(4 * _UNITS, _UNITS), nn.ReLU(), nn.Linear(_UNITS, 1))

    def forward(self, inputs: TeacherInputs) -> Tensor:
        """Return the logit of the gap after each position."""
        device = self.table.device
        mirror = torch.tensor(inputs.windows.mirror, device=device)
        parts = [
            self._embedded(torch.tensor(inputs.rows, dtype=torch.int64, device=device)),
            torch.tensor(inputs.statistics, device=device),
            self.projection(self._dropout(self._language_states(inputs, mirror), 0.2)),
        ]
        if self.encoder and self.encoder_projection:
            parts.append(self.encoder_projection(self.encoder(_texts_of(inputs))))
        features = self._dropout(torch.cat([part.to(parts[-1].dtype) for part in parts], 2), 0.05)
        mirrored_states, _ = recurred(self.backwards, reordered(features, mirror))
        backward_states = reordered(mirrored_states, mirror)
        forward_states, _ = recurred(self.forwards, features)
        states = self._dropout(torch.cat([forward_states, backward_states], 2), 0.1)
        on_both_sides_of_gap = torch.cat([states, states.roll(-1, 1)], 2)
        return self.output(on_both_sides_of_gap)[..., 0].float()

    def _language_states(self, inputs: TeacherInputs, mirror: Tensor) -> Tensor:
        """Return the two language models' states at each position."""
        symbols = torch.tensor(self.symbols[inputs.codes], dtype=torch.int64, device=mirror.device)
        read_forwards, read_backwards = self.language_models
        backward_states = reordered(read_backwards(reordered(symbols, mirror)), mirror)
        return torch.cat([read_forwards(symbols), backward_states], 2)

    def _dropout(self, values: Tensor, share: float) -> Tensor:
        return nn.functional.dropout(values, share, self.training)

    def _embedded(self, rows: Tensor) -> Tensor:
        """Sum each position's rows of the table. In training, some features are dropped at random."""
        scales = None
        if self.training:
            kept = _SHOWN * (1 - torch.tensor(DROPOUT[: rows.shape[2]], device=rows.device))
            scales = ((torch.rand(rows.shape, device=rows.device) < kept) / kept).flatten(0, 1)
        sums = nn.functional.embedding_bag(
            rows.flatten(0, 1), self.table, mode="sum", sparse=True, per_sample_weights=scales
        )
        return sums.unflatten(0, rows.shape[:2])


def _texts_of(inputs: TeacherInputs) -> list[str]:
    """Return each window's text, without its padding."""
    windows = zip(inputs.codes, inputs.windows.lengths, strict=True)
    return [codes[:length].tobytes().decode("utf-32-le", "replace") for codes, length in windows]
