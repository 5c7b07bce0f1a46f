"""Says what was understood of the files of labels, so that a misreading is seen before anything is trained on it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from rayal.errors import bad_file
from rayal.formats import FORMATS
from rayal.formats.format import Record
from rayal.formats.plausibility import Doubt, Placed, doubts, impossible_breaks
from rayal.formats.text.layouts import DESCRIPTIONS
from rayal.messages.wording import many
from rayal.text.sentence import BREAK, Sentence

log = logging.getLogger(__name__)

_FILES_ONE_BY_ONE = 3
_FIRST, _THEN_EVERY = 300, 200
"""Signs of a misreading are sought in a file's first 300 sentences, and in every 200th after that."""
_CHUNK = 1 << 20  # code points
_SHOWN = 60


@dataclass
class Understood:
    """What some files of one format hold."""

    name: str
    format: str
    files: int = 1
    sentences: int = 0
    tokens: int = 0
    partial: int = 0
    example: Sentence | None = None
    doubts: list[Doubt] = field(default_factory=list)
    _sample: list[Placed] = field(default_factory=list)
    _unchecked: list[Placed] = field(default_factory=list)
    _unchecked_size: int = 0

    @classmethod
    def of(cls, name: str, format: str, records: Iterable[Record]) -> "Understood":
        """Describes the rows of a delivery that have words of their own."""
        file = cls(name, format)
        for record in records:
            if record.labels and not record.problem:
                file.add(record.line, record.labels)
        file.close()
        return file

    @property
    def unit(self) -> str:
        return FORMATS[self.format].unit

    def add(self, line: int, sentence: Sentence) -> None:
        """Counts one sentence. The example is the first sentence that has a break."""
        breaks = sentence.gaps.count(BREAK)
        if self.example is None or (breaks and BREAK not in self.example.gaps):
            self.example = sentence
        if self.sentences < _FIRST or self.sentences % _THEN_EVERY == 0:
            self._sample.append((line, sentence))
        self.sentences += 1
        self.tokens += breaks + 1
        self.partial += sentence.is_partial
        self._unchecked.append((line, sentence))
        self._unchecked_size += len(sentence.text)
        if self._unchecked_size > _CHUNK:
            self._check()

    def close(self) -> None:
        """Finishes looking for what is implausible."""
        self._check()
        self.doubts += doubts(self._sample)
        self._sample = []

    def check(self) -> None:
        """Refuses a file that seems to have been misread."""
        for doubt in self.doubts:
            if not doubt.is_misreading:
                continue
            remedy = (
                f"Write the words alone as pipe text. If they are right as they are, pass --label-format {self.format}"
            )
            raise bad_file(self.name, f"{doubt.sign}: {_shown(doubt.example)}", remedy, doubt.line, self.unit)

    def _check(self) -> None:
        if self._unchecked and not self.doubts:
            self.doubts += impossible_breaks(self._unchecked)
        self._unchecked = []
        self._unchecked_size = 0

    def __str__(self) -> str:
        name = self.name if self.files == 1 else f"{self.name} and {many(self.files - 1, 'more file')}"
        partial = f" ({self.partial:,} partly labelled)" if self.partial else ""
        counts = f"{many(self.sentences, 'sentence')}{partial}, {many(self.tokens, 'token')}"
        cut = _shown("|".join(self.example.tokens)) if self.example else ""
        return f"Read {name} as {DESCRIPTIONS.get(self.format, self.format)}: {counts}, such as {cut}"


def report(files: list[Understood]) -> None:
    """Logs a line for each file, or for each format if there are many files, and each kind of doubt once."""
    for summary in _by_format(files) if len(files) > _FILES_ONE_BY_ONE else files:
        log.info("%s", summary)
    _warn_of_doubts(files)


def _by_format(files: list[Understood]) -> list[Understood]:
    groups: dict[str, Understood] = {}
    for file in files:
        group = groups.setdefault(file.format, Understood(file.name, file.format, files=0, example=file.example))
        group.files += 1
        group.sentences += file.sentences
        group.tokens += file.tokens
        group.partial += file.partial
    return list(groups.values())


def _warn_of_doubts(files: list[Understood]) -> None:
    by_sign: dict[str, list[tuple[Understood, Doubt]]] = {}
    for file in files:
        for doubt in file.doubts:
            by_sign.setdefault(doubt.sign, []).append((file, doubt))
    for sign, ((file, doubt), *others) in by_sign.items():
        more = f", and in {many(len(others), 'more file')}" if others else ""
        log.warning("%s, %s %d%s: %s: %s", file.name, file.unit, doubt.line, more, sign, _shown(doubt.example))


def _shown(text: str) -> str:
    short = f"{text[:_SHOWN]}…" if len(text) > _SHOWN else text
    return "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in short)
