"""Record the lead's labels: under a new guideline, or to mend some under the present one. Nothing is overwritten."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

from rayal.campaign.corrections.changes import changed_gaps, changed_stretches
from rayal.campaign.intake.inbox import printable
from rayal.campaign.intake.row_matcher import aligned_to, by_letters, closest
from rayal.campaign.labels.answer import LEAD
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import PARTS, Ledger
from rayal.campaign.labels.rows import RULING, RevisionRow, gaps_to_text, sentence_of
from rayal.campaign.labels.ties import disputed_label, earlier_labels, is_offer, ruled, with_tied_edges
from rayal.campaign.log.events import Revised
from rayal.campaign.log.store import Store
from rayal.errors import InputError, bad_file
from rayal.formats.format import Record
from rayal.formats.label_files import answers_in
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import from_pipe
from rayal.messages.wording import many
from rayal.storage import files
from rayal.text.alignment import letters_of
from rayal.text.cuts import places_of, recut
from rayal.text.ids import sentence_id
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import only, part_of, row_of, stretch_in

log = logging.getLogger(__name__)

_SHOWN = 10
RevisedLabel = tuple[str, Record, Sentence]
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
    stale: int
    revision: int | None
    guideline: str
    outdated: int
    dry_run: bool


class _Matched(NamedTuple):
    """A revision's labels, by the ids of their entries."""

    labels: dict[str, Sentence]
    rejected: list[UnknownRow]
    rulings: set[str]
    """These answer an audit or a dispute, so they are recorded even if they change nothing."""
    comments: dict[str, str]
    stale: list[UnknownRow]
    """The rows that have no `was`, and only repeat a label that has been replaced."""


def revise(
    store: Store, urls: Sequence[str], guideline: str | None, read_options: ReadOptions, dry_run: bool
) -> ReviseResult:
    raw = {url: files.read(url) for url in urls}
    stored = [] if dry_run else [store.deliveries_folder.put(data) for data in raw.values()]
    rows = [(name, record, label) for name, (record, label) in answers_in(urls, read_options, raw.__getitem__)]

    def matched(ledger: Ledger) -> _Matched:
        found = _match(ledger, rows, guideline not in (None, ledger.guidelines[ledger.guideline]))
        if len(found.rejected) == len(rows):
            file, line = found.rejected[0]["file"], found.rejected[0]["line"]
            remedy = "Change only the breaks, or give new sentences to `rayal ingest --add`"
            raise bad_file(file, "none of these sentences is in the campaign", remedy, line)
        return found

    return _record(store, matched, guideline, stored, dry_run)


def revise_word(store: Store, word: str, guideline: str | None, dry_run: bool) -> ReviseResult:
    """Cut a string as `word` does, wherever it is one or more whole words. A ruling would hide a label's disputes."""
    cut, disputed = cut_in(word), set[str]()

    def matched(ledger: Ledger) -> _Matched:
        labels: dict[str, Sentence] = {}
        for key, entry in (pair for part in PARTS for pair in ledger.parts[part].items()):
            if cut.text in entry.text and (old := entry.label) and (places := list(places_of(cut.text, old))):
                new = recut(old, cut, places)
                if new != old and disputed_label(entry):
                    disputed.add(key)
                elif new != old:
                    labels[key] = new
        return _Matched(labels, [], set(), {}, [])

    result = _record(store, matched, guideline, [], dry_run)
    if disputed:
        log.warning("Left %s in dispute: run `rayal disputes` first", many(len(disputed), "label"))
    elif not result["changed"]:
        log.warning("No label has %s as whole words that are cut in another way", cut.text)
    return result


def cut_in(word: str) -> Sentence:
    """Read the value of --word, which is pipe text."""
    if len((cut := from_pipe(word)).text) < 2:
        raise InputError("--word needs two or more characters, with | at each break, such as 'ข้าว|ผัด'.")
    return cut


