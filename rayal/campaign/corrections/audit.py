"""Write the labels that are likeliest to be wrong as a batch, whose answers are the lead's rulings."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from rayal.campaign.corrections.revision import cut_in, reviewed
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import PARTS
from rayal.campaign.labels.rows import RULING, SetRow, gaps_from_text
from rayal.campaign.labels.sureness import overlooking_in
from rayal.campaign.labels.ties import disputed_label, was_of
from rayal.campaign.labels.votes import agreed, overlaid
from rayal.campaign.log.store import Store
from rayal.campaign.model.risks import with_risks
from rayal.campaign.team.disputes import DisputeRow, table_for_lead
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.execution.startup import suited
from rayal.formats.names import batch_formats, output_format
from rayal.formats.text.pipe import to_pipe, to_typed
from rayal.formats.writer import batch_files
from rayal.messages.wording import many
from rayal.pipeline.audit import Suspicion, evidence_against
from rayal.pipeline.folds import FOLDS
from rayal.pipeline.replicas import check_models
from rayal.settings.declaration import from_flags
from rayal.settings.training import Training
from rayal.stats.mistakes import differing_runs
from rayal.storage.outputs import check_output, publish
from rayal.text.cuts import flipped, places_of, recut
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, part_of

log = logging.getLogger(__name__)


class AuditResult(TypedDict):
    """How many labels were weighed and how many were written. `suspect` counts those that could have been."""

    path: str
    labels: int
    suspect: int
    listed: int
    cuts: NotRequired[dict[str, int]]
    """For one word, how often it is cut in each way."""


class Audited(NamedTuple):
    """A label, and what an audit needs to know to ask about it."""

    identity: str
    label: Sentence
    asked: Stretch
    source: str
    is_reviewed: bool = False
    is_disputed: bool = False
    was: str = ""
    is_held_out: bool = False
    """Whether it judges models. Mending just the labels that a model disagrees with would flatter every later one."""


@dataclass(frozen=True)
class Request:
    """Which labels to list, and where."""

    out: str
    to: str | None
    overwrite: bool
    n: int
    word: str | None
    briefing: dict[str, str] | None = None
    words: Sequence[str] = ()


class _Finding(NamedTuple):
    """A label with the cut that is suggested for it, the cut that the audit would give it, and the reason."""

    audited: Audited
    suggestion: Sentence
    rival: Sentence
    why: str


class _Row(DisputeRow):
    """These are a dispute's columns, so that each tool that shows a dispute's two sides shows an audit's too."""

    source: str


def training_of(model: str, seed: int, device: str) -> Training:
    """Return the settings of an audit's models, from its flags."""
    training = from_flags(Training, model=model, seed=seed, device=device)
    check_models(training)
    return training


def labels_in_campaign(store: Store) -> list[Audited]:
    """Return every label of the campaign, ready to be audited."""
    ledger = store.ledger()
    reviewed_ids = reviewed(store)

    def source(part: str, entry: Entry) -> str:
        people = dict.fromkeys(ledger.names.get(answer.voter) for answer in entry.answers if answer.counts)
        return ", ".join([part, *filter(None, people)])

    overlooking = overlooking_in(ledger)
    audited = []
    for part in PARTS:
        for identity, entry in ledger.parts[part].items():
            if entry.label is None:
                continue
            [label] = with_risks([entry.label], [entry], overlooking)
            row = Audited(
                identity,
                label,
                entry.asked,
                source(part, entry),
                is_reviewed=identity in reviewed_ids,
                is_disputed=disputed_label(entry) is not None,
                was=was_of([entry], label.gaps),
                is_held_out=part in ("validation", "test"),
            )
            audited.append(row)
    return audited


def labels_in_files(rows: Iterable[SetRow]) -> list[Audited]:
    return [
        Audited(sentence_id(text), Sentence(text, gaps), (0, len(text)), f"{row['file']}, line {row['line']}")
        for row in rows
        if (text := row["text"]) and (gaps := gaps_from_text(row["gaps"])) is not None
    ]


def audit(labels: Sequence[Audited], request: Request, training: Training, compute: Compute | None) -> AuditResult:
    """Write the labels that a model doubts most, or else those that cut the request's word in another way."""
    kind = output_format(request.out, request.to, batch_formats(), "--to")
    check_output(request.out, request.overwrite)
    if request.n < 1:
        raise InputError(f"-n must be at least 1, not {request.n}.")
    if request.word is None:
        findings, result = _audit_by_model(labels, request, training, compute)
    else:
        findings, result = _audit_of_word(labels, request, cut_in(request.word))
    rows = [_row(finding) for finding in findings]
    table = table_for_lead(rows, _Row, [finding.audited.asked for finding in findings], request.briefing)
    publish(batch_files(request.out, kind, table), request.overwrite)
    return result


