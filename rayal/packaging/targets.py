"""The platforms that the kernel is compiled for, and how Zig's linkers make a library for each."""

from typing import NamedTuple

from rayal.models.kernel.network import AT_ONCE
from rayal.runtime.library import LIBRARIES

WASM_OWN_BYTES = 1 << 17
"""The WebAssembly module's stack and constants lie below this address."""

OBJECT = "kernel.o"


class Target(NamedTuple):
    """A platform, as LLVM and the linker know it."""

    file: str
    triple: str
    cpu: str
    link: str
    """These are Zig's arguments, less the object's name."""
    features: str = ""
    exports: tuple[str, ...] = ("answer", "fill_trie")
    windows_at_once: int = AT_ONCE
    """The sums of so many of the network's windows fit in the registers."""

    @property
    def is_wasm(self) -> bool:
        return self.triple.startswith("wasm32")


_ELF = "ld.lld -shared --no-undefined --strip-all --gc-sections -z noexecstack -o {file}"
_MACH_O = "build-lib -dynamic -target aarch64-macos.11.0 -O ReleaseFast -fstrip -fno-compiler-rt -femit-bin={file}"
_DLL = "lld-link /dll /noentry /nodefaultlib /Brepro /export:answer /export:fill_trie /out:{file}"
_WASM = (
    "wasm-ld --no-entry --strip-all --stack-first --export=cut --export=find_spans --export=fill_trie "
    f"--initial-memory={WASM_OWN_BYTES} -o {{file}}"
)

NATIVE = (
    Target(LIBRARIES["linux", "x86_64", "avx512"], "x86_64-unknown-linux-gnu", "x86-64-v4", _ELF),
    Target(LIBRARIES["linux", "x86_64", "avx2"], "x86_64-unknown-linux-gnu", "x86-64-v3", _ELF),
    Target(LIBRARIES["linux", "aarch64", "neon"], "aarch64-unknown-linux-gnu", "generic", _ELF),
    Target(LIBRARIES["darwin", "arm64", "neon"], "arm64-apple-macosx11.0.0", "apple-m1", _MACH_O),
    Target(LIBRARIES["win32", "win-amd64", "avx2"], "x86_64-pc-windows-msvc", "x86-64-v3", _DLL),
)
WASM = Target(
    "kernel.wasm",
    "wasm32-unknown-unknown",
    "mvp",
    _WASM,
    features="+simd128,+sign-ext,+nontrapping-fptoint",
    exports=("cut", "find_spans", "fill_trie"),
    windows_at_once=2,
)
