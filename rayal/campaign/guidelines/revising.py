"""Record the lead's labels: under a new guideline, or to mend some under the present one. Nothing is overwritten."""

import io
import logging
from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from rayal.campaign.answers.matching import aligned_to, by_letters, closest
from rayal.campaign.answers.ties import disputed_label, is_offer
from rayal.campaign.guidelines.changes import changed_gaps, changed_stretches
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import PARTS, Ledger
from rayal.campaign.labels.rows import RevisionRow, gaps_to_text, sentence_of
from rayal.campaign.log.events import Revised
from rayal.campaign.log.store import Store
from rayal.errors import InputError, bad_file
from rayal.formats.label_files import no_labels
from rayal.formats.labelled import labelled
from rayal.formats.reading import ReadOptions, read_file
from rayal.formats.record import Record
from rayal.storage import files
from rayal.text.alignment import letters_of
from rayal.text.ids import sentence_id
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import only, part_of, row_of, stretch_in

log = logging.getLogger(__name__)

_SHOWN = 10
Row = tuple[str, Record, Sentence]
"""A label, with the file and the row that it is from."""


class UnknownRow(TypedDict):
    """A row of a revision whose sentence the campaign does not have."""

    file: str
    line: int
    text: str


CommonChange = TypedDict("CommonChange", {"from": str, "to": str, "count": int})
"""A run of words that changed, as pipe text before and after, and how often."""


class LabelChanges(TypedDict):
    """How a set of new labels differs from the ledger's."""

    changed: int
    unchanged: int
    gaps_changed: int
    changed_by_set: dict[str, int]
    commonest: list[CommonChange]


class ReviseResult(LabelChanges):
    """What a revision changed. `revision` is its number, or None if nothing was stored."""

    rejected: int
    rejects: list[UnknownRow]
    revision: int | None
    guideline: str
    outdated: int
    dry_run: bool


def revise(
    store: Store, urls: Sequence[str], guideline: str | None, read_options: ReadOptions, dry_run: bool
) -> ReviseResult:
    if guideline is not None and not guideline.strip():
        raise InputError("--guideline needs a name, such as v2.")
    raw = {url: files.read(url) for url in urls}
    stored = [] if dry_run else [store.deliveries_folder.put(data) for data in raw.values()]
    rows = [
        (name, record, label)
        for url, data in raw.items()
        for name, records in read_file(url, io.BytesIO(data), read_options)
        for record, label in labelled(name, records, read_options.format is not None)
    ]
    if not rows:
        raise no_labels(urls)
    results: list[ReviseResult] = []

    def decide() -> Revised | None:
        ledger = store.ledger()
        name = guideline or ledger.guidelines[ledger.guideline]
        is_current = name == ledger.guidelines[ledger.guideline]
        if not is_current and guideline in ledger.guidelines_in_force():
            raise InputError(f"{guideline!r} is an earlier guideline. Give a new name, or go back with `rayal undo`.")
        labels, rejected = _match(ledger, rows)
        if len(rejected) == len(rows):
            file, line = rejected[0]["file"], rejected[0]["line"]
            raise bad_file(file, "none of these sentences is in the campaign", "Change only the breaks", line)
        news = {key: label for key, label in labels.items() if not (is_current and _has(ledger, key, label, guideline))}
        changes, number = label_changes(ledger, labels), None if dry_run or not news else len(ledger.revisions) + 1
        results.append(
            ReviseResult(
                **changes, rejected=len(rejected), rejects=rejected, revision=number, guideline=name, outdated=0,
                dry_run=dry_run,
            )
        )  # fmt: skip
        if number is None:
            return None
        blob = store.blobs.put_json([RevisionRow(id=key, gaps=gaps_to_text(one.gaps)) for key, one in news.items()])
        return Revised(guideline=name, deliveries=stored, labels_blob=blob, changed=changes["changed"])

    store.commit(decide)
    for reject in results[-1]["rejects"][:_SHOWN]:
        log.warning("%s, line %d: the campaign does not have this sentence", reject["file"], reject["line"])
    return results[-1] | {"outdated": store.tally["outdated"]}


