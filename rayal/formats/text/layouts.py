"""Tells from a text file's first lines how its labels are laid out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rayal.formats.text import conll, conllu, kytea, pipe, tagged, zero_width
from rayal.formats.text.line_ids import without_ids
from rayal.formats.text.raw_text import are_words
from rayal.io.source import with_head
from rayal.text.sentence import Sentence

DESCRIPTIONS = {
    "pipe": "pipe text",
    "spaces": "words between spaces",
    "zero-width": "words between zero-width spaces",
    "tagged": "word/TAG text",
    "conll": "a token a line",
    "conllu": "CoNLL-U",
    "kytea": "KyTea's notation",
}
"""The formats that are plain text, and what messages call them."""

_LONGEST_LINE = 2000
_PADDED = re.compile(r" ?[/|·]? +")
_PIPE = re.compile("[|｜]")


class Layout(NamedTuple):
    """The format that some lines look like."""

    format: str
    is_sure: bool
    """No other reading of them makes sense, so the user need not be asked."""


def layout_of(lines: Iterable[str]) -> Layout | None:
    """Gives the layout of the labels in a file that starts with these lines, or None if they look like raw text.

    The lines must include the blank ones. Only the first few hundred are read. Raw text can look like `spaces` or
    `zero-width`, since people write those separators unasked.
    """
    head = [line.rstrip("\r\n")[:_LONGEST_LINE] for line in with_head(iter(lines))[0]]
    full = [line for line in head if line.strip()]
    if not full:
        return None
    if pipe.is_plainly_ours(full):
        return Layout("pipe", True)
    if conllu.looks_like(full):
        return Layout("conllu", True)
    if by_line := conll.style_of(head):
        return Layout("conll", by_line.is_sure)
    if 3 * sum(map(kytea.looks_like, full)) > len(full):
        return Layout("kytea", False)
    full = list(without_ids(full))
    if by_tag := tagged.style_of(full):
        return Layout("tagged", by_tag.is_sure)
    return _by_separator(full)


def padded_separator(lines: Sequence[str]) -> str | None:
    """Gives the sign that stands between the words with a space beside it, as in `猫/ 睡` or `猫 | 睡`, if one does."""
    gaps = [gap for line in lines for gap in _PADDED.findall(line.strip()[:_LONGEST_LINE])]
    for sign, count in Counter(gap.strip() for gap in gaps).most_common(1):
        if sign and count > max(0.9 * len(gaps), 1):
            return sign
    return None


def _by_separator(lines: Sequence[str]) -> Layout | None:
    """Tells pipes, zero-width spaces and spaces apart, by which is commonest and whether it leaves short words."""
    text = "\n".join(lines)
    spaces = sum(len(line.split()) - 1 for line in lines)
    pipes = len(_PIPE.findall(text))

    half_have_pipes = 2 * sum(_PIPE.search(line) is not None for line in lines) >= len(lines)
    if half_have_pipes and pipes >= spaces and are_words(_PIPE.split(text.replace("\n", "|"))):
        return Layout("pipe", is_sure=True)

    half_have_zero_width = 2 * sum(zero_width.SEPARATOR in line for line in lines) >= len(lines)
    if half_have_zero_width and text.count(zero_width.SEPARATOR) >= spaces + pipes:
        return Layout("zero-width", is_sure=are_words(text.replace(zero_width.SEPARATOR, " ").split()))

    few_have_tight_pipes = 2 * sum("|" in line.replace(" | ", "") for line in lines) < len(lines)
    has_many_spaces = spaces > len(lines)  # a line with one space may be a name, which is one token
    if has_many_spaces and few_have_tight_pipes and are_words(text.split(), strictly=True):
        return Layout("spaces", is_sure=False)
    return None


def _unmistakable(sentences: Sequence[Sentence]) -> bytes:
    """Write pipe text, under a line that says so if it could be taken for another layout."""
    data = pipe.write(sentences)
    layout = layout_of(data.decode().split("\n")[:-1])
    return pipe.OURS.encode() + data if layout and layout.format != "pipe" else data


PIPE = replace(pipe.FORMAT, write_labels=_unmistakable)
