r"""Reads and writes pipe text, such as `กิน|ข้าว| |แล้ว`, with one sentence a line.

A backslash makes the next `|`, `｜`, `\` or `<` literal. In a file, `\u000a` and its like stand for
the characters that would end or hide a line. Any other backslash is text. Published corpora
have no escapes, so in a file with their habits every backslash is text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rayal.errors import RowError
from rayal.formats.format import Format, Record, Row, check_stretches_stand_alone, whole
from rayal.formats.text.line_ids import without_ids
from rayal.formats.text.marks import mark_in
from rayal.io.source import Source, check_decoded, with_head
from rayal.runtime.escapes import INNER_WIDE_PIPE, TAG_START, as_line, piped
from rayal.text.alignment import letters_of
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import ID

if TYPE_CHECKING:
    import pyarrow as pa

UNCONFIRMED = "?\t"
"""This starts each line of a batch. The annotator deletes it, or types `skip` in place of the `?`."""

_TAG = TAG_START + r"""(?:(?: +value)? *=(?:"[^"]{0,200}"|'[^']{0,200}'|[^<>]{0,200}))?>"""
_PIECE = re.compile(rf"\\([|｜\\<])|\\u(00[01][0-9a-f]|feff)|(\|)|{_TAG}|([^|\\<]+|.)", re.DOTALL)
_CORPUS_TAG = re.compile(rf"(?<!\\)(?:\\\\)*{_TAG}")
_CLOSED = re.compile(r"(?<!\\)(?:\\\\)*\|\s*$")
_WIDE_BREAK = re.compile(r"(?<![|\\])｜|(?<=\|)｜(?!\||$)")  # between two pipes, it is a token
OURS = "||"
"""This starts a file that would otherwise look like another layout."""
# Without its id, a ruling would come back as one more vote, and nothing would say where a stretch is from.
_NEEDED_ID = re.compile(rf"((?=d-|[\w-]+_)(?:d-|r\d+-)?{ID})\t")


def from_pipe(line: str) -> Sentence:
    """Reads pipe text. Escapes are undone, and the tags of BEST and VISTEC are dropped."""
    if "\\" not in line and "<" not in line:
        return Sentence.from_tokens(line.split("|"))
    tokens: list[list[str]] = [[]]
    for literal, code, is_break, text in _PIECE.findall(line):
        if is_break:
            tokens.append([])
        else:
            tokens[-1].append(chr(int(code, 16)) if code else literal or text)
    return Sentence.from_tokens(map("".join, tokens))


def from_typed(line: str, text: str | None = None) -> Sentence:
    """Reads a line in which a Chinese or Japanese keyboard may have typed the full-width ｜ for a break.

    If the sentence's `text` is known, ｜ is a break unless the line spells the text with it. Otherwise it is a
    break in any line where one stands inside a word.
    """
    literal = from_pipe(line)
    if "｜" not in line:
        return literal
    is_literal = letters_of(literal.text) == letters_of(text) if text else not INNER_WIDE_PIPE.search(line)
    return literal if is_literal else from_pipe(_WIDE_BREAK.sub("|", line))


def to_pipe(sentence: Sentence) -> str:
    return piped(whole(sentence).tokens)


def to_typed(sentence: Sentence) -> str:
    """Gives pipe text as a person would type it, with `?` at each unknown gap."""
    runs, start = [], 0
    for end, gap in enumerate(sentence.gaps + bytes([UNKNOWN]), 1):
        if gap == UNKNOWN:
            runs.append(to_pipe(Sentence(sentence.text[start:end], sentence.gaps[start : end - 1])))
            start = end
    return "?".join(runs)


def to_line(sentence: Sentence) -> str:
    """Gives pipe text that can stand as a line of a file. It ends with a pipe if it would otherwise be misread."""
    line = as_line(whole(sentence).tokens)
    return f"{line}|" if _needs_closing(line) else line


def _needs_closing(line: str) -> bool:
    is_like_kytea = len(line) > 4 and len(line) % 2 == 1 and "-" in line[1::2] and not line[1::2].strip("|- ?")
    return line.isspace() or is_like_kytea or _without_stray_spaces(line) != line


def _without_stray_spaces(line: str) -> str:
    """Takes off the spaces that follow the last word and are not a token of their own."""
    kept = line.rstrip(" \t")
    return kept if kept and kept[-1] != "|" and not kept[-1].isspace() else line


def is_plainly_ours(lines: Sequence[str]) -> bool:
    """Says whether a file's first lines are those of a batch, or start with the sign `OURS`."""
    filled = [line for line in lines if line.strip()]
    if filled and filled[0].startswith(OURS):
        return True
    return 2 * sum(map(_is_line_of_a_batch, filled)) > len(filled)


def _is_line_of_a_batch(line: str) -> bool:
    prefix, tab, _ = line.partition("\t")
    return bool(tab and (prefix == "?" or mark_in(prefix) or _NEEDED_ID.match(prefix + tab)))


def _is_published(head: Sequence[str]) -> bool:
    """Says whether a file has a corpus's tags, or pipes that close its lines. What rayal writes has neither."""
    lines = [line for line in head if line.strip()]
    closed = sum(bool(_CLOSED.search(line)) and not _needs_closing(line.rstrip()[:-1]) for line in lines)
    return 2 * closed > len(lines) or any(_CORPUS_TAG.search(line) for line in lines if "<" in line)


def read(source: Source) -> Iterator[Record]:
    head, lines = with_head(source.bare_lines())
    is_published = _is_published(head)
    for number, line in enumerate(lines if is_plainly_ours(head) else without_ids(lines), 1):
        if not line.strip():
            continue
        if is_published and "\\" in line and "|\\||" not in f"|{line}":  # only we write a pipe as a token
            line = line.replace("\\", "\\\\")
        try:
            record = _record(number, check_decoded(line))
        except RowError as problem:
            record = Record(number, problem=problem)
        if record:
            yield record


def _record(number: int, line: str) -> Record | None:
    """Reads a line, which may start with `?`, `ok` or `skip` and a tab, and then with an id and a tab."""
    if "\t" not in line:
        sentence = from_typed(_without_stray_spaces(line))
        return Record(number, labels=sentence) if sentence.text else None
    prefix, _, rest = line.partition("\t")
    is_unconfirmed = line.startswith(UNCONFIRMED)
    mark = mark_in(prefix) if rest.strip() else None
    identity, pipe_text = _split_id(rest if mark or is_unconfirmed else line)
    pipe_text = _without_stray_spaces(pipe_text)
    sentence = from_pipe(pipe_text) if is_unconfirmed else from_typed(pipe_text)
    if mark and mark.kind == "skip":
        return Record(number, sentence.text, id=identity, suggestion=sentence, mark="skip", comment=mark.comment)
    if is_unconfirmed:
        return Record(number, sentence.text, id=identity, suggestion=sentence)
    return Record(number, labels=sentence, id=identity) if sentence.text else None


def _split_id(line: str) -> tuple[str | None, str]:
    """Gives the id that the line starts with, if it has one, and the rest."""
    unindented = line.lstrip("\t")
    if named := _NEEDED_ID.match(unindented):
        return named[1], unindented[named.end() :]
    return None, line


def write(sentences: Iterable[Sentence]) -> bytes:
    return "".join(f"{to_line(sentence)}\n" for sentence in sentences).encode()


def write_batch(table: pa.Table) -> bytes:
    """Writes each row's suggestion. Each is marked as unconfirmed, so that none can pass for a label."""
    check_stretches_stand_alone(table)
    return "".join(map(_batch_line, table.to_pylist())).encode()


def _batch_line(row: Row) -> str:
    if row["suggestion"]:
        shown = from_pipe(row["suggestion"])
    else:
        shown = Sentence.from_tokens([row.get("stretch") or row["text"]])
    needed_id = _NEEDED_ID.match(f"{row.get('id')}\t")
    id_and_tab = needed_id[0] if needed_id else ""
    return f"{UNCONFIRMED}{id_and_tab}{to_line(shown)}\n"


FORMAT = Format(
    extensions=(".txt", ".label", ".pipe", ".seg", ".text"),
    read=read,
    write_labels=write,
    write_batch=write_batch,
    batch_has_ids=False,
    pool_rows=lambda source, column: ((number, {column: line}) for number, line in source.numbered()),
)
