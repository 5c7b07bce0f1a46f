"""Package a segmenter, so that it can be served without rayal."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypedDict

import numpy as np

from rayal.api.models import load
from rayal.api.values import Labels, taking_values
from rayal.errors import InputError, importing_for
from rayal.formats.label_files import each_label
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_rules
from rayal.messages.wording import many
from rayal.models import stored
from rayal.models.kernel.packed import score_texts
from rayal.models.segmenter import Segmenter
from rayal.models.tokens import breaks_of
from rayal.packaging import npm, wheel
from rayal.packaging.card import TestFacts, model_card
from rayal.packaging.contents import Built, Contents, version_of
from rayal.packaging.weights import pruned, shrunk, weights_of
from rayal.runtime.room import Rooms
from rayal.runtime.tables import tables_of
from rayal.runtime.weights import Weights
from rayal.stats.accuracy import Accuracy, accuracy_of, word_f1_of
from rayal.stats.f1 import word_counts
from rayal.storage import files
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, publish
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import Sentence
from rayal.text.term_tables import fold_tables

log = logging.getLogger(__name__)

_AT_ONCE = 2048  # test sentences
_TOLERATED_LOSS = 0.001


class Packaged(TypedDict):
    """What `package` wrote, and what shrinking saved and cost."""

    path: str
    format: str
    version: str
    bytes_before: int
    """This is the size of the model file."""
    bytes: int
    rules: list[str]
    accuracy: Accuracy | None
    measured_on: str | None
    """This names the set that gave `accuracy`: "test" or "validation". It is None if the model has no such record."""
    validation_word_f1: float
    test: TestFacts | None


@taking_values(labels=["test"], words=["dictionary"])
def package(
    model: Segmenter | Location,
    out: Location,
    *,
    name: str,
    format: str = "wheel",
    test: Labels | None = None,
    prune: float | None = None,
    version: str | None = None,
    licence: str | None = None,
    dictionary: Locations | None = None,
    rules: Sequence[str] = (),
    label_format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Packaged:
    """Write a wheel that needs only numpy, an npm package or an ONNX graph, into the folder `out`.

    It cuts as the model does. With `test`, measure both. A `Segmenter` keeps its rules unless others are given.
    """
    _check(name, format, prune)
    version = None if version is None else wheel.normal_version(version)
    segmenter = model if isinstance(model, Segmenter) else load(model)
    weights = weights_of(segmenter, "The model" if isinstance(model, Segmenter) else os.fspath(model))
    carried = read_rules(urls_of(dictionary), rules, encoding) or segmenter.rules
    if format == "onnx" and carried:
        names = ", ".join(carried.names)
        raise InputError(f"An ONNX graph cannot carry these rules: {names}. Leave them out, or use --format wheel.")
    weights = weights if prune is None else pruned(weights, prune)
    weights = shrunk(weights)
    measured = None
    training = segmenter.training
    if urls := urls_of(test):
        gold = _unmet(each_label(urls, ReadOptions(label_format, encoding)), segmenter)
        measured, accuracy = _compare(segmenter.with_rules(carried), weights, gold)
        training = {**training, "accuracy": accuracy, "measured_on": "test"}

    card = model_card(name, training, weights, carried, measured, licence)
    build = {"wheel": wheel.build, "npm": npm.build, "onnx": _graph}[format]
    built = build(name, version, Contents(weights, carried.stored_tables(), card))
    path = files.join(os.fspath(out), built.name)
    beside = {files.join(os.fspath(out), f"{name}.card.md"): card.encode()} if format == "onnx" else {}
    check_output(path, overwrite=True)
    is_unchanged = files.exists(path) and files.read(path) == built.data
    publish({**beside, path: built.data}, overwrite or is_unchanged)
    return {
        "path": path,
        "format": format,
        "version": built.version,
        "bytes_before": len(stored.to_bytes(segmenter)),
        "bytes": len(built.data),
        "rules": carried.names,
        "accuracy": training.get("accuracy"),
        "measured_on": training.get("measured_on"),
        "validation_word_f1": segmenter.training["word_f1"],
        "test": measured,
    }


def _check(name: str, format: str, prune: float | None) -> None:
    wheel.check_name(name)
    if format not in ("wheel", "npm", "onnx"):
        raise InputError(f"There is no package format {format!r}. Choose wheel, npm or onnx.")
    if prune is not None and not 0 <= prune < 1:
        raise InputError(f"--prune is a share, so {prune} will not do. Give at least 0 and less than 1, such as 0.01.")


def _graph(name: str, version: str | None, contents: Contents) -> Built:
    with importing_for("--format onnx", extra="onnx"):
        from rayal.packaging import graph
    version = version or version_of(graph.build(name, "", contents.weights, contents.card))
    return Built(f"{name}.onnx", version, graph.build(name, version, contents.weights, contents.card))


def _unmet(gold: Iterator[Sentence], segmenter: Segmenter) -> Iterator[Sentence]:
    """Yield the test sentences that the model was neither trained nor validated on."""
    total = kept = 0
    while labels := list(islice(gold, _AT_ONCE)):
        unmet = segmenter.seen.unmet(labels)
        total += len(labels)
        kept += len(unmet)
        yield from unmet
    if not kept:
        raise InputError(
            "The model was trained or validated on every sentence of --test. Give other labels, or leave --test out."
        )
    if kept < total:
        log.info("%s in the model's training or validation set, and so left out", many(total - kept, "sentence", "was"))


def _compare(segmenter: Segmenter, weights: Weights, gold: Iterator[Sentence]) -> tuple[TestFacts, Accuracy | None]:
    """Score the model, and the weights that go into its package."""
    packaged = Rooms(tables_of(weights, segmenter.rules.tables, fold_tables()))
    model_counts: list[list[int]] = []
    package_counts: list[list[int]] = []
    changed = 0
    while labels := list(islice(gold, _AT_ONCE)):
        texts = Packed.of([label.text for label in labels])
        gaps = pack_gaps(labels)
        model_breaks = breaks_of(texts, segmenter.model.logits(texts), segmenter.rules)
        package_breaks = breaks_of(texts, score_texts(packaged, texts), segmenter.rules)
        model_counts += word_counts(texts, gaps, model_breaks).tolist()
        package_counts += word_counts(texts, gaps, package_breaks).tolist()
        differing_gaps = np.flatnonzero(model_breaks != package_breaks)
        changed += len(np.unique(np.searchsorted(texts.offsets, differing_gaps, side="right")))
    before = word_f1_of(model_counts)
    f1 = word_f1_of(package_counts)
    if before - f1 > _TOLERATED_LOSS:
        log.warning("Pruning costs %.4f of word F1. Lower --prune, or leave it out", before - f1)
    sentences = len(package_counts)
    facts = TestFacts(sentences=sentences, word_f1_before=before, word_f1=f1, same_sentences=1 - changed / sentences)
    return facts, accuracy_of(package_counts)
