"""The kernel that cuts a line, as x86-64 machine code that stands alone and starts at its first byte."""

import platform
import re
from typing import Any, cast

import llvmlite.binding as llvm
import numba
from joblib import Memory

from rayal.compiled.cache_keys import code_key
from rayal.models.one_line import SIGNATURE, cut_line

_LIBRARY = """
memset: movq %rdi, %r8; movl %esi, %eax; movq %rdx, %rcx; rep stosb; movq %r8, %rax; ret
memcpy: movq %rdi, %rax; movq %rdx, %rcx; rep movsb; ret
"""
"""LLVM turns some loops into calls of these."""


def machine_code() -> bytes:
    """Return the code. It is empty if numba has compiled for another kind of processor, or left a call in it."""
    if platform.machine() != "x86_64":
        return b""
    folder = cast(Any, cut_line).stats.cache_path  # compiling takes some seconds
    return Memory(folder, verbose=0).cache(_assembled)(code_key(cut_line), _LIBRARY)


def _assembled(_key: str, library: str) -> bytes:
    compiled = numba.cfunc(numba.int64(*SIGNATURE), error_model="numpy")(
        lambda plan, text, size: cut_line(plan, text, size)
    )
    llvm.initialize_native_asmparser()
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != compiled.native_name:
            value.linkage = "internal"
    target = llvm.Target.from_triple(triple := "x86_64-unknown-linux-gnu")
    machine = target.create_target_machine("x86-64-v3", opt=3, reloc="pic", codemodel="small")
    module.triple, module.data_layout = triple, str(machine.target_data)
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    # With its constants beside it in one section, and no name exported, the code has nothing left to link.
    text = re.sub(r"(?m)^\s*\.(section|text|globl|file|cfi_).*|@PLT", "", machine.emit_assembly(module))
    lines = (
        f".text\njmp {compiled.native_name}\n{library}{text}".replace("\\", "\\5C").replace('"', "\\22").splitlines()
    )
    whole = llvm.parse_assembly(f'target triple = "{triple}"\n' + "".join(f'module asm "{line}"\n' for line in lines))
    made = llvm.ObjectFileRef.from_data(machine.emit_object(whole))
    sections = {section.name(): section.data() for section in made.sections() if section.name()}
    return b"" if b".rela.text" in sections else sections[b".text"]
