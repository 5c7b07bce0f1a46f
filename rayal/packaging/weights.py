"""Takes from a model the arrays that segmenting needs, and shrinks them."""

import numpy as np
from numpy.typing import NDArray

from rayal.errors import bad_file
from rayal.models.feedforward.weights import FeedForward
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.perceptron import Perceptron
from rayal.runtime.weights import LONGEST, PAGE, RESERVED_ROWS, Weights
from rayal.text.characters import tied_classes

_STEPS, _STEPS_AN_OCTAVE = 256, 8


def weights_of(model: Model, file: str) -> Weights:
    """Return the model's weights exactly, or refuse a model that the runtime cannot run."""
    network = model.network if isinstance(model, Perceptron) else model
    if not isinstance(network, FeedForward):
        cause = (
            "a mixture cannot be packaged, because a package holds one network and a mixture averages several"
            if isinstance(model, Mixture)
            else f"the custom model {model.kind} cannot be packaged, because only its own code can run it"
        )
        raise bad_file(file, cause, "Train one with --model feedforward or --model perceptron, and with no --mix")
    pages: dict[bytes, int] = {}
    blocks = [*tied_classes().reshape(-1, PAGE), np.zeros(PAGE, np.uint8)]  # the last is the edge's
    numbers = [pages.setdefault(block.tobytes(), len(pages)) for block in blocks]
    listed = network.word_list.words if network.word_list else np.zeros((0, LONGEST), np.uint32)
    return Weights(
        pages=np.array(numbers, np.uint16),
        classes=np.frombuffer(b"".join(pages), np.uint8).reshape(-1, PAGE),
        words=np.ascontiguousarray(network.lexicon.words.T),
        word_list=np.ascontiguousarray(listed.T),
        table=network.table,
        steps=np.zeros(len(network.table), np.uint8),
        units=np.ones(1, np.float32),
        hidden=network.hidden,
        hidden_bias=network.hidden_bias,
        output=network.output,
        output_bias=network.output_bias,
        normalises=np.array(network.normalises),
    )


def pruned(weights: Weights, share: float) -> Weights:
    """Zero the weakest n-gram rows, as many as hold this share of all those rows' squared weights.

    A row of zeros is what an n-gram has that training never saw.
    """
    table = weights.table.astype(np.float32)
    grams = table[RESERVED_ROWS : RESERVED_ROWS + weights.gram_rows]
    squares = np.square(grams, dtype=np.float64).sum(axis=1)
    order = np.argsort(squares, kind="stable")
    running = np.cumsum(squares[order])
    grams[order[running <= share * running[-1]]] = 0
    return weights._replace(table=table)


def quantised(weights: Weights) -> Weights:
    """Round each weight to a byte, in the smallest of a ladder of units in which its row still fits."""
    largest = np.abs(weights.table).max(axis=1)
    units = _ladder(float(largest.max()) / 127 or 1.0)
    steps = np.minimum(np.searchsorted(units * 127, largest), _STEPS - 1).astype(np.uint8)
    table = np.rint(weights.table / units[steps, None]).astype(np.int8)
    return weights._replace(table=table, steps=steps, units=units)


def _ladder(top: float) -> NDArray[np.float32]:
    """The rungs are made with exact arithmetic, since a power's last bit differs between machines."""
    octave, rung = np.divmod(np.arange(1, _STEPS + 1), _STEPS_AN_OCTAVE)
    return np.ldexp(top * (1 + rung / _STEPS_AN_OCTAVE), octave - _STEPS // _STEPS_AN_OCTAVE).astype(np.float32)
