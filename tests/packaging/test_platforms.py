"""Packages on other platforms and under other tools. `make test-platforms` installs those, and runs this."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaged import IN_JAVASCRIPT, IN_PYTHON, NAMES, answers_of, asked, in_browser, npm_install
from support import ROOT

import rayal

pytestmark = pytest.mark.skipif("RAYAL_PLATFORMS" not in os.environ, reason="run `make test-platforms`")
TOOLS = Path(os.environ.get("RAYAL_PLATFORMS", ""))
NODE_TOOLS = TOOLS / "node/node_modules/.bin"
EMULATED_ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "cortex-a53", TOOLS / "arm/bin/python3.12"]


@pytest.fixture
def program(tmp_path):
    (tmp_path / "ask.py").write_text(IN_PYTHON)
    return "ask.py"


@pytest.fixture
def project(ruled, tmp_path):
    npm_install(rayal.package(ruled, tmp_path, name="cutter", format="npm")["path"], tmp_path)
    return tmp_path


@pytest.fixture(params=["zipped", "installed"])
def on_path(request, ruled_wheel, tmp_path):
    if request.param == "zipped":
        return ruled_wheel
    shutil.unpack_archive(ruled_wheel, tmp_path / "site", "zip")
    return str(tmp_path / "site")


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The environment of a new Windows, which fetches no add-on."""
    prefix = str(tmp_path_factory.mktemp("wine"))
    return {"WINEPREFIX": prefix, "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=", "WINEDEBUG": "-all"}


def test_arm_linux_answers_through_its_library(on_path, program, ruled, tangled_texts, tmp_path):
    report = asked([*EMULATED_ARM, program], tangled_texts, tmp_path, PYTHONPATH=f"{on_path}:{TOOLS}/arm/numpy")
    assert report == {"backend": "native", "answers": answers_of(ruled, tangled_texts)}


def test_windows_answers_through_its_library(wine, on_path, program, ruled, tangled_texts, tmp_path):
    command = ["wine", TOOLS / "windows/python.exe", program]
    report = asked(command, tangled_texts, tmp_path, PYTHONPATH=f"Z:{on_path};Z:{TOOLS}/windows/numpy", **wine)
    assert report == {"backend": "native", "answers": answers_of(ruled, tangled_texts)}


def test_rayal_itself_refuses_windows(wine):
    command = ["wine", TOOLS / "windows/python.exe", "-c", "import rayal; rayal.load"]
    done = subprocess.run(command, env=os.environ | wine, cwd=ROOT, input="", capture_output=True, text=True)
    assert done.stderr.strip().endswith("Install it in WSL.")


def test_pyinstaller_takes_the_library_along_with_no_option(ruled_wheel, program, ruled, lines, tmp_path):
    scripts = TOOLS / "pyinstaller/bin"
    install = [scripts / "pip", "install", "--quiet", "--no-index", "--no-deps", "--force-reinstall", ruled_wheel]
    subprocess.run(install, check=True)
    subprocess.run([scripts / "pyinstaller", "--log-level", "ERROR", program], cwd=tmp_path, check=True)
    report = asked([tmp_path / "dist/ask/ask"], lines, tmp_path)
    assert report == {"backend": "native", "answers": answers_of(ruled, lines)}


def test_another_host_packages_the_same_bytes(ruled_wheel, ruled, tmp_path):
    """This one has rayal in another folder, no cache, and as far as numba knows another processor."""
    shutil.copytree(ROOT / "rayal", tmp_path / "rayal", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "model").write_bytes(rayal.models.stored.to_bytes(ruled))
    rules = f"rayal.Rules({ruled.rules.dictionary!r}, ['all'])"
    script = f"import rayal; rayal.package(rayal.load('model').with_rules({rules}), 'dist', name='cutter')"
    environment = os.environ | {"PYTHONPATH": "", "NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "dist" / Path(ruled_wheel).name).read_bytes() == Path(ruled_wheel).read_bytes()


def test_jest_loads_it_with_no_setting(project, ruled, lines):
    check = f"expect(answersTo({json.dumps(lines)})).toEqual({json.dumps(answers_of(ruled, lines))})"
    script = f'const {NAMES} = require("cutter");{IN_JAVASCRIPT}test("it answers", () => {check});'
    (project / "cutter.test.js").write_text(script)
    done = subprocess.run([NODE_TOOLS / "jest"], cwd=project, capture_output=True, text=True)
    assert "1 passed" in done.stderr, done.stderr[:2000]


@pytest.mark.parametrize(
    "command",
    ["webpack --mode production --entry ./page.js --output-filename page.js", "vite build --assetsDir ."],
    ids=["webpack", "vite"],
)
def test_a_browser_runs_it_from_a_bundler(project, command, ruled, lines):
    (project / "page.js").write_text(f'import {NAMES} from "cutter";{IN_JAVASCRIPT}window.answersTo = answersTo;')
    (project / "index.html").write_text('<script type="module" src="./page.js"></script>')
    tool, *arguments = command.split()
    subprocess.run([NODE_TOOLS / tool, *arguments], cwd=project, check=True)
    [bundle] = project.glob("dist/*.js")
    assert in_browser(bundle.parent, bundle.name, lines) == answers_of(ruled, lines)
