"""Reads and writes CoNLL-U, in which a space follows each token unless its MISC column says otherwise."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise

from rayal.errors import RowError
from rayal.formats.format import CannotCarryError, Format, Record, whole
from rayal.formats.text.raw_text import is_unspaced
from rayal.io.source import Source, check_decoded, with_head
from rayal.text.ids import sentence_id
from rayal.text.sentence import MAX_CODE_POINTS, Sentence

_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_SPACES = {"s": " ", "t": "\t", "n": "\n", "r": "\r", "p": "|", "\\": "\\"}
_SPACING = re.compile("Spaces?(?:After|Before)=")


def looks_like(lines: Sequence[str]) -> bool:
    """Says whether a third of these lines, which are not blank, are CoNLL-U's word lines."""
    uncommented = [line for line in lines if not line.startswith("#")]
    numbered = [line for line in uncommented if _ID.fullmatch(line.split(maxsplit=1)[0])]
    with_ten_columns = sum(line.rstrip("\t").count("\t") == 9 for line in numbered)
    if 3 * with_ten_columns > len(uncommented):
        return True
    return 3 * len(numbered) > len(uncommented) and any(map(_SPACING.search, numbered))


def read(source: Source) -> Iterator[Record]:
    """Yields a record for each sentence.

    A file in an unspaced script that never mentions spacing was made from a list of words, and is read without spaces.
    """
    head, lines = with_head(source.bare_lines())
    forms = "".join(form for line in head for form in line.split("\t")[1:2])
    has_no_spaces = is_unspaced(forms) and not any(map(_SPACING.search, head))
    for is_blank, items in groupby(enumerate(lines, 1), lambda item: not item[1].strip()):
        block = [] if is_blank else list(islice(items, MAX_CODE_POINTS + 1))
        has_no_spaces = has_no_spaces and not any(_SPACING.search(line) for _, line in block)
        if record := _record(block, "" if has_no_spaces else " "):
            yield record


def _record(block: list[tuple[int, str]], usual_space: str) -> Record | None:
    if len(block) > MAX_CODE_POINTS:
        cause = f"the sentence is longer than the limit of {MAX_CODE_POINTS:,} lines"
        return Record(block[0][0], problem=RowError(cause, "Put a blank line between sentences"))
    sentence = _SentenceReader(usual_space)
    for number, line in block:
        try:
            sentence.add(check_decoded(line))
        except RowError as problem:
            return Record(number, problem=problem)
    if not sentence.tokens:
        return None
    return Record(block[0][0], sentence.text, Sentence.from_tokens(sentence.tokens), sentence.id)


@dataclass
class _SentenceReader:
    """Gathers one sentence from its comments and its word lines."""

    usual_space: str
    """What follows a token that says nothing of spacing, in a sentence with no `# text`."""
    tokens: list[str] = field(default_factory=list)
    text: str | None = None
    id: str | None = None
    _pending_space: str = ""
    _last_word: int = 0
    _last_covered: int = 0
    """The number of the last word that a token stands for. The range `1-2` stands for both of its words."""

    def add(self, line: str) -> None:
        if line.startswith("#"):
            self._add_comment(line[1:])
            return
        columns = line.rstrip("\t").split("\t")
        word_id = _ID.fullmatch(columns[0])
        if len(columns) != 10 or not word_id:
            raise RowError("a word line needs a number and 10 tab-separated columns", "Correct the line")
        first, sign, last = word_id.groups()
        if not sign:
            if int(first) <= self._last_word:
                raise RowError("the word numbers start again with no blank line", "Put one between sentences")
            self._last_word = int(first)
        is_empty_node = sign == "."
        if not is_empty_node and int(first) > self._last_covered:
            self._last_covered = int(last or first)
            self._add_token(form=columns[1], misc_column=columns[9])

    def _add_comment(self, comment: str) -> None:
        key, _, value = comment.partition("=")
        if key.strip() == "text":
            self.text = value.strip()
        elif key.strip() == "sent_id":
            self.id = value.strip()

    def _add_token(self, form: str, misc_column: str) -> None:
        misc = dict(item.partition("=")[::2] for item in misc_column.lstrip().split("|"))
        self.tokens += [self._pending_space, _unescape(misc.get("SpacesBefore", "")), form]
        if misc.get("SpaceAfter", "").strip() == "No":
            self._pending_space = ""
        elif misc.get("SpacesAfter"):
            self._pending_space = _unescape(misc["SpacesAfter"])
        else:
            self._pending_space = " " if self.text else self.usual_space


def _unescape(spaces: str) -> str:
    """Gives the white space that SpacesAfter spells. Literal spaces after anything else only pad the line."""
    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, spaces.rstrip(" ") or spaces)


def _unescaped(escape: re.Match[str]) -> str:
    if len(escape[1]) > 1:
        return chr(int(escape[1][1:], 16))
    return _SPACES.get(escape[1], "")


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
            number = len(lines) - 1
            lines.append("\t".join([str(number), token, *"_" * 7, _misc_before(following)]))
    return "\n".join(lines) + "\n\n"


def _misc_before(following: str) -> str:
    """Gives the MISC column of a token that this one follows."""
    if following == " ":
        return "_"
    if not following.isspace():
        return "SpaceAfter=No"
    return "SpacesAfter=" + "".join("\\s" if space == " " else f"\\u{ord(space):04X}" for space in following)


FORMAT = Format(extensions=(".conllu", ".conll"), read=read, write_labels=write)
