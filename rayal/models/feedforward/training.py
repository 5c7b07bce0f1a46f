"""Train one replica of the network. Its weights depend on the seed and the data alone."""

import numpy as np
import torch

from rayal.errors import InputError
from rayal.models.examples import Examples
from rayal.models.features import counted
from rayal.models.feedforward import fused
from rayal.models.feedforward.minibatches import Minibatch, minibatches
from rayal.models.feedforward.network import Network
from rayal.models.feedforward.weights import FeedForward

TABLE_RATE = 0.05
DENSE_RATE = 0.01
_FIRST_SQUARE = 1e-8


def train_network(examples: Examples, seed: int, device: str = "cpu") -> FeedForward:
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("This torch cannot use the GPU. Install its CUDA build, or use --device cpu.")
    network = Network(examples.table_rows, seed).to(device)
    trainer = FusedTrainer(network) if device == "cpu" else AutogradTrainer(network)
    for batch in minibatches(examples, seed):
        trainer.step(batch, min(1.0, 2 * (1 - batch.progress)))
    return network.export(examples.lexicon, examples.word_list)


class AutogradTrainer:
    """This trainer defines a step: the summed log loss, Adam on the dense layers, Adagrad on the table."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.adam = torch.optim.Adam(network.dense())
        self.squares = torch.full((len(network.table),), _FIRST_SQUARE, device=network.table.device)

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


class FusedTrainer:
    """This trainer takes the same step through compiled kernels, for a network on the CPU."""

    def __init__(self, network: Network) -> None:
        self.table = network.table.detach().numpy()
        self.dense = tuple(parameter.detach().numpy().reshape(-1) for parameter in network.dense())
        self.moments = np.zeros((2, sum(map(len, self.dense))), np.float32)
        self.squares = np.full(len(self.table), _FIRST_SQUARE, np.float32)
        self.steps = 0

    def step(self, batch: Minibatch, decay: float) -> None:
        self.steps += 1
        fused.step(
            self.table, self.squares, self.dense, self.moments,
            batch.rows, batch.scales, batch.windows, batch.targets, batch.weights,
            self.steps, DENSE_RATE * decay, np.float32(TABLE_RATE * decay), counted(batch.rows),
        )  # fmt: skip
