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
        """Cuts a line into words that still carry their tags."""
        if self.in_pipes:
            return [piece for piece in line.rstrip().split("|") if piece]
        return _BETWEEN_SPACES.findall(_INSIDE_A_COMPOUND.sub(r"\1 ", line))

    def split(self, piece: str) -> Token | None:
        """Parts a word from tags that are plainly such. It works from the right, since `1/2` and `/` are words."""
        if japanese := _IN_JAPANESE.fullmatch(piece):  # a reading may follow, or not
            return japanese[1], [japanese[2]]
        for fields in range(self.fields, 0, -1):
            word, *tags = (piece.removesuffix(")") if self.mark == "(" else piece).rsplit(self.mark, fields)
            if word and tags and is_tag(tags[0].rstrip()):
                return word, tags
        return None

    def tokens(self, line: str) -> list[Token]:
        """Gives a line's words with their tags, less the line ids, pinyin and groups of the People's Daily corpus."""
        if line_id := _LINE_ID.match(line):
            line = line[line_id.end() :]
        line, group_count = _GROUP_END.subn(r"\1", _PINYIN.sub("", line))
        return [(self._text(word, group_count > 0), tags) for word, tags in map(self._token, self.pieces(line))]

    def _token(self, piece: str) -> Token:
        """Parts a word from whatever follows its mark. A number such as `1/2`, or a word with no mark, has no tags."""
        if token := self.split(piece):
            return token
        if self.mark not in piece or _NUMBER.fullmatch(piece):
            return piece, ()
        word, *tags = piece.rsplit(self.mark, self.fields)
        if not word or not tags[0]:
            raise RowError(f"{piece[:30]!r} is not a word and its tag", f"Write it as word{self.mark}TAG")
        return word, tags

    def _text(self, word: str, has_groups: bool) -> str:
        """Gives a word without KyTea's escapes, and without the `[` that opens a group."""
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
    """Gives the lines' style if four words in five carry a tag after this mark."""
    in_pipes = _are_between_pipes(mark, text)
    pieces = [piece for line in lines for piece in TagStyle(mark, in_pipes).pieces(line) if not piece.isspace()]
    has_bare_pipes = mark == "|" and any("" in piece.split("|") for piece in pieces)
    if len(pieces) <= len(lines) or has_bare_pipes:
        return None
    fields = _tags_a_word(mark, pieces)
    if not fields:
        return None
    style = TagStyle(mark, in_pipes, fields, is_sure=True)
    tags = [token[1][0] for piece in pieces if (token := style.split(piece))]
    if mark == "|":
        tags = [tag for tag in tags if tag.isupper()]  # any other may be a word of pipe text
    if 5 * len(tags) >= 4 * len(pieces):
        return style
    with_unknown_tags = sum(mark in piece[1:-1] and not piece.isascii() for piece in pieces)
    if mark == "/" and 5 * with_unknown_tags >= 4 * len(pieces):
        return TagStyle(mark, in_pipes, fields, is_sure=False)
    return None


def _are_between_pipes(mark: str, text: str) -> bool:
    """Says whether a pipe follows a tag far more often than a space does."""
    if mark == "|":
        return False
    tag = rf"{re.escape(mark)}[^\s|{re.escape(mark)}]+"
    before_pipes = len(re.findall(rf"{tag}\|", text))
    before_spaces = len(re.findall(rf"{tag}[^\S\n]+[^\s|]", text))
    return before_pipes > 4 * before_spaces


def _tags_a_word(mark: str, pieces: Sequence[str]) -> int:
    """Gives the fewest tags that a good share of the words have, or 0 if few have any."""
    counts = Counter(piece.count(mark) for piece in pieces if not ADDRESS.match(piece))
    usual_counts = [count for count, times in counts.items() if count and 10 * times >= 3 * counts.total()]
    if not usual_counts:
        return 0
    if mark not in "/|" or (mark == "/" and _have_one_tag(pieces)):
        return 1
    return min(usual_counts)


def _have_one_tag(pieces: Sequence[str]) -> bool:
    """Says whether most pieces have a second slash that starts no tag, because it is part of a word such as `1/2`."""
    return 2 * sum(not is_tag(piece.split("/")[-2]) for piece in pieces if piece.count("/") > 1) > len(pieces)


def _is_sentence(line: str) -> bool:
    return not _NOT_A_SENTENCE.fullmatch(line.strip())


def read(source: Source) -> Iterator[Record]:
    head, lines = with_head(without_ids(source.bare_lines()))
    style = style_of(head) or TagStyle(in_pipes=any("|" in line for line in head))
    first_tokens: list[Token] = []
    for line in filter(_is_sentence, head):
        with suppress(RowError):
            first_tokens += style.tokens(line)
    tagging = Tagging.of(first_tokens)
    for number, line in enumerate(lines, 1):
        try:
            if _is_sentence(line) and (tokens := style.tokens(check_decoded(line))):
                yield Record(number, labels=tagging.sentence(tokens))
        except RowError as problem:
            yield Record(number, problem=problem)


FORMAT = Format(extensions=(), read=read)
