"""Reads labels and exclusions from files, folders, globs and archives."""

import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from rayal.errors import InputError, RowError, bad_file
from rayal.formats import FORMATS
from rayal.formats.datasets import is_beside_the_data
from rayal.formats.file_summary import Understood, report
from rayal.formats.format import Record
from rayal.formats.labelled import LabelledRecord, UnlabelledError, by_row, labelled
from rayal.formats.names import MANIFEST, format_of, label_formats, output_format
from rayal.formats.reader import ReadOptions, data_members, read_file, records_in
from rayal.formats.splits import check_one_split
from rayal.formats.text import pipe
from rayal.formats.text.layouts import layout_of
from rayal.formats.tools import brat
from rayal.formats.writer import labels_file
from rayal.io.source import Source
from rayal.storage import files, folders
from rayal.storage.outputs import check_output, publish
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import Stretch, known_stretches, row_of, stretch_in

log = logging.getLogger(__name__)


_WEIGHTED = re.compile(r"(.+):(-?\d*\.?\d+)")
_LIGHTEST, _HEAVIEST = 0.001, 1000


def data_files(urls: Sequence[str], all_splits: bool = False) -> list[str]:
    """Lists each file once, however many of the paths lead to it. A path may hold one split, unless `all_splits`."""
    names_by_path: dict[str, str] = {}
    for url in urls:
        names = [name for name in folders.find(url) if name == url or not is_beside_the_data(name)]
        if not all_splits:
            check_one_split(url, names, "Name the files of one, as with a glob")
        for name in names:
            names_by_path.setdefault(files.absolute(name), name)
    texts = set(map(brat.text_beside, names_by_path))  # each is read with its spans
    return [name for path, name in names_by_path.items() if path not in texts]


def read_records(urls: Sequence[str], read_options: ReadOptions) -> Iterator[tuple[str, list[Record]]]:
    for url in data_files(urls):
        with files.opened(url) as stream:
            yield from read_file(url, stream, read_options)


def answers_in(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] | None = None
) -> Iterator[tuple[str, LabelledRecord]]:
    """Yields each answer with its file's name, and then says what was understood. `read` may give the files' bytes."""
    understood: list[Understood] = []
    for url in data_files(urls):
        with io.BytesIO(read(url)) if read else files.opened(url) as stream:
            whole = stream if stream.seekable() else io.BytesIO(stream.read())
            yield from _answers_in_file(url, whole, read_options, understood)
    if not understood:
        raise no_labels(urls)
    report(understood)


def _answers_in_file(
    url: str, stream: IO[bytes], read_options: ReadOptions, understood: list[Understood]
) -> Iterator[tuple[str, LabelledRecord]]:
    """Yields the answers in one file or archive, and adds what was understood of each member to `understood`.

    A member with no labels is passed over if another has some, because a tool's export has a file for every person in
    the project, including those who have labelled nothing.
    """
    unlabelled: dict[str, UnlabelledError] = {}
    members = []
    has_labels = False
    for name, inner in data_members(url, stream):
        members.append(name)
        kind, records = records_in(name, inner, read_options)
        summary = Understood(name, kind)
        answers = labelled(name, records, read_options.vouches_for(kind), read_options.skip_corrupt, kind)
        try:
            for record, sentence in answers:
                summary.add(record.line, sentence)
                yield name, (record, sentence)
        except UnlabelledError as error:
            unlabelled[name] = error
        summary.close()
        if read_options.format != kind and not read_options.is_output:
            summary.check()
        if summary.sentences:
            understood.append(summary)
            has_labels = True
    check_one_split(url, members, "Unpack it, and name the files of one")
    if unlabelled and not has_labels:
        raise next(iter(unlabelled.values()))
    for name in unlabelled:
        log.warning("%s: none of its rows is labelled, so it was passed over", name)


def each_label(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] | None = None
) -> Iterator[Sentence]:
    """Yields the labels in order, with the stretches of one row merged into one label.

    Another stretch of a row may come at any later place, so from the first stretch on the labels are held back.
    """
    held_back: list[LabelledRecord] = []
    for _, (record, sentence) in answers_in(urls, read_options, read):
        if held_back or (record.id and stretch_in(record.id)):
            held_back.append((record, sentence))
        else:
            yield sentence
    yield from (sentence for _, sentence in by_row(held_back))


