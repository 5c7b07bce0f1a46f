"""From sentences, or a batch, to the bytes of any format."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from rayal.errors import bad_file
from rayal.formats import archives, conllu, delimited, doccano, jsonl, kytea, label_studio, parquet, pipe, spaces, xlsx
from rayal.formats.columns import Row, label_rows
from rayal.formats.names import LABELLING_CONFIG
from rayal.formats.record import CannotCarryError
from rayal.text.sentence import Sentence

_TABLES: dict[str, Callable[[Sequence[Row]], bytes]] = {
    "jsonl": jsonl.write,
    "parquet": parquet.write,
    "csv": delimited.write,
    "tsv": lambda rows: delimited.write(rows, "\t"),
    "xlsx": xlsx.write,
}
_LABELS: dict[str, Callable[[Sequence[Sentence]], bytes]] = {
    "pipe": pipe.write,
    "spaces": spaces.write,
    "conllu": conllu.write,
    "kytea": kytea.write,
    "label-studio": label_studio.write,
    "doccano": doccano.write,
}
_REMEDY = "Write JSONL or Parquet, which hold anything"


def labels_file(name: str, kind: str, sentences: Sequence[Sentence]) -> bytes:
    def written(some: Sequence[Sentence]) -> bytes:
        return _LABELS[kind](some) if kind in _LABELS else _TABLES[kind](label_rows(some, kind in ("jsonl", "parquet")))

    try:
        return archives.packed(name, written(sentences))
    except CannotCarryError as error:
        which = "a sentence"
        for number, sentence in enumerate(sentences if kind in _LABELS else (), 1):
            try:
                written([sentence])
            except CannotCarryError:
                which = f"sentence {number} ({sentence.text[:30]!r})"
                break
        raise bad_file(name, f"{kind} cannot hold {which}: {error}", _REMEDY) from None


def batch_files(name: str, kind: str, table: pa.Table) -> dict[str, bytes]:
    """The batch under its own name, after anything that belongs beside it."""
    config = label_studio.PARTIAL_CONFIG if "stretch" in table.column_names else label_studio.CONFIG
    beside = {name + LABELLING_CONFIG: config.encode()} if kind == "label-studio" else {}
    try:
        return beside | {name: archives.packed(name, _batch(kind, table))}
    except CannotCarryError as error:
        raise bad_file(name, f"{kind} cannot hold the batch: {error}", f"{_REMEDY}, or set --max-length") from None


def _batch(kind: str, table: pa.Table) -> bytes:
    if kind == "parquet":
        return parquet.write_table(table)
    for_campaign = "segmented" in table.column_names
    if kind in ("csv", "tsv", "xlsx") and not for_campaign:  # a sheet is for working in
        table = table.add_column(
            table.column_names.index("suggestion") + 1, "segmented", pa.nulls(len(table), pa.string())
        )
    rows = table.to_pylist()
    if kind == "pipe":
        shown = (
            pipe.from_pipe(r["suggestion"]) if r["suggestion"] else Sentence.from_tokens([r["text"]]) for r in rows
        )
        return "".join(f"{pipe.UNCONFIRMED * for_campaign}{pipe.to_line(sentence)}\n" for sentence in shown).encode()
    return (_TABLES | {"label-studio": label_studio.write_batch, "doccano": doccano.write_batch})[kind](rows)
