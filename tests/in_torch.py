"""The network as a torch module, and its training by autograd, to which the kernels are held."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from rayal.models.feedforward.minibatches import Minibatch
from rayal.models.feedforward.trainer import DENSE_RATE, FIRST_SQUARE, TABLE_RATE
from rayal.models.network import Parameters
from rayal.runtime.weights import EMBEDDING, INPUTS


class TorchNetwork(nn.Module):
    def __init__(self, weights: Parameters) -> None:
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

    def weights(self) -> Parameters:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


class AutogradTrainer:
    """This trainer defines a step: the summed log loss, Adam on the dense layers, Adagrad on the table."""

    def __init__(self, weights: Parameters) -> None:
        self.network = network = TorchNetwork(weights)
        self.adam = torch.optim.Adam(network.dense())
        self.squares = torch.full((len(network.table),), FIRST_SQUARE, device=network.table.device)

    def step(self, batch: Minibatch, decay: float) -> None:
        network = self.network
        arrays = (batch.rows.astype(np.int64), batch.scales, batch.windows, batch.targets, batch.weights)
        rows, scales, windows, targets, weights = (torch.from_numpy(a).to(network.table.device) for a in arrays)
        positions = network.embed(rows, scales).detach().requires_grad_()
        logits = network.decide(positions, windows)
        self.adam.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum").backward()
        self.adam.param_groups[0]["lr"] = DENSE_RATE * decay
        self.adam.step()
        assert positions.grad is not None
        uses = (scales[..., None] * positions.grad[:, None]).flatten(0, 1)
        rows = rows.flatten()
        self.squares.index_add_(0, rows, uses.square().mean(1))
        network.table.data.index_add_(0, rows, uses * self.squares[rows, None].rsqrt(), alpha=-TABLE_RATE * decay)

    def weights(self) -> Parameters:
        return self.network.weights()
