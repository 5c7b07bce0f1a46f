"""Reads labels and exclusions from files, folders, globs and archives."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rayal.errors import InputError, bad_file
from rayal.formats import FORMATS, archives, pipe
from rayal.formats.labelled import by_row, labelled
from rayal.formats.names import format_of, output_format
from rayal.formats.reading import ReadOptions, is_beside_the_data, read_file
from rayal.formats.record import Record
from rayal.formats.source import Source
from rayal.formats.writing import labels_file
from rayal.storage import files, folders
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, known_stretches, row_of, stretch_in


def data_files(urls: Sequence[str]) -> list[str]:
    """Lists each file once, however many of the paths lead to it."""
    found: dict[str, str] = {}
    for url in urls:
        for name in folders.find(url):
            if name == url or not is_beside_the_data(name):
                found.setdefault(files.absolute(name), name)
    return list(found.values())


def read_records(urls: Sequence[str], read_options: ReadOptions) -> Iterator[tuple[str, list[Record]]]:
    for url in data_files(urls):
        with files.opened(url) as stream:
            yield from read_file(url, stream, read_options)


def read_labels(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] = files.read
) -> list[Sentence]:
    found = [
        answer
        for url in data_files(urls)
        for name, records in read_file(url, io.BytesIO(read(url)), read_options)
        for answer in labelled(name, records, stated=read_options.format is not None)
    ]
    if not found:
        raise no_labels(urls)
    return [sentence for _, sentence in by_row(found)]


def no_labels(urls: Sequence[str]) -> InputError:
    return bad_file(", ".join(urls), "it is empty: there are no labelled sentences", "Give a file that has some")


@dataclass
class Excluded:
    """What the user's files say to leave out of a selection."""

    texts: list[str] = field(default_factory=list)
    stretches: dict[str, list[Stretch]] = field(default_factory=dict)
    """The parts that were asked about, of the rows that were not asked about whole."""
    rows: list[str] = field(default_factory=list)
    """The ids of the rows whose stretches came without them, as in pipe text."""

    def add(self, record: Record, text: str) -> None:
        if (stretch := record.stretch) and stretch != (0, len(text)):
            self.stretches.setdefault(text, []).append(stretch)
        elif record.labels and record.labels.text == text and record.labels.is_partial:
            self.stretches.setdefault(text, []).extend(known_stretches(record.labels))
        else:
            self.texts.append(text)
            self.rows += [row_of(record.id.lower())] if record.id and stretch_in(record.id) else []


def read_exclusions(urls: Sequence[str], encoding: str | None, read: Callable[[str], bytes] = files.read) -> Excluded:
    """Gives every text in the files, labelled or not. A bad row is an error: its sentence could be bought twice."""
    found = Excluded()
    for url in data_files(urls):
        data = read(url)
        is_lines = format_of(url) == "pipe" and not url.lower().endswith(".zip")
        for name, records in read_file(url, io.BytesIO(data), ReadOptions("pipe" if is_lines else None, encoding)):
            for record in records:
                shown = record.labels or record.suggestion
                if not record.text and not shown:
                    problem = record.problem
                    cause, remedy = (problem.cause, problem.remedy) if problem else ("it has no text", "Name it `text`")
                    raise bad_file(name, cause, remedy, record.line)
                found.add(record, record.text or (shown.text if shown else ""))
        if is_lines:  # the lines may be raw text with pipes of its own
            for name, stream in archives.members(url, io.BytesIO(data)):
                lines = (line for _, line in Source(name, stream, encoding).numbered())
                found.texts += [line for line in lines if pipe.from_pipe(line).text != line]
    return found


def label_writer(url: str, kind: str | None, overwrite: bool) -> Callable[[Sequence[Sentence]], None]:
    """Check the output now, and return the function that writes it."""
    settled = output_format(url, kind, FORMATS, "--to")
    check_output(url, overwrite)
    return lambda sentences: publish({url: labels_file(url, settled, sentences)}, overwrite)