def read_labels(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] | None = None
) -> list[Sentence]:
    return list(each_label(urls, read_options, read))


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
    asked: set[str] = field(default_factory=set)
    """The texts that are in a batch or have no label yet. The others are held out, as a test set is."""

    def add(self, record: Record, text: str, in_a_batch: bool) -> None:
        """Leaves out the record's text, or only the part of it that was asked about or labelled."""
        labels = record.labels
        is_segmented = labels is not None and BREAK in labels.gaps
        if in_a_batch or record.suggestion or not is_segmented:
            self.asked.add(text)
        if record.stretch and record.stretch != (0, len(text)):
            self.stretches.setdefault(text, []).append(record.stretch)
        elif labels and labels.text == text and labels.is_partial:
            self.stretches.setdefault(text, []).extend(known_stretches(labels))
        else:
            self.texts.append(text)
            if record.id and stretch_in(record.id):
                self.rows.append(row_of(record.id.lower()))


def read_exclusions(urls: Sequence[str], encoding: str | None, read: Callable[[str], bytes] = files.read) -> Excluded:
    """Gives every text in the files, labelled or not. A bad row is an error: its sentence could be bought twice."""
    excluded = Excluded()
    for url in data_files(urls, all_splits=True):
        # Only its manifest tells a pipe batch from labels. A chained URL ends in the name of another file.
        has_manifest = format_of(url) == "pipe" and "::" not in url and files.exists(url + MANIFEST)
        for name, stream in data_members(url, io.BytesIO(read(url))):
            is_text_file = format_of(name) == "pipe"
            source = Source(name, stream, encoding)
            if is_text_file:
                records = pipe.read(source)
            else:
                _, records = records_in(name, stream, ReadOptions(encoding=encoding))
            for record in records:
                excluded.add(record, _text_of(name, record), has_manifest)
            if is_text_file:
                excluded.texts += _other_readings(source)
    return excluded


def _text_of(name: str, record: Record) -> str:
    if record.text:
        return record.text
    if sentence := record.labels or record.suggestion:
        return sentence.text
    problem = record.problem or RowError("it has no text", "Name it `text`")
    raise bad_file(name, problem.cause, problem.remedy, record.line)


def _other_readings(source: Source) -> list[str]:
    """Gives the texts that a text file holds if it is not pipe text, so that they are left out either way.

    It may be raw text with pipes or tabs of its own, or labels in another layout.
    """
    source.stream.seek(0)
    lines = list(source.bare_lines())
    texts = [line for line in lines if line.strip() and ("\t" in line or pipe.from_typed(line).text != line)]
    if (layout := layout_of(lines)) and layout.format != "pipe":
        source.stream.seek(0)
        texts += [record.labels.text for record in FORMATS[layout.format].read(source) if record.labels]
    return texts


def label_writer(url: str, kind: str | None, overwrite: bool) -> Callable[[Iterable[Sentence]], None]:
    """Check the output now, and return the function that writes it."""
    settled = output_format(url, kind, label_formats(), "--to")
    check_output(url, overwrite)
    return lambda sentences: publish({url: labels_file(url, settled, sentences)}, overwrite)


def split_weight(url: str) -> tuple[str, float | None]:
    """Parts a path from the weight after it. A file whose name really ends that way has none."""
    weighted = _WEIGHTED.fullmatch(url)
    if not weighted or files.exists(url):
        return url, None
    path, typed_weight = weighted.groups()
    weight = float(typed_weight)
    if not _LIGHTEST <= weight <= _HEAVIEST:
        raise bad_file(path, f"its weight cannot be {typed_weight}", f"Give one from {_LIGHTEST} to {_HEAVIEST:,}")
    return path, weight


def stated_weights(urls: Sequence[str]) -> dict[str, float]:
    """Gives the weight of each file that has one, by its absolute URL."""
    paths = map(split_weight, urls)
    return {files.absolute(name): weight for path, weight in paths if weight for name in data_files([path])}


def read_sources(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] | None = None
) -> dict[str, tuple[list[Sentence], float | None]]:
    """Gives the labels and the weight of each path. A file that is reached twice is read once, with its weight."""
    weights = stated_weights(urls)
    seen: set[str] = set()
    sources = {}
    for path, weight in map(split_weight, urls):
        of_this_weight = (name for name in data_files([path]) if weights.get(files.absolute(name)) == weight)
        names = [name for name in of_this_weight if files.absolute(name) not in seen]
        seen.update(map(files.absolute, names))
        if names:
            sources[path] = read_labels(names if len(urls) > 1 else [path], read_options, read), weight
    return sources
