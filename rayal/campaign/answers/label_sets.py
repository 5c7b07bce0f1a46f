"""The seed, validation and test sets, read from their files."""

from collections.abc import Sequence

from rayal.campaign.labels.rows import SetRow, gaps_to_text
from rayal.formats.label_files import no_labels, read_records
from rayal.formats.labelled import by_row, labelled
from rayal.formats.reading import ReadOptions
from rayal.storage import files


def label_rows(urls: Sequence[str], read_options: ReadOptions) -> list[SetRow]:
    """Labels as a blob's rows. Of several files, each one's name is its rows' domain unless they have their own."""
    read = [
        (name, labelled(name, records, read_options.format is not None))
        for name, records in read_records(urls, read_options)
    ]
    names = [name for name, answers in read for _ in answers]
    answers = [answer for _, own in read for answer in own]
    rows: list[SetRow] = [
        {
            "text": sentence.text,
            "gaps": gaps_to_text(sentence.gaps),
            "domain": answers[place][0].domain or (files.stem(names[place]) if len(read) > 1 else None),
            "file": names[place],
            "line": answers[place][0].line,
        }
        for place, sentence in by_row(answers)
    ]
    if not rows:
        raise no_labels(urls)
    return rows
