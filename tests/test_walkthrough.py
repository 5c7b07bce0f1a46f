"""The walk through's commands, run by a shell on a shorter text, with a simulated annotator on each link."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from served import Server, answer, eventually
from support import ROOT

import rayal

pytestmark = pytest.mark.long

BUILD, SERVE = "rayal pool build", "rayal serve campaign\n"
SHORTEN = "sed -i '3001,$d' raw.txt\n"
"""Learning from the demo's whole pool would take most of the time, and the README's test does that."""


def shell(script, folder, site):
    """pip installs into a folder of the test's own, and not into the tests' environment."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTHONPATH": str(site)}
    environment |= {"PIP_TARGET": str(site), "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def annotate_to_the_end(folder):
    gold = {line.replace("|", ""): line for line in (folder / "gold.txt").read_text("utf-8").splitlines()}
    server = Server(folder / "campaign")

    def is_finished():
        time.sleep(0.5)  # the rounds run at a low priority
        for person in "ab":
            if items := server.open_items(person):
                server.save(person, [answer(item, gold[item["text"]]) for item in items])
        return rayal.Campaign(folder / "campaign").status()["status"] == "finished"

    try:
        eventually(is_finished, seconds=600)
    finally:
        server.stop()


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """What the commands after `serve` printed, and their folder."""
    top = tmp_path_factory.mktemp("walk")
    page = (ROOT / "docs/guide/first-segmenter.md").read_text("utf-8")
    before, after = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).split(SERVE)
    assert before.count(BUILD) == 1
    shell(before.replace(BUILD, SHORTEN + BUILD), top, top / "site")
    annotate_to_the_end(top / "walk")
    return shell(after, top / "walk", top / "site"), top / "walk"


def test_the_team_spends_the_budget_and_no_more(walked):
    status = rayal.Campaign(walked[1] / "campaign").status()
    assert 90 <= status["delivered"]["sentences"] <= 100


def test_the_installed_wheel_cuts_the_example(walked):
    assert "['วันนี้', 'เรา', 'อยาก', 'กิน', 'ข้าว']\n" in walked[0]


def test_the_campaign_is_whole(walked):
    assert "0 damaged" in walked[0]
