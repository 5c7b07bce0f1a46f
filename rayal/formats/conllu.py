"""Reads and writes CoNLL-U, in which a space follows each token unless its MISC column says otherwise."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from rayal.formats.format import Format
from rayal.formats.record import CannotCarryError, Record, RowError, whole
from rayal.formats.source import Source, check_decoded
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence

_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_SPACES = {"s": " ", "t": "\t", "n": "\n", "r": "\r"}


def read(source: Source) -> Iterator[Record]:
    lines = ((number, line.rstrip("\r\n")) for number, line in enumerate(source.lines(), 1))
    for is_blank, block in groupby(lines, lambda item: not item[1].strip()):
        if not is_blank and (record := _record(list(block))):
            yield record


def _record(block: list[tuple[int, str]]) -> Record | None:
    tokens: list[str] = []
    text, identity, space, covered, last = None, None, "", 0, 0
    for number, line in block:
        try:
            if check_decoded(line).startswith("#"):
                key, _, value = (part.strip() for part in line[1:].partition("="))
                text, identity = value if key == "text" else text, value if key == "sent_id" else identity
                continue
            columns = line.rstrip("\t").split("\t")
            if len(columns) != 10 or not (found := _ID.fullmatch(columns[0])):
                raise RowError("a word line needs a number and 10 tab-separated columns", "Correct the line")
            if not found[2] and int(found[1]) <= last:
                raise RowError("the word numbers start again with no blank line", "Put one between sentences")
            last = last if found[2] else int(found[1])
            if found[2] != "." and int(found[1]) > covered:
                covered = int(found[3] or found[1])
                misc = dict(item.partition("=")[::2] for item in columns[9].strip().split("|"))
                tokens += [space, _unescape(misc.get("SpacesBefore", "")), columns[1]]
                space = "" if misc.get("SpaceAfter") == "No" else _unescape(misc.get("SpacesAfter", " "))
        except RowError as problem:
            return Record(number, problem=problem)
    return Record(block[0][0], text, Sentence.from_tokens(tokens), identity) if tokens else None


def _unescape(spaces: str) -> str:
    return re.sub(
        r"\\(u[0-9a-fA-F]{4}|.)", lambda m: _SPACES.get(m[1]) or (chr(int(m[1][1:], 16)) if m[1][1:] else ""), spaces
    )


def write(sentences: Iterable[Sentence]) -> bytes:
    return "".join(map(_block, sentences)).encode()


def _block(sentence: Sentence) -> str:
    tokens = whole(sentence).tokens
    doubled = any(a.isspace() and b.isspace() for a, b in pairwise(tokens))
    if re.search(r"[\t\n\r]", sentence.text) or sentence.text != sentence.text.strip() or doubled:
        raise CannotCarryError("it has a tab, a line break, outer spaces or two space tokens in a row")
    lines = [f"# sent_id = {sentence_id(sentence.text)}", f"# text = {sentence.text}"]
    for token, following in zip(tokens, [*tokens[1:], " "], strict=True):
        if not token.isspace():
            spaces = "".join("\\s" if c == " " else f"\\u{ord(c):04X}" for c in following)
            misc = "_" if following == " " else f"SpacesAfter={spaces}" if following.isspace() else "SpaceAfter=No"
            lines.append("\t".join([str(len(lines) - 1), token, *"_" * 7, misc]))
    return "\n".join(lines) + "\n\n"


FORMAT = Format(extensions=(".conllu", ".conll"), read=read, write_labels=write)
