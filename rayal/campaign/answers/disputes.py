"""The sentences whose votes tie, or that somebody was unsure of, for the lead to settle."""

from collections.abc import Iterator
from typing import TypedDict

import pyarrow as pa

from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RULING
from rayal.campaign.labels.votes import by_gap, votes_of
from rayal.formats import FORMATS
from rayal.formats.names import batch_formats, output_format
from rayal.formats.pipe import to_pipe
from rayal.formats.writing import batch_files
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import BREAK, UNKNOWN, Sentence

_MARKS = {BREAK: "|", UNKNOWN: "?"}
_COLUMNS = ("id", "text", "suggestion", "segmented", "unsettled", "answers", "notes")


class DisputesResult(TypedDict):
    """How many sentences were written. `earlier` of them are ties that release 0.1.0 gave to the latest answer."""

    path: str
    disputes: int
    earlier: int


def write_disputes(ledger: Ledger, out: str, to: str | None, overwrite: bool) -> DisputesResult:
    kind = output_format(out, to, batch_formats(), "--to")
    check_output(out, overwrite)
    found = list(_disputes(ledger))
    rows = [_row(ledger, *one) for one in found]
    if not FORMATS[kind].batch_has_ids:  # such a file has no columns, so each answer gets a line to choose
        rows = [row | {"suggestion": line} for row, one in zip(rows, found, strict=True) for line in _choices(one[1])]
    table = pa.table({name: pa.array([row[name] for row in rows], pa.string()) for name in _COLUMNS})
    publish(batch_files(out, kind, table), overwrite)
    earlier = sum(label != entry.winner for _, entry, label in found)
    return DisputesResult(path=out, disputes=len(found), earlier=earlier)


def _disputes(ledger: Ledger) -> Iterator[tuple[str, Entry, Answer]]:
    """Each disputed sentence, with the label that counting at each gap gives it."""
    seen = set()
    for identity, entry in (item for entries in ledger.parts.values() for item in entries.items()):
        if (label := entry.winner) and identity not in seen:
            label = by_gap(entry.answers) if label.ballot and len(entry.answers) > 1 else label
            if entry.unsettled(label):
                seen.add(identity)
                yield identity, entry, label


def _row(ledger: Ledger, identity: str, entry: Entry, label: Answer) -> dict[str, str]:
    votes = votes_of(entry.answers)[0]
    names = [ledger.names.get(vote.voter) or "unsigned" for vote in votes]
    unsettled = entry.unsettled(label)
    return {
        "id": RULING + identity,
        "text": entry.text,
        "suggestion": _whole(entry, entry.winner or label),
        "segmented": "",
        "unsettled": _shown(
            entry.text, bytes(g if g != UNKNOWN or at in unsettled else 0 for at, g in enumerate(label.gaps or b""))
        ),
        "answers": "\n".join(f"{name}: {_shown(entry.text, v.as_typed)}" for name, v in zip(names, votes, strict=True)),
        "notes": "\n".join(f"{name}: {v.comment}" for name, v in zip(names, votes, strict=True) if v.comment),
    }


def _choices(entry: Entry) -> list[str]:
    return list(dict.fromkeys(_whole(entry, vote) for vote in votes_of(entry.answers)[0]))


def _whole(entry: Entry, label: Answer) -> str:
    """A suggestion has no unknown gap. One takes the model's cut if there was one, and is a break beside a space."""
    text, gaps = entry.text, label.gaps or b""
    suggested = (entry.issue and entry.issue.suggestion) or bytes([UNKNOWN]) * len(gaps)
    guesses = (
        guess if guess != UNKNOWN else text[at].isspace() != text[at + 1].isspace()
        for at, guess in enumerate(suggested)
    )
    return to_pipe(
        Sentence(text, bytes(guess if gap == UNKNOWN else gap for gap, guess in zip(gaps, guesses, strict=True)))
    )


def _shown(text: str, gaps: bytes | None) -> str:
    return "".join(character + _MARKS.get(gap, "") for character, gap in zip(text, (gaps or b"") + b"\0", strict=True))
