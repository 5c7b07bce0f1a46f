"""A segmenter is a trained model, together with what a selection needs to know about its training."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rayal.models.facts import TrainingFacts
from rayal.models.lexicon import Lexicon
from rayal.models.mixture import Mixture, UsesLexicon
from rayal.models.model import Model
from rayal.models.one_line import line_cutter
from rayal.models.tokens import breaks_of, tokens_of
from rayal.runtime.native import LineCutter
from rayal.runtime.parts import PartFinder
from rayal.runtime.respelling import Speller
from rayal.runtime.tokenizer import spans_along, spans_of
from rayal.runtime.weights import MARK, WHITE_SPACE
from rayal.stats.f1 import Scores, score
from rayal.text.characters import character_classes
from rayal.text.fingerprints import Fingerprints
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed, pack_gaps
from rayal.text.rules import Rules
from rayal.text.seen import Seen
from rayal.text.sentence import Sentence
from rayal.text.spelling_tables import speller

_FIRST_BLOCK = 256  # texts
_BLOCK = 30_000  # code points that are segmented at once, so that their arrays stay in the processor's cache


@dataclass(frozen=True)
class Segmenter:
    """A segmenter splits text into words. Get one from `rayal.train` or `rayal.load`."""

    model: Model = field(repr=False)
    junk_filter: JunkFilter = field(repr=False)
    known: Fingerprints = field(repr=False)
    """These are its training and validation sentences, which no batch that it scores may hold."""
    contexts: NDArray[np.uint32] = field(repr=False)
    """These are hashes of the contexts of the gaps that it was trained on."""
    training: TrainingFacts
    """This says how it was trained: the seed, every replica's validation F1, and which replica this is."""
    labelled_words: NDArray[np.uint64] | None = field(default=None, repr=False)
    """These are hashes of the words of its labels. Releases before 0.3.0 did not record them."""
    listed_words: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)
    """These are hashes of the user's word list, which gives parts even if the model does better without it."""
    learnt: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)
    """These are the sorted hashes of its labels, cuts included, by which an update knows a revised one."""
    seen: Seen = field(default_factory=Seen, repr=False)
    """This knows the text that it and its bases have met, on which it is never scored."""
    rules: Rules = field(default_factory=Rules, repr=False, compare=False)
    """These overrule the model when text is segmented. They are not stored, and no selection sees them."""

    def with_rules(self, rules: Rules) -> Segmenter:
        """Return a segmenter that has the same model, and obeys these rules in place of any others."""
        return replace(self, rules=rules)

    def segment(self, text: str) -> list[str]:
        """Return the text's tokens, which concatenate to the text."""
        tokens = self._line_cutter and self._line_cutter.tokens(text)
        return tokens or [text[start:end] for start, end in self.spans(text)]

    @cached_property
    def _line_cutter(self) -> LineCutter | None:
        network = getattr(self.model, "network", None)
        return line_cutter(network) if network and not self.rules else None

    def __getstate__(self) -> dict[str, object]:
        """What is worked out from the model stays behind when a segmenter is sent to a worker."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def segment_many(self, texts: Iterable[str]) -> list[list[str]]:
        """Return each text's tokens. This is quicker than calling `segment` for each."""
        if isinstance(texts, str):
            raise TypeError("segment_many takes a list of texts. For one text, call segment.")
        tokens, remaining, count = [], iter(texts), _FIRST_BLOCK
        while block := list(islice(remaining, count)):
            packed = Packed.of(block)
            count = 1 + min(_BLOCK * len(block) // (len(packed.codes) + 1), 8 * len(block))
            tokens += tokens_of(packed, breaks_of(packed, self.model.logits(packed), self.rules))
        return tokens

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return each token's start and end in code points, so that `text[start:end]` is the token."""
        if tokens := self._line_cutter and self._line_cutter.tokens(text):
            return spans_along(tokens)
        packed = Packed.of([text])
        return spans_of(breaks_of(packed, self.model.logits(packed), self.rules))

    def parts(self, text: str) -> list[tuple[int, int]]:
        """Return the spans to index for search: each token's, followed by those of the words inside it."""
        logits = self.model.logits(packed := Packed.of([text]))
        return self.part_finder.parts(text, spans_of(breaks_of(packed, logits, self.rules)), logits)

    @cached_property
    def part_finder(self) -> PartFinder:
        """This knows the words that can be parts."""
        lexicons = [words.hashes() for words in lexicons_of(self.model)]
        own = lexicons or ([] if self.labelled_words is None else [self.labelled_words])
        return PartFinder(set(np.concatenate([*own, self.listed_words]).tolist()), speller_of(self.model))

    def logits(self, text: str) -> list[float | None]:
        """Return the log-odds of a break at each gap, or None where no break can fall."""
        return nullable(next(predict(self.model, [text]))[1])


def lexicons_of(model: Model) -> list[Lexicon]:
    """Return the known words of a model and then its word list, if it has them."""
    members = model.members if isinstance(model, Mixture) else [model]
    user = next((member for member in members if isinstance(member, UsesLexicon)), None)
    return [words for words in (user.lexicon, user.word_list) if words] if user else []


def speller_of(model: Model) -> Speller | None:
    """Return the tables by which a model respells text, if it does."""
    members = model.members if isinstance(model, Mixture) else [model]
    return speller() if any(getattr(member, "holds", None) is not None for member in members) else None


def nullable(logits: NDArray[np.float32]) -> list[float | None]:
    return [None if logit == -np.inf else logit for logit in logits.tolist()]


def predict(model: Model, texts: Sequence[str]) -> Iterator[tuple[Sentence, NDArray[np.float32]]]:
    """Yield each text's best labelling, and the logits of its gaps."""
    packed = Packed.of(texts)
    logits = model.logits(packed)
    for text, start in zip(texts, packed.offsets.tolist(), strict=False):
        own = logits[start : start + max(len(text) - 1, 0)]
        yield Sentence(text, (own > 0).tobytes()), own


def evaluate(model: Model, gold: Sequence[Sentence]) -> Scores:
    """Score the model's segmentation of the sentences against their labels."""
    texts = Packed.of([sentence.text for sentence in gold])
    return score(texts, pack_gaps(gold), model.logits(texts) > 0)


def trivial_f1(gold: Sequence[Sentence]) -> float:
    """Return the best word F1 without learning: break nowhere, everywhere, at spaces, or between classes."""
    texts, gaps = Packed.of([sentence.text for sentence in gold]), pack_gaps(gold)
    classes = character_classes()[texts.codes]
    bases = classes[np.maximum.accumulate(np.where(classes == MARK, 0, np.arange(len(classes))))]
    following = np.roll(bases, -1)
    rules = (False, True, (bases == WHITE_SPACE) | (following == WHITE_SPACE), bases != following)
    return max(score(texts, gaps, texts.decisions() & rule).word_f1 for rule in rules)


def is_finite(model: Model) -> bool:
    return all(np.isfinite(array).all() for array in model.arrays().values())
