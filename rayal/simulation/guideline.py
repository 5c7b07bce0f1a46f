"""In this made-up change of guideline, the commonest pairs of words become compounds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rayal.text.sentence import Sentence


@dataclass(frozen=True)
class Guideline:
    """A guideline that joins these pairs of words wherever they meet."""

    compounds: frozenset[tuple[str, str]]

    @classmethod
    def touching(cls, labels: Sequence[Sentence], share: float) -> "Guideline":
        """Make a guideline with just enough compounds to change this share of the sentences."""
        holders = defaultdict(set)
        for row, sentence in enumerate(labels):
            for pair in pairwise(sentence.tokens):
                if not any(token.isspace() for token in pair):
                    holders[pair].add(row)
        compounds, touched = [], set[int]()
        for pair, _ in Counter({pair: len(rows) for pair, rows in holders.items()}).most_common():
            if len(touched) >= share * len(labels):
                break
            compounds.append(pair)
            touched |= holders[pair]
        return cls(frozenset(compounds))

    def apply(self, sentence: Sentence) -> Sentence:
        """Label the sentence as this guideline would have it."""
        tokens = sentence.tokens
        joined = tokens[:1]
        for pair in pairwise(tokens):
            joined.append(joined.pop() + pair[1] if pair in self.compounds else pair[1])
        return Sentence.from_tokens(joined)
