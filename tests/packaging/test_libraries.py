"""The libraries in a wheel: which one is loaded, what each needs, and that no host leaves its mark on them."""

import importlib
import platform
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from packaged import IN_PYTHON, answers_of, asked

import rayal
from rayal.packaging import libraries
from rayal.runtime.library import LIBRARIES, library_name

on_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="this is about x86-64 Linux"
)
PROGRAM = [sys.executable, "-c", IN_PYTHON]

FORTY_THREADS = """
import sys, threading, psutil, cutter
text = sys.stdin.read()
cutter.segment(text)
before = psutil.Process().memory_info().rss
barrier = threading.Barrier(41)
def work():
    barrier.wait()
    for _ in range(50):
        cutter.index_terms(text)
    barrier.wait()
    barrier.wait()
for _ in range(40):
    threading.Thread(target=work).start()
barrier.wait()
barrier.wait()
print(psutil.Process().memory_info().rss - before)
barrier.wait()
"""


def without(*prefixes):
    """Return the setting that makes numpy, and so the wheel, pass over some of this processor's features."""
    features = np.show_config(mode="dicts")["SIMD Extensions"]["found"]
    return {"NPY_DISABLE_CPU_FEATURES": " ".join(name for name in features if name.startswith(prefixes))}


@pytest.fixture
def unpacked(ruled_wheel, tmp_path):
    with zipfile.ZipFile(ruled_wheel) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "cutter"


def test_a_zipped_wheel_answers_through_its_library_as_the_model_does(ruled_wheel, ruled, tangled_texts, tmp_path):
    report = asked(PROGRAM, tangled_texts, tmp_path, PYTHONPATH=ruled_wheel)
    assert report == {"backend": "native" if library_name() else "numpy", "answers": answers_of(ruled, tangled_texts)}


@on_x86_linux
def test_a_processor_with_only_avx2_gets_the_same_answers(unpacked, ruled, tangled_texts):
    (unpacked / LIBRARIES["linux", "x86_64", "avx512"]).unlink()
    report = asked(PROGRAM, tangled_texts, unpacked.parent, **without("AVX512", "X86_V4"))
    assert report == {"backend": "native", "answers": answers_of(ruled, tangled_texts)}


@on_x86_linux
def test_an_older_processor_gets_the_same_answers_from_numpy(ruled_wheel, ruled, tangled_texts, tmp_path):
    texts = tangled_texts[::3]
    report = asked(PROGRAM, texts, tmp_path, PYTHONPATH=ruled_wheel, **without("AVX2", "AVX512", "X86_V3", "X86_V4"))
    assert report == {"backend": "numpy", "answers": answers_of(ruled, texts)}


def test_a_library_that_the_system_refuses_gives_way_to_numpy(unpacked, ruled, lines):
    for name in LIBRARIES.values():
        (unpacked / name).write_bytes(b"damaged")
    assert asked(PROGRAM, lines, unpacked.parent) == {"backend": "numpy", "answers": answers_of(ruled, lines)}


def test_forty_threads_add_at_most_20_megabytes(unpacked, lines):
    text = "".join(lines[:150])[:3000]  # so long a text lets the threads run at once
    added = subprocess.check_output([sys.executable, "-c", FORTY_THREADS], input=text.encode(), cwd=unpacked.parent)
    assert int(added) < 20e6


def test_the_library_for_macos_is_signed_and_needs_only_the_system(unpacked):
    """Apple's processors run no code without a signature."""
    data = (unpacked / LIBRARIES["darwin", "arm64", "neon"]).read_bytes()
    magic, processor, _, _, count = struct.unpack_from("<5I", data)
    commands = []
    place = 32
    for _ in range(count):
        kind, size = struct.unpack_from("<2I", data, place)
        commands.append((kind, data[place + 24 : place + size].rstrip(b"\0")))
        place += size
    needs_library, signature = 0xC, 0x1D
    assert (magic, processor) == (0xFEEDFACF, 0x0100000C)
    assert signature in dict(commands)
    assert {name for kind, name in commands if kind == needs_library} <= {b"/usr/lib/libSystem.B.dylib"}


def test_another_kernel_gives_the_same_model_another_version(ruled, ruled_wheel, tmp_path, monkeypatch):
    def with_a_byte_more(targets):
        return {name: data + b"\0" for name, data in libraries.libraries(targets).items()}

    monkeypatch.setattr("rayal.packaging.wheel.libraries", with_a_byte_more)
    assert Path(rayal.package(ruled, tmp_path, name="cutter")["path"]).name != Path(ruled_wheel).name


def test_a_missing_linker_is_named(scorer, tmp_path, monkeypatch):
    def not_installed(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(libraries.metadata, "version", not_installed)
    with pytest.raises(rayal.InputError, match=r"needs the linker of ziglang.*pip install \.$"):
        rayal.package(scorer, tmp_path, name="cutter")
