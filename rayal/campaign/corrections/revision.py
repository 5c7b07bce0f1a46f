"""Record the lead's labels: under a new guideline, or to mend some under the present one. Nothing is overwritten."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from rayal.campaign.corrections.changes import changed_gaps, changed_stretches
from rayal.campaign.corrections.revised_labels import LeadsRow, RevisedLabels, UnknownRow, revised_labels
from rayal.campaign.labels.answer import LEAD
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import PARTS, Ledger
from rayal.campaign.labels.rows import RevisionRow, gaps_to_text
from rayal.campaign.labels.ties import disputed_label
from rayal.campaign.log.events import Revised
from rayal.campaign.log.store import Store
from rayal.errors import InputError, bad_file
from rayal.formats.label_files import answers_in
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import from_pipe
from rayal.messages.wording import many
from rayal.storage import files
from rayal.text.cuts import places_of, recut
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_SHOWN = 10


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
    stale: int
    revision: int | None
    guideline: str
    outdated: int
    dry_run: bool


def revise(
    store: Store, urls: Sequence[str], guideline: str | None, read_options: ReadOptions, dry_run: bool
) -> ReviseResult:
    """Record the labels of these files, under the named guideline or else the present one."""
    contents = {url: files.read(url) for url in urls}
    deliveries = [] if dry_run else [store.deliveries_folder.put(data) for data in contents.values()]
    answers = answers_in(urls, read_options, contents.__getitem__)
    rows = [LeadsRow(name, record, label) for name, (record, label) in answers]

    def labels_for(ledger: Ledger) -> RevisedLabels:
        is_new_guideline = guideline not in (None, ledger.guidelines[ledger.guideline])
        revised = revised_labels(ledger, rows, is_new_guideline)
        if len(revised.rejected) == len(rows):
            first = revised.rejected[0]
            remedy = "Change only the breaks, or give new sentences to `rayal ingest --add`"
            raise bad_file(first["file"], "none of these sentences is in the campaign", remedy, first["line"])
        return revised

    return _record(store, labels_for, guideline, deliveries, dry_run)


def revise_word(store: Store, word: str, guideline: str | None, dry_run: bool) -> ReviseResult:
    """Cut a string as `word` does, wherever it is one or more whole words.

    A label that is in dispute is left alone, since a ruling on it would hide the dispute.
    """
    cut = cut_in(word)
    disputed: set[str] = set()

    def labels_for(ledger: Ledger) -> RevisedLabels:
        revised = RevisedLabels()
        for identity, entry in _sentences(ledger):
            if (new := _recut(entry, cut)) is None:
                continue
            if disputed_label(entry):
                disputed.add(identity)
            else:
                revised.labels[identity] = new
        return revised

    result = _record(store, labels_for, guideline, [], dry_run)
    if disputed:
        log.warning("Left %s in dispute: run `rayal disputes` first", many(len(disputed), "label"))
    elif not result["changed"]:
        log.warning("No label has %s as whole words that are cut in another way", cut.text)
    return result


def _recut(entry: Entry, cut: Sentence) -> Sentence | None:
    """Return the entry's label with this cut of a string, or None if that changes nothing."""
    if cut.text not in entry.text or (old := entry.label) is None:
        return None
    new = recut(old, cut, list(places_of(cut.text, old)))
    return new if new != old else None


def _sentences(ledger: Ledger) -> Iterator[tuple[str, Entry]]:
    for part in PARTS:
        yield from ledger.parts[part].items()


def cut_in(word: str) -> Sentence:
    """Read the value of --word, which is pipe text."""
    cut = from_pipe(word)
    if len(cut.text) < 2:
        raise InputError("--word needs two or more characters, with | at each break, such as 'ข้าว|ผัด'.")
    return cut


