"""A program that prints the kernel as LLVM IR for no processor in particular.

numba optimises for the machine that it runs on, and reads its settings once. So `libraries.py` runs this in a process
of its own, with optimisation off.
"""

import sys
from typing import Any, cast

import llvmlite.binding as llvm
import numba
from numba import types

from rayal.compiled import NO_REFERENCE_COUNTS, allow_in_kernels
from rayal.compiled.bundles import bundle_reader
from rayal.models.kernel.answers import SIGNATURE, answer, room_at
from rayal.models.kernel.steps import cut
from rayal.runtime.parts import find_spans
from rayal.runtime.rules import fill_trie
from rayal.runtime.tables import RuleTables

_rules_at = bundle_reader(RuleTables)


def _cut(room: int, size: Any, question: Any) -> int:
    return cut(room_at(room), numba.int64(size), numba.int64(question))


def _find_spans(room: int, start: Any, end: Any, question: Any) -> int:
    return find_spans(room_at(room), numba.int64(start), numba.int64(end), numba.int64(question))


def _fill_trie(address: int) -> None:
    fill_trie(_rules_at(address))


EXPORTS: dict[str, tuple[Any, Any]] = {
    "answer": (cast(Any, answer).py_func, types.int64(*SIGNATURE)),
    "cut": (_cut, types.int32(types.int64, types.int32, types.int32)),
    "find_spans": (_find_spans, types.int32(types.int64, types.int32, types.int32, types.int32)),
    "fill_trie": (_fill_trie, types.void(types.int64)),
}
"""These are the C functions that a library may export, by name."""
allow_in_kernels(*(function for function, _ in EXPORTS.values()))


def kernel_ir() -> str:
    whole = llvm.parse_assembly("")
    for name, (function, signature) in EXPORTS.items():
        compiled = numba.cfunc(signature, error_model="numpy", **NO_REFERENCE_COUNTS)(function)
        module = llvm.parse_assembly(compiled.inspect_llvm())
        module.get_function(compiled.native_name).name = name
        whole.link_in(module)
    return str(whole)


if __name__ == "__main__":
    sys.stdout.write(kernel_ir())
