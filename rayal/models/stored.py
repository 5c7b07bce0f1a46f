"""The model file: safetensors, with one JSON header. Never a pickle."""

import json
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from rayal.errors import bad_file, brief
from rayal.models.feedforward import FeedForward
from rayal.models.segmenter import Segmenter, is_finite
from rayal.text.familiarity import Familiarity
from rayal.text.fingerprints import Fingerprints
from rayal.text.folding import FOLD_VERSION

VERSION = 1
_KINDS = {FeedForward.kind: FeedForward}


def to_bytes(segmenter: Segmenter) -> bytes:
    junk, known = segmenter.familiarity, segmenter.known
    parts: dict[str, dict[str, NDArray[Any]]] = {
        "model": segmenter.model.arrays(),
        "junk": {"scripts": junk.scripts, "seen": junk.seen, "limits": junk.limits},
        "known": {"ids": known.ids, "keys": known.keys},
    }
    header = {
        "format": "model",
        "version": VERSION,
        "kind": segmenter.model.kind,
        "fold_version": FOLD_VERSION,
        "training": segmenter.training,
    }
    arrays = {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
    return safetensors.numpy.save(arrays, {"rayal": json.dumps(header, sort_keys=True)})


def from_bytes(data: bytes, name: str) -> Segmenter:
    try:
        arrays = safetensors.numpy.load(data)
        header = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["rayal"])
        if header["version"] > VERSION:
            raise bad_file(name, f"the model has format version {header['version']}", "Upgrade rayal to open it")

        def part(prefix: str) -> dict[str, Any]:
            return {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}

        model = _KINDS[header["kind"]].from_arrays(part("model."))
        segmenter = Segmenter(model, Familiarity(**part("junk.")), Fingerprints(**part("known.")), header["training"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        cause = f"this is not a rayal model, or it is damaged ({brief(error)})"
        raise bad_file(name, cause, "Give a file that `rayal train` wrote") from None
    if not is_finite(model):
        raise bad_file(name, "the model has non-finite weights", "Train it again")
    return segmenter
