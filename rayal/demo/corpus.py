"""Holds a demo's corpus, and writes it out as files."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from rayal.formats.tables import parquet
from rayal.formats.text import pipe
from rayal.storage import files
from rayal.text.sentence import Sentence


@dataclass(frozen=True)
class Corpus:
    credit: str
    train: list[Sentence]
    validation: list[Sentence]
    test: list[Sentence]
    pool: list[tuple[str, Sentence]]
    """Each sentence with its domain. Its labels go to gold.txt, to stand in for annotators."""


def write(corpus: Corpus, folder: Path) -> None:
    gold = [sentence for _, sentence in corpus.pool]
    pool = pa.table({"text": [sentence.text for sentence in gold], "domain": [domain for domain, _ in corpus.pool]})
    files.write(str(folder / "pool.parquet"), parquet.write_table(pool))
    labelled_parts = {"train": corpus.train, "validation": corpus.validation, "test": corpus.test, "gold": gold}
    for name, part in labelled_parts.items():
        files.write(str(folder / f"{name}.txt"), pipe.write(part))
