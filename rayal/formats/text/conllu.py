"""Reads and writes CoNLL-U, in which a space follows each token unless its MISC column says otherwise."""

import re
from collections.abc import Iterable, Iterator, Sequence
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
    words = [line for line in lines if not line.startswith("#")]
    numbered = [line for line in words if _ID.fullmatch(line.split(maxsplit=1)[0])]
    whole_lines = sum(line.rstrip("\t").count("\t") == 9 for line in numbered)
    return 3 * whole_lines > len(words) or (3 * len(numbered) > len(words) and any(map(_SPACING.search, numbered)))


def read(source: Source) -> Iterator[Record]:
    """A file in an unspaced script that never speaks of spaces was made from a list of words, and has none."""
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
                misc = dict(item.partition("=")[::2] for item in columns[9].lstrip().split("|"))
                after = _unescape(misc["SpacesAfter"]) if misc.get("SpacesAfter") else " " if text else usual_space
                tokens += [space, _unescape(misc.get("SpacesBefore", "")), columns[1]]
                space = "" if misc.get("SpaceAfter", "").strip() == "No" else after
        except RowError as problem:
            return Record(number, problem=problem)
    return Record(block[0][0], text, Sentence.from_tokens(tokens), identity) if tokens else None


def _unescape(spaces: str) -> str:
    """The spaces may be escaped or literal. Plain ones after any other are only the end of the line."""
    spaces = spaces.rstrip(" ") or spaces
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
