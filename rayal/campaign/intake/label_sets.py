"""The seed, validation and test sets, read from their files."""

from collections.abc import Sequence

from rayal.campaign.labels.rows import SetRow, gaps_to_text
from rayal.formats.label_files import answers_in
from rayal.formats.labelled import by_row
from rayal.formats.reader import ReadOptions
from rayal.storage import files


def label_rows(urls: Sequence[str], read_options: ReadOptions) -> list[SetRow]:
    """Labels as a blob's rows. Of several files, each one's name is its rows' domain unless they have their own."""
    read = list(answers_in(urls, read_options))
    names, answers = [name for name, _ in read], [answer for _, answer in read]
    are_several = len(set(names)) > 1
    return [
        {
            "text": sentence.text,
            "gaps": gaps_to_text(sentence.gaps),
            "domain": answers[place][0].domain or (files.stem(names[place]) if are_several else None),
            "file": names[place],
            "line": answers[place][0].line,
        }
        for place, sentence in by_row(answers)
    ]
