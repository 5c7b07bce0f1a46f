"""Measure a segmenter against labelled text, and explain the result."""

import logging
import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from rayal.api.models import load
from rayal.api.values import Labels, taking_values
from rayal.campaign.intake.label_sets import label_rows
from rayal.campaign.labels.rows import SetRow, gaps_from_text
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_rules
from rayal.messages.wording import many
from rayal.models.kinds import for_scanning
from rayal.models.lexicon import Lexicon
from rayal.models.normalisation import as_seen, normalised
from rayal.models.segmenter import Segmenter, lexicons_of, speller_of
from rayal.models.tokens import breaks_of
from rayal.pipeline.placement import placed
from rayal.runtime.words import sealed, sums_of_words
from rayal.settings.common import OnDevice
from rayal.settings.declaration import from_flags
from rayal.stats.accuracy import interval_of
from rayal.stats.f1 import Scores, score, word_counts
from rayal.stats.mistakes import (
    Comparison,
    Mistakes,
    WordScores,
    commonest_mistakes,
    compared,
    scores_on,
    word_scores,
)
from rayal.storage import files
from rayal.storage.files import Location, Locations, urls_of
from rayal.text.alignment import realign, without_spacing
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, Sentence

log = logging.getLogger(__name__)

Given = Segmenter | Location | Callable[[str], Iterable[str]]
Subject = Segmenter | list[Sentence]
"""What is scored: a model, or another segmenter's cut of each labelled sentence."""


@dataclass(frozen=True)
class ExplainedScores(Scores):
    """A segmenter's scores, with what lies behind them. docs/models.md describes each field."""

    interval: tuple[float, float]
    trained_on: int | None
    unseen: WordScores | None = field(repr=False, hash=False)
    domains: dict[str, WordScores] = field(repr=False, hash=False)
    mistakes: Mistakes = field(repr=False, hash=False)
    against: Comparison | None = field(hash=False)


@taking_values(labels=["labels"], words=["dictionary"])
def evaluate(
    model: Given,
    labels: Labels,
    *,
    against: Given | None = None,
    dictionary: Locations | None = None,
    rules: Sequence[str] = (),
    output_format: str | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    device: str = "cpu",
    compute: Compute | None = None,
) -> ExplainedScores:
    """Measure a model, a file of another segmenter's output, or a function from a text to its tokens.

    `against` is a second one. `dictionary` and `rules` are for the first, in place of any that it has. `device` and
    `compute` matter only to a custom model: any other runs in this process.
    """
    from_flags(OnDevice, device=device)
    rows = label_rows(urls_of(labels), ReadOptions(label_format, encoding))
    given = [model] if against is None else [model, against]
    subjects = [_opened(one, rows, ReadOptions(output_format, encoding)) for one in given]
    if stated := read_rules(urls_of(dictionary), rules, encoding):
        if not isinstance(subjects[0], Segmenter):
            raise InputError("--dictionary and --rule apply to a rayal model, and not to an output. Leave them out.")
        subjects[0] = subjects[0].with_rules(stated)
    met = [_met_by(one, Packed.of([row["text"] for row in rows])) for one in subjects]
    is_fair = _fair(np.logical_or.reduce(met))
    rows, subjects = list(compress(rows, is_fair)), [_only(one, is_fair) for one in subjects]
    gold = [Sentence(row["text"], gaps_from_text(row["gaps"]) or b"") for row in rows]
    texts, true = Packed.of([label.text for label in gold]), pack_gaps(gold)
    with running(compute) as runner:
        cuts = [_cuts(one, gold, device, runner) for one in subjects]
    breaks = [pack_gaps(one) == BREAK for one in cuts]
    counts = [word_counts(texts, true, one) for one in breaks]
    places: dict[str, list[int]] = {}
    for place, row in enumerate(rows):
        if row["domain"]:
            places.setdefault(row["domain"], []).append(place)
    unseen = _unseen(subjects[0], [*gold, *cuts[0]]) if isinstance(subjects[0], Segmenter) else None
    return ExplainedScores(
        **asdict(score(texts, true, breaks[0])),
        interval=interval_of(counts[0].tolist()),
        trained_on=int(met[0].sum()) if isinstance(subjects[0], Segmenter) else None,
        unseen=None if unseen is None else scores_on(unseen.__contains__, gold, cuts[0]),
        domains={domain: word_scores(counts[0][places[domain]]) for domain in sorted(places)},
        mistakes=commonest_mistakes(gold, cuts[0]),
        against=None if against is None else compared(gold, cuts, counts),
    )


