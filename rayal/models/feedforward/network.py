"""This is the feed-forward segmenter as a torch module."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from rayal.models.feedforward.weights import EMBEDDING, INPUTS, UNITS, FeedForward
from rayal.models.lexicon import Lexicon


class Network(nn.Module):
    def __init__(self, table_rows: int, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        # A row starts at zero, so an n-gram that training never saw says nothing.
        self.table = nn.Parameter(torch.zeros(table_rows, EMBEDDING))
        self.hidden = nn.Parameter(torch.randn(INPUTS, UNITS, generator=generator) * INPUTS**-0.5)
        self.hidden_bias = nn.Parameter(torch.full((UNITS,), 0.01))
        self.output = nn.Parameter(torch.randn(UNITS, generator=generator) * UNITS**-0.5)
        self.output_bias = nn.Parameter(torch.zeros(1))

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

    def export(self, lexicon: Lexicon, word_list: Lexicon | None = None) -> FeedForward:
        weights = {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
        return FeedForward(lexicon, **weights, word_list=word_list, normalises=True)
