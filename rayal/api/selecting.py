"""Select a batch."""

import functools
import hashlib
import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import pyarrow as pa

from rayal import __version__
from rayal.api.models import load, warn_of_overlap
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.formats.names import BATCH_FORMATS, MANIFEST, PARTIAL_FORMATS, output_format
from rayal.formats.reading import Reading
from rayal.formats.writing import batch_files
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline import selection, stability
from rayal.pipeline.batch import doubtful_samples
from rayal.pipeline.planning import Exclusions, check_pool_size, shares_of
from rayal.pipeline.replicas import Trainer, check_models, check_scorer
from rayal.pipeline.runner import running
from rayal.pipeline.survey import survey, without_corrupt_files
from rayal.settings import Selecting, Training, from_flags
from rayal.storage import files
from rayal.storage.cache import working
from rayal.storage.files import Location
from rayal.storage.labels import Locations, data_files, read_exclusions, read_labels, urls_of
from rayal.storage.outputs import page_writer, publish
from rayal.storage.pool import open_pool
from rayal.storage.shards import SHARD_BYTES
from rayal.text.fingerprints import Fingerprints

log = logging.getLogger(__name__)

MANIFEST_VERSION = 1


@dataclass(frozen=True)
class Batch:
    """A selected batch."""

    path: str | None
    table: pa.Table = field(repr=False)
    """The sentences, in rank order."""
    manifest: dict[str, Any] = field(repr=False)

    def __len__(self) -> int:
        return len(self.table)


def select(
    pool: Location,
    out: Location | None = None,
    *,
    train: Locations | None = None,
    validation: Locations | None = None,
    scorer: Segmenter | Location | None = None,
    n: int | None = None,
    code_points: int = 0,
    strategy: str = "margin",
    partial: bool = False,
    length_penalty: float | Literal["auto"] = "auto",
    guards: bool = True,
    min_length: int | Literal["auto", "off"] = "auto",
    max_length: int | Literal["auto", "off"] = "auto",
    junk_filter: bool = True,
    near_duplicate_filter: bool = True,
    quota: str | Mapping[str, float] = "none",
    exclude: Locations | None = None,
    replicas: int = 10,
    model: str = "feedforward",
    mix: str | Mapping[str, Any] = "",
    combine: Literal["best", "mean"] = "best",
    compare_replicas: bool = False,
    seed: int = 0,
    text_column: str = "text",
    domain_column: str | None = None,
    label_format: str | None = None,
    encoding: str | None = None,
    batch_format: str | None = None,
    report: Location | None = None,
    overwrite: bool = False,
    skip_corrupt: bool = False,
    work: Location | None = None,
    shard_mib: float = SHARD_BYTES / 2**20,
    device: Literal["cpu", "cuda"] = "cpu",
    compute: Compute | None = None,
) -> Batch:
    """Select the `n` sentences of a Parquet pool that are most worth labelling.

    Give `train` and `validation` labels, or a trained `scorer`. With `out`, the batch and its
    manifest are written there. Each argument is the flag of `rayal select` with the same name.
    """
    given = locals()
    training = from_flags(Training, **{name: given[name] for name in Training.model_fields})
    check_models(training)
    settings = from_flags(Selecting, **{name: given[name] for name in Selecting.model_fields})
    inputs = {"train": urls_of(train), "validation": urls_of(validation), "exclude": urls_of(exclude)}
    _check_labels_or_scorer(inputs, scorer is not None, settings)
    if compare_replicas and not (inputs["train"] and inputs["validation"]):
        raise InputError("--compare-replicas needs --train and --validation: a stored model is only one replica.")
    path = None if out is None else os.fspath(out)
    if path is not None:
        batch_format = output_format(
            path, batch_format, PARTIAL_FORMATS if partial else BATCH_FORMATS, "--batch-format"
        )
        _check_output(path, os.fspath(pool), inputs, overwrite)

    write_page = None if report is None else page_writer(os.fspath(report))

    if not 0 < shard_mib < 2**20:
        raise InputError("--shard-mib must be a positive number.")
    opened = open_pool(os.fspath(pool), text_column, domain_column, skip_corrupt, max(int(shard_mib * 2**20), 1))
    least = 1 if settings.code_points else settings.n
    check_pool_size(opened.url, opened.rows, "rows", least)
    reading = Reading(label_format, encoding)
    labels, held_out = (read_labels(inputs[name], reading) if inputs[name] else [] for name in ("train", "validation"))
    warn_of_overlap(labels, held_out)
    excluded = read_exclusions(inputs["exclude"], encoding)
    segmenter = scorer if scorer is None or isinstance(scorer, Segmenter) else load(scorer)

    with working(path, None if work is None else os.fspath(work)) as cache, running(compute, cache) as runner:
        trainer = Trainer(labels, held_out, training, runner)
        runner.start_alongside(trainer.prepare)
        if device == "cuda":
            runner.executor.check({"GPU": 1})
        opened = without_corrupt_files(opened, runner) if skip_corrupt else opened
        profile = survey(opened, runner)
        check_pool_size(opened.url, profile.lines, "usable sentences", least)
        shares_of(settings, profile)
        if labels and held_out:
            segmenter = trainer.scorer()
        if segmenter and settings.strategy != "random":
            check_scorer(segmenter, () if labels else held_out)
        known = Fingerprints.of([*excluded, *(sentence.text for sentence in (*labels, *held_out))])
        known = known | segmenter.known if segmenter else known
        is_literal = not (settings.guards and settings.near_duplicate_filter)
        exclusions = (
            Exclusions(known.exact_only(), (), excluded) if is_literal else Exclusions(known, excluded, excluded)
        )
        choose = functools.partial(
            selection.select, opened, profile, exclusions=exclusions, settings=settings, runner=runner
        )
        chosen = choose(segmenter, sweep=report is not None)
        if compare_replicas:
            chosen.facts["replica_batches"] = stability.compare_replicas(trainer, choose)

    _check_result(opened.url, chosen, least)
    manifest = {
        "format_version": MANIFEST_VERSION,
        "rayal_version": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "batch": path,
        "selected": len(chosen.table),
        "settings": settings.model_dump()
        | training.model_dump()
        | {"text_column": text_column, "domain_column": opened.columns.domain},
        "inputs": {"pool": {"url": opened.url, "files": len(opened.files), "fingerprint": opened.fingerprint}}
        | {name: _fingerprints(urls) for name, urls in inputs.items()},
        "scorer": segmenter and segmenter.training | {"sha256": hashlib.sha256(stored.to_bytes(segmenter)).hexdigest()},
        **chosen.facts,
        "skipped_files": opened.skipped,
        "reused": dict(runner.reused),
        "timings": runner.timings(),
    }
    if path is not None and batch_format is not None:
        described = (json.dumps(manifest, ensure_ascii=False, indent=2) + "\n").encode()
        publish({path + MANIFEST: described} | batch_files(path, batch_format, chosen.table), overwrite)
    if write_page:
        from rayal.report.page import preview_page

        texts = chosen.table["text"].to_pylist()
        write_page(preview_page(manifest, doubtful_samples(segmenter, texts, chosen.domains) if segmenter else []))
    return Batch(path, chosen.table, manifest)


