"""Measure a segmenter against labelled text, and explain the result."""

import logging
import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import Any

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
from rayal.models.model import Model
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
from rayal.text.rules import Rules
from rayal.text.sentence import BREAK, Sentence

log = logging.getLogger(__name__)

Source = Segmenter | Location | Callable[[str], Iterable[str]]
"""What a user may ask to have scored."""
Subject = Segmenter | list[Sentence]
"""What is scored: a model, or another segmenter's cut of each labelled sentence."""


@dataclass(frozen=True)
class ExplainedScores(Scores):
    """A segmenter's scores, with what lies behind them. docs/reference/results.md describes each field."""

    interval: tuple[float, float]
    trained_on: int | None
    unseen: WordScores | None = field(repr=False, hash=False)
    domains: dict[str, WordScores] = field(repr=False, hash=False)
    mistakes: Mistakes = field(repr=False, hash=False)
    against: Comparison | None = field(hash=False)


@taking_values(labels=["labels"], words=["dictionary"])
def evaluate(
    model: Source,
    labels: Labels,
    *,
    against: Source | None = None,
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
    output_options = ReadOptions(output_format, encoding)
    subjects = [_with_rules(_opened(model, rows, output_options), read_rules(urls_of(dictionary), rules, encoding))]
    if against is not None:
        subjects.append(_opened(against, rows, output_options))

    texts = Packed.of([row["text"] for row in rows])
    met_by_subject = [_met_by(subject, texts) for subject in subjects]
    is_scored = _which_to_score(np.logical_or.reduce(met_by_subject))
    rows = list(compress(rows, is_scored))
    gold = [Sentence(row["text"], gaps_from_text(row["gaps"]) or b"") for row in rows]
    with running(compute) as runner:
        cuts = [_cuts(_only(subject, is_scored), gold, device, runner) for subject in subjects]

    scores = _explained(gold, [row["domain"] for row in rows], cuts)
    if not isinstance(subjects[0], Segmenter):
        return scores
    unseen_words = _unseen_words(subjects[0], [*gold, *cuts[0]])
    on_unseen = None if unseen_words is None else scores_on(unseen_words.__contains__, gold, cuts[0])
    return replace(scores, trained_on=int(met_by_subject[0].sum()), unseen=on_unseen)


def _explained(gold: list[Sentence], domains: Sequence[str | None], cuts: list[list[Sentence]]) -> ExplainedScores:
    """Score the first subject's cuts, in all and by domain, and compare them with any second subject's."""
    texts = Packed.of([label.text for label in gold])
    true_gaps = pack_gaps(gold)
    breaks = [pack_gaps(subject_cuts) == BREAK for subject_cuts in cuts]
    counts = [word_counts(texts, true_gaps, subject_breaks) for subject_breaks in breaks]
    rows_by_domain = defaultdict[str, list[int]](list)
    for row, domain in enumerate(domains):
        if domain:
            rows_by_domain[domain].append(row)
    return ExplainedScores(
        **asdict(score(texts, true_gaps, breaks[0])),
        interval=interval_of(counts[0].tolist()),
        trained_on=None,
        unseen=None,
        domains={domain: word_scores(counts[0][rows]) for domain, rows in sorted(rows_by_domain.items())},
        mistakes=commonest_mistakes(gold, cuts[0]),
        against=compared(gold, cuts, counts) if len(cuts) > 1 else None,
    )


def _with_rules(subject: Subject, rules: Rules) -> Subject:
    if not rules:
        return subject
    if not isinstance(subject, Segmenter):
        raise InputError("--dictionary and --rule apply to a rayal model, and not to an output. Leave them out.")
    return subject.with_rules(rules)


def _opened(source: Source, rows: Sequence[SetRow], read_options: ReadOptions) -> Subject:
    """Return the model that the argument stands for, or else its cut of each row."""
    if isinstance(source, Segmenter):
        return source
    if callable(source):
        output = [_called(source, row["text"]) for row in rows]
        return _matched(getattr(source, "__name__", "The function"), output, rows)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A {type(source).__name__} cannot be evaluated. Give a Segmenter, a path or a function.")
    if hasattr(source, "export"):  # a campaign stands for its model
        with tempfile.TemporaryDirectory() as folder:
            return load(source.export(os.path.join(folder, "model.safetensors"))["path"])
    url = os.fspath(source)
    if _is_model_file(url):
        return load(url)
    try:
        return _matched(url, read_labels([url], replace(read_options, is_output=True)), rows)
    except InputError as error:
        raise InputError(str(error).replace("--label-format", "--output-format")) from None


def _is_model_file(url: str) -> bool:
    """Say whether a file is a model. One of any name begins as safetensors does: a small length, and then JSON."""
    with files.opened(url) as stream:
        return stream.read(9)[4:] == b"\0\0\0\0{" or url.endswith(".safetensors")


def _called(function: Callable[[str], Iterable[str]], text: str) -> Sentence:
    tokens = function(text)
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise InputError(f"A function to evaluate must return a list of tokens, and not a {type(tokens).__name__}.")
    return Sentence.from_tokens(map(str, tokens))


def _matched(name: str, output: Sequence[Sentence], rows: Sequence[SetRow]) -> list[Sentence]:
    """Find each labelled sentence in an output, whatever its whitespace. A repeated text takes its cuts in turn."""
    by_text = defaultdict[str, deque[Sentence]](deque)
    by_letters = defaultdict[str, deque[Sentence]](deque)
    for sentence in output:
        by_text[sentence.text].append(sentence)
        by_letters[without_spacing(sentence.text)].append(sentence)
    cuts = []
    for row in rows:
        text = row["text"]
        letters = without_spacing(text)
        if not (letters or by_text[text]):  # an output may leave a blank line out
            by_text[text].append(Sentence.from_tokens([text]))
        candidates = by_text[text] or by_letters[letters]
        cut = realign(candidates[0], text) if candidates else None
        if cut is None or cut.is_partial:
            cause = f"this is not a rayal model, and as an output it has no cut of {row['file']}, line {row['line']}"
            raise bad_file(name, cause, "Give the segmenter every sentence, and let it change nothing but whitespace")
        candidates.rotate(-1)
        cuts.append(cut)
    return cuts


def _met_by(subject: Subject, texts: Packed) -> NDArray[np.bool_]:
    """Say which sentences a model, or any base under it, was trained or validated on."""
    if not isinstance(subject, Segmenter):
        return np.zeros(len(texts), np.bool_)
    return subject.seen.has_met(texts)


def _which_to_score(is_met: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say which sentences to score: those that no model has met, or all of them if that would leave none."""
    if is_met.all():
        log.warning("These are all training or validation sentences, so the F1 says little about new text")
    elif is_met.any():
        log.info("%s in a model's training or validation set, and so left out", many(is_met.sum(), "sentence", "was"))
        return ~is_met
    return np.ones_like(is_met)


def _only(subject: Subject, is_kept: NDArray[np.bool_]) -> Subject:
    return subject if isinstance(subject, Segmenter) else list(compress(subject, is_kept))


def _cuts(subject: Subject, gold: Sequence[Sentence], device: str, runner: Runner) -> list[Sentence]:
    """Return the subject's cut of each labelled sentence."""
    if not isinstance(subject, Segmenter):
        return subject
    texts = Packed.of([label.text for label in gold])
    logits = _runnable(subject.model, device, runner).logits(texts)
    breaks = breaks_of(texts, logits, subject.rules).tobytes()
    starts = texts.offsets[:-1].tolist()
    return [
        Sentence(label.text, breaks[start : start + len(label.gaps)]) for label, start in zip(gold, starts, strict=True)
    ]


def _runnable(model: Model, device: str, runner: Runner) -> Model:
    """Return the model on the resources that it asks for, or on this CPU, so that a laptop can measure any model."""
    _, needs = for_scanning(model, device)
    if needs:
        try:
            runner.executor.check(needs)
        except InputError:
            if device == "cuda":
                raise
            log.warning("The model asks for %s, which cannot be had here, so it runs on this CPU", " and ".join(needs))
            return model
    return placed(model, device, runner)


def _unseen_words(segmenter: Segmenter, sentences: Sequence[Sentence]) -> set[str] | None:
    """Return the words of the sentences that the model's labels lack, or None if it has no record of those."""
    labelled_hashes = _hashes_of_labelled_words(segmenter)
    if labelled_hashes is None:
        return None
    words = list({word for sentence in sentences for word in sentence.tokens})
    respells = speller_of(segmenter.model) is not None or not lexicons_of(segmenter.model)
    spelt, _ = as_seen(Packed.of(words)) if respells else normalised(Packed.of(words))
    rows = Lexicon.rows_held(spelt)
    hashes = sealed(sums_of_words(Lexicon.of_packed(spelt.take(rows)).words))
    return {words[row] for row in rows[~np.isin(hashes, labelled_hashes)]}


def _hashes_of_labelled_words(segmenter: Segmenter) -> NDArray[Any] | None:
    """Return the hashes of the words in a model's labels. A student's lexicon is no record of them: it has more."""
    if segmenter.labelled_words is not None:
        return segmenter.labelled_words
    is_student = "pool" in segmenter.training and segmenter.training["pool"]["kept"] == "student"
    lexicons = lexicons_of(segmenter.model)
    return None if is_student or not lexicons else lexicons[0].hashes()
