"""Reads a user dictionary, which is a word list whose entries may be pipe text, into a segmenter's rules."""

import io
import logging
from collections.abc import Sequence

from rayal.errors import InputError, bad_file
from rayal.formats.label_files import data_files
from rayal.formats.pipe import from_pipe
from rayal.formats.word_lists import entries_in
from rayal.storage import files
from rayal.text.rules import BadEntryError, Rules

log = logging.getLogger(__name__)


def read_rules(dictionaries: Sequence[str], built_in: Sequence[str], encoding: str | None = None) -> Rules:
    """Gives the rules that `--dictionary` and `--rule` ask for."""
    entries: list[list[str]] = []
    places: list[tuple[str, str]] = []
    for url in data_files(dictionaries):
        found = [entry for _, own in entries_in(url, files.read(url), encoding, has_cuts=True) for entry in own]
        if not found:
            raise bad_file(url, "the dictionary has no entry", "Put one word on each line")
        count = f"{len(found):,} dictionary {'entry' if len(found) == 1 else 'entries'}"
        log.info("Read %s from %s, such as %r", count, url, found[len(found) // 2])
        entries += [from_pipe(entry).tokens if "|" in entry or "\\" in entry else [entry] for entry in found]
        places += [(url, entry) for entry in found]
    try:
        return Rules(entries, [built_in] if isinstance(built_in, str) else built_in)
    except BadEntryError as error:
        url, entry = places[error.place]
        lines = io.StringIO(files.read(url).decode(errors="replace"), newline=None)
        line = next((number for number, line in enumerate(lines, 1) if entry in line), None)
        raise bad_file(url, error.cause, error.remedy, line) from None
    except ValueError as error:
        raise InputError(str(error)) from None
