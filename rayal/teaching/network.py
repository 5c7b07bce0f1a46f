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
    """These are the table rows of the features that the fast network has too."""
    statistics: NDArray[np.float32]


class TeacherNetwork(nn.Module):
    """The language models are frozen, and an encoder, if there is one, is tuned."""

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
        device, drop = self.table.device, nn.functional.dropout
        mirror = torch.tensor(inputs.windows.mirror, device=device)
        symbols = torch.tensor(self.symbols[inputs.codes], dtype=torch.int64, device=device)
        read_forwards, read_backwards = self.language_models
        states = torch.cat([read_forwards(symbols), reordered(read_backwards(reordered(symbols, mirror)), mirror)], 2)
        parts = [
            self._embedded(torch.tensor(inputs.rows, dtype=torch.int64, device=device)),
            torch.tensor(inputs.statistics, device=device),
            self.projection(drop(states, 0.2, self.training)),
        ]
        if self.encoder and self.encoder_projection:
            rows = zip(inputs.codes, inputs.windows.lengths, strict=True)
            texts = [codes[:length].tobytes().decode("utf-32-le", "replace") for codes, length in rows]
            parts.append(self.encoder_projection(self.encoder(texts)))
        known = drop(torch.cat([part.to(parts[-1].dtype) for part in parts], 2), 0.05, self.training)
        backwards = reordered(recurred(self.backwards, reordered(known, mirror))[0], mirror)
        both = drop(torch.cat([recurred(self.forwards, known)[0], backwards], 2), 0.1, self.training)
        return self.output(torch.cat([both, both.roll(-1, 1)], 2))[..., 0].float()

    def _embedded(self, rows: Tensor) -> Tensor:
        scales = None
        if self.training:
            kept = _SHOWN * (1 - torch.tensor(DROPOUT[: rows.shape[2]], device=rows.device))
            scales = ((torch.rand(rows.shape, device=rows.device) < kept) / kept).flatten(0, 1)
        sums = nn.functional.embedding_bag(
            rows.flatten(0, 1), self.table, mode="sum", sparse=True, per_sample_weights=scales
        )
        return sums.unflatten(0, rows.shape[:2])
