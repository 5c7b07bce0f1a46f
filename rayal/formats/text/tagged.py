"""Reads a sentence a line whose words carry tags, as in `猫/n 睡/v` or `猫_NN|睡_VV`. The tags are not text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rayal.errors import RowError
from rayal.formats.format import Format, Record
from rayal.formats.text.line_ids import without_ids
from rayal.formats.text.raw_text import ADDRESS
from rayal.formats.text.tags import JAPANESE_TAG, Tagging, Token, is_tag
from rayal.io.source import Source, check_decoded, with_head

_MARKS = "/_#(|／\\:"  # Sinica writes 貓(Na), and Moses 猫|NN
_JUDGED_LINES = 200
_NOT_A_SENTENCE = re.compile(r"|<[A-Za-z/].*>|# [^/]*")  # CTB's <S ID=1>, or a comment
# A space that is a word follows another space, or in KyTea's notation a backslash.
_BETWEEN_SPACES = re.compile(r"(?<=\s)\s/[^/\s]\S*|(?:\\ |\S)+")
_IN_JAPANESE = re.compile(rf"(.+?)/({JAPANESE_TAG.pattern})(?:/.*)?")
_ESCAPE = re.compile(r"\\([/ &\\])")
_NUMBER = re.compile(r"[\d/_.,:#(|-]+")
# These are the habits of the People's Daily corpus.
_LINE_ID = re.compile(r"\s*\d{8}-\d\d-\d{3}-\d{3}/m\s")
_GROUP_END = re.compile(r"(/[A-Za-z]\w{0,7})(?:\]/?[A-Za-z]{0,8})+(?=\s|$)", re.ASCII)
_PINYIN = re.compile(r"\{[a-z]{1,7}\d\}(?=/)")
_INSIDE_A_COMPOUND = re.compile(r"(/[A-Za-z]{1,12})\|(?=\S)")  # myPOS joins a compound's words with pipes


@dataclass(frozen=True)
class TagStyle:
    """How one file writes its tags."""

    mark: str = "/"
    """This stands between a word and its tag."""
    in_pipes: bool = False
    fields: int = 1
    """A word has this many tags. KyTea's second is the reading."""
    is_sure: bool = False
    """The tags look like nothing else."""

    def pieces(self, line: str) -> list[str]:
        if self.in_pipes:
            return [piece for piece in line.rstrip().split("|") if piece]
        return _BETWEEN_SPACES.findall(_INSIDE_A_COMPOUND.sub(r"\1 ", line))

    def split(self, piece: str) -> Token | None:
        """Parts a word from tags that are plainly such. It works from the right, since `1/2` and `/` are words."""
        if found := _IN_JAPANESE.fullmatch(piece):  # a reading may follow, or not
            return found[1], [found[2]]
        for fields in range(self.fields, 0, -1):
            word, *tags = (piece.removesuffix(")") if self.mark == "(" else piece).rsplit(self.mark, fields)
            if word and tags and is_tag(tags[0].rstrip()):
                return word, tags
        return None

    def tokens(self, line: str) -> list[Token]:
        if found := _LINE_ID.match(line):
            line = line[found.end() :]
        line, groups = _GROUP_END.subn(r"\1", _PINYIN.sub("", line))
        return [(self._text(word, bool(groups)), tags) for word, tags in map(self._token, self.pieces(line))]

    def _token(self, piece: str) -> Token:
        if token := self.split(piece):
            return token
        if self.mark not in piece or _NUMBER.fullmatch(piece):
            return piece, ()
        word, *tags = piece.rsplit(self.mark, self.fields)
        if not word or not tags[0]:
            raise RowError(f"{piece[:30]!r} is not a word and its tag", f"Write it as word{self.mark}TAG")
        return word, tags

    def _text(self, word: str, has_groups: bool) -> str:
        if self.in_pipes:
            return word
        word = word if word.isspace() else _ESCAPE.sub(r"\1", word.lstrip())
        return (word.lstrip("[") or "[") if has_groups else word


def style_of(head: Sequence[str]) -> TagStyle | None:
    """Gives the way that these lines tag their words, or None if they do not."""
    lines = [_GROUP_END.sub(r"\1", line) for line in head if _is_sentence(line)][:_JUDGED_LINES]
    text = "\n".join(lines)
    return next((style for mark in _MARKS if mark in text and (style := _style(mark, lines, text))), None)


def _style(mark: str, lines: Sequence[str], text: str) -> TagStyle | None:
    tag = rf"{re.escape(mark)}[^\s|{re.escape(mark)}]+"
    in_pipes = mark != "|" and len(re.findall(rf"{tag}\|", text)) > 4 * len(re.findall(rf"{tag}[^\S\n]+[^\s|]", text))
    pieces = [piece for line in lines for piece in TagStyle(mark, in_pipes).pieces(line) if not piece.isspace()]
    counts = Counter(piece.count(mark) for piece in pieces if not ADDRESS.match(piece))
    usual = [count for count, times in counts.items() if count and 10 * times >= 3 * counts.total()]
    if not usual or len(pieces) <= len(lines) or (mark == "|" and any("" in piece.split("|") for piece in pieces)):
        return None
    style = TagStyle(mark, in_pipes, min(usual) if mark in "/|" else 1, is_sure=True)
    if mark == "/" and style.fields > 1 and _have_one_tag(pieces):
        style = TagStyle(mark, in_pipes, 1, is_sure=True)
    tags = [token[1][0] for piece in pieces if (token := style.split(piece))]
    if 5 * sum(mark != "|" or tag.isupper() for tag in tags) >= 4 * len(pieces):
        return style
    marked = sum(mark in piece[1:-1] and not piece.isascii() for piece in pieces)
    return TagStyle(mark, in_pipes, style.fields) if mark == "/" and 5 * marked >= 4 * len(pieces) else None


def _have_one_tag(pieces: Sequence[str]) -> bool:
    """In a short file, words such as `1/2` and `/` can be common enough to pass for a second tag."""
    return 2 * sum(not is_tag(piece.split("/")[-2]) for piece in pieces if piece.count("/") > 1) > len(pieces)


def _is_sentence(line: str) -> bool:
    return not _NOT_A_SENTENCE.fullmatch(line.strip())


def read(source: Source) -> Iterator[Record]:
    head, lines = with_head(without_ids(source.bare_lines()))
    style, first = style_of(head) or TagStyle(in_pipes=any("|" in line for line in head)), list[Token]()
    for line in filter(_is_sentence, head):
        with suppress(RowError):
            first += style.tokens(line)
    tagging = Tagging.of(first)
    for number, line in enumerate(lines, 1):
        try:
            if _is_sentence(line) and (tokens := style.tokens(check_decoded(line))):
                yield Record(number, labels=tagging.sentence(tokens))
        except RowError as problem:
            yield Record(number, problem=problem)


FORMAT = Format(extensions=(), read=read)
