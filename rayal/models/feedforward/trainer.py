"""Train one replica of the network. Its weights depend on the seed and the data alone."""

import numpy as np

from rayal.compiled import aligned
from rayal.models.byte_weights import rounded
from rayal.models.examples import Examples
from rayal.models.features import counted
from rayal.models.feedforward import fused
from rayal.models.feedforward.minibatches import Minibatch, minibatches
from rayal.models.network import FeedForward, Parameters
from rayal.runtime.weights import EMBEDDING, INPUTS, UNITS

TABLE_RATE = 0.05
DENSE_RATE = 0.01
FIRST_SQUARE = 1e-8  # where Adagrad's accumulators start


def initial_weights(table_rows: int, seed: int) -> Parameters:
    """Return the weights that the replica with this seed starts from."""
    random = np.random.default_rng([seed, 1])  # the seed alone orders the examples
    return {
        "table": np.zeros((table_rows, EMBEDDING), np.float32),  # an n-gram that training never saw says nothing
        "hidden": random.standard_normal((INPUTS, UNITS), np.float32) * np.float32(INPUTS**-0.5),
        "hidden_bias": np.full(UNITS, 0.01, np.float32),
        "output": random.standard_normal(UNITS, np.float32) * np.float32(UNITS**-0.5),
        "output_bias": np.zeros(1, np.float32),
    }


def train_network(examples: Examples, seed: int) -> FeedForward:
    """Train from the examples' base, or from random weights. The rates fall to zero over the second half."""
    start = examples.start
    weights = {name: start[name].copy() for name in start} if start else initial_weights(examples.table_rows, seed)
    trainer = FusedTrainer(weights)
    for batch in minibatches(examples, seed):
        trainer.step(batch, min(1.0, 2 * (1 - batch.progress)))
    weights = trainer.weights() | {"table": rounded(trainer.weights()["table"])}
    return FeedForward(examples.lexicon, **weights, word_list=examples.word_list, normalises=True, holds=examples.holds)


class FusedTrainer:
    """A step minimises the summed log loss, by Adam on the dense layers and Adagrad on the table."""

    def __init__(self, weights: Parameters) -> None:
        self._weights = {name: aligned(array, writable=True) for name, array in weights.items()}
        self.table, *dense = self._weights.values()
        self.dense = tuple(array.reshape(-1) for array in dense)
        self.moments = np.zeros((2, sum(map(len, self.dense))), np.float32)
        self.squares = np.full(len(self.table), FIRST_SQUARE, np.float32)
        self.steps = 0

    def step(self, batch: Minibatch, decay: float, dense_rate: float = DENSE_RATE) -> None:
        self.steps += 1
        fused.step(
            self.table, self.squares, self.dense, self.moments,
            batch.rows, batch.scales, batch.windows, batch.targets, batch.weights,
            self.steps, dense_rate * decay, np.float32(TABLE_RATE * decay), counted(batch.rows),
        )  # fmt: skip

    def weights(self) -> Parameters:
        return self._weights
