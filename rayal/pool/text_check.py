"""Chooses the rows by which a source is judged to be plain text: its first ones, and a sample of them all.

The first rows refuse most bad files at once. The sample finds a file that goes bad later, as one that was joined from
two exports may. Judging every row would take ten times as long as reading it.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rayal.pool.plain_text import NumberedText, check_plain_text
from rayal.runtime.weights import MULTIPLIER

_BYTES_JUDGED = 2000
_ROWS_JUDGED = 1000
_FILES_JUDGED_FULLY, _ROWS_JUDGED_LATER = 20, 100
"""Later files are judged by a small sample alone, so that a folder of thousands costs little time."""


class TextCheck:
    """Judges one file while it is read. `files_before` is the number of the pool's sources that come before it."""

    def __init__(self, name: str, unit: str, files_before: int, may_be_labels: bool) -> None:
        self._name = name
        self._unit = unit
        self._is_judged_fully = files_before < _FILES_JUDGED_FULLY
        self._size = _ROWS_JUDGED if self._is_judged_fully else _ROWS_JUDGED_LATER
        self._may_be_labels = may_be_labels
        self._rows_seen = 0
        self._first_rows_judged = 0
        self._sample: dict[int, NumberedText] = {}
        """The rows with the lowest keys so far, by their keys."""

    def add(self, texts: pa.ChunkedArray, lines: Sequence[int]) -> None:
        """Takes the file's next texts, and refuses it if they are its first and are not plain text."""
        if self._is_judged_fully and not self._rows_seen:
            self._first_rows_judged = min(len(texts), self._size)
            self._judge(_rows_at(range(self._first_rows_judged), texts, lines))
        self._add_to_sample(texts, lines)
        self._rows_seen += len(texts)

    def finish(self) -> None:
        """Refuses the file if the sample is not plain text."""
        if self._rows_seen > self._first_rows_judged:
            self._judge(sorted(self._sample.values()))

    def _add_to_sample(self, texts: pa.ChunkedArray, lines: Sequence[int]) -> None:
        """Keeps the rows with the lowest keys, where a key is the row's number times the golden ratio, modulo 1.

        Those rows are spread evenly, but unlike every nth row they fall in step with no pattern, such as the four
        lines of a subtitle.
        """
        keys = np.arange(self._rows_seen, self._rows_seen + len(texts), dtype=np.uint64) * MULTIPLIER
        places = np.argsort(keys)[: self._size]
        if len(self._sample) == self._size:
            places = places[keys[places] < np.uint64(max(self._sample))]
        self._sample.update(zip(keys[places].tolist(), _rows_at(places.tolist(), texts, lines), strict=True))
        for key in sorted(self._sample)[self._size :]:
            del self._sample[key]

    def _judge(self, rows: Sequence[NumberedText]) -> None:
        check_plain_text(self._name, [row for row in rows if row.text], self._may_be_labels, self._unit)


def _rows_at(places: Sequence[int], texts: pa.ChunkedArray, lines: Sequence[int]) -> list[NumberedText]:
    chosen = texts.take(pa.array(places, pa.int64())).to_pylist()
    starts = ((text or b"")[:_BYTES_JUDGED].decode(errors="ignore") for text in chosen)
    return [NumberedText(lines[place], start) for place, start in zip(places, starts, strict=True)]
