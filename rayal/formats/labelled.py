"""Turns a file's records into labels that can be trusted. A silent misread is the worst fault."""

import logging
from collections.abc import Sequence

from rayal.errors import bad_file
from rayal.formats import FORMATS
from rayal.formats.names import format_of
from rayal.formats.raw_text import looks_raw, raw_records
from rayal.formats.record import Record, RowError
from rayal.text.alignment import realign
from rayal.text.sentence import MAX_CODE_POINTS, Sentence
from rayal.text.stretches import alone, merged, stretch_in

log = logging.getLogger(__name__)


def answer_of(record: Record) -> Sentence | None:
    """Gives the row's labels on the row's own text, or None if it has no answer."""
    if record.problem:
        raise record.problem
    labels = record.suggestion if record.mark == "ok" else record.labels
    if labels is None and record.mark == "ok":
        raise RowError("it says `ok` but has no suggestion", "Write the segmented text")
    if labels is None:
        return None
    if len(labels.text) > MAX_CODE_POINTS:
        raise RowError(f"the sentence is longer than the limit of {MAX_CODE_POINTS:,} code points", "Split it")
    if aligned := realign(labels, record.text or labels.text):
        return aligned
    raise RowError("its tokens do not add up to its text", "Change nothing but the breaks")


def labelled(name: str, records: Sequence[Record], stated: bool) -> list[tuple[Record, Sentence]]:
    """Gives every answer in a file. Any bad row refuses it; so does raw text, unless the user `stated` the format."""
    unit = FORMATS[kind].unit if (kind := format_of(name)) else "line"
    found = []
    for record in records:
        try:
            if sentence := answer_of(record):
                found.append((record, sentence))
        except RowError as problem:
            raise bad_file(name, problem.cause, problem.remedy, record.line, unit) from None
    if records and not found:
        remedy = "Fill in the `segmented` column, or submit the annotations; a suggestion is not a label"
        raise bad_file(name, "none of its rows is labelled", remedy, records[0].line, unit)
    if not records:
        log.warning("%s is empty", name)
    if len(found) < len(records):
        log.warning("%s: %d of %d rows are skipped or have no labels", name, len(records) - len(found), len(records))

    if not stated and (suspects := raw_records(found)):
        cause = f"{len(suspects):,} of {len(found):,} sentences look like raw, unsegmented text"
        remedy = (
            "Put `|` between the words. If spaces separate them, pass --label-format spaces; "
            "if the file is right as it is, name its format with --label-format"
        )
        raise bad_file(name, cause, remedy, suspects[0].line, unit)
    raw = [record.line for record, sentence in found if looks_raw(sentence)]
    if 50 * len(raw) > len(found):
        log.warning("%s, %s %d: this and %d more look unsegmented", name, unit, raw[0], len(raw) - 1)
    return found


def by_row(answers: Sequence[tuple[Record, Sentence]]) -> list[tuple[int, Sentence]]:
    """Merges the answers to a row's stretches into one label. Gives each label with the place of its first answer."""
    rows: dict[str | int, list[tuple[int, Sentence]]] = {}
    for place, (record, sentence) in enumerate(answers):
        stretch = stretch_in(record.id)
        if stretch and not record.stretch:
            rows[place] = [(place, alone(sentence, stretch[1] - stretch[0]))]
        else:
            rows.setdefault(sentence.text if stretch else place, []).append((place, sentence))
    return [(own[0][0], merged([sentence for _, sentence in own])) for own in rows.values()]
