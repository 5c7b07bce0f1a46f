"""The lead's page, in Chromium, against a real server."""

import io
import json
import time
import zipfile

import pytest
from annotators import Team
from playwright.sync_api import expect
from served import Server, answer, eventually
from support import ROOT

import rayal
from rayal.annotate.desk import Desk
from rayal.annotate.lead_routes import lead_routes
from rayal.errors import InputError

AXE = ROOT / "node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def served(data, gold, tmp_path_factory):
    """A campaign in which each of two people has answered two rows, one of them two days ago."""
    folder = tmp_path_factory.mktemp("home")
    settings = {"team": ["a", "b"], "n": 12, "checks": 0, "overlap": 0, "price_per_sentence": 2, "half_samples": 0}
    team = Team(folder / "campaign", data, gold, folder, settings)
    team.rows()
    server = Server(team.location)
    for person in "ab":
        old, new = (answer(item, gold[item["text"]]) for item in server.items(person)[:2])
        server.save(person, [old | {"answered_at": int(1000 * (time.time() - 2 * 86_400))}, new])
    team.campaign.ingest()
    eventually(lambda: server.get("lead").json()["overview"]["to_pay"] == 8)
    yield team, server
    server.stop(kill=True)


@pytest.fixture
def home(served, device):
    def opened(screen="desktop", **options):
        tab = device(screen, **options).new_page()
        tab.goto(served[1].links["lead"])
        tab.wait_for_selector("#team tbody tr")
        return tab

    return opened


def test_no_annotators_link_reaches_anything_of_the_leads(served):
    team, server = served
    for route in lead_routes(str(team.location)).routes:
        [method] = route.methods
        path = route.path.format(kind="labels")
        body = {"name": "b", "dry_run": False, "text": "กาแฟ", "gaps": "010", "budget": 99}
        statuses = [server.http.request(method, path, json=body, headers=sent) for sent in (server.headers("a"), {})]
        assert [response.status_code for response in statuses] == [403, 401]
    assert "overview" not in server.get("a").json()


def test_the_home_shows_where_the_campaign_stands(home):
    tab = home()
    assert tab.inner_text("#home h2 >> nth=0").split() == ["Running", "Round", "1"]
    assert tab.inner_text("#budget-used") == "12 of 15,000 sentences used"
    assert [tab.inner_text(f"[data-figure={name}] b") for name in ("today", "money")] == ["2", "8.00"]
    assert tab.locator("#curve circle").count() == 1


def test_the_home_says_why_the_campaign_is_failing_until_that_is_mended(served, home):
    team, server = served
    team.set(budget='"plenty"')
    try:
        eventually(lambda: server.get("lead").json()["stage"] == "failing")
        tab = home()
        assert (tab.inner_text("#stage"), "budget" in tab.inner_text("#reason")) == ("Failing", True)
    finally:
        team.set(budget=15_000)
    eventually(lambda: server.get("lead").json()["stage"] == "running")
    tab.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.locator("#stage")).to_have_text("Running", timeout=20_000)


def test_the_home_does_not_say_running_while_its_server_is_away(home):
    tab = home()
    tab.context.set_offline(True)
    tab.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.locator("#stage")).to_have_text("Unreachable", timeout=20_000)


def test_today_is_the_browsers_day(served, device):
    tab = device(timezone_id="Asia/Kathmandu").new_page()
    tab.goto(served[1].links["lead"])
    midnight = tab.evaluate("new Date().setHours(0, 0, 0, 0) / 1000")
    page = served[1].get("lead").json()
    page["overview"]["people"][0]["recent"] = [[midnight - 900, 100], [midnight, 10]]
    page["overview"]["people"][1]["recent"] = []
    tab.route("**/api/items", lambda route: route.fulfill(json=page))
    tab.reload()
    expect(tab.locator("[data-figure=today] b")).to_have_text("10")


def test_a_person_is_retracted_and_reinstated_after_a_preview(served, home):
    team, server = served
    tab = home("phone")
    for preview, retracted, status in (("Answers taken out: 2", 2, 401), ("paid again: 2", 0, 200)):
        commits = len(team.campaign.history()["commits"])
        tab.tap(f"[data-name=b][data-act={'retract' if retracted else 'reinstate'}]")
        expect(tab.locator("#effect")).to_contain_text(preview)
        assert len(team.campaign.history()["commits"]) == commits
        tab.tap("#confirm")
        eventually(lambda status=status: server.get("b").status_code == status)
        assert team.campaign.annotators()["annotators"]["b"]["retracted"] == retracted


