"""The manifest says how a batch was made. It is written beside the batch, and `select --json` prints it."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from rayal.pipeline.facts import SelectionFacts

MANIFEST_VERSION = 1


class HashedFile(TypedDict):
    """A file of labels, exclusions or words, with the hash of its bytes."""

    url: str
    sha256: str
    weight: NotRequired[float]


class PoolInput(TypedDict):
    """The pool, with a hash of its files' sizes and Parquet footers."""

    url: str
    files: int
    fingerprint: str


class FileInputs(TypedDict):
    """The files that were given as labels, as exclusions and as word lists."""

    train: list[HashedFile]
    validation: list[HashedFile]
    exclude: list[HashedFile]
    words: NotRequired[list[HashedFile]]


class Inputs(FileInputs):
    """Everything that a selection read."""

    pool: PoolInput


class Manifest(SelectionFacts):
    """A selection's facts, with what it was asked for and what it read."""

    format_version: int
    rayal_version: str
    created: str
    batch: str | None
    selected: int
    settings: Mapping[str, object]
    inputs: Inputs
    scorer: Mapping[str, object] | None
    skipped_files: list[str]
    reused: dict[str, int]
    timings: dict[str, float]
