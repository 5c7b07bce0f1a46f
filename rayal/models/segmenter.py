"""A segmenter is a trained model, together with what a selection needs to know about its training."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rayal.models.facts import TrainingFacts
from rayal.models.kernel.tables import reading_tables
from rayal.models.lexicon import Lexicon
from rayal.models.mixture import Mixture, UsesLexicon
from rayal.models.model import Model
from rayal.models.tokens import native_tokenizer, stepwise_tokenizer
from rayal.runtime.questions import INDEX_TERMS, PARTS, QUERY_TERMS, SPANS, TOKENS, Tokenizer
from rayal.runtime.speller import Speller
from rayal.runtime.tables import Tables
from rayal.runtime.weights import MARK, WHITE_SPACE
from rayal.runtime.words import word_set
from rayal.stats.f1 import Scores, score
from rayal.text.characters import character_classes
from rayal.text.fingerprints import Fingerprints
from rayal.text.junk import JunkFilter
from rayal.text.packed import Packed, pack_gaps
from rayal.text.rules import Rules
from rayal.text.seen import Seen
from rayal.text.sentence import Sentence
from rayal.text.spelling_tables import speller
from rayal.text.term_tables import fold_tables


@dataclass(frozen=True)
class Segmenter:
    """A segmenter splits text into words. Get one from `rayal.train` or `rayal.load`."""

    model: Model = field(repr=False)
    junk_filter: JunkFilter = field(repr=False)
    known: Fingerprints = field(repr=False)
    """Its training and validation sentences, which no batch that it scores may hold."""
    contexts: NDArray[np.uint32] = field(repr=False)
    """Hashes of the contexts of the gaps that it was trained on."""
    training: TrainingFacts
    """How it was trained: the seed, every replica's validation F1, and which replica this is."""
    labelled_words: NDArray[np.uint64] | None = field(default=None, repr=False)
    """Hashes of the words of its labels. A model file before format version 3 has none."""
    listed_words: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)
    """Hashes of the user's word list, which gives parts even if the model does better without it."""
    learnt: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)
    """The sorted hashes of its labels, cuts included, by which an update knows a revised one."""
    seen: Seen = field(default_factory=Seen, repr=False)
    """The text that it and its bases have met, on which it is never scored."""
    rules: Rules = field(default_factory=Rules, repr=False, compare=False)
    """Rules that overrule the model when text is segmented. They are not stored, and no selection sees them."""

    def with_rules(self, rules: Rules) -> Segmenter:
        """Return a segmenter that has the same model, and obeys these rules in place of any others."""
        return replace(self, rules=rules)

    def segment(self, text: str) -> list[str]:
        """Return the text's tokens, which concatenate to the text."""
        return self.tokenizer.answer(text, TOKENS)

    def segment_many(self, texts: Iterable[str]) -> list[list[str]]:
        """Return each text's tokens. This is quicker than calling `segment` for each."""
        return self.tokenizer.segment_many(texts)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return each token's start and end in code points, so that `text[start:end]` is the token."""
        return self.tokenizer.answer(text, SPANS)

    def parts(self, text: str) -> list[tuple[int, int]]:
        """Return each token's span, followed by those of the words inside it."""
        return self.tokenizer.answer(text, PARTS)

    def index_terms(self, text: str) -> list[str]:
        """Return the terms under which to index a document: its words, each followed by the words inside it."""
        return self.tokenizer.answer(text, INDEX_TERMS)

    def query_terms(self, text: str) -> list[str]:
        """Return the terms that a document must have to match a query: its words, spelt as in `index_terms`."""
        return self.tokenizer.answer(text, QUERY_TERMS)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """A model that is one network runs wholly in the kernel. Any other gives the kernel its logits."""
        network = getattr(self.model, "network", None)
        tables = (network.tables if network else self._word_tables())._replace(
            others=word_set(self._other_words()), rules=self.rules.tables, folds=fold_tables()
        )
        return native_tokenizer(tables) if network else stepwise_tokenizer(tables, self.model)

    def _word_tables(self) -> Tables:
        word_sets = zip(("known", "listed"), (words.word_set for words in lexicons_of(self.model)), strict=False)
        tables = reading_tables()._replace(respells=int(speller_of(self.model) is not None))
        return tables._replace(**dict(word_sets))  # type: ignore[arg-type]

    def _other_words(self) -> NDArray[np.uint64]:
        """Return the hashes of the words that can be parts, though the model does not look them up."""
        lexicons = lexicons_of(self.model)
        if lexicons:
            return np.setdiff1d(self.listed_words, np.concatenate([words.word_set.hashes for words in lexicons]))
        return np.union1d(self.listed_words, self.listed_words if self.labelled_words is None else self.labelled_words)

    def __getstate__(self) -> dict[str, object]:
        """What is worked out from the model stays behind when a segmenter is sent to a worker."""
        return {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}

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
        gap_logits = logits[start : start + max(len(text) - 1, 0)]
        yield Sentence(text, (gap_logits > 0).tobytes()), gap_logits


def evaluate(model: Model, gold: Sequence[Sentence]) -> Scores:
    """Score the model's segmentation of the sentences against their labels."""
    texts = Packed.of([sentence.text for sentence in gold])
    return score(texts, pack_gaps(gold), model.logits(texts) > 0)


def trivial_f1(gold: Sequence[Sentence]) -> float:
    """Return the best word F1 without learning: break nowhere, everywhere, at spaces, or between classes."""
    texts = Packed.of([sentence.text for sentence in gold])
    gaps = pack_gaps(gold)
    classes = character_classes()[texts.codes]
    # A mark takes the class of the letter that it stands on.
    bases = classes[np.maximum.accumulate(np.where(classes == MARK, 0, np.arange(len(classes))))]
    following = np.roll(bases, -1)
    rules = (False, True, (bases == WHITE_SPACE) | (following == WHITE_SPACE), bases != following)
    return max(score(texts, gaps, texts.decisions() & rule).word_f1 for rule in rules)


def is_finite(model: Model) -> bool:
    return all(np.isfinite(array).all() for array in model.arrays().values())
