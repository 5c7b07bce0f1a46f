"""Compiles and links the kernel for each platform. It depends on no model, so each library is made once and kept."""

import fcntl
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata, resources
from pathlib import Path
from typing import Any, cast

import llvmlite
import llvmlite.binding as llvm

from rayal.cancellation import stop_if_asked
from rayal.compiled.cache_keys import code_key
from rayal.errors import InputError, RayalError
from rayal.models.kernel.answers import answer
from rayal.packaging import kernel_ir
from rayal.packaging.targets import OBJECT, Target

log = logging.getLogger(__name__)

_RECIPE = ("kernel_ir.py", "libraries.py", "support.ll", "targets.py")
_SUPPORT = ("memset", "memcpy", "_fltused")
_FOR_NO_PROCESSOR = {"NUMBA_OPT": "0", "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
_STEADY_AND_QUIET = {"PYTHONHASHSEED": "0", "PYTHONWARNINGS": "ignore"}


def libraries(targets: Sequence[Target]) -> dict[str, bytes]:
    """Return each target's library, by the name of its file."""
    key = _key()
    with _cache_folder() as folder:
        for outdated in folder.iterdir():
            if not outdated.name.startswith(key):
                outdated.unlink()
        paths = {target: folder / f"{key}.{target.file}" for target in targets}
        missing = [target for target in targets if not paths[target].exists()]
        if missing:
            log.info("Compiling the kernel for packages. This is done once, and takes about 20 seconds")
            ir_path = folder / f"{key}.ll"
            if not ir_path.exists():
                _write_whole(ir_path, _portable_ir())
            for target in missing:
                stop_if_asked()
                _write_whole(paths[target], _linked(_compiled(ir_path.read_text("utf-8"), target), target))
        return {target.file: path.read_bytes() for target, path in paths.items()}


def _key() -> str:
    """Return a digest of all that the libraries depend on."""
    recipe = [(resources.files(__package__) / name).read_bytes() for name in _RECIPE]
    exports = [code_key(function) for function, _ in kernel_ir.EXPORTS.values()]
    inputs = [*recipe, *exports, llvmlite.__version__, _linker_version()]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def _linker_version() -> str:
    try:
        return metadata.version("ziglang")
    except metadata.PackageNotFoundError:
        remedy = "In a clone of rayal, run: pip install ."
        raise InputError(f"A wheel or an npm package needs the linker of ziglang, which is missing. {remedy}") from None


@contextmanager
def _cache_folder() -> Iterator[Path]:
    """Lock a folder beside numba's cache, or where no such folder is writable, make one that does not last."""
    numba_cache = cast(Any, answer).stats.cache_path
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(numba_cache or scratch, f"libraries.{sys.implementation.cache_tag}")
        folder.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f"{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder


def _write_whole(path: Path, data: bytes) -> None:
    unfinished = path.with_name("unfinished")
    unfinished.write_bytes(data)
    unfinished.replace(path)


def _portable_ir() -> bytes:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= (
        _FOR_NO_PROCESSOR | _STEADY_AND_QUIET | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    )
    with tempfile.TemporaryDirectory() as empty_cache:
        return _run([kernel_ir.__name__], empty_cache, environment | {"NUMBA_CACHE_DIR": empty_cache})


def _compiled(ir: str, target: Target) -> bytes:
    """Return the object file of the target's exports."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(target.triple).create_target_machine(
        target.cpu, target.features, opt=3, reloc="static" if target.is_wasm else "pic", codemodel="small"
    )
    module = _module_for(ir, target, str(machine.target_data))
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def _module_for(ir: str, target: Target, data_layout: str) -> Any:
    if target.is_wasm:  # WebAssembly has no fused multiply and add
        ir = ir.replace("@llvm.fma.", "@llvm.fmuladd.")
    support = (resources.files(__package__) / "support.ll").read_text("utf-8")
    support = support.replace("SIZE", "i32" if target.is_wasm else "i64")
    support = support.replace("WINDOWS_AT_ONCE", str(target.windows_at_once))
    context = llvm.create_context()
    module = llvm.parse_assembly(ir, context)
    support_module = llvm.parse_assembly(support, context)
    for part in (module, support_module):
        part.triple = target.triple
        part.data_layout = data_layout
    module.link_in(support_module)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in (*target.exports, *_SUPPORT):
            value.linkage = "internal"
    return module


def _linked(object_file: bytes, target: Target) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, OBJECT).write_bytes(object_file)
        environment = os.environ | dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), scratch)
        _run(["ziglang", *target.link.format(file=target.file).split(), OBJECT], scratch, environment)
        return Path(scratch, target.file).read_bytes()


def _run(module_and_arguments: list[str], folder: str, environment: dict[str, str]) -> bytes:
    """Run a module of Python's in a folder, and return what it prints."""
    command = [sys.executable, "-P", "-m", *module_and_arguments]
    process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    if process.returncode:
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        remedy = "In a clone of rayal, run: pip install --constraint constraints.txt ."
        raise RayalError(f"The kernel could not be built ({module_and_arguments[0]}: {last_line}). {remedy}")
    return process.stdout
