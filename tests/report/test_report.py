import copy
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from annotators import EXPERIMENT, Team
from support import INLINE, cli, write_jsonl, write_pool

from rayal.campaign.log.store import Store
from rayal.cli.campaign import _report_lines
from rayal.report.page import campaign_page

MARKUP = '<img src=x onerror="alert(1)">$\\x{'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.tags, self.links, self.text = path, [], [], ""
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
    assert facts["verdict"]["sentence"].replace("`", "") in page.text
    assert all(finding["answer"] in page.text for finding in facts["summary"].values())
    assert not page.links
    assert not {"script", "img", "link"} & {*page.tags}
    return facts, page


@pytest.fixture(scope="module")
def start(data, gold, tmp_path_factory):
    """This starts a campaign that a module's tests can share."""

    def started(**settings):
        folder = tmp_path_factory.mktemp("report")
        return Team(folder / "campaign", data, gold, folder, EXPERIMENT | settings)

    return started


@pytest.fixture(scope="module")
def stages(start):
    """This is a campaign, and its report after no rounds, one round and three."""
    team = start(half_samples=1, price_per_code_point=0.5, currency="THB", target_f1=0.9999)
    reports = {0: report(team)}
    team.play()
    reports[1] = report(team)
    team.play(2)
    return team, reports | {3: report(team)}


@pytest.mark.parametrize("rounds", [0, 1])
def test_it_is_too_early_until_bought_labels_are_evaluated(stages, rounds):
    facts, _ = stages[1][rounds]
    assert (facts["verdict"]["answer"], facts["gains"]) == ("too early", {})


def test_one_round_is_enough_for_charts(stages):
    assert stages[1][1][1].tags.count("svg") == 3


def test_a_price_puts_the_report_in_money(stages):
    facts, page = stages[1][3]
    assert list(facts["gains"]) == ["sentences", "code_points", "corrections", "hours", "money"]
    assert facts["advice"]["next_batch"]["price"] > 0
    assert "THB" in page.text


def test_every_point_has_a_band_whose_limits_the_page_states(stages):
    facts, page = stages[1][3]
    assert all(point["low"] < point["word_f1"] <= point["high"] for point in facts["series"][0]["points"])
    assert "conditional on these selections" in page.text


def test_it_says_when_the_first_comparison_comes(stages):
    assert [stages[1][rounds][0]["verdict"]["rounds_needed"] for rounds in (0, 1)] == [2, 1]


def test_the_first_screen_gives_the_f1_and_all_that_was_delivered(stages):
    team, reports = stages
    status = team.campaign.status()
    summary = reports[3][0]["summary"]
    assert f"{100 * status['word_f1']:.1f} of 100 words" in summary["accuracy"]["answer"]
    assert f"{status['delivered']['money']:,.0f} THB and about" in summary["spent"]["answer"]
    assert "No row was timed" in summary["spent"]["detail"]


def test_new_labels_are_mentioned_and_are_no_warning(stages):
    facts, _ = stages[1][3]
    assert (facts["warnings"], "newest labels" in facts["summary"]["accuracy"]["detail"]) == ([], True)


def test_whether_to_go_on_comes_with_what_the_next_hour_buys(stages):
    detail = stages[1][3][0]["summary"]["go_on"]["detail"]
    assert re.search(r"next hour of work, for about [\d,.]+ THB, should buy .* in 10,000", detail)


@pytest.mark.parametrize("budget", [15_000, 420])
def test_the_batch_that_is_priced_is_the_one_that_comes_next(plain, budget):
    team = plain(budget=budget, half_samples=0)
    team.play(4)
    priced = re.search(r"about (\d+) rows", report(team)[0]["summary"]["next_batch"]["detail"])[1]
    assert int(priced) == pytest.approx(len(team.rows()), rel=0.1)


def test_a_target_beyond_the_budget_is_no_reason_to_go_on(stages):
    assert stages[1][3][0]["summary"]["go_on"]["answer"] == "Not for this target"


def test_partial_annotation_is_judged_in_hours_and_not_in_gaps(start):
    team = start(partial=True, half_samples=0)
    team.play(2)
    facts, _ = report(team)
    assert (facts["unit"], list(facts["gains"])) == (
        "hours",
        ["sentences", "code_points", "gaps", "corrections", "hours"],
    )


def test_the_terminal_gives_the_same_four_answers(stages):
    team, reports = stages
    printed = cli("report", team.location, "--inline").out
    for finding in reports[3][0]["summary"].values():
        assert f"{finding['question']} {finding['answer']}" in printed


def test_a_second_report_trains_nothing(stages):
    team, reports = stages

    def times_of_writing():
        return {path.name: path.stat().st_mtime_ns for path in (team.location / "cache").iterdir()}

    cached = times_of_writing()
    assert any(name.startswith("halves") for name in cached)
    assert report(team)[0] == reports[3][0]
    assert times_of_writing() == cached


