"""The function that selects a batch from a pool, and the batch that it returns."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from rayal.api.values import Labels, Texts, taking_values
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.execution.startup import bytes_in, suited
from rayal.formats.label_files import data_files, split_weight
from rayal.formats.names import MANIFEST, batch_formats, output_format
from rayal.formats.reader import ReadOptions
from rayal.formats.tables.briefing import read_guideline, with_guideline
from rayal.formats.writer import batch_files
from rayal.models.segmenter import Segmenter
from rayal.pipeline.batch import doubtful_samples
from rayal.pool.pool import open_pool
from rayal.pool.shards import SHARD_BYTES
from rayal.settings.arguments import takes
from rayal.settings.pool import PoolReading
from rayal.settings.selection import Selecting
from rayal.settings.training import Training
from rayal.storage import files
from rayal.storage.cache import working
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, page_writer, publish
from rayal.workflows.dropped_file import DroppedFile
from rayal.workflows.manifest import Manifest
from rayal.workflows.select import SelectJob


@dataclass(frozen=True)
class Batch:
    """The sentences that a selection chose, with the manifest that says how it chose them."""

    path: str | None
    table: pa.Table = field(repr=False)
    """The sentences, in rank order."""
    manifest: Manifest = field(repr=False)

    def __len__(self) -> int:
        return len(self.table)


@taking_values(labels=["train", "validation", "exclude"], pools=["pool"], words=["words"])
@takes(Selecting, Training, PoolReading)
def select(
    pool: Texts,
    out: Location | None = None,
    *,
    train: Labels | None = None,
    validation: Labels | None = None,
    words: Locations | None = None,
    scorer: Segmenter | Location | None = None,
    exclude: Locations | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    batch_format: str | None = None,
    guideline_file: Location | None = None,
    report: Location | None = None,
    dropped: Location | None = None,
    overwrite: bool = False,
    work: Location | None = None,
    shard_mib: float = SHARD_BYTES / 2**20,
    compute: Compute | None = None,
    **settings: Any,
) -> Batch:
    """Select the `n` sentences of a Parquet pool that are most worth labelling.

    Give `train` and `validation` labels, or a trained `scorer`. With `out`, the batch and its
    manifest are written there. With `dropped`, the rows that the guards dropped are listed in that file.
    Each argument is the flag of `rayal select` with the same name.
    """
    settings.setdefault("n", None)
    training = Training.among(settings)
    selecting = Selecting.among(settings)
    reading = PoolReading.among(settings)
    if not 0 < shard_mib < 2**20:
        raise InputError("--shard-mib must be a positive number.")
    inputs = {"train": urls_of(train), "validation": urls_of(validation), "exclude": urls_of(exclude)}
    inputs["words"] = urls_of(words)
    path = None if out is None else os.fspath(out)
    kind = "parquet"
    if path is not None:
        kind = output_format(path, batch_format, batch_formats(), "--batch-format")
        _check_output(path, os.fspath(pool), inputs, overwrite)
    listing = None if dropped is None else DroppedFile.named(os.fspath(dropped))
    if listing:
        _check_output(listing.url, os.fspath(pool), inputs, overwrite)
        if path is not None and files.absolute(listing.url) == files.absolute(path):
            raise bad_file(listing.url, "this is also the batch", "Give --dropped another name")
    guideline = read_guideline(None if guideline_file is None else os.fspath(guideline_file))
    write_page = None if report is None else page_writer(os.fspath(report))
    shard_bytes = max(int(shard_mib * 2**20), 1)
    opened = open_pool(
        os.fspath(pool), reading.text_column, reading.domain_column or None, reading.skip_corrupt, shard_bytes
    )
    read_options = ReadOptions(label_format, encoding, reading.skip_corrupt)
    job = SelectJob.read(opened, inputs, scorer, selecting, training, read_options)

    compute = suited(compute, bytes_in(os.fspath(pool)), bytes_in(*inputs["train"]), settings)
    with working(path, None if work is None else os.fspath(work)) as cache:
        with running(compute, cache) as runner:
            chosen = job.choose(
                runner, reading.skip_corrupt, sweep=report is not None, list_dropped=listing is not None
            )
        manifest = job.manifest(path, reading.text_column, chosen, runner)
        outputs = {listing.url: listing.contents(chosen)} if listing else {}
        if path is not None:
            outputs[path + MANIFEST] = (json.dumps(manifest, ensure_ascii=False, indent=2) + "\n").encode()
            outputs |= batch_files(path, kind, with_guideline(chosen.table, guideline))
        if outputs:
            publish(outputs, overwrite)
    if write_page:
        from rayal.report.page import preview_page

        texts = chosen.table["text"].to_pylist()
        samples = doubtful_samples(job.scorer, texts, chosen.domains) if job.scorer else []
        write_page(preview_page(manifest, samples))
    return Batch(path, chosen.table, manifest)


def _check_output(path: str, pool: str, inputs: dict[str, list[str]], overwrite: bool) -> None:
    """Refuse an output that exists, lies inside the pool, or would replace an input."""
    check_output(path, overwrite)
    target = files.absolute(path)
    if target.startswith(files.absolute(pool).rstrip("/") + "/"):
        raise bad_file(path, "this is inside the pool, so it would become part of it", "Write it somewhere else")
    paths = inputs | {"train": [split_weight(url)[0] for url in inputs["train"]]}
    sources = [pool, *(name for urls in paths.values() for name in data_files(urls, all_splits=True))]
    if any(target == files.absolute(name) for name in sources):
        raise bad_file(path, "this is also an input, and replacing it would lose it", "Choose another name")
