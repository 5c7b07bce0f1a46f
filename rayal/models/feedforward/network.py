"""This is the feed-forward segmenter as a torch module."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from rayal.models.feedforward.weights import EMBEDDING, INPUTS, Weights


class Network(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.table, self.hidden, self.hidden_bias, self.output, self.output_bias = (
            nn.Parameter(torch.tensor(array)) for array in weights.values()
        )

    def dense(self) -> list[nn.Parameter]:
        return [self.hidden, self.hidden_bias, self.output, self.output_bias]

    def embed(self, rows: Tensor, scales: Tensor) -> Tensor:
        """Scale and sum each position's table rows. A scale of zero drops a feature."""
        return nn.functional.embedding_bag(rows, self.table, per_sample_weights=scales, mode="sum")

    def decide(self, positions: Tensor, windows: Tensor) -> Tensor:
        """Return the logit of each window, which is given as the index of its first position."""
        inputs = positions.flatten().unfold(0, INPUTS, EMBEDDING)[windows]
        return torch.addmm(self.hidden_bias, inputs, self.hidden).relu() @ self.output + self.output_bias

    def forward(self, rows: Tensor, scales: Tensor, windows: Tensor) -> Tensor:
        return self.decide(self.embed(rows, scales), windows)

    def weights(self) -> Weights:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