@pytest.fixture(scope="module")
def changed(start):
    """This is the report of a campaign with no control arm, after a switch of model and a revision."""
    team = start(control=False, model="perceptron", half_samples=0)
    team.play(2)
    team.set(model='"feedforward"')
    team.play()
    revised = [{"segmented": pipes.replace("บอก|ว่า", "บอกว่า")} for pipes in team.labels(set="test").values()]
    team.campaign.revise(team.file(revised), MARKUP)
    team.play()
    return report(team)


def test_nothing_is_concluded_without_a_control_arm(changed):
    assert changed[0]["verdict"]["answer"] == "no control"


def test_curves_are_joined_across_test_labels_but_never_across_models(changed):
    curves = [(series["model"], len(series["points"])) for series in changed[0]["series"]]
    assert curves == [("perceptron", 2), ("feedforward", 2)]


def test_each_change_is_listed_after_its_round(changed):
    assert [change["after_round"] for change in changed[0]["changes"]] == [2, 2, 3]


def test_markup_in_a_guidelines_name_stays_text(changed):
    assert MARKUP in changed[1].text


@pytest.mark.parametrize("low", [-50.71, None])
def test_a_saving_that_could_be_anything_is_not_printed(stages, low, capsys):
    facts = copy.deepcopy(stages[1][3][0])
    for gains in (facts["gains"], facts["series"][0]["gains"]):
        for gain in gains.values():
            gain["sure"] = {"median": -3.5, "low": low, "high": 0.8}
    for shown in ("\n".join(_report_lines(facts)), campaign_page(facts).decode()):
        assert "cannot tell yet" in shown
        assert not re.search(r"[-−]\d{3,}%", shown)


def test_a_campaign_stops_at_its_target(team):
    team = team(target_f1=0.9)
    assert "target" in team.round()["reason"]
    team.set(target_f1=0)
    assert team.round()["status"] == "selected"


@pytest.fixture(scope="module")
def priced(start):
    team = start(half_samples=0, price_per_sentence=10, value_per_f1_point=1e12)
    team.play(3)
    team.set(value_per_f1_point=1)
    return team


@pytest.mark.long
def test_a_campaign_stops_when_a_batch_is_not_worth_its_price(priced):
    assert "costs 400" in priced.round()["reason"]
    assert len(Store(str(priced.location)).rounds) == 3


def test_a_prior_can_come_from_an_earlier_campaign(priced, team):
    second = team(prior_from=str(priced.location))
    assert second.campaign.report(compute=INLINE)["prior"] == priced.campaign.report(compute=INLINE)["posterior"]


@pytest.fixture(scope="module")
def hostile_pool(gold, tmp_path_factory):
    lines = [text + "<b>x</b>" for text in list(gold)[:200]]
    return write_pool(tmp_path_factory.mktemp("hostile") / "pool.parquet", lines, domain=[MARKUP] * 200)


@pytest.fixture(scope="module")
def hostile(start, hostile_pool, corpus, tmp_path_factory):
    """This is the report of a campaign whose texts and domains are full of markup."""
    rows = [{"tokens": sentence.tokens, "domain": MARKUP} for sentence in corpus.test]
    team = start(
        pool=hostile_pool, test=write_jsonl(tmp_path_factory.mktemp("test") / "test.jsonl", rows), half_samples=0
    )
    team.round()
    return report(team)


def test_markup_stays_text_in_the_report(hostile):
    assert "<b>x</b>" in hostile[1].text


def test_the_f1_of_the_only_domain_is_the_whole_f1(hostile):
    facts, _ = hostile
    assert facts["f1_by_domain"][MARKUP]["active"] == pytest.approx(facts["series"][0]["points"][0]["word_f1"])


@pytest.fixture(scope="module")
def preview(hostile_pool, data, tmp_path_factory):
    job = ("--pool", hostile_pool, "--scorer", data / "model", "-n", 20, "--length-penalty", 1.1)
    out = tmp_path_factory.mktemp("preview") / "preview.html"
    return cli("select", *job, "--out", out.with_name("b.csv"), "--report", out, "--inline", "--json").json, Page(out)


def test_a_preview_sweeps_the_length_penalty(preview):
    manifest, _ = preview
    assert manifest["length_penalty"] == 1.1
    assert manifest["sweep"][0]["mean_length"] > manifest["sweep"][-1]["mean_length"]


def test_markup_stays_text_in_a_preview(preview):
    assert MARKUP in preview[1].text
    assert "img" not in preview[1].tags


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_fits_a_phone_in_a_browser(hostile, tmp_path):
    shutil.copy(hostile[1].path, tmp_path / "report.html")
    frame = tmp_path / "frame.html"
    measure = "document.title = 'width ' + this.contentDocument.documentElement.scrollWidth"
    frame.write_text(f'<iframe src="report.html" width="360" height="9000" onload="{measure}"></iframe>')
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    flags += " --disable-sync --disable-quic --allow-file-access-from-files"
    if os.geteuid() == 0:
        flags += " --no-sandbox"
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = ["chromium", *flags.split(), offline, f"--user-data-dir={tmp_path}/profile", "--dump-dom", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert int(re.search(r"<title>width (\d+)", dom)[1]) <= 360
