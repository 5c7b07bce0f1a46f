import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from support import INLINE, cli, write_jsonl, write_pool

from rayal.campaign.log.store import Store

MARKUP = '<img src=x onerror="alert(1)">$\\x{'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href")) and value[0] != "#"]

    def handle_data(self, data):
        self.text += data


def report(team, *flags):
    out = team.scratch / "report.html"
    facts = cli("report", team.location, "--out", out, "--inline", "--json", *flags).json
    json.dumps(facts, allow_nan=False)
    page = Page(out)
    assert facts["verdict"]["sentence"] in page.text
    assert not page.links
    assert not {"script", "img", "link"} & {*page.tags}
    return facts, page


def test_the_page_at_every_stage(team):
    team = team(half_samples=1, price_per_code_point=0.5, currency="THB", target_f1=0.9999)
    assert report(team)[0]["verdict"]["answer"] == "too early"
    team.play()
    facts, page = report(team)
    assert (facts["verdict"]["answer"], facts["gains"], page.tags.count("svg")) == ("too early", {}, 3)
    team.play(2)
    facts, page = report(team)
    assert list(facts["gains"]) == ["sentences", "code_points", "money"]
    assert all(point["low"] < point["word_f1"] <= point["high"] for point in facts["series"][0]["points"])
    assert facts["advice"]["next_batch"]["price"] > 0
    assert "conditional on these selections" in page.text
    assert "THB" in page.text

    cached = sorted((team.location / "cache").iterdir())
    assert report(team)[0] == facts
    assert sorted((team.location / "cache").iterdir()) == cached


def test_curves_are_never_joined_across_test_labels_or_models(team):
    team = team(control=False, model="perceptron", half_samples=0)
    team.play(2)
    team.set(model='"feedforward"')
    team.play()
    changed = [{"segmented": pipes.replace("บอก|ว่า", "บอกว่า")} for pipes in team.labels(set="test").values()]
    team.campaign.revise(team.file(changed), MARKUP)
    team.play()
    facts, page = report(team)
    assert facts["verdict"]["answer"] == "no control"
    assert [(one["model"], len(one["points"])) for one in facts["series"]] == [
        ("perceptron", 2),
        *[("feedforward", 1)] * 2,
    ]
    assert [change["after_round"] for change in facts["changes"]] == [2, 2, 3]
    assert MARKUP in page.text


def test_a_campaign_stops_at_its_target(team):
    team = team(target_f1=0.9)
    assert "target" in team.round()["reason"]
    team.set(target_f1=0)
    assert team.round()["status"] == "selected"


def test_a_campaign_stops_when_a_batch_is_not_worth_its_price(team, tmp_path):
    first = team(half_samples=0, price_per_sentence=10, value_per_f1_point=1e12)
    first.play(3)
    first.set(value_per_f1_point=1)
    assert "costs 400" in first.round()["reason"]
    assert len(Store(str(first.location)).rounds) == 3
    second = team(tmp_path / "second", prior_from=str(first.location))
    assert second.campaign.report(compute=INLINE)["prior"] == first.campaign.report(compute=INLINE)["posterior"]


@pytest.fixture
def hostile(team, corpus, gold, tmp_path):
    pool = write_pool(
        tmp_path / "pool.parquet", [text + "<b>x</b>" for text in list(gold)[:200]], domain=[MARKUP] * 200
    )
    test = write_jsonl(
        tmp_path / "test.jsonl", [{"tokens": sentence.tokens, "domain": MARKUP} for sentence in corpus.test]
    )
    team = team(pool=pool, test=test, half_samples=0)
    team.round()
    return team


def test_markup_stays_text(hostile, data):
    facts, page = report(hostile)
    assert facts["f1_by_domain"][MARKUP]["active"] == pytest.approx(facts["series"][0]["points"][0]["word_f1"])
    assert "<b>x</b>" in page.text
    job = ("--pool", hostile.scratch / "pool.parquet", "--scorer", data / "model", "-n", 20, "--length-penalty", 1.1)
    out = hostile.scratch / "preview.html"
    manifest = cli("select", *job, "--out", hostile.scratch / "b.csv", "--report", out, "--inline", "--json").json
    assert manifest["length_penalty"] == 1.1
    assert manifest["sweep"][0]["mean_length"] > manifest["sweep"][-1]["mean_length"]
    assert MARKUP in Page(out).text
    assert "img" not in Page(out).tags


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_fits_a_phone_in_a_browser(hostile, tmp_path):
    report(hostile)
    frame = tmp_path / "frame.html"
    measure = "document.title = 'width ' + this.contentDocument.documentElement.scrollWidth"
    frame.write_text(f'<iframe src="report.html" width="360" height="9000" onload="{measure}"></iframe>')
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    flags += " --disable-sync --disable-quic --allow-file-access-from-files" + " --no-sandbox" * (os.geteuid() == 0)
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = ["chromium", *flags.split(), offline, f"--user-data-dir={tmp_path}/profile", "--dump-dom", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert int(re.search(r"<title>width (\d+)", dom)[1]) <= 360
