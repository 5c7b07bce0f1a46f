"""Loads the kernel from the library that a wheel holds for this platform, if it has one."""

import ctypes
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path

import numpy as np

LIBRARIES = {
    ("linux", "x86_64"): "kernel-linux-x86_64.so",
    ("linux", "aarch64"): "kernel-linux-aarch64.so",
    ("darwin", "arm64"): "kernel-macos-arm64.dylib",
    ("win32", "AMD64"): "kernel-windows-x86_64.dll",
}


def library_name() -> str | None:
    """Return the name of the library that this Python and this processor can run."""
    if sys.implementation.name != "cpython" or sys.maxsize < 1 << 32:
        return None
    machine = platform.machine()
    if machine in ("x86_64", "AMD64") and not _has_avx2():
        return None
    return LIBRARIES.get((sys.platform, machine))


def _has_avx2() -> bool:
    """numpy names the processor's features one by one, or from release 2.4 by their level."""
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    features = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return "X86_V3" in features or {"AVX2", "FMA3"} <= features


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
    """A system loads only real files, so a library in a zip is copied out. Windows will not let the copy go."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, name)
        copy.write_bytes(pkgutil.get_data(__package__, name) or b"")
        return ctypes.CDLL(str(copy))
