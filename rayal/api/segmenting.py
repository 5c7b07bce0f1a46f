"""Segment a file or standard input, a block of lines at a time."""

import sys
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rayal.errors import bad_file
from rayal.formats import archives
from rayal.formats.record import RowError
from rayal.formats.source import Source, check_decoded
from rayal.models.segmenter import Segmenter, predict
from rayal.storage import files
from rayal.text.sentence import MAX_CODE_POINTS, Sentence


def segmented_lines(
    segmenter: Segmenter, url: str, encoding: str | None
) -> Iterator[tuple[Sentence, NDArray[np.float32]]]:
    """Yield each line as the model cuts it, with the logit of each gap. A url of "-" is standard input."""
    lines = _lines(url, encoding)
    while block := list(islice(lines, 1 if url == "-" and sys.stdin.isatty() else 1024)):
        yield from predict(segmenter.model, block)


def _lines(url: str, encoding: str | None) -> Iterator[str]:
    if url == "-":
        yield from _checked(Source("standard input", sys.stdin.buffer, encoding))
        return
    with files.opened(url) as stream:
        for name, member in archives.members(url, stream, streaming=True):
            yield from _checked(Source(name, member, encoding))


def _checked(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        try:
            if len(text := check_decoded(line.rstrip("\r\n"))) > MAX_CODE_POINTS:
                raise RowError(f"the line is longer than the limit of {MAX_CODE_POINTS:,} code points", "Split it")
        except RowError as problem:
            raise bad_file(source.name, problem.cause, problem.remedy, number) from None
        yield text
