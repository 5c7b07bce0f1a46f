"""File formats, to and from sentences. To add one, define a `Format` in a file of its own and list it here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rayal.registry import Registry

if TYPE_CHECKING:
    from rayal.formats.format import Format

FORMATS: Registry[Format] = Registry(
    {
        "pipe": "rayal.formats.pipe:FORMAT",
        "spaces": "rayal.formats.spaces:FORMAT",
        "zero-width": "rayal.formats.zero_width:FORMAT",
        "tagged": "rayal.formats.tagged:FORMAT",
        "conll": "rayal.formats.conll:FORMAT",
        "conllu": "rayal.formats.conllu:FORMAT",
        "kytea": "rayal.formats.kytea:FORMAT",
        "brat": "rayal.formats.brat:FORMAT",
        "doccano": "rayal.formats.doccano:FORMAT",
        "jsonl": "rayal.formats.jsonl:FORMAT",
        "label-studio": "rayal.formats.label_studio:FORMAT",
        "parquet": "rayal.formats.parquet:FORMAT",
        "csv": "rayal.formats.delimited:CSV",
        "tsv": "rayal.formats.delimited:TSV",
        "xlsx": "rayal.formats.xlsx:FORMAT",
        "html": "rayal.annotate.batch_format:FORMAT",
    }
)