def _audit_by_model(
    labels: Sequence[Audited], request: Request, training: Training, compute: Compute | None
) -> tuple[list[_Finding], AuditResult]:
    labels = [audited for audited in labels if not audited.is_held_out]
    sentences = [audited.label for audited in labels]
    size = sum(len(sentence.text.encode()) for sentence in sentences)
    with running(suited(compute, 0, size, dict(training) | {"replicas": FOLDS})) as runner:
        evidence = evidence_against(sentences, training, runner, request.words)
    suspects = _suspects(labels, evidence)
    findings = [_finding(labels[row], evidence[row]) for row in suspects[: request.n]]
    return findings, AuditResult(path=request.out, labels=len(labels), suspect=len(suspects), listed=len(findings))


def _audit_of_word(labels: Sequence[Audited], request: Request, cut: Sentence) -> tuple[list[_Finding], AuditResult]:
    by_sentence = {finding.audited.identity: finding for finding in _cut_otherwise(labels, cut)}
    findings = list(by_sentence.values())[: request.n]
    result = AuditResult(path=request.out, labels=len(labels), suspect=len(by_sentence), listed=len(findings))
    result["cuts"] = _cuts_of(cut.text, labels)
    return findings, result


def _suspects(labels: Sequence[Audited], evidence: Sequence[Suspicion]) -> list[int]:
    """Return the places of the labels that have a suspect gap, worst first, and with each sentence once."""
    scores = {
        row: _inside(audited, evidence[row]).max(initial=-np.inf)
        for row, audited in enumerate(labels)
        if not (audited.is_reviewed or audited.is_disputed)
    }
    by_sentence: dict[str, int] = {}
    for row in sorted(scores, key=lambda row: -scores[row]):
        if scores[row] > 0:
            by_sentence.setdefault(labels[row].identity, row)
    return list(by_sentence.values())


def _inside(audited: Audited, evidence: Suspicion) -> NDArray[np.float64]:
    """Return the suspicion of the gaps that a ruling can change, which a stretch's edges are not."""
    start, end = audited.asked
    return evidence.suspicion[start : end - 1]


def _finding(audited: Audited, evidence: Suspicion) -> _Finding:
    """Return the label beside a rival with every suspect gap turned over, and explain the worst of those gaps."""
    start, end = audited.asked
    suspicion = _inside(audited, evidence)
    worst = start + int(suspicion.argmax())
    models_cut = (evidence.logits > 0).tobytes()
    present = Sentence(audited.label.text, overlaid(models_cut, audited.label.gaps))  # a suggestion has no unknown gap
    rival = flipped(present, start + np.flatnonzero(suspicion > 0))
    run_start, run_end = next((a, b) for a, b in differing_runs(present, rival) if a <= worst < b - 1)
    run = max(run_start, start), min(run_end, end)
    change = f"{to_pipe(part_of(present, run))} → {to_pipe(part_of(rival, run))}"
    return _Finding(audited, present, rival, f"{change} ({'; '.join(_reasons(evidence, worst))})")


def _reasons(evidence: Suspicion, gap: int) -> Iterator[str]:
    chance = 1 / (1 + np.exp(evidence.against[gap]))
    yield f"a model that did not see this label gives it {chance:.1%}"
    if evidence.same[gap] or evidence.other[gap]:
        yield f"elsewhere {evidence.other[gap]:,} cut it the other way, and {evidence.same[gap]:,} this way"
    if evidence.risks[gap]:
        yield "it was left as suggested"


def _cut_otherwise(labels: Iterable[Audited], cut: Sentence) -> Iterator[_Finding]:
    """Yield the labels that the cut would change. With no model to guess its unknown gaps, a partial one is left."""
    partial_labels = 0
    for audited in labels:
        start, end = audited.asked
        places = [(a, b) for a, b in places_of(cut.text, audited.label) if start <= a and b <= end]
        new = recut(audited.label, cut, places)
        if new.gaps == audited.label.gaps:
            continue
        if part_of(new, audited.asked).is_partial:
            partial_labels += 1
            continue
        old_cuts = (part_of(audited.label, place) for place in places)
        other_cuts = dict.fromkeys(to_pipe(old) for old in old_cuts if old != cut)
        yield _Finding(audited, new, new, f"{', '.join(other_cuts)} → {to_pipe(cut)}")
    if partial_labels:
        log.warning("Not listed, for having unknown gaps: %s cut in another way", many(partial_labels, "more label"))


def _cuts_of(string: str, labels: Iterable[Audited]) -> dict[str, int]:
    """Return how often the string is cut in each way, commonest first."""
    cuts = Counter[str]()
    for audited in labels:
        cuts.update(to_pipe(part_of(audited.label, place)) for place in places_of(string, audited.label))
    return dict(cuts.most_common())


def _row(finding: _Finding) -> _Row:
    audited = finding.audited
    label = part_of(audited.label, audited.asked)
    rival = part_of(finding.rival, audited.asked)
    return _Row(
        id=RULING + audited.identity,
        text=audited.label.text,
        suggestion=to_pipe(part_of(finding.suggestion, audited.asked)),
        segmented="",
        unsettled=to_typed(Sentence(label.text, agreed(label.gaps, rival.gaps))),
        answers=f"label: {to_typed(label)}\naudit: {to_typed(rival)}",
        their_comments=f"audit: {finding.why}",
        was=audited.was,
        source=audited.source,
    )
