"""Writes an npm package: a port of the runtime to JavaScript, its network in WebAssembly, and the arrays.

Every table, pattern and constant that the port reads is written here from `rayal.runtime`.
"""

import base64
import gzip
import io
import json
import tarfile
from collections.abc import Mapping
from importlib import resources
from typing import Any

from jinja2 import StrictUndefined, Template
from numpy.typing import NDArray
from packaging.version import Version
from wasmtime import wat2wasm

from rayal.errors import InputError
from rayal.packaging.npm.rough import rough_layer
from rayal.packaging.wheel import Built
from rayal.runtime import bonds, parts, respelling, rules, runs, spelling, weights, words

_COPIED = ("index.js", "index.d.ts", "network.js", "respelling.js", "rules.js", "parts.js")
_ARRAYS = {"b": "Uint8", "u": "Uint{}", "i": "Int{}", "f": "Float{}"}


def semantic_version(version: str) -> str:
    """Return a version as npm spells it."""
    parsed = Version(version)
    if parsed.local:  # npm ignores what follows a plus sign, so it would take two such packages for one
        return f"{parsed.major}.{parsed.minor}.{parsed.micro}-{parsed.local}"
    if parsed.is_prerelease or parsed.is_postrelease or parsed.epoch or len(parsed.release) > 3:
        raise InputError(f"--version {version} is not a version that npm accepts. Give one such as 1.0.0.")
    return f"{parsed.major}.{parsed.minor}.{parsed.micro}"


def build(name: str, version: str, arrays: Mapping[str, NDArray[Any]], card: str) -> Built:
    name, version, source = name.lower(), semantic_version(version), resources.files(__name__)
    constants = {
        key: value
        for module in (weights, bonds, spelling, respelling, runs, rules, parts, words)
        for key, value in vars(module).items()
        if key.isupper() and key[0] != "_" and isinstance(value, int | float | tuple | dict)
    }
    inputs, units = arrays["hidden"].shape
    network = weights.Weights(*(arrays[field] for field in weights.Weights._fields))
    constants_of_network = {"gram_rows": network.gram_rows, "rough": (rough := rough_layer(network))}
    arrays = {**arrays, "rough_hidden": rough.hidden}
    kernel = Template((source / "network.wat").read_text("utf-8"), undefined=StrictUndefined).render(
        constants,
        MULTIPLIER=int(weights.MULTIPLIER),
        FACTORS=words.FACTORS.tolist(),
        INPUTS=inputs,
        UNITS=units,
        **constants_of_network,
    )
    exports = {key: json.dumps(value) for key, value in constants.items()} | {"version": json.dumps(version)}
    exports["kernel"] = f'bytes("{base64.b64encode(wat2wasm(kernel)).decode()}")'
    exports["arrays"] = "{" + ",\n".join(f"{key}: {_literal(array)}" for key, array in arrays.items()) + "}"
    data = (source / "data.js").read_text("utf-8") + "".join(f"export const {k} = {v};\n" for k, v in exports.items())
    about = {"name": name, "version": version, "description": "A word segmenter", "type": "module"}
    about |= {"exports": "./index.js", "types": "./index.d.ts"}
    files = {file: (source / file).read_text("utf-8") for file in _COPIED}
    files |= {"data.js": data, "package.json": json.dumps(about, indent=2), "README.md": card}
    return Built(f"{name}-{version}.tgz", _tarred(files))


def _literal(array: NDArray[Any]) -> str:
    """Numbers of 64 bits become pairs of 32, the low half first."""
    kind = _ARRAYS[array.dtype.kind].format(min(8 * array.itemsize, 32))
    return f'new {kind}Array(bytes("{base64.b64encode(array.tobytes()).decode()}"))'


def _tarred(files: Mapping[str, str]) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(data := text.encode())
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), 6, mtime=0)