def _record(
    store: Store, matched: Callable[[Ledger], _Matched], guideline: str | None, stored: list[str], dry_run: bool
) -> ReviseResult:
    if guideline is not None and not guideline.strip():
        raise InputError("--guideline needs a name, such as v2.")
    results, stale = list[ReviseResult](), list[UnknownRow]()

    def decide() -> Revised | None:
        ledger = store.ledger()
        name = guideline or ledger.guidelines[ledger.guideline]
        is_current = name == ledger.guidelines[ledger.guideline]
        if not is_current and guideline in ledger.guidelines_in_force():
            raise InputError(f"{guideline!r} is an earlier guideline. Give a new name, or go back with `rayal undo`.")
        labels, rejected, rulings, comments, stale[:] = matched(ledger)
        confirmed = rulings and rulings - reviewed(store)
        news = {
            key: label
            for key, label in labels.items()
            if not (is_current and _has(ledger, key, label, guideline)) or key in confirmed
        }
        changes, number = label_changes(ledger, labels), None if dry_run or not news else len(ledger.revisions) + 1
        results.append(
            ReviseResult(
                **changes, rejected=len(rejected), rejects=rejected, revision=number, guideline=name, outdated=0,
                dry_run=dry_run, stale=len(stale),
            )
        )  # fmt: skip
        if number is None:
            return None
        rows = [
            RevisionRow(id=key, gaps=gaps_to_text(one.gaps), comment=comments.get(key)) for key, one in news.items()
        ]
        blob = store.blobs.put_json(rows)
        return Revised(guideline=name, deliveries=stored, labels_blob=blob, changed=changes["changed"])

    store.commit(decide)
    for reject in results[-1]["rejects"][:_SHOWN]:
        cause = "the campaign does not have this sentence"
        log.warning("%s", bad_file(reject["file"], cause, "`rayal ingest --add` adds it", reject["line"]))
    if stale:
        log.warning(
            "%s, line %d: left %s whose label has been corrected since. To go back to the earlier label, export the "
            "labels again as a table and edit that",
            stale[0]["file"], stale[0]["line"], many(len(stale), "row"),
        )  # fmt: skip
    return results[-1] | {"outdated": store.tally["outdated"]}


def reviewed(store: Store) -> set[str]:
    """The ids of the labels that the lead has given or confirmed. Changing a word everywhere reads no sentence."""
    ledger = store.ledger()
    return {
        key
        for part in PARTS
        for key, entry in ledger.parts[part].items()
        for answer in entry.answers
        if answer.voter == LEAD and answer.counts and not answer.is_blanket
        if answer.guideline == (entry.winner or answer).guideline
    }


def _match(ledger: Ledger, rows: Sequence[RevisedLabel], is_new_guideline: bool) -> _Matched:
    index = by_letters((key, entry.text) for part in PARTS for key, entry in ledger.parts[part].items())
    labels, rejected, stretches = dict[str, Sentence](), [], ledger.stretches_by_row()
    rulings, comments, stale = set[str](), dict[str, str](), list[UnknownRow]()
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
        gaps, is_ruling = aligned.gaps, (record.id or "").lower().startswith(RULING)
        if is_ruling:
            rulings.add(key)
            gaps = with_tied_edges(entry, gaps)
        gaps = ruled([entry] if is_ruling else ledger.row(key, stretches) or [entry], gaps, record.was or "")
        if record.was and set(gaps) == {UNKNOWN}:
            continue
        is_bare = not (is_ruling or is_new_guideline or record.was or record.issue or record.suggestion)
        for own, new in _shared_out(ledger, key, stretches.get(row_of(key), []), Sentence(entry.text, gaps)).items():
            old = (held := ledger.entries(own)[0]).label or new  # a partial revision leaves the other gaps as they were
            new = _over(labels.get(own, old) if entry.stretch else old, new)
            if is_bare and new != held.label and not disputed_label(held) and new.gaps in earlier_labels(held):
                stale.append(UnknownRow(file=name, line=record.line, text=label.text))
            else:
                labels[own] = new
        if record.comment:
            comments[key] = printable(record.comment)
    return _Matched(labels, rejected, rulings, comments, stale)


def _over(old: Sentence, new: Sentence) -> Sentence:
    return Sentence(new.text, bytes(a if b == UNKNOWN else b for a, b in zip(old.gaps, new.gaps, strict=True)))


def _shared_out(ledger: Ledger, key: str, stretches: Sequence[str], label: Sentence) -> dict[str, Sentence]:
    """Each stretch of a row takes the part of the row's label that bears on it, and `key` takes what is left over."""
    rest, shares = label.gaps, {}
    for other in (other for other in stretches if other != key):
        entry = ledger.entries(other)[0]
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
