"""The kernel cache, seen from new processes that use a small package of kernels."""

import json
import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.long

SOURCES = {
    "sizes.py": "import numpy as np\nSCALE = 10\nOFFSET = 100\nTABLE = np.array([1000])\n",
    "deep/er/helpers.py": """
from rayal.compiled import inner
from toy.sizes import SCALE

@inner
def scaled(x):
    return x * SCALE + 1
""",
    "deep/machine.py": """
from numba import types
from numba.extending import intrinsic

@intrinsic
def combined(_typing, _a, _b):
    return types.int64(types.int64, types.int64), lambda _context, builder, _signature, both: builder.add(*both)
""",
    "pairs.py": "from collections import namedtuple\nPair = namedtuple('Pair', 'left right')\n",
    "kernels.py": """
from rayal.compiled import kernel
from toy import sizes
from toy.deep.er.helpers import scaled
from toy.deep.machine import combined
from toy.sizes import TABLE

@kernel
def total(pair):
    return combined(scaled(pair.left), sizes.OFFSET) + TABLE[0]

@kernel
def double(x):
    return x + x
""",
}
REPORT = """
import json
print(json.dumps({"result": result, "compiled": bool(kernel.stats.cache_misses)}))
"""
TOTAL = "from toy.kernels import total as kernel; from toy.pairs import Pair; result = kernel(Pair(2, 3))"


def start(folder, program=TOTAL, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join([str(folder), *sys.path])
    command = [sys.executable, "-B", "-c", program + REPORT]
    return subprocess.Popen(command, env=inherited | environment, stdout=subprocess.PIPE)


def outcome(process):
    printed = process.communicate()[0]
    assert process.returncode == 0
    return json.loads(printed)


def run(*arguments, **environment):
    return outcome(start(*arguments, **environment))


def edit(path, old, new):
    """Change the file and keep its time, as a quick edit or an unpacked archive can."""
    before = path.stat()
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    for name, text in SOURCES.items():
        (folder / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "toy" / name).write_text(text)
    assert run(folder) == {"result": 1121, "compiled": True}
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """This is a copy of the package and its cache, at another path and with other times."""
    return shutil.copytree(original, tmp_path / "copy", copy_function=shutil.copyfile)


def test_a_second_process_compiles_nothing(folder):
    assert run(folder) == {"result": 1121, "compiled": False}


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [
        pytest.param("deep/er/helpers.py", "+ 1", "+ 2", 1122, id="a helper in a subfolder"),
        pytest.param("sizes.py", "SCALE = 10", "SCALE = 20", 1141, id="a helper's constant"),
        pytest.param("sizes.py", "OFFSET = 100", "OFFSET = 200", 1221, id="a module's attribute"),
        pytest.param("sizes.py", "[1000]", "[2000]", 2121, id="an array"),
        pytest.param("deep/machine.py", "builder.add", "builder.mul", 3100, id="an intrinsic"),
        pytest.param("pairs.py", "left right", "right left", 1131, id="an argument's fields"),
    ],
)
def test_an_edit_to_what_a_kernel_draws_on_compiles_it_again(folder, name, old, new, result):
    edit(folder / "toy" / name, old, new)
    assert run(folder) == {"result": result, "compiled": True}


def test_other_edits_compile_nothing(folder):
    edit(folder / "toy/kernels.py", "@kernel\ndef total", "# This moves every line.\n@kernel\ndef total")
    edit(folder / "toy/kernels.py", "x + x", "2 * x")
    edit(folder / "toy/sizes.py", "SCALE", "UNUSED = 1\nSCALE")
    assert run(folder) == {"result": 1121, "compiled": False}


def test_outdated_code_is_removed(folder):
    before = set(folder.rglob("*.nb[ic]"))
    edit(folder / "toy/sizes.py", "SCALE = 10", "SCALE = 20")
    run(folder)
    after = set(folder.rglob("*.nb[ic]"))
    assert (len(after), after & before) == (len(before), set())


def test_processes_that_compile_at_once_keep_their_variants_apart(folder):
    double = "from toy.kernels import double as kernel; result = [kernel(x) for x in {}]".format
    together = [start(folder, double([value])) for value in (2, 0.25)]
    assert [outcome(process)["result"] for process in together] == [[4], [0.5]]
    assert run(folder, double([2, 0.25])) == {"result": [4, 0.5], "compiled": False}


def test_a_kernel_needs_no_writable_folder(folder):
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": "/proc/none"}
    assert run(folder, **nowhere) == {"result": 1121, "compiled": True}


def test_a_kernel_compiles_after_its_files_and_the_working_directory_have_gone(folder):
    vanish = f"import os, shutil, toy.kernels, toy.pairs; os.chdir({str(folder)!r}); shutil.rmtree(os.getcwd()); "
    assert run(folder, vanish + TOTAL) == {"result": 1121, "compiled": True}


def test_numba_is_left_as_it_was_for_the_rest_of_the_process(folder):
    edit(folder / "toy/sizes.py", "SCALE = 10", "SCALE = 20")
    before = "from numba.core.ir import Loc; before = dict(vars(Loc)); "
    assert run(folder, f"{before}{TOTAL}; result = dict(vars(Loc)) == before") == {"result": True, "compiled": True}


def test_an_untried_numba_compiles_plainly_and_says_so(folder, capfd):
    later = (
        "import sys, numba; numba.version_info = numba.version_info._replace(short=(9, 0)); "
        "del sys.modules['numba.core.caching'].IndexDataCacheFile; "  # as if that release had moved a private name
    )
    assert run(folder, later + TOTAL) == {"result": 1121, "compiled": True}
    assert "has not been tried with numba" in capfd.readouterr().err


def test_rayals_own_kernels_are_loaded_from_the_cache(data):
    """Training the model in `data` has compiled them."""
    command = [sys.executable, "-m", "rayal", "segment", data / "model"]
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    for _ in range(2):
        done = subprocess.run(command, input="กินข้าว", capture_output=True, text=True, env=environment, check=True)
    assert ("data loaded" in done.stdout, "saved" in done.stdout) == (True, False)
