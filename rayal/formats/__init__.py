"""File formats, to and from sentences. To add one, define a `Format` in a file of its own and list it here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rayal.registry import Registry

if TYPE_CHECKING:
    from rayal.formats.format import Format

FORMATS: Registry[Format] = Registry(
    {
        "pipe": "rayal.formats.text.layouts:PIPE",
        "spaces": "rayal.formats.text.spaces:FORMAT",
        "zero-width": "rayal.formats.text.zero_width:FORMAT",
        "tagged": "rayal.formats.text.tagged:FORMAT",
        "conll": "rayal.formats.text.conll:FORMAT",
        "conllu": "rayal.formats.text.conllu:FORMAT",
        "kytea": "rayal.formats.text.kytea:FORMAT",
        "brat": "rayal.formats.tools.brat:FORMAT",
        "doccano": "rayal.formats.tools.jsonl:DOCCANO",
        "jsonl": "rayal.formats.tools.jsonl:FORMAT",
        "label-studio": "rayal.formats.tools.jsonl:LABEL_STUDIO",
        "parquet": "rayal.formats.tables.parquet:FORMAT",
        "csv": "rayal.formats.tables.delimited:CSV",
        "tsv": "rayal.formats.tables.delimited:TSV",
        "xlsx": "rayal.formats.tables.xlsx:FORMAT",
        "html": "rayal.formats.tools.page.batch:FORMAT",
    }
)
