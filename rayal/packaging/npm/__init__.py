"""Writes an npm package: the kernel as WebAssembly, a model's tables, and a thin wrapper."""

import gzip
import io
import json
import tarfile
from collections.abc import Mapping
from importlib import resources
from typing import Any

from packaging.version import Version

from rayal.errors import InputError
from rayal.packaging.contents import Built, Contents, version_of
from rayal.packaging.libraries import libraries
from rayal.packaging.npm.image import encoded, memory_image
from rayal.packaging.targets import WASM
from rayal.runtime import questions
from rayal.runtime.room import MARGIN, USUAL_CAPACITY
from rayal.runtime.speller import MOST_PIECES
from rayal.runtime.weights import EDGE, PADDING

_NUMBERS = {
    "EDGE": EDGE,
    "PADDING": PADDING,
    "MARGIN": MARGIN,
    "MOST_PIECES": MOST_PIECES,
    "USUAL_CAPACITY": USUAL_CAPACITY,
}
_QUESTIONS = {name: value for name, value in vars(questions).items() if name.isupper() and isinstance(value, int)}
_ENTRIES = {
    "type": "module",
    "main": "./commonjs/core.js",
    "module": "./index.js",
    "types": "./index.d.ts",
    "exports": {
        "import": {"types": "./index.d.ts", "default": "./index.js"},
        "require": {"types": "./commonjs/core.d.ts", "default": "./commonjs/core.js"},
    },
}


def semantic_version(version: str) -> str:
    """Return a version as npm spells it."""
    parsed = Version(version)
    if parsed.local:  # npm ignores what follows a plus sign, so it would take two such packages for one
        return f"{parsed.major}.{parsed.minor}.{parsed.micro}-{parsed.local}"
    if parsed.is_prerelease or parsed.is_postrelease or parsed.epoch or len(parsed.release) > 3:
        raise InputError(f"--version {version} is not a version that npm accepts. Give one such as 1.0.0.")
    return f"{parsed.major}.{parsed.minor}.{parsed.micro}"


def build(name: str, version: str | None, contents: Contents) -> Built:
    """Return the package. One script holds the model, and both `import` and `require` lead to it."""
    name = name.lower()
    packaged = memory_image(contents.tables(), contents.weights)
    packaged |= {"kernel": encoded(libraries([WASM])[WASM.file]), "numbers": _NUMBERS, "questions": _QUESTIONS}
    own_version = version_of(_package(name, "", "", packaged, contents.card))
    version = semantic_version(version or own_version)
    key = f"{name} {own_version} {version}"
    return Built(f"{name}-{version}.tgz", version, _package(name, version, key, packaged, contents.card))


def _package(name: str, version: str, key: str, packaged: dict[str, Any], card: str) -> bytes:
    """Return the tarball. `index.js` finds the script's functions by the key, which must be this package's alone."""
    source = resources.files(__name__)
    wrapper, module, types = ((source / file).read_text("utf-8") for file in ("core.js", "index.js", "index.d.ts"))
    packaged = packaged | {"version": version, "key": key}
    about = {"name": name, "version": version, "description": "A word segmenter"}
    files = {
        "package.json": json.dumps(about | _ENTRIES, indent=2),
        "README.md": card,
        "index.js": module.replace("PACKAGE_KEY", key),
        "index.d.ts": types,
        "commonjs/package.json": json.dumps({"type": "commonjs"}),
        "commonjs/core.js": f'"use strict";\nconst packaged = {json.dumps(packaged)};\n\n{wrapper}',
        "commonjs/core.d.ts": types,
    }
    return _tarred(files)


def _tarred(files: Mapping[str, str]) -> bytes:
    tarred = io.BytesIO()
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        for path, text in files.items():
            data = text.encode()
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    compressed = io.BytesIO()
    with gzip.GzipFile(fileobj=compressed, mode="wb", compresslevel=6, mtime=0) as stream:
        stream.write(tarred.getvalue())  # `gzip.compress` would name this machine's system in the header
    return compressed.getvalue()
