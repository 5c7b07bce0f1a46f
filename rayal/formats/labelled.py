"""Turns a file's records into labels that can be trusted. A silent misread is the worst fault."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rayal.errors import FileWideError, InputError, RowError, bad_file
from rayal.formats import FORMATS
from rayal.formats.format import Record
from rayal.formats.text.raw_text import RawCount, looks_raw, separator_in
from rayal.text.alignment import realign
from rayal.text.sentence import MAX_CODE_POINTS, Sentence
from rayal.text.stretches import alone, merged, stretch_in

log = logging.getLogger(__name__)

LabelledRecord = tuple[Record, Sentence]
"""A row, and its labels on its own text."""

_LOOK_AHEAD = 50


class UnlabelledError(InputError):
    """A file has rows, and none of them has an answer."""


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


def labelled(
    name: str, records: Iterable[Record], stated: bool, skip_corrupt: bool | None = None, kind: str = "pipe"
) -> Iterator[LabelledRecord]:
    """Yields every answer in a file. A bad row refuses it, unless `skip_corrupt` lets a few be left out and listed.

    Raw text refuses it too, once its end is reached. A `stated` format vouches for short lines with no break.
    """
    rows, first, left_out, unit = iter(records), 0, list[InputError](), FORMATS[kind].unit
    raw, first_with, unanswered = RawCount(is_vouched=stated), dict[tuple[bool, bool], LabelledRecord](), 0
    for record in rows:
        first = first or record.line
        try:
            sentence = answer_of(record)
            if sentence and skip_corrupt and not record.stretch and looks_raw(sentence):
                raise RowError("it looks like raw, unsegmented text", "Put `|` between the words")
        except RowError as problem:
            remedy = problem.remedy if skip_corrupt else _remedy(problem, raw.answers, rows, skip_corrupt is None)
            left_out.append(bad_file(name, problem.cause, remedy, record.line, unit))
            if not skip_corrupt or len(left_out) > raw.answers + 1000:
                break
            continue
        if sentence is None:
            unanswered += 1
            continue
        first_with.setdefault(raw.add(record, sentence), (record, sentence))
        yield record, sentence

    if left_out and not skip_corrupt:
        raise left_out[0]
    if len(left_out) > raw.answers:
        raise InputError(f"{left_out[0]} Most of the file's sentences are bad, which is too many to leave out.")
    if unanswered and not raw.answers:
        how = "Delete the ? and the tab before each line that you have checked"
        how = how if kind == "pipe" else "Fill in the `segmented` column, or submit the annotations"
        remedy = f"{how}; a suggestion is not a label"
        raise UnlabelledError(str(bad_file(name, "none of its rows is labelled", remedy, first, unit)))
    if suspects := [answer for signs, answer in first_with.items() if raw.suspects(signs)]:
        raise _raw_text(name, raw, suspects[0], kind)

    for error in left_out:
        log.warning("left out %s", error)
    if left_out:
        log.warning("%s: %d of %d sentences were left out", name, len(left_out), len(left_out) + raw.answers)
    if unanswered:
        log.warning("%s: %d of %d rows are skipped or have no labels", name, unanswered, unanswered + raw.answers)
    elif not raw.answers:
        log.warning("%s is empty", name)
    if 50 * raw.too_long > raw.answers:
        line = next(record.line for (_, is_too_long), (record, _) in first_with.items() if is_too_long)
        log.warning("%s, %s %d: this and %d more look unsegmented", name, unit, line, raw.too_long - 1)


def _remedy(problem: RowError, good: int, rest: Iterator[Record], only_by_converting: bool) -> str:
    """Offers to leave a bad row out only if most of those around it are good."""
    ahead = [record.problem is None for record in islice(rest, _LOOK_AHEAD)]
    if isinstance(problem, FileWideError) or good + sum(ahead) <= ahead.count(False):
        return problem.remedy
    flag = "`rayal convert --skip-corrupt`" if only_by_converting else "--skip-corrupt"
    return f"{problem.remedy}, or leave out such sentences with {flag}"


def _raw_text(name: str, raw: RawCount, suspect: LabelledRecord, kind: str) -> InputError:
    record, sentence = suspect
    count = max(raw.unbroken * raw.suspects((True, False)), raw.too_long * raw.suspects((False, True)))
    remedy = "Put `|` between the words"
    sign = separator_in(sentence.text) if record.text is None else None
    if sign == " " and kind == "pipe":
        remedy += ". If spaces separate them, pass --label-format spaces"
    elif sign:
        shown = "a space" if sign == " " else f"`{sign}`" if sign.isprintable() else f"U+{ord(sign):04X}"
        remedy += f", in place of {shown} if that separates them"
    elif not raw.too_long and not raw.is_vouched:
        remedy += ". If each is really one word, say so by naming the file's format with --label-format"
    cause = f"{count:,} of {raw.answers:,} sentences look like raw, unsegmented text"
    return bad_file(name, cause, remedy, record.line, FORMATS[kind].unit)


def by_row(answers: Sequence[LabelledRecord]) -> list[tuple[int, Sentence]]:
    """Merges the answers to a row's stretches into one label. Gives each label with the place of its first answer."""
    rows: dict[str | int, list[tuple[int, Sentence]]] = {}
    for place, (record, sentence) in enumerate(answers):
        stretch = stretch_in(record.id)
        if stretch and not record.stretch:
            rows[place] = [(place, alone(sentence, stretch[1] - stretch[0]))]
        else:
            rows.setdefault(sentence.text if stretch else place, []).append((place, sentence))
    return [(own[0][0], merged([sentence for _, sentence in own])) for own in rows.values()]
