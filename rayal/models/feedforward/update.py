"""Updates a released network with a few more labels, so that it cuts those rightly and little else changes.

The dense layers stay as they are. First the table trains on all the labels for two epochs, at a twentieth of the usual
rate. Then only the rows of the longest n-grams move, which few other texts share, until the new labels are cut as they
say.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rayal.models.byte_weights import rounded
from rayal.models.examples import Examples
from rayal.models.feedforward.minibatches import DROPOUT, minibatches
from rayal.models.feedforward.trainer import TABLE_RATE, FusedTrainer, train_network
from rayal.models.network import FeedForward
from rayal.models.runs import is_held, is_learnt
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

GENTLE_RATE, GENTLE_EPOCHS = 0.0025, 2
_FULL_SHARE = 0.1
"""The pass is gentler still where less than this share of the labelled text is new."""
MENDING_RATE, MOST_MENDING = 0.03, 60
_LONGEST_GRAMS = 4  # the feature's column
_MENDING_SQUARE, _FROZEN = 1e-2, 1e30
"""Adagrad divides a row's step by the root of its accumulator, so a huge one freezes the row."""

GapTest = Callable[[NDArray[np.float32]], NDArray[np.bool_]]


def network_of(examples: Examples, seed: int) -> FeedForward:
    """Update the base if the examples say what is new to it, and otherwise train as usual."""
    return train_network(examples, seed) if examples.new is None else _updated(examples, seed)


def _updated(examples: Examples, seed: int) -> FeedForward:
    assert examples.start is not None
    trainer = FusedTrainer({name: array.copy() for name, array in examples.start.items()})
    share = sum(len(label.text) for label in examples.new or ()) / examples.present.sum()
    for batch in minibatches(examples, seed, GENTLE_EPOCHS):
        trainer.step(batch, GENTLE_RATE / TABLE_RATE * min(share / _FULL_SHARE, 1), dense_rate=0)
    network = FeedForward(
        examples.lexicon, **trainer.weights(), word_list=examples.word_list, normalises=True, holds=examples.holds
    )
    return mended(replace(network, table=rounded(trainer.table)), examples.new or (), seed)


def mended(network: FeedForward, labels: Sequence[Sentence], seed: int) -> FeedForward:
    """Move the rows of the longest n-grams until the network cuts these labels as they say."""
    weights = network.widened(len(network.table), network.word_list is not None)
    trainer = FusedTrainer({name: array.copy() for name, array in weights.items()})
    for _ in range(MOST_MENDING):
        if not (wrong := _miscut(network, labels, is_learnt)):
            break
        mending = Examples.of(wrong, most_rows=len(network.table), base=network, new=())
        trainer.squares[:] = _FROZEN
        trainer.squares[mending.rows[mending.present, _LONGEST_GRAMS]] = _MENDING_SQUARE
        for batch in minibatches(mending, seed, 1, DROPOUT * 0):
            trainer.step(batch, MENDING_RATE / TABLE_RATE, dense_rate=0)
        network = replace(network, table=rounded(trainer.table))
    return network


def overruled(network: FeedForward, labels: Sequence[Sentence]) -> list[Sentence]:
    """Return the labels that go against a held gap, which no mending can move."""
    return _miscut(network, labels, is_held)


def _miscut(network: FeedForward, labels: Sequence[Sentence], is_judged: GapTest) -> list[Sentence]:
    """Return the labels that have a judged gap at which the network is wrong."""
    if not labels:
        return []
    texts = Packed.of([label.text for label in labels])
    gaps = pack_gaps(labels)
    logits = network.logits(texts)
    wrong = is_judged(logits) & (gaps != UNKNOWN) & ((gaps == BREAK) != (logits > 0))
    return [labels[row] for row in np.unique(np.searchsorted(texts.offsets, np.flatnonzero(wrong), side="right") - 1)]
