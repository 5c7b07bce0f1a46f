"""From any file to its records."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from rayal.errors import InputError, bad_file
from rayal.formats import archives, columns, conllu, delimited, doccano, jsonl, kytea, label_studio, pipe, spaces, xlsx
from rayal.formats.columns import Rows
from rayal.formats.names import EXTENSIONS, LABELLING_CONFIG, MANIFEST, format_of
from rayal.formats.record import Record, RowError
from rayal.formats.source import Source


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about a file that its name and bytes do not settle."""

    format: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in EXTENSIONS:
            raise InputError(f"--label-format cannot be {self.format!r}: it should be one of {', '.join(EXTENSIONS)}.")


def is_beside_the_data(name: str) -> bool:
    """Whether a file found in a folder or a zip is only there to describe the others."""
    base = name.rsplit("/", 1)[-1].lower()
    is_note = base.split(".")[0] in ("readme", "license", "licence")
    return is_note or base.endswith((MANIFEST, LABELLING_CONFIG, ".md", ".ini", "thumbs.db"))


def read_file(
    name: str, stream: IO[bytes], read_options: ReadOptions, errors: list[str] | None = None
) -> Iterator[tuple[str, list[Record]]]:
    """The records of the file, or of each file in an archive. With `errors`, one that cannot be read is noted there."""
    for member, inner in archives.members(name, stream):
        try:
            if member == name or not is_beside_the_data(member):
                yield member, _read_member(Source(member, inner, read_options.encoding), read_options.format)
        except InputError as error:
            if errors is None:
                raise
            errors.append(str(error))


def _read_member(source: Source, stated: str | None) -> list[Record]:
    if (kind := stated or format_of(source.name)) is None:
        remedy = f"Rename it, or pass --label-format with one of {', '.join(EXTENSIONS)}"
        raise bad_file(source.name, "its name does not say what format it is in", remedy)
    try:
        return list(_records(source, kind, stated is not None))
    except archives.DAMAGE as error:
        raise archives.damaged(source.name, error) from None


def table_rows(source: Source, kind: str, wanted: tuple[str, ...] = columns.HEADINGS) -> Rows:
    match kind:
        case "csv" | "tsv":
            return delimited.rows(source, wanted, "," if kind == "csv" else "\t")
        case "xlsx":
            return xlsx.rows(source, wanted)
        case "parquet":
            from rayal.formats import parquet

            return parquet.rows(source)
    return jsonl.document_rows(source) if kind == "label-studio" else jsonl.rows(source)


def _records(source: Source, kind: str, stated: bool) -> Iterator[Record]:
    match kind:
        case "pipe":
            return pipe.read(source, stated)
        case "spaces":
            return spaces.read(source)
        case "conllu":
            return conllu.read(source)
        case "kytea":
            return kytea.read(source)
        case "jsonl" | "doccano" | "label-studio":
            return _json_records(table_rows(source, kind))
    return columns.records(table_rows(source, kind))


def _json_records(rows: Rows) -> Iterator[Record]:
    """The tools' exports share extensions with plain rows, so each row's shape says which it is."""
    for line, row in rows:
        try:
            if isinstance(row, RowError):
                raise row
            if label_studio.is_task(row):
                yield from label_studio.records(line, row)
            else:
                yield doccano.record(line, row) if doccano.has_spans(row) else columns.record(line, row)
        except RowError as problem:
            yield Record(line, problem=problem)
        except (TypeError, KeyError, IndexError, AttributeError):
            yield Record(line, problem=RowError("its annotations are not in the tool's usual form", "Export it again"))
