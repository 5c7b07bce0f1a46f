"""Measure a segmenter against labelled text, and explain the result."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from rayal.api.models import load
from rayal.campaign.answers.label_sets import label_rows
from rayal.campaign.labels.rows import SetRow, gaps_from_text
from rayal.declaring import from_flags
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.formats.label_files import read_labels
from rayal.formats.names import format_of
from rayal.formats.reading import ReadOptions
from rayal.models.kinds import for_scanning
from rayal.models.lexicon import Lexicon
from rayal.models.mixture import Mixture, UsesLexicon
from rayal.models.model import Model
from rayal.models.segmenter import Segmenter, predict
from rayal.pipeline.placing import placed
from rayal.settings import OnDevice
from rayal.stats.f1 import Scores, score, word_counts
from rayal.stats.mistakes import (
    Comparison,
    Mistakes,
    WordScores,
    commonest_mistakes,
    compared,
    interval_of,
    scores_on,
    word_scores,
)
from rayal.storage import files
from rayal.storage.files import Location, Locations, urls_of
from rayal.text.alignment import realign, without_spacing
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, Sentence

log = logging.getLogger(__name__)

Subject = Segmenter | list[Sentence]
"""What is scored: a model, or another segmenter's cut of each labelled sentence."""


@dataclass(frozen=True)
class ExplainedScores(Scores):
    """A segmenter's scores, with what lies behind them. docs/evaluating.md describes each field."""

    interval: tuple[float, float]
    trained_on: int | None
    unseen: WordScores | None = field(repr=False, hash=False)
    domains: dict[str, WordScores] = field(repr=False, hash=False)
    mistakes: Mistakes = field(repr=False, hash=False)
    against: Comparison | None = field(hash=False)


def evaluate(
    model: Segmenter | Location,
    labels: Locations,
    *,
    against: Segmenter | Location | None = None,
    output_format: str | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    device: str = "cpu",
    compute: Compute | None = None,
) -> ExplainedScores:
    """Measure a model, or a file of another segmenter's output, against labelled text. `against` is a second one.

    `device` and `compute` matter only to a custom model: any other runs in this process.
    """
    from_flags(OnDevice, device=device)
    rows = label_rows(urls_of(labels), ReadOptions(label_format, encoding))
    gold = [Sentence(row["text"], gaps_from_text(row["gaps"]) or b"") for row in rows]
    texts, true = Packed.of([label.text for label in gold]), pack_gaps(gold)
    given = [model] if against is None else [model, against]
    subjects = [_opened(one, rows, ReadOptions(output_format, encoding)) for one in given]
    trained_on = [_trained_on(one, texts, name) for one, name in zip(subjects, ("the", "the other"), strict=False)]
    with running(compute) as runner:
        cuts = [_cuts(one, gold, device, runner) for one in subjects]
    breaks = [pack_gaps(one) == BREAK for one in cuts]
    counts = [word_counts(texts, true, one) for one in breaks]
    places: dict[str, list[int]] = {}
    for place, row in enumerate(rows):
        if row["domain"]:
            places.setdefault(row["domain"], []).append(place)
    seen = _words_seen(subjects[0].model) if isinstance(subjects[0], Segmenter) else None
    return ExplainedScores(
        **asdict(score(texts, true, breaks[0])),
        interval=interval_of(counts[0]),
        trained_on=trained_on[0],
        unseen=None if seen is None else scores_on(lambda w: Lexicon.holds(w) and w not in seen, gold, cuts[0]),
        domains={domain: word_scores(counts[0][places[domain]]) for domain in sorted(places)},
        mistakes=commonest_mistakes(gold, cuts[0]),
        against=None if against is None else compared(counts[0], counts[1]),
    )


def _opened(given: Segmenter | Location, rows: Sequence[SetRow], read_options: ReadOptions) -> Subject:
    """A model file may have any name, so it is known by how safetensors begins: a small length, and then JSON."""
    if isinstance(given, Segmenter):
        return given
    with files.opened(url := os.fspath(given)) as stream:
        is_model = stream.read(9)[4:] == b"\0\0\0\0{"
    return load(url) if is_model or not (read_options.format or format_of(url)) else _output(url, rows, read_options)


def _output(url: str, rows: Sequence[SetRow], read_options: ReadOptions) -> list[Sentence]:
    """Find each labelled sentence in another segmenter's output, which may have dropped or added whitespace."""
    try:
        output = read_labels([url], read_options)
    except InputError as error:
        raise InputError(str(error).replace("--label-format", "--output-format")) from None
    by_text = {without_spacing(cut.text): cut for cut in output} | {cut.text: cut for cut in output}
    cuts = []
    for row in rows:
        text, bare = row["text"], without_spacing(row["text"])
        found = by_text.get(text) or (by_text.get(bare) if bare else Sentence.from_tokens([text]))
        if not (cut := found and realign(found, text)) or cut.is_partial:
            cause = f"this is not a rayal model, and as an output it has no cut of {row['file']}, line {row['line']}"
            raise bad_file(url, cause, "Give the segmenter every sentence, and let it change nothing but whitespace")
        cuts.append(cut)
    return cuts


def _trained_on(subject: Subject, texts: Packed, which: str) -> int | None:
    """Count the sentences that a model has met, and warn of any."""
    if not isinstance(subject, Segmenter):
        return None
    if count := int(subject.known.copied_by(texts, folded_keys(texts)).sum()):
        says = "%s of the %s sentences were in %s model's training or validation set, which flatters its F1"
        log.warning(says, f"{count:,}", f"{len(texts):,}", which)
    return count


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
    return [cut for cut, _ in predict(model, [label.text for label in gold])]


def _words_seen(model: Model) -> set[str] | None:
    """Return the words of the model's training labels, or None if it keeps no record of them."""
    members = model.members if isinstance(model, Mixture) else [model]
    lexicon = next((member.lexicon for member in members if isinstance(member, UsesLexicon)), None)
    return None if lexicon is None else {"".join(map(chr, row[row > 0] - np.uint32(1))) for row in lexicon.words}
