"""Tells text that nobody has segmented from labels. Taken for labels, it would teach a model that words never end."""

from collections.abc import Sequence

from rayal.formats.record import Record
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import part_of, stretch_in

_LONGER_THAN_A_WORD = 30


def looks_raw(sentence: Sentence) -> bool:
    """Says whether a sentence's "words" are so long that nobody can have segmented it."""
    return not sentence.is_partial and len(sentence.text) > _LONGER_THAN_A_WORD * (sentence.gaps.count(BREAK) + 1)


def raw_records(answers: Sequence[tuple[Record, Sentence]]) -> list[Record]:
    """Gives those of a file's answers that are probably raw text, in the file's order.

    A name is rightly one word, and can be a long one, so an answer is suspect only when its kind is common in the
    file. Answers with no break must be more than half of them, and at least two. Answers whose words are too long
    must be more than a tenth.
    """
    parts = [_asked_part(record, sentence) for record, sentence in answers]
    unbroken = [len(part.text) > 1 and BREAK not in part.gaps and not part.is_partial for part in parts]
    too_long = [looks_raw(part) for part in parts]
    many_unbroken, many_too_long = 2 * sum(unbroken) > max(len(answers), 2), 10 * sum(too_long) > len(answers)
    return [
        record
        for (record, _), is_unbroken, is_too_long in zip(answers, unbroken, too_long, strict=True)
        if (many_unbroken and is_unbroken) or (many_too_long and is_too_long)
    ]


def _asked_part(record: Record, sentence: Sentence) -> Sentence:
    """A stretch is judged without its row. One of release 0.1.0, which no id names, is too short to judge."""
    is_placed = stretch_in(record.id) and sentence.text == record.text
    return part_of(sentence, record.stretch) if record.stretch and is_placed else sentence
