"""Write the labels that are likeliest to be wrong as a batch, whose answers are the lead's rulings."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayal.campaign.corrections.revision import cut_in, reviewed
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import PARTS
from rayal.campaign.labels.rows import RULING, SetRow, gaps_from_text
from rayal.campaign.labels.sureness import overlooking_in
from rayal.campaign.labels.ties import disputed_label, was_of
from rayal.campaign.log.store import Store
from rayal.campaign.model.risks import with_risks
from rayal.campaign.team.disputes import DisputeRow
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.execution.startup import suited
from rayal.formats.names import batch_formats, output_format
from rayal.formats.text.pipe import to_pipe, to_typed
from rayal.formats.writer import batch_files
from rayal.messages.wording import many
from rayal.pipeline.audit import Suspicion, evidence_against
from rayal.pipeline.batch import with_stretches
from rayal.pipeline.folds import FOLDS
from rayal.pipeline.replicas import check_models
from rayal.settings.declaration import from_flags
from rayal.settings.training import Training
from rayal.stats.mistakes import differing_runs
from rayal.storage.outputs import check_output, publish
from rayal.text.cuts import flipped, places_of, recut
from rayal.text.ids import sentence_id
from rayal.text.sentence import UNKNOWN, Sentence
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
    check_models(training := from_flags(Training, model=model, seed=seed, device=device))
    return training


def labels_in_campaign(store: Store) -> list[Audited]:
    ledger, done = store.ledger(), reviewed(store)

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
                is_reviewed=identity in done,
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
    kind = output_format(request.out, request.to, batch_formats(), "--to")
    check_output(request.out, request.overwrite)
    if request.n < 1:
        raise InputError(f"-n must be at least 1, not {request.n}.")
    result = AuditResult(path=request.out, labels=len(labels), suspect=0, listed=0)
    if request.word is None:
        labels = [one for one in labels if not one.is_held_out]
        result["labels"] = len(labels)
        size = sum(len(one.label.text.encode()) for one in labels)
        with running(suited(compute, 0, size, dict(training) | {"replicas": FOLDS})) as runner:
            evidence = evidence_against([one.label for one in labels], training, runner, request.words)
        found, result["suspect"] = _likeliest_wrong(labels, evidence, request.n)
    else:
        cut = cut_in(request.word)
        found, result["cuts"] = list(_cut_otherwise(labels, cut)), _cuts_of(cut.text, labels)
        result["suspect"] = len(found := list({one.audited.identity: one for one in found}.values()))
    found = found[: request.n]
    table = pa.Table.from_pylist(list(map(_row, found)), pa.schema(dict.fromkeys(_Row.__annotations__, pa.string())))
    if any(one.audited.asked != (0, len(one.rival.text)) for one in found):
        table = with_stretches(table, [one.audited.asked for one in found])
    table = table.replace_schema_metadata(request.briefing)
    publish(batch_files(request.out, kind, table), request.overwrite)
    return result | {"listed": len(found)}


def _likeliest_wrong(labels: Sequence[Audited], evidence: Sequence[Suspicion], n: int) -> tuple[list[_Finding], int]:
    """Rank the labels by their most suspect gap. Return the first `n`, and how many have a gap that is suspect."""
    scores = [
        -np.inf if one.is_reviewed or one.is_disputed else _inside(one, own).max(initial=-np.inf)
        for one, own in zip(labels, evidence, strict=True)
    ]
    rows: dict[str, int] = {}
    for row in sorted(range(len(labels)), key=lambda row: -scores[row]):
        if scores[row] > 0:
            rows.setdefault(labels[row].identity, row)
    return [_finding(labels[row], evidence[row]) for row in list(rows.values())[:n]], len(rows)


def _inside(audited: Audited, evidence: Suspicion) -> NDArray[np.float64]:
    """The suspicion of the gaps that a ruling can change, which a stretch's edges are not."""
    return evidence.suspicion[audited.asked[0] : audited.asked[1] - 1]


def _finding(audited: Audited, evidence: Suspicion) -> _Finding:
    start, suspicion = audited.asked[0], _inside(audited, evidence)
    worst, present = start + int(suspicion.argmax()), _filled(audited.label, (evidence.logits > 0).tobytes())
    rival = flipped(present, start + np.flatnonzero(suspicion > 0))
    run = next(run for run in differing_runs(present, rival) if run[0] <= worst < run[1] - 1)
    run = max(run[0], start), min(run[1], audited.asked[1])
    chance = 1 / (1 + np.exp(evidence.against[worst]))
    reasons = [f"a model that did not see this label gives it {chance:.1%}"]
    if evidence.same[worst] or evidence.other[worst]:
        reasons.append(
            f"elsewhere {evidence.other[worst]:,} cut it the other way, and {evidence.same[worst]:,} this way"
        )
    if evidence.risks[worst]:
        reasons.append("it was left as suggested")
    change = " → ".join(to_pipe(part_of(one, run)) for one in (present, rival))
    return _Finding(audited, present, rival, f"{change} ({'; '.join(reasons)})")


def _filled(label: Sentence, guesses: bytes) -> Sentence:
    """A suggestion has no unknown gap, so each takes a guess."""
    return Sentence(label.text, bytes(b if a == UNKNOWN else a for a, b in zip(label.gaps, guesses, strict=True)))


def _cut_otherwise(labels: Iterable[Audited], cut: Sentence) -> Iterator[_Finding]:
    """Yield the labels that the cut would change. With no model to guess its unknown gaps, a partial one is left."""
    partial = 0
    for one in labels:
        places = [(a, b) for a, b in places_of(cut.text, one.label) if one.asked[0] <= a and b <= one.asked[1]]
        if (new := recut(one.label, cut, places)).gaps == one.label.gaps:
            continue
        if part_of(new, one.asked).is_partial:
            partial += 1
            continue
        olds = dict.fromkeys(to_pipe(old) for place in places if (old := part_of(one.label, place)) != cut)
        yield _Finding(one, new, new, f"{', '.join(olds)} → {to_pipe(cut)}")
    if partial:
        log.warning("Not listed, for having unknown gaps: %s cut in another way", many(partial, "more label"))


def _cuts_of(string: str, labels: Iterable[Audited]) -> dict[str, int]:
    cuts = (to_pipe(part_of(one.label, place)) for one in labels for place in places_of(string, one.label))
    return dict(Counter(cuts).most_common())


def _row(finding: _Finding) -> _Row:
    audited = finding.audited
    label, suggestion, rival = (
        part_of(one, audited.asked) for one in (audited.label, finding.suggestion, finding.rival)
    )
    unsettled = bytes(a if a == b else UNKNOWN for a, b in zip(label.gaps, rival.gaps, strict=True))
    return _Row(
        id=RULING + audited.identity,
        text=audited.label.text,
        suggestion=to_pipe(suggestion),
        segmented="",
        unsettled=to_typed(Sentence(label.text, unsettled)),
        answers=f"label: {to_typed(label)}\naudit: {to_typed(rival)}",
        their_comments=f"audit: {finding.why}",
        was=audited.was,
        source=audited.source,
    )
