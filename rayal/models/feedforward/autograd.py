"""Train the network with torch, on any of its devices."""

import numpy as np
import torch

from rayal.errors import InputError
from rayal.models.feedforward.minibatches import Minibatch
from rayal.models.feedforward.network import Network
from rayal.models.feedforward.training import DENSE_RATE, FIRST_SQUARE, TABLE_RATE
from rayal.models.feedforward.weights import Weights


class AutogradTrainer:
    """This trainer defines a step: the summed log loss, Adam on the dense layers, Adagrad on the table."""

    def __init__(self, weights: Weights, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("This torch cannot use the GPU. Install its CUDA build, or use --device cpu.")
        self.network = network = Network(weights).to(device)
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
        uses, rows = (scales[..., None] * positions.grad[:, None]).flatten(0, 1), rows.flatten()
        self.squares.index_add_(0, rows, uses.square().mean(1))
        network.table.data.index_add_(0, rows, uses * self.squares[rows, None].rsqrt(), alpha=-TABLE_RATE * decay)

    def weights(self) -> Weights:
        return self.network.weights()
