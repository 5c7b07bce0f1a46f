"""The files that annotators get: shuffled, with no sign of the arms, and nothing that was issued before."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, RoundRow, gaps_from_text, issue_id, sentence_of
from rayal.campaign.labels.updates import shown_id, shown_stretch, still_needed
from rayal.campaign.rounds.publication import share_name
from rayal.campaign.team.shares import shuffled
from rayal.formats import FORMATS
from rayal.formats.tables.briefing import read_guideline, with_guideline
from rayal.formats.text.pipe import to_pipe
from rayal.formats.writer import batch_files
from rayal.pipeline.batch import with_stretches
from rayal.pipeline.selection import Selection
from rayal.storage.blobs import Blobs
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, only, part_of, stretch_id, stretch_in, uncovered


class Ask(NamedTuple):
    """A row of the pool that an arm has drawn, or a stretch of one."""

    text: str
    domain: str | None
    stretch: Stretch | None


def asks_of(selection: Selection) -> list[Ask]:
    """Return a selection's rows, best first."""
    texts = selection.table["text"].to_pylist()
    return list(starmap(Ask, zip_longest(texts, selection.domains, selection.stretches or ())))


def asked_of(row: BatchRow, labels: Sentence) -> Sentence:
    """The labels at the gaps that the row asks about, its edges included. Every other gap is unknown."""
    return only(labels, shown_stretch(row))


def rows_to_send(ledger: Ledger, rows: Sequence[BatchRow]) -> list[BatchRow]:
    """The rows that are about to be issued, less those whose answers are already here."""
    needed = [(row, still_needed(ledger, row)) for row in rows]
    return [row | {"annotators": list(filter(None, people))} for row, people in needed if people]


def annotators_files(
    blobs: Blobs, batch: str, kind: str, rows: Sequence[BatchRow], guideline_file: str
) -> dict[str, str]:
    """Store the batch's files, and give each one's name and blob: each person's share, and then the whole."""
    whole = batch + FORMATS[kind].extensions[0]
    table = with_guideline(annotators_table(rows, batch), read_guideline(guideline_file))
    contents: dict[str, bytes] = {}
    for person in sorted({name for row in rows for name in row.get("annotators", ())}):
        contents |= batch_files(share_name(whole, person), kind, table.filter(pc.field("annotator") == person))
    return {name: blobs.put(data) for name, data in (contents | batch_files(whole, kind, table)).items()}


def annotators_table(rows: Sequence[BatchRow], batch: str) -> pa.Table:
    """The rows as annotators see them, shuffled, and once for each person who is given them."""
    shown = [(row, person) for row in shuffled(rows, batch) for person in row.get("annotators") or [""]]
    columns = {
        "id": [shown_id(row) for row, _ in shown],
        "text": [row["text"] for row, _ in shown],
        "suggestion": [_suggestion(row) for row, _ in shown],
        "segmented": [""] * len(shown),
    }
    columns["issue"] = [issue_id(row.get("batch", batch), person) for row, person in shown]
    if any(person for _, person in shown):
        columns["annotator"] = [person for _, person in shown]
    table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    return (
        with_stretches(table, [shown_stretch(row) for row, _ in shown])
        if any(r.get("stretch") for r in rows)
        else table
    )


def _suggestion(row: BatchRow) -> str:
    gaps = gaps_from_text(row["suggestion"])
    return "" if gaps is None else to_pipe(part_of(Sentence(row["text"], gaps), shown_stretch(row)))


def claimed_rows(drawn: Mapping[Arm, Sequence[Ask]], ledger: Ledger) -> list[RoundRow]:
    """An arm is credited with whatever part of its draw the campaign has already asked for, and buys the rest.

    What was answered before a backup was restored is issued just as it was then, so that those answers fill it.
    """
    taken = defaultdict[str, list[Stretch]](list)
    for entry in ledger.bought.values():
        if entry.state != "released":
            taken[entry.text].append(entry.extent)
    waiting = _waiting(ledger)
    rows: dict[tuple[str, Stretch, Stretch, bool], RoundRow] = {}
    # Whole rows go first, since a stretch can be credited from a row without cutting the row up.
    for arm, asks in sorted(drawn.items(), key=lambda item: any(ask.stretch for ask in item[1])):
        for text, domain, stretch in asks:
            start, end = stretch or (0, len(text))
            new = list[Stretch]()
            for part in waiting.get(text, ()):
                if part[0] < end and start < part[1] and uncovered(part, taken[text] + new) == [part]:
                    new.append(part)
            rest = uncovered((start, end), taken[text] + new)
            new += [part for part in rest if part == (start, end) or _is_worth_asking(text[slice(*part)])]
            taken[text] += new
            parts = sorted(part for part in taken[text] if part[0] < end and start < part[1])
            for place, part in enumerate(parts):
                claimed = max(start, part[0]), min(end, part[1])
                row = RoundRow(text=text, domain=domain, arms=[], issued=part in new, suggestion=None, stretch=None)
                if part != (0, len(text)):
                    row["id"] = stretch_id(text, part)
                if "id" in row or (stretch and part in new):
                    row["stretch"] = part
                if claimed != part:
                    row["claimed"] = claimed
                if place:
                    row["continues"] = True
                rows.setdefault((text, part, claimed, place > 0), row)["arms"].append(arm)
    return list(rows.values())


def _is_worth_asking(leftover: str) -> bool:
    """Between two stretches, a space or one letter has no gap but their edges."""
    return len(leftover) > 1 and not leftover.isspace()


def _waiting(ledger: Ledger) -> dict[str, list[Stretch]]:
    """By row, the parts that have answers from a batch that the log has no record of."""
    found = defaultdict[str, list[Stretch]](list)
    for identity, entry in ledger.unissued.items():
        if identity == sentence_of(identity) and any(answer.counts for answer in entry.answers):
            found[entry.text].append(stretch_in(identity) or entry.extent)
    return found
