"""Takes from a model the arrays that segmenting needs."""

import numpy as np

from rayal.errors import bad_file
from rayal.models.byte_weights import ROW_UNITS, in_bytes, rounded
from rayal.models.lexicon import Lexicon
from rayal.models.mixture import Mixture
from rayal.models.network import FeedForward
from rayal.models.segmenter import Segmenter
from rayal.runtime.weights import CODE_POINTS, RESERVED_ROWS, Weights
from rayal.text.characters import bonded_classes, paged
from rayal.text.spelling_tables import speller

_DIGITS_OF_A_SECRET = 7


def weights_of(segmenter: Segmenter, file: str) -> Weights:
    """Return the model's weights exactly, or refuse a model that the runtime cannot run."""
    model = segmenter.model
    network = getattr(model, "network", None)
    if not isinstance(network, FeedForward):
        cause = (
            "a mixture cannot be packaged, because a package holds one network and a mixture averages several"
            if isinstance(model, Mixture)
            else f"the custom model {model.kind} cannot be packaged, because only its own code can run it"
        )
        raise bad_file(file, cause, "Train one with --model feedforward or --model perceptron, and with no --mix")
    lexicon = network.lexicon
    if segmenter.labelled_words is None:  # such a model kept even a number that it met once
        lexicon = Lexicon.of(word for word in lexicon.listed() if sum(map(str.isdigit, word)) < _DIGITS_OF_A_SECRET)
    word_list = network.word_list or Lexicon.of([])
    words = lexicon.hashes()
    listed = word_list.hashes()
    pages, classes = paged(bonded_classes())
    traits, pieces, pairs = speller()
    trait_pages, traits = paged(traits[:CODE_POINTS])
    return Weights(
        pages=pages,
        classes=classes,
        words=words,
        word_list=listed,
        words_sieve=lexicon.sieve(),
        word_list_sieve=word_list.sieve(),
        other_words=np.setdiff1d(segmenter.listed_words, np.concatenate([words, listed])),
        table=network.table,
        steps=np.zeros(len(network.table), np.uint8),
        units=np.ones(1, np.float32),
        hidden=network.hidden,
        hidden_bias=network.hidden_bias,
        output=network.output,
        output_bias=network.output_bias,
        normalises=np.array(network.normalises),
        holds=np.zeros(0, np.int8) if network.holds is None else network.holds,
        trait_pages=trait_pages,
        traits=traits,
        pieces=pieces,
        pairs=pairs,
    )


def pruned(weights: Weights, share: float) -> Weights:
    """Round the table, and zero its weakest n-gram rows, as many as hold this share of those rows' squared weights.

    A row of zeros is what an n-gram has that training never saw.
    """
    table = rounded(weights.table.astype(np.float32))
    grams = table[RESERVED_ROWS : RESERVED_ROWS + weights.gram_rows]
    squares = np.square(grams, dtype=np.float64).sum(axis=1)
    order = np.argsort(squares, kind="stable")
    running = np.cumsum(squares[order])
    grams[order[running <= share * running[-1]]] = 0
    return weights._replace(table=table)


def shrunk(weights: Weights) -> Weights:
    """Store each weight as a byte, if that changes none of them."""
    table, steps = in_bytes(weights.table.astype(np.float32))
    is_exact = np.array_equal(table * ROW_UNITS[steps, None], weights.table)
    return weights._replace(table=table, steps=steps, units=ROW_UNITS) if is_exact else weights
