"""Tells text that nobody has segmented from labels. Taken for labels, it would teach a model that words never end."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rayal.formats.format import Record
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import part_of, stretch_in

ADDRESS = re.compile(r"(?:(?:https?|ftp)://|www\.)\S+|[!-?A-~]{1,64}@[!-~]+", re.IGNORECASE)
"""A web or mail address, which is one token however long it is."""

_LONGER_THAN_A_WORD = 30
_HAN, _KANA = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff", "\u3040-\u30ff\uff66-\uff9f"
_UNSPACED = re.compile(f"[\u0e00-\u109f\u1780-\u17ff{_HAN}{_KANA}]")  # from Thai to Myanmar, and Khmer
_IDEOGRAPH = re.compile(f"[{_HAN}]")
_IDEOGRAPH_OR_KANA = re.compile(f"[{_HAN}{_KANA}]")
_TOO_LONG = re.compile(f"{_UNSPACED.pattern}{{12}}|{_IDEOGRAPH_OR_KANA.pattern}{{6}}")


def is_unspaced(text: str) -> bool:
    """Says whether most of the letters are of a script that puts no spaces between its words."""
    return 2 * len(_UNSPACED.findall(text)) > sum(map(str.isalpha, text))


def are_words(pieces: Sequence[str], strictly: bool = False) -> bool:
    """Says whether pieces of text are, on average, as short as words. An ideograph counts as three letters."""
    words = [piece for piece in pieces if piece.strip() and not ADDRESS.fullmatch(piece)]
    text = "".join(words)
    letters = len(text) + len(_IDEOGRAPH_OR_KANA.findall(text)) + len(_IDEOGRAPH.findall(text))
    return letters <= (9 if strictly else 14) * len(words)


def separator_in(text: str) -> str | None:
    """Gives the sign that seems to stand between this text's words, if one does."""
    pieces = text.split()
    if len(pieces) > 1 and are_words(pieces, strictly=True):
        return " "
    signs = Counter(character for character in text if unicodedata.category(character)[0] in "PSC")
    for sign, count in signs.most_common(1):
        if count > 1 and are_words(text.split(sign), strictly=True):
            return sign
    return None


def looks_raw(sentence: Sentence) -> bool:
    """Says whether a sentence's "words" are so long that nobody can have segmented it."""
    most = _LONGER_THAN_A_WORD * (sentence.gaps.count(BREAK) + 1)
    if len(sentence.text) <= most or sentence.is_partial:
        return False
    return sum(len(token) for token in sentence.tokens if not ADDRESS.fullmatch(token.strip())) > most


class RawSigns(NamedTuple):
    """The signs of raw text that one answer shows."""

    is_unbroken: bool
    has_long_words: bool


@dataclass
class RawCount:
    """Counts the signs of raw text in a file's answers.

    A name is rightly one word, and can be a long one, so an answer is suspect only when its kind is common in the
    file. Answers with no break must be more than half of them, and at least two. Answers whose words are too long
    must be more than a tenth.
    """

    answers: int = 0
    unbroken: int = 0
    too_long: int = 0
    is_vouched: bool = False
    """Whether the user has said that an answer with no break is one word. That is believed of a short one."""

    def add(self, record: Record, sentence: Sentence) -> RawSigns:
        """Counts an answer, and gives the signs that it shows."""
        part = _asked_part(record, sentence) if record.stretch else sentence
        is_one_token = BREAK not in part.gaps and len(part.text) > 1 and not part.is_partial
        is_unbroken = is_one_token and not ADDRESS.fullmatch(part.text.strip())
        if is_unbroken and (self.is_vouched or record.lists_words):
            is_unbroken = not _may_be_one_word(part.text)
        has_long_words = looks_raw(part)
        self.answers += 1
        self.unbroken += is_unbroken
        self.too_long += has_long_words
        return RawSigns(is_unbroken, has_long_words)

    @property
    def has_many_unbroken(self) -> bool:
        return 2 * self.unbroken > max(self.answers, 2)

    @property
    def has_many_too_long(self) -> bool:
        return 10 * self.too_long > self.answers

    def suspects(self, signs: RawSigns) -> bool:
        """Says whether an answer that showed these signs is probably raw text."""
        return (signs.is_unbroken and self.has_many_unbroken) or (signs.has_long_words and self.has_many_too_long)


def _may_be_one_word(text: str) -> bool:
    """Averaging with a word of one letter lets the text be about twice as long as the usual word."""
    return are_words([text, text[:1]]) and len(text.split()) <= 2


def raw_records(answers: Sequence[tuple[Record, Sentence]]) -> list[Record]:
    """Gives those of a file's answers that are probably raw text, in the file's order."""
    count = RawCount()
    signs_by_answer = [count.add(record, sentence) for record, sentence in answers]
    return [record for (record, _), signs in zip(answers, signs_by_answer, strict=True) if count.suspects(signs)]


def _asked_part(record: Record, sentence: Sentence) -> Sentence:
    """Gives the stretch that was asked about, which is judged without the rest of its row.

    A stretch of release 0.1.0, which no id names, is too short to judge. It stays a partial label, which shows no sign.
    """
    is_placed = stretch_in(record.id) and sentence.text == record.text
    return part_of(sentence, record.stretch) if record.stretch and is_placed else sentence


def gaps_to_cut(text: str) -> list[int]:
    """Lists the gaps of which at least one must be a break, or none if the text could be one word."""
    if not _TOO_LONG.search(text):
        return []
    return [at for at in range(len(text) - 1) if not (text[at].isspace() or text[at + 1].isspace())]


def is_uncut(labels: Sentence) -> bool:
    """Says whether text that is too long for one word has no break but those beside white space."""
    gaps = gaps_to_cut(labels.text)
    return bool(gaps) and all(labels.gaps[at] != BREAK for at in gaps)
