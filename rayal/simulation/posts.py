"""Join labelled sentences into posts, so that a simulation can rehearse on long rows."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice

import numpy as np

from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

RUNS = (1, 1, 2, 2, 3, 4, 6, 12)
"""A post's number of sentences is one of these, at random. Most posts are short, and a few hold much of the text."""


def as_posts(sentences: Sequence[Sentence], known: Sequence[Sentence], seed: int) -> Iterator[Sentence]:
    """Join runs of neighbours. Copies of `known` sentences are left out, since no guard sees them inside a post."""
    keys = folded_keys(Packed.of([one.text for one in sentences]))
    kept = compress(sentences, ~among(keys, Fingerprints.of([one.text for one in known]).keys))
    random = np.random.default_rng(seed)
    while run := list(islice(kept, RUNS[random.integers(len(RUNS))])):
        tokens = run[0].tokens
        for one in run[1:]:
            is_spaced = tokens[-1][-1].isspace() or one.text[0].isspace()
            tokens += one.tokens if is_spaced else [" ", *one.tokens]
        yield Sentence.from_tokens(tokens)
