"""Writes a wheel that holds the runtime, the kernel's libraries and a model. The same contents give the same bytes."""

import base64
import hashlib
import io
import keyword
import re
import sys
import zipfile
import zlib
from importlib import resources
from typing import Any

import numpy as np
from packaging.version import InvalidVersion, Version

import rayal
from rayal.errors import InputError
from rayal.packaging.contents import Built, Contents, version_of
from rayal.packaging.libraries import libraries
from rayal.packaging.targets import NATIVE
from rayal.text.term_tables import fold_tables

_INIT = '''"""A word segmenter, which rayal packaged. MODEL_CARD.md, in this folder, describes it."""

from .public import backend, index_terms, parts, query_terms, segment, segment_many, spans

__version__ = "{}"
__all__ = ["backend", "index_terms", "parts", "query_terms", "segment", "segment_many", "spans"]
'''
_MAIN = "from .command import main\n\nmain()\n"
_HOOK = """from pathlib import Path

from {name}.library import library_name

datas = [(str(Path(__file__).parents[1] / library), "{name}") for library in filter(None, [library_name()])]
"""
_ENTRY_POINTS = """[console_scripts]
{name} = {name}.command:main
[spacy_tokenizers]
{name} = {name}.for_spacy:create
[pyinstaller40]
hook-dirs = {name}.for_pyinstaller:hook_folders
"""
_IN_AN_ENVIRONMENT = ("activate", "f2py", "numpy", "pip", "pip3", "python", "python3", "rayal", "setuptools")
_TAG = "py3-none-any"


def check_name(name: str) -> None:
    """Refuse a name under which a package could not be installed and imported."""
    if not re.fullmatch("[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", name) or keyword.iskeyword(name):
        remedy = "Use ASCII letters, digits and underscores, starting with a letter, as in shop_segmenter"
        raise InputError(f"--name {name!r} cannot be imported as a package. {remedy}.")
    if name.lower() in {*sys.stdlib_module_names, *_IN_AN_ENVIRONMENT}:
        raise InputError(f"--name {name} would clash with the module or command of that name. Choose another.")


def normal_version(version: str) -> str:
    try:
        return str(Version(version))
    except InvalidVersion:
        raise InputError(f"--version {version!r} is not a version that pip accepts. Give one such as 1.0.0.") from None


def build(name: str, version: str | None, contents: Contents) -> Built:
    """Return the wheel. Unless it is given a version, it takes one from the bytes that it has without any."""
    package = _package_files(name, contents)
    version = version or version_of(_wheel(name, "", package, contents.card))
    return Built(f"{_stem(name, version)}-{_TAG}.whl", version, _wheel(name, version, package, contents.card))


def _stem(name: str, version: str) -> str:
    return f"{re.sub('_+', '_', name).lower()}-{version}"


def _wheel(name: str, version: str, package: dict[str, bytes], card: str) -> bytes:
    package = package | {"__init__.py": _INIT.format(version).encode()}
    files = {f"{name}/{path}": data for path, data in sorted(package.items())}
    stem = _stem(name, version)
    about = {
        "METADATA": (
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: A word segmenter\n"
            f"Requires-Python: >=3.11\nRequires-Dist: numpy>=1.26\nDescription-Content-Type: text/markdown\n\n{card}"
        ),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: rayal ({rayal.__version__})\nRoot-Is-Purelib: true\nTag: {_TAG}\n",
        "entry_points.txt": _ENTRY_POINTS.format(name=name),
    }
    files |= {f"{stem}.dist-info/{path}": text.encode() for path, text in about.items()}
    record = f"{stem}.dist-info/RECORD"
    files[record] = f"{_record(files)}{record},,\n".encode()
    return _zipped(files)


def _package_files(name: str, contents: Contents) -> dict[str, bytes]:
    runtime = sorted(resources.files("rayal.runtime").iterdir(), key=lambda file: file.name)
    sources = {file.name: file.read_text("utf-8").encode() for file in runtime if file.name.endswith(".py")}
    arrays = io.BytesIO()
    named_arrays: dict[str, Any] = contents.weights._asdict() | contents.rules._asdict() | fold_tables()._asdict()
    np.savez(arrays, **named_arrays)
    return {
        **sources,
        **libraries(NATIVE),
        "__main__.py": _MAIN.encode(),
        "data.py": b'ARRAYS = b"%b"\n' % base64.b64encode(zlib.compress(arrays.getvalue())),
        f"hooks/hook-{name}.py": _HOOK.format(name=name).encode(),
        "MODEL_CARD.md": contents.card.encode(),
        "py.typed": b"",
    }


def _record(files: dict[str, bytes]) -> str:
    return "".join(
        f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}\n"
        for path, data in files.items()
    )


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)  # dated 1980
            entry.create_system = 3  # Unix, whatever this machine is
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
