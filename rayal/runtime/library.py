"""Loads the kernel from the library that a wheel holds for this platform, if it has one."""

import ctypes
import os
import pkgutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

LIBRARIES = {
    ("linux", "x86_64", "avx512"): "kernel-linux-x86_64-avx512.so",
    ("linux", "x86_64", "avx2"): "kernel-linux-x86_64.so",
    ("linux", "aarch64", "neon"): "kernel-linux-aarch64.so",
    ("darwin", "arm64", "neon"): "kernel-macos-arm64.dylib",
    ("win32", "win-amd64", "avx2"): "kernel-windows-x86_64.dll",
}
"""These are by system, processor and vector instructions. Of those that can run, the first is the fastest."""


def library_name() -> str | None:
    """Return the name of the library that this Python and this processor can run."""
    has_c_functions = hasattr(getattr(ctypes, "pythonapi", None), "PyList_New")  # a program that embeds Python may not
    if sys.implementation.name != "cpython" or sys.maxsize < 1 << 32 or not has_c_functions:
        return None
    # On Windows, `platform.machine` would ask the management service, which can be slow or absent.
    processor = os.uname().machine if hasattr(os, "uname") else sysconfig.get_platform()
    vectors = _vector_instructions()
    for (system, machine, needed), name in LIBRARIES.items():
        if (system, machine) == (sys.platform, processor) and needed in vectors:
            return name
    return None


def _vector_instructions() -> set[str]:
    """Return the processor's vector instructions. numpy names x86 features singly, or from 2.4 by their level."""
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    features = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    vectors = {"neon"}  # every 64-bit ARM has it
    if "X86_V3" in features or {"AVX2", "FMA3"} <= features:
        vectors.add("avx2")
    if "avx2" in vectors and features & {"X86_V4", "AVX512_SKX"}:
        vectors.add("avx512")
    return vectors


def load_library() -> ctypes.CDLL | None:
    """Return the library, or None if there is none for this platform or the system refuses it."""
    name = library_name()
    if name is None:
        return None
    path = Path(__file__).absolute().with_name(name)
    try:
        return ctypes.CDLL(str(path)) if path.is_file() else _load_from_archive(name)
    except OSError:
        return None


def _load_from_archive(name: str) -> ctypes.CDLL:
    """Load a library that is in a zip, from a temporary copy. Windows will not delete the copy while it is in use."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, name)
        copy.write_bytes(pkgutil.get_data(__package__, name) or b"")
        return ctypes.CDLL(str(copy))