def _check_labels_or_scorer(inputs: dict[str, list[str]], has_scorer: bool, settings: Selecting) -> None:
    if has_scorer and inputs["train"]:
        raise InputError("--train and --scorer each give the model. Keep one; --exclude leaves more sentences out.")
    if not has_scorer and settings.strategy != "random" and not (inputs["train"] and inputs["validation"]):
        raise InputError("Give --train and --validation, or --scorer. With no labels yet, use --strategy random.")


def _check_output(path: str, pool: str, inputs: dict[str, list[str]], overwrite: bool) -> None:
    files.check_output(path, overwrite)
    target = files.absolute(path)
    if target.startswith(files.absolute(pool).rstrip("/") + "/"):
        raise bad_file(path, "this is inside the pool, so it would become part of it", "Write it somewhere else")
    sources = [pool, *(name for urls in inputs.values() for name in data_files(urls))]
    if any(target == files.absolute(name) for name in sources):
        raise bad_file(path, "this is also an input, and replacing it would lose it", "Choose another name")


def _check_result(url: str, chosen: selection.Selection, n: int) -> None:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in chosen.facts["left_out"].items() if count)
    if not len(chosen.table):
        raise bad_file(url, f"no sentence is left to select ({reasons})", "Use a larger pool, or --no-guards")
    if len(chosen.table) < n:
        log.warning(
            "The pool allows only %d of the %d sentences asked for (left out: %s). Use a larger pool, or --no-guards.",
            len(chosen.table), n, f"{reasons} and copies" if reasons else "copies",
        )  # fmt: skip


def _fingerprints(urls: Sequence[str]) -> list[dict[str, str]]:
    return [{"url": name, "sha256": hashlib.sha256(files.read(name)).hexdigest()} for name in data_files(urls)]