def _opened(given: Given, rows: Sequence[SetRow], read_options: ReadOptions) -> Subject:
    """A model file may have any name, so it is known by how safetensors begins: a small length, and then JSON."""
    if isinstance(given, Segmenter):
        return given
    if callable(given):
        return _matched(getattr(given, "__name__", "The function"), [_called(given, row["text"]) for row in rows], rows)
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"A {type(given).__name__} cannot be evaluated. Give a Segmenter, a path or a function.")
    if hasattr(given, "export"):  # a campaign stands for its model
        with tempfile.TemporaryDirectory() as folder:
            return load(given.export(os.path.join(folder, "model.safetensors"))["path"])
    with files.opened(url := os.fspath(given)) as stream:
        if stream.read(9)[4:] == b"\0\0\0\0{" or url.endswith(".safetensors"):
            return load(url)
    try:
        return _matched(url, read_labels([url], replace(read_options, is_output=True)), rows)
    except InputError as error:
        raise InputError(str(error).replace("--label-format", "--output-format")) from None


def _called(function: Callable[[str], Iterable[str]], text: str) -> Sentence:
    tokens = function(text)
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise InputError(f"A function to evaluate must return a list of tokens, and not a {type(tokens).__name__}.")
    return Sentence.from_tokens(map(str, tokens))


def _matched(name: str, output: Sequence[Sentence], rows: Sequence[SetRow]) -> list[Sentence]:
    """Find each labelled sentence in an output, whatever its whitespace. A repeated text takes its cuts in turn."""
    exact, bare = defaultdict[str, deque[Sentence]](deque), defaultdict[str, deque[Sentence]](deque)
    for one in output:
        exact[one.text].append(one)
        bare[without_spacing(one.text)].append(one)
    cuts = []
    for row in rows:
        text, letters = row["text"], without_spacing(row["text"])
        own = exact[text] or (bare[letters] if letters else deque([Sentence.from_tokens([text])]))
        if not (cut := own and realign(own[0], text)) or cut.is_partial:
            cause = f"this is not a rayal model, and as an output it has no cut of {row['file']}, line {row['line']}"
            raise bad_file(name, cause, "Give the segmenter every sentence, and let it change nothing but whitespace")
        own.rotate(-1)
        cuts.append(cut)
    return cuts


def _met_by(subject: Subject, texts: Packed) -> NDArray[np.bool_]:
    """Say which sentences a model, or any base under it, was trained or validated on."""
    if not isinstance(subject, Segmenter):
        return np.zeros(len(texts), np.bool_)
    return subject.seen.has_met(texts)


def _fair(is_met: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say which sentences to score. A set that a model has met whole can only be meant to be scored as it is."""
    if is_met.all():
        log.warning("These are all training or validation sentences, so the F1 says little about new text")
    elif is_met.any():
        log.info("%s in a model's training or validation set, and so left out", many(is_met.sum(), "sentence", "was"))
        return ~is_met
    return np.ones_like(is_met)


def _only(subject: Subject, is_kept: NDArray[np.bool_]) -> Subject:
    return subject if isinstance(subject, Segmenter) else list(compress(subject, is_kept))


def _cuts(subject: Subject, gold: Sequence[Sentence], device: str, runner: Runner) -> list[Sentence]:
    if not isinstance(subject, Segmenter):
        return subject
    model = placed(subject.model, device, runner)
    if needs := for_scanning(subject.model, device)[1]:
        try:
            runner.executor.check(needs)
        except InputError:  # a model that was trained on a cluster can still be measured on a laptop
            if device == "cuda":
                raise
            log.warning("The model asks for %s, which cannot be had here, so it runs on this CPU", " and ".join(needs))
            model = subject.model
    texts = Packed.of([label.text for label in gold])
    breaks, starts = breaks_of(texts, model.logits(texts), subject.rules).tobytes(), texts.offsets.tolist()
    return [Sentence(one.text, breaks[at : at + len(one.gaps)]) for one, at in zip(gold, starts, strict=False)]


def _unseen(segmenter: Segmenter, sentences: Sequence[Sentence]) -> set[str] | None:
    """Return the words of the sentences that the model's labels lack, or None if it has no record of those."""
    if (seen := segmenter.labelled_words) is None:
        is_student = "pool" in segmenter.training and segmenter.training["pool"]["kept"] == "student"
        if is_student or not (lexicons := lexicons_of(segmenter.model)):
            return None
        seen = lexicons[0].hashes()
    typed = list({word for sentence in sentences for word in sentence.tokens})
    respells = speller_of(segmenter.model) is not None or not lexicons_of(segmenter.model)
    spelt, _ = as_seen(Packed.of(typed)) if respells else normalised(Packed.of(typed))
    rows = Lexicon.rows_held(spelt)
    hashes = sealed(sums_of_words(Lexicon.of_packed(spelt.take(rows)).words))
    return {typed[row] for row in rows[~np.isin(hashes, seen)]}
