"""Turns a file's records into labels that can be trusted. A silent misread is the worst fault."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from rayal.errors import FileWideError, InputError, RowError, bad_file
from rayal.formats import FORMATS
from rayal.formats.format import Record
from rayal.formats.text.raw_text import RawCount, RawSigns, looks_raw, separator_in
from rayal.text.alignment import realign
from rayal.text.sentence import MAX_CODE_POINTS, Sentence
from rayal.text.stretches import alone, merged, stretch_in

log = logging.getLogger(__name__)

LabelledRecord = tuple[Record, Sentence]
"""A row, and its labels on its own text."""

_LOOK_AHEAD = 50
_MOST_BAD_AHEAD = 1000
"""Once the bad rows outnumber the good ones by this many, the rest of the file is not read."""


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
    `skip_corrupt` is None for a command that has no such flag.
    """
    rows = iter(records)
    tally = _FileTally(name, kind, RawCount(is_vouched=stated))
    for record in rows:
        tally.first_line = tally.first_line or record.line
        try:
            sentence = answer_of(record)
            if sentence and skip_corrupt and not record.stretch and looks_raw(sentence):
                raise RowError("it looks like raw, unsegmented text", "Put `|` between the words")
        except RowError as problem:
            if not skip_corrupt:
                remedy = _remedy(problem, tally.raw.answers, rows, only_by_converting=skip_corrupt is None)
                raise tally.error(problem.cause, remedy, record.line) from None
            tally.left_out.append(tally.error(problem.cause, problem.remedy, record.line))
            if len(tally.left_out) > tally.raw.answers + _MOST_BAD_AHEAD:
                break
            continue
        if sentence is None:
            tally.unanswered += 1
        else:
            tally.add(record, sentence)
            yield record, sentence
    tally.check()
    tally.warn()


@dataclass
class _FileTally:
    """What a file's rows have turned out to be, by which the file is judged at its end."""

    name: str
    kind: str
    raw: RawCount
    first_line: int = 0
    unanswered: int = 0
    left_out: list[InputError] = field(default_factory=list)
    examples: dict[RawSigns, LabelledRecord] = field(default_factory=dict)
    """The first answer that showed each combination of signs."""

    def add(self, record: Record, sentence: Sentence) -> None:
        signs = self.raw.add(record, sentence)
        self.examples.setdefault(signs, (record, sentence))

    def error(self, cause: str, remedy: str, line: int) -> InputError:
        return bad_file(self.name, cause, remedy, line, FORMATS[self.kind].unit)

    def check(self) -> None:
        """Refuses a file that is mostly bad, that nobody has answered, or that is raw text."""
        if len(self.left_out) > self.raw.answers:
            most_are_bad = "Most of the file's sentences are bad, which is too many to leave out."
            raise InputError(f"{self.left_out[0]} {most_are_bad}")
        if self.unanswered and not self.raw.answers:
            raise self._unlabelled_error()
        for signs, (record, sentence) in self.examples.items():
            if self.raw.suspects(signs):
                raise self._raw_text_error(record, sentence)

    def warn(self) -> None:
        """Logs the rows that gave no label, and long words that were too few to refuse the file."""
        name, answers = self.name, self.raw.answers
        for error in self.left_out:
            log.warning("left out %s", error)
        if left_out := len(self.left_out):
            log.warning("%s: %d of %d sentences were left out", name, left_out, left_out + answers)
        if unanswered := self.unanswered:
            log.warning("%s: %d of %d rows are skipped or have no labels", name, unanswered, unanswered + answers)
        elif not answers:
            log.warning("%s is empty", name)
        if 50 * self.raw.too_long > answers:
            line = next(record.line for signs, (record, _) in self.examples.items() if signs.has_long_words)
            unit = FORMATS[self.kind].unit
            log.warning("%s, %s %d: this and %d more look unsegmented", name, unit, line, self.raw.too_long - 1)

    def _unlabelled_error(self) -> UnlabelledError:
        if self.kind == "pipe":
            how = "Delete the ? and the tab before each line that you have checked"
        else:
            how = "Fill in the `segmented` column, or submit the annotations"
        error = self.error("none of its rows is labelled", f"{how}; a suggestion is not a label", self.first_line)
        return UnlabelledError(str(error))

    def _raw_text_error(self, record: Record, sentence: Sentence) -> InputError:
        raw = self.raw
        suspects = max(raw.unbroken if raw.has_many_unbroken else 0, raw.too_long if raw.has_many_too_long else 0)
        cause = f"{suspects:,} of {raw.answers:,} sentences look like raw, unsegmented text"
        remedy = "Put `|` between the words"
        separator = separator_in(sentence.text) if record.text is None else None
        if separator == " " and self.kind == "pipe":
            remedy += ". If spaces separate them, pass --label-format spaces"
        elif separator:
            remedy += f", in place of {_name_of_sign(separator)} if that separates them"
        elif not raw.too_long and not raw.is_vouched:
            remedy += ". If each is really one word, say so by naming the file's format with --label-format"
        return self.error(cause, remedy, record.line)


def _remedy(problem: RowError, good: int, rest: Iterator[Record], only_by_converting: bool) -> str:
    """Offers to leave a bad row out only if most of those around it are good."""
    ahead = [record.problem is None for record in islice(rest, _LOOK_AHEAD)]
    if isinstance(problem, FileWideError) or good + sum(ahead) <= ahead.count(False):
        return problem.remedy
    flag = "`rayal convert --skip-corrupt`" if only_by_converting else "--skip-corrupt"
    return f"{problem.remedy}, or leave out such sentences with {flag}"


def _name_of_sign(sign: str) -> str:
    if sign == " ":
        return "a space"
    return f"`{sign}`" if sign.isprintable() else f"U+{ord(sign):04X}"


def by_row(answers: Sequence[LabelledRecord]) -> list[tuple[int, Sentence]]:
    """Merges the answers to a row's stretches into one label. Gives each label with the place of its first answer."""
    rows: dict[str | int, list[tuple[int, Sentence]]] = {}
    for place, (record, sentence) in enumerate(answers):
        stretch = stretch_in(record.id)
        if stretch and not record.stretch:
            rows[place] = [(place, alone(sentence, stretch[1] - stretch[0]))]
        else:
            rows.setdefault(sentence.text if stretch else place, []).append((place, sentence))
    return [(parts[0][0], merged([sentence for _, sentence in parts])) for parts in rows.values()]