def test_people_are_reinstated_latest_first_so_that_no_row_is_bought_twice(team):
    team = team(team=["a", "b", "c"], n=12, checks=0, overlap=0)
    team.play()
    desk = Desk(str(team.location))
    desk.retract("a", dry_run=False)
    desk.retract("b", dry_run=False)
    with pytest.raises(InputError, match="First take back retraction 2, of b"):
        desk.reinstate("a", dry_run=True)
    desk.reinstate("b", dry_run=False)
    desk.reinstate("a", dry_run=False)
    assert team.campaign.status()["pending"] == 0


def test_a_typed_sentence_is_cut_corrected_and_added(served, home):
    team, _ = served
    tab = home()
    text = "แมวกินปลาทู <b>"
    tab.fill("#sentence", text)
    tab.keyboard.press("Enter")
    tab.click("#trial-board .gap >> nth=0", timeout=60_000)
    tab.keyboard.press("ArrowRight")
    tab.keyboard.press("Space")
    shown = tab.eval_on_selector_all("#trial-board [aria-checked=true]", "all => all.length")
    tab.click("#add-label")
    expect(tab.locator("#trial-note")).to_contain_text("is added")
    assert team.labels(set="seed")[text].count("|") == shown


def post_label(server, text, gaps):
    body = json.dumps({"text": text, "gaps": gaps})
    headers = server.headers("lead") | {"Content-Type": "application/json"}
    return server.http.post("api/lead/label", content=body, headers=headers).json()


@pytest.mark.parametrize("name", ["กาญจนบุรี", "มหาวิทยาลัยเทคโนโลยีพระจอมเกล้าพระนครเหนือ"])
def test_one_name_can_be_added_however_long(served, name):
    team, server = served
    assert post_label(server, name, "0" * (len(name) - 1)) == {"is_new": True}
    assert team.labels(set="seed")[name] == name


@pytest.mark.parametrize(
    ("text", "gaps", "cause"),
    [("\ud800ก", "0", "Check `text`"), ("กา", "2", "Check `gaps`"), ("กา", "00", "The cut is not")],
)
def test_a_bad_label_is_refused_in_words(served, text, gaps, cause):
    _, server = served
    assert post_label(server, text, gaps)["detail"].startswith(cause)


def test_a_test_sentence_is_refused_as_a_label_with_the_reason(served):
    team, server = served
    text = next(iter(team.labels(set="test")))
    refusal = post_label(server, f"ดู{text}", "01".ljust(len(text) + 1, "0"))["detail"]
    assert refusal.startswith("It was not added, because this holds a validation or test sentence")


def test_the_budget_can_be_raised_but_not_set_below_what_is_used(served, home):
    team, _ = served
    tab = home()
    for amount, message in (("1", "has used"), ("20000", "now 20,000")):
        tab.fill("#budget", amount)
        tab.click("#set-budget")
        expect(tab.locator("#budget-note")).to_contain_text(message)
    assert team.campaign.status()["budget"] == 20_000
    team.set(budget=15_000)


def test_the_model_is_downloaded_from_the_page(home, tmp_path):
    tab = home()
    with tab.expect_download() as download:
        tab.click("[name=model]")
    path = tmp_path / download.value.suggested_filename
    download.value.save_as(path)
    assert (path.name, "".join(rayal.load(path).segment("กาแฟ"))) == ("model.safetensors", "กาแฟ")


@pytest.mark.parametrize(("kind", "member"), [("labels", "test.jsonl"), ("wheel", "segmenter/"), ("pay", "xl/")])
def test_an_archive_is_downloaded(served, kind, member):
    _, server = served
    response = server.http.get(f"api/lead/download/{kind}", headers=server.headers("lead"), timeout=300)
    assert any(name.startswith(member) for name in zipfile.ZipFile(io.BytesIO(response.content)).namelist())


@pytest.mark.long
def test_the_report_is_downloaded(served):
    _, server = served
    report = server.http.get("api/lead/download/report", headers=server.headers("lead"), timeout=300).text
    assert ("Should you go on?" in report, "Warning:" in report) == (True, False)


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci`")
@pytest.mark.parametrize(("screen", "scheme"), [("desktop", "light"), ("phone", "dark")])
def test_the_home_fits_its_screen_and_axe_finds_no_fault(home, screen, scheme):
    tab = home(screen, color_scheme=scheme)
    tab.evaluate(AXE.read_text("utf-8"))
    faults = tab.evaluate("axe.run({rules: {'target-size': {enabled: true}}})")["violations"]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
    assert tab.evaluate("document.documentElement.scrollWidth") == tab.viewport_size["width"]
