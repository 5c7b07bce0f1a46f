"""The three formats that are JSON. The tools' exports share extensions with plain rows, so a row's shape says which."""

from collections.abc import Iterator

from rayal.errors import RowError
from rayal.formats.format import Format, Record, Row, Rows
from rayal.formats.tables import columns, json_rows
from rayal.formats.tools import doccano, label_studio, prodigy


def records(table: Rows) -> Iterator[Record]:
    return columns.records(table, _from_tool)


def _from_tool(line: int, row: Row) -> list[Record] | None:
    try:
        if label_studio.is_task(row):
            return list(label_studio.records(line, row))
        if prodigy.is_task(row):
            return [prodigy.record(line, row)]
        return doccano.records(line, row) if doccano.has_spans(row) else None
    except (TypeError, KeyError, IndexError, AttributeError):
        raise RowError("its annotations are not in the tool's usual form", "Export it again") from None


FORMAT = Format(
    extensions=(".jsonl", ".ndjson"),
    read=lambda source: records(json_rows.rows(source)),
    write_labels=lambda sentences: json_rows.write(columns.label_rows(sentences, lists=True)),
    write_marked=lambda sentences, was: json_rows.write(columns.label_rows(sentences, lists=True, was=was)),
    write_batch=lambda table: json_rows.write(table.to_pylist()),
    write_table=lambda table: json_rows.write(table.to_pylist()),
    pool_rows=lambda source, _: json_rows.rows(source),
)
DOCCANO = Format(
    extensions=(".doccano.jsonl",),
    read=FORMAT.read,
    write_labels=doccano.write,
    write_batch=doccano.write_batch,
    pool_rows=FORMAT.pool_rows,
)
LABEL_STUDIO = Format(
    extensions=(".json",),
    read=lambda source: records(json_rows.document_rows(source)),
    write_labels=label_studio.write,
    write_batch=label_studio.write_batch,
    beside_batch={".config.xml": label_studio.labelling_config},
    pool_rows=lambda source, _: json_rows.document_rows(source),
)