def _record(
    store: Store,
    labels_for: Callable[[Ledger], RevisedLabels],
    guideline: str | None,
    deliveries: list[str],
    dry_run: bool,
) -> ReviseResult:
    """Commit those of a revision's labels that are news, and say what they change."""
    if guideline is not None and not guideline.strip():
        raise InputError("--guideline needs a name, such as v2.")
    attempts: list[tuple[RevisedLabels, LabelChanges, str]] = []

    def decide() -> Revised | None:
        ledger = store.ledger()
        name = _guideline_name(ledger, guideline)
        revised = labels_for(ledger)
        changes = label_changes(ledger, revised.labels)
        attempts.append((revised, changes, name))
        rows = _rows_to_record(store, revised, guideline)
        if dry_run or not rows:
            return None
        blob = store.blobs.put_json(rows)
        return Revised(guideline=name, deliveries=deliveries, labels_blob=blob, changed=changes["changed"])

    event = store.commit(decide)
    revised, changes, name = attempts[-1]
    _warn_of_rows_left(revised)
    return ReviseResult(
        **changes,
        rejected=len(revised.rejected),
        rejects=revised.rejected,
        revision=len(store.ledger().revisions) if event else None,
        guideline=name,
        outdated=store.tally["outdated"],
        dry_run=dry_run,
        stale=len(revised.stale),
    )


def _guideline_name(ledger: Ledger, guideline: str | None) -> str:
    """Return the name that the revision goes under. Refuse that of a guideline which another has replaced."""
    present = ledger.guidelines[ledger.guideline]
    if guideline != present and guideline in ledger.guidelines_in_force():
        raise InputError(f"{guideline!r} is an earlier guideline. Give a new name, or go back with `rayal undo`.")
    return guideline or present


def _rows_to_record(store: Store, revised: RevisedLabels, guideline: str | None) -> list[RevisionRow]:
    """Return the labels that change something, are under a new guideline, or confirm one for the first time."""
    ledger = store.ledger()
    is_new_guideline = guideline not in (None, ledger.guidelines[ledger.guideline])
    first_rulings = revised.rulings - reviewed(store) if revised.rulings else set()
    return [
        RevisionRow(id=identity, gaps=gaps_to_text(label.gaps), comment=revised.comments.get(identity))
        for identity, label in revised.labels.items()
        if is_new_guideline or identity in first_rulings or _is_news(ledger, identity, label, guideline)
    ]


def _is_news(ledger: Ledger, identity: str, label: Sentence, guideline: str | None) -> bool:
    """Whether the label changes an entry. An unchanged one brings it under the guideline only if that is named."""
    entries = ledger.entries(identity)
    return any(entry.label != label or (guideline and ledger.is_outdated(entry)) for entry in entries)


def _warn_of_rows_left(revised: RevisedLabels) -> None:
    for reject in revised.rejected[:_SHOWN]:
        cause = "the campaign does not have this sentence"
        log.warning("%s", bad_file(reject["file"], cause, "`rayal ingest --add` adds it", reject["line"]))
    if revised.stale:
        first = revised.stale[0]
        log.warning(
            "%s, line %d: left %s whose label has been corrected since. To go back to the earlier label, export the "
            "labels again as a table and edit that",
            first["file"],
            first["line"],
            many(len(revised.stale), "row"),
        )


def reviewed(store: Store) -> set[str]:
    """Return the ids of the labels that the lead has read, and given or confirmed."""
    return {identity for identity, entry in _sentences(store.ledger()) if _is_reviewed(entry)}


def _is_reviewed(entry: Entry) -> bool:
    """Changing a word everywhere reads no sentence, and a ruling under an earlier guideline no longer applies."""
    rulings = (answer for answer in entry.answers if answer.voter == LEAD and answer.counts and not answer.is_blanket)
    return any(ruling.guideline == (entry.winner or ruling).guideline for ruling in rulings)


def label_changes(ledger: Ledger, labels: dict[str, Sentence]) -> LabelChanges:
    """Compare new labels, by the ids of their entries, with the ledger's."""
    changed_by_set = Counter[str]()
    changed_runs = Counter[tuple[str, str]]()
    changed = gaps_changed = 0
    for identity, new in labels.items():
        old_by_set = {part: ledger.parts[part][identity].label for part in PARTS if identity in ledger.parts[part]}
        changed_sets = [part for part, old in old_by_set.items() if old != new]
        if not changed_sets:
            continue
        changed += 1
        changed_by_set.update(changed_sets)
        if old := old_by_set[changed_sets[0]]:
            gaps_changed += sum(changed_gaps(old, new))
            changed_runs.update(changed_stretches(old, new))
    commonest = changed_runs.most_common(_SHOWN)
    return LabelChanges(
        changed=changed,
        unchanged=len(labels) - changed,
        gaps_changed=gaps_changed,
        changed_by_set=dict(changed_by_set),
        commonest=[{"from": before, "to": after, "count": count} for (before, after), count in commonest],
    )