def _match(ledger: Ledger, rows: Sequence[Row]) -> tuple[dict[str, Sentence], list[UnknownRow]]:
    index = by_letters((key, entry.text) for part in PARTS for key, entry in ledger.parts[part].items())
    labels, rejected, stretches = dict[str, Sentence](), [], ledger.stretches_by_row()
    for name, record, label in rows:
        near = closest(label.text, index.get(letters_of(label.text), {}))
        named = sentence_of(record.id or "")
        keys = (*[named] * bool(stretch_in(named)), sentence_id(label.text), named, *near[-1:])
        fits = ((key, aligned_to(entries[0], label)) for key in keys if (entries := ledger.entries(key)))
        key, aligned = next((fit for fit in fits if fit[1]), ("", None))
        if aligned is None:
            rejected.append(UnknownRow(file=name, line=record.line, text=label.text))
            continue
        entry = ledger.entries(key)[0]
        if record.prefilled and not record.suggestion and is_offer(entry, aligned):
            continue
        for own, new in _shared_out(ledger, key, stretches.get(row_of(key), []), aligned).items():
            old = ledger.entries(own)[0].label or new  # a partial revision leaves the other gaps as they were
            labels[own] = _over(labels.get(own, old) if entry.stretch else old, new)
    return labels, rejected


def _over(old: Sentence, new: Sentence) -> Sentence:
    return Sentence(new.text, bytes(a if b == UNKNOWN else b for a, b in zip(old.gaps, new.gaps, strict=True)))


def _shared_out(ledger: Ledger, key: str, stretches: Sequence[str], label: Sentence) -> dict[str, Sentence]:
    """Each stretch of a row takes the part of the row's label that bears on it, and `key` takes what is left over."""
    rest, shares = label.gaps, {}
    for other in (other for other in stretches if other != key):
        entry = ledger.bought[other]
        known = _over(only(label, entry.extent), entry.label) if entry.label else only(label, entry.extent)
        share = bytes(UNKNOWN if a == UNKNOWN else b for a, b in zip(known.gaps, label.gaps, strict=True))
        is_changed = entry.label and _over(entry.label, Sentence(label.text, share)) != entry.label
        if set(part_of(label, entry.extent).gaps) - {UNKNOWN} or is_changed:
            shares[other] = Sentence(label.text, share)
            rest = bytes(a if b == UNKNOWN else UNKNOWN for a, b in zip(rest, share, strict=True))
    own = _over(Sentence(label.text, rest), only(label, ledger.entries(key)[0].extent))
    return shares if shares and set(own.gaps) == {UNKNOWN} else shares | {key: own}


def _has(ledger: Ledger, key: str, label: Sentence, guideline: str | None) -> bool:
    """Whether there is nothing to record. An unchanged label follows a guideline only if that is named."""
    return all(
        entry.label == label and not (guideline and ledger.is_outdated(entry)) and not _settles(entry, label)
        for entry in ledger.entries(key)
    )


def _settles(entry: Entry, label: Sentence) -> bool:
    """Release 0.1.0 gave a tie to the latest answer, so a ruling on one may change no gap."""
    tied = disputed_label(entry)
    return tied is not None and any(label.gaps[gap] != UNKNOWN for gap in entry.unsettled(tied))


def label_changes(ledger: Ledger, labels: dict[str, Sentence]) -> LabelChanges:
    by_part, stretches, gaps, changed = Counter[str](), Counter[tuple[str, str]](), 0, 0
    for key, new in labels.items():
        olds = {part: ledger.parts[part][key].label for part in PARTS if key in ledger.parts[part]}
        differing = {part: old for part, old in olds.items() if old != new}
        by_part.update(list(differing))
        changed += bool(differing)
        if old := next(iter(differing.values()), None):
            gaps += sum(changed_gaps(old, new))
            stretches.update(changed_stretches(old, new))
    return {
        "changed": changed,
        "unchanged": len(labels) - changed,
        "gaps_changed": gaps,
        "changed_by_set": dict(by_part),
        "commonest": [{"from": a, "to": b, "count": count} for (a, b), count in stretches.most_common(_SHOWN)],
    }
