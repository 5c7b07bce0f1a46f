"""The model file is safetensors with one JSON header, and never a pickle.

The names of its tensors are a stored format. They are spelt out, here and in each model's `arrays()`, so that
renaming a field cannot change them.
"""

import json
from typing import Any

import safetensors
import safetensors.numpy

from rayal.errors import bad_file, brief
from rayal.models.kinds import stored_kind_named
from rayal.models.model import Arrays, part, prefixed
from rayal.models.segmenter import Segmenter, is_finite
from rayal.runtime.words import hashes_of_sums
from rayal.text.fingerprints import Fingerprints
from rayal.text.fold_table import FOLD_VERSION, OLD_FOLD_VERSION
from rayal.text.junk import JunkFilter
from rayal.text.seen import Seen

VERSION = 4
"""Version 2 added the word list and normalising, and version 3 hashes of the labels and of words.

Version 4 added respelling and the holds of runs, and sealed the hashes of words.
"""
_FIRST_SEALED = 4


def to_bytes(segmenter: Segmenter) -> bytes:
    """Return the segmenter's model file. The same segmenter always gives the same bytes."""
    model, known = segmenter.model, segmenter.known
    fold_version, keys = (OLD_FOLD_VERSION, known.old_keys) if len(known.old_keys) else (FOLD_VERSION, known.keys)
    arrays: Arrays = {
        **prefixed("model", model.arrays()),
        "junk.scripts": segmenter.junk_filter.scripts,
        "junk.seen": segmenter.junk_filter.seen,
        "junk.limits": segmenter.junk_filter.limits,
        "known.ids": known.ids,
        "known.keys": keys,
        "labelled.contexts": segmenter.contexts,
        "listed.words": segmenter.listed_words,
        "labelled.cuts": segmenter.learnt,
        **_arrays_of_seen(segmenter.seen),
        **({} if segmenter.labelled_words is None else {"labelled.words": segmenter.labelled_words}),
    }
    header = {
        "format": "model",
        "version": VERSION,
        **stored_kind_named(model.kind).outline(model),
        "fold_version": fold_version,
        "training": segmenter.training,
    }
    return safetensors.numpy.save(arrays, {"rayal": json.dumps(header, sort_keys=True)})


def from_bytes(data: bytes, name: str) -> Segmenter:
    """Read a model file, which any error will call by this name."""
    try:
        arrays = safetensors.numpy.load(data)
        header = _header_of(data)
        if header["version"] > VERSION:
            raise bad_file(name, f"the model has format version {header['version']}", "Upgrade rayal to open it")
        if header["fold_version"] > FOLD_VERSION:
            raise bad_file(name, "the model knows its sentences by newer hashes", "Upgrade rayal to open it")
        segmenter = _segmenter_of(header, arrays)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        cause = f"this is not a rayal model, or it is damaged ({brief(error)})"
        raise bad_file(name, cause, "Give a file that `rayal train` wrote") from None
    if not is_finite(segmenter.model):
        raise bad_file(name, "the model has non-finite weights", "Train it again")
    return segmenter


def _header_of(data: bytes) -> dict[str, Any]:
    """Return rayal's part of the file's metadata. safetensors reads metadata only from a path, and not from bytes."""
    size = int.from_bytes(data[:8], "little")
    metadata = json.loads(data[8 : 8 + size])["__metadata__"]
    return json.loads(metadata["rayal"])


def _segmenter_of(header: Any, arrays: Arrays) -> Segmenter:
    """Build the segmenter. A file of an earlier version lacks some of the tensors."""
    if header["version"] < _FIRST_SEALED:
        arrays |= {key: hashes_of_sums(arrays[key]) for key in ("labelled.words", "listed.words") if key in arrays}
    ids, keys = arrays["known.ids"], arrays["known.keys"]
    no_hashes = ids[:0]
    has_old_keys = header["fold_version"] == OLD_FOLD_VERSION
    known = Fingerprints(ids, no_hashes, keys) if has_old_keys else Fingerprints(ids, keys)
    return Segmenter(
        model=stored_kind_named(header["kind"]).load(header, part("model", arrays)),
        junk_filter=JunkFilter(scripts=arrays["junk.scripts"], seen=arrays["junk.seen"], limits=arrays["junk.limits"]),
        known=known,
        contexts=arrays["labelled.contexts"],
        training=header["training"],
        labelled_words=arrays.get("labelled.words"),
        listed_words=arrays.get("listed.words", no_hashes),
        learnt=arrays.get("labelled.cuts", no_hashes),
        seen=_seen_in(arrays) if "seen.keys" in arrays else Seen(validated=known.keys_only()),
    )


def _arrays_of_seen(seen: Seen) -> Arrays:
    return {
        "seen.keys": seen.keys,
        "seen.passages": seen.passages,
        "seen.stock": seen.stock,
        "seen.openings": seen.openings,
        "seen.lines": seen.lines,
        "seen.validated_keys": seen.validated.keys,
        "seen.validated_old_keys": seen.validated.old_keys,
    }


def _seen_in(arrays: Arrays) -> Seen:
    keys = arrays["seen.keys"]
    validated = Fingerprints(keys[:0], arrays["seen.validated_keys"], arrays["seen.validated_old_keys"])
    return Seen(
        keys, arrays["seen.passages"], arrays["seen.stock"], arrays["seen.openings"], arrays["seen.lines"], validated
    )
