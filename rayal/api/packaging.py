"""Package a segmenter, so that it can be served without rayal."""

import logging
import os
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from rayal.api.models import load
from rayal.errors import InputError
from rayal.formats.dictionary import read_rules
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models import stored
from rayal.models.model import Model
from rayal.models.segmenter import Segmenter
from rayal.packaging import wheel
from rayal.packaging.card import TestFacts, model_card
from rayal.packaging.weights import pruned, quantised, weights_of
from rayal.runtime.network import Network
from rayal.runtime.weights import Weights
from rayal.stats.f1 import score
from rayal.storage import files
from rayal.storage.files import Location, Locations, urls_of
from rayal.storage.outputs import check_output, publish
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_PRUNE = 0.0001
_TOLERATED_LOSS = 0.001


class Packaged(TypedDict):
    """What `package` wrote, and what shrinking saved and cost."""

    path: str
    format: str
    bytes_before: int
    """This is the size of the model file."""
    bytes: int
    rules: list[str]
    validation_word_f1: float
    test: TestFacts | None


def package(
    model: Segmenter | Location,
    out: Location,
    *,
    name: str,
    format: str = "wheel",
    test: Locations | None = None,
    shrink: bool = True,
    prune: float | None = None,
    version: str | None = None,
    licence: str | None = None,
    dictionary: Locations | None = None,
    rules: Sequence[str] = (),
    label_format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Packaged:
    """Write a wheel that needs only numpy, or an ONNX graph, into the folder `out`.

    With `test`, measure the word F1 before and after shrinking. A `Segmenter` keeps its rules unless others are given.
    """
    _check(name, format, shrink, prune, version)
    version = None if version is None else wheel.normal_version(version)
    segmenter, file = (model, "The model") if isinstance(model, Segmenter) else (load(model), os.fspath(model))
    weights = weights_of(segmenter.model, file)
    carried = read_rules(urls_of(dictionary), rules, encoding) or segmenter.rules
    if format == "onnx" and carried:
        names = ", ".join(carried.names)
        raise InputError(f"An ONNX graph cannot carry these rules: {names}. Leave them out, or use --format wheel.")
    if shrink:
        weights = quantised(pruned(weights, _PRUNE if prune is None else prune))
    measured = None
    if urls_of(test):
        measured = _compare(segmenter.model, weights, read_labels(urls_of(test), ReadOptions(label_format, encoding)))

    card = model_card(name, segmenter.training, weights, carried, measured, licence)
    built = wheel.build(name, version, weights, carried, card) if format == "wheel" else _graph(name, weights, card)
    path = files.join(os.fspath(out), built.name)
    beside = {files.join(os.fspath(out), f"{name}.card.md"): card.encode()} if format == "onnx" else {}
    check_output(path, overwrite=True)
    publish({**beside, path: built.data}, overwrite or (files.exists(path) and files.read(path) == built.data))
    return {
        "path": path,
        "format": format,
        "bytes_before": len(stored.to_bytes(segmenter)),
        "bytes": len(built.data),
        "rules": carried.names,
        "validation_word_f1": segmenter.training["word_f1"],
        "test": measured,
    }


def _check(name: str, format: str, shrink: bool, prune: float | None, version: str | None) -> None:
    wheel.check_name(name)
    if format not in ("wheel", "onnx"):
        raise InputError(f"There is no package format {format!r}. Choose wheel or onnx.")
    if prune is not None and not shrink:
        raise InputError("--no-shrink keeps every weight, so --prune cannot go with it. Leave one out.")
    if prune is not None and not 0 <= prune < 1:
        raise InputError(f"--prune is a share, so {prune} will not do. Give at least 0 and less than 1, such as 0.01.")
    if version is not None and format == "onnx":
        raise InputError("Only a wheel has a version. Leave out --version.")


def _graph(name: str, weights: Weights, card: str) -> wheel.Built:
    try:
        from rayal.packaging import graph
    except ModuleNotFoundError as error:
        raise InputError(f"--format onnx needs {error.name}. Install it with: pip install 'rayal[onnx]'") from None
    return wheel.Built(f"{name}.onnx", graph.build(name, weights, card))


def _compare(model: Model, weights: Weights, gold: Sequence[Sentence]) -> TestFacts:
    """Score the model with its kernel, and the weights with the runtime that goes into a wheel."""
    lines = [sentence.text for sentence in gold]
    texts, gaps = Packed.of(lines), pack_gaps(gold)
    before, after = model.logits(texts) > 0, Network(weights).logits(lines) > 0
    changed = np.unique(np.searchsorted(texts.offsets, np.flatnonzero(before != after), side="right"))
    f1_before, f1 = (score(texts, gaps, breaks).word_f1 for breaks in (before, after))
    if f1_before - f1 > _TOLERATED_LOSS:
        log.warning("Shrinking costs %.4f of word F1. Lower --prune, or pass --no-shrink", f1_before - f1)
    same = 1 - len(changed) / len(gold)
    return {"sentences": len(gold), "word_f1_before": f1_before, "word_f1": f1, "same_sentences": same}
