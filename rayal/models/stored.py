"""The model file: safetensors, with one JSON header. Never a pickle."""

import json
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from rayal.errors import bad_file, brief
from rayal.models.custom import Plugin
from rayal.models.feedforward.weights import FeedForward
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.perceptron import Perceptron
from rayal.models.segmenter import Segmenter, is_finite
from rayal.text.fingerprints import Fingerprints
from rayal.text.folding import FOLD_VERSION
from rayal.text.junk import JunkFilter

VERSION = 1


def to_bytes(segmenter: Segmenter) -> bytes:
    junk, known = segmenter.junk_filter, segmenter.known
    parts: dict[str, dict[str, NDArray[Any]]] = {
        "model": segmenter.model.arrays(),
        "junk": {"scripts": junk.scripts, "seen": junk.seen, "limits": junk.limits},
        "known": {"ids": known.ids, "keys": known.keys},
        "labelled": {"contexts": segmenter.contexts},
    }
    header = {
        "format": "model",
        "version": VERSION,
        **_outline(segmenter.model),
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
        if header["fold_version"] > FOLD_VERSION:
            raise bad_file(name, "the model knows its sentences by newer hashes", "Upgrade rayal to open it")
        model = _model(header, _part(arrays, "model."))
        segmenter = Segmenter(
            model,
            JunkFilter(**_part(arrays, "junk.")),
            Fingerprints(**_part(arrays, "known.")),
            arrays["labelled.contexts"],
            header["training"],
        )
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        cause = f"this is not a rayal model, or it is damaged ({brief(error)})"
        raise bad_file(name, cause, "Give a file that `rayal train` wrote") from None
    if not is_finite(model):
        raise bad_file(name, "the model has non-finite weights", "Train it again")
    return segmenter


def _outline(model: Model) -> dict[str, Any]:
    if isinstance(model, Mixture):
        return {"kind": model.kind, "members": [_outline(member) for member in model.members], "weights": model.weights}
    return {"kind": model.kind}


def _model(outline: dict[str, Any], arrays: dict[str, Any]) -> Model:
    match outline["kind"]:
        case FeedForward.kind:
            return FeedForward.from_arrays(arrays)
        case Perceptron.kind:
            return Perceptron.from_arrays(arrays)
        case Mixture.kind:
            members = (_model(member, _part(arrays, f"{index}.")) for index, member in enumerate(outline["members"]))
            return Mixture(tuple(members), tuple(outline["weights"]))
    return Plugin(outline["kind"], arrays["data"])


def _part(arrays: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}
