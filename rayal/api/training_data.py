"""What `rayal train` learns from: files of labels, a campaign, and word lists."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from rayal.errors import InputError, bad_file
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.formats.weighted_files import read_weighted
from rayal.formats.word_lists import read_words
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    """The labels to train on, those that are held out, and the word list."""

    labels: list[Sentence] = field(default_factory=list)
    weights: list[float] | None = None
    validation: list[Sentence] = field(default_factory=list)
    test: list[Sentence] = field(default_factory=list)
    """This is a campaign's test set, which nothing may learn from."""
    words: list[str] = field(default_factory=list)

    @classmethod
    def read(
        cls,
        train: Sequence[str],
        validation: Sequence[str],
        words: Sequence[str],
        campaign: str | None,
        read_options: ReadOptions,
    ) -> "TrainingData":
        """Read the files, which add to whatever the campaign holds."""
        if campaign is None and not (train and validation):
            raise InputError("Give --train and --validation, or --campaign.")
        base = cls() if campaign is None else cls._of_campaign(campaign)
        labels, weights = read_weighted(train, read_options) if train else ([], None)
        if base.weights:
            weights = base.weights + (weights or [1.0] * len(labels))
        labels = base.labels + labels
        held_out = base.validation + (read_labels(validation, read_options) if validation else [])
        if campaign is not None and not (labels and held_out):
            cause = f"it has no {'validation' if labels else 'training'} labels yet"
            raise bad_file(campaign, cause, "Take in the answers to its first batch with `rayal ingest`")
        if shared := len({s.text for s in labels} & {s.text for s in base.test}):
            log.warning("%d of the campaign's test sentences are also training sentences, which flatters F1", shared)
        return cls(
            labels, weights, held_out, base.test, sorted({*base.words, *read_words(words, read_options.encoding)})
        )

    @classmethod
    def _of_campaign(cls, url: str) -> "TrainingData":
        from rayal.campaign.analysis.models import unexpired
        from rayal.campaign.answers import spool
        from rayal.campaign.log.store import Store

        spool.take_in(store := Store.open(url))
        ledger = store.ledger()
        kept = unexpired(ledger.training(), ledger, store.settings(), time.time())
        labels, weights = [label for label, _ in kept], [weight for _, weight in kept]
        return cls(labels, weights, ledger.labels("validation"), ledger.labels("test"), ledger.words())
