"""The seed, validation and test sets, read from their files."""

from collections.abc import Sequence

from rayal.campaign.labels.rows import SetRow, gaps_to_text
from rayal.formats.label_files import answers_in
from rayal.formats.labelled import by_row
from rayal.formats.reader import ReadOptions
from rayal.storage import files


def label_rows(urls: Sequence[str], read_options: ReadOptions) -> list[SetRow]:
    """Return the files' labels as a blob's rows. Of several files, each one's name is its rows' default domain."""
    named_answers = list(answers_in(urls, read_options))
    are_several = len({name for name, _ in named_answers}) > 1
    rows = []
    for place, label in by_row([answer for _, answer in named_answers]):
        name, (record, _) = named_answers[place]
        domain = record.domain or (files.stem(name) if are_several else None)
        rows.append(SetRow(text=label.text, gaps=gaps_to_text(label.gaps), domain=domain, file=name, line=record.line))
    return rows
