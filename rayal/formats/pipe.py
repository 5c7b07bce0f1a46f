r"""Reads and writes pipe text, such as `กิน|ข้าว| |แล้ว`, with one sentence a line.

A backslash makes the next `|`, `\` or `<` literal. In a file, `\u000a` and its like stand for
the characters that would end or hide a line. Any other backslash is text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rayal.errors import bad_file
from rayal.formats.format import Format
from rayal.formats.marks import mark_in
from rayal.formats.record import Record, RowError, check_stretches_stand_alone, whole
from rayal.formats.source import Source, check_decoded
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import ID

if TYPE_CHECKING:
    import pyarrow as pa

UNCONFIRMED = "?\t"
"""This starts each line of a campaign's batch. The annotator deletes it, or types `skip` in place of the `?`."""

_TAG_START = r"</?(?:NE|AB|POEM|ne|ab|poem|compound|msp|sp)\b"  # BEST's and VISTEC's; `<3` and `<b>` are text
_TAG = _TAG_START + r"""(?:(?: +value)? *=(?:"[^"]{0,200}"|'[^']{0,200}'|[^<>]{0,200}))?>"""
_PIECE = re.compile(rf"\\([|\\<])|\\u(00[01][0-9a-f]|feff)|(\|)|{_TAG}|([^|\\<]+|.)", re.DOTALL)
_NOT_IN_A_LINE = re.compile("[\0\t\n\r\x0e\ufeff]")
_STRAY_SPACES = re.compile(r"(?<=[^|\s])[ \t]+$")  # after the last word, and not a token of their own
# Without its id, a ruling would come back as one more vote, and nothing would say where a stretch is from.
_NEEDED_ID = re.compile(rf"((?=d-|[\w-]+_)(?:d-|r\d+-)?{ID})\t")


def from_pipe(line: str) -> Sentence:
    if "\\" not in line and "<" not in line:
        return Sentence.from_tokens(line.split("|"))
    tokens: list[list[str]] = [[]]
    for literal, code, is_break, text in _PIECE.findall(line):
        if is_break:
            tokens.append([])
        else:
            tokens[-1].append(chr(int(code, 16)) if code else literal or text)
    return Sentence.from_tokens(map("".join, tokens))


def to_pipe(sentence: Sentence) -> str:
    tokens = [token.replace("\\", "\\\\").replace("|", "\\|") for token in whole(sentence).tokens]
    return with_tags_escaped("|".join(tokens))


def with_tags_escaped(piped: str) -> str:
    """Makes literal whatever would be read as one of a corpus's tags."""
    return re.sub(_TAG_START, r"\\\g<0>", piped)


def to_typed(sentence: Sentence) -> str:
    """Gives pipe text as a person would type it, with `?` at each unknown gap."""
    runs, start = [], 0
    for end, gap in enumerate(sentence.gaps + bytes([UNKNOWN]), 1):
        if gap == UNKNOWN:
            runs.append(to_pipe(Sentence(sentence.text[start:end], sentence.gaps[start : end - 1])))
            start = end
    return "?".join(runs)


def to_line(sentence: Sentence) -> str:
    line = _NOT_IN_A_LINE.sub(lambda found: f"\\u{ord(found[0]):04x}", to_pipe(sentence))
    return f"{line}|" if line.isspace() or _STRAY_SPACES.search(line) or _looks_like_kytea(line) else line


def read(source: Source) -> Iterator[Record]:
    lines = list(source.numbered())
    if not source.format_stated:
        _refuse_other_formats(source.name, lines)
    for number, line in lines:
        try:
            record = _record(number, check_decoded(line))
        except RowError as problem:
            record = Record(number, problem=problem)
        if record:
            yield record


def _record(number: int, line: str) -> Record | None:
    head, tab, rest = line.partition("\t")
    is_unconfirmed, mark = head + tab == UNCONFIRMED, mark_in(head) if rest.strip() else None
    line = rest if mark or is_unconfirmed else line
    if named := _NEEDED_ID.match(line.lstrip("\t")):
        line = line.lstrip("\t")[named.end() :]
    sentence, identity = from_pipe(_STRAY_SPACES.sub("", line)), named[1] if named else None
    if mark and mark.kind == "skip":
        return Record(number, sentence.text, id=identity, suggestion=sentence, mark="skip", comment=mark.comment)
    if is_unconfirmed:
        return Record(number, sentence.text, id=identity, suggestion=sentence)
    return Record(number, labels=sentence, id=identity) if sentence.text else None


def write(sentences: Iterable[Sentence]) -> bytes:
    return "".join(f"{to_line(sentence)}\n" for sentence in sentences).encode()


def write_batch(table: pa.Table) -> bytes:
    """Writes each row's suggestion. A campaign's batch, which has a `segmented` column, marks them as unconfirmed."""
    check_stretches_stand_alone(table)
    mark = UNCONFIRMED if "segmented" in table.column_names else ""
    rows = table.to_pylist()
    shown = (
        from_pipe(row["suggestion"]) if row["suggestion"] else Sentence.from_tokens([row.get("stretch") or row["text"]])
        for row in rows
    )
    ids = (named[0] if (named := _NEEDED_ID.match(f"{row.get('id')}\t")) else "" for row in rows)
    return "".join(f"{mark}{one}{to_line(sentence)}\n" for one, sentence in zip(ids, shown, strict=True)).encode()


def _looks_like_kytea(line: str) -> bool:
    return len(line) > 4 and len(line) % 2 == 1 and "-" in line[1::2] and not line[1::2].strip("|- ?")


def _refuse_other_formats(name: str, lines: list[tuple[int, str]]) -> None:
    signs = {
        "kytea": _looks_like_kytea,
        "conllu": lambda line: line.count("\t") == 9 and line[0].isdigit(),
        "jsonl": lambda line: line.startswith('{"') and line.endswith("}"),
    }
    for other, looks_like in signs.items():
        found = [number for number, line in lines[:200] if looks_like(line)]
        if 3 * len(found) > len(lines[:200]):
            remedy = f"Say which it is with --label-format {other} or --label-format pipe"
            raise bad_file(name, f"this looks like {other}, not pipe text", remedy, found[0])


FORMAT = Format(
    extensions=(".txt", ".label", ".pipe", ".seg", ".text"),
    read=read,
    write_labels=write,
    write_batch=write_batch,
    batch_has_ids=False,
    pool_rows=lambda source, column: ((number, {column: line}) for number, line in source.numbered()),
)
