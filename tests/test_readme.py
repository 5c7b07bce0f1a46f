"""The README's commands, run by a shell as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """The output and the folder of every block but the first, which installs and tests."""
    folder = tmp_path_factory.mktemp("readme")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    script = "".join(blocks[1:]).replace(". .venv/bin/activate\n", "")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, folder / "rayal-demo"


def test_the_trained_model_cuts_the_example(walked):
    assert "\nวันนี้|เรา|อยาก|กิน|ข้าว\n" in walked[0]


@pytest.mark.parametrize("pattern", ["campaign/batches/start-0001.html", "dist/my_segmenter-*.whl", "batches/1.xlsx"])
def test_the_commands_write_what_the_readme_says(walked, pattern):
    assert len(list(walked[1].glob(pattern))) == 1
