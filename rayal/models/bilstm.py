"""A character BiLSTM in torch, as a worked example of a custom model. It is installed under the name `bilstm`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from rayal.text.sentence import UNKNOWN, Sentence

_CHARACTERS, _PAIRS, _WIDTH = 8191, 32749, 48
_EPOCHS, _MIN_STEPS, _BATCH = 4, 120, 32


class BiLSTM(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.characters = nn.Embedding(_CHARACTERS, _WIDTH // 2)
        self.pairs = nn.Embedding(_PAIRS, _WIDTH // 2)
        nn.init.zeros_(self.pairs.weight)  # a pair that training never saw says nothing
        self.forwards, self.backwards = (nn.LSTM(_WIDTH, _WIDTH, batch_first=True) for _ in range(2))
        self.output = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Give each text a padded row of logits. Each direction meets its padding last, so that it changes nothing."""
        device = self.pairs.weight.device
        codes = pad_sequence([torch.tensor([*map(ord, text), 0]) for text in texts], batch_first=True).to(device)
        pairs = (codes[:, :-1] * 1_114_111 + codes[:, 1:]) % _PAIRS
        inputs = torch.cat([self.characters(codes[:, :-1] % _CHARACTERS), self.pairs(pairs)], 2)
        inputs = nn.functional.dropout(inputs, 0.2, self.training)
        lengths = torch.tensor([len(text) for text in texts], device=device)
        mirror = (lengths[:, None] - 1 - torch.arange(inputs.shape[1], device=device)) % inputs.shape[1]
        mirror = mirror[..., None].expand_as(inputs)
        behind, _ = self.forwards(inputs)
        mirrored, _ = self.backwards(inputs.gather(1, mirror))
        ahead = mirrored.gather(1, mirror)
        return self.output(torch.cat([behind[:, :-1], ahead[:, 1:]], 2))[..., 0]


class BiLSTMSegmenter:
    """Wraps the torch module in the four methods that rayal calls."""

    resources: ClassVar[dict[str, float]] = {"CPU": 1}

    def __init__(self, module: BiLSTM) -> None:
        self.module = module.eval()

    @classmethod
    def train(
        cls,
        sentences: Sequence[Sentence],
        weights: Sequence[float],
        validation: Sequence[Sentence],
        seed: int,
        device: str,
    ) -> BiLSTMSegmenter:
        torch.manual_seed(seed)
        module = BiLSTM().to(device)
        optimiser = torch.optim.Adam(module.parameters(), 0.01)
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index].text))
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        for _ in range(max(_EPOCHS, _MIN_STEPS // len(batches))):
            for batch in (batches[index] for index in torch.randperm(len(batches)).tolist()):
                rows = [torch.tensor(list(sentences[index].gaps), dtype=torch.float32) for index in batch]
                gaps = pad_sequence(rows, batch_first=True, padding_value=UNKNOWN).to(device)
                weight = (gaps != UNKNOWN) * torch.tensor([weights[index] for index in batch], device=device)[:, None]
                logits = module([sentences[index].text for index in batch])
                optimiser.zero_grad()
                nn.functional.binary_cross_entropy_with_logits(logits, gaps.clamp(max=1), weight).backward()
                optimiser.step()
        return cls(module)

    def logits(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        logits: dict[int, NDArray[np.float32]] = {}
        while order:  # longest first, in batches of about the same number of code points
            size = max(16_384 // len(texts[order[-1]]), 1)
            batch = order[-size:]
            order = order[:-size]
            with torch.inference_mode():
                rows = self.module([texts[index] for index in batch]).cpu().numpy()
            logits |= {index: row[: len(texts[index]) - 1] for index, row in zip(batch, rows, strict=True)}
        return [logits[index] for index in range(len(texts))]

    def save(self) -> bytes:
        return safetensors.torch.save({name: value.cpu().clone() for name, value in self.module.state_dict().items()})

    @classmethod
    def load(cls, data: bytes, device: str) -> BiLSTMSegmenter:
        module = BiLSTM()
        module.load_state_dict(safetensors.torch.load(data))
        return cls(module.to(device))
