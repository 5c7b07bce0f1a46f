"""Reads a user dictionary, which is pipe text with an entry on each line, into a segmenter's rules."""

import io
from collections.abc import Iterator, Sequence

from rayal.errors import InputError, bad_file
from rayal.formats import archives
from rayal.formats.names import format_of
from rayal.formats.pipe import from_pipe
from rayal.formats.record import RowError
from rayal.formats.source import Source, check_decoded
from rayal.runtime.rules import Rules, cuts_a_cluster, usual_spelling
from rayal.storage import files

_WORDS_ALONE = "Save the words alone as a .txt file, one on each line"


def read_rules(dictionaries: Sequence[str], built_in: Sequence[str], encoding: str | None = None) -> Rules:
    """Gives the rules that `--dictionary` and `--rule` ask for."""
    entries: dict[str, tuple[list[str], str]] = {}
    for url in dictionaries:
        found = list(_entries(url, encoding))
        if not found:
            raise bad_file(url, "the dictionary has no entry", "Put one word on each line")
        for name, number, tokens in found:
            earlier, place = entries.setdefault("".join(tokens), (tokens, f"{name}, line {number}"))
            if earlier != tokens:
                raise bad_file(name, f"{''.join(tokens)!r} is cut another way in {place}", "Keep one of them", number)
    try:
        return Rules([tokens for tokens, _ in entries.values()], [built_in] if isinstance(built_in, str) else built_in)
    except ValueError as error:
        raise InputError(str(error)) from None


def _entries(url: str, encoding: str | None) -> Iterator[tuple[str, int, list[str]]]:
    for name, stream in archives.members(url, io.BytesIO(files.read(url))):
        kind = format_of(name)
        if kind not in (None, "pipe", "spaces", "csv", "tsv"):
            raise bad_file(name, f"a dictionary is plain text, and this is {kind}", _WORDS_ALONE)
        for number, line in Source(name, stream, encoding).numbered():
            try:
                if "\t" in check_decoded(line).strip():
                    raise RowError("the entry holds a tab", "Give the word alone, with no count or tag beside it")
                if kind == "csv" and any(sign in line for sign in ',;"'):
                    raise RowError("the row has a second column, or a cell in quotes", _WORDS_ALONE)
                tokens = [usual_spelling(token) for token in from_pipe(line.strip()).tokens]
                if cuts_a_cluster(tokens):
                    raise RowError("the entry parts a mark from its letter", "Move the `|`")
            except RowError as problem:
                raise bad_file(name, problem.cause, problem.remedy, number) from None
            if tokens:
                yield name, number, tokens
