"""Write labelled text in another format."""

import os
from collections.abc import Iterator
from typing import TypedDict

from rayal.api.values import Labels, taking_values
from rayal.formats.label_files import each_label, label_writer
from rayal.formats.reader import ReadOptions
from rayal.storage.files import Location, urls_of
from rayal.text.sentence import Sentence


class Converted(TypedDict):
    """How many sentences were written, and how many of them are only partly labelled."""

    path: str
    sentences: int
    partial: int


@taking_values(labels=["sources"])
def convert(
    sources: Labels,
    out: Location,
    *,
    to: str | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    skip_corrupt: bool = False,
    overwrite: bool = False,
) -> Converted:
    """Write labels in the format that the name of `out`, or else `to`, gives."""
    write = label_writer(os.fspath(out), to, overwrite)
    result = Converted(path=os.fspath(out), sentences=0, partial=0)

    def counted() -> Iterator[Sentence]:
        for sentence in each_label(urls_of(sources), ReadOptions(label_format, encoding, skip_corrupt)):
            result["sentences"] += 1
            result["partial"] += sentence.is_partial
            yield sentence

    write(counted())
    return result
